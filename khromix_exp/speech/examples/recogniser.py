"""The recogniser that compares a word with the speaker's own examples."""

import hashlib

import numpy as np

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.examples.features import describe
from khromix_exp.speech.examples.takes import Examples
from khromix_exp.speech.examples.warping import distance
from khromix_exp.speech.recogniser import UNKNOWN_WORD, Match, WholeUtterance, Word
from khromix_exp.speech.sound import RATE


class ExamplesRecogniser:
    """Until it has learnt some words, only the voice is timed. Threads may share one."""

    name = "examples"

    def __init__(self, examples: Examples | None = None) -> None:
        self.learn(examples or {})

    def learn(self, examples: Examples) -> None:
        """Replace all that it knows."""
        self.examples = {word: tuple(takes) for word, takes in examples.items() if takes}
        self.vocabulary = tuple(self.examples)
        self.model = {"name": "examples", "sha256": _fingerprint(self.examples)}
        self._frames = {w: [describe(t.speech) for t in ts] for w, ts in self.examples.items()}

    def begin(self) -> WholeUtterance:
        return WholeUtterance(self.recognise)

    def distances(self, speech: Samples) -> dict[str, float]:
        """Return how far speech is from each word, on one scale for all speakers."""
        frames = describe(speech)
        return {
            word: float(np.mean(sorted(distance(frames, take) for take in takes)[:2]))
            for word, takes in self._frames.items()
        }

    def recognise(self, speech: Samples) -> list[Word]:
        """`speech` is one stretch of sound at the working rate."""
        ranked = sorted((far, word) for word, far in self.distances(speech).items())
        if not ranked:
            return []
        (far, word), rival = ranked[0], ranked[1][0] if ranked[1:] else 1.0
        match = Match.CLEAR if far < min(0.2, 0.7 * rival) else Match.CLOSE
        return [Word(word if far < 0.35 else UNKNOWN_WORD, 0.2, len(speech) / RATE, match)]

    def alike(self) -> list[tuple[str, str]]:
        """Return the pairs of words that it cannot tell apart."""
        return []


def _fingerprint(examples: Examples) -> str:
    digest = hashlib.sha256()
    for word in sorted(examples):
        digest.update(word.encode())
        for take in examples[word]:
            digest.update((take.samples + 0.0).astype("<f4").tobytes())
    return digest.hexdigest()
