"""Fit a fix, apply it, and choose the simplest that the evidence supports.

Taking the lowest cross-validated loss would "fix" a calibrated model about a third of the time.
So each fix, from the most flexible down, has to beat the next simpler one by more than luck.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import chdtrc, expit, softmax

from calib_helpers._formats.calibrator import Fix
from calib_helpers._formats.files import Json
from calib_helpers._kinds import plain_name
from calib_helpers._options import option
from calib_helpers._validation import Floats, Integers
from calib_helpers.intervals import likelihood_ratio_test, loss_change
from calib_helpers.metrics import log_loss
from calib_helpers.odds import logit_limit
from calib_helpers.readers.answers import BLANK, Answers
from calib_helpers.scaling.isotonic import IsotonicScaling
from calib_helpers.scaling.per_kind import MIN_PER_LABEL, PerKindScaling
from calib_helpers.scaling.platt import PlattScaling
from calib_helpers.scaling.softmax import SoftmaxTemperatureScaling
from calib_helpers.scaling.temperature import TemperatureScaling

FIXES = {  # each with its name in the lessons
    "leave_alone": "raw",
    "temperature": "temperature",
    "platt": "Platt",
    "isotonic": "isotonic",
    "per_kind": "per-kind Platt",
    "per_answer": "per-answer Platt",
    "per_option": "per-option offsets",
}
CHOSEN = "as recommended"
SCALINGS = {
    "temperature": (TemperatureScaling, ("temperature",)),
    "platt": (PlattScaling, ("slope", "intercept")),
    "isotonic": (IsotonicScaling, ("logits", "probabilities")),
}
N_FOLDS, LEVEL, KNOTS = 5, 0.005, (0.2, 0.5, 0.8)
# With enough labels even a fault of no consequence is found, so a fix must also win this share of
# the log loss. A share, because a rare event's whole loss is small.
SMALLEST_GAIN, LARGEST_LOSS = 0.002, 0.5
MOST_NUMBERS = 10_000_000  # in the test of the kinds; a sample this large finds any gain of note


def fit(method: str, answers: Answers) -> Fix:
    """Fit a method in ``FIXES`` to labelled answers. Labels that are all the same support none."""
    y, limit = answers.label, logit_limit(answers.z)
    if method in ("temperature", "per_option") and has_true_options(answers):
        return _fit_on_options(method, answers)
    if method in ("leave_alone", "per_option") or y.min() == y.max():
        return Fix("leave_alone", {}, limit)
    z = np.clip(answers.z, -limit, limit)
    if method in SCALINGS:
        return Fix(method, _numbers(method, SCALINGS[method][0](scale="logit").fit(z, y)), limit)
    split = PerKindScaling(PlattScaling(scale="logit")).fit(z, y, kind=_groups(method, answers))
    kinds = {kind: _numbers("platt", own) for kind, own in split.calibrators_.items()}
    pooled = _numbers("platt", split.pooled_)
    return Fix(method, {"kinds": kinds, "pooled": pooled, "small_kinds": split.small_kinds_}, limit)


def predict(fix: Fix, answers: Answers) -> Floats:
    """Return what a fix makes of ``p``."""
    if fix.method == "leave_alone":
        return answers.p
    if fix.is_on_options:
        return predict_options(fix, answers)[_is_own(answers)]
    z = np.clip(answers.z, -fix.logit_limit, fix.logit_limit)
    by_group = {} if fix.method in SCALINGS else {"kind": _groups(fix.method, answers)}
    return np.asarray(as_scaling(fix).predict(z, **by_group))


def chance_right(fix: Fix, answers: Answers) -> Floats:
    """Return the chance, by a fix, that each row's own answer is right. A blank has none."""
    return answers.for_own_answer(predict(fix, answers))


def predict_options(fix: Fix, answers: Answers) -> Floats:
    """Return each option's probability. After a fix to ``p`` alone, the others share the rest."""
    if answers.log_p is None:
        raise ValueError(
            "This calibrator needs a probability for each option, and these rows have one in all. "
            f"Give {option('prob')} a column for each."
        )
    if not fix.is_on_options:
        own, is_own = predict(fix, answers)[:, np.newaxis], _is_own(answers)
        others = np.where(is_own, -np.inf, np.fmax(answers.log_p, -1e4))
        return np.where(is_own, own, (1 - own) * softmax(others, axis=1))
    offsets = {plain_name(name): b for name, b in fix.numbers["offsets"].items()}
    names = [*map(plain_name, answers.options)]
    if fix.method == "per_option" and {*offsets} != {*names}:
        raise ValueError(
            f"This calibrator is for the options {[*fix.numbers['offsets']]}, and these rows have "
            f"{[*answers.options]}. Fit it again, or rename them with {option('options')}."
        )
    logits = _finite(answers.log_p, fix.logit_limit, fix.numbers["unlisted"])
    shifts = [offsets.get(name, 0) for name in names]
    return np.asarray(softmax(logits / fix.numbers["option_temperature"] + shifts, axis=1))


