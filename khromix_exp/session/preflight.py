"""Finding, with no participant and no window, what would stop or spoil a session."""

from functools import cache
from textwrap import shorten
from typing import Final

from khromix_exp.cards.answers import accepted
from khromix_exp.design.config import Config
from khromix_exp.design.items import item_trial
from khromix_exp.design.language import language_notes
from khromix_exp.design.letters import as_typed
from khromix_exp.design.table import place
from khromix_exp.errors import KhromixError
from khromix_exp.rig.fonts import Font
from khromix_exp.rig.markers import SerialOutput
from khromix_exp.rig.preview import Preview
from khromix_exp.session.scorers import calibration_file, distractors, session_recogniser
from khromix_exp.speech import models
from khromix_exp.speech.detector import open_detector
from khromix_exp.speech.lexicon import sound_alikes, vocabulary_warnings

_MOST_TAUGHT: Final = 16


def study_notes(config: Config, recogniser: str) -> list[str]:
    """Return what the researcher should know, though the study can run."""
    notes = language_notes(config.language, config.answers, config.texts)
    if config.by_voice:
        notes += vocabulary_warnings(
            config.vocabulary, distractors(config), recogniser, config.language
        )
    if config.by_voice and recogniser == "examples" and len(config.answers) > _MOST_TAUGHT:
        notes.append(
            f"The microphone check will ask for each of {len(config.answers)} answers three times, "
            "which is slow and shows them all beforehand. Consider the recogniser vosk or none."
        )
    return notes


def check_study(config: Config, font: Font) -> list[str]:
    """Raise what `run` would, as far as this computer can tell. Return the notes."""
    name = config.response.recogniser
    notes = [*study_notes(config, name), *_size_notes(config, font)]
    open_detector(calibration_file(config, None, None))
    if config.by_voice and name in ("vosk", "pocketsphinx"):
        notes += _check_words(config, name)
    if port := config.markers.serial:
        try:
            SerialOutput(port, config.markers.baud, 0).close()
        except KhromixError as error:
            notes.append(str(error))
    return notes


def _check_words(config: Config, name: str) -> list[str]:
    chosen = config.response.model or models.chosen_folder(None)
    if name == "vosk" and not (chosen or models.ready_folder(config.language)):
        return [
            "The speech model is not on this computer yet, so the answers were not checked "
            f"against it. Run `{models.download_command(config.language)}`, or set "
            'response.recogniser = "examples", which needs none.'
        ]
    try:
        known = session_recogniser(config, name, None, None, simulated=False).vocabulary
    except KhromixError as error:
        raise KhromixError("\n".join([str(error), *_rows_named(config, str(error))])) from error
    alike = sound_alikes(config.vocabulary, distractors(config))
    unknown = ", ".join(repr(w) for w in distractors(config) if w not in known and w not in alike)
    note = (
        f"The speech model does not know these distractors: {shorten(unknown, 200)}. One that is "
        "said aloud is heard as another word or as none."
    )
    return [note] if unknown else []


def _rows_named(config: Config, message: str) -> list[str]:
    """Return the first row of each answer that a message quotes."""
    rows: dict[str, str] = {}
    if stimuli := config.stimuli:
        for row, item in enumerate(stimuli.items, 1):
            for answer in accepted(as_typed(item[stimuli.answer])):
                if any(repr(word) in message for word in (answer, *answer.split())):
                    rows.setdefault(answer, f"  {place(stimuli, row)}: {answer!r}")
    return list(rows.values())


def _size_notes(config: Config, font: Font) -> list[str]:
    if not (stimuli := config.stimuli):
        return []
    runs_off = cache(Preview(config, font).runs_off)
    rows = [
        row
        for row in range(1, len(stimuli.items) + 1)
        if any(map(runs_off, item_trial(config, stimuli, row).displays))
    ]
    more = f" So do those of {len(rows) - 1} more rows." * (len(rows) > 1)
    return [f"{place(stimuli, row)}: a display runs off a 16:9 screen.{more}" for row in rows[:1]]
