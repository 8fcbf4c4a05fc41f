"""What one seat may see of the table. Bots and the screen get this, and never the state."""

from dataclasses import dataclass

from khromix_exp.games.khromix.deck import Card
from khromix_exp.games.khromix.rules import Pile, State, points


@dataclass(frozen=True)
class SeatView:
    """Winnings were all laid face up. `next_card` is set only if the viewer has seen it."""

    cards_left: int
    winnings: Pile
    next_card: Card | None
    stand_in: int | None

    @property
    def score(self) -> int:
        return points(self.winnings)


@dataclass(frozen=True)
class View:
    me: int
    seats: tuple[SeatView, ...]
    centre: Pile
    turn: int
    caller: int
    direction: int


def view_of(state: State, me: int, *others: int) -> View:
    """With `others` at the same screen, a face-down card shows only if all have seen it."""
    known = state.players[me].known.intersection(*(state.players[seat].known for seat in others))
    seats = tuple(
        SeatView(
            len(player.active),
            player.winnings,
            next((card for card in player.active[:1] if card in known), None),
            player.stand_in,
        )
        for player in state.players
    )
    return View(me, seats, state.centre, state.turn, state.caller, state.direction)
