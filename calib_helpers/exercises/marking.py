"""Mark an answer: a drill's against the right one, and a problem's by what it achieves."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calib_helpers import PlattScaling
from calib_helpers._validation import Floats, caught_warnings
from calib_helpers.exercises.answers import (
    LIKELY_SLIP,
    NOT_YET,
    PERCENTAGE,
    RIGHT,
    decisions,
    feedback,
    numbers,
    probabilities,
    show,
)

Case = tuple[Any, ...]
N_DRAWS = 100
EXACT = 1e-7
OR_A_PERCENTAGE = " (Or, if that is a percentage, give it as a share of 1.)"


@dataclass(frozen=True)
class Exercise:
    """The right answer and the usual wrong ones, each computed rather than stored.

    With ``cases`` (edges, chosen by hand) and ``draw`` (random arguments), the learner writes a
    function, which is tried on them all. Without, the learner gives a value, and ``right`` and
    the slips take no arguments. A value is right if it is the right one rounded to ``digits``
    decimals or more, or is within both ``tolerance`` and half of the last of those decimals.
    """

    right: Callable[..., Any]
    slips: dict[str, Callable[..., Any]]
    hint: str
    cases: tuple[Case, ...] = ()
    draw: Callable[[np.random.Generator], Case] | None = None
    tolerance: float = 1e-3
    digits: int = 2

    @property
    def is_function(self) -> bool:
        """Whether the learner hands in a function."""
        return bool(self.cases or self.draw)

    def mark(self, answer: Any) -> str:
        """Return the feedback on an answer."""
        mark = self._mark_function if self.is_function else self._mark_value
        return feedback(mark, answer, is_function=self.is_function)

    @cached_property
    def _values(self) -> tuple[Floats, dict[str, Floats]]:
        """The right value and each slip's, which may each take a fit."""
        return numbers(self.right()), {text: numbers(slip()) for text, slip in self.slips.items()}

    def _mark_value(self, answer: Any) -> str:
        want, slips = self._values
        got = numbers(answer, want.size)
        if agree(got, want, EXACT):
            return RIGHT
        # A slip's very digits give it away, even where they lie within the tolerance.
        named = [text for text, slip in slips.items() if agree(got, slip, EXACT)]
        if not named and self._is_near(got, want, self.digits):
            return RIGHT
        named = named or [text for text, slip in slips.items() if _rounds(got, slip, self.digits)]
        # 0.1 may be 0.14 cut short, or a wrong answer that happens to be round.
        is_coarse = got.any() and _rounds(got, want, 1)
        unless = f" (If you rounded, give at least {self.digits} decimals.)" if is_coarse else ""
        is_percentage = got.any() and abs(want).max() <= 1 and self._is_near(got / 100, want, 2)
        if len(named) == 1:
            return f"{LIKELY_SLIP} {named[0]}{OR_A_PERCENTAGE if is_percentage else unless}"
        return f"{NOT_YET} {PERCENTAGE if is_percentage else f'Hint: {self.hint}{unless}'}"

    def _is_near(self, got: Floats, want: Floats, digits: int) -> bool:
        within = min(self.tolerance, 10**-digits / 2) - EXACT
        return agree(got, want, within) or _rounds(got, want, digits)

    @cached_property
    def _trials(self) -> list[tuple[Case, Any]]:
        """The arguments that a function is tried on, each with the right result."""
        rng = np.random.default_rng(0)
        cases = [*self.cases, *(self.draw(rng) for _ in range(N_DRAWS) if self.draw)]
        return [(case, self.right(*copy.deepcopy(case))) for case in cases]

    def _mark_function(self, answer: Callable[..., Any]) -> str:
        # Each comparison stops at its first difference, so a wrong function is called little.
        cases, wanted = zip(*self._trials, strict=True)
        positions = range(len(cases))
        result = cache(lambda at: answer(*cases[at]))

        def gives(at: int, want: Any, scale: float = 1) -> bool:
            got = decisions(result(at), 1)[0] if isinstance(want, bool) else result(at)
            return agree(numbers(got) / scale, numbers(want), self.tolerance)

        wrong = next((at for at in positions if not gives(at, wanted[at])), None)
        if wrong is None:
            return RIGHT
        is_percentage = all(gives(at, wanted[at], scale=100) for at in positions)
        named = [
            text
            for text, slip in self.slips.items()
            if all(gives(at, slip(*copy.deepcopy(cases[at]))) for at in positions)
        ]
        if len(named) == 1:
            return f"{LIKELY_SLIP} {named[0]}{OR_A_PERCENTAGE if is_percentage else ''}"
        if is_percentage:
            return f"{NOT_YET} {PERCENTAGE}"
        return (
            f"{NOT_YET} Given {show(*cases[wrong])}, you return {show(result(wrong))}, "
            f"and we expected {show(wanted[wrong])}. Hint: {self.hint}"
        )


