"""The check, the report and the export. Each is the command of that name, in its own process."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Final, Literal

from khromix_exp.errors import KhromixError
from khromix_exp.web.console.memory import Choices
from khromix_exp.web.console.processes import run_module
from khromix_exp.web.console.studies import Study

Form = Literal["csv", "csv-comma", "bids"]

_FORMS: Final = {"csv": [], "csv-comma": ["--decimal-comma"], "bids": ["--format", "bids"]}


def screens() -> list[list[int]]:
    try:
        return list(json.loads(run_module("khromix_exp.rig.displays").splitlines()[-1]))
    except KhromixError:
        return []


def check(study: Study, choices: Choices) -> None:
    before = last_check(study)
    options = [f"--mic={choices.mic}"] * bool(choices.mic) + [f"--screen={choices.screen}"]
    try:
        run_module("khromix_exp", "check", *options, "--out", study.data / "checks")
    except KhromixError:
        # Equipment that fails is a result too, and has been saved as one.
        if last_check(study) == before:
            raise


def last_check(study: Study) -> dict[str, Any] | None:
    for file in sorted(study.data.glob("checks/check-*.json"), key=lambda f: f.stem, reverse=True):
        with suppress(OSError, ValueError, KeyError, TypeError):
            report = json.loads(file.read_bytes())
            findings = [found for found in report["findings"] if found["grade"] != "skipped"]
            return {"time": report["time"], "verdict": report["verdict"], "findings": findings}
    return None


def report(study: Study, keys: list[str], name: str) -> Path:
    """`keys` are sessions, named from the data folder so that thousands fit a command line."""
    out = study.folder / "reports" / name
    run_module("khromix_exp", "analyze", *keys, "--out", out, cwd=study.data)
    return out / "report.html"


def export(study: Study, keys: list[str], name: str, form: Form) -> Path:
    """Every export has a name of its own, so that none replaces one that somebody has edited."""
    ending = "-bids" if form == "bids" else ".csv"
    out = study.folder / "exports" / f"{name}-{datetime.now():%Y%m%d-%H%M%S}{ending}"
    run_module("khromix_exp", "export", *keys, "--out", out, *_FORMS[form], cwd=study.data)
    return out
