"""A table as it was found: its columns by their usual names, as words or as numbers."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from calib_helpers._kinds import narrow, plain_name, vocabulary
from calib_helpers._options import option
from calib_helpers._validation import Floats
from calib_helpers.readers.reading import NONE, Reading
from calib_helpers.readers.unpack import check_shape

NO_ANSWER = ("", "n/a", "#n/a", "nan", "null", "(blank)")
MISSING = (*NO_ANSWER, "?", "-", "--", "na", "n.a", "none")  # as answers, these may name a class
NO_SCENARIO = (*MISSING, "unknown")
TIES = ("tie", "draw", "both", "neither", "tie (bothbad)")  # among labels or a judge's answers
RIGHT_WRONG = {"right": 1, "correct": 1, "c": 1, "wrong": 0, "incorrect": 0, "i": 0}
MEASURES = ("p", "prob", "probability", "logit", "logprob", "percent", "pct")


@lru_cache(maxsize=10_000)
def key_of(name: object) -> str:
    """Reduce a column's name to what matters: "P(Yes) " and "p_yes" are one name."""
    return re.sub(r"[\W_]+", "", narrow(str(name)).casefold().replace("%", "percent"))


def _keys(names: str, units: Collection[str] = ("",)) -> frozenset[str]:
    return frozenset(key_of(name) + unit for name in names.split() for unit in units)


def about(*words: str) -> frozenset[str]:
    """Return names such as p_yes, yes_prob and logit_yes."""
    return _keys(" ".join(f"{m}{w} {w}{m}" for w in map(key_of, words) for m in MEASURES), UNITS)


UNITS = ("", "percent", "pct")
P_YES = about("yes") | _keys("y_prob", UNITS)
P_TRUE = about("true")  # P(yes) to some; to others, a model's belief that its own answer is true
P_NO = about("no", "false")
CONFIDENCE = _keys("confidence conf certainty model_confidence", UNITS)
UNSPECIFIC = _keys("p prob probability score z logit log_odds logprob percent", UNITS)
IDS = _keys(
    "id uid uuid custom_id qid question_id problem_id prompt_id query_id doc_id item_id sample_id "
    "example_id instance_id"
)
QUESTIONS = _keys("question prompt input text query")
ROLES = {
    "prob": P_YES | P_TRUE | CONFIDENCE | UNSPECIFIC,
    "label": _keys(
        "label y y_true truth true_label true_answer ground_truth gold gold_label target actual "
        "expected expected_answer correct_answer outcome"
    ),
    "correct": _keys("correct is_correct right was_right was_correct"),
    "answer": _keys("prediction predicted pred pred_label predicted_label y_pred model_answer"),
    "kind": _keys("kind category question_kind question_type"),
    "scenario": _keys("scenario scenario_id"),
}
ABOUT_A_ROW = ROLES["label"] | ROLES["correct"] | ROLES["kind"] | ROLES["scenario"]
KNOWN = frozenset.union(*ROLES.values(), P_NO, IDS, {"answer"})


