"""The ``calib`` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from calib_helpers.record.questions import YES_NO_PROMPT
from calib_helpers.record.run import record


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments)
    except (ValueError, OSError) as error:
        print(f"calib: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(
            f"calib: recording needs {error.name}. In the course's folder, run: "
            'pip install ".[record]"',
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        print("calib: stopped. Run the same command to go on.", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="calib", description="Tools of the calibration course.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    recorder = commands.add_parser(
        "record",
        help="record a model's yes/no logits",
        description="Record a Hugging Face model's logits on yes/no questions. "
        "If it is interrupted, the same command goes on where it stopped.",
    )
    recorder.add_argument(
        "questions", type=Path, help='JSON Lines: "question", and optionally "context", "label"'
    )
    recorder.add_argument("--model", required=True, help="a name on the hub, or a local folder")
    recorder.add_argument("--revision", help="commit, tag or branch; the commit is recorded")
    recorder.add_argument("--output", required=True, type=Path, help="such as mine.jsonl.gz")
    recorder.add_argument("--prompt", help=f"default: {YES_NO_PROMPT!r}")
    recorder.add_argument(
        "--text",
        type=int,
        metavar="MAX_TOKENS",
        help="record short written replies in place of yes/no logits",
    )
    recorder.set_defaults(run=_record)
    return parser


def _record(arguments: argparse.Namespace) -> None:
    count = record(
        arguments.questions,
        arguments.output,
        model=arguments.model,
        revision=arguments.revision,
        prompt=arguments.prompt,
        text_tokens=arguments.text,
    )
    print(f"Recorded {count} questions in {arguments.output}")


if __name__ == "__main__":
    sys.exit(main())
