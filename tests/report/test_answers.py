"""The report is about what the model said, however the file came to it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calib_helpers.cli import main
from calib_helpers.readers import read_table
from calib_helpers.report import diagnose
from tests.readers.rows import RIGHT, SAID, SURE, P, T, Y

AB = np.where(Y, "a", "b")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(columns, **options):
    return read_table(pd.DataFrame(columns), quiet=True, **options)


def applied(calibrator, text):
    calibrator.save("fix.json")
    Path("new.csv").write_text(text)
    if main(["apply", "fix.json", "new.csv", "--output", "out.csv"]) == 0:
        return pd.read_csv("out.csv")
    return None


def test_an_unsure_answer_is_not_the_opposite_answer():
    rng = np.random.default_rng(1)
    sure = rng.uniform(0.1, 0.95, 1000)
    is_right = rng.random(1000) < 0.5 + 0.45 * sure
    report = diagnose(
        read({"answer": SAID, "confidence": sure, "correct": is_right}), precision=0.8
    )
    found = report.to_dict()
    assert (found["accuracy"], found["direction"]) == (is_right.mean(), "underconfident")
    assert "weak" not in repr(report) and found["ceiling"] is None
    out = applied(report.calibrator, "answer,confidence\nyes,0.01\nyes,0.15\nno,0.95\n")
    assert out.accepted.tolist() == [False, False, True]
    assert out.calibrated[1:].tolist() == pytest.approx([0.57, 0.07], abs=0.1)


def test_a_promise_is_for_the_sampled_answers_and_not_the_likeliest():
    rng = np.random.default_rng(1)
    t = rng.normal(0, 2, 22_000)
    says_yes, truth = rng.random((2, len(t))) < expit(t)
    table = read({"p_yes": expit(t), "answer": np.where(says_yes, "yes", "no"), "label": truth})
    report = diagnose(table[:2000], precision=0.85)
    accepted = report.calibrator.accepts(table[2000:])
    assert report.to_dict()["accuracy"] == (says_yes == truth)[:2000].mean()
    assert (says_yes == truth)[2000:][accepted].mean() >= 0.85 and accepted.mean() > 0.2


@pytest.mark.parametrize(
    "columns, new",
    [
        ({"prediction": np.where(P > 0.5, "a", "b"), "confidence": SURE, "gold": AB}, "a"),
        ({"prediction": SAID, "p_yes": P, "label": Y}, "yes"),
        ({"prediction": np.where(P > 0.5, "A", "B"), "p_A": P, "p_B": 1 - P, "ok": RIGHT}, "A"),
    ],
)
def test_a_blank_answer_is_never_accepted(columns, new):
    rows = pd.DataFrame(columns).rename(columns={"ok": "correct"})
    rows.loc[::25, "prediction"] = ""
    calibrator = diagnose(
        read(rows, meaning=None if "p_yes" in rows else "confidence"), precision=0.8
    )
    surest = rows.iloc[[P.argmax()] * 3].assign(prediction=[new, "", "N/A"])
    out = applied(calibrator.calibrator, surest.to_csv(index=False))
    assert out.accepted.tolist() == [True, False, False]


def test_applys_own_output_is_read_as_the_table_that_it_was_given(capsys):
    rows = pd.DataFrame({"answer": SAID, "p": SURE, "label": Y, "best": "mine"})
    once = applied(diagnose(read(rows)).calibrator, rows.to_csv(index=False))
    assert main(["apply", "fix.json", "out.csv", "--output", "again.csv"]) == 0
    assert pd.read_csv("again.csv").equals(once) and once.p.to_numpy() == pytest.approx(P)
    once[once.columns[::-1]].to_csv("rearranged.csv", index=False)
    assert [main(["check", "fix.json", name]) == 3 for name in ("out.csv", "rearranged.csv")] == [
        0,
        0,
    ]
    assert main(["report", "out.csv", "--prob", "p", "--meaning", "confidence"]) == 1
    assert "--prob p_input" in capsys.readouterr().err
    assert main(["report", "out.csv", "--prob", "p_input", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] == RIGHT.mean()


def test_a_reading_outlives_merge_concat_and_a_file(capsys):
    table = read({"id": range(1000), "score": [None, *2 * T[1:]], "label": Y}, scale="logit")
    merged = table.merge(pd.DataFrame({"id": range(1000), "team": "x"}))
    merged.to_csv("saved.csv")
    for changed in (pd.concat([merged[:9], merged[9:]]), read_table("saved.csv", quiet=True)):
        report = diagnose(changed)
        out = applied(report.calibrator, "score\n3\n8\n20\n")
        assert out.calibrated.tolist() == pytest.approx([0.82, 0.98, 1], abs=0.05)
        assert report.to_dict()["n_skipped"] == 1
    assert applied(diagnose(table[["p", "label"]]).calibrator, "score\n3\n8\n20\n") is None
    assert "percentages or logits" in capsys.readouterr().err


def test_a_reading_that_p_no_longer_agrees_with_is_dropped():
    table = read({"score": 2 * T, "label": Y}, scale="logit")
    assert "'score' is at least" in " ".join(repr(diagnose(table, precision=0.85)).split())
    report = diagnose(table.assign(p=expit(T)), precision=0.85)
    assert report.calibrator.reading is None and "'score'" not in repr(report)


@pytest.mark.parametrize("late", [{"positive": "no"}, {"scale": "logit"}, {"answer": "answer"}])
def test_an_option_that_comes_too_late_is_not_ignored(late):
    table = read({"answer": SAID, "p": SURE, "label": Y})
    with pytest.raises(ValueError, match=f"{next(iter(late))}= comes too late"):
        read(table, **late)
    assert read(table, reading=table.attrs["reading"]).p.tolist() == pytest.approx(P)


@pytest.mark.parametrize("own", [{"label": Y}, {"correct": RIGHT}])
def test_two_sets_of_labels_must_agree(own):
    rows, ids = {"id": range(1000), "p_yes": P}, pd.DataFrame({"id": range(1000)})
    with pytest.raises(ValueError, match="two sets of labels"):
        read(rows | own, labels=ids.assign(label=Y[::-1]))
    alike = ids.assign(label=np.where(Y, "yes", "no"))
    assert read(rows | {"label": Y}, labels=alike).label.tolist() == Y.tolist()


@pytest.mark.parametrize("column", ["scenario", "id"])
@pytest.mark.parametrize("nothing", ["n/a", "N/A", "None", "-"])
def test_a_scenario_that_means_none_is_a_blank(column, nothing):
    table = read({"p": P, "label": Y, column: [nothing] * 900 + [*range(50)] * 2})
    assert table.scenario.nunique() == 950


def test_the_answer_that_a_judge_was_shown_is_not_its_own():
    table = read({"answer": ["Paris", "Rome"] * 500, "p_yes": P, "label": Y})
    assert diagnose(table).to_dict()["accuracy"] == RIGHT.mean()
