"""Every interval and test of the package, each allowing for rows that share a scenario.

These take clean arrays. ``scenario`` numbers each row's scenario, as ``scenario_codes`` does.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc, betaincinv, chdtrc, expit, stdtr, stdtrit

from calib_helpers._validation import Floats, Integers
from calib_helpers.odds import CLIP
from calib_helpers.scaling.newton import fit_logistic

# A sample with no error shows no spread, though about four errors were to be had by worse luck.
# So each end of an interval allows for this many more rows, as bad as rows can be.
UNSEEN_ROWS = 4


@dataclass(frozen=True)
class Mean:
    """A mean and its standard ``error``.

    One more row could move it by ``worst``, and ``together`` rows tend to go wrong at once.
    """

    value: float
    error: float
    n_rows: int
    n_scenarios: int
    worst: tuple[float, float] = (0.0, 0.0)  # down, and up
    together: float = 1.0

    @property
    def unseen(self) -> Floats:
        """The standard errors to add, downward and upward, for rows that were not drawn."""
        return np.asarray(UNSEEN_ROWS**0.5 * self.together * np.array(self.worst))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return the ends of a t interval, which are NaN with fewer than two scenarios."""
        down, up = stdtrit(self.n_scenarios - 1, (1 + level) / 2) * np.hypot(
            self.error, self.unseen
        )
        return float(self.value - down), float(self.value + up)

    def chance_if(self, true: float) -> float:
        """Return how often luck alone would put the mean this far from a ``true`` one."""
        if self.n_scenarios < 2:
            return 1.0
        error = max(np.hypot(self.error, self.unseen[int(true > self.value)]), 1e-12)
        return float(2 * stdtr(self.n_scenarios - 1, -abs(self.value - true) / error))


def mean_of(values: Floats, scenario: Integers, bounds: tuple[float, float] | None = None) -> Mean:
    """Return the mean of one value a row. ``bounds`` are the least and most that one could be."""
    if len(values) == 0:
        return Mean(np.nan, np.nan, 0, 0)
    mean, n_rows = float(values.mean()), len(values)
    least, most = bounds or (values.min(), values.max())
    worst = (mean - least) / n_rows, (most - mean) / n_rows
    return _from_pulls(mean, (values - mean) / n_rows, worst, scenario)


def mean_gap(y: Floats, p: Floats, scenario: Integers) -> Mean:
    """Return the mean of p - y, which is 0 under calibration."""
    return mean_of(p - y, scenario, (p.min() - 1, p.max()))


def row_losses(y: Floats, p: Floats) -> Floats:
    """Return the losses whose mean is :func:`~calib_helpers.log_loss`."""
    return np.asarray(-np.log(np.maximum(np.where(y == 1, p, 1 - p), CLIP)))


def loss_change(
    y: Floats,
    before: Floats,
    after: Floats,
    scenario: Integers,
    losses: Callable[[Floats, Floats], Floats] = row_losses,
) -> Mean:
    """Return the change in the mean loss. Negative is better."""
    change, if_reversed = (losses(labels, after) - losses(labels, before) for labels in (y, 1 - y))
    mean = mean_of(change, scenario)
    worst = typical_moves((if_reversed - mean.value) / len(y), np.abs(y - before))
    return replace(mean, worst=worst, together=mean_gap(y, after, scenario).together)


def typical_moves(moves: Floats, chances: Floats) -> tuple[float, float]:
    """Return the usual size of the moves down, and of those up. A loss has no useful bound.

    They may come on any row alike, or by the rows' ``chances``, whichever is worse.
    """
    sizes = []
    for side in (moves < 0, moves > 0):
        squares, weights = moves[side] ** 2, chances[side]
        alike = squares.sum() / max(len(squares), 1)
        sizes.append(float(np.sqrt(max(alike, squares @ weights / (weights.sum() or 1)))))
    return sizes[0], sizes[1]


def auroc(y: Floats, p: Floats, scenario: Integers) -> Mean:
    """Return how often a 1 gets a higher score than a 0 does, with DeLong's standard error."""
    is_one = y == 1
    n_ones, n_zeros = int(is_one.sum()), int((~is_one).sum())
    if not (n_ones and n_zeros):
        return Mean(np.nan, np.nan, len(y), 0)
    won = np.empty(len(p))
    won[is_one] = _share_below(p[is_one], p[~is_one])
    won[~is_one] = 1 - _share_below(p[~is_one], p[is_one])
    value, n_rarer = float(won[is_one].mean()), min(n_ones, n_zeros)
    pulls = (won - value) / np.where(is_one, n_ones, n_zeros)
    return _from_pulls(value, pulls, (value / n_rarer, (1 - value) / n_rarer), scenario)


