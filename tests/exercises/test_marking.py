"""The marking itself. Each lesson's own solutions and slips are run by test_lessons.py."""

import re
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from calib_helpers import PlattScaling, TemperatureScaling, brier, log_loss, logit, sigmoid
from calib_helpers.datasets import load_yes_no, simulate_yes_no
from calib_helpers.exercises import EXERCISES, check, problem_data
from calib_helpers.exercises.answers import (
    LIKELY_SLIP,
    NOT_ATTEMPTED,
    NOT_YET,
    RIGHT,
    Unmarkable,
    choices,
    decisions,
    probabilities,
)
from calib_helpers.exercises.marking import Exercise, Goal, Problem, score_goal
from calib_helpers.tokens import token_statistics
from tests.downloads import skip_without_its_download

DRILLS = [number for number, task in EXERCISES.items() if isinstance(task, Exercise)]
PROBLEMS = [number for number, task in EXERCISES.items() if getattr(task, "data", None)]
DOUBLE = Exercise(
    right=lambda x: 2 * x,
    slips={"you squared it.": lambda x: x * x},
    hint="Add it to itself.",
    cases=((np.array([2.0, 3.0]),),),
    draw=lambda rng: (rng.normal(size=3),),
)
SHARE = Exercise(right=lambda: 5 / 9, slips={"upside down.": lambda: 9 / 5}, hint="Divide.")


def double_in_place(x):
    x *= 2
    return x


@pytest.mark.parametrize(
    "answer, feedback",
    [
        (..., NOT_ATTEMPTED),
        (lambda x: ..., NOT_ATTEMPTED),
        (lambda x: list(x + x), RIGHT),
        (lambda x: pd.Series(x + x), RIGHT),
        (lambda x: (2 * value for value in x), RIGHT),
        (double_in_place, RIGHT),
        (lambda x: x**2, "you squared it."),
        (lambda x: x + 0.1 + 0.2, "Given [2, 3], you return [2.3, 3.3], and we expected [4, 6]."),
        (lambda x: abs(2 * x), "Add it to itself."),
        (lambda x: np.array([4, 9]), "Add it to itself."),  # the slip's result on one case only
        (lambda x: 200 * x, "percentage"),
        (lambda x: (2 * x).round(1), "we expected"),
        (lambda x: float(f"{0.1 + 0.2} or so"), "'0.3 or so'"),
        (lambda x: "four", "We want numbers"),
        (lambda x: None, "`return` missing"),
        (lambda x: x.nothing, "raised AttributeError"),
        (lambda x: sys.exit(), "raised SystemExit"),
        (lambda x: softmax(x), "`softmax`, which is not defined"),  # noqa: F821
        (lambda x: softmax(x), "run the cells above"),  # noqa: F821
        ([4, 6], "Pass the function itself"),
    ],
)
def test_feedback_on_a_function(answer, feedback):
    assert feedback in DOUBLE.mark(answer)


@pytest.mark.parametrize(
    "answers, feedback",
    [
        ((0.56, 0.556, [5 / 9], pd.Series([5 / 9]), np.float32(5 / 9), "0.56"), RIGHT),
        ((56, 55.6, 500 / 9, "56%"), "percentage"),
        ((0.6,), "Hint: Divide. (If you rounded, give at least 2 decimals.)"),
        ((1.8,), "upside down."),
        ((0.55, 0.57, 1.801, 0, 1, np.nan), "Hint: Divide."),
        (([0.5, 0.6],), "We want one number, and got 2."),
        ((lambda: 5 / 9,), "That is a function"),
    ],
)
def test_feedback_on_a_value(answers, feedback):
    assert [answer for answer in answers if feedback not in SHARE.mark(answer)] == []


def test_a_slip_that_is_also_a_percentage_is_told_both():
    total = replace(SHARE, slips={"that is the total.": lambda: 500 / 9})
    assert "the total" in total.mark(500 / 9) and "percentage" in total.mark(500 / 9)


