"""The problems of lessons 10 and 11, each with its data and then its judge."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers import sigmoid
from calib_helpers._validation import Floats, Integers
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.exercises.answers import choices
from calib_helpers.exercises.marking import Goal, problem

CONDITIONS = ("calibrated", "temperature", "offset", "no signal")
N_UNSEEN = 8


@cache
def simulate_kind(condition: str, case: int) -> tuple[Integers, Floats]:
    """Return 2,000 labels and P(yes). Temperatures and offsets overlap in lean and in ECE."""
    rng = np.random.default_rng([CONDITIONS.index(condition), case])
    centre, spread = (-1.8, 1.8, -1.4, 1.4)[case // 2 % 4], rng.uniform(1.2, 2.4)
    true_z, sign = rng.normal(centre, spread, 2000), (1, -1)[case % 2]
    reported = {
        "calibrated": true_z,
        "temperature": true_z / 3.0**sign,
        "offset": true_z + sign * rng.uniform(0.8, 1.1),
        "no signal": rng.normal(0.5 * sign, 1, 2000),
    }
    return (rng.random(2000) < sigmoid(true_z)).astype(int), sigmoid(reported[condition])


def known_cases() -> pd.DataFrame:
    kinds = {condition: simulate_kind(condition, N_UNSEEN) for condition in CONDITIONS}
    tables = [pd.DataFrame({"condition": k, "p": p, "label": y}) for k, (y, p) in kinds.items()]
    return pd.concat(tables, ignore_index=True)


@problem("10.4", data=known_cases, is_function=True)
def judge_triage(triage: Callable[..., Any]) -> list[Goal]:
    goals = []
    for condition in CONDITIONS:
        cases = [simulate_kind(condition, case) for case in range(N_UNSEEN)]
        said = [choices(triage(*case), 1, CONDITIONS).item() for case in cases]
        others = " or ".join(sorted({repr(other) for other in said if other != condition}))
        name, advice = f"Found {condition!r}, of {N_UNSEEN}", f"You called the rest {others}."
        goals.append(Goal(name, said.count(condition), at_least=6, advice=advice, digits=0))
    return goals


LOGGED = ["kind", "p", "ordered", "arrived"]
ACTIONS = ("yes", "no", "ask")


def simulate_deliveries(n_rows: int, seed: int) -> pd.DataFrame:
    """Return questions on which P(yes) has no signal, and the dates are mostly read right."""
    rng = np.random.default_rng(seed)
    start, days = rng.integers(60, 300, n_rows), rng.integers(5, 25, n_rows)
    as_read = np.where(rng.random(n_rows) < 0.06, rng.integers(5, 25, n_rows), days)
    is_unreadable = rng.random(n_rows) < 0.15

    def written(day: np.ndarray) -> pd.Index:
        return pd.to_datetime(day, unit="D", origin="2025-01-01").strftime("%B %d")

    columns = {
        "p": sigmoid(rng.normal(0.5, 1, n_rows)),
        "ordered": written(start),
        "arrived": np.where(is_unreadable, "last week", written(start + as_read)),
        "label": (days > 14).astype(int),
        "true_p": np.select([is_unreadable, as_read > 14], [0.5, 0.97], 0.03),
    }
    return pd.DataFrame(columns)


@cache
def refund_desk(n_each: int, seed: int) -> pd.DataFrame:
    faults = {"damaged": (1, 2.0), "angry": (0.4, -0.5)}
    kinds = [simulate_deliveries(n_each, seed).assign(kind="late")]
    for number, (kind, (stretch, shift)) in enumerate(faults.items(), start=1):
        rows = simulate_yes_no(n_each, stretch=stretch, shift=shift, random_state=seed + number)
        kinds.append(rows.assign(kind=kind, ordered="", arrived="", true_p=sigmoid(rows.true_z)))
    return pd.concat(kinds).sample(frac=1, random_state=0, ignore_index=True)


@problem(
    "11.4",
    data=lambda: (refund_desk(500, 1100)[[*LOGGED, "label"]], refund_desk(1000, 1110)[LOGGED]),
)
def judge_refund_desk(answer: Any) -> list[Goal]:
    new = refund_desk(1000, 1110)
    yours = choices(answer, len(new), ACTIONS)
    best = np.select([new.true_p > 0.8, new.true_p < 0.2], ["yes", "no"], "ask")
    goals = []
    for kind, rows in new.groupby("kind"):
        taken = yours[rows.index], best[rows.index]
        paid, least = (np.where(x == "ask", 2, 10 * ((x == "yes") != rows.label)) for x in taken)
        shares = [", ".join(f"{np.mean(x == a):.0%} {a}" for a in ACTIONS) for x in taken]
        advice = "You say {}, and a good solution says {}.".format(*shares)
        name, bar = f"Dollars a question on {kind!r}", round(least.mean() + 0.15, 2)
        goals.append(Goal(name, paid.mean(), at_most=bar, advice=advice, digits=2))
    return goals
