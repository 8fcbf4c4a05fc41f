"""The onset model's layers, in NumPy. Training runs this same code on its own tensors.

Fine layers see single steps, and between them coarse layers see the whole second.
"""

from collections.abc import Callable, Mapping
from typing import Any, Final

import numpy as np

from khromix_exp.speech.onset_input import CHANNELS, product

FINE: Final = 40
COARSE: Final = 72
POOLED: Final = 4
# The onset, the voice's start and the loud part's start. The last two help a calibration.
MARKS: Final = 3
_DILATIONS: Final = {"early": (1,), "coarse": (1, 2, 4, 8, 16, 1, 3), "late": (2, 1)}


def shapes() -> dict[str, tuple[int, int]]:
    """Return each layer's numbers of inputs and outputs."""
    layers = {
        "in": (CHANNELS, FINE),
        "down": (POOLED * FINE, COARSE),
        "up": (COARSE, POOLED * FINE),
        "out": (FINE, MARKS),
    }
    for stage, dilations in _DILATIONS.items():
        width = COARSE if stage == "coarse" else FINE
        layers |= {f"{stage}{n}": (3 * width, width) for n in range(len(dilations))}
    return layers


def with_neighbours(rows: Any, distance: int) -> Any:
    """Put beside each row the rows `distance` before and after it, or zeros."""
    steps, width = rows.shape
    joined = np.zeros((steps, 3 * width), rows.dtype)
    joined[distance:, :width] = rows[:-distance]
    joined[:, width:-width] = rows
    joined[:-distance, -width:] = rows[distance:]
    return joined


def _dense(rows: Any, weights: Any, bias: Any, dilation: int) -> Any:
    return product(with_neighbours(rows, dilation) if dilation else rows, weights) + bias


def run(
    weights: Mapping[str, Any],
    inputs: Any,
    dense: Callable[[Any, Any, Any, int], Any] = _dense,
    rectify: Callable[[Any], Any] = lambda rows: np.maximum(rows, 0),
) -> tuple[Any, Any]:
    """Return each step's score for each of the marks, and the last hidden layer."""

    def layer(name: str, rows: Any, dilation: int = 0) -> Any:
        return dense(rows, weights[name], weights[f"{name}_bias"], dilation)

    def stage(name: str, rows: Any) -> Any:
        for n, dilation in enumerate(_DILATIONS[name]):
            rows = rows + layer(f"{name}{n}", rectify(rows), dilation)
        return rectify(rows)

    fine = stage("early", layer("in", inputs))
    coarse = layer("down", fine.reshape(*fine.shape[:-2], -1, POOLED * FINE))
    hidden = stage("late", fine + layer("up", stage("coarse", coarse)).reshape(fine.shape))
    return layer("out", hidden), hidden
