"""Controls that need nobody: a simulated player with a synthetic voice, and a replay."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import Final

import numpy as np

from khromix_exp.errors import KhromixError
from khromix_exp.games.khromix.bot_voices import game_clip
from khromix_exp.games.khromix.bots import SLOWNESS, Bots, pick
from khromix_exp.games.khromix.canvas import Canvas
from khromix_exp.games.khromix.controls import Controls
from khromix_exp.games.khromix.deck import Deck
from khromix_exp.games.khromix.events import YOU, Move, Race
from khromix_exp.games.khromix.player_listener import PlayerListener
from khromix_exp.games.khromix.words import ANYTHING, COMMANDS
from khromix_exp.rig.clock import now
from khromix_exp.rig.voice import SyntheticSource

_THINKING_S: Final = 0.35
_PATIENCE_S: Final = 4.0
_CHATTER: Final = "tiger"
# The measured onset varies by a few ms, which must not change the game that a seed gives.
_CLOSEST_FINISH_MS: Final = 40


class PlayerVoice(SyntheticSource):
    """The synthetic voice, with the game's commands."""

    def __init__(self, colors: Iterable[str], seed: int) -> None:
        super().__init__(colors, np.random.default_rng(seed))
        self._clips |= {word: game_clip("player", word, self.buffer.rate) for word in COMMANDS}


class SimulatedControls(Controls):
    """Speaks into the buffer. The game learns of it only by listening, as it would of a person."""

    attended = False

    def __init__(
        self,
        canvas: Canvas,
        deck: Deck,
        player_listener: PlayerListener,
        voice: PlayerVoice,
        seed: int,
    ) -> None:
        super().__init__(canvas, deck, player_listener)
        self._voice, self._rng = voice, random.Random(f"player/{seed}")
        self._mind = Bots(deck.build(), "medium", SLOWNESS["hard"] * 1.2)
        self._previous_call = ""
        self._unheard: tuple[str, float] | None = None

    def _asked(self, options: Sequence[str], shown: float) -> None:
        word = pick(options, self._rng)
        self._say(word, shown + _THINKING_S)
        self._unheard = word, shown + _PATIENCE_S

    def _raced(self, race: Race, shown: float) -> None:
        switched, self._previous_call = self._previous_call not in ("", race.call), race.call
        answer = self._mind.answer(YOU, race.card, race.call, switched, False, self._rng)
        rt_ms = answer.rt_ms
        if race.rivals and abs(rt_ms - race.rivals[0].rt_ms) < _CLOSEST_FINISH_MS:
            rt_ms = race.rivals[0].rt_ms - _CLOSEST_FINISH_MS
        self._unheard = None
        # Like a person, it gives up once it has seen a bot come in.
        if not race.rivals or rt_ms < race.rivals[0].rt_ms + 200:
            self._say(ANYTHING if race.card.is_mystery else answer.word, shown + rt_ms / 1000)

    def _pressed(self, options: Sequence[str]) -> str | None:
        self._keys()
        word, since = self._unheard or (None, 0.0)
        return word if word in options and now() > since else None

    def _say(self, word: str, moment: float) -> None:
        self._voice.say(_CHATTER if word == ANYTHING else word, moment)


class Script:
    """Gives back stored moves, and refuses any that do not fit the game."""

    def __init__(self, moves: Iterable[Move | None]) -> None:
        self._moves = list(moves)[::-1]

    def take(self, options: Sequence[str] | None = None) -> Move | None:
        if not self._moves:
            raise EOFError
        move = self._moves.pop()
        if options and (move is None or move.word not in options):
            raise KhromixError(
                f"The replay does not fit its game: it has {move and move.word!r} where only "
                f"{', '.join(options)} are allowed. Its seed, deck or moves were changed."
            )
        return move


class ReplayControls(Controls):
    attended = False

    def __init__(self, canvas: Canvas, deck: Deck, script: Script) -> None:
        super().__init__(canvas, deck, None)
        self._script = script

    def choose(self, options: Sequence[str], draw: Callable[[str], float]) -> Move:
        move = self._script.take(options)
        assert move is not None
        draw("")
        self.hold(_THINKING_S)
        return move

    def answer(self, race: Race, draw: Callable[[bool, str], float]) -> Move | None:
        move = self._script.take()
        draw(False, "")
        times = [answer.rt_ms for answer in (move, *race.rivals) if answer and answer.rt_ms]
        self.hold(min(times, default=1000) / 1000)
        return move
