"""Telling that a noise gate may have cut off a word's start."""

from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from khromix_exp.speech.sound import FRAME_S
from khromix_exp.speech.verdict import Verdict

_SHUT_DB: Final = -97.0
_SHUT_BELOW_PEAK_DB: Final = 48.0
_SHUT_FRAMES: Final = 15
_NEAR_SHUT_DB: Final = 6.0
_CLOSING_FRAMES: Final = 4
_LEAST_STEP_DB: Final = 15.0
_LOUD_BELOW_PEAK_DB: Final = 10.0
_SHARP_RISE_FRAMES: Final = 5
_LEAST_CONFIDENCE: Final = 0.9


def with_gate(verdict: Verdict, levels: NDArray[np.float64]) -> Verdict:
    """Flag an answer that came through a gate, unless its start is too sharp to have lost much."""
    if verdict.onset_s is None or verdict.peak_db is None or verdict.confidence is None:
        return verdict
    onset = min(int(verdict.onset_s / FRAME_S), len(levels) - 1)
    if not _is_gated(levels, onset, verdict.peak_db):
        return verdict
    # A word that is still soft well after the gate opened was likely softer for a while before.
    soft = levels[onset:][:_SHARP_RISE_FRAMES].max() < verdict.peak_db - _LOUD_BELOW_PEAK_DB
    if soft or verdict.confidence < _LEAST_CONFIDENCE:
        return replace(verdict, reasons=(*verdict.reasons, "noise_gate"))
    return verdict


def _is_gated(levels: NDArray[np.float64], onset: int, peak_db: float) -> bool:
    """Tell whether the sound was off before frame `onset`.

    A quiet room is as faint as a shut gate, but a word dies away into it. Behind a gate the
    level never passes slowly through all that lies between.
    """
    before = levels[max(onset - _SHUT_FRAMES, 0) : onset]
    if len(before) < _CLOSING_FRAMES:
        return False
    if np.median(before) < min(_SHUT_DB, peak_db - _SHUT_BELOW_PEAK_DB):
        return True
    after = levels[onset + _CLOSING_FRAMES :]
    shut_db = float(np.quantile(levels, 0.2))
    shut = np.flatnonzero(after < shut_db + _NEAR_SHUT_DB)
    if np.median(before) > peak_db - _SHUT_BELOW_PEAK_DB or not len(shut):
        return False
    open_db = after[: max(shut[0] - _CLOSING_FRAMES, 1)].min()
    return bool(open_db > max(shut_db + _LEAST_STEP_DB, peak_db - _SHUT_BELOW_PEAK_DB))
