"""Lesson 08: ξ-calibrators."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import softmax

from calib_helpers.datasets import load_generated
from calib_helpers.exercises.marking import Exercise, Goal, Problem, score_goal, some
from calib_helpers.metrics import brier
from calib_helpers.scaling.yes_no import PlattScaling
from calib_helpers.tokens import Responses


@cache
def units() -> tuple[Responses, Responses]:
    return load_generated("units", "train"), load_generated("units", "test")


def without_test_labels() -> tuple[Responses, Responses]:
    train, test = units()
    return train, replace(test, table=test.table[["question", "response"]])


def judge_units(answer: Any) -> list[Goal]:
    train, test = units()
    platt = PlattScaling().fit(train.mean_confidence(), train.table.correct)
    to_beat = brier(test.table.correct, platt.predict(test.mean_confidence()))
    name = f"Brier score, where response Platt has {to_beat:.3f}"
    return [score_goal(name, brier, test.table.correct, answer, at_most=round(to_beat - 0.001, 3))]


EXERCISES: dict[str, Exercise | Problem] = {
    "08.1": Exercise(
        right=lambda z, chosen, t, t_xi: softmax(z / np.where(chosen, t * t_xi, t)),
        slips={
            "a selected logit is divided by both temperatures.": (
                lambda z, chosen, t, t_xi: softmax(z / np.where(chosen, t_xi, t))
            ),
            "only the selected logits get the second temperature.": (
                lambda z, chosen, t, t_xi: softmax(z / t / t_xi)
            ),
            "those are logits. Finish with softmax.": (
                lambda z, chosen, t, t_xi: z / np.where(chosen, t * t_xi, t)
            ),
        },
        hint="np.where(is_selected, T * T_xi, T) is each logit's divisor.",
        cases=((np.array([6.0, 3.0, 2.0]), np.array([True, False, False]), 2.0, 1.5),),
        draw=lambda rng: (z := some(rng, -8, 8), rng.random(len(z)) < 0.4, *some(rng, 0.3, 4, 2)),
    ),
    "08.2": Exercise(
        right=lambda: [2 / 3] * 3 + [1 / 4] * 4 + [1],
        slips={
            "a question in no cluster keeps its own label.": (
                lambda: [2 / 3] * 3 + [1 / 4] * 4 + [1 / 2]
            ),
            "each cluster has an accuracy of its own.": lambda: [3 / 7] * 7 + [1],
        },
        hint="Give eight numbers. Within a cluster, they are all its share of right answers.",
        tolerance=0.01,
    ),
    "08.4": Problem(data=without_test_labels, judge=judge_units),
}
