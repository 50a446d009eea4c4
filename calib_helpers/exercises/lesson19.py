"""Lesson 19: a method of your own."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.exercises.marking import Exercise, Goal, Problem, score_goal, some
from calib_helpers.metrics import brier
from calib_helpers.odds import sigmoid

N_LABELLED, N_NEW, ROWS_EACH = 30, 150, 40  # customers, and the responses to each


@cache
def customers() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate labelled and new responses. Word rates only tell the customers apart."""
    rng, n_customers = np.random.default_rng(19), N_LABELLED + N_NEW
    customer = np.repeat(np.arange(n_customers), ROWS_EACH)
    signals = rng.normal(0, 1, (len(customer), 2))
    ease, habits = rng.normal(0, 1.2, n_customers), rng.normal(0, 1, (n_customers, 20))
    rates = habits[customer] + rng.normal(0, 0.2, (len(customer), 20))
    table = pd.DataFrame(rates, columns=[f"word_{number}" for number in range(1, 21)])
    table.insert(0, "customer", customer)
    table.insert(1, "mean_logit", signals[:, 0])
    table.insert(2, "surprise", signals[:, 1])
    chance = sigmoid(signals @ [1.0, -0.8] + ease[customer])
    table = table.round(2).assign(correct=(rng.random(len(table)) < chance).astype(int))
    return table[customer < N_LABELLED], table[customer >= N_LABELLED].reset_index(drop=True)


def judge_customers(answer: Any) -> list[Goal]:
    _, new = customers()
    best = brier(new["correct"], sigmoid(0.8 * (new["mean_logit"] - 0.8 * new["surprise"])))
    return [score_goal("Brier score", brier, new["correct"], answer, at_most=round(best + 0.01, 3))]


EXERCISES: dict[str, Exercise | Problem] = {
    "19.1": Exercise(
        right=lambda p: -np.log(p).sum(),
        slips={
            "a logarithm of a probability is negative. Change the sign.": lambda p: np.log(p).sum(),
            "surprises add up. That is their mean.": lambda p: -np.log(p).mean(),
            "take each token's logarithm, and then add.": lambda p: -np.log(p.sum()),
        },
        hint="Take np.log of each confidence, add them up, and change the sign.",
        cases=((np.array([1.0, 0.5, 0.5]),),),
        draw=lambda rng: (some(rng, 0.01, 1),),
    ),
    "19.2": Problem(
        data=lambda: (customers()[0], customers()[1].drop(columns="correct")), judge=judge_customers
    ),
}
