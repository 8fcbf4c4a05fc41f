"""Finding and verifying Vosk models on this computer."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import platformdirs

from khromix_exp.errors import KhromixError

MODEL_VARIABLE: Final = "KHROMIX_VOSK_MODEL"
CACHE_VARIABLE: Final = "KHROMIX_CACHE"
MIRROR_VARIABLE: Final = "KHROMIX_MODEL_URL"

_MANIFEST: Final = "khromix-manifest.json"
# Models come in two layouts: with these subfolders, or with every file at the top.
_ESSENTIAL_FILES: Final = ("am/final.mdl", "graph/Gr.fst", "graph/HCLr.fst")
# Where Vosk's makers do not use a language's ISO code.
_MAKERS_CODES: Final = {"zh": "cn", "vi": "vn", "uk": "ua", "kk": "kz"}


class ModelUnavailableError(KhromixError):
    """A language's model is not in the cache and could not be downloaded."""


@dataclass(frozen=True)
class Model:
    """A published archive that holds one folder. `digest` is its SHA-256, or starts with "md5:"."""

    name: str
    digest: str
    urls: tuple[str, ...]
    language: str = "en"

    @property
    def folder(self) -> Path:
        return _cache() / ("" if self.language == "en" else self.language) / self.name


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
        "alphacephei.com/vosk/models, or leave both out to use the language's own."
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


def is_english(language: str) -> bool:
    return language.partition("-")[0] == "en"


def makers_codes(language: str) -> list[str]:
    """Return the names under which Vosk's makers may list a language, the closest first."""
    return [_MAKERS_CODES.get(code, code) for code in (language, language.partition("-")[0])]


def our_code(makers_code: str) -> str:
    return next(
        (ours for ours, theirs in _MAKERS_CODES.items() if theirs == makers_code), makers_code
    )


def download_command(language: str) -> str:
    return "khromix model download" + ("" if is_english(language) else f" --language {language}")


def downloaded() -> list[tuple[str, Path]]:
    """Return the language and folder of each model in the cache, whole or not."""
    others = [
        (folder.parent.name, folder)
        for folder in sorted(_cache().glob("*/vosk-model-*"))
        if not folder.parent.name.startswith("partial-")
    ]
    return [("en", ENGLISH.folder)] * ENGLISH.folder.exists() + others


def ready_folder(language: str) -> Path | None:
    """Return the folder of a language's model, if the cache holds it whole."""
    codes = ["en"] if is_english(language) else map(our_code, makers_codes(language))
    folders = (folder for code in codes for own, folder in downloaded() if own == code)
    return next(filter(is_intact, folders), None)


def write_manifest(folder: Path) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    hashes = {path.relative_to(folder).as_posix(): _sha256(path) for path in files}
    (folder / _MANIFEST).write_text(json.dumps(hashes, indent=2), encoding="utf-8")


def is_intact(folder: Path) -> bool:
    """Tell whether every file is exactly as it came out of the checked archive."""
    try:
        hashes = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
        return all(_sha256(folder / name) == digest for name, digest in hashes.items())
    except (OSError, ValueError):
        return False


def _cache() -> Path:
    cache = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("khromix", False)
    return Path(cache) / "models"


def _locate(folder: Path, name: str) -> Path:
    nested = folder / name
    return nested if nested.is_file() else folder / nested.name


def _sha256(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes())
    return digest.hexdigest()
