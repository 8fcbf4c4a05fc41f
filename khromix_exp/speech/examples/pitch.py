"""Following the pitch of a word, for languages in which it tells words apart."""

from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.sound import FRAME, RATE

_WINDOW: Final = 720
_SIZE: Final = 1024
_TAPER: Final = np.hanning(_WINDOW)
_BINS: Final = _SIZE * 1400 // RATE
# A quick rise or fall smears the high harmonics.
_LOW_PASS: Final = 1 / (1 + (np.arange(_BINS) * RATE / _SIZE / 700) ** 4)
_LOWEST_HZ: Final = 65
_SEMITONES: Final = np.arange(0, 38, 0.5, dtype=np.float64)
_LAGS: Final = RATE / (_LOWEST_HZ * 2 ** (_SEMITONES / 12))
_WAVES: Final = np.cos(2 * np.pi * np.outer(np.arange(_BINS), _LAGS) / _SIZE)
_OVERLAP: Final = np.correlate(_TAPER, _TAPER, "full")[_WINDOW - 1 :] / (_TAPER @ _TAPER)
# The taper makes long lags look less alike. Undoing all of that would favour too low a pitch.
_TAPER_LOSS: Final = np.sqrt(np.interp(_LAGS, np.arange(_WINDOW), _OVERLAP))
# Two periods repeat as well as one does, so the higher pitch is preferred a little.
_PREFERENCE: Final = 0.004 * _SEMITONES
_JUMP_COST: Final = 0.02 * np.abs(_SEMITONES[:, None] - _SEMITONES) ** 1.5
_UNVOICED, _VOICED = 0.4, 0.7
_FAINTEST_SHARE: Final = 0.01


def follow_pitch(speech: Samples, step: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the pitch in semitones of every `step`th frame, and how sure it is, from 0 to 1."""
    padded = np.pad(speech, (_WINDOW - FRAME) // 2)
    windows = sliding_window_view(padded, _WINDOW)[:: FRAME * step] * _TAPER
    size = np.abs(np.fft.rfft(windows, _SIZE)[:, :_BINS])
    # Flatter than power, so that one harmonic under a formant does not pass for the pitch.
    flat = size**1.3 * _LOW_PASS
    alike = flat @ _WAVES / (flat.sum(axis=1, keepdims=True) + 1e-20) / _TAPER_LOSS
    power = np.sum(size**2, axis=1)
    audible = np.minimum(power / (_FAINTEST_SHARE * power.max() + 1e-20), 1)
    track = _smoothest_track((alike + _PREFERENCE) * audible[:, None])
    strength = alike[np.arange(len(track)), track] / _TAPER_LOSS[track]
    return _SEMITONES[track], audible * np.interp(strength, (_UNVOICED, _VOICED), (0, 1))


def _smoothest_track(scores: NDArray[np.float64]) -> list[int]:
    totals = [scores[0]]
    for row in scores[1:]:
        totals.append(row + np.max(totals[-1] - _JUMP_COST, axis=1))
    track = [int(totals[-1].argmax())]
    for total in reversed(totals[:-1]):
        track.append(int(np.argmax(total - _JUMP_COST[track[-1]])))
    return track[::-1]
