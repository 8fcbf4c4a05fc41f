"""The methods paragraph on the analysis."""

from collections.abc import Iterator, Sequence

import khromix_exp
from khromix_exp.analysis.clean import PARTICIPANT_REASONS
from khromix_exp.analysis.dataset import NO_TRIALS, NO_WORD
from khromix_exp.analysis.exgaussian import LEAST_TRIALS
from khromix_exp.analysis.factors import BUILT_IN, plain_name
from khromix_exp.analysis.reliability import splits
from khromix_exp.analysis.results import Results
from khromix_exp.analysis.settings import shown
from khromix_exp.analysis.stats import PRIOR_SCALE
from khromix_exp.analysis.words import counted, listed
from khromix_exp.design.analysis_plan import parse_trim
from khromix_exp.report.formats import TIMES
from khromix_exp.report.scoring import scoring_sentences


def analysis_paragraph(results: Results, departures: Sequence[str] | None) -> str:
    sentences = [*_people(results), *_trials(results), *_tests(results)]
    if departures:
        sentences += [f"We departed from the analysis plan ({'; '.join(departures)})."]
    elif departures is not None:
        sentences += ["These choices follow the study's analysis plan."]
    return " ".join(sentences)


def _people(results: Results) -> Iterator[str]:
    dataset, settings = results.dataset, results.settings
    people = results.people.drop_duplicates("participant")
    kind = "simulated participant" if dataset.simulated else "participant"
    version = khromix_exp.__version__
    yield f"Data from {counted(len(people), kind)} were analysed with Khromix {version}."
    criteria = (
        "by name" * bool(settings.exclude),
        f"for an accuracy under {100 * settings.min_accuracy:g}%" * bool(settings.min_accuracy),
        f"for fewer than {counted(settings.min_trials, 'usable trial')} in a cell"
        * bool(settings.min_trials),
    )
    excluded = [
        f"{people['excluded'].eq(reason).sum()} {criterion}"
        for reason, criterion in zip(PARTICIPANT_REASONS, criteria, strict=True)
        if criterion
    ]
    if excluded:
        yield f"We excluded {listed(excluded)}, leaving {people['excluded'].eq('').sum()}."
    yield from scoring_sentences([own for own in dataset.scorings if own])
    if reviewed := int(dataset.trials["reviewed"].sum()):
        yield f"Raters checked {counted(reviewed, 'answer')}, and their decisions were used."
    if settings.keep:
        yield f"Only rows with {shown(settings.keep)} were used."
    if settings.drop:
        yield f"Rows with {listed(settings.drop, 50, 'or')} were not used."


def _trials(results: Results) -> Iterator[str]:
    settings, trials = results.settings, results.trials
    present = {name: bool(own.any()) for name, own in results.screening.rules.items()}
    own, strict = trials["own"].any(), not settings.raw
    mixed = (trials["transition"].isin(["repeat", "switch"]) & trials["in_design"]).any()
    after = ["an error", "a missed answer", *["a catch trial"] * present["mystery"]]
    after += ["an interruption"] * bool(own)
    rules = {
        "practice trials": present["practice"],
        "further attempts at a trial": present["later_attempt"],
        "trials whose condition could not be read": present["unknown_label"],
        "catch trials": present["mystery"],
        "warm-up trials": present.get("warmup"),
        f"the first {counted(settings.skip_first, 'trial')} of each block": settings.skip_first,
        "answers that were not correct": trials["correct"].notna().any(),
        "answers whose word had not been identified": present[NO_WORD],
        "disfluent answers": present.get("disfluent"),
        "flagged answers that had not been reviewed": present.get("needs_review"),
        f"times of {settings.rt_min:g} ms or less": strict,
        f"times of {settings.rt_max or 0:g} ms or more": strict and settings.rt_max is not None,
        "trials after an error or a missed answer": strict and settings.drop_after_error == "all",
        f"in mixed blocks, trials after {listed(after, last='or')}": strict
        and mixed
        and (own or settings.drop_after_error == "mixed"),
    }
    if applied := "; ".join(rule for rule, used in rules.items() if used):
        yield f"We left out of the reaction times: {applied}."
    if settings.trim:
        kind, width = parse_trim(settings.trim)
        distance = "SD from the mean" if kind == "sd" else "scaled MAD from the median"
        cells = results.split.conditions
        factors = [
            plain_name(f) for f in (*BUILT_IN, *results.design.within) if cells[f].nunique() > 1
        ]
        cell = f"'s cell ({f' {TIMES} '.join(factors)})" * bool(factors)
        yield f"Times more than {width:g} {distance} of their session{cell} were then trimmed."
    counts = results.exclusions.set_index("reason")["trials"]
    total, kept = counts.drop(["practice", *NO_TRIALS], errors="ignore").sum(), counts["kept"]
    outside = " outside practice" * present["practice"]
    yield f"This kept {kept:,} of {total:,} trials{outside} ({kept / max(total, 1):.1%})."
    if results.error_effects["n"].any():
        yield "Error rates count wrong and missed answers, whatever their time."


def _tests(results: Results) -> Iterator[str]:
    several = results.people["sessions"].gt(1).any()
    yield (
        "Each effect is a difference between a participant's mean correct reaction times"
        f"{', averaged over their sessions' * bool(several)}."
    )
    if results.effects["t"].notna().any():
        yield (
            "Effects were tested against zero with two-sided t tests, uncorrected for multiple "
            "comparisons, and are given with 95% confidence intervals, Cohen's dz and JZS Bayes "
            f"factors (Cauchy prior of scale {PRIOR_SCALE:.3f})."
        )
    tests = set(results.comparisons["test"][results.comparisons["t"].notna()])
    if "Welch" in tests:
        yield (
            "They were compared between groups with Welch's t test and Cohen's d from the pooled "
            "SD; those Bayes factors assume equal variances."
        )
    if "paired" in tests:
        yield "They were compared between the levels of a within-person factor with paired t tests."
    if factors := results.anova.factors:
        between = [plain_name(f) for f in factors if f in results.design.between]
        within = [plain_name(f) for f in factors if f not in results.design.between]
        kind = "repeated-measures" if not between else "mixed" if within else "between-subjects"
        parts = [
            f"{listed(own)} {where}"
            for own, where in ((between, "between"), (within, "within"))
            if own
        ]
        yield (
            f"Cell means entered a {kind} ANOVA ({'; '.join(parts)} participants)"
            f"{', with type III sums of squares' * bool(between)}."
            f"{' Degrees of freedom have the Greenhouse-Geisser correction.' * bool(within)}"
        )
    if len(results.split.exgaussian):
        yield (
            "Ex-Gaussian distributions were fitted by maximum likelihood to each participant's "
            f"conditions with {LEAST_TRIALS} trials or more."
        )
    if results.reliability["r"].notna().any():
        yield (
            "Split-half reliability is the mean Spearman-Brown coefficient of "
            f"{splits(results.contrasts):,} random splits within each condition."
        )
    if results.retest["icc_agreement"].notna().any():
        yield "Test-retest reliability is the two-way, single-measure intraclass correlation."
