"""What the console keeps on this computer, since a lab's folder may be shared between several."""

import hashlib
import os
from pathlib import Path

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from khromix_exp.errors import trying_to
from khromix_exp.files import durable


class Choices(BaseModel):
    """`screen` counts from 1. In a rehearsal a synthetic voice answers."""

    model_config = ConfigDict(extra="ignore", frozen=True)

    study: str = ""
    mic: str = ""
    screen: int = Field(default=1, ge=1, le=99)
    photodiode: bool = False
    unattended: bool = False
    rehearsal: bool = False
    rater: str = ""


def private_folder(lab: Path) -> Path:
    """Return this user's own folder for the console of a lab folder."""
    key = hashlib.sha256(os.fsencode(lab.resolve())).hexdigest()[:16]
    folder = Path(platformdirs.user_state_dir("khromix", False)) / "lab" / key
    with trying_to("make", folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def recall(private: Path) -> Choices:
    try:
        return Choices.model_validate_json((private / "choices.json").read_bytes())
    except (OSError, ValidationError):
        return Choices()


def remember(private: Path, choices: Choices) -> None:
    # A rehearsal that was left on must not be taken for tomorrow's real session.
    content = choices.model_dump_json(exclude={"rehearsal"})
    with trying_to("save in", private):
        durable.replace(private / "choices.json", content.encode())
