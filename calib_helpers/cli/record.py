"""Record a Hugging Face model's logits on your questions or, with --server, a server's replies."""

import argparse
from datetime import date
from pathlib import Path

from calib_helpers.record.questions import YES_NO_PROMPT
from calib_helpers.record.run import Run
from calib_helpers.record.settings import Settings

AT_ONCE = 16  # a server's replies
LOCAL_ONLY = ("revision", "date", "device", "memory", "generate")
NEEDS = {"key_from": "server", "samples": "text", "seed": "samples"}
NEEDS |= dict.fromkeys(["pool", "stated", "embedder"], "generate")


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.epilog = "If it is interrupted, the same command goes on where it stopped."
    command.argument_default = argparse.SUPPRESS  # the defaults are those of Settings
    add = command.add_argument
    add("questions", type=Path, help='JSON Lines: "question", and optionally "context", "label"')
    add("--model", required=True, help="a name on the hub or the server, or a local folder")
    add("--output", required=True, type=Path, help="mine.jsonl.gz; with --server, replies.jsonl")
    add("--prompt", help=f"default: {YES_NO_PROMPT!r}")
    at_once = f"replies begun at once ({Settings.batch_size}; with --server, {AT_ONCE})"
    add("--batch-size", type=int, metavar="N", help=at_once)

    add = command.add_mutually_exclusive_group().add_argument
    add("--options", type=_names, metavar="A,B,C,D", help="record these in place of yes and no")
    add("--text", type=int, metavar="MAX_TOKENS", help="record short written replies")
    add("--generate", type=int, metavar="MAX_TOKENS", help="record every token's logits, as .npz")

    add = command.add_argument_group("from a local model").add_argument
    add("--revision", help="commit, tag or branch; the commit is recorded")
    add("--date", type=date.fromisoformat, help="YYYY-MM-DD, if the chat template has one (today)")
    add("--device", choices=("cpu", "cuda", "mps"), help="default: a GPU, where there is one")
    add("--memory", type=float, metavar="GB", help=f"for replies in progress ({Settings.memory})")

    add = command.add_argument_group("from a server").add_argument
    add("--server", metavar="URL", help="such as http://localhost:8000/v1")
    add("--key-from", metavar="VARIABLE", help="the variable that holds its key; else none is sent")

    add = command.add_argument_group("with --text").add_argument
    add("--samples", type=int, metavar="N", help="draw N replies at T = 1, not the greedy one")
    add("--seed", type=int, metavar="N", help=f"for --samples ({Settings.seed})")

    add = command.add_argument_group("with --generate, for each kind of question").add_argument
    add("--pool", type=int, metavar="N", help=f"set aside to choose tokens ({Settings.pool})")
    add("--stated", type=int, metavar="N", help="after N responses, ask how sure the model is")
    add("--embedder", help=f"a sentence encoder ({Settings.embedder})")


def _names(listed: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in listed.split(","))


def run(arguments: argparse.Namespace) -> None:
    given = {name: x for name, x in vars(arguments).items() if name in Settings.__annotations__}
    for name in given:
        if name in NEEDS and NEEDS[name] not in given:
            raise ValueError(f"--{name.replace('_', '-')} needs --{NEEDS[name]}.")
        if name in LOCAL_ONLY and "server" in given:
            raise ValueError(f"--{name} is for a local model, and does not go with --server.")
    if "server" in given:
        given.setdefault("batch_size", AT_ONCE)
    recording = Run(arguments.questions, arguments.output, Settings(**given))

    # Imported late: each needs an extra, and a mistake in the input is reported before torch loads.
    if "server" in given:
        from calib_helpers.record.server import record_server as record
    elif "generate" in given:
        from calib_helpers.record.generated import record_generated as record
    elif "text" in given:
        from calib_helpers.record.replies import record_text as record
    else:
        from calib_helpers.record.replies import record_choices as record
    record(recording)
    recording.journal.unlink()
    count = len(recording.questions) - recording.settings.pool * len(recording.kinds)
    print(f"Recorded {count} questions in {recording.output}")
