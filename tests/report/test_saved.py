"""A saved calibrator, applied by the manual's functions, and by those of an earlier manual."""

import json
import re
import runpy
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calib_helpers.readers import read_table
from calib_helpers.report import diagnose, load_calibrator
from tools.simulations.faults import FAULTS, OPTION_FAULTS, simulate, simulate_options

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "released" / "a90165a"
OLD = runpy.run_path(str(RELEASED / "service.py"))
ON_P = dict(zip(["leave_alone", "temperature", "platt", "per_kind"], FAULTS.values(), strict=True))
ON_P["isotonic"] = lambda t, kind: np.where(t > 0, 6 * t, t / 4)


@pytest.fixture(scope="module")
def manual():
    text = (ROOT / "docs" / "report.md").read_text(encoding="utf-8")
    code, functions = text.partition("### Without the package")[2].split("```")[1][6:], {}
    assert set(re.findall(r"^(?:import|from) (\w+)", code, re.MULTILINE)) <= sys.stdlib_module_names
    exec(code, functions)
    return functions


def stated(rng):
    sure, says_yes = rng.uniform(0.1, 0.95, 2000), rng.random(2000) < 0.5
    is_right = rng.random(2000) < 0.5 + 0.45 * sure
    answers = np.where(says_yes, "yes", "no")
    return pd.DataFrame({"answer": answers, "confidence": sure, "correct": is_right})


def saved_from(rows, folder):
    table = read_table(rows, quiet=True)
    diagnose(table, precision=0.8).calibrator.save(folder / "fix.json")
    saved = json.loads((folder / "fix.json").read_text())
    return table[:200], load_calibrator(folder / "fix.json"), saved


@pytest.mark.parametrize("method", [*ON_P, "per_answer"])
def test_the_manual_gives_our_results_and_the_old_one_does_or_fails(manual, method, tmp_path):
    rng = np.random.default_rng(0)
    rows = stated(rng) if method == "per_answer" else simulate(ON_P[method], rng, n_rows=3000)
    table, calibrator, saved = saved_from(rows, tmp_path)
    table = table.assign(p=[0, 1, 1e-300, *table.p[3:]], kind=table.get("kind", "all"))
    said = table.get("p_said", np.where(table.p > 0.5, "yes", "no"))
    cases, fixed = [*zip(table.p, said, table.kind, strict=True)], calibrator.predict(table)
    assert calibrator.method == method
    assert [manual["calibrated"](saved, p, k, a) for p, a, k in cases] == pytest.approx(fixed)
    marks = [manual["accepted"](saved, p, k, a) for p, a, k in cases]
    assert marks == calibrator.accepts(table).tolist() and 0 < sum(marks) < 200

    with pytest.raises(KeyError) if method == "per_answer" else nullcontext():
        assert [OLD["calibrated"](saved, p, k) for p, _, k in cases] == pytest.approx(fixed)
    with pytest.raises(KeyError):
        OLD["accepted"](saved, 0.99)


@pytest.mark.parametrize("fault", ["2t", "2t + 2 on A"])
def test_so_it_is_with_options(manual, fault, tmp_path):
    rows = simulate_options(OPTION_FAULTS[fault][0], np.random.default_rng(0))
    shares = rows.filter(like="p_")
    rows[shares.columns] = shares.mask(shares.rank(axis=1) == 1)  # the least is not listed
    table, calibrator, saved = saved_from(rows, tmp_path)
    cases = table.filter(regex=r"^p_[A-D]$").rename(columns=lambda name: name[2:])
    cases = [row.where(row.notna(), None).to_dict() for _, row in cases.astype(object).iterrows()]
    by_hand = pd.DataFrame([manual["calibrated_options"](saved, case) for case in cases])
    assert by_hand.to_numpy() == pytest.approx(calibrator.predict_options(table).to_numpy())
    marks = [
        manual["accepted"](saved, p, answer=a) for p, a in zip(cases, table.p_said, strict=True)
    ]
    assert marks == calibrator.accepts(table).tolist() and 0 < sum(marks) < 200
    with pytest.raises(KeyError):
        OLD["calibrated"](saved, 0.9)


@pytest.mark.parametrize("method", ON_P)
def test_a_released_file_means_to_the_new_manual_what_it_meant_to_the_old(manual, method):
    saved = json.loads((RELEASED / f"{method}.json").read_text())
    for p in expit(np.linspace(-8, 8, 41)).tolist():
        assert manual["calibrated"](saved, p, "a") == pytest.approx(
            OLD["calibrated"](saved, p, "a")
        )
        assert manual["accepted"](saved, p, "a") == OLD["accepted"](saved, p)


def test_the_manual_fits_blank_answers_as_we_do(manual, tmp_path):
    p, for_answer, for_label = np.random.default_rng(0).random((3, 2000))
    said = np.where(np.arange(2000) % 5, np.where(for_answer < p, "yes", "no"), "")
    rows = pd.DataFrame({"p_yes": p, "answer": said, "label": for_label < np.where(said, p, 0.9)})
    table, calibrator, saved = saved_from(rows, tmp_path)
    assert "(blank)" in saved["fix"]["kinds"]
    assert manual["calibrated"](saved, p[0], answer="") == pytest.approx(
        calibrator.predict(table)[0]
    )
