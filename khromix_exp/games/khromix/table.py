"""Drawing the table: seats, piles, the direction of play and the large card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from khromix_exp.games.khromix.canvas import (
    FELT,
    GOLD,
    LINE,
    PANEL,
    Canvas,
    Picture,
    arc_arrow,
    polar,
)
from khromix_exp.games.khromix.deck import Call, Card
from khromix_exp.games.khromix.faces import CARD_AT, Faces, label_of
from khromix_exp.games.khromix.texts import CALL_HINTS, cards
from khromix_exp.games.khromix.view import View
from khromix_exp.rig.paint import FAINT_COLOR, TEXT_COLOR, Point

_OVAL: Final = tuple(
    (x + (0.3 if x > 0 else -0.3), y) for x, y in (polar(0.335, 2 + 4 * n) for n in range(90))
)
_SEAT_X: Final = 0.595
_SEAT_SIZE: Final = (0.46, 0.225)
_SEAT_STEP: Final = 0.245
_SEAT_MIDDLE: Final = 0.085


@dataclass(frozen=True)
class Scene:
    """What lies over the piles. With no `card`, the next is shown face down.

    `said` has a line and its colour for some seats, and `chips` the (word, key) choices on offer.
    """

    message: str = ""
    card: Card | None = None
    call: Call | None = None
    said: Mapping[int, tuple[str, str]] = field(default_factory=dict)
    chips: Sequence[tuple[str, str]] = ()
    hint: str = ""


class Table:
    def __init__(self, canvas: Canvas, faces: Faces, names: Sequence[str]) -> None:
        self._canvas, self._faces, self._names = canvas, faces, names

    def draw(self, view: View, scene: Scene, clock: str = "") -> Picture:
        canvas, faces = self._canvas, self._faces
        picture = [canvas.shape(_OVAL, (0, CARD_AT[1] - 0.015), FELT)]
        if len(view.seats) > 1:
            picture += self._direction(view.direction)
        for seat in range(len(view.seats)):
            picture += self._seat(view, seat, scene.said.get(seat))
        if clock:
            picture += [
                *canvas.framed((_SEAT_X, _SEAT_MIDDLE), _SEAT_SIZE, PANEL, LINE),
                canvas.text(clock, (_SEAT_X, _SEAT_MIDDLE), 0.08, bold=True),
            ]
        if scene.call:
            picture += [
                canvas.text(scene.call.upper(), (0, 0.445), 0.062, bold=True),
                canvas.text(CALL_HINTS[scene.call], (0, 0.391), 0.024, FAINT_COLOR),
            ]
        values = "  ".join(map(label_of, view.centre[:8])) + " ..." * (len(view.centre) > 8)
        centre = f"Centre pile:  {values}" if view.centre else "The centre pile is empty"
        return [
            *picture,
            *(faces.large(scene.card) if scene.card else faces.back()),
            canvas.text(centre, (0, -0.255), 0.022, FAINT_COLOR),
            canvas.text(scene.message, (0, -0.338), 0.032, bold=True),
            canvas.text(scene.hint, (0, -0.38), 0.021, FAINT_COLOR),
            *(canvas.chips(scene.chips, -0.432) if scene.chips else faces.legend(-0.432)),
        ]

    def _direction(self, direction: int) -> Picture:
        arcs = [(middle + 32 * direction, middle - 32 * direction) for middle in (0, 180)]
        return [self._canvas.shape(arc_arrow(*arc, 0.04), CARD_AT, LINE, 0.295) for arc in arcs]

    def _place(self, seat: int) -> Point:
        """Seats go clockwise: up the left side from the player, then down the right."""
        on_left = (len(self._names) + 1) // 2
        if seat < on_left:
            return -_SEAT_X, _SEAT_MIDDLE + (seat - (on_left - 1) / 2) * _SEAT_STEP
        on_right = len(self._names) - on_left
        return _SEAT_X, _SEAT_MIDDLE - (seat - on_left - (on_right - 1) / 2) * _SEAT_STEP

    def _seat(self, view: View, seat: int, said: tuple[str, str] | None) -> Picture:
        canvas, faces, own = self._canvas, self._faces, view.seats[seat]
        x, y = self._place(seat)
        left, right = x - 0.205, x + 0.205
        calls = seat == view.caller and len(view.seats) > 1
        note = ""
        if own.next_card:
            card = own.next_card
            note = (
                "Next: mystery" if card.is_mystery else f"Next: {card.word.upper()} in {card.ink}"
            )
        elif own.stand_in is not None:
            note = f"Next turn passed to {self._names[own.stand_in]}"
        line, color = said or (note, FAINT_COLOR)
        top = next(iter(own.winnings), None)
        name = self._names[seat] + "  \N{MIDDLE DOT}  turn" * calls
        points = f"{own.score} point{'s' * (abs(own.score) != 1)}"
        return [
            *canvas.framed((x, y), _SEAT_SIZE, PANEL, GOLD if calls else LINE),
            canvas.text(
                name, (left, y + 0.078), 0.031, GOLD if calls else TEXT_COLOR, bold=True, side=1
            ),
            canvas.text(points, (right, y + 0.078), 0.026, side=-1),
            *faces.pile(own.cards_left, None, (left + 0.04, y + 0.005), 0.078),
            canvas.text("active", (left + 0.083, y + 0.02), 0.019, FAINT_COLOR, side=1),
            canvas.text(cards(own.cards_left), (left + 0.083, y - 0.008), 0.022, side=1),
            *faces.pile(len(own.winnings), top, (x + 0.05, y + 0.005), 0.078),
            canvas.text("winnings", (x + 0.093, y + 0.02), 0.019, FAINT_COLOR, side=1),
            canvas.text(cards(len(own.winnings)), (x + 0.093, y - 0.008), 0.022, side=1),
            canvas.text(line, (left, y - 0.076), 0.026, color, bold=bool(said), side=1),
        ]
