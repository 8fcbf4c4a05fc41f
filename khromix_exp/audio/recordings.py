"""Reading sound files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Final

import numpy as np
import soundfile
import soxr

from khromix_exp.audio.channels import Samples, mix, polarities
from khromix_exp.errors import KhromixError

FORMATS: Final = "WAV, FLAC, OGG, MP3 or AIFF"

_BLOCK_S: Final = 5
_LOWEST_RATE: Final = 4000
# Float files are sometimes saved on the scale of 16-bit samples.
_LARGEST_SAMPLE: Final = 2.0**16


class UnusableRecordingError(KhromixError):
    """`reason` is the flag that stands for the `problem`."""

    def __init__(self, path: Path, problem: str, reason: str = "unreadable_file") -> None:
        super().__init__(f"Cannot use {path}: {problem}.")
        self.reason, self.problem = reason, problem


@dataclass(frozen=True)
class Recording:
    """`blocks` gives its sound in one channel, a few seconds at a time."""

    rate: int
    seconds: float
    blocks: Iterator[Samples]


@contextmanager
def open_recording(path: Path, channel: int | None = None) -> Iterator[Recording]:
    """`channel` counts from 1; None mixes them all."""
    try:
        # Opened here, because libsndfile cannot open every name that a system allows.
        with path.open("rb") as stream:
            if not stream.peek(1):
                raise UnusableRecordingError(path, "the file is empty", "empty_file")
            with soundfile.SoundFile(stream) as file:
                rate = file.samplerate
                if channel and channel > file.channels:
                    problem = f"it has no channel {channel}"
                    raise UnusableRecordingError(path, problem, "no_such_channel")
                if rate < _LOWEST_RATE:
                    raise UnusableRecordingError(path, f"{rate} Hz is too low a rate for speech")
                yield Recording(rate, file.frames / rate, _mono_blocks(path, file, channel))
    except OSError as error:
        raise UnusableRecordingError(path, f"it cannot be read: {error.strerror}") from error
    except soundfile.SoundFileError as error:
        raise UnusableRecordingError(path, f"it is damaged, or is not {FORMATS}") from error


def read_recording(
    path: Path, recorded_rate: float | None = None, channel: int | None = None
) -> tuple[Samples, int]:
    """Return a whole recording, and its rate."""
    with open_recording(path, channel) as recording:
        if recorded_rate not in (None, recording.rate):
            problem = f"it is at {recording.rate} Hz, but was recorded at {recorded_rate:g}"
            raise UnusableRecordingError(path, f"{problem}. Restore the original")
        return np.concatenate(list(recording.blocks)), recording.rate


@cache
def load_clip(path: Path, rate: int, pitch: float = 1.0) -> Samples:
    """Return one of our own clips at `rate`. The result is shared, so leave it unchanged."""
    samples, own_rate = read_recording(path)
    return np.asarray(soxr.resample(samples, own_rate * pitch, rate))


def _mono_blocks(path: Path, file: soundfile.SoundFile, channel: int | None) -> Iterator[Samples]:
    signs = None
    while len(block := file.read(_BLOCK_S * file.samplerate, "float32", always_2d=True)):
        if not np.abs(block).max() < _LARGEST_SAMPLE:
            raise UnusableRecordingError(path, "it holds samples that are no audio")
        signs = polarities(block) if signs is None else signs
        yield block[:, (channel or 1) - 1] if channel or file.channels == 1 else mix(block, signs)
    if signs is None:
        raise UnusableRecordingError(path, "it holds no audio", "empty_file")
