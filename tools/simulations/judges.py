"""Simulated judges, and lesson 18's estimate of a pass rate, taken from the lesson itself."""

from collections.abc import Callable, Iterator

import jupytext
import numpy as np
from scipy.special import expit

from tools.lessons.build import NOTEBOOKS

# From the true labels to the judge's scores.
JUDGES = {
    "useless": lambda y, rng: rng.random(len(y)),
    "lenient": lambda y, rng: expit(rng.normal(2 + 3 * y, 2)),
    "sharp": lambda y, rng: expit(rng.normal(6 * y - 3, 1.5)),
    "lenient verdicts": lambda y, rng: 1.0 * (rng.random(len(y)) < np.where(y, 0.98, 0.6)),
    "good verdicts": lambda y, rng: 1.0 * (rng.random(len(y)) < np.where(y, 0.99, 0.1)),
}
N_UNLABELLED = 2000


def lessons_pass_rate() -> Callable:
    """Return the function as a learner would copy it: one cell, with only NumPy beside it."""
    cells = jupytext.read(NOTEBOOKS / "source" / "18_judges.py").cells
    (code,) = [cell.source for cell in cells if cell.source.startswith("def pass_rate(")]
    exec(code, names := {"np": np})
    return names["pass_rate"]


def samples(judge: str, rate: float, n_labels: int, n_samples: int) -> Iterator[tuple]:
    """Yield the labels, their scores, and the scores of the unlabelled rows."""
    rng = np.random.default_rng(0)
    for _ in range(n_samples):
        y = 1.0 * (rng.random(n_labels + N_UNLABELLED) < rate)
        scores = JUDGES[judge](y, rng)
        yield y[:n_labels], scores[:n_labels], scores[n_labels:]
