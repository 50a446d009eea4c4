"""Compare a learner's answer with the right one, and with the usual slips."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

NOT_ATTEMPTED = "Not attempted yet. Replace the ... with your answer and run the cell again."
RIGHT = "Right!"
NOT_YET = "Not yet."
LIKELY_SLIP = "Not yet. A likely slip:"


@dataclass(frozen=True)
class Exercise:
    """The right answer and the usual wrong ones, each computed rather than stored.

    With ``cases``, the learner writes a function, which is tried on each tuple of arguments.
    Without, the learner gives a value, and ``right`` and the slips take no arguments.
    """

    right: Callable[..., Any]
    slips: dict[str, Callable[..., Any]]
    hint: str
    cases: tuple[tuple[Any, ...], ...] = ()
    tolerance: float = 1e-3

    def mark(self, answer: Any) -> str:
        """Return the feedback on an answer."""
        if answer is None or answer is ...:
            return NOT_ATTEMPTED
        results = [answer]
        if self.cases:
            if not callable(answer):
                return f"{NOT_YET} Pass the function itself, without calling it."
            try:
                results = self._results(answer)
            except Exception as error:  # whatever the learner's code raises is feedback
                return f"{NOT_YET} Your function raised {type(error).__name__}: {error}"
        if all(result is ... for result in results):
            return NOT_ATTEMPTED
        if any(result is None for result in results):
            return f"{NOT_YET} Your function returned nothing. Is a `return` missing?"

        expected = self._results(self.right)
        if self._agree(results, expected):
            return RIGHT
        for message, slip in self.slips.items():
            if self._agree(results, self._results(slip)):
                return f"{LIKELY_SLIP} {message}"
        return f"{NOT_YET} {self._first_difference(results, expected)}{self.hint}"

    def _results(self, function: Callable[..., Any]) -> list[Any]:
        # Copied, since a learner's function may well change its arguments in place.
        return [function(*copy.deepcopy(case)) for case in self.cases or [()]]

    def _agree(self, results: list[Any], expected: list[Any]) -> bool:
        try:
            return all(
                np.shape(got) == np.shape(want)
                and np.allclose(np.asarray(got, dtype=float), want, rtol=0, atol=self.tolerance)
                for got, want in zip(results, expected, strict=True)
            )
        except (TypeError, ValueError):
            return False

    def _first_difference(self, results: list[Any], expected: list[Any]) -> str:
        for case, got, want in zip(self.cases, results, expected, strict=False):
            if not self._agree([got], [want]):
                with np.printoptions(precision=3, threshold=12):
                    given = ", ".join(str(argument) for argument in case)
                    return f"Given {given}, you return {got}; expected {np.round(want, 3)}. "
        return ""
