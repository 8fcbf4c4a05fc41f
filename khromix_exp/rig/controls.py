"""Steering a session from another thread, as a console or a simulated participant does."""

import math
from collections import deque

from khromix_exp.rig.window import EscapeError


class Controls:
    def __init__(self) -> None:
        self.pause_requested = False
        self._stop_requested = False
        self._presses: deque[tuple[str, float]] = deque()

    def pause(self) -> None:
        """Pause before the next trial."""
        self.pause_requested = True

    def go_on(self) -> None:
        """Answer a screen that waits for Space. At any other time it is dropped."""
        self.pause_requested = False
        self.press("space")

    def stop(self) -> None:
        """Act as Escape."""
        self._stop_requested = True

    def press(self, key: str, moment: float = -math.inf) -> None:
        self._presses.append((key, moment))

    def keys(self, now: float) -> list[str]:
        """Return the presses that are due."""
        if self._stop_requested:
            self._stop_requested = False
            raise EscapeError
        due = []
        while self._presses and self._presses[0][1] <= now:
            due.append(self._presses.popleft()[0])
        return due
