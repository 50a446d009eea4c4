"""Hold the compact logit record against the whole vocabulary, on freshly generated responses.

Needs the record extra. Run it as `python -m benchmarks.compact`.
"""

import copy
import json
import tempfile
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from calib_helpers import cli
from calib_helpers._validation import caught_warnings
from calib_helpers.datasets import load_responses
from calib_helpers.tokens import calibrator_family, grade
from calib_helpers.tokens.compact import ABSENT, CompactLogits
from tools.open_questions.domains import generate
from tools.whole_vocabulary import full_logits, worst_error_over_the_range

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
POOL, KEPT = 30, 30


def record_fresh(folder):
    """Record word problems that are in no shipped split."""
    rows = [row for row in generate(seed=7, per_domain=POOL + KEPT) if row["kind"] == "sums"]
    questions, output = folder / "fresh.jsonl", folder / "fresh.npz"
    questions.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    options = ["--model", MODEL, "--generate", "96", "--pool", str(POOL), "--output", str(output)]
    assert cli.main(["record", str(questions), *options]) == 0
    return output


def uncompressed(responses, logits, written, candidates):
    """Return the same responses with a column for every token, and so nothing approximated."""
    names = dict(zip(candidates.tolist(), responses.candidates, strict=True))
    nothing = np.full(len(written), ABSENT, dtype=np.float32)
    chosen = logits[np.arange(len(written)), written].numpy()
    return replace(
        responses,
        logits=CompactLogits(chosen, logits.numpy(), nothing, np.zeros((len(written), 2), "f")),
        candidates=tuple(names.get(token, f"#{token}#") for token in range(logits.shape[1])),
        own_column=written,
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = record_fresh(Path(folder))
        responses, whole = load_responses(path), full_logits(path)
    print(responses, "with", len(responses.candidates), "candidates")
    print(f"worst error over the range of T: {worst_error_over_the_range(responses, *whole):.1e}")

    full, y = uncompressed(responses, *whole), grade(responses.table, "last_number")
    family, errors = calibrator_family(), []
    for member in family.values():
        if member.base in ("temperature", "hidden"):
            with caught_warnings():
                twin = copy.copy(member.fit(responses, y))
            twin._record = full.candidates
            errors.append(
                np.abs(member.predict_tokens(responses) - twin.predict_tokens(full)).max()
            )
    print(f"worst error of {len(errors)} fitted calibrators: {max(errors):.1e}")

    for name in ("TemperatureScaling", "FrequencyTS_mr"):
        fits = [partial(family[name].fit, data, y) for data in (responses, full)]
        compact, slow = (min(timeit.repeat(fit, number=1, repeat=3)) for fit in fits)
        print(f"{name}: {compact:.3f} s compact, {slow:.1f} s full, ratio {slow / compact:.0f}")


if __name__ == "__main__":
    main()