def test_an_answer_that_fits_two_slips_is_accused_of_neither():
    twins = replace(SHARE, slips={"one.": lambda: 0.25, "other.": lambda: 0.25})
    assert twins.mark(0.25) == f"{NOT_YET} Hint: Divide."


ODD = ("", "no", {}, {1}, [], [[1], [1, 2]], object(), 10**400, 1j, np.nan, True, pd.DataFrame())


@pytest.mark.parametrize("number", EXERCISES)
def test_no_answer_raises_or_prints_float_noise(number):
    skip_without_its_download(number[:2])
    task = EXERCISES[number]
    for odd in (*ODD, 0.1 + 0.2 - 7, np.array([True, False] * 9)):
        feedback = task.mark((lambda *_, odd=odd: odd) if task.is_function else odd)
        assert feedback.startswith(NOT_YET) and not re.search(r"\.\d{9}", feedback), feedback


@pytest.mark.parametrize("number", DRILLS)
def test_every_slip_is_told_from_the_answer_and_from_the_other_slips(number):
    skip_without_its_download(number[:2])
    drill = EXERCISES[number]
    assert drill.mark(drill.right if drill.is_function else drill.right()) == RIGHT
    for message, slip in drill.slips.items():
        feedback = drill.mark(slip if drill.is_function else slip())
        assert feedback.startswith(f"{LIKELY_SLIP} {message}")
        if not drill.is_function:
            assert drill.mark(np.round(slip(), drill.digits)) != RIGHT, "ask for more digits"
    if drill.is_function:
        assert drill.draw, "a function is tried on many inputs"
    else:
        assert drill.mark(np.round(drill.right(), drill.digits).tolist()) == RIGHT


@pytest.mark.parametrize(
    "number, answer, feedback",
    [
        ("05.2", lambda p: 3 if 0.6 < p <= 0.8 else min(20 * (1 - p), 5 * p), NOT_YET),
        ("09.2", lambda first, second: second.max(), NOT_YET),
        ("11.2", lambda delivered, today: (today - delivered).days > 30, "expected True"),
        ("11.2", lambda delivered, today: (today - delivered).days <= 20, "expected True"),
        ("12.2", 0.92, RIGHT),
        ("12.2", 0.9, "If you rounded"),
        ("06.2", 0.232, RIGHT),
        ("06.2", 0.233, NOT_YET),
        ("08.2", [0.67] * 3 + [0.25] * 4 + [1], RIGHT),
        ("08.2", [0.66] * 3 + [0.25] * 4 + [1], NOT_YET),
        ("11.2", lambda delivered, today: "Yes" if (today - delivered).days < 31 else "no", RIGHT),
        ("11.2", lambda delivered, today: "yes" if (today - delivered).days < 30 else "no", "30th"),
        ("02.4", "b, d g", RIGHT),
        ("02.4", {"B": True, "D": True, "I": True, "A": False}, RIGHT),
        ("02.4", ["B", "vendor D"], "got 'vendor D'"),
        ("09.4", "Method 7, method_18, method 26", RIGHT),
        ("09.4", [7, 18], "'method 8', ... 40 in all, and got 7"),
        ("02.1", 0.10, "Hint: Find each bin's gap"),
        ("01.1", 0.35 / 0.70, "leaving a spelling out"),
        ("02.2", lambda y, p: -np.log2(np.where(y == 1, p, 1 - p)).mean(), "natural logarithm"),
    ],
)
def test_answers_that_are_easily_marked_wrongly(number, answer, feedback):
    assert feedback in EXERCISES[number].mark(answer)


@pytest.mark.parametrize("number", [n for n in DRILLS if not EXERCISES[n].is_function])
def test_a_near_miss_is_not_right_nor_called_right(number):
    drill = EXERCISES[number]
    right = np.array(drill.right(), dtype=float)
    last_digit = 10**-drill.digits
    misses = [right.round(drill.digits) + step for step in (last_digit, -last_digit)]
    misses += [right.round(1)] if (right.round(1) != right.round(drill.digits)).any() else []
    for miss in misses:
        assert drill.mark(miss).startswith(NOT_YET) and "is right as" not in drill.mark(miss)


