"""The upload button, and in a real browser, the cells of lesson 12 that use it."""

from datetime import datetime

import jupytext
import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from calib_helpers.datasets import sample_path, simulate_yes_no
from calib_helpers.readers import read_table
from calib_helpers.widgets import upload_button
from tests.widgets.test_browser import photograph
from tools.lessons.build import SOURCES

IMPORTS = """from IPython.display import display
from calib_helpers.readers import read_table
from calib_helpers.report import diagnose
from calib_helpers.widgets import upload_button"""
MINE = simulate_yes_no(300, stretch=3)[["p", "label"]].to_csv(index=False).encode()
REPORT = "Recommendation"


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


@pytest.fixture(scope="module")
def lesson(lab):
    (source,) = (source for source in SOURCES if source.name.startswith("12"))
    code = [cell.source for cell in jupytext.read(source).cells if cell.cell_type == "code"]
    own = [text for text in code if "upload_button(" in text or "report_on(" in text]
    lab.write("upload.ipynb", *map(new_code_cell, [IMPORTS, *own]))
    lab.run_all()
    return lab


def button(lab, title):
    return lab.cell("upload_button(").locator(".calib-upload", has_text=title)


def upload(lab, name, content, title="Answers", status="has arrived"):
    box = button(lab, title)
    with lab.page.expect_file_chooser() as chooser:
        box.locator(".widget-upload").click()
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": content})
    expect(box).to_contain_text(f"{name} {status}")


def result(lab):
    """Run the last cell, and return all that it shows."""
    lab.cell("my_report =")
    lab.command("notebook:run-cell")
    outputs = lab.cells()[-1]["outputs"]
    assert "error" not in [output["output_type"] for output in outputs], outputs
    return "".join(o.get("text") or o["data"]["text/plain"] for o in outputs)


def test_an_upload_outlasts_run_all_and_the_report_names_it(lesson):
    assert "No file" in (before := result(lesson)) and REPORT not in before
    upload(lesson, "mine.csv", MINE)
    lesson.run_all()
    assert "300 rows of mine.csv" in (shown := result(lesson)) and REPORT in shown
    expect(button(lesson, "Answers")).to_contain_text("mine.csv has arrived")
    photograph(lesson, "uploaded")


def test_a_file_over_the_limit_is_refused_and_the_button_lives(lesson):
    upload(lesson, "first.csv", MINE)
    upload(lesson, "big.csv", MINE.ljust(11 * 10**6), status="is over 10 MB")
    assert REPORT not in result(lesson)
    photograph(lesson, "too_large")
    # Copy Path gives a path from the folder where Jupyter was started.
    save = "([path, model]) => jupyterapp.serviceManager.contents.save(path, model)"
    model = {"type": "file", "format": "text", "content": MINE.decode()}
    lesson.page.evaluate(save, ["notebooks/dragged.csv", model])
    box = button(lesson, "Answers").get_by_role("textbox")
    box.fill("notebooks/dragged.csv")
    box.press("Enter")
    expect(button(lesson, "Answers")).to_contain_text("Using")
    assert "300 rows of dragged.csv" in result(lesson)
    upload(lesson, "at_the_limit.csv", MINE.ljust(10**7))
    assert "300 rows of at_the_limit.csv" in result(lesson)


def test_a_file_that_cannot_be_read_gets_a_sentence(lesson):
    upload(lesson, "mine.xlsx", MINE)
    assert result(lesson) == "mine.xlsx is damaged, or is not an Excel workbook.\n"


def test_a_servers_replies_are_asked_for_their_labels(lesson):
    upload(lesson, "llama_server.jsonl", sample_path("llama_server.jsonl").read_bytes())
    assert 'the button "Labels"' in result(lesson)
    photograph(lesson, "no_labels")
    upload(lesson, "labels.csv", sample_path("labels.csv").read_bytes(), title="Labels")
    assert "Joined to labels.csv" in (shown := result(lesson)) and REPORT in shown
    upload(lesson, "no_ids.csv", MINE)
    assert "300 rows of no_ids.csv" in (shown := result(lesson)) and REPORT in shown
    button(lesson, "Answers").get_by_text("Remove").click()
    expect(button(lesson, "Answers")).to_contain_text("No file")
    assert REPORT not in result(lesson)
