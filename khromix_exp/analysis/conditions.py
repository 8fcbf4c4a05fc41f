"""Means and data quality for each combination of the factors."""

from collections.abc import Sequence
from typing import Final

import pandas as pd

from khromix_exp.analysis.clean import Screening
from khromix_exp.analysis.factors import BUILT_IN
from khromix_exp.analysis.stats import one_sample

_SHARES: Final = ["flagged", "unrecognized", "no_response"]


def cell_table(screening: Screening, within: Sequence[str]) -> pd.DataFrame:
    """Return a row for each participant and cell. Sessions are averaged, and counts added."""
    trials, keys = screening.trials, ["group_number", "participant", *BUILT_IN, *within]
    rows = trials[[*keys, "unit"]].assign(
        rt=screening.times(),
        error=screening.errors(),
        flagged=trials["needs_review"].eq(1),
        **{status: trials["status"].eq(status) for status in _SHARES[1:]},
    )[trials["in_design"]]
    sessions = rows.groupby([*keys, "unit"], observed=True).agg(
        trials=("rt", "size"),
        kept=("rt", "count"),
        **{name: (name, "sum") for name in _SHARES},
        mean_ms=("rt", "mean"),
        median_ms=("rt", "median"),
        error_pct=("error", "mean"),
    )
    how = {name: "mean" if name.endswith(("_ms", "_pct")) else "sum" for name in sessions.columns}
    return sessions.groupby(keys, observed=True).agg(how).reset_index()


def condition_table(cells: pd.DataFrame, within: Sequence[str]) -> pd.DataFrame:
    """Return the group's mean for each cell, and the shares of its trials that are in doubt."""
    keys, rows = ["group_number", *BUILT_IN, *within], []
    for values, cell in cells.groupby(keys, observed=True):
        times = one_sample(cell["mean_ms"].to_numpy(), "ms")
        errors = one_sample(cell["error_pct"].to_numpy(), "pct")
        count = cell["trials"].sum()
        rows.append(
            [
                *values,
                *[times[name] for name in ("n", "mean_ms", "sd_ms", "ci_low_ms", "ci_high_ms")],
                *[errors[name] for name in ("mean_pct", "ci_low_pct", "ci_high_pct")],
                count,
                cell["kept"].sum(),
                *[100 * cell[name].sum() / count for name in _SHARES],
            ]
        )
    columns = "n mean_ms sd_ms ci_low_ms ci_high_ms error_pct ci_low_pct ci_high_pct trials kept"
    table = pd.DataFrame(rows, columns=[*keys, *columns.split(), *(f"{s}_pct" for s in _SHARES)])
    return table.astype(cells[keys].dtypes.to_dict())
