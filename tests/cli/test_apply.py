"""`calib apply` reads new rows as the fitted ones were read, and hands the table back whole."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from calib_helpers.cli import main
from calib_helpers.datasets import sample_path
from calib_helpers.readers import read_table
from calib_helpers.report import load_calibrator
from tests.readers.replies import chat, entry, write_lines
from tests.readers.rows import GOLD, LETTERS, RIGHT, SAID, SHARES, SURE, P, T, Y


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit(columns, *options):
    pd.DataFrame(columns).to_csv("old.csv", index=False)
    assert main(["report", "old.csv", "--save", "fix.json", *options]) == 0


def apply(text, *options, name="new.csv"):
    """Return what was written, as text, or None if the command stopped."""
    Path(name).write_text(text, encoding="utf-8")
    if main(["apply", "fix.json", name, "--output", "out.csv", *options]) == 0:
        return pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    return None


def test_a_confident_no_stays_a_no(capsys):
    fit({"verdict": SAID, "score": SURE, "label": Y}, "--answer", "verdict")
    written = apply("verdict,score\nno,0.96\n")
    assert float(written.calibrated[0]) == pytest.approx(0.18, abs=0.03)
    assert "by the saved reading." in capsys.readouterr().out
    table = read_table("new.csv", reading=load_calibrator("fix.json").reading)
    assert table.p.item() == pytest.approx(0.04)

    assert apply("score\n0.96\n") is None  # with no verdict, it could be a yes or a no
    assert float(apply("p_yes\n0.04\n").calibrated[0]) == pytest.approx(0.18, abs=0.03)
    assert "read afresh" in capsys.readouterr().out


def test_logits_stay_logits():
    fit({"score": 2 * T, "label": Y}, "--scale", "logit")
    written = apply("score\n3\n8\n20\n")[["p", "calibrated"]].astype(float)
    assert written.p.tolist() == pytest.approx(expit([3, 8, 20]))
    assert written.calibrated.tolist() == pytest.approx(expit([1.5, 4, 10]), abs=0.04)


def test_percentages_stay_percentages_unless_they_look_like_probabilities(capsys):
    fit({"score": 100 * P, "label": Y})
    assert apply("score\n3\n8\n").p.tolist() == ["0.03", "0.08"]
    assert apply("score\n0.3\n0.8\n") is None and "--scale" in capsys.readouterr().err
    assert apply("score\n0.3\n0.8\n", "--scale", "probability").p.tolist() == ["0.3", "0.8"]


def test_the_word_for_yes_is_kept():
    said, truth = np.where(P > 0.5, "spam", "ham"), np.where(Y, "spam", "ham")
    fit({"prediction": said, "confidence": SURE, "label": truth}, "--positive", "spam")
    assert apply("prediction,confidence\nham,0.75\n").p.tolist() == ["0.25"]


def test_an_option_that_the_fitted_file_lacked_is_not_ignored():
    fit({f"p_{x}": SHARES[:, n] for n, x in enumerate("ABCD")} | {"gold": LETTERS[GOLD]})
    assert float(apply("p_A,p_B,p_C,p_D,p_E\n.1,.1,.1,.1,.6\n").p[0]) == pytest.approx(0.6)


def test_every_row_and_cell_comes_back():
    fit({"p_yes": P, "label": Y})
    mine = {
        "row": ["007", "b", "c"],
        "p": ["page 1", "", "-2"],
        "z": ["1.50", "é", "NA"],
        "calibrated": ["no", "no", "no"],
        "Kind": ["Sums", "SUMS.", ""],
        "p_yes": ["0.90", "n/a", "25%"],
        "label": ["YES", "", "?"],
    }
    written = apply(pd.DataFrame(mine).to_csv(index=False))
    renamed = {f"{name}_input": name for name in ("row", "p", "calibrated")}
    assert written.iloc[:, 1:8].rename(columns=renamed).to_dict("list") == mine
    assert (written.row.tolist(), written.p.tolist()) == (["2", "3", "4"], ["0.9", "", "0.25"])
    assert (written.calibrated == "").tolist() == [False, True, False]


def test_a_promise_adds_the_column_accepted():
    fit({"p_yes": P, "label": Y}, "--precision", "0.85")
    written = apply("p_yes,accepted\n0.999,a\n0.001,b\n0.5,c\n,d\n")
    assert written.accepted.tolist() == ["True", "True", "False", ""]
    assert written.accepted_input.tolist() == [*"abcd"]


@pytest.mark.parametrize(
    "marks, verdict, status",
    [
        ({"ok": RIGHT}, "holds", 0),
        ({"ok": ~RIGHT}, "stale", 3),
        ({"ok": ""}, "unmoved", 0),
        ({}, "unmoved", 0),
        ({"verdict": "no"}, "moved", 3),
    ],
)
def test_check_reads_as_the_fit_did_with_or_without_labels(capsys, marks, verdict, status):
    answers = {"verdict": SAID, "score": SURE}
    fit(answers | {"ok": RIGHT}, "--answer", "verdict", "--correct", "ok")
    capsys.readouterr()
    pd.DataFrame(answers | marks).to_csv("new.csv")
    assert main(["check", "fix.json", "new.csv", "--json"]) == status
    assert json.loads(capsys.readouterr().out)["verdict"] == verdict


def test_json_values_come_back_as_they_were():
    fit({"p_yes": P, "label": Y})
    text = '{"p_yes": 0.2, "n": 7, "about": {"by": "=me"}, "=x": "@y"}\n{"p_yes": 0.4}'
    written = apply(text, name="new.jsonl")
    assert (written.n.tolist(), written["'=x"][0]) == (["7", ""], "'@y")
    assert json.loads(written.about[0]) == {"by": "=me"}


def test_a_failed_request_keeps_its_row():
    fit({"p_yes": P, "label": Y})
    written = apply(sample_path("openai_batch.jsonl").read_text(), name="new.jsonl")
    assert (len(written), written.id[written.calibrated == ""].tolist()) == (20, ["dev-001-2"])


@pytest.mark.parametrize(
    "edit",
    [
        {"fix": {"temperature": -2}},
        {"method": "isotonic", "fix": {"logits": [0, 1], "probabilities": [0.5, 7]}},
        {"reading": {"prob": 7}},
        {"reading": {"prob": ["p_yes"], "scale": "furlongs"}},
    ],
)
def test_an_edited_calibrator_is_refused(edit):
    fit({"p_yes": P, "label": Y})
    Path("fix.json").write_text(json.dumps(json.loads(Path("fix.json").read_text()) | edit))
    assert apply("p_yes\n0.2\n") is None


def test_lists_of_probabilities_can_be_applied_twice():
    fit({"probs": SHARES.tolist(), "gold": GOLD})
    once = apply('{"probs": [0.1, 0.2, 0.3, 0.4]}\n{"probs": [0.7, 0.3, 0, 0]}', name="new.jsonl")
    assert once.p.astype(float).tolist() == pytest.approx([0.4, 0.7])
    assert apply(Path("out.csv").read_text(encoding="utf-8")).equals(once)


def test_a_refusal_is_not_accepted_even_where_every_row_is_one():
    fit({"answer": SAID, "p_yes": P, "label": Y}, "--precision", "0.85")
    assert apply("answer,p_yes\nyes,0.999\n").accepted.tolist() == ["True"]
    assert apply("answer,p_yes\nI cannot say,0.999\n").accepted.tolist() == ["False"]


def sampled_replies(words):
    """Return an overconfident model's replies, each drawn from its own probabilities."""
    rng, lines = np.random.default_rng(0), []
    for number, z in enumerate(rng.normal(0, 1.5, (800, len(words)))):
        top = dict(zip(words, np.log(softmax(2 * z)).tolist(), strict=True))
        said, true = (str(rng.choice(words, p=softmax(each))) for each in (2 * z, z))
        lines.append({"id": number, "label": true, "response": chat(entry(said, top[said], top))})
    return lines