def test_a_fit_on_the_test_set_is_refused():
    test = load_yes_no("flan-t5-base", "test").query("kind == 'negation'")
    loss = log_loss(test.label, TemperatureScaling().fit(test.p, test.label).predict(test.p))
    assert "fitted on test" in EXERCISES["03.4"].mark(loss)


def mean_of(read):
    return Problem(lambda answer: [Goal("Mean", read(answer, 2).mean(), 0.5, advice="Go lower.")])


@pytest.mark.parametrize(
    "read, answer, feedback",
    [
        (probabilities, ..., NOT_ATTEMPTED),
        (
            probabilities,
            pd.DataFrame({"p": [0.1, 0.2]}),
            "Right!\nMean: 0.150 (the goal is at most",
        ),
        (probabilities, [0.9, 0.8], "Not yet.\nMean: 0.850 (the goal is at most 0.500). Go lower."),
        (probabilities, [0.5, 0.5004], "0.50020 (the goal is at most 0.50000)"),
        (probabilities, [10, 20], "percentage"),
        (probabilities, [-1.5, 0], "-1.5 does not"),
        (probabilities, [0.1, np.nan], "NaN"),
        (probabilities, [0.1], "We want 2 numbers, and got 1."),
        (decisions, ["Yes", "no"], RIGHT),
        (decisions, [" no", 1.0], RIGHT),
        (partial(decisions, yes="remove", no="leave keep"), ["Remove", "keep"], RIGHT),
        (partial(decisions, yes="remove"), ["remove", "hide"], "'remove', 'no', and got 'hide'"),
        (decisions, [-1, 0], "We want decisions"),
        (decisions, pd.Series([True, False]), RIGHT),
        (decisions, [0.1, 0.2], "We want decisions"),
    ],
)
def test_feedback_on_a_problem(read, answer, feedback):
    assert feedback in mean_of(read).mark(answer)


@pytest.mark.parametrize(
    "change, feedback",
    [
        (lambda p, noise: p, RIGHT),
        (lambda p, noise: np.full(len(p), 0.4), "every row the same"),
        (lambda p, noise: p[::-1], "next to no signal"),
        (lambda p, noise: 1 - p, "the opposite"),
        (lambda p, noise: sigmoid(logit(p) + 2), "not calibrated"),
        (lambda p, noise: sigmoid((logit(p) + 3 * noise) / 4), "rank the rows better"),
    ],
)
def test_a_score_that_misses_is_told_the_cause_that_it_shows(change, feedback):
    rows, noise = simulate_yes_no(2000), np.random.default_rng(1).normal(size=2000)
    bar = brier(rows.label, rows.p) + 0.01
    problem = Problem(lambda p: [score_goal("Brier", brier, rows.label, p, at_most=bar)])
    assert feedback in problem.mark(change(rows.p.to_numpy(), noise))


def stated(rows):
    return np.where(rows.verdict == "remove", rows.rating, 10 - rows.rating) / 10


def year_confidence(row):
    return np.exp(row.logprobs[[token[-1].isdigit() for token in row.tokens].index(True)])


def departments(log):
    table = token_statistics(log)
    return log.confidence[log.is_among(table.index[table.sigma > 0.1])]


def platt(labelled, new):
    return PlattScaling().fit(labelled.p, labelled.label).predict(new.p)


