"""The saved fix: fit it to labelled answers, apply it to new ones, and keep it as JSON."""

from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import asdict, replace
from numpy.typing import NDArray
from scipy.special import softmax

from calib_helpers._formats.calibrator import Fix, Promise, Saved, read_calibrator, write_calibrator
from calib_helpers._formats.files import Json
from calib_helpers._kinds import plain_name
from calib_helpers._options import option
from calib_helpers._validation import Floats
from calib_helpers.odds import logit_limit
from calib_helpers.readers.answers import BLANK, Answers
from calib_helpers.readers.dataframe import as_answers
from calib_helpers.readers.reading import EVENTS
from calib_helpers.scaling.per_kind import PerKindScaling
from calib_helpers.scaling.softmax import SoftmaxTemperatureScaling
from calib_helpers.scaling.yes_no import IsotonicScaling, PlattScaling, TemperatureScaling

SCALINGS = {"temperature": TemperatureScaling, "platt": PlattScaling, "isotonic": IsotonicScaling}
DECIMALS = 12  # so that a P(yes) of 0.07 ties with one of 0.93, which 1 - 0.07 does not


class Calibrator(Saved, frozen=True):
    """The recommended fix, fitted on all rows. Get one from a report or ``load_calibrator``.

    Attributes
    ----------
    method : str
        "leave_alone", "temperature", "platt", "isotonic", "per_kind", "per_answer" or "per_option".
    event : {"yes", "right"}
        What the probabilities are probabilities of.
    base_rate, n_rows
        The share of labels that were 1, and how many there were.
    logit_limit : float
        Logits are clipped to this size first, so that 0 and 1 are read as they were in fitting.
    note : str
        The model and prompt that it is for.
    reading : dict or None
        How the file that it was fitted on was read, so that new files are read alike.
    promise : Promise or None
        If a precision was asked for: ``precision``, ``confidence``, the ``threshold`` (None if
        there is none), ``share_accepted`` and ``share_right``.
    baseline : Baseline or None
        A summary of its rows, for :func:`check_drift`.
    """

    @property
    def fix(self) -> Any:
        """The fitted ``PlattScaling`` or the like, which takes logits; None to leave alone."""
        return None if self.method == "leave_alone" else _as_scaling(self)

    def predict(self, table: pd.DataFrame | Answers) -> Floats:
        """Return the calibrated probability for each row of a table from a reader or a loader."""
        return predict(self, self.answers_in(table))

    def predict_options(self, table: pd.DataFrame | Answers) -> pd.DataFrame:
        """Return the calibrated probability of each option, for rows that have one for each."""
        answers, index = self.answers_in(table), getattr(table, "index", None)
        return pd.DataFrame(predict_options(self, answers), index, [*answers.options])

    def accepts(self, table: pd.DataFrame | Answers) -> NDArray[np.bool_]:
        """Return, for each row, whether its answer is covered by the promise. A sure no can be."""
        if self.promise is None:
            raise ValueError(
                f"This calibrator makes no promise. Fit it with {option('precision')}."
            )
        return accepts(self.promise, self, self.answers_in(table))

    def save(self, path: str | PathLike[str], *, note: str | None = None) -> None:
        """Write it as JSON. In ``note``, say which model and prompt it is for."""
        write_calibrator(Path(path), replace(self, note=note or self.note))

    def answers_in(self, table: pd.DataFrame | Answers) -> Answers:
        """Return a table's answers, if their probabilities are of this calibrator's event."""
        answers = as_answers(table, self.event)
        if answers.event != self.event:
            remedy = "Give these rows" if self.event == "yes" else "Fit it again, on rows with"
            raise ValueError(
                f"This calibrator is for {EVENTS[self.event]}, and these rows hold "
                f"{EVENTS[answers.event]}. {remedy} the model's yes or no, in a column 'answer'."
            )
        return answers

    def __repr__(self) -> str:
        return f"Calibrator({self.method!r}, {self.fix}, n_rows={self.n_rows}, note={self.note!r})"


def load_calibrator(path: str | PathLike[str]) -> Calibrator:
    """Return a calibrator that ``save`` or ``calib report --save`` wrote, as in lesson 12."""
    return Calibrator(**asdict(read_calibrator(Path(path))))


