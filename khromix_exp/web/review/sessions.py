"""Opening a session for review."""

from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from khromix_exp.audio.recordings import read_recording
from khromix_exp.cards.scoring import MYSTERY
from khromix_exp.errors import KhromixError
from khromix_exp.store.info import read_info
from khromix_exp.store.judgement import Judgement
from khromix_exp.store.layout import SessionFolder
from khromix_exp.store.reader import read_config, read_scored_trials
from khromix_exp.store.recordings import TrialClock, recording_path, require_audio
from khromix_exp.store.reviews import ReviewLog
from khromix_exp.store.rows import explain
from khromix_exp.web.review.items import Batch, Item, Sound


def open_session(folder: SessionFolder) -> Batch:
    info = read_info(folder)
    trials = read_scored_trials(folder, info)
    require_audio(folder.path, trials)
    config = read_config(folder, info)
    # No listening can fix an equipment fault, and a mystery card takes any answer.
    audible = trials[
        trials["audio"].ne("") & trials["status"].ne("fault") & trials["word"].ne(MYSTERY)
    ]
    name = f"sub-{info['participant']}/ses-{info['session']}"
    return Batch(
        name,
        [_item(folder.path, name, trial) for trial in audible.to_dict("records")],
        ReviewLog(folder.review, "trial_id"),
        config.card_words,
        is_session=True,
        left_out=len(trials) - len(audible),
        deadline_ms=config.timing.deadline_ms,
        simulated=info["simulated"],
    )


def _item(session: Path, name: str, trial: dict[Any, Any]) -> Item:
    hidden = {
        "Trial": f"{trial['trial_id']}{' (practice)' if trial['practice'] else ''}",
        "Task": trial["task"].upper(),
        "Card": f"{trial['word'].upper()} in {trial['ink']}",
        "Condition": f"{trial['congruency']}, {trial['transition']}",
        "Right answer": trial["expected"],
    }
    timed = trial["rt_ms"] == trial["rt_ms"]
    try:
        automatic = Judgement.model_validate(trial if timed else trial | {"rt_ms": None})
    except ValidationError as error:
        raise KhromixError(f"{session}, trial_id {trial['trial_id']}: {explain(error)}") from error
    return Item(
        str(trial["trial_id"]),
        name,
        automatic,
        bool(trial["needs_review"]),
        tuple(trial["review_reason"].split()),
        hidden,
        partial(_load, session, trial),
    )


def _load(session: Path, trial: dict[Any, Any]) -> Sound:
    samples, _ = read_recording(recording_path(session, trial["audio"]), trial["sample_rate"])
    clock = TrialClock.of(trial)
    return Sound(samples, clock.fitted_rate, -clock.rt_ms(0))
