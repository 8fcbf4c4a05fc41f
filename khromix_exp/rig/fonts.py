"""Choosing a font for each letter. A letter that no font has is refused, never drawn as a box."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Final

from fontTools.unicodedata import script
from icu4py.breakers import CharacterBreaker

from khromix_exp.errors import KhromixError
from khromix_exp.rig.typefaces import Face, Family, read_faces, shipped_families, system_families

# Digits, punctuation and accents, which belong to the script around them.
_SHARED: Final = ("Zyyy", "Zinh", "Zzzz")
_KANA: Final = ("Hira", "Kana")
_MOST_NAMED: Final = 8
# Parts of the names of system fonts, best first. A Han letter's shape differs by language.
_TRADITIONAL: Final = ("Sans CJK TC", "Sans TC", "JhengHei", "PingFang TC", "Heiti TC")
_PREFERRED: Final = {
    "ja": ("Sans CJK JP", "Sans JP", "Yu Gothic", "Meiryo", "Hiragino Kaku", "IPA", "Takao"),
    "ko": ("Sans CJK KR", "Sans KR", "Malgun", "Apple SD Gothic", "NanumGothic"),
    **dict.fromkeys(("zh-tw", "zh-hk", "zh-hant"), _TRADITIONAL),
    "": (
        *("Sans CJK SC", "Sans SC", "YaHei", "PingFang SC", "Hiragino Sans GB", "Heiti SC"),
        *("Noto Sans", "Segoe UI", "Nirmala", "Leelawadee", "Kohinoor", "Sans", "Hei", "Arial"),
    ),
}


class Font:
    """The config's own font, then Noto Sans and DejaVu Sans, then the fonts of the system."""

    def __init__(self, own: Family | None = None, language: str = "en") -> None:
        self.language = language
        self._own = [own] if own else []
        self._settled: dict[str, list[Family]] = {}
        self._used: dict[Face, None] = {}

    @property
    def family(self) -> str:
        """The name of the font that is tried first."""
        return next(self._families()).name

    @property
    def used(self) -> list[dict[str, str]]:
        """The font files of all that was checked or drawn so far."""
        files = {(face.family, face.path.name, face.version): None for face in self._used}
        return [dict(zip(("family", "file", "version"), file, strict=True)) for file in files]

    def missing(self, text: str) -> str:
        """Return the letters of a text that cannot be drawn, each once."""
        return "".join(dict.fromkeys(self._lacking(text)))

    def fault(self, text: str) -> str:
        """Say why a text cannot be drawn, and what to do. Empty if it can be."""
        missing = self.missing(text)
        if not missing:
            return ""
        named = ", ".join(f"{one!r} (U+{ord(one):04X})" for one in missing[:_MOST_NAMED])
        more = f" and {len(missing) - _MOST_NAMED} more" if len(missing) > _MOST_NAMED else ""
        return (
            f"No font on this computer can draw {named}{more} in {text[:40]!r}. Install a font "
            "that can, such as Noto Sans for that script, or set display.font in the config to "
            "its TTF or OTF file."
        )

    def check(self, texts: Iterable[str]) -> None:
        """Refuse a study's texts if any cannot be drawn, and settle on one font for each script.

        Otherwise a word with a rare letter would stand out in a font of its own.
        """
        texts = list(dict.fromkeys(texts))
        letters = defaultdict(set)
        for letter in set("".join(map(drawn_form, texts))):
            letters[_group(script(letter))].add(letter)
        if self.language == "en" and any(script(c) in _KANA for c in letters["Hani"]):
            self.language = "ja"
        for group in letters.keys() - _SHARED:
            family = self._first_with(letters[group]) if letters[group] else None
            self._settled[group] = [family] if family else []
        for text in texts:
            if fault := self.fault(text):
                raise KhromixError(fault)
        for family in self._families_of(texts):
            self._used |= {family.regular: None, family.bold: None}

    def names(self, texts: Iterable[str]) -> list[str]:
        """Return the names of the fonts in which some texts are drawn."""
        return list(dict.fromkeys(family.name for family in self._families_of(texts)))

    def faces(self, paragraph: str, bold: bool) -> list[tuple[str, Face]]:
        """Return the script and the face of each character."""
        faces: list[tuple[str, Face]] = []
        for piece, its_script, family in self._pieces(paragraph):
            if family is None:
                raise KhromixError(self.fault(paragraph))
            face = family.bold if bold else family.regular
            self._used[face] = None
            faces += [(its_script, face)] * len(piece)
        return faces

    def _families_of(self, texts: Iterable[str]) -> Iterator[Family]:
        for line in drawn_form("\n".join(texts)).splitlines():
            yield from (family for _, _, family in self._pieces(line) if family)

    def _lacking(self, text: str) -> Iterator[str]:
        for line in drawn_form(text).splitlines():
            for piece, _, family in self._pieces(line):
                if family is None:
                    # A letter and its marks may each be in a font, yet not in the same one.
                    yield from [one for one in piece if not self._first_with(one)] or piece

    def _pieces(self, paragraph: str) -> Iterator[tuple[str, str, Family | None]]:
        """Letters join only within one font, so a stretch of one script gets one if any will do."""
        for stretch, its_script in _by_script(paragraph):
            group = _group(its_script)
            letters = {one for one in stretch if script(one) not in _SHARED}
            family = self._first_with(letters, group)
            if family and family.has(stretch):
                yield stretch, its_script, family
                continue
            for letter in CharacterBreaker(stretch, "en"):
                fits = family and family.has(letter)
                yield letter, its_script, family if fits else self._first_with(letter, group)

    def _first_with(self, letters: Iterable[str], group: str = "") -> Family | None:
        # A private-use code means something only in the font that it was made for.
        private = any(unicodedata.category(one) in ("Co", "Cc") for one in letters)
        families = self._own if private else self._families(group)
        return next((family for family in families if family.has(letters)), None)

    def _families(self, group: str = "") -> Iterator[Family]:
        yield from (*self._own, *self._settled.get(group, ()), *shipped_families())
        yield from _ranked(self.language)


