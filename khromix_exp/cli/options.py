"""Arguments that several commands share."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer


class RecogniserName(str, Enum):
    VOSK = "vosk"
    POCKETSPHINX = "pocketsphinx"
    EXAMPLES = "examples"
    NONE = "none"


ConfigArgument = Annotated[
    str,
    typer.Argument(metavar="CONFIG", help="A TOML file, or a preset: `khromix new` lists them."),
]
SessionOption = Annotated[int, typer.Option(min=1, max=9999, help="The session's number.")]
SeedOption = Annotated[
    int | None,
    typer.Option(
        min=0, help="Fixes the trial list. By default it follows participant and session."
    ),
]
ModelOption = Annotated[
    Path | None,
    typer.Option(help="A Vosk model's folder. Default: KHROMIX_VOSK_MODEL, or the English model."),
]
RecogniserOption = Annotated[
    RecogniserName, typer.Option(help="PocketSphinx needs no download, but is less reliable.")
]
SessionRecogniserOption = Annotated[
    RecogniserName | None,
    typer.Option(help="What hears the words. Default: the session's or the config's, or vosk."),
]
CalibrationOption = Annotated[
    Path | None, typer.Option(help="Time onsets with this file from `khromix calibrate`.")
]
