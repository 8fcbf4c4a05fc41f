"""Text, pictures and shapes for a window. Building takes time, so build ahead."""

import math
from typing import Any, Final

from PIL import Image

from khromix_exp.rig.fonts import Font, drawn_form, load_font
from khromix_exp.rig.sprite import Sprite
from khromix_exp.rig.typeset import typeset
from khromix_exp.rig.window import Window

Point = tuple[float, float]

TEXT_COLOR: Final = "#f2f2f2"
FAINT_COLOR: Final = "#b4b8be"


class Painter:
    """Sizes are shares of the screen's height, and colours are hex."""

    def __init__(self, window: Window, font: Font | None = None) -> None:
        from psychopy import visual

        self.window = window
        self.font = font or load_font()
        self._visual = visual

    def text(
        self,
        text: str,
        at: Point,
        height: float,
        color: str = TEXT_COLOR,
        *,
        bold: bool = False,
        wrap: float = 10.0,
        turn: float = 0.0,
    ) -> Sprite:
        """`height` is the size of the font, and `wrap` the greatest width of a line."""
        pixels = self.window.size_px[1]
        # A study's texts are checked before it starts. An odd letter in the name of a device or
        # a folder, shown in a warning, must not end the session.
        codes = {ord(letter): f"<U+{ord(letter):04X}>" for letter in self.font.missing(text)}
        text = drawn_form(text).translate(codes)
        ink = typeset(text, self.font, height * pixels, bold=bold, wrap=wrap * pixels)
        size = (ink.width / pixels, ink.height / pixels)
        return Sprite(self.window, ink.mask, at, size, color, turn)

    def width_of(self, text: Sprite) -> float:
        return text.size[0]

    def height_of(self, text: Sprite) -> float:
        return text.size[1]

    def image(self, picture: Image.Image, at: Point, size: Point) -> Sprite:
        """Return a picture, stretched to `size`."""
        width, height = (max(1, round(side * self.window.size_px[1])) for side in size)
        fitted = picture.convert("RGBA").resize((width, height), Image.Resampling.LANCZOS)
        return Sprite(self.window, fitted, at, size)

    def box(self, at: Point, size: Point, color: str, radius: float = 0.0) -> Any:
        """Return a filled rectangle, with corners rounded to `radius`."""
        outline = []
        for quarter, (x, y) in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
            for step in range(9 if radius else 1):
                angle = (quarter + step / 8) * math.pi / 2
                outline.append(
                    (
                        x * (size[0] / 2 - radius) + radius * math.cos(angle),
                        y * (size[1] / 2 - radius) + radius * math.sin(angle),
                    )
                )
        return self.polygon(outline, color, at, smooth=radius > 0)

    def polygon(self, outline: list[Point], color: str, at: Point, smooth: bool = True) -> Any:
        return self._visual.ShapeStim(
            self.window.win,
            vertices=outline,
            pos=at,
            fillColor=color,
            lineColor=color if smooth else None,
            lineWidth=1,
            interpolate=smooth,
            autoLog=False,
        )
