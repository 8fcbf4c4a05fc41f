"""`khromix transcribe`."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Final

import typer

from khromix_exp.cli.options import ModelOption, RecogniserName, RecogniserOption
from khromix_exp.cli.output import progress_bar, warn
from khromix_exp.errors import KhromixError

_MOST_WARNINGS: Final = 10


def transcribe(
    recordings: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A folder of WAV, FLAC, OGG or MP3 files, or one file."),
    ],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    words: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,...",
            help="The possible answers. Without them only onsets are found, in any language.",
        ),
    ] = None,
    textgrids: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write Praat TextGrids there.")
    ] = None,
    channel: Annotated[
        int | None, typer.Option(min=1, help="The voice's channel, 1 being left. Default: a mix.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Files at a time. Default: one a core.")
    ] = None,
    model: ModelOption = None,
    recogniser: RecogniserOption = RecogniserName.VOSK,
    force: Annotated[bool, typer.Option("--force", help="Replace earlier results.")] = False,
) -> None:
    """Find the word and the voice's onset in each recording, timed from the file's start."""
    from khromix_exp.speech.opening import open_recogniser
    from khromix_exp.transcribe.batch import transcribe_all, usable_cores
    from khromix_exp.transcribe.recordings import find_recordings, transcribe_file
    from khromix_exp.transcribe.result import open_result, partial_path
    from khromix_exp.transcribe.textgrid import TextGridFolder

    vocabulary = None if words is None else _vocabulary(words)
    folder = recordings.parent if recordings.is_file() else recordings
    names = [recordings.name] if recordings.is_file() else find_recordings(folder)
    grids = TextGridFolder(textgrids, names) if textgrids else None
    _check_outputs(out, map(grids.path, names) if grids else [], force)
    engine = open_recogniser(vocabulary, model, recogniser) if vocabulary else None

    transcripts = transcribe_all(
        (folder / name for name in names),
        lambda path: transcribe_file(path, engine, channel),
        jobs or usable_cores(),
    )
    statuses: Counter[str] = Counter()
    flagged = 0
    try:
        with (
            open_result(out, folder, engine.name if engine else "none") as add_row,
            progress_bar() as bar,
        ):
            shown = bar.track(transcripts, len(names), description="Scoring")
            for found, name in zip(shown, names, strict=True):
                add_row(found)
                if grids:
                    grids.write(name, found)
                statuses[found.verdict.status] += 1
                flagged += bool(found.verdict.reasons)
                if found.problem and statuses["fault"] <= _MOST_WARNINGS:
                    warn(f"{found.path} was not scored: {found.problem}.")
    except KeyboardInterrupt:
        print(f"Stopped. The rows so far are in {partial_path(out)}.", file=sys.stderr)
        raise
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    print(f"Wrote {out}: {counts}." + (f" TextGrids are in {textgrids}." if grids else ""))
    if flagged:
        print(
            f"Flagged for review: {flagged} of {len(names)}. Open the result with `khromix review`."
        )


def _vocabulary(words: str) -> list[str]:
    listed = re.split(r"[,;\n]", unicodedata.normalize("NFC", words).lower())
    vocabulary = list(dict.fromkeys(word.strip() for word in listed if word.strip()))
    if not vocabulary or any(len(word.split()) > 1 for word in vocabulary):
        raise KhromixError(
            f"--words is {words!r}, but must be single words with commas between, such as "
            "red,green,blue. Leave it out to find onsets only."
        )
    return vocabulary


def _check_outputs(out: Path, textgrids: Iterable[Path], force: bool) -> None:
    if out.is_dir() or out.suffix.lower() not in (".csv", ".txt", ""):
        raise KhromixError(f"--out is {out}, but must name a CSV file, such as result.csv.")
    if force:
        return
    if out.is_file() and out.stat().st_size:
        raise KhromixError(f"{out} exists. Choose another --out, or add --force.")
    if taken := next((path for path in textgrids if path.exists()), None):
        raise KhromixError(f"{taken} exists. Choose another --textgrids, or add --force.")
