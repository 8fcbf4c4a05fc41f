"""Putting the report together."""

from collections import Counter
from importlib.resources import files
from typing import Any, Final

import jinja2

import khromix_exp
from khromix_exp.analysis.dataset import Dataset
from khromix_exp.analysis.effects import label
from khromix_exp.analysis.reliability import LEAST_PEOPLE, SPLITS
from khromix_exp.analysis.results import Results
from khromix_exp.analysis.settings import Settings
from khromix_exp.report import formats, plots
from khromix_exp.report.methods import analysis_paragraph
from khromix_exp.report.procedure import procedures
from khromix_exp.report.tables import tables

_HEADLINES: Final = ("stroop", "switch_cost", "mixing_cost")
_MOST_HEADLINES: Final = 12


def render(analysis: Results, dataset: Dataset, settings: Settings, confound: str | None) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["counted"] = formats.counted
    folder = files(__package__)
    template = environment.from_string((folder / "report.html.jinja").read_text(encoding="utf-8"))
    people = analysis.participants.drop_duplicates("participant")
    own = bool(dataset.trials["own"].any())
    runs = [run for session in dataset.sessions for run in session.info["runs"]]
    return template.render(
        style=(folder / "report.css").read_text(encoding="utf-8"),
        version=khromix_exp.__version__,
        analysis=analysis,
        dataset=dataset,
        own=own,
        people=len(people),
        included=int(people["excluded"].eq("").sum()),
        only=people["participant"].iloc[0] if len(people) == 1 else None,
        kept=int(analysis.exclusions["trials"].iloc[0]),
        headlines=_headlines(analysis),
        confound=confound,
        notes=[note for note in analysis.notes if note != confound],
        equipment=Counter(str(text) for run in runs for text in run.get("warnings", ())),
        tables=tables(analysis, own),
        figures=plots.figures(analysis),
        unplotted=max(0, len(plots.panels(analysis)) - plots.MOST_PANELS),
        most_dots=plots.MOST_DOTS,
        splits=SPLITS,
        least_people=LEAST_PEOPLE,
        procedures=procedures(dataset.sessions),
        analysis_paragraph=analysis_paragraph(analysis, dataset, settings),
    )


def _headlines(analysis: Results) -> list[dict[str, Any]]:
    effects = analysis.effects
    overall = effects["transition"].eq("all") & effects["n"].gt(0)
    chosen = overall & effects["effect"].isin(_HEADLINES)
    if chosen.sum() == 1:
        chosen |= overall & effects["effect"].isin(["interference", "facilitation"])
    by, headlines = formats.leading(effects, "task"), []
    for row in effects[chosen].to_dict("records") if chosen.sum() <= _MOST_HEADLINES else []:
        p = formats.p_value(row["p"])
        interval = formats.interval(row["ci_low_ms"], row["ci_high_ms"], 0)
        tests = [
            f"95% CI {interval}, dz = {row['dz']:.2f}",
            f"t({row['n'] - 1}) = {row['t']:.2f}, p {'< .001' if p[0] == '<' else f'= {p}'}",
        ]
        headlines.append(
            {
                "where": ", ".join([row["task"].upper(), *(f"{name} {row[name]}" for name in by)]),
                "name": label(row["task"], row["effect"]),
                "size": formats.number(row["mean_ms"], 0),
                "formula": row["formula"],
                "tests": tests if p != formats.NOTHING else [],
            }
        )
    return headlines
