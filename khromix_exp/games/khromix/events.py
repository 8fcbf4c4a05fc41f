"""What a game is set up with, asks of the player and reports."""

from dataclasses import dataclass
from typing import Final, Literal, Protocol

from pydantic import Field, model_validator

from khromix_exp.design.fields import Section
from khromix_exp.games.khromix.bots import Answer, Level
from khromix_exp.games.khromix.deck import Call, Card
from khromix_exp.games.khromix.rules import MOST_PLAYERS
from khromix_exp.games.khromix.view import View
from khromix_exp.games.khromix.words import BOTS, PLAYER

YOU: Final = 0
DEADLINE_MS: Final = 4_000


class Setup(Section):
    """With the deck and the player's moves, this fixes a whole game. One player is a time trial."""

    seed: int = Field(ge=0)
    players: int = Field(ge=1, le=MOST_PLAYERS)
    level: Level
    slowness: float = Field(gt=0, le=10)
    first: int = Field(default=YOU, ge=0)
    matching: bool = False

    @model_validator(mode="after")
    def _first_is_seated(self) -> "Setup":
        if self.first >= self.players:
            raise ValueError(f"first = {self.first}: must be a seat from 0 to {self.players - 1}")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return (PLAYER, *BOTS)[: self.players]

    @property
    def is_time_trial(self) -> bool:
        return self.players == 1


class Move(Section):
    """What the player said or pressed. Only an answer in a race has a time."""

    word: str
    rt_ms: int | None = Field(default=None, ge=0)
    by: Literal["voice", "key"] = "voice"


@dataclass(frozen=True)
class Question:
    """A choice that is the player's. `card` has the ability that is on offer."""

    kind: Literal["call", "penalty", "ability", "ask"]
    options: tuple[str, ...]
    card: Card | None = None


@dataclass(frozen=True)
class Race:
    """A card that has been turned. `rivals` are the bots' answers to come, fastest first."""

    card: Card
    call: Call
    question: str
    rivals: tuple[Answer, ...]
    player_races: bool


@dataclass(frozen=True)
class Called:
    seat: int
    call: Call


@dataclass(frozen=True)
class Judged:
    """`answers` are fastest first, and only the first counts. `taken` cards were won."""

    race: Race
    caller: int
    answers: tuple[Answer, ...]
    move: Move | None
    taken: int

    @property
    def margin_ms(self) -> int | None:
        return self.answers[1].rt_ms - self.answers[0].rt_ms if len(self.answers) > 1 else None

    def is_right(self, word: str) -> bool:
        card = self.race.card
        return card.is_mystery or word == card.answer_to(self.race.call)


@dataclass(frozen=True)
class Paid:
    seat: int
    pile: str
    card: Card


@dataclass(frozen=True)
class Used:
    """The ability of `card` was aimed at `target`, or let go if that is None."""

    seat: int
    card: Card
    target: int | None


Event = Called | Judged | Paid | Used


class Seat(Protocol):
    """The player's side of a game: a window and a microphone, or a stand-in for them."""

    def choose(self, view: View, question: Question) -> Move: ...

    def race(self, view: View, race: Race) -> Move | None: ...

    def show(self, view: View, event: Event) -> None: ...
