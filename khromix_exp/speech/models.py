"""Finding, downloading and verifying the Vosk model."""

import hashlib
import json
import logging
import os
import shutil
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Protocol

import platformdirs

from khromix_exp.errors import KhromixError
from khromix_exp.files import durable

MODEL_VARIABLE: Final = "KHROMIX_VOSK_MODEL"
CACHE_VARIABLE: Final = "KHROMIX_CACHE"
MIRROR_VARIABLE: Final = "KHROMIX_MODEL_URL"

_MANIFEST: Final = "khromix-manifest.json"
# Models come in two layouts: with these subfolders, or with every file at the top.
_ESSENTIAL_FILES: Final = ("am/final.mdl", "graph/Gr.fst", "graph/HCLr.fst")
_TIMEOUT_S: Final = 20


class ModelUnavailableError(KhromixError):
    """The default model is not in the cache and could not be downloaded."""


class ProgressBar(Protocol):
    """What pooch asks of a progress bar."""

    total: int

    def update(self, amount: int) -> None: ...

    def reset(self) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Model:
    """A published archive that holds one folder called `name`."""

    name: str
    sha256: str
    urls: tuple[str, ...]

    @property
    def folder(self) -> Path:
        cache = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("khromix", False)
        return Path(cache) / "models" / self.name


ENGLISH: Final = Model(
    "vosk-model-small-en-us-0.15",
    "30f26242c4eb449f948e42cb302dd7a686cb29a3423a8367f99ff41780942498",
    (
        "https://alphacephei.com/vosk/models/vosk-model-small-en-us-0.15.zip",
        "https://huggingface.co/rhasspy/vosk-models/resolve/main/en/vosk-model-small-en-us-0.15.zip",
    ),
)


def chosen_folder(option: Path | None) -> Path | None:
    """Return the folder that the user named, by flag or by environment variable."""
    named = option or os.environ.get(MODEL_VARIABLE)
    return Path(named).expanduser() if named else None


def check_model_folder(folder: Path) -> None:
    """Refuse a folder that is no Vosk model, or one that would ignore our grammar."""
    advice = (
        f"Point --model or {MODEL_VARIABLE} at an unpacked small model from "
        "alphacephei.com/vosk/models, or leave both out to use the English one."
    )
    if not folder.is_dir():
        raise KhromixError(f"There is no speech model at {folder}: it is not a folder. {advice}")
    missing = [name for name in _ESSENTIAL_FILES if not _locate(folder, name).is_file()]
    if missing:
        raise KhromixError(
            f"{folder} is not a Vosk model that can follow a word list: it lacks "
            f"{', '.join(missing)}. {advice}"
        )


def model_fingerprint(folder: Path) -> str:
    """Return one hash of the files that decide what a model hears."""
    return _sha256(*(_locate(folder, name) for name in _ESSENTIAL_FILES))


def is_intact(model: Model) -> bool:
    """Tell whether the cache holds every file exactly as it came out of the checked archive."""
    try:
        hashes = json.loads((model.folder / _MANIFEST).read_text(encoding="utf-8"))
        return all(_sha256(model.folder / name) == digest for name, digest in hashes.items())
    except (OSError, ValueError):
        return False


def download(model: Model, progress: ProgressBar) -> Path:
    """Download, check and unpack a model. Its folder appears only once it is whole."""
    try:
        model.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=model.folder.parent, prefix="partial-") as scratch:
            with zipfile.ZipFile(_fetch(model, Path(scratch), progress)) as archive:
                archive.extractall(scratch)
            unpacked = Path(scratch) / model.name
            files = sorted(path for path in unpacked.rglob("*") if path.is_file())
            hashes = {path.relative_to(unpacked).as_posix(): _sha256(path) for path in files}
            (unpacked / _MANIFEST).write_text(json.dumps(hashes, indent=2), encoding="utf-8")
            shutil.rmtree(model.folder, ignore_errors=True)
            durable.publish(unpacked, model.folder)
    except OSError as error:
        raise ModelUnavailableError(
            f"Cannot store the speech model in {model.folder.parent}: {error.strerror}. "
            f"Set {CACHE_VARIABLE} to a folder that you can write to."
        ) from error
    return model.folder


def _fetch(model: Model, scratch: Path, progress: ProgressBar) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=65536, timeout=_TIMEOUT_S)
    mirror = os.environ.get(MIRROR_VARIABLE)
    failures = []
    for url in [mirror] if mirror else model.urls:
        try:
            return Path(pooch.retrieve(url, model.sha256, "model.zip", scratch, None, downloader))
        except OSError as error:
            response = getattr(error, "response", None)
            cause = "no connection" if response is None else f"HTTP {response.status_code}"
            failures.append(f"  {url}: {cause}")
        except ValueError:
            failures.append(f"  {url}: the file's SHA-256 is wrong, so it was discarded")
    raise ModelUnavailableError(
        f"The speech model {model.name} is missing and could not be downloaded:\n"
        + "\n".join(failures)
        + "\nConnect to the internet and run `khromix model download`, or unpack that file from "
        f"another computer and name its folder with --model or {MODEL_VARIABLE}."
    )


def _locate(folder: Path, name: str) -> Path:
    nested = folder / name
    return nested if nested.is_file() else folder / nested.name


def _sha256(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes())
    return digest.hexdigest()
