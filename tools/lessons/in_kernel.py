"""The checks that the build runs inside a lesson's kernel, in cells the learner never sees."""

import contextlib
import io
import json
from collections import defaultdict
from typing import Any

from calib_helpers.exercises import EXERCISES
from calib_helpers.exercises.answers import LIKELY_SLIP, NOT_YET, RIGHT
from calib_helpers.exercises.marking import Problem
from tools.lessons import sliders
from tools.lessons.mutation import survivors

solved: dict[str, Any] = {}  # the variables that the latest solution left
_answers: dict[tuple[str, str], list[Any]] = defaultdict(list)
_solutions: dict[str, tuple[str, str, dict[str, Any], list[str]]] = {}
_log: list[str] = []


def _run(code: str, check_call: str, namespace: dict[str, Any]) -> tuple[str, Any]:
    """Return what the code would hand to `check`."""
    with contextlib.redirect_stdout(io.StringIO()):
        exec(code, namespace)
    return eval(check_call, namespace | {"check": lambda number, answer: (number, answer)})


def try_answer(
    tag: str, code: str, check_call: str, namespace: dict[str, Any], equivalent: list[str]
) -> None:
    """Mark a solution, an alternative or a slip, on a copy of the lesson's variables."""
    own = dict(namespace)
    number, answer = _run(code, check_call, own)
    feedback, is_problem = EXERCISES[number].mark(answer), isinstance(EXERCISES[number], Problem)
    expected = RIGHT if tag != "slip" else NOT_YET if is_problem else LIKELY_SLIP
    if not feedback.startswith(expected):
        raise AssertionError(f"This {tag} was marked {feedback!r}:\n{code}")
    _answers[number, "slip" if tag == "slip" else "sound"].append(answer)
    if is_problem:
        _log.append(f"{number} {tag}: {' '.join(feedback.split())}")
    if tag == "solution":
        solved.clear()
        solved.update(own)
        _solutions[number] = code, check_call, dict(namespace), equivalent


def mutate_solutions() -> None:
    """Run the mutation test on each solution, with the variables that it had."""
    failures = []
    for number, (code, check_call, namespace, equivalent) in _solutions.items():

        def run(code: str, call: str = check_call, names: dict[str, Any] = namespace) -> Any:
            return _run(code, call, dict(names))[1]

        sound, slips = _answers[number, "sound"], _answers[number, "slip"]
        accepted, tally = survivors(EXERCISES[number], code, run, sound, slips)
        failures += [f"{number} accepts: {m.line}" for m in accepted if m.line not in equivalent]
        _log.append(f"{number}: {tally}")
    if failures:
        raise AssertionError("\n".join(["The mutation test failed.", *_log, *failures]))


def print_log() -> None:
    """Print what the problems' answers scored, and what became of the mutants."""
    print(*_log, sep="\n")


def print_values(fields: list[tuple[str, str]], namespace: dict[str, Any]) -> None:
    """Print each (expression, format) of a paragraph, as JSON."""
    values = [format(eval(expression, namespace), spec) for expression, spec in fields]
    print(json.dumps([value.replace("-", "\N{MINUS SIGN}") for value in values]))


def watch_sliders() -> None:
    """From now on, look at each picture that a slider draws."""
    sliders.watch()


def check_sliders() -> None:
    """Fail if a slider does nothing, has too many pictures, jumps or cuts something off."""
    if faults := sliders.faults():
        raise AssertionError("\n".join(faults))
