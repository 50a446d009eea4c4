"""Simulated models with a known fault, for trying the report on."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

FAULTS = {
    "t": lambda t, kind: t,
    "2t": lambda t, kind: 2 * t,
    "t + 0.75": lambda t, kind: t + 0.75,
    "t + 1.5 on two kinds": lambda t, kind: t + 1.5 * (kind < 2),
}
CONDITIONS = {
    "1,000 rows": {},
    "200 rows": {"n_rows": 200},
    "10% yeses": {"mean": -3.4},
    "saturated": {"spread": 5, "decimals": 2},
    "correlated": {"per_scenario": 5},
}
# What the model reports for the options' true logits t, and the recommendation that mends it.
OPTION_FAULTS = {
    "t": (lambda t: t, "leave_alone"),
    "2t": (lambda t: 2 * t, "temperature"),
    "t + 1 on A": (lambda t: t + np.eye(t.shape[1])[0], "per_option"),
    "2t + 2 on A": (lambda t: 2 * t + 2 * np.eye(t.shape[1])[0], "per_option"),
}


def simulate(fault, rng, *, n_rows=1000, mean=0, spread=2, decimals=None, per_scenario=1):
    """Rows of a scenario share their kind, most of their logit, and their luck."""
    scenario = np.arange(n_rows) // per_scenario
    shared, own = rng.normal(size=n_rows)[scenario], rng.normal(size=n_rows)
    t = mean + spread * (0.8 * shared + 0.6 * own)
    p = expit(fault(t, scenario % 5))
    label = rng.random(n_rows)[scenario] < expit(t)
    p = p if decimals is None else p.round(decimals)
    return pd.DataFrame({"p": p, "label": label, "kind": scenario % 5, "scenario": scenario})


def simulate_options(fault, rng, *, n_rows=1000, n_options=4, per_scenario=1):
    """Return the columns p_A, p_B and so on, and gold. Rows of a scenario share their luck."""
    scenario, shape = np.arange(n_rows) // per_scenario, (n_rows, n_options)
    t = 2 * (0.8 * rng.normal(size=shape)[scenario] + 0.6 * rng.normal(size=shape))
    names = np.array([chr(ord("A") + place) for place in range(n_options)])
    gold = names[(t + rng.gumbel(size=shape)[scenario]).argmax(axis=1)]
    table = pd.DataFrame(softmax(fault(t), axis=1), columns=[f"p_{name}" for name in names])
    return table.assign(gold=gold, scenario=scenario)
