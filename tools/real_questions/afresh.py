"""Ask SmolLM3-3B twenty questions of each recording again, and compare with what ships."""

import argparse
import tempfile
from pathlib import Path

from calib_helpers.datasets import load_judged, load_options, load_recording
from tools.real_questions.recordings import recorded
from tools.real_questions.second_model import CHOOSING, JUDGING, MODEL

N_ROWS = 20
PARTS = {
    "options": (lambda: load_options("test"), CHOOSING),
    "town-last": (lambda: load_options("test", wording="town last"), CHOOSING),
    "judge": (lambda: load_judged("smollm2-1.7b"), ["--prompt", JUDGING]),
    "own-judge": (lambda: load_judged("smollm3-3b"), ["--prompt", JUDGING]),
}


def largest_gap_in_logits(part: str, folder: Path) -> float:
    """Record rows drawn at random, so that they are not batched as they first were."""
    load, options = PARTS[part]
    shipped = load().sample(N_ROWS, random_state=0, ignore_index=True)
    asked = shipped.filter(["context", "question", "proposed"]).to_dict("records")
    again = load_recording(recorded(folder, f"{part}.jsonl.gz", asked, MODEL + options))
    return (again.filter(regex="^z") - shipped.filter(regex="^z")).abs().max(axis=None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tools.real_questions.afresh", None, __doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    with tempfile.TemporaryDirectory() as scratch:
        for name in parser.parse_args().parts:
            print(f"{name}: logits within {largest_gap_in_logits(name, Path(scratch)):.1e}")
