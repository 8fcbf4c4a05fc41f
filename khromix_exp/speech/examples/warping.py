"""Dynamic time warping."""

import numpy as np

from khromix_exp.speech.examples.features import Frames


def distance(one: Frames, other: Frames) -> float:
    costs = 1 - one @ other.T
    best = np.cumsum(costs[0]) + costs[0, 0]
    for row in costs[1:]:
        entered = np.minimum(best + row, np.append(np.inf, best[:-1]) + 2 * row)
        along = np.cumsum(row)
        best = along + np.minimum.accumulate(entered - along)
    return float(best[-1] / sum(costs.shape))
