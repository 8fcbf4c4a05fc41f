"""Listening for the player, off the drawing thread, and deciding which sounds are answers."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Final

import numpy as np

from khromix_exp.audio.channels import Samples
from khromix_exp.games.khromix.words import ANYTHING, PAUSE
from khromix_exp.rig.audio_buffer import AudioBuffer
from khromix_exp.rig.clock import now
from khromix_exp.speech.listener import Listener
from khromix_exp.speech.parts import Kind, Part
from khromix_exp.speech.recogniser import Recogniser
from khromix_exp.speech.sound import level_db

# Nobody reacts this fast, so such a sound was under way before the card could be seen.
FALSE_START_S: Final = 0.1

_UNDER_WAY_S: Final = 0.03
_POLL_S: Final = 0.01
_ROOM_S: Final = 0.3
_ROOM_PAST_S: Final = 6.0
_ROOM_QUANTILE: Final = 0.15
_QUIET_S: Final = 0.08
_QUIET_ABOVE_ROOM_DB: Final = 8.0
_CLEAR_ABOVE_ROOM_DB: Final = 14.0
_CLOCK_S: Final = 1.0
_STRETCH_S: Final = 8.0
# The listener joins a sound this soon after a word to that word, and judges both again.
_SETTLE_S: Final = 0.2


@dataclass(frozen=True)
class ExpectedWords:
    """The words that count. `right` is the one that wins a card, where the others lose it."""

    words: Collection[str]
    right: str | None = None

    @property
    def soonest_s(self) -> float:
        """A choice may be ready before it is asked for, but must not be under way."""
        return _UNDER_WAY_S if self.right is None else FALSE_START_S

    def word_in(self, part: Part, room_db: float) -> str | None:
        # A recogniser forces a cough onto some word, so only a clear voice can cost a card.
        is_voice = part.voiced and part.peak_db > room_db + _CLEAR_ABOVE_ROOM_DB
        if ANYTHING in self.words:
            return ANYTHING if is_voice else None
        word = self._meant_by(part.text)
        if part.kind is Kind.ANSWER and (word in self.words or word == PAUSE):
            return word if is_voice or word == self.right else None
        return None

    def _meant_by(self, word: str) -> str:
        """Take yes, no and an ability's name for an answer, where they can mean only one thing."""
        if "skip" not in self.words:
            return word
        offers = [offer for offer in self.words if offer != "skip"]
        agrees = word in ("yes", "see", "swap", "pass") and len(offers) == 1
        return "skip" if word == "no" else offers[0] if agrees else word


@dataclass(frozen=True)
class HeardWord:
    """A word, and when the voice began."""

    word: str
    onset: float


class PendingWord:
    """One wait for the player's voice. All that began before `judged_until` has been judged."""

    def __init__(self, since: float, expecting: ExpectedWords) -> None:
        self.since = self.judged_until = since
        self.expecting = expecting
        self.heard: HeardWord | None = None
        self.wants_pause = False
        self.not_understood = False
        self.stopped = False

    def follow(self, buffer: AudioBuffer, recogniser: Recogniser) -> None:
        recent = round(_CLOCK_S * buffer.rate)
        clock = buffer.clock(buffer.count - recent, buffer.count, buffer.true_rate())
        start = min(round(clock.sample_at(self.since)), buffer.count + recent)
        while self._goes_on:
            # What came just before holds the game's own voice, so a quiet stretch stands in for it.
            room = room_sound(buffer)
            lead_s, room_db = len(room) / buffer.rate, level_db(room)
            listener = Listener(recogniser, buffer.rate, lead_s, _STRETCH_S)
            listener.feed(room)
            position = start
            time_of = partial(_time_of, buffer, start - len(room), clock.rate)
            while listener.stop_s is None and self._goes_on:
                time.sleep(_POLL_S)
                fresh = buffer.read(position, buffer.count)
                position += len(fresh)
                listener.feed(fresh)
                self._judge(listener, time_of, room_db)
            start += round(((listener.stop_s or lead_s) - lead_s) * buffer.rate)

    @property
    def _goes_on(self) -> bool:
        return not self.stopped and self.heard is None

    def _judge(self, listener: Listener, time_of: Callable[[float], float], room_db: float) -> None:
        until_s = listener.pending_since_s
        for part in listener.parts:
            if listener.stop_s is None and part.end_s + _SETTLE_S > listener.pending_since_s:
                until_s = min(until_s, part.onset_s)
                break
            onset = time_of(part.onset_s)
            if onset < self.since + self.expecting.soonest_s:
                continue
            word = self.expecting.word_in(part, room_db)
            if word == PAUSE:
                self.wants_pause = True
            elif word:
                self.heard = HeardWord(word, onset)
                break
            elif part.voiced and part.kind is not Kind.FILLER:
                self.not_understood = True
        # Set last, so that whoever sees this time also sees what was heard before it.
        self.judged_until = max(self.since, time_of(until_s))


class PlayerListener:
    """A buffer, with one recogniser for colours and one for commands: a short list is surer."""

    def __init__(self, buffer: AudioBuffer, colors: Recogniser, commands: Recogniser) -> None:
        self.buffer = buffer
        self._colors, self._commands = colors, commands
        self._worker = ThreadPoolExecutor(1, "khromix-game-scorer")
        self._attention = PendingWord(now(), ExpectedWords(()))
        self._work = self._worker.submit(lambda: None)

    @property
    def is_live(self) -> bool:
        """False while the microphone sends nothing. A fault in listening is raised here."""
        if self._work.done():
            self._work.result()
        return self.buffer.trouble() != "microphone_stopped"

    def is_quiet(self) -> bool:
        room_db = level_db(room_sound(self.buffer))
        return level_db(self.buffer.latest(_QUIET_S)) < room_db + _QUIET_ABOVE_ROOM_DB

    def attend(self, since: float, expecting: ExpectedWords) -> PendingWord:
        self._attention.stopped = True
        self._attention = PendingWord(since, expecting)
        is_color = set(expecting.words) <= {*self._colors.vocabulary, ANYTHING}
        recogniser = self._colors if is_color else self._commands
        self._work = self._worker.submit(self._attention.follow, self.buffer, recogniser)
        return self._attention

    def close(self) -> None:
        self._attention.stopped = True
        self._worker.shutdown()


def _time_of(buffer: AudioBuffer, first: int, rate: float, seconds_in: float) -> float:
    """Fit the clock at the sound itself, so that audio lost before it cannot make it seem early."""
    sample = first + round(seconds_in * buffer.rate)
    return buffer.clock(sample, sample + round(_CLOCK_S * buffer.rate), rate).time_of(sample)


def room_sound(buffer: AudioBuffer) -> Samples:
    """Return one of the quietest stretches of the last few seconds."""
    recent, size = buffer.latest(_ROOM_PAST_S), round(_ROOM_S * buffer.rate)
    if len(recent) < size:
        return np.zeros(size, np.float32)
    stretches = recent[len(recent) % size :].reshape(-1, size)
    order = np.argsort(stretches.var(axis=1))
    return np.asarray(stretches[order[int(_ROOM_QUANTILE * (len(order) - 1))]])
