"""`calib check`, on simulated rows that have changed in known ways."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calib_helpers.cli import main
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.readers import read_table
from calib_helpers.report import check_drift, diagnose, load_calibrator
from tools.simulations.traffic import simulate

VERSION_1 = """{"format": "calib-calibrator", "version": 1, "method": "temperature", "note": "",
"fix": {"temperature": 2.0}, "event": "yes", "base_rate": 0.5, "n_rows": 1000, "logit_limit": 20}"""


LEANING = [3, 3, 0, 0, 0]


def rows(seed, n_rows=1000, stretch=2, **settings):
    """Return rows with kinds only if those differ."""
    table = simulate(np.random.default_rng(seed), n_rows, stretch=stretch, **settings)
    return table[["p", "label", *(["kind"] if settings.get("shift") == LEANING else [])]]


def flat(check):
    return " ".join(repr(check).split())


@pytest.fixture(scope="module")
def calibrator():
    return diagnose(rows(0), precision=0.9).calibrator


@pytest.fixture(scope="module")
def by_kind():
    return diagnose(rows(0, shift=LEANING)).calibrator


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
    alarms = []
    for seed in range(12):
        calibrator = diagnose(rows(seed, shift=1.5), precision=0.9).calibrator
        for change in ({"shift": 1.5}, {"shift": 2.5}, {"shift": 1.5, "truth_shift": 0.5}):
            new = rows(seed + 100, **change)
            alarms += [check_drift(calibrator, t).to_dict()["stale"] for t in (new, new[["p"]])]
    nothing, model, truth = np.reshape(alarms, (12, 3, 2)).sum(axis=0)
    assert nothing.max() <= 2 and model.min() >= 10
    assert truth[0] >= 10 and truth[1] <= 2  # no score moved, so it takes labels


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
    t = rng.normal(1, 2, 5000)
    new = pd.DataFrame({"p": expit(2 * t), "label": rng.random(5000) < expit(t)})
    check = check_drift(calibrator, new)
    assert check.verdict == "holds" and "The scores have moved: their raw mean" in flat(check)
    assert check_drift(calibrator, new.drop(columns="label")).verdict == "moved"


@pytest.mark.parametrize("stretch, how", [(4, "further from"), (1, "nearer to")])
def test_a_change_of_slope_alone_is_found(calibrator, stretch, how):
    new = rows(1, stretch=stretch)
    assert "do not differ in outcome as it expects" in flat(check_drift(calibrator, new))
    assert f"lie {how} their old centre" in flat(check_drift(calibrator, new[["p"]]))


def test_a_promise_that_breaks_is_named(calibrator):
    assert "promise of 90% holds" in flat(check_drift(calibrator, rows(1, 5000)))
    new = rows(1)
    new.loc[::6, "label"] = 1 - new.label
    check = check_drift(calibrator, new)
    assert check.verdict == "stale" and "promise of 90% is broken" in flat(check)
    right = ((new.p > 0.5) == new.label)[calibrator.accepts(new)]
    assert check.to_dict()["tests"]["promise"]["now"] == pytest.approx(right.mean())


def test_one_kind_that_goes_wrong_is_named(by_kind):
    new = rows(1, shift=LEANING)
    new.loc[(new.kind == "d") & (new.index % 3 > 0), "label"] = 0
    assert "On 'd' it is too high" in flat(check_drift(by_kind, new))


def test_the_mix_of_kinds_is_checked_without_labels(by_kind):
    new = rows(1, shift=LEANING).drop(columns="label")
    check = check_drift(by_kind, new.assign(kind=new.kind.replace({"c": "d", "e": "d"})))
    assert check.failed == ["kinds"] and "'d' went from" in flat(check)
    check = check_drift(by_kind, new.assign(kind=new.kind.mask(new.index < 80, "new")))
    assert "'(new kinds)' went from 0% to 8%" in flat(check)


@pytest.mark.parametrize("n_rows", [1, 2, 20])
def test_a_few_rows_are_said_to_show_little(calibrator, n_rows):
    check = check_drift(calibrator, rows(1)[:n_rows])
    assert check.verdict == "unchecked" and f"only {n_rows} labels" in flat(check)
    json.dumps(check.to_dict(), allow_nan=False)


@pytest.mark.parametrize("n_labels", [5, 40, 300])
def test_a_few_labels_do_not_silence_the_alarm(run, n_labels):
    new = rows(1, 5000, centre=0.5)
    status, printed = run(new.assign(label=new.label.where(new.index < n_labels)), "--json")
    found = json.loads(printed.out)
    assert (status, found["verdict"], found["n"]) == (3, "moved", 5000)


def test_a_check_that_could_test_next_to_nothing_is_no_good_news(run):
    new = rows(1)
    status, printed = run(new.assign(label=1 - new.label, scenario="one"))
    assert status != 0 and "scenario" in printed.out
    status, printed = run(new.assign(p=new.p.where(new.index % 5 == 0)))
    assert status == 1 and "Most rows cannot be used: 800 of 1,000" in printed.err


def test_a_promise_is_not_said_to_hold_on_a_point_estimate(calibrator):
    rng, texts = np.random.default_rng(0), []
    for _ in range(60):
        new = pd.DataFrame({"p": 0.9999, "label": rng.random(100) < 0.878})
        texts.append(flat(check_drift(calibrator, new)))
    assert sum("90% holds" in text for text in texts) <= 3
    assert (
        sum("as low as" in text and "Catching a fall to 85% takes" in text for text in texts) > 40
    )


def test_the_labels_that_it_asks_for_catch_the_fault_that_it_names():
    calibrator = diagnose(rows(0, 5000)).calibrator
    check = check_drift(calibrator, rows(1, 100))
    asked = int(
        re.search(r"one of 5, four times in five, takes about (\S+) labels", flat(check))[
            1
        ].replace(",", "")
    )
    assert check.verdict == "unproven" and "could have missed" in flat(check)
    # On these rows, moving the true logit by 0.33 moves the share of yeses by 5 points.
    faulty = [rows(seed, asked, truth_shift=0.33 * (-1) ** seed) for seed in range(2, 42)]
    assert (
        0.65 < np.mean([check_drift(calibrator, new).verdict == "stale" for new in faulty]) < 0.98
    )


def test_scenarios_larger_than_the_promise_covers_are_a_change(calibrator):
    new = rows(1, 5000)
    check = check_drift(
        calibrator, new.assign(scenario=np.where(new.index < 200, new.index // 20, new.index))
    )
    assert (check.verdict, check.failed) == ("moved", ["scenario_size"])
    assert "has 20 rows, and the promise covers up to 1" in flat(check)


@pytest.mark.parametrize("labels", [["gold"], []])
def test_the_mix_of_answers_is_watched(run, labels):
    rng = np.random.default_rng(0)
    p = rng.dirichlet([1, 1, 1], 2000)
    gold = rng.multinomial(1, p).argmax(axis=1)

    def table(p, gold):
        return pd.DataFrame(p, columns=["p_A", "p_B", "p_C"]).assign(gold=np.array([*"ABC"])[gold])

    diagnose(read_table(table(p, gold)[:1000], quiet=True)).calibrator.save("options.json")
    columns, order = ["p_A", "p_B", "p_C", *labels], np.argsort(-p)
    assert run(table(p, gold)[columns][1000:], saved="options.json")[0] == 0
    all_on_a = table(np.take_along_axis(p, order, 1), (order == gold[:, None]).argmax(axis=1))
    status, printed = run(all_on_a[columns][1000:], saved="options.json")
    assert status == 3 and "The mix of answers has moved" in " ".join(printed.out.split())


def test_exit_codes_and_json(run):
    status, printed = run(rows(1, 5000), "--json")
    assert (status, json.loads(printed.out)["verdict"]) == (0, "holds")
    status, printed = run(rows(1, shift=1.5), "--json")
    assert (status, json.loads(printed.out)["verdict"]) == (3, "stale")
    assert run(rows(1), saved="absent.json")[0] == run(rows(1)[["label"]])[0] == 1


def test_without_labels_it_says_what_it_cannot_know(run):
    for shift, expected in ((0, 0), (1, 3)):
        status, printed = run(rows(1, shift=shift).drop(columns="label"))
        assert status == expected and "Without labels, all that can be known" in printed.out


def test_a_version_1_file_is_checked_as_far_as_it_can_be(run):
    for shift, expected in ((0, 0), (1.5, 3)):
        status, printed = run(rows(1, shift=shift), saved="old.json")
        assert status == expected and "version 1" in printed.out
    status, printed = run(rows(1).drop(columns="label"), saved="old.json")
    assert status == 1 and "nothing can be checked" in printed.err


def test_saving_changes_no_result(by_kind, tmp_path):
    by_kind.save(tmp_path / "fix.json")
    loaded, new = load_calibrator(tmp_path / "fix.json"), rows(1, shift=LEANING, truth_shift=1)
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
