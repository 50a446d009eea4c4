"""The course in JupyterLab, in a real browser. CALIB_SCREENSHOTS names a folder for pictures.

The lesson is made here, by the build's own folds, so that rewording a real one breaks nothing.
"""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

import jupytext
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from playwright.sync_api import expect

from calib_helpers import brier
from calib_helpers.datasets import load_yes_no, sample_path, simulate_yes_no
from calib_helpers.display import show_responses
from calib_helpers.tokens import Responses
from calib_helpers.widgets import calibrate_yourself
from tools.lab import BROWSER, Lab, browser, jupyter_lab
from tools.lessons import folds
from tools.lessons.build import SOURCES

SET_UP = """import matplotlib.pyplot as plt
import pandas as pd
from calib_helpers.exercises import check
from calib_helpers.plots import use_style
from calib_helpers.widgets import calibrate_yourself, explore, slider

def draw(ax, slope):
    ax.plot([0, 1], [0, slope])

use_style()
rows = pd.DataFrame({"context": ["$5 or $6"], "question": "Is it?", "label": 1, "p": 0.7})"""
SLIDER = 'explore(draw, slope=slider(range(3), start=2, label="Slope"))'
ON_DEMAND = 'explore(draw, slope=slider(range(41), start=2, label="Slope"))'
FIGURE = "draw(plt.subplots(figsize=(5.6, 5))[1], 1)\nplt.show()"
PROSE = "A paragraph of the kind that follows a figure.\n\n"
PICTURE = ".jp-OutputArea img:visible"
IMPORTS = """from IPython.display import display
from calib_helpers.readers import read_table
from calib_helpers.report import diagnose
from calib_helpers.widgets import upload_button"""
MINE = simulate_yes_no(300, stretch=3)[["p", "label"]].to_csv(index=False).encode()
REPORT = "Recommendation"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """JupyterLab at the start page, in Chromium. It is slow to start, so all tests share it."""
    if not BROWSER:
        pytest.skip("browser tests need chromium on PATH, or its path in CALIB_BROWSER")
    with jupyter_lab(tmp_path_factory.mktemp("course")) as (address, _), browser() as chromium:
        lab = Lab(chromium)
        lab.visit(address)
        yield lab


@pytest.fixture(scope="module")
def lesson(lab):
    assert lab.page.url.endswith("00_start_here.ipynb")
    folds.drawing(folded := new_code_cell(FIGURE))
    wide = pd.DataFrame([["$5", "$6", *range(30)]]).add_prefix("column ")
    table = new_output("display_data", {"text/html": wide.to_html(), "text/plain": repr(wide)})
    lab.write(
        "lesson.ipynb",
        new_code_cell(SET_UP),
        new_markdown_cell(PROSE * 10),
        folded,
        new_markdown_cell(PROSE * 6),
        new_code_cell(SLIDER),
        new_markdown_cell(PROSE * 6),
        new_code_cell(ON_DEMAND),
        new_code_cell("calibrate_yourself(rows)"),
        new_code_cell('check("12.2", ...)'),
        new_markdown_cell(folds.hints("1. A nudge.\n2. A shove.")),
        new_markdown_cell(folds.solution("answer = 0.9 / 0.98")),
        new_markdown_cell(folds.reveal("The *reason*.", [table])),
        new_markdown_cell(PROSE * 20),
    )
    lab.run_all()  # which would never end if it waited for the questions to be answered
    return lab


def photograph(lab, name):
    if folder := os.environ.get("CALIB_SCREENSHOTS"):
        lab.page.screenshot(path=Path(folder, f"{name}.png"))


@pytest.mark.parametrize("source", [FIGURE, SLIDER], ids=["figure", "slider"])
def test_shift_enter_leaves_the_whole_output_in_view(lesson, source):
    cell = lesson.cell(source)
    lesson.command("notebook:clear-cell-output")
    cell.press("Shift+Enter")
    expect(cell.locator(PICTURE)).to_have_js_property("complete", True)
    lesson.page.wait_for_timeout(500)
    expect(cell.locator(".jp-OutputArea")).to_be_in_viewport(ratio=0.99, timeout=20_000)
    photograph(lesson, "shift_enter")


