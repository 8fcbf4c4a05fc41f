"""Turning a row of a study's table into a trial."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final, cast

from khromix_exp.cards.answers import accepted
from khromix_exp.design.config import CONGRUENCIES, Config, Congruency
from khromix_exp.design.fields import check_answer
from khromix_exp.design.letters import as_typed
from khromix_exp.design.stimuli import KINDS, Show, Stimuli
from khromix_exp.design.templates import RowError, fill, number
from khromix_exp.design.trial import Display, Trial

MEANINGFUL: Final = ("word", "ink", "congruency", "task")

_SIZES: Final = {"text": 0.09, "image": 0.4, "patch": 0.3}
_LONGEST_TEXT: Final = 300


def item_trial(config: Config, stimuli: Stimuli, row: int) -> Trial:
    """`row` counts from 1. Raises RowError."""
    item = stimuli.items[row - 1]
    congruency = item.get("congruency", "").lower()
    if congruency not in ("", *CONGRUENCIES):
        raise RowError(
            f"congruency is {item['congruency']!r}. Allowed: {', '.join(CONGRUENCIES)} or empty. "
            "For other levels, give the column another name"
        )
    displays = [_display(config, stimuli, show, item) for show in stimuli.show]
    if not any(displays):
        raise RowError("there is nothing to show")
    return Trial(
        task=item.get("task") or {"ink": "color", "word": "name"}.get(stimuli.answer, "item"),
        cue=fill(stimuli.cue, item) or None,
        word=item.get("word", ""),
        ink=item.get("ink", ""),
        congruency=cast(Congruency, congruency) or None,
        expected=_expected(config, stimuli.answer, item[stimuli.answer]),
        table_row=row,
        invited="|".join(map(config.meaning, accepted(as_typed(item.get(stimuli.distractor, "")))))
        or None,
        displays=tuple(filter(None, displays)),
        item=item,
    )


def picture_path(stimuli: Stimuli, name: str) -> Path:
    """A picture is looked for from the config's folder, and then from the table's."""
    name = name.replace("\\", "/")
    paths = [Path(folder) / name for folder in (stimuli.folder, Path(stimuli.table).parent)]
    return next((path for path in paths if path.is_file()), paths[0])


def _expected(config: Config, column: str, text: str) -> str:
    try:
        answers = [check_answer(answer) for answer in accepted(text) or [""]]
    except ValueError as error:
        raise RowError(f"the answer in {column} is {text!r}; it {error}") from None
    return "|".join(dict.fromkeys(map(config.meaning, answers)))


def _display(
    config: Config, stimuli: Stimuli, show: Show, item: Mapping[str, str]
) -> Display | None:
    """Return None where the row leaves the display empty."""
    kind: Any = next(kind for kind in KINDS if getattr(show, kind) is not None)
    if not (content := fill(getattr(show, kind), item).strip()):
        return None
    if len(content) > _LONGEST_TEXT:
        raise RowError(f"a display has {len(content)} characters. The limit is {_LONGEST_TEXT}")
    color = ""
    if kind == "image":
        content = str(picture_path(stimuli, content))
    elif kind == "patch":
        content, color = "", _color(config, content)
    else:
        color = _color(config, fill(show.color, item))
    x, y = show.position
    duration = show.duration_ms if fill(show.duration_ms, item) else "0"
    return Display(
        kind,
        content,
        color,
        tuple(number("size", size, item, 0.002, 2) for size in show.size) or (_SIZES[kind],),
        (number("position", x, item, -1.2, 1.2), number("position", y, item, -0.5, 0.5)),
        number("start_ms", show.start_ms, item, -10_000, config.timing.deadline_ms - 1),
        number("duration_ms", duration, item, 0, 20_000),
        show.until == "voice",
    )


def _color(config: Config, text: str) -> str:
    color = text.strip().lower()
    known = {config.cards.neutral_ink: config.cards.neutral_ink_color, **config.colors}
    if color not in known and not re.fullmatch("#[0-9a-f]{6}", color):
        raise RowError(
            f"the colour {text!r} is not in [colors] ({', '.join(config.colors)}), and is not hex "
            'such as "#ff3030"'
        )
    return known.get(color, color)
