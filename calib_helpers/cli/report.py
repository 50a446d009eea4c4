"""Say whether a model's probabilities need a fix, and which."""

import argparse
import json
import sys
from pathlib import Path

from calib_helpers._formats.calibrator import check_calibrator_path
from calib_helpers._validation import share
from calib_helpers.cli.reading import add_reading, check_outputs, read_file
from calib_helpers.metrics import check_n_bins
from calib_helpers.report.diagnosis import Report, diagnose


def add_arguments(command: argparse.ArgumentParser) -> None:
    add_reading(command, with_labels=True)
    command.add_argument("--bins", type=int, default=15, metavar="N", help="for the ECE (15)")
    command.add_argument(
        "--precision",
        type=float,
        metavar="SHARE",
        help="find a threshold from which this share of answers, such as 0.95, is right",
    )
    command.add_argument("--json", action="store_true", help="print JSON in place of text")
    command.add_argument("--html", type=Path, metavar="PAGE", help="also write a page with figures")
    command.add_argument("--save", type=Path, metavar="CALIBRATOR", help="write the fix as JSON")
    command.add_argument("--note", help="the model and prompt, to keep with the saved fix")


def run(arguments: argparse.Namespace) -> None:
    if arguments.note and not arguments.save:
        raise ValueError("--note needs --save.")
    check_n_bins(arguments.bins)
    if arguments.precision is not None:
        share(arguments.precision, "--precision")
    check_outputs([arguments.html, arguments.save], [arguments.file, arguments.labels])
    if arguments.save:
        check_calibrator_path(arguments.save)
    if arguments.html:
        from calib_helpers.report.page import check_page_path  # matplotlib is slow to import

        check_page_path(arguments.html)
    answers = read_file(arguments, "needed")[0]
    if not arguments.json:
        print(answers.account, end="\n\n")
    report = diagnose(answers, n_bins=arguments.bins, precision=arguments.precision)
    written = []
    if arguments.html:
        report.save_html(arguments.html)
        written.append(f"Wrote the page to {arguments.html}.")
    if arguments.save:
        written.append(_save(report, arguments.save, arguments.note))
    # Last, so that the files are written even if the reader, such as head, has gone.
    print(json.dumps(report.to_dict(), indent=2) if arguments.json else report)
    if written:
        print("", *written, sep="\n", file=sys.stderr if arguments.json else sys.stdout)


def _save(report: Report, path: Path, note: str | None) -> str:
    calibrator, promise = report.calibrator, report.calibrator.promise
    has_threshold = promise is not None and promise.threshold is not None
    if report.recommendation == "too_few_labels" and not has_threshold:
        return f"Nothing was saved to {path}: with too few labels, there is no fix to keep."
    calibrator.save(path, note=note)
    return f"Saved the fix, {calibrator.method}{', and its threshold' * has_threshold}, to {path}."
