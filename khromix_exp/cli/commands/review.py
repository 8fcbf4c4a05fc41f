"""`khromix review`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from khromix_exp.cli.output import print_table
from khromix_exp.errors import KhromixError


def review(
    path: Annotated[
        Path, typer.Argument(help="A session folder, a folder above some, or a transcribe result.")
    ],
    rater: Annotated[
        str | None, typer.Option(help="Whose decisions these are. Default: unnamed.")
    ] = None,
    sample: Annotated[
        str | None,
        typer.Option(
            help="Add this share of the unflagged trials, such as 10%. Default: the rater's last."
        ),
    ] = None,
    settle: Annotated[
        bool, typer.Option("--settle", help="Decide the trials on which raters disagree.")
    ] = False,
    mark: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Place N varied onsets with the machine's mark hidden, for `khromix calibrate`.",
        ),
    ] = None,
    onsets_only: Annotated[
        bool,
        typer.Option("--onsets-only", help="Ask for no words, in a result made without --words."),
    ] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print progress and agreement; open no page.")
    ] = False,
    channel: Annotated[
        int | None, typer.Option(min=1, help="Default: the channel that transcribe was given.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Check and correct answers by ear and eye, on a page that only this computer can open."""
    from khromix_exp.store.transcript_files import reviewed_table_path
    from khromix_exp.web.review import agreement, launch
    from khromix_exp.web.review.queue import ReviewQueue, check_rater
    from khromix_exp.web.review.sampling import parse_share
    from khromix_exp.web.review.workload import Workload, in_words, progress

    if mark and (settle or sample):
        raise KhromixError("--mark chooses its own trials. Leave out --settle and --sample.")
    name = check_rater("unnamed" if rater is None else rater)
    share = None if sample is None else parse_share(sample)
    workload = Workload(share, settle, mark or 0, onsets_only)
    batches = launch.open_batches(path, channel)
    if any(batch.simulated for batch in batches):
        print("SIMULATED DATA: a synthetic voice, not a person.")
    if faults := sum(batch.left_out for batch in batches):
        print(f"Left out, as faults or mystery cards: {faults}.")
    if not summary:
        queue = ReviewQueue(batches, name, share, settle, workload.marks, onsets_only)
        if queue.trials:
            print(f"Rater: {name}. Trials: {in_words(Counter(queue.groups))}.")
            launch.serve(queue, port, browser)
        else:
            print("There is nothing to settle." if settle else "There is nothing to listen to.")

    print("", *progress(batches, workload, rater and name), sep="\n")
    if rows := agreement.agreement_table(batches, share):
        print_table(agreement.COLUMNS, rows, text_columns=2)
    for batch in batches:
        batch.after_decision()
        if batch.log.path.exists():
            print(f"Decisions: {batch.log.path}")
            if not batch.is_session:
                print(f"Reviewed table: {reviewed_table_path(path)}")
    if mark:
        print(f"Next: khromix calibrate {path} --out lab.json")
