"""Noticing that the computer slept, the window lost focus, or the wall clock jumped."""

import sys
import time
from typing import Final

from khromix_exp.rig.clock import now

_LONGEST_TICK_S: Final = 1.0
_LARGEST_WALL_STEP_S: Final = 1.0


def _through_sleep() -> float:
    """A steady clock that, unlike `now` on Linux and macOS, goes on while the computer sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    return now()


class Interruptions:
    """Must be ticked often. `disturbance` names what has happened since it was last cleared."""

    def __init__(self) -> None:
        self.disturbance: str | None = None
        self.wall_clock_jumped = False
        self.stop_requested = False
        self.needs_focus = True
        self._ticked = _through_sleep()
        self._wall_lead = time.time() - self._ticked

    def forget_pause(self) -> None:
        """Overlook the time since the last tick, which went on saving or building."""
        self._ticked = _through_sleep()

    def tick(self) -> None:
        moment = _through_sleep()
        wall_lead = time.time() - moment
        if moment - self._ticked > _LONGEST_TICK_S:
            self.disturbance = "computer_paused"
        elif abs(wall_lead - self._wall_lead) > _LARGEST_WALL_STEP_S:
            self.wall_clock_jumped = True
        self._ticked, self._wall_lead = moment, wall_lead

    def lose_focus(self) -> None:
        if self.needs_focus:
            self.disturbance = "focus_lost"
