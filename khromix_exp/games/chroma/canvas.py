"""Showing shapes in the window, and reading its mouse."""

from functools import lru_cache
from typing import Any, Final

from khromix_exp.games.chroma.layout import WIDTH
from khromix_exp.games.chroma.shapes import Label, Shape
from khromix_exp.rig.paint import Painter, Point
from khromix_exp.rig.window import Window

_LEFT_BUTTON: Final = 1
_KEPT_STIMULI: Final = 4096


class Canvas:
    """Points are in the picture's units, whatever the screen's shape."""

    def __init__(self, window: Window) -> None:
        self.pointer: Point = (WIDTH, 1.0)
        self._window, self._painter = window, Painter(window)
        self._scale = min(1.0, window.width / WIDTH)
        self._stimulus = lru_cache(_KEPT_STIMULI)(self._build)
        self._clicks: list[Point] = []
        window.win.mouseVisible = True
        # PsychoPy's own Mouse only polls, and so misses a short click.
        window.win.winHandle.push_handlers(on_mouse_press=self._press, on_mouse_motion=self._move)

    def show(self, shapes: list[Shape]) -> None:
        self._window.flip([self._stimulus(shape) for shape in shapes])

    def events(self) -> list[str | Point]:
        """Return the clicks and keys since the last call. Escape raises EscapeError."""
        keys = self._window.keys()
        clicks, self._clicks = self._clicks, []
        return [*clicks, *keys]

    def _press(self, x: int, y: int, button: int, _modifiers: int) -> None:
        self._move(x, y)
        if button == _LEFT_BUTTON:
            self._clicks.append(self.pointer)

    def _move(self, x: int, y: int, *_distance: int) -> None:
        # The handle's size is in the mouse's units, which on a dense screen are not pixels.
        width, height = self._window.win.winHandle.get_size()
        self.pointer = (x - width / 2) / height / self._scale, (y / height - 0.5) / self._scale

    def _build(self, shape: Shape) -> Any:
        scale = self._scale
        if isinstance(shape, Label):
            at, height = (scale * shape.at[0], scale * shape.at[1]), scale * shape.height
            return self._painter.text(
                shape.text, at, height, shape.color, bold=shape.bold, wrap=scale * shape.wrap
            )
        outline = [(scale * x, scale * y) for x, y in shape.outline]
        opaque = shape.opacity == 1
        polygon = self._painter.polygon(outline, shape.color, (0, 0), smooth=opaque)
        if not opaque:
            polygon.opacity = shape.opacity
        return polygon
