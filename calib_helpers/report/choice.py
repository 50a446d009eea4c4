"""Choose the simplest fix that the evidence supports.

Taking the lowest cross-validated loss would "fix" a calibrated model about a third of the time.
So each fix, from the most flexible down, has to beat the next simpler one by more than luck.
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, expit, softmax

from calib_helpers._formats.calibrator import Fix
from calib_helpers._validation import Floats, Integers
from calib_helpers.intervals import likelihood_ratio_test, loss_change
from calib_helpers.metrics import log_loss
from calib_helpers.readers.answers import BLANK, Answers
from calib_helpers.report.calibrator import (
    fit,
    has_true_options,
    option_logits,
    predict,
    predict_options,
)
from calib_helpers.scaling.per_kind import MIN_PER_LABEL

CHOSEN = "as recommended"
N_FOLDS, LEVEL, KNOTS = 5, 0.005, (0.2, 0.5, 0.8)
# With enough labels even a fault of no consequence is found, so a fix must also win this share of
# the log loss. A share, because a rare event's whole loss is small.
SMALLEST_GAIN, LARGEST_LOSS = 0.002, 0.5
MOST_NUMBERS = 10_000_000  # in the test of the kinds; a sample this large finds any gain of note


def methods_for(answers: Answers) -> list[str]:
    """Return the methods that can be tried on these answers, from the simplest up."""
    methods = ["leave_alone", "temperature", "platt", "isotonic"]
    if np.ptp(answers.kind) > 0:
        methods.append("per_kind")
    # An answer that goes against P(yes) may say more than P(yes) does.
    n_against = np.sum(answers.has_answer & (answers.confidence < 0.5))
    if answers.event == "yes" and n_against >= MIN_PER_LABEL:
        methods.append("per_answer")
    return [*methods, "per_option"] if has_true_options(answers) else methods


def held_out(
    methods: list[str], answers: Answers, rng: np.random.Generator
) -> tuple[dict[str, Floats], dict[str, int]]:
    """Return, by method, each row's probability from a fit to the other folds.

    With "per_option" among them, also count the rows whose likeliest option is then the true one.
    The method ``CHOSEN`` is whichever the other folds choose. No scenario is split.
    """
    found, n_right = {m: np.empty(len(answers)) for m in methods}, dict.fromkeys(methods, 0)
    fold = rng.permutation(answers.scenario.max() + 1)[answers.scenario] % N_FOLDS
    for number in np.unique(fold):
        known, new, fitted = answers[fold != number], answers[fold == number], dict[str, Fix]()
        for method in methods:
            fix = fitted[choose_fix(known, rng)] if method == CHOSEN else fit(method, known)
            fitted[method], found[method][fold == number] = fix, predict(fix, new)
            if "per_option" in methods:
                n_right[method] += np.sum(predict_options(fix, new).argmax(axis=1) == new.truth)
    return found, n_right


def choose_fix(answers: Answers, rng: np.random.Generator) -> str:
    """Return one of ``methods_for(answers)``."""
    z = fit("leave_alone", answers).clip(answers.z)
    smallest_gain = SMALLEST_GAIN * min(log_loss(answers.label, expit(z)), LARGEST_LOSS)
    on_p = _choose_for_p(replace(answers, p=expit(z), z=z), smallest_gain, rng)
    if not has_true_options(answers):
        return on_p
    on_p = "platt" if on_p == "temperature" else on_p  # here a temperature is the options'
    on_options = _choose_for_options(answers, smallest_gain)
    if on_options is None or on_p == "leave_alone":
        return on_options.method if on_options else on_p
    bent = held_out([on_p], answers, rng)[0][on_p]
    change = loss_change(answers.label, predict(on_options, answers), bent, answers.scenario)
    is_better = change.value < -smallest_gain and change.chance_if(0) < LEVEL
    return on_p if is_better else on_options.method


def _choose_for_p(answers: Answers, smallest_gain: float, rng: np.random.Generator) -> str:
    def is_needed(rows: Answers, kept: Floats, added: Floats, raw: Floats | None = None) -> bool:
        gain, p_value = likelihood_ratio_test(kept, added, rows.label, rows.shared_scenario, raw)
        return p_value < LEVEL and gain > smallest_gain

    platt, methods = _platt_features(answers), methods_for(answers)
    z = platt[0]
    bends = np.maximum(z - np.quantile(z, KNOTS)[:, np.newaxis], 0)
    needed = ["isotonic"] if is_needed(answers, platt, bends) else []
    for method in (each for each in methods if each in ("per_kind", "per_answer")):
        rows = _few_enough(answers, rng) if method == "per_kind" else answers
        group = rows.kind if method == "per_kind" else rows.answer - BLANK
        shared = _platt_features(rows)
        if is_needed(rows, shared, _by_group(shared, group, rows.label)):
            needed.append(method)
    if needed:
        # A fault can be real, and these labels still too few to fit so flexible a cure.
        rivals, _ = held_out(["leave_alone", "platt", *needed], answers, rng)
        if (best := min(rivals, key=lambda name: log_loss(answers.label, rivals[name]))) in needed:
            return best
    # A temperature is positive, so only Platt's slope can turn reversed scores round.
    is_reversed = z @ (answers.label - 0.5) < 0 and is_needed(answers, platt[:0], platt[:1])
    if is_reversed or is_needed(answers, platt[:1], platt[1:]):
        return "platt"
    return "temperature" if is_needed(answers, platt[:0], platt[:1], answers.z) else "leave_alone"


def _platt_features(answers: Answers) -> Floats:
    return np.stack([answers.z / (np.abs(answers.z).max() or 1), np.ones(len(answers))])


def _few_enough(answers: Answers, rng: np.random.Generator) -> Answers:
    share = MOST_NUMBERS / (2 * len(answers.kinds) * len(answers))
    if share >= 1:
        return answers
    rank = rng.permutation(answers.scenario.max() + 1)[answers.scenario]
    return answers[np.argsort(rank)[: int(share * len(answers))]]


def _by_group(platt: Floats, group: Integers, y: Floats) -> Floats:
    """Return a slope and an offset for each group that would get a fit of its own."""
    own = np.flatnonzero(np.minimum(*(np.bincount(group, v) for v in (y, 1 - y))) >= MIN_PER_LABEL)
    if np.isin(group, own).all():
        own = own[1:]  # the first is served by the shared slope and offset
    return np.vstack([platt[:0], *(platt * (group == each) for each in own)])


def _choose_for_options(answers: Answers, smallest_gain: float) -> Fix | None:
    """Return the offsets if they beat a temperature, or that if it beats nothing, or None."""
    assert answers.log_p is not None
    temperature, per_option = (fit(method, answers) for method in ("temperature", "per_option"))
    logits = option_logits(answers.log_p, temperature.logit_limit, temperature.numbers["unlisted"])
    is_true = answers.truth[:, np.newaxis] == np.arange(len(answers.options))
    cooled, shifted = (predict_options(fix, answers) for fix in (temperature, per_option))
    steps = [  # each with the rows' pulls on the numbers that it adds
        (per_option, cooled, shifted, (is_true - shifted).T[1:]),
        (temperature, softmax(logits, axis=1), cooled, [((is_true - cooled) * logits).sum(axis=1)]),
    ]
    for fix, before, after, pulls in steps:
        gain = np.mean(np.log((after[is_true] + 1e-300) / (before[is_true] + 1e-300)))
        # Rows of one scenario pull together, and luck then gains this many times more.
        together = sum(np.sum(np.bincount(answers.scenario, pull) ** 2) for pull in pulls)
        effect = max(together / (np.sum(np.square(pulls)) or 1), 1)
        if gain > smallest_gain and chdtrc(len(pulls), 2 * len(answers) * gain / effect) < LEVEL:
            return fix
    return None
