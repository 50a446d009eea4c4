"""Apply a saved calibrator to new rows."""

import argparse
import codecs
import csv
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers._formats.files import check_replaceable, whole_file
from calib_helpers._kinds import as_label
from calib_helpers._options import printable
from calib_helpers.cli.reading import add_reading, check_outputs, read_file
from calib_helpers.readers.answers import NO_YES, Answers
from calib_helpers.readers.apply_reading import groups
from calib_helpers.readers.cells import Cells, set_aside
from calib_helpers.readers.reading import EVENTS
from calib_helpers.readers.servers.replies import Replies
from calib_helpers.report.calibrator import Calibrator, load_calibrator

NUMBER = re.compile(r"\s*[+-][\d.,]+(e[+-]?\d+)?\s*%?\s*", re.IGNORECASE)
# Once a column has been added by hand, the file is no longer ours to replace.
OUR_HEADER = rb'\W*row,(?:[^\n"]|"[^"]*")*,p,calibrated(,accepted)?(,"?calibrated_.*,best)?\r?\n'


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("calibrator", type=Path, help="from calib report --save")
    add_reading(command, with_labels=False)
    command.add_argument("--output", required=True, type=Path, metavar="CSV")


def run(arguments: argparse.Namespace) -> None:
    if arguments.output.suffix.lower() != ".csv":
        raise ValueError("--output is written as CSV, so its name must end in .csv.")
    check_outputs([arguments.output], [arguments.calibrator, arguments.file, arguments.labels])
    check_replaceable(arguments.output, OUR_HEADER, "a table that calib apply wrote")
    calibrator = load_calibrator(arguments.calibrator)
    answers, cells = read_file(arguments, "ignored", calibrator)
    _write(arguments.output, cells, _results(calibrator, answers, cells))
    blank = f", {len(cells.problems):,} of them with no result" if cells.problems else ""
    print(
        f"{answers.account}\n\n"
        f"Applied {calibrator.method}, fitted on {calibrator.n_rows:,} rows of which "
        f"{calibrator.base_rate:.1%} were {calibrator.event}. "
        f"Note: {printable(calibrator.note) or 'none'}\n"
        f"Wrote {len(cells.frame):,} rows to {arguments.output}{blank}. The column calibrated is "
        f"{EVENTS[calibrator.event]}."
    )


def _results(calibrator: Calibrator, answers: Answers, cells: Cells) -> dict[str, Any]:
    """Return the columns to add, with a value for each usable row."""
    names = groups(cells, cells.reading)
    results = {role: names[role][cells.is_usable()] for role in names if role not in cells.frame}
    if isinstance(cells, Replies):
        results |= _what_was_said(answers, cells.reading.positive)
    results |= {"p": answers.p, "calibrated": calibrator.predict(answers)}
    if calibrator.promise:
        results["accepted"] = calibrator.accepts(answers)
    if answers.log_p is not None:
        shares = calibrator.predict_options(answers)
        results |= {f"calibrated_{name}": shares[name].to_numpy() for name in shares}
        results["best"] = shares.idxmax(axis=1).to_numpy()
    return results


def _what_was_said(answers: Answers, positive: str | None) -> dict[str, Any]:
    """Return replies as a table's columns, so that the output can be read as they were."""
    if answers.log_p is not None:
        shares = {f"p_{o}": np.exp(answers.log_p[:, k]) for k, o in enumerate(answers.options)}
        return {"model_answer": np.take(answers.options, answers.answer)} | shares
    if answers.event == "right":
        return {"confidence": answers.p}
    words = NO_YES[::-1] if as_label(positive) == 0 else NO_YES
    return {"model_answer": np.take(words, answers.answer), "p_yes": answers.p}


def _write(path: Path, cells: Cells, results: dict[str, Any]) -> None:
    """Write every row and cell as it came, and then its results."""
    own = set_aside(cells.frame, ["row", *results])
    added, blanks = zip(*results.values(), strict=True), [""] * len(results)
    # Text whose encoding was a guess goes back as the same bytes. Excel needs the byte-order mark.
    encoding = "cp1252" if cells.encoding == "windows-1252" else "utf-8-sig"
    with whole_file(path) as file:
        text = codecs.getwriter(encoding)(file, "backslashreplace")
        writer = csv.writer(text, lineterminator=os.linesep)
        writer.writerow(map(_inert, ["row", *own.columns, *results]))
        for number, is_usable, row in zip(
            cells.rows, cells.is_usable(), own.itertuples(index=False, name=None), strict=True
        ):
            writer.writerow(map(_inert, [number, *row, *(next(added) if is_usable else blanks)]))


def _inert(cell: Any) -> Any:
    """Mark text that a spreadsheet would run as a formula. A negative number is no formula."""
    if isinstance(cell, str):
        is_risky = cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_risky and not NUMBER.fullmatch(cell) else cell
    if isinstance(cell, dict | list | np.ndarray):
        return json.dumps(cell, ensure_ascii=False, default=_plain)
    return "" if pd.isna(cell) else str(cell)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
