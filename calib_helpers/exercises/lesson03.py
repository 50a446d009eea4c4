"""Lesson 03: temperature scaling."""

from functools import partial

from calib_helpers.exercises.marking import Exercise
from calib_helpers.exercises.recorded import score
from calib_helpers.metrics import log_loss
from calib_helpers.odds import logit, sigmoid
from calib_helpers.scaling.temperature import TemperatureScaling

raw_loss = partial(score, log_loss, "flan-t5-base")
scaled_loss = partial(raw_loss, TemperatureScaling())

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
        cases=((0.9, 2), (0.2, 0.5), (0.5, 3)),
    ),
    "03.2": Exercise(
        right=lambda: logit(0.95) / logit(0.85),
        slips={
            "that is a ratio of probabilities. T divides logits.": lambda: 0.95 / 0.85,
            "that is upside down. An overconfident model needs T above 1.": (
                lambda: logit(0.85) / logit(0.95)
            ),
            "that is a ratio of odds. Take their logarithms first.": lambda: 19 / (0.85 / 0.15),
        },
        hint="Solve logit(0.95) / T = logit(0.85).",
        tolerance=0.01,
    ),
    "03.3": Exercise(
        right=scaled_loss,
        slips={
            "that is the loss on dev, where T was fitted.": partial(scaled_loss, judge_on="dev"),
            "that is the loss before scaling. Score what predict returns.": raw_loss,
        },
        hint="Fit on t5_dev, predict on t5_test.p, and score against t5_test.label.",
        tolerance=0.0006,
    ),
}
