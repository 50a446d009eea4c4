"""How much accuracy can one shift of every logit win?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calib_helpers._validation import Floats, labelled_probabilities, positive_integer
from calib_helpers.metrics import accuracy
from calib_helpers.odds import logit, sigmoid
from calib_helpers.resampling import RandomState, scenario_codes
from calib_helpers.scaling.platt import PlattScaling


@dataclass(frozen=True)
class BestBias:
    """The best shift on one sample, what it reaches and gains, and what luck would gain."""

    bias: float
    accuracy: float
    gain: float
    luck: float
    luck_p95: float

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value:.3f}" for name, value in vars(self).items())
        return f"BestBias({fields})"


def best_bias(
    y_true: ArrayLike, y_prob: ArrayLike, *, n_draws: int = 200, random_state: RandomState = 0
) -> BestBias:
    """Return the number that, added to every logit, gets the most of these rows right.

    It is chosen with the labels in view, so its accuracy is a ceiling on this sample for every
    temperature, shift, or other repair that keeps the scores in order. Do not deploy it.

    Returns
    -------
    BestBias
        With ``bias`` (the smallest, if several tie), its ``accuracy``, and its ``gain`` over no
        bias. ``luck`` and ``luck_p95`` are the mean and 95th percentile of the gain when the
        labels are redrawn from ``y_prob``, so that there is nothing to repair.

    Examples
    --------
    >>> best = best_bias([0, 0, 1, 1], [0.6, 0.7, 0.8, 0.9])
    >>> round(best.bias, 2), best.accuracy, best.gain
    (-1.12, 1.0, 0.5)
    """
    y, p = labelled_probabilities(y_true, y_prob)
    positive_integer(n_draws, "n_draws")
    order = np.argsort(p)
    y, p = y[order], p[order]
    cuts = _Cuts(logit(p))
    bias, n_right, gain = cuts.best(y)
    rng = np.random.default_rng(random_state)
    luck = np.array([cuts.best(rng.random(len(p)) < p)[2] for _ in range(n_draws)]) / len(y)
    return BestBias(
        bias, n_right / len(y), gain / len(y), float(luck.mean()), float(np.quantile(luck, 0.95))
    )


class _Cuts:
    """Every way that a bias can cut sorted logits into noes below and yeses above."""

    def __init__(self, z: Floats) -> None:
        distinct = np.unique(z)
        between = (distinct[:-1] + distinct[1:]) / 2
        biases = -np.concatenate([[0, distinct[0] - 1, distinct[-1] + 1], between])
        self.biases = biases[np.argsort(np.abs(biases), kind="stable")]  # 0 first: ties go to it
        self.n_noes = z.searchsorted(-self.biases, side="right")

    def best(self, y: np.ndarray) -> tuple[float, int, int]:
        """Return the best bias, the rows it gets right, and how many more that is than at 0."""
        yeses_below = np.concatenate([[0], np.cumsum(y)])[self.n_noes]
        n_right = (self.n_noes - yeses_below) + (y.sum() - yeses_below)
        best = n_right.argmax()
        return float(self.biases[best]) + 0.0, int(n_right[best]), int(n_right[best] - n_right[0])


def correction_table(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    dev_true: ArrayLike,
    dev_prob: ArrayLike,
    scenario: ArrayLike | None = None,
    n_splits: int = 200,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Return the test accuracy, and its gain, under four global corrections.

    The rows are: no correction; Platt scaling fitted on dev; the best bias for the test set
    itself, which is cheating; and the best bias for half of the test scenarios, judged on the
    other half. That last row is the mean over ``n_splits`` random splits, each used both ways
    round.

    Parameters
    ----------
    y_true, y_prob : array-like
        The test set.
    dev_true, dev_prob : array-like
        The dev set.
    scenario : array-like, optional
        Test rows with the same value stay in the same half.
    """
    y, p = labelled_probabilities(y_true, y_prob)
    positive_integer(n_splits, "n_splits")
    order = np.argsort(p)
    y, p, groups = y[order], p[order], scenario_codes(scenario, len(y))[order]
    z, raw, n_groups = logit(p), accuracy(y, p), groups.max() + 1

    def accuracy_across(in_first: np.ndarray) -> float:
        """Give each half the bias that suits the other."""
        biases = [_Cuts(z[half]).best(y[half])[0] for half in (~in_first, in_first)]
        return accuracy(y, sigmoid(z + np.where(in_first, *biases)))

    rng = np.random.default_rng(random_state)
    halves = (rng.permutation(n_groups)[groups] < n_groups // 2 for _ in range(n_splits))
    accuracies = {
        "none": raw,
        "Platt, fitted on dev": accuracy(y, PlattScaling().fit(dev_prob, dev_true).predict(p)),
        "best bias for the test set (cheating)": _Cuts(z).best(y)[1] / len(y),
        "best bias for one half, on the other": np.mean([*map(accuracy_across, halves)]),
    }
    table = pd.Series(accuracies).to_frame("accuracy")
    return table.assign(gain=table["accuracy"] - raw)
