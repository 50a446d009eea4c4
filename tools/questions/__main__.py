"""Write one set of questions as JSON Lines: ``python -m tools.questions dev dev.jsonl``."""

import argparse
import json
from pathlib import Path

from tools.questions.readings import reading_requests
from tools.questions.splits import SPLITS, generate

parser = argparse.ArgumentParser(prog="python -m tools.questions", description=__doc__)
parser.add_argument("split", choices=SPLITS)
parser.add_argument("output", type=Path)
parser.add_argument("--readings", action="store_true", help="ask for the values in sums and dates")
arguments = parser.parse_args()
rows = (reading_requests if arguments.readings else generate)(arguments.split)
lines = (json.dumps(row) + "\n" for row in rows)
arguments.output.write_text("".join(lines), encoding="utf-8")
