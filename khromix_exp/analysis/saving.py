"""The results folder. Only an earlier analysis's files are ever replaced."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Final

import pandas as pd

from khromix_exp.errors import KhromixError
from khromix_exp.files import durable
from khromix_exp.files.tables import write_table, writing

# Each file, and the attribute of an Analysis that it holds.
TABLES: Final = {
    f"{name}.csv": name
    for name in (
        "effects",
        "error_effects",
        "participants",
        "participant_effects",
        "cells",
        "conditions",
        "anova",
        "delta",
        "conditional_accuracy",
        "reliability",
        "retest",
        "sensitivity",
        "exclusions",
        "points",
    )
} | {"analysed_trials.csv": "trials"}
REPORT: Final = "report.html"
_RECORD: Final = "analysis.json"
_FILES: Final = (_RECORD, *TABLES, REPORT)
_SIGNATURE: Final = {"written_by": "khromix analyze"}


def is_result(file: Path) -> bool:
    """Say whether an analysis wrote this file."""
    if file.name in _FILES:
        with suppress(OSError, ValueError, AttributeError):
            record = json.loads(file.with_name(_RECORD).read_text(encoding="utf-8"))
            return bool(record.items() >= _SIGNATURE.items())
    return False


def check_out(out: Path, inputs: Sequence[Path] = ()) -> None:
    with writing(out):
        if out.exists() and not out.is_dir():
            raise KhromixError(f"--out {out} is a file. Name a folder for the results.")
        for file in (out / name for name in _FILES if (out / name).exists()):
            if not is_result(file) or any(p.exists() and file.samefile(p) for p in inputs):
                raise KhromixError(
                    f"{file} is an input, or is not the result of an analysis, so it will not be "
                    "overwritten. Choose another --out."
                )


def save_results(
    out: Path, tables: Mapping[str, pd.DataFrame], report: str, record: Mapping[str, Any]
) -> None:
    """Write everything aside first, so that a full disk leaves the earlier results whole."""
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            if (out / name).exists():
                (out / name).open("ab").close()  # fails now if a spreadsheet holds it
        # Published last to first. The record leads, so that a kill leaves files known as ours.
        names = _FILES[::-1]
        with ExitStack() as drafts:
            draft = {name: drafts.enter_context(durable.replacing(out / name)) for name in names}
            for name, table in tables.items():
                write_table(table, draft[name])
            draft[REPORT].write_text(report, encoding="utf-8")
            text = json.dumps(_SIGNATURE | dict(record), indent=2, default=str)
            draft[_RECORD].write_text(f"{text}\n", encoding="utf-8")
