"""Examples as files: FOLDER/WORD/1.flac, 2.flac and so on."""

import io
import re
import unicodedata
import warnings
from pathlib import Path
from typing import Final
from urllib.parse import unquote

import numpy as np
import soundfile

from khromix_exp.audio.recordings import UnusableRecordingError, read_recording
from khromix_exp.errors import KhromixError
from khromix_exp.speech.examples.takes import FULL_SCALE, Examples, Take

_LAYOUT: Final = "It needs a folder for each answer, named by it, with about three recordings."
# What some system forbids in a name, with Windows' names for devices.
_UNSAFE: Final = re.compile(
    r'[\x00-\x1f<>:"/\\|?*%]|^[._ ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE
)
_NO_SOUND: Final = (".txt", ".md", ".csv", ".json", ".ini", ".db", ".textgrid", ".lab")


def example_files(examples: Examples) -> dict[str, bytes]:
    """Return the files that `read_examples` reads back as the same takes, by relative path."""
    files = {}
    for word, takes in examples.items():
        name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", word)
        for number, take in enumerate(takes, 1):
            content = io.BytesIO()
            steps = (take.samples * FULL_SCALE).astype(np.int32) << 8
            soundfile.write(content, steps, take.rate, "PCM_24", format="FLAC")
            files[f"{name}/{number}.flac"] = content.getvalue()
    return files


def read_examples(folder: Path, channel: int | None = None) -> dict[str, list[Take]]:
    """The folders' names are the answers. A file that is no usable take is left out, and named."""
    if not folder.is_dir():
        raise KhromixError(f"There is no folder of examples at {folder}. {_LAYOUT}")
    examples: dict[str, list[Take]] = {}
    for place in filter(Path.is_dir, _entries(folder)):
        # A Mac stores accents apart from their letters.
        word = unicodedata.normalize("NFC", unquote(place.name))
        files = [f for f in _entries(place) if f.is_file() and f.suffix.lower() not in _NO_SOUND]
        takes = [take for file in files if (take := _read_take(file, channel))]
        if not takes:
            raise KhromixError(f"{place} holds no recording of {word!r} that can be used.")
        examples.setdefault(word, []).extend(takes)
    if not examples:
        raise KhromixError(f"{folder} holds no examples. {_LAYOUT}")
    return examples


def _entries(folder: Path) -> list[Path]:
    try:
        entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__"))]
    except OSError as error:
        raise KhromixError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    return sorted(entries, key=lambda entry: (len(entry.name), entry.name))


def _read_take(file: Path, channel: int | None) -> Take | None:
    try:
        take = Take(*read_recording(file, channel=channel))
        if take.flaw == "silent":
            raise UnusableRecordingError(file, "it holds no speech")
    except UnusableRecordingError as error:
        warnings.warn(f"{error} That example is left out.", stacklevel=2)
        return None
    return take
