"""``calib apply``."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from calib_helpers.cli.reading import add_reading, check_outputs, read_whole_file
from calib_helpers.readers.cells import set_aside
from calib_helpers.report import load_calibrator
from calib_helpers.report.calibrator import EVENTS

DERIVED = ("kind", "scenario", "bound", "n_unknown")
NUMBER = re.compile(r"\s*[+-][\d.,]+(e[+-]?\d+)?\s*%?\s*", re.IGNORECASE)


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    """Add ``apply``."""
    summary = "apply a saved calibrator to new rows"
    apply = commands.add_parser("apply", help=summary, description=summary)
    apply.add_argument("calibrator", type=Path, help="from calib report --save")
    add_reading(apply, {})
    apply.add_argument("--output", required=True, type=Path, metavar="CSV")
    apply.set_defaults(run=_apply, label=False, correct=None)


def _apply(arguments: argparse.Namespace) -> None:
    if arguments.output.suffix.lower() != ".csv":
        raise ValueError("--output is written as CSV, so its name must end in .csv.")
    check_outputs([arguments.output], [arguments.calibrator, arguments.file, arguments.labels])
    calibrator = load_calibrator(arguments.calibrator)
    table, cells = read_whole_file(arguments, calibrator)
    print(table.attrs["account"], end="\n\n")
    results = table[[name for name in DERIVED if name in table and name not in cells.frame]]
    results = results.assign(p=table["p"], calibrated=calibrator.predict(table))
    if calibrator.promise:
        results["accepted"] = calibrator.accepts(table)
    own = set_aside(cells.frame, ["row", *results.columns])
    whole = pd.concat([own, results.astype(object)], axis=1)
    # Excel needs the byte-order mark. Objects, so that a 7 beside a blank is not written as 7.0.
    inert = whole.apply(lambda column: pd.Series([*map(_inert, column)], whole.index, dtype=object))
    inert.rename(columns=_inert).to_csv(arguments.output, index_label="row", encoding="utf-8-sig")
    blank = f", {len(cells.problems):,} of them with no result" if cells.problems else ""
    print(
        f"Applied {calibrator.method}, fitted on {calibrator.n_rows:,} rows of which "
        f"{calibrator.base_rate:.1%} were {calibrator.event}. Note: {calibrator.note or 'none'}\n"
        f"Wrote {len(whole):,} rows to {arguments.output}{blank}. The column calibrated is "
        f"{EVENTS[calibrator.event]}."
    )


def _inert(cell: Any) -> Any:
    """Mark text that a spreadsheet would run as a formula. A negative number is no formula."""
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    is_risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_risky and not NUMBER.fullmatch(cell) else cell
