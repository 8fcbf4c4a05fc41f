"""The CSV file that `khromix transcribe` writes."""

import csv
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

from khromix_exp.errors import trying_to
from khromix_exp.files import durable
from khromix_exp.files.formulas import guarded
from khromix_exp.transcribe.recordings import Transcript

COLUMNS: Final = (
    "file",
    "response",
    "rt_ms",
    "status",
    "needs_review",
    "review_reason",
    "disfluency",
    "recogniser",
    "end_ms",
    "audio",
)


@contextmanager
def open_result(out: Path, folder: Path, recogniser: str) -> Iterator[Callable[[Transcript], None]]:
    """Give a function that adds a row. `out` appears only when whole; until then rows are in
    `partial_path(out)`.
    """
    partial = partial_path(out)
    with trying_to("write", out):
        out.parent.mkdir(parents=True, exist_ok=True)
        # A name that is not valid Unicode keeps its bytes, so that it still finds its file.
        with partial.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(COLUMNS)
            audio_folder = _seen_from(out.parent.resolve(), folder.resolve())
            yield lambda found: writer.writerow(_row(found, folder, audio_folder, recogniser))
        durable.publish(partial, out)


def partial_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.partial")


def _seen_from(start: Path, folder: Path) -> Path:
    try:
        return Path(os.path.relpath(folder, start))
    except ValueError:  # On Windows, two drives have no path between them.
        return folder


def _row(found: Transcript, folder: Path, audio_folder: Path, recogniser: str) -> list[object]:
    name, verdict = found.path.relative_to(folder), found.verdict
    return [
        guarded(name.as_posix()),
        guarded(verdict.response or ""),
        _milliseconds(verdict.onset_s),
        verdict.status,
        int(bool(verdict.reasons)),
        " ".join(verdict.reasons),
        verdict.disfluency,
        recogniser,
        _milliseconds(verdict.end_s),
        guarded((audio_folder / name).as_posix(), "./"),
    ]


def _milliseconds(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds * 1000:.1f}"
