"""Reading a session: review over the latest scoring over the live one."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

import pandas as pd
from pydantic import ValidationError

from khromix_exp.cards.answers import error_type, is_correct
from khromix_exp.design.config import Config
from khromix_exp.errors import KhromixError
from khromix_exp.store.formats import FORMATS
from khromix_exp.store.info import read_info, table_columns
from khromix_exp.store.judgement import JUDGEMENT_COLUMNS, RATERS_DISAGREE
from khromix_exp.store.layout import SessionFolder
from khromix_exp.store.points import points_table
from khromix_exp.store.reviews import ReviewLog
from khromix_exp.store.rows import explain
from khromix_exp.store.tables import read_table

_CLOCK: Final = ("card_sample", "fitted_rate", "offset_ms")


@dataclass(frozen=True, eq=False)
class Session:
    """A stored session. `info` is its session.json; docs/data.md explains the tables."""

    path: Path
    info: dict[str, Any]
    trials: pd.DataFrame
    points: pd.DataFrame


def load_session(path: str | os.PathLike[str]) -> Session:
    """Read the session folder at `path`, such as ``data/sub-01/ses-1``.

    Later judgements are laid over the live ones, and correctness and points follow from them.
    """
    folder = SessionFolder(Path(path))
    info = read_info(folder)
    trials = read_scored_trials(folder, info)
    _lay_reviews(trials, ReviewLog(folder.review, "trial_id"))
    _judge(trials, list(info["config"].get("colors", ())))
    trials = trials.mask(trials.isin([""]))
    return Session(folder.path, info, trials, points_table(trials))


def read_live_trials(folder: SessionFolder, info: dict[str, Any]) -> pd.DataFrame:
    """Return the trials as they were scored in the session. Empty text stays ""."""
    columns = FORMATS[info["format_version"]]
    needed = (*columns.plan, *columns.scoring, *_CLOCK, "audio", "sample_rate", "run")
    own = table_columns(info)
    trials = _read_trials(folder.trials, needed, own)
    _warn_if_altered(folder, trials, own)
    if info["complete"]:
        _check_whole(folder, trials, own)
    # Repeated practice has the highest ids, but came before the blocks.
    trials = trials.sort_values(
        ["practice", "trial_id"], ascending=[False, True], ignore_index=True
    )
    # A spreadsheet turns the id 007 into 7; session.json still has it right.
    return trials.assign(
        participant=info["participant"], session=info["session"], simulated=int(info["simulated"])
    )


def read_scored_trials(folder: SessionFolder, info: dict[str, Any]) -> pd.DataFrame:
    """Return the trials under the latest scoring, before any review."""
    trials = read_live_trials(folder, info)
    columns = FORMATS[info["format_version"]].scoring
    for latest in folder.scorings[-1:]:
        _lay_over(trials, _read_trials(latest, columns), columns, latest)
    return trials


def find_sessions(paths: Sequence[Path]) -> list[SessionFolder]:
    """Return every session in or below some paths, each once."""
    folders: dict[Path, SessionFolder] = {}
    for path in paths:
        found = SessionFolder.find(path)
        if not found:
            cause = "holds no session" if path.exists() else "does not exist"
            raise KhromixError(
                f"{path} {cause}. Give a session folder, such as data/sub-01/ses-1, or a folder "
                "above some."
            )
        folders.update({folder.path.resolve(): folder for folder in found})
    return list(folders.values())


def load_sessions(paths: Sequence[Path]) -> list[Session]:
    """Read every session in or below some paths, each once."""
    sessions: dict[tuple[str, int], Session] = {}
    for folder in find_sessions(paths):
        session = load_session(folder.path)
        participant, number = session.info["participant"], session.info["session"]
        twin = sessions.setdefault((participant, number), session)
        if twin is not session:
            raise KhromixError(
                f"{twin.path} and {session.path} are both session {number} of participant "
                f"{participant}. Give only one of them."
            )
    return list(sessions.values())


def read_config(folder: SessionFolder, info: dict[str, Any]) -> Config:
    try:
        return Config.model_validate(info["config"])
    except ValidationError as error:
        raise KhromixError(f"{folder.info}, in config: {explain(error)}") from error


def _read_trials(path: Path, required: Sequence[str], own: Sequence[str] = ()) -> pd.DataFrame:
    trials = read_table(path, list(dict.fromkeys(["trial_id", *required])), own)
    doubled = trials["trial_id"][trials["trial_id"].duplicated()]
    if len(doubled):
        raise KhromixError(
            f"{path}, line {doubled.index[0]}: trial_id {doubled.iloc[0]} comes twice. "
            "Restore the original."
        )
    return trials


def _warn_if_altered(folder: SessionFolder, trials: pd.DataFrame, own: Sequence[str]) -> None:
    if not folder.backup.is_file() or folder.backup.read_bytes() == folder.trials.read_bytes():
        return
    columns = ["task", "word", "ink", "congruency", "transition", "expected", "response", "status"]
    columns = list(dict.fromkeys([*columns, "trial_id", "rt_ms", *own]))
    original = read_table(folder.backup, columns, own)[columns].round(0)
    unchanged = len(original.merge(trials[columns].round(0)))
    if unchanged < max(len(original), len(trials)):
        warnings.warn(
            f"{folder.trials} is not as the session wrote it: {len(original) - unchanged} of "
            f"{len(original)} rows are changed or missing. It is used as it stands. To undo the "
            f"changes, copy {folder.backup.name} over it.",
            stacklevel=2,
        )


def _check_whole(folder: SessionFolder, trials: pd.DataFrame, own: Sequence[str]) -> None:
    planned = read_table(folder.plan, ["trial_id"], own)["trial_id"]
    lost = planned[~planned.isin(trials["trial_id"])]
    if len(lost):
        raise KhromixError(
            f"{folder.trials} lacks {len(lost)} of the session's {len(planned)} trials, the first "
            f"being trial_id {lost.iloc[0]}. Restore the original."
        )


def _lay_over(
    trials: pd.DataFrame, later: pd.DataFrame, columns: Sequence[str], source: Path
) -> None:
    rows = pd.Index(trials["trial_id"]).get_indexer(pd.Index(later["trial_id"]))
    if (rows < 0).any():
        stray = later["trial_id"][rows < 0].iloc[0]
        raise KhromixError(f"{source} judges trial_id {stray}, which this session does not have.")
    for column in columns:
        trials.loc[rows, column] = later[column].to_numpy()


def _lay_reviews(trials: pd.DataFrame, log: ReviewLog) -> None:
    """A decision stands whole, whatever a later rescoring finds. A disputed trial is flagged."""
    for column in JUDGEMENT_COLUMNS:
        trials[f"auto_{column}"] = trials[column]
    trials["rater"], trials["reviewed"] = "", 0
    decided, disputed = [], []
    for key, review in log.reviews().items():
        if outcome := review.outcome:
            decided.append({"trial_id": int(key), "rater": review.raters, **outcome.model_dump()})
        else:
            disputed.append(int(key))
    if decided:
        later = pd.DataFrame(decided).astype({"rt_ms": float}).assign(reviewed=1)
        _lay_over(trials, later, (*JUDGEMENT_COLUMNS, "rater", "reviewed"), log.path)
        # No rater can hear how much audio was lost, so a review vouches only for the word.
        gapped = trials["reviewed"].eq(1) & trials["review_reason"].str.contains("audio_gap")
        trials.loc[gapped, "rt_ms"] = float("nan")
        moved = trials["reviewed"].eq(1) & trials["rt_ms"].ne(trials["auto_rt_ms"])
        after_card = (trials["rt_ms"] + trials["offset_ms"]) / 1000 * trials["fitted_rate"]
        trials.loc[moved, "onset_sample"] = (trials["card_sample"] + after_card).round()
    if disputed:
        rows = trials["trial_id"].isin(disputed)
        trials.loc[rows, "needs_review"] = 1
        reasons = trials["review_reason"] + f" {RATERS_DISAGREE}"
        trials.loc[rows, "review_reason"] = reasons.str.strip()
        warnings.warn(
            f"{log.path}: the raters disagree on {len(disputed)} of the trials. These count as "
            "not reviewed until `khromix review --settle` decides them.",
            stacklevel=3,
        )


def _judge(trials: pd.DataFrame, colors: Sequence[str]) -> None:
    shown = trials.columns.intersection(["word", "ink", "invited"])
    rows = trials[["status", "response", "expected", *shown]].to_numpy().tolist()
    trials["correct"] = pd.array([is_correct(*row[:3]) for row in rows], dtype="Int64")
    kinds = [
        error_type(status, response, expected, parts, colors) or ""
        for status, response, expected, *parts in rows
    ]
    trials["error_type"] = pd.Series(kinds, dtype=str)
