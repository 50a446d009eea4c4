"""Turn cells into answers, as a reading says. Bad rows are marked on the way."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from calib_helpers._validation import Floats, Integers
from calib_helpers.readers.answers import BLANK, NO_YES, Answers
from calib_helpers.readers.cells import NO_ANSWER, NO_SCENARIO, Cells, as_choice
from calib_helpers.readers.reading import ROUNDING, SCALES, SENTINEL, Reading

MOST_SHARES = 10_000_000
NOT_YES_NO = "is not yes/no, true/false or 1/0"


def what_was_said(cells: Cells, reading: Reading) -> Answers:
    """Return the model's answer and its belief in every row of a table."""
    if reading.options:
        return _among_options(cells, reading)
    (p, z), name = scores(cells, reading), reading.answer
    if reading.event == "right" and name:
        words = cells.words(name, as_choice).mask(cells.is_blank(name, NO_ANSWER))
        return Answers.of("right", p, z, *pd.factorize(words, sort=True))
    if reading.event == "right":
        return Answers.of("right", p, z, np.zeros(len(p), np.intp), ())
    answer = np.nan_to_num(cells.yes_no(name, reading) if name else z > 0, nan=BLANK)
    if reading.meaning == "confidence":
        cells.reject(answer == BLANK, f"{name!r} is not yes or no", name)
        p, z = np.where(answer == 1, p, 1 - p), np.where(answer == 1, z, -z)
    return Answers.of("yes", p, z, answer.astype(np.intp), NO_YES)


def scores(cells: Cells, reading: Reading) -> tuple[Floats, Floats]:
    """Return one column of scores, or those of yes and no, as probabilities and as logits."""
    x = [_in_range(cells, name, reading) for name in reading.prob]
    if len(x) == 1 and reading.scale != "logit":
        p = np.exp(x[0]) if reading.scale == "logprob" else x[0]
        return p, special.logit(p)
    with np.errstate(invalid="ignore"):
        z = x[0] if len(x) == 1 else _logs(x[0], reading) - _logs(x[1], reading)
    cells.reject(np.isnan(z), "neither yes nor no has any probability")
    return special.expit(z), z


def _among_options(cells: Cells, reading: Reading) -> Answers:
    if len(cells.frame) * len(reading.options) > MOST_SHARES:
        raise ValueError(f"The limit is {MOST_SHARES:,} options in all the rows together.")
    logs = _logs(np.column_stack([_in_range(cells, n, reading) for n in reading.prob]), reading)
    n_blank = np.isnan(logs).sum(axis=1)
    if n_blank.any() and not n_blank.all() and reading.scale != "logit":
        # Where whole rows add up to 1, a blank that stands for more than the least is a lost value.
        rest, least = 1 - np.nansum(np.exp(logs), axis=1), np.exp(np.fmin.reduce(logs, axis=1))
        is_lost = (n_blank > 0) & (rest > n_blank * least + 0.05)
        if (rest[n_blank == 0] < 0.02).mean() > 0.95:
            cells.reject(is_lost, "a likely option has no probability")
    answer = None
    if name := reading.answer:
        answer = places(cells, name, reading.options)
        cells.reject((answer == BLANK) & ~cells.is_blank(name), f"{name!r} is not an option", name)
    said = Answers.of_options(reading.options, logs, answer)
    cells.reject(np.isnan(said.z), "no option has any probability")
    return said


def places(cells: Cells, name: str, options: tuple[str, ...]) -> Integers:
    """Return the place among the options of each cell, or ``BLANK``."""
    choices = pd.Index([*map(as_choice, options)], dtype=object)
    return choices.get_indexer(pd.Index(cells.words(name, as_choice)))


def _in_range(cells: Cells, name: str, reading: Reading) -> Floats:
    """Return a column as probabilities or as logs, with NaN for a cell that cannot be used."""
    words, low, high = SCALES[str(reading.scale)]
    x = cells.numbers(name, whole=high if low == 0 else np.nan)
    is_text, is_unlisted = np.isnan(x), np.isfinite(x) & (x <= SENTINEL)
    is_outside = (x < low - ROUNDING) | (x > high + ROUNDING) | is_unlisted
    if reading.options:  # an option may be outside the top k, or not among a question's own
        is_text[is_text] = ~Cells("", cells.frame.loc[is_text, [name]]).is_blank(name)
    cells.reject(is_text, f"{name!r} is empty or not a number", name)
    is_bad = is_outside & ~is_unlisted if reading.options else is_outside
    cells.reject(is_bad, f"{name!r} is out of range for {words}", name)
    return np.where(is_outside, np.nan, np.clip(x, low, high) / (high if low == 0 else 1))


def _logs(x: Floats, reading: Reading) -> Floats:
    with np.errstate(divide="ignore"):
        return x if reading.scale in ("logit", "logprob") else np.log(x)


def with_truth(cells: Cells, reading: Reading, said: Answers, labels_are: str) -> Answers:
    """Add each row's kind, scenario and label. Tables and servers' replies both come this way."""
    said, are_needed = replace(said, reading=reading), labels_are == "needed"
    names = groups(cells, reading)
    if reading.kind:
        kind, kinds = pd.factorize(names["kind"], sort=True)
        said = replace(said, kind=kind, kinds=tuple(kinds))
    if reading.scenario:
        said = replace(said, scenario=pd.factorize(names["scenario"], sort=True)[0])
    if not (name := reading.correct or reading.label):
        return said
    if reading.compares_answers:
        truth = places(cells, name, said.options)
        is_right = truth == said.answer
        if not reading.options and cells.is_yes_no(name, reading):  # then yes is 1, and true
            is_right |= cells.yes_no(name, reading) == cells.yes_no(str(reading.answer), reading)
        label = np.where(said.has_answer, is_right, np.nan)
        is_unknown, reason = cells.is_blank(name, NO_ANSWER), "is empty"
        if reading.options:
            said, is_unknown, reason = replace(said, truth=truth), truth < 0, "is not an option"
    else:
        label = cells.yes_no(name, reading)
        is_unknown, reason = np.isnan(label), NOT_YES_NO
        if reading.correct and reading.event == "yes":
            label = np.where(said.has_answer, label == said.answer, np.nan)
    cells.reject(is_unknown & (are_needed | ~cells.is_blank(name)), f"{name!r} {reason}", name)
    cells.reject(np.isnan(label) & are_needed, f"{reading.answer!r} holds no answer")
    return replace(said, label=np.where(is_unknown, np.nan, label))


def groups(cells: Cells, reading: Reading) -> dict[str, Any]:
    """Return the name of each row's kind and scenario, where the reading has them."""
    found = {}
    if reading.kind:
        found["kind"] = cells.words(reading.kind).replace("", "(none)").to_numpy()
    if reading.scenario:
        is_alone = cells.is_blank(reading.scenario, NO_SCENARIO)
        found["scenario"] = cells.words(reading.scenario).to_numpy(copy=True)
        numbers = cells.rows if cells.rows.is_unique else cells.frame.index
        found["scenario"][is_alone] = [f"row {row}" for row in numbers[is_alone]]
    return found
