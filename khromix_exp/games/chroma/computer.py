"""The computer's choice of move."""

import math
import random
import time
from dataclasses import dataclass
from typing import Final, Literal

from khromix_exp.games.chroma.bitboard import bitboard
from khromix_exp.games.chroma.rules import Player, Position
from khromix_exp.games.chroma.solver import solve

Level = Literal["easy", "medium", "hard"]

_ALWAYS_SOLVED_SIDE: Final = 5
_PROOF_S: Final = 1.2
# On a larger board a proof seldom comes in time before this many cubes are down.
_FIRST_PROVABLE_TURN: Final = 6
_PLAYOUTS: Final = {"medium": 25, "hard": 150}
_PLAYOUTS_S: Final = 0.4


@dataclass(frozen=True)
class Choice:
    """A move, and the winner under perfect play where that has been proved."""

    cell: int
    winner: Player | None = None


def choose(position: Position, level: Level, rng: random.Random) -> Choice:
    """Choose a move in a game that is not over."""
    moves = position.legal_moves()
    if level == "easy":
        return Choice(rng.choice(moves))
    winner = None
    small = position.side <= _ALWAYS_SOLVED_SIDE
    if level == "hard" and (small or len(position.moves) >= _FIRST_PROVABLE_TURN):
        # No deadline on a small board: a slow computer may be late, but must not be wrong.
        solution = solve(position, seconds=math.inf if small else _PROOF_S)
        winner = solution.winner
        if solution.move:
            return Choice(solution.move, winner)
        moves = [cell for cell in moves if cell not in solution.losing_moves] or moves
    return Choice(_best_in_random_play(position, moves, _PLAYOUTS[level], rng), winner)


def _best_in_random_play(
    position: Position, moves: list[int], playouts: int, rng: random.Random
) -> int:
    deadline = time.perf_counter() + _PLAYOUTS_S
    board = bitboard(position.side, position.order)
    starts = {cell: board.encode(position.play(cell)) for cell in moves}

    def last_turn(state: int, ready: int, turn: int) -> int:
        legal = board.legal(state, ready, turn)
        while legal:
            for _ in range(int(rng.random() * legal.bit_count())):
                legal &= legal - 1
            _, state, ready, legal = next(board.children(state, ready, turn, legal))
            turn += 1
        return turn - 1

    wins = dict.fromkeys(moves, 0)
    for _ in range(playouts):
        for cell, start in starts.items():
            wins[cell] += (last_turn(*start) - len(position.moves)) % 2 == 0
        if time.perf_counter() > deadline:
            break
    # Among equals leave the fewest replies, which takes a win that is one move away.
    return max(moves, key=lambda cell: (wins[cell], -board.legal(*starts[cell]).bit_count()))
