"""The screen's refresh rate, and the frames that it drops."""

import time
from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from khromix_exp.check.findings import Finding, graded
from khromix_exp.rig.clock import now
from khromix_exp.rig.window import Window

_SLOWEST_HZ: Final = 50.0
_WARN_DROPPED, _FAIL_DROPPED = 0.005, 0.05
_FEWEST_FLIPS: Final = 10
# With no sync, a session draws only when the picture changes.
_UNSYNCHRONISED_STEP_S: Final = 0.1


def time_flips(window: Window, stimuli: Sequence[Any], seconds: float) -> list[float]:
    """Draw for a while at the pace that a session would."""
    # A first drawing uploads textures, which a session does ahead of time.
    window.flip(stimuli)
    times = [window.flip(stimuli)]
    until = times[0] + seconds
    while now() < until or len(times) < _FEWEST_FLIPS:
        window.keys()
        if not window.refresh_hz:
            time.sleep(_UNSYNCHRONISED_STEP_S)
        times.append(window.flip(stimuli))
    return times


def judge_frames(times: Sequence[float], synchronised: bool, size_px: tuple[int, int]) -> Finding:
    size = f"{size_px[0]} x {size_px[1]}"
    figures: dict[str, Any] = {"size_px": size_px, "vertical_sync": synchronised}
    if not synchronised:
        return Finding(
            "Screen",
            "warn",
            f"{size}, with no vertical sync: a card may light up as much as a frame after its "
            "recorded time, and dropped frames cannot be counted. Turn sync on in the graphics "
            "driver, and use no remote or virtual desktop.",
            figures,
        )
    intervals = np.diff(times)
    refreshes = np.maximum(1, np.round(intervals / np.median(intervals)))
    total, dropped = int(refreshes.sum()), int(refreshes.sum()) - len(intervals)
    on_time = intervals[refreshes == 1]
    hz = float(total / intervals.sum())
    figures |= {
        "refresh_hz": round(hz, 2),
        "frames": total,
        "dropped_frames": dropped,
        "frame_sd_ms": round(1000 * float(on_time.std()), 3),
    }
    busy = "Close other programs, use mains power and a single screen."
    return graded(
        "Screen",
        f"{size} at {hz:.2f} Hz, with vertical sync. Dropped {dropped} of {total} frames.",
        figures,
        (dropped > _FAIL_DROPPED * total, "fail", busy),
        (dropped > _WARN_DROPPED * total, "warn", busy),
        (hz < _SLOWEST_HZ, "warn", "That is slow. Set the screen to 60 Hz or more."),
    )
