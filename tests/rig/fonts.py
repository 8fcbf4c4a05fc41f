"""Font files for tests."""

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from khromix_exp.rig.typefaces import shipped_families, system_families


def font_file(name):
    for family in (*shipped_families(), *system_families()):
        if family.name == name:
            return family.regular.path
    pytest.skip(f"The font {name} is not installed")


def small_font(path, letters, name):
    """Save a font that has only some letters, each a bar."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    for corner in ((100, 700), (200, 700), (200, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder, glyphs = FontBuilder(1000), [".notdef", "bar"]
    builder.setupGlyphOrder(glyphs)
    builder.setupCharacterMap(dict.fromkeys(map(ord, letters), "bar"))
    builder.setupGlyf(dict.fromkeys(glyphs, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (300, 100)))
    builder.setupHorizontalHeader()
    builder.setupNameTable({"familyName": name})
    builder.save(path)
    return path
