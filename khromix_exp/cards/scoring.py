"""The multiplier rules of the card game."""

import re
from collections.abc import Iterable
from typing import Final, Literal

from khromix_exp.errors import KhromixError

MULTIPLIER: Final = "x2"
MYSTERY: Final = "mystery"
CardValue = int | Literal["x2"]


def parse_value(value: int | str) -> CardValue:
    """Read a card's value as a person would type it."""
    text = str(value).strip().lower()
    text = text.replace("\N{MULTIPLICATION SIGN}", "x").replace("\N{MINUS SIGN}", "-")
    if text == MULTIPLIER:
        return MULTIPLIER
    if re.fullmatch(r"[+-]?[0-9]{1,9}", text):
        return int(text)
    raise KhromixError(f"{value!r} is not a card value. Use a whole number, such as -1, or x2.")


def value_label(value: CardValue) -> str:
    return "\N{MULTIPLICATION SIGN}2" if value == MULTIPLIER else str(value)


def score_pile(pile: Iterable[int | str]) -> int:
    """Return the points of a pile, given top card first.

    Args:
        pile: Each card is a whole number, ``"x2"``, which doubles every card below it, or
            ``"mystery"``.

    Returns:
        The total: 5 for ``[1, "x2", 2]``. Any other card raises KhromixError.
    """
    total, factor = 0, 1
    for card in pile:
        value = 0 if card == MYSTERY else parse_value(card)
        if value == MULTIPLIER:
            factor *= 2
        else:
            total += factor * value
    return total


def block_points(plays: Iterable[tuple[int | str, bool | None]]) -> tuple[int, int]:
    """Return the points of (value, answered rightly) pairs, and those of perfect play.

    A right answer wins the card and a wrong one forfeits the top card won. None does neither.
    """
    won: list[int | str] = []
    dealt: list[int | str] = []
    for value, correct in plays:
        dealt.append(value)
        if correct:
            won.append(value)
        elif correct is not None and won:
            won.pop()
    return score_pile(won[::-1]), score_pile(dealt[::-1])
