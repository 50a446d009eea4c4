"""The course in JupyterLab, in a real browser. CALIB_SCREENSHOTS names a folder for pictures.

The lesson is made here, by the build's own folds, so that rewording a real one breaks nothing.
"""

import os
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from playwright.sync_api import expect

from tools.lab import Lab, jupyter_lab
from tools.lessons import folds

SLIDER = """import numpy as np
from calib_helpers.exercises import check
from calib_helpers.plots import use_style
from calib_helpers.widgets import explore, slider

def draw(ax, slope):
    ax.plot([0, 1], [0, min(slope, steepest)])

steepest = 5
use_style()
explore(draw, slope=slider(range(8), start=5, label="Slope"))"""
PROSE = "A paragraph of the kind that follows a slider.\n\n"
ADVICE = "run this cell again"


@pytest.fixture(scope="module")
def lesson(lab):
    assert lab.page.url.endswith("00_start_here.ipynb")
    lab.write(
        "lesson.ipynb",
        new_markdown_cell(PROSE * 20),
        new_code_cell(SLIDER),
        new_markdown_cell(PROSE * 6),
        new_code_cell('check("12.2", ...)'),
        new_markdown_cell(folds.hints("1. A nudge.\n2. A shove.")),
        new_markdown_cell(folds.solution("answer = 0.9 / 0.98")),
        new_markdown_cell(PROSE * 20),
    )
    lab.run_all()
    return lab


def photograph(lab, name):
    if folder := os.environ.get("CALIB_SCREENSHOTS"):
        lab.page.screenshot(path=Path(folder, f"{name}.png"))


def move_slider(cell, key="ArrowLeft"):
    picture = cell.locator("img.widget-image")
    source = picture.get_attribute("src")
    cell.locator(".noUi-handle").first.press(key)
    expect(picture).not_to_have_attribute("src", source)
    expect(picture).to_have_js_property("complete", True)
    return picture.evaluate("async img => (await (await fetch(img.src)).text())")


def run_code(lab, code):
    lab.page.evaluate(
        """async code => {
            const {kernel} = jupyterapp.shell.currentWidget.sessionContext.session
            await kernel.requestExecute({code}).done
        }""",
        code,
    )


def run_slider(lab):
    cell = lab.cell("explore(")
    lab.command("notebook:run-cell")
    expect(cell.locator("img.widget-image")).to_be_visible()
    return cell


def test_a_picture_got_ready_is_the_one_drawn_on_the_spot(lesson):
    def step(key):
        lesson.page.wait_for_timeout(400)
        return move_slider(cell, key)

    cell = lesson.cell("explore(")
    at_four, at_three = step("ArrowLeft"), step("ArrowLeft")
    assert step("ArrowRight") == at_four != at_three
    run_code(lesson, "pass")  # after which nothing is ready
    assert step("ArrowLeft") == at_three
    lesson.page.wait_for_timeout(400)
    run_code(lesson, "steepest = 0")
    assert step("ArrowRight") != at_four


def test_a_move_that_changes_nothing_is_not_taken_for_a_dead_kernel(lesson):
    cell = run_slider(lesson)
    move_slider(cell, "ArrowRight")
    lesson.page.wait_for_timeout(2200)
    assert ADVICE not in cell.inner_text()


def test_shift_enter_leaves_the_slider_and_its_picture_in_view(lesson):
    cell = lesson.cell("explore(")
    source = cell.locator("img.widget-image").get_attribute("src")
    cell.locator(".cm-content").press("Shift+Enter")
    expect(cell.locator("img.widget-image")).not_to_have_attribute("src", source)
    lesson.page.wait_for_timeout(1000)
    photograph(lesson, "shift_enter")
    for part in (".noUi-handle", "img.widget-image"):
        expect(cell.locator(part)).to_be_in_viewport(ratio=0.99, timeout=20_000)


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


def test_after_a_restart_a_slider_asks_to_be_run_again_and_then_works(lesson):
    lesson.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    cell = lesson.cell("explore(")
    cell.locator(".noUi-handle").press("ArrowLeft")
    expect(cell.get_by_text(ADVICE)).to_be_in_viewport(ratio=0.99)
    photograph(lesson, "restarted")
    lesson.wait_for_kernel()
    move_slider(run_slider(lesson))
    expect(cell.get_by_text(ADVICE)).to_have_count(0)


def test_so_does_one_whose_kernel_was_shut_down(lesson):
    lesson.command("notebook:shutdown-kernel")
    cell = lesson.cell("explore(")
    cell.locator(".noUi-handle").press("ArrowLeft")
    expect(cell.get_by_text(ADVICE)).to_be_in_viewport(ratio=0.99)


def test_saved_and_reopened_it_shows_pictures_and_no_widget_error(lesson):
    lesson.command("docmanager:save")
    lesson.command("application:close")
    lesson.open("lesson.ipynb")
    expect(lesson.cell("explore(").locator(".jp-RenderedImage img")).to_be_visible()
    expect(lesson.notebook()).not_to_contain_text("model not found")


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
