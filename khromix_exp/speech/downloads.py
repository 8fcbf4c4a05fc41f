"""Fetching a language's Vosk model from its makers, in sight of the user."""

import json
import logging
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

from khromix_exp.errors import KhromixError
from khromix_exp.files import durable
from khromix_exp.speech import models
from khromix_exp.speech.models import Model, ModelUnavailableError

SITE_VARIABLE: Final = "KHROMIX_MODEL_SITE"
_SITE: Final = "https://alphacephei.com/vosk/models"
_TIMEOUT_S: Final = 20
_NO_MODEL_NEEDED: Final = 'response.recogniser = "examples" needs no model, in any language.'


class _Bar:
    """What pooch asks of a progress bar."""

    def __init__(self, progress: Any) -> None:
        self.total = 0
        self._progress = progress
        self._task = progress.add_task("", total=None, visible=False)

    def update(self, amount: int) -> None:
        self._progress.update(self._task, advance=amount, total=self.total or None, visible=True)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.refresh()


def model_for(language: str) -> Path:
    """Return the folder of a language's model, after downloading it if it is absent or damaged."""
    if folder := models.ready_folder(language):
        return folder
    model = models.ENGLISH if models.is_english(language) else _look_up(language)
    print(f"Downloading the speech model {model.name}.", file=sys.stderr)
    try:
        model.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=model.folder.parent, prefix="partial-") as scratch:
            # The folder appears only once it is whole.
            unpacked = _unpack(_fetch(model, Path(scratch)), model)
            models.write_manifest(unpacked)
            shutil.rmtree(model.folder, ignore_errors=True)
            durable.publish(unpacked, model.folder)
    except OSError as error:
        raise ModelUnavailableError(
            f"Cannot store the speech model in {model.folder.parent}: {error.strerror}. "
            f"Set {models.CACHE_VARIABLE} to a folder that you can write to."
        ) from error
    return model.folder


def _look_up(language: str) -> Model:
    """Find the small model in the makers' list, which gives each archive's MD5."""
    import requests

    site = (os.environ.get(SITE_VARIABLE) or _SITE).rstrip("/")
    url = f"{site}/model-list.json"
    try:
        response = requests.get(url, timeout=_TIMEOUT_S)
        response.raise_for_status()
        listed = {
            entry["lang"]: entry
            for entry in reversed(json.loads(response.content))
            if entry["type"] == "small"
            and str(entry["obsolete"]).lower() == "false"
            and re.fullmatch(r"vosk-model-\w[\w.-]*", entry["name"])
            and re.fullmatch(r"[0-9a-fA-F]{32}", entry.get("md5", ""))
        }
    except OSError as error:
        raise _unavailable(language, [f"{url}: {_cause(error)}"]) from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise _unavailable(language, [f"{url}: this is not the list of models"]) from error
    entry = next((listed[code] for code in models.makers_codes(language) if code in listed), None)
    if entry is None:
        raise ModelUnavailableError(
            f"Vosk's makers list no small model for the language {language!r}. They have: "
            f"{', '.join(sorted(map(models.our_code, listed)))}.\n{_NO_MODEL_NEEDED}"
        )
    name, code = entry["name"], models.our_code(entry["lang"])
    return Model(name, f"md5:{entry['md5'].lower()}", (f"{site}/{name}.zip",), code)


def _fetch(model: Model, scratch: Path) -> Path:
    import pooch
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    pooch.get_logger().setLevel(logging.WARNING)
    mirror = os.environ.get(models.MIRROR_VARIABLE) if model.language == "en" else None
    columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn())
    failures = []
    with Progress(*columns, console=Console(stderr=True)) as progress:
        bar: Any = _Bar(progress)
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=65536, timeout=_TIMEOUT_S)
        for url in [mirror] if mirror else model.urls:
            try:
                return Path(
                    pooch.retrieve(url, model.digest, "model.zip", scratch, None, downloader)
                )
            except OSError as error:
                failures.append(f"{url}: {_cause(error)}")
            except ValueError:
                kind = "MD5" if model.digest.startswith("md5:") else "SHA-256"
                failures.append(f"{url}: the file's {kind} is wrong, so it was discarded")
    raise _unavailable(model.language, failures)


def _unpack(archive: Path, model: Model) -> Path:
    place = archive.with_name("unpacked")
    try:
        with zipfile.ZipFile(archive) as files:
            files.extractall(place)
        folder = next(iter(sorted(place.glob("vosk-model-*"))), place / model.name)
        models.check_model_folder(folder)
    except (zipfile.BadZipFile, KhromixError) as error:
        raise ModelUnavailableError(
            f"{model.name} is not a Vosk model that can follow a word list, so it was "
            f"discarded.\n{_NO_MODEL_NEEDED}"
        ) from error
    return folder


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    return "no connection" if response is None else f"HTTP {response.status_code}"


def _unavailable(language: str, failures: Sequence[str]) -> ModelUnavailableError:
    return ModelUnavailableError(
        f"The speech model for {language!r} is missing and could not be downloaded:\n"
        + "".join(f"  {failure}\n" for failure in failures)
        + f"Connect to the internet and run `{models.download_command(language)}`, or unpack a "
        f"model from another computer and name its folder with --model or "
        f"{models.MODEL_VARIABLE}.\n{_NO_MODEL_NEEDED}"
    )