def _share_below(values: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    below, up_to = ordered.searchsorted(values, "left"), ordered.searchsorted(values, "right")
    return np.asarray((below + up_to) / (2 * len(others)))


def _from_pulls(
    value: float, pulls: Floats, worst: tuple[float, float], scenario: Integers
) -> Mean:
    """Return an estimate, from each row's pull on it and the hardest pulls that a row could have.

    Scenarios are independent and their rows are not, so pulls are first added within each one.
    """
    _, codes, sizes = np.unique(scenario, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return Mean(value, 0.0, len(pulls), 1)
    totals = np.bincount(codes, pulls)
    # A scenario draws the estimate toward itself, and so hides a part of its own pull.
    variance = float(np.sum(totals**2 / (1 - sizes / len(pulls))))
    # How many rows go wrong together: all of the largest scenario, until the rows show otherwise.
    largest, hardest = sizes.max(), max(*worst, 1e-100)
    together = (totals @ totals + (largest * hardest) ** 2) / (pulls @ pulls + largest * hardest**2)
    return Mean(value, variance**0.5, len(pulls), len(sizes), worst, max(float(together), 1))


def chance_of_as_many(seen: float, n_rows: float, true: float) -> float:
    """Return how often a share of ``seen`` or more turns up, where the real share is ``true``."""
    return float(betainc(seen * n_rows, (1 - seen) * n_rows + 1, true)) if seen else 1.0


def lowest_share(seen: Floats, n_rows: Floats | Integers, risk: float) -> Floats:
    """Return the real share at which ``chance_of_as_many`` is ``risk``: Clopper and Pearson's."""
    return np.where(seen > 0, betaincinv(seen * n_rows, (1 - seen) * n_rows + 1, risk), 0)


def likelihood_ratio_test(
    kept: Floats, added: Floats, y: Floats, scenario: Integers | None, before: Floats | None = None
) -> tuple[float, float]:
    """Return the fall in mean log loss from adding features, and how often luck gives as much.

    ``before`` holds the logits to improve on, if they are not a fit to the ``kept`` features.
    """
    both = np.vstack([kept, added])
    degrees: float = _rank(both) - _rank(kept)
    if degrees == 0:
        return 0.0, 1.0
    after, sign = fit_logistic(both, y) @ both, 1 - 2 * y
    # Logits that were never fitted can be far off, and around them a fault would pass for noise.
    noise_around = after
    if before is None:
        before = noise_around = fit_logistic(kept, y) @ kept
    fall = float(np.mean(np.logaddexp(0, sign * before) - np.logaddexp(0, sign * after)))
    statistic = 2 * len(y) * fall
    if statistic < 1e-4:
        return 0.0, 1.0
    if scenario is not None:
        # Rao and Scott's second-order correction: the chi-squared of the right mean and variance.
        effects = _design_effects(kept, added, y, expit(noise_around), scenario)
        if np.trace(effects) > 1e-6:
            scale = np.trace(effects @ effects) / np.trace(effects)
            statistic, degrees = statistic / scale, np.trace(effects) / scale
            # Where the rows are worth few more than the numbers fitted, luck gains more still.
            statistic *= max(1 - len(both) * scale / len(y), 0)
    return fall, float(chdtrc(degrees, statistic))


def _rank(features: Floats) -> int:
    return int(np.linalg.matrix_rank(features)) if len(features) else 0


def _design_effects(
    kept: Floats, added: Floats, y: Floats, p: Floats, scenario: Integers
) -> Floats:
    """Return the added features' noise by scenario, over their noise if rows were independent."""
    weighted = kept * p * (1 - p)
    new = added - added @ weighted.T @ np.linalg.pinv(kept @ weighted.T) @ kept
    by_scenario = np.array([np.bincount(scenario, weights=row * (y - p)) for row in new])
    return np.asarray(np.linalg.pinv((new * p * (1 - p)) @ new.T) @ by_scenario @ by_scenario.T)
