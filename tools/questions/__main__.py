"""Write one set of questions as JSON Lines: ``python -m tools.questions dev dev.jsonl``."""

import argparse
import json
from pathlib import Path

from tools.questions.splits import SPLITS, generate

parser = argparse.ArgumentParser(prog="python -m tools.questions", description=__doc__)
parser.add_argument("split", choices=SPLITS)
parser.add_argument("output", type=Path)
arguments = parser.parse_args()
lines = (json.dumps(row) + "\n" for row in generate(arguments.split))
arguments.output.write_text("".join(lines), encoding="utf-8")
