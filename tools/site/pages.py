"""Lay out the site's sources as the repository has them, so that links work in both."""

import html
import importlib
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from calib_helpers._jupyter import STILL_MARK, keep_stills
from calib_helpers.cli.course import with_linked_files
from calib_helpers.datasets.frontier import has_copy
from tools.lessons import folds
from tools.lessons.build import ROOT, SOURCES, STUBS, is_live, live_notebook, notebook_path, tag_of
from tools.lessons.saved import as_built

MODULES = ("", ".lean", ".tokens", ".readers", ".report", ".datasets")
MODULES += (".plots", ".display", ".widgets", ".exercises")
# Objects that public functions return, and that users never construct.
RETURNED = {".report": ("diagnosis.Report", "calibrator.Calibrator", "check.DriftCheck")}
CARDS = "calib_helpers/datasets/data"
FRONT = "./index.md"
TEACHING = ["docs/teaching.md", "docs/hosting.md", "docs/changing-a-lesson.md"]
NEEDS_A_DOWNLOAD = "15"
ANSWERS = re.compile(r"^- \*\*Answers?\b.*\n(?:\n* +\S.*\n)*", re.MULTILINE)
NO_ANSWERS = "*This page leaves out the answers. They are in `docs/teaching.md`, in a clone.*"
FOLDS = {"source_hidden": "hide-input", "outputs_hidden": "hide-output"}
POINTER = """```{{note}}
On this site, {}. To use it, [start the course](../index.md) and run this lesson's notebook, `{}`.
```"""


def clean_lessons() -> dict[str, NotebookNode]:
    """Return each lesson as its source gives it. The saved notebooks may hold someone's work."""

    def clean(source: Path) -> NotebookNode:
        if source.name.startswith(NEEDS_A_DOWNLOAD) and not has_copy():
            print(f"{source.stem} has a still for its slider, until fetch_frontier() is called.")
            return as_built(source) or live_notebook(source)
        return live_notebook(source)

    with ThreadPoolExecutor(2) as pool:
        names = (notebook_path(source).name for source in SOURCES)
        return dict(zip(names, pool.map(clean, SOURCES), strict=True))


def gather(folder: Path, lessons: dict[str, NotebookNode]) -> None:
    """Write the lessons, the README, and what their links lead to, which leaves out stray notes."""
    pages = {
        f"notebooks/{name}": nbformat.writes(for_readers(notebook, name)).encode()
        for name, notebook in lessons.items()
    }
    for path in (ROOT / "LICENSE", *(ROOT / CARDS).glob("*.md")):
        pages[path.relative_to(ROOT).as_posix()] = path.read_bytes()
    pages = with_linked_files(pages | {FRONT: (ROOT / "README.md").read_bytes()})
    pages[FRONT] += _contents(list(pages)).encode()
    pages["docs/teaching.md"] = without_answers(pages["docs/teaching.md"].decode()).encode()
    pages["reference.rst"] = _reference().encode()
    for name, content in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _contents(names: list[str]) -> str:
    """Return the sidebar. The manual's pages come in the order in which they are first linked."""
    manual = [name for name in names if re.fullmatch(r"docs/.*\.md", name) and name not in TEACHING]
    contents = {
        "Lessons": ["notebooks/*"],
        "Manual": [*manual, "reference", "CHANGELOG.md"],
        "Teaching": TEACHING,
        "Data cards": [f"{CARDS}/*"],
    }
    return "".join(
        "\n".join(["\n\n```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *pages, "```"])
        for caption, pages in contents.items()
    )


def without_answers(guide: str) -> str:
    """Return the teaching guide as students may see it."""
    title, rest = guide.replace("\r\n", "\n").split("\n", maxsplit=1)
    return f"{title}\n\n{NO_ANSWERS}\n{ANSWERS.sub('', rest)}"


def for_readers(notebook: NotebookNode, name: str) -> NotebookNode:
    """Pass on alt text and folds, and say what needs a running notebook."""
    cells = []
    for cell in notebook.cells:
        ours = [out for out in cell.get("outputs", []) if STILL_MARK in out.get("metadata", {})]
        if ours and not is_live(cell):
            keep_stills({"cells": [cell]})
            is_button = "upload_button(" in cell.source
            still = "the button is missing" if is_button else "the slider is a still picture"
            cells.append(new_markdown_cell(POINTER.format(still, name)))
        elif ours and "alt" in cell.metadata:
            group = f'<div role="group" aria-label="{html.escape(cell.metadata.alt)}">'
            ours[0].data["text/html"] = f"{group}{ours[0].data['text/html']}</div>"
        if "alt" in cell.metadata:
            cell.metadata.mystnb = {"image": {"alt": cell.metadata.alt}}
        elif tag_of(cell) in STUBS:
            cell.outputs = []
        cell.source = cell.source.removeprefix(f"{folds.DRAWING}\n")
        folded = cell.metadata.get("jupyter", {})
        cell.metadata.tags = [tag for key, tag in FOLDS.items() if folded.get(key)]
        cells.append(cell)
    notebook.cells = cells
    return notebook


def _reference() -> str:
    lines = ["Package reference", "================="]
    for suffix in MODULES:
        module = importlib.import_module(f"calib_helpers{suffix}")
        lines += ["", module.__name__, "-" * len(module.__name__)]
        lines += ["", f".. automodule:: {module.__name__}"]
        for name in RETURNED.get(suffix, ()):
            lines += ["", f".. autoclass:: {module.__name__}.{name}()"]
    return "\n".join(lines) + "\n"
