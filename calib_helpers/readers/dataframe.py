"""Answers as the DataFrame that users see, there and back."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers._kinds import plain_name
from calib_helpers._validation import as_column, as_groups, as_probabilities, labelled_scores
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.apply_reading import groups, places, what_was_said
from calib_helpers.readers.cells import NO_SCENARIO, Cells, set_aside
from calib_helpers.readers.reading import EVENTS, Reading

# These are columns, because concat and merge drop .attrs.
EVENT, READING, SAID, TRUE_OPTION = "p_event", "p_reading", "p_said", "p_true_option"
SHARE = re.compile(r"p\[(.+)\]")


def as_table(answers: Answers, cells: Cells) -> pd.DataFrame:
    """Return the usable rows with their own columns and ours."""
    usable, own, reading = cells.is_usable(), cells.frame, cells.reading
    found: dict[str, Any] = {"p": answers.p, "z": answers.z}
    if answers.has_label.any():
        found["label"] = answers.label.astype(int) if answers.has_label.all() else answers.label
    found |= {role: names[usable] for role, names in groups(cells, reading).items()}
    names = np.array([*answers.options, "(blank)"], dtype=object)
    if answers.options and (reading.answer or reading.options or not reading.prob):
        found[SAID] = names[answers.answer]
    if answers.log_p is not None:
        found[TRUE_OPTION] = names[answers.truth]
        found |= {f"p[{o}]": np.exp(x) for o, x in zip(names, answers.log_p.T, strict=False)}
    if EVENT not in own:
        # A column of the user's must not be lost under one of ours, or pass for it.
        is_same = {role: getattr(reading, role) == role for role in ("kind", "scenario", "correct")}
        is_same["label"] = not reading.compares_answers  # if there are labels, these say the same
        is_same["label"] &= "label" not in found or "label" in (reading.label, reading.correct)
        for name in {"p", "z"} & {*own}:
            is_same[name] = np.allclose(cells.numbers(name)[usable], found[name])
        own = set_aside(own, [name for name in (*found, *is_same) if not is_same.get(name)])
    own = own.set_axis(cells.rows)
    table = (own if usable.all() else own[usable]).assign(**found)
    first = (answers.reading or reading).to_json()
    origin = {name: value for name, value in first.items() if value}
    origin |= {"of": cells.name, "n_skipped": answers.n_skipped}
    table[EVENT] = pd.Series(answers.event, table.index, pd.CategoricalDtype(list(EVENTS)))
    table[READING] = pd.Series(json.dumps(origin), table.index, "category")
    # Plain and small, since pandas copies attrs in every operation.
    table.attrs |= {"event": answers.event, "reading": first}
    table.attrs |= {"n_skipped": answers.n_skipped, "account": answers.account}
    return table


def as_answers(table: Answers | pd.DataFrame, event: str = "yes") -> Answers:
    """Return the answers in a table from a reader or a loader, or in any with a column ``p``.

    Its user may have changed it, so what ``p`` does not agree with is dropped: ``z``, the options'
    shares, and the reading. ``event`` is what ``p`` is for, if the table does not say.
    """
    if isinstance(table, Answers):
        return table
    if not isinstance(table, pd.DataFrame) or "p" not in table:
        raise ValueError('Pass a table with the column "p", such as read_table returns.')
    p = as_probabilities(as_column(table["p"], "p"), "p")
    cells = Cells("the table", table.rename(columns=str).assign(p=p))
    answers = replace(what_was_said(cells, our_reading(cells, event)), p=p)
    if "label" in table and (known := table["label"].notna().to_numpy()).any():
        answers.label[known] = labelled_scores(table["label"][known], p[known], "label", "p")[0]
    if "kind" in table:
        spellings, codes = as_groups(table["kind"], "kind", len(p))
        kinds, merged = np.unique(np.array([*map(plain_name, spellings)], object), False, True)
        answers = replace(answers, kind=merged[codes], kinds=tuple(kinds))
    if "scenario" in table:
        spellings, codes = as_groups(table["scenario"], "scenario", len(p))
        is_alone = pd.Index(spellings).str.casefold().isin(NO_SCENARIO)[codes]
        apart = np.where(is_alone, len(spellings) + np.arange(len(p)), codes)
        answers = replace(answers, scenario=np.unique(apart, return_inverse=True)[1])
    answers = as_first_read(cells, replace(answers, note=note_of(table)))
    return replace(answers, account=table.attrs.get("account", "") if answers.reading else "")


def our_reading(cells: Cells, event: str = "yes") -> Reading:
    """Return the reading of a reader's own table, by the richest of its columns that give ``p``."""
    frame, event = cells.frame, _event_of(cells.frame, event)
    if SAID in frame:  # rows that were joined from a file with no answers take the likelier
        likelier = np.where(cells.numbers("p") > 0.5, "yes", "no") if event == "yes" else "?"
        frame[SAID] = frame[SAID].astype(object).mask(frame[SAID].isna(), likelier)
    roles = {"answer": SAID, "kind": "kind", "scenario": "scenario"}
    roles["label" if event == "yes" else "correct"] = "label"
    present: dict[str, Any] = {role: name for role, name in roles.items() if name in frame}
    meaning = "p_yes" if event == "yes" else "confidence"
    by_p = Reading(("p",), (), "probability", meaning, event, **present)
    richer = [replace(by_p, prob=("z",), scale="logit")]
    shares = {name: share[1] for name in frame.columns if (share := SHARE.fullmatch(name))}
    if len(shares) > 1:
        richer.insert(0, replace(by_p, prob=tuple(shares), options=tuple(shares.values())))
    return next((reading for reading in richer if _gives_p(cells, reading)), by_p)


