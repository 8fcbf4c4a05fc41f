"""Putting audio samples on the screen's clock.

Each audio callback gives a pair: the samples received so far, and the time. Callbacks come late
but never early, so the truth is the lower envelope of those pairs.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Final

import numpy as np
from numpy.typing import NDArray

now: Final = time.perf_counter

_SPAN_S: Final = 1.0
_FEWEST_SPANS: Final = 8
_LARGEST_DRIFT: Final = 0.02


@dataclass(frozen=True)
class Clock:
    """What a session waits by. Tests pass one that jumps ahead."""

    now: Callable[[], float] = time.perf_counter
    sleep: Callable[[float], None] = time.sleep


def wall_time() -> str:
    """The time of day, for records. It can jump, so nothing is measured with it."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


@dataclass(frozen=True)
class AudioClock:
    """Sample 0 was captured at `origin`, and `rate` samples follow in each second of `now`."""

    origin: float
    rate: float

    def time_of(self, sample: float) -> float:
        return self.origin + sample / self.rate

    def sample_at(self, moment: float) -> float:
        return (moment - self.origin) * self.rate


def fit_rate(counts: NDArray[np.float64], times: NDArray[np.float64], nominal: float) -> float:
    """Return the device's true rate, from the promptest callback of each second."""
    lateness = times - counts / nominal
    spans = np.flatnonzero(np.diff(counts // (nominal * _SPAN_S))) + 1
    if len(spans) <= _FEWEST_SPANS:
        return nominal
    best = np.array([a + np.argmin(lateness[a:b]) for a, b in pairwise(spans)])
    # A median of short steps ignores the jump that lost audio makes; a fitted line would tilt.
    step = max(1, len(best) // 8)
    later, earlier = best[step:], best[:-step]
    drift = np.median((lateness[later] - lateness[earlier]) / (counts[later] - counts[earlier]))
    return nominal / (1 + float(np.clip(drift * nominal, -_LARGEST_DRIFT, _LARGEST_DRIFT)))


def fit_clock(counts: NDArray[np.float64], times: NDArray[np.float64], rate: float) -> AudioClock:
    """Return the line of slope `rate` that touches the promptest of these callbacks."""
    return AudioClock(float(np.min(times - counts / rate)), rate)
