"""Drawing a Khromix card."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any, Final

from khromix_exp.cards.scoring import MYSTERY, CardValue, value_label
from khromix_exp.design.letters import in_capitals, in_small_letters
from khromix_exp.rig.paint import FAINT_COLOR, Painter, Point

CARD_SIZE: Final = (0.5, 0.7)

_BORDER: Final = 0.014
_BORDER_COLOR: Final = "#d9d6cf"
_WORD_HEIGHT: Final = 0.09
_WORD_WIDTH: Final = 0.42
_MARK_HEIGHT: Final = 0.25
_VALUE_HEIGHT: Final = 0.06
_VALUE_AT: Final = (-0.175, 0.28)


class CardArt:
    """Cards centred on `at`. All words get one size: the largest at which the longest fits."""

    def __init__(
        self,
        painter: Painter,
        words: Iterable[str],
        face_color: str,
        at: Point = (0.0, 0.0),
        scale: float = 1.0,
        capitals: bool = True,
    ) -> None:
        case = in_capitals if capitals else in_small_letters
        self._case = partial(case, language=painter.font.language)
        self._painter, self._at, self._scale = painter, at, scale
        samples = [painter.text(self._case(word), at, _WORD_HEIGHT, bold=True) for word in words]
        fit = _WORD_WIDTH / max([_WORD_WIDTH, *map(painter.width_of, samples)])
        self.word_height = _WORD_HEIGHT * fit * scale
        width, height = CARD_SIZE[0] * scale, CARD_SIZE[1] * scale
        edge = 2 * _BORDER * scale
        self.blank = [
            painter.box(at, (width, height), _BORDER_COLOR, 0.036 * scale),
            painter.box(at, (width - edge, height - edge), face_color, 0.024 * scale),
        ]
        self._word = lru_cache(None)(self._build_word)
        self._corners = lru_cache(None)(self._build_corners)

    def card(self, word: str, color: str, value: CardValue | None) -> list[Any]:
        return [*self.blank, self._word(word, color), *self._corners(value)]

    def _build_word(self, word: str, color: str) -> Any:
        if word == MYSTERY:
            return self._painter.text("?", self._at, _MARK_HEIGHT * self._scale, color, bold=True)
        return self._painter.text(self._case(word), self._at, self.word_height, color, bold=True)

    def _build_corners(self, value: CardValue | None) -> list[Any]:
        if value is None:
            return []
        label = value_label(value)
        x, y = _VALUE_AT[0] * self._scale, _VALUE_AT[1] * self._scale
        height = _VALUE_HEIGHT * self._scale * min(1.0, 3 / len(label))
        return [
            self._painter.text(
                label,
                (self._at[0] + side * x, self._at[1] + side * y),
                height,
                FAINT_COLOR,
                bold=True,
                turn=turn,
            )
            for side, turn in ((1, 0), (-1, 180))
        ]