def load_font(file: str = "", language: str = "en") -> Font:
    """`file` is a config's display.font."""
    if not file:
        return Font(None, language)
    faces = read_faces(Path(file)) if Path(file).is_file() else []
    if not faces:
        why = "is not a readable TTF or OTF file" if Path(file).exists() else "does not exist"
        raise KhromixError(f"display.font = {file!r} {why}. Give the path of a font file.")
    # A collection may hold one font for each language.
    name = min((face.family for face in faces), key=lambda name: _rank(name, language))
    return Font(Family.of([face for face in faces if face.family == name]), language)


def drawn_form(text: str) -> str:
    """Compose accents, and replace tabs and the bytes of a name that could not be decoded."""
    return unicodedata.normalize("NFC", re.sub("[\ud800-\udfff]", "?", text).replace("\t", " "))


def _group(its_script: str) -> str:
    return "Hani" if its_script in _KANA else its_script


def _by_script(paragraph: str) -> Iterator[tuple[str, str]]:
    scripts = [script(one) for one in paragraph]
    last = next((name for name in scripts if name not in _SHARED), _SHARED[0])
    resolved = [last := (last if name in _SHARED else name) for name in scripts]
    for name, pairs in groupby(zip(paragraph, resolved, strict=True), lambda pair: pair[1]):
        yield "".join(one for one, _ in pairs), name


def _rank(name: str, language: str) -> int:
    own = (parts for code, parts in _PREFERRED.items() if code and language.startswith(code))
    parts = (*next(own, ()), *_PREFERRED[""])
    return next((place for place, part in enumerate(parts) if part in name), len(parts))


@cache
def _ranked(language: str) -> list[Family]:
    return sorted(system_families(), key=lambda family: _rank(family.name, language))
