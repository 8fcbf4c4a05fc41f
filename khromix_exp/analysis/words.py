"""Lists and counts in sentences."""

from collections.abc import Iterable


def listed(names: Iterable[object], most: int = 8, last: str = "and") -> str:
    """Return "a, b and c", cut short if the list is long."""
    texts = [str(name) for name in names]
    if len(texts) > most:
        texts = [*texts[:most], f"{len(texts) - most} more"]
    return f" {last} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"
