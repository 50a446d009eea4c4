"""A fitted fix that can be saved as JSON, loaded, and applied to new rows."""

from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from calib_helpers._formats.calibrator import read_calibrator, write_calibrator
from calib_helpers._formats.files import Json
from calib_helpers._kinds import plain_name
from calib_helpers._options import option
from calib_helpers._validation import Floats, Integers, as_column, as_groups, as_probabilities
from calib_helpers.intervals import Mean
from calib_helpers.readers.table import event_of
from calib_helpers.report.baseline import Baseline, Rows
from calib_helpers.report.fixes import Fix, predict, unfitted
from calib_helpers.report.promise import Promise, confidence_of
from calib_helpers.scaling.per_kind import PerKindScaling

EVENTS = {"yes": "P(yes)", "right": "the confidence in an answer"}
FITTED = {
    "leave_alone": (),
    "temperature": ("temperature",),
    "platt": ("slope", "intercept"),
    "isotonic": ("logits", "probabilities"),
}


@dataclass(frozen=True)
class Calibrator:
    """The recommended fix, fitted on all rows. Get one from a report or ``load_calibrator``.

    Attributes
    ----------
    method : {"leave_alone", "temperature", "platt", "isotonic", "per_kind"}
    fix : calibrator or None
        The fitted ``PlattScaling`` or the like, which takes logits.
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
        If a precision was asked for: ``precision``, ``confidence``, the ``threshold`` on the raw
        confidence (None if there is none), ``share_accepted`` and ``share_right``.
    baseline : Baseline or None
        A summary of its rows, for :func:`check_drift`.
    """

    method: str
    fix: Fix
    event: str
    base_rate: float
    n_rows: int
    logit_limit: float
    note: str = ""
    reading: Json | None = None
    promise: Promise | None = None
    baseline: Baseline | None = field(default=None, repr=False)

    def predict(self, table: pd.DataFrame) -> Floats:
        """Return the calibrated probability for each row of a table from a reader or a loader."""
        p, z = self._scores(table)
        if self.method == "per_kind" and "kind" not in table:
            raise ValueError("This calibrator has a fit for each kind, so it needs a kind column.")
        if self.fix is None:
            return p
        return predict(self.fix, z, kinds_of(table) if self.method == "per_kind" else z[:0])

    def accepts(self, table: pd.DataFrame) -> NDArray[np.bool_]:
        """Return, for each row, whether its answer is covered by the promise. A sure no can be."""
        if self.promise is None:
            raise ValueError(
                f"This calibrator makes no promise. Fit it with {option('precision')}."
            )
        return self.promise.accepts(confidence_of(self._scores(table)[0], self.event))

    def save(self, path: str | PathLike[str], *, note: str | None = None) -> None:
        """Write it as JSON. In ``note``, say which model and prompt it is for."""
        plain = {
            "fix": _numbers(self.method, self.fix),
            "note": note or self.note,
            "promise": self.promise and asdict(self.promise),
            "baseline": self.baseline and asdict(self.baseline),
        }
        write_calibrator(Path(path), vars(self) | plain)

    def _scores(self, table: pd.DataFrame) -> tuple[Floats, Floats]:
        """Return the raw probabilities and their clipped logits, if they are of our event."""
        p, z = probabilities_and_logits(table)
        if (event := event_of(table, default=self.event)) != self.event:
            remedy = "Give these rows" if self.event == "yes" else "Fit it again, on rows with"
            raise ValueError(
                f"This calibrator is for {EVENTS[self.event]}, and these rows hold "
                f"{EVENTS[event]}. {remedy} the model's yes or no, in a column named answer."
            )
        return p, np.clip(z, -self.logit_limit, self.logit_limit)

    def _rows(self, table: pd.DataFrame, y: Floats | None) -> Rows:
        kinds = kinds_of(table) if "kind" in table else None
        return Rows(self._scores(table)[1], self.predict(table), scenarios_of(table), y, kinds)


def load_calibrator(path: str | PathLike[str]) -> Calibrator:
    """Return a calibrator that ``save`` or ``calib report --save`` wrote."""
    fields = read_calibrator(Path(path))
    fields["fix"] = _restored(fields["method"], fields["fix"])
    if promise := fields["promise"]:
        fields["promise"] = Promise(**promise)
    if baseline := fields["baseline"]:
        measures = {
            test: {part: Mean(**mean) for part, mean in parts.items()}
            for test, parts in baseline["measures"].items()
        }
        fields["baseline"] = Baseline(**baseline | {"measures": measures})
    return Calibrator(**fields)


def probabilities_and_logits(table: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return the column ``p`` and its logits: from ``z``, which does not saturate, if it agrees."""
    if not isinstance(table, pd.DataFrame) or "p" not in table:
        raise ValueError('Pass a table with the column "p", such as read_table returns.')
    p = as_probabilities(as_column(table["p"], "p"), "p")
    if "z" in table and pd.api.types.is_float_dtype(table["z"]):
        z = table["z"].to_numpy(dtype=np.float64)
        if np.allclose(special.expit(z), p):
            return p, z
    return p, special.logit(p)


def kinds_of(table: pd.DataFrame) -> np.ndarray:
    """Return each row's kind, in the form in which kinds are compared."""
    if "kind" not in table:
        return np.full(len(table), "all", dtype=object)
    spellings, codes = as_groups(table["kind"], "kind", len(table))
    return np.array([plain_name(spelling) for spelling in spellings], dtype=object)[codes]


def scenarios_of(table: pd.DataFrame) -> Integers:
    """Number the scenarios. Without any, each row is one."""
    if "scenario" not in table:
        return np.arange(len(table))
    return as_groups(table["scenario"], "scenario", len(table))[1]


def _numbers(method: str, fix: Fix) -> Json:
    if isinstance(fix, PerKindScaling):
        kinds = {kind: _numbers("platt", own) for kind, own in fix.calibrators_.items()}
        pooled = _numbers("platt", fix.pooled_)
        return {"kinds": kinds, "pooled": pooled, "small_kinds": fix.small_kinds_}
    return {name: np.asarray(getattr(fix, f"{name}_")).tolist() for name in FITTED[method]}


def _restored(method: str, numbers: Json) -> Any:
    fix = unfitted(method)
    if isinstance(fix, PerKindScaling):
        fix.calibrators_ = {kind: _restored("platt", own) for kind, own in numbers["kinds"].items()}
        fix.pooled_ = _restored("platt", numbers["pooled"])
        fix.small_kinds_ = list(numbers["small_kinds"])
    for name in FITTED.get(method, ()):
        setattr(fix, f"{name}_", np.asarray(numbers[name], dtype=np.float64)[()])
    return fix
