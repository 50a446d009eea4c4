"""The ``calib`` command. Each command is a module: its docstring, ``add_arguments`` and ``run``."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from calib_helpers._options import as_flags
from calib_helpers._validation import CalibrationWarning
from calib_helpers.cli import apply, check, course, record, report


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has a ξ
    parser = argparse.ArgumentParser(prog="calib", description="Tools of the calibration course.")
    parser.add_argument("--version", action="version", version=f"calib {version('calib-helpers')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (course, report, apply, check, record):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    try:
        with warnings.catch_warnings(), as_flags():
            warnings.simplefilter("always", CalibrationWarning)
            warnings.showwarning = lambda text, *_: print(f"calib: {text}", file=sys.stderr)
            return arguments.run(arguments) or 0
    except (ValueError, OSError) as error:
        print(f"calib: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        wanted = "openai" if error.name == "openai" else '".[record]", in a clone of the course'
        print(f"calib: recording needs {error.name}. Run: pip install {wanted}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("calib: stopped. A recording goes on if you run it again.", file=sys.stderr)
        return 130
