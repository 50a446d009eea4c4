"""A seeded slice of benchmarks/rates.py: no statement fails clearly more often than 5%."""

import numpy as np
import pytest
from scipy.stats import binom

from tools.simulations import rates

HARDEST = ["98.7% right", "of 1 or 20", "of 5, 98.7% right"]
RUNS = {
    rates.by_kind: 20,
    rates.against_luck: 20,
    rates.changes: 25,
    rates.leans: 20,
    rates.report_and_check: 6,
}


@pytest.fixture(scope="module")
def worlds():
    return [rates.World(name) for name in HARDEST]


@pytest.mark.parametrize("trial", RUNS)
def test_stated_rates_hold_on_hard_traffic(worlds, trial):
    for world in worlds:
        world.rng = np.random.default_rng(0)
    n_failed = sum(rates.failure_rates(trial, world, RUNS[trial]) * RUNS[trial] for world in worlds)
    assert n_failed[n_failed > binom.ppf(0.99, len(worlds) * RUNS[trial], 0.05)].to_dict() == {}
