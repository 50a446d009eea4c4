"""Lesson 03: temperature scaling."""

from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from calib_helpers.datasets import load_yes_no, simulate_yes_no
from calib_helpers.exercises.answers import probabilities
from calib_helpers.exercises.marking import Exercise, Goal, Problem, one_probability, score_goal
from calib_helpers.metrics import log_loss
from calib_helpers.odds import logit, sigmoid
from calib_helpers.scaling.yes_no import TemperatureScaling


def negation_loss(fit_on: str | None = "dev", judge_on: str = "test") -> float:
    rows = {s: load_yes_no("flan-t5-base", s).query("kind == 'negation'") for s in ("dev", "test")}
    p = rows[judge_on].p.to_numpy()
    if fit_on:
        p = TemperatureScaling().fit(rows[fit_on].p, rows[fit_on].label).predict(p)
    return log_loss(rows[judge_on].label, p)


@cache
def help_desk(n_each: int, seed: int) -> pd.DataFrame:
    stretches = {"billing": 3.0, "delivery": 0.4, "returns": 1.0}
    kinds = [
        simulate_yes_no(n_each, stretch=stretch, random_state=seed + i).assign(kind=kind)
        for i, (kind, stretch) in enumerate(stretches.items())
    ]
    return pd.concat(kinds).sample(frac=1, random_state=0, ignore_index=True)


def judge_help_desk(answer: Any) -> list[Goal]:
    new = help_desk(1000, 310)
    new = new.assign(given=probabilities(answer, len(new)), honest=sigmoid(new.true_z))
    bar = round(log_loss(new.label, new.honest) + 0.012, 3)
    goal = score_goal("Log loss on the new rows", log_loss, new.label, new.given, at_most=bar)
    if new.given.nunique() > 1 and new.given.corr(new.honest) > 0.5:
        worst = (new.given - new.honest).abs().groupby(new.kind).mean().idxmax()
        goal = replace(goal, advice=f"Yours are furthest from calibrated on {worst}.")
    return [goal]


EXERCISES = {
    "03.1": Exercise(
        right=lambda p, t: sigmoid(logit(p) / t),
        slips={
            "you multiplied by T. A high T should soften.": lambda p, t: sigmoid(logit(p) * t),
            "you divided the probability. Divide its logit.": lambda p, t: p / t,
            "you gave sigmoid a probability. Go to logits first.": lambda p, t: sigmoid(p / t),
            "that is the new logit. Come back with sigmoid.": lambda p, t: logit(p) / t,
        },
        hint="Three steps: logit, divide by T, sigmoid.",
        cases=((0.9, 2), (0.2, 0.5), (0.5, 3), (0.999, 1), (0.001, 10)),
        draw=lambda rng: (*one_probability(rng), round(rng.uniform(0.25, 6), 2)),
    ),
    "03.4": Exercise(
        right=negation_loss,
        slips={
            "T was fitted on test. Fit it on dev.": lambda: negation_loss(fit_on="test"),
            "that is the loss on dev, where T was fitted.": lambda: negation_loss(judge_on="dev"),
            "that is the loss before scaling.": lambda: negation_loss(fit_on=None),
        },
        hint="Fit on t5_dev, predict on t5_test.p, and score against t5_test.label.",
        digits=3,
    ),
    "03.5": Problem(
        data=lambda: (
            help_desk(400, 300)[["kind", "p", "label"]],
            help_desk(1000, 310)[["kind", "p"]],
        ),
        judge=judge_help_desk,
    ),
}
