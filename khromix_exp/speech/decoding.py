"""Passing one segment through the recogniser, at a level that suits it."""

import math
from dataclasses import replace
from typing import Final

import numpy as np
import soxr

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.recogniser import Match, Recogniser, Utterance, Word
from khromix_exp.speech.sound import FRAME, RATE

# Recognisers miss faint words, so the loudest frame is brought to within a step below this.
_DECODED_DB: Final = -11.0
_GAIN_STEP_DB: Final = 5.0
# Digital silence is unlike anything that a recogniser has learnt from.
_DITHER: Final = np.random.default_rng(0).normal(0, 3 / 32768, RATE).astype(np.float32)
_SLOWER: Final = 1.2
_CHILD_TO_ADULT: Final = 1.4


class Decoding:
    """One segment, from frame `first`. It may be fed while the word is still being said, which
    leaves little to do at its end and does not change the result.
    """

    def __init__(self, recogniser: Recogniser, first: int) -> None:
        self.first = first
        self._recogniser = recogniser
        self._utterance: Utterance | None = None
        self._gain = 1.0
        self._fed = 0

    def advance(self, audio: Samples, end: int, peak_db: float) -> Utterance:
        """Feed all up to frame `end`, afresh if the segment has outgrown its gain."""
        gain_db = _GAIN_STEP_DB * math.floor((_DECODED_DB - peak_db) / _GAIN_STEP_DB)
        if self._utterance is None or self._gain != 10 ** (gain_db / 20):
            self.abandon()
            self._utterance, self._fed = self._recogniser.begin(), 0
            self._gain = 10 ** (gain_db / 20)
        samples = self._scaled(audio, end)
        self._utterance.feed(samples[self._fed :])
        self._fed = len(samples)
        return self._utterance

    def finish(self, audio: Samples, end: int, peak_db: float) -> list[Word]:
        words = self.advance(audio, end, peak_db).finish()
        self._utterance = None
        return words

    def abandon(self) -> None:
        if self._utterance is not None:
            self._utterance.abandon()
            self._utterance = None

    def second_try(self, audio: Samples, end: int, slower: float = _SLOWER) -> list[Word]:
        """Listen again, slower and lower: a child's voice can be too high to pass for speech."""
        utterance = self._recogniser.begin()
        utterance.feed(soxr.resample(self._scaled(audio, end), RATE, RATE * slower))
        return [
            Word(
                word.text,
                word.start_s / slower,
                word.end_s / slower,
                word.match if word.match.is_guess else Match.SECOND_BEST,
                word.sounds,
            )
            for word in utterance.finish()
        ]

    def checked(self, words: list[Word], audio: Samples, end: int) -> list[Word]:
        """The English models learnt from adults, so a high voice must say the same when lowered."""
        again = self.second_try(audio, end, _CHILD_TO_ADULT)
        first, second = ([word.text for word in heard if word.sounds] for heard in (words, again))
        if first == second:
            return words
        return again if second else [replace(word, match=Match.SECOND_BEST) for word in words]

    def _scaled(self, audio: Samples, end: int) -> Samples:
        samples = audio[self.first * FRAME : end * FRAME]
        return np.asarray(samples * self._gain + np.resize(_DITHER, len(samples)), np.float32)
