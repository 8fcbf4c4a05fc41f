"""Keeping a spreadsheet from running a cell's text as a formula."""

import re
from typing import Final

_STARTS: Final = ("=", "+", "-", "@")
_START_OF_NO_NUMBER: Final = re.compile(r"[=+\-@\t\r](?!\d*[.,]?\d*$)")


def guarded(cell: str, prefix: str = "'") -> str:
    """For names and words. A path takes the prefix ./ instead, and so still finds its file."""
    return prefix + cell if cell.startswith(_STARTS) else cell


def guarded_unless_number(cell: str) -> str:
    """For columns whose text may be a number, such as a card's value of -1."""
    return f"'{cell}" if _START_OF_NO_NUMBER.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_STARTS) else cell
