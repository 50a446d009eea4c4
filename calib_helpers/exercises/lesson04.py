"""Lesson 04: Platt scaling."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.datasets import simulate_yes_no
from calib_helpers.exercises.answers import probabilities
from calib_helpers.exercises.marking import Exercise, Goal, Problem
from calib_helpers.exercises.recorded import score
from calib_helpers.metrics import accuracy, log_loss
from calib_helpers.odds import logit, sigmoid
from calib_helpers.scaling.platt import PlattScaling

MODEL = "smollm2-1.7b"
COLUMNS = ["scenario", "p", "label"]


def gain(split: str) -> float:
    after = score(accuracy, MODEL, PlattScaling(), judge_on=split)
    return after - score(accuracy, MODEL, judge_on=split)


@cache
def customer(n_rows: int, is_bent: bool, seed: int) -> pd.DataFrame:
    """Return a simulated model with an offset, or with a fault that no straight line mends."""
    table = simulate_yes_no(n_rows, random_state=seed)
    z = table.true_z
    reported = np.where(z < 0, 1.5 * z, 0.1 * z) if is_bent else 0.8 * z + (2, -2)[seed % 2]
    return table.assign(p=sigmoid(reported), scenario=table.index)


def judge_service(repair: Callable[..., Any]) -> list[Goal]:
    def goal(whom: str, n_labels: int, is_bent: bool, seeds: range, bar: float) -> Goal:
        excess, leans, bends = [], [], []
        for seed in seeds:
            labelled, new = customer(n_labels, is_bent, seed), customer(4000, is_bent, seed + 100)
            p = probabilities(repair(labelled[COLUMNS], new.p), len(new))
            excess.append(log_loss(new.label, p) - log_loss(new.label, sigmoid(new.true_z)))
            leans.append(abs(p.mean() - new.label.mean()))
            z, repaired = logit(new.p), logit(p)
            bends.append(np.std(repaired - np.polyval(np.polyfit(z, repaired, 1), z)))
        advice = ""
        if is_bent and max(bends) < 0.01:
            advice = "Your repair is a straight line in logits, and this fault is not."
        elif np.mean(leans) > 0.1:
            advice = "Your repair leaves an offset."
        elif not is_bent and min(bends) > 0.1:
            advice = "Your repair bends where the fault is straight. Is it following luck?"
        name = f"Log loss above a perfect repair's, for {whom}"
        return Goal(name, float(np.mean(excess)), at_most=bar, advice=advice)

    return [
        goal("customers with 100 labels", 100, False, range(410, 414), 0.05),
        goal("a customer with 4,000", 4000, True, range(420, 421), 0.025),
    ]


EXERCISES = {
    "04.1": Exercise(
        right=lambda: sigmoid(-1 / 2),
        slips={
            "that is the right logit. Turn it into a probability.": lambda: -1 / 2,
            "check the sign. A positive offset moves the line below 0.5.": lambda: sigmoid(1 / 2),
            "you left out the slope. Solve 2 * z + 1 = 0.": lambda: sigmoid(-1),
            "that is where 0.5 goes. We want what arrives at 0.5.": lambda: sigmoid(1),
        },
        hint="0.5 is a logit of 0, so solve a * z + b = 0 and take the sigmoid of z.",
    ),
    "04.3": Exercise(
        right=lambda: gain("test"),
        slips={
            "that is the change on dev, where Platt was fitted.": lambda: gain("dev"),
            "that is before minus after.": lambda: -gain("test"),
            "that is the accuracy afterwards. Subtract the accuracy before.": (
                lambda: score(accuracy, MODEL, PlattScaling())
            ),
        },
        hint="Fit on big_dev, then compare accuracy on big_test with and without predict.",
        digits=3,
    ),
    "04.4": Problem(
        data=lambda: (customer(100, False, 400)[COLUMNS], customer(4000, True, 401)[COLUMNS]),
        judge=judge_service,
        is_function=True,
    ),
}
