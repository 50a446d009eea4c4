"""Lesson 15: large models."""

from functools import cache
from typing import Any

import pandas as pd

from calib_helpers.datasets.frontier import fetch_frontier, has_copy
from calib_helpers.exercises.answers import Unmarkable, decisions
from calib_helpers.exercises.marking import Exercise, Goal, Problem

PROMISED = 0.85


@cache
def sonnet_halves() -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = fetch_frontier().query("model == 'Claude 3.7 Sonnet' and kind != 'HaluEval'")
    is_even = rows.question_id.astype(int) % 2 == 0
    rows = rows.rename(columns={"stated_confidence": "stated"})[["kind", "stated", "correct"]]
    return rows[is_even].reset_index(drop=True), rows[~is_even].reset_index(drop=True)


def judge_promise(answer: Any) -> list[Goal]:
    if not has_copy():  # marking never starts a download
        raise Unmarkable("The check needs the lesson's data. Run the lesson's first cell.")
    new = sonnet_halves()[1]
    accepted = new[decisions(answer, len(new), yes="accept", no="reject abstain") == 1]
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


EXERCISES = {
    "15.1": Exercise(
        right=lambda: (540 + 225) / (600 + 300),
        slips={
            "you averaged two clumps of unequal size.": lambda: (540 / 600 + 225 / 300) / 2,
            "that leaves out the clump at exactly 0.9.": lambda: 540 / 600,
            "that is the clump at 0.9 alone. The one above it is accepted too.": lambda: 225 / 300,
            "you divided by all 1,000 answers. Divide by those accepted.": lambda: 765 / 1000,
        },
        hint="Count the right answers among those accepted, and divide by how many are accepted.",
    ),
    "15.2": Exercise(
        right=lambda: (0.95 - 0.8) / (0.95 - 0.3),
        slips={
            "that is the share of easy questions.": lambda: (0.8 - 0.3) / (0.95 - 0.3),
            "that is hard questions for each easy one. Give their share of all.": (
                lambda: 0.15 / 0.5
            ),
        },
        hint="With a share h of hard questions, it is right 0.3 h + 0.95 (1 - h) of the time.",
    ),
    "15.3": Problem(
        data=lambda: (sonnet_halves()[0], sonnet_halves()[1].drop(columns="correct")),
        judge=judge_promise,
    ),
}
