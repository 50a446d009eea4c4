"""The upload button. test_browser.py tries the cells of lesson 12 that use it."""

from datetime import datetime

import pytest

from calib_helpers.readers import read_table
from calib_helpers.widgets import upload_button

MINE = b"p,label\n0.9,yes\n0.2,no"


def choose(button, name, content=b"p,label\n0.25,no"):
    file = {"name": name, "content": memoryview(content), "type": "", "size": len(content)}
    button._button.value = [file | {"last_modified": datetime.now()}]


def test_a_file_belongs_to_its_button_and_a_title_finds_that_again():
    button = upload_button("Mine")
    assert button.path is None
    choose(button, "C:\\work\\<b>.csv")
    assert (button.path.name, read_table(button.path).p.tolist()) == ("<b>.csv", [0.25])
    assert "<b>" not in button._status.value and "until the kernel restarts" in button._status.value
    assert upload_button("Mine").path == button.path
    assert upload_button("Other").path is None


def test_labels_may_come_first_and_leave_with_their_answers():
    answers = upload_button("First")
    labels = upload_button("Second", goes_with=answers)
    choose(labels, "labels.csv")
    choose(answers, "old.csv")
    assert labels.path.name == "labels.csv"
    choose(answers, "new.csv")
    assert labels.path is None and "labels.csv went with the last file" in labels._status.value


@pytest.mark.parametrize("typed", ["mine.csv", "notebooks/mine.csv", ' "{folder}/mine.csv"'])
def test_a_typed_path_is_found_and_its_file_is_never_deleted(tmp_path, monkeypatch, typed):
    (folder := tmp_path / "notebooks").mkdir()
    (folder / "mine.csv").write_bytes(MINE)
    monkeypatch.chdir(folder)
    button = upload_button(typed)
    button._typed.value = typed.format(folder=folder)
    assert button.path == folder / "mine.csv"
    choose(button, "mine.csv")
    assert len(read_table(button.path)) == 1 and (folder / "mine.csv").read_bytes() == MINE
    button._typed.value = "missing.csv"
    assert button.path is None and "no file missing.csv" in button._status.value
