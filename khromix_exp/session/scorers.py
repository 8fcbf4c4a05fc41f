"""Choosing what hears a session's words and times its onsets, live or when rescoring."""

from pathlib import Path
from typing import Final

from khromix_exp.design.config import Config
from khromix_exp.rig.voice import clip_names
from khromix_exp.speech.opening import open_recogniser
from khromix_exp.speech.recogniser import Recogniser
from khromix_exp.store.layout import SessionFolder

CALIBRATION: Final = "calibration.json"


def stand_ins(config: Config) -> list[str]:
    """Return the words that the synthetic voice has no clip of."""
    return [word for word, clip in clip_names(config.card_words).items() if word != clip]


def session_recogniser(
    config: Config,
    name: str,
    model: Path | None,
    folder: SessionFolder | None,
    *,
    simulated: bool,
    rescoring: bool = False,
    fall_back: bool = False,
) -> Recogniser:
    """`folder` is the session's, if it exists already."""
    foreign = stand_ins(config) or config.language != "en"
    if simulated and foreign and name in ("vosk", "pocketsphinx"):
        clips = sorted(set(clip_names(config.card_words).values()))
        return open_recogniser(clips, model, name, fall_back=fall_back)
    model = model or (Path(config.response.model) if config.response.model else None)
    distractors = [word for word in config.vocabulary if config.meaning(word) not in config.answers]
    return open_recogniser(
        config.vocabulary,
        model,
        name,
        distractors=distractors,
        language=config.language,
        fall_back=fall_back,
    )


def calibration_file(
    config: Config, given: Path | None, folder: SessionFolder | None
) -> Path | None:
    """A stored session keeps a copy of the calibration that it began with, or had none."""
    if given or folder is None:
        return given or (Path(config.response.calibration) if config.response.calibration else None)
    return folder.path / CALIBRATION if (folder.path / CALIBRATION).is_file() else None
