"""Signs that something between the voice and us is altering the sound."""

import re
from collections import deque
from typing import Final

import numpy as np

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.sound import level_db

_SHORTEST_ZERO_RUN_S: Final = 0.03
_WIRELESS: Final = re.compile(r"bluetooth|bluez|hands-?free|airpods|buds", re.IGNORECASE)
_PROCESSED: Final = re.compile(r"krisp|broadcast|rtx voice|noise|echo.?cancel", re.IGNORECASE)
_WIDEBAND_RATE: Final = 16_000
_CLIFF_DB: Final = 35.0
_GAIN_STEP_DB: Final = 5.0
_ROOM_S: Final = 0.2

NOISE_GATE: Final = (
    "The microphone is silenced between words, by a noise gate or noise suppression. That cuts "
    "off soft starts, so onsets will suffer. Turn it off in the system's sound settings."
)
AUTOMATIC_GAIN: Final = (
    "The room sounds quieter after each answer, as it does under automatic gain. Onsets will "
    "suffer. Turn automatic gain off in the system's sound settings."
)


def has_zero_run(samples: Samples, rate: int) -> bool:
    """Tell whether the signal stands still for longer than any real room does."""
    changes = np.flatnonzero(np.diff(samples))
    longest = np.diff(changes, prepend=-1, append=len(samples) - 1).max()
    return bool(longest >= _SHORTEST_ZERO_RUN_S * rate)


def device_warnings(name: str, room: Samples, rate: int) -> list[str]:
    """Judge a microphone by its name, and by some of its sound."""
    if _WIRELESS.search(name) or rate <= _WIDEBAND_RATE or _lacks_treble(room, rate):
        return [
            f"The microphone {name!r} looks like a Bluetooth or telephone headset. Its delay "
            "varies and it loses soft starts, so onsets will suffer. Use a wired microphone."
        ]
    if _PROCESSED.search(name):
        return [
            f"The microphone {name!r} seems to suppress noise. That cuts off soft starts, so "
            "onsets will suffer. Choose the microphone itself with --mic."
        ]
    return []


def _lacks_treble(room: Samples, rate: int) -> bool:
    # A sound server hides a headset's own rate, but cannot put back what lies above half of it.
    if len(room) < 1024 or rate < 24_000:
        return False
    # Welch's method, written out: importing scipy.signal would add seconds to a session's start.
    frames = np.lib.stride_tricks.sliding_window_view(room, 1024)[::512] * np.hanning(1024)
    hertz, power = np.fft.rfftfreq(1024, 1 / rate), np.mean(abs(np.fft.rfft(frames)) ** 2, axis=0)
    below, above = (np.median(power[abs(hertz - centre) < 700]) for centre in (2_700, 10_000))
    return bool(below > above * 10 ** (_CLIFF_DB / 10))


class GainDetector:
    """Automatic gain turns itself down during a word, and is still down after it."""

    def __init__(self) -> None:
        self._drops: deque[bool] = deque(maxlen=5)

    def suspects(self, answered: Samples, rate: int) -> bool:
        """Take a recording that starts and ends with the room, and has an answer between."""
        length = round(_ROOM_S * rate)
        self._drops.append(
            level_db(answered[:length]) - level_db(answered[-length:]) > _GAIN_STEP_DB
        )
        return sum(self._drops) >= 4
