"""Lesson 14: a threshold you can promise."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.exercises.answers import decisions
from calib_helpers.exercises.marking import Exercise, Goal, Problem

TARGET, N_TEAMS = 0.9, 100
STATED = [0.7, 0.8, 0.9, 0.95, 0.99, 1.0]
# For each stated confidence: its share of the kind's rows, and how often it is right.
KINDS = {
    "printed": ([0.05, 0.1, 0.2, 0.3, 0.2, 0.15], [0.5, 0.65, 0.86, 0.95, 0.98, 0.99]),
    "handwritten": ([0.1, 0.15, 0.2, 0.2, 0.15, 0.2], [0.3, 0.45, 0.6, 0.78, 0.93, 0.98]),
}


@cache
def traffic() -> pd.DataFrame:
    """Return 200 rows in exactly the true proportions, with each one's chance of being right."""
    rows = [
        (kind, sure, chance)
        for kind, (shares, chances) in KINDS.items()
        for sure, share, chance in zip(STATED, shares, chances, strict=True)
        for _ in range(round(100 * share))
    ]
    table = pd.DataFrame(rows, columns=["kind", "sure", "chance"])
    return table.sample(frac=1, random_state=0, ignore_index=True)


@cache
def labelled_receipts(seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    rows = traffic().sample(1200, replace=True, random_state=rng, ignore_index=True)
    return rows[["kind", "sure"]].assign(right=(rng.random(len(rows)) < rows.chance).astype(int))


def judge_receipts(accept: Callable[..., Any]) -> list[Goal]:
    rows = traffic()
    new, margin = rows[["kind", "sure"]], rows.chance.to_numpy() - TARGET
    accepted = np.array(
        [
            decisions(
                accept(labelled_receipts(seed), new), len(new), yes="accept", no="reject abstain"
            )
            for seed in range(N_TEAMS)
        ]
    )
    goals = [
        Goal(
            f"Share of samples that break the promise on {kind} receipts",
            float(np.mean(accepted @ (margin * (rows.kind == kind).to_numpy()) < 0)),
            at_most=0.1,
            advice="Did these receipts get a test of their own, which allows for luck?",
            digits=2,
        )
        for kind in KINDS
    ]
    advice = "That is safe, but sends more to a person than it must."
    coverage = Goal("Mean coverage", float(accepted.mean()), at_least=0.55, advice=advice, digits=2)
    return [*goals, coverage]


def flawless_run(target: float, fluke: float) -> float:
    return math.log(fluke) / math.log(target)


EXERCISES = {
    "14.1": Exercise(
        right=lambda target, fluke: math.ceil(flawless_run(target, fluke)),
        slips={
            "that is one too few, so luck could still do it. Round up.": (
                lambda target, fluke: math.floor(flawless_run(target, fluke))
            ),
            "answers come whole. Round up.": flawless_run,
        },
        hint="Find the smallest whole n for which target ** n is at most fluke.",
        cases=((0.9, 0.05), (0.95, 0.05), (0.99, 0.05), (0.5, 0.1), (0.6, 0.7)),
        draw=lambda rng: (rng.uniform(0.5, 0.995), rng.uniform(0.001, 0.2)),
    ),
    "14.2": Problem(
        data=lambda: (labelled_receipts(N_TEAMS), traffic()[["kind", "sure"]]),
        judge=judge_receipts,
        is_function=True,
    ),
}
