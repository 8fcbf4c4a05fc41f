"""What the text in a cell means: labels, truth and numbers."""

import re
from collections.abc import Callable
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.importers.cells import Sheet

MISSING: Final = frozenset(
    ["", "na", "n/a", "#n/a", "nan", "<na>", "none", "null", "undefined", ".", "-", "--", "[]"]
)
_YES: Final = "1 1.0 1,0 1.00 1,00 true t yes y wahr ja vrai oui verdadero waar"
_NO: Final = "0 0.0 0,0 0.00 0,00 false f no n falsch nein faux non falso onwaar"
TRUTH: Final = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
LABELS: Final = {
    "congruency": {
        "congruent": "con cong congr c compatible comp kongruent congruente match",
        "incongruent": "inc incon incong incongr i ic incompatible incomp inkongruent "
        "incongruente mismatch",
        "neutral": "neu neut n neutre neutro control",
        "mystery": "catch",
    },
    "transition": {
        "repeat": "rep repetition stay noswitch no-switch no_switch nonswitch non-switch",
        "switch": "sw swi shift",
        "pure": "single",
        "first": "start",
    },
    "correct": {
        "correct": f"{_YES} right hit richtig korrekt",
        "error": f"{_NO} incorrect wrong miss missed timeout",
    },
}

_EXPONENT: Final = r"([eE][+-]?\d{1,3})?"
_NUMBER: Final = {
    ".": re.compile(rf"[+-]?(([1-9]\d{{0,2}}(,\d{{3}})+|\d+)(\.\d*)?|\.\d+){_EXPONENT}"),
    ",": re.compile(rf"[+-]?(([1-9]\d{{0,2}}(\.\d{{3}})+|\d+)(,\d*)?|,\d+){_EXPONENT}"),
}
# Spaces or apostrophes between thousands, and the list that PsychoPy makes of several presses.
_DECORATION: Final = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))|^\[|(, .*)?\]$")


def each(cells: "pd.Series[Any]", convert: Callable[[str], Any], dtype: Any = None) -> Any:
    """Return a Series of converted cells, converting each distinct value once."""
    codes, values = pd.factorize(cells)
    converted = pd.Series([convert(value) for value in values.tolist()], dtype=dtype)
    return pd.Series(converted.array.take(codes), cells.index, name=cells.name)


def distinct(cells: "pd.Series[Any]") -> list[str]:
    return list(cells.unique().tolist())


def flag(cells: "pd.Series[Any]") -> Any:
    return each(cells, lambda cell: TRUTH.get(cell.lower(), False), int)


def filled(cells: "pd.Series[Any]") -> "pd.Series[bool]":
    result: pd.Series[bool] = each(cells, lambda cell: cell.lower() not in MISSING, bool)
    return result


def lower(cells: "pd.Series[Any]") -> Any:
    """Return the cells in lower case, with None for the empty ones."""
    return each(cells, lambda cell: None if cell.lower() in MISSING else cell.lower())


def vocabulary(column: str) -> dict[str, str]:
    """Return what each spelling in one of our columns means."""
    return {word: ours for ours, words in LABELS[column].items() for word in (ours, *words.split())}


def numbers(sheet: Sheet, cells: "pd.Series[Any]") -> "pd.Series[float]":
    """Read a column with one decimal mark throughout, a point or a comma."""
    codes, values = pd.factorize(cells)
    texts = values.tolist()
    if _is_plain(texts):
        return pd.Series(
            np.array([float(t or "nan") for t in texts])[codes], cells.index, name=cells.name
        )
    texts = [
        "" if text.lower() in MISSING else _DECORATION.sub("", text).replace("\u2212", "-")
        for text in texts
    ]
    fits = {
        mark: np.array([not text or bool(form.fullmatch(text)) for text in texts], dtype=bool)
        for mark, form in _NUMBER.items()
        if mark == "." or any("," in text or "." in text for text in texts)
    }
    marks = [mark for mark, fit in fits.items() if fit.all()]
    if not marks:
        best = max(fits.values(), key=lambda fit: int(fit[codes].sum()))
        raise sheet.refuse(
            cells[~best[codes]],
            "Allowed: a number with the same decimal mark as the rest of the column, or empty.",
        )
    mark = marks[0] if len(marks) == 1 else _likelier_mark(sheet, cells, texts)
    other = "," if mark == "." else "."
    if mark == "," and any(mark in text for text in texts):
        sheet.notes.append(f"{cells.name}: decimal commas")
    if any(other in text for text in texts):
        sheet.notes.append(f"{cells.name}: {other!r} separates thousands")
    read = np.array([float(t.replace(other, "").replace(mark, ".") or "nan") for t in texts])
    if np.isinf(read).any():
        raise sheet.refuse(cells[np.isinf(read)[codes]], "That number is too large.")
    return pd.Series(read[codes], cells.index, name=cells.name)


def _is_plain(texts: list[str]) -> bool:
    """Say quickly whether all are digits and a point that cannot be one between thousands."""
    lines = "".join(f"{text}\n" for text in texts)
    return not re.search(r"[^0-9.\n]|\.(?![0-9]+\n)|[0-9]{300}", lines) and bool(
        lines.count("\n") == len(texts) and re.search(r"\.(?![0-9]{3}\n)", lines)
    )


def _likelier_mark(sheet: Sheet, cells: "pd.Series[Any]", texts: list[str]) -> str:
    """Decide whether 1,234 is a thousand, when three digits follow every mark."""
    used = [mark for mark in ".," if any(mark in text for text in texts)]
    if len(used) > 1:
        raise sheet.refuse(
            cells[each(cells, lambda cell: "," in cell, bool)],
            "Other cells have a point, so either could be the decimal mark. Use one throughout.",
        )
    bare = [float(text) for text in texts if text.isdecimal() and float(text)]
    heads = [text.partition(used[0])[0].lstrip("+-") for text in texts if used[0] in text]
    # Beside 856, 1,234 is the next thousand. Beside 856,125 or 2, it has decimals.
    thousands = bool(bare) and np.median(bare) >= 100 and max(map(len, heads)) < 3
    return ".,".replace(used[0], "") if thousands else used[0]
