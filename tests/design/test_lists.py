import io
from pathlib import Path

import pandas as pd
import pytest

from khromix_exp import KhromixError
from khromix_exp.design.lists import read_list
from khromix_exp.design.loading import load_config, parse_config
from khromix_exp.design.plan import make_plan
from khromix_exp.store.formats import CURRENT
from tests.support.lab import khromix

RICH = parse_config(
    {
        "cards": {"mystery": 2},
        "cues": {"color": ["Color", "Ink"]},
        "timing": {"jitter_ms": 100},
        "blocks": [{"trials": 12, "gap_ms": 50}, {"task": "name", "trials": 6}],
    },
    Path("rich.toml"),
)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode(),
        lambda text: text.replace("_", " ").title().encode(),
        lambda text: text.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").upper().encode("utf-16"),
        lambda text: f"My list,,\n\n{text},,,\n\n".encode(),
        lambda text: pd.read_csv(io.StringIO(text)).iloc[:, ::-1].to_csv(index=False).encode(),
    ],
)
def test_a_list_reads_back_as_the_plan_however_it_was_saved(tmp_path, resave):
    plan = make_plan(RICH, 3)
    (path := tmp_path / "list.csv").write_bytes(resave(CURRENT.plan_csv(plan).decode()))
    assert read_list(path, RICH) == plan


def test_conditions_follow_the_edited_cards_and_stale_cells_are_reported(tmp_path):
    (path := tmp_path / "list.csv").write_text(
        "task,word,ink,expected\ncolor,red,blue,blue\nname,blue,blue,red\nname,green,white,\n"
    )
    with pytest.warns(UserWarning) as caught:
        plan = read_list(path, load_config("quick"))
    assert "no warmup column" in str(caught[0].message)
    assert "expected on line 3" in str(caught[1].message)
    assert [(t.warmup, t.cue, t.congruency, t.transition, t.expected) for t in plan] == [
        (True, "COLOR", "incongruent", "first", "blue"),
        (False, "NAME", "congruent", "switch", "blue"),
        (False, "NAME", "neutral", "repeat", "green"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "task,word,ink\ncolor,red,bleu",
            "line 2: ink is 'bleu'. Allowed: red, green, blue, yellow",
        ),
        ("task,word,ink\nname,cup,red", "line 2: word is 'cup'"),
        ("word,ink\nred,red", "task is ''. Allowed: color, name"),
        ("task,word,ink,card_value\nname,red,red,x3", "card_value is 'x3'"),
        ("block,task,word,ink\n2,name,red,red\n1,name,red,blue", "line 3: block is '1'"),
        ("task,word,ink\n", "has 0 trials"),
        ("a,b\n1,2", "no header with the column ink"),
    ],
)
def test_a_wrong_list_is_refused_with_its_line(tmp_path, text, message):
    (path := tmp_path / "list.csv").write_text(text)
    with pytest.raises(KhromixError, match=message):
        read_list(path, load_config("quick"))


@pytest.mark.slow
def test_design_writes_the_list_prints_its_counts_and_spares_an_edited_file(tmp_path):
    out = tmp_path / "list.csv"
    printed = " ".join(khromix("design", "quick", "--seed", 5, "--out", out).stdout.split())
    assert "color switch 4 4 4" in printed and "word \\ ink red green blue yellow white" in printed
    assert "about 3 minutes" in printed
    assert len(pd.read_csv(out)) == 56
    before = out.read_bytes()
    assert "--force" in khromix("design", "quick", "--seed", 6, "--out", out).stderr
    assert out.read_bytes() == before