LAZY = [  # each skips its lesson's idea
    ("01.4", lambda replies, _: [0.5] * len(replies), "honest P(yes)"),
    ("02.4", lambda vendors: vendors.vendor.unique(), "noise floor"),
    ("02.4", lambda vendors: [], "Sound vendors kept: 0"),
    ("03.5", lambda _, new: new.p, "furthest from calibrated"),
    ("03.5", platt, "furthest from calibrated"),
    ("04.4", lambda *_: lambda labelled, p: p, "leaves an offset"),
    ("05.4", lambda _, new: new.p > 0.9, "Good posts removed"),
    ("05.4", lambda _, new: ["leave"] * len(new), "Good posts removed: 0."),
    ("06.4", lambda _, new: new.apply(year_confidence, axis=1), "they are not calibrated"),
    ("07.4", lambda log: departments(log)[::-1], "the order"),
    ("07.4", lambda log: [0.6] * len(log), "every row the same"),
    ("07.4", lambda log: log.mean_confidence(), "What else is mixed in"),
    ("08.4", lambda _, test: test.mean_confidence(), "Brier score"),
    ("09.4", lambda _, methods: methods.columns, "how many were tried"),
    ("09.4", lambda *_: [], "too large for luck"),
    ("10.4", lambda _: lambda y, p: "offset", "You called the rest 'offset'"),
    ("11.4", lambda _, new: ["ask"] * len(new), "100% ask"),
    ("11.4", lambda _, new: new.p > 0.5, "0% ask"),
    ("12.4", lambda _, new: new.rating / 10, "Brier score"),
    ("12.4", lambda _, new: stated(new), "they are not calibrated"),
    ("13.2", lambda old, new: [old.correct.mean()] * len(new), "every row the same"),
    ("14.2", lambda *_: lambda _, new: new.sure >= 0.9, "a test of their own"),
    ("14.2", lambda *_: lambda _, new: ["reject"] * len(new), "more to a person"),
    ("15.3", lambda _, new: new.stated >= 0.85, "promise is broken"),
    ("15.3", lambda _, new: [False] * len(new), "More can be promised"),
    ("19.2", lambda _, new: sigmoid(new.mean_logit), "rank the rows better"),
]


@pytest.mark.parametrize("number, solve, told", LAZY, ids=[case[0] for case in LAZY])
def test_a_lazy_answer_fails_and_is_told_what_it_shows(number, solve, told):
    skip_without_its_download(number[:2])
    data = problem_data(number)
    feedback = EXERCISES[number].mark(solve(*data) if isinstance(data, tuple) else solve(data))
    assert feedback.startswith(NOT_YET) and told in feedback


@pytest.mark.parametrize("number, n_rows", [("07.4", 1500), ("19.2", 6000)])
def test_a_generator_is_marked_as_its_list_is(number, n_rows):
    given, task = np.linspace(0.1, 0.9, n_rows).tolist(), EXERCISES[number]
    assert "Brier score" in task.mark(given) and task.mark(iter(given)) == task.mark(given)


def test_a_problems_data_is_the_learners_to_spoil():
    labelled, new = problem_data("03.5")
    labelled["p"] = 0
    assert problem_data("03.5")[0].p.any() and "label" not in new
    with pytest.raises(ValueError, match="not the number of a problem"):
        problem_data("01.1")


@pytest.mark.parametrize("read", [probabilities, decisions])
def test_a_shuffled_series_is_read_by_its_row_numbers(read):
    assert read(pd.Series([1, 0, 0], index=[2, 0, 1]), 3).tolist() == [0, 0, 1]
    assert read(pd.Series([1, 0, 0], index=[7, 5, 6]), 3).tolist() == [1, 0, 0]


def test_words_are_read_in_any_case_and_by_their_row_numbers():
    shuffled = pd.Series(["Ask", "NO"], index=[1, 0])
    assert choices(shuffled, 2, ("no", "ask")).tolist() == ["no", "ask"]
    with pytest.raises(Unmarkable, match="one of 'no', 'ask', and got 'maybe'"):
        choices(["no", "maybe"], 2, ("no", "ask"))


@pytest.mark.parametrize("number", PROBLEMS)
def test_a_problems_tables_are_in_the_order_of_their_row_numbers(number):
    skip_without_its_download(number[:2])
    data = problem_data(number)
    for table in data if isinstance(data, tuple) else [data]:
        if isinstance(table, pd.DataFrame) and set(table.index) == set(range(len(table))):
            assert table.index.is_monotonic_increasing, "pass ignore_index=True"


@pytest.mark.parametrize("number", ["nonsense", 1.1, [0.5]])
def test_an_unknown_exercise_is_named(number, capsys):
    check(number, 1)
    assert f"no exercise {number!r}" in capsys.readouterr().out
