"""Checking the game's files against their models."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from khromix_exp.design.fields import field_name
from khromix_exp.errors import KhromixError
from khromix_exp.files.text import read_text

Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], contents: Any, path: Path | str, kind: str) -> Model:
    try:
        return model.model_validate(contents)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            field = field_name(problem["loc"])
            if not isinstance(problem["input"], dict | list):
                field += f" = {problem['input']!r}"
            message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            if problem["loc"] == ("format_version",):
                message = f"this Khromix reads only {problem['ctx']['expected']}. Upgrade it"
            elif problem["type"] == "extra_forbidden":
                message = "there is no such field"
            lines.append(f"  {field}: {message}." if field else f"  {message}.")
        raise KhromixError("\n".join([f"{path} is not a valid {kind}:", *lines])) from None


def read_json(model: type[Model], path: Path, kind: str) -> Model:
    try:
        contents = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise KhromixError(f"{path} is not valid JSON: {error}.") from error
    return checked(model, contents, path, kind)
