"""Lesson 11: fixing the lean."""

from datetime import date, timedelta
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.datasets import simulate_yes_no
from calib_helpers.exercises.answers import choices
from calib_helpers.exercises.marking import Exercise, Goal, Problem
from calib_helpers.odds import sigmoid

LOGGED = ["kind", "p", "ordered", "arrived"]
ACTIONS = ("yes", "no", "ask")


def two_dates(rng: np.random.Generator) -> tuple[date, date]:
    delivered = date(2024, 1, 1) + timedelta(int(rng.integers(730)))
    return delivered, delivered + timedelta(int(rng.choice([0, 29, 30, 31, 370, *range(0, 70, 4)])))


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


EXERCISES: dict[str, Exercise | Problem] = {
    "11.1": Exercise(
        right=lambda: [0.3, 0.5],
        slips={
            "Platt has an offset, so it can settle somewhere other than 0.5.": lambda: [0.5, 0.5],
            "a temperature treats yes and no alike, so it cannot reach 0.3.": lambda: [0.3, 0.3],
            "they are the other way round.": lambda: [0.5, 0.3],
        },
        hint="With no signal, the best fit is a constant. Which constants can each one reach?",
    ),
    "11.2": Exercise(
        right=lambda delivered, today: (today - delivered).days <= 30,
        slips={
            "the 30th day counts too.": lambda delivered, today: (today - delivered).days < 30,
            "the answer is always True. Subtract whole dates, with the earlier one second.": (
                lambda delivered, today: True
            ),
        },
        hint="(today - delivered).days is the number of days between them.",
        cases=tuple((date(2025, 5, 20), date(2025, 6, day)) for day in (2, 18, 19, 20)),
        draw=two_dates,
    ),
    "11.4": Problem(
        data=lambda: (refund_desk(500, 1100)[[*LOGGED, "label"]], refund_desk(1000, 1110)[LOGGED]),
        judge=judge_refund_desk,
    ),
}
