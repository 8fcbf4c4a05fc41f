"""Everything that was given to one analysis, as one table of trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Final

import pandas as pd

from khromix_exp.analysis.importers.cells import frame_sheet
from khromix_exp.analysis.importers.files import Tables, read_tables, tables_in
from khromix_exp.analysis.importers.hints import FROM_FILE_NAME, Hints
from khromix_exp.analysis.importers.trials import read_trials
from khromix_exp.analysis.limits import check_limit
from khromix_exp.analysis.pool import Pool, Summary, check_not_mixed, incomplete, load_pool
from khromix_exp.errors import KhromixError
from khromix_exp.store.layout import SessionFolder

SIMULATED_NOTICE: Final = "SIMULATED DATA: no person gave these answers."
_DEFAULTS: Final = {"warmup": 0, "needs_review": 0, "reviewed": 0, "simulated": 0, "run": 1}
_FIRST_COLUMNS: Final = ("participant", "session", "block", "trial", "practice", "task")


@dataclass(frozen=True, eq=False)
class Dataset:
    """In `trials`, `own` marks Khromix's rows; `kind` is "trial", or why a row is none."""

    trials: pd.DataFrame
    sessions: Sequence[Summary] = ()
    info_columns: Sequence[str] = ()
    files: Sequence[Path] = ()
    reading: Sequence[str] = ()
    warnings: Sequence[str] = field(default_factory=list)

    @property
    def simulated(self) -> bool:
        return bool(self.trials["simulated"].any())


def load_paths(paths: Sequence[Path], hints: Hints) -> Dataset:
    if not paths:
        raise KhromixError("There is nothing to analyse. Give a session folder or a table.")
    folders: list[Path] = []
    files: dict[Path, Path] = {}
    count = 0
    for path in paths:
        if not path.exists():
            raise KhromixError(f"{path} does not exist. Give a session, a table or a folder.")
        found = SessionFolder.find(path)
        # Other people's tables may be called trials.csv too.
        if any(folder.info.exists() or folder.plan.exists() for folder in found):
            folders.append(path)
            count += len(found)
            continue
        tables = tables_in(path) if path.is_dir() else [path]
        if not tables:
            raise KhromixError(f"{path} holds no session, and no CSV, TSV, xlsx or JSON table.")
        files.update({table.resolve(): table for table in tables})
    check_limit("files or sessions", count + len(files), "The input")
    read = read_tables(list(files.values()), paths, hints) if files else Tables()
    dataset = _assemble(load_pool(folders) if folders else None, read)
    if not files and (hints.columns or hints.labels or hints.rt_unit or hints.sheet):
        unused = "--column, --label, --rt-unit and --sheet do not apply to Khromix's own sessions."
        dataset = replace(dataset, warnings=[*dataset.warnings, unused])
    return replace(dataset, files=list(files.values()))


def from_pool(pool: Pool) -> Dataset:
    return _assemble(pool, Tables())


def load_frame(frame: pd.DataFrame, hints: Hints) -> Dataset:
    sheet = frame_sheet(frame)
    trials = read_trials(sheet, hints)
    notes = "\n  ".join(["Read a DataFrame:", *sheet.notes])
    return _assemble(None, Tables([trials], [notes], sheet.warnings))


def _assemble(pool: Pool | None, tables: Tables) -> Dataset:
    parts, reading = list(tables.trials), list(tables.notes)
    sessions, info_columns = (pool.sessions, pool.info_columns) if pool else ([], [])
    if pool:
        kind = pool.trials["congruency"].isna().map({True: "mystery", False: "trial"})
        correct = pool.trials["correct"].astype(float)
        parts.insert(0, pool.trials.assign(kind=kind, own=True, correct=correct))
        reading.insert(0, f"Read {len(sessions)} Khromix session{'s' * (len(sessions) > 1)}.")
    check_limit("rows", sum(map(len, parts)), "The input")
    trials = _with_defaults(pd.concat(parts, ignore_index=True))
    real = trials.loc[trials["kind"].ne("not_a_trial"), [*_FIRST_COLUMNS, "file", "simulated"]]
    check_not_mixed(real[["file", "simulated"]].drop_duplicates().itertuples(index=False))
    check_limit("participants", real["participant"].nunique(), "The input")
    tasks = real["task"][real["practice"].eq(0)].nunique()
    check_limit("tasks", tasks, "The input", "If `task` holds something else, --column task=NONE.")
    if len(parts) > 1:
        _check_no_overlap(real)
    warnings = [*incomplete(sessions), *tables.warnings, *_lookalikes(real["participant"])]
    return Dataset(trials, sessions, info_columns, (), reading, warnings)


def _with_defaults(trials: pd.DataFrame) -> pd.DataFrame:
    for name in ("congruency", "disfluency", "cue"):
        if name not in trials:
            trials[name] = None
    for name in ("session", "block", "run"):
        if name in trials:
            trials[name] = _numbered(trials[name].fillna(1))
    for name, default in _DEFAULTS.items():
        trials[name] = trials[name].fillna(default) if name in trials else default
    flags = dict.fromkeys(["warmup", "needs_review", "reviewed", "simulated"], "int8")
    first = [*_FIRST_COLUMNS, "congruency", "transition", "status", "correct", "rt_ms"]
    return trials.astype(flags)[[*first, *trials.columns.difference(first, sort=False)]]


def _numbered(labels: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return whole numbers if all labels are such, so that 10 follows 9; else text."""
    codes, values = pd.factorize(labels)
    texts = [str(value).removesuffix(".0") for value in values]
    numeric = all(text.isdecimal() and len(text) < 18 for text in texts)
    return pd.Series([*map(int, texts)] if numeric else texts).iloc[codes].set_axis(labels.index)


def _check_no_overlap(trials: pd.DataFrame) -> None:
    keys = list(_FIRST_COLUMNS)
    places = trials[[*keys, "file"]].drop_duplicates()
    clashes = places[places.duplicated(keys, keep=False)]
    if len(clashes):
        first = clashes.iloc[0]
        files = clashes["file"][clashes[keys].eq(first[keys]).all(axis=1)]
        raise KhromixError(
            f"{' and '.join(files.iloc[:2])} both hold participant {first['participant']}, session "
            f"{first['session']}, block {first['block']}. If one is a copy, leave it out. If each "
            f"file is another person, session or block, say so: --column participant="
            f"{FROM_FILE_NAME}, session={FROM_FILE_NAME} or block={FROM_FILE_NAME}."
        )


def _lookalikes(participants: "pd.Series[str]") -> list[str]:
    ids = pd.Series(participants.unique(), dtype=object)
    alike = ids[ids.str.casefold().duplicated(keep=False)].tolist()
    if not alike:
        return []
    return [
        f"Participants {', '.join(alike[:6])} differ only in case, and count as different people."
    ]
