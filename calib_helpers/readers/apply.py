"""Turn cells into answers, as a reading says. Bad rows are marked on the way."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from calib_helpers._options import option
from calib_helpers._validation import Floats, Integers
from calib_helpers.readers.answers import BLANK, Answers
from calib_helpers.readers.cells import (
    ABOUT_A_ROW,
    IDS,
    MISSING,
    NO_ANSWER,
    ROLES,
    Cells,
    as_choice,
    key_of,
    set_aside,
)
from calib_helpers.readers.reading import SCALES, Reading, Request
from calib_helpers.readers.sources import open_cells

SENTINEL = -9999  # servers write this, or less, for "too unlikely to list"
ROUNDING = 1e-4  # how far past its range a probability may stray
MOST_SHARES = 10_000_000
NO_KIND = "(none)"
IN_WORDS = "yes/no, true/false or 1/0"


def what_was_said(cells: Cells, reading: Reading) -> Answers:
    """Return the model's answer and its belief in every row of a table."""
    if reading.options:
        return _among_options(cells, reading)
    p, z = scores(cells, reading)
    if reading.event == "right":
        said = replace(Answers.of_confidence(p), z=z)
        if reading.answer is None:
            return said
        words = cells.choices(reading.answer)
        answer, names = pd.factorize(words.mask(words.isin(NO_ANSWER)), sort=True)
        return replace(said, answer=answer, options=tuple(names))
    if reading.answer is None:
        return replace(Answers.of_yes_no(z), p=p)
    answer = np.nan_to_num(cells.yes_no(reading.answer, reading), nan=BLANK).astype(np.intp)
    if reading.meaning == "confidence":
        cells.reject(answer == BLANK, f"{reading.answer!r} is not yes or no", reading.answer)
        p, z = np.where(answer == 1, p, 1 - p), np.where(answer == 1, z, -z)
    return replace(Answers.of_yes_no(z, answer), p=p)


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
    if n_blank.any() and reading.scale != "logit":
        # Where whole rows add up to 1, a blank that stands for more than the least is a lost value.
        rest, least = 1 - np.nansum(np.exp(logs), axis=1), np.exp(np.fmin.reduce(logs, axis=1))
        if not n_blank.all() and (rest[n_blank == 0] < 0.02).mean() > 0.95:
            is_lost = (n_blank > 0) & (rest > n_blank * least + 0.05)
            cells.reject(is_lost, "a likely option has no probability")
    if n_short := np.count_nonzero(n_blank[cells.is_usable()]):
        cells.notes.append(
            f"{n_short:,} row(s) leave an option blank. It has no share in p, and a fix takes it "
            "to be less likely than those that are listed."
        )
    answer = None
    if name := reading.answer:
        answer = places(cells, name, reading.options)
        is_other = (answer == BLANK) & ~cells.words(name).isin(MISSING)
        cells.reject(is_other, f"{name!r} is not an option", name)
    said = Answers.of_options(reading.options, logs, answer)
    cells.reject(np.isnan(said.z), "no option has any probability")
    return said


def places(cells: Cells, name: str, options: tuple[str, ...]) -> Integers:
    """Return the place among the options of each cell, or ``BLANK``."""
    return pd.Index(map(as_choice, options), dtype=object).get_indexer(
        pd.Index(cells.choices(name))
    )


def out_of_range(cells: Cells, name: str, scale: str) -> NDArray[np.bool_]:
    """Return which of a column's numbers cannot be on this scale."""
    (x, signed), (_, low, high) = cells.numbers(name), SCALES[scale]
    highest = np.where(signed & (scale == "probability"), 100, high)
    return (x < low - ROUNDING) | (x > highest + ROUNDING) | ((x <= SENTINEL) & np.isfinite(x))


def _in_range(cells: Cells, name: str, reading: Reading) -> Floats:
    """Return a column as probabilities or as logs, with NaN for a cell that cannot be used."""
    (x, signed), (words, low, high) = cells.numbers(name), SCALES[str(reading.scale)]
    bad, is_text = out_of_range(cells, name, str(reading.scale)), np.isnan(x)
    if reading.options:  # an option may be outside the top k, or not among a question's own
        blanks = Cells("", cells.frame.loc[is_text, [name]]).words(name).isin(MISSING)
        is_text[is_text] = ~blanks.to_numpy()
    is_unlisted = (x <= SENTINEL) & bool(reading.options)
    cells.reject(is_text, f"{name!r} is empty or not a number", name)
    cells.reject(bad & ~is_unlisted, f"{name!r} is out of range for {words}", name)
    x = np.clip(np.where(signed & (high == 1), x / 100, x), low, high)
    return np.where(bad, np.nan, x / high if low == 0 else x)


def _logs(x: Floats, reading: Reading) -> Floats:
    with np.errstate(divide="ignore"):
        return x if reading.scale in ("logit", "logprob") else np.log(x)


