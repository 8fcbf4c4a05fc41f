"""The game's window: cached text and shapes, on a stage that fits any screen."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Final

from khromix_exp.rig.paint import FAINT_COLOR, TEXT_COLOR, Painter, Point
from khromix_exp.rig.window import Window

Picture = list[Any]

BACKGROUND: Final = "#10151b"
FELT: Final = "#1b2d33"
PANEL: Final = "#232a35"
LINE: Final = "#465262"
GOLD: Final = "#e8c372"
GOOD: Final = "#8fd6e8"
BAD: Final = "#f0a27a"

# The stage is one unit high and this wide, with (0, 0) at its centre.
_STAGE_WIDTH: Final = 1.72
_CACHED: Final = 700
_LAMP_PX: Final = (20, 9)


class Canvas:
    """`label` stays in a corner, to mark a simulation or a replay."""

    def __init__(self, window: Window, label: str) -> None:
        self.window, self.painter = window, Painter(window)
        self.zoom = min(1.0, window.width / _STAGE_WIDTH)
        self.text = lru_cache(_CACHED)(self._text)
        self.box = lru_cache(_CACHED)(self._box)
        self.shape = lru_cache(_CACHED)(self._shape)
        self._shown: Picture = []
        self._always = [self.text(label, (0.84, -0.482), 0.018, FAINT_COLOR, side=-1)]
        inset, radius = (pixels / window.size_px[1] for pixels in _LAMP_PX)
        lamp = (inset - window.width / 2, inset - 0.5)
        self._lamp = [
            self.painter.box(lamp, (2 * radius, 2 * radius), "#ffffff", radius),
            self.text(
                "Your move", ((lamp[0] + 2 * radius) / self.zoom, lamp[1] / self.zoom), 0.02, side=1
            ),
        ]

    def show(self, picture: Picture, lamp: bool = False) -> float:
        """Return the time of the first frame. The lamp tells the player to speak or press."""
        self._shown = [*picture, *self._always, *(self._lamp if lamp else [])]
        return self.window.flip(self._shown)

    def idle(self, until: float) -> None:
        self.window.idle(self._shown, until)

    def framed(self, at: Point, size: Point, fill: str, edge: str, width: float = 0.003) -> Picture:
        radius = min(0.02, min(size) / 6)
        inner = (size[0] - 2 * width, size[1] - 2 * width)
        return [self.box(at, size, edge, radius), self.box(at, inner, fill, radius - width / 2)]

    def chips(self, chips: Sequence[tuple[str, str]], y: float) -> Picture:
        """Draw a row of (word, key) choices."""
        step, picture = min(0.27, 1.6 / len(chips)), []
        for place, (word, key) in enumerate(chips):
            x = (place - (len(chips) - 1) / 2) * step
            picture += self.framed((x, y), (step - 0.02, 0.062), PANEL, GOLD)
            picture += [
                self.text(word.upper(), (x - 0.02, y), 0.026, bold=True),
                self.text(key.upper(), (x + step / 2 - 0.024, y), 0.02, FAINT_COLOR, side=-1),
            ]
        return picture

    def _text(
        self,
        text: str,
        at: Point,
        height: float,
        color: str = TEXT_COLOR,
        *,
        bold: bool = False,
        side: int = 0,
        wrap: float = 10.0,
    ) -> Any:
        """The text is centred on `at`, or with `side` 1 or -1 lies to its right or left."""
        x, y = self._zoomed(at)
        built = self.painter.text(
            text, (x, y), height * self.zoom, color, bold=bold, wrap=wrap * self.zoom
        )
        if side and text:
            built.pos = (x + side * self.painter.width_of(built) / 2, y)
        return built

    def _box(self, at: Point, size: Point, color: str, radius: float = 0.0) -> Any:
        return self.painter.box(self._zoomed(at), self._zoomed(size), color, radius * self.zoom)

    def _shape(self, outline: tuple[Point, ...], at: Point, color: str, size: float = 1.0) -> Any:
        points = [self._zoomed((x * size, y * size)) for x, y in outline]
        return self.painter.polygon(points, color, self._zoomed(at))

    def _zoomed(self, point: Point) -> Point:
        return point[0] * self.zoom, point[1] * self.zoom


def polar(radius: float, degrees: float) -> Point:
    return radius * math.cos(math.radians(degrees)), radius * math.sin(math.radians(degrees))


def arc_arrow(start: float, end: float, width: float) -> tuple[Point, ...]:
    """Return an arrow along the unit circle, from `start` to `end` degrees."""
    neck = end - math.copysign(math.degrees(3.2 * width), end - start)
    angles = [start + (neck - start) * step / 20 for step in range(21)]
    return (
        *(polar(1 + width / 2, angle) for angle in angles),
        polar(1 + 1.7 * width, neck),
        polar(1, end),
        polar(1 - 1.7 * width, neck),
        *(polar(1 - width / 2, angle) for angle in reversed(angles)),
    )
