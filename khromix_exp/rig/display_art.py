"""Drawing a trial's displays, in a window or for a preview."""

from pathlib import Path
from typing import Any

from khromix_exp.design.config import Config
from khromix_exp.design.trial import Display
from khromix_exp.files.pictures import read_picture
from khromix_exp.rig.card_art import CardArt
from khromix_exp.rig.paint import Painter


class DisplayArt:
    def __init__(self, painter: Painter, config: Config) -> None:
        self._painter = painter
        words, capitals = [*config.colors, *config.neutral_words], config.display.capitals
        self.cards = CardArt(painter, words, config.display.card, capitals=capitals)
        self.examples = CardArt(painter, words, config.display.card, (0.0, 0.15), 0.42, capitals)

    def build(self, display: Display) -> list[Any]:
        painter, at, size = self._painter, display.position, display.size
        match display.kind:
            case "card":
                return self.cards.card(display.content, display.color, display.value)
            case "text":
                return [painter.text(display.content, at, size[-1], display.color, bold=True)]
            case "patch":
                return [painter.box(at, (size[0], size[-1]), display.color)]
            case "image":
                picture = read_picture(Path(display.content))
                # A picture keeps its shape: one size is its height, and two are a box to fit in.
                widest = size[0] / picture.width if len(size) > 1 else 1e9
                scale = min(size[-1] / picture.height, widest)
                return [painter.image(picture, at, (scale * picture.width, scale * picture.height))]
