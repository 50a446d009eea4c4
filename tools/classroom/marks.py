"""Mark what comes back, with lesson 16's own checks."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from calib_helpers.exercises.answers import NOT_ATTEMPTED, RIGHT, Unmarkable, decisions
from calib_helpers.exercises.capstone import HandedIn, Solved, solved_case
from calib_helpers.exercises.lesson16 import EXERCISES, cost_table
from tools.classroom.assignment import case_id, read_key
from tools.classroom.mystery import mark_calibrator
from tools.classroom.roster import folder_name

STEPS = {"fault": "16.1", "fix": "16.2", "change": "16.3", "decisions": "16.4"}


@dataclass(frozen=True)
class Returned:
    """A handed-in file, what it says if it can be read, and whose folder it lies in, if any."""

    path: Path
    answers: dict[str, Any]
    lies_with: str | None


def mark(folder: Path) -> pd.DataFrame:
    """Return a row for each student, and write each one's feedback in feedback/."""
    key, files = read_key(folder), _returned(folder)
    if "right_fix" in key:
        latest = {file.lies_with: file.path for file in files}
        marks = {
            s.student: mark_calibrator(int(s.seed), latest.get(s.student)) for s in key.itertuples()
        }
        return pd.DataFrame.from_dict(marks, orient="index").round(3)

    cases = {s.student: solved_case(int(s.seed)) for s in key.itertuples()}
    owners = {case_id(solved.case): name for name, solved in cases.items()}
    owner_of = {file.path: owners.get(str(file.answers.get("case"))) for file in files}
    (folder / "feedback").mkdir(exist_ok=True)
    marks = {}
    for name, solved in cases.items():
        own = [file for file in files if owner_of[file.path] == name]
        strays = [file for file in files if file.lies_with == name and file not in own]
        remarks = [_fault_of(file, owner_of[file.path]) for file in strays]
        marks[name] = {}
        if own:
            marks[name], feedback = _judge(solved, own[-1].answers)
            (folder / "feedback" / f"{folder_name(name)}.txt").write_text(feedback, "utf-8")
        if len(own) > 1:
            remarks.insert(0, f"marked {own[-1].path.name}, the last saved of {len(own)}")
        marks[name]["remarks"] = "; ".join(remarks if own or strays else ["nothing handed in"])
    for file in files:
        if file.lies_with not in cases and owner_of[file.path] is None:
            marks[f"? {file.path.relative_to(folder)}"] = {"remarks": _fault_of(file, None)}
    columns = [*STEPS, "doing nothing", "cost", "good solution", "remarks"]
    return pd.DataFrame(marks.values(), index=list(marks), columns=columns).round(3)


def _returned(folder: Path) -> list[Returned]:
    """Return the files from first saved to last, whatever a browser or a mailbox renamed them."""
    files = []
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        is_named = "handed_in" in folder_name(path.name) and ".json" in path.name.lower()
        if is_named and path.is_file() and not is_hidden:
            top, *below = path.relative_to(folder).parts
            lies_with = folder_name(below[0]) if top == "students" and below[1:] else None
            files.append(Returned(path, _answers_in(path), lies_with))
    # Copying a file changes its own time, so that only breaks ties.
    return sorted(files, key=lambda f: (str(f.answers.get("saved", "")), f.path.stat().st_mtime))


def _answers_in(path: Path) -> dict[str, Any]:
    try:
        answers = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return {}
    return answers if isinstance(answers, dict) else {}


def _fault_of(file: Returned, owner: str | None) -> str:
    if owner is not None:
        return f"{file.path.name} answers {owner}'s case"
    if "case" in file.answers:
        return f"{file.path.name} answers a case that is not in this key"
    return f"{file.path.name} is damaged, or was not written by the notebook"


def _judge(solved: Solved, answers: dict[str, Any]) -> tuple[dict[str, Any], str]:
    marks: dict[str, Any] = {}
    feedback = []
    for step, number in STEPS.items():
        answer = answers.get(step)
        answer = tuple(answer) if isinstance(answer, list) else answer
        said = EXERCISES[number].mark(HandedIn(solved.case.seed, ... if answer is None else answer))
        marks[step] = (
            "blank" if said == NOT_ATTEMPTED else "pass" if said.startswith(RIGHT) else "miss"
        )
        feedback.append(f"{step.upper()}\n{'Blank.' if said == NOT_ATTEMPTED else said}\n")
    with suppress(Unmarkable):  # the feedback says why
        says_yes = decisions(answers.get("decisions"), len(solved.case.later)) == 1
        marks |= dict(cost_table(solved, says_yes).loc["all"].rename({"yours": "cost"}))
    return marks, "\n".join(feedback)
