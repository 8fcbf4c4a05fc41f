"""Blocks, trial numbers and task transitions, where a file leaves them to the order of rows."""

from typing import Any, Final

import pandas as pd

from khromix_exp.analysis.importers.cells import Sheet

_SESSION: Final = ["participant", "session", "practice"]
_BLOCK: Final = [*_SESSION, "block"]
# Fewer changes of task than this mark the ends of single-task blocks, not a mixed block.
_LEAST_SWITCHES, _LEAST_SWITCH_SHARE = 3, 0.1


def number_trials(
    sheet: Sheet, trials: pd.DataFrame, has_blocks: bool, skipped: Any
) -> pd.DataFrame:
    """Return the trials with `trial` counting from 1 in each block, sorted if that is safe.

    The lines `skipped` held trials that were not chosen. Those on either side are no neighbours.
    """
    sessions = trials.groupby(_SESSION, sort=False).ngroup()
    blocks = trials.groupby([sessions, "block"], sort=False).ngroup()
    if "trial" not in trials or trials["trial"].isna().any():
        sheet.notes.append("trials are numbered in the order of the rows")
        places = pd.Series(skipped.searchsorted(trials.index), trials.index).groupby(blocks)
        gaps = places.transform(lambda own: own - own.iloc[0]) if len(skipped) else 0
        return trials.assign(trial=places.cumcount() + 1 + gaps)
    trials = trials.copy()
    if not has_blocks and _repeats(blocks, trials["trial"]).any():
        restarts = trials["trial"].groupby(sessions).diff().lt(0)
        if restarts.any():
            trials["block"] = restarts.groupby(sessions).cumsum() + 1
            sheet.notes.append("a new block starts where the trial numbers start again")
            blocks = trials.groupby([sessions, "block"], sort=False).ngroup()
    if _repeats(blocks, trials["trial"]).any():
        twice = trials.duplicated([*_BLOCK, "task", "trial"])
        if twice.any():
            sheet.warnings.append(
                f"{twice.sum()} rows repeat the participant, block and trial of an earlier row, "
                f"the first on line {trials.index[twice][0]}. All are counted. If they are second "
                "attempts, or were pasted twice, leave them out with --drop or in the file."
            )
    else:
        first = trials["trial"].groupby(blocks).transform("min")
        several = (
            blocks.groupby(sessions).transform("max").ne(blocks.groupby(sessions).transform("min"))
        )
        if first.nunique() > 1 and several.any() and not _repeats(sessions, trials["trial"]).any():
            trials["trial"] -= (first - 1).where(several, 0)
            sheet.notes.append("trial numbers run on, so they are restarted in each block")
        ranks = blocks * 1e9 + trials["trial"]
        if not ranks.is_monotonic_increasing:
            trials = trials.iloc[ranks.to_numpy().argsort()]
    if trials["trial"].min() == 0:
        trials["trial"] += 1
        sheet.notes.append("trial numbers start at 0, so 1 is added")
    return trials


def _repeats(groups: "pd.Series[int]", numbers: "pd.Series[float]") -> "pd.Series[bool]":
    return (groups * 10**9 + numbers.astype("int64")).duplicated()


def fill_transitions(sheet: Sheet, trials: pd.DataFrame) -> "pd.Series[str]":
    """Return each trial's transition: the file's own, or else what the order of tasks shows."""
    blocks = trials.groupby(_BLOCK).ngroup()
    if "transition" in trials:
        given = trials["transition"]
        mixed = given.isin(["repeat", "switch"]).groupby(blocks).transform("any")
        return given.mask(given.isna() & mixed, "first").mask(given.isna() & ~mixed, "pure")
    transitions = pd.Series("pure", trials.index)
    if trials["task"].nunique() > 1:
        known = trials["kind"].ne("unknown_label") | trials["task"].isin(
            trials["task"][trials["kind"].eq("trial")].unique()
        )
        follows = trials["trial"].where(known).groupby(blocks).diff().eq(1)
        switches = follows & trials["task"].ne(trials["task"].groupby(blocks).shift())
        count, share = (switches.groupby(blocks).transform(how) for how in ("sum", "mean"))
        mixed = count.ge(_LEAST_SWITCHES) & share.ge(_LEAST_SWITCH_SHARE)
        transitions[mixed] = "first"
        transitions[mixed & follows] = "repeat"
        transitions[mixed & switches] = "switch"
        if mixed.any():
            sheet.notes.append("switches and repeats follow from the order of the tasks")
    return transitions
