"""Lay out the site's sources as the repository has them, so that links work in both."""

import importlib
import re
import shutil
from pathlib import Path

import nbformat
from nbformat.v4 import new_markdown_cell

from calib_helpers._jupyter import STILL_MARK
from tools.lessons.build import NOTEBOOKS, ROOT, STUBS, tag_of

MODULES = ("", ".lean", ".tokens", ".readers", ".report", ".datasets")
MODULES += (".plots", ".display", ".widgets", ".exercises")
# Objects that public functions return, and that users never construct.
RETURNED = {".report": ("views.Report", "calibrator.Calibrator", "drift.DriftCheck")}
CARDS = "calib_helpers/datasets/data"
CONTENTS = {
    "Lessons": ["notebooks/*"],
    "Manual": [
        *(f"docs/{name}" for name in ("glossary", "package", "your-files", "report", "recording")),
        "reference",
        "docs/benchmarks",
    ],
    "Teaching": ["docs/teaching", "docs/hosting", "docs/changing-a-lesson"],
    "Data cards": [f"{CARDS}/*"],
}
ANSWERS = re.compile(r"^- \*\*Answers?\b.*\n(?:\n* +\S.*\n)*", re.MULTILINE)
NO_ANSWERS = "*This page leaves out the answers. They are in `docs/teaching.md`, in a clone.*"
FOLDS = {"source_hidden": "hide-input", "outputs_hidden": "hide-output"}
POINTER = """```{{note}}
On this site, {}. To use it, [start the course](../index.md) and run this lesson's notebook, `{}`.
```"""


def gather(source: Path) -> None:
    """Write every page into a new folder."""
    shutil.copytree(ROOT / "docs", source / "docs")
    guide = source / "docs" / "teaching.md"
    guide.write_text(without_answers(guide.read_text(encoding="utf-8")), encoding="utf-8")
    (source / CARDS).mkdir(parents=True)
    for path in (ROOT / "LICENSE", *(ROOT / CARDS).glob("*.md")):
        shutil.copy(path, source / path.relative_to(ROOT))
    (source / "notebooks").mkdir()
    for path in NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"):
        notebook = for_readers(nbformat.read(path, 4), path.name)
        nbformat.write(notebook, source / "notebooks" / path.name)
    trees = [
        "\n".join(["```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *pages, "```"])
        for caption, pages in CONTENTS.items()
    ]
    front = (ROOT / "README.md").read_text(encoding="utf-8")
    (source / "index.md").write_text("\n\n".join([front, *trees]), encoding="utf-8")
    (source / "reference.rst").write_text(_reference(), encoding="utf-8")


def without_answers(guide: str) -> str:
    """Return the teaching guide as students may see it."""
    title, rest = guide.split("\n", maxsplit=1)
    return f"{title}\n\n{NO_ANSWERS}\n{ANSWERS.sub('', rest)}"


def for_readers(notebook: nbformat.NotebookNode, name: str) -> nbformat.NotebookNode:
    """Pass on alt text, fold the code of figures, and say what needs a running notebook."""
    cells = []
    for cell in notebook.cells:
        if any(output.get("metadata", {}).get(STILL_MARK) for output in cell.get("outputs", [])):
            is_button = "upload_button(" in cell.source
            still = "the button is missing" if is_button else "the slider is a still picture"
            cells.append(new_markdown_cell(POINTER.format(still, name)))
        folded = cell.metadata.get("jupyter", {})
        if "alt" in cell.metadata:
            cell.metadata.mystnb = {"image": {"alt": cell.metadata.alt}}
        elif tag_of(cell) in STUBS:
            cell.outputs = []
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