def as_first_read(cells: Cells, answers: Answers) -> Answers:
    """Give a reader's table back its true options and its first reading, if the rows agree."""
    frame = cells.frame
    if answers.log_p is not None and TRUE_OPTION in frame:
        truth = places(cells, TRUE_OPTION, answers.options)
        if np.array_equal(truth == answers.answer, answers.label):
            answers = replace(answers, truth=truth)
    origins = [json.loads(text) for text in frame.get(READING, pd.Series()).dropna().unique()]
    if not origins:
        return replace(answers, n_skipped=frame.attrs.get("n_skipped", 0))
    answers = replace(answers, n_skipped=sum(origin.get("n_skipped", 0) for origin in origins))
    reading, *others = {Reading.from_json(origin) for origin in origins}
    prob = tuple(f"{name}_input" if f"{name}_input" in frame else name for name in reading.prob)
    # A server's replies have no column of scores, so their reading claims nothing about one.
    is_stale = prob and not _gives_p(cells, replace(reading, prob=prob))
    is_sound = not (others or is_stale) and reading.event == answers.event
    return replace(answers, reading=reading) if is_sound else answers


def _gives_p(cells: Cells, reading: Reading) -> bool:
    if any(name not in cells.frame for name in (*reading.prob, reading.answer or "p")):
        return False
    again = what_was_said(Cells("", cells.frame), reading).p
    return np.allclose(again, cells.numbers("p"), rtol=0, atol=1e-7, equal_nan=True)


def _event_of(table: pd.DataFrame, default: str) -> str:
    names = [EVENT] if EVENT in table else [name for name in table if str(name).startswith(EVENT)]
    found = {event for name in names for event in EVENTS if table[name].eq(event).any()}
    if len(found) > 1:
        raise ValueError(
            "This table mixes rows where p is P(yes) with rows where it is the confidence in an "
            f"answer (see its column {names[0]}). Judge the two apart."
        )
    return found.pop() if found else str(table.attrs.get("event", default))


def note_of(table: pd.DataFrame) -> str:
    """Return what a recording knows of its own model and prompt."""
    keys = [key for key in ("model", "revision", "prompt") if key in table.attrs]
    return "; ".join(f"{key}: {table.attrs[key]}" for key in keys)
