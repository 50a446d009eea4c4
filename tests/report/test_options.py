"""Several options, from a file to a fix and back to a file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from calib_helpers._formats.recordings import OPTIONS, write_recording
from calib_helpers.cli import main
from calib_helpers.readers import read_table
from calib_helpers.report import diagnose, load_calibrator
from tests.readers.rows import T, Y
from tools.simulations.faults import OPTION_FAULTS, simulate_options

NAMES = ["p_A", "p_B", "p_C", "p_D"]
JUDGE = pd.DataFrame({"p_A": expit(T + 2), "p_B": expit(-T - 2), "gold": np.where(Y, "A", "B")})


def planted(fault, seed=0, **options):
    return simulate_options(OPTION_FAULTS[fault][0], np.random.default_rng(seed), **options)


def read(rows, **options):
    return read_table(pd.DataFrame(rows), quiet=True, **options)


def accuracy(rows):
    return (rows[NAMES].idxmax(axis=1).str[2:] == rows.gold).mean()


@pytest.mark.parametrize("fault", OPTION_FAULTS)
def test_the_planted_fault_gets_its_fix(fault):
    report, right = diagnose(read(planted(fault))), OPTION_FAULTS[fault][1]
    assert report.recommendation == right
    assert report.to_dict()["favoured"] == ("A" if right == "per_option" else None)
    if right != "leave_alone":
        assert report.calibrator.fix.temperature_ == pytest.approx(1 + ("2t" in fault), rel=0.15)
        assert "softmax(log(probabilities) /" in report._repr_html_()


def test_a_judges_favoured_position_is_named_and_mended():
    found = diagnose(read(JUDGE)).to_dict()
    assert (found["recommendation"], found["favoured"]) == ("per_option", "A")
    assert found["advice"][0].startswith("The model favours 'A'")
    assert found["options"]["A"]["answers"] == np.mean(T > -2)
    assert found["options"]["B"]["precision"] == pytest.approx(1 - Y[T < -2].mean())
    best = np.mean((T > 0) == Y)
    assert found["fixes"]["as recommended"]["accuracy"] == pytest.approx(best, abs=0.015)
    assert found["accuracy"] < best - 0.05


def test_a_bend_in_the_top_confidence_is_kept_where_it_does_clearly_better():
    rows = planted("t", n_rows=3000)
    top = rows[NAMES].to_numpy() == rows[NAMES].max(axis=1).to_numpy()[:, None]
    sure = np.where(rows[NAMES].max(axis=1) > 0.8, 0.999, 0.99)[:, None]
    rest = np.where(top, 0, np.random.default_rng(1).dirichlet([0.1] * 4, 3000) + 1e-12)
    rows[NAMES] = np.where(top, sure, (1 - sure) * rest / rest.sum(axis=1, keepdims=True))
    table = read(rows)
    calibrator = diagnose(table).calibrator
    shares = calibrator.predict_options(table).to_numpy()
    assert calibrator.method in ("platt", "isotonic")
    assert shares[top] == pytest.approx(calibrator.predict(table))
    assert shares.sum(axis=1) == pytest.approx(1)


def test_apply_adds_each_option_and_the_best_in_any_order_of_columns(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    planted("2t + 2 on A").to_csv("old.csv", index=False)
    new = planted("2t + 2 on A", seed=1)
    new[new.columns[::-1]].to_csv("new.csv", index=False)
    assert main(["report", "old.csv", "--save", "fix.json"]) == 0
    assert main(["apply", "fix.json", "new.csv", "--output", "out.csv"]) == 0
    out = pd.read_csv("out.csv")
    shares, own = out.filter(like="calibrated_"), new[NAMES].to_numpy().argmax(axis=1)
    assert [*out.columns[-7:]] == ["p", "calibrated", *(f"calibrated_{x}" for x in "ABCD"), "best"]
    assert out.p.tolist() == pytest.approx(new[NAMES].max(axis=1))
    assert out.calibrated.tolist() == pytest.approx(shares.to_numpy()[range(1000), own])
    assert (out.best == out.gold).mean() > accuracy(new) + 0.01
    assert main(["apply", "fix.json", "out.csv", "--output", "again.csv"]) == 0
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()
    assert main(["apply", "fix.json", "new.csv", "--output", "out.csv"]) == 0

    merged = read(new[new.columns[::-1]]).merge(pd.DataFrame({"gold": [*"ABCD"]}), how="left")
    assert load_calibrator("fix.json").predict(merged) == pytest.approx(out.calibrated)
    for rows, message in ((new.assign(p_E=0.01), "for the options"), (out[["p"]], "each option")):
        rows.to_csv("new.csv", index=False)
        assert main(["apply", "fix.json", "new.csv", "--output", "out.csv"]) == 1
        assert message in capsys.readouterr().err


@pytest.mark.parametrize("order", [NAMES, NAMES[::-1]])
def test_an_option_outside_the_top_k_costs_no_row_and_is_not_impossible(order):
    rows = planted("2t")
    listed = rows[order].mask(rows[order].rank(axis=1) <= 2).assign(gold=rows.gold)
    report = diagnose(table := read(listed))
    assert (len(table), report.to_dict()["accuracy"]) == (1000, accuracy(rows))
    unlisted = report.calibrator.predict_options(table).to_numpy()[listed[order].isna()]
    assert report.recommendation == "temperature" and unlisted.min() > 0


def test_a_lost_value_or_a_row_of_totals_is_left_out():
    rows = planted("t", n_rows=30)
    rows.loc[30] = rows.sum(numeric_only=True)
    rows.loc[rows.p_A[:30].idxmax(), "p_A"] = None
    table = read(rows)
    assert len(table) == 29 and "a likely option has no probability" in table.attrs["account"]


def test_labels_that_could_count_from_0_or_from_1_stop_the_run():
    shares = np.random.default_rng(0).dirichlet([3, 3, 0.1], 200)
    rows = {"probs": shares.tolist(), "label": shares[:, :2].argmax(axis=1) + 1}
    with pytest.raises(ValueError, match=r'from 0 or from 1.*options="0,1,2" or "1,2,3"'):
        read(rows, prob="probs")
    assert read(rows, prob="probs", options="1,2,3").label.mean() > 0.95
    rows["label"][0] = 3
    assert read(rows, prob="probs").label.mean() > 0.95


@pytest.mark.parametrize("options", [{}, {"positive": "A"}, {"options": "A,B"}])
def test_ties_among_the_labels_are_left_out_and_counted(options):
    table = read(JUDGE.assign(gold=JUDGE.gold.mask(JUDGE.index % 5 < 2, "Tie")), **options)
    assert (len(table), table.attrs["n_skipped"]) == (600, 400)
    assert "'Tie'" in table.attrs["account"]


def test_the_advice_on_labels_that_are_no_options_works():
    rows = JUDGE.assign(gold=np.where(Y, "first", "second"))
    with pytest.raises(ValueError, match=r"do not match 'gold'.*options="):
        read(rows)
    assert read(rows, options="first,second").label.tolist() == read(JUDGE).label.tolist()


def test_an_option_that_is_never_true_still_has_its_share():
    rows = {"p_billing": [0.2, 0.5], "p_tech": [0.3, 0.4], "p_sales": [0.5, 0.1]}
    assert read(rows | {"label": ["tech", "billing"]}).label.tolist() == [0, 1]


def test_a_readers_table_can_be_read_again_with_a_kind():
    table = read(planted("2t + 2 on A").assign(topic=["a", "b"] * 500))
    report = diagnose(read(table, kind="topic"))
    assert (report.recommendation, [*report.kinds.index]) == ("per_option", ["a", "b"])
    assert report.calibrator.reading["prob"] == NAMES


def test_a_truth_that_is_always_the_first_option_earns_it_no_offset():
    report = diagnose(read(planted("t + 1 on A").assign(gold="A")))
    assert report.options.empty and not report.calibrator.is_on_options


def test_a_recording_of_options_is_reported(tmp_path, capsys):
    rows = planted("2t + 2 on A")
    logits = np.log(rows[NAMES].to_numpy())
    assert softmax(logits, axis=1) == pytest.approx(rows[NAMES].to_numpy())
    header = dict.fromkeys(("model", "revision", "dtype", "prompt"), "simulated")
    lines = [
        {"label": gold, "option_logits": {x: [z] for x, z in zip("ABCD", own, strict=True)}}
        | {"top_tokens": [["A", own[0]]], "log_partition": 0.1}
        for gold, own in zip(rows.gold, logits.tolist(), strict=True)
    ]
    path = tmp_path / "mine.jsonl.gz"
    write_recording(path, OPTIONS, header | {"option_tokens": {x: [x] for x in "ABCD"}}, lines)
    assert main(["report", str(path), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["recommendation"], found["accuracy"]) == ("per_option", accuracy(rows))
