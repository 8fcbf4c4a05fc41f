"""The random share of unflagged trials that `--sample` adds."""

import hashlib
import math
import re
from fractions import Fraction

from khromix_exp.errors import KhromixError
from khromix_exp.web.review.items import Batch


def parse_share(text: str) -> Fraction:
    """Read "10%" or "0.1". A bare "10" could be a count or a percentage, and is refused."""
    if found := re.fullmatch(r"([0-9]{1,9}|[0-9]{0,9}[.,][0-9]{1,9}) *(%?)", text.strip()):
        share = Fraction(found[1].replace(",", ".")) / (100 if found[2] else 1)
        if share < 1 or (share == 1 and found[2]):
            return share
    raise KhromixError(
        f"--sample {text!r} is not allowed. Give a share from 0% to 100%, such as 10%."
    )


def sample_keys(batch: Batch, share: Fraction) -> set[str]:
    """Every rater gets the same trials, and a larger share holds every smaller one."""
    unflagged = [item.key for item in batch.items if not item.flagged]
    unflagged.sort(key=lambda key: hashlib.sha256(f"{batch.name}/{key}".encode()).digest())
    return set(unflagged[: math.ceil(share * len(unflagged))])
