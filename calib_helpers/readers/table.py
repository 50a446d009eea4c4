"""Answers as the user sees them: an account of the reading, and a DataFrame, there and back."""

import json
import re
import textwrap
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers._kinds import plain_name
from calib_helpers._options import option, printable
from calib_helpers._validation import as_column, as_groups, as_probabilities, labelled_scores
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.apply import places, what_was_said
from calib_helpers.readers.cells import KNOWN, ROLES, Cells, set_aside
from calib_helpers.readers.guess import find_roles, is_logit_of, one_column_of_labels
from calib_helpers.readers.reading import EVENTS, NONE, Reading, Request

# These are columns, because concat and merge drop .attrs.
EVENT, READING, SAID, TRUE_OPTION = "p_event", "p_reading", "p_said", "p_true_option"
RESULT = re.compile(r"p|calibrated(_.*)?|accepted|best")  # the columns that calib apply adds
MOST_ROWS_LISTED = 8


def as_table(answers: Answers, cells: Cells) -> pd.DataFrame:
    """Return the usable rows with their own columns and ours."""
    assert answers.reading is not None
    reading, usable, own = answers.reading, cells.is_usable(), cells.frame
    found = _our_columns(answers) | {name: x[usable] for name, x in cells.found.items()}
    if EVENT in own:
        own = own.drop(columns=[READING, SAID, TRUE_OPTION, *_shares(own)], errors="ignore")
    else:
        # A column of the user's must not be lost under one of ours, or pass for it.
        is_same = {role: getattr(reading, role) == role for role in ("kind", "scenario", "correct")}
        is_same["label"] = not reading.compares_answers  # if there are labels, these say the same
        is_same["label"] &= "label" not in found or "label" in (reading.label, reading.correct)
        for name in {"p", "z"} & {*own}:
            is_same[name] = np.allclose(cells.numbers(name)[0][usable], found[name])
        own = set_aside(own, [n for n in (*found, *is_same) if not is_same.get(n)])
    own = own.copy(deep=False) if usable.all() else own[usable]
    for name, column in found.items():
        own[name] = column
    if cells.index is not None:
        own.index = cells.index[own.index]
    settled = {name: value for name, value in reading.to_json().items() if value}
    origin = json.dumps(settled | {"of": cells.name, "n_skipped": answers.n_skipped})
    own[EVENT] = pd.Series(answers.event, own.index, pd.CategoricalDtype(list(EVENTS)))
    own[READING] = pd.Series(origin, own.index, "category")
    # Plain and small, since pandas copies attrs in every operation.
    own.attrs |= {"event": answers.event, "reading": reading.to_json()}
    own.attrs |= {"n_skipped": answers.n_skipped, "account": answers.account}
    return own


def _our_columns(answers: Answers) -> dict[str, Any]:
    found: dict[str, Any] = {"p": answers.p, "z": answers.z}
    if answers.has_label.any():
        found["label"] = answers.label.astype(int) if answers.has_label.all() else answers.label
    if answers.kinds:
        found["kind"] = np.array(answers.kinds, dtype=object)[answers.kind]
    names = np.array([*answers.options, "(blank)"], dtype=object)
    is_stated = answers.reading is not None and (answers.reading.answer or not answers.reading.prob)
    if answers.options and (is_stated or answers.log_p is not None):
        found[SAID] = names[answers.answer]
    if answers.log_p is not None:
        found[TRUE_OPTION] = names[answers.truth]
        found |= {f"p[{o}]": np.exp(x) for o, x in zip(names, answers.log_p.T, strict=False)}
    return found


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
    cells = Cells("the table", table.reset_index(drop=True).rename(columns=str).assign(p=p))
    said = what_was_said(cells, _as_already_read(cells, event))
    answers = replace(said, p=p, note=note_of(table))
    if "label" in table and (known := table["label"].notna().to_numpy()).any():
        answers.label[known] = labelled_scores(table["label"][known], p[known], "label", "p")[0]
    if "kind" in table:
        spellings, codes = as_groups(table["kind"], "kind", len(p))
        kinds, merged = np.unique(np.array([*map(plain_name, spellings)], object), False, True)
        answers = replace(answers, kind=merged[codes], kinds=tuple(kinds))
    if "scenario" in table:
        answers = replace(answers, scenario=as_groups(table["scenario"], "scenario", len(p))[1])
    answers = as_first_read(cells, answers)
    return replace(answers, account=table.attrs.get("account", "") if answers.reading else "")


