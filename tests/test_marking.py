"""The marking itself. Each lesson's own solutions and slips are run by test_lessons.py."""

import numpy as np
import pytest

from calib_helpers.exercises import check
from calib_helpers.exercises.catalogue import EXERCISES
from calib_helpers.exercises.marking import LIKELY_SLIP, NOT_ATTEMPTED, RIGHT, Exercise

DOUBLE = Exercise(
    right=lambda x: 2 * x,
    slips={"you squared it.": lambda x: x * x},
    hint="Add it to itself.",
    cases=((np.array([2.0, 3.0]),),),
)


def double_in_place(x):
    x *= 2
    return x


@pytest.mark.parametrize(
    "answer, feedback",
    [
        (..., NOT_ATTEMPTED),
        (lambda x: ..., NOT_ATTEMPTED),
        (lambda x: list(x + x), RIGHT),
        (double_in_place, RIGHT),
        (lambda x: x**2, "you squared it."),
        (lambda x: x, "expected [4. 6.]. Add it to itself."),
        (lambda x: 4.0, "Add it to itself."),
        (lambda x: "four", "Add it to itself."),
        (lambda x: None, "`return` missing"),
        (lambda x: x.nothing, "raised AttributeError"),
        ([4, 6], "Pass the function itself"),
    ],
)
def test_feedback(answer, feedback):
    assert feedback in DOUBLE.mark(answer)


@pytest.mark.parametrize("name", EXERCISES)
def test_every_slip_is_told_from_the_answer_and_from_the_other_slips(name):
    exercise = EXERCISES[name]
    for message, slip in exercise.slips.items():
        assert exercise.mark(slip if exercise.cases else slip()) == f"{LIKELY_SLIP} {message}"


def test_an_unknown_exercise_is_named():
    with pytest.raises(ValueError, match="no exercise 'nonsense'"):
        check("nonsense", 1)
