"""Rerun real models and compare with the shipped logits. The first run downloads 1.8 GB."""

import json
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

from calib_helpers.cli import main
from calib_helpers.datasets import (
    load_generated,
    load_readings,
    load_recording,
    load_responses,
    load_yes_no,
)

pytestmark = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("transformers")), reason="needs the record extra"
)


def kill_and_resume(options, output, after_lines):
    command = [sys.executable, "-m", "calib_helpers.cli", "record", *options, "--output", output]
    journal = output.with_name(output.name + ".partial")
    with subprocess.Popen(command) as process:
        while not (journal.exists() and journal.read_bytes().count(b"\n") > after_lines):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not output.exists()
    subprocess.run(command, check=True)


@pytest.mark.parametrize("model", ["flan-t5-base", "smollm2-360m"])
def test_a_killed_and_resumed_run_matches_the_shipped_logits(model, tmp_path):
    # Out of their recorded order, so that reusing the last prompt's cache is put to the test.
    shipped = load_yes_no(model, "test").iloc[[3, 1, 500, 0, 2, 998, 997, 996]]
    questions, output = tmp_path / "questions.jsonl", tmp_path / "again.gz"
    rows = shipped[["context", "question"]].to_dict("records")
    questions.write_text("\n".join(map(json.dumps, rows)))
    source = ["--model", shipped.attrs["model"], "--revision", shipped.attrs["revision"]]
    kill_and_resume([questions, *source], output, after_lines=2)

    again = load_recording(output)
    for column in ("yes_logits", "no_logits", "top_tokens", "log_partition"):
        for new, old in zip(again[column], shipped[column], strict=True):
            assert new == pytest.approx(old, abs=1e-3)


def replies_to(rows, model, max_tokens, folder):
    questions, output = folder / "questions.jsonl", folder / "replies.gz"
    rows[["context", "question"]].to_json(questions, orient="records", lines=True)
    options = ["--model", model.attrs["model"], "--revision", model.attrs["revision"]]
    options += ["--text", str(max_tokens), "--output", str(output)]
    assert main(["record", str(questions), *options]) == 0
    return load_recording(output)


def test_readings_match_the_shipped_replies(tmp_path):
    shipped = load_readings("test").head(7)
    again = replies_to(shipped, shipped, 12, tmp_path)
    assert again.reply.tolist() == shipped.reply.tolist()
    assert again.finish_reason.tolist() == shipped.finish_reason.tolist()


def test_a_causal_models_reply_leaves_out_the_prompt_and_reports_the_cap(tmp_path):
    shipped = load_yes_no("smollm2-360m", "test")
    first = shipped.head(1).assign(question=shipped.question[0] + " Answer Yes or No.")
    again = replies_to(first, shipped, 1, tmp_path)
    assert (again.reply[0], again.finish_reason[0]) == (next(iter(shipped.top_tokens[0])), "length")


def test_generated_responses_match_the_shipped_ones_and_the_full_vocabulary(tmp_path):
    from tools.whole_vocabulary import full_logits, worst_error_over_the_range

    shipped = load_generated("units", "train")[:10]
    questions, output = tmp_path / "questions.jsonl", tmp_path / "again.npz"
    shipped.table[["context", "question"]].to_json(questions, orient="records", lines=True)
    options = [questions, "--model", shipped.table.attrs["model"], "--generate", "16"]
    options += ["--pool", "4", "--batch-size", "4", "--stated", "1"]
    options += ["--embedder", "sentence-transformers/all-MiniLM-L6-v2"]
    kill_and_resume(options, output, after_lines=2)

    again, old = load_responses(output), shipped[4:]
    for position, reason in enumerate(again.table.finish_reason):
        new_one, old_one = again[position], old[position]
        assert list(new_one.tokens) == list(old_one.tokens)[:16]
        assert new_one.confidence == pytest.approx(old_one.confidence[:16], abs=1e-3)
        assert (reason == "length") == (old.lengths[position] >= 16)
    assert set(again.table.finish_reason) == {"stop", "length"}
    assert again.table.stated_number.notna().tolist() == [True] + [False] * 5
    assert worst_error_over_the_range(again, *full_logits(output)) < 1e-3
