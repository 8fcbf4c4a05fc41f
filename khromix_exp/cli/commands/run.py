"""`khromix run`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from khromix_exp.cli.options import (
    ConfigArgument,
    ModelOption,
    RecogniserName,
    RecogniserOption,
    SeedOption,
    SessionOption,
)


def run(
    config: ConfigArgument,
    participant: Annotated[str, typer.Option(help="The participant's id.")],
    session: SessionOption = 1,
    out: Annotated[Path, typer.Option(help="The study's data folder.")] = Path("data"),
    seed: SeedOption = None,
    mic: Annotated[
        str | None, typer.Option(help="A microphone's number, or part of its name.")
    ] = None,
    model: ModelOption = None,
    recogniser: RecogniserOption = RecogniserName.VOSK,
    screen: Annotated[int, typer.Option(min=1, help="Which screen shows the cards.")] = 1,
    info: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Record a group, an age or so.")
    ] = None,
    trial_list: Annotated[
        Path | None, typer.Option("--list", help="An edited trial list from `khromix design`.")
    ] = None,
    on_card: Annotated[
        Path | None, typer.Option(help="A Python file whose on_card(trial) runs as cards appear.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with a session that was cut short.")
    ] = False,
    trials: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many trials, practice included.")
    ] = None,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Let a synthetic voice answer.")
    ] = False,
    unattended: Annotated[
        bool, typer.Option("--unattended", help="Wait for no key; skip the spoken check.")
    ] = False,
    photodiode: Annotated[
        bool, typer.Option("--photodiode", help="Light the bottom-left corner with each card.")
    ] = False,
) -> None:
    """Run a session with a participant. Escape stops it, and keeps every answer so far."""
    from khromix_exp.cli.extras import load_hook, parse_info
    from khromix_exp.cli.terminal import follow
    from khromix_exp.design.loading import load_config
    from khromix_exp.design.plan import default_seed
    from khromix_exp.session.equipment import Options
    from khromix_exp.session.launch import Job
    from khromix_exp.speech.opening import open_recogniser
    from khromix_exp.store.identity import Identity
    from khromix_exp.store.layout import check_participant

    participant = check_participant(participant)
    seed = default_seed(participant, session) if seed is None else seed
    identity = Identity(out, participant, session, seed, simulate, parse_info(info or []))
    settings = load_config(config)
    hooks = [load_hook(on_card)] if on_card else []
    options = Options(mic, trials, unattended, photodiode, screen - 1)
    model = model or (Path(settings.response.model) if settings.response.model else None)
    opener = partial(open_recogniser, settings.vocabulary, model, recogniser)
    outcome = follow(Job(settings, identity, options, opener, resume, trial_list), *hooks)
    if outcome.saved:
        folder = identity.folder.path
        print(f'Check flagged answers: khromix review "{folder}"')
        print(f'See the effects:       khromix analyze "{folder}"')
