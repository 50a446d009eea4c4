"""Tell whether a saved notebook is still the clean lesson, without running it."""

import re
from pathlib import Path

import jupytext
import nbformat

from tools.lessons import folds
from tools.lessons.build import ANSWERS, FIELD, notebook_path, tag_of


def as_built(source: Path) -> nbformat.NotebookNode | None:
    """Return a lesson's saved notebook, unless someone has typed in it or removed it."""
    try:
        notebook = nbformat.read(notebook_path(source), 4)
    except (OSError, ValueError):
        return None
    unseen = (*ANSWERS, "claims", "reasoning")
    written = [cell for cell in jupytext.read(source).cells if tag_of(cell) not in unseen]
    saved = [cell for cell in notebook.cells if tag_of(cell) != "solution"]
    return notebook if len(written) == len(saved) and all(map(_gives, written, saved)) else None


def _gives(written: nbformat.NotebookNode, saved: nbformat.NotebookNode) -> bool:
    """Return whether the build makes the one cell from the other, whatever values it fills in."""
    if written.cell_type == "code":
        return bool(written.source == saved.source.removeprefix(f"{folds.DRAWING}\n"))
    gap = "\0"
    text = FIELD.sub(gap, written.source).replace("{time}", gap)
    if tag_of(written) == "hints":
        text = folds.hints(text)
    elif tag_of(written) == "reveal":
        text = folds.reveal(gap + text, [])
    pattern = "(?s:.*?)".join(map(re.escape, text.replace("<br>", "").split(gap)))
    return re.fullmatch(pattern, saved.source.replace("<br>", "")) is not None
