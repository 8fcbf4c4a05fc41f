"""Every claim of the methods text, against the trials of random designs."""

import json
import random
import re

import pandas as pd
import pytest

from khromix_exp import KhromixError
from khromix_exp.analysis.pool import load_pool
from khromix_exp.report.procedure import procedures
from khromix_exp.report.scoring import scoring_sentences
from tests.support.sessions import write_session


def methods(folder):
    (procedure,) = procedures(load_pool([folder]).sessions)
    return procedure.text


def random_design(rng):
    settings = {
        "feedback": rng.choice(["practice", "always", "never"]),
        "show_values": rng.choice(["card", "after", "never"]),
        "counterbalance": rng.random() < 0.7,
    }
    sets = 'color_sets = [["red", "green"], ["blue", "yellow"]]' * rng.randrange(2)
    text = (
        f'[display]\nfeedback = "{settings["feedback"]}"\n'
        f'[cards]\nshow_values = "{settings["show_values"]}"\n{sets}\n'
        f"[order]\ncounterbalance = {json.dumps(settings['counterbalance'])}\n"
        f"[practice]\ntrials = {rng.choice([0, 4])}\n[timing]\ngap_ms = 111\nfeedback_ms = 444\n"
    )
    for _ in range(rng.randint(1, 2)):
        text += f'[[blocks]]\ntask = "{rng.choice(["mixed", "color", "name"])}"\ntrials = 48\n'
        text += f"neutral = {rng.randrange(2)}\n" + "gap_ms = 222\n" * (rng.random() < 0.6)
    return text, settings


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.slow) for n in range(4, 24))]
)
def test_each_claim_holds_for_the_trials_that_ran(seed, tmp_path):
    rng = random.Random(seed)
    for _ in range(20):
        design, settings = random_design(rng)
        (tmp_path / "design.toml").write_text(design)
        try:
            folder = write_session(tmp_path, "1", config=str(tmp_path / "design.toml"), seed=seed)
            break
        except KhromixError:  # an impossible design
            continue
    text, trials = methods(folder), pd.read_csv(folder / "trials.csv")
    practice, neutral = trials["practice"].any(), trials[trials["congruency"].eq("neutral")]
    blocks = trials[trials["practice"].eq(0)].groupby("block")
    kinds = {
        (
            *sorted(set(own["task"])),
            *sorted(set(own["congruency"])),
            own["cue"].any() and own["gap_ms"].max(),
        )
        for _, own in blocks
    }
    feedback = settings["feedback"] == "always" or (settings["feedback"] == "practice" and practice)
    repeats = trials["ink"].eq(trials.groupby("block")["ink"].shift()).any()
    claims = {
        "practice": practice,
        "Feedback was given": feedback,
        "444 ms": feedback or settings["show_values"] == "after",
        "counterbalanced": settings["counterbalance"] and len(kinds) > 1,
        "Neutral NAME": neutral["task"].eq("name").any(),
        "Neutral COLOR": neutral["task"].eq("color").any(),
        "no colour came on two trials": "color_sets" in design and not repeats,
        "mixed block": trials[trials["practice"].eq(0)]["transition"].eq("switch").any(),
        "111": trials["gap_ms"][trials["cue"].notna()].eq(111).any(),
        "222": trials["gap_ms"][trials["cue"].notna()].eq(222).any(),
        "Edit this": False,
    }
    assert {claim: claim in text for claim in claims} == claims, design
    told = sum(
        int(n) * int(each) for n, each in re.findall(r"(\d+) \w+ blocks? of (\d+) trials", text)
    )
    assert told == len(trials.query("practice == 0 and warmup == 0"))


def test_a_table_study_is_described_by_its_displays_groups_and_markers(tmp_path):
    rows = [
        f"{w},{soa},{own}" for w in ("red", "blue", "green") for soa in (-200, 100) for own in "ab"
    ]
    (tmp_path / "items.csv").write_text("\n".join(["shade,soa,set", *rows]))
    (tmp_path / "study.toml").write_text(
        '[stimuli]\ntable = "items.csv"\nanswer = "shade"\nfactors = ["soa"]\n'
        '[[stimuli.show]]\npatch = "{shade}"\n'
        '[[stimuli.show]]\ntext = "+"\nstart_ms = "{soa}"\nduration_ms = 150\n'
        '[[blocks]]\nname = "main"\nwhere = { set = "{group}" }\n'
        '[order]\ngroups = ["a", "b"]\nmax_run = { soa = 2 }\n[markers]\nlsl = true\n'
    )
    for name in "12":
        write_session(tmp_path, name, config=str(tmp_path / "study.toml"))
    text = methods(tmp_path)
    for fact in (
        "12 items",
        "from -200 or 100 ms for 150 ms",
        "groups a and b",
        '1 "main" block of 6 trials',
        "soa -200 and 100 in the ratio 1:1",
        "No level of soa came more than 2 times running",
        "Markers for the stimulus and the answer were sent over Lab Streaming Layer",
    ):
        assert fact in text
    assert not re.search("card|cue|warm-up|Edit this", text, re.IGNORECASE)


def test_the_onset_model_its_calibration_and_the_recogniser_are_named():
    before, after = ({"within_10ms_pct": n, "median_abs_error_ms": 3.0} for n in (71.0, 93.0))
    fitted = {"name": "lab.json", "marks": 50, "helps": True, "before": before, "after": after}
    scoring = {
        "recogniser": "examples",
        "scorer": {"onset_model": "onset-1", "calibration": fitted},
    }
    text = " ".join(scoring_sentences([scoring]))
    assert re.search("examples recogniser.*onset-1.*50 of.*93% of onsets.*71% before", text)
