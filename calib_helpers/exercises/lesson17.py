"""Lesson 17: several options."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from calib_helpers.exercises.answers import Unmarkable, numbers
from calib_helpers.exercises.marking import Exercise, Goal, Problem, some

TEAMS = ["billing", "delivery", "returns", "account", "other"]
COMMONNESS, LEAN = np.array([1.6, 0.6, 0, -0.3, -1]), np.array([0, 0.3, 0, -0.6, 1.8])


@cache
def tickets(n: int, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Simulate the model's probabilities, the honest ones, and the right teams."""
    rng = np.random.default_rng(seed)
    z = rng.normal(COMMONNESS, 2, (n, len(TEAMS)))
    labels = np.argmax(z + rng.gumbel(size=z.shape), axis=1)  # a draw from softmax(z)
    return pd.DataFrame(softmax(2 * (z + LEAN), axis=1), columns=TEAMS), softmax(z, axis=1), labels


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


EXERCISES: dict[str, Exercise | Problem] = {
    "17.1": Exercise(
        right=lambda z, t, b: softmax(z / t + b),
        slips={
            "add the offsets after dividing by T.": lambda z, t, b: softmax((z + b) / t),
            "add the offsets before the softmax.": lambda z, t, b: softmax(z / t) + b,
            "those are the new logits. Now take the softmax.": lambda z, t, b: z / t + b,
        },
        hint="Divide z by T, add b, and pass the result to softmax.",
        cases=((np.array([3.0, 0, 4, 2]), 2, np.array([0, -0.5, -1, -0.5])),),
        draw=lambda rng: (some(rng, -3, 3, 4), round(rng.uniform(0.5, 4), 2), some(rng, -1, 1, 4)),
    ),
    "17.2": Problem(
        data=lambda: (
            tickets(1000, 170)[0].assign(label=tickets(1000, 170)[2]),
            tickets(3000, 171)[0],
        ),
        judge=judge_tickets,
    ),
}
