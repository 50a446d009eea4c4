"""Every drill: its right answer, its usual slips and its hint."""

import math
from collections import Counter
from datetime import date, timedelta
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import softmax

from calib_helpers import PlattScaling, TemperatureScaling, logit, shift_base_rate, sigmoid
from calib_helpers._validation import Floats, Integers
from calib_helpers.datasets import load_generated, load_yes_no, sample_path
from calib_helpers.exercises.marking import Exercise, a_probability, some
from calib_helpers.lean import best_bias
from calib_helpers.metrics import accuracy, ece, log_loss
from calib_helpers.readers import read_logprobs
from calib_helpers.tokens import grade

COUNTRIES = ["Peru", "Chile", "Mali", "Laos"]


def labels_and_p(rng: np.random.Generator) -> tuple[Integers, Floats]:
    """Return a draw with a yes and a no in it, as scikit-learn's log loss demands."""
    p = some(rng, 0.001, 0.999)
    return rng.permutation([0, 1, *rng.integers(2, size=len(p))[2:]]), p


def negation_loss(fit_on: str | None = "dev", judge_on: str = "test") -> float:
    rows = {s: load_yes_no("flan-t5-base", s).query("kind == 'negation'") for s in ("dev", "test")}
    p = rows[judge_on].p.to_numpy()
    if fit_on:
        p = TemperatureScaling().fit(rows[fit_on].p, rows[fit_on].label).predict(p)
    return log_loss(rows[judge_on].label, p)


@cache
def accuracies(split: str) -> tuple[float, float]:
    """Return the largest model's accuracy before and after Platt scaling, fitted on dev."""
    dev, rows = load_yes_no("smollm2-1.7b", "dev"), load_yes_no("smollm2-1.7b", split)
    repaired = PlattScaling().fit(dev.p, dev.label).predict(rows.p)
    return accuracy(rows.label, rows.p), accuracy(rows.label, repaired)


def reading_ece(grader: str) -> float:
    reading = load_generated("reading", "train")
    return ece(grade(reading.table, grader), reading.mean_confidence())


def two_dates(rng: np.random.Generator) -> tuple[date, date]:
    delivered = date(2024, 1, 1) + timedelta(int(rng.integers(730)))
    return delivered, delivered + timedelta(int(rng.choice([0, 29, 30, 31, 370, *range(0, 70, 4)])))


@cache
def served() -> pd.DataFrame:
    return read_logprobs(sample_path("llama_server.jsonl"), sample_path("labels.csv"), quiet=True)


def served_lean() -> float:
    return float((served().p - served().label).mean())


def flawless_run(target: float, fluke: float) -> float:
    return math.log(fluke) / math.log(target)


