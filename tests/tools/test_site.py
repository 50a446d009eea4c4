"""The site's pages, and, if CALIB_SITE names a built site, how they read on an offline phone."""

import itertools
import os
from pathlib import Path

import nbformat
import pytest

from tools.lab import BROWSER, browser
from tools.site.links import dead_links
from tools.site.pages import gather, without_answers

SITE = os.environ.get("CALIB_SITE")
PHONE = {"width": 360, "height": 740}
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
    gather(folder := tmp_path_factory.mktemp("site") / "source")
    return folder


def test_every_slider_has_a_pointer_to_its_notebook(source):
    pointers = [
        (path.name, before.source)
        for path in (source / "notebooks").iterdir()
        for cells in [nbformat.read(path, 4).cells]
        for before, cell in itertools.pairwise(cells)
        if cell.cell_type == "code" and "explore(" in cell.source
    ]
    assert len(pointers) > 10
    assert [name for name, text in pointers if f"notebook, `{name}`" not in text] == []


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


@pytest.mark.skipif(not (SITE and BROWSER), reason="needs chromium, and a built site in CALIB_SITE")
def test_with_no_network_a_phone_shows_whole_formulas_and_no_page_scrolls_sideways():
    site, faults, n_formulas, fetched = Path(SITE).resolve(), {}, 0, []
    with browser() as chromium:
        page = chromium.new_page(viewport=PHONE, offline=True)
        page.on("request", lambda sent: sent.resource_type != "image" and fetched.append(sent.url))
        for path in sorted(site.rglob("*.html")):
            if not path.relative_to(site).parts[0].startswith("_"):
                page.goto(path.as_uri())
                page.evaluate("async () => { await window.MathJax?.startup?.promise }")
                faults[path.name] = page.evaluate(FAULTS)
                n_formulas += page.locator(".math svg").count()
    assert {name: found for name, found in faults.items() if found} == {}
    assert [url for url in fetched if url.startswith("http")] == []
    assert n_formulas > 5
