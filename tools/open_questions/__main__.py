"""Write the open questions as JSON Lines, and the package's table of their templates."""

import argparse
import json
from pathlib import Path

import pandas as pd

from calib_helpers.datasets.recordings import TEMPLATES
from tools.open_questions.domains import generate

parser = argparse.ArgumentParser(prog="python -m tools.open_questions", description=__doc__)
parser.add_argument("output", type=Path)
output, rows = parser.parse_args().output, generate()
templates = pd.DataFrame([{"id": row["id"], "template": row.pop("template")} for row in rows])
templates.to_csv(TEMPLATES, index=False, compression={"method": "gzip", "mtime": 0})
output.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
