"""Finding recordings, and scoring one."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import numpy as np

from khromix_exp.audio.recordings import FORMATS, UnusableRecordingError, open_recording
from khromix_exp.errors import KhromixError
from khromix_exp.speech.listener import Listener
from khromix_exp.speech.recogniser import Recogniser
from khromix_exp.speech.verdict import Verdict

_READABLE: Final = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff")
# These get a row that says why they were not scored, so that no trial goes missing unseen.
_UNREADABLE: Final = (".m4a", ".aac", ".webm", ".weba", ".wma", ".amr", ".3gp")


@dataclass(frozen=True)
class Transcript:
    """What one file holds. `problem` says why a file could not be scored."""

    path: Path
    verdict: Verdict
    duration_s: float | None = None
    problem: str | None = None


def find_recordings(place: Path) -> list[str]:
    """Return the recordings in and below a folder, relative to it, with 2 before 10."""
    if not place.is_dir():
        raise KhromixError(f"There is no folder or file at {place}.")

    def refuse(error: OSError) -> None:
        raise KhromixError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    names: list[str] = []
    seen: set[Path] = set()
    for folder, subfolders, files in os.walk(place, onerror=refuse, followlinks=True):
        real = Path(folder).resolve()
        if real in seen:
            subfolders.clear()
            continue
        seen.add(real)
        # Hidden files include the "._" companions that a Mac leaves on other disks.
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        names += [
            Path(folder, name).relative_to(place).as_posix()
            for name in files
            if name.lower().endswith(_READABLE + _UNREADABLE) and not name.startswith(".")
        ]
    if not names:
        raise KhromixError(f"There are no recordings in {place}. They may be {FORMATS} files.")
    return sorted(names, key=_natural_order)


def _natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.lower()), name


def transcribe_file(path: Path, recogniser: Recogniser | None, channel: int | None) -> Transcript:
    """Score a recording from its start. `channel` counts from 1; None mixes them all."""
    try:
        with open_recording(path, channel) as recording:
            listener = Listener(recogniser, recording.rate, 0, recording.seconds, unhurried=True)
            has_sound = False
            for samples in recording.blocks:
                has_sound = has_sound or bool(np.ptp(samples))
                listener.feed(samples)
                if listener.stop_s is not None:
                    break
        if not has_sound:
            problem = "it is perfectly silent, as from a muted microphone"
            raise UnusableRecordingError(path, problem, "silent_file")
    except UnusableRecordingError as error:
        return Transcript(path, Verdict("fault", reasons=(error.reason,)), problem=error.problem)
    return Transcript(path, listener.finish(), recording.seconds)
