"""Telling a voice from coughs, clicks and beeps, by the waveform alone."""

from enum import IntEnum
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.sound import FRAME, RATE, frame_levels

_WINDOW: Final = 640
_SIZE: Final = 1024
_TAPER: Final = np.hanning(_WINDOW).astype(np.float32)
# The correlation is taken at half the working rate.
_LAGS: Final = RATE // 2 // 65
_SHORTEST_LAG: Final = RATE // 2 // 550
_TAPER_CORRELATION: Final = np.correlate(_TAPER, _TAPER, "full")[_WINDOW - 1 :: 2][:_LAGS]
_PITCH_BINS: Final = _SIZE * 1500 // RATE
_LOW_BINS: Final = _SIZE * 550 // RATE
_VOICED_CORRELATION: Final = 0.75
_NEARLY_BEST: Final = 0.93
# A cough or a bark can have a pitch, but has little of its power where a voice has its lowest.
_LEAST_LOW_SHARE: Final = 0.04

_LOUD_BELOW_PEAK_DB: Final = 15.0
_LOW_PASS: Final = np.hanning(9).astype(np.float32) / 4
_FEWEST_FRAMES: Final = 3
_SOUNDING_BELOW_PEAK_DB: Final = 22.0
_LONGEST_BRIEF_FRAMES: Final = 20
# The least number and share of the loud frames that must be voiced.
_CLEAR, _BRIEF = (6, 0.5), (4, 0.3)
_KNOCK_RANGE_DB: Final = 25.0
_KNOCK_WAVER_DB: Final = 1.3
_TONE_WIDTH_HZ: Final = 25
_LOWEST_TONE_HZ: Final = 300
_LEAST_TONE_SHARE: Final = 0.97


class Voice(IntEnum):
    """How much a sound is like a voice. Coughs and creaky words both come out as `SOME`.

    `BRIEF` is for a broken-off word or an article: shorter than a cough, and in part voiced.
    """

    NONE = 0
    SOME = 1
    BRIEF = 2
    CLEAR = 3


def voiced_frames(samples: Samples) -> NDArray[np.bool_]:
    """Tell for each whole frame whether the sound around it repeats at a voice's pitch."""
    return pitches_hz(samples) > 0


def pitches_hz(samples: Samples) -> NDArray[np.float64]:
    """Return the rough pitch of each whole frame, or 0 where it has none."""
    padded = np.pad(samples, (_WINDOW - FRAME) // 2)
    if len(padded) < _WINDOW:
        return np.zeros(0)
    spectra = np.fft.rfft(sliding_window_view(padded, _WINDOW)[::FRAME] * _TAPER, _SIZE)
    power = spectra.real**2 + spectra.imag**2
    # The taper alone makes long lags look less alike; divide that out.
    alike = np.fft.irfft(power[:, :_PITCH_BINS], _SIZE // 2)[:, :_LAGS] / _TAPER_CORRELATION
    # Rumble is like itself at short lags too, but only a period comes back after a trough.
    after_trough = np.logical_or.accumulate(alike < 0, axis=1)
    periods = (alike * after_trough)[:, _SHORTEST_LAG:]
    best = periods.max(axis=1)
    # Twice the period fits as well as the period.
    lags = _SHORTEST_LAG + np.argmax(periods >= _NEARLY_BEST * best[:, None], axis=1)
    low = power[:, :_LOW_BINS].sum(axis=1) > _LEAST_LOW_SHARE * power.sum(axis=1)
    return np.where(low & (best > _VOICED_CORRELATION * alike[:, 0]), RATE / 2 / lags, 0)


def judge_voice(samples: Samples, levels: NDArray[np.float64], voiced: NDArray[np.bool_]) -> Voice:
    """Judge one sound, given the level and voicing of its frames."""
    if np.sum(voiced) < _FEWEST_FRAMES or _is_knock(levels) or _is_tone(samples):
        return Voice.NONE
    # An s can be as loud as its vowel, so only the lowest frequencies say what is loud.
    low = frame_levels(np.convolve(samples, _LOW_PASS, "same"))
    loud = low > low.max() - _LOUD_BELOW_PEAK_DB

    def reaches(fewest: int, share: float) -> bool:
        return bool(np.sum(voiced & loud) >= max(fewest, share * np.sum(loud)))

    if reaches(*_CLEAR):
        return Voice.CLEAR
    brief = np.sum(levels > levels.max() - _SOUNDING_BELOW_PEAK_DB) <= _LONGEST_BRIEF_FRAMES
    return Voice.BRIEF if brief and reaches(*_BRIEF) else Voice.SOME


def _is_knock(levels: NDArray[np.float64]) -> bool:
    """A struck key or desk rings at a pitch, but is loudest at once and then dies away evenly."""
    peak = int(levels.argmax())
    ringing = np.flatnonzero(levels > levels[peak] - _KNOCK_RANGE_DB)
    fall = levels[peak : ringing[-1] + 1]
    if peak - ringing[0] > 2 or len(fall) < _FEWEST_FRAMES:
        return False
    return bool(
        np.std(fall - np.linspace(fall[0], fall[-1], len(fall))) < _KNOCK_WAVER_DB
        and fall[0] - fall[-1] > _KNOCK_RANGE_DB / 2
    )


def _is_tone(samples: Samples) -> bool:
    size = 1 << len(samples).bit_length()
    power = np.abs(np.fft.rfft(samples, size)) ** 2
    peak, width = int(power.argmax()), _TONE_WIDTH_HZ * size // RATE + 1
    # A beep's sudden ends spread a little of its power, and more so if it is short.
    width = max(width, 5 * size // max(int(np.sum(np.abs(samples) > samples.std())), 1))
    near = power[max(peak - width, 0) : peak + width + 1].sum()
    return peak * RATE / size > _LOWEST_TONE_HZ and bool(near > _LEAST_TONE_SHARE * power.sum())
