"""The diagnosis and its saved calibrator, on simulated models with known faults."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calib_helpers import CalibrationWarning, PlattScaling, brier, ece, log_loss, paired_bootstrap
from calib_helpers._validation import caught_warnings
from calib_helpers.datasets import load_yes_no, simulate_yes_no
from calib_helpers.readers.dataframe import as_answers
from calib_helpers.report import choice, diagnose, load_calibrator
from calib_helpers.report.choice import choose_fix
from tools.simulations.faults import CONDITIONS, FAULTS, simulate

RIGHT_FIX = dict(zip(["leave_alone", "temperature", "platt", "per_kind"], FAULTS, strict=True))


def planted(fix, n_rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    if fix == "isotonic":
        return simulate(lambda t, kind: np.where(t > 0, 4 * t, t / 3), rng, n_rows=3 * n_rows)
    return simulate(FAULTS[RIGHT_FIX[fix]], rng, n_rows=n_rows)


@pytest.mark.parametrize("fix", [*RIGHT_FIX, "isotonic"])
def test_the_planted_fault_is_named_and_its_fix_survives_saving(fix, tmp_path):
    report, new = diagnose(planted(fix)), planted(fix, seed=1)
    assert report.recommendation == fix
    report.calibrator.save(tmp_path / "fix.json", note="model ξ")
    loaded = load_calibrator(tmp_path / "fix.json")
    assert (loaded.predict(new) == report.calibrator.predict(new)).all()
    assert (loaded.note, loaded.base_rate) == ("model ξ", planted(fix).label.mean())
    assert ece(new.label, loaded.predict(new)) < 0.04


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_calibrated_model_is_rarely_fixed(condition):
    rng = np.random.default_rng(1)
    tables = [simulate(FAULTS["t"], rng, **CONDITIONS[condition]) for _ in range(40)]
    with caught_warnings():
        choices = [choose_fix(as_answers(table), rng) for table in tables]
    assert choices.count("leave_alone") >= 37  # benchmarks/diagnosis.py measures the rate


def test_one_wrong_answer_rounded_to_certainty_calls_for_no_fix():
    table = simulate_yes_no(400)[["p", "label"]].round(2)
    table.loc[:1] = [1.0, 0]
    assert diagnose(table[1:]).recommendation == "leave_alone"


def test_a_fault_too_small_to_matter_is_left_alone():
    answers = as_answers(simulate_yes_no(60_000, stretch=1.06))
    assert choose_fix(answers, np.random.default_rng(0)) == "leave_alone"


@pytest.mark.parametrize(
    "table, cause",
    [
        (simulate_yes_no(1), "50 labelled rows"),
        (simulate_yes_no(49, stretch=5), "50 labelled rows"),
        (simulate_yes_no(120), "clearing a model takes at least 200"),
        (simulate_yes_no(500).assign(label=1), "rarer label, and there are 0"),
        (simulate_yes_no(500).assign(scenario="one"), "10 scenarios"),
    ],
)
def test_too_few_labels_says_of_what_and_changes_nothing(table, cause):
    report = diagnose(table)
    assert report.recommendation == "too_few_labels"
    assert cause in report.to_dict()["advice"][0]
    assert (report.calibrator.predict(table) == table.p).all()
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["n"] == len(table)
    assert "too few labels" in report._repr_html_()


def test_a_kind_without_signal_is_named_and_a_small_or_reversed_one_is_not():
    table = planted("leave_alone")
    table.loc[table.kind == 0, "p"] = np.random.default_rng(1).random(400)
    table.loc[table.kind == 1, "p"] = 1 - table.p
    table.loc[:9, "kind"] = 9
    found = diagnose(table).to_dict()
    assert found["no_signal"] == ["0"]
    assert "No calibrator will help" in found["advice"][1]
    assert "wrong way" in found["advice"][2]


def test_reversed_scores_get_platt_since_no_temperature_turns_them_round():
    table = simulate_yes_no(1000)[["p", "label"]]
    report = diagnose(table.assign(label=1 - table.label))
    assert report.recommendation == "platt" and report.to_dict()["reversed_signal"] == ["all"]


def test_a_flexible_fix_that_loses_to_doing_nothing_is_not_chosen(monkeypatch):
    def raw_beats_isotonic_beats_platt(methods, answers, rng):
        gaps = {"leave_alone": 0.1, "isotonic": 0.2}
        return {name: abs(answers.label - gaps.get(name, 0.3)) for name in methods}, {}

    monkeypatch.setattr(choice, "held_out", raw_beats_isotonic_beats_platt)
    assert choose_fix(as_answers(planted("isotonic")), np.random.default_rng(0)) != "isotonic"


@pytest.mark.parametrize("n_skipped, warned", [(10, False), (100, True)])
def test_many_rows_left_out_put_the_verdict_in_doubt(n_skipped, warned):
    table = simulate_yes_no(400)
    table.attrs["n_skipped"] = n_skipped
    assert ("rows were left out" in repr(diagnose(table))) == warned


def test_a_constant_score_is_shifted_and_said_to_have_no_signal():
    found = diagnose(simulate_yes_no(500).assign(p=0.9)).to_dict()
    assert found["no_signal"] == ["all"]
    assert found["fixes"]["as recommended"]["brier"] == pytest.approx(0.25, abs=0.01)


def test_a_row_is_scored_by_a_fit_that_saw_nothing_of_its_scenario():
    table = planted("platt", n_rows=500).assign(scenario=np.arange(500) // 10)
    changed = table.assign(label=table.label ^ (table.scenario == 7))
    before, after = (
        choice.held_out(["platt"], as_answers(rows), np.random.default_rng(0))[0]["platt"]
        for rows in (table, changed)
    )
    assert (before == after)[table.scenario == 7].all() and (before != after).mean() == 0.8


def test_the_recommended_row_is_scored_with_choices_made_without_those_rows(monkeypatch):
    monkeypatch.setattr(choice, "choose_fix", lambda on_the_folds, rng: "leave_alone")
    report = diagnose(planted("platt"))
    assert report.recommendation == "platt"
    assert report.fixes.change["Platt"] < 0 == report.fixes.change["as recommended"]


def test_the_figures_are_the_packages_own():
    table = load_yes_no("flan-t5-base", "dev").drop(columns="kind")
    report = diagnose(table, n_bins=10)
    found, held_out = report.to_dict(), report._held_out
    assert found["ece"] == ece(table.label, table.p, n_bins=10)
    assert found["brier"] == brier(table.label, table.p)
    boot = paired_bootstrap(
        table.label, table.p, held_out, metric=log_loss, scenario=table.scenario
    )
    change, low, high = report.fixes.iloc[-1, -3:]
    assert change == pytest.approx(next(iter(vars(boot).values())))
    assert low < boot.low + 0.01 and boot.high - 0.01 < high < 0
    assert "google/flan-t5-base" in report.calibrator.note


def test_the_calibrator_is_refitted_on_all_rows():
    table = planted("platt")
    slope = PlattScaling().fit(table.p, table.label).slope_
    assert diagnose(table).calibrator.fix.slope_ == pytest.approx(slope)


def test_logits_are_used_past_the_point_where_probabilities_saturate():
    report = diagnose(simulate_yes_no(2000, stretch=6))
    assert report.calibrator.fix.temperature_ == pytest.approx(6, rel=0.1)


def test_a_stale_z_column_is_ignored():
    table = simulate_yes_no(1000, stretch=3)
    assert diagnose(table.assign(p=expit(table.true_z))).recommendation == "leave_alone"


@pytest.mark.parametrize(
    "table, message",
    [
        ([0.5], 'column "p"'),
        (pd.DataFrame({"p": [0.5]}), "needs labels"),
        (simulate_yes_no(500).assign(kind=range(500)), "the limit is 100"),
    ],
)
def test_what_cannot_be_diagnosed_says_why(table, message):
    with pytest.raises(ValueError, match=message):
        diagnose(table)


# A whole file in format version 1. It must open in every later release: never edit it.
VERSION_1 = """{"format": "calib-calibrator", "version": 1, "method": "%s", "fix": %s,
"event": "yes", "base_rate": 0.4, "n_rows": 800, "logit_limit": 5.0, "note": "kept"}"""
PER_KIND = """{"kinds": {"a": {"slope": 0.5, "intercept": 0.0}},
"pooled": {"slope": 0.0, "intercept": 0.0}, "small_kinds": ["b"]}"""


def load(tmp_path, text):
    (tmp_path / "old.json").write_text(text)
    return load_calibrator(tmp_path / "old.json")


@pytest.mark.parametrize(
    "method, numbers, expected",
    [
        ("leave_alone", "{}", [0.9, 1]),
        ("temperature", '{"temperature": 2.0}', [0.75, expit(2.5)]),
        ("platt", '{"slope": 0.0, "intercept": 1.0}', [expit(1)] * 2),
        ("isotonic", '{"logits": [3.0, 4.0], "probabilities": [0.6, 0.8]}', [0.6, 0.8]),
        ("per_kind", PER_KIND, [0.75, 0.5]),
    ],
)
def test_format_version_1_opens(method, numbers, expected, tmp_path):
    old = load(tmp_path, VERSION_1 % (method, numbers))
    assert old.predict(pd.DataFrame({"p": [0.9, 1], "kind": ["A", "b"]})) == pytest.approx(expected)
    assert (old.base_rate, old.n_rows, old.note) == (0.4, 800, "kept")


def test_rows_that_a_calibrator_was_not_made_for(tmp_path):
    old, rows = load(tmp_path, VERSION_1 % ("per_kind", PER_KIND)), pd.DataFrame({"p": [0.9]})
    with pytest.raises(ValueError, match="needs a kind column"):
        old.predict(rows)
    with pytest.warns(CalibrationWarning, match="not seen"):
        old.predict(rows.assign(kind="new"))
    rows.attrs["event"] = "right"
    with pytest.raises(ValueError, match="is for P"):
        old.predict(rows)


@pytest.mark.parametrize(
    "text, message",
    [
        ("p,label", "not a saved calibrator"),
        ("[1]", "not a saved calibrator"),
        (VERSION_1 % ("platt", "{}"), "damaged"),
        (VERSION_1 % ("magic", "{}"), "damaged"),
        (VERSION_1.replace('"version": 1', '"version": 4') % ("new", "{}"), "Upgrade"),
    ],
)
def test_other_files_are_refused(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, text)