def _as_already_read(cells: Cells, event: str) -> Reading:
    """Return the reading of a reader's own table, perhaps joined to others or saved."""
    frame, event = cells.frame, _event_of(cells.frame, event)
    has_z = "z" in frame and is_logit_of(cells, ["z"], ["p"], within=1e-7)
    reading = Reading(
        prob=("z" if has_z else "p",),
        scale="logit" if has_z else "probability",
        meaning="p_yes" if event == "yes" else "confidence",
        event=event,
        given=("meaning", "label", "scale", "scenario"),
    )
    if SAID in frame:
        # Rows that were joined from a file with no answers take the likelier.
        likelier = np.where(cells.numbers("p")[0] > 0.5, "yes", "no") if event == "yes" else "?"
        said = frame[SAID].astype(object).mask(frame[SAID].isna(), likelier)
        cells.frame = frame.assign(**{SAID: said.mask(said == "(blank)", "")})
        reading = replace(reading, answer=SAID)
    if len(shares := _shares(frame)) > 1:
        options = tuple(name[2:-1] for name in shares)
        by_option = replace(reading, prob=tuple(shares), options=options, scale="probability")
        if _agrees(cells, by_option, cells.numbers("p")[0]):
            return by_option
    return reading


def read_again(cells: Cells, request: Request) -> Reading:
    """Return the whole reading of a reader's own table, whose scores are settled."""
    given = request.given
    if fixed := {"positive", "scale", "meaning", "answer", "options"} & {*given.given}:
        raise ValueError(
            f"This table was made by a reader, so {option(min(fixed))} comes too late. Give it "
            "when the file is first read."
        )
    own = {role: role for role in ("label", "kind", "scenario") if role in cells.frame}
    own |= {role: getattr(given, role) for role in given.given}
    reading = replace(_as_already_read(cells, "yes"), **own)
    reading = find_roles(cells, replace(reading, answer=reading.answer or NONE))
    if reading.event == "right" and reading.label == "label":  # ours, so already a mark
        reading = replace(reading, label=None, correct="label")
    return one_column_of_labels(cells, reading, request)


def without_results(cells: Cells, request: Request) -> None:
    """If ``calib apply`` wrote these cells, make them again the table that it was given."""
    names = list(cells.frame.columns)
    if names[0] == "row" and ("p", "calibrated") in pairwise(names):
        added = ["row", *takewhile(RESULT.fullmatch, names[names.index("p") :])]
    elif {"p", "p_input", "calibrated"} <= {*names} and EVENT not in names:  # rearranged since
        added = ["p", "calibrated"]
    else:
        return
    if request.given.prob == ("p",) and "p_input" in names:
        raise ValueError(f"calib apply wrote 'p'. For your own, give {option('prob', 'p_input')}.")
    if {name.removesuffix("_input") for name in request.given.columns()} & {*added}:
        return  # the user means the columns as they stand
    scores = {*request.given.prob, *request.saved.prob, *cells.named(ROLES["prob"])}
    if {*names} & {*scores, "p_input", "best"} == {"p"}:
        added.remove("p")  # as after a server's replies, no other column holds the scores
    if "row" in added:
        cells.found["row"] = cells.frame["row"].to_numpy()
    frame = cells.frame.drop(columns=added).rename(columns={f"{n}_input": n for n in added})
    cells.frame = frame.replace(r"^'(?=\s*[=+@-])", "", regex=True).astype(object)
    cells.notes.append(f"calib apply wrote it, so its columns {added[:6]} are not read.")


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
    is_stale = prob and not _agrees(cells, replace(reading, prob=prob), answers.p)
    is_sound = not (others or is_stale) and reading.event == answers.event
    return replace(answers, reading=reading) if is_sound else answers


def _agrees(cells: Cells, reading: Reading, p: Any) -> bool:
    """Return whether reading the rows so gives ``p``."""
    if any(name not in cells.frame for name in (*reading.prob, reading.answer or "p")):
        return False
    again = what_was_said(replace(cells, problems={}, notes=[]), reading).p
    return np.allclose(again, p, rtol=0, atol=1e-9)


