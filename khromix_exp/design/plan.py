"""Seeded, balanced trial lists."""

import hashlib
import random
import re
from collections import Counter
from dataclasses import replace
from typing import Final

from khromix_exp.cards.scoring import MYSTERY
from khromix_exp.design.config import Blocks, Config, Congruency
from khromix_exp.design.dealer import Dealer, color_sets, matched_inks
from khromix_exp.design.sequence import Slot, latin_order, task_slots
from khromix_exp.design.trial import Trial, TrialSpec, label_block
from khromix_exp.errors import KhromixError

Dealt = tuple[Congruency, TrialSpec]

_SWAPS_PER_TRIAL: Final = 200
_MOST_SWAPS: Final = 20_000
_TRIES: Final = 10


class _TwinsError(Exception):
    pass


def default_seed(participant: str, session: int) -> int:
    """Return a seed that differs by participant and session, and is the same on any machine."""
    return int.from_bytes(hashlib.sha256(f"{participant}/{session}".encode()).digest()[:4], "big")


def make_plan(config: Config, seed: int, participant: str = "1") -> list[Trial]:
    """Return a session's trials: practice, then each block behind its warm-up."""
    kinds = _ordered_blocks(config, participant)
    rng = random.Random(f"plan/{seed}")
    for _ in range(_TRIES):
        try:
            return _deal_plan(config, kinds, rng)
        except _TwinsError:
            continue
    raise KhromixError(
        "This design has too few different cards to keep one from coming twice in a row. "
        "Add a colour, or another kind of card under [cards]."
    )


def _ordered_blocks(config: Config, participant: str) -> list[Blocks]:
    if not config.order.counterbalance:
        return list(config.blocks)
    numbers = re.findall(r"[0-9]+", participant)
    if not numbers:
        raise KhromixError(
            f"--participant {participant!r} has no number, and order.counterbalance takes the "
            "order of blocks from it. Use ids such as 1, 2, 3 or p01, p02."
        )
    return [config.blocks[i] for i in latin_order(len(config.blocks), int(numbers[-1]) - 1)]


def _deal_plan(config: Config, kinds: list[Blocks], rng: random.Random) -> list[Trial]:
    matched = matched_inks(config, rng)
    # Practice and warm-ups have their own dealer, so they cannot unbalance the counted trials.
    counted, uncounted = Dealer(config, matched, rng), Dealer(config, matched, rng)
    colors = list(config.colors)

    # Practice is like the first block, but shows every task.
    task = config.tasks[0] if len(config.tasks) == 1 else "mixed"
    practice = kinds[0].model_copy(update={"task": task})
    unit = config.block_unit(practice)
    practice = practice.model_copy(update={"trials": (config.practice.trials // unit + 1) * unit})
    specs = _block(config, practice, uncounted, uncounted, rng)[: config.practice.trials]
    plan = label_block(specs, 0, task == "mixed", 1, colors)

    for block, kind in enumerate([each for each in kinds for _ in range(each.repeat)], 1):
        specs = _block(config, kind, counted, uncounted, rng)
        specs[0] = replace(specs[0], warmup=True)
        for place in sorted(rng.sample(range(1, len(specs)), config.cards.mystery), reverse=True):
            mystery = TrialSpec(specs[place - 1].task, MYSTERY, config.cards.neutral_ink)
            specs.insert(place, replace(mystery, fixation_ms=_fixation(config, rng)))
        plan += label_block(specs, block, kind.task == "mixed", len(plan) + 1, colors)
    return plan


def _block(
    config: Config, kind: Blocks, dealer: Dealer, warmup_dealer: Dealer, rng: random.Random
) -> list[TrialSpec]:
    """Return a warm-up, and trials that fill every cell in the configured shares."""
    first, *slots = task_slots(kind.task, kind.trials, len(color_sets(config)), rng)
    shares = config.shares(kind)
    piles: dict[Slot, list[Dealt]] = {}
    for slot, count in Counter(slots).items():
        piles[slot] = [
            (congruency, dealer.deal(slot, congruency))
            for congruency, share in shares.items()
            for _ in range(count * share // sum(shares.values()))
        ]
        rng.shuffle(piles[slot])
    cards = [piles[slot].pop() for slot in slots]
    _separate_twins(slots, cards, rng)
    congruency = rng.choices(list(shares), list(shares.values()))[0]
    while _are_twins(warmup := (congruency, warmup_dealer.deal(first, congruency)), cards[0]):
        pass

    specs: list[TrialSpec] = []
    cue, cued = None, len(config.tasks) > 1
    gap_ms = config.timing.gap_ms if kind.gap_ms is None else kind.gap_ms
    for slot, (congruency, spec) in zip([first, *slots], [warmup, *cards], strict=True):
        cue = (dealer if specs else warmup_dealer).cue(slot, congruency, cue) if cued else None
        specs.append(replace(spec, cue=cue, fixation_ms=_fixation(config, rng), gap_ms=gap_ms))
    return specs


def _fixation(config: Config, rng: random.Random) -> int:
    return config.timing.fixation_ms + rng.randint(0, config.timing.jitter_ms)


def _are_twins(one: Dealt, other: Dealt) -> bool:
    return (one[1].word, one[1].ink) == (other[1].word, other[1].ink)


def _separate_twins(slots: list[Slot], cards: list[Dealt], rng: random.Random) -> None:
    """Swap cards between like slots, which keeps every count, until none follows its twin."""

    def twins_among(places: set[int] | range) -> set[int]:
        return {i for i in places if 0 < i < len(cards) and _are_twins(cards[i], cards[i - 1])}

    like = {slot: [i for i, other in enumerate(slots) if other == slot] for slot in set(slots)}
    twins = twins_among(range(len(cards)))
    for _ in range(min(_SWAPS_PER_TRIAL * len(cards), _MOST_SWAPS)):
        if not twins:
            return
        here = rng.choice(sorted(twins)) - rng.randrange(2)
        there = rng.choice(like[slots[here]])
        touched = {here, here + 1, there, there + 1}
        cards[here], cards[there] = cards[there], cards[here]
        after = twins_among(touched)
        if len(after) <= len(twins & touched):
            twins = twins - touched | after
        else:
            cards[here], cards[there] = cards[there], cards[here]
    raise _TwinsError
