"""Lesson 04: Platt scaling."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.datasets import load_yes_no, simulate_yes_no
from calib_helpers.exercises.answers import probabilities
from calib_helpers.exercises.marking import Exercise, Goal, Problem
from calib_helpers.metrics import accuracy, log_loss
from calib_helpers.odds import logit, sigmoid
from calib_helpers.scaling.yes_no import PlattScaling

COLUMNS = ["scenario", "p", "label"]


@cache
def accuracies(split: str) -> tuple[float, float]:
    """Return the largest model's accuracy before and after Platt scaling, fitted on dev."""
    dev, rows = load_yes_no("smollm2-1.7b", "dev"), load_yes_no("smollm2-1.7b", split)
    repaired = PlattScaling().fit(dev.p, dev.label).predict(rows.p)
    return accuracy(rows.label, rows.p), accuracy(rows.label, repaired)


@cache
def customer(n_rows: int, is_bent: bool, seed: int) -> pd.DataFrame:
    """Return a simulated model with an offset, or with a fault that no straight line mends."""
    table = simulate_yes_no(n_rows, random_state=seed)
    z = table.true_z
    reported = 0.1 * z + 3 * np.minimum(z + 1.5, 0) if is_bent else 0.8 * z + (2, -2)[seed % 2]
    return table.assign(p=sigmoid(reported), scenario=table.index)


def judge_service(repair: Callable[..., Any]) -> list[Goal]:
    def measure(n_labels: int, is_bent: bool, seed: int) -> tuple[Any, Any, Any]:
        """Return the excess log loss, the offset left, and how far the repair is from a line."""
        labelled, new = customer(n_labels, is_bent, seed), customer(4000, is_bent, seed + 100)
        p = probabilities(repair(labelled[COLUMNS], new.p), len(new))
        excess = log_loss(new.label, p) - log_loss(new.label, sigmoid(new.true_z))
        line = np.polynomial.Polynomial.fit(logit(new.p), logit(p), 1)
        return excess, abs(p.mean() - new.label.mean()), np.std(logit(p) - line(logit(new.p)))

    def goal(n_labels: int, fault: str, bar: float) -> Goal:
        is_bent = fault == "bent"
        seeds = range(410, 414) if n_labels == 100 else (420, 421)  # small fits vary more
        loss, offset, bend = np.mean([measure(n_labels, is_bent, s) for s in seeds], axis=0)
        advice = "Your repair bends." if bend > 0.1 and not is_bent else ""
        advice = "Your repair is a straight line in logits." if bend < 0.01 and is_bent else advice
        advice = "Your repair leaves an offset." if offset > 0.1 else advice
        name = f"Log loss above a perfect repair's, with {n_labels:,} labels and a {fault} fault"
        return Goal(name, loss, at_most=bar, advice=advice)

    # Two sorts of customer have as many labels, so that no rule on size serves both.
    return [goal(100, "straight", 0.03), goal(1000, "straight", 0.008), goal(1000, "bent", 0.025)]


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
        right=lambda: np.diff(accuracies("test")),
        slips={
            "that is on dev, where Platt was fitted.": lambda: np.diff(accuracies("dev")),
            "that is before minus after.": lambda: -np.diff(accuracies("test")),
            "that is the accuracy afterwards, not its change.": lambda: accuracies("test")[1],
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
