"""Bringing a stream of audio to the working rate, free of rumble."""

from typing import Final

import numpy as np
import soxr

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.sound import FRAME, RATE
from khromix_exp.speech.voicing import voiced_frames

_RUMBLE_HZ: Final = 90
_FILTER_TAPS: Final = 256
_FULL_SCALE: Final = 0.98
_FEWEST_CLIPPED_SAMPLES: Final = 8
_SHORTEST_FLAT_TOP_S: Final = 0.002


def _rumble_filter() -> Samples:
    # A Butterworth high-pass, as taps: importing scipy's would take longer than scoring 50 files.
    s = 1j * np.tan(np.pi * np.arange(2049) / 4096.001) / np.tan(np.pi * _RUMBLE_HZ / RATE)
    taps = np.fft.irfft(s**2 / (s**2 + np.sqrt(2) * s + 1))[:_FILTER_TAPS]
    return np.asarray(taps - taps.mean(), np.float32)


_RUMBLE_FILTER: Final = _rumble_filter()


class _Buffer:
    def __init__(self) -> None:
        self._store: Samples = np.zeros(0, np.float32)
        self.samples = self._store

    def extend(self, fresh: Samples) -> None:
        old, new = len(self.samples), len(self.samples) + len(fresh)
        if new > len(self._store):
            self._store = np.empty(max(new, 2 * old), np.float32)
            self._store[:old] = self.samples
        self._store[old:new] = fresh
        self.samples = self._store[:new]


class Intake:
    """Keeps all that it is given. Sample 0 of `audio` is sample 0 of the recording."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        # The finer settings hold audio back for several times as long.
        self._resampler = None if rate == RATE else soxr.ResampleStream(rate, RATE, 1, quality="LQ")
        self._raw, self._clean = _Buffer(), _Buffer()
        self._history: Samples | None = None

    @property
    def audio(self) -> Samples:
        return self._clean.samples

    def add(self, samples: Samples, last: bool) -> None:
        fresh = np.ascontiguousarray(samples, np.float32)
        self._raw.extend(fresh)
        if not len(self._raw.samples):
            return
        # Counting from the first sample keeps a constant offset from looking like a click.
        fresh = fresh - self._raw.samples[0]
        if self._resampler:
            fresh = self._resampler.resample_chunk(fresh, last=last)
        if not len(fresh):
            return
        if self._history is None:
            self._history = np.zeros(_FILTER_TAPS - 1, np.float32)
        joined = np.concatenate([self._history, fresh])
        self._history = joined[1 - _FILTER_TAPS :]
        self._clean.extend(np.convolve(joined, _RUMBLE_FILTER, "valid").astype(np.float32))

    def is_voiced(self, first: int, end: int) -> bool:
        """Tell whether most frames from `first` to `end` have a pitch."""
        return bool(voiced_frames(self.audio[first * FRAME : end * FRAME]).mean() >= 0.5)

    def is_clipped(self, start_s: float, end_s: float) -> bool:
        """Tell whether a stretch hits full scale, or a lower ceiling earlier in the chain."""
        size = np.abs(self._raw.samples[round(start_s * self._rate) : round(end_s * self._rate)])
        return len(size) > 0 and bool(
            np.sum(size >= _FULL_SCALE) >= _FEWEST_CLIPPED_SAMPLES
            or np.sum(size >= 0.9995 * size.max()) >= _SHORTEST_FLAT_TOP_S * self._rate
        )
