"""A session from its first screen to its last."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from khromix_exp.design.config import Config
from khromix_exp.design.lists import read_list
from khromix_exp.design.plan import make_plan
from khromix_exp.design.trial import Trial
from khromix_exp.errors import KhromixError
from khromix_exp.rig.clock import now, wall_time
from khromix_exp.rig.scenes import Message
from khromix_exp.rig.simulated import Spoken
from khromix_exp.rig.window import EscapeError, check_display
from khromix_exp.session import texts
from khromix_exp.session.equipment import Equipment, Options
from khromix_exp.session.events import Events, Listener
from khromix_exp.session.flow import Flow, TrialLimitError
from khromix_exp.session.mic_check import check_microphone
from khromix_exp.session.rig import Rig
from khromix_exp.speech.recogniser import Recogniser
from khromix_exp.store.identity import Identity, SaveError, check_new, lock_participant
from khromix_exp.store.resume import Stored, mark_complete, reopen
from khromix_exp.store.writer import SessionWriter


@dataclass(frozen=True)
class Job:
    """What to run. `open_recogniser` is called once the quick checks have passed."""

    config: Config
    identity: Identity
    options: Options
    open_recogniser: Callable[[], Recogniser]
    resume: bool = False
    trial_list: Path | None = None


@dataclass
class Outcome:
    """`saved` of the `planned` trials are on disk. `spoken` is a simulated participant's log."""

    planned: int
    saved: int = 0
    spoken: list[Spoken] = field(default_factory=list)


def start_session(job: Job, listeners: Sequence[Listener]) -> Outcome:
    """Run or resume a session. A new one's folder is made only as its first trial starts."""
    config, identity, events = job.config, job.identity, Events(listeners, now)
    folder, by_voice = identity.folder.path, config.response.mode == "voice"
    if identity.simulated and not by_voice:
        raise KhromixError('--simulate speaks, so it needs response.mode = "voice", not "keys".')
    with lock_participant(identity.out, identity.participant):
        stored = reopen(identity, config) if job.resume else None
        plan = _plan(job, stored)
        if stored and all(trial.trial_id in stored.done for trial in plan):
            mark_complete(identity.folder, stored)
            events.emit("end", f"{folder} is complete; there is nothing to resume.")
            return Outcome(len(plan), len(plan))
        check_display()
        if recogniser := job.open_recogniser() if by_voice else None:
            _check_same_model(recogniser, stored)
            voice = "a synthetic voice" if identity.simulated else "the microphone"
            events.emit("start", f"Session {folder}: {recogniser.name} listens to {voice}.")
        outcome = _run(job, plan, stored, recogniser, events)
    rest = " Add --resume to go on." if outcome.saved < outcome.planned else ""
    saved = f"Saved {outcome.saved} of {outcome.planned} trials in {folder}.{rest}"
    nothing = "Stopped before the first trial. Nothing was saved."
    events.emit("end", saved if folder.exists() else nothing)
    return outcome


def _plan(job: Job, stored: Stored | None) -> list[Trial]:
    listed = job.trial_list and read_list(job.trial_list, job.config)
    if stored is None:
        check_new(job.identity)
        return listed or make_plan(job.config, job.identity.seed, job.identity.participant)
    if listed and listed != stored.plan:
        raise KhromixError(
            f"Cannot resume: {job.trial_list} is not the list that the session began with. "
            "Leave out --list; a resume follows plan.csv."
        )
    return stored.plan


def _run(
    job: Job,
    plan: list[Trial],
    stored: Stored | None,
    recogniser: Recogniser | None,
    events: Events,
) -> Outcome:
    outcome = Outcome(len(plan), sum(t.trial_id in stored.done for t in plan) if stored else 0)
    with Equipment() as equipment, suppress(EscapeError):
        rig = equipment.open(job.config, job.identity, recogniser, job.options, events)
        run, outcome.spoken = equipment.description, equipment.spoken
        if stored and not job.options.mic:
            _check_same_microphone(stored.info["runs"][-1], run)
        run["trial_list"] = job.trial_list and job.trial_list.name
        if not _introduce(rig, job, run):
            events.emit("notice", "The participant declined.")
            return outcome
        run["started"] = wall_time()
        writer = SessionWriter(job.identity, job.config, plan, run, stored)
        flow, ended_by = Flow(rig, writer, job.options.trial_limit), "error"
        try:
            flow.run(plan, use_criterion=not job.options.unattended)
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
                events.warn(f"{error} Once it is fixed, --resume completes the files.")
        for page in texts.ending(job.config, flow.points):
            rig.tell(page)
    return outcome


def _check_same_model(recogniser: Recogniser, stored: Stored | None) -> None:
    first = stored.info["runs"][0] if stored else {}
    was = first.get("recogniser"), (first.get("model") or {}).get("sha256")
    if stored and was != (recogniser.name, recogniser.model.get("sha256")):
        raise KhromixError(
            f"Cannot resume with another recogniser or model. The session began with {was[0]} "
            f"and {first.get('model')}; choose those with --recogniser and --model."
        )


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
    if rig.events.warnings and rig.waits_for_keys:
        footer = "Press SPACE to go on anyway, or Esc to stop"
        rig.tell(Message("For the experimenter", "\n\n".join(rig.events.warnings), footer))
    if wording.consent and not job.resume:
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
