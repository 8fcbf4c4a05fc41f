"""From the voices and keys of one race to one answer, asking the table what is not known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from khromix_exp.games.khromix.events import By, Move, Race


@dataclass(frozen=True)
class Claim:
    """What may be a person's answer. `seat` and `word` are None unless they are sure.

    A player's own key gives only the seat. A voice sounded like `likely_word` from `likely_seat`.
    """

    rt_ms: int
    by: By
    seat: int | None
    word: str | None
    likely_seat: int | None = None
    likely_word: str = ""

    @property
    def is_buzz(self) -> bool:
        return self.by == "key" and self.word is None


# The table's answer to "who?" and to "what?", or None if it was no answer at all.
AskWho = Callable[[Claim], int | None]
AskWhat = Callable[[Claim], str | None]


def in_order(claims: Iterable[Claim]) -> list[Claim]:
    """Sort the claims, and give each player's key the word that followed it."""
    ordered = sorted(claims, key=lambda claim: claim.rt_ms)
    buzzers = {claim.seat for claim in ordered if claim.is_buzz}
    for place, claim in enumerate(ordered):
        if claim.is_buzz:
            theirs = (
                later.word
                for later in ordered[place:]
                if later.seat == claim.seat
                or (later.seat is None and (later.by == "key" or len(buzzers) == 1))
            )
            ordered[place] = replace(claim, word=next(filter(None, theirs), None))
    return ordered


def settle(claims: Sequence[Claim], race: Race, who: AskWho, what: AskWhat) -> Move | None:
    """Return the first claim that is an answer. One that a bot has beaten is worth no question."""
    for claim in claims:
        if claim.seat is not None and claim.word:
            return Move(word=claim.word, rt_ms=claim.rt_ms, by=claim.by, seat=claim.seat)
        if claim.rt_ms > race.rival_ms:
            continue
        seat = who(claim) if claim.seat is None else claim.seat
        # Where two spoke at once, the word that was heard may be the other's.
        word = claim.word if claim.likely_seat in (None, seat) or race.card.is_mystery else None
        if seat is not None and (word := word or what(replace(claim, seat=seat))):
            return Move(word=word, rt_ms=claim.rt_ms, by="table", seat=seat)
    return None
