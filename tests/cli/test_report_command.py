"""`calib report` and `calib apply`, from a file to a verdict and back to a file."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from calib_helpers.cli import main
from calib_helpers.datasets import load_yes_no, sample_path, simulate_responses
from calib_helpers.datasets.recordings import DATA
from calib_helpers.readers import read_responses, read_table
from calib_helpers.report import load_calibrator
from calib_helpers.tokens import XiResponseScaling
from tools.simulations.faults import FAULTS, simulate

NAMES = np.array(["<script>", "=1+1", "$a$ ξ", "@sum(a1)", "-2"])
ANSWERS, LABELS = str(sample_path("answers.csv")), str(sample_path("labels.csv"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = simulate(FAULTS["t + 1.5 on two kinds"], np.random.default_rng(0))
    table.assign(kind=NAMES[table.kind]).to_csv("mine.csv", index=False)


def as_json(capsys, *arguments):
    assert main(["report", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_spreadsheet_sample_gives_its_recordings_figures(capsys):
    found = as_json(capsys, ANSWERS, "--bins", "10")
    recorded = load_yes_no("smollm2-1.7b", "dev")[:803].drop([40, 41, 500])
    assert (found["n"], found["n_skipped"], found["recommendation"]) == (800, 3, "per_kind")
    assert found["accuracy"] == ((recorded.p > 0.5) == recorded.label).mean()
    assert found["brier"] == pytest.approx(((recorded.p - recorded.label) ** 2).mean(), abs=1e-5)


def test_a_recording_and_a_servers_replies_are_reported(capsys):
    assert as_json(capsys, DATA / "flan-t5-base_test.jsonl.gz")["n"] == 999
    assert as_json(capsys, sample_path("llama_server.jsonl"), "--labels", LABELS)["n"] == 100
    assert as_json(capsys, sample_path("openai_batch.jsonl"), "--labels", LABELS)["n_skipped"] == 1


def test_written_responses_go_from_a_server_to_a_calibrated_file(capsys):
    simulated = simulate_responses(300)
    steps = pd.DataFrame({"token": list(simulated.tokens), "logprob": np.log(simulated.confidence)})
    lines = [
        {
            "id": i,
            "correct": right,
            "response": {"logprobs": steps[5 * i : 5 * i + 5].to_dict("records")},
        }
        for i, right in enumerate(simulated.table.correct)
    ]
    Path("written.jsonl").write_text("\n".join(map(json.dumps, lines)))
    found = as_json(capsys, "written.jsonl", "--meaning", "confidence", "--save", "fix.json")
    assert (found["event"], found["accuracy"]) == ("right", simulated.table.correct.mean())
    assert main(["apply", "fix.json", "written.jsonl", "--output", "out.csv"]) == 0
    assert pd.read_csv("out.csv").calibrated.mean() == pytest.approx(found["accuracy"], abs=0.01)
    read, y = read_responses("written.jsonl", quiet=True), simulated.table.correct
    direct = XiResponseScaling().fit(simulated, y).predict(simulated)
    assert XiResponseScaling().fit(read, y).predict(read) == pytest.approx(direct)


def test_users_text_stays_text_in_the_page_and_the_export():
    assert main(["report", "mine.csv", "--html", "page.html", "--save", "fix.json"]) == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and "=1+1" in page
    assert page.count('src="data:image/png') == page.count("src=") == 3 and "http" not in page

    assert main(["apply", "fix.json", "mine.csv", "--output", "out.csv"]) == 0
    written = pd.read_csv("out.csv")
    assert written.kind[:5].tolist() == ["<script>", "'=1+1", "$a$ ξ", "'@sum(a1)", "-2"]
    in_python = load_calibrator("fix.json").predict(read_table("mine.csv"))
    assert written.calibrated.tolist() == pytest.approx(in_python)


def test_apply_keeps_rows_that_have_no_label_and_reports_a_new_kind(capsys):
    main(["report", "mine.csv", "--save", "fix.json", "--note", "prompt 7"])
    Path("new.csv").write_text("p_yes,label,kind\n0.7,,=1+1\n0.2,yes,other\n")
    assert main(["apply", "fix.json", "new.csv", "--output", "out.csv"]) == 0
    assert pd.read_csv("out.csv").row.tolist() == [2, 3]
    printed = capsys.readouterr()
    assert "prompt 7" in printed.out and printed.err.startswith("calib: The kinds ['other']")


@pytest.mark.parametrize(
    "command, message",
    [
        ("report absent.csv", "absent.csv"),
        ("report .", "calib: "),
        ("report mine.csv --prob score", "no column 'score'"),
        ("report mine.csv --bins 0", "n_bins"),
        ("report mine.csv --html mine.csv", "already used"),
        ("report mine.csv --save absent/fix.json", "does not exist"),
        ("report mine.csv --note hello", "needs --save"),
        ("report mine.csv --labels mine.csv", "one column named id"),
        ("apply mine.csv mine.csv --output out.csv", "not a saved calibrator"),
        ("apply fix.json mine.csv --output out.xlsx", "must end in .csv"),
    ],
)
def test_a_mistake_gets_a_message(command, message, capsys):
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err


def test_a_console_without_greek_does_not_crash():
    command = [sys.executable, "-m", "calib_helpers.cli", "report", "mine.csv"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"$a$ \u03be" in printed
