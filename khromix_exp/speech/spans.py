"""Sharing out a segment's frames among its words, by the recogniser's times and the pauses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khromix_exp.speech.phones import voiced_stretches
from khromix_exp.speech.recogniser import FILLERS, UNKNOWN_WORD, Word
from khromix_exp.speech.sound import FRAME_S

# A stretch of loud voice that pauses set apart: its first frame, and the one after its last.
Stretch = tuple[int, int]

_LEAST_COVERED_SHARE: Final = 0.25
_SHORTEST_FILLER_FRAMES: Final = 16
_ROUGHNESS_FRAMES: Final = 10


class Span(NamedTuple):
    word: Word
    start: int
    end: int


def share_out(
    words: Sequence[Word], stretches: Sequence[Stretch], loud_voice: NDArray[np.bool_]
) -> list[Span]:
    """Give each frame to a word. Voice that the recogniser passed over gets a word of its own."""
    timed = [Span(w, round(w.start_s / FRAME_S), round(w.end_s / FRAME_S)) for w in words]
    timed = [_without_false_start(span, stretches) for span in timed]
    for start, end in stretches:
        covered = sum(max(min(end, span.end) - max(start, span.start), 0) for span in timed)
        if covered < _LEAST_COVERED_SHARE * (end - start):
            timed.append(_passed_over(UNKNOWN_WORD, start, end))
    # An "uh" can run straight into the word, with no pause to show it.
    first = min(span.start for span in timed)
    if np.sum(loud_voice[:first]) >= _SHORTEST_FILLER_FRAMES:
        timed.append(_passed_over(FILLERS[0], 0, first))
    timed.sort(key=lambda span: span.start + span.end)

    pauses = [(end + start) // 2 for (_, end), (start, _) in pairwise(stretches)]
    cuts = [0]
    for before, after in pairwise(timed):
        # The recogniser's cut is rough, so a pause near it is the better place.
        low, high = sorted((before.end, after.start))
        near = [at for at in pauses if low - _ROUGHNESS_FRAMES <= at <= high + _ROUGHNESS_FRAMES]
        cut = min(near, key=lambda at: abs(at - after.start), default=after.start)
        cuts.append(min(max(cut, cuts[-1]), len(loud_voice)))
    bounds = zip(timed, pairwise([*cuts, len(loud_voice)]), strict=True)
    return [Span(span.word, start, end) for span, (start, end) in bounds if end > start]


def is_broken(span: Span, stretches: Sequence[Stretch]) -> bool:
    """Tell whether a word was read across a pause that its sounds do not allow."""
    sounds = span.word.sounds
    return bool(sounds) and len(_within(span, stretches)) > voiced_stretches(sounds)


def _within(span: Span, stretches: Sequence[Stretch]) -> list[Stretch]:
    return [(start, end) for start, end in stretches if span.start <= (start + end) // 2 < span.end]


def _without_false_start(span: Span, stretches: Sequence[Stretch]) -> Span:
    """Trim a broken word whose first piece is the shorter, as with "gr- red"."""
    if not is_broken(span, stretches):
        return span
    (start, end), (next_start, next_end) = _within(span, stretches)[:2]
    return span._replace(start=next_start) if end - start < next_end - next_start else span


def _passed_over(text: str, start: int, end: int) -> Span:
    return Span(Word(text, start * FRAME_S, end * FRAME_S), start, end)
