"""The problems of lessons 06 to 09, each with its data and then its judge."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers import PlattScaling, brier, sigmoid
from calib_helpers._validation import Floats
from calib_helpers.datasets import load_generated
from calib_helpers.exercises.answers import probabilities, selection
from calib_helpers.exercises.marking import Goal, problem, score_goal
from calib_helpers.tokens import Responses, grade

OPENINGS = ("It was in", "That happened in", "I believe that it was", "The year was")
ENDINGS = (".", ", if I remember rightly.", ", and not {}.", ", though some say {}.")
LOGGED = ["response", "tokens", "logprobs"]


@cache
def history_quiz(n_responses: int, seed: int) -> pd.DataFrame:
    """Simulate responses whose first year is the answer, and is alone in carrying signal."""
    rng, rows = np.random.default_rng(seed), []
    for true_z in rng.normal(-0.3, 1.8, n_responses):
        year, correct = int(rng.integers(1500, 2000)), rng.random() < sigmoid(true_z)
        rival = year + int(rng.choice([-2, -1, 1, 2]))
        response = f"{rng.choice(OPENINGS)} {year}{rng.choice(ENDINGS).format(rival)}"
        tokens = re.findall(r" ?\w+|[,.]", response)
        confidence = rng.beta(2, 0.6, len(tokens))
        confidence[tokens.index(f" {year}")] = sigmoid(true_z + 1.8)
        logged = response, tokens, np.log(confidence).tolist()
        rows.append((*logged, year if correct else rival, int(correct), sigmoid(true_z)))
    return pd.DataFrame(rows, columns=[*LOGGED, "answer", "correct", "true_p"])


@problem(
    "06.4",
    data=lambda: (history_quiz(800, 60)[[*LOGGED, "answer"]], history_quiz(2000, 61)[LOGGED]),
)
def judge_history_quiz(answer: Any) -> list[Goal]:
    labelled, new = history_quiz(800, 60), history_quiz(2000, 61)
    p, bar = probabilities(answer, len(new)), round(brier(new.correct, new.true_p) + 0.015, 3)
    goal = score_goal("Brier score on the new responses", brier, new.correct, p, at_most=bar)
    for grader in ("contains", "last_number"):
        misled = PlattScaling().fit(labelled.true_p, grade(labelled, grader)).predict(new.true_p)
        if abs(p - misled).mean() < 0.01:
            goal = replace(goal, advice=f"Yours match a fit to the marks of `{grader}`.")
    return [goal]


# A phrasing is a list of wording tokens. Tokens 0 to 4 are the departments.
PHRASINGS = ([5, 6, 7, 8], [9, 10, 6, 11, 12, 8], [13, 14, 15, 16, 17, 6, 8])
WORDING = [0.55, 0.98, 0.9, 0.97, 0.35, 0.93, 0.7, 0.95, 0.3, 0.9, 0.95, 0.85, 0.96]


@cache
def ticket_log(n_responses: int = 1500) -> tuple[Responses, Floats, Floats]:
    """Simulate a log of token numbers. Return it, its labels and the honest probabilities."""
    rng = np.random.default_rng(70)
    names = [f" #{number}" for number in 100 + rng.permutation(900)]
    honest, tokens, confidences = rng.uniform(0.2, 1, n_responses), [], []
    for p in honest:
        words = list(PHRASINGS[rng.choice(3, p=[0.5, 0.34, 0.16])])
        sureness = [WORDING[word - 5] + rng.uniform(-0.02, 0.02) for word in words]
        place = rng.integers(1, len(words))
        words.insert(place, rng.choice(5, p=[0.45, 0.25, 0.12, 0.1, 0.08]))
        sureness.insert(place, p)
        tokens.append([names[word] for word in words])
        confidences.append(sureness)
    correct = (rng.random(n_responses) < honest).astype(float)
    return Responses.from_tokens(tokens, confidences), correct, honest


@problem("07.4", data=lambda: ticket_log()[0])
def judge_ticket_log(answer: Any) -> list[Goal]:
    _, correct, honest = ticket_log()
    bar = round(brier(correct, honest) + 0.003, 3)
    goal = score_goal("Brier score", brier, correct, answer, at_most=bar)
    p = probabilities(answer, len(correct))
    if np.ptp(p) and np.corrcoef(p, honest)[0, 1] > 0.2:  # the usual advice would need labels
        mixed = "Yours follow the departments' confidences in part. What else is mixed in?"
        return [replace(goal, advice=mixed)]
    if np.ptp(p) and abs(np.corrcoef(p, honest)[0, 1]) <= 0.2:
        unrelated = "Yours say little of these rows. Check which tokens you kept, and the order."
        return [replace(goal, advice=unrelated)]
    return [goal]


@cache
def units() -> tuple[Responses, Responses]:
    return load_generated("units", "train"), load_generated("units", "test")


def without_test_labels() -> tuple[Responses, Responses]:
    train, test = units()
    return train, replace(test, table=test.table[["question", "response"]])


@problem("08.4", data=without_test_labels)
def judge_units(answer: Any) -> list[Goal]:
    train, test = units()
    platt = PlattScaling().fit(train.mean_confidence(), train.table.correct)
    to_beat = brier(test.table.correct, platt.predict(test.mean_confidence()))
    name = f"Brier score, where response Platt has {to_beat:.3f}"
    return [score_goal(name, brier, test.table.correct, answer, at_most=round(to_beat - 0.001, 3))]


METHODS = tuple(f"method {number}" for number in range(1, 41))
REALLY_BETTER = {"method 7", "method 18", "method 26", "method 33"}


def paper() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every method errs passage by passage. Four also see a part of each passage's difficulty."""
    rng, passage = np.random.default_rng(8), np.repeat(np.arange(150), 8)
    plain, hidden = rng.normal(0, 1.2, len(passage)), rng.normal(0, 1.5, 150)[passage]

    def rate(name: str) -> np.ndarray:
        insight = 0.45 * hidden * (name in REALLY_BETTER)
        return sigmoid(0.75 * plain + insight + rng.normal(0, 0.5, 150)[passage]).round(3)

    correct = (rng.random(len(passage)) < sigmoid(plain + hidden)).astype(int)
    rows = pd.DataFrame({"passage": passage, "correct": correct, "baseline": rate("baseline")})
    return rows, pd.DataFrame({name: rate(name) for name in METHODS})


@problem("09.4", data=paper)
def judge_referee(answer: Any) -> list[Goal]:
    names = selection(answer, METHODS)
    flukes, found = len(names - REALLY_BETTER), len(names & REALLY_BETTER)
    too_bold = "Did you allow for how many were tried, and for what the rows share?"
    too_shy = "Some gains are too large for luck. Compare each with the baseline, row by row."
    return [
        Goal("Named, but no better than baseline", flukes, at_most=0, advice=too_bold, digits=0),
        Goal("Named, and really better", found, at_least=3, advice=too_shy, digits=0),
    ]
