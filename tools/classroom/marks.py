"""Mark what comes back, with lesson 16's own checks."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from calib_helpers.exercises import EXERCISES
from calib_helpers.exercises.answers import NOT_ATTEMPTED, RIGHT, Unmarkable, decisions
from calib_helpers.exercises.capstone import HandedIn, Solved, cost_table, solved_case
from tools.classroom.assignment import case_id, read_key
from tools.classroom.mystery import mark_calibrator
from tools.classroom.returned import Returned, returned_files
from tools.classroom.roster import folder_name

STEPS = {"fault": "16.1", "fix": "16.2", "change": "16.3", "decisions": "16.4"}
COLUMNS = [*STEPS, "doing nothing", "cost", "good solution", "remarks"]


def mark(folder: Path) -> pd.DataFrame:
    """Return a row for each student, and write each one's feedback in feedback/."""
    key, files = read_key(folder), returned_files(folder)
    seeds = dict(zip(key.student, map(int, key.seed), strict=True))
    is_older = "right_fix" in key
    cases = {} if is_older else {name: solved_case(seed) for name, seed in seeds.items()}
    owners = {case_id(solved.case): name for name, solved in cases.items()}

    def owner_of(file: Returned) -> str | None:
        if is_older:  # a calibrator does not say whose it is
            return file.lies_with if file.is_a_hand_in and file.lies_with in seeds else None
        return owners.get(str(file.answers.get("case")))

    marks, feedback = {}, {}
    for name, seed in seeds.items():
        own = [file for file in files if owner_of(file) == name]
        strays = [file for file in files if file.lies_with == name and owner_of(file) != name]
        marks[name] = {}
        if is_older:
            marks[name] = mark_calibrator(seed, own[-1].answers if own else None)
        elif own:
            marks[name], feedback[name] = _judge(cases[name], own[-1].answers)
        remarks = [_fault_of(file, owner_of(file)) for file in strays if file.is_a_hand_in]
        if len(own) > 1:
            remarks.insert(0, f"marked {own[-1].path.name}, the last saved of {len(own)}")
        if unread := [file.path.name for file in strays if not file.is_a_hand_in]:
            more = f" and {len(unread) - 3} more" if unread[3:] else ""
            remarks.append(f"no answers read from {', '.join(unread[:3])}{more}")
        marks[name]["remarks"] = "; ".join(remarks if own or strays else ["nothing handed in"])
    for file in files:
        if file.lies_with not in seeds and owner_of(file) is None:
            marks[f"? {file.path}"] = {"remarks": _fault_of(file, None)}
    _write_feedback(folder / "feedback", feedback)
    table = pd.DataFrame(marks.values(), index=list(marks), columns=None if is_older else COLUMNS)
    return table.round(3)


def _fault_of(file: Returned, owner: str | None) -> str:
    if owner is not None:
        return f"{file.path.name} answers {owner}'s case"
    if "case" in file.answers:
        return f"{file.path.name} answers a case that is not in this key"
    if file.is_named_for_it and not file.answers:
        return f"{file.path.name} is damaged, or was not written by the notebook"
    return f"no answers read from {file.path.name}"


def _write_feedback(folder: Path, feedback: dict[str, str]) -> None:
    for path in folder.glob("*.txt"):
        if path.read_bytes().split()[:1] == [b"FAULT"]:  # an earlier marking's, and not a note
            path.unlink()
    for name, text in feedback.items():
        folder.mkdir(exist_ok=True)
        (folder / f"{folder_name(name)}.txt").write_text(text, "utf-8")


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
        feedback += [f"{table.to_string()}\n" for table in getattr(said, "tables", [])]
    with suppress(Unmarkable):  # the feedback says why
        says_yes = decisions(answers.get("decisions"), len(solved.case.later)) == 1
        marks |= dict(cost_table(solved, says_yes).loc["all"].rename({"yours": "cost"}))
    return marks, "\n".join(feedback)
