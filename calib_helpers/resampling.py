"""Ask how much of a score is luck."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from calib_helpers._validation import (
    Floats,
    Integers,
    as_column,
    as_probabilities,
    labelled_probabilities,
    positive_integer,
    scenario_codes,
)
from calib_helpers.intervals import mean_gap, typical_moves
from calib_helpers.metrics import Strategy, assign_bins

RandomState = int | np.random.Generator | None
N_REVERSED = 40  # rows whose labels are reversed, one at a time, to see what an error would do


@dataclass(frozen=True)
class NoiseFloor:
    """The ECE of a perfectly calibrated model: on average, and its 95th percentile."""

    mean: float
    p95: float

    def __repr__(self) -> str:
        return f"NoiseFloor(mean={self.mean:.3f}, p95={self.p95:.3f})"


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% interval."""

    estimate: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.estimate:+.3f} (95% interval {self.low:+.3f} to {self.high:+.3f})"


def ece_noise_floor(
    y_prob: ArrayLike,
    *,
    n_bins: int = 15,
    strategy: Strategy = "uniform",
    scenario: ArrayLike | None = None,
    n_draws: int = 1000,
    random_state: RandomState = 0,
) -> NoiseFloor:
    """Return the ECE that these probabilities would score if they were exactly right.

    Labels are redrawn from the probabilities themselves, ``n_draws`` times. Rows of one
    ``scenario`` share their luck, which is the most that they can have in common. Use the same
    ``n_bins`` and ``strategy`` as for the ECE being judged. Built in lesson 02.

    Returns
    -------
    NoiseFloor
        With ``mean`` and ``p95``. An ECE above ``p95`` is evidence of miscalibration.

    Examples
    --------
    >>> round(ece_noise_floor(np.linspace(0, 1, 1000)).mean, 2)
    0.04
    """
    p = as_probabilities(as_column(y_prob, "y_prob"), "y_prob")
    order, groups = np.argsort(p), scenario_codes(scenario, len(p), fewest=1)
    p, bins = p[order], assign_bins(p[order], n_bins, strategy)
    labels = redrawn(p, groups[order], n_draws, random_state)
    # The ECE, faster: a bin's count times its mean gap is the sum of its gaps.
    draws = [np.abs(np.bincount(bins, weights=p - y)).sum() / len(p) for y in labels]
    return NoiseFloor(float(np.mean(draws)), float(np.quantile(draws, 0.95)))


def paired_bootstrap(
    y_true: ArrayLike,
    before: ArrayLike,
    after: ArrayLike,
    *,
    metric: Callable[[Floats, Floats], float],
    scenario: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: RandomState = 0,
) -> Interval:
    """Return how a metric changes from ``before`` to ``after``, with a 95% interval.

    Both sets of probabilities are scored on the same resampled rows. The interval covers the
    luck of which rows were used to judge, not the luck of which were used to fit.

    No resample can hold an error that the sample lacks. So the interval is widened by what a few
    reversed labels would do, which matters only where errors or scenarios are few.
    Built in lesson 03.

    Parameters
    ----------
    y_true : array-like of 0 and 1
    before, after : array-like of probabilities
    metric : callable
        Takes labels and probabilities, as :func:`log_loss` does.
    scenario : array-like, optional
        Rows with the same value are resampled together.

    Returns
    -------
    Interval
        With ``estimate``, ``low`` and ``high``, for metric(after) - metric(before). For a
        loss, negative is better.

    Examples
    --------
    >>> from calib_helpers import brier
    >>> paired_bootstrap([1, 0] * 50, [0.5, 0.5] * 50, [0.9, 0.1] * 50, metric=brier)
    -0.240 (95% interval -0.240 to -0.208)
    """
    y, old = labelled_probabilities(y_true, before, "before")
    _, new = labelled_probabilities(y_true, after, "after")
    rows, groups = np.arange(len(y)), scenario_codes(scenario, len(y))

    def change(labels: Floats, chosen: Integers) -> float:
        return metric(labels, new[chosen]) - metric(labels, old[chosen])

    resamples = (np.repeat(rows, times) for times in times_drawn(groups, n_resamples, random_state))
    changes = [change(y[chosen], chosen) for chosen in resamples]
    estimate = change(y, rows)
    seen = np.abs(np.quantile(changes, [0.025, 0.975]) - estimate)

    # What one more row would do, if it were one of these with its label reversed.
    by_score = np.argsort(new - old, kind="stable")
    tried = by_score[np.linspace(0, len(y) - 1, N_REVERSED).astype(int)]
    moves = np.array([change(np.append(y, 1 - y[r]), np.append(rows, r)) for r in tried]) - estimate
    worst = typical_moves(moves, np.abs(y - old)[tried])
    unseen = replace(mean_gap(y, new, groups), worst=worst).unseen
    n_groups, errors = groups.max() + 1, np.hypot(seen / ndtri(0.975), unseen)
    down, up = stdtrit(n_groups - 1, 0.975) * errors * (n_groups / (n_groups - 1)) ** 0.5
    return Interval(float(estimate), float(estimate - down), float(estimate + up))


def times_drawn(
    scenario: Integers, n_resamples: int, random_state: RandomState
) -> Iterator[Integers]:
    """Yield how often each row is in a resample of whole scenarios: the cluster bootstrap."""
    positive_integer(n_resamples, "n_resamples")
    rng, n_groups = np.random.default_rng(random_state), scenario.max() + 1
    for _ in range(n_resamples):
        yield np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)[scenario]


def redrawn(
    p: Floats, scenario: Integers, n_draws: int, random_state: RandomState
) -> Iterator[np.ndarray]:
    """Yield labels for which ``p`` is exactly right. Rows of one scenario share their luck."""
    positive_integer(n_draws, "n_draws")
    rng, n_groups = np.random.default_rng(random_state), scenario.max() + 1
    for _ in range(n_draws):
        yield (rng.random(n_groups)[scenario] if n_groups < len(p) else rng.random(len(p))) < p