def test_code_that_draws_stays_folded_when_it_has_run(lesson):
    cell = lesson.cell(FIGURE)
    expect(cell.locator(PICTURE)).to_be_visible()
    assert "only draws" in cell.inner_text() and "subplots" not in cell.inner_text()


def test_a_slider_of_many_steps_draws_on_demand(lesson):
    cell = lesson.cell(ON_DEMAND)
    source = cell.locator(PICTURE).get_attribute("src")
    cell.get_by_role("slider").press("ArrowLeft")
    expect(cell.locator(PICTURE)).not_to_have_attribute("src", source)


def test_a_typed_answer_passes_its_check(lesson):
    cell = lesson.cell('check("12.2"')
    expect(cell).to_contain_text("Not attempted")
    cell.locator(".cm-content").fill('check("12.2", 0.9 / 0.98)')
    lesson.page.keyboard.press("Shift+Enter")
    expect(cell.locator(".jp-OutputArea")).to_contain_text("Right!")


def test_hints_unfold_one_at_a_time_and_then_the_solution(lesson):
    hints = lesson.cell("A nudge").locator(".jp-MarkdownOutput")
    for number, hint in enumerate(("A nudge", "A shove")):
        expect(hints.get_by_text(hint)).to_be_hidden()
        hints.locator("summary").nth(number).click()
        expect(hints.get_by_text(hint)).to_be_visible()
    solution = lesson.cell("answer = 0.9")
    expect(solution.locator("details pre")).to_be_hidden()
    solution.locator("summary").click()
    expect(solution.locator("details pre")).to_be_visible()


def test_a_wide_table_in_a_fold_is_one_table_that_scrolls(lesson):
    cell = lesson.cell("column 31")
    cell.locator("summary").click()
    expect(cell.locator("tbody td")).to_have_text(["$5", "$6", *map(str, range(30))])
    expect(cell.locator("em")).to_have_text("reason")
    cell.locator("tbody td").last.scroll_into_view_if_needed()
    assert cell.locator(".folded-output").evaluate("box => box.scrollLeft") > 0
    photograph(lesson, "folded_table")


def test_with_no_kernel_sliders_move_and_questions_can_be_answered_by_keyboard(lesson):
    lesson.command("notebook:shutdown-kernel")
    cell = lesson.cell(SLIDER)
    for key, step in (("ArrowLeft", 1), ("Home", 0), ("ArrowUp", 1), ("End", 2)):
        cell.get_by_role("slider").press(key)
        expect(cell.locator(PICTURE)).to_have_attribute("alt", f"The figure at Slope {step}")
    cell = lesson.cell("calibrate_yourself(rows)")
    expect(cell.locator(".reading .message")).to_have_text("$5 or $6")
    cell.get_by_role("button", name="ask me").press("Enter")
    for key in ("Tab", "Tab", "Enter"):  # yes, 70% sure
        lesson.page.keyboard.press(key)
    expect(cell.locator(".you")).to_contain_text("1 right, Brier score 0.090")
    photograph(lesson, "quiz")


def test_saved_and_reopened_it_shows_pictures_and_no_widget_error(lesson):
    lesson.command("docmanager:save")
    lesson.command("application:close")
    lesson.open("lesson.ipynb")
    for source in (SLIDER, ON_DEMAND):
        expect(lesson.cell(source).locator(".jp-RenderedImage img")).to_be_visible()
    expect(lesson.notebook()).not_to_contain_text("model not found")


