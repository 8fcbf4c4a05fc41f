"""Finding the start of a word that is fainter than the room, as voicing before a b can be.

Such a start still stands out in one narrow band, and does so for many milliseconds on end. This
is a likelihood-ratio test for a rise in power, over every band and every starting point.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.sound import RATE, bands


@dataclass(frozen=True)
class Search:
    """Real rooms waver, so a band must rise by `least_rise` times however long it stays up."""

    bands_hz: tuple[tuple[int, int], ...]
    longest_ms: int
    least_rise: float


_PITCH_BANDS: Final = ((90, 180), (140, 260), (200, 360), (280, 520))
ANY_START: Final = Search(
    (*_PITCH_BANDS, (450, 1000), (1000, 2200), (2200, 4000), (4000, 8000)), 220, 2.0
)
FRICATIVE: Final = Search(((2200, 8000),), 320, 4.0)

_MS: Final = RATE // 1000
_ROOM_MS: Final = 700
_BLOCK_MS: Final = 50
_FEWEST_ROOM_BLOCKS: Final = 2
_SURE_EVIDENCE: Final = 9.0
_SOME_EVIDENCE: Final = 5.0
# The test takes the strongest stretch first, and a fainter one may lie before that.
_ROUNDS: Final = 3
_GAP_MS: Final = 35
_GAP_SHARE: Final = 0.15


def measure_faint_start(before: Samples, faintest_db: float, search: Search) -> tuple[int, int]:
    """Given the audio up to a word's audible start, return how many samples earlier it
    likely began, and how many at most.
    """
    steps = min(len(before) // _MS, _ROOM_MS + search.longest_ms)
    longest = min(search.longest_ms, steps - _FEWEST_ROOM_BLOCKS * _BLOCK_MS)
    blocks = (steps - longest) // _BLOCK_MS
    if longest <= 0:
        return 0, 0
    # Time runs backwards from here on.
    split = bands(before[-steps * _MS :][::-1], search.bands_hz)
    power = np.mean(split.reshape(len(search.bands_hz), steps, _MS) ** 2, axis=2)
    earlier = power[:, longest:][:, : blocks * _BLOCK_MS]
    by_block = earlier.reshape(len(search.bands_hz), blocks, _BLOCK_MS).mean(axis=2)
    # What is too faint to count as the word is as good as room.
    faintest = 10 ** (faintest_db / 10) / search.least_rise
    rises = power / np.maximum(np.median(by_block, axis=1, keepdims=True), faintest)

    widths_hz = np.diff(search.bands_hz)
    likely = earliest = 0
    for _ in range(_ROUNDS):
        stretch = rises[:, likely:longest]
        if not stretch.size:
            break
        lengths = np.arange(1, stretch.shape[1] + 1)
        rise = np.cumsum(stretch, axis=1) / lengths
        rise = np.where(rise > search.least_rise, rise, 1)
        evidence = widths_hz * lengths / 1000 * (rise - 1 - np.log(rise))
        band, last = np.unravel_index(evidence.argmax(), evidence.shape)
        if evidence[band, last] > _SOME_EVIDENCE:
            earliest = likely + int(last) + 1
        if evidence[band, last] < _SURE_EVIDENCE or _has_gap(stretch[band, : last + 1]):
            break
        likely = earliest
    return likely * _MS, earliest * _MS


def _has_gap(rises: NDArray[np.float64]) -> bool:
    """Tell whether the rise is due to a separate sound, such as a puff of air."""
    if len(rises) <= _GAP_MS:
        return False
    return bool(sliding_window_view(rises, _GAP_MS).mean(axis=1).min() < _GAP_SHARE * rises.mean())
