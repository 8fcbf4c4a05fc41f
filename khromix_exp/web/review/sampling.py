"""Chance that is the same for every rater: the order of trials, and the samples."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from khromix_exp.errors import KhromixError
from khromix_exp.web.review.items import Batch, Item


def parse_share(text: str) -> Fraction:
    """Read "10%" or "0.1". A bare "10" could be a count or a percentage, and is refused."""
    if found := re.fullmatch(r"([0-9]{1,9}|[0-9]{0,9}[.,][0-9]{1,9}) *(%?)", text.strip()):
        share = Fraction(found[1].replace(",", ".")) / (100 if found[2] else 1)
        if share < 1 or (share == 1 and found[2]):
            return share
    raise KhromixError(
        f"--sample {text!r} is not allowed. Give a share from 0% to 100%, such as 10%."
    )


def share_text(share: Fraction) -> str:
    return f"{float(100 * share):.9f}".rstrip("0").rstrip(".") + "%"


def sample_keys(batch: Batch, share: Fraction) -> set[str]:
    """Every rater gets the same trials, and a larger share holds every smaller one."""
    unflagged = [item.key for item in batch.items if not item.flagged]
    unflagged.sort(key=lambda key: _lot(batch.name, key))
    return set(unflagged[: math.ceil(share * len(unflagged))])


def shuffled(batch: Batch) -> list[Item]:
    """In the order of names or of blocks, a trial's place would tell its condition."""
    return sorted(
        batch.items,
        key=lambda item: (_lot("tape", item.tape), _lot(batch.name, f"order/{item.key}")),
    )


def varied(batches: Sequence[Batch], count: int) -> set[tuple[Batch, str]]:
    """Choose spoken answers, spread as evenly as may be over speakers and over words."""
    kinds: dict[tuple[str, str], list[tuple[Batch, str]]] = {}
    answers = [(b, item) for b in batches for item in b.items if item.automatic.status == "ok"]
    for batch, item in sorted(answers, key=lambda one: _lot(f"mark/{one[0].name}", one[1].key)):
        kinds.setdefault((item.speaker, item.automatic.response), []).append((batch, item.key))
    speakers, words = Counter[str](), Counter[str]()
    chosen: set[tuple[Batch, str]] = set()
    while kinds and len(chosen) < count:
        speaker, word = min(kinds, key=lambda kind: (speakers[kind[0]], words[kind[1]]))
        chosen.add(kinds[speaker, word].pop())
        speakers[speaker] += 1
        words[word] += 1
        if not kinds[speaker, word]:
            del kinds[speaker, word]
    return chosen


def _lot(purpose: str, key: str) -> bytes:
    return hashlib.sha256(f"{purpose}/{key}".encode()).digest()
