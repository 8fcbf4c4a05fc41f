"""Finding other tools' files, and reading many as one study."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

import pandas as pd

from khromix_exp.analysis.importers.cells import NotTrialsError, Sheet, read_sheet
from khromix_exp.analysis.importers.columns import named
from khromix_exp.analysis.importers.hints import Hints
from khromix_exp.analysis.importers.trials import entity, read_trials
from khromix_exp.analysis.limits import check_limit
from khromix_exp.analysis.saving import is_result
from khromix_exp.errors import KhromixError

# A folder is read for the first of these kinds that it holds.
_ENDINGS: Final = (("_events.tsv", "_beh.tsv"), (".csv", ".tsv", ".xlsx"), (".json",), (".txt",))
_NOT_RAW_DATA: Final = ("derivatives", "sourcedata", "__MACOSX")


@dataclass
class Tables:
    """The trials of each file. `notes` say how they were read."""

    trials: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def tables_in(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if not any(
            part.startswith((".", "~$")) or part in _NOT_RAW_DATA
            for part in file.relative_to(folder).parts
        )
    ]
    for endings in _ENDINGS:
        found = [file for file in files if file.name.lower().endswith(endings)]
        if found := [file for file in found if not file.is_dir() and not is_result(file)]:
            return found
    return []


def read_tables(files: Sequence[Path], asked_for: Sequence[Path], hints: Hints) -> Tables:
    """A file that holds no trials is refused if it was `asked_for`, and else passed over."""
    size = sum(file.stat().st_size for file in files if file.exists())
    check_limit("MB of tables", size / 1e6, files[0] if len(files) == 1 else "The input")
    tables, refusals = Tables(), []
    readings: dict[str, dict[Path, list[str]]] = defaultdict(dict)
    several_tasks = len({entity(file, "task") for file in files} - {None}) > 1
    stems = Counter(file.stem for file in files)
    people: dict[Path, Sheet] = {}
    for file in files:
        task = (several_tasks and entity(file, "task")) or "color"
        try:
            sheet = read_sheet(file, list(hints.columns.values()), hints.sheet)
            # As in p1/data.csv and p2/data.csv.
            sheet.name = file.stem if stems[file.stem] == 1 else file.with_suffix("").as_posix()
            trials = read_trials(sheet, hints, task.lower())
        except NotTrialsError as error:
            if file in asked_for:
                raise
            refusals.append(error)
            tables.warnings.append(f"Passed over, as it holds no trials: {error}")
            continue
        _add_bids_columns(trials, file, hints.keep, people)
        tables.trials.append(trials)
        tables.warnings += [f"{file}: {warning}" for warning in sheet.warnings]
        readings[sheet.notes[0]][file] = list(dict.fromkeys(sheet.notes))
    if not tables.trials:
        raise refusals[0]
    tables.notes = [_reading(alike) for alike in readings.values()]
    return tables


def _reading(alike: dict[Path, list[str]]) -> str:
    """Say once how files with the same columns were read."""
    counts = Counter(note for notes in alike.values() for note in notes)
    lines = [note + f" (in {n} of the files)" * (n < len(alike)) for note, n in counts.items()]
    more = f" and {len(alike) - 1} more like it" * (len(alike) > 1)
    return "\n  ".join([f"Read {next(iter(alike))}{more}:", *lines])


def _add_bids_columns(
    trials: pd.DataFrame, file: Path, wanted: Sequence[str], people: dict[Path, Sheet]
) -> None:
    """Take what --by asks for from the data set's participants.tsv. `people` caches that file."""
    missing, label = [name for name in wanted if name not in trials], entity(file, "sub")
    listings = [folder / "participants.tsv" for folder in list(file.absolute().parents)[:4]]
    listing = next((path for path in listings if missing and label and path.is_file()), None)
    if listing is None:
        return
    if listing not in people:
        people[listing] = read_sheet(listing, missing)
    sheet = people[listing]
    ids = named(sheet, "participant_id")
    if ids is None:
        raise KhromixError(f"{listing} lacks the column participant_id, which BIDS requires.")
    row = sheet.cells[sheet.cells[ids].eq(f"sub-{label}")]
    for name in missing:
        if (theirs := named(sheet, name)) and len(row):
            trials[name] = None if row[theirs].iloc[0] in ("", "n/a") else row[theirs].iloc[0]
