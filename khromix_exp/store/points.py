"""Points for each block."""

from collections import defaultdict
from typing import Any, Final

import pandas as pd

from khromix_exp.cards.scoring import block_points

POINTS_COLUMNS: Final = ["participant", "session", "block", "points", "perfect_points"]


def points_rows(trials: pd.DataFrame) -> list[tuple[Any, ...]]:
    """Return a row of POINTS_COLUMNS for each block that was played for points."""
    played = trials[[*POINTS_COLUMNS[:3], "card_value", "correct"]]
    played = played[trials["practice"].eq(0) & trials["card_value"].notna()]
    outcomes = [None if own < 0 else bool(own) for own in played["correct"].fillna(-1).tolist()]
    blocks: dict[tuple[Any, ...], list[tuple[str, bool | None]]] = defaultdict(list)
    keys = zip(*(played[name].tolist() for name in POINTS_COLUMNS[:3]), strict=True)
    for key, value, outcome in zip(keys, played["card_value"].tolist(), outcomes, strict=True):
        blocks[key].append((value, outcome))
    return [(*key, *block_points(plays)) for key, plays in blocks.items()]
