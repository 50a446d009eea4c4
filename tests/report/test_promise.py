"""`--precision`: the threshold in a report, and in its saved calibrator."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calib_helpers import precision_threshold, top_label
from calib_helpers.cli import main
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.readers import read_table
from calib_helpers.readers.table import as_answers
from calib_helpers.report import diagnose, load_calibrator
from calib_helpers.report.threshold import find_threshold

ROWS = simulate_yes_no(2000, stretch=2)


@pytest.fixture(scope="module")
def report():
    return diagnose(ROWS, precision=0.9)


def flat(report):
    return " ".join(repr(report).split())


def test_a_confident_no_is_accepted_and_the_threshold_survives_saving(report, tmp_path):
    right, sure = top_label(ROWS.label, ROWS.p)
    threshold, promise = (
        precision_threshold(right, sure, precision=0.9),
        report.to_dict()["promise"],
    )
    assert promise["threshold"] == threshold
    assert promise["share_accepted"] == np.mean(sure >= threshold)
    assert promise["share_right"] == pytest.approx(right[sure >= threshold].mean())
    report.calibrator.save(tmp_path / "fix.json")
    new = pd.DataFrame({"p": [0, 1 - threshold, 0.5, threshold - 1e-6, threshold, 1]})
    assert load_calibrator(tmp_path / "fix.json").accepts(new).tolist() == [1, 1, 0, 0, 1, 1]


def test_a_low_confidence_in_an_answer_is_no_confident_no():
    calibrator = diagnose(ROWS.assign(p_event="right"), precision=0.9).calibrator
    assert calibrator.accepts(pd.DataFrame({"p": [0.0, 1.0]})).tolist() == [False, True]


def test_a_yes_and_a_no_that_are_equally_sure_tie():
    labels = [1] * 70 + [1, 0] * 35  # the yeses are all right, and the noes half wrong
    table = pd.DataFrame({"p": [0.93] * 70 + [0.07] * 70, "label": labels})
    assert not diagnose(table, precision=0.9).calibrator.accepts(table).any()


def test_copies_in_a_scenario_earn_no_promise():
    copies = pd.DataFrame({"p": 0.99, "label": 1, "scenario": np.arange(300) // 15})
    assert diagnose(copies.drop(columns="scenario"), precision=0.95).calibrator.promise.threshold
    assert diagnose(copies, precision=0.95).calibrator.promise.threshold is None


@pytest.mark.parametrize(
    "scale, own",
    [
        ("probability", ROWS.p),
        ("percent", 100 * ROWS.p),
        ("out_of_5", 5 * ROWS.p),
        ("logit", ROWS.z),
        ("logprob", np.log(ROWS.p)),
    ],
)
def test_the_printed_rule_is_on_the_users_own_scale(report, scale, own):
    table = read_table(ROWS[["label"]].assign(score=own), scale=scale, quiet=True)
    text = flat(diagnose(table, precision=0.9))
    rule = re.search(r"'score' is at least (\S+) \(a yes\) or at most (\S+) \(a no\)", text)
    by_hand = (own >= float(rule[1])) | (own <= float(rule[2]))
    assert (by_hand == report.calibrator.accepts(ROWS)).all()


def test_with_too_few_labels_it_says_how_many_more_and_accepts_nothing():
    table = pd.DataFrame({"p": 0.95, "label": np.arange(100) >= 2, "p_event": "right"})
    report = diagnose(table, precision=0.95)
    more = report.to_dict()["promise"]["more_labels"]
    assert (
        f"about {more:,} more labels" in flat(report) and not report.calibrator.accepts(table).any()
    )
    grown = pd.concat([table] * (1 + round(more / 100)))
    assert more < 500 and precision_threshold(grown.label, grown.p, precision=0.95) == 0.95


def test_the_count_of_more_labels_is_of_the_right_size():
    rng, leave_alone = np.random.default_rng(0), diagnose(ROWS[:20]).calibrator

    def attempt(n_rows):
        p = expit(rng.normal(0, 2, n_rows))
        answers = as_answers(pd.DataFrame({"p": p, "label": rng.random(n_rows) < p}))
        return find_threshold(answers, leave_alone, 0.95, rng)

    outlooks = [attempt(200) for _ in range(40)]
    more = int(np.median([each.more_labels for each in outlooks if each and each.more_labels]))
    third, triple = (
        np.mean([attempt(200 + n).promise.threshold is not None for _ in range(40)])
        for n in (more // 3, 3 * more)
    )
    assert third < 0.5 < triple


@pytest.mark.parametrize("n_rows, is_in_doubt", [(1000, False), (30, True)])
def test_a_target_above_the_best_rows_is_out_of_reach(n_rows, is_in_doubt):
    table = pd.DataFrame({"p": 1.0, "label": np.arange(n_rows) % 10 > 0, "p_event": "right"})
    report = diagnose(table, precision=0.95)
    assert "95% is out of reach" in flat(report) and "right 90% of the time" in flat(report)
    assert ("might yet" in flat(report)) == is_in_doubt
    assert report.to_dict()["promise"]["more_labels"] is None
    assert "against the share accepted" in report._repr_html_()


def test_without_a_precision_there_is_no_promise():
    report = diagnose(ROWS[:40])
    assert report.to_dict()["promise"] is None
    with pytest.raises(ValueError, match="makes no promise"):
        report.calibrator.accepts(ROWS)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ROWS[["p", "label"]].to_csv("mine.csv", index=False)
    assert main(["report", "mine.csv", "--precision", "0.9", "--json", "--save", "fix.json"]) == 0
    printed = json.loads(capsys.readouterr().out)["promise"]
    assert load_calibrator("fix.json").promise.threshold == printed["threshold"] > 0.5
    for wrong in ("95", "1", "0", "nan"):
        assert main(["report", "mine.csv", "--precision", wrong]) == 1
        assert "--precision" in capsys.readouterr().err