@pytest.mark.parametrize(
    "words, options",
    [
        (["yes", "no"], []),
        (["yes", "no"], ["--positive", "no"]),
        (["spam", "ham"], ["--positive", "spam"]),
        (["0", "1"], ["--options", "0,1"]),
        (["1", "2", "3"], ["--options", "1,2,3"]),
        (["yes", "no"], ["--options", "yes,no"]),
        (["billing", "sales", "other"], ["--options", "billing,sales,other"]),
        (["yes", "no"], ["--meaning", "confidence", "--correct", "label"]),
    ],
)
@pytest.mark.parametrize("n_rows", [3, 800])
def test_a_servers_replies_can_be_applied_twice(words, options, n_rows):
    lines = sampled_replies(words)
    write_lines(Path("old.jsonl"), lines)
    assert main(["report", "old.jsonl", "--save", "fix.json", "--precision", "0.6", *options]) == 0
    write_lines(Path("new.jsonl"), [*lines[:n_rows], {"id": "lost", "error": "timed out"}])
    assert main(["apply", "fix.json", "new.jsonl", "--output", "once.csv"]) == 0
    assert main(["apply", "fix.json", "once.csv", "--output", "twice.csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("twice.csv"), pd.read_csv("once.csv"))
    assert main(["check", "fix.json", "once.csv"]) == main(["check", "fix.json", "new.jsonl"])
