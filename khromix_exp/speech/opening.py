"""Choosing a recogniser, and fetching its model in sight of the user."""

import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from khromix_exp.speech import models
from khromix_exp.speech.examples.folder import read_examples
from khromix_exp.speech.examples.recogniser import ExamplesRecogniser
from khromix_exp.speech.lexicon import sound_alikes
from khromix_exp.speech.recogniser import NoRecogniser, Recogniser


class _DownloadBar:
    def __init__(self, progress: Progress) -> None:
        self.total = 0
        self._progress = progress
        self._task = progress.add_task("", total=None, visible=False)

    def update(self, amount: int) -> None:
        self._progress.update(self._task, advance=amount, total=self.total or None, visible=True)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.refresh()


def english_model() -> Path:
    """Return the folder of the default model, after downloading it if it is absent or damaged."""
    if models.is_intact(models.ENGLISH):
        return models.ENGLISH.folder
    print(f"Downloading the speech model {models.ENGLISH.name} (41 MB).", file=sys.stderr)
    columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        return models.download(models.ENGLISH, _DownloadBar(progress))


def open_recogniser(
    vocabulary: Sequence[str],
    model: Path | None,
    name: str = "vosk",
    *,
    distractors: Sequence[str] = (),
    language: str = "en",
    examples: Path | None = None,
    fall_back: bool = False,
) -> Recogniser:
    """Open `vosk`, `pocketsphinx`, `examples` or `none`.

    A model must know all of `vocabulary` but the `distractors` in it. `examples` is a folder of
    takes; with none, that recogniser has yet to learn. With `fall_back`, use PocketSphinx, and
    say so, if the default model cannot be had.
    """
    if name == "none":
        return NoRecogniser()
    if name == "examples":
        return ExamplesRecogniser(read_examples(examples) if examples else None)
    alike = sound_alikes(vocabulary, distractors) if distractors and language == "en" else {}
    vocabulary = [word for word in vocabulary if word not in alike]
    if name == "vosk":
        from khromix_exp.speech.vosk_recogniser import VoskRecogniser

        try:
            return VoskRecogniser(models.chosen_folder(model) or english_model(), vocabulary)
        except models.ModelUnavailableError as error:
            if not fall_back:
                raise
            instead = "Using PocketSphinx instead of Vosk this time. It is less reliable."
            warnings.warn(f"{error}\n{instead}", stacklevel=2)
    from khromix_exp.speech.sphinx_recogniser import SphinxRecogniser

    return SphinxRecogniser(vocabulary)
