"""`khromix model`."""

import typer

from khromix_exp.cli.options import ModelOption
from khromix_exp.errors import KhromixError
from khromix_exp.speech import models

model = typer.Typer()


@model.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    """List, download and verify speech models."""
    if context.invoked_subcommand is None:
        list_models()


@model.command("list")
def list_models() -> None:
    """Show the models that this computer can use."""
    english = models.ENGLISH
    if chosen := models.chosen_folder(None):
        state = "sessions use it" if chosen.is_dir() else "there is no such folder"
        print(f"{chosen}: chosen by {models.MODEL_VARIABLE}; {state}")
    if models.is_intact(english):
        print(f"{english.name}: ready in {english.folder}")
    else:
        state = "damaged" if english.folder.exists() else "not downloaded"
        print(f"{english.name}: {state}; run `khromix model download`")
    print("pocketsphinx: built in; `run` uses it only with --recogniser pocketsphinx")


@model.command()
def download() -> None:
    """Download the English Vosk model and check its SHA-256."""
    from khromix_exp.speech.opening import english_model

    print(f"{models.ENGLISH.name} is ready in {english_model()}")


@model.command()
def verify(model: ModelOption = None) -> None:
    """Check that the model which a session would use is whole and loads."""
    from khromix_exp.speech.vosk_recogniser import VoskRecogniser

    chosen = models.chosen_folder(model)
    if chosen is None and not models.is_intact(models.ENGLISH):
        raise KhromixError(
            f"The model in {models.ENGLISH.folder} is missing or damaged. "
            "Run `khromix model download`."
        )
    folder = chosen or models.ENGLISH.folder
    fingerprint = VoskRecogniser(folder, []).model["sha256"]
    checked = "has no published hash to check" if chosen else "matches its download"
    print(f"{folder} loads, and {checked}. Fingerprint: {fingerprint}")
