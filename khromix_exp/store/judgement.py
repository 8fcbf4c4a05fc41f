"""What a person or the machine makes of one recording, and how several raters are combined."""

import re
import statistics
from collections.abc import Sequence
from typing import Annotated, Any, Final, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from khromix_exp.design.letters import as_typed, is_one_line

# Raters further apart than this have marked different sounds, and their mean would be neither.
LARGEST_ONSET_GAP_MS: Final = 50.0
RATERS_DISAGREE: Final = "raters_disagree"

Status = Literal["ok", "no_response", "unrecognized", "fault", "rejected"]
STATUSES: Final[tuple[Status, ...]] = get_args(Status)
NOT_ANSWERS: Final[tuple[str, ...]] = tuple(status for status in STATUSES if status != "ok")


def _plain(cell: Any) -> Any:
    if isinstance(cell, str):
        return " ".join(as_typed(cell.lower()).split())
    return cell


def _name(text: str) -> str:
    if text and not (re.match(r"[^\W_]", text) and is_one_line(text) and len(text) <= 80):
        raise ValueError("up to 80 characters, starting with a letter or digit")
    return text


Plain = BeforeValidator(_plain)
Blank = BeforeValidator(lambda cell: None if cell == "" else cell)
Name = Annotated[str, Plain, AfterValidator(_name)]


class Judgement(BaseModel):
    """The fields are columns. Empty text stands for none."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    response: Name
    status: Annotated[Status, Plain]
    disfluency: Annotated[Literal["", "hesitation", "self_correction"], Plain]
    rt_ms: Annotated[float | None, Blank]

    @property
    def verdict(self) -> tuple[str, str, str]:
        """All but the time."""
        return self.status, self.response, self.disfluency


JUDGEMENT_COLUMNS: Final = tuple(Judgement.model_fields)


def consensus(judgements: Sequence[Judgement]) -> Judgement | None:
    """Return the raters' shared verdict with their mean onset, or None if they disagree."""
    times = [judgement.rt_ms for judgement in judgements if judgement.rt_ms is not None]
    if len({judgement.verdict for judgement in judgements}) > 1:
        return None
    if not times:
        return judgements[0]
    if len(times) < len(judgements) or round(max(times) - min(times), 2) > LARGEST_ONSET_GAP_MS:
        return None
    return judgements[0].model_copy(update={"rt_ms": round(statistics.fmean(times), 3)})
