"""Describing a word's sound, every 20 ms."""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.examples.extent import Extent
from khromix_exp.speech.examples.pitch import follow_pitch
from khromix_exp.speech.sound import FRAME, RATE, decibels

_STEP: Final = 2
_MARGIN_FRAMES: Final = 4
_WINDOW: Final = 400
_SIZE: Final = 512
_TAPER: Final = np.hanning(_WINDOW)
_MEL_EDGES: Final = 700 * np.expm1(np.linspace(np.log1p(100 / 700), np.log1p(7000 / 700), 34))
_BANDS: Final = np.array(
    [np.interp(np.fft.rfftfreq(_SIZE, 1 / RATE), _MEL_EDGES[n:][:3], [0, 1, 0]) for n in range(32)]
)
# Whatever is 50 dB below the word's loudest band counts as silence, in any room.
_FLOOR: Final = 1e-5
# Loudness and 13 cepstra. The finer ones are smaller, and are raised to count too.
_ORDERS: Final = np.arange(14)
_LIFTER: Final = np.where(_ORDERS, np.sqrt(_ORDERS), 0.25)
_COSINES: Final = np.cos(np.outer(np.arange(32) + 0.5, _ORDERS) * np.pi / 32) * _LIFTER
# A word's mean spectrum changes with effort and with distance from the microphone. It also
# tells "ee" from "oo", so some of it stays.
_MEAN_REMOVED: Final = np.where(_ORDERS, 0.7, 1.0)
_SLOPE_WEIGHT: Final = 1.5
# Frames are compared by angle. This keeps two bland ones from seeming far apart.
_BALLAST: Final = 45.0
_WEIGHT_BY_DB: Final = ((-35.0, -15.0), (0.1, 1.0))


@dataclass(frozen=True, eq=False)
class Features:
    """Each field has a row for each step. Faint steps weigh less: they may be breath or echo."""

    spectra: NDArray[np.float64]
    weights: NDArray[np.float64]
    pitch: NDArray[np.float64]
    voicing: NDArray[np.float64]

    def backwards(self) -> "Features":
        """Return the sound as if played backwards, with no pitch."""
        spectra = self.spectra[::-1].copy()
        spectra[:, len(_ORDERS) : 2 * len(_ORDERS)] *= -1
        return Features(spectra, self.weights[::-1], *np.zeros((2, len(spectra))))


def describe(audio: Samples, extent: Extent) -> Features:
    """The result does not depend on the gain."""
    padded = np.pad(audio, (_MARGIN_FRAMES * FRAME, (_MARGIN_FRAMES + _STEP) * FRAME))
    steps = -((extent.start - extent.end - 2 * _MARGIN_FRAMES) // _STEP)
    speech = padded[extent.start * FRAME :][: steps * _STEP * FRAME]
    windows = sliding_window_view(np.pad(speech, (_WINDOW - FRAME) // 2), _WINDOW)[::FRAME]
    power = np.abs(np.fft.rfft(windows * _TAPER, _SIZE)) ** 2 @ _BANDS.T + 1e-20
    loudness = power.sum(axis=1)
    weights = np.interp(_by_step(decibels(loudness / loudness.max()))[:, 0], *_WEIGHT_BY_DB)
    cepstra = _by_step(np.log(power / power.max() + _FLOOR) @ _COSINES)
    spectra = np.column_stack(
        [
            cepstra - _MEAN_REMOVED * np.average(cepstra, axis=0, weights=weights),
            _SLOPE_WEIGHT * np.gradient(cepstra, axis=0),
            np.full(steps, _BALLAST),
        ]
    )
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True)
    return Features(spectra, weights, *follow_pitch(speech, _STEP))


def _by_step(frames: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(frames.reshape(len(frames) // _STEP, _STEP, -1).mean(axis=1))
