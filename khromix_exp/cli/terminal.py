"""Following a session in the terminal, for `run` and `demo`."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from khromix_exp.session.events import Listener, SessionEvent
from khromix_exp.session.job import Job
from khromix_exp.session.launch import Outcome, start_session


def follow(job: Job, *listeners: Listener) -> Outcome:
    # A console blocks while its text is selected, and must not hold a session up.
    with ThreadPoolExecutor(1, "khromix-print") as printer:
        return start_session(job, [*listeners, lambda event: printer.submit(_print, event)])


def _print(event: SessionEvent) -> None:
    trial, result = event.trial, event.result
    line = {"warning": "Warning: ", "pause": "Paused: "}.get(event.kind, "") + event.text
    if event.kind == "answer" and trial and result:
        card = f"{trial.word.upper()} in {trial.ink}"
        card = f"item {trial.table_row}: {trial.expected}" if trial.item else card
        time = "" if result.rt_ms is None else f"{result.rt_ms:.0f} ms"
        notes = ["wrong" if result.correct is False else "", result.review_reason or ""]
        line = (
            f"{trial.trial_id:4} {trial.task.upper():5} {card:17} "
            f"{result.response or result.status:12}{time:>8}  {' '.join(filter(None, notes))}"
        )
    line = "" if event.kind == "screen" else line
    stream = sys.stderr if event.kind in ("notice", "warning", "pause") else sys.stdout
    # A closed terminal or pipe must not end a session.
    with suppress(OSError):
        if line:
            print(line.rstrip(), file=stream, flush=True)
