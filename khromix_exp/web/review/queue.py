"""One rater at work: the list of trials, and saving or undoing each decision."""

import threading
from collections.abc import Sequence
from datetime import datetime
from fractions import Fraction
from typing import Any, Final

from pydantic import TypeAdapter, ValidationError

from khromix_exp.errors import KhromixError
from khromix_exp.store.judgement import Judgement, Name, consensus
from khromix_exp.store.reviews import Entry, Review, standing
from khromix_exp.web.review import agreement
from khromix_exp.web.review.items import Batch, Item, Sound
from khromix_exp.web.review.reasons import describe
from khromix_exp.web.review.sampling import sample_keys

_GROUPS: Final = ("disputed", "flagged", "sample", "other")


def check_rater(name: str) -> str:
    """Capitals make no difference, so that Ann and ann are one rater."""
    try:
        rater: str = TypeAdapter(Name).validate_python(name)
    except ValidationError:
        rater = ""
    if rater in ("", agreement.MACHINE):
        raise KhromixError(
            f"--rater {name!r} is not allowed. Use 1 to 80 characters that start with a letter or "
            f"digit, and not {agreement.MACHINE!r}."
        )
    return rater


class ReviewQueue:
    """The page knows a trial only by its place in the list. Any thread may call.

    With `settles`, the list is of the trials on which raters disagree, and decisions are final.
    """

    def __init__(
        self, batches: Sequence[Batch], rater: str, share: Fraction, settles: bool = False
    ) -> None:
        self.batches, self._rater, self._settles = batches, rater, settles
        self._lock = threading.Lock()
        listed = []
        for batch in batches:
            sample, reviews = sample_keys(batch, share), batch.log.reviews()
            for item in batch.items:
                if not settles:
                    group = "flagged" if item.flagged else "sample" * (item.key in sample)
                    listed.append((group or "other", batch, item))
                elif _is_disputed(reviews.get(item.key)):
                    listed.append(("disputed", batch, item))
        listed.sort(key=lambda row: _GROUPS.index(row[0]))
        self.groups = [group for group, _, _ in listed]
        self._trials = [(batch, item) for _, batch, item in listed]
        self._places = {(batch, item.key): i for i, (batch, item) in enumerate(self._trials)}
        # What a rater saw on another day is still known.
        self._revealed = {
            self._places.get((batch, entry.key))
            for batch in batches
            for entry in batch.log.entries()
            if entry.rater == rater and not entry.blind
        }

    def state(self) -> dict[str, Any]:
        """All that the page starts with. It holds nothing that would unblind a rater."""
        with self._lock:
            mine = dict(self._mine())
            reviews = {batch: batch.log.reviews() for batch in self.batches}
        trials = [
            {
                "group": self.groups[place],
                "batch": self.batches.index(batch),
                "label": item.label,
                "reasons": [describe(reason) for reason in item.reasons],
                "automatic": item.automatic,
                "decision": mine[place].judgement if place in mine else None,
                "others": reviews[batch][item.key].by_rater if self._settles else {},
            }
            for place, (batch, item) in enumerate(self._trials)
        ]
        shown = ("words", "is_session", "deadline_ms", "simulated")
        batches = [{name: getattr(batch, name) for name in shown} for batch in self.batches]
        return {"rater": self._rater, "trials": trials, "batches": batches}

    def sound(self, place: int) -> Sound:
        return self._trials[place][1].load()

    def reveal(self, place: int) -> dict[str, str]:
        """Later decisions on this trial are recorded as not blind."""
        self._revealed.add(place)
        return self._trials[place][1].hidden

    def decide(self, place: int, judgement: Judgement) -> dict[str, Any]:
        _check(*self._trials[place], judgement)
        with self._lock:
            return self._save(place, judgement)

    def undo(self) -> dict[str, Any]:
        """Take back this rater's latest decision, even one of another day."""
        with self._lock:
            if not (mine := self._mine()):
                raise KhromixError("There is nothing to undo.")
            # Each log has its own order. Only between logs does the clock have to decide.
            latest = {self._trials[place][0]: (entry.time, place) for place, entry in mine}
            _, place = max(latest.values(), key=lambda last: _moment(last[0]))
            return self._save(place, None)

    def agreement(self) -> dict[str, Any]:
        with self._lock:
            return {"columns": agreement.COLUMNS, "rows": agreement.agreement_table(self.batches)}

    def close(self) -> None:
        """Wait for a decision that is being saved, and accept no more."""
        self._lock.acquire()

    def _mine(self) -> list[tuple[int, Entry]]:
        return [
            (self._places[batch, entry.key], entry)
            for batch in self.batches
            for entry in standing(batch.log.entries())
            if (entry.rater, entry.settles) == (self._rater, self._settles)
            and (batch, entry.key) in self._places
        ]

    def _save(self, place: int, judgement: Judgement | None) -> dict[str, Any]:
        batch, item = self._trials[place]
        entry = Entry(
            key=item.key,
            rater=self._rater,
            action="decide" if judgement else "undo",
            time=datetime.now().astimezone().isoformat(timespec="milliseconds"),
            settles=self._settles,
            blind=place not in self._revealed,
            judgement=judgement,
        )
        batch.log.append(entry)
        warning = ""
        try:
            batch.after_decision()
        except KhromixError as error:
            warning = str(error)
        stands = dict(self._mine()).get(place)
        return {"place": place, "decision": stands and stands.judgement, "warning": warning}


def _is_disputed(review: Review | None) -> bool:
    """Settled or not, so that a settlement can be looked at again."""
    if review is None:
        return False
    return review.settlement is not None or consensus([*review.by_rater.values()]) is None


def _moment(time: str) -> float:
    try:
        return datetime.fromisoformat(time).timestamp()
    except ValueError:
        return 0.0


def _check(batch: Batch, item: Item, judgement: Judgement) -> None:
    status, word, rt_ms = judgement.status, judgement.response, judgement.rt_ms
    if status == "fault" or (word and status != "ok"):
        raise KhromixError(f"A decision cannot be {status} with the word {word!r}.")
    if status in ("no_response", "rejected") and rt_ms is not None:
        raise KhromixError(f"A decision cannot be {status} and have an onset.")
    if batch.is_session and status == "ok" and word not in batch.words:
        raise KhromixError(
            f"{word!r} is none of this session's words ({', '.join(batch.words)}). For any other "
            "word, press X."
        )
    moved = rt_ms != item.automatic.rt_ms
    if moved and rt_ms is not None and batch.deadline_ms and rt_ms > batch.deadline_ms:
        raise KhromixError("A voice that starts after the deadline is no response: press N.")
