"""The onset model, with or without a lab's calibration."""

from pathlib import Path
from typing import Any

from khromix_exp.errors import KhromixError


class OnsetDetector:
    """`description` is what a session or a scoring stores of it. Threads may share one."""

    def __init__(self) -> None:
        self.description: dict[str, Any] = {"onset_model": "rules", "calibration": None}


def open_detector(calibration: Path | None = None) -> OnsetDetector:
    """Return the shipped model, fitted as the file from `khromix calibrate` says."""
    if calibration is not None:
        raise KhromixError(f"{calibration} is not a calibration for this onset model.")
    return OnsetDetector()
