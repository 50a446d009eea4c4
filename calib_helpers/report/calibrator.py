"""A fitted fix that can be saved as JSON, loaded, and applied to new rows."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import asdict, replace
from numpy.typing import NDArray

from calib_helpers._formats.calibrator import Saved, read_calibrator, write_calibrator
from calib_helpers._options import option
from calib_helpers._validation import Floats
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.reading import EVENTS
from calib_helpers.readers.table import as_answers
from calib_helpers.report import fixes, threshold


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
        return fixes.as_scaling(self)

    def predict(self, table: pd.DataFrame | Answers) -> Floats:
        """Return the calibrated probability for each row of a table from a reader or a loader."""
        return fixes.predict(self, self.answers_in(table))

    def predict_options(self, table: pd.DataFrame | Answers) -> pd.DataFrame:
        """Return the calibrated probability of each option, for rows that have one for each."""
        answers, index = self.answers_in(table), getattr(table, "index", None)
        return pd.DataFrame(fixes.predict_options(self, answers), index, [*answers.options])

    def accepts(self, table: pd.DataFrame | Answers) -> NDArray[np.bool_]:
        """Return, for each row, whether its answer is covered by the promise. A sure no can be."""
        if self.promise is None:
            raise ValueError(
                f"This calibrator makes no promise. Fit it with {option('precision')}."
            )
        return threshold.accepts(self.promise, self, self.answers_in(table))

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
    """Return a calibrator that ``save`` or ``calib report --save`` wrote."""
    return Calibrator(**asdict(read_calibrator(Path(path))))
