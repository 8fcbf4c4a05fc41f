"""A random order in which nothing comes too often running."""

import random
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Final, NamedTuple

_TRIES: Final = 60
_SWAPS_PER_TRIAL: Final = 20


class Limit(NamedTuple):
    """No value may come more than `most` times running. There is a value for each trial."""

    values: Sequence[Hashable]
    most: int

    def can_hold(self) -> bool:
        return _fits(max(Counter(self.values).values()), len(self.values), self.most)


def limited_order(size: int, limits: Sequence[Limit], rng: random.Random) -> list[int] | None:
    """Return the numbers below `size` in such an order, or None if none was found."""
    if all(limit.can_hold() for limit in limits):
        for _ in range(_TRIES):
            if order := _build(size, limits, rng):
                return _mix(order, limits, rng)
    return None


def _fits(count: int, size: int, most: int) -> bool:
    return count <= most * (size - count + 1)


def _build(size: int, limits: Sequence[Limit], rng: random.Random) -> list[int] | None:
    """Take the next trial at random, among those that leave room to part the commonest values."""
    left, order = rng.sample(range(size), size), list[int]()
    counts = [Counter(limit.values) for limit in limits]
    commonest = [max(count.values()) for count in counts]
    while left:
        urgent = [
            (limit, value)
            for limit, count, top in zip(limits, counts, commonest, strict=True)
            if not _fits(top, len(left) - 1, limit.most)
            for value, times in count.items()
            if not _fits(times, len(left) - 1, limit.most)
        ]
        for place in reversed(range(len(left))):
            order.append(trial := left[place])
            if all(limit.values[trial] == value for limit, value in urgent) and _holds_at(
                order, len(order) - 1, limits
            ):
                break
            order.pop()
        else:
            return None
        del left[place]
        for limit, count in zip(limits, counts, strict=True):
            count[limit.values[trial]] -= 1
    return order


def _mix(order: list[int], limits: Sequence[Limit], rng: random.Random) -> list[int]:
    """Building leaves common values for last; random swaps that keep the limits undo that."""
    for _ in range(_SWAPS_PER_TRIAL * len(order) if limits else 0):
        here, there = rng.randrange(len(order)), rng.randrange(len(order))
        order[here], order[there] = order[there], order[here]
        if not (_holds_at(order, here, limits) and _holds_at(order, there, limits)):
            order[here], order[there] = order[there], order[here]
    return order


def _holds_at(order: list[int], place: int, limits: Sequence[Limit]) -> bool:
    for values, most in limits:
        value, first, last = values[order[place]], place, place
        while first > 0 and values[order[first - 1]] == value:
            first -= 1
        while last + 1 < len(order) and values[order[last + 1]] == value:
            last += 1
        if last - first >= most:
            return False
    return True
