"""Make a students' copy of the course, set the closing assignment, or mark it."""

import argparse
import sys
from pathlib import Path

from calib_helpers._options import as_flags
from tools.classroom.assignment import set_assignment
from tools.classroom.marks import mark
from tools.classroom.roster import read_names
from tools.classroom.students import write_copy

parser = argparse.ArgumentParser(prog="python -m tools.classroom", description=__doc__)
commands = parser.add_subparsers(required=True, metavar="COMMAND")

students = commands.add_parser("students", help="write the course without its answers")
students.add_argument("folder", type=Path, help="a folder that does not exist yet")
students.set_defaults(run=lambda given: write_copy(given.folder))

assign = commands.add_parser("assign", help="give each student a capstone case, and write the key")
assign.add_argument("roster", type=Path, help="a text, CSV or Excel file with one student a row")
assign.add_argument("folder", type=Path, help="a new folder, or the same again to add students")
assign.add_argument("--secret", required=True, help="any phrase; with a name, it makes the seed")
assign.add_argument("--column", action="append", default=[], help="the names' heading; may repeat")
assign.add_argument("--sheet", help="which of a workbook's sheets")
assign.set_defaults(
    run=lambda given: set_assignment(
        read_names(given.roster, given.column, given.sheet), given.folder, given.secret
    )
)

marking = commands.add_parser("mark", help="score the answers that came back")
marking.add_argument("folder", type=Path, help="the folder that assign wrote")
marking.set_defaults(run=lambda given: mark(given.folder).to_string(na_rep=""))

arguments = parser.parse_args()
sys.stdout.reconfigure(errors="backslashreplace")  # not every console has every name's letters
try:
    with as_flags():
        print(arguments.run(arguments))
except (ValueError, OSError) as error:
    parser.exit(1, f"{error}\n")
