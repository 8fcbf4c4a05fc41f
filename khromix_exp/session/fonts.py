"""Making sure that all that a study shows can be drawn."""

from khromix_exp.design.config import Config
from khromix_exp.design.items import item_trial
from khromix_exp.design.table import place
from khromix_exp.errors import KhromixError
from khromix_exp.rig.fonts import Font, load_font
from khromix_exp.session.texts import everything_shown

_MOST_FAULTS = 20


def study_font(config: Config) -> Font:
    font, items = load_font(config.display.font, config.language), item_texts(config)
    if faults := [
        f"{where}: {fault}" for text, where in items.items() if (fault := font.fault(text))
    ]:
        raise KhromixError("\n".join(faults[:_MOST_FAULTS]))
    font.check([*everything_shown(config), *items])
    return font


def item_texts(config: Config) -> dict[str, str]:
    """Return each text of the stimuli, with the first place where it comes."""
    if not (stimuli := config.stimuli):
        return dict.fromkeys(config.card_words, "the config")
    texts: dict[str, str] = {}
    for row in range(1, len(stimuli.items) + 1):
        trial = item_trial(config, stimuli, row)
        for text in (trial.cue, *(d.content for d in trial.displays if d.kind == "text")):
            if text:
                texts.setdefault(text, place(stimuli, row))
    return texts
