"""Lesson 13: ask again."""

from collections import Counter
from functools import cache
from typing import Any

import pandas as pd

from calib_helpers.datasets import load_asked_again, load_generated
from calib_helpers.exercises.marking import Exercise, Goal, Problem, score_goal
from calib_helpers.metrics import log_loss

COUNTRIES = ["Peru", "Chile", "Mali", "Laos"]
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


def judge_towns(answer: Any) -> list[Goal]:
    labels = towns().correct[N_LABELLED:]
    return [score_goal("Log loss on the new towns", log_loss, labels, answer, at_most=0.53)]


EXERCISES: dict[str, Exercise | Problem] = {
    "13.1": Exercise(
        right=lambda answers: max(Counter(answers).values()) / len(answers),
        slips={
            "that is a count. Give its share.": lambda answers: max(Counter(answers).values()),
            "that is the first answer's share, and the first need not be the commonest.": (
                lambda answers: answers.count(answers[0]) / len(answers)
            ),
        },
        hint="Count each answer, take the largest count, and divide by the number of samples.",
        cases=((["Peru", "Chile", "Chile", "Mali", "Chile"],), (["Laos"],), (COUNTRIES,)),
        draw=lambda rng: (rng.choice(COUNTRIES, rng.integers(1, 11)).tolist(),),
    ),
    "13.2": Problem(data=labelled_and_new, judge=judge_towns),
}
