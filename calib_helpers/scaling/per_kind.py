"""One calibrator for each kind of question."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from calib_helpers._kinds import as_kinds, plain_name
from calib_helpers._validation import (
    Floats,
    as_column,
    caught_warnings,
    labelled_scores,
    positive_integer,
    warn,
)
from calib_helpers.scaling.base import Estimator
from calib_helpers.scaling.yes_no import YesNoCalibrator

MIN_PER_LABEL = 10


class PerKindScaling(Estimator):
    """Fit a copy of a calibrator to each kind of question.

    A kind with too few labels, or one that ``fit`` never saw, is handled by a copy fitted to all
    rows together, with a warning. Letter case and stray spaces in a kind's name do not count.

    scikit-learn's searches have no way to pass ``kind`` to ``predict``. For them, leave it out
    and give ``p`` two columns, the score and the kind, as in ``table[["p", "kind"]]``.
    Built in lesson 11.

    Parameters
    ----------
    calibrator : calibrator
        Anything with ``fit(p, y)`` and ``predict(p)``, such as ``PlattScaling()``. It is copied,
        and never fitted itself.
    min_per_label : int
        A kind needs this many yeses, and this many noes, to get a fit of its own.

    Attributes
    ----------
    calibrators_ : dict
        The fitted copy for each kind that has one, by the kind's name as text.
    pooled_ : calibrator
        The copy fitted to all rows.
    small_kinds_ : list of str
        The kinds that had too few labels.

    See Also
    --------
    calib_helpers.lean.diagnose_lean : Whether the kinds differ by more than luck.

    Examples
    --------
    >>> from calib_helpers import TemperatureScaling
    >>> p, y = [0.9] * 80, [1, 1, 1, 0] * 10 + [1] * 36 + [0] * 4
    >>> scaling = PerKindScaling(TemperatureScaling(), min_per_label=4)
    >>> scaling = scaling.fit(p, y, kind=["hard"] * 40 + ["easy"] * 40)
    >>> scaling.predict([0.9, 0.9], kind=["hard", "easy"]).round(2).tolist()
    [0.75, 0.9]
    """

    calibrators_: dict[str, YesNoCalibrator]
    pooled_: YesNoCalibrator
    small_kinds_: list[str]

    def __init__(self, calibrator: YesNoCalibrator, *, min_per_label: int = MIN_PER_LABEL) -> None:
        self.calibrator = calibrator
        self.min_per_label = min_per_label

    def fit(self, p: ArrayLike, y: ArrayLike, *, kind: ArrayLike | None = None) -> Self:
        """Learn from scores ``p``, labels ``y`` and each row's kind, and return the calibrator."""
        positive_integer(self.min_per_label, "min_per_label")
        p, kind = _two_columns(p) if kind is None else (p, kind)
        labels, scores = labelled_scores(y, p, "y", "p")
        names, codes = as_kinds(kind, len(labels))
        self.pooled_ = self._fit_copy(scores, labels, "All kinds together")
        self.calibrators_, self.small_kinds_ = {}, []
        for code, name in enumerate(names):
            rows = codes == code
            n_yes = labels[rows].sum()
            if min(n_yes, rows.sum() - n_yes) < self.min_per_label:
                self.small_kinds_.append(name)
            else:
                self.calibrators_[name] = self._fit_copy(scores[rows], labels[rows], repr(name))
        if self.small_kinds_:
            warn(
                f"The kinds {self.small_kinds_} have fewer than {self.min_per_label} yeses or "
                "noes, so they use the fit to all kinds together."
            )
        return self

    def predict(self, p: ArrayLike, *, kind: ArrayLike | None = None) -> Floats:
        """Return the calibrated P(yes) for each score, from the fit for its kind."""
        self._require_fitted()
        p, kind = _two_columns(p) if kind is None else (p, kind)
        scores = as_column(p, "p")
        names, codes = as_kinds(kind, len(scores))
        fits = {plain_name(name): own for name, own in self.calibrators_.items()}
        calibrated = np.array(self.pooled_.predict(scores), dtype=np.float64)
        for code, name in enumerate(map(plain_name, names)):
            if name in fits:
                calibrated[codes == code] = fits[name].predict(scores[codes == code])
        seen = {*fits, *map(plain_name, self.small_kinds_)}
        if unseen := [name for name in names if plain_name(name) not in seen]:
            warn(f"The kinds {unseen} were not seen in fit, so they use the fit to all kinds.")
        return calibrated

    def _fit_copy(self, scores: Floats, labels: Floats, whose: str) -> YesNoCalibrator:
        """Fit a copy, and say in any warning which kind it is about."""
        fitted = copy.deepcopy(self.calibrator)
        with caught_warnings() as messages:
            fitted.fit(scores, labels)
        for message in messages:
            warn(f"{whose}: {message}")
        return fitted


def _two_columns(table: Any) -> tuple[ArrayLike, ArrayLike]:
    """Return the scores and the kinds. The kinds come second, unless the first is named so."""
    cells = np.asarray(table, dtype=object)
    if cells.shape[1:] != (2,):
        raise ValueError("Give each row's kind: as kind=, or as the second of two columns in p.")
    first, second = cells.T
    return (
        (second, first) if list(getattr(table, "columns", []))[:1] == ["kind"] else (first, second)
    )
