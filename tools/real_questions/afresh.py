"""Ask SmolLM3-3B twenty questions of each recording again, and compare with what ships.

The rows are drawn at random, so that they are not batched as they first were.
"""

import argparse
import tempfile
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from calib_helpers.datasets import load_generated, load_judged, load_options, load_recording
from tools.real_questions.public_sets import gsm8k
from tools.real_questions.recordings import MOST_TOKENS, recorded
from tools.real_questions.second_model import CHOOSING, JUDGING, MODEL, PARTS
from tools.real_questions.splits import SEED

N_ROWS = 20


def asked_again(rows: pd.DataFrame, options: list[str]) -> pd.DataFrame:
    """Record these rows' questions."""
    asked = rows.filter(["context", "question", "proposed"]).to_dict("records")
    with tempfile.TemporaryDirectory() as folder:
        return load_recording(recorded(Path(folder), "again.jsonl.gz", asked, MODEL + options))


def compare_logits(part: str, problems: pd.DataFrame) -> str:
    """Say how far the logits of choices or verdicts are from the shipped ones."""
    options = ["--prompt", JUDGING]
    if part in ("options", "town-last"):
        wording = "town first" if part == "options" else "town last"
        shipped, options = load_options("test", wording=wording), CHOOSING
    elif part == "judge-problems":
        shipped = load_judged("smollm2-1.7b", domain="gsm8k").join(problems["question"], on="id")
        shipped["proposed"] = load_generated("gsm8k", "test").table["final"]
    else:
        shipped = load_judged("smollm2-1.7b" if part == "judge" else "smollm3-3b")
    shipped = shipped.sample(N_ROWS, random_state=0, ignore_index=True)
    gaps = asked_again(shipped, options).filter(regex="^z") - shipped.filter(regex="^z")
    return f"logits within {gaps.abs().max(axis=None):.1e}"


def compare_written(problems: pd.DataFrame) -> str:
    """Say how many written answers are the same, half from each domain, and how sure."""
    rng, shipped = np.random.default_rng(0), []
    for domain in ("cities", "gsm8k"):
        test = load_generated(domain, "test", model="smollm3-3b")
        shipped += [test[row] for row in rng.choice(len(test), N_ROWS // 2, replace=False)]
    rows = pd.concat(response.table for response in shipped).set_index("id")
    again = asked_again(rows.fillna(problems), ["--text", MOST_TOKENS])
    gaps = [
        np.abs(np.exp(new.reply_logprobs) - old.confidence).max()
        for old, new in zip(shipped, again.itertuples(), strict=True)
        if new.reply_tokens == list(old.tokens)
    ]
    return f"{len(gaps)} of {N_ROWS} the same, with token confidences within {max(gaps):.1e}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tools.real_questions.afresh", None, __doc__)
    parser.add_argument("gsm8k", type=Path, help="GSM8K's test.jsonl")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    arguments = parser.parse_args()
    by_id = pd.DataFrame(row for (row,) in gsm8k(arguments.gsm8k, Random(SEED))).set_index("id")
    for name in arguments.parts:
        found = compare_written(by_id) if name == "written" else compare_logits(name, by_id)
        print(f"{name}: {found}", flush=True)
