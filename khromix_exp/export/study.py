"""The trials to export, and their recordings."""

import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

import pandas as pd

from khromix_exp.analysis.clean import screen
from khromix_exp.analysis.coding import code_trials
from khromix_exp.analysis.dataset import Dataset, from_pool
from khromix_exp.analysis.pool import load_pool
from khromix_exp.analysis.settings import Settings
from khromix_exp.errors import KhromixError
from khromix_exp.store.layout import SessionFolder


@dataclass(frozen=True, eq=False)
class Study:
    """`trials` has the columns that go out, and `folders` each trial's session folder."""

    dataset: Dataset
    trials: pd.DataFrame
    folders: "pd.Series[str]"

    @cached_property
    def from_table(self) -> bool:
        return any(session.info["config"].get("stimuli") for session in self.dataset.sessions)


def load_study(paths: Sequence[Path]) -> Study:
    pool = load_pool(paths)
    dataset = from_pool(pool)
    for warning in dataset.warnings:
        warnings.warn(warning, stacklevel=2)
    reasons = screen(code_trials(dataset.trials, ())[0], Settings()).reasons()
    stored = pool.trials.columns.drop("file")
    order = dict.fromkeys(["participant", "session", *dataset.info_columns, *stored])
    trials = dataset.trials[list(order)].astype({"correct": "Int64"})
    trials = trials.rename(columns={new: old for old, new in pool.renamed.items()})
    return Study(
        dataset, trials.assign(excluded=reasons.mask(reasons.eq(""))), dataset.trials["file"]
    )


def check_outside_sessions(out: Path) -> None:
    for folder in (out.resolve(), *out.resolve().parents):
        if SessionFolder(folder).info.exists() and SessionFolder(folder).plan.exists():
            raise KhromixError(f"--out {out} lies in the session {folder}. Choose another place.")


def copy_audio(study: Study, root: Path, places: "pd.Series[str]") -> "pd.Series[str]":
    """Copy each recording to its trial's place below `root`, and return the paths from there."""
    copied = pd.Series(None, study.trials.index, dtype=object)
    names = study.trials["audio"].dropna()
    for row, name in zip(names.index, names, strict=True):
        folder = Path(study.folders[row])
        source = folder / name
        # An edited table must not draw other files into something that will be shared.
        if source.is_file() and source.resolve().parent == SessionFolder(folder).audio.resolve():
            copied[row] = str(PurePosixPath(places[row], source.name))
            (root / places[row]).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, root / copied[row])
    if len(lost := names[copied[names.index].isna()]):
        warnings.warn(
            f"{len(lost)} recordings are missing, and their `audio` is left empty. The first is "
            f"{lost.iloc[0]} in {study.folders[lost.index[0]]}.",
            stacklevel=2,
        )
    return copied
