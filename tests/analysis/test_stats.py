"""Our statistics against pingouin's and statsmodels', from the same simulated trials."""

import numpy as np
import pandas as pd
import pingouin
import pytest
from statsmodels.stats.anova import AnovaRM

from khromix_exp import analyze
from tests.support.studies import coverage, simulated_trials

FACTORS = ["task", "congruency", "transition"]
MEASURES = {"rt": "rt_ms", "errors": "error"}


pytestmark = pytest.mark.filterwarnings("ignore:::pingouin")


@pytest.fixture(autouse=True)
def unrounded(monkeypatch):
    monkeypatch.setattr(pingouin.utils, "options", {"round": None})


@pytest.fixture(scope="module")
def trials():
    trials = simulated_trials(14, 240, seed=5).query("transition != 'first'")
    return trials.assign(error=100.0 * (1 - trials["correct"]))


def cell_means(trials, measure, factors):
    counted = trials.query("correct == 1") if measure == "rt" else trials
    return counted.groupby(["participant", *factors], as_index=False)[MEASURES[measure]].mean()


def stroop(trials, keys, measure="rt"):
    means = cell_means(trials.query("task == 'color'"), measure, [*keys, "congruency"])
    return means.pivot(index=["participant", *keys], columns="congruency")[MEASURES[measure]]


@pytest.mark.parametrize(("measure", "unit"), [("rt", "ms"), ("errors", "pct")])
def test_t_p_interval_and_dz(trials, measure, unit):
    means, analysis = stroop(trials, [], measure), analyze(trials)
    ours = (analysis.effects if measure == "rt" else analysis.error_effects).iloc[0]
    theirs = pingouin.ttest(means["incongruent"], means["congruent"], paired=True).iloc[0]
    dz = pingouin.compute_effsize(means["incongruent"] - means["congruent"], 0)
    assert ours[["t", "p", "dz"]].tolist() == pytest.approx([theirs["T"], theirs["p_val"], dz])
    assert [ours[f"ci_low_{unit}"], ours[f"ci_high_{unit}"]] == pytest.approx(theirs["CI95"])


@pytest.mark.parametrize("measure", MEASURES)
def test_three_way_anova(trials, measure):
    means, value = cell_means(trials, measure, FACTORS), MEASURES[measure]
    theirs = AnovaRM(means, value, "participant", FACTORS).fit().anova_table
    ours = analyze(trials).anova.query("measure == @measure").set_index("source")
    theirs.index = theirs.index.str.replace(":", " x ")
    assert sorted(ours.index) == sorted(theirs.index)
    assert ours.loc[theirs.index, ["F", "df1", "df2", "p"]].to_numpy() == pytest.approx(
        theirs.to_numpy()
    )


@pytest.mark.parametrize(
    "others", [[], ["task"], ["transition"], ["task", "transition"]], ids=" ".join
)
def test_greenhouse_geisser(trials, others):
    # pingouin takes no three factors. But an interaction with two-level factors is the main effect
    # of congruency on the differences between their levels.
    means = cell_means(trials, "rt", FACTORS)
    for factor in others:
        means["rt_ms"] *= np.where(means[factor].isin(["color", "repeat"]), 1, -1)
    scores = means.groupby(["participant", "congruency"])["rt_ms"].mean().unstack()
    theirs = pingouin.rm_anova(scores, correction=True, effsize="np2").iloc[0]
    source = " x ".join(f for f in FACTORS if f in ("congruency", *others))
    ours = analyze(trials).anova.query("measure == 'rt'").set_index("source").loc[source]
    assert ours[["F", "epsilon_gg", "p_gg", "partial_eta2"]].tolist() == pytest.approx(
        theirs[["F", "eps", "p_GG_corr", "np2"]].tolist()
    )
    assert ours["epsilon_gg"] < 1


def test_intraclass_correlations():
    trials = simulated_trials(20, 200, seed=2, sessions=3)
    trials.loc[trials["session"].eq(2) & trials["congruency"].eq("incongruent"), "rt_ms"] += 15
    means = stroop(trials.query("session < 3"), ["session"])
    effects = (means["incongruent"] - means["congruent"]).reset_index(name="effect")
    theirs = pingouin.intraclass_corr(effects, "participant", "session", "effect")
    ours = analyze(trials).retest.iloc[0]
    for kind, row in (("agreement", 1), ("consistency", 2)):
        found = [ours[f"icc_{kind}{part}"] for part in ("", "_low", "_high")]
        assert found == pytest.approx([theirs["ICC"][row], *theirs["CI95"][row]])


@pytest.mark.parametrize("effect_sd", [0, 15, 60])
def test_split_half_finds_the_planted_reliability(effect_sd):
    rng = np.random.default_rng(effect_sd)
    people, each, noise_sd = 1500, 21, 80
    person, hard, _ = np.indices((people, 2, each)).reshape(3, -1)
    true = rng.normal(50, effect_sd, people)
    times = 700 + rng.normal(0, 50, people)[person] + hard * true[person]
    trials = pd.DataFrame({"participant": person, "incongruent": hard, "correct": 1})
    trials["rt_ms"] = (times + rng.normal(0, noise_sd, len(times))).round()
    planted = effect_sd**2 / (effect_sd**2 + 2 * noise_sd**2 / each)
    found = analyze(trials).reliability.iloc[0]
    assert found["spearman_brown"] == pytest.approx(planted, abs=0.07)
    assert found["low"] < found["spearman_brown"] < found["high"]


@pytest.mark.slow
def test_split_half_agrees_with_splitting_each_person_by_hand(trials):
    rng, rs = np.random.default_rng(0), []
    kept = trials.query("task == 'color' and correct == 1 and congruency != 'neutral'")
    cells = [own.to_numpy() for _, own in kept.groupby(["participant", "congruency"])["rt_ms"]]
    for _ in range(600):
        halves = [[half.mean() for half in np.array_split(rng.permutation(c), 2)] for c in cells]
        rs.append(np.corrcoef(np.diff(np.reshape(halves, (-1, 2, 2)), axis=1)[:, 0].T)[0, 1])
    assert analyze(trials).reliability["r"][0] == pytest.approx(np.mean(rs), abs=0.025)


@pytest.mark.slow
def test_intervals_cover_planted_effects_95_times_in_100():
    shares = coverage(400)
    # Three standard errors, for 400 intervals and for all 1,600.
    assert shares.between(0.917, 0.983).all()
    assert shares.mean() == pytest.approx(0.95, abs=0.017)
