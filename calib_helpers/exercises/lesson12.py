"""Lesson 12: your own model."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.datasets import sample_path, simulate_yes_no
from calib_helpers.exercises.marking import Exercise, Goal, Problem, score_goal, some
from calib_helpers.metrics import brier
from calib_helpers.readers import read_logprobs

LOGGED = ["verdict", "rating"]


@cache
def served() -> pd.DataFrame:
    return read_logprobs(sample_path("llama_server.jsonl"), sample_path("labels.csv"), quiet=True)


def served_lean() -> float:
    return float((served().p - served().label).mean())


@cache
def moderation_log(n_rows: int, seed: int) -> pd.DataFrame:
    """Return the verdicts of a model that is too sure, and too keen to remove."""
    rows = simulate_yes_no(n_rows, stretch=1.5, shift=2, random_state=seed)
    removes = rows.p > 0.5
    return rows.assign(
        verdict=np.where(removes, "remove", "keep"),
        rating=(10 * np.maximum(rows.p, 1 - rows.p)).round().astype(int),
        overturned=removes != rows.label,
    )


def judge_moderation(answer: Any) -> list[Goal]:
    new = moderation_log(2000, 1210)
    best = brier(new.label, new.groupby(LOGGED).label.transform("mean"))
    goal = score_goal("Brier score", brier, new.label, answer, at_most=round(best + 0.012, 3))
    return [replace(goal, advice=f"{goal.advice} Check `p` and `label` in a few rows by eye.")]


EXERCISES: dict[str, Exercise | Problem] = {
    "12.1": Exercise(
        right=lambda said_yes, percent: np.where(said_yes, percent, 100 - percent) / 100,
        slips={
            "a confident no is a low P(yes).": lambda said_yes, percent: percent / 100,
            "those are still percentages.": lambda yes, x: np.where(yes, x, 100 - x),
            "yes and no are swapped.": lambda yes, x: np.where(yes, 100 - x, x) / 100,
        },
        hint="Divide by 100, and take 1 minus that where the answer was no.",
        cases=(
            (np.array([True, False, False]), np.array([90.0, 80.0, 55.0])),
            (np.array([True, False, True, False]), np.array([100, 100, 50, 0])),
        ),
        draw=lambda rng: (rng.random(6) < 0.5, some(rng, 0, 100, 6).round()),
    ),
    "12.2": Exercise(
        right=lambda: 0.9 / 0.98,
        slips={
            "the unlisted 0.08 could all be on no.": lambda: 1,
            "Maybe is neither yes nor no, so leave it out of the total.": lambda: 0.9,
            "that gives no just 0.02, but it could have all that is unlisted.": lambda: 0.9 / 0.92,
        },
        hint="Give no all the mass that is not listed, and weigh yes against it.",
    ),
    "12.3": Exercise(
        right=served_lean,
        slips={
            "that is mean P(yes). Subtract the share of yeses.": lambda: served().p.mean(),
            "the sign is reversed.": lambda: -served_lean(),
        },
        hint="Subtract the mean of served.label from the mean of served.p.",
    ),
    "12.4": Problem(
        data=lambda: (
            moderation_log(1500, 1200)[[*LOGGED, "overturned"]],
            moderation_log(2000, 1210)[LOGGED],
        ),
        judge=judge_moderation,
    ),
}