def test_untrusted_and_in_the_dark_tokens_are_shaded_and_keep_their_confidence(lab):
    responses = Responses.from_tokens([[" word", " ", "7"] * 40], [[1, 0.5, 0.1] * 40])
    page = show_responses(responses, caption="As recorded").data + '<p id="x" onclick="0">x</p>'
    lab.write(
        "untrusted.ipynb",
        new_code_cell("shown", outputs=[new_output("display_data", {"text/html": page})]),
    )
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
    cell = lab.cell("shown")
    tokens = cell.locator("p").nth(1).locator("code")
    for at, shade in enumerate(["255, 255, 255", "255, 204, 115", "255, 162, 3"]):
        expect(tokens.nth(at)).to_have_css("background-color", f"rgb({shade})", timeout=20_000)
        expect(tokens.nth(at)).to_have_css("color", "rgb(0, 0, 0)")
    assert cell.locator("[onclick]").count() == 0, "the notebook was trusted after all"
    gaps = cell.locator("sub").evaluate_all(
        """numbers => numbers.map(number => number.getBoundingClientRect().left
            - number.previousSibling.getBoundingClientRect().right)"""
    )
    assert len(gaps) == 80 and all(0 <= gap < 5 for gap in gaps)
    photograph(lab, "untrusted")


def test_the_learner_and_the_model_are_scored_as_the_package_would(lab):
    rows = load_yes_no("flan-t5-base", "dev").head(12).assign(question="<b>$1</b>")
    says_yes, sure = np.arange(12) % 3 > 0, np.resize([0.55, 0.7, 0.85, 0.99], 12)
    tab = lab.page.context.browser.new_page()
    tab.set_content(calibrate_yourself(rows, model="<i>")._repr_mimebundle_()[0]["text/html"])
    for is_new, yes, confidence in zip(~rows.context.duplicated(), says_yes, sure, strict=True):
        if is_new:
            tab.get_by_role("button", name="ask me").dispatch_event("click")
        assert tab.locator(".question").inner_text() == "<b>$1</b>"
        name = f"{'Yes' if yes else 'No'} {confidence:.0%} sure"
        tab.get_by_role("button", name=name).dispatch_event("click")
    for figure, p in ((".you", np.where(says_yes, sure, 1 - sure)), (".model", rows.p)):
        score = f"{np.sum((p > 0.5) == rows.label)} right, Brier score {brier(rows.label, p):.3f}"
        assert score in tab.locator(figure).inner_text()
    assert tab.locator(".model b").inner_text() == "<i>"

    right = np.array(list(itertools.product([0, 1], repeat=12)))  # every way that luck can fall
    scores, chances = np.mean((sure - right) ** 2, 1), np.where(right, sure, 1 - sure).prod(1)
    low, high = np.quantile(scores, [0.025, 0.975], weights=chances, method="inverted_cdf")
    assert f"from {low:.3f} to {high:.3f}" in tab.locator(".luck").inner_text()
    tab.close()


@pytest.fixture(scope="module")
def uploads(lab):
    (source,) = (source for source in SOURCES if source.name.startswith("12"))
    code = [cell.source for cell in jupytext.read(source).cells if cell.cell_type == "code"]
    own = [text for text in code if "upload_button(" in text or "report_on(" in text]
    lab.write("upload.ipynb", *map(new_code_cell, [IMPORTS, *own]))
    lab.run_all()
    return lab


def button(lab, title):
    return lab.cell("upload_button(").locator(".calib-upload", has_text=title)


def upload(lab, name, content, title="Answers", status="has arrived"):
    box, path = button(lab, title), Path(tempfile.mkdtemp(), name)
    path.write_bytes(content)  # megabytes go far quicker from a file than through playwright
    with lab.page.expect_file_chooser() as chooser:
        box.locator(".widget-upload").click()
    chooser.value.set_files(path)
    expect(box).to_contain_text(f"{name} {status}")
    shutil.rmtree(path.parent)


def result(lab):
    """Run the last cell, and return all that it shows."""
    lab.cell("my_report =")
    lab.command("notebook:run-cell")
    outputs = lab.cells()[-1]["outputs"]
    assert "error" not in [output["output_type"] for output in outputs], outputs
    return "".join(o.get("text") or o["data"]["text/plain"] for o in outputs)


def test_an_upload_outlasts_run_all_and_the_report_names_it(uploads):
    assert "No file" in (before := result(uploads)) and REPORT not in before
    upload(uploads, "mine.csv", MINE)
    uploads.run_all()
    assert "300 rows of mine.csv" in (shown := result(uploads)) and REPORT in shown
    expect(button(uploads, "Answers")).to_contain_text("mine.csv has arrived")
    photograph(uploads, "uploaded")


