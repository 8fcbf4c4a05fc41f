"""Mixing a recording's channels into one."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]


def polarities(channels: Samples) -> Samples:
    """Return -1 for each column that is opposed to the loudest, and 1 for the others.

    A miswired microphone gives opposite channels, which would cancel in a plain mix.
    """
    centred = channels - channels.mean(axis=0)
    loudest = centred[:, [centred.var(axis=0).argmax()]]
    return np.where(np.sum(centred * loudest, axis=0) < 0, -1, 1).astype(np.float32)


def mix(channels: Samples, signs: Samples) -> Samples:
    return np.asarray(np.mean(channels * signs, axis=1), np.float32)
