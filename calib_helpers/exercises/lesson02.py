"""Lesson 02: is 90% really 90%?"""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers._validation import Floats, Integers
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.exercises.answers import selection
from calib_helpers.exercises.marking import Exercise, Goal, Problem, some
from calib_helpers.metrics import log_loss

SOUND = {"B": 100, "D": 2500, "G": 150, "I": 600}  # each one's rows
FAULTY = {"A": (3000, 1.5, 0), "E": (500, 0.35, 0), "H": (3000, 1, 0.4)}  # rows, stretch, shift
CONSTANT = {"C": (2000, 0.93), "F": (800, 0.4)}  # rows, base rate


def labels_and_p(rng: np.random.Generator) -> tuple[Integers, Floats]:
    """Return a draw with a yes and a no in it, as scikit-learn's log loss demands."""
    p = some(rng, 0.001, 0.999)
    return rng.permutation([0, 1, *rng.integers(2, size=len(p))[2:]]), p


@cache
def vendors() -> pd.DataFrame:
    rng = np.random.default_rng(200)
    tables = {name: simulate_yes_no(n, random_state=rng) for name, n in SOUND.items()}
    for name, (n, stretch, shift) in FAULTY.items():
        tables[name] = simulate_yes_no(n, stretch=stretch, shift=shift, random_state=rng)
    for name, (n, rate) in CONSTANT.items():
        tables[name] = pd.DataFrame({"p": rate, "label": rng.binomial(1, rate, n)})
    named = [tables[name].assign(vendor=name) for name in sorted(tables)]
    return pd.concat(named, ignore_index=True)[["vendor", "p", "label"]]


def judge_shortlist(answer: Any) -> list[Goal]:
    letters = [*filter(str.isalnum, answer)] if isinstance(answer, str) else answer
    kept = selection(letters, tuple(sorted(SOUND | FAULTY | CONSTANT)))
    sound = "Is each one that you dropped above its own noise floor, or no better than a constant?"
    faulty = "Compare each one's ECE with its own noise floor."
    useless = "Compare each with always giving that vendor's own base rate."
    # A fair test fails a sound vendor one time in twenty, so one may be lost.
    return [
        Goal("Sound vendors kept", len(kept & {*SOUND}), at_least=3, advice=sound, digits=0),
        Goal("Miscalibrated vendors kept", len(kept & {*FAULTY}), 0, advice=faulty, digits=0),
        Goal("Useless vendors kept", len(kept & {*CONSTANT}), 0, advice=useless, digits=0),
    ]


EXERCISES = {
    "02.1": Exercise(
        right=lambda: 0.8 * 0.1 + 0.2 * 0.3,
        slips={
            "the two bins counted equally. Weight each gap by its questions.": lambda: 0.4 / 2,
            "the gaps cancelled. Drop their signs first.": lambda: 0.8 * 0.1 - 0.2 * 0.3,
        },
        hint="Find each bin's gap, then average the gaps over all 100 questions.",
    ),
    "02.2": Exercise(
        right=log_loss,
        slips={
            "you left out the noes, which were given 1 - p.": lambda y, p: -np.mean(y * np.log(p)),
            "when the label is 0, the true answer was given 1 - p.": lambda y, p: -np.log(p).mean(),
            "use a natural logarithm, not base 2.": lambda y, p: log_loss(y, p) / np.log(2),
            "use a natural logarithm, not base 10.": lambda y, p: log_loss(y, p) / np.log(10),
            "you averaged over the yeses alone.": lambda y, p: -np.log(p[y == 1]).mean(),
            "the minus sign is missing.": lambda y, p: -log_loss(y, p),
            "that is the sum. Take the mean.": lambda y, p: len(y) * log_loss(y, p),
        },
        hint="Take the probability given to each true answer, then minus the mean of its log.",
        cases=(
            (np.array([1, 0, 0]), np.array([0.9, 0.2, 0.6])),
            (np.array([0, 1]), np.array([0.99, 0.5])),
            (np.array([1, 1, 0]), np.array([0.0001, 0.9999, 0.9999])),
            (np.arange(50) % 2, np.linspace(0.01, 0.99, 50) ** 2),
        ),
        draw=labels_and_p,
    ),
    "02.4": Problem(data=vendors, judge=judge_shortlist),
}
