"""The one path from any file to its answers: open, join, guess, apply, check, and account."""

import re
from dataclasses import replace
from itertools import pairwise, takewhile

import pandas as pd

from calib_helpers._options import option
from calib_helpers.readers import dataframe
from calib_helpers.readers import guess_reading as guess
from calib_helpers.readers.account import account
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.apply_reading import what_was_said, with_truth
from calib_helpers.readers.cells import ROLES, Cells
from calib_helpers.readers.check_reading import check_reading, require_mass
from calib_helpers.readers.join_labels import join_labels
from calib_helpers.readers.reading import Request
from calib_helpers.readers.servers.replies import Replies, gather, holds_responses
from calib_helpers.readers.table_formats import TableSource, open_cells
from calib_helpers.readers.unpack import open_file

RESULT = re.compile(r"p|calibrated(_.*)?|accepted|best")  # the columns that calib apply adds


def open_source(source: TableSource, request: Request) -> Cells:
    """Return the cells of a table, or the replies in a file of a server's responses."""
    given = request.given
    opened = source if isinstance(source, pd.DataFrame) else open_file(source)
    if not (isinstance(opened, pd.DataFrame) or given.prob) and holds_responses(opened):
        for name in {"answer", "scale"} & {*given.given}:
            raise ValueError(f"{option(name)} is for tables, and these are a server's responses.")
        return gather(opened)
    if given.field:
        raise ValueError(f"{option('field')} is for replies. In a table, use {option('prob')}.")
    cells = open_cells(opened, request.columns(), request.sheet)
    if {"mass", "log_partition"} <= {*cells.frame}:  # a recording
        require_mass(cells.numbers("mass"))
    _undo_apply(cells, request)
    return cells


def read_answers(cells: Cells, request: Request) -> Answers:
    """Return the answers in the usable rows."""
    chosen, note = request.given.given, dataframe.note_of(cells.frame)
    if is_ours := {dataframe.EVENT, "p"} <= {*cells.frame} and not request.given.prob:
        request = _to_read_again(cells, request)
    join_labels(cells, request)
    if isinstance(cells, Replies):
        reading = guess.guess_roles(cells, cells.reading_for(request))
    else:
        reading = guess.guess_table(cells, guess.with_saved(cells, request.given, request.saved))
    if request.labels_are == "ignored":
        reading = replace(reading, label=None, correct=None)
    cells.reading = reading = guess.guess_labels(cells, reading)

    said = cells.weigh(reading) if isinstance(cells, Replies) else what_was_said(cells, reading)
    answers = with_truth(cells, reading, said, request.labels_are)
    check_reading(cells, reading, answers)
    if is_ours:
        answers = dataframe.as_first_read(cells, answers)
        changes = {name: getattr(reading, name) for name in chosen}
        answers = replace(answers, reading=replace(answers.reading or reading, **changes))
    answers = answers[cells.is_usable()]
    told = account(cells, reading, answers, wants_labels=request.labels_are != "ignored")
    n_skipped = answers.n_skipped + len(cells.problems)
    return replace(answers, n_skipped=n_skipped, account=told, note=note)


def _to_read_again(cells: Cells, request: Request) -> Request:
    """In a reader's own table, only the labels and the groups can still be chosen."""
    chosen = request.given.given
    if late := {"positive", "scale", "meaning", "answer", "options"} & {*chosen}:
        raise ValueError(
            f"This table was made by a reader, so {option(min(late))} comes too late. Give it "
            "when the file is first read."
        )
    ours = replace(dataframe.our_reading(cells), given=("answer", "options"))
    settled = replace(request.given, given=(*chosen, "meaning", "label", "scale", "scenario"))
    return replace(request, given=settled, saved=ours)


def _undo_apply(cells: Cells, request: Request) -> None:
    """If ``calib apply`` wrote these cells, make them again the table that it was given."""
    names = list(cells.frame.columns)
    if names[0] == "row" and ("p", "calibrated") in pairwise(names):
        added = ["row", *takewhile(RESULT.fullmatch, names[names.index("p") :])]
    elif {"p", "p_input", "calibrated"} <= {*names} and dataframe.EVENT not in names:
        added = ["p", "calibrated"]  # it has been rearranged since
    else:
        return
    if request.given.prob == ("p",) and "p_input" in names:
        raise ValueError(f"calib apply wrote 'p'. For your own, give {option('prob', 'p_input')}.")
    if {name.removesuffix("_input") for name in request.given.columns()} & {*added}:
        return  # the user means the columns as they stand
    scores = {*request.given.prob, *request.saved.prob, *cells.named(ROLES["prob"])}
    if {*names} & {*scores, "p_input", "best"} == {"p"}:
        added.remove("p")  # no other column holds the scores, as 0.1.0 wrote a server's replies
    if "row" in added:
        cells.rows = pd.Index(pd.to_numeric(cells.frame["row"], errors="coerce").tolist())
    frame = cells.frame.drop(columns=added).rename(columns={f"{n}_input": n for n in added})
    cells.frame = frame.replace(r"^'(?=\s*[=+@-])", "", regex=True).astype(object)
    cells.notes.append(f"calib apply wrote it, so its columns {added[:6]} are not read.")