def as_scaling(fix: Fix) -> Any:
    """Return a fix as the lessons' fitted calibrator, which takes logits; None to leave alone."""
    numbers = fix.numbers
    if fix.is_on_options:
        on_options = SoftmaxTemperatureScaling(offsets=fix.method == "per_option")
        on_options.temperature_ = numbers["option_temperature"]
        on_options.offsets_ = np.array([*numbers["offsets"].values()])
        on_options.n_classes_ = len(on_options.offsets_)
        return on_options
    if fix.method in ("leave_alone", *SCALINGS):
        return _restored(fix.method, numbers) if fix.method in SCALINGS else None
    split = PerKindScaling(PlattScaling(scale="logit"))
    split.calibrators_ = {kind: _restored("platt", own) for kind, own in numbers["kinds"].items()}
    split.pooled_, split.small_kinds_ = (
        _restored("platt", numbers["pooled"]),
        numbers["small_kinds"],
    )
    return split


def _numbers(method: str, scaling: Any) -> Json:
    return {name: np.asarray(getattr(scaling, f"{name}_")).tolist() for name in SCALINGS[method][1]}


def _restored(method: str, numbers: Json) -> Any:
    scaling = SCALINGS[method][0](scale="logit")
    for name in SCALINGS[method][1]:
        setattr(scaling, f"{name}_", np.asarray(numbers[name], dtype=np.float64)[()])
    return scaling


def _groups(method: str, answers: Answers) -> Any:
    if method == "per_answer":
        return np.array([*answers.options, "(blank)"], dtype=object)[answers.answer]
    if not answers.kinds:
        raise ValueError("This calibrator has a fit for each kind, so it needs a kind column.")
    return np.array(answers.kinds, dtype=object)[answers.kind]


def has_true_options(answers: Answers) -> bool:
    """Return whether each row's true option is known, and is not always the same."""
    return answers.log_p is not None and BLANK < answers.truth.min() < answers.truth.max()


def _fit_on_options(method: str, answers: Answers) -> Fix:
    assert answers.log_p is not None
    log_p, is_unlisted = answers.log_p, np.isnan(answers.log_p)
    limit = logit_limit(log_p)
    # How likely an unlisted option has proved, as a share of the least that its row lists.
    least = np.exp(np.maximum(np.nanmin(log_p, axis=1), -limit))
    n_true = is_unlisted[np.arange(len(log_p)), answers.truth].sum()
    unlisted = float(min((n_true + 0.5) / (is_unlisted.sum(axis=1) @ least + 1), 1))
    scaling = SoftmaxTemperatureScaling(offsets=method == "per_option")
    scaling.fit(_finite(log_p, limit, unlisted), answers.truth)
    offsets = dict(zip(answers.options, scaling.offsets_.tolist(), strict=True))
    numbers = {"option_temperature": float(scaling.temperature_), "unlisted": unlisted}
    return Fix(method, numbers | {"offsets": offsets}, limit)


def _finite(log_p: Floats, limit: float, unlisted: float) -> Floats:
    listed = np.maximum(log_p, -limit)
    below = np.nanmin(listed, axis=1, keepdims=True) + np.log(unlisted)
    return np.where(np.isnan(listed), below, listed)


def _is_own(answers: Answers) -> Any:
    """Mark the option that ``p`` is for: the answer or, if that is blank, the likeliest."""
    assert answers.log_p is not None
    own = np.where(answers.has_answer, answers.answer, np.nanargmax(answers.log_p, axis=1))
    return own[:, np.newaxis] == np.arange(len(answers.options))


def methods_for(answers: Answers) -> list[str]:
    """Return the methods that can be tried on these answers, from the simplest up."""
    # An answer that goes against P(yes) may say more than P(yes) does.
    n_against = np.sum(answers.has_answer & (answers.confidence < 0.5))
    is_apt = {
        "per_kind": np.ptp(answers.kind) > 0,
        "per_answer": answers.event == "yes" and n_against >= MIN_PER_LABEL,
        "per_option": has_true_options(answers),
    }
    return [method for method in FIXES if is_apt.get(method, True)]


def folds(answers: Answers, rng: np.random.Generator) -> Iterator[tuple[Integers, Integers]]:
    """Yield the rows to fit on and the rows to judge on. No scenario is in both."""
    fold = rng.permutation(answers.scenario.max() + 1)[answers.scenario] % N_FOLDS
    for number in np.unique(fold):
        yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)


def held_out(methods: list[str], answers: Answers, rng: np.random.Generator) -> dict[str, Floats]:
    """Return, for each method, every row's probability from a fit to the other folds."""
    found = {method: np.empty(len(answers)) for method in methods}
    for fitting, judging in folds(answers, rng):
        known, new = answers[fitting], answers[judging]
        for method, p in found.items():
            p[judging] = predict(fit(method, known), new)
    return found


def choose_fix(answers: Answers, rng: np.random.Generator) -> str:
    """Return a method in ``FIXES``."""
    limit = logit_limit(answers.z)
    z = np.clip(answers.z, -limit, limit)
    smallest_gain = SMALLEST_GAIN * min(log_loss(answers.label, expit(z)), LARGEST_LOSS)
    on_p = _choose_for_p(replace(answers, p=expit(z), z=z), smallest_gain, rng)
    if not has_true_options(answers):
        return on_p
    on_p = "platt" if on_p == "temperature" else on_p  # here a temperature is the options'
    on_options = _choose_for_options(answers, smallest_gain)
    if on_options is None or on_p == "leave_alone":
        return on_options.method if on_options else on_p
    bent = held_out([on_p], answers, rng)[on_p]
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
        rivals = held_out(["leave_alone", "platt", *needed], answers, rng)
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
    logits = _finite(answers.log_p, temperature.logit_limit, temperature.numbers["unlisted"])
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
