"""scorings/N.csv and N.json: one rescoring, and what made it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from khromix_exp.files import durable
from khromix_exp.store.formats import Format
from khromix_exp.store.identity import saving
from khromix_exp.store.layout import SessionFolder


def write_scoring(
    folder: SessionFolder,
    format_: Format,
    rows: Sequence[Mapping[str, Any]],
    made_by: Mapping[str, Any],
) -> Path:
    """Add a scoring. It appears whole or not at all, and no earlier one is touched."""
    path, columns = folder.next_scoring, ("trial_id", *format_.scoring)
    cells = [[None if row[name] != row[name] else row[name] for name in columns] for row in rows]
    with saving(path.parent):
        path.parent.mkdir(exist_ok=True)
        durable.replace(path.with_suffix(".json"), durable.json_bytes(made_by))
        durable.replace(path, durable.csv_lines([columns, *cells]))
    return path
