"""Lesson 01: logits, log-odds and P(yes)."""

from functools import cache
from typing import Any

import numpy as np

from calib_helpers._validation import Floats
from calib_helpers.exercises.answers import probabilities
from calib_helpers.exercises.marking import Exercise, Goal, Problem, one_probability
from calib_helpers.odds import logit, sigmoid

Reply = dict[str, float]


def reply(honest_z: float, rng: np.random.Generator) -> Reply:
    """Return the token logits of a simulated model that adds about 1.2 to its honest logit."""
    level = rng.uniform(12, 22)
    totals = {"yes": level + honest_z + 1.2 + rng.normal(0, 0.03), "no": level}
    scores = {str(rng.choice(["Note", "Yesterday", "Now", "The"])): level + rng.normal(-0.5, 0.5)}
    for word, total in totals.items():
        spellings = [word.title(), word, f" {word.title()}", word.upper()]
        used = rng.choice(spellings, rng.integers(2, 4), replace=False).tolist()
        scores |= zip(used, total + np.log(rng.dirichlet([2] * len(used))), strict=True)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return {token: round(float(scores[token]), 2) for token in ranked}


@cache
def eager_model() -> tuple[list[Reply], list[Reply], Floats]:
    rng = np.random.default_rng(100)
    honest_z = rng.normal(0, 1.5, 50)
    return [reply(z, rng) for z in honest_z], [reply(0, rng) for _ in range(10)], sigmoid(honest_z)


def judge_eager_model(answer: Any) -> list[Goal]:
    *_, honest = eager_model()
    p = probabilities(answer, len(honest))
    gaps, errors = abs(p - honest), logit(p) - logit(honest)
    at = gaps.argmax()
    advice = f"For replies[{at}] you give {p[at]:.2f}, and the honest P(yes) is {honest[at]:.2f}."
    if errors.std() < 0.06:  # no more than the model's own wobble
        advice = f"Every one of your logits is off by about {errors.mean():+.1f}."
    return [Goal("Largest distance from the honest P(yes)", gaps[at], at_most=0.04, advice=advice)]


EXERCISES = {
    "01.1": Exercise(
        right=lambda: 0.50 / 0.90,
        slips={
            "0.5 comes from leaving a spelling out, or not dividing by yes and no.": lambda: 0.50,
            "that is P(no).": lambda: 0.40 / 0.90,
            'you used only "Yes" and "No". Add up every spelling of each.': lambda: 0.30 / 0.65,
            '"YES" is a spelling of yes too.': lambda: 0.45 / 0.85,
            '" no" is a spelling of no too.': lambda: 0.50 / 0.85,
            "those are the odds. Divide by yes and no together.": lambda: 0.50 / 0.40,
        },
        hint="Add up the spellings of yes, then divide by the spellings of yes and no together.",
    ),
    "01.2": Exercise(
        right=lambda p: 2 * p / (1 + p),
        slips={
            "you doubled the probability, which can pass 1. Double p / (1 - p).": lambda p: 2 * p,
            "those are the new odds. Turn them back into a probability.": lambda p: 2 * p / (1 - p),
            "you doubled the logit, which squares the odds.": lambda p: sigmoid(2 * logit(p)),
        },
        hint="Go to odds, double them, and come back with odds / (odds + 1).",
        cases=((0.5,), (0.2,), (0.9,), (0.001,), (0.999,)),
        draw=one_probability,
    ),
    "01.4": Problem(data=lambda: eager_model()[:2], judge=judge_eager_model),
}
