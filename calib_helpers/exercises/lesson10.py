"""Lesson 10: the lean."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers._validation import Floats, Integers
from calib_helpers.exercises.answers import choices
from calib_helpers.exercises.marking import Exercise, Goal, Problem
from calib_helpers.lean import best_bias
from calib_helpers.odds import sigmoid

CONDITIONS = ("calibrated", "temperature", "offset", "no signal")
N_UNSEEN = 8


@cache
def simulate_kind(condition: str, case: int) -> tuple[Integers, Floats]:
    """Return 2,000 labels and P(yes). Temperatures and offsets overlap in lean and in ECE."""
    rng = np.random.default_rng([CONDITIONS.index(condition), case])
    centre, spread = (-1.8, 1.8, -1.4, 1.4)[case // 2 % 4], rng.uniform(1.2, 2.4)
    true_z, sign = rng.normal(centre, spread, 2000), (1, -1)[case % 2]
    reported = {
        "calibrated": true_z,
        "temperature": true_z / 3.0**sign,
        "offset": true_z + sign * rng.uniform(0.8, 1.1),
        "no signal": rng.normal(0.5 * sign, 1, 2000),
    }
    return (rng.random(2000) < sigmoid(true_z)).astype(int), sigmoid(reported[condition])


def known_cases() -> pd.DataFrame:
    kinds = {condition: simulate_kind(condition, N_UNSEEN) for condition in CONDITIONS}
    tables = [pd.DataFrame({"condition": k, "p": p, "label": y}) for k, (y, p) in kinds.items()]
    return pd.concat(tables, ignore_index=True)


def judge_triage(triage: Callable[..., Any]) -> list[Goal]:
    goals = []
    for condition in CONDITIONS:
        cases = [simulate_kind(condition, case) for case in range(N_UNSEEN)]
        said = [choices(triage(*case), 1, CONDITIONS).item() for case in cases]
        others = " or ".join(sorted({repr(other) for other in said if other != condition}))
        name, advice = f"Found {condition!r}, of {N_UNSEEN}", f"You called the rest {others}."
        goals.append(Goal(name, said.count(condition), at_least=6, advice=advice, digits=0))
    return goals


EXERCISES: dict[str, Exercise | Problem] = {
    "10.1": Exercise(
        right=lambda: best_bias([0, 1, 0, 0, 1, 1, 0, 1], np.linspace(0.1, 0.9, 8)).accuracy,
        slips={
            "an offset makes one cut, and cannot reorder the questions.": lambda: 1,
            "that is the count. Divide by 8.": lambda: 6,
            "one of the cuts does better. Try them all.": lambda: 5 / 8,
        },
        hint="For each cut, count the noes before it and the yeses after it.",
    ),
    "10.4": Problem(data=known_cases, judge=judge_triage, is_function=True),
}
