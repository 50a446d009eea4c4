"""Lesson 19: a method of your own."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.exercises.answers import probabilities
from calib_helpers.exercises.marking import Exercise, Goal, Problem, score_goal, some
from calib_helpers.metrics import brier
from calib_helpers.odds import sigmoid

N_LABELLED, N_NEW, ROWS_EACH = 30, 150, 40  # customers, and the responses to each
N_WORDS = 20


@cache
def customers(n: int, seed: int) -> pd.DataFrame:
    """Simulate responses. The verbs say something of each, and the nouns only whose it is."""
    rng = np.random.default_rng(seed)
    customer = rng.permutation(np.repeat(np.arange(n), ROWS_EACH))
    mean_logit, verbs = rng.normal(0, 1, len(customer)), rng.normal(0, 1, (len(customer), N_WORDS))
    nouns = rng.normal(0, 1, (n, N_WORDS))[customer] + rng.normal(0, 0.2, verbs.shape)
    signal = mean_logit + 0.45 * verbs @ np.cos(np.arange(N_WORDS))
    correct = rng.random(len(customer)) < sigmoid(signal + rng.normal(0, 1.2, n)[customer])
    words = [f"{sort}_{number + 1}" for sort in ("noun", "verb") for number in range(N_WORDS)]
    table = pd.DataFrame(np.c_[mean_logit, nouns, verbs], columns=["mean_logit", *words]).round(2)
    return table.assign(customer=customer, correct=correct.astype(int), best=sigmoid(0.8 * signal))


def split() -> tuple[pd.DataFrame, pd.DataFrame]:
    new = customers(N_NEW, 20).drop(columns=["correct", "best"])
    new["customer"] += N_LABELLED
    return customers(N_LABELLED, 19).drop(columns="best"), new


def judge_customers(answer: Any) -> list[Goal]:
    new = customers(N_NEW, 20)
    bar = round(brier(new["correct"], new["best"]) + 0.012, 3)
    goal = score_goal("Brier score", brier, new["correct"], answer, at_most=bar)
    p = pd.Series(probabilities(answer, len(new)))
    if p.groupby(new["customer"]).mean().var() > 4 * p.var() / ROWS_EACH > 0:
        leak = "Yours rise and fall by customer. Could you have known that of a stranger?"
        return [replace(goal, advice=leak)]
    return [goal]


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
    "19.2": Problem(data=split, judge=judge_customers),
}
