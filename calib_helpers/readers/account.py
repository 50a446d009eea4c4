"""Tell the user how a file was understood, and which rows could not be used."""

import textwrap

import numpy as np
import pandas as pd

from calib_helpers._options import option, printable
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.apply_reading import groups
from calib_helpers.readers.cells import KNOWN, Cells
from calib_helpers.readers.dataframe import EVENT, READING
from calib_helpers.readers.reading import SCALES, Reading

MOST_ROWS_LISTED = 8


def account(cells: Cells, reading: Reading, answers: Answers, *, wants_labels: bool) -> str:
    """Return the account of these answers, which are those in the usable rows."""
    if not len(answers):
        raise ValueError("\n".join([f"No row of {cells.name} can be used.", *_left_out(cells)]))
    notes = cells.notes.copy()
    if cells.encoding and not cells.encoding.startswith("utf"):
        notes.append(f"It is read as {cells.encoding}. If letters look wrong, save it as UTF-8.")
    if answers.log_p is not None and (n_short := np.isnan(answers.log_p).any(axis=1).sum()):
        notes.append(
            f"{n_short:,} row(s) leave an option blank. It has no share in p, and a fix takes it "
            "to be less likely than those that are listed."
        )
    if reading.prob:
        notes.append(_on_p(reading))
        used = {*reading.columns(), *cells.named(KNOWN), EVENT, READING}
        if others := [name[:40] for name in cells.frame.columns if name not in used]:
            notes.append(f"Not used: {others[:8]}. To use one, name it, as in kind=.")
    if reading.label or reading.correct:
        notes.append(_on_label(reading))
    elif wants_labels:
        notes.append(
            f"There are no labels. Name their column with {option('label')}, or give "
            f"{option('labels')} a table of id and label."
        )
    if n_blank := np.sum(~answers.has_answer):
        notes.append(f"{n_blank:,} row(s) hold no answer, and no threshold accepts those.")
    if reading.positive:
        other = f", and {reading.negative!r} as no" if reading.negative else ""
        notes.append(f"{reading.positive!r} counts as yes{other}.")
    for role in ("kind", "scenario"):
        if name := getattr(reading, role):
            count = getattr(answers, role).max() + 1
            notes.append(f"{role} is from {name!r}: {count:,} different.")

    lines = [f"Read {len(answers):,} row{'s' * (len(answers) > 1)} of {cells.name}."]
    lines += [textwrap.fill(n, 96, initial_indent="  ", subsequent_indent="    ") for n in notes]
    lines.append(textwrap.indent(_sample(cells, reading, answers), "  "))
    if cells.problems:
        lines.append(f"Left out {len(cells.problems):,} row(s) that cannot be used:")
    return printable("\n".join(lines + _left_out(cells)))


def _on_p(reading: Reading) -> str:
    scale = SCALES[str(reading.scale)][0]
    if reading.options:
        chosen = f"the option in {reading.answer!r}" if reading.answer else "the likeliest option"
        listed = ", ".join(map(repr, reading.prob[:6])) + ", ..." * (len(reading.prob) > 6)
        return f"p is the confidence in {chosen}: its share among {listed}, as {scale}."
    origin = f"{reading.prob[0]!r}, as {scale}"
    if len(reading.prob) == 2:
        origin += f", weighed against {reading.prob[1]!r}"
    if reading.event == "yes" and reading.meaning == "confidence":
        origin += f": the confidence in {reading.answer!r}, so 1 minus it where that is no"
    elif reading.answer:
        origin += f". The model's answer is in {reading.answer!r}"
    return f"p is {'P(yes)' if reading.event == 'yes' else 'the confidence'}, from {origin}."


def _on_label(reading: Reading) -> str:
    meaning = "the true answer is yes" if reading.event == "yes" else "the model was right"
    if reading.event == "yes" and reading.correct:
        meaning += " (the model said yes and was right, or no and was wrong)"
    elif reading.compares_answers:
        meaning += " (its answer is the true one)"
    return f"label is 1 where {meaning}, from {reading.correct or reading.label!r}."


def _sample(cells: Cells, reading: Reading, answers: Answers) -> str:
    """Show the first, the middle and the last row, as they were given and as they are taken."""
    shown = np.unique([0, len(answers) // 2, len(answers) - 1])
    rows = np.flatnonzero(cells.is_usable())[shown]
    given = [*reading.prob[:4], reading.answer, reading.correct or reading.label]
    names = [n for n in (given if reading.prob else ["id", "response"]) if n in cells.frame]
    taken = {"p": answers.p[shown]}
    if answers.has_label.any():
        taken["label"] = answers.label[shown]
    taken |= {role: x[rows] for role, x in groups(cells, reading).items()}
    sample = cells.frame.iloc[rows][[*dict.fromkeys(names)]].assign(**taken)
    # A line for each column, so that it fits a phone however many there are.
    sample = sample.astype(object).set_axis(pd.Index(cells.rows[rows].tolist(), name="row")).T
    return str(sample.to_string(float_format="{:.4g}".format, max_colwidth=30))


def _left_out(cells: Cells) -> list[str]:
    by_reason: dict[str, list[int]] = {}
    for row in sorted(cells.problems):
        by_reason.setdefault(cells.problems[row].split(": ")[0], []).append(row)
    lines = []
    for rows in sorted(by_reason.values(), key=len, reverse=True):
        listed = ", ".join(map(str, cells.rows[rows[:MOST_ROWS_LISTED]]))
        more = f" and {len(rows) - MOST_ROWS_LISTED:,} more" * (len(rows) > MOST_ROWS_LISTED)
        lines.append(f"  {cells.problems[rows[0]]} (row{'s' * (len(rows) > 1)} {listed}{more})")
    return lines
