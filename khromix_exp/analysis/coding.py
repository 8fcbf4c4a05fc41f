"""The trials in the compact form that the statistics work on."""

import re
from collections.abc import Sequence
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.limits import check_limit
from khromix_exp.design.config import CONGRUENCIES
from khromix_exp.design.trial import TRANSITIONS
from khromix_exp.errors import KhromixError

# The congruency in a file that has none, and the --by value of someone who has none.
UNSTATED: Final = "any"
NO_GROUP: Final = "(none)"
_COPIED: Final = [
    "trial",
    "practice",
    "own",
    "warmup",
    "needs_review",
    "reviewed",
    "disfluency",
    "correct",
    "rt_ms",
]
_NOT_FOR_BY: Final = ("participant", "task", "transition", "congruency", "correct", "rt_ms")


def natural(label: object) -> list[Any]:
    """A sort key that puts p2 before p10."""
    parts = re.split(r"([0-9]{1,18})", str(label))
    return [[int(part) if i % 2 else part for i, part in enumerate(parts)], str(label)]


def _category(values: "pd.Series[Any]", order: Sequence[Any] | None = None) -> pd.Categorical:
    categories = sorted(values.dropna().unique(), key=natural) if order is None else order
    return pd.Categorical(values, categories)


def by_columns(trials: pd.DataFrame, asked: Sequence[str]) -> tuple[str, ...]:
    """Return the columns that --by means, as the data spells them."""
    spellings = {name.casefold(): name for name in trials.columns}
    # A name that we use ourselves was set aside when the data was read.
    asked = [f"info_{name}" if f"info_{name}".casefold() in spellings else name for name in asked]
    for name in asked:
        if name.casefold() in _NOT_FOR_BY:
            raise KhromixError(
                f"--by {name} is not allowed: the results use that column already. See "
                "participant_effects.csv and conditions.csv."
            )
        if name.casefold() not in spellings:
            known = [
                c for c in trials.columns if c not in _NOT_FOR_BY and 1 < trials[c].nunique() <= 12
            ]
            raise KhromixError(
                f"--by {name}: the data has no such column. Give a column of the table, or an "
                f"--info key of the sessions{', such as ' * bool(known)}{', '.join(known)}."
            )
    return tuple(dict.fromkeys(n if n in trials else spellings[n.casefold()] for n in asked))


def code_trials(trials: pd.DataFrame, by: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the coded trials, and the --by values of each `group_number` in them.

    `unit` numbers the sessions, and `cell` each session's task x congruency x transition.
    """
    coded = trials[_COPIED].assign(
        **{name: _category(trials[name]) for name in ("participant", "session", "kind", "status")},
        congruency=_category(trials["congruency"].fillna(UNSTATED), [*CONGRUENCIES, UNSTATED]),
        transition=_category(trials["transition"], TRANSITIONS),
    )
    coded["in_design"] = coded["kind"].eq("trial") & coded["practice"].eq(0)
    coded["task"] = _category(trials["task"].where(coded["in_design"]))
    coded["unit"] = coded.groupby(["participant", "session"], observed=True).ngroup()

    values = trials[list(by)].astype(str).where(trials[list(by)].notna(), NO_GROUP)
    labels = pd.DataFrame({name: _category(values[name]) for name in by}, trials.index)
    if by:
        split = labels[coded["in_design"]].groupby(list(by), observed=True)
        check_limit("--by groups", split.ngroups, f"--by {' '.join(by)}", "Use coarser groups.")
        coded["group_number"] = split.ngroup().reindex(coded.index, fill_value=-1)
        groups = split.size().index.to_frame(index=False).astype(str)
    else:
        coded["group_number"], groups = 0, pd.DataFrame(index=[0])
    cell = ["unit", "task", "congruency", "transition"]
    coded["cell"] = coded.groupby(cell, observed=True, dropna=False).ngroup()
    return coded.assign(**_history(trials, coded)), groups


def _history(trials: pd.DataFrame, coded: pd.DataFrame) -> dict[str, Any]:
    """What came just before each trial. A block's start, a resume or a missing row breaks it."""
    rows = pd.Series(np.arange(len(coded)), coded.index)[coded["kind"].ne("not_a_trial")]
    blocks = [coded["unit"], coded["practice"], trials["block"]]
    earlier = rows.groupby([key[rows.index] for key in blocks]).shift(fill_value=-1)
    places = earlier.reindex(coded.index, fill_value=-1).to_numpy()

    def before(column: "pd.Series[Any]") -> "pd.Series[Any]":
        return column.iloc[places].set_axis(coded.index)

    same_run = before(trials["run"]).eq(trials["run"]) & (places >= 0)
    follows = same_run & before(coded["trial"]).eq(coded["trial"] - 1)
    wrong, mystery = before(coded["correct"]).eq(0), before(coded["kind"]).eq("mystery")
    # An error changes the next trial in its own way, so only right answers count as a context.
    right = follows & before(coded["status"]).eq("ok") & ~wrong & ~mystery
    cues = pd.Series(pd.factorize(trials["cue"])[0], coded.index)
    cued = follows & cues.ge(0) & before(cues).ge(0) & coded["transition"].eq("repeat")
    return {
        "after_error": follows & wrong & ~mystery,
        "after_mystery": follows & mystery,
        "after_resume": ~same_run & coded["own"],
        "previous": before(coded["congruency"]).where(right),
        "cue_repeat": cued & cues.eq(before(cues)),
        "cue_switch": cued & cues.ne(before(cues)),
    }
