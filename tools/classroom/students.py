"""Write a copy of the course that installs by itself, with no solutions, answers or outputs."""

import re
import shutil
from pathlib import Path

import nbformat

from calib_helpers.cli.course import with_linked_files
from tools.lessons.build import METADATA, ROOT, SOURCES, build, tag_of
from tools.lessons.saved import as_built

COPIED = ("LICENSE", "pyproject.toml", "environment.yml", "tools/jupyter_extension.json")
FOLDED = re.compile(r"<details>.*?</details>(<br>)?\s*", re.DOTALL)
README = """# Calibrating language-model probabilities

With [uv](https://docs.astral.sh/uv/) installed, run `uv run jupyter lab` in this folder. It opens
at [the start page](notebooks/00_start_here.ipynb). This copy has no solutions: each exercise's
check tells you how you did, and your instructor has the answers.
"""


def write_copy(folder: Path) -> str:
    """Write the copy, and return what was done."""
    if folder.exists():
        raise ValueError(f"{folder} exists already. Name a new folder.")
    lessons = {source: as_built(source) for source in SOURCES}
    worked_in = [source for source, notebook in lessons.items() if notebook is None]
    lessons |= {source: build(source, log=lambda _: None) for source in worked_in}

    notebooks = {
        f"notebooks/{source.stem}.ipynb": nbformat.writes(without_answers(notebook)).encode()
        for source, notebook in lessons.items()
    }
    left_out = shutil.ignore_patterns("__pycache__", ".*", "*.ipynb")
    shutil.copytree(ROOT / "calib_helpers", folder / "calib_helpers", ignore=left_out)
    # Of docs/, only what the lessons lead to: not the guide with its answers, nor anyone's notes.
    files = with_linked_files(notebooks) | {name: (ROOT / name).read_bytes() for name in COPIED}
    for name, content in (files | {"README.md": README.encode()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    rebuilt = [f"Your changes to {source.stem}.ipynb were left out." for source in worked_in]
    return "\n".join([*rebuilt, f"Wrote the students' copy to {folder}"])


def without_answers(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Outputs go too, so that "guess before you run it" can be done."""
    notebook.metadata = nbformat.from_dict(METADATA)  # a saved widget may hold an upload
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        elif tag_of(cell) not in ("hints", "reveal"):  # these are teaching, and stay folded
            cell.source = FOLDED.sub("", cell.source)
    notebook.cells = [c for c in notebook.cells if c.source.strip() and tag_of(c) != "solution"]
    return notebook
