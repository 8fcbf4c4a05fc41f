"""One row for each participant, as JASP, jamovi or SPSS want it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from khromix_exp.analysis.clean import PARTICIPANT_REASONS, Screening
from khromix_exp.analysis.dataset import NO_TRIALS

_KEYS = ["group_number", "participant"]
# In our table an --info value has this before its name, so that it can have any name.
INFO = "info:"


def effect_column(task: object, effect: object) -> str:
    return f"{task}_{effect}_ms"


def people_table(
    screening: Screening, info: Mapping[str, Any], effects: pd.DataFrame, points: pd.DataFrame
) -> pd.DataFrame:
    """`info` has further columns for each trial, and `effects` a row for each person and effect."""
    trials = screening.trials
    design = trials["in_design"]
    applied = [reason for reason in PARTICIPANT_REASONS if reason in screening.rules]
    reasons = np.select([screening.rules[name] for name in applied], list(range(len(applied))), -1)
    rows = trials[_KEYS].assign(
        unit=trials["unit"].where(design),
        excluded=reasons,
        design=design,
        rt=screening.times(),
        right=100 * trials["correct"].where(design),
        flagged=100.0 * trials["needs_review"].where(design),
        unrecognized=(100.0 * trials["status"].eq("unrecognized")).where(design),
    )[trials["group_number"].ge(0) & ~trials["kind"].isin(NO_TRIALS)]
    table = rows.groupby(_KEYS, observed=True).agg(
        excluded=("excluded", "first"),
        sessions=("unit", "nunique"),
        trials=("design", "sum"),
        kept=("rt", "count"),
        accuracy_pct=("right", "mean"),
        flagged_pct=("flagged", "mean"),
        unrecognized_pct=("unrecognized", "mean"),
        mean_rt_ms=("rt", "mean"),
    )
    table["excluded"] = [[*applied, ""][place] for place in table["excluded"]]
    table = table.reset_index().astype({"participant": str}).set_index(_KEYS)
    if len(points):
        # Multipliers stack, so a long block's points can outgrow 64 bits.
        scores = ["points", "perfect_points"]
        totals = points.astype(dict.fromkeys(scores, object)).groupby(_KEYS)[scores].sum()
        table = table.join(totals.astype("Int64") if totals.abs().max().max() < 2**63 else totals)
    overall, columns = effects[effects["transition"].eq("all")], []
    for (task, effect), own in overall.groupby(["task", "effect"], sort=False):
        names = {
            "effect_ms": effect_column(task, effect),
            "effect_pct": f"{task}_{effect}_error_pct",
        }
        columns.append(own.set_index(_KEYS)[list(names)].rename(columns=names).reindex(table.index))
    table = pd.concat([table, *columns], axis=1).copy()
    described = rows[_KEYS]
    for place, (name, values) in enumerate(info.items()):
        distinct: Any = described.assign(value=values).dropna().drop_duplicates()
        distinct = distinct.astype({"participant": str, "value": str}).set_index(_KEYS)["value"]
        if not distinct.index.is_unique:
            distinct = distinct.groupby(_KEYS).agg("; ".join)
        table.insert(place, f"{INFO}{name}", distinct)
    return table.reset_index()
