"""`analyze`: from files to results that can save themselves."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import pandas as pd

import khromix_exp
from khromix_exp.analysis import saving
from khromix_exp.analysis.dataset import load_frame, load_paths
from khromix_exp.analysis.importers.hints import Hints
from khromix_exp.analysis.results import Results
from khromix_exp.analysis.settings import DEFAULT_RT_MIN_MS, Settings

PathLike = str | os.PathLike[str]
_MOST_WARNINGS = 20


class Analysis(Results):
    """What `analyze` returns: the tables of docs/analysis.md as DataFrames, and `save`."""

    def save(self, out: PathLike) -> None:
        """Write every table and report.html into a folder. Only earlier results are replaced."""
        from khromix_exp.report.page import render

        saving.check_out(Path(out), self._dataset.files)
        record = {
            "version": khromix_exp.__version__,
            "simulated": self.simulated,
            "inputs": [*(session.path for session in self._dataset.sessions), *self._dataset.files],
            "settings": asdict(self._settings),
            **{name: value for name, value in asdict(self._hints).items() if name != "keep"},
        }
        tables = {file: getattr(self, name) for file, name in saving.TABLES.items()}
        report = render(self, self._dataset, self._settings, self._confound)
        saving.save_results(Path(out), tables, report, record)


def analyze(
    source: PathLike | Sequence[PathLike] | pd.DataFrame,
    *,
    rt_min: float = DEFAULT_RT_MIN_MS,
    rt_max: float | None = None,
    raw: bool = False,
    trim: str | None = None,
    skip_first: int = 0,
    drop_after_error: Literal["mixed", "all"] | None = None,
    min_accuracy: float = 0.0,
    min_trials: int = 0,
    exclude: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    rt_unit: Literal["s", "ms"] | None = None,
    sheet: str | None = None,
) -> Analysis:
    """Analyse sessions, other tools' files or a DataFrame of trials, as `khromix analyze` does.

    The options are that command's flags. `columns` maps our names to theirs, and `labels` their
    values to ours. Bad input raises KhromixError, and doubtful input warns.
    """
    settings = Settings(
        rt_min=rt_min,
        rt_max=rt_max,
        raw=raw,
        trim=trim,
        skip_first=skip_first,
        drop_after_error=drop_after_error,
        min_accuracy=min_accuracy,
        min_trials=min_trials,
        exclude=_several(exclude),
        by=_several(by),
    )
    meanings = {str(theirs): ours for theirs, ours in (labels or {}).items()}
    hints = Hints(dict(columns or {}), meanings, rt_unit, sheet, settings.by)
    if isinstance(source, pd.DataFrame):
        dataset = load_frame(source, hints)
    else:
        paths = [source] if isinstance(source, str | os.PathLike) else source
        dataset = load_paths([Path(path) for path in paths], hints)
    doubts = [f"--raw switches off {flag}." for flag in settings.overruled] + [*dataset.warnings]
    if len(doubts) > _MOST_WARNINGS:
        doubts[_MOST_WARNINGS:] = [f"{len(doubts) - _MOST_WARNINGS} more; report.html lists them."]
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return Analysis(dataset, settings, hints)


def _several(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))
