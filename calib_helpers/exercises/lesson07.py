"""Lesson 07: which tokens matter."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from calib_helpers._validation import Floats
from calib_helpers.exercises.answers import probabilities
from calib_helpers.exercises.marking import Exercise, Goal, Problem, score_goal, some
from calib_helpers.metrics import brier
from calib_helpers.tokens import Responses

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


EXERCISES: dict[str, Exercise | Problem] = {
    "07.1": Exercise(
        right=lambda: [0.6, 2 / 3],
        slips={
            "rfr counts responses, and the 4 is in only two of them.": lambda: [0.6, 1],
            "μ counts every occurrence, and there are three.": lambda: [0.55, 2 / 3],
            "rfr is a share of the responses, not of the tokens.": lambda: [0.6, 3 / 14],
        },
        hint="Give two numbers: the mean of its three confidences, and its share of responses.",
        tolerance=0.01,
    ),
    "07.2": Exercise(
        right=lambda sigma, rfr: (1 - 2 * sigma) * rfr,
        slips={
            "that rewards a token for being unsteady.": lambda sigma, rfr: sigma * rfr,
            "mind the brackets.": lambda sigma, rfr: 1 - 2 * sigma * rfr,
            "double σ first.": lambda sigma, rfr: (1 - sigma) * rfr,
        },
        hint="Multiply ξ_s by ξ_r.",
        cases=(
            (np.array([0.05, 0.3]), np.array([0.9, 0.5])),
            (np.array([0, 0.5, 0.6]), np.array([1.0, 0.4, 1.0])),
        ),
        draw=lambda rng: (sigma := some(rng, 0, 0.5), some(rng, 0, 1, len(sigma))),
    ),
    "07.4": Problem(data=lambda: ticket_log()[0], judge=judge_ticket_log),
}
