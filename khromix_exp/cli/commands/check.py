"""`khromix check`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from khromix_exp.errors import KhromixError


def check(
    mic: Annotated[str | None, typer.Option(help="Part of a microphone's name.")] = None,
    screen: Annotated[int, typer.Option(min=1, help="Which screen to test.")] = 1,
    round_trip: Annotated[
        bool, typer.Option("--round-trip", help="Also time chirps from a loudspeaker.")
    ] = False,
    speaker: Annotated[
        str | None, typer.Option(help="Part of that loudspeaker's name, if not the default.")
    ] = None,
    photodiode: Annotated[
        bool,
        typer.Option("--photodiode", help="Also flash the screen, to measure offset_ms."),
    ] = False,
    seconds: Annotated[int, typer.Option(min=5, max=600, help="How long to test.")] = 10,
    out: Annotated[Path, typer.Option(help="The folder for the report.")] = Path("data/checks"),
) -> None:
    """Test this screen, microphone and room, and save the verdict."""
    from khromix_exp.check.findings import VERDICTS, overall, save
    from khromix_exp.check.run_checks import Plan, run_checks
    from khromix_exp.rig.window import EscapeError

    print(f"Please keep quiet: listening for {seconds} s. Escape stops.\n", flush=True)
    try:
        findings = run_checks(Plan(seconds, mic, round_trip, speaker, photodiode, screen))
    except (EscapeError, KeyboardInterrupt):
        raise KhromixError("The check was stopped. Nothing was saved.") from None
    for finding in findings:
        head = f"{finding.grade.upper():8}{finding.test:13}"
        lines = [line for part in finding.text.split("\n") for line in textwrap.wrap(part, 78)]
        print(head + f"\n{'':{len(head)}}".join(lines))
    verdict = overall(findings)
    print(f"\nVerdict: {VERDICTS[verdict]}", flush=True)
    print(f"Saved in {save(findings, out)}")
    if verdict == "fail":
        raise typer.Exit(1)
