import pandas as pd
import pytest

from calib_helpers.tokens import GRADERS, grade


def mark(response, answer, grader, **extra):
    return grade(pd.DataFrame([{"response": response, "answer": answer, **extra}]), grader)[0]


@pytest.mark.parametrize(
    "response, answer, grader, right",
    [
        ("Oslo.", "oslo", "exact", 1),
        ("In Oslo.", "Oslo", "exact", 0),
        ("In Oslo.", "Oslo", "contains", 1),
        ("Samuel did.", "Sam", "contains", 0),
        ("Sam's parcel", "Sam", "contains", 1),
        ("It is 1.5 hours", "5", "contains", 0),
        ("It is 120.", "12", "contains", 0),
        ("12 * 3 = 36.", "12", "first_number", 1),
        ("12 * 3 = 36.", "36", "last_number", 1),
        ("That is $19,000.00.", 19000, "last_number", 1),
        ("22 - 29 = -$7", "7", "last_number", 0),
        ("22 - 29 = -$7", "-7", "last_number", 1),
        ("It is 9-7", "7", "last_number", 1),
        ("It is .5", "0.5", "last_number", 1),
        ("It is .5", "5", "last_number", 0),
        ("no idea", "5", "last_number", 0),
    ],
)
def test_graders(response, answer, grader, right):
    assert mark(response, answer, grader) == right


def test_naming_a_rival_too_is_wrong():
    assert mark("Oslo", "Oslo", "contains_only", rivals=["Lima"]) == 1
    assert mark("Oslo, or Lima", "Oslo", "contains_only", rivals=["Lima"]) == 0


@pytest.mark.parametrize("grader", GRADERS)
def test_an_empty_response_is_wrong(grader):
    assert mark("", "5", grader, rivals=[]) == 0


def test_a_cut_off_response_is_graded_on_what_it_wrote():
    assert mark("3 * 4 = 12, then 12 + 5 = 1", "17", "last_number", finish_reason="length") == 0
    assert mark("12 + 5 = 17. The ans", "17", "last_number", finish_reason="length") == 1


def test_own_grader_and_errors():
    assert mark("abc", "", lambda row: len(row["response"]) == 3) == 1
    with pytest.raises(ValueError, match="Row 0: the answer 'Oslo' is not one number"):
        mark("5", "Oslo", "last_number")
    with pytest.raises(ValueError, match="rivals"):
        mark("5", "5", "contains_only")
    with pytest.raises(ValueError, match="'answer' on every row"):
        mark("nan", None, "exact")
