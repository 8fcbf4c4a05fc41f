"""`khromix demo`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from khromix_exp.cli.options import ModelOption, RecogniserName, RecogniserOption

_PARTICIPANT = "simulated"


def demo(
    out: Annotated[Path, typer.Option(help="Where the session and its results go.")] = Path(
        "data/demo"
    ),
    seed: Annotated[int, typer.Option(min=0, help="Fixes the cards and the answers.")] = 1,
    model: ModelOption = None,
    recogniser: RecogniserOption = RecogniserName.VOSK,
) -> None:
    """Watch a simulated participant speak through a short session, and see its Stroop effect."""
    from khromix_exp.analysis.saving import check_out
    from khromix_exp.api.analysis import analyze
    from khromix_exp.cli.summary import print_counts, print_points, print_recovery, print_saved
    from khromix_exp.cli.terminal import follow
    from khromix_exp.design.loading import load_config
    from khromix_exp.session.equipment import Options
    from khromix_exp.session.launch import Job
    from khromix_exp.speech.opening import open_recogniser
    from khromix_exp.store.identity import Identity
    from khromix_exp.store.layout import SessionFolder

    check_out(out / "results")
    session = SessionFolder.next_session(out, _PARTICIPANT)
    identity = Identity(out, _PARTICIPANT, session, seed, simulated=True)
    config = load_config("demo")
    opener = partial(open_recogniser, config.vocabulary, model, recogniser, fall_back=True)
    outcome = follow(Job(config, identity, Options(), opener))
    if outcome.saved < outcome.planned:
        return
    analysis = analyze(identity.folder.path)
    analysis.save(out / "results")
    print_counts(analysis)
    print_points(analysis)
    print_recovery(analysis, outcome.spoken)
    print_saved(out / "results")
