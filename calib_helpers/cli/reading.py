"""The options and checks of every command that reads a user's file."""

import argparse
from pathlib import Path

import pandas as pd

from calib_helpers.readers.cells import Cells
from calib_helpers.readers.read import open_source, read_answers
from calib_helpers.readers.reading import MEANINGS, SCALES, Reading, Request
from calib_helpers.readers.table import as_table
from calib_helpers.report.calibrator import Calibrator

COLUMNS = {
    "prob": "P(yes), the confidence in the answer, or A,B,C for a column an option",
    "answer": "the model's answer",
    "kind": "the kind of question",
    "scenario": "what marks rows that may err together",
}


def add_reading(command: argparse.ArgumentParser, more_columns: dict[str, str]) -> None:
    """Add the file, and the options that say how to read it."""
    command.add_argument("file", type=Path, help="a table, or a server's responses as JSON Lines")
    group = command.add_argument_group("reading the file (usual names are found unaided)")
    for name, meaning in (more_columns | COLUMNS).items():
        group.add_argument(f"--{name}", metavar="COLUMN", help=meaning)
    group.add_argument("--scale", choices=SCALES)
    group.add_argument("--meaning", choices=MEANINGS)
    group.add_argument("--positive", metavar="WORD", help="the label that counts as yes")
    group.add_argument("--sheet", help="of a workbook")
    group.add_argument("--labels", type=Path, metavar="TABLE", help="to join to the rows by id")


def read_file(arguments: argparse.Namespace, calibrator: Calibrator | None = None) -> pd.DataFrame:
    """Return the usable rows of the command's file, read as the calibrator's own rows were."""
    return read_whole_file(arguments, calibrator)[0]


def read_whole_file(
    arguments: argparse.Namespace, calibrator: Calibrator | None
) -> tuple[pd.DataFrame, Cells]:
    """Return the usable rows, and every cell as it was found."""
    names = (*COLUMNS, "label", "correct", "scale", "meaning", "positive")
    given = Reading.from_options(**{name: getattr(arguments, name) or None for name in names})
    saved = (calibrator.reading or {}) | {"event": calibrator.event} if calibrator else {}
    labels_are = "ignored" if arguments.label is False else "needed"
    request = Request(
        given, Reading.from_json(saved), arguments.labels, labels_are, arguments.sheet
    )
    answers, cells = read_answers(open_source(arguments.file, request), request)
    return as_table(answers, cells), cells


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Fail before the work is done, and never write over an input."""
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise ValueError(f"{path} is already used in this command. Choose another name.")
        if not path.parent.is_dir():
            raise ValueError(f"The folder {path.parent} does not exist.")
        taken.append(path.resolve())
