"""Splitting a recognised segment into answers, fillers, other speech and noise."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Final

import numpy as np
from numpy.typing import NDArray

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.onset import find_onset
from khromix_exp.speech.recogniser import LIKE_FILLERS, UNKNOWN_WORD, Match, Word
from khromix_exp.speech.sound import FRAME, FRAME_S, RATE, frame_levels, runs
from khromix_exp.speech.spans import Span, Stretch, is_broken, share_out
from khromix_exp.speech.voicing import Voice, judge_voice, voiced_frames

_AUDIBLE_ABOVE_ROOM_DB: Final = 8.0
_AUDIBLE_BELOW_PEAK_DB: Final = 25.0
_LOUD_BELOW_PEAK_DB: Final = 12.0
# An unstressed first syllable can be this much softer than the rest.
_SYLLABLE_BELOW_PEAK_DB: Final = 18.0
_SHORTEST_SYLLABLE_FRAMES: Final = 4
_USUAL_SYLLABLE_FRAMES: Final = 7
_LONGEST_CLICK_FRAMES: Final = 5
_SHORTEST_PAUSE_FRAMES: Final = 4
_SHORTEST_ANSWER_FRAMES: Final = 8
# How far before the recogniser's own rough start an onset may lie undisputed.
_MOST_EARLY_S: Final = 0.15
_NO_WORD: Final = Word("", 0.0, 0.0)


class Kind(Enum):
    ANSWER = auto()
    FILLER = auto()
    OTHER_SPEECH = auto()
    NOISE = auto()


@dataclass(frozen=True)
class Part:
    """One word or noise. Times are seconds into the recording."""

    kind: Kind
    text: str
    onset_s: float
    end_s: float
    peak_db: float
    voice: Voice = Voice.CLEAR
    match: Match = Match.CLEAR
    sure_onset: bool = True
    room_db: float = -100.0

    @property
    def voiced(self) -> bool:
        return self.voice > Voice.NONE

    @property
    def may_be_noise(self) -> bool:
        """Neither the voice nor the recogniser leaves it beyond doubt that this is speech."""
        known = self.kind is Kind.ANSWER and self.text != "" and self.match is Match.CLEAR
        return self.match is Match.UNLIKELY or self.voice < (Voice.SOME if known else Voice.BRIEF)

    def without_guess(self) -> "Part":
        if self.kind is not Kind.ANSWER or not self.match.is_guess:
            return self
        kind = Kind.NOISE if self.may_be_noise else Kind.OTHER_SPEECH
        return replace(self, kind=kind, text=UNKNOWN_WORD)


class Sound:
    """A segment: frames `first` to `end` of `audio`, which begin a little before its sound."""

    def __init__(self, audio: Samples, first: int, end: int, room_db: float) -> None:
        self._audio = audio
        self._first = first
        self._room_db = room_db
        self._samples = audio[first * FRAME : end * FRAME]
        self._levels = frame_levels(self._samples)
        self._audible = self._levels > room_db + _AUDIBLE_ABOVE_ROOM_DB
        self._voiced = voiced_frames(self._samples) & self._audible
        self._peak_db = self._levels.max(where=self._voiced, initial=room_db)
        self._loud_voice = self._voiced & (self._levels > self._peak_db - _LOUD_BELOW_PEAK_DB)
        self.voice = judge_voice(self._samples, self._levels, self._voiced)

    def split(
        self, words: Sequence[Word], vocabulary: Collection[str] | None, quiet_from_s: float
    ) -> list[Part]:
        """Return the parts. With no vocabulary, any speech is an answer.

        No onset is sought before `quiet_from_s`, where earlier speech ended.
        """
        stretches = self._stretches()
        if words and not any(word.match is Match.UNLIKELY for word in words):
            spans = share_out(words, stretches, self._loud_voice)
        else:
            # With no word to go by, the recogniser's times mean nothing.
            word = replace(words[0], start_s=0.0) if words else _NO_WORD
            spans = [Span(word, 0, len(self._levels))]
        parts: list[Part] = []
        for span in spans:
            parts.append(self._part(span, vocabulary, quiet_from_s, is_broken(span, stretches)))
            if parts[-1].kind is not Kind.NOISE:
                quiet_from_s = parts[-1].end_s
        return parts

    def _stretches(self) -> list[Stretch]:
        sounding = self._audible & (self._levels > self._peak_db - _AUDIBLE_BELOW_PEAK_DB)
        for start, end in runs(~sounding):
            sounding[start:end] = end - start < _SHORTEST_PAUSE_FRAMES
        loud = self._loud_voice
        return [(a, b) for a, b in runs(sounding) if loud[a:b].sum() >= _SHORTEST_SYLLABLE_FRAMES]

    def _part(
        self, span: Span, vocabulary: Collection[str] | None, quiet_from_s: float, broken: bool
    ) -> Part:
        word, first, end = span
        levels, voiced = self._levels[first:end], self._voiced[first:end]
        whole = end - first == len(self._levels)
        samples = self._samples[first * FRAME : end * FRAME]
        voice = self.voice if whole else judge_voice(samples, levels, voiced)
        kind = _kind(word, vocabulary, voice, int(self._audible[first:end].sum()))
        # A click can be louder than the word, so short sounds do not set the peak.
        peak_db = float(levels.max(where=voiced, initial=-np.inf) if voice else levels.max())
        peak_db = max(peak_db, float(np.sort(levels)[-_LONGEST_CLICK_FRAMES - 1 :][0]))
        onset, sure = (self._first + first + int(self._audible[first:end].argmax())) * FRAME, True
        if kind is not Kind.NOISE:
            rough_start = round(word.start_s / FRAME_S) - first
            loud = first + _first_loud_frame(
                levels - peak_db, voiced, rough_start, bool(word.sounds)
            )
            anchor = (self._first + loud) * FRAME + FRAME // 2
            bound = min(round(quiet_from_s * RATE), anchor)
            audio = self._audio[bound : (self._first + end) * FRAME]
            found = find_onset(audio, anchor - bound, self._room_db, peak_db, word.sounds)
            onset = bound + found.sample
            early_s = self._first * FRAME_S + word.start_s - onset / RATE
            sure = found.sure and not (word.text and early_s > _MOST_EARLY_S)
        end_s = (self._first + end) * FRAME_S
        return Part(
            kind,
            word.text,
            onset / RATE,
            end_s,
            peak_db,
            voice,
            word.match,
            sure and not broken,
            self._room_db,
        )


def _first_loud_frame(
    levels: NDArray[np.float64], voiced: NDArray[np.bool_], rough_start: int, known: bool
) -> int:
    """Return a frame of the first syllable. `levels` are relative to the word's peak."""
    loud = levels > -_LOUD_BELOW_PEAK_DB
    syllables = [(a + 1, b) for a, b in runs(voiced & (levels > -_SYLLABLE_BELOW_PEAK_DB))]
    # A creaky syllable is loud, but voiced only here and there.
    syllables += [(a, b) for a, b in runs(loud) if voiced[a:b].any()]
    # A puff of air can pass for a short syllable, but in unknown speech so can an article.
    for shortest in (_USUAL_SYLLABLE_FRAMES, _SHORTEST_SYLLABLE_FRAMES)[0 if known else 1 :]:
        if starts := [a for a, b in syllables if b - a >= shortest and b > rough_start]:
            return min(starts)
    return int(loud.argmax())


def _kind(word: Word, vocabulary: Collection[str] | None, voice: Voice, frames: int) -> Kind:
    if vocabulary is None:
        return Kind.ANSWER if voice else Kind.NOISE
    if word.match is Match.UNLIKELY:
        least = Voice.BRIEF
    elif word.text in vocabulary:
        whispered = not word.match.is_guess and frames >= _SHORTEST_ANSWER_FRAMES
        least = Voice.NONE if whispered else Voice.SOME
    else:
        # The less the recogniser makes of a sound, the more voice it needs to count as speech.
        least = {"": Voice.CLEAR, UNKNOWN_WORD: Voice.BRIEF}.get(word.text, Voice.SOME)
    if voice < least:
        return Kind.NOISE
    if word.text in vocabulary:
        return Kind.ANSWER
    return Kind.FILLER if word.text in LIKE_FILLERS else Kind.OTHER_SPEECH
