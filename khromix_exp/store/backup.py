"""Keeping trials.csv level with its backup, whatever a spreadsheet or a crash did to it."""

import re
import warnings

from khromix_exp.errors import KhromixError
from khromix_exp.files import durable
from khromix_exp.store.layout import SessionFolder, spare_name


def mirror(folder: SessionFolder) -> None:
    """Add to trials.csv what only the backup has. An altered file is set aside first."""
    truth = folder.backup.read_bytes()
    present = folder.trials.read_bytes() if folder.trials.exists() else None
    if present is not None and truth.startswith(present):
        durable.append(folder.trials, truth[len(present) :])
        return
    if present is not None:
        spare = spare_name(folder.trials, "altered")
        folder.trials.rename(spare)
        warnings.warn(
            f"Another program changed {folder.trials}. It was restored from {folder.backup.name}, "
            f"and the changed file is kept as {spare.name}.",
            stacklevel=2,
        )
    durable.replace(folder.trials, truth)


def repair(folder: SessionFolder, header: bytes) -> None:
    """Make both files whole and equal before a resume, or refuse if that would be a guess."""
    present = folder.trials.read_bytes() if folder.trials.exists() else b""
    backup = folder.backup.read_bytes() if folder.backup.exists() else b""
    truth = backup[: backup.rfind(b"\n") + 1]
    while truth.count(b'"') % 2:  # It was torn at a line break inside a cell.
        truth = truth[: truth.rfind(b"\n", 0, -1) + 1]
    if not truth.startswith(header):
        cause = f"{folder.backup.name} is missing or damaged"
    elif _rows(present) > _rows(truth):
        cause = f"it has more rows than {folder.backup.name}"
    else:
        if truth != backup:
            durable.replace(spare_name(folder.backup, "torn"), backup)
            durable.replace(folder.backup, truth)
        mirror(folder)
        return
    raise KhromixError(
        f"Cannot resume: {folder.trials} cannot be checked, because {cause}. Restore both files "
        "from one copy of the session, or run the rest as a new --session. Nothing was changed."
    )


def _rows(content: bytes) -> int:
    """Count the lines that hold a number, as every trial does, however they were saved."""
    lines = content.replace(b"\0", b"").splitlines()
    return sum(bool(re.search(b"[0-9]", line)) for line in lines)
