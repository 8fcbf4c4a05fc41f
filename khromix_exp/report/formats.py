"""Numbers as papers print them."""

from typing import Final

import pandas as pd

NOTHING: Final = "-"


def number(value: float, places: int = 1) -> str:
    if pd.isna(value):
        return NOTHING
    return f"{round(value, places) + 0.0:.{places}f}"  # adding 0.0 turns -0.0 into 0.0


def interval(low: float, high: float, places: int = 1) -> str:
    return NOTHING if pd.isna(low) else f"[{number(low, places)}, {number(high, places)}]"


def p_value(p: float) -> str:
    return "<.001" if p < 0.001 else number(p, 3).removeprefix("0")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def leading(table: pd.DataFrame, first_own: str) -> list[str]:
    """Return a result's --by columns, which stand before its own."""
    columns = list(table.columns)
    return columns[: columns.index(first_own)]
