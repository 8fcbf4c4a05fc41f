"""Reading a config from a preset or a TOML file, with errors that a researcher can act on."""

from collections.abc import Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any, Final, get_args

from pydantic import ValidationError

from khromix_exp.design.checks import conflicts
from khromix_exp.design.config import Config
from khromix_exp.design.fields import Section, field_name
from khromix_exp.errors import KhromixError
from khromix_exp.files.text import read_text
from khromix_exp.files.toml import parse_toml

PRESETS: Final = ("khromix", "classic", "quick", "demo")

_LARGEST_BYTES: Final = 1_000_000


def preset_path(name: str) -> Path:
    """A wheel holds the presets beside this file; a checkout holds them in configs/."""
    shipped = Path(__file__).parent / "presets"
    return (shipped if shipped.is_dir() else Path(__file__).parents[2] / "configs") / f"{name}.toml"


def load_config(name_or_path: str | Path) -> Config:
    """Return the validated config of a preset's name or a file's path."""
    path = preset_path(str(name_or_path)) if name_or_path in PRESETS else Path(name_or_path)
    if not path.is_file():
        raise KhromixError(
            f"There is no config {str(name_or_path)!r}. Give the path of a TOML file, or a "
            f"preset: {', '.join(PRESETS)}."
        )
    text = read_text(path, _LARGEST_BYTES)
    curly = any(quote in text for quote in "\u201c\u201d\u2018\u2019")
    advice = 'Text needs straight quotes ("), not curly ones.' if curly else ""
    settings = parse_toml(text, path, advice)
    if not settings:
        raise KhromixError(
            f"{path} has no settings. Start from a copy of {preset_path('khromix')}."
        )
    return _beside(parse_config(settings, path), path.parent)


def _beside(config: Config, folder: Path) -> Config:
    """Paths in a config count from its own folder."""

    def placed(section: Section, field: str) -> Section:
        path = getattr(section, field)
        whole = str((folder / Path(path).expanduser()).resolve()) if path else ""
        return section.model_copy(update={field: whole})

    response, display = placed(config.response, "model"), placed(config.display, "font")
    return config.model_copy(update={"response": response, "display": display})


def parse_config(settings: Mapping[str, Any], source: Path) -> Config:
    """Validate settings that were read from `source`."""
    try:
        config = Config.model_validate(settings)
        faults = conflicts(config)
    except ValidationError as error:
        problems = error.errors()
        # A list whose only item is wrong is also reported as too short; that would mislead.
        causes = [problem for problem in problems if problem["type"] != "too_short"] or problems
        faults = [_describe(problem) for problem in causes]
    if faults:
        lines = "\n".join(f"  {fault}." for fault in faults)
        raise KhromixError(f"{source} is not a valid config:\n{lines}")
    return config


def _describe(problem: Mapping[str, Any]) -> str:
    steps = [step for step in problem["loc"] if step != "[key]"]
    field = field_name(steps)
    if problem["type"] == "extra_forbidden":
        return f"{field} is not a setting. Allowed here: {', '.join(_settings_at(steps[:-1]))}"
    if steps == ["blocks"] and problem["type"] == "tuple_type":
        return "blocks must be written [[blocks]], with two brackets"
    if steps == ["format_version"]:
        return f"format_version = {problem['input']!r}: this Khromix reads only 1. Upgrade it"
    message: str = problem["msg"].removeprefix("Value error, ").replace(" after validation", "")
    for jargon, plain in (("Input ", ""), ("Dictionary ", ""), ("Tuple ", ""), ("tuple", "list")):
        message = message.replace(jargon, plain)
    if isinstance(problem["input"], dict):
        return f"{field}: {message}" if field else message
    return f"{field} = {shorten(repr(problem['input']), 80, placeholder=' ...')}: {message}"


def _settings_at(steps: list[str | int]) -> list[str]:
    section: type[Section] = Config
    for step in steps:
        if isinstance(step, str):
            annotation: Any = section.model_fields[step].annotation
            section = next(iter(get_args(annotation)), annotation)
    return list(section.model_fields)
