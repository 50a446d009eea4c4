"""Tables and text for reading results in a notebook."""

import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from calib_helpers._validation import CalibrationWarning
from calib_helpers.metrics import accuracy, brier, ece, log_loss
from calib_helpers.resampling import ece_noise_floor

__all__ = ["print_warnings", "scorecard", "show_question"]


def scorecard(y_true: ArrayLike, candidates: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Score several sets of probabilities on the same labels, rounded to three decimals.

    The ECE uses 15 uniform bins, and "noise floor" is the 95th percentile of what a perfectly
    calibrated model would score with the same probabilities.

    Examples
    --------
    >>> scorecard([1, 0], {"coin": [0.5, 0.5]})
          accuracy  ECE  noise floor  Brier  log loss
    coin       0.5  0.0          0.5   0.25     0.693
    """
    rows = {
        name: {
            "accuracy": accuracy(y_true, p),
            "ECE": ece(y_true, p),
            "noise floor": ece_noise_floor(p).p95,
            "Brier": brier(y_true, p),
            "log loss": log_loss(y_true, p),
        }
        for name, p in candidates.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").round(3)


def show_question(row: "pd.Series[Any]") -> None:
    """Print one row of a recording: the message, the question, the truth and the model's P(yes)."""
    if pd.notna(row.get("context")):
        for line in row["context"].splitlines():
            print(textwrap.fill(line, 80, initial_indent="| ", subsequent_indent="| "))
        print()
    print(f"Question: {row['question']}")
    if pd.notna(row.get("label")):
        print(f"Truth:    {'yes' if row['label'] else 'no'}")
    print(f"P(yes):   {row['p']:.3f}")


@contextmanager
def print_warnings() -> Iterator[None]:
    """Print the warnings raised in a ``with`` block as plain text, without file paths."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CalibrationWarning)
        yield
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(textwrap.fill(f"Warning: {message}", 90, subsequent_indent="    "))
