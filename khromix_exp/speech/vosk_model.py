"""Loading a Vosk model with our own decoding settings."""

import shutil
import tempfile
from pathlib import Path
from typing import Any, Final

import vosk

from khromix_exp.errors import KhromixError
from khromix_exp.files.narrow import narrow_name

_SETTINGS: Final = {
    # Kaldi adds random noise to the audio by default, so that no two runs would agree.
    "mfcc.conf": ["--dither=0"],
    # Keep the readings that came close, and leave it to the listener to say when a word ends.
    "model.conf": [
        "--beam=12",
        "--lattice-beam=8",
        # Each step of the network has a large fixed cost, and most words fit in one of these.
        "--frames-per-chunk=90",
        "--min-active=20",
        *(f"--endpoint.rule{rule}.min-trailing-silence=60" for rule in range(1, 5)),
    ],
}


def load_model(folder: Path) -> Any:
    """Vosk reads settings only from the model's folder, so it is shown a mirror with ours added."""
    vosk.SetLogLevel(-2)
    try:
        with tempfile.TemporaryDirectory(prefix="khromix-", ignore_cleanup_errors=True) as scratch:
            for file in folder.resolve().iterdir():
                _mirror(file, Path(scratch) / file.name)
            with narrow_name(Path(scratch)) as name:
                return vosk.Model(name)
    except OSError as error:
        raise KhromixError(
            f"Cannot prepare the speech model {folder} in the folder for temporary files: "
            f"{error.strerror}."
        ) from error
    except Exception as error:  # Vosk raises nothing narrower.
        raise KhromixError(
            f"Vosk cannot load the model in {folder}: its files are damaged. Unpack it "
            "again, or run `khromix model download`."
        ) from error


def _mirror(source: Path, target: Path) -> None:
    if source.is_dir():
        target.mkdir()
        for file in source.iterdir():
            _mirror(file, target / file.name)
    elif source.name in _SETTINGS:
        ours = "\n".join(["", *_SETTINGS[source.name], ""])
        target.write_bytes(source.read_bytes() + ours.encode())
    else:
        try:
            target.symlink_to(source)
        except OSError:  # Windows keeps links for administrators.
            shutil.copyfile(source, target)
