"""How far raters agree with the machine and with each other."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Final

from khromix_exp.store.judgement import Judgement
from khromix_exp.web.review.items import Batch

Pair = tuple[Judgement, Judgement]

MACHINE: Final = "machine"
COLUMNS: Final = (
    "compared",
    "trials",
    "n",
    "same verdict",
    "kappa",
    "onsets",
    "median ms",
    "in 10 ms",
    "in 50 ms",
)


def agreement_table(batches: Sequence[Batch]) -> list[list[str]]:
    """Flagged and unflagged trials are apart, since the first are chosen for being hard."""
    pairs: dict[tuple[bool, str, str], list[Pair]] = defaultdict(list)
    for batch in batches:
        reviews = batch.log.reviews()
        for item in batch.items:
            if item.key in reviews:
                judges = [*sorted(reviews[item.key].by_rater.items()), (MACHINE, item.automatic)]
                for (one, first), (other, second) in combinations(judges, 2):
                    kind = "flagged" if item.flagged else "unflagged"
                    pairs[other != MACHINE, f"{one} - {other}", kind].append((first, second))
    return [[names, kind, *_figures(found)] for (_, names, kind), found in sorted(pairs.items())]


def cohens_kappa(first: Sequence[object], second: Sequence[object]) -> float | None:
    """Return None where both gave one and the same verdict throughout."""
    counts, n = Counter(second), len(first)
    by_chance = sum(counts[verdict] for verdict in first)
    same = sum(a == b for a, b in zip(first, second, strict=True))
    return None if by_chance == n * n else (n * same - by_chance) / (n * n - by_chance)


def _figures(pairs: Sequence[Pair]) -> list[str]:
    kappa = cohens_kappa([a.verdict for a, _ in pairs], [b.verdict for _, b in pairs])
    gaps = [
        round(a.rt_ms - b.rt_ms, 2) for a, b in pairs if a.rt_ms is not None and b.rt_ms is not None
    ]
    return [
        str(len(pairs)),
        _percent([a.verdict == b.verdict for a, b in pairs]),
        "-" if kappa is None else f"{kappa:.2f}",
        str(len(gaps)),
        f"{statistics.median(gaps):+.1f}" if gaps else "-",
        *(_percent([abs(gap) <= limit for gap in gaps]) for limit in (10, 50)),
    ]


def _percent(truths: Sequence[bool]) -> str:
    return f"{statistics.fmean(truths):.1%}" if truths else "-"
