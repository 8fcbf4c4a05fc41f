"""Text that a participant will read must not be garbled by a guess at its encoding."""

import re
import warnings
from pathlib import Path
from typing import Final

from khromix_exp.errors import KhromixError
from khromix_exp.files.text import read_text

# The letters beyond ASCII of each language that Windows-1252 serves.
_ALPHABETS: Final = (
    "àâæçéèêëîïôœùûüÿ",
    "äöüßé",
    "áéíóúüñ",
    "àáâãçéêíóôõúü",
    "àèéìòù",
    "åäöæøé",
    "áéíóúýþæöð",
    "àçèéíïòóúü",
    "äõöüšž",
)
# What letters of other code pages turn into.
_SIGN_IN_WORD: Final = re.compile(r"[^\W\d_][³¹¿£¥¯¼¾¶±¦¬§÷]|[³¹£¥¯¼¾¶¦¬÷][^\W\d_]")


def read_shown_text(path: Path, largest_bytes: int) -> str:
    """Read a file. If it is not Unicode, take it only where it reads as a Western language."""
    text = read_text(path, largest_bytes)
    raw = path.read_bytes()
    if raw.isascii() or raw.decode("cp1252", "replace").split() != text.split():
        return text
    words = [word for word in re.findall(r"[^\W\d_]+", text) if not word.isascii()]
    letters = {letter for letter in "".join(words).lower() if not letter.isascii()} - set("ªºµ")
    if (
        _SIGN_IN_WORD.search(text)
        or any(len(word) > 2 and not re.search("[a-zA-Z]", word) for word in words)
        or not any(letters <= set(alphabet) for alphabet in _ALPHABETS)
    ):
        raise KhromixError(
            f"{path} is not UTF-8, so its letters cannot be read for certain. Save it as UTF-8 "
            "(in Excel, as CSV UTF-8)."
        )
    if words:
        warnings.warn(
            f"{path} is not UTF-8, and was read as Western European text, as in {words[0]!r}. "
            "If that is misspelt, save the file as UTF-8.",
            stacklevel=2,
        )
    return text
