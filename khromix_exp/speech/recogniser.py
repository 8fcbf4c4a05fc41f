"""What the listener asks of a speech recogniser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Final, Protocol

import numpy as np

from khromix_exp.audio.channels import Samples
from khromix_exp.errors import KhromixError

UNKNOWN_WORD: Final = "[unk]"
FILLERS: Final = ("um", "uh", "er", "erm", "hmm", "mm", "ah", "eh", "äh", "ähm", "euh")
# What a filler is often heard as.
LIKE_FILLERS: Final = (*FILLERS, "oh", "on", "our", "are", "up", "her", "and")


class Match(Enum):
    """How well a word fits the sound, beside the other words that it might be."""

    CLEAR = auto()
    CLOSE = auto()
    SECOND_BEST = auto()
    # The sound is far more like no speech at all.
    UNLIKELY = auto()

    @property
    def is_guess(self) -> bool:
        return self in (Match.SECOND_BEST, Match.UNLIKELY)


@dataclass(frozen=True)
class Word:
    """A recognised word. Its times are rough, and count from the start of the audio given.

    `sounds` holds its ARPAbet phones, where they are known. With `near_miss`, a plainly different
    word came close: noise alone can do that, but in a clean recording it is a doubt.
    """

    text: str
    start_s: float
    end_s: float
    match: Match = Match.CLEAR
    sounds: tuple[str, ...] = ()
    near_miss: bool = False


class Utterance(Protocol):
    """One stretch of sound on its way through a recogniser."""

    def feed(self, samples: Samples) -> None: ...

    def finish(self) -> list[Word]: ...

    def abandon(self) -> None: ...


class Recogniser(Protocol):
    """Listens for `vocabulary`, and may report other words, which are no answers.

    An answer of several words is one entry, and comes as one `Word`. With an empty vocabulary
    any speech is timed, and its word is left to review.
    """

    name: str
    model: dict[str, str]
    vocabulary: tuple[str, ...]

    def begin(self) -> Utterance: ...


class WholeUtterance:
    """For a recogniser that needs all of the sound at once."""

    def __init__(self, recognise: Callable[[Samples], list[Word]]) -> None:
        self._recognise = recognise
        self._pieces = [np.zeros(0, np.float32)]

    def feed(self, samples: Samples) -> None:
        self._pieces.append(samples)

    def finish(self) -> list[Word]:
        return self._recognise(np.concatenate(self._pieces))

    def abandon(self) -> None:
        del self._pieces[1:]


class NoRecogniser:
    """Knows no words, so that only the voice is timed."""

    name = "none"

    def __init__(self) -> None:
        self.model = {"name": "none"}
        self.vocabulary: tuple[str, ...] = ()

    def begin(self) -> Utterance:
        return WholeUtterance(lambda _: [])


def longest_pause_s(recogniser: Recogniser | None, usual_s: float) -> float:
    """Return how long a silence may be inside one answer. A recogniser may have its own figure."""
    return float(getattr(recogniser, "longest_pause_s", usual_s))


def pcm16(samples: Samples) -> bytes:
    """Return the 16-bit bytes that both recognisers want."""
    return np.round(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def refuse_unknown(words: Sequence[str], model: str) -> None:
    """Stop on words that a model lacks: it would drop them silently and never hear them."""
    if words:
        raise KhromixError(
            f"The speech model {model} does not know {', '.join(map(repr, words))}. Check the "
            "spelling, choose another word, give a model for your language with --model, or "
            'set response.recogniser = "examples", which learns any word.'
        )
