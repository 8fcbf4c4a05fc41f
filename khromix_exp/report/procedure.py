"""The methods paragraph on materials and procedure, from what the sessions stored."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from pydantic import ValidationError

from khromix_exp.analysis.caveats import listed
from khromix_exp.analysis.pool import Summary
from khromix_exp.design.config import TASKS, XXXX, Blocks, Config
from khromix_exp.report.formats import counted

_ANSWERS = {"color": "the colour of the ink", "name": "the word"}


@dataclass(frozen=True)
class Procedure:
    """One design, and how many sessions ran it. `inks` are hex colours by name."""

    sessions: int
    text: str
    inks: dict[str, str]
    card: str


def procedures(sessions: Sequence[Summary]) -> list[Procedure]:
    """Return a paragraph for each config, the commonest first."""
    alike: dict[str, list[Summary]] = defaultdict(list)
    for session in sessions:
        alike[json.dumps(session.info["config"], sort_keys=True)].append(session)
    return [_procedure(own) for own in sorted(alike.values(), key=len, reverse=True)]


def _procedure(sessions: Sequence[Summary]) -> Procedure:
    try:
        config = Config.model_validate(sessions[0].info["config"])
    except ValidationError:
        text = f"This version cannot describe the config of {sessions[0].path}; see session.json."
        return Procedure(len(sessions), text, {}, "")
    runs = [run for session in sessions for run in session.info["runs"]]

    def seen(describe: Callable[[Any], object]) -> str:
        """Return the distinct values over all runs, of which some may not record this."""
        values: dict[str, None] = {}
        for run in runs:
            try:
                values[str(describe(run))] = None
            except (KeyError, TypeError):
                continue
        return " or ".join(list(values)[:4])

    sentences = [
        *_cards(config, seen),
        *_blocks(config, sessions),
        *_trial(config),
        *_answers(config, seen),
    ]
    return Procedure(len(sessions), " ".join(sentences), config.inks, config.display.card)


Seen = Callable[[Callable[[Any], object]], str]


def _cards(config: Config, seen: Seen) -> Iterator[str]:
    cards, display = config.cards, config.display
    if version := seen(lambda run: run["versions"]["khromix"]):
        psychopy = seen(lambda run: run["versions"]["psychopy"])
        yield f"The experiment ran in Khromix {version} with PsychoPy {psychopy}."
    if size := seen(lambda run: "{} x {}".format(*run["screen"]["size_px"])):
        rate = seen(lambda run: f"{run['screen']['refresh_hz']:.0f}")
        yield f"The window measured {size} px{f', at {rate} Hz' if rate else ''}."
    if "False" in seen(lambda run: run["screen"]["vertical_sync"]):
        yield "Vertical sync was missing on at least one screen."
    inks = listed([f"{name} ({color})" for name, color in config.colors.items()], most=12)
    yield (
        f"Each card showed one word in {'capitals' if display.capitals else 'lower case'} on a "
        f"{display.card} face against a {display.background} background. The inks were {inks}."
    )
    if font := seen(lambda run: run["screen"]["font"]):
        yield (
            f"Words were set in bold {font} at {seen(lambda run: run['screen']['word_size_px'])} "
            f"px, on cards {seen(lambda run: run['screen']['card_height_px'])} px high."
        )
    if words := config.neutral_words:
        shown = listed([word.upper() if word == XXXX else f'"{word}"' for word in words], most=24)
        yield f"Neutral COLOR cards showed {'one of ' * (len(words) > 1)}{shown}."
    if cards.neutral_ink in config.inks.keys() - config.colors.keys():
        yield f"Neutral NAME cards were printed in {cards.neutral_ink} ({cards.neutral_ink_color})."
    if cards.pairing == "matched":
        yield "Against contingency learning, each word had one incongruent ink."
    if cards.color_sets:
        sets = " and ".join(f"({', '.join(colors)})" for colors in cards.color_sets)
        yield f"The colour sets {sets} alternated, so that no colour came on two trials in a row."


def _mix(config: Config, blocks: Blocks) -> str:
    shares = {name: share for name, share in config.shares(blocks).items() if share}
    if len(shares) == 1:
        return f"{next(iter(shares))} cards only"
    ratio = ":".join(map(str, shares.values()))
    return f"{listed(list(shares))} cards in the ratio {ratio}"


def _block(config: Config, blocks: Blocks, with_mix: bool) -> str:
    kind = "mixed block" if blocks.task == "mixed" else f"{blocks.task.upper()} block"
    details = [_mix(config, blocks)] * with_mix
    if blocks.gap_ms is not None and len(config.tasks) > 1:
        details.append(f"{blocks.gap_ms} ms from the cue's end to the card")
    aside = f" ({'; '.join(details)})" * bool(details)
    return f"{counted(blocks.repeat, kind)} of {blocks.trials} trials{aside}"


def _blocks(config: Config, sessions: Sequence[Summary]) -> Iterator[str]:
    practice, cards = config.practice, config.cards
    if len(config.tasks) > 1:
        rules = [f"{' or '.join(config.cues.of(t))} asked for {_ANSWERS[t]}" for t in config.tasks]
        yield f"The cue {rules[0]}, and {rules[1]}."
    else:
        yield f"The task was to answer with {_ANSWERS[config.tasks[0]]}."
    mixes = {_mix(config, blocks) for blocks in config.blocks}
    kinds = listed([_block(config, blocks, len(mixes) > 1) for blocks in config.blocks], most=100)
    before = (
        f"After {counted(practice.trials, 'practice trial')} came"
        if practice.trials
        else "There were"
    )
    order = ", in an order counterbalanced across participants" * config.order.counterbalance
    yield f"{before} {kinds}{order}."
    if len(mixes) == 1:
        yield f"Blocks held {mixes.pop()}."
    if practice.trials and practice.criterion:
        yield (
            f"In attended sessions, practice was repeated until {100 * practice.criterion:g}% of "
            f"answers were right, for at most {counted(practice.rounds, 'round')}."
        )
    catches = f", and held {counted(cards.mystery, 'catch trial')}" * bool(cards.mystery)
    yield f"Each block opened with an extra warm-up trial{catches}."
    if any(blocks.task == "mixed" for blocks in config.blocks):
        yield "In mixed blocks the task was unpredictable and switched on half of the trials."
    planned = _planned_cells(config)
    if differing := sum(own.info["complete"] and own.cells != planned for own in sessions):
        yield (
            f"[Edit this: the trials of {counted(differing, 'complete session')} came from a list "
            "whose counts differ from this config's.]"
        )
    elif any(run.get("trial_list") for own in sessions for run in own.info["runs"]):
        yield "[Edit this: some trials came from a list, whose order may not be the config's.]"


def _planned_cells(config: Config) -> Counter[tuple[str, ...]]:
    """Return the counts that a complete session has, unless it ran an edited list."""
    planned: Counter[tuple[str, ...]] = Counter()
    for blocks in config.blocks:
        shares, mixed = config.shares(blocks), blocks.task == "mixed"
        tasks: Sequence[str] = TASKS if mixed else [blocks.task]
        slots = list(product(tasks, ["repeat", "switch"] if mixed else ["pure"]))
        each = blocks.repeat * blocks.trials // len(slots)
        for (task, transition), (name, share) in product(slots, shares.items()):
            planned[task, name, transition] += each * share // sum(shares.values())
    return planned


def _trial(config: Config) -> Iterator[str]:
    timing, cards, steps = config.timing, config.cards, []
    if timing.fixation_ms or timing.jitter_ms:
        longest = f" to {timing.fixation_ms + timing.jitter_ms}" * bool(timing.jitter_ms)
        steps.append(f"a fixation cross for {timing.fixation_ms}{longest} ms")
    if len(config.tasks) > 1:
        steps.append(f"the cue for {timing.cue_ms} ms")
        steps += [f"a blank for {timing.gap_ms} ms"] * bool(timing.gap_ms)
    steps.append(f"the card until the answer or for at most {timing.deadline_ms} ms")
    recording = "700 ms of recording after the answer and " * (config.response.mode == "voice")
    yield f"A trial showed {listed(steps)}, followed by {recording}a pause of {timing.pause_ms} ms."
    if config.display.feedback == "never":
        yield "No feedback was given."
    else:
        when = "on every trial" if config.display.feedback == "always" else "in practice only"
        pause = f", which added {timing.feedback_ms} ms" * bool(timing.feedback_ms)
        yield f"Feedback was given {when}{pause}."
    if cards.values:
        shown = {
            "card": "shown on the card",
            "after": "shown after the answer",
            "never": "never shown",
        }
        values = listed([str(value) for value in dict.fromkeys(cards.values)], most=20)
        yield (
            f"Cards had the values {values}, {shown[cards.show_values]}. A right answer won the "
            "card, and a wrong one forfeited the last card won."
        )


def _answers(config: Config, seen: Seen) -> Iterator[str]:
    if config.response.mode == "keys":
        keys = listed(
            [f"{key} for {color}" for color, key in config.response.keys.items()], most=12
        )
        yield f"Answers were key presses ({keys}), timed from the card's first frame."
    else:
        rate = seen(lambda run: f"{run['microphone']['sample_rate']:g}")
        recogniser = seen(lambda run: f"{run['recogniser']}; model: {run['model']['name']}")
        yield (
            f"Answers were spoken{f', and sampled at {rate} Hz' * bool(rate)}. A speech recogniser"
            f"{f' ({recogniser})' * bool(recogniser)} identified the word, and reaction time ran "
            "from the card's first frame to the onset of the voice in the waveform."
        )
        for color, words in config.synonyms.items():
            yield f"Saying {' or '.join(words)} counted as {color}."
    if config.timing.offset_ms:
        yield f"A measured equipment lag of {config.timing.offset_ms:g} ms was subtracted."
