"""Blocks, trial numbers and task transitions, where a file leaves them to the order of rows."""

from typing import Final

import pandas as pd

from khromix_exp.analysis.importers.cells import Sheet

_SESSION: Final = ["participant", "session", "practice"]
_BLOCK: Final = [*_SESSION, "block"]
# Fewer changes of task than this mark the ends of single-task blocks, not a mixed block.
_LEAST_SWITCHES, _LEAST_SWITCH_SHARE = 3, 0.1


def number_trials(sheet: Sheet, trials: pd.DataFrame, has_blocks: bool) -> pd.DataFrame:
    """Return the trials with `trial` counting from 1 in each block, sorted if that is safe."""
    if "trial" not in trials or trials["trial"].isna().any():
        sheet.notes.append("trials are numbered in the order of the rows")
        return trials.assign(trial=trials.groupby(_BLOCK).cumcount() + 1)
    trials = trials.copy()
    if not has_blocks and trials.duplicated([*_BLOCK, "trial"]).any():
        sessions = [trials[key] for key in _SESSION]
        restarts = trials["trial"].groupby(sessions).diff().lt(0)
        if restarts.any():
            trials["block"] = restarts.groupby(sessions).cumsum() + 1
            sheet.notes.append("a new block starts where the trial numbers start again")
    twice = trials.duplicated([*_BLOCK, "task", "trial"])
    if twice.any():
        sheet.warnings.append(
            f"{twice.sum()} rows repeat the participant, block and trial of an earlier row, the "
            f"first on line {trials.index[twice][0]}. All are counted. Were rows pasted twice?"
        )
    if not trials.duplicated([*_BLOCK, "trial"]).any():
        blocks = trials.groupby(_BLOCK, sort=False)
        first = blocks["trial"].transform("min")
        if first.nunique() > 1 and not trials.duplicated([*_SESSION, "trial"]).any():
            several = trials.groupby(_SESSION)["block"].transform("nunique").gt(1)
            if several.any():
                trials["trial"] -= (first - 1).where(several, 0)
                sheet.notes.append("trial numbers run on, so they are restarted in each block")
        order = pd.DataFrame({"block": blocks.ngroup(), "trial": trials["trial"]})
        trials = trials.loc[order.sort_values(["block", "trial"]).index]
    if trials["trial"].min() == 0:
        trials["trial"] += 1
        sheet.notes.append("trial numbers start at 0, so 1 is added")
    return trials


def fill_transitions(sheet: Sheet, trials: pd.DataFrame) -> "pd.Series[str]":
    """Return each trial's transition: the file's own, or else what the order of tasks shows."""
    blocks = trials.groupby(_BLOCK).ngroup()
    if "transition" in trials:
        given = trials["transition"]
        mixed = given.isin(["repeat", "switch"]).groupby(blocks).transform("any")
        return given.where(given.notna(), mixed.map({True: "first", False: "pure"}))
    transitions = pd.Series("pure", trials.index, dtype=object)
    if trials["task"].nunique() > 1:
        follows = trials["trial"].groupby(blocks).diff().eq(1)
        switches = follows & trials["task"].ne(trials["task"].groupby(blocks).shift())
        count, share = (switches.groupby(blocks).transform(how) for how in ("sum", "mean"))
        mixed = count.ge(_LEAST_SWITCHES) & share.ge(_LEAST_SWITCH_SHARE)
        transitions[mixed] = "first"
        transitions[mixed & follows] = "repeat"
        transitions[mixed & switches] = "switch"
        if mixed.any():
            sheet.notes.append("switches and repeats follow from the order of the tasks")
    return transitions
