"""Rerun real models and compare with the shipped logits. The first run downloads 1.7 GB."""

import json
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

from calib_helpers.cli import main
from calib_helpers.datasets import load_readings, load_recording, load_yes_no

pytestmark = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("transformers")), reason="needs the record extra"
)


@pytest.mark.parametrize("model", ["flan-t5-base", "smollm2-360m"])
def test_a_killed_and_resumed_run_matches_the_shipped_logits(model, tmp_path):
    # Out of their recorded order, so that reusing the last prompt's cache is put to the test.
    shipped = load_yes_no(model, "test").iloc[[3, 1, 500, 0, 2, 998, 997, 996]]
    questions, output = tmp_path / "questions.jsonl", tmp_path / "again.gz"
    rows = shipped[["context", "question"]].to_dict("records")
    questions.write_text("\n".join(map(json.dumps, rows)))
    command = [sys.executable, "-m", "calib_helpers.cli", "record", questions, "--output", output]
    command += ["--model", shipped.attrs["model"], "--revision", shipped.attrs["revision"]]

    journal = tmp_path / "again.gz.partial"
    with subprocess.Popen(command) as process:
        while not (journal.exists() and journal.read_bytes().count(b"\n") > 2):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not output.exists()
    subprocess.run(command, check=True)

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
