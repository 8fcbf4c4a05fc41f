"""The cells of a board: their numbers, what touches what, and the symmetries."""

from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import Final

SIDES: Final = range(2, 7)
_AROUND: Final = ((-1, -1), (-1, 0), (0, -1), (0, 1), (1, 0), (1, 1))
_BENEATH: Final = ((0, 0), (1, 0), (1, 1))


@dataclass(frozen=True)
class Cell:
    """Layers count from 0, and rows and columns from 1.

    `images` holds the cell's number under each of the board's six turns and reflections.
    """

    layer: int
    row: int
    column: int
    neighbours: tuple[int, ...]
    supports: tuple[int, ...]
    images: tuple[int, ...]


@cache
def cells(side: int) -> dict[int, Cell]:
    """Return every cell by its number, in order."""
    places = [
        (layer, row, column)
        for layer in range(side)
        for row in range(1, side - layer + 1)
        for column in range(1, row + 1)
    ]
    numbers = {place: number for number, place in enumerate(places, 1)}

    def cell(layer: int, row: int, column: int) -> Cell:
        def existing(level: int, steps: tuple[tuple[int, int], ...]) -> tuple[int, ...]:
            nearby = [(level, row + down, column + right) for down, right in steps]
            return tuple(numbers[place] for place in nearby if place in numbers)

        # A symmetry of a triangle only reorders the distances to its three edges.
        distances = (column - 1, row - column, side - layer - row)
        images = [numbers[layer, a + b + 1, a + 1] for a, b, _ in permutations(distances)]
        touching = existing(layer, _AROUND), existing(layer - 1, _BENEATH)
        return Cell(layer, row, column, *touching, tuple(images))

    return {number: cell(*place) for place, number in numbers.items()}
