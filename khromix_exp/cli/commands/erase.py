"""`khromix erase`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from khromix_exp.errors import KhromixError


def erase(
    participant: Annotated[str, typer.Argument(help="The participant's id.")],
    out: Annotated[Path, typer.Option(help="The study's data folder.")] = Path("data"),
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Remove all of one participant's sessions and recordings, for good."""
    from khromix_exp.store.identity import lock_participant
    from khromix_exp.store.layout import SessionFolder, check_participant, participant_folder

    participant = check_participant(participant)
    folder = participant_folder(out, participant)
    if not folder.is_dir():
        raise KhromixError(f"There is no {folder}. Check the id, and name the study with --out.")
    with lock_participant(out, participant):
        sessions, recordings = SessionFolder.find(folder), list(folder.rglob("*.flac"))
        print(f"{folder} holds {len(sessions)} sessions and {len(recordings)} recordings.")
        if not (yes or typer.confirm("Erase them? This cannot be undone")):
            raise KhromixError("Nothing was erased.")
        try:
            shutil.rmtree(folder)
        except OSError as error:
            raise KhromixError(f"{folder} was not wholly erased: {error}") from error
    print(
        f"Erased {folder}. Results, exports, backups and synced copies made earlier may still "
        "hold this participant: make or delete those too."
    )
