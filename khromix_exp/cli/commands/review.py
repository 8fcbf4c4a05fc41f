"""`khromix review`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from khromix_exp.cli.output import print_table


def review(
    path: Annotated[
        Path, typer.Argument(help="A session folder, a folder above some, or a transcribe result.")
    ],
    rater: Annotated[str, typer.Option(help="Whose decisions these are.")] = "unnamed",
    sample: Annotated[
        str, typer.Option(help="Add this share of the unflagged trials, such as 10%.")
    ] = "0%",
    settle: Annotated[
        bool, typer.Option("--settle", help="Decide the trials on which raters disagree.")
    ] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print progress and agreement; open no page.")
    ] = False,
    channel: Annotated[
        int | None, typer.Option(min=1, help="The channel that transcribe was given, if any.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Check and correct answers by ear and eye, on a page that only this computer can open."""
    from khromix_exp.web.review import agreement, launch
    from khromix_exp.web.review.queue import ReviewQueue, check_rater
    from khromix_exp.web.review.sampling import parse_share
    from khromix_exp.web.review.transcripts import reviewed_table_path

    rater, share = check_rater(rater), parse_share(sample)
    batches = launch.open_batches(path, channel)
    if any(batch.simulated for batch in batches):
        print("SIMULATED DATA: a synthetic voice, not a person.")
    if faults := sum(batch.left_out for batch in batches):
        print(f"Left out, as faults or mystery cards: {faults}.")
    if not summary:
        queue = ReviewQueue(batches, rater, share, settle)
        if queue.groups:
            counts = ", ".join(f"{n} {group}" for group, n in Counter(queue.groups).items())
            print(f"Rater: {rater}. Trials: {counts}.")
            launch.serve(queue, port, browser)
        else:
            print("There is nothing to settle." if settle else "There is nothing to listen to.")

    print(f"\n{launch.progress(batches)}")
    if rows := agreement.agreement_table(batches):
        print_table(agreement.COLUMNS, rows, text_columns=2)
    for batch in batches:
        batch.after_decision()
        if batch.log.path.exists():
            print(f"Decisions: {batch.log.path}")
            if not batch.is_session:
                print(f"Reviewed table: {reviewed_table_path(path)}")
