"""Self-checks for the lessons' exercises."""

import copy
from typing import Any

from IPython.display import display

from calib_helpers.exercises import problems  # noqa: F401
from calib_helpers.exercises.capstone import capstone_case
from calib_helpers.exercises.drills import DRILLS
from calib_helpers.exercises.marking import PROBLEMS, Exercise, Problem
from calib_helpers.exercises.names import protect_the_lesson

__all__ = ["capstone_case", "check", "problem_data"]

EXERCISES: dict[str, Exercise | Problem] = {**DRILLS, **PROBLEMS}
protect_the_lesson()


def check(exercise: str, answer: Any) -> None:
    """Print whether an answer is right and, if it is not, what can be said about why.

    Examples
    --------
    >>> check("01.1", ...)
    Not attempted yet. Replace the ... with your answer and run the cell again.
    """
    if isinstance(exercise, str) and exercise in EXERCISES:
        print(reply := EXERCISES[exercise].mark(answer))
        for table in getattr(reply, "tables", []):
            display(table)  # type: ignore[no-untyped-call]
    else:
        print(f'There is no exercise {exercise!r}. Its number goes first, as in check("01.2", f).')


def problem_data(problem: str) -> Any:
    """Return a fresh copy of the data that a lesson's problem gives you."""
    task = PROBLEMS.get(problem)
    if task is None or task.data is None:
        raise ValueError(f"{problem!r} is not the number of a problem that comes with data.")
    return copy.deepcopy(task.data())
