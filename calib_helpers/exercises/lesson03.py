"""Lesson 03: temperature scaling."""

from functools import cache, partial
from typing import Any

import pandas as pd

from calib_helpers.datasets import simulate_yes_no
from calib_helpers.exercises.answers import probabilities
from calib_helpers.exercises.marking import Exercise, Goal, Problem, one_probability
from calib_helpers.exercises.recorded import score
from calib_helpers.metrics import log_loss
from calib_helpers.odds import logit, sigmoid
from calib_helpers.scaling.temperature import TemperatureScaling

raw_loss = partial(score, log_loss, "flan-t5-base", kind="negation")
negation_loss = partial(raw_loss, TemperatureScaling())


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
    loss = log_loss(new.label, probabilities(answer, len(new)))
    bar = round(log_loss(new.label, sigmoid(new.true_z)) + 0.012, 3)
    advice = "Is the fault the same on every row? And are your rows in the order of `new`?"
    return [Goal("Log loss on the new rows", loss, at_most=bar, advice=advice)]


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
            "T was fitted on test. Fit it on dev.": partial(negation_loss, fit_on="test"),
            "that is the loss on dev, where T was fitted.": partial(negation_loss, judge_on="dev"),
            "that is the loss before scaling.": raw_loss,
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
