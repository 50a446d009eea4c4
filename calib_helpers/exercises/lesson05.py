"""Lesson 05: probabilities you act on."""

from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.decisions import decision_cost, shift_base_rate
from calib_helpers.exercises.answers import decisions
from calib_helpers.exercises.marking import Exercise, Goal, Problem, one_probability
from calib_helpers.odds import sigmoid

SPAM_RATES = {"cars": 0.02, "chess": 0.1, "films": 0.8, "music": 0.95}


def posts(n_rows: int, rate: float, seed: int) -> pd.DataFrame:
    """Return simulated posts whose classes look the same at every rate: pure label shift."""
    rng = np.random.default_rng(seed)
    label = rng.permutation(np.arange(n_rows) < rate * n_rows).astype(int)
    evidence = rng.normal(3 * label - 1.5, np.sqrt(3))  # this variance makes it the honest logit
    honest = shift_base_rate(sigmoid(evidence), old=0.5, new=rate)
    return pd.DataFrame({"p": sigmoid(0.8 * evidence + 3.2), "label": label, "honest": honest})


def this_week() -> pd.DataFrame:
    """Return boards whose rates of spam are too far apart for one threshold to serve them all."""
    boards = [posts(1250, rate, seed) for seed, rate in enumerate(SPAM_RATES.values(), 501)]
    return pd.concat(boards, ignore_index=True).assign(board=np.repeat(list(SPAM_RATES), 1250))


def judge_removals(answer: Any) -> list[Goal]:
    new = this_week()
    removed = decisions(answer, len(new), yes="remove", no="leave keep")
    cost, best = (
        decision_cost(new.label, p, false_yes=8, false_no=2) for p in (removed, new.honest)
    )
    good, missed = np.sum(removed > new.label), np.sum(removed < new.label)
    advice = f"Good posts removed: {good:,}. Spam left up: {missed:,}."
    return [Goal("Dollars per post", cost, at_most=round(1.15 * best, 3), advice=advice)]


EXERCISES = {
    "05.2": Exercise(
        right=lambda p: min((1 - p) * 20, p * 5, 3),
        slips={
            "p and 1 - p are swapped. A yes is false with probability 1 - p.": (
                lambda p: min(p * 20, (1 - p) * 5, 3)
            ),
            "you left out the person.": lambda p: min((1 - p) * 20, p * 5),
            "the best action is the cheapest one.": lambda p: max((1 - p) * 20, p * 5, 3),
        },
        hint="Work out the expected cost of yes, of no and of asking, and return the lowest.",
        cases=tuple((p,) for p in (0.1, 0.55, 0.6, 0.7, 0.8, 0.84, 0.85, 0.86, 0.95, 0.0, 1.0)),
        draw=one_probability,
    ),
    "05.3": Exercise(
        right=lambda: shift_base_rate(0.9, old=0.5, new=0.02),
        slips={
            "old and new are swapped. Rarer fraud should lower the chance.": (
                lambda: shift_base_rate(0.9, old=0.02, new=0.5)
            ),
            "you scaled the probability. It is the odds that scale.": lambda: 0.9 * 0.02 / 0.5,
            "those are the new odds. Turn them into a probability.": lambda: 9 * 2 / 98,
        },
        hint="Add logit(0.02) - logit(0.5) to logit(0.9), then take the sigmoid.",
    ),
    "05.4": Problem(
        data=lambda: (posts(600, 0.5, 500)[["p", "label"]], this_week()[["board", "p"]]),
        judge=judge_removals,
    ),
}
