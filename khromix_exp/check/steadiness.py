"""How steadily the microphone's samples sit on the screen's clock."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from scipy import stats

from khromix_exp.check.findings import Finding, graded
from khromix_exp.rig.audio_buffer import AudioBuffer

# Shorter than any trial's recording, so a trial's own fit is at least this good.
WINDOW_S: Final = 1.0
_WARN_MS, _FAIL_MS = 2.0, 8.0
_WARN_PPM: Final = 1000.0


def wander_ms(places: np.ndarray, times: np.ndarray) -> tuple[float, float]:
    """Return how far some times range about their line, and that line's slope."""
    slope = float(stats.theilslopes(times, places)[0])
    return 1000 * float(np.ptp(times - slope * places)), slope


def fit_last_second(buffer: AudioBuffer) -> tuple[float, float]:
    """Return a recent sample and its time, fitted on its own second as a trial's would be."""
    end, window = buffer.count, round(WINDOW_S * buffer.rate)
    middle = end - window / 2
    return middle, buffer.clock(end - window, end, buffer.rate).time_of(middle)


def judge_clock(fits: Sequence[tuple[float, float]], rate: int, overflows: int) -> Finding:
    """A steady clock puts the fits of all seconds on one line."""
    wander, slope = wander_ms(*np.transpose(fits))
    ppm = 1e6 * (1 / slope / rate - 1)
    busy = "Close other programs, or try another microphone, port or host API."
    return graded(
        "Audio clock",
        f"It stayed within {wander:.1f} ms of a straight line, at {ppm:+.0f} ppm from its stated "
        "rate.",
        {"wander_ms": round(wander, 2), "drift_ppm": round(ppm), "overflows": overflows},
        (overflows > 0, "fail", f"Audio was lost. {busy}"),
        (wander > _FAIL_MS, "fail", busy),
        (wander > _WARN_MS, "warn", busy),
        (abs(ppm) > _WARN_PPM, "warn", f"No sound card drifts so far. {busy}"),
    )
