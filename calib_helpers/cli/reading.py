"""The options and checks of every command that reads a user's file."""

import argparse
from itertools import combinations
from pathlib import Path

from calib_helpers.readers.answers import Answers
from calib_helpers.readers.cells import Cells
from calib_helpers.readers.pipeline import open_source, read_answers
from calib_helpers.readers.reading import MEANINGS, SCALES, Request
from calib_helpers.report.calibrator import Calibrator

LABELS = {"label": "the true answer", "correct": "whether the model was right"}
COLUMNS = {
    "prob": "P(yes), the confidence in the answer, or A,B,C for a column an option",
    "answer": "the model's answer",
    "kind": "the kind of question",
    "scenario": "what marks rows that may err together",
}


def add_reading(command: argparse.ArgumentParser, *, with_labels: bool) -> None:
    """Add the file, and the options that say how to read it."""
    command.add_argument("file", type=Path, help="a table, or a server's responses as JSON Lines")
    group = command.add_argument_group("reading the file (usual names are found unaided)")
    for name, meaning in (LABELS | COLUMNS if with_labels else COLUMNS).items():
        group.add_argument(f"--{name}", metavar="COLUMN", help=meaning)
    group.add_argument("--options", metavar="A,B,C", help="the answers, if not yes and no")
    group.add_argument("--field", metavar="KEY", help="the key of the answer, in a JSON reply")
    group.add_argument("--scale", choices=SCALES)
    group.add_argument("--meaning", choices=MEANINGS)
    group.add_argument("--positive", metavar="WORD", help="the label that counts as yes")
    group.add_argument("--sheet", help="of a workbook")
    group.add_argument("--labels", type=Path, metavar="TABLE", help="to join to the rows by id")


def read_file(
    arguments: argparse.Namespace, labels_are: str, calibrator: Calibrator | None = None
) -> tuple[Answers, Cells]:
    """Return the file's answers, read as the calibrator's own were, and every cell as found."""
    saved = (calibrator.reading or {}) | {"event": calibrator.event} if calibrator else {}
    given = {name: value or None for name, value in vars(arguments).items()}
    request = Request.of(given | {"reading": saved}, labels_are)
    cells = open_source(arguments.file, request)
    return read_answers(cells, request), cells


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Never write over an input, by any of its names, or write twice to one file."""
    for output, other in combinations([*outputs, *inputs], 2):
        if output and other and output in outputs:
            is_linked = output.exists() and other.exists() and output.samefile(other)
            if is_linked or output.resolve() == other.resolve():
                raise ValueError(f"{output} is already used in this command. Choose another name.")
