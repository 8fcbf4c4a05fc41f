import pytest

from khromix_exp import KhromixError, score_pile
from khromix_exp.cards.answers import error_type, is_correct
from khromix_exp.cards.scoring import block_points
from tests.support.lab import khromix


@pytest.mark.parametrize(
    ("pile", "points"),
    [
        ("2 0 1 -1", 2),
        ("2 0 1 x2 1 2", 9),
        ("2 0 1 x2 1 2 x2 0 2 1", 21),
        ("1 x2 2", 5),
        ("-1 X2 -2", -5),
    ],
)
def test_score_prints_the_rule_books_totals(pile, points):
    assert khromix("score", *pile.split()).stdout == f"{points}\n"


def test_a_mystery_card_is_worth_nothing_and_a_multiplier_alone_too():
    assert score_pile(["x2", "mystery", 3]) == 6
    assert score_pile(["x2"]) == score_pile([]) == 0


@pytest.mark.parametrize("card", ["x3", "1.5", "", True, "two"])
def test_other_values_are_refused(card):
    with pytest.raises(KhromixError, match="not a card value"):
        score_pile([card])


def test_an_error_forfeits_the_top_card_and_an_unjudged_answer_changes_nothing():
    plays = [(1, False), (2, True), ("x2", True), (3, True), (1, False), (2, None), (1, True)]
    # Won, top first: 1 x2 2. Perfect play: 1 2 1 3 x2 2 1.
    assert block_points(plays) == (5, 13)


@pytest.mark.parametrize(
    ("status", "response", "correct", "kind"),
    [
        ("ok", "red", True, None),
        ("ok", "blue", False, "other_dimension"),
        ("ok", "green", False, "other_color"),
        ("ok", "cup", False, None),
        ("no_response", None, False, None),
        ("unrecognized", None, None, None),
        ("fault", None, None, None),
        ("rejected", "blue", None, None),
    ],
)
def test_answers_to_blue_in_red_ink(status, response, correct, kind):
    assert is_correct(status, response, "red") is correct
    assert error_type(status, response, "red", ("blue", "red"), ["red", "green", "blue"]) == kind
