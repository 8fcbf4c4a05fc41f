"""Choosing a recogniser."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from khromix_exp.speech import models
from khromix_exp.speech.downloads import model_for
from khromix_exp.speech.examples.folder import read_examples
from khromix_exp.speech.examples.recogniser import ExamplesRecogniser
from khromix_exp.speech.lexicon import lacking, sound_alikes
from khromix_exp.speech.recogniser import NoRecogniser, Recogniser


def english_model() -> Path:
    return model_for("en")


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
    say so, if the English model cannot be had.
    """
    if name == "none":
        return NoRecogniser()
    if name == "examples":
        return _from_examples(examples) if examples else ExamplesRecogniser()
    english = models.is_english(language)
    # Left out, such a distractor is heard as the answer that it sounds like.
    alike = sound_alikes(vocabulary, distractors) if english or name != "vosk" else {}
    vocabulary = [word for word in vocabulary if word not in alike]
    if name == "vosk":
        from khromix_exp.speech.vosk_recogniser import VoskRecogniser

        try:
            folder = models.chosen_folder(model)
            folder = folder or (english_model() if english else model_for(language))
            return VoskRecogniser(folder, vocabulary, distractors)
        except models.ModelUnavailableError as error:
            if not (fall_back and english):
                raise
            instead = "Using PocketSphinx instead of Vosk this time. It is less reliable."
            warnings.warn(f"{error}\n{instead}", stacklevel=2)
    from khromix_exp.speech.sphinx_recogniser import SphinxRecogniser

    unknown = lacking(distractors)
    return SphinxRecogniser([word for word in vocabulary if word not in unknown])


def _from_examples(folder: Path) -> ExamplesRecogniser:
    recogniser = ExamplesRecogniser(read_examples(folder))
    for one, other in recogniser.alike():
        warnings.warn(
            f"The examples of {one!r} and {other!r} in {folder} sound alike. Review those answers.",
            stacklevel=3,
        )
    return recogniser