def with_truth(cells: Cells, reading: Reading, said: Answers, request: Request) -> Answers:
    """Add each row's label, kind and scenario. Tables and servers' replies both come this way."""
    answers = replace(said, reading=reading)
    if name := reading.correct or reading.label:
        answers, is_unknown, reason = _with_labels(cells, name, reading, answers)
        if request.labels_are == "optional":
            is_unknown &= ~cells.words(name).isin(MISSING).to_numpy()
        cells.reject(is_unknown, f"{name!r} {reason}", name)
        if request.labels_are == "needed":
            cells.reject(~answers.has_label, f"{reading.answer!r} holds no answer", reading.answer)
    if reading.kind:
        kind, kinds = pd.factorize(cells.words(reading.kind).replace("", NO_KIND), sort=True)
        answers = replace(answers, kind=kind, kinds=tuple(kinds))
    if reading.scenario:
        cells.found["scenario"] = names = cells.words(reading.scenario).to_numpy(copy=True)
        is_alone = cells.words(reading.scenario).isin(MISSING).to_numpy()
        names[is_alone] = [f"row {row}" for row in cells.frame.index[is_alone]]
        answers = replace(answers, scenario=pd.factorize(names, sort=True)[0])
    return answers


def _with_labels(
    cells: Cells, name: str, reading: Reading, said: Answers
) -> tuple[Answers, NDArray[np.bool_], str]:
    """Return the labelled answers, which cells of the column are no label, and why."""
    truth = said.truth
    if reading.compares_answers:
        true_place = places(cells, name, said.options)
        label = np.where(said.has_answer, true_place == said.answer, np.nan)
        is_unknown, reason = cells.words(name).isin(NO_ANSWER).to_numpy(copy=True), "is empty"
        if reading.options:
            truth, is_unknown, reason = true_place, true_place == BLANK, "is not an option"
    else:
        label = written_labels(cells, reading)
        is_unknown, reason = np.isnan(label), f"is not {IN_WORDS}"
        if reading.correct and reading.event == "yes":
            label = np.where(said.has_answer, label == said.answer, np.nan)
    label = np.where(is_unknown, np.nan, label)
    return replace(said, label=label, truth=truth), is_unknown, reason


def written_labels(cells: Cells, reading: Reading) -> Floats:
    """Return the column of truths or of marks as 1, 0 and NaN."""
    name = str(reading.correct or reading.label)
    if reading.correct or (reading.event == "right" and not reading.positive):
        return cells.marks(name)
    return cells.yes_no(name, reading)


def join(cells: Cells, request: Request) -> None:
    """Add the columns of the table of labels, if there is one, to the rows with the same id."""
    if request.labels is None:
        return
    table = open_cells(request.labels, request.columns(), None)
    own_id, label_id = _id_columns(cells, table)
    ids, keys = cells.texts(own_id), table.texts(label_id)
    keys = keys[table.is_usable() & (keys != "")]
    if keys.duplicated().any():
        raise ValueError(f"{table.name} gives the id {keys[keys.duplicated()].iloc[0]!r} twice.")
    if not ids.isin(keys).any():
        raise ValueError(
            f"No id matches: {cells.name} has {ids.iloc[:2].tolist()}, and the labels "
            f"{keys.iloc[:2].tolist()}. Save a server's response as "
            '{"id": your id, "response": ...}.'
        )
    if request.labels_are == "needed":
        cells.reject(~ids.isin(keys), "no label has its id", own_id)
    cells.notes.append(f"Joined to {table.name} by {own_id!r}.")
    if unanswered := keys[~keys.isin(ids)].tolist():
        cells.notes.append(f"{len(unanswered):,} label(s) have no response: {unanswered[:3]}.")

    joined = table.frame.loc[keys.index].drop(columns=label_id).astype(object)
    joined = joined.set_axis(keys).reindex(ids).set_axis(ids.index)
    if request.labels_are != "ignored":
        _one_set_of_labels(Cells(cells.name, cells.frame), Cells(table.name, joined), request.given)
    replaced = cells.named(ABOUT_A_ROW & {*map(key_of, joined)})
    answer = cells.matching(request.given.answer) if request.given.answer else []
    own = set_aside(cells.frame, [name for name in replaced if name not in answer])
    taken = {*map(key_of, own)}  # the labels' "answer" must not pass for the model's
    joined = joined.rename(columns=lambda n: f"{n} (labels)" if key_of(n) in taken else n)
    cells.frame = pd.concat([own, joined], axis=1)


def _id_columns(cells: Cells, table: Cells) -> tuple[str, str]:
    pairs = [(a, b) for a in cells.named(IDS) for b in table.named(IDS)]
    pairs = [(a, b) for a, b in pairs if key_of(a) == key_of(b)] or pairs
    if len(pairs) > 1:
        pairs = [(a, b) for a, b in pairs if key_of(a) == key_of(b) == "id"]
    if len(pairs) != 1:
        lacking = table if len(cells.named(IDS)) == 1 else cells
        raise ValueError(
            f"The rows and their labels each need one column named id. {lacking.listing()}"
        )
    return pairs[0]


def _one_set_of_labels(own: Cells, joined: Cells, given: Reading) -> None:
    """Another batch's labels may have the same ids, so a second set must agree with the first."""
    named = given.label or given.correct
    keys = {key_of(named)} if named else ROLES["label"] | ROLES["correct"]
    for ours in own.named(keys - {key_of(given.answer)}):
        for theirs in joined.named(keys):
            both = ~(own.words(ours).isin(MISSING) | joined.words(theirs).isin(MISSING))
            is_alike = own.choices(ours) == joined.choices(theirs)
            is_alike |= own.marks(ours) == joined.marks(theirs)
            if n_apart := (both & ~is_alike).sum():
                raise ValueError(
                    f"There are two sets of labels: {ours!r} in {own.name} and {theirs!r} in "
                    f"{joined.name} differ on {n_apart:,} row(s). Leave out {option('labels')}, or "
                    f"take {ours!r} out of {own.name}."
                )
