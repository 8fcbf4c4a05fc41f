"""Dealing colours, values and cues evenly over the cells of a design."""

import random
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

from khromix_exp.cards.scoring import MYSTERY, CardValue
from khromix_exp.design.config import Config, Congruency
from khromix_exp.design.sequence import Slot
from khromix_exp.design.trial import Display, Trial

T = TypeVar("T")


def card_trial(
    config: Config, task: str, word: str, ink: str, value: CardValue | None = None
) -> Trial:
    """Any answer wins a mystery card."""
    expected, ignored = (ink, word) if task == "color" else (word, ink)
    congruency: Congruency = (
        "congruent" if word == ink else "incongruent" if ignored in config.colors else "neutral"
    )
    color = config.colors.get(ink, config.cards.neutral_ink_color)
    shown = value if config.cards.show_values == "card" else None
    return Trial(
        task=task,
        word=word,
        ink=ink,
        congruency=None if word == MYSTERY else congruency,
        card_value=value,
        expected=None if word == MYSTERY else expected,
        invited=None if word in (MYSTERY, ink) else ignored,
        displays=(Display("card", word, color, value=shown),),
    )


def color_sets(config: Config) -> tuple[tuple[str, ...], ...]:
    return config.cards.color_sets or (tuple(config.colors),)


def matched_inks(config: Config, rng: random.Random) -> dict[str, str]:
    """Give each word one other ink of its set, and each ink to one word."""
    inks: dict[str, str] = {}
    for colors in color_sets(config):
        ring = rng.sample(colors, len(colors))
        inks.update(zip(ring, ring[1:] + ring[:1], strict=True))
    return inks


class Dealer:
    """Draws from shuffled bags that refill when empty, so counts in a bag differ by at most 1."""

    def __init__(self, config: Config, matched: dict[str, str], rng: random.Random) -> None:
        self._config, self._matched, self._rng = config, matched, rng
        self._bags: dict[Hashable, list[Any]] = {}
        self._words: dict[Slot, list[str]] = {}
        self._dealt: Counter[Hashable] = Counter()
        self._rings = [rng.sample(colors, len(colors)) for colors in color_sets(config)]

    def deal(self, slot: Slot, congruency: Congruency) -> Trial:
        cards = self._config.cards
        if cards.pairing == "matched" and congruency != "neutral":
            word = self._matched_word(slot, congruency)
            ink = word if congruency == "congruent" else self._matched[word]
        else:
            answer = self.draw(("answer", slot, congruency), self._colors(slot))
            options = self._distractors(slot, congruency, answer)
            distractor = options[self._turn(slot.task, congruency, answer) % len(options)]
            word, ink = (distractor, answer) if slot.task == "color" else (answer, distractor)
        cell = ("value", slot.task, slot.transition, congruency)
        value = self.draw(cell, cards.values) if cards.values else None
        return card_trial(self._config, slot.task, word, ink, value)

    def cue(self, slot: Slot, congruency: Congruency, previous: str | None) -> str:
        """With two cues for a task, half of its repeats keep the cue, in every cell."""
        cues = self._config.cues.of(slot.task)
        key = (slot.task, slot.transition, congruency)
        if previous not in cues:
            return self.draw(("cue", key), cues)
        step = self.draw(("cue step", key), range(len(cues)))
        return cues[(cues.index(previous) + step) % len(cues)]

    def draw(self, key: Hashable, contents: Sequence[T]) -> T:
        bag: list[T] = self._bags.setdefault(key, [])
        if not bag:
            bag.extend(self._rng.sample(contents, len(contents)))
        return bag.pop()

    def _colors(self, slot: Slot) -> list[str]:
        return self._rings[slot.color_set]

    def _distractors(self, slot: Slot, congruency: Congruency, answer: str) -> Sequence[str]:
        """Each answer starts at another option, so that distractors are spread evenly too."""
        cards, ring = self._config.cards, self._colors(slot)
        place = ring.index(answer)
        if congruency == "congruent":
            return [answer]
        if congruency == "incongruent":
            return ring[place + 1 :] + ring[:place]
        if slot.task == "name":
            return [cards.neutral_ink]
        words = cards.neutral_words[slot.color_set :: len(self._rings)] or cards.neutral_words
        return words[place % len(words) :] + words[: place % len(words)]

    def _turn(self, *key: Hashable) -> int:
        """Return how often this was asked before."""
        self._dealt[key] += 1
        return self._dealt[key] - 1

    def _matched_word(self, slot: Slot, congruency: Congruency) -> str:
        # Congruent and incongruent cards follow one list of words, so their counts are equal.
        words, place = self._words.setdefault(slot, []), self._turn(slot, congruency)
        if place == len(words):
            words.append(self.draw(("word", slot), self._colors(slot)))
        return words[place]
