"""A session's seeded list of trials, from the card dealer or from a table."""

import hashlib
import random
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Final

from khromix_exp.design.card_maker import CardMaker, TwinsError
from khromix_exp.design.config import Config
from khromix_exp.design.schedule import scheduled
from khromix_exp.design.sequence import latin_order
from khromix_exp.design.table_maker import TableMaker
from khromix_exp.design.trial import Trial, history
from khromix_exp.errors import KhromixError

_TRIES: Final = 10


def default_seed(participant: str, session: int) -> int:
    """Return a seed that differs by participant and session, and is the same on any machine."""
    return int.from_bytes(hashlib.sha256(f"{participant}/{session}".encode()).digest()[:4], "big")


def make_plan(config: Config, seed: int, participant: str = "1") -> list[Trial]:
    """Return a session's trials: practice, then each block behind its warm-up."""
    group, kinds = _assignment(config, participant)
    rng = random.Random(f"plan/{seed}")
    for _ in range(_TRIES):
        with suppress(TwinsError):
            stimuli = config.stimuli
            maker = TableMaker(config, stimuli, group, rng) if stimuli else CardMaker(config, rng)
            practice = maker.practice(config.kind(kinds[0]))
            plan = label_block(config, practice, 0, kinds[0], group, 1, len(config.tasks) > 1)
            for block, kind in enumerate(
                [k for k in kinds for _ in range(config.kind(k).repeat)], 1
            ):
                trials = maker.block(config.kind(kind))
                plan += label_block(config, trials, block, kind, group, len(plan) + 1)
            return plan
    raise KhromixError(
        "This design has too few different cards to keep one from coming twice in a row. "
        "Add a colour, or another kind of card under [cards]."
    )


def label_block(
    config: Config,
    trials: Sequence[Trial],
    block: int,
    kind: int,
    group: str,
    first_id: int,
    mixed: bool = False,
) -> list[Trial]:
    """Number a block's trials, and derive what follows from their order. Practice is block 0."""
    blocks = config.kind(kind)
    mixed = mixed or len({trial.task for trial in trials if trial.expected}) > 1
    labelled, before = [], None
    for index, trial in enumerate(trials):
        labelled.append(
            replace(
                trial,
                trial_id=first_id + index,
                block=block,
                trial=index + 1,
                practice=block == 0,
                block_name=blocks.name if block else "practice",
                block_kind=kind,
                response_mode=config.mode(blocks),
                assigned_group=group,
                **history(trial, before, mixed),
            )
        )
        # A mystery card is looked past.
        before = trial if trial.expected else before
    return scheduled(labelled, config, kind) if block and blocks.trial_every_ms else labelled


def _assignment(config: Config, participant: str) -> tuple[str, list[int]]:
    """Return the group, and the order of the [[blocks]] entries. Each group gets every order."""
    order, kinds = config.order, range(len(config.blocks))
    numbers = re.findall(r"\d+", participant)
    if not numbers and (order.counterbalance or order.groups):
        use = (
            "order.groups takes the group"
            if order.groups
            else "order.counterbalance takes the order of blocks"
        )
        raise KhromixError(
            f"--participant {participant!r} has no number, and {use} from it. Use ids such as "
            "1, 2, 3 or p01, p02."
        )
    groups = order.groups or ("",)
    turn, group = divmod(int(numbers[-1]) - 1 if numbers else 0, len(groups))
    ordered = latin_order(len(kinds), turn) if order.counterbalance else kinds
    return groups[group], [kind + 1 for kind in ordered]
