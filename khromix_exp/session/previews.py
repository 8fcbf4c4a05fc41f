"""Saving pictures of a design's trials."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from khromix_exp.design.trial import Display, Trial
from khromix_exp.errors import trying_to
from khromix_exp.files import durable
from khromix_exp.rig.preview import Preview
from khromix_exp.rig.scenes import Stimulus
from khromix_exp.session.timeline import Timeline

MOST_ITEMS: Final = 300


def save_previews(preview: Preview, plan: Sequence[Trial], folder: Path) -> int:
    """Save each different trial once, with a picture for each change. Return how many."""
    firsts: dict[object, Trial] = {}
    for trial in plan:
        firsts.setdefault(trial.table_row or (trial.word, trial.ink), trial)
    saved = 0
    with trying_to("write in", folder):
        folder.mkdir(parents=True, exist_ok=True)
        for trial in list(firsts.values())[:MOST_ITEMS]:
            name = (
                f"item-{trial.table_row:03}" if trial.table_row else f"{trial.word}-in-{trial.ink}"
            )
            steps = list(_steps(trial))
            for step, (ms, displays) in enumerate(steps, 1):
                when = f"-{step}-at{ms:+g}ms" * (len(steps) > 1)
                with durable.replacing(folder / f"{name}{when}.png") as draft:
                    preview.picture(displays).save(draft, "PNG", compress_level=1)
                saved += 1
    return saved


def _steps(trial: Trial) -> Iterator[tuple[float, tuple[Display, ...]]]:
    timeline, ms = Timeline(trial.displays), float("-inf")
    while (ms := timeline.next_change(ms, answered=False)) < float("inf"):
        if isinstance(scene := timeline.scene(ms), Stimulus) and scene.displays:
            yield ms, scene.displays
