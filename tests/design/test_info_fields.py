import pytest
from pydantic import ValidationError

from khromix_exp.design.info_fields import InfoField, check_info
from khromix_exp.errors import KhromixError

DECLARED = {
    "group": ["young", "\u00e2g\u00e9"],
    "age": {"type": "integer", "min": 18, "max": 99},
    "sleep": {"max": 24, "required": False},
    "notes": {"required": False},
}
FIELDS = {name: InfoField.model_validate(field) for name, field in DECLARED.items()}
GOOD = {"group": "young", "age": "20"}


def test_values_are_stored_in_one_spelling():
    given = {"group": " A\u0302GE\u0301 ", "age": "020", "sleep": "7,50", "notes": ""}
    assert check_info(given, FIELDS) == {"group": "\u00e2g\u00e9", "age": "20", "sleep": "7.5"}
    assert check_info(GOOD | {"sleep": "0"}, FIELDS)["sleep"] == "0"
    assert check_info(GOOD | {"age": "\u0662\u0664"}, FIELDS)["age"] == "24"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grup": "Old"}, "Did you mean group"),
        ({"group": "old"}, "one of young, "),
        ({"group": " "}, "needs --info group="),
        ({"notes": "two\nlines"}, "one line"),
        ({"age": "17"}, "a whole number from 18 to 99"),
        ({"age": "20.5"}, "a whole number"),
        ({"sleep": "nan"}, "a number up to 24"),
        ({"sleep": "1,500"}, "a number up to 24"),
    ],
)
def test_anything_else_is_refused(change, message):
    with pytest.raises(KhromixError, match=message):
        check_info(GOOD | change, FIELDS)


def test_a_study_with_no_fields_takes_any():
    assert check_info({"grup": "Old"}, {}) == {"grup": "Old"}


def test_a_stored_field_reads_back_the_same():
    for field in FIELDS.values():
        assert InfoField.model_validate(field.model_dump(mode="json")) == field


@pytest.mark.parametrize(
    "field",
    [["a", "A"], [True], [""], {"values": ["a"], "min": 1}, {"min": 2, "max": 1}, {"valus": []}],
)
def test_a_field_that_makes_no_sense_is_refused(field):
    with pytest.raises(ValidationError):
        InfoField.model_validate(field)
