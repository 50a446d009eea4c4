"""`calib check`, on simulated rows that have changed in known ways."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.drift import alarm_rates, simulate
from calib_helpers import CalibrationWarning
from calib_helpers.cli import main
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.report import check_drift, diagnose, load_calibrator

VERSION_1 = """{"format": "calib-calibrator", "version": 1, "method": "temperature", "note": "",
"fix": {"temperature": 2.0}, "event": "yes", "base_rate": 0.5, "n_rows": 1000, "logit_limit": 20}"""


def rows(seed, **options):
    return simulate(np.random.default_rng(seed), **options).drop(columns="scenario")


def flat(check):
    return " ".join(repr(check).split())


@pytest.fixture(scope="module")
def calibrator():
    return diagnose(rows(0), precision=0.9).calibrator


@pytest.fixture(scope="module")
def by_kind():
    return diagnose(rows(0, lean=1.5, n_kinds=5)).calibrator


@pytest.fixture
def run(calibrator, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    calibrator.save("fix.json")
    Path("old.json").write_text(VERSION_1)

    def run(table, *options, saved="fix.json"):
        table.to_csv("new.csv", index=False)
        return main(["check", saved, "new.csv", *options]), capsys.readouterr()

    return run


def test_false_alarms_are_rare_and_half_a_logit_is_caught():
    nothing, model, truth = alarm_rates(30, lean=0.75, precision=0.9).values()
    assert nothing.max() < 0.12 and model.min() > 0.85
    assert truth[0] > 0.85 and truth[1] < 0.12  # no score moved, so it takes labels


def test_the_fits_own_error_is_no_alarm():
    many, looks_off, alarms = simulate_yes_no(20_000, shift=2, random_state=99), 0, 0
    for seed in range(8):
        calibrator = diagnose(simulate_yes_no(200, shift=2, random_state=seed)).calibrator
        gaps = calibrator.predict(many) - many.label
        looks_off += abs(gaps.mean()) > 2 * gaps.sem()
        alarms += check_drift(calibrator, many).verdict == "stale"
    assert looks_off >= 5 and alarms <= 1


def test_scores_may_move_while_the_fix_still_holds(calibrator):
    rng = np.random.default_rng(1)
    t = rng.normal(1, 2, 1000)
    new = rows(1).assign(p=expit(2 * t), label=rng.random(1000) < expit(t))
    check = check_drift(calibrator, new)
    assert check.verdict == "holds" and "The scores have moved: their raw mean" in flat(check)
    assert check_drift(calibrator, new.drop(columns="label")).verdict == "moved"


@pytest.mark.parametrize("stretch, how", [(4, "less"), (1, "more")])
def test_a_change_of_slope_alone_is_found(calibrator, stretch, how):
    new = rows(1, stretch=stretch)
    assert f"differ {how} in outcome" in flat(check_drift(calibrator, new))
    assert "spread" in check_drift(calibrator, new.drop(columns="label")).failed


def test_a_promise_that_breaks_is_named(calibrator):
    assert "promise of 90% holds" in flat(check_drift(calibrator, rows(1)))
    new = rows(1)
    new.loc[::6, "label"] = ~new.label
    check = check_drift(calibrator, new)
    assert check.verdict == "stale" and "promise of 90% is broken" in flat(check)
    right = ((new.p > 0.5) == new.label)[calibrator.accepts(new)]
    assert check.to_dict()["tests"]["promise"]["now"] == pytest.approx(right.mean())


def test_one_kind_that_goes_wrong_is_named(by_kind):
    new = rows(1, lean=1.5, n_kinds=5)
    new.loc[new.kind == 3, "label"] &= np.arange((new.kind == 3).sum()) % 3 == 0
    assert "On '3' it is too high" in flat(check_drift(by_kind, new))


def test_the_mix_of_kinds_is_checked_without_labels(by_kind):
    new = rows(1, lean=1.5, n_kinds=5).drop(columns="label")
    check = check_drift(by_kind, new.assign(kind=new.kind.replace({2: 3, 4: 3})))
    assert check.failed == ["kinds"] and "'3' went from" in flat(check)
    with pytest.warns(CalibrationWarning, match="not seen"):
        check = check_drift(by_kind, new.assign(kind=new.kind.mask(new.index < 80, 9)))
    assert "kinds that are new went from 0% to 8%" in flat(check)


@pytest.mark.parametrize("n_rows", [1, 2, 20])
def test_a_few_rows_are_said_to_show_little(calibrator, n_rows):
    check = check_drift(calibrator, rows(1)[:n_rows])
    assert check.verdict == "holds" and f"only {n_rows} labels" in flat(check)
    json.dumps(check.to_dict(), allow_nan=False)


def test_exit_codes_and_json(run):
    status, printed = run(rows(1), "--json")
    assert (status, json.loads(printed.out)["verdict"]) == (0, "holds")
    status, printed = run(rows(1, model_shift=0.75), "--json")
    assert (status, json.loads(printed.out)["verdict"]) == (3, "stale")
    assert run(rows(1), saved="absent.json")[0] == run(rows(1)[["label"]])[0] == 1


def test_without_labels_it_says_what_it_cannot_know(run):
    for shift, expected in ((0, 0), (0.5, 3)):
        status, printed = run(rows(1, model_shift=shift).drop(columns="label"))
        assert status == expected and "Without labels, all that can be known" in printed.out


def test_a_version_1_file_is_checked_as_far_as_it_can_be(run):
    for shift, expected in ((0, 0), (0.75, 3)):
        status, printed = run(rows(1, model_shift=shift), saved="old.json")
        assert status == expected and "version 1" in printed.out
    status, printed = run(rows(1).drop(columns="label"), saved="old.json")
    assert status == 1 and "nothing can be checked" in printed.err


def test_saving_changes_no_result(by_kind, tmp_path):
    by_kind.save(tmp_path / "fix.json")
    loaded, new = load_calibrator(tmp_path / "fix.json"), rows(1, n_kinds=5)
    assert check_drift(loaded, new).to_dict() == check_drift(by_kind, new).to_dict()


@pytest.mark.parametrize(
    "part, key, value",
    [("promise", "threshold", 7), ("baseline", "edges", [1, 0]), ("baseline", "measures", [])],
)
def test_an_edited_promise_or_summary_is_refused(run, part, key, value):
    saved = json.loads(Path("fix.json").read_text())
    saved[part][key] = value
    Path("fix.json").write_text(json.dumps(saved))
    status, printed = run(rows(1))
    assert status == 1 and "damaged" in printed.err
