"""How long a lesson takes, by one rule."""

import re
from pathlib import Path

import jupytext

WORDS_A_MINUTE = 120
MINUTES = {"cell": 1, "slider": 3, "quiz": 5, "exercise": 3, "problem": 10}
NOT_READ = {"claims", "hints", "solution", "reasoning", "alternative", "slip"}
FURTHER, END = "## Going further", re.compile(r"^## (?:Sources|Read next)", re.MULTILINE)


def minutes(source: Path) -> tuple[int, int]:
    """Return the minutes of a lesson's core and of its "Going further", to the nearest five."""
    totals, part = [0.0, 0.0], 0
    for cell in jupytext.read(source).cells:
        tags = set(cell.metadata.get("tags", []))
        if tags & NOT_READ or ("drawing" in tags and "alt" not in cell.metadata):
            continue
        if cell.cell_type == "code":
            kind = "slider" if re.search(r"^explore\(", cell.source, re.MULTILINE) else "cell"
            kind = "quiz" if "calibrate_yourself(" in cell.source else kind
            totals[part] += MINUTES[next(iter(tags & set(MINUTES)), kind)]
            continue
        prose = re.sub(r"\{=[^{}]*\}", "0", END.split(cell.source)[0])
        for position, text in enumerate(prose.split(FURTHER)):
            part = max(part, position)
            totals[part] += sum(bool(re.search(r"\w", w)) for w in text.split()) / WORDS_A_MINUTE
    core, further = (max(5, 5 * round(total / 5)) if total else 0 for total in totals)
    return core, further


def time_in_words(source: Path) -> str:
    """Return what the build puts in place of {time}."""
    core, further = minutes(source)
    return f"{core} minutes" + (f', and {further} more for "Going further"' if further else "")