def fit(method: str, answers: Answers) -> Fix:
    """Fit a method to labelled answers. Labels that are all the same support none."""
    if method in ("temperature", "per_option") and has_true_options(answers):
        return _fit_on_options(method, answers)
    raw, y = Fix("leave_alone", {}, logit_limit(answers.z)), answers.label
    if method in ("leave_alone", "per_option") or y.min() == y.max():
        return raw
    if method in SCALINGS:
        numbers = _numbers(SCALINGS[method](scale="logit").fit(raw.clip(answers.z), y))
    else:
        split = PerKindScaling(PlattScaling(scale="logit"))
        split.fit(raw.clip(answers.z), y, kind=_groups(method, answers))
        kinds = {kind: _numbers(own) for kind, own in split.calibrators_.items()}
        numbers = {"kinds": kinds, "pooled": _numbers(split.pooled_)}
        numbers["small_kinds"] = split.small_kinds_
    return Fix(method, numbers, raw.logit_limit)


def predict(fix: Fix, answers: Answers) -> Floats:
    """Return what a fix makes of ``p``."""
    if fix.method == "leave_alone":
        return answers.p
    if fix.is_on_options:
        return predict_options(fix, answers)[_is_own(answers)]
    by_group = {} if fix.method in SCALINGS else {"kind": _groups(fix.method, answers)}
    return np.asarray(_as_scaling(fix).predict(fix.clip(answers.z), **by_group))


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
    logits = option_logits(answers.log_p, fix.logit_limit, fix.numbers["unlisted"])
    shifts = [offsets.get(name, 0) for name in names]
    return np.asarray(softmax(logits / fix.numbers["option_temperature"] + shifts, axis=1))


def accepts(promise: Promise, fix: Fix, answers: Answers) -> NDArray[np.bool_]:
    """Return which answers the promise covers. ``fix`` is the one that it was saved with."""
    score = chance_right(promise.ranking, answers) if promise.ranking else answers.confidence
    bar = np.inf if promise.threshold is None else np.round(promise.threshold, DECIMALS)
    passes = answers.has_answer & (score.round(DECIMALS) >= bar)
    return np.asarray(passes & (chance_right(fix, answers) >= 0.5) if promise.floor else passes)


def _as_scaling(fix: Fix) -> Any:
    numbers, platt = fix.numbers, PlattScaling(scale="logit")
    if fix.is_on_options:
        offsets, temperature = [*numbers["offsets"].values()], numbers["option_temperature"]
        learned = {"temperature": temperature, "offsets": offsets, "n_classes": len(offsets)}
        return _restored(SoftmaxTemperatureScaling(offsets=fix.method == "per_option"), learned)
    if fix.method in SCALINGS:
        return _restored(SCALINGS[fix.method](scale="logit"), numbers)
    split = PerKindScaling(platt)
    split.calibrators_ = {kind: _restored(platt, own) for kind, own in numbers["kinds"].items()}
    split.pooled_, split.small_kinds_ = _restored(platt, numbers["pooled"]), numbers["small_kinds"]
    return split


def _numbers(scaling: Any) -> Json:
    """Return what a fit learned, by the names of its attributes less their underscore."""
    learned = {name[:-1]: x for name, x in vars(scaling).items() if name.endswith("_")}
    return {name: np.asarray(x).tolist() for name, x in learned.items()}


def _restored(unfitted: Any, numbers: Json) -> Any:
    scaling = copy(unfitted)
    vars(scaling).update({f"{name}_": np.asarray(x)[()] for name, x in numbers.items()})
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
    scaling.fit(option_logits(log_p, limit, unlisted), answers.truth)
    offsets = dict(zip(answers.options, scaling.offsets_.tolist(), strict=True))
    numbers = {"option_temperature": float(scaling.temperature_), "unlisted": unlisted}
    return Fix(method, numbers | {"offsets": offsets}, limit)


def option_logits(log_p: Floats, limit: float, unlisted: float) -> Floats:
    """Return finite logits. An unlisted option gets this share of the least that its row lists."""
    listed = np.maximum(log_p, -limit)
    below = np.nanmin(listed, axis=1, keepdims=True) + np.log(unlisted)
    return np.where(np.isnan(listed), below, listed)


def _is_own(answers: Answers) -> NDArray[np.bool_]:
    """Mark the option that ``p`` is for: the answer or, if that is blank, the likeliest."""
    assert answers.log_p is not None
    own = np.where(answers.has_answer, answers.answer, np.nanargmax(answers.log_p, axis=1))
    return np.asarray(own[:, np.newaxis] == np.arange(len(answers.options)))
