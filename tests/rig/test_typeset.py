import numpy as np
import pytest
from bidi import get_display
from hypothesis import given, settings
from hypothesis import strategies as st

from khromix_exp import KhromixError
from khromix_exp.design.letters import isolated, key_hints
from khromix_exp.rig import fonts, typefaces
from khromix_exp.rig.fonts import load_font
from khromix_exp.rig.typeset import bidi_levels, typeset
from tests.rig.fonts import font_file, small_font

NOT_A_LETTER = "\U000d0000"


def ink(text, font=None, size=40, **options):
    mask = typeset(text, font or load_font(), size, **options).mask
    return np.asarray(mask.crop(mask.getbbox()))


@pytest.fixture
def system(tmp_path, monkeypatch):
    """The only folder of system fonts. Fill it before the first text is set."""
    caches = (typefaces.system_families, fonts._ranked)
    monkeypatch.setattr(typefaces, "_system_folders", lambda: [str(tmp_path)])
    for cache in caches:
        cache.cache_clear()
    yield tmp_path
    for cache in caches:
        cache.cache_clear()


@pytest.fixture(scope="module")
def han():
    return font_file("WenQuanYi Micro Hei")


def test_five_scripts_need_no_font_of_the_system(system):
    font = load_font()
    font.check(["grün ŻÓŁTY", "синий", "κόκκινο", "أحمر", "אדום", "लाल", "#### 12 ← ★"])
    assert {file["family"] for file in font.used} == {"Noto Sans", "DejaVu Sans"}


def test_a_letter_that_no_font_has_is_named_and_never_drawn(system):
    # This font has a box for every letter there is.
    boxes = font_file("DejaVu Sans").with_name("LastResortHE-Regular.ttf")
    if boxes.exists():
        (system / "boxes.ttf").write_bytes(boxes.read_bytes())
    (system / "empty.ttf").touch()
    (system / "damaged.otf").write_bytes(font_file("DejaVu Sans").read_bytes()[:300])
    font = load_font()
    assert font.missing("red 红色\nand 红\ue000\x07") == "红色\ue000\x07"
    for attempt in (lambda: font.check(["fine", "a 红"]), lambda: typeset("a 红", font, 40)):
        with pytest.raises(KhromixError, match=r"'红' \(U\+7EA2\) in 'a 红'.*display\.font"):
            attempt()


def test_all_words_of_a_script_get_one_font_although_some_are_in_an_earlier(system):
    for name, letters in (("A", "黄白"), ("B", "黄白红")):
        small_font(system / f"{name}.ttf", letters, name)
    font = load_font()
    assert font.names(["黄", "红"]) == ["A", "B"]
    font.check(["黄", "红"])
    assert font.names(["黄", "红"]) == ["B"]
    assert [file["file"] for file in font.used] == ["B.ttf"]


def test_japanese_gets_a_japanese_font(system):
    for name in ("Microsoft YaHei", "Yu Gothic"):
        small_font(system / f"{name}.ttf", "青あ", name)
    assert load_font().names(["青"]) == ["Microsoft YaHei"]
    assert load_font(language="ja").names(["青"]) == ["Yu Gothic"]
    (font := load_font()).check(["青", "あ"])
    assert font.names(["青"]) == ["Yu Gothic"]


def test_the_configs_font_comes_first_and_a_word_is_never_split_between_fonts(tmp_path):
    own = small_font(tmp_path / "größe 字.ttf", "red", "Own")
    font = load_font(str(own))
    assert (font.names(["red"]), font.names(["green"])) == (["Own"], ["Noto Sans"])
    assert ink("red", font, bold=True).sum() > 1.2 * ink("red", font).sum()


@pytest.mark.parametrize("contents", [None, b"", b"format_version = 1", b"\0\1\0\0" + 99 * b"\7"])
def test_a_file_that_is_no_font_is_refused(tmp_path, contents):
    if contents is not None:
        (tmp_path / "own.ttf").write_bytes(contents)
    with pytest.raises(KhromixError, match=r"display\.font = .*own\.ttf"):
        load_font(str(tmp_path / "own.ttf"))


def test_spellings_that_look_the_same_are_drawn_the_same():
    assert np.array_equal(ink("gru\u0308n\tx"), ink("grün x"))
    assert np.array_equal(ink("a\r\nb"), ink("a\nb"))
    assert np.array_equal(ink("\u2068red\u2069\u200e"), ink("red"))


@pytest.mark.parametrize(
    ("text", "ems", "lines"),
    [
        ("one two three", 4.5, "one two\nthree"),
        ("one two\u00a0three", 4.5, "one\ntwo\u00a0three"),
        ("a unbreakable b", 1, "a\nunbreakable\nb"),
        ("un\u00adbreakable", 1, "unbreakable"),
        ("红绿蓝。黄", 3.1, "红绿\n蓝。黄"),
        ("红绿「蓝」", 3.1, "红绿\n「蓝」"),
        ("สีแดงสีเขียว", 3, "สีแดงสี\nเขียว"),
        ("אחת שתיים שלוש", 5.5, "אחת שתיים\nשלוש"),
    ],
)
def test_lines_end_where_their_script_allows(han, text, ems, lines):
    assert np.array_equal(ink(text, wrap=40 * ems), ink(lines))


def test_sizes_are_those_of_noto_sans():
    # From the font's tables: H is 0.741 em wide and 0.714 high, and a line is 1.362.
    lettering = typeset("HH\nH", load_font(), 100)
    assert (lettering.width, lettering.height) == pytest.approx((148.2, 272.4), abs=0.5)
    assert ink("H", size=100).shape[0] == 72
    assert typeset("", load_font(), 100).width == 0
    assert (255, 48, 48, 255) in {color for _, color in lettering.image("#ff3030").getcolors()}


def test_levels_follow_brackets_numbers_and_letters_of_several_bytes():
    assert bidi_levels("א (b) 𐤀 12") == [1, 1, 1, 2, 1, 1, 1, 1, 2, 2]
    assert bidi_levels("é אב!") == [0, 0, 1, 1, 0]


def seen(text):
    """From left to right."""
    return "".join(one for one in get_display(text) if one.isprintable())


def test_key_hints_keep_each_key_beside_its_word_in_the_order_of_the_keyboard():
    assert key_hints({"red": "d", "green": "1"}) == "D = red     1 = green"
    hints = key_hints({"אב": "1", "גד": "2", "הו": "k"})
    assert seen(hints) == "1 = בא     2 = דג     K = וה"


def test_a_word_of_the_other_direction_does_not_turn_its_sentence_round():
    sentence = "{cue}: say it."
    assert isolated("COLOR", sentence) == "COLOR"
    assert seen(sentence.format(cue=isolated("אב", sentence))) == "בא: say it."


@settings(max_examples=150)
@given(st.text("aé1 \n\t(«.אبَلाक्\u200d\u2067\u2069\u202e\u00ad\u2028\x1c\x85" + NOT_A_LETTER))
def test_a_text_is_either_drawn_or_refused_by_name(text):
    font = load_font()
    if NOT_A_LETTER in text:
        assert NOT_A_LETTER in font.missing(text)
    elif not font.missing(text):
        assert typeset(text, font, 12, wrap=30).height > 16
