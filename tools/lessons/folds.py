"""What a learner has to click to see."""

import re
from itertools import groupby

from nbformat import NotebookNode

REVEAL = "Guess first, then open this"
DRAWING = "# Code that only draws. Run it as usual; click to read it."


def fold(summary: str, *parts: str) -> str:
    """Return Markdown that shows only its summary until it is clicked."""
    return "\n\n".join(
        [f"<details><summary>{summary}</summary>", *filter(None, parts), "</details>"]
    )


def drawing(cell: NotebookNode) -> None:
    """Collapse a cell's code. JupyterLab still shows the first line, so make that a caption."""
    cell.source = f"{DRAWING}\n{cell.source}"
    cell.metadata.jupyter = {"source_hidden": True}


def hints(numbered_list: str) -> str:
    """Put each hint inside the one before, so that they unfold one at a time."""
    items = re.split(r"^\d+\. ", numbered_list, flags=re.MULTILINE)[1:]
    folded = ""
    for number, item in reversed(list(enumerate(items, start=1))):
        folded = fold(f"Hint {number} of {len(items)}", item.strip(), folded)
    return folded


def solution(code: str, reasoning: str = "") -> str:
    """Return a drill's solution, or a problem's with its reasoning."""
    return fold(
        "Worked solution" if reasoning else "Solution", reasoning, f"```python\n{code}\n```"
    )


def reveal(prose: str, outputs: list[NotebookNode]) -> str:
    """Return the answer to a guess: what the cell printed, for those who cannot run it, and why."""
    parts = []
    for is_html, group in groupby(outputs, lambda output: "text/html" in output.get("data", {})):
        if is_html:
            parts += [_within_markdown(output.data["text/html"]) for output in group]
        else:
            printed = "".join(each.get("text") or each.data["text/plain"] + "\n" for each in group)
            parts.append(f"```text\n{printed.rstrip()}\n```")
    return fold(REVEAL, *parts, prose)


def _within_markdown(markup: str) -> str:
    """Return a table that Markdown leaves alone, and that scrolls if it is too wide."""
    markup = re.sub(r"<style.*?</style>|\n *", "", markup, flags=re.DOTALL)
    markup = markup.replace("$", "<span>&#36;</span>")  # or two prices make a formula
    return f'<div class="folded-output" style="overflow:auto">{markup}</div>'
