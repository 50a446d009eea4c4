"""The problems of lessons 12 to 15, each with its data and then its judge."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers import brier, log_loss
from calib_helpers.datasets import load_asked_again, load_generated, simulate_yes_no
from calib_helpers.datasets.frontier import fetch_frontier, has_copy
from calib_helpers.exercises.answers import Unmarkable, decisions
from calib_helpers.exercises.marking import Goal, problem, score_goal

LOGGED = ["verdict", "rating"]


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


def moderation_rows() -> tuple[pd.DataFrame, pd.DataFrame]:
    return moderation_log(1500, 1200)[[*LOGGED, "overturned"]], moderation_log(2000, 1210)[LOGGED]


@problem("12.4", data=moderation_rows)
def judge_moderation(answer: Any) -> list[Goal]:
    new = moderation_log(2000, 1210)
    best = brier(new.label, new.groupby(LOGGED).label.transform("mean"))
    goal = score_goal("Brier score", brier, new.label, answer, at_most=round(best + 0.012, 3))
    return [replace(goal, advice=f"{goal.advice} Check `p` and `label` in a few rows by eye.")]


N_LABELLED, N_AGAIN = 200, 3


@cache
def towns() -> pd.DataFrame:
    """Return mostly wrong answers, since on all towns agreement happens to need no labels."""
    every = pd.concat(load_generated("cities", split).table for split in ("train", "test"))
    first = pd.concat([every[every.correct == 0], every[every.correct == 1][::4]])
    first = first.sample(2 * N_LABELLED, random_state=0, ignore_index=True)
    again = load_asked_again("cities", "samples").set_index(["sample", "id"]).final
    columns = {f"again_{n + 1}": first.id.map(again[n]) for n in range(N_AGAIN)}
    return pd.DataFrame({"greedy": first.final} | columns | {"correct": first.correct})


def labelled_and_new() -> tuple[pd.DataFrame, pd.DataFrame]:
    return towns()[:N_LABELLED], towns()[N_LABELLED:].drop(columns="correct").reset_index(drop=True)


@problem("13.2", data=labelled_and_new)
def judge_towns(answer: Any) -> list[Goal]:
    labels = towns().correct[N_LABELLED:]
    return [score_goal("Log loss on the new towns", log_loss, labels, answer, at_most=0.53)]


acceptances = partial(decisions, yes="accept", no="reject abstain")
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


@problem(
    "14.2", data=lambda: (labelled_receipts(N_TEAMS), traffic()[["kind", "sure"]]), is_function=True
)
def judge_receipts(accept: Callable[..., Any]) -> list[Goal]:
    rows = traffic()
    new, margin = rows[["kind", "sure"]], rows.chance.to_numpy() - TARGET
    by_team = (accept(labelled_receipts(seed), new) for seed in range(N_TEAMS))
    accepted = np.array([acceptances(answer, len(new)) for answer in by_team])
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


PROMISED = 0.85


@cache
def sonnet_halves() -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = fetch_frontier().query("model == 'Claude 3.7 Sonnet' and kind != 'HaluEval'")
    is_even = rows.question_id.astype(int) % 2 == 0
    rows = rows.rename(columns={"stated_confidence": "stated"})[["kind", "stated", "correct"]]
    return rows[is_even].reset_index(drop=True), rows[~is_even].reset_index(drop=True)


@problem("15.3", data=lambda: (sonnet_halves()[0], sonnet_halves()[1].drop(columns="correct")))
def judge_promise(answer: Any) -> list[Goal]:
    if not has_copy():  # marking never starts a download
        raise Unmarkable("The check needs the lesson's data. Run the lesson's first cell.")
    new = sonnet_halves()[1]
    accepted = new[acceptances(answer, len(new)) == 1]
    by_kind = accepted.groupby("kind").correct.mean()
    broken = " and ".join(by_kind.index[by_kind < PROMISED])
    worst, share = min(by_kind, default=1.0), len(accepted) / len(new)
    too_bold = f"The promise is broken on {broken}. What do the labelled rows say there?"
    too_shy = "More can be promised. Which kinds could have a laxer threshold?"
    easy = min(sum(accepted.kind == kind) / sum(new.kind == kind) for kind in ("SAT", "SciQ"))
    return [
        Goal("Precision on your worst kind", worst, at_least=PROMISED, advice=too_bold),
        Goal("Share accepted", share, at_least=0.5, advice=too_shy),
        Goal("The lower of your shares on SAT and SciQ", easy, at_least=0.7, advice=too_shy),
    ]
