"""Simulated rows on which a promise of 90% is easy to break, and a way to see if it is."""

import numpy as np
from scipy.special import expit

from calib_helpers import precision_threshold

PRECISION, CONFIDENCE = 0.9, 0.95
STATED = np.array([0.5, 0.7, 0.8, 0.9, 0.95, 1])


# Each returns the scores, each row's chance of being a 1, and the scenarios.
def smooth(rng, n):
    p = expit(rng.normal(0.5, 2, n))
    return p, p, None


def tied(rng, n):
    """The best threshold is 0.95, and the next falls short by a hair."""
    which = rng.choice(6, n, p=[0.05, 0.1, 0.15, 0.3, 0.25, 0.15])
    return STATED[which], np.array([0.5, 0.6, 0.7, 0.83, 0.94, 0.96])[which], None


def just_short(rng, n):
    return rng.random(n), np.full(n, PRECISION - 0.002), None


def surest_are_wrong(rng, n):
    t = rng.normal(1.5, 2, n)
    return expit(t), np.where(t > 5, 0.85, expit(t)), None


def equal_scenarios(rng, n, size=5):
    scenario = np.arange(n) // size
    p = expit(rng.normal(1.5, 2, n)[scenario] + rng.normal(0, 0.3, n))
    return p, p, scenario


def large_scenarios_are_worse(rng, n):
    sizes = rng.choice([1, 10], n, p=[0.9, 0.1])
    scenario = np.repeat(np.arange(n), sizes)[:n]
    t = rng.normal(1.5, 2, n)[scenario]
    return expit(t), expit(t - 1.5 * (sizes[scenario] > 1)), scenario


def errors_in_the_large(size, share):
    """Scores say nothing. Every error is in the large scenarios, which hold this share of rows."""

    def world(rng, n):
        sizes = np.where(rng.random(n) * (share + size * (1 - share)) < share, size, 1)
        scenario = np.repeat(np.arange(n), sizes)[:n]
        is_large = sizes[scenario] > 1
        if np.bincount(scenario).max() < size:  # the promise covers only sizes that it has seen
            return world(rng, n)
        # The population's share is set exactly, since the target is missed by so little.
        wrong = min(1, (1.005 - PRECISION) / (is_large.mean() if n > 100_000 else share))
        return rng.random(n)[scenario], 1 - wrong * is_large, scenario

    return world


def a_few_are_misread(rng, n):
    """Scenarios of ten have one sure row, which is right. In a few, all are sure and wrong."""
    scenario = np.arange(n) // 10
    is_misread = (rng.random(n) < 0.013)[scenario]
    if not is_misread.any():
        return a_few_are_misread(rng, n)
    is_sure = is_misread | (np.arange(n) % 10 == 0)
    return np.where(is_sure, rng.uniform(0.5, 1, n)[scenario], 0.1), is_sure & ~is_misread, scenario


WORLDS = {
    "calibrated scores": smooth,
    "six tied scores, one a hair short": tied,
    "no signal, and 89.8% right": just_short,
    "the very surest are 85% right": surest_are_wrong,
    "scenarios of 5": equal_scenarios,
    "of 1 or 10, the large ones worse": large_scenarios_are_worse,
    "of 10, a few wholly sure and wrong": a_few_are_misread,
} | {
    f"all errors in scenarios of {size}, {share:.0%} of rows": errors_in_the_large(size, share)
    for size in (2, 5, 20)
    for share in (0.11, 0.4)
}


def ours(y, p, scenario):
    return precision_threshold(y, p, precision=PRECISION, confidence=CONFIDENCE, scenario=scenario)


def measure(method, world, n_rows, n_runs, seed=0):
    """Return the mean share of new rows accepted, and the share of promises that are broken."""
    rng = np.random.default_rng(seed)
    future, chance, _ = world(rng, 200_000)
    order = np.argsort(-future)
    precision = np.append(1, np.cumsum(chance[order]) / np.arange(1, len(order) + 1))
    thresholds = []
    for _ in range(n_runs):
        p, chance, scenario = world(rng, n_rows)
        luck = rng.random(n_rows)[slice(None) if scenario is None else scenario]
        thresholds.append(method(luck < chance, p, scenario))
    n_accepted = np.searchsorted(-future[order], -np.array(thresholds), side="right")
    return n_accepted.mean() / len(future), np.mean(precision[n_accepted] < PRECISION)
