"""How English words sound, from the dictionary and word counts that come with PocketSphinx."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, product
from pathlib import Path
from typing import Final

import pocketsphinx

from khromix_exp.files.narrow import narrow_name
from khromix_exp.speech.models import is_english
from khromix_exp.speech.phones import PHONES, VOWELS

# The log probability, in PocketSphinx's units, of a word said about four times in a million.
_RAREST: Final = -125_000
_NASALS: Final = ("M", "N", "NG")
_MOST_NEIGHBOURS: Final = 30


class Lexicon:
    """The English words that sound the same as `vocabulary` or nearly so, and the sounds of all
    those and of `decoys`.
    """

    def __init__(self, vocabulary: Sequence[str], decoys: Sequence[str] = ()) -> None:
        entries = _dictionary()
        spoken = {word: _pronunciations(word, entries) for word in vocabulary}
        near = {
            word: {edit for sounds in ways for edit in _near(sounds.split())}
            for word, ways in spoken.items()
        }
        wanted = set().union(*near.values())
        spellings: dict[str, list[str]] = {}
        for key, sounds in entries.items():
            if sounds in wanted:
                spellings.setdefault(sounds, []).append(key.partition("(")[0])

        def spelt(ways: Iterable[str]) -> set[str]:
            return {word for sounds in ways for word in spellings.get(sounds, ())}

        self.sounds = {word: tuple(ways[0].split()) for word, ways in spoken.items() if ways}
        self.homophones = {word: spelt(ways) | {word} for word, ways in spoken.items()}
        with narrow_name(_folder()) as folder:
            counts = pocketsphinx.NGramModel.readfile(f"{folder}/en-us.lm.bin")
        self.neighbours: list[str] = []
        for word, edits in near.items():
            # Room noise before a word passes for an f or th, so "fellow" would take "yellow".
            others = spelt(edit for edit in edits if not edit.startswith(("F ", "TH ")))
            others -= self.homophones[word]
            ranked = sorted((-counts.prob([other]), other) for other in others if other.isalpha())
            common = [other for rarity, other in ranked if -rarity > _RAREST]
            self.neighbours += common[:_MOST_NEIGHBOURS]
        known = [word for word in (*decoys, *self.neighbours) if word in entries]
        self.all_sounds = {word: tuple(entries[word].split()) for word in known} | self.sounds


def sound_alikes(vocabulary: Sequence[str], distractors: Sequence[str]) -> dict[str, str]:
    """Return the distractors that can be said just like an answer, each with that answer."""
    entries = _dictionary() if distractors else {}
    answers = {
        sounds: word
        for word in reversed(vocabulary)
        if word not in distractors
        for sounds in _pronunciations(word, entries)
    }
    return {
        word: answers[sounds]
        for word in distractors
        for sounds in reversed(_pronunciations(word, entries))
        if sounds in answers
    }


def lacking(words: Sequence[str]) -> list[str]:
    """Return the words that the dictionary does not have."""
    entries = _dictionary() if words else {}
    return [word for word in words if not _pronunciations(word, entries)]


def vocabulary_warnings(
    vocabulary: Sequence[str], distractors: Sequence[str], recogniser: str, language: str
) -> list[str]:
    """Say which of a study's words cannot be heard as themselves. It needs no Vosk model."""
    if recogniser != "pocketsphinx" and not (recogniser == "vosk" and is_english(language)):
        return []
    return [
        f"The distractor {word!r} sounds like the answer {answer!r}, so saying it counts as "
        f"{answer!r}."
        for word, answer in sound_alikes(vocabulary, distractors).items()
    ]


def _folder() -> Path:
    return Path(pocketsphinx.get_model_path()) / "en-us"


def _dictionary() -> dict[str, str]:
    lines = (_folder() / "cmudict-en-us.dict").read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)


def _pronunciations(text: str, entries: dict[str, str]) -> list[str]:
    """Return the ways to say one word or several: none, if the dictionary lacks any of them."""
    # A word's further pronunciations are listed as "word(2)".
    words = [
        [entries[key] for key in (word, f"{word}(2)", f"{word}(3)") if key in entries]
        for word in text.lower().split()
    ]
    return [" ".join(way) for way in product(*words)]


def _near(sounds: list[str]) -> Iterator[str]:
    """Yield `sounds` with any one phone added, dropped or changed, and with a cluster in front."""
    rhyme = list(dropwhile(lambda phone: phone not in VOWELS, sounds))
    for first, second in product(PHONES - VOWELS, "LRW"):
        yield " ".join([first, second, *rhyme])
        if rhyme and rhyme[-1] in _NASALS:
            yield from (" ".join([first, second, *rhyme[:-1], nasal]) for nasal in _NASALS)
    for place in range(len(sounds) + 1):
        for fresh in ([], *([phone] for phone in PHONES)):
            yield " ".join(sounds[:place] + fresh + sounds[place:])
            yield " ".join(sounds[:place] + fresh + sounds[place + 1 :])
