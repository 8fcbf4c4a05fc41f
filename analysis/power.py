"""Estimate by simulation how many people and trials an effect needs.

Usage: python analysis/power.py --effect 20 --effect-sd 25 --trial-sd 150 [--trim sd:2.5]
For two groups of --people each, add the second group's effect: --effect 60 --effect2 80.

A large pool of simulated people goes through the real analysis, errors and trimming included.
Studies are then drawn from the pool, and power is the share with p < alpha, two-sided:
of a t test against zero, or of Welch's t test between the two groups.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats

import khromix_exp

MEAN_MS = 700
# A normal plus an exponential part gives times their skew. The squares add up to 1.
NORMAL_SHARE, TAIL_SHARE = 0.4, 0.84**0.5


def simulate(
    options: argparse.Namespace, effect: float, trials: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return `trials` congruent and as many incongruent trials for each person of the pool."""
    shape = (options.pool, 2, trials)
    true = rng.normal(size=options.pool)
    true = effect + options.effect_sd * stats.zscore(true)
    noise = NORMAL_SHARE * rng.normal(size=shape) + TAIL_SHARE * (rng.exponential(size=shape) - 1)
    person, incongruent, _ = np.indices(shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "participant": person,
            "congruency": np.where(incongruent, "incongruent", "congruent"),
            "rt_ms": (
                MEAN_MS + incongruent * true[person] + options.trial_sd * noise.ravel()
            ).round(),
            "correct": rng.random(len(person)) >= options.error_rate,
            "simulated": True,
        }
    )


def effects_of(trials: pd.DataFrame, trim: str | None) -> np.ndarray:
    people = khromix_exp.analyze(trials, trim=trim).participant_effects
    return (
        people.query("transition == 'all' and effect == 'stroop'")["effect_ms"].dropna().to_numpy()
    )


def p_values(first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
    """Each row of a group is one study's people."""
    if second is None:
        return stats.ttest_1samp(first, 0, axis=1).pvalue
    return stats.ttest_ind(first, second, axis=1, equal_var=False).pvalue


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--effect", type=float, default=20, help="the true mean effect, ms")
    add("--effect2", type=float, help="that of a second group, to compare the two")
    add("--effect-sd", type=float, default=25, help="SD of people's true effects, ms")
    add("--trial-sd", type=float, default=150, help="SD of one person's times, ms")
    add("--error-rate", type=float, default=0.05, help="the share of trials lost to errors")
    add("--people", type=int, nargs="+", default=[10, 20, 30, 40, 60, 80], help="sample sizes")
    add("--trials", type=int, nargs="+", default=[16, 32, 64], help="trials in each condition")
    add("--trim", help="as in khromix analyze")
    add("--alpha", type=float, default=0.05, help="the significance level")
    add("--pool", type=int, default=10_000, help="simulated people")
    add("--studies", type=int, default=5_000, help="simulated studies of each size")
    add("--seed", type=int, default=1, help="fixes the simulation")
    options = parser.parse_args()
    if min(*options.people, options.pool, options.studies) < 2 or min(options.trials) < 1:
        parser.error("--people, --pool and --studies must be 2 or more, and --trials 1 or more")
    if not (0 <= options.error_rate < 1 and 0 < options.alpha < 1):
        parser.error("--error-rate and --alpha are shares, from 0 to 1")
    if options.pool * max(options.trials) > 2_500_000:
        parser.error("--pool times --trials may be at most 2,500,000; lower --pool")

    rng, power = np.random.default_rng(options.seed), {}
    sizes = [options.effect] if options.effect2 is None else [options.effect, options.effect2]
    for trials in options.trials:
        try:
            pools = [effects_of(simulate(options, n, trials, rng), options.trim) for n in sizes]
        except khromix_exp.KhromixError as error:
            parser.error(str(error))
        studies = (
            [rng.choice(pool, (options.studies, n)) for pool in pools] for n in options.people
        )
        power[f"{trials} trials"] = [
            np.mean(p_values(*groups) < options.alpha) for groups in studies
        ]
    what, each = (
        " against ".join(f"{size:g} ms" for size in sizes),
        " in each group" * (len(sizes) > 1),
    )
    print(f"Simulated power for {what}, by people{each} and trials in each condition:")
    table = pd.DataFrame(power, options.people).rename_axis(columns="people")
    print(table.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
