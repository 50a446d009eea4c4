"""Lesson 09: do they hold?"""

from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.exercises.answers import selection
from calib_helpers.exercises.marking import Exercise, Goal, Problem, some
from calib_helpers.odds import sigmoid

METHODS = tuple(f"method {number}" for number in range(1, 41))
REALLY_BETTER = {"method 7", "method 18", "method 26", "method 33"}


def paper() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every method errs passage by passage. Four also see a part of each passage's difficulty."""
    rng, passage = np.random.default_rng(8), np.repeat(np.arange(150), 8)
    plain, hidden = rng.normal(0, 1.2, len(passage)), rng.normal(0, 1.5, 150)[passage]

    def rate(name: str) -> np.ndarray:
        insight = 0.45 * hidden * (name in REALLY_BETTER)
        return sigmoid(0.75 * plain + insight + rng.normal(0, 0.5, 150)[passage]).round(3)

    correct = (rng.random(len(passage)) < sigmoid(plain + hidden)).astype(int)
    rows = pd.DataFrame({"passage": passage, "correct": correct, "baseline": rate("baseline")})
    return rows, pd.DataFrame({name: rate(name) for name in METHODS})


def judge_referee(answer: Any) -> list[Goal]:
    names = selection(answer, METHODS)
    flukes, found = len(names - REALLY_BETTER), len(names & REALLY_BETTER)
    too_bold = "Did you allow for how many were tried, and for what the rows share?"
    too_shy = "Some gains are too large for luck. Compare each with the baseline, row by row."
    return [
        Goal("Named, but no better than baseline", flukes, at_most=0, advice=too_bold, digits=0),
        Goal("Named, and really better", found, at_least=3, advice=too_shy, digits=0),
    ]


EXERCISES: dict[str, Exercise | Problem] = {
    "09.2": Exercise(
        right=lambda first, second: second[first.argmin()],
        slips={
            "that picks and scores on the first half.": lambda first, second: first.min(),
            "that picks and scores on the second half.": lambda first, second: second.min(),
            "a lower score is better.": lambda first, second: second[first.argmax()],
        },
        hint="Find the winner's position in the first array, and look it up in the second.",
        cases=((np.array([0.21, 0.17, 0.19]), np.array([0.20, 0.22, 0.18])),),
        draw=lambda rng: (rng.permutation(np.arange(15, 30))[:6] / 100, some(rng, 0.1, 0.3, 6)),
    ),
    "09.4": Problem(data=paper, judge=judge_referee),
}
