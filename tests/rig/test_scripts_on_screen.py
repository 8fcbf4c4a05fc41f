"""Screenshots of the real window, beside Chromium's drawing of the same text in the same font."""

import io
import json
import shutil
import subprocess
import sys
from html import escape

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from scipy.ndimage import gaussian_filter

from tests.rig.fonts import font_file

SIZE_PX, WRAP_PX, SCREEN_PX = 48, 900, (1280, 720)
# The font, a text, and the same text with one small fault, which the comparison must notice.
CASES = {
    "arabic": ("DejaVu Sans", "أحمر أخضر أزرق أصفر لا", "أحمر أخضر أزرق أص\u200cفر لا"),
    "arabic vowels": ("Noto Sans Arabic", "أَحْمَر بُرْتُقَالِيّ", "أَحْمَر بُرْتُقَالِي"),
    "arabic mixed": (
        "DejaVu Sans",
        "اضغط (SPACE) 12 مرة، ثم قل red أو blue بصوت مسموع وبسرعة ودقة!",
        "اضغط (SPACE) 21 مرة، ثم قل red أو blue بصوت مسموع وبسرعة ودقة!",
    ),
    "urdu": ("Noto Nastaliq Urdu", "نیلا پیلا سبز", "پیلا نیلا سبز"),
    "hebrew": ("DejaVu Sans", "אדום (red), ירוק ו־3 כחול.", "\u200eאדום (red), ירוק ו־3 כחול."),
    "hebrew vowels": ("Noto Sans Hebrew", "אָדֹם יָרֹק כָּחֹל", "אָדֹם יָרֹק כָחֹל"),
    "hindi": ("Noto Sans", "लाल हरा नीला किताब क्षत्रिय", "लाल हरा नीला किताब क्\u200cषत्रिय"),
    "chinese": (
        "WenQuanYi Micro Hei",
        "请大声说出每张卡片的颜色不要读出文字。红、绿、蓝、黄都可以。",
        "请大声说出每张卡片的颜色不要读出文字\n。红、绿、蓝、黄都可以。",
    ),
    "japanese": (
        "WenQuanYi Micro Hei",
        "カードが出たらすぐにインクの色を（「あか」など）答えてください。",
        "カードが出たらすぐにインクの色を（「\nあか」など）答えてください。",
    ),
    "thai": (
        "Noto Sans Thai",
        "กรุณาพูดสีของหมึกให้เร็วที่สุดและถูกต้องที่สุดเท่าที่จะทำได้",
        "กรุณาพูดสีของหมึกให้เร็วที่สุดและถูกต้องทีสุดเท่าที่จะทำได้",
    ),
}
SHOW = """
import json, sys
from PIL import Image
from khromix_exp.rig.fonts import load_font
from khromix_exp.rig.paint import Painter
from khromix_exp.rig.window import Window
window = Window("#000000")
for line in sys.stdin:
    file, code = json.loads(line)
    painter = Painter(window, load_font(file))
    for _ in range(2):
        window.flip(eval(code))
    print("shown", flush=True)
"""
PAGE = """<meta charset=utf-8><style>
@font-face {{ font-family: own; src: url("{font}") }}
body {{ background: #000 }}
p {{ font: {size}px/65px own; color: #fff; width: {wrap}px; margin: 200px auto; text-align: center;
     white-space: pre-wrap; text-rendering: geometricPrecision; text-spacing-trim: space-all }}
</style><p dir=auto>{text}</p>"""


@pytest.fixture
def screenshot(lab):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = lab.start([sys.executable, "-c", SHOW], None, **pipes)

    def screenshot(code, font=""):
        print(json.dumps([str(font), code]), file=process.stdin, flush=True)
        assert "shown\n" in iter(process.stdout.readline, "")
        return lab.screen.copy()

    return screenshot


@pytest.fixture
def chromium(tmp_path):
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        options = ["--font-render-hinting=none", "--disable-lcd-text"]
        browser = playwright.chromium.launch(executable_path=program, args=options)
        page = browser.new_page(viewport=dict(zip(("width", "height"), SCREEN_PX, strict=True)))

        def draw(text, font):
            html = PAGE.format(font=font.as_uri(), size=SIZE_PX, wrap=WRAP_PX, text=escape(text))
            (tmp_path / "text.html").write_text(html, encoding="utf-8")
            page.goto((tmp_path / "text.html").as_uri())
            page.evaluate("document.fonts.ready")
            return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))

        yield draw


def worst_difference(ours, theirs):
    """From 0 to 1, at the place where two slightly blurred pictures differ most."""
    inks = [gaussian_filter(picture[:, :, 1] / 255, 1.5) for picture in (ours, theirs)]
    tops = [np.flatnonzero(ink.max(axis=1) > 0.3)[0] for ink in inks]
    shifts = tops[0] - tops[1] + np.array([-1, 0, 1])
    return min(float(abs(inks[0] - np.roll(inks[1], by, axis=0)).max()) for by in shifts)


def test_each_script_looks_as_it_does_in_chromium(screenshot, chromium, tmp_path):
    found = {}
    for name, (family, text, faulty) in CASES.items():
        font, height = font_file(family), SCREEN_PX[1]
        sizes = f"{SIZE_PX / height}, '#ffffff', wrap={WRAP_PX / height}"
        ours = screenshot(f"[painter.text({text!r}, (0, 0), {sizes})]", font)
        same, other = chromium(text, font), chromium(faulty, font)
        Image.fromarray(np.vstack([ours[260:460], same[165:365]])).save(tmp_path / f"{name}.png")
        found[name] = [round(worst_difference(ours, theirs), 2) for theirs in (same, other)]
    print(found)
    assert {name: pair for name, pair in found.items() if not pair[0] < 0.2 < pair[1]} == {}


def test_inks_and_pictures_keep_their_exact_colours_and_their_place(screenshot):
    inks = ["#ff3030", "#20d040", "#3080ff", "#010203"]
    words = [
        f"painter.text({word!r}, ({-0.6 + 0.4 * place}, 0.2003), 0.1, {ink!r}, bold=True)"
        for place, (word, ink) in enumerate(zip(["RED", "أحمر", "लाल", "##"], inks, strict=True))
    ]
    picture = "Image.frombytes('RGBA', (1, 2), bytes([9, 99, 199, 255, 255, 0, 0, 0]))"
    screen = screenshot(
        f"[painter.box((0, 0), (2, 1), '#808080'), {', '.join(words)}, painter.image("
        f"{picture}.resize((144, 72), 0), (0.5, -0.25), (0.2, 0.1))]"
    )
    for place, ink in enumerate(inks):
        around = screen[116:316, 64 + 288 * place :][:, :288]
        colors, counts = np.unique(around.reshape(-1, 3), axis=0, return_counts=True)
        commonest = [bytes(color).hex() for color in colors[np.argsort(-counts)[:2]]]
        assert commonest == ["808080", ink[1:]]
        columns = np.flatnonzero((around != 128).any(axis=(0, 2)))
        assert (columns[0] + columns[-1]) / 2 == pytest.approx(144, abs=6)
    rows, columns = np.nonzero((screen[360:] != 128).any(axis=2))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (144, 179, 928, 1071)
    assert (screen[504:540, 928:1072] == (9, 99, 199)).all()


def test_a_letter_that_was_never_checked_is_spelt_out_and_stops_nothing(screenshot):
    code = "[painter.text({!r}, (0, 0), 0.1)]"
    odd = screenshot(code.format("USB \ue000"))
    assert odd.any() and np.array_equal(odd, screenshot(code.format("USB <U+E000>")))
