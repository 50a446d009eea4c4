"""Hold this code to every release: its names and flags, a program, and the files it stored."""

import json
import runpy
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from calib_helpers.datasets import load_recording, load_responses, simulate_yes_no
from calib_helpers.exercises import check
from calib_helpers.report import check_drift, diagnose, load_calibrator
from tests.released import surface

PROMISED = {
    path.parent: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).parent.glob("*/promised.json"))
}
names = cache(surface.names)


def each_release(part):
    """Run a test on every release that promised this part. Names are only those that it showed."""
    cases = [pytest.param(at, p[part], id=at.name) for at, p in PROMISED.items() if part in p]
    return pytest.mark.parametrize("release, promised", cases)


@each_release("names")
def test_every_call_that_worked_still_does(release, promised):
    for path, old in promised.items():
        assert path in names()
        new = names()[path]
        if old is None:
            continue
        positional = [p[:2] for p in old if p[1].startswith("POSITIONAL")]
        assert [p[:2] for p in new[: len(positional)]] == positional, path
        by_name = {p[0]: p for p in new}
        assert [by_name.get(p[0], [])[: len(p)] for p in old] == old, path
        added = [p for p in new if p[0] not in [q[0] for q in old]]
        assert all(len(p) == 3 or p[1].startswith("VAR") for p in added), f"{path} needs more"


@each_release("flags")
def test_every_flag_and_choice_is_still_there(release, promised):
    for command, old in promised.items():
        new = surface.flags(command)
        assert [flag for flag in old if flag not in new] == []
        assert [flag for flag in old if not set(old[flag]) <= set(new[flag])] == []


@each_release("exercises")
def test_every_exercise_number_is_still_answered(release, promised, capsys):
    for number, answer in promised.items():
        check(number, ... if answer is None else answer)
        assert capsys.readouterr().out.startswith("Not attempted" if answer is None else "Right")


@each_release("report keys")
def test_the_reports_json_keeps_its_keys(release, promised):
    table = simulate_yes_no(400, stretch=2).assign(kind=["a", "b"] * 200)
    keys = pd.json_normalize(diagnose(table).to_dict()).columns
    assert set(promised) - set(keys) == set()


@each_release("recordings")
def test_the_shipped_recordings_are_unchanged(release, promised):
    tables = surface.recordings()
    for name, old in promised.items():
        new = {column: surface.fingerprint(tables[name][column]) for column in old}
        assert new == pytest.approx(old), name


@pytest.mark.filterwarnings("ignore::calib_helpers.CalibrationWarning")
@each_release("program")
def test_a_program_gives_what_it_gave(release, promised, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = runpy.run_path(str(release / "program.py"))["RESULTS"]
    for name, old in promised.items():
        assert results[name] == pytest.approx(old, abs=1e-4), name


@each_release("stored")
def test_stored_recordings_open_whole(release, promised):
    for name, old in promised.items():
        if name.endswith(".npz"):
            responses = load_responses(release / name)
            table = responses.table.assign(
                p=responses.mean_confidence(),
                cooled=responses.mean_confidence(responses.confidence_at(2)),
            )
        else:
            table = load_recording(release / name)
        new = {column: surface.fingerprint(table[column]) for column in old["columns"]}
        assert new == pytest.approx(old["columns"]), name
        assert table.attrs.items() >= old["attrs"].items()


@each_release("calibrators")
def test_saved_calibrators_open_whole_and_predict_as_they_did(release, promised, tmp_path):
    rows = pd.DataFrame({"p": [0, 0.03, 0.4, 0.5, 0.77, 1], "kind": list("abABab")})
    for name, old in promised.items():
        load_calibrator(release / name).save(tmp_path / name)
        for calibrator in map(load_calibrator, (release / name, tmp_path / name)):
            assert calibrator.predict(rows).tolist() == pytest.approx(old["predicts"], abs=1e-9)
            assert {key: getattr(calibrator, key) for key in old["fields"]} == old["fields"]
            if "accepts" in old:
                assert calibrator.accepts(rows).tolist() == old["accepts"]
                assert check_drift(calibrator, rows).to_dict()["tests"]["mean_score"]["before"] > 0
