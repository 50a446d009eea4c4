"""Lesson 18: judges."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.exercises.answers import numbers
from calib_helpers.exercises.marking import Exercise, Goal, Problem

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


EXERCISES: dict[str, Exercise | Problem] = {
    "18.1": Exercise(
        right=lambda passed, right, wrong: (passed - wrong) / (right - wrong),
        slips={
            "divide by the gap between the two shares.": lambda p, r, w: (p - w) / r,
            "that is the share that is wrong.": lambda p, r, w: (r - p) / (r - w),
            "now divide by the gap between the two shares.": lambda p, r, w: p - w,
        },
        hint="How far is passed along the way from if_wrong to if_right?",
        cases=((0.7, 0.9, 0.4), (0.3, 1.0, 0.0)),
        draw=lambda rng: tuple(np.sort(rng.choice(100, 3, replace=False))[[1, 2, 0]] / 100),
    ),
    "18.2": Problem(data=lambda: week(N_WEEKS), judge=judge_weeks, is_function=True),
}
