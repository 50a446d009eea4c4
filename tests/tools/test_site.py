"""The site's pages, and, if CALIB_SITE names a built site, how they work offline in a browser."""

import json
import os
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from calib_helpers._jupyter import STILL_MARK, WIDGET_VIEW
from calib_helpers.cli import course
from tests import downloads
from tools.lab import BROWSER, PROJECTOR, browser
from tools.lessons import build, cache
from tools.lessons.build import ROOT, SOURCES
from tools.site import pages
from tools.site.links import dead_links
from tools.site.pages import for_readers, gather, without_answers

SITE = os.environ.get("CALIB_SITE")
needs_the_site = pytest.mark.skipif(
    not (SITE and BROWSER), reason="needs chromium, and a built site in CALIB_SITE"
)
DEVICES = {
    "laptop": {"viewport": PROJECTOR},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True},
}
FAULTS = """() => {
    document.querySelectorAll('article details').forEach(fold => fold.open = true)
    const all = selector => [...document.querySelectorAll(selector)]
    const {clientWidth, scrollWidth} = document.documentElement
    const isCut = element => {
        const {left, right} = element.getBoundingClientRect()
        const frame = element.closest('div.math, p, li, td, th').getBoundingClientRect()
        return left < frame.left - 1 || right > frame.right + 1
    }
    const scrolls = box => box.scrollWidth > box.clientWidth + 1
    return [
        ...scrollWidth > clientWidth ? [`the page is ${scrollWidth} pixels wide`] : [],
        ...all('main, .bd-article-container, article').filter(scrolls).map(e => e.className),
        ...all('.math:not(:has(svg)), [data-mjx-error]').map(e => `undrawn: ${e.textContent}`),
        ...all('.math mjx-container > svg').filter(isCut).map(e => e.parentNode.textContent),
    ]
}"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    gather(folder := tmp_path_factory.mktemp("site") / "source", lessons={})
    return folder


def test_work_in_a_clone_is_not_published(tmp_path, monkeypatch):
    clone, lesson = tmp_path / "clone", "17_an_elective"
    shutil.copytree(ROOT / "docs", clone / "docs")
    (clone / "notebooks" / "source").mkdir(parents=True)
    shutil.copy(ROOT / "LICENSE", clone)
    (source := clone / "notebooks" / "source" / f"{lesson}.py").write_text("# %%\n6 * 7\n")
    worked = nbformat.writes(new_notebook(cells=[new_code_cell("my own answer")]))
    for name in (f"notebooks/{lesson}.ipynb", f"notebooks/{lesson}-Copy1.ipynb", "docs/mine.md"):
        (clone / name).write_text(worked)
    monkeypatch.setattr(pages, "ROOT", clone)
    monkeypatch.setattr(pages, "SOURCES", [source])
    monkeypatch.setattr(course, "COURSE", clone)
    monkeypatch.setattr(build, "NOTEBOOKS", clone / "notebooks")
    (clone / "README.md").write_text(f"[a](notebooks/{lesson}.ipynb) [b](docs/teaching.md)")

    gather(site := tmp_path / "site", pages.clean_lessons())
    (cell,) = nbformat.read(site / "notebooks" / f"{lesson}.ipynb", 4).cells
    assert cell.outputs[0].data["text/plain"] == "42"
    assert [
        p for p in site.rglob("*.*") if p.is_file() and b"my own answer" in p.read_bytes()
    ] == []


def test_a_run_is_reused_only_for_the_same_source(tmp_path):
    paths = []
    for text in ("1", "2", "1"):
        (tmp_path / "01_a.py").write_text(text)
        paths.append(cache.path_for(tmp_path / "01_a.py"))
    assert paths[0] == paths[2] != paths[1]


def test_what_needs_a_kernel_gets_a_pointer_and_drawing_is_folded():
    def cell(data, **metadata):
        output = new_output("display_data", data, metadata={STILL_MARK: True})
        return new_code_cell("upload_button()", outputs=[output], metadata=metadata)

    folded = {"source_hidden": True, "outputs_hidden": True}
    cells = [cell({"text/html": "<p>"}, alt='a "b"', jupyter=folded), cell({WIDGET_VIEW: {}})]
    live, pointer, button = for_readers(new_notebook(cells=cells), "12_x.ipynb").cells
    assert live.metadata.tags == ["hide-input", "hide-output"]
    assert 'aria-label="a &quot;b&quot;"' in live.outputs[0].data["text/html"]
    assert "notebook, `12_x.ipynb`" in pointer.source and not button.outputs[0].data


def test_the_teaching_guide_is_published_without_its_answers(source):
    guide = (source / "docs" / "teaching.md").read_text(encoding="utf-8")
    assert "**The point:**" in guide
    assert [word for word in ("Answers:", "Quiz:", "0.556") if word in guide] == []
    items = "# T\n- **Answers:** (1) 7.\n  (2) 8.\n\n  (3) 9.\n- **Cut:** all.\n"
    assert without_answers(items).endswith("*\n- **Cut:** all.\n")


def test_a_link_to_no_file_or_to_no_place_is_found(tmp_path):
    links = ["b c.html", "b%20c.html#here", "#", "https://example.org/x", "b c.html#gone", "d.md"]
    (tmp_path / "a.html").write_text("".join(f'<a href="{link}">' for link in links))
    (tmp_path / "b c.html").write_text('<p id="here">')
    assert dead_links(tmp_path) == [f"a.html: dead link to {link}" for link in links[-2:]]


@pytest.fixture(scope="module")
def tabs():
    """A tab on each device, with no network."""
    with browser() as chromium:
        tabs = {name: chromium.new_page(offline=True, **its) for name, its in DEVICES.items()}
        for tab in tabs.values():
            tab.set_default_timeout(30_000)
        yield tabs


def visit(tab, path):
    """Open a page from its file, unfold everything, and return what is wrong with it."""
    faults = []

    def note(sent):
        if sent.url.startswith("http") and sent.resource_type != "image":
            faults.append(sent.url)

    tab.on("request", note)
    tab.goto(path.resolve().as_uri())
    tab.evaluate("async () => { await window.MathJax?.startup?.promise }")
    tab.remove_listener("request", note)
    return faults + tab.evaluate(FAULTS)


@needs_the_site
def test_the_manual_fits_a_phone(tabs):
    paths = [path.relative_to(SITE) for path in sorted(Path(SITE).rglob("*.html"))]
    manual = [path for path in paths if not path.parts[0].startswith(("_", "notebooks"))]
    faults = {str(path): visit(tabs["phone"], SITE / path) for path in manual}
    assert len(faults) > 10 and {name: found for name, found in faults.items() if found} == {}


@needs_the_site
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("lesson", SOURCES, ids=lambda source: source.stem)
def test_a_lesson_fits_the_screen_and_all_its_controls_work(tabs, lesson, device):
    downloads.skip_without_its_download(lesson.name[:2])
    tab, text = tabs[device], lesson.read_text(encoding="utf-8")
    assert visit(tab, Path(SITE, "notebooks", f"{lesson.stem}.html")) == []
    assert "# $$" not in text or tab.locator(".math svg").count()

    boxes = tab.locator(".calib-explorer").all()
    assert len(boxes) == len(re.findall(r"^explore\(", text, re.MULTILINE))
    for box in boxes:
        for slider in box.get_by_role("slider").all():
            (drag if device == "phone" else press_keys)(box, slider)
    if "calibrate_yourself(" in text:
        quiz = tab.locator(".calib-quiz")
        while not quiz.locator(".results").is_visible():
            button = quiz.get_by_role("button").first
            button.tap() if device == "phone" else button.press("Enter")
        assert "Brier score 0." in quiz.locator(".you").inner_text()
        assert tab.evaluate(FAULTS) == []


def shown(box):
    """Return the one picture in view, which must have loaded, by its alt text."""
    picture = box.locator("img:visible")
    return picture.evaluate("async img => { await img.decode(); return img.alt }")


def press_keys(box, slider):
    slider.press("Home")
    for name in json.loads(slider.get_attribute("data-names")):
        assert name in shown(box) and slider.get_attribute("aria-valuetext") == name
        slider.press("ArrowRight")


def drag(box, slider):
    slider.fill("0")
    slider.evaluate("input => input.scrollIntoView({block: 'center', behavior: 'instant'})")
    before, place = shown(box), slider.bounding_box()
    assert place["width"] >= 120
    finger = box.page.context.new_cdp_session(box.page)
    for kind, share in (
        ("touchStart", 0.04),
        ("touchMove", 0.5),
        ("touchMove", 1),
        ("touchEnd", 0),
    ):
        at = {"x": place["x"] + share * place["width"], "y": place["y"] + place["height"] / 2}
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [at] * bool(share)})
    assert slider.input_value() == slider.get_attribute("max") and shown(box) != before