DRILLS = {
    "01.1": Exercise(
        right=lambda: 0.50 / 0.90,
        slips={
            "0.5 comes from leaving a spelling out, or not dividing by yes and no.": lambda: 0.50,
            "that is P(no).": lambda: 0.40 / 0.90,
            'you used only "Yes" and "No". Add up every spelling of each.': lambda: 0.30 / 0.65,
            '"YES" is a spelling of yes too.': lambda: 0.45 / 0.85,
            '" no" is a spelling of no too.': lambda: 0.50 / 0.85,
            "those are the odds. Divide by yes and no together.": lambda: 0.50 / 0.40,
        },
        hint="Add up the spellings of yes, then divide by the spellings of yes and no together.",
    ),
    "01.2": Exercise(
        right=lambda p: 2 * p / (1 + p),
        slips={
            "you doubled the probability, which can pass 1. Double p / (1 - p).": lambda p: 2 * p,
            "those are the new odds. Turn them back into a probability.": lambda p: 2 * p / (1 - p),
            "you doubled the logit, which squares the odds.": lambda p: sigmoid(2 * logit(p)),
        },
        hint="Go to odds, double them, and come back with odds / (odds + 1).",
        cases=((0.5,), (0.2,), (0.9,), (0.001,), (0.999,)),
        draw=a_probability,
    ),
    "02.1": Exercise(
        right=lambda: 0.8 * 0.1 + 0.2 * 0.3,
        slips={
            "the two bins counted equally. Weight each gap by its questions.": lambda: 0.4 / 2,
            "the gaps cancelled. Drop their signs first.": lambda: 0.8 * 0.1 - 0.2 * 0.3,
        },
        hint="Find each bin's gap, then average the gaps over all 100 questions.",
    ),
    "02.2": Exercise(
        right=log_loss,
        slips={
            "you left out the noes, which were given 1 - p.": lambda y, p: -np.mean(y * np.log(p)),
            "when the label is 0, the true answer was given 1 - p.": lambda y, p: -np.log(p).mean(),
            "use a natural logarithm, not base 2.": lambda y, p: log_loss(y, p) / np.log(2),
            "use a natural logarithm, not base 10.": lambda y, p: log_loss(y, p) / np.log(10),
            "you averaged over the yeses alone.": lambda y, p: -np.log(p[y == 1]).mean(),
            "the minus sign is missing.": lambda y, p: -log_loss(y, p),
            "that is the sum. Take the mean.": lambda y, p: len(y) * log_loss(y, p),
        },
        hint="Take the probability given to each true answer, then minus the mean of its log.",
        cases=(
            (np.array([1, 0, 0]), np.array([0.9, 0.2, 0.6])),
            (np.array([0, 1]), np.array([0.99, 0.5])),
            (np.array([1, 1, 0]), np.array([0.0001, 0.9999, 0.9999])),
            (np.arange(50) % 2, np.linspace(0.01, 0.99, 50) ** 2),
        ),
        draw=labels_and_p,
    ),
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
        draw=lambda rng: (*a_probability(rng), round(rng.uniform(0.25, 6), 2)),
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
    "04.1": Exercise(
        right=lambda: sigmoid(-1 / 2),
        slips={
            "that is the right logit. Turn it into a probability.": lambda: -1 / 2,
            "check the sign. A positive offset moves the line below 0.5.": lambda: sigmoid(1 / 2),
            "you left out the slope. Solve 2 * z + 1 = 0.": lambda: sigmoid(-1),
            "that is where 0.5 goes. We want what arrives at 0.5.": lambda: sigmoid(1),
        },
        hint="0.5 is a logit of 0, so solve a * z + b = 0 and take the sigmoid of z.",
    ),
    "04.3": Exercise(
        right=lambda: np.diff(accuracies("test")),
        slips={
            "that is on dev, where Platt was fitted.": lambda: np.diff(accuracies("dev")),
            "that is before minus after.": lambda: -np.diff(accuracies("test")),
            "that is the accuracy afterwards, not its change.": lambda: accuracies("test")[1],
        },
        hint="Fit on big_dev, then compare accuracy on big_test with and without predict.",
        digits=3,
    ),
    "05.2": Exercise(
        right=lambda p: min((1 - p) * 20, p * 5, 3),
        slips={
            "p and 1 - p are swapped. A yes is false with probability 1 - p.": (
                lambda p: min(p * 20, (1 - p) * 5, 3)
            ),
            "you left out the person.": lambda p: min((1 - p) * 20, p * 5),
            "the best action is the cheapest one.": lambda p: max((1 - p) * 20, p * 5, 3),
        },
        hint="Work out the expected cost of yes, of no and of asking, and return the lowest.",
        cases=tuple((p,) for p in (0.1, 0.55, 0.6, 0.7, 0.8, 0.84, 0.85, 0.86, 0.95, 0.0, 1.0)),
        draw=a_probability,
    ),
    "05.3": Exercise(
        right=lambda: shift_base_rate(0.9, old=0.5, new=0.02),
        slips={
            "old and new are swapped. Rarer fraud should lower the chance.": (
                lambda: shift_base_rate(0.9, old=0.02, new=0.5)
            ),
            "you scaled the probability. It is the odds that scale.": lambda: 0.9 * 0.02 / 0.5,
            "those are the new odds. Turn them into a probability.": lambda: 9 * 2 / 98,
        },
        hint="Add logit(0.02) - logit(0.5) to logit(0.9), then take the sigmoid.",
    ),
    "06.1": Exercise(
        right=lambda logprobs: np.exp(logprobs).mean(),
        slips={
            "take exp of each token first, and then the mean.": lambda x: np.exp(x.mean()),
            "those are still logs. Undo them with np.exp.": lambda x: x.mean(),
            "that multiplies the confidences. Average them.": lambda x: np.exp(x.sum()),
        },
        hint="np.exp turns a log-probability into a probability.",
        cases=((np.log([0.9, 0.2, 1.0]),), (np.log([0.5]),), (np.array([0.0, -30.0]),)),
        draw=lambda rng: (some(rng, -4, 0),),
    ),
    "06.2": Exercise(
        right=lambda: reading_ece("contains"),
        slips={
            "that goes by the stricter column, correct.": lambda: reading_ece("contains_only"),
            "that is the accuracy. We want the ECE.": (
                lambda: grade(load_generated("reading", "train").table, "contains").mean()
            ),
        },
        hint='Pass grade(reading.table, "contains") and the mean confidences to ece.',
        digits=3,
    ),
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
    "08.1": Exercise(
        right=lambda z, chosen, t, t_xi: softmax(z / np.where(chosen, t * t_xi, t)),
        slips={
            "a selected logit is divided by both temperatures.": (
                lambda z, chosen, t, t_xi: softmax(z / np.where(chosen, t_xi, t))
            ),
            "only the selected logits get the second temperature.": (
                lambda z, chosen, t, t_xi: softmax(z / t / t_xi)
            ),
            "those are logits. Finish with softmax.": (
                lambda z, chosen, t, t_xi: z / np.where(chosen, t * t_xi, t)
            ),
        },
        hint="np.where(is_selected, T * T_xi, T) is each logit's divisor.",
        cases=((np.array([6.0, 3.0, 2.0]), np.array([True, False, False]), 2.0, 1.5),),
        draw=lambda rng: (z := some(rng, -8, 8), rng.random(len(z)) < 0.4, *some(rng, 0.3, 4, 2)),
    ),
    "08.2": Exercise(
        right=lambda: [2 / 3] * 3 + [1 / 4] * 4 + [1],
        slips={
            "a question in no cluster keeps its own label.": (
                lambda: [2 / 3] * 3 + [1 / 4] * 4 + [1 / 2]
            ),
            "each cluster has an accuracy of its own.": lambda: [3 / 7] * 7 + [1],
        },
        hint="Give eight numbers. Within a cluster, they are all its share of right answers.",
        tolerance=0.01,
    ),
    "09.2": Exercise(
        right=lambda first, second: second[first.argmin()],
        slips={
            "that picks and scores on the first half.": lambda first, second: first.min(),
            "that picks and scores on the second half.": lambda first, second: second.min(),
            "a lower score is better.": lambda first, second: second[first.argmax()],
        },
        hint="Find the winner's position in the first array, and look it up in the second.",
        cases=((np.array([0.21, 0.17, 0.19]), np.array([0.20, 0.22, 0.18])),),
        draw=lambda rng: (rng.permutation(np.arange(15, 30))[:6] / 100, some(rng, 0.1, 0.3, 6)),
    ),
    "10.1": Exercise(
        right=lambda: best_bias([0, 1, 0, 0, 1, 1, 0, 1], np.linspace(0.1, 0.9, 8)).accuracy,
        slips={
            "an offset makes one cut, and cannot reorder the questions.": lambda: 1,
            "that is the count. Divide by 8.": lambda: 6,
            "one of the cuts does better. Try them all.": lambda: 5 / 8,
        },
        hint="For each cut, count the noes before it and the yeses after it.",
    ),
    "11.1": Exercise(
        right=lambda: [0.3, 0.5],
        slips={
            "Platt has an offset, so it can settle somewhere other than 0.5.": lambda: [0.5, 0.5],
            "a temperature treats yes and no alike, so it cannot reach 0.3.": lambda: [0.3, 0.3],
            "they are the other way round.": lambda: [0.5, 0.3],
        },
        hint="With no signal, the best fit is a constant. Which constants can each one reach?",
    ),
    "11.2": Exercise(
        right=lambda delivered, today: (today - delivered).days <= 30,
        slips={
            "the 30th day counts too.": lambda delivered, today: (today - delivered).days < 30,
            "the answer is always True. Subtract whole dates, with the earlier one second.": (
                lambda delivered, today: True
            ),
        },
        hint="(today - delivered).days is the number of days between them.",
        cases=tuple((date(2025, 5, 20), date(2025, 6, day)) for day in (2, 18, 19, 20)),
        draw=two_dates,
    ),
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
    "17.1": Exercise(
        right=lambda z, t, b: softmax(z / t + b),
        slips={
            "add the offsets after dividing by T.": lambda z, t, b: softmax((z + b) / t),
            "add the offsets before the softmax.": lambda z, t, b: softmax(z / t) + b,
            "those are the new logits. Now take the softmax.": lambda z, t, b: z / t + b,
        },
        hint="Divide z by T, add b, and pass the result to softmax.",
        cases=((np.array([3.0, 0, 4, 2]), 2, np.array([0, -0.5, -1, -0.5])),),
        draw=lambda rng: (some(rng, -3, 3, 4), round(rng.uniform(0.5, 4), 2), some(rng, -1, 1, 4)),
    ),
    "18.1": Exercise(
        right=lambda passed, right, wrong: (passed - wrong) / (right - wrong),
        slips={
            "divide by the gap between the two shares.": lambda p, r, w: (p - w) / r,
            "that is the share that is wrong.": lambda p, r, w: (r - p) / (r - w),
            "now divide by the gap between the two shares.": lambda p, r, w: p - w,
        },
        hint="How far is passed along the way from if_wrong to if_right?",
        cases=((0.7, 0.9, 0.4), (0.3, 1.0, 0.0)),
        draw=lambda rng: tuple(np.sort(rng.choice(100, 3, replace=False))[[1, 2, 0]] / 100),
    ),
    "19.1": Exercise(
        right=lambda p: -np.log(p).sum(),
        slips={
            "a logarithm of a probability is negative. Change the sign.": lambda p: np.log(p).sum(),
            "surprises add up. That is their mean.": lambda p: -np.log(p).mean(),
            "take each token's logarithm, and then add.": lambda p: -np.log(p.sum()),
        },
        hint="Take np.log of each confidence, add them up, and change the sign.",
        cases=((np.array([1.0, 0.5, 0.5]),),),
        draw=lambda rng: (some(rng, 0.01, 1),),
    ),
}
