"""Counting move sequences, which proves the searches' move generator."""

from typing import Final

from khromix_exp.errors import KhromixError
from khromix_exp.games.chroma.bitboard import bitboard
from khromix_exp.games.chroma.pyramid import cells
from khromix_exp.games.chroma.rules import Position

_MOST_REMEMBERED: Final = 4_000_000


def perft(position: Position, depth: int) -> int:
    """Count the sequences of exactly `depth` legal moves from a position.

    Args:
        position: Where the sequences start.
        depth: The moves in each, 0 or more.

    Returns:
        The count: 210 for ``perft(Position(), 2)``.
    """
    if depth < 0:
        raise KhromixError(f"depth is {depth}; it may be 0 or more.")
    if len(position.moves) + depth > len(cells(position.side)):
        return 0
    board = bitboard(position.side, position.order)
    state, ready, start = board.encode(position)
    last = start + depth - 1
    known: dict[int, int] = {}

    def count(state: int, ready: int, turn: int, moves: int) -> int:
        if turn == last:
            return moves.bit_count()
        key = board.canonical(state)
        if (total := known.get(key)) is None:
            total = 0
            for _, after, now_ready, replies in board.children(state, ready, turn, moves):
                total += count(after, now_ready, turn + 1, replies)
            if len(known) < _MOST_REMEMBERED:
                known[key] = total
        return total

    return count(state, ready, start, board.legal(state, ready, start)) if depth else 1
