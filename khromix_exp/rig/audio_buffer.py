"""The recent past of an input stream: its samples, and when they came."""

from typing import Final

import numpy as np

from khromix_exp.audio.channels import Samples
from khromix_exp.rig.clock import AudioClock, fit_clock, fit_rate, now

_STALL_S: Final = 1.0
_KEPT_S: Final = 60
_KEPT_CALLBACKS: Final = 16_384


class AudioBuffer:
    """A ring that one audio thread writes and any thread reads. Samples count from the start."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.count = 0
        self.overflows = 0
        self.last_time = self.last_sound_time = float("-inf")
        # Whether a noise gate turns the room into zeros, which then prove nothing.
        self.gated = False
        self._ring = np.zeros(rate * _KEPT_S, np.float32)
        self._stamps = np.zeros((_KEPT_CALLBACKS, 2))
        self._stamped = 0

    def append(self, samples: Samples, moment: float) -> None:
        """Add a block that arrived at `moment`. Readers see it only once it is whole."""
        count = self.count + len(samples)
        self._ring.put(np.arange(self.count, count), samples, mode="wrap")
        self._stamps[self._stamped % _KEPT_CALLBACKS] = count, moment
        self._stamped += 1
        self.count, self.last_time = count, moment
        if len(samples) and samples.min() != samples.max():
            self.last_sound_time = moment

    def trouble(self) -> str | None:
        """Name the fault, if the stream has stopped or has turned to zeros."""
        if now() - self.last_time > _STALL_S:
            return "microphone_stopped"
        if self.last_time - self.last_sound_time > _STALL_S and not self.gated:
            return "microphone_zeros"
        return None

    def read(self, start: int, end: int) -> Samples:
        """Return a copy of samples `start` to `end`, as far as they are in the buffer."""
        start = max(start, 0, self.count - len(self._ring))
        return self._ring.take(np.arange(start, min(end, self.count)), mode="wrap")

    def latest(self, seconds: float) -> Samples:
        count = self.count
        return self.read(count - round(seconds * self.rate), count)

    def true_rate(self) -> float:
        counts, times = self._recent_stamps()
        return fit_rate(counts, times, self.rate)

    def clock(self, start: int, end: int, rate: float) -> AudioClock:
        """Fit the clock to samples `start` to `end` alone, so that no earlier gap can shift it."""
        counts, times = self._recent_stamps()
        first = min(int(np.searchsorted(counts, start, side="right")), len(counts) - 1)
        chosen = slice(first, max(first, int(np.searchsorted(counts, end))) + 1)
        return fit_clock(counts[chosen], times[chosen], rate)

    def _recent_stamps(self) -> np.ndarray:
        # The oldest half-percent may be overwritten while we copy.
        stamped = self._stamped
        rows = np.arange(max(0, stamped - _KEPT_CALLBACKS * 199 // 200), stamped)
        return self._stamps.take(rows, axis=0, mode="wrap").T
