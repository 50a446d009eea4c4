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
import torch
import transformers

from calib_helpers import cli
from calib_helpers._formats.generated import read_generated
from calib_helpers._validation import caught_warnings
from calib_helpers.datasets import load_responses
from calib_helpers.tokens import calibrator_family, grade
from calib_helpers.tokens.compact import ABSENT, T_RANGE, CompactLogits
from tools.open_questions.domains import generate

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


@torch.inference_mode()
def full_logits(path):
    """Return every step's logits, the written tokens' ids and the candidates' ids.

    This shares no code with the recorder: it is one plain forward pass over each response.
    """
    header, rows, _ = read_generated(path)
    source = {"pretrained_model_name_or_path": header["model"], "revision": header["revision"]}
    model = transformers.AutoModelForCausalLM.from_pretrained(**source, dtype=torch.float32)
    tokenizer, logits = transformers.AutoTokenizer.from_pretrained(**source), []
    for row in rows:
        chat = [{"role": "user", "content": header["prompt"].format_map(row)}]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
        logits.append(model(torch.tensor([prompt + row["tokens"]])).logits[0, len(prompt) - 1 : -1])
    written = np.concatenate([row["tokens"] for row in rows])
    return torch.cat(logits), written, np.array(header["candidates"])


def worst_error_over_the_range(responses, logits, written, candidates):
    """Try one T and a T per step, across the range, with half the columns rescaled again."""
    steps, worst = np.arange(len(written)), 0
    per_step = np.random.default_rng(0).permutation(np.geomspace(*T_RANGE, len(steps)))
    for temperature in [*np.geomspace(*T_RANGE, 11), per_step]:
        for xi_temperature in (0.25, 0.9, 1, 1.1, 20):
            scaled = logits / torch.tensor(temperature, dtype=torch.float32).reshape(-1, 1)
            scaled[:, candidates[::2]] /= xi_temperature
            exact = scaled.softmax(1)[steps, written].numpy()
            compact = responses.confidence_at(
                temperature, selected=responses.candidates[::2], xi_temperature=xi_temperature
            )
            worst = max(worst, np.abs(compact - exact).max())
    return worst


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
