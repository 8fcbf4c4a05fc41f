"""Pictures of trials, drawn with no window."""

from dataclasses import dataclass
from typing import Final, cast

from PIL import Image, ImageDraw

from khromix_exp.design.config import Config
from khromix_exp.design.trial import Display
from khromix_exp.rig.display_art import DisplayArt
from khromix_exp.rig.fonts import Font
from khromix_exp.rig.paint import TEXT_COLOR, Painter, Point
from khromix_exp.rig.typeset import typeset

_SIZE_PX: Final = (1280, 720)
_HEIGHT_PX: Final = _SIZE_PX[1]


@dataclass(frozen=True)
class _Layer:
    picture: Image.Image
    at: Point

    @property
    def corner(self) -> tuple[int, int]:
        return (
            round((_SIZE_PX[0] - self.picture.width) / 2 + self.at[0] * _HEIGHT_PX),
            round((_SIZE_PX[1] - self.picture.height) / 2 - self.at[1] * _HEIGHT_PX),
        )


class _Paper:
    """Has the methods of Painter that displays need."""

    def __init__(self, font: Font) -> None:
        self.font = font

    def text(
        self,
        text: str,
        at: Point,
        height: float,
        color: str = TEXT_COLOR,
        *,
        bold: bool = False,
        turn: float = 0.0,
    ) -> _Layer:
        ink = typeset(text, self.font, height * _HEIGHT_PX, bold=bold, wrap=10 * _HEIGHT_PX)
        return _Layer(ink.image(color).rotate(-turn, expand=True), at)

    def width_of(self, text: _Layer) -> float:
        box = text.picture.getbbox()
        return (box[2] - box[0]) / _HEIGHT_PX if box else 0.0

    def image(self, picture: Image.Image, at: Point, size: Point) -> _Layer:
        return _Layer(picture.resize(_pixels(size), Image.Resampling.LANCZOS), at)

    def box(self, at: Point, size: Point, color: str, radius: float = 0.0) -> _Layer:
        picture = Image.new("RGBA", _pixels(size))
        corners = (0, 0, picture.width - 1, picture.height - 1)
        ImageDraw.Draw(picture).rounded_rectangle(corners, radius * _HEIGHT_PX, color)
        return _Layer(picture, at)


class Preview:
    """Draws on a screen of 16:9."""

    def __init__(self, config: Config, font: Font) -> None:
        self._art = DisplayArt(cast(Painter, _Paper(font)), config)
        self._background = config.display.background

    def picture(self, displays: tuple[Display, ...]) -> Image.Image:
        screen = Image.new("RGB", _SIZE_PX, self._background)
        for layer in (layer for display in displays for layer in self._art.build(display)):
            screen.paste(layer.picture, layer.corner, layer.picture)
        return screen

    def runs_off(self, display: Display) -> bool:
        for layer in self._art.build(display):
            (x, y), (left, top, right, bottom) = layer.corner, layer.picture.getbbox() or (0,) * 4
            if min(x + left, y + top, _SIZE_PX[0] - x - right, _SIZE_PX[1] - y - bottom) < -1:
                return True
        return False


def _pixels(size: Point) -> tuple[int, int]:
    return max(1, round(size[0] * _HEIGHT_PX)), max(1, round(size[1] * _HEIGHT_PX))
