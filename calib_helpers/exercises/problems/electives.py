"""The problems of lessons 17 to 19, each with its data and then its judge."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from calib_helpers import brier, sigmoid
from calib_helpers.exercises.answers import Unmarkable, numbers, probabilities
from calib_helpers.exercises.marking import Goal, problem, score_goal

TEAMS = ["billing", "delivery", "returns", "account", "other"]
COMMONNESS, LEAN = np.array([1.6, 0.6, 0, -0.3, -1]), np.array([0, 0.3, 0, -0.6, 1.8])


@cache
def tickets(n: int, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Simulate the model's probabilities, the honest ones, and the right teams."""
    rng = np.random.default_rng(seed)
    z = rng.normal(COMMONNESS, 2, (n, len(TEAMS)))
    labels = np.argmax(z + rng.gumbel(size=z.shape), axis=1)  # a draw from softmax(z)
    return pd.DataFrame(softmax(2 * (z + LEAN), axis=1), columns=TEAMS), softmax(z, axis=1), labels


def ticket_rows() -> tuple[pd.DataFrame, pd.DataFrame]:
    labelled, _, labels = tickets(1000, 170)
    return labelled.assign(label=labels), tickets(3000, 171)[0]


@problem("17.2", data=ticket_rows)
def judge_tickets(answer: Any) -> list[Goal]:
    _, honest, labels = tickets(3000, 171)
    p = numbers(answer)
    if p.shape != honest.shape:
        raise Unmarkable(f"We want a table of shape {honest.shape}, and got {p.shape}.")
    if not (p >= 0).all() or not np.allclose(p.sum(axis=1), 1, atol=0.01):
        raise Unmarkable("Each row must hold probabilities that add up to 1.")
    loss, best = (-np.log(q[range(len(q)), labels].clip(1e-6)).mean() for q in (p, honest))
    leans = p.mean(axis=0) - honest.mean(axis=0)
    advice = f"Yours lean toward {TEAMS[leans.argmax()]!r}." if leans.max() > 0.04 else ""
    return [Goal("Log loss on the new tickets", loss, at_most=round(best + 0.03, 3), advice=advice)]


N_WEEKS, N_EACH, N_UNLABELLED = 200, 150, 3000
RATES = np.random.default_rng(18).uniform(0.5, 0.85, N_WEEKS + 1)


@cache
def week(number: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate a week's labelled replies and its others. A complaint is seldom of a right one."""
    rng = np.random.default_rng(number)
    why = np.repeat(["complaint", "lottery", ""], [N_EACH, N_EACH, N_UNLABELLED])
    right = rng.random(len(why)) < np.where(why == "complaint", 0.15, RATES[number])
    rating = rng.normal(5.5 + 3 * right, 1.1).round().clip(1, 10).astype(int)
    replies = pd.DataFrame({"why": why, "rating": rating, "right": right.astype(int)})
    labelled = replies[why != ""].sample(frac=1, random_state=rng, ignore_index=True)
    return labelled, pd.DataFrame({"rating": rating[why == ""]})


@problem("18.2", data=lambda: week(N_WEEKS), is_function=True)
def judge_weeks(interval: Callable[..., Any]) -> list[Goal]:
    low, high = np.array([numbers(interval(*week(number)), 2) for number in range(N_WEEKS)]).T
    rates = RATES[:N_WEEKS]
    if np.mean(high < rates) > 3 * np.mean(low > rates) + 0.1:
        advice = "Yours miss by being too low. Are all the labelled rows a fair sample?"
    else:
        advice = "Does your interval allow for the luck of the labels?"
    caught = float(np.mean((low <= rates) & (rates <= high)))
    too_wide = "Labels alone give about 0.15. Can the ratings say how easy a batch they were?"
    return [
        Goal("Share of weeks caught", caught, at_least=0.9, advice=advice, digits=2),
        Goal("Mean width", float(np.mean(high - low)), at_most=0.11, advice=too_wide),
    ]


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


@problem("19.2", data=split)
def judge_customers(answer: Any) -> list[Goal]:
    new = customers(N_NEW, 20)
    bar = round(brier(new["correct"], new["best"]) + 0.012, 3)
    goal = score_goal("Brier score", brier, new["correct"], answer, at_most=bar)
    p = pd.Series(probabilities(answer, len(new)))
    if p.groupby(new["customer"]).mean().var() > 4 * p.var() / ROWS_EACH > 0:
        leak = "Yours rise and fall by customer. Could you have known that of a stranger?"
        return [replace(goal, advice=leak)]
    return [goal]
