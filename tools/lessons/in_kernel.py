"""The checks that the build runs inside a lesson's kernel, in cells the learner never sees."""

import contextlib
import io
import json
from typing import Any

from calib_helpers.exercises.marking import LIKELY_SLIP, RIGHT
from calib_helpers.widgets.explorer import Explorer

EXPECTED = {"solution": RIGHT, "slip": LIKELY_SLIP}


def try_answer(tag: str, code: str, namespace: dict[str, Any]) -> None:
    """Run an answer and its check on a copy of the lesson's variables."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, dict(namespace))
    feedback = printed.getvalue().splitlines()[-1]
    if not feedback.startswith(EXPECTED[tag]):
        raise AssertionError(f"This {tag} was marked {feedback!r}:\n{code}")


def print_values(fields: list[tuple[str, str]], namespace: dict[str, Any]) -> None:
    """Print each (expression, format) of a paragraph, as JSON."""
    values = [format(eval(expression, namespace), spec) for expression, spec in fields]
    print(json.dumps([value.replace("-", "\N{MINUS SIGN}") for value in values]))


def move_sliders(cell_results: dict[int, Any]) -> None:
    """Move every slider to both ends and back, now that all the later cells have run."""
    for explorer in cell_results.values():
        if not isinstance(explorer, Explorer):
            continue
        at_start = explorer._image.value
        for name, control in explorer._sliders.items():
            start, ends = control.index, []
            for index in (0, len(control.options) - 1):
                control.index = index
                ends.append(explorer._image.value)
            control.index = start
            if ends[0] == ends[1]:
                raise AssertionError(f"The slider for {name} changes nothing.")
            if explorer._image.value != at_start:
                raise AssertionError(f"Moving {name} and back gave a different picture.")
