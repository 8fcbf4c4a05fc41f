"""How far one word is from others, by dynamic time warping."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

from khromix_exp.speech.examples.features import Features

Array = NDArray[np.float64]

_STRETCH_COST: Final = 0.15
# For each semitone. A voice's height drifts through a session, so its melody counts for more.
_MELODY_COST: Final = 0.04
_HEIGHT_COST: Final = 0.01
# A larger difference may be the pitch tracker's slip.
_MOST_SEMITONES: Final = 4.0
_BOTH, _WORD_ONLY, _OTHER_ONLY = range(3)


def differences(word: Features, others: Sequence[Features]) -> Array:
    """Return a row for each of `others`: the difference in spectrum, and that in pitch. Their
    sum is about 0.17 for the same word, and 0.45 for another.
    """
    lengths = np.array([len(other.weights) for other in others])
    spectra, weights, pitch, voicing = (
        _stacked([getattr(other, field) for other in others])
        for field in ("spectra", "weights", "pitch", "voicing")
    )
    costs = 1 - np.moveaxis(spectra @ word.spectra.T, 2, 0)
    totals, moves = _warp(costs, word.weights, weights)
    each = np.arange(len(others))
    spectral = totals[each, lengths] / (word.weights.sum() + weights.sum(axis=1))
    tonal = np.zeros(len(others))
    if word.voicing.any():
        rows, columns, shares = _paths(moves, lengths)
        gaps = word.pitch[rows] - pitch[each, columns]
        tonal = _pitch_cost(gaps, shares * word.voicing[rows] * voicing[each, columns])
    return np.column_stack([np.maximum(spectral, 1e-6), tonal])


def _stacked(arrays: Sequence[Array]) -> Array:
    stack = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]))
    for place, array in zip(stack, arrays, strict=True):
        place[: len(array)] = array
    return stack


def _warp(costs: Array, own: Array, theirs: Array) -> tuple[Array, NDArray[np.intp]]:
    """Return the least cost of the whole word against each start of each other word, and the
    move into every cell. `costs` are by the word's step, the other word, and that one's step.
    """
    both = costs * (own[:, None, None] + theirs)
    word_only = (costs + _STRETCH_COST) * own[:, None, None]
    other_only = np.cumsum((costs + _STRETCH_COST) * theirs, axis=2)
    totals = np.full((len(theirs), theirs.shape[1] + 1), np.inf)
    totals[:, 0] = 0
    moves = np.empty(costs.shape, np.intp)
    for row, along in enumerate(other_only):
        diagonal, down = totals[:, :-1] + both[row], totals[:, 1:] + word_only[row]
        # Less the running sum, the best way along a row is a running minimum.
        entered = np.minimum(diagonal, down) - along
        best = np.minimum.accumulate(entered, axis=1)
        moves[row] = np.where(best < entered, _OTHER_ONLY, down < diagonal)
        totals[:, 0], totals[:, 1:] = np.inf, best + along
    return totals, moves


def _paths(
    moves: NDArray[np.intp], lengths: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp], Array]:
    """Return the cells of each best path, from its end, and how much each cell counts."""
    each = np.arange(len(lengths))
    row, column = np.full(len(lengths), len(moves) - 1), lengths - 1
    cells = []
    while row.max() >= 0:
        move = moves[row, each, column]
        cells.append((row, column, move))
        row = np.maximum(row - (move != _OTHER_ONLY), -1)
        column = np.maximum(column - (move != _WORD_ONLY), 0)
    rows, columns, taken = np.array(cells).transpose(1, 0, 2)
    return rows, columns, np.where(taken == _BOTH, 1.0, 0.5) * (rows >= 0)


def _pitch_cost(gaps: Array, weights: Array) -> Array:
    """`gaps` are in semitones, along each path."""
    pull = weights
    for _ in range(3):
        # This closes in on the median.
        height = np.sum(pull * gaps, axis=0) / (pull.sum(axis=0) + 1e-9)
        pull = weights / np.maximum(np.abs(gaps - height), 1)
    melody = np.minimum(np.abs(gaps - height), _MOST_SEMITONES)
    costs = _MELODY_COST * melody + _HEIGHT_COST * np.minimum(np.abs(height), _MOST_SEMITONES)
    # A few voiced steps prove little.
    return np.asarray(np.sum(weights * costs, axis=0) / (weights.sum(axis=0) + 2))
