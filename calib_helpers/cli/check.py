"""Say whether a saved calibrator has gone stale."""

import argparse
import json
from pathlib import Path

from calib_helpers._formats.files import Json
from calib_helpers.cli.reading import add_reading, read_file
from calib_helpers.report import check_drift, load_calibrator

STALE = 3
STATUSES = f"0, no fault found; {STALE}, a change; 1, an error, or too little to check"


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.epilog = f"Exit status: {STATUSES}."
    command.add_argument("calibrator", type=Path, help="from calib report --save")
    add_reading(command, with_labels=True)
    command.add_argument("--json", action="store_true", help="print JSON in place of text")


def run(arguments: argparse.Namespace) -> int:
    calibrator = load_calibrator(arguments.calibrator)
    answers, _ = read_file(arguments, "optional", calibrator)
    result, account = check_drift(calibrator, answers), answers.account
    found: Json = result.to_dict() | {"n_skipped": answers.n_skipped, "reading": account}
    print(json.dumps(found, indent=2) if arguments.json else f"{account}\n\n{result}")
    if result.verdict == "unchecked":  # a scheduled job must not take that for good news
        raise ValueError(found["not_checked"][0])
    return STALE if found["stale"] else 0
