"""Turn what callers pass into clean arrays, or say what is wrong with it."""

import inspect
import warnings
from collections.abc import Collection, Iterator, Sized
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]


class CalibrationWarning(UserWarning):
    """A fit was possible, but its result should not be trusted as it stands."""


def warn(message: str) -> None:
    """Warn at the caller's own line, not at one inside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("calib_helpers."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CalibrationWarning, stacklevel=level)


@contextmanager
def caught_warnings() -> Iterator[list[str]]:
    """Keep back the warnings of a ``with`` block; afterwards the list holds each message once."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CalibrationWarning)
        yield messages
    messages += dict.fromkeys(str(warning.message) for warning in caught)


def choose(name: str, value: object, options: Collection[object]) -> None:
    """Refuse a value that is not one of the options."""
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(map(str, options))}; not {value!r}.")


def refuse_first(bad: NDArray[np.bool_], values: Floats, name: str, reason: str) -> None:
    """Raise for the first value marked bad, if there is one."""
    if bad.any():
        index = np.unravel_index(bad.argmax(), bad.shape)
        where = f" at position {', '.join(map(str, index))}" if index else ""
        raise ValueError(f"{name} is {float(values[index])!r}{where}: {reason}")


def as_numbers(values: ArrayLike, name: str) -> Floats:
    """Convert to float64, of any shape, with nothing missing."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only numbers{_first_non_number(values)}.") from error
    refuse_first(np.isnan(array), array, name, "a missing value. Drop or fill such rows first.")
    return array


def _first_non_number(values: Any) -> str:
    for position, value in enumerate(np.asarray(values, dtype=object).ravel()):
        try:
            float(value)
        except (TypeError, ValueError):
            return f", but position {position} holds {value!r}"
    return ""


def as_logits(values: ArrayLike, name: str) -> Floats:
    """Convert to finite logits, of any shape."""
    array = as_numbers(values, name)
    refuse_first(np.isinf(array), array, name, "logits must be finite.")
    return array


def as_probabilities(values: ArrayLike, name: str) -> Floats:
    """Convert to probabilities, of any shape."""
    array = as_numbers(values, name)
    if array.size and not 0 <= array.min() <= array.max() <= 1:
        reason = "probabilities lie between 0 and 1."
        if array.max() <= 0:
            reason += " If these are log-probabilities, apply exp; if logits, sigmoid."
        elif array.min() < 0:
            reason += " If these are logits, apply sigmoid first."
        elif 2 <= array.max() <= 100:
            reason += " If these are percentages, divide by 100."
        refuse_first((array < 0) | (array > 1), array, name, reason)
    return array


def as_vector(array: NDArray[Any]) -> NDArray[Any]:
    """Flatten a table of one column, which is how scikit-learn hands over a single feature."""
    return array[:, 0] if array.shape[1:] == (1,) else array


def as_column(values: ArrayLike, name: str) -> Floats:
    """Convert to one number per row, with at least one row."""
    if getattr(values, "dtype", None) == np.float16:
        values = np.asarray(values).astype(str)  # or 0.6 would be 0.6001, and in the next bin
    array = as_vector(as_numbers(values, name))
    if array.ndim != 1:
        raise ValueError(
            f"{name} must hold one number per row, but has shape {array.shape}. "
            "From predict_proba, pass the column for yes: [:, 1]."
        )
    if array.size == 0:
        raise ValueError(f"{name} has no rows.")
    return array


def labelled_scores(
    labels: ArrayLike, scores: ArrayLike, label_name: str, score_name: str
) -> tuple[Floats, Floats]:
    """Convert 0/1 labels and the scores that go with them."""
    y, x = as_column(labels, label_name), as_column(scores, score_name)
    same_length(**{label_name: y, score_name: x})
    not_binary = (y != 0) & (y != 1)
    if not_binary.any():
        reason = "labels are 1 for yes and 0 for no."
        if np.isin(x, (0, 1)).all():
            reason += f" {score_name} holds only 0 and 1: are the arguments swapped?"
        refuse_first(not_binary, y, label_name, reason)
    return y, x


def labelled_probabilities(
    y_true: ArrayLike, y_prob: ArrayLike, name: str = "y_prob"
) -> tuple[Floats, Floats]:
    """Convert the two arguments that every metric takes."""
    y, p = labelled_scores(y_true, y_prob, "y_true", name)
    return y, as_probabilities(p, name)


def as_groups(values: ArrayLike, name: str, n_rows: int) -> tuple[list[str], Integers]:
    """Return the sorted names of the groups, as text, and each row's position among them."""
    column = as_vector(np.asarray(values, dtype=object))
    if column.ndim != 1:
        raise ValueError(f"{name} must hold one value per row, but has shape {column.shape}.")
    if len(column) != n_rows:
        raise ValueError(f"The lengths differ: {name} has {len(column)} rows, not {n_rows}.")
    # Not an array of text, which would make every name as wide as the longest.
    texts = list(map(str, column))
    code_of = {text: code for code, text in enumerate(sorted(set(texts)))}
    if missing := {"None", "nan", "<NA>", "NaT"} & code_of.keys():
        for position, text in enumerate(texts):
            if text in missing and not isinstance(column[position], str):
                raise ValueError(f"{name} is missing at position {position}.")
    return list(code_of), np.fromiter(map(code_of.__getitem__, texts), np.intp, n_rows)


def scenario_codes(scenario: ArrayLike | None, n_rows: int, fewest: int = 2) -> Integers:
    """Number the scenarios from 0. Without any, each row is a scenario of its own."""
    codes = np.arange(n_rows) if scenario is None else as_groups(scenario, "scenario", n_rows)[1]
    if codes.max() + 1 < fewest:
        raise ValueError("An interval needs at least two scenarios, and there is only one.")
    return codes


def same_length(**columns: Sized) -> None:
    """Refuse columns of unequal length."""
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column)} rows" for name, column in columns.items())
        raise ValueError(f"The lengths differ: {lengths}.")


def several_classes(labels: Floats | Integers, name: str, advice: str = "") -> None:
    """Refuse labels that are all the same."""
    if labels.min() == labels.max():
        message = f"{name} holds one class only: every label is {labels[0]:.0f}. {advice}"
        raise ValueError(message.rstrip())


def positive_integer(value: int, name: str) -> None:
    """Refuse a count that is not a whole number of 1 or more."""
    if not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{name} must be a whole number of 1 or more, not {value!r}.")


def share(value: float, name: str) -> None:
    """Refuse anything but a number strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < value < 1:
        raise ValueError(
            f"{name} must be a share strictly between 0 and 1, such as 0.95; not {value!r}."
        )
