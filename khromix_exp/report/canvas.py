"""Laying plots out as one figure for a journal, and as single tiles that a page can rearrange."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Final

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

INK, FAINT = "#1f2933", "#9aa5b1"
# In inches. One tile fills a journal's column or a phone's screen, and two fill a page's width.
_WIDTH, _LEFT, _RIGHT, _BOTTOM, _LINE = 3.5, 0.62, 0.12, 0.52, 0.17
_COLUMNS: Final = 2
_LETTERS_IN_LINE: Final = 38
_DPI: Final = 300
# For letters that the first font lacks.
_MORE_FONTS: Final = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
    *("Arial Unicode MS", "Nirmala UI", "Noto Sans Devanagari", "Noto Sans Thai", "Leelawadee UI"),
)
_STYLE: Final[Any] = {
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#52606d",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,
    "grid.color": "#edf0f3",
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # a $ in a group's name is a dollar sign
    "svg.fonttype": "none",  # the browser draws the text, so any script works
    "svg.hashsalt": "khromix",
    "pdf.fonttype": 42,  # journals refuse Type 3
}


@dataclass(frozen=True)
class Tile:
    """One plot. Tiles of one `kind` share their scales. `height` is that of the axes, in inches."""

    title: str
    kind: str
    draw: Callable[[Axes], None]
    height: float = 1.9


@dataclass(frozen=True)
class Picture:
    """`tiles` are each a title and the data address of an SVG."""

    tiles: list[tuple[str, str]]
    pdf: bytes
    png: bytes


def wrapped(text: str, width: int = _LETTERS_IN_LINE) -> str:
    """Break a name into lines. Only the middle of a very long one is cut, as the ends differ."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    text = text if len(text) <= 200 else f"{text[:100]} ... {text[-95:]}"
    wide = any(letter >= "\u2e80" for letter in text)
    return "\n".join(textwrap.wrap(text, max(2, width * 3 // 5 if wide else width)))


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def _fonts(texts: str) -> list[str]:
    if all(letter < "\u0900" or "\u2000" <= letter < "\u2e80" for letter in texts):
        return ["DejaVu Sans"]
    present = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _MORE_FONTS if name in present)]


def render(tiles: Sequence[Tile], texts: str, stamp: str = "") -> Picture:
    """`texts` holds the user's names, and `stamp` is written before each title."""
    matplotlib.rcParams["font.family"] = _fonts(texts)
    figure = Figure()
    FigureCanvasAgg(figure)
    plots: list[Axes] = []
    first: dict[str, Axes] = {}
    for tile in tiles:
        like = first.get(tile.kind)
        axes = figure.add_axes(
            (0, 0, 1, 1),
            sharex=like if tile.kind == "effects" else None,
            sharey=None if tile.kind == "effects" else like,
        )
        first.setdefault(tile.kind, axes)
        axes.grid(axis="x" if tile.kind == "effects" else "y")
        axes.locator_params(nbins=5)
        tile.draw(axes)
        axes.yaxis.set_label_coords(-0.16, 0.5)
        plots.append(axes)
    heads = [_head(axes, stamp + tile.title) for axes, tile in zip(plots, tiles, strict=True)]
    boxes = _place(figure, plots, [tile.height for tile in tiles], heads)

    def saved(kind: str, **options: Any) -> bytes:
        file = io.BytesIO()
        figure.savefig(file, format=kind, **options)
        return file.getvalue()

    pdf = saved("pdf", metadata={"CreationDate": None})
    png = saved("png", dpi=_DPI, pil_kwargs={"compress_level": 2})
    addresses = []
    for own, box in zip(plots, boxes, strict=True):
        for axes in plots:
            axes.set_visible(axes is own)
        svg = saved("svg", bbox_inches=box, metadata={"Date": None, "Creator": None})
        svg = svg.replace(b"'DejaVu Sans'", b"'DejaVu Sans', system-ui, sans-serif")
        addresses.append(f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}")
    return Picture(list(zip((tile.title for tile in tiles), addresses, strict=True)), pdf, png)


def _head(axes: Axes, title: str) -> float:
    """Put the legend and the title above a plot, and return the height that they take."""
    handles, names = axes.get_legend_handles_labels()
    lines = 0.0
    if len(names) > 1:
        names = [wrapped(name.removeprefix(" ")) for name in names]
        columns = max(1, min(len(names), 48 // (max(map(len, names)) + 5)))
        lines = -(-len(names) // columns) + sum(name.count("\n") for name in names) + 0.3
        spacing: Any = {"columnspacing": 1, "handletextpad": 0.4, "handlelength": 1.4}
        place: Any = {"loc": "lower left", "bbox_to_anchor": (-0.16, 1.01), "borderaxespad": 0}
        axes.legend(handles, names, ncols=columns, fontsize=8, labelspacing=0.4, **spacing, **place)
    title = wrapped(title)
    axes.set_title(
        title, loc="left", x=-0.16, fontsize=9, weight="bold", pad=6 + 72 * _LINE * lines
    )
    return _LINE * (lines + title.count("\n") + 1) + 0.2


def _place(
    figure: Figure, plots: Sequence[Axes], heights: Sequence[float], heads: Sequence[float]
) -> list[Bbox]:
    """Fixed margins are many times faster than a layout engine. Return each tile's box."""
    rows = [range(n, min(n + _COLUMNS, len(plots))) for n in range(0, len(plots), _COLUMNS)]
    labels = [
        max((t.get_text().count("\n") for t in own.get_xticklabels()), default=0) for own in plots
    ]
    sizes = [
        (max(heads[n] for n in row), max(heights[n] + _LINE * labels[n] for n in row) + _BOTTOM)
        for row in rows
    ]
    width, height = _WIDTH * len(rows[0]), sum(map(sum, sizes))
    figure.set_size_inches(width, height)
    boxes, top = [], height
    for row, (head, body) in zip(rows, sizes, strict=True):
        for column, n in enumerate(row):
            left, bottom = column * _WIDTH + _LEFT, top - head - heights[n]
            inner = (_WIDTH - _LEFT - _RIGHT) / width, heights[n] / height
            plots[n].set_position((left / width, bottom / height, *inner))
            boxes.append(Bbox.from_bounds(column * _WIDTH, top - head - body, _WIDTH, head + body))
        top -= head + body
    return boxes
