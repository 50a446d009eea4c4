"""The problems of lessons 01 to 05, each with its data and then its judge."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers import decision_cost, log_loss, logit, shift_base_rate, sigmoid
from calib_helpers._validation import Floats
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.exercises.answers import decisions, probabilities, selection
from calib_helpers.exercises.marking import Goal, problem, score_goal

Reply = dict[str, float]


def reply(honest_z: float, rng: np.random.Generator) -> Reply:
    """Return the token logits of a simulated model that adds about 1.2 to its honest logit."""
    level = rng.uniform(12, 22)
    totals = {"yes": level + honest_z + 1.2 + rng.normal(0, 0.03), "no": level}
    scores = {str(rng.choice(["Note", "Yesterday", "Now", "The"])): level + rng.normal(-0.5, 0.5)}
    for word, total in totals.items():
        spellings = [word.title(), word, f" {word.title()}", word.upper()]
        used = rng.choice(spellings, rng.integers(2, 4), replace=False).tolist()
        scores |= zip(used, total + np.log(rng.dirichlet([2] * len(used))), strict=True)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return {token: round(float(scores[token]), 2) for token in ranked}


@cache
def eager_model() -> tuple[list[Reply], list[Reply], Floats]:
    rng = np.random.default_rng(100)
    honest_z = rng.normal(0, 1.5, 50)
    return [reply(z, rng) for z in honest_z], [reply(0, rng) for _ in range(10)], sigmoid(honest_z)


@problem("01.4", data=lambda: eager_model()[:2])
def judge_eager_model(answer: Any) -> list[Goal]:
    *_, honest = eager_model()
    p = probabilities(answer, len(honest))
    gaps, errors = abs(p - honest), logit(p) - logit(honest)
    at = gaps.argmax()
    advice = f"For replies[{at}] you give {p[at]:.2f}, and the honest P(yes) is {honest[at]:.2f}."
    if errors.std() < 0.06:  # no more than the model's own wobble
        advice = f"Every one of your logits is off by about {errors.mean():+.1f}."
    return [Goal("Largest distance from the honest P(yes)", gaps[at], at_most=0.04, advice=advice)]


SOUND = {"B": 100, "D": 2500, "G": 150, "I": 600}  # each one's rows
FAULTY = {"A": (3000, 1.5, 0), "E": (500, 0.35, 0), "H": (3000, 1, 0.4)}  # rows, stretch, shift
CONSTANT = {"C": (2000, 0.93), "F": (800, 0.4)}  # rows, base rate


@cache
def vendors() -> pd.DataFrame:
    rng = np.random.default_rng(200)
    tables = {name: simulate_yes_no(n, random_state=rng) for name, n in SOUND.items()}
    for name, (n, stretch, shift) in FAULTY.items():
        tables[name] = simulate_yes_no(n, stretch=stretch, shift=shift, random_state=rng)
    for name, (n, rate) in CONSTANT.items():
        tables[name] = pd.DataFrame({"p": rate, "label": rng.binomial(1, rate, n)})
    named = [tables[name].assign(vendor=name) for name in sorted(tables)]
    return pd.concat(named, ignore_index=True)[["vendor", "p", "label"]]


@problem("02.4", data=vendors)
def judge_shortlist(answer: Any) -> list[Goal]:
    letters = [*filter(str.isalnum, answer)] if isinstance(answer, str) else answer
    kept = selection(letters, tuple(sorted(SOUND | FAULTY | CONSTANT)))
    sound = "Is each one that you dropped above its own noise floor, or no better than a constant?"
    faulty = "Compare each one's ECE with its own noise floor."
    useless = "Compare each with always giving that vendor's own base rate."
    # A fair test fails a sound vendor one time in twenty, so one may be lost.
    return [
        Goal("Sound vendors kept", len(kept & {*SOUND}), at_least=3, advice=sound, digits=0),
        Goal("Miscalibrated vendors kept", len(kept & {*FAULTY}), 0, advice=faulty, digits=0),
        Goal("Useless vendors kept", len(kept & {*CONSTANT}), 0, advice=useless, digits=0),
    ]


@cache
def help_desk(n_each: int, seed: int) -> pd.DataFrame:
    stretches = {"billing": 3.0, "delivery": 0.4, "returns": 1.0}
    kinds = [
        simulate_yes_no(n_each, stretch=stretch, random_state=seed + i).assign(kind=kind)
        for i, (kind, stretch) in enumerate(stretches.items())
    ]
    return pd.concat(kinds).sample(frac=1, random_state=0, ignore_index=True)


def help_desk_rows() -> tuple[pd.DataFrame, pd.DataFrame]:
    return help_desk(400, 300)[["kind", "p", "label"]], help_desk(1000, 310)[["kind", "p"]]


@problem("03.5", data=help_desk_rows)
def judge_help_desk(answer: Any) -> list[Goal]:
    new = help_desk(1000, 310)
    new = new.assign(given=probabilities(answer, len(new)), honest=sigmoid(new.true_z))
    bar = round(log_loss(new.label, new.honest) + 0.012, 3)
    goal = score_goal("Log loss on the new rows", log_loss, new.label, new.given, at_most=bar)
    if new.given.nunique() > 1 and new.given.corr(new.honest) > 0.5:
        worst = (new.given - new.honest).abs().groupby(new.kind).mean().idxmax()
        goal = replace(goal, advice=f"Yours are furthest from calibrated on {worst}.")
    return [goal]


COLUMNS = ["scenario", "p", "label"]


@cache
def customer(n_rows: int, is_bent: bool, seed: int) -> pd.DataFrame:
    """Return a simulated model with an offset, or with a fault that no straight line mends."""
    table = simulate_yes_no(n_rows, random_state=seed)
    z = table.true_z
    reported = 0.1 * z + 3 * np.minimum(z + 1.5, 0) if is_bent else 0.8 * z + (2, -2)[seed % 2]
    return table.assign(p=sigmoid(reported), scenario=table.index)


@problem(
    "04.4",
    data=lambda: (customer(100, False, 400)[COLUMNS], customer(4000, True, 401)[COLUMNS]),
    is_function=True,
)
def judge_service(repair: Callable[..., Any]) -> list[Goal]:
    def measure(n_labels: int, is_bent: bool, seed: int) -> tuple[Any, Any, Any]:
        """Return the excess log loss, the offset left, and how far the repair is from a line."""
        labelled, new = customer(n_labels, is_bent, seed), customer(4000, is_bent, seed + 100)
        p = probabilities(repair(labelled[COLUMNS], new.p), len(new))
        excess = log_loss(new.label, p) - log_loss(new.label, sigmoid(new.true_z))
        line = np.polynomial.Polynomial.fit(logit(new.p), logit(p), 1)
        return excess, abs(p.mean() - new.label.mean()), np.std(logit(p) - line(logit(new.p)))

    def goal(n_labels: int, fault: str, bar: float) -> Goal:
        is_bent = fault == "bent"
        seeds = range(410, 414) if n_labels == 100 else (420, 421)  # small fits vary more
        loss, offset, bend = np.mean([measure(n_labels, is_bent, s) for s in seeds], axis=0)
        advice = "Your repair bends." if bend > 0.1 and not is_bent else ""
        advice = "Your repair is a straight line in logits." if bend < 0.01 and is_bent else advice
        advice = "Your repair leaves an offset." if offset > 0.1 else advice
        name = f"Log loss above a perfect repair's, with {n_labels:,} labels and a {fault} fault"
        return Goal(name, loss, at_most=bar, advice=advice)

    # Two sorts of customer have as many labels, so that no rule on size serves both.
    return [goal(100, "straight", 0.03), goal(1000, "straight", 0.008), goal(1000, "bent", 0.025)]


SPAM_RATES = {"cars": 0.02, "chess": 0.1, "films": 0.8, "music": 0.95}


def posts(n_rows: int, rate: float, seed: int) -> pd.DataFrame:
    """Return simulated posts whose classes look the same at every rate: pure label shift."""
    rng = np.random.default_rng(seed)
    label = rng.permutation(np.arange(n_rows) < rate * n_rows).astype(int)
    evidence = rng.normal(3 * label - 1.5, np.sqrt(3))  # this variance makes it the honest logit
    honest = shift_base_rate(sigmoid(evidence), old=0.5, new=rate)
    return pd.DataFrame({"p": sigmoid(0.8 * evidence + 3.2), "label": label, "honest": honest})


def this_week() -> pd.DataFrame:
    """Return boards whose rates of spam are too far apart for one threshold to serve them all."""
    boards = [posts(1250, rate, seed) for seed, rate in enumerate(SPAM_RATES.values(), 501)]
    return pd.concat(boards, ignore_index=True).assign(board=np.repeat(list(SPAM_RATES), 1250))


@problem("05.4", data=lambda: (posts(600, 0.5, 500)[["p", "label"]], this_week()[["board", "p"]]))
def judge_removals(answer: Any) -> list[Goal]:
    new = this_week()
    removed = decisions(answer, len(new), yes="remove", no="leave keep")
    cost, best = (
        decision_cost(new.label, p, false_yes=8, false_no=2) for p in (removed, new.honest)
    )
    good, missed = np.sum(removed > new.label), np.sum(removed < new.label)
    advice = f"Good posts removed: {good:,}. Spam left up: {missed:,}."
    return [Goal("Dollars per post", cost, at_most=round(1.15 * best, 3), advice=advice)]
