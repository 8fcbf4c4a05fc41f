"""The player's voice and keys, as choices and timed answers."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Final

from khromix_exp.games.khromix import texts
from khromix_exp.games.khromix.canvas import Canvas
from khromix_exp.games.khromix.deck import Deck
from khromix_exp.games.khromix.events import DEADLINE_MS, Move, Race
from khromix_exp.games.khromix.player_listener import (
    FALSE_START_S,
    ExpectedWords,
    PendingWord,
    PlayerListener,
)
from khromix_exp.games.khromix.words import ANYTHING
from khromix_exp.rig.clock import now
from khromix_exp.rig.window import EscapeError

# The table stays silent this long after the fastest bot, so that a close loser is timed too.
GRACE_MS: Final = 300

_POLL_S: Final = 0.002
_STUCK_S: Final = 20.0
_DARK_S: Final = 0.1
_LONGEST_WAIT_FOR_QUIET_S: Final = 0.8
_DEFAULT_KEYS: Final = ("space", "return", "num_enter")
_GO_ON: Final = ("next", "start", "again", "resume", ANYTHING)


class PauseError(Exception):
    """The player asked for a pause instead of choosing."""


class Controls:
    """With no `player_listener` there are only keys. Escape pauses, and a second one quits."""

    attended = True

    def __init__(self, canvas: Canvas, deck: Deck, player_listener: PlayerListener | None) -> None:
        self.wants_pause = self.is_paused = self.missed_a_word = False
        self.player_listener = player_listener
        self._canvas, self._colors = canvas, deck.colors

    @property
    def notice(self) -> str:
        return (
            texts.MICROPHONE_LOST
            if self.player_listener and not self.player_listener.is_live
            else ""
        )

    def key_of(self, word: str) -> str:
        if word in self._colors:
            return self._colors[word].key
        return "space" if word in _GO_ON else "h" if word == "rules" else word[0]

    def hold(self, seconds: float, until: Callable[[], bool] = bool) -> None:
        """Keep the picture up for some time, or less if `until()` comes true."""
        end = now() + seconds
        while now() < end and not until():
            self._canvas.idle(end)
            self._keys()

    def wait_for_quiet(self) -> None:
        """Let an echo die away. A room that is never quiet must not stop the game."""
        if self.player_listener and self.player_listener.is_live:
            self.hold(_LONGEST_WAIT_FOR_QUIET_S, self.player_listener.is_quiet)

    def choose(self, options: Sequence[str], draw: Callable[[str], float]) -> Move:
        """Wait for one of `options`. `draw` shows the question with a hint, and returns when."""
        # The lamp stays dark for a moment, so that it is seen to light for each new question.
        self.hold(_DARK_S)
        hint = self.notice
        shown = draw(hint)
        pending = self._attend(shown, ExpectedWords(options))
        self._asked(options, shown)
        try:
            while True:
                if word := self._pressed(options):
                    return Move(word=word, by="key")
                if pending.heard:
                    return Move(word=pending.heard.word)
                if self.wants_pause or pending.wants_pause:
                    self.wants_pause = True
                    raise PauseError
                wanted = self.notice or texts.NOT_UNDERSTOOD * pending.not_understood
                if wanted != hint:
                    draw(hint := wanted)
                self._canvas.idle(math.inf)
        finally:
            pending.stopped = True

    def answer(self, race: Race, draw: Callable[[bool, str], float]) -> Move | None:
        """Show a card and wait for its answer. `draw` is told whether a bot has come first."""
        card = race.card
        words = (ANYTHING,) if card.is_mystery else tuple(self._colors)
        rival_s = race.rivals[0].rt_ms / 1000 if race.rivals else math.inf
        limit_s = min(rival_s + GRACE_MS / 1000, DEADLINE_MS / 1000)
        self._keys()
        drawn = (False, self.notice)
        shown = draw(*drawn)
        pending = self._attend(shown, ExpectedWords(words, card.answer_to(race.call)))
        self._raced(race, shown)
        try:
            while True:
                word, elapsed_s = self._pressed(words), now() - shown
                # The race is open until all that began in time is judged, however long that takes.
                live = self.player_listener and self.player_listener.is_live
                judged_s = pending.judged_until - shown if live else elapsed_s
                if heard := pending.heard:
                    return Move(word=heard.word, rt_ms=round(1000 * (heard.onset - shown)))
                if word and elapsed_s > FALSE_START_S:
                    return Move(word=word, rt_ms=round(1000 * elapsed_s), by="key")
                if judged_s > limit_s or elapsed_s > _STUCK_S:
                    return None
                hint = self.notice or texts.NOT_UNDERSTOOD * pending.not_understood
                # A bot lights up only once it is sure to be first. Until then nothing is drawn,
                # which would also delay the reading of a key.
                beaten = judged_s > rival_s
                if drawn != (beaten, hint) and (beaten or not race.rivals):
                    draw(*(drawn := (beaten, hint)))
                time.sleep(_POLL_S)
        finally:
            pending.stopped = True
            self.wants_pause |= pending.wants_pause
            self.missed_a_word = pending.not_understood

    def _asked(self, options: Sequence[str], shown: float) -> None:
        """A simulated player's cue to choose."""

    def _raced(self, race: Race, shown: float) -> None:
        """A simulated player's cue to answer."""

    def _attend(self, since: float, expecting: ExpectedWords) -> PendingWord:
        return (
            self.player_listener.attend(since, expecting)
            if self.player_listener
            else PendingWord(since, expecting)
        )

    def _pressed(self, options: Sequence[str]) -> str | None:
        for key in self._keys():
            if ANYTHING in options:
                return ANYTHING
            name = "space" if key in _DEFAULT_KEYS else key.lower().removeprefix("num_")
            for place, word in enumerate(options, 1):
                if name in (self.key_of(word), str(place)):
                    return word
        return None

    def _keys(self) -> list[str]:
        try:
            return self._canvas.window.keys()
        except EscapeError:
            if self.wants_pause or self.is_paused or not self.attended:
                raise
            self.wants_pause = True
            return []
