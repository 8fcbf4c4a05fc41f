"""Describing a word's sound, frame by frame."""

from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.sound import FRAME, RATE

Frames = NDArray[np.float32]
_EDGES: Final = 700 * np.expm1(np.linspace(np.log1p(100 / 700), np.log1p(7000 / 700), 34))
_BANDS: Final = np.array(
    [np.interp(np.fft.rfftfreq(512, 1 / RATE), _EDGES[n : n + 3], [0, 1, 0]) for n in range(32)]
)
_COSINES: Final = np.cos(np.outer(np.arange(32) + 0.5, np.arange(1, 13)) * np.pi / 32)


def describe(speech: Samples) -> Frames:
    windows = sliding_window_view(np.pad(speech, 200), 400)[::FRAME] * np.hanning(400)
    power = np.abs(np.fft.rfft(windows, 512)) ** 2 @ _BANDS.T + 1e-12
    loud = np.flatnonzero(power.sum(axis=1) > power.sum(axis=1).max() / 400)
    cepstra = np.log(power[loud[0] : loud[-1] + 1] + power.max() * 1e-5) @ _COSINES
    cepstra *= np.sqrt(np.arange(1, 13))
    return np.asarray(cepstra / (np.linalg.norm(cepstra, axis=1)[:, None] + 1e-9), np.float32)
