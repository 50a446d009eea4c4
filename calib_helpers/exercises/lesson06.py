"""Lesson 06: the confidence of a generated answer."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.datasets import load_generated
from calib_helpers.exercises.answers import probabilities
from calib_helpers.exercises.marking import Exercise, Goal, Problem, score_goal, some
from calib_helpers.metrics import brier, ece
from calib_helpers.odds import sigmoid
from calib_helpers.scaling.yes_no import PlattScaling
from calib_helpers.tokens import grade

OPENINGS = ("It was in", "That happened in", "I believe that it was", "The year was")
ENDINGS = (".", ", if I remember rightly.", ", and not {}.", ", though some say {}.")
LOGGED = ["response", "tokens", "logprobs"]


def reading_ece(grader: str) -> float:
    reading = load_generated("reading", "train")
    return ece(grade(reading.table, grader), reading.mean_confidence())


@cache
def history_quiz(n_responses: int, seed: int) -> pd.DataFrame:
    """Simulate responses whose first year is the answer, and is alone in carrying signal."""
    rng, rows = np.random.default_rng(seed), []
    for true_z in rng.normal(-0.3, 1.8, n_responses):
        year, correct = int(rng.integers(1500, 2000)), rng.random() < sigmoid(true_z)
        rival = year + int(rng.choice([-2, -1, 1, 2]))
        response = f"{rng.choice(OPENINGS)} {year}{rng.choice(ENDINGS).format(rival)}"
        tokens = re.findall(r" ?\w+|[,.]", response)
        confidence = rng.beta(2, 0.6, len(tokens))
        confidence[tokens.index(f" {year}")] = sigmoid(true_z + 1.8)
        logged = response, tokens, np.log(confidence).tolist()
        rows.append((*logged, year if correct else rival, int(correct), sigmoid(true_z)))
    return pd.DataFrame(rows, columns=[*LOGGED, "answer", "correct", "true_p"])


def judge_history_quiz(answer: Any) -> list[Goal]:
    labelled, new = history_quiz(800, 60), history_quiz(2000, 61)
    p, bar = probabilities(answer, len(new)), round(brier(new.correct, new.true_p) + 0.015, 3)
    goal = score_goal("Brier score on the new responses", brier, new.correct, p, at_most=bar)
    for grader in ("contains", "last_number"):
        misled = PlattScaling().fit(labelled.true_p, grade(labelled, grader)).predict(new.true_p)
        if abs(p - misled).mean() < 0.01:
            goal = replace(goal, advice=f"Yours match a fit to the marks of `{grader}`.")
    return [goal]


EXERCISES: dict[str, Exercise | Problem] = {
    "06.1": Exercise(
        right=lambda logprobs: np.exp(logprobs).mean(),
        slips={
            "take exp of each token first, and then the mean.": lambda x: np.exp(x.mean()),
            "those are still logs. Undo them with np.exp.": lambda x: x.mean(),
            "that multiplies the confidences. Average them.": lambda x: np.exp(x.sum()),
        },
        hint="np.exp turns a log-probability into a probability.",
        cases=((np.log([0.9, 0.2, 1.0]),), (np.log([0.5]),), (np.array([0.0, -30.0]),)),
        draw=lambda rng: (some(rng, -4, 0),),
    ),
    "06.2": Exercise(
        right=lambda: reading_ece("contains"),
        slips={
            "that goes by the stricter column, correct.": lambda: reading_ece("contains_only"),
            "that is the accuracy. We want the ECE.": (
                lambda: grade(load_generated("reading", "train").table, "contains").mean()
            ),
        },
        hint='Pass grade(reading.table, "contains") and the mean confidences to ece.',
        digits=3,
    ),
    "06.4": Problem(
        data=lambda: (history_quiz(800, 60)[[*LOGGED, "answer"]], history_quiz(2000, 61)[LOGGED]),
        judge=judge_history_quiz,
    ),
}
