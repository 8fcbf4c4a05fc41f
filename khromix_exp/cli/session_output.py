"""Running a session from the terminal, for `run` and `demo`."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from khromix_exp.cli.options import RecogniserName
from khromix_exp.design.config import Config
from khromix_exp.design.lists import read_list
from khromix_exp.design.plan import make_plan
from khromix_exp.design.trial import Trial
from khromix_exp.errors import KhromixError
from khromix_exp.rig.window import check_display
from khromix_exp.session.equipment import Options
from khromix_exp.session.launch import Job, Outcome, run_session
from khromix_exp.speech.opening import open_recogniser
from khromix_exp.speech.recogniser import Recogniser
from khromix_exp.store.identity import Identity, check_new, lock_participant
from khromix_exp.store.record import Result
from khromix_exp.store.resume import Stored, reopen
from khromix_exp.store.writer import SessionWriter


def conduct(
    config: Config,
    identity: Identity,
    options: Options,
    model: Path | None,
    recogniser_name: RecogniserName,
    *,
    fall_back: bool = False,
    resume: bool = False,
    trial_list: Path | None = None,
) -> Outcome:
    folder, by_voice = identity.folder.path, config.response.mode == "voice"
    if identity.simulated and not by_voice:
        raise KhromixError('--simulate speaks, so it needs response.mode = "voice", not "keys".')
    with lock_participant(identity.out, identity.participant):
        stored = reopen(identity, config) if resume else None
        if stored:
            plan = stored.plan
            if trial_list and read_list(trial_list, config) != plan:
                raise KhromixError(
                    f"Cannot resume: {trial_list} is not the list that the session began with. "
                    "Leave out --list; a resume follows plan.csv."
                )
            if all(trial.trial_id in stored.done for trial in plan):
                return _finish_files(identity, config, stored)
        else:
            check_new(identity)
            listed = trial_list and read_list(trial_list, config)
            plan = listed or make_plan(config, identity.seed, identity.participant)
        check_display()
        recogniser = None
        if by_voice:
            model = model or (Path(config.response.model) if config.response.model else None)
            words = config.vocabulary
            recogniser = open_recogniser(words, model, recogniser_name, fall_back=fall_back)
            if stored:
                _check_same_model(recogniser, stored)
            voice = "a synthetic voice" if identity.simulated else "the microphone"
            print(f"Session {folder}: {recogniser.name} listens to {voice}.", flush=True)
        job = Job(config, identity, plan, options, stored, trial_list.name if trial_list else None)
        # A console blocks while its text is selected, and must not hold a session up.
        with ThreadPoolExecutor(1, "khromix-print") as printer:

            def report(trial: Trial, result: Result) -> None:
                printer.submit(_print_trial, trial, result)

            def notify(message: str) -> None:
                printer.submit(_notify, message)

            outcome = run_session(job, recogniser, report, notify)
    if not outcome.started:
        print("Stopped before the first trial. Nothing was saved.")
    else:
        rest = " Add --resume to go on." if outcome.saved < outcome.planned else ""
        print(f"Saved {outcome.saved} of {outcome.planned} trials in {folder}.{rest}")
    return outcome


def _finish_files(identity: Identity, config: Config, stored: Stored) -> Outcome:
    if not stored.info["complete"]:
        *earlier, last = stored.info["runs"]
        unclosed = Stored({**stored.info, "runs": earlier}, stored.plan, stored.done)
        SessionWriter(identity, config, stored.plan, last, unclosed).close("end")
    print(f"{identity.folder.path} is complete; there is nothing to resume.")
    return Outcome(len(stored.plan), len(stored.plan), started=True)


def _check_same_model(recogniser: Recogniser, stored: Stored) -> None:
    first = stored.info["runs"][0]
    was = first.get("recogniser"), (first.get("model") or {}).get("sha256")
    if was != (recogniser.name, recogniser.model.get("sha256")):
        raise KhromixError(
            f"Cannot resume with another recogniser or model. The session began with {was[0]} "
            f"and {first.get('model')}; choose those with --recogniser and --model."
        )


def _notify(message: str) -> None:
    # A closed terminal or pipe must not end a session.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


def _print_trial(trial: Trial, result: Result) -> None:
    card = f"{trial.word.upper()} in {trial.ink}"
    time = "" if result.rt_ms is None else f"{result.rt_ms:.0f} ms"
    notes = ["wrong" if result.correct is False else "", result.review_reason or ""]
    line = (
        f"{trial.trial_id:4} {trial.task.upper():5} {card:17} {result.response or result.status:12}"
        f"{time:>8}  {' '.join(filter(None, notes))}"
    )
    with suppress(OSError):
        print(line.rstrip(), flush=True)
