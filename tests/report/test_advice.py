"""What the report says is true of the user's rows."""

import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calib_helpers import top_label
from calib_helpers.datasets import fetch_frontier, simulate_yes_no
from calib_helpers.report import choice, diagnose, diagnosis, load_calibrator
from tests.downloads import LESSON, skip_without_its_download


def counted(scores, n_each, n_ones, event):
    """Return ``n_each`` rows at each score, of which so many have the label 1."""
    labels = np.concatenate([np.arange(n_each) < n for n in n_ones])
    return pd.DataFrame({"p": np.repeat(scores, n_each), "label": labels, "p_event": event})


def said(table):
    found = diagnose(table).to_dict()
    return found, " ".join(found["advice"])


def typed_in(formula, p):
    names = {
        "sigmoid": lambda z: 1 / (1 + math.exp(-z)),
        "logit": lambda p: math.log(p / (1 - p)),
        "clip": lambda p, low, high: min(max(p, low), high),
    }
    return [eval(formula, names | {"p": float(one)}) for one in p]


@pytest.mark.parametrize("event", ["right", "yes"])
def test_a_flat_curve_above_the_diagonal_is_underconfidence(event):
    found, advice = said(counted([0.6, 0.7, 0.8, 0.9], 250, [225, 230, 235, 240], event))
    assert (found["recommendation"], found["direction"]) == ("platt", "underconfident")
    assert "says 75% and is right 93% of the time" in advice and "overconfident" not in advice
    assert re.search(r"In the 250 rows where .* 60%, .* 90% of the time", advice)


@pytest.mark.parametrize("event", ["right", "yes"])
def test_a_few_yeses_are_enough_to_show_a_probability_far_too_high(event):
    table = counted([0.24], 2000, [4], event)
    report = diagnose(table)
    assert "far too high" in repr(report).replace("\n", " ")
    assert report.calibrator.predict(table) == pytest.approx(0.002, rel=0.01)


def test_with_no_yes_at_all_the_fault_is_named_though_nothing_is_fitted():
    found, advice = said(counted([0.24], 2000, [0], "yes"))
    assert found["recommendation"] == "too_few_labels" and "far too high" in advice


def test_a_rare_events_gain_is_judged_against_its_own_small_loss():
    found, advice = said(counted([0.005], 25_000, [210], "yes"))
    assert -0.001 < found["fixes"]["as recommended"]["change"] < 0
    assert found["recommendation"] == "temperature"
    assert "too low: it averages 0.5%, and 0.8% of the rows are yes" in advice


def test_the_formula_holds_the_clip_that_0s_and_1s_need():
    table = simulate_yes_no(2000, stretch=4)[["p", "label"]].round(2)
    report = diagnose(table)
    formula = report.to_dict()["formula"]
    assert table.p.isin([0, 1]).mean() > 0.3 and f"\n    {formula}\n" in repr(report)
    assert typed_in(formula, table.p) == pytest.approx(report.calibrator.predict(table), abs=1e-4)


def test_the_logit_of_a_confidence_is_told_from_those_of_the_options():
    _, advice = said(simulate_yes_no(1000, stretch=3).assign(p_event="right"))
    assert "logit(p) is log(p / (1 - p))" in advice and "options or tokens are other" in advice


def test_a_fix_that_does_harm_on_held_out_rows_is_not_recommended(monkeypatch):
    for module in (diagnosis, choice):
        monkeypatch.setattr(module, "choose_fix", lambda answers, rng: "isotonic")
    table = simulate_yes_no(300)
    report = diagnose(table)
    harm = report.fixes.change["as recommended"]
    assert harm > 0.01 and f"made the log loss worse, by {harm:+.3f}" in said(table)[1]
    assert report.recommendation == "too_few_labels"
    assert (report.calibrator.predict(table) == table.p).all()


def test_a_choice_that_does_harm_when_made_again_is_withdrawn(monkeypatch):
    monkeypatch.setattr(diagnosis, "choose_fix", lambda answers, rng: "temperature")
    monkeypatch.setattr(choice, "choose_fix", lambda on_the_folds, rng: "isotonic")
    found, advice = said(simulate_yes_no(300, stretch=1.4))
    change = found["fixes"]["as recommended"]["change"]
    assert found["recommendation"] == "too_few_labels" and change > 0
    assert f"made the log loss worse, by {change:+.3f}" in advice


def test_a_small_but_clear_auroc_is_weak_and_no_coin():
    table = counted([0.4, 0.6], 2000, [860, 1140], "right")
    found, advice = said(table)
    assert found["kinds"]["all"]["auroc"] == pytest.approx(0.57)
    assert (found["no_signal"], found["weak_signal"]) == ([], ["all"])
    assert "weak" in advice and "coin" not in advice


def test_the_raw_scores_have_one_value_each():
    table = simulate_yes_no(1000, stretch=4)[["p", "label"]].round(2)
    report = diagnose(table)
    found = report.to_dict()
    assert found["n_saturated"] > 100
    for name, spec in {"log_loss": ".3f", "brier": ".3f", "ece": ".4f"}.items():
        assert found["fixes"]["raw"][name] == found[name]
        assert repr(report).count(format(found[name], spec)) >= 2


@pytest.mark.parametrize("seed", range(16))
def test_the_direction_agrees_with_the_data_and_the_formula_with_the_saved_fix(seed, tmp_path):
    rng = np.random.default_rng(seed)
    event, n_rows = rng.choice(["yes", "right"]), rng.choice([150, 500, 1200])
    t = rng.normal(rng.uniform(-2, 3), rng.uniform(0.3, 2.5), n_rows)
    p = expit(rng.choice([-1, 0.3, 0.5, 1, 2, 4]) * t + rng.choice([-1.5, 0, 0, 1.5]))
    y, p = rng.random(n_rows) < expit(t), p.round(rng.choice([1, 2, 20]))
    table = pd.DataFrame({"p": p, "label": y, "p_event": event})
    report = diagnose(table)
    found = json.loads(json.dumps(report.to_dict(), allow_nan=False))

    right, sure = top_label(y, p) if event == "yes" else (y, p)
    gap, error = np.mean(sure - right), np.std(sure - right) / math.sqrt(n_rows)
    true = "overconfident" if gap > 0 else "underconfident"
    allowed = {true} if abs(gap) > 4 * error else {None} if abs(gap) < error else {true, None}
    assert found["direction"] in allowed
    assert set(re.findall(r"\w+confident", repr(report))) == {found["direction"]} - {None}

    report.calibrator.save(tmp_path / "fix.json")
    assert bool(found["formula"]) == (found["recommendation"] in ("temperature", "platt"))
    if found["formula"]:
        new = pd.DataFrame({"p": [0, 1e-9, 0.01, 0.3, 0.5, 0.9, 0.9999, 1]})
        saved = load_calibrator(tmp_path / "fix.json").predict(new)
        assert typed_in(found["formula"], new.p) == pytest.approx(saved, abs=5e-4)


def test_the_direction_is_right_for_a_large_model_on_each_question_set():
    skip_without_its_download(LESSON)
    answers = fetch_frontier().dropna(subset=["stated_confidence", "correct"])
    for _, rows in answers[answers.model == answers.model.iloc[0]].groupby("kind"):
        table = pd.DataFrame(
            {"p": rows.stated_confidence, "label": rows.correct, "p_event": "right"}
        )
        gaps = table.p - table.label.astype(float)
        true = "overconfident" if gaps.mean() > 0 else "underconfident"
        allowed = {true} if abs(gaps.mean()) > 4 * gaps.sem() else {true, None}
        assert said(table)[0]["direction"] in allowed
