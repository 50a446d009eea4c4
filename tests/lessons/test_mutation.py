"""The mutation test must catch a lenient checker, and excuse only what is equivalent."""

from dataclasses import replace

import pytest

from calib_helpers.exercises.marking import Exercise, Goal, Problem
from tools.lessons.mutants import mutants
from tools.lessons.mutation import survivors


def run(code):
    exec(code, names := {})
    return names["answer"]


def surviving(task, code, slips=()):
    return [mutant.line for mutant in survivors(task, code, run, [run(code)], list(slips))[0]]


@pytest.mark.parametrize(
    "code, mutant",
    [
        ("x = a + b", "x = a - b"),
        ("x = -a", "x = a"),
        ("x = a < b", "x = a <= b"),
        ("x = a.argmin()", "x = a.argmax()"),
        ("x = 0 ** a", "x = (-1) ** a"),
        ("x = 0.5", "x = 0.55"),
        ("x = fit(t5_dev.p, t5_dev.label).on(test)", "x = fit(t5_test.p, t5_test.label).on(test)"),
        ("x = load('train')", "x = load('test')"),
    ],
)
def test_the_kinds_of_change(code, mutant):
    assert mutant in [found.code for found in mutants(code)]


def test_a_missing_edge_is_found_and_an_equivalent_is_excused():
    lenient = Exercise(lambda p: p > 0.5, {}, "", draw=lambda rng: (rng.random(),))
    code = "def answer(p):\n    return p * 1 > 0.5"
    assert surviving(lenient, code) == ["return p * 1 >= 0.5"]
    assert surviving(replace(lenient, cases=((0.5,),)), code) == []


def test_a_wide_tolerance_is_found():
    class Lenient(Exercise):
        def _is_near(self, got, want, digits):
            return abs(got - want).max() < 0.05

    assert surviving(Exercise(lambda: 0.3, {}, ""), "answer = 0.3") == []
    assert len(surviving(Lenient(lambda: 0.3, {}, ""), "answer = 0.3")) == 2


@pytest.mark.parametrize("bar, found", [(1.05, []), (1.14, ["answer = 1.1"])])
def test_a_bar_that_lets_a_near_slip_through_is_found(bar, found):
    problem = Problem(lambda answer: [Goal("Loss", answer, at_most=bar)])
    assert surviving(problem, "answer = 1.0", slips=[1.15]) == found


def test_an_endless_mutant_counts_as_refused():
    code = "answer = 0\nwhile answer < 3:\n    answer += True"
    assert surviving(Exercise(lambda: 3, {}, ""), code) == []
