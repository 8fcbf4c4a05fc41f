"""`khromix analyze`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from khromix_exp.errors import KhromixError

_TRIALS = "Leaving trials out"
_PEOPLE = "Leaving participants out"
_FILES = "Other tools' files"


def _option(panel: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


def analyze(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Sessions, tables of trials (CSV, TSV, xlsx), or folders of either."),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("data/results"),
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Split the results by session, group or the like."),
    ] = None,
    rt_min: Annotated[float, _option(_TRIALS, "MS", "Times at or under this.")] = 200,
    rt_max: Annotated[float | None, _option(_TRIALS, "MS", "Times at or over this.")] = None,
    trim: Annotated[
        str | None, _option(_TRIALS, "RULE", "Outliers in a person's own cell: sd:2.5 or mad:3.")
    ] = None,
    skip_first: Annotated[int, _option(_TRIALS, "N", "Trials numbered up to N in each block.")] = 0,
    drop_after_error: Annotated[
        str | None,
        _option(
            _TRIALS,
            "mixed|all",
            "The trial after an error, in these blocks. Our own sessions always have: mixed.",
        ),
    ] = None,
    raw: Annotated[
        bool,
        typer.Option(
            "--raw", help="Keep every correct answer outside practice.", rich_help_panel=_TRIALS
        ),
    ] = False,
    min_accuracy: Annotated[
        float, _option(_PEOPLE, "SHARE", "Those with a lower share correct, such as 0.8.")
    ] = 0,
    min_trials: Annotated[int, _option(_PEOPLE, "N", "Those with fewer trials in any cell.")] = 0,
    exclude: Annotated[list[str] | None, _option(_PEOPLE, "ID", "This participant.")] = None,
    column: Annotated[
        list[str] | None, _option(_FILES, "NAME=THEIRS", "Which of their columns is one of ours.")
    ] = None,
    label: Annotated[
        list[str] | None, _option(_FILES, "THEIRS=OURS", "What a code means, as in 2=incongruent.")
    ] = None,
    rt_unit: Annotated[str | None, _option(_FILES, "s|ms", "Overrides the unit found.")] = None,
    sheet: Annotated[str | None, _option(_FILES, "NAME", "The sheet of a workbook.")] = None,
) -> None:
    """Compute Stroop effects and switch costs, and write tables and report.html."""
    from khromix_exp.analysis import saving
    from khromix_exp.api import analysis as api
    from khromix_exp.cli import summary

    saving.check_out(out, paths)
    # The library checks these two, for scripts as well.
    choices: dict[str, Any] = {"drop_after_error": drop_after_error, "rt_unit": rt_unit}
    analysis = api.analyze(
        paths,
        rt_min=rt_min,
        rt_max=rt_max,
        raw=raw,
        trim=trim,
        skip_first=skip_first,
        min_accuracy=min_accuracy,
        min_trials=min_trials,
        exclude=exclude or (),
        by=by or (),
        columns={ours.lower(): theirs for ours, theirs in _pairs("--column", column or [])},
        labels={theirs: ours.lower() for theirs, ours in _pairs("--label", label or [])},
        sheet=sheet,
        **choices,
    )
    analysis.save(out)
    print("\n".join(analysis.reading))
    summary.print_counts(analysis)
    summary.print_points(analysis)
    summary.print_effects(analysis)
    summary.print_saved(out)


def _pairs(flag: str, texts: list[str]) -> list[tuple[str, str]]:
    """Split at the = beside our own word, since theirs may hold one."""
    pairs: dict[str, str] = {}
    for text in texts:
        left, _, right = text.partition("=") if flag == "--column" else text.rpartition("=")
        left, right = left.strip(), right.strip()
        if not left or not right:
            example = "rt_ms=key_resp.rt" if flag == "--column" else "2=incongruent"
            raise KhromixError(f"{flag} {text} needs two names, as in {flag} {example}.")
        if pairs.setdefault(left, right) != right:
            raise KhromixError(f"{flag} gives {left} twice, as {pairs[left]} and {right}.")
    return list(pairs.items())
