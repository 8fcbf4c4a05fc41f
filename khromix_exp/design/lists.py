"""Reading a trial list that a person may have edited."""

import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Final, cast

from khromix_exp.cards.scoring import MYSTERY, CardValue, parse_value
from khromix_exp.design.checks import MOST_TRIALS
from khromix_exp.design.config import Config, Task
from khromix_exp.design.dealer import card_trial
from khromix_exp.design.items import item_trial
from khromix_exp.design.plan import label_block
from khromix_exp.design.stimuli import Stimuli
from khromix_exp.design.trial import PLAN_COLUMNS, Trial
from khromix_exp.errors import KhromixError
from khromix_exp.files.formulas import unguarded
from khromix_exp.files.text import plain_name, read_rows

_LARGEST_BYTES: Final = 10_000_000
# Room for practice, warm-ups and mystery cards beside the counted trials.
_MOST_ROWS: Final = 2 * MOST_TRIALS
_CHECKED: Final = ("congruency", "transition", "expected")


class _Row:
    def __init__(self, path: Path, line: int, cells: dict[str, str]) -> None:
        self.line, self.cells, self._path = line, cells, path

    def refusal(self, column: str, allowed: str) -> KhromixError:
        return KhromixError(
            f"{self._path}, line {self.line}: {column} is {self.cells.get(column, '')!r}. "
            f"Allowed: {allowed}."
        )

    def choice(self, column: str, allowed: Collection[str], default: str = "") -> str:
        text = (self.cells.get(column) or default).lower()
        found = next((option for option in allowed if option.lower() == text), None)
        if found is None:
            raise self.refusal(column, ", ".join(allowed))
        return found

    def number(self, column: str, default: int, most: int, least: int = 0) -> int:
        text = self.cells.get(column) or str(default)
        text = {"true": "1", "false": "0"}.get(text.lower(), text)
        whole = re.fullmatch(r"([0-9]{1,6})([.,]0{1,2})?", text)
        if not whole or not least <= int(whole[1]) <= most:
            raise self.refusal(column, f"a whole number from {least} to {most}")
        return int(whole[1])


def read_list(path: Path, config: Config) -> list[Trial]:
    """Return the trials of a list. Numbers and conditions are derived afresh from its cards."""
    table = read_rows(path, "table_row" if config.stimuli else "ink", _LARGEST_BYTES)
    rows = [_Row(path, line, cells) for line, cells in table.rows.items()]
    if not 0 < len(rows) <= _MOST_ROWS:
        raise KhromixError(f"{path} has {len(rows)} trials. Allowed: 1 to {_MOST_ROWS}.")
    plan: list[Trial] = []
    for block, group in groupby(rows, _block_of):
        own = list(group)
        if plan and block < plan[-1].block:
            raise own[0].refusal("block", "blocks in rising order, with practice first")
        if stimuli := config.stimuli:
            trials = [_item(row, config, stimuli) for row in own]
        else:
            trials = [_card(row, config, block > 0 and row is own[0]) for row in own]
        labels = {row.cells.get("transition", "").lower() for row in own}
        mixed = bool(labels & {"first", "repeat", "switch"})
        kind, assigned = _kind_of(own[0], block, config), own[0].cells.get("assigned_group", "")
        plan += label_block(config, trials, block, kind, unguarded(assigned), len(plan) + 1, mixed)
    known = {*PLAN_COLUMNS, *map(plain_name, plan[0].item)}
    if unknown := [column for column in table.columns if column not in known]:
        warnings.warn(f"{path}: these columns are not used: {', '.join(unknown)}.", stacklevel=2)
    if "warmup" not in table.columns and not config.stimuli:
        warnings.warn(
            f"{path} has no warmup column, so each block's first trial is a warm-up, which the "
            "analysis leaves out. Add the column, with 0 or 1, to choose.",
            stacklevel=2,
        )
    stale = [
        f"{column} on line {row.line}"
        for row, trial in zip(rows, plan, strict=True)
        for column in _CHECKED
        if row.cells.get(column, "").lower() not in ("", getattr(trial, column))
    ]
    if stale:
        warnings.warn(
            f"{path}: {len(stale)} cells do not fit their cards and were derived again "
            f"({', '.join(stale[:3])}{', ...' * (len(stale) > 3)}).",
            stacklevel=2,
        )
    return plan


def _block_of(row: _Row) -> int:
    return 0 if row.number("practice", 0, 1) else row.number("block", 1, MOST_TRIALS)


def _kind_of(row: _Row, block: int, config: Config) -> int:
    """A list with no block_kind takes the config's blocks in their order."""
    kinds = [n for n, blocks in enumerate(config.blocks, 1) for _ in range(blocks.repeat)]
    return row.number("block_kind", kinds[min(max(block, 1), len(kinds)) - 1], kinds[-1], 1)


def _item(row: _Row, config: Config, stimuli: Stimuli) -> Trial:
    trial = item_trial(config, stimuli, row.number("table_row", 0, len(stimuli.items), 1))
    for column, text in trial.item.items():
        listed = row.cells.get(name := plain_name(column), text)
        # A spreadsheet respells numbers, but changed words are someone's intent.
        if unguarded(listed).lower() != text.lower() and text.isalpha():
            raise row.refusal(name, f"{text}, as in the table. To change an item, edit the table")
    return replace(
        trial,
        card_value=_value(row),
        warmup=bool(row.number("warmup", 0, 1)),
        fixation_ms=row.number("fixation_ms", config.timing.fixation_ms, 20_000),
        gap_ms=row.number("gap_ms", config.timing.gap_ms, 10_000),
    )


def _value(row: _Row) -> CardValue | None:
    try:
        text = re.sub(r"[.,]0{1,2}$", "", row.cells.get("card_value", ""))
        return parse_value(text) if text else None
    except KhromixError:
        raise row.refusal("card_value", "a whole number, x2 or empty") from None


def _card(row: _Row, config: Config, opens_block: bool) -> Trial:
    only_task = config.tasks[0] if len(config.tasks) == 1 else ""
    task = cast(Task, row.choice("task", config.tasks, only_task))
    fixation_ms = row.number("fixation_ms", config.timing.fixation_ms, 20_000)
    neutral_words = config.neutral_words if task == "color" else ()
    word = row.choice("word", [*config.colors, *neutral_words, MYSTERY])
    if word == MYSTERY:
        mystery = card_trial(config, task, word, config.cards.neutral_ink)
        return replace(mystery, fixation_ms=fixation_ms)
    ink, cues = (
        row.choice("ink", config.colors if task == "color" else config.inks),
        config.cues.of(task),
    )
    return replace(
        card_trial(config, task, word, ink, _value(row)),
        cue=None if only_task else row.choice("cue", cues, cues[0]),
        warmup=bool(row.number("warmup", int(opens_block), 1)),
        fixation_ms=fixation_ms,
        gap_ms=row.number("gap_ms", config.timing.gap_ms, 10_000),
    )