def _shares(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if EVENT in frame and re.fullmatch(r"p\[.+\]", name)]


def _event_of(table: pd.DataFrame, default: str) -> str:
    merged = [name for name in table.columns if str(name).startswith(EVENT)]
    names = [EVENT] if EVENT in merged else merged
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


def account(cells: Cells, reading: Reading, answers: Answers, request: Request) -> str:
    """Say how the rows were understood, and which could not be used."""
    if not len(answers):
        raise ValueError("\n".join([f"No row of {cells.name} can be used.", *_skipped(cells)]))
    notes = list(dict.fromkeys(cells.notes))
    if cells.encoding and not cells.encoding.startswith("utf"):
        notes.append(f"It is read as {cells.encoding}. If letters look wrong, save it as UTF-8.")
    if reading.prob:
        notes.append(reading.describe_p())
        used = {*reading.columns(), *cells.named(KNOWN), EVENT, READING}
        if others := [name[:40] for name in cells.frame.columns if name not in used]:
            notes.append(f"Not used: {others[:8]}. Any of them can be the answer or the kind.")
    if reading.label or reading.correct:
        notes.append(reading.describe_label())
    elif request.labels_are != "ignored":
        by = f"Name their column with {option('label')}, or give" if reading.prob else "Give"
        notes.append(f"There are no labels. {by} {option('labels')} a table of id and label.")
    if n_blank := np.sum(~answers.has_answer):
        notes.append(f"{n_blank:,} row(s) hold no answer, and no threshold accepts those.")
    if reading.positive:
        other = f", and {reading.negative!r} as no" if reading.negative else ""
        notes.append(f"{reading.positive!r} counts as yes{other}.")
    for role in ("kind", "scenario"):
        if name := getattr(reading, role):
            count = len(np.unique(getattr(answers, role)))
            notes.append(f"{role} is from {name!r}: {count:,} different.")

    lines = [f"Read {len(answers):,} row{'s' * (len(answers) > 1)} of {cells.name}."]
    lines += [textwrap.fill(n, 96, initial_indent="  ", subsequent_indent="    ") for n in notes]
    lines.append(textwrap.indent(_sample(cells, reading, answers), "    "))
    if cells.problems:
        lines += [f"Left out {len(cells.problems):,} row(s) that cannot be used:", *_skipped(cells)]
    return printable("\n".join(lines))


def _sample(cells: Cells, reading: Reading, answers: Answers) -> str:
    """Show the first, the middle and the last row, as they were given and as they are taken."""
    shown = np.unique([0, len(answers) // 2, len(answers) - 1])
    rows = np.flatnonzero(cells.is_usable())[shown]
    given = [*reading.prob[:4], reading.answer, reading.correct or reading.label]
    names = [n for n in (given if reading.prob else ["id", "response"]) if n in cells.frame]
    ours = _our_columns(answers[shown]) | {name: x[rows] for name, x in cells.found.items()}
    taken = {name: ours[name] for name in ("p", "label", "kind", "scenario") if name in ours}
    sample = cells.frame.iloc[rows][[*dict.fromkeys(names)]].assign(**taken)
    numbers = sample.index if cells.index is None else cells.index[rows]
    sample.insert(0, "row", numbers.tolist(), allow_duplicates=True)
    return sample.to_string(index=False, float_format="{:.4g}".format, max_colwidth=30)


def _skipped(cells: Cells) -> list[str]:
    by_reason: dict[str, list[int]] = {}
    for row in sorted(cells.problems):
        by_reason.setdefault(cells.problems[row].split(": ")[0], []).append(row)
    lines = []
    for rows in sorted(by_reason.values(), key=len, reverse=True):
        first = rows[:MOST_ROWS_LISTED]
        listed = ", ".join(map(str, first if cells.index is None else cells.index[first]))
        more = f" and {len(rows) - len(first):,} more" if len(rows) > len(first) else ""
        lines.append(f"  {cells.problems[rows[0]]} (row{'s' * (len(rows) > 1)} {listed}{more})")
    return lines