def test_a_file_over_the_limit_is_refused_and_the_button_lives(uploads):
    upload(uploads, "first.csv", MINE)
    upload(uploads, "big.csv", MINE.ljust(11 * 10**6), status="is over 10 MB")
    assert REPORT not in result(uploads)
    photograph(uploads, "too_large")
    # Copy Path gives a path from the folder where Jupyter was started.
    save = "([path, model]) => jupyterapp.serviceManager.contents.save(path, model)"
    model = {"type": "file", "format": "text", "content": MINE.decode()}
    uploads.page.evaluate(save, ["notebooks/dragged.csv", model])
    box = button(uploads, "Answers").get_by_role("textbox")
    box.fill("notebooks/dragged.csv")
    box.press("Enter")
    expect(button(uploads, "Answers")).to_contain_text("Using")
    assert "300 rows of dragged.csv" in result(uploads)
    upload(uploads, "at_the_limit.csv", MINE.ljust(10**7))
    assert "300 rows of at_the_limit.csv" in result(uploads)


def test_a_file_that_cannot_be_read_gets_a_sentence(uploads):
    upload(uploads, "mine.xlsx", MINE)
    assert result(uploads) == "mine.xlsx is damaged, or is not an Excel workbook.\n"


def test_a_servers_replies_are_asked_for_their_labels(uploads):
    upload(uploads, "llama_server.jsonl", sample_path("llama_server.jsonl").read_bytes())
    assert 'the button "Labels"' in result(uploads)
    photograph(uploads, "no_labels")
    upload(uploads, "labels.csv", sample_path("labels.csv").read_bytes(), title="Labels")
    assert "Joined to labels.csv" in (shown := result(uploads)) and REPORT in shown
    upload(uploads, "no_ids.csv", MINE)
    assert "300 rows of no_ids.csv" in (shown := result(uploads)) and REPORT in shown
    button(uploads, "Answers").get_by_text("Remove").click()
    expect(button(uploads, "Answers")).to_contain_text("No file")
    assert REPORT not in result(uploads)


def test_under_a_memory_limit_the_oldest_kernels_close_and_can_come_back(
    lab, tmp_path, monkeypatch
):
    monkeypatch.setenv("MEM_LIMIT", "1")  # which keeps two kernels
    with jupyter_lab(tmp_path) as (address, _):
        visitor = Lab(lab.page.context.browser)
        visitor.visit(address)
        start_page = "00_start_here.ipynb"
        for name in ("a.ipynb", "b.ipynb", "c.ipynb"):
            visitor.write(name, new_code_cell("1 + 1"))
            visitor.run_all()
        expect_kernels(visitor, lambda now: set(now) == {"b.ipynb", "c.ipynb"})
        latest = visitor.kernels()

        visitor.page.reload()  # which starts a kernel for every tab that has none
        visitor.wait_for_kernel()
        visitor.page.wait_for_timeout(2000)
        expect_kernels(visitor, lambda now: len(now) <= 3)
        assert latest.items() <= visitor.kernels().items()

        name = start_page if start_page not in visitor.kernels() else "a.ipynb"
        visitor.command("docmanager:open", path=f"notebooks/{name}")
        button = visitor.notebook().locator(".jp-Toolbar-kernelName")
        expect(button).to_have_text("No Kernel")
        button.click()
        visitor.page.locator(".jp-Dialog select").select_option(index=0)
        visitor.page.get_by_role("button", name="Select Kernel").click()
        visitor.wait_for_kernel()
        visitor.page.wait_for_timeout(2000)  # a pause before the first cell must not close it
        visitor.run_all()
        expect_kernels(visitor, lambda now: set(now) == {"c.ipynb", name})
        visitor.page.close()


def expect_kernels(lab, is_right):
    for _ in range(120):
        if is_right(lab.kernels()):
            return
        lab.page.wait_for_timeout(500)
    raise AssertionError(f"These kernels are running: {lab.kernels()}")
