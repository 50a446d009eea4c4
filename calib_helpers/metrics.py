"""Score probabilities against labels. ``y_true`` is 1 for yes, and ``y_prob`` is P(yes)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from calib_helpers._validation import (
    Floats,
    Integers,
    choose,
    labelled_probabilities,
    positive_integer,
    scenario_codes,
)
from calib_helpers.intervals import lowest_share, mean_of
from calib_helpers.odds import CLIP

Strategy = Literal["uniform", "quantile"]
MOST_BINS = 1_000_000
ON_EDGE = 1e-7  # rounding, as in float32's 0.6 or in 1 - 0.7, must not carry a value over an edge


@dataclass(frozen=True)
class ReliabilityCurve:
    """One entry for each bin that holds a case."""

    mean_prob: Floats
    yes_rate: Floats
    count: Integers
    low: Floats
    high: Floats


def accuracy(y_true: ArrayLike, y_prob: ArrayLike) -> float:
    """Return the share of right answers, where the answer is yes if P(yes) is above 0.5.

    Built in lesson 02.

    Examples
    --------
    >>> accuracy([1, 0, 0, 0], [0.9, 0.6, 0.5, 0.1])
    0.75
    """
    y, p = labelled_probabilities(y_true, y_prob)
    return float(np.mean((p > 0.5) == y))


def brier(y_true: ArrayLike, y_prob: ArrayLike) -> float:
    """Return the mean squared gap between P(yes) and the label. Always saying 0.5 scores 0.25.

    Built in lesson 02.

    See Also
    --------
    log_loss : A proper score too, which punishes a confident error far harder.

    References
    ----------
    Brier (1950). Verification of Forecasts Expressed in Terms of Probability.

    Examples
    --------
    >>> brier([1, 0], [0.5, 0.5])
    0.25
    """
    y, p = labelled_probabilities(y_true, y_prob)
    return float(np.mean((p - y) ** 2))


def log_loss(y_true: ArrayLike, y_prob: ArrayLike) -> float:
    """Return the mean of -log(probability given to the true answer).

    That probability counts as at least 1e-6, so one row costs at most 13.8. Built in lesson 02.

    See Also
    --------
    brier : A proper score too, where one row costs at most 1.
    paired_bootstrap : Whether a change in either is more than luck.

    Examples
    --------
    >>> round(log_loss([1, 0], [0.5, 0.5]), 3)
    0.693
    """
    y, p = labelled_probabilities(y_true, y_prob)
    given_to_truth = np.where(y == 1, p, 1 - p)
    return float(np.mean(-np.log(np.maximum(given_to_truth, CLIP))))


def ece(
    y_true: ArrayLike, y_prob: ArrayLike, *, n_bins: int = 15, strategy: Strategy = "uniform"
) -> float:
    """Return the expected calibration error of P(yes).

    It is the gap between mean probability and share of yeses in each bin, averaged with the
    bins' counts as weights. Read it beside :func:`ece_noise_floor`. For the top-label ECE,
    call ``ece(*top_label(y_true, y_prob))``. Built in lesson 02.

    Parameters
    ----------
    y_true : array-like of 0 and 1
    y_prob : array-like of probabilities
    n_bins : int
        Bins are (low, high], and 0 belongs to the first.
    strategy : {"uniform", "quantile"}
        Bins of equal width, or of about equal counts. Equal probabilities share a bin, and
        have it to themselves if there are enough of them to fill one.

    See Also
    --------
    ece_noise_floor : The ECE that luck alone would give.
    reliability_curve : The bins themselves.

    References
    ----------
    Guo, Pleiss, Sun and Weinberger (2017). On Calibration of Modern Neural Networks.
    arXiv:1706.04599.

    Examples
    --------
    >>> round(ece([1, 0], [0.92, 1.0], n_bins=10), 2)
    0.46
    """
    y, p = labelled_probabilities(y_true, y_prob)
    bins = assign_bins(p, n_bins, strategy)
    count = np.bincount(bins)
    mean_prob = np.bincount(bins, weights=p) / np.maximum(count, 1)
    yes_rate = np.bincount(bins, weights=y) / np.maximum(count, 1)
    return float(np.sum(count * np.abs(mean_prob - yes_rate)) / len(p))


def top_label(y_true: ArrayLike, y_prob: ArrayLike) -> tuple[Floats, Floats]:
    """Return whether each answer was right, and the confidence in it, max(p, 1 - p).

    The pair can stand in for ``y_true, y_prob`` in :func:`ece` or a reliability diagram.
    Built in lesson 02.

    Examples
    --------
    >>> round(ece(*top_label([0, 0], [0.2, 0.8])), 2)
    0.3
    """
    y, p = labelled_probabilities(y_true, y_prob)
    return ((p > 0.5) == y).astype(np.float64), np.maximum(p, 1 - p)


def reliability_curve(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    n_bins: int = 15,
    strategy: Strategy = "uniform",
    scenario: ArrayLike | None = None,
) -> ReliabilityCurve:
    """Return the points of a reliability diagram, binned as in :func:`ece`.

    Built in lesson 02.

    Returns
    -------
    ReliabilityCurve
        With arrays ``mean_prob``, ``yes_rate``, ``count``, and ``low`` and ``high``: the 95%
        interval of ``yes_rate``. It is the exact binomial one, unless rows share a ``scenario``.
        Empty bins are left out.

    See Also
    --------
    calib_helpers.plots.plot_reliability : Draws it.
    sklearn.calibration.calibration_curve : The same points, without counts or intervals.

    Examples
    --------
    >>> reliability_curve([0, 1, 1, 1], [0.2, 0.2, 0.9, 0.9]).yes_rate.tolist()
    [0.5, 1.0]
    """
    y, p = labelled_probabilities(y_true, y_prob)
    bins = assign_bins(p, n_bins, strategy)
    count = np.bincount(bins)
    used = count > 0
    count = count[used]
    mean_prob = np.bincount(bins, weights=p)[used] / count
    yes_rate = np.bincount(bins, weights=y)[used] / count
    low, high = lowest_share(yes_rate, count, 0.025), 1 - lowest_share(1 - yes_rate, count, 0.025)
    if (groups := scenario_codes(scenario, len(y), fewest=1)).max() + 1 < len(y):
        in_bins = (bins == number for number in np.flatnonzero(used))
        ends = np.array([mean_of(y[rows], groups[rows], (0, 1)).interval() for rows in in_bins])
        low, high = np.fmax(ends[:, 0], 0), np.fmin(ends[:, 1], 1)
    return ReliabilityCurve(mean_prob, yes_rate, count, low, high)


def assign_bins(p: Floats, n_bins: int, strategy: Strategy) -> Integers:
    """Return the bin of each probability."""
    check_n_bins(n_bins)
    choose("strategy", strategy, ("uniform", "quantile"))
    edges = np.arange(n_bins + 1) / n_bins
    if strategy == "uniform":
        edges += ON_EDGE
    else:
        edges = np.quantile(p, edges)
        # A tie that spans a whole bin gets an edge just below it, to keep lower rows out.
        edges[:-1] = np.where(edges[:-1] == edges[1:], np.nextafter(edges[:-1], -1), edges[:-1])
    return np.searchsorted(edges[1:-1], p, side="left")


def check_n_bins(n_bins: int) -> None:
    """Refuse a number of bins that makes no sense, or would fill the memory."""
    positive_integer(n_bins, "n_bins")
    if n_bins > MOST_BINS:
        raise ValueError(f"n_bins is {n_bins:,}, and the limit is {MOST_BINS:,}. Try 10 or 15.")
