"""The effects that lead the report."""

from typing import Any, Final

import pandas as pd

from khromix_exp.analysis.effects import ALL
from khromix_exp.analysis.results import Results
from khromix_exp.report import formats

_MAIN: Final = ("stroop", "switch_cost", "mixing_cost")
_PARTS: Final = ("interference", "facilitation")
_MOST_HEADLINES: Final = 60


def main_effects(results: Results) -> pd.DataFrame:
    """Return a study's own effects, or else the usual ones."""
    effects = results.effects[results.effects["transition"].eq(ALL) & results.effects["n"].gt(0)]
    chosen = effects["effect"].isin(results.design.effects)
    stored = any(session.info["config"].get("effects") for session in results.dataset.sessions)
    if not (stored and chosen.any()):
        chosen |= effects["effect"].isin(_MAIN)
    if len(effects[chosen][["task", "effect"]].drop_duplicates()) < 2 - bool(
        results.design.effects
    ):
        chosen |= effects["effect"].isin(_PARTS)
    return effects[chosen]


def headlines(results: Results) -> list[dict[str, Any]]:
    """Return a card for each main effect in each group. An effect's groups stand side by side."""
    results = results.split
    effects = main_effects(results)
    effects = effects.iloc[
        effects.groupby(["task", "effect"], sort=False).ngroup().argsort(kind="stable")
    ]
    cards = []
    for row in effects.head(_MOST_HEADLINES).to_dict("records"):
        interval = formats.interval(row["ci_low_ms"], row["ci_high_ms"], 0)
        tests = [
            f"95% CI {interval}, dz = {row['dz']:.2f}",
            f"t({row['n'] - 1}) = {row['t']:.2f}, {formats.stated('p', formats.p_value(row['p']))}",
        ]
        where = [row["task"].upper(), results.group_name(row["group_number"])]
        cards.append(
            {
                "where": ", ".join(filter(None, where)),
                "name": formats.capital(results.label(row["task"], row["effect"])),
                "size": formats.number(row["mean_ms"], 0),
                "formula": row["formula"],
                "tests": tests if pd.notna(row["t"]) else [],
                "caution": formats.capital(row["caution"]),
            }
        )
    return cards
