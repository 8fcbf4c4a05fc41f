"""Reading recordings, whatever they are called."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO, Final

import numpy as np
import soundfile
import soxr

from khromix_exp.audio import containers
from khromix_exp.audio.channels import Samples, mix, polarities
from khromix_exp.audio.decoded import BLOCK, DAMAGED, Recording
from khromix_exp.audio.decoded import UnusableRecordingError as UnusableRecordingError
from khromix_exp.audio.sources import Source

LONGEST_HOURS: Final = 4

_RATES: Final = range(4000, 384_001)
# Float files are sometimes saved on the scale of 16-bit samples.
_LARGEST_SAMPLE: Final = 2.0**16
# libsndfile reads what is there, and tells only in its log that the header promised more.
_WRONG_SIZE: Final = re.compile(r"(?:data|SSND|riff|Riff size) : (\d+) \(should be (\d+)\)")
# Recorders miscount by a header's length, or state a huge size when they write to a pipe.
_LOST_BYTES: Final = range(1000, 0x7000_0000)


@contextmanager
def open_recording(source: Source, channel: int | None = None) -> Iterator[Recording]:
    """Its blocks have one channel. `channel` counts from 1; None mixes them all."""
    try:
        # Opened here, because libsndfile cannot open every name that a system allows.
        with source.open("rb") as stream, ExitStack() as stack:
            head = stream.read(containers.HEAD)
            if not head:
                raise UnusableRecordingError(source, "the file is empty", "empty_file")
            torn = containers.ends_inside_a_packet(stream)
            recording = None if containers.needs_ffmpeg(head) else _open_plain(stream, stack)
            if recording is None:
                # Late, because most folders never need FFmpeg, and it is slow to load.
                from khromix_exp.audio.compressed import open_compressed

                stream.seek(0)
                recording = stack.enter_context(open_compressed(source, stream))
            if recording.rate not in _RATES:
                raise UnusableRecordingError(source, f"{recording.rate} Hz is no rate for speech")
            _check_length(source, recording.seconds)
            recording.cut_short |= torn
            recording.blocks = _mono(source, recording.blocks, recording.rate, channel)
            yield recording
    except FileNotFoundError as error:
        raise UnusableRecordingError(source, "there is no such file", "missing_file") from error
    except OSError as error:
        raise UnusableRecordingError(source, f"it cannot be read: {error.strerror}") from error
    except soundfile.SoundFileError as error:
        raise UnusableRecordingError(source, DAMAGED) from error


def read_recording(
    path: Source, recorded_rate: float | None = None, channel: int | None = None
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


class Cutter:
    """Cuts stretches from a recording, earliest first, and holds no more than the latest."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._held: list[Samples] = []
        self._first = self._end = 0
        self.ended = False

    @property
    def read_s(self) -> float:
        """The recording's true length, once it has `ended`."""
        return self._end / self._recording.rate

    def cut(self, from_s: float, to_s: float) -> tuple[Samples, float]:
        """Return as much of a stretch as there is, and the time of its first sample."""
        rate = self._recording.rate
        first, end = max(0, round(from_s * rate)), round(to_s * rate)
        while True:
            while self._held and self._first + len(self._held[0]) <= first:
                self._first += len(self._held.pop(0))
            if self.ended or self._end > end:
                break
            block = next(self._recording.blocks, np.zeros(0, np.float32))
            self._held.append(block)
            self._end, self.ended = self._end + len(block), not len(block)
        held = np.concatenate([np.zeros(0, np.float32), *self._held])
        return held[first - self._first : end - self._first], first / rate


def _open_plain(stream: BinaryIO, stack: ExitStack) -> Recording | None:
    try:
        # Without its name, from which soundfile would guess that "1.raw" has no header.
        file = stack.enter_context(soundfile.SoundFile(_Nameless(stream)))
    except soundfile.SoundFileError:
        return None

    def blocks() -> Iterator[Samples]:
        while len(block := file.read(BLOCK // file.channels, "float32", always_2d=True)):
            yield block

    sizes = _WRONG_SIZE.findall(file.extra_info)
    cut_short = any(int(stated) - int(found) in _LOST_BYTES for stated, found in sizes)
    # A stream of unknown length has the largest count of frames that there is.
    seconds = file.frames / file.samplerate if file.frames < 2**62 else 0.0
    return Recording(file.samplerate, seconds, blocks(), cut_short)


class _Nameless:
    def __init__(self, stream: BinaryIO) -> None:
        self.read, self.seek, self.tell = stream.read, stream.seek, stream.tell


def _check_length(source: Source, seconds: float) -> None:
    if seconds > LONGEST_HOURS * 3600:
        problem = f"it is longer than the limit of {LONGEST_HOURS} hours. Cut it into parts"
        raise UnusableRecordingError(source, problem, "too_long")


def _mono(
    source: Source, blocks: Iterator[Samples], rate: int, channel: int | None
) -> Iterator[Samples]:
    signs, count = np.zeros(0, np.float32), 0
    for block in blocks:
        count, channels = count + len(block), block.shape[1]
        _check_length(source, count / rate)
        if channel and channel > channels:
            raise UnusableRecordingError(source, f"it has no channel {channel}", "no_such_channel")
        if not np.abs(block).max() < _LARGEST_SAMPLE:
            raise UnusableRecordingError(source, "it holds samples that are no audio")
        if channel or channels == 1:
            yield block[:, (channel or 1) - 1]
        else:
            signs = signs if len(signs) == channels else polarities(block)
            yield mix(block, signs)
    if not count:
        raise UnusableRecordingError(source, "it holds no audio", "empty_file")
