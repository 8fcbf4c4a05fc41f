"""Reading a study's table of items into its config, and finding its faults."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from khromix_exp.design.config import Config
from khromix_exp.design.items import MEANINGFUL, item_trial, picture_path
from khromix_exp.design.stimuli import Stimuli
from khromix_exp.design.templates import (
    RowError,
    as_number,
    columns_in,
    fill,
    find_column,
    matches,
)
from khromix_exp.design.trial import PLAN_COLUMNS
from khromix_exp.errors import KhromixError
from khromix_exp.files.pictures import read_picture
from khromix_exp.files.sheets import read_sheet
from khromix_exp.files.text import plain_name

# What a session, a review or an export adds to the plan's columns.
_MEASURED: Final = (
    "participant session response status correct error_type disfluency rt_ms needs_review "
    "review_reason recogniser audio card_sample onset_sample sample_rate fitted_rate offset_ms "
    "voice_end_ms verdict_ms card_ms cue_to_card_ms dropped_frames card_time_s onset_confidence "
    "clock_s block_start_s display_times_ms run simulated rater reviewed auto_response "
    "auto_status auto_disfluency auto_rt_ms excluded"
)
RESERVED: Final = frozenset([*PLAN_COLUMNS, *_MEASURED.split()]) - set(MEANINGFUL)
# Ours that a design may use as factors.
OUR_FACTORS: Final = ("block_name", "response_mode", "assigned_group", "task", "transition", "cue")


def with_table(config: Config, stimuli: Stimuli, folder: Path) -> Config:
    """Read the table, and spell each column that the config names as the table does."""
    path = (folder / Path(stimuli.table).expanduser()).resolve()
    try:
        table = read_sheet(path, stimuli.answer, stimuli.sheet)
    except KhromixError as error:
        named = " stimuli.answer names it." * ("no header" in str(error))
        raise KhromixError(f"{error}{named}") from error
    names = {
        name: name if name in MEANINGFUL else table.typed_names[name] for name in table.columns
    }

    def spelt(name: str) -> str:
        return find_column(name, names.values()) or name

    changes = {
        "table": str(path),
        "folder": str(folder.resolve()),
        "answer": spelt(stimuli.answer),
        "distractor": stimuli.distractor and spelt(stimuli.distractor),
        "factors": tuple(map(spelt, stimuli.factors)),
        "items": tuple({names[n]: row[n] for n in names} for row in table.rows.values()),
        "lines": tuple(table.rows),
    }
    effects = tuple(
        effect.model_copy(
            update={
                "factor": spelt(effect.factor),
                "where": {spelt(name): level for name, level in effect.where.items()},
            }
        )
        for effect in config.effects
    )
    return config.model_copy(
        update={"stimuli": stimuli.model_copy(update=changes), "effects": effects}
    )


def with_pictures(config: Config, stimuli: Stimuli) -> tuple[Config, list[str]]:
    """Open each picture, and note its fingerprint. Return the faults too."""
    pictures: dict[str, str] = {}
    faults = []
    for row, item in enumerate(stimuli.items, 1):
        for name in (fill(show.image, item).strip() for show in stimuli.show if show.image):
            if name and name not in pictures:
                try:
                    read_picture(path := picture_path(stimuli, name))
                    pictures[name] = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
                except KhromixError as error:
                    faults.append(f"{place(stimuli, row)}: {str(error).rstrip('.')}")
    update = {"stimuli": stimuli.model_copy(update={"pictures": pictures})}
    return config.model_copy(update=update), faults


def place(stimuli: Stimuli, row: int) -> str:
    """Name a row as a spreadsheet numbers it."""
    return f"{Path(stimuli.table).name}, row {stimuli.lines[row - 1]}"


def count(item: dict[str, str]) -> int:
    column = find_column("count", item)
    text = item[column] if column else ""
    if (times := as_number(text or "1")) not in range(2_001):
        raise RowError(f"count is {text!r}. Allowed: a whole number from 0 to 2000")
    return int(times)


def table_faults(config: Config, stimuli: Stimuli) -> list[str]:
    # A missing column would be a fault of every row.
    return list(_column_faults(config, stimuli)) or [
        *_row_faults(config, stimuli),
        *_selection_faults(config, stimuli),
    ]


def _column_faults(config: Config, stimuli: Stimuli) -> Iterator[str]:
    file, columns = Path(stimuli.table).name, stimuli.columns
    for name in columns:
        if plain_name(name) in RESERVED:
            yield f"{file} has a column {name!r}, which Khromix itself writes. Rename it"
    wanted = [("stimuli.distractor", name) for name in filter(None, [stimuli.distractor])]
    wanted += [("stimuli.cue", name) for name in columns_in(stimuli.cue)]
    for number, show in enumerate(stimuli.show, 1):
        for key, value in show:
            text = " ".join(value) if isinstance(value, tuple) else value or ""
            wanted += [(f"stimuli.show[{number}].{key}", name) for name in columns_in(text)]
    for number, blocks in enumerate(config.blocks, 1):
        wanted += [(f"blocks[{number}].where", name) for name in blocks.where]
    wanted += [("practice.where", name) for name in config.practice.where]
    wanted += [("stimuli.factors", name) for name in stimuli.factors if name not in OUR_FACTORS]
    ours = ("expected", "table_row", "invited", "task")
    wanted += [("order.max_run", name) for name in config.order.max_run if name not in ours]
    for setting, name in wanted:
        if not find_column(name, columns):
            yield f"{setting} needs the column {name!r}, and {file} has: {', '.join(columns)}"


def _row_faults(config: Config, stimuli: Stimuli) -> Iterator[str]:
    for row, item in enumerate(stimuli.items, 1):
        try:
            item_trial(config, stimuli, row)
            count(item)
        except RowError as error:
            yield f"{place(stimuli, row)}: {error}"


def _selection_faults(config: Config, stimuli: Stimuli) -> Iterator[str]:
    selections = {f"blocks[{n}].where": kind.where for n, kind in enumerate(config.blocks, 1)}
    for setting, where in {**selections, "practice.where": config.practice.where}.items():
        for group in config.order.groups or [""]:
            for column, levels in where.items():
                for level in levels:
                    if not any(matches(item, {column: [level]}, group) for item in stimuli.items):
                        shown = level.replace("{group}", group) if group else level
                        yield f"{setting}: no row has {column} = {shown!r}"
