"""Reading review logs row by row, with every cell kept as text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from khromix_exp.errors import KhromixError
from khromix_exp.files.text import read_rows

Row = dict[str, str]
_Model = TypeVar("_Model", bound=BaseModel)


def text_rows(path: Path, required: Sequence[str], *, appended: bool = False) -> dict[int, Row]:
    """Return the rows by line number, even after a spreadsheet saved them."""
    table = read_rows(path, required[0], appended=appended)
    if missing := [name for name in required if name not in table.columns]:
        raise KhromixError(f"{path} lacks the column {', '.join(missing)}.")
    # Where commas separate the cells, "1,234" could be a thousand or a decimal.
    if table.delimiter != ",":
        for row in table.rows.values():
            row["rt_ms"] = row["rt_ms"].replace(",", ".")
    return table.rows


def parse_row(model: type[_Model], row: Row, path: Path, line: int) -> _Model:
    try:
        return model.model_validate(row)
    except ValidationError as error:
        raise KhromixError(f"{path}, line {line}: {explain(error)}") from error


def explain(error: ValidationError) -> str:
    """Name the field, its value and what is allowed."""
    first = error.errors()[0]
    rule = re.sub(r"^(Value error, |Input should be )|, unable to .*", "", first["msg"])
    if not first["loc"]:
        return f"{rule}."
    return f"{first['loc'][-1]} is {first['input']!r}. Allowed: {rule}."
