"""From the model's score for each step to one onset and the confidence in it."""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from khromix_exp.speech.onset_input import STEP, Matrix

# The confidence is the chance that the start lies within this many steps: 48 ms.
_NEAR_STEPS: Final = 12
_PEAK: Final = np.array([0.5, 1, 1, 1, 0.5])


@dataclass(frozen=True)
class Onset:
    sample: int
    confidence: float


@dataclass(frozen=True, eq=False)
class View:
    """The model's scores and its first network's last hidden layer, for the steps from number
    `first` on. That step is centred on sample `start`.
    """

    start: int
    first: int
    scores: NDArray[np.floating]
    hidden: Matrix

    def onset(self, scores: NDArray[np.floating] | None = None) -> Onset:
        """Return the middle of the likeliest 20 ms, by the model's own scores or by these."""
        chances = np.exp(log_chances(self.scores[:, 0] if scores is None else scores))
        best = int(np.convolve(chances, _PEAK)[2:-2].argmax())
        steps = np.arange(max(best - 3, 0), min(best + 4, len(chances)))
        step = np.average(steps, weights=chances[steps])
        near = chances[max(best - _NEAR_STEPS, 0) : best + _NEAR_STEPS + 1]
        return Onset(self.start + round(step * STEP), round(min(float(near.sum()), 1.0), 3))


def log_chances(scores: NDArray[np.floating]) -> NDArray[np.float64]:
    """Normalise along the steps."""
    lowered = scores.astype(np.float64) - scores.max(axis=0)
    return np.asarray(lowered - np.log(np.exp(lowered).sum(axis=0)))
