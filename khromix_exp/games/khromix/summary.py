"""People's own figures from one game."""

from collections.abc import Sequence
from statistics import fmean
from typing import Final

from khromix_exp.games.khromix.deck import CALLS
from khromix_exp.games.khromix.events import DEADLINE_MS, Judged, Setup

TIME_PENALTY_MS: Final = 3_000

_FEWEST_FOR_EFFECT: Final = 3


def clock_ms(races: Sequence[Judged]) -> int:
    """A time trial's clock. It runs from each card to its answer, and a lost card adds to it."""
    return sum(
        (race.answers[0].rt_ms if race.answers else DEADLINE_MS)
        + (0 if race.taken else TIME_PENALTY_MS)
        for race in races
    )


def clock_text(races: Sequence[Judged]) -> str:
    return f"{clock_ms(races) / 1000:.2f} s"


def right_times(
    races: Sequence[Judged], by: str, call: str | None = None, matching: bool | None = None
) -> list[int]:
    """Return the times of the player's right answers to colour cards, won or not."""
    return [
        judged.move.rt_ms
        for judged in races
        if judged.move and judged.move.rt_ms is not None and judged.move.by == by
        if not (card := judged.race.card).is_mystery and judged.is_right(judged.move.word)
        if call in (None, judged.race.call) and matching in (None, card.word == card.ink)
    ]


def main_input(races: Sequence[Judged]) -> str:
    """Keys and voice differ in speed, so only the one used more goes into any figure."""
    return max(("voice", "key"), key=lambda by: len(right_times(races, by)))


def figures(races: Sequence[Judged], setup: Setup) -> list[str]:
    """Of several people only the first to answer is timed, which allows no Stroop effect."""
    if not setup.is_party:
        return own_figures(races)
    lines = []
    for seat, name in enumerate(setup.people):
        own = [judged for judged in races if judged.move and judged.move.seat == seat]
        if line := _mean_line(right_times(own, by := main_input(own)), by):
            lines.append(f"{name}: {line}")
    return lines


def own_figures(races: Sequence[Judged]) -> list[str]:
    """Return a line for each call: its Stroop effect where the cards allow it, or its mean time."""
    by, lines = main_input(races), []
    for call in CALLS:
        clashing, matching = (right_times(races, by, call, match) for match in (False, True))
        if min(len(clashing), len(matching)) >= _FEWEST_FOR_EFFECT:
            name = "Stroop effect" if call == "color" else "reverse Stroop effect"
            lines.append(
                f"{call.upper()}: {name} {fmean(clashing) - fmean(matching):+.0f} ms "
                f"({fmean(clashing):.0f} ms on {len(clashing)} mismatched cards, "
                f"{fmean(matching):.0f} ms on {len(matching)} matching)"
            )
        elif line := _mean_line(clashing + matching, by):
            lines.append(f"{call.upper()}: {line}")
    return lines


def _mean_line(times: Sequence[int], by: str) -> str:
    count = f"{len(times)} right answer{'s' * (len(times) > 1)}"
    return f"mean {fmean(times):.0f} ms over {count} by {by}" if times else ""
