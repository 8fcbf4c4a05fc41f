"""The methods paragraph on the analysis, and the main results as sentences."""

from collections.abc import Iterator

import khromix_exp
from khromix_exp.analysis.caveats import listed
from khromix_exp.analysis.clean import PARTICIPANT_REASONS
from khromix_exp.analysis.dataset import Dataset
from khromix_exp.analysis.reliability import SPLITS
from khromix_exp.analysis.results import Results
from khromix_exp.analysis.settings import Settings, parse_trim
from khromix_exp.report.formats import counted


def analysis_paragraph(analysis: Results, dataset: Dataset, settings: Settings) -> str:
    sentences = [
        *_people(analysis, dataset, settings),
        *_trials(analysis, dataset, settings),
        *_tests(analysis),
    ]
    return " ".join(sentences)


def _people(analysis: Results, dataset: Dataset, settings: Settings) -> Iterator[str]:
    people = analysis.participants.drop_duplicates("participant")
    kind = "simulated participant" if analysis.simulated else "participant"
    version = khromix_exp.__version__
    yield f"Data from {counted(len(people), kind)} were analysed with Khromix {version}."
    criteria = (
        "by name" * bool(settings.exclude),
        f"for an accuracy under {100 * settings.min_accuracy:g}%" * bool(settings.min_accuracy),
        f"for fewer than {settings.min_trials} usable trials in a cell" * bool(settings.min_trials),
    )
    excluded = [
        f"{people['excluded'].eq(reason).sum()} {criterion}"
        for reason, criterion in zip(PARTICIPANT_REASONS, criteria, strict=True)
        if criterion
    ]
    if excluded:
        yield f"We excluded {listed(excluded)}, leaving {people['excluded'].eq('').sum()}."
    if reviewed := int(dataset.trials["reviewed"].sum()):
        yield f"Raters checked {counted(reviewed, 'answer')}, and their decisions were used."
    first = {run.get("recogniser") for s in dataset.sessions for run in s.info["runs"]}
    if first - {None} and (later := set(dataset.trials["recogniser"].dropna()) - first):
        yield f"Recordings were scored again with {listed(sorted(later))}."


def _trials(analysis: Results, dataset: Dataset, settings: Settings) -> Iterator[str]:
    trials = dataset.trials
    own, mixed = trials["own"].any(), trials["transition"].isin(["repeat", "switch"]).any()
    mystery, strict = trials["kind"].eq("mystery").any(), not settings.raw
    after = ["an error", "a missed answer", *["a catch trial"] * bool(mystery)]
    after += ["an interruption"] * bool(own)
    everywhere = settings.drop_after_error == "all"
    rules = {
        "practice trials": trials["practice"].any(),
        "catch trials": mystery,
        "warm-up trials": own and strict,
        f"the first {counted(settings.skip_first, 'trial')} of each block": settings.skip_first,
        "answers that were not correct": True,
        "disfluent answers": own and strict and trials["disfluency"].notna().any(),
        "flagged answers that had not been reviewed": strict and trials["needs_review"].any(),
        f"times of {settings.rt_min:g} ms or less": strict,
        f"times of {settings.rt_max or 0:g} ms or more": strict and settings.rt_max is not None,
        "trials after an error or a missed answer": strict and everywhere,
        f"in mixed blocks, trials after {', '.join(after[:-1])} or {after[-1]}": strict
        and mixed
        and (own or settings.drop_after_error == "mixed"),
    }
    applied = "; ".join(rule for rule, used in rules.items() if used)
    yield f"We left out of the reaction times: {applied}."
    if settings.trim:
        kind, width = parse_trim(settings.trim)
        distance = "SD from the mean" if kind == "sd" else "scaled MAD from the median"
        yield (
            f"Times more than {width:g} {distance} of their session's cell (task x congruency x "
            "transition) were then trimmed."
        )
    reasons = analysis.trials["excluded"]
    total = int((~reasons.isin(["practice", "not_a_trial"])).sum())
    kept = int(reasons.eq("").sum())
    yield f"This kept {kept:,} of {total:,} trials outside practice ({kept / max(total, 1):.1%})."
    if analysis.error_effects["n"].any():
        yield "Error rates count wrong and missed answers, whatever their time."


def _tests(analysis: Results) -> Iterator[str]:
    several = analysis.participants["sessions"].gt(1).any()
    yield (
        "Each effect is a difference between a participant's mean correct reaction times"
        f"{', averaged over their sessions' * bool(several)}."
    )
    if analysis.effects["t"].notna().any():
        yield (
            "Effects were tested against zero with two-sided t tests, uncorrected for multiple "
            "comparisons, and are given with 95% confidence intervals and Cohen's dz."
        )
    if len(analysis.anova):
        factors = max(analysis.anova["source"], key=len)
        yield (
            f"Cell means entered a repeated-measures ANOVA ({factors}) with the "
            "Greenhouse-Geisser correction."
        )
    if analysis.reliability["r"].notna().any():
        yield (
            f"Split-half reliability is the mean Spearman-Brown coefficient of {SPLITS:,} random "
            "splits within each condition."
        )
    if analysis.retest["icc_agreement"].notna().any():
        yield "Test-retest reliability is the two-way, single-measure intraclass correlation."
