"""Run one lesson's source, check its claims, and return the notebook a learner opens."""

import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from calib_helpers._jupyter import STILL_MARK, keep_stills
from tools.lessons import cache, folds
from tools.lessons.pace import time_in_words

ROOT = Path(__file__).parents[2]
NOTEBOOKS = ROOT / "notebooks"
NAME = re.compile(r"\d\d_[a-z0-9_]+\.py")  # which "03_temperature-Copy1.py" is not
SOURCES = sorted(path for path in (NOTEBOOKS / "source").iterdir() if NAME.fullmatch(path.name))

# {=expression:format}, which the build replaces with the value in the running lesson.
FIELD = re.compile(r"\{=([^{}]+):([^{}:]*)\}")
CHECKS = "__import__('importlib').import_module('tools.lessons.in_kernel')"
UNSAVED = "nbval-ignore-output"  # the output is not saved: a progress bar, or a guess's answer
DRAWING = "drawing"  # the code is folded away
STUBS = ("exercise", "problem")
ANSWERS = ("solution", "alternative", "slip")
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def notebook_path(source: Path) -> Path:
    """Return where a source's notebook is kept."""
    return NOTEBOOKS / f"{source.stem}.ipynb"


def tag_of(cell: NotebookNode) -> str | None:
    """Return the tag that gives a cell its role, if it has one."""
    tags = cell.metadata.get("tags", [])
    return next((tag for tag in tags if tag not in (UNSAVED, DRAWING)), None)


def is_live(cell: NotebookNode) -> bool:
    """Return whether a cell shows something that works in the browser, with no kernel."""
    return any(
        STILL_MARK in output.get("metadata", {}) and "text/html" in output.data
        for output in cell.get("outputs", [])
    )


def build(
    source: Path, *, mutate: bool = False, log: Callable[[str], object] = print
) -> NotebookNode:
    """Execute the lesson. A false claim, a bad solution or a faulty slider raises."""
    notebook = _run(source, mutate, log)
    keep_stills(notebook)
    return notebook


def live_notebook(source: Path) -> NotebookNode:
    """Return the lesson with its sliders' pictures, running it only if something has changed."""
    if (path := cache.path_for(source)).exists():
        return nbformat.read(path, 4)
    return _run(source, mutate=False, log=lambda _: None)


def _run(source: Path, mutate: bool, log: Callable[[str], object]) -> NotebookNode:
    cached = cache.path_for(source)  # now, in case the source is edited during the run
    cells = jupytext.read(source).cells
    setup = new_code_cell(f"__import__('sys').path.append({str(ROOT)!r}); {CHECKS}.watch_sliders()")
    last = ["check_sliders()", *(["mutate_solutions()"] if mutate else []), "print_log()"]
    closing = new_code_cell("\n".join(f"{CHECKS}.{call}" for call in last))
    run = new_notebook(cells=[setup, *_with_checks(cells), closing], metadata=METADATA)
    with tempfile.TemporaryDirectory() as elsewhere:  # no lesson may depend on its folder
        resources = {"metadata": {"path": elsewhere}}
        NotebookClient(run, record_timing=False, resources=resources).execute()
    log("".join(output.get("text", "") for output in run.cells[-1].outputs).strip())

    shown: list[NotebookNode] = []
    time = time_in_words(source)
    for cell, ran in zip(cells, run.cells[1:-1], strict=True):
        if cell.cell_type == "markdown":
            cell.source = cell.source.replace("**Time:** {time}", f"**Time:** {time}")
            _add_prose(shown, cell, ran)
        elif tag_of(cell) == "solution":
            tags, solution = {"tags": ["solution"]}, cell.source
            shown.append(new_markdown_cell(folds.solution(solution), metadata=tags))
        elif tag_of(cell) not in (*ANSWERS, "claims"):
            metadata = {key: cell.metadata[key] for key in ("tags", "alt") if key in cell.metadata}
            outputs = [] if UNSAVED in metadata.get("tags", []) else _joined(ran.outputs)
            shown.append(new_code_cell(cell.source, metadata=metadata, outputs=outputs))
            if DRAWING in metadata.get("tags", []):
                folds.drawing(shown[-1])
        if tag_of(cell) == "reasoning":
            reasoning = shown.pop().source
            shown[-1].source = folds.solution(solution, reasoning)
    notebook = new_notebook(cells=shown, metadata=METADATA)
    _number_cells(notebook)
    for cell in filter(is_live, shown):  # nbval would hold its HTML against the saved still
        cell.metadata.tags = sorted({*cell.metadata.get("tags", []), UNSAVED})
    if source in SOURCES:
        cache.store(cached, nbformat.writes(notebook))
    return notebook


def _with_checks(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Return one code cell for each source cell: itself, or whatever checks it."""
    runnable, check_call, is_worked = [], "", False
    for cell in cells:
        code, tag = cell.source, tag_of(cell)
        # From a problem's solution to its alternative, prose and claims see the solution's names.
        is_worked = tag == "solution" or (is_worked and tag in ("claims", "reasoning"))
        names = f"{CHECKS}.solved" if is_worked else "globals()"
        if cell.cell_type == "markdown":
            fields = FIELD.findall(code)
            code = f"{CHECKS}.print_values({fields!r}, {names})" if fields else ""
        elif tag in STUBS:
            check_call = code.splitlines()[-1]
        elif tag in ANSWERS:
            excused = list(cell.metadata.get("equivalent", []))
            code = f"{CHECKS}.try_answer({tag!r}, {code!r}, {check_call!r}, globals(), {excused!r})"
        elif is_worked:
            code = f"exec({code!r}, {names})"
        runnable.append(new_code_cell(code))
    return runnable


def _add_prose(shown: list[NotebookNode], cell: NotebookNode, ran: NotebookNode) -> None:
    values = iter(json.loads("".join(output.text for output in ran.outputs) or "[]"))
    prose, tag = FIELD.sub(lambda _: next(values), cell.source), tag_of(cell)
    prose = prose.replace("</details>\n", "</details><br>\n")
    if tag == "hints":
        prose = folds.hints(prose)
    elif tag == "reveal":
        prose = folds.reveal(prose, _withhold(shown[-1]))
    shown.append(new_markdown_cell(prose, metadata={"tags": [tag]} if tag else {}))


def _withhold(cell: NotebookNode) -> list[NotebookNode]:
    """Take the saved text from under a guess, and return it. A figure stays, but collapsed."""
    if "alt" in cell.metadata:
        cell.metadata.setdefault("jupyter", {})["outputs_hidden"] = True
        return []
    cell.metadata.tags = sorted({*cell.metadata.get("tags", []), UNSAVED})
    outputs, cell.outputs = cell.outputs, []
    return outputs


def _joined(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Merge printed text, which arrives in as many pieces as timing happens to cut it into."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def _number_cells(notebook: NotebookNode) -> None:
    """Give the ids and counts of a clean Run All, so that a rebuild makes a small diff."""
    count = 0
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
        if cell.cell_type == "code":
            count += 1
            for numbered in (cell, *cell.outputs):
                if "execution_count" in numbered:
                    numbered.execution_count = count