class Cells:
    """A table's cells, the first problem with each bad row, and notes for the account.

    Rows are counted from 0. ``rows`` is what their owner calls them: their numbers in the file, or
    a DataFrame's index.
    """

    encoding = ""
    reading = Reading()  # once it is settled

    def __init__(self, name: str, frame: pd.DataFrame) -> None:
        self.name, self.rows, self.frame = name, frame.index, frame.reset_index(drop=True)
        self.problems: dict[int, str] = {}
        self.notes: list[str] = []
        self.strays = max(2, len(frame) // 100)  # how many odd cells typing errors might explain
        self._words: dict[object, pd.Series[Any]] = {}
        self._numbers: dict[str, tuple[Floats, Any]] = {}

    def named(self, keys: Collection[str]) -> list[str]:
        """Return the columns that have one of these names."""
        return [n for n in self.frame.columns if key_of(re.sub(r" \(\d+\)$", "", n)) in keys]

    def matching(self, given: str) -> list[str]:
        """Return the columns that a name could mean. A dotted name finds a nested value."""
        if found := [given] if given in self.frame else self.named([key_of(given)]):
            return found
        outer, _, key = given.rpartition(".")
        holders = self.matching(outer) if outer else []
        return self.nested_in(holders[0], key) if holders else []

    def nested_in(self, name: str, only: str | None = None) -> list[str]:
        """Give the values that are nested in a column, or only one, columns of their own."""
        column = self.frame.get(name, pd.Series())
        if np.isfinite([number_of(text_of(cell)) for cell in column[:100]]).any():
            return []
        parts = ({k: x for k, x in parts_of(cell).items() if only in (None, k)} for cell in column)
        inner = frame_of(enumerate(parts)).add_prefix(f"{name}.")
        self.frame = self.frame.join(inner.loc[:, ~inner.columns.isin(self.frame.columns)])
        return list(inner.columns)

    def find(self, role: str, given: str | None) -> str | None:
        """Return the column that the user named, or else the one whose name suits the role."""
        found = self.matching(given) if given else self.named(ROLES[role])
        if len(found) > 1:
            raise ValueError(
                f"Any of {found} could be the {role} column. Say which with {option(role)}."
            )
        if given and not found and given != NONE:
            raise ValueError(f"There is no column {given!r} for {option(role)}. {self.listing()}")
        return found[0] if found else None

    def listing(self) -> str:
        """Return a sentence that lists the columns, nested ones by their dotted names."""
        names = pd.json_normalize([dict(self.frame.iloc[0, :30])], max_level=4).columns
        return f"The columns of {self.name} are {[name[:60] for name in names[:40]]}."

    def texts(self, name: str) -> "pd.Series[Any]":
        """Return a column as stripped text."""
        return pd.Series([*map(text_of, self.frame[name].tolist())], dtype=object)

    def words(self, name: str, form: Callable[[str], str] = plain_name) -> "pd.Series[Any]":
        """Return a column in the form in which names are compared."""
        if (name, form) not in self._words:
            codes, texts = pd.factorize(self.texts(name))
            words = np.array([*map(form, texts)], dtype=object)[codes]
            self._words[name, form] = pd.Series(words, dtype=object)
        return self._words[name, form]

    def is_blank(self, name: str, blanks: Collection[str] = MISSING) -> NDArray[np.bool_]:
        """Return which cells of a column are empty, or say "n/a" or the like."""
        return self.words(name).isin(blanks).to_numpy()

    def counts(self, name: str | None) -> "pd.Series[int]":
        """Return how often each word occurs, commonest first, but for blanks and ties."""
        words = self.words(name) if name else pd.Series()
        return words.value_counts().drop([*MISSING, *TIES], errors="ignore")

    def marks(self, name: str) -> Floats:
        """Return 1 for right, 0 for wrong and NaN for anything else."""
        words = self.words(name)
        return words.map(vocabulary(words.unique()) | RIGHT_WRONG).to_numpy(dtype=float)

    def yes_no(self, name: str, reading: Reading) -> Floats:
        """Return 1 for yes, 0 for no and NaN for anything else. A mark of right is a yes."""
        words = self.words(name)
        sides = vocabulary(words.unique(), reading.positive, reading.negative)
        return self.marks(name) if name == reading.correct else words.map(sides).to_numpy(float)

    def other_words(self, name: str | None, reading: Reading) -> "pd.Series[int]":
        """Return the counts of the words that are neither yes nor no."""
        sides = self.words(name)[~np.isnan(self.yes_no(name, reading))].unique() if name else []
        return self.counts(name).drop(sides, errors="ignore")

    def is_yes_no(self, name: str | None, reading: Reading) -> bool:
        """Return whether a column is mostly yeses and noes, and not the classes 0, 1, 2, ..."""
        others = self.other_words(name, reading)
        numbered = others[np.isfinite([*map(number_of, others.index)])].sum()
        is_mostly = others.sum() <= self.counts(name).sum() / 2
        return bool(name and is_mostly and numbered <= self.strays)

    def numbers(self, name: str, whole: float = 1) -> Floats:
        """Return a column's numbers, NaN where there is none. "90%" is that share of ``whole``."""
        if name not in self._numbers:
            self._numbers[name] = _as_numbers(self.frame[name])
        x, has_sign = self._numbers[name]
        return np.where(has_sign, x * whole / 100, x)

    def reject(self, bad: Any, reason: str, column: str | None = None) -> None:
        """Mark the rows where ``bad`` is true, quoting their value in ``column``."""
        rows = np.flatnonzero(bad)
        values = self.frame[column].take(rows).tolist() if column else [""] * len(rows)
        for row, text in zip(rows.tolist(), map(text_of, values), strict=True):
            self.problems.setdefault(row, f"{reason}: {text[:40]!r}" if text else reason)

    def is_usable(self) -> NDArray[np.bool_]:
        """Return, for each row, whether it has no problem so far."""
        return ~self.frame.index.isin(list(self.problems))


def frame_of(records: Iterable[tuple[int, Any]], known: Collection[str] = KNOWN) -> pd.DataFrame:
    """Gather records into columns, one at a time, since all together may not fit in memory."""
    columns: dict[str, list[Any]] = {}
    spelling: dict[str, str] = {}
    numbers: list[int] = []
    for row, record in records:
        for key, value in record.items():
            # Of the names that we look for, "Label" in one row is "label" in another.
            usual = spelling.setdefault(key_of(key), key) if key_of(key) in known else key
            column = columns.setdefault(key if usual in record else usual, [])
            column += [None] * (len(numbers) - len(column)) + [value]
        numbers.append(row)
        check_shape(len(numbers), len(columns))
    series = {key: pd.Series(columns.pop(key), dtype=object) for key in [*columns]}
    return pd.DataFrame(series, range(len(numbers)), copy=False).set_axis(numbers)


def set_aside(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the frame with these columns renamed, as ``p_input`` and so on."""
    frame = frame.copy(deep=False)
    for name in filter(frame.__contains__, names):
        free = f"{name}_input"
        while free in frame:
            free += "_input"
        frame.columns = pd.Index([free if own == name else own for own in frame.columns])
    return frame


def as_choice(word: str) -> str:
    """Return the form in which an answer is compared with an option: "(a)" and "**a**" are "a"."""
    return re.sub(r"^[(\[*]*(\w+)[)\]*]+\.?$", r"\1", plain_name(word))


def text_of(value: Any) -> str:
    """Return a cell as stripped text. A spreadsheet's 7.0 is 7, and a missing value is empty."""
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value) is True:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def number_of(text: str) -> float:
    """Return the number, or NaN. No score reaches the thousands, so a comma is a decimal comma."""
    if text.endswith((")", "-")):  # as accountants write a negative number
        text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
    try:
        return float(text.strip("%").replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def _as_numbers(column: "pd.Series[Any]") -> tuple[Floats, Any]:
    if column.dtype == np.float32:  # by way of its text, 0.6 stays 0.6
        column = pd.Series(column.to_numpy().astype(str))
    if pd.api.types.infer_dtype(column) in ("string", "floating", "integer"):
        with suppress(ValueError, TypeError, OverflowError):  # a tidy column is read at once
            return column.to_numpy(dtype=float), False
    texts = [narrow(text_of(value)) for value in column.tolist()]
    return np.array([*map(number_of, texts)]), np.array(["%" in text for text in texts])


def parts_of(cell: Any) -> dict[str, Any]:
    """Return what a nested cell holds, by key or by place. A CSV has it written out as text."""
    if isinstance(cell, str) and cell.startswith("["):
        cell = [*map(number_of, cell.strip("[] ").replace(",", " ").split())]
    elif isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell if '"' in cell else cell.replace("'", '"'))
    if isinstance(cell, list | np.ndarray):
        return {str(place): part for place, part in enumerate(cell)}
    return cell if isinstance(cell, dict) else {}
