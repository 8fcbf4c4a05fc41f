"""Settings that are each valid, but do not fit together."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Final

from khromix_exp.cards.answers import accepted
from khromix_exp.design.config import Config
from khromix_exp.design.items import MEANINGFUL
from khromix_exp.design.stimuli import Stimuli
from khromix_exp.design.table import RESERVED, count, table_faults
from khromix_exp.design.templates import matches
from khromix_exp.files.text import plain_name

MOST_TRIALS: Final = 10_000


_FOR_TABLES: Final = {
    "blocks": ("where", "shuffle", "warmup"),
    "order": ("max_run",),
    "practice": ("where",),
}
_FOR_CARDS: Final = {
    "blocks": ("task", "trials", "congruent", "incongruent", "neutral"),
    "cards": (
        "congruent",
        "incongruent",
        "neutral",
        "neutral_words",
        "pairing",
        "color_sets",
        "mystery",
    ),
    "cues": ("color", "name"),
}


def conflicts(config: Config) -> list[str]:
    if config.stimuli:
        own = table_faults(config, config.stimuli) or list(_size(config, config.stimuli))
    else:
        own = [*_words(config), *_color_sets(config), *_blocks(config)]
    columns = {
        *RESERVED,
        *MEANINGFUL,
        *map(plain_name, config.stimuli.columns if config.stimuli else ()),
    }
    own += [
        f"info.{name} is a column's name. Choose another" for name in config.info if name in columns
    ]
    return own or [*_synonyms(config), *_keys(config)]


def idle_settings(settings: Mapping[str, Any]) -> Iterator[str]:
    """Name what a config, as typed, sets and its kind of study would ignore."""
    table = bool(settings.get("stimuli"))
    for section, keys in (_FOR_CARDS if table else _FOR_TABLES).items():
        entries = settings.get(section, {})
        for entry in entries if isinstance(entries, list) else [entries]:
            for key in (key for key in keys if key in entry):
                kind = (
                    "Khromix cards; a table's rows and counts do that"
                    if table
                    else "a [stimuli] table"
                )
                yield f"{section}.{key} is only for a study of {kind}"


def _size(config: Config, stimuli: Stimuli) -> Iterator[str]:
    for group in config.order.groups or [""]:
        total = sum(
            blocks.repeat * count(item)
            for blocks in config.blocks
            for item in stimuli.items
            if matches(item, blocks.where, group)
        )
        if total > MOST_TRIALS:
            yield f"blocks add up to {total} trials; the limit is {MOST_TRIALS}"


def _synonyms(config: Config) -> Iterator[str]:
    for answer in sorted(config.synonyms.keys() - set(config.answers)):
        yield f"synonyms.{answer} is not one of the answers ({', '.join(config.answers)})"
    for word, times in Counter(config.vocabulary).items():
        if times > 1:
            yield (
                f"{word!r} comes more than once among the answers, synonyms, cards.neutral_ink and "
                "cards.neutral_words; each word may have one meaning"
            )


def _words(config: Config) -> Iterator[str]:
    colors, cards = ", ".join(config.colors), config.cards
    if cards.neutral_ink in config.colors and config.has_neutral("name"):
        yield f"cards.neutral_ink = {cards.neutral_ink!r} must not be an answer ({colors})"
    seen = {config.display.card: "display.card"}
    for name, color in config.inks.items():
        if seen.setdefault(color, name) != name:
            yield f"{seen[color]} and {name} are both {color}; they must differ"
    cues = [cue.lower() for cue in (*config.cues.color, *config.cues.name)]
    if len(set(cues)) < len(cues):
        yield f"cues has {cues}; they must all differ"


def _color_sets(config: Config) -> Iterator[str]:
    sets = config.cards.color_sets
    if sets and not (
        len(sets) == 2
        and len(sets[0]) == len(sets[1]) >= 2
        and sorted(sets[0] + sets[1]) == sorted(config.colors)
    ):
        yield (
            f"cards.color_sets = {[list(colors) for colors in sets]} must split the colors "
            f"({', '.join(config.colors)}) into two sets of one size, at least 2"
        )


def _blocks(config: Config) -> Iterator[str]:
    for number, blocks in enumerate(config.blocks, 1):
        name, shares = f"blocks[{number}]", config.shares(blocks)
        if not any(shares.values()):
            yield f"{name}: congruent, incongruent and neutral are all 0; one must be above 0"
            continue
        unit = config.block_unit(blocks)
        if blocks.trials % unit:
            below = blocks.trials // unit * unit
            nearest = " or ".join(str(count) for count in (below, below + unit) if count)
            yield (
                f"{name}.trials = {blocks.trials} cannot be balanced. It must be a multiple of "
                f"{unit}, such as {nearest}"
            )
        if config.cards.pairing == "matched" and shares["congruent"] != shares["incongruent"]:
            yield (
                f"{name} has congruent = {shares['congruent']} and incongruent = "
                f'{shares["incongruent"]}; cards.pairing = "matched" needs them equal'
            )
        if config.cards.mystery > blocks.trials:
            yield f"cards.mystery = {config.cards.mystery} is above {name}.trials = {blocks.trials}"
    total = sum(blocks.trials * blocks.repeat for blocks in config.blocks)
    if total > MOST_TRIALS:
        yield f"blocks add up to {total} trials; the limit is {MOST_TRIALS}"


def _keys(config: Config) -> Iterator[str]:
    keys, stimuli = config.response.keys, config.stimuli
    keyed = [blocks for blocks in config.blocks if config.mode(blocks) == "keys"]
    needed = [[color] for color in config.colors]
    if stimuli:
        groups = config.order.groups or [""]
        needed = [
            accepted(item[stimuli.answer])
            for item in stimuli.items
            if any(matches(item, blocks.where, group) for blocks in keyed for group in groups)
        ]
    complete = all(keys.keys() & answers for answers in needed)
    if keyed and not (complete and len(set(keys.values())) == len(keys)):
        names = ", ".join(dict.fromkeys(answers[0] for answers in needed))
        yield f"response.keys = {keys} must give each of the answers ({names}) a key of its own"
    for number, blocks in enumerate(config.blocks, 1):
        if blocks in keyed and blocks.wait_for_key in keys.values():
            yield f"blocks[{number}].wait_for_key must not be the key of an answer"
