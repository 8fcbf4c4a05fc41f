"""Measurements on audio at the working rate."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from khromix_exp.audio.channels import Samples

RATE: Final = 16_000
FRAME: Final = 160
FRAME_S: Final = FRAME / RATE
SILENCE_DB: Final = -100.0


def decibels(power: NDArray[np.floating]) -> NDArray[np.float64]:
    """Convert mean squares to dB below full scale."""
    return np.asarray(10 * np.log10(np.maximum(power, 10 ** (SILENCE_DB / 10))), np.float64)


def level_db(samples: Samples) -> float:
    """Return the level of some audio, less any constant offset."""
    return float(decibels(np.var(samples, keepdims=True))[0]) if len(samples) else SILENCE_DB


def frame_levels(samples: Samples) -> NDArray[np.float64]:
    """Return the level of each whole frame."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    return decibels(np.mean(frames**2, axis=1))


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the start and end of each stretch of true values, the end excluded."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
