"""What a speaker's takes show: how much each word varies, and what tells two words apart."""

from collections.abc import Sequence
from itertools import combinations
from typing import Final, NamedTuple

import numpy as np

from khromix_exp.speech.examples.features import Features
from khromix_exp.speech.examples.takes import Examples, Take
from khromix_exp.speech.examples.warping import Array, differences

# How far a word's takes are from each other. One take has the usual figure.
_LEAST_SPREAD, _USUAL_SPREAD, _MOST_SPREAD = 0.1, 0.17, 0.33
_NEAREST: Final = 2
# Intonation varies in every language, so pitch decides only between words that are otherwise near.
_NEAR_SPREADS: Final = 1.7
_TONE_WEIGHT: Final = 4.0
_ALIKE_SPREADS: Final = 1.2


class Contrast(NamedTuple):
    """With pitch weighed by `tone`, two words lie `apart` times the `spread` of their takes."""

    tone: float
    spread: float
    apart: float

    @property
    def alike(self) -> bool:
        return self.apart < _ALIKE_SPREADS


def distance(to_takes: Array, tone: float = 1.0) -> float:
    """Return the distance to a word, from the differences to its takes."""
    return float(np.sort(to_takes @ (1, tone))[:_NEAREST].mean())


def differences_by_word(features: Features, examples: Examples) -> dict[str, Array]:
    rows = differences(features, [take.features for takes in examples.values() for take in takes])
    ends = np.cumsum([len(takes) for takes in examples.values()])
    return dict(zip(examples, np.split(rows, ends[:-1]), strict=True))


def nearest_others(takes: Sequence[Take]) -> list[float]:
    """Return each take's distance to the nearest of the others."""
    features = [take.features for take in takes]
    rows = (differences(one, features).sum(axis=1) for one in features)
    return [float(np.delete(row, place).min()) for place, row in enumerate(rows)]


class Contrasts:
    def __init__(self, examples: Examples) -> None:
        self._rows = {
            word: [differences_by_word(take.features, examples) for take in takes]
            for word, takes in examples.items()
        }
        self.spread = {word: min(self._spread(word, 1.0), _MOST_SPREAD) for word in examples}
        self.pairs = {pair: self._best_contrast(*pair) for pair in combinations(examples, 2)}

    def between(self, one: str, other: str) -> Contrast:
        return self.pairs.get((one, other)) or self.pairs[other, one]

    def _spread(self, word: str, tone: float) -> float:
        # Only near takes count, because a word may have been taught with its synonyms.
        near = [
            far
            for place, row in enumerate(self._rows[word])
            for far in np.sort(np.delete(row[word] @ (1, tone), place))[:_NEAREST]
        ]
        return max(float(np.median(near)), _LEAST_SPREAD) if near else _USUAL_SPREAD

    def _best_contrast(self, one: str, other: str) -> Contrast:
        plain = self._contrast(one, other, 1.0)
        if plain.apart >= _NEAR_SPREADS or min(len(self._rows[one]), len(self._rows[other])) < 2:
            return plain
        return max(plain, self._contrast(one, other, _TONE_WEIGHT), key=lambda way: way.apart)

    def _contrast(self, one: str, other: str, tone: float) -> Contrast:
        spread = (self._spread(one, tone) + self._spread(other, tone)) / 2
        ways = ((one, other), (other, one))
        apart = np.mean([distance(row[to], tone) for own, to in ways for row in self._rows[own]])
        return Contrast(tone, spread, float(apart / spread))
