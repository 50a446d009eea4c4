"""The mutation test: a mutant that `check` accepts must be shown to be as good as the solution."""

import contextlib
import copy
import io
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers.exercises.answers import RIGHT, numbers
from calib_helpers.exercises.marking import EXACT, Exercise, Problem, agree
from tools.lessons.mutants import Mutant, mutants

N_PROBES = 100


class Endless(BaseException):
    """A mutant's loop does not end. It is no Exception, or `check` would catch it."""


def survivors(
    task: Exercise | Problem,
    code: str,
    run: Callable[[str], Any],
    sound: list[Any],
    slips: list[Any],
) -> tuple[list[Mutant], str]:
    """Return the mutants that are accepted and not equivalent, and a tally of all of them.

    ``run`` turns code into an answer. ``sound`` and ``slips`` are the lesson's own answers.
    """
    start = time.process_time()
    task.mark(run(code))
    patience = 1 + 10 * (time.process_time() - start)
    everything, accepted, unexplained = mutants(code), 0, []
    for mutant in everything:
        try:
            with _quietly(), _at_most(patience):
                answer = run(mutant.code)
                if not task.mark(answer).startswith(RIGHT):
                    continue
        except (Exception, Endless):
            continue
        accepted += 1
        with _quietly():
            if mutant.kind == "peek" or not _is_equivalent(task, mutant, answer, sound, slips):
                unexplained.append(mutant)
    refused, equivalent = len(everything) - accepted, accepted - len(unexplained)
    return unexplained, f"{len(everything)} mutants, {refused} refused, {equivalent} equivalent"


def _is_equivalent(
    task: Exercise | Problem, mutant: Mutant, answer: Any, sound: list[Any], slips: list[Any]
) -> bool:
    if isinstance(task, Problem):
        return _scores_like_a_solution(task, answer, sound, slips)
    if task.is_function:
        return _behaves_alike(task, answer, sound[0])
    unseen = 0.5 * 10**-task.digits if mutant.kind == "constant" else EXACT
    return agree(numbers(answer), numbers(sound[0]), unseen)


def _scores_like_a_solution(task: Problem, answer: Any, sound: list[Any], slips: list[Any]) -> bool:
    """On each goal, it must be nearer to a sound answer than to a slip that misses the goal."""

    def goals(given: Any) -> list[Any]:
        found: list[Any] = []
        Problem(lambda x: found.extend(task.judge(x)) or found, None, task.is_function).mark(given)
        return found

    good, bad = [goals(x) for x in sound], [scored for x in slips if (scored := goals(x))]
    for at, goal in enumerate(goals(answer)):
        to_sound = min(abs(goal.value - scored[at].value) for scored in good)
        missed = [scored[at].value for scored in bad if not scored[at].is_met]
        if any(abs(goal.value - value) < to_sound for value in missed):
            return False
    return True


def _behaves_alike(task: Exercise, mutant: Callable[..., Any], right: Callable[..., Any]) -> bool:
    """Compare on new draws, and on those rounded, which makes the ties that draws never hit."""
    rng = np.random.default_rng(1)
    for count in range(N_PROBES if task.draw else 0):
        drawn = task.draw(rng)
        for case in (drawn, tuple(_rounded(argument, count % 3) for argument in drawn)):
            try:
                want = numbers(right(*copy.deepcopy(case)))
            except Exception:  # rounding took it outside what the exercise is about
                continue
            try:
                got = numbers(mutant(*copy.deepcopy(case)))
            except Exception:
                return False
            if np.isfinite(want).all() and not agree(got, want, task.tolerance):
                return False
    return task.draw is not None


def _rounded(argument: Any, decimals: int) -> Any:
    is_floats = isinstance(argument, np.ndarray | pd.Series) and argument.dtype.kind == "f"
    if is_floats or isinstance(argument, pd.DataFrame):
        return argument.round(decimals)
    return round(argument, decimals) if isinstance(argument, float) else argument


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        yield


@contextlib.contextmanager
def _at_most(cpu_seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise Endless

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
