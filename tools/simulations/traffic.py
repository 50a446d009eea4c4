"""Simulated traffic that is hard on intervals and tests. The model is calibrated, unless told."""

import numpy as np
import pandas as pd
from scipy.special import expit

N_KINDS = 5
ACCURATE = {"centre": 5, "spread": 1.2, "either_side": True}  # 98.7% of its answers are right
UNEQUAL = {1: 0.98, 20: 0.02}  # each size of scenario, and its share of the scenarios
HARD = {
    "ordinary": {},
    "98.7% right": ACCURATE,
    "1.3% yeses": {"centre": -5, "spread": 1.2},
    "five tied scores": {"step": 2.5},
    "rounded to tenths": {"decimals": 1},
    "60 rows a kind": {"n_rows": 300},
    "scenarios of 5": {"sizes": {5: 1}},
    "25 of 8": {"sizes": {8: 1}, "n_rows": 200},
    "of 1 or 20": {"sizes": UNEQUAL, "n_rows": 1000},
    "of 5, 98.7% right": ACCURATE | {"sizes": {5: 1}, "n_rows": 1000},
}


def simulate(
    rng,
    n_rows=500,
    *,
    centre=0,
    spread=2,
    either_side=False,
    step=None,
    sizes=None,
    stretch=1,
    shift=0,
    truth_shift=0,
    decimals=None,
):
    """Return rows with ``p``, ``label``, ``kind``, ``scenario``, and the true ``chance`` of a yes.

    The true logit t is normal, and the model reports ``stretch * t + shift``. Those two, ``centre``
    and ``spread`` are one number, or one for each kind. A scenario's rows are copies of one row.
    """
    sizes = sizes or {1: 1}
    size = rng.choice(list(sizes), n_rows, p=list(sizes.values()))
    scenario, kind = np.repeat(np.arange(n_rows), size)[:n_rows], np.arange(n_rows) % N_KINDS

    def by_kind(setting):
        return np.broadcast_to(setting, N_KINDS)[kind]

    t = rng.normal(by_kind(centre), by_kind(spread))
    if either_side:
        t *= rng.choice([-1, 1], n_rows)
    if step:
        t = step * np.round(t / step).clip(-2, 2)
    p, chance = expit(by_kind(stretch) * t + by_kind(shift)), expit(t + truth_shift)
    columns = {
        "p": p if decimals is None else p.round(decimals),
        "label": (rng.random(n_rows) < chance).astype(int),
        "kind": np.array(list("abcde"))[kind],
        "chance": chance,
    }
    return pd.DataFrame({name: v[scenario] for name, v in columns.items()} | {"scenario": scenario})
