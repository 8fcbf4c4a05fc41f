"""Judging an answer against its trial."""

import unicodedata
from collections.abc import Collection


def plain_answer(text: str) -> str:
    """Spell an answer as it is stored and compared."""
    return unicodedata.normalize("NFC", " ".join(text.lower().split()))


def accepted(expected: str | None) -> list[str]:
    """Return the answers that a cell such as "sofa|couch" accepts."""
    return [answer for part in (expected or "").split("|") if (answer := plain_answer(part))]


def is_correct(status: str, response: str | None, expected: str | None) -> bool | None:
    """Return None where it is not the participant's doing. A mystery card expects nothing."""
    if status == "ok":
        return (response in accepted(expected) if response else None) if expected else True
    return False if status == "no_response" else None


def error_type(
    status: str,
    response: str | None,
    expected: str | None,
    shown: Collection[str | None],
    colors: Collection[str],
) -> str | None:
    """Name the kind of a wrong answer. `shown` is the trial's word, ink and invited answer."""
    if status != "ok" or is_correct(status, response, expected):
        return None
    if any(response in accepted(part) for part in shown):
        return "other_dimension"
    return "other_color" if response in colors else None
