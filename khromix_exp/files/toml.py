"""Parsing TOML, for configs and the game's decks."""

import sys
from pathlib import Path
from typing import Any

from khromix_exp.errors import KhromixError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def parse_toml(text: str, source: Path, advice: str) -> dict[str, Any]:
    """`advice` ends the message if the text is not TOML."""
    try:
        contents: dict[str, Any] = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise KhromixError(f"{source} is not valid TOML: {error}. {advice}".rstrip()) from error
    return contents
