"""Take in whatever a learner hands over, and put numbers into words."""

import contextlib
import copy
import io
import re
import warnings
from collections.abc import Callable, Iterator, ValuesView
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers._validation import Floats

NOT_ATTEMPTED = "Not attempted yet. Replace the ... with your answer and run the cell again."
RIGHT = "Right!"
NOT_YET = "Not yet."
LIKELY_SLIP = "Not yet. A likely slip:"
PERCENTAGE = "That looks like a percentage. Give it as a share of 1, so 0.25 for 25%."
SAME_WORD = {"true": "yes", "1": "yes", "1.0": "yes", "false": "no", "0": "no", "0.0": "no"}


class Unmarkable(Exception):
    """The answer cannot be compared with anything. The message says why, to the learner."""


class Blank(Unmarkable):
    """The answer is still the stub."""


def feedback(mark: Callable[[Any], str], answer: Any, *, is_function: bool) -> str:
    """Return ``mark(answer)``, or the reason why there is none. A function is made safe to call."""
    if answer is None or answer is ...:
        return NOT_ATTEMPTED
    if is_function and not callable(answer):
        return f"{NOT_YET} Pass the function itself, without calling it."
    if callable(answer) and not is_function:
        return f"{NOT_YET} That is a function, and we want its result. Are the brackets missing?"
    try:
        # A function is called many times over, and would print and warn as often.
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            return mark(_guarded(answer) if is_function else _listed(answer))
    except Blank:
        return NOT_ATTEMPTED
    except Unmarkable as error:
        reason = str(error)
    except Exception as error:  # an answer of a shape that no one foresaw is still no crash
        reason = f"That could not be marked ({type(error).__name__}: {error})."
    # The reason may quote someone else's error message, with all its digits.
    return f"{NOT_YET} " + re.sub(r"\d+\.\d{7,}", lambda long: show(float(long[0])), reason)


def _listed(answer: Any) -> Any:
    """A generator can be read only once, and a judge may look at an answer again."""
    return list(answer) if isinstance(answer, Iterator | ValuesView) else answer


def _guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            result = _listed(function(*copy.deepcopy(arguments)))  # it may change them in place
        except (Exception, SystemExit) as error:
            if type(error) is NameError and error.name:
                raise Unmarkable(
                    f"Your function uses `{error.name}`, which is not defined. If that name is "
                    "the lesson's, run the cells above. If it is yours, check its spelling."
                ) from error
            raised = f"{type(error).__name__}: {error}"
            raise Unmarkable(f"Given {show(*arguments)}, your function raised {raised}") from error
        if result is ...:
            raise Blank
        if result is None:
            raise Unmarkable(
                f"Given {show(*arguments)}, your function returned nothing. Is a `return` missing?"
            )
        return result

    return call


def numbers(answer: Any, count: int | None = None) -> Floats:
    """Return a number, list, array, Series or one-column table as floats, without spare axes."""
    if isinstance(answer, str) and answer.strip().endswith("%"):
        raise Unmarkable(PERCENTAGE)
    answer = _listed(answer)
    if answer is ... or (isinstance(answer, list | tuple) and any(x is ... for x in answer)):
        raise Blank
    try:
        values = np.squeeze(np.asarray(answer, dtype=float))
    except (TypeError, ValueError, OverflowError):
        raise Unmarkable(f"We want numbers, and got {show(answer)}.") from None
    if count is not None and (values.size != count or values.ndim > 1):
        wanted = "one number" if count == 1 else f"{count:,} numbers"
        got = f"{values.size:,}" if values.ndim < 2 else f"a table of shape {values.shape}"
        raise Unmarkable(f"We want {wanted}, and got {got}.")
    return values


def _in_row_order(answer: Any) -> Any:
    """Undo a ``groupby`` and ``concat``, which shuffle the rows but keep their numbers."""
    is_pandas = isinstance(answer, pd.Series | pd.DataFrame)
    if is_pandas and set(answer.index) == set(range(len(answer))):
        return answer.sort_index()
    return _listed(answer)


def probabilities(answer: Any, count: int) -> Floats:
    """Return ``count`` numbers between 0 and 1, one for each row of a problem's table."""
    values = numbers(_in_row_order(answer), count)
    if np.isnan(values).any():
        raise Unmarkable("That holds a missing value (NaN).")
    if (outside := values[(values < 0) | (values > 1)]).size:
        raise Unmarkable(
            f"A probability lies between 0 and 1, and {show(outside[0])} does not. "
            "Are those logits, odds or percentages?"
        )
    return values


def word(answer: Any) -> str:
    """Return a word without its letter case, spaces and hyphens. True and 1 are "yes"."""
    text = re.sub(r"(?<=[a-z])[\s_-]+", "", str(answer).strip().lower())
    return SAME_WORD.get(text, text)


def choices(answer: Any, count: int, allowed: tuple[str, ...], what: str = "one of") -> np.ndarray:
    """Return ``count`` of the ``allowed`` words, one for each row of a problem's table."""
    cells = np.asarray(_in_row_order(answer), dtype=object).ravel()
    spelled = {word(each): each for each in allowed}
    words = [spelled.get(word(cell)) for cell in cells]
    if None in words:
        other, listed = cells[words.index(None)], _show(allowed)[1:-1]
        raise Unmarkable(f"We want {what} {listed}, and got {show(other)}.")
    if len(cells) != count:
        raise Unmarkable(f"We want {count:,} answers, and got {len(cells):,}.")
    return np.array(words, dtype=str)


def selection(answer: Any, allowed: tuple[str, ...]) -> set[str]:
    """Return the ``allowed`` names that are listed, or are True in a Series or a dict."""
    answer = pd.Series(answer) if isinstance(answer, dict) else answer
    if isinstance(answer, pd.Series) and answer.dtype == bool:
        answer = answer.index[answer]
    names = re.split(r"\s*,\s*", answer) if isinstance(answer, str) else list(answer)
    return set(choices(names, len(names), allowed, "names from").tolist())


def decisions(answer: Any, count: int, *, yes: str = "", no: str = "") -> Floats:
    """Return ``count`` decisions as 1 and 0. ``yes`` and ``no`` list the problem's own words."""
    yeses, noes = ("yes", *yes.split()), ("no", *no.split())
    words = choices(answer, count, yeses + noes, "decisions: True or False, 1 or 0, or one of")
    return np.isin(words, yeses).astype(float)


def show(*values: Any) -> str:
    """Return values as short text, with no float noise."""
    return ", ".join(map(_show, values))


def _show(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        short = {name: value[name] for name in value} if value.size <= 24 else None
        return _show(short) if short else f"a table of {len(value):,} rows"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_show(item)}" for key, item in value.items()) + "}"
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{show(*value[:8])}{f', ... {len(value):,} in all' if len(value) > 8 else ''}]"
    if isinstance(value, float):
        return f"{round(value, 4) + 0:.10g}"
    return repr(value)[:60] if isinstance(value, str) else str(value)[:60]
