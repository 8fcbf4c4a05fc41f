"""The effects again, under other rules for leaving trials out."""

from typing import Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.clean import LIMIT_REASONS, Screening, awaits_review, distances
from khromix_exp.analysis.dataset import NO_WORD
from khromix_exp.analysis.effects import Contrasts
from khromix_exp.analysis.stats import Floats
from khromix_exp.design.analysis_plan import parse_trim

AS_ANALYSED: Final = "as analysed"
WITH_FLAGGED: Final = "with flagged"
WITHOUT_FLAGGED: Final = "without flagged"
TRIMS: Final = ("sd:3", "sd:2.5", "sd:2", "mad:3", "mad:2.5")


def sensitivity_table(screening: Screening, contrasts: Contrasts) -> pd.DataFrame:
    """Each variant changes one rule. The same participants are excluded in all."""
    trials, untrimmed = screening.trials, screening.times(["trimmed"])
    far = {kind: distances(trials, untrimmed, kind) for kind in ("sd", "mad")}
    variants = {
        AS_ANALYSED: screening.times(),
        "no limits": screening.times(["trimmed", *LIMIT_REASONS]),
        "no trim": untrimmed,
    }
    for trim in TRIMS:
        kind, width = parse_trim(trim)
        variants[trim] = np.where(far[kind] > width, np.nan, untrimmed)

    def rates(errors: Floats) -> "pd.Series[float]":
        return contrasts.group_table(errors, "pct", overall=True)["mean_pct"]

    errors = dict.fromkeys(variants, rates(screening.errors()))
    if trials["own"].any() or trials["needs_review"].any():
        unreviewed = awaits_review(trials) | trials["status"].eq(NO_WORD)
        for name, dropped in ((WITH_FLAGGED, False), (WITHOUT_FLAGGED, unreviewed)):
            variants[name] = np.where(dropped, np.nan, screening.times(["needs_review", NO_WORD]))
            errors[name] = rates(np.where(dropped, np.nan, screening.errors(["needs_review"])))
    parts = []
    for name, times in variants.items():
        table = contrasts.group_table(times, "ms", overall=True)
        table = table.drop(columns=["transition", "formula"])
        table.insert(3, "variant", name)
        table.insert(4, "trials", np.count_nonzero(~np.isnan(times)))
        parts.append(table.assign(error_pct=errors[name]))
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
