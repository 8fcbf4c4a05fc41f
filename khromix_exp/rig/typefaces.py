"""Font files: those that come with our libraries, and those of the system."""

import os
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Final

import uharfbuzz as hb  # type: ignore[import-untyped]

# Every face is shaped at this size, and scaled as it is drawn.
EM: Final = 2048

_REGULAR: Final = 400
_BOLD: Final = 700
_THICKENING: Final = 0.025
_SUFFIXES: Final = (".ttf", ".otf", ".ttc", ".otc")
_SHIPPED: Final = (
    ("psychopy", "assets/fonts", ("NotoSans-Regular.ttf", "NotoSans-Bold.ttf")),
    ("matplotlib", "mpl-data/fonts/ttf", ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")),
)


class Face:
    """One font of a file, as near to a weight as it can be brought."""

    def __init__(self, path: Path, face: Any, weight: int = _REGULAR) -> None:
        self.path, self._face = path, face
        self.font = font = hb.Font(face)
        font.scale = (EM, EM)
        self.family: str = face.get_name(16) or face.get_name(1) or path.stem
        self.version: str = face.get_name(5) or ""
        self._own_weight = font.get_style_value(hb.StyleTag.WEIGHT)
        if any(axis.tag == "wght" for axis in face.axis_infos):
            font.set_variation("wght", weight)
        elif weight == _BOLD and self._own_weight < 600:
            font.synthetic_bold = (_THICKENING, _THICKENING, True)
        self._has: dict[str, bool] = {}

    def distance(self, weight: int) -> tuple[bool, float, float]:
        """Tell how far this is from an upright face of normal width and that weight."""
        style = self.font.get_style_value
        slanted = bool(style(hb.StyleTag.ITALIC) or style(hb.StyleTag.SLANT_ANGLE))
        return slanted, abs(style(hb.StyleTag.WIDTH) - 100), abs(self._own_weight - weight)

    def at(self, weight: int) -> "Face":
        return Face(self.path, self._face, weight)

    def has(self, character: str) -> bool:
        if character not in self._has:
            # Shaping, unlike the font's own list, knows that an accent can be added to a letter.
            buffer = hb.Buffer()
            buffer.add_codepoints([ord(character)])
            buffer.guess_segment_properties()
            hb.shape(self.font, buffer)
            glyphs = [glyph.codepoint for glyph in buffer.glyph_infos]
            needs_ink = unicodedata.category(character)[0] in "LNPS"
            self._has[character] = all(glyphs) and (not needs_ink or any(map(self._inks, glyphs)))
        return self._has[character]

    def _inks(self, glyph: int) -> bool:
        """Fonts of coloured pictures list letters for which they have no outline."""
        raster = hb.RasterDraw()
        raster.scale_factor = (EM / 16, EM / 16)
        raster.draw_glyph(self.font, glyph)
        return any(raster.render().buffer)


@dataclass(frozen=True)
class Family:
    regular: Face
    bold: Face

    @classmethod
    def of(cls, faces: list[Face]) -> "Family":
        regular, bold = (
            min(faces, key=lambda face: face.distance(weight)).at(weight)
            for weight in (_REGULAR, _BOLD)
        )
        return cls(regular, bold)

    @property
    def name(self) -> str:
        return self.regular.family

    def has(self, characters: Iterable[str]) -> bool:
        return all(self.regular.has(one) and self.bold.has(one) for one in characters)


def read_faces(path: Path) -> list[Face]:
    """Return the fonts in a file: none if it is not a font, and several for a collection."""
    with suppress(hb.HarfBuzzError, UnicodeError):
        blob = hb.Blob.from_file_path(str(path))
        faces = (hb.Face(blob, index) for index in range(hb.Face(blob).count))
        return [Face(path, face) for face in faces if face.glyph_count]
    return []


@cache
def shipped_families() -> tuple[Family, ...]:
    """These are the same in every lab, so they come before the system's."""
    families = []
    for package, folder, names in _SHIPPED:
        spec = find_spec(package)
        root = Path((spec and spec.origin) or "").parent / folder
        if faces := [face for name in names for face in read_faces(root / name)]:
            families.append(Family.of(faces))
    return tuple(families)


@cache
def system_families() -> tuple[Family, ...]:
    by_name = defaultdict(list)
    for path in sorted(set(_system_files())):
        for face in read_faces(path):
            by_name[face.family].append(face)
    # A "last resort" font answers for every letter, with a box.
    return tuple(
        Family.of(faces)
        for name, faces in sorted(by_name.items())
        if "lastresort" not in name.lower().replace(" ", "")
    )


def _system_files() -> Iterator[Path]:
    for folder in _system_folders():
        for root, _, names in os.walk(os.path.expanduser(folder)):  # noqa: PTH111
            paths = (Path(root, name) for name in names if name.lower().endswith(_SUFFIXES))
            yield from filter(os.path.isfile, paths)


def _system_folders() -> list[str]:
    setting = os.environ.get
    folders = {
        "win32": [
            setting("WINDIR", "C:/Windows") + "/Fonts",
            setting("LOCALAPPDATA", "~/AppData/Local") + "/Microsoft/Windows/Fonts",
        ],
        "darwin": ["/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"],
    }
    shares = ["/usr/share", "/usr/local/share", setting("XDG_DATA_HOME") or "~/.local/share"]
    shares += filter(None, setting("XDG_DATA_DIRS", "").split(":"))
    return folders.get(sys.platform, ["~/.fonts", *(f"{share}/fonts" for share in shares)])
