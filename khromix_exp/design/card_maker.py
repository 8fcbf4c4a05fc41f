"""Making balanced blocks of Khromix cards."""

import random
from collections import Counter
from dataclasses import replace
from typing import Final

from khromix_exp.cards.scoring import MYSTERY
from khromix_exp.design.config import Blocks, Config, Congruency
from khromix_exp.design.dealer import Dealer, card_trial, color_sets, matched_inks
from khromix_exp.design.sequence import Slot, task_slots
from khromix_exp.design.trial import Trial

Dealt = tuple[Congruency, Trial]

_SWAPS_PER_TRIAL: Final = 200
_MOST_SWAPS: Final = 20_000


class TwinsError(Exception):
    """This deal could not keep a card from coming twice running. Another may."""


class CardMaker:
    def __init__(self, config: Config, rng: random.Random) -> None:
        self._config, self._rng = config, rng
        matched = matched_inks(config, rng)
        # Practice and warm-ups have their own dealer, so they cannot unbalance the counted trials.
        self._counted, self._spare = Dealer(config, matched, rng), Dealer(config, matched, rng)

    def practice(self, kind: Blocks) -> list[Trial]:
        """Practice is like the first block, but shows every task."""
        config, size = self._config, self._config.practice.trials
        kind = kind.model_copy(
            update={"task": config.tasks[0] if len(config.tasks) == 1 else "mixed"}
        )
        unit = config.block_unit(kind)
        kind = kind.model_copy(update={"trials": (size // unit + 1) * unit})
        return _block(config, kind, self._spare, self._spare, self._rng)[:size]

    def block(self, kind: Blocks) -> list[Trial]:
        config, rng = self._config, self._rng
        trials = _block(config, kind, self._counted, self._spare, rng)
        trials[0] = replace(trials[0], warmup=True)
        for place in sorted(rng.sample(range(1, len(trials)), config.cards.mystery), reverse=True):
            mystery = card_trial(config, trials[place - 1].task, MYSTERY, config.cards.neutral_ink)
            trials.insert(place, replace(mystery, fixation_ms=_fixation(config, rng)))
        return trials


def _block(
    config: Config, kind: Blocks, dealer: Dealer, warmup_dealer: Dealer, rng: random.Random
) -> list[Trial]:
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

    trials: list[Trial] = []
    cue, cued = None, len(config.tasks) > 1
    gap_ms = config.timing.gap_ms if kind.gap_ms is None else kind.gap_ms
    for slot, (congruency, card) in zip([first, *slots], [warmup, *cards], strict=True):
        cue = (dealer if trials else warmup_dealer).cue(slot, congruency, cue) if cued else None
        trials.append(replace(card, cue=cue, fixation_ms=_fixation(config, rng), gap_ms=gap_ms))
    return trials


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
    raise TwinsError
