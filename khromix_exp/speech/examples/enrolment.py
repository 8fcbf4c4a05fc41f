"""Collecting a speaker's examples: which answer to ask for next, and which takes to keep."""

from collections.abc import Sequence
from typing import Final

from khromix_exp.speech.examples.takes import Flaw, Take

TAKES: Final = 3


class Enrolment:
    """Asks in rounds, because takes said in a row are more alike than answers in a task."""

    def __init__(self, words: Sequence[str], takes: int = TAKES) -> None:
        self.examples: dict[str, list[Take]] = {word: [] for word in words}
        self._takes = takes

    @property
    def wanted(self) -> str | None:
        """The word to ask for now, or None when all have their takes."""
        lacking = [word for word, takes in self.examples.items() if len(takes) < self._takes]
        return min(lacking, key=lambda word: len(self.examples[word]), default=None)

    def offer(self, word: str, take: Take) -> Flaw | None:
        """Keep a take, or say why the word must be said again."""
        if not take.flaw:
            self.examples[word].append(take)
        return take.flaw
