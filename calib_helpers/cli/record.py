"""``calib record``."""

import argparse
from datetime import date
from pathlib import Path
from typing import Any

from calib_helpers.record.questions import YES_NO_PROMPT
from calib_helpers.record.run import record
from calib_helpers.record.settings import Budget, Generation, Options, Text

AT_ONCE = 16  # a server's replies
LOCAL_ONLY = ("revision", "date", "device", "memory", "generate")
GENERATION_COUNTS = {
    "pool": "questions of each kind set aside to choose candidate tokens",
    "stated": "responses of each kind after which the model is asked how sure it is",
}


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    """Add ``record``."""
    recorder = commands.add_parser(
        "record",
        help="record a model's logits",
        description="Record a Hugging Face model's logits on your questions or, with --server, "
        "a server's replies. If it is interrupted, the same command goes on where it stopped.",
    )
    recorder.add_argument(
        "questions", type=Path, help='JSON Lines: "question", and optionally "context", "label"'
    )
    recorder.add_argument(
        "--model", required=True, help="a name on the hub or the server, or a local folder"
    )
    recorder.add_argument("--revision", help="commit, tag or branch; the commit is recorded")
    recorder.add_argument(
        "--output",
        required=True,
        type=Path,
        help="such as mine.jsonl.gz; with --server, replies.jsonl",
    )
    recorder.add_argument("--prompt", help=f"default: {YES_NO_PROMPT!r}")
    recorder.add_argument(
        "--date",
        type=date.fromisoformat,
        metavar="YYYY-MM-DD",
        help="for a chat template that writes the date (the day on which the recording begins)",
    )
    recorder.add_argument(
        "--device", choices=("cpu", "cuda", "mps"), help="default: a GPU, where there is one"
    )
    modes = recorder.add_mutually_exclusive_group()
    modes.add_argument(
        "--options", metavar="A,B,C,D", help="record the logits of these in place of yes and no"
    )
    modes.add_argument(
        "--text",
        type=int,
        metavar="MAX_TOKENS",
        help="record short written replies in place of yes/no logits",
    )
    modes.add_argument(
        "--generate",
        type=int,
        metavar="MAX_TOKENS",
        help="record responses with the logits of every token, in a file such as mine.npz",
    )
    recorder.add_argument(
        "--memory",
        type=float,
        metavar="GB",
        help=f"for the replies in progress, on top of the model's own weights ({Budget.memory})",
    )
    recorder.add_argument(
        "--batch-size",
        type=int,
        metavar="N",
        help=f"the most replies begun at once ({Budget.batch_size}; with --server, {AT_ONCE})",
    )
    remote = recorder.add_argument_group("from a server")
    remote.add_argument("--server", metavar="URL", help="such as http://localhost:8000/v1")
    remote.add_argument(
        "--key-from", metavar="VARIABLE", help="the variable that holds its key; else none is sent"
    )
    sampling = recorder.add_argument_group("with --text")
    sampling.add_argument(
        "--samples",
        type=int,
        metavar="N",
        help="draw N replies at T = 1, in place of the greedy one",
    )
    sampling.add_argument("--seed", type=int, metavar="N", help=f"for --samples ({Text.seed})")
    extra = recorder.add_argument_group("with --generate")
    for flag, meaning in GENERATION_COUNTS.items():
        default = getattr(Generation, flag)
        extra.add_argument(f"--{flag}", type=int, metavar="N", help=f"{meaning} ({default})")
    extra.add_argument("--embedder", help=f"a sentence encoder ({Generation.embedder})")
    recorder.set_defaults(run=_record)


def _record(arguments: argparse.Namespace) -> None:
    def given(needed: str, *names: str) -> dict[str, Any]:
        found = {name: value for name in names if (value := getattr(arguments, name)) is not None}
        if found and getattr(arguments, needed) is None:
            raise ValueError(f"--{next(iter(found)).replace('_', '-')} needs --{needed}.")
        return found

    generating = given("generate", "pool", "stated", "embedder")
    sampling = given("text", "samples") | given("samples", "seed")
    given("server", "key_from")
    mode: Options | Text | None = None
    if arguments.options is not None:
        mode = Options(tuple(name.strip() for name in arguments.options.split(",")))
    if arguments.text is not None:
        mode = Text(arguments.text, **sampling)
    if arguments.server is None:
        count = _locally(arguments, mode, generating)
    else:
        count = _from_server(arguments, mode)
    print(f"Recorded {count} questions in {arguments.output}")


def _locally(
    arguments: argparse.Namespace, mode: Options | Text | None, generating: dict[str, Any]
) -> int:
    amounts = {name: getattr(arguments, name) for name in ("memory", "batch_size", "device")}
    return record(
        arguments.questions,
        arguments.output,
        model=arguments.model,
        revision=arguments.revision,
        prompt=arguments.prompt,
        mode=mode if arguments.generate is None else Generation(arguments.generate, **generating),
        budget=Budget(**{name: value for name, value in amounts.items() if value is not None}),
        today=arguments.date,
    )


def _from_server(arguments: argparse.Namespace, mode: Options | Text | None) -> int:
    for name in LOCAL_ONLY:
        if getattr(arguments, name) is not None:
            raise ValueError(f"--{name} is for a local model, and does not go with --server.")
    from calib_helpers.record.server import Server, record_server  # which needs an extra

    at_once = AT_ONCE if arguments.batch_size is None else arguments.batch_size
    return record_server(
        arguments.questions,
        arguments.output,
        Server(arguments.server, arguments.key_from, at_once),
        model=arguments.model,
        prompt=arguments.prompt,
        mode=mode,
    )
