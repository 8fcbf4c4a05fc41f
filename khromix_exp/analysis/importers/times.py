"""Reaction times in milliseconds, whatever unit they came in."""

import re
from typing import Any, Final

import pandas as pd

from khromix_exp.analysis.importers.cells import Sheet
from khromix_exp.analysis.importers.names import plain
from khromix_exp.analysis.importers.values import numbers
from khromix_exp.errors import KhromixError

# The medians that people can have, in each unit.
_PLAUSIBLE: Final = {"s": (0.05, 20), "ms": (100, 20_000)}
_SAID_BY_NAME: Final = {"ms": r".*(ms|msec|milliseconds)", "s": r".*(sec|secs|seconds)"}
_WORDS: Final = {"s": "seconds", "ms": "milliseconds"}


def read_times(
    sheet: Sheet, cells: "pd.Series[Any]", participants: "pd.Series[Any]", unit: str | None
) -> "pd.Series[float]":
    signed = numbers(sheet, cells)
    times = signed.where(signed.gt(0))
    if times.isna().all():
        return times
    median = times.median()
    likely = next((u for u, (low, high) in _PLAUSIBLE.items() if low <= median <= high), None)
    if unit is None:
        name = plain(str(cells.name))
        said = next((u for u, form in _SAID_BY_NAME.items() if re.fullmatch(form, name)), likely)
        if likely is None or said != likely:
            raise KhromixError(
                f"{sheet.path}: the unit of {cells.name} is unclear, since its median is "
                f"{median:g}. Give --rt-unit s or --rt-unit ms."
            )
        unit = likely
    elif unit != likely:
        sheet.warnings.append(
            f"with --rt-unit {unit} the median time is {median:g} {_WORDS[unit]}. Is that right?"
        )
    medians = times.groupby(participants).median().dropna()
    if medians.max() > 200 * medians.min():
        raise KhromixError(
            f"{sheet.path}: {cells.name} seems to mix seconds and milliseconds. Its median is "
            f"{medians.min():g} for participant {medians.idxmin()} and {medians.max():g} for "
            f"{medians.idxmax()}. Use one unit in a file."
        )
    sheet.notes.append(f"times are in {_WORDS[unit]}")
    # Rounded, so that 0.2 s falls on a limit of 200 ms and not beside it.
    return (signed * 1000).round(6) if unit == "s" else signed