def agree(got: Floats, want: Floats, tolerance: float) -> bool:
    """Return whether two arrays have one shape, and values within the tolerance."""
    return got.shape == want.shape and np.allclose(got, want, 0, tolerance, equal_nan=True)


def _rounds(got: Floats, want: Floats, fewest: int) -> bool:
    """Return whether each value is the wanted one, rounded to ``fewest`` decimals or more."""
    roundings = np.array([want.round(decimals) for decimals in range(fewest, 10)])
    return got.shape == want.shape and bool((abs(roundings - got) < EXACT).any(axis=0).all())


@dataclass(frozen=True)
class Goal:
    """One thing that an answer achieved, and its bar. A miss gets ``advice``, a pass ``praise``."""

    name: str
    value: float
    at_most: float = math.inf
    at_least: float = -math.inf
    advice: str = ""
    digits: int = 3
    praise: str = ""
    table: pd.DataFrame | None = None

    @property
    def is_met(self) -> bool:
        """Whether the value clears the bar."""
        return bool(self.at_least <= self.value <= self.at_most)

    def __str__(self) -> str:
        advice = self.praise if self.is_met else self.advice
        if isinstance(self.value, bool):
            return f"{self.name}: {'found' if self.is_met else 'no'}. {advice}".strip()
        bars = {"at least": self.at_least, "at most": self.at_most}
        bars = {words: bar for words, bar in bars.items() if math.isfinite(bar)}
        # A narrow miss must not be printed as the bar itself.
        is_narrow = any(abs(self.value - bar) < 10**-self.digits for bar in bars.values())
        digits = self.digits + 2 * (is_narrow and not self.is_met)
        goal = " and ".join(f"{words} {bar:.{digits}f}" for words, bar in bars.items())
        return f"{self.name}: {self.value:.{digits}f} (the goal is {goal}). {advice}".strip()


Judge = Callable[[Any], Sequence[Goal]]


class Reply(str):
    """The feedback on a problem, with any tables that its goals show beneath the words."""

    tables: list[pd.DataFrame]


@dataclass(frozen=True)
class Problem:
    """Data, and a judge that turns an answer into goals. Any route that meets them all is right.

    ``data()`` is what ``problem_data`` hands to the learner. With ``is_function``, the judge is
    given the learner's function, and calls it on rows of its own.
    """

    judge: Judge
    data: Callable[[], Any] | None = None
    is_function: bool = False

    def mark(self, answer: Any) -> str:
        """Return the feedback on an answer."""
        return feedback(self._mark, answer, is_function=self.is_function)

    def _mark(self, answer: Any) -> str:
        goals = self.judge(answer)
        verdict = RIGHT if all(goal.is_met for goal in goals) else NOT_YET
        reply = Reply("\n".join([verdict, *map(str, goals)]))
        reply.tables = [goal.table.round(3) + 0 for goal in goals if goal.table is not None]
        return reply


PROBLEMS: dict[str, Problem] = {}


def problem(number: str, **parts: Any) -> Callable[[Judge], Judge]:
    """Make the function below the judge of the :class:`Problem` with this number."""
    return lambda judge: PROBLEMS.setdefault(number, Problem(judge, **parts)).judge


def score_goal(
    name: str, metric: Callable[..., float], labels: ArrayLike, answer: Any, *, at_most: float
) -> Goal:
    """Return the goal of scoring well on hidden labels. A miss is told what the answer shows."""
    y = np.asarray(labels)
    p = probabilities(answer, len(y))
    with caught_warnings():
        repaired = PlattScaling().fit(p, y).predict(p)
    correlation = np.corrcoef(p, y)[0, 1] if np.ptp(p) else 0
    if not np.ptp(p):
        advice = "You gave every row the same probability."
    elif abs(correlation) < 3 / np.sqrt(len(y)):  # three standard errors
        advice = "Yours have next to no signal. If you expected some, check the rows' order."
    elif correlation < 0:
        advice = "Yours are high where they should be low. Are they the chance of the opposite?"
    elif metric(y, repaired) <= at_most:
        advice = "Yours rank the rows well enough, but they are not calibrated."
    else:
        advice = "Even Platt scaling would leave yours short: they must rank the rows better."
    return Goal(name, metric(y, p), at_most=at_most, advice=advice)


# Random arguments, for the drills that try a learner's function.


def a_probability(rng: np.random.Generator) -> tuple[float]:
    """Return a plain number between 0 and 1, short enough to check by hand."""
    return (round(rng.uniform(0.001, 0.999), 3),)


def some(rng: np.random.Generator, low: float, high: float, size: int | None = None) -> Floats:
    """Return an array of two to eight numbers, or of ``size``."""
    return rng.uniform(low, high, size or rng.integers(2, 9)).round(3)
