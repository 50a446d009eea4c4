"""`--precision`: the threshold in a report, and in its saved calibrator."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calib_helpers import precision_threshold, top_label
from calib_helpers.cli import main
from calib_helpers.datasets import load_yes_no, simulate_yes_no
from calib_helpers.readers import read_table
from calib_helpers.readers.dataframe import as_answers
from calib_helpers.report import diagnose, load_calibrator
from calib_helpers.report.calibrator import fit
from calib_helpers.report.threshold import find_threshold
from tools.simulations.traffic import simulate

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
    assert promise["threshold"] == pytest.approx(threshold, abs=1e-12) and not promise["ranking"]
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
    rule = re.search(r"a yes where 'score' is at least (\S+), or a no .* at most (\S+)\. At", text)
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
    assert "right 90% of the time" in flat(report)
    assert ("95% is out of reach" in flat(report)) != is_in_doubt
    assert ("might yet" in flat(report)) == is_in_doubt
    assert report.to_dict()["promise"]["more_labels"] is None
    assert "against the share accepted" in report._repr_html_()


def test_a_target_that_the_best_rows_reach_is_never_out_of_reach():
    table = pd.DataFrame({"p": 0.99, "label": np.arange(1001) % 20 != 1, "p_event": "right"})
    table.loc[1000, "label"] = True  # 95.005% right: no number of labels would do
    report = diagnose(table, precision=0.95)
    assert report.to_dict()["promise"]["more_labels"] is None and "out of reach" not in flat(report)


def rows(seed, n_rows=2000, **settings):
    return simulate(np.random.default_rng(seed), n_rows, **settings).drop(columns="kind")


def test_a_model_whose_noes_are_worthless_gets_its_yeses_accepted():
    world = {"centre": 3, "spread": 2.5, "stretch": 2, "shift": -6}
    calibrator, new = diagnose(rows(0, **world), precision=0.95).calibrator, rows(1, **world)
    accepted = new[calibrator.accepts(new)]
    assert (accepted.p > 0.5).sum() == (new.p > 0.5).sum() > 0.48 * len(new)
    assert ((accepted.p > 0.5) == accepted.label).mean() > 0.95


def test_an_offset_no_longer_halves_what_is_accepted():
    by_fix, by_raw = [], []
    for seed in range(10):
        answers, rng = as_answers(rows(seed, shift=1.5)), np.random.default_rng(seed)
        for method, shares in (("platt", by_fix), ("leave_alone", by_raw)):
            found = find_threshold(answers, fit(method, answers), 0.9, rng)
            shares.append(found.promise.share_accepted)
    assert np.mean(by_fix) > 1.5 * np.mean(by_raw) > 0


def test_a_fit_for_each_kind_lets_a_real_model_promise_what_raw_scores_cannot():
    dev, test = (load_yes_no("smollm2-1.7b", split) for split in ("dev", "test"))
    report = diagnose(dev, precision=0.9)
    accepted = test[report.calibrator.accepts(test)]
    assert len(accepted) > 0.25 * len(test) and ((accepted.p > 0.5) == accepted.label).mean() > 0.9
    assert precision_threshold(*top_label(dev.label, dev.p), precision=0.9) == np.inf

    by_hand = np.zeros(len(test), dtype=bool)
    for kind, rule in re.findall(r"^ +'(\w+)': (.*)$", repr(report), re.MULTILINE):
        for span in re.findall(r"is (at [^,]+)", rule):
            ends = {"least": 0, "most": 1} | dict(re.findall(r"at (\w+) ([\d.e-]+)", span))
            by_hand |= (test.kind == kind) & test.p.between(*map(float, ends.values()))
    assert test[by_hand].equals(accepted)


def test_the_labels_that_test_a_ranking_played_no_part_in_it():
    answers = as_answers(rows(0, shift=1.5))
    fix = fit("platt", answers)

    def ranking(flipped):
        label = np.where(np.arange(2000) == flipped, 1 - answers.label, answers.label)
        found = find_threshold(replace(answers, label=label), fix, 0.9, np.random.default_rng(0))
        return found.promise.ranking.numbers

    assert 0.5 < np.mean([ranking(row) == ranking(-1) for row in range(20)]) < 1


def test_rare_yeses_cannot_hide_behind_the_noes():
    world = {"n_rows": 20_000, "centre": -5.8, "shift": 2.5}
    report, new = diagnose(rows(0, **world), precision=0.9), rows(1, **world)
    yeses = new[report.calibrator.accepts(new) & (new.p > 0.5)]
    assert new[new.p > 0.5].chance.mean() < 0.4 and yeses.chance.min() > 0.45
    assert re.search(r"'no', 9\S+% of \S+; 'yes', \S+% of", flat(report))


def test_the_promise_names_the_largest_scenario():
    report = diagnose(rows(0, 4000, shift=1.5, sizes={1: 0.5, 3: 0.5}), precision=0.85)
    assert report.calibrator.promise.largest_scenario == 3
    assert "no more than 3 to a scenario" in flat(report)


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
