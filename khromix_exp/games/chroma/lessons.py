"""The rules in words, each with a position that shows it."""

from dataclasses import dataclass
from typing import Final

from khromix_exp.games.chroma.rules import Position

SUMMARY: Final = (
    "Two players take turns to put the next cube of a fixed colour order in an empty cell."
)
CREDIT: Final = "An unofficial version of the game by Cameron Browne and Stephen Tavener (2008)"


@dataclass(frozen=True)
class Lesson:
    """`refused` is a cell where the next cube may not go."""

    title: str
    rule: str
    example: str
    position: Position
    refused: int | None = None


LESSONS: Final = (
    Lesson(
        "Side by side",
        "A cube may not touch its own colour in the same layer.",
        "White is next. It fits the gold cells, but not the cross, beside another white.",
        Position(3, moves=(2, 1, 4, 5)),
        refused=3,
    ),
    Lesson(
        "On top",
        "A cube may rest on three others, if all four differ in colour.",
        "Blue was put on red, white and green. No other colour could go there.",
        Position(3, moves=(1, 2, 3, 7)),
    ),
    Lesson(
        "The end",
        "When the next cube fits nowhere, whoever moved last wins.",
        "White is next, and every free cell touches white. Whoever placed blue wins.",
        Position(3, moves=(1, 2, 3, 6)),
    ),
)
