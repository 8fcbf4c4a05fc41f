"""A session from its first screen to its last."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from khromix_exp.design.config import Config
from khromix_exp.design.trial import Trial
from khromix_exp.errors import KhromixError
from khromix_exp.rig.clock import wall_time
from khromix_exp.rig.scenes import Message
from khromix_exp.rig.simulated import Spoken
from khromix_exp.rig.window import EscapeError
from khromix_exp.session import texts
from khromix_exp.session.equipment import Equipment, Options
from khromix_exp.session.flow import Flow, TrialLimitError, TrialReporter
from khromix_exp.session.mic_check import check_microphone
from khromix_exp.session.rig import Rig
from khromix_exp.speech.recogniser import Recogniser
from khromix_exp.store.identity import Identity, SaveError
from khromix_exp.store.resume import Stored
from khromix_exp.store.writer import SessionWriter


@dataclass(frozen=True)
class Job:
    """What to run. `stored` is what a resumed session has; `trial_list` names an edited list."""

    config: Config
    identity: Identity
    plan: Sequence[Trial]
    options: Options
    stored: Stored | None = None
    trial_list: str | None = None


@dataclass
class Outcome:
    """`saved` of the `planned` trials are on disk. `spoken` is a simulated participant's log."""

    planned: int
    saved: int = 0
    started: bool = False
    spoken: list[Spoken] = field(default_factory=list)


def run_session(
    job: Job, recogniser: Recogniser | None, report: TrialReporter, notify: Callable[[str], None]
) -> Outcome:
    """Run a session. A new one's folder is made only when its first trial is about to start."""
    outcome = Outcome(len(job.plan))
    with Equipment() as equipment, suppress(EscapeError):
        rig = equipment.open(job.config, job.identity, recogniser, job.options, notify)
        run, outcome.spoken = equipment.description, equipment.spoken
        if job.stored and not job.options.mic:
            _check_same_microphone(job.stored.info["runs"][-1], run)
        run["trial_list"] = job.trial_list
        if not _introduce(rig, job, run):
            notify("The participant declined.")
            return outcome
        run["started"] = wall_time()
        writer = SessionWriter(job.identity, job.config, job.plan, run, job.stored)
        flow = Flow(rig, writer, report, job.options.trial_limit)
        outcome.started, ended_by = True, "error"
        try:
            flow.run(job.plan, use_criterion=not job.options.unattended)
            ended_by = "end"
        except TrialLimitError:
            ended_by = "trial_limit"
        except EscapeError:
            ended_by = "escape"
            raise
        except KhromixError as error:
            raise KhromixError(
                f"{error}\nThe session was stopped with {writer.saved} trials saved in "
                f"{writer.folder.path}. Add --resume to the same command to go on."
            ) from error
        finally:
            outcome.saved = writer.saved
            try:
                writer.close(ended_by)
            except SaveError as error:
                notify(f"Warning: {error} Once it is fixed, --resume completes the files.")
        for page in texts.ending(job.config, flow.points):
            rig.tell(page)
    return outcome


def _check_same_microphone(before: dict[str, Any], run: dict[str, Any]) -> None:
    """Another microphone has another lag, and an unplugged one is replaced without a word."""
    old, new = ((entry.get("microphone") or {}).get("name") for entry in (before, run))
    if old != new:
        raise KhromixError(
            f"The session used the microphone {old!r}, and the default is now {new!r}. Plug the "
            "first one in, or name the other with --mic if you accept a shift in reaction times."
        )


def _introduce(rig: Rig, job: Job, run: dict[str, Any]) -> bool:
    """Show all that comes before the trials. Return False if the participant declines."""
    wording = job.config.texts
    if rig.warnings and rig.waits_for_keys:
        footer = "Press SPACE to go on anyway, or Esc to stop"
        rig.tell(Message("For the experimenter", "\n\n".join(rig.warnings), footer))
    if wording.consent and not job.stored:
        for text in wording.consent[:-1]:
            rig.tell(texts.page(text, wording.go_on))
        if rig.tell(texts.page(wording.consent[-1], wording.consent_keys), "y", "n") == "n":
            return False
        run["consent"] = "given" if rig.waits_for_keys else "not asked"
    for page in texts.instructions(job.config):
        rig.tell(page)
    if rig.scorer and not job.options.unattended:
        rng = random.Random(job.identity.seed)
        run["microphone_check"] = check_microphone(rig, rig.scorer, rng)
    return True
