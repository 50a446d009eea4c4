"""What a model said and what was true: the one value between a user's file and a decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from calib_helpers._validation import Floats, Integers
from calib_helpers.readers.reading import Reading

BLANK = -1  # in place of an answer that was not given, or of a true option that is not known
NO_YES = ("no", "yes")


@dataclass(frozen=True, eq=False)
class Answers:
    """Each row's answer, the model's belief and the truth, with how the rows were read.

    Attributes
    ----------
    event : {"yes", "right"}
        Whether ``p`` is P(yes), or the confidence in the model's answer.
    p, z : array
        That probability, and its logit, which is not clipped.
    answer : array
        The place of the model's answer in ``options``, or ``BLANK``.
    options : tuple of str
        No and yes; or the options; or the different answers, if the file names them.
    log_p : array or None
        With a probability for each option, their logs. NaN is an option that was not listed.
    label : array
        1 where the event came true, 0 where it did not, and NaN where that is not known.
    truth : array
        The place of the true option in ``log_p``, or ``BLANK``.
    kind, scenario : array
        The place of each row's kind in ``kinds``, if there are any, and its scenario's number.
    """

    event: str
    p: Floats
    z: Floats
    answer: Integers
    options: tuple[str, ...]
    log_p: Floats | None
    label: Floats
    truth: Integers
    kind: Integers
    scenario: Integers
    kinds: tuple[str, ...] = ()
    reading: Reading | None = None
    n_skipped: int = 0
    account: str = ""
    note: str = ""

    @classmethod
    def of(cls, event: str, p: Floats, z: Floats, answer: Integers, options: Any) -> "Answers":
        """Start from what was said, with no truths or kinds, and each row its own scenario."""
        n = len(z)
        unknown = np.full(n, np.nan), np.full(n, BLANK), np.zeros(n, np.intp), np.arange(n)
        return cls(event, p, z, answer, tuple(options), None, *unknown)

    @classmethod
    def of_yes_no(cls, z: Floats, answer: Integers) -> "Answers":
        """Start from the logits of P(yes). An answer is 1, 0 or ``BLANK``."""
        return cls.of("yes", special.expit(z), z, answer, NO_YES)

    @classmethod
    def of_options(cls, options: Sequence[str], logs: Floats, answer: Integers | None) -> "Answers":
        """Start from the options' logits, with NaN for an option that was not listed."""
        listed = np.where(np.isnan(logs), -np.inf, logs)
        likeliest = listed.argmax(axis=1)
        answer = likeliest if answer is None else answer
        is_own = np.where(answer == BLANK, likeliest, answer)[:, None] == np.arange(len(options))
        with np.errstate(divide="ignore", invalid="ignore"):
            z = listed[is_own] - special.logsumexp(np.where(is_own, -np.inf, listed), axis=1)
            log_p = logs - special.logsumexp(listed, axis=1, keepdims=True)
        return replace(cls.of("right", special.expit(z), z, answer, options), log_p=log_p)

    def __len__(self) -> int:
        return len(self.p)

    def __getitem__(self, rows: NDArray[Any]) -> "Answers":
        """Return some of the rows, with their kinds and scenarios numbered from 0 again."""
        taken = {name: x[rows] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        kinds = tuple(compress(self.kinds, np.bincount(taken["kind"])))
        for name in ("kind", "scenario"):
            taken[name] = (np.cumsum(np.bincount(taken[name]) > 0) - 1)[taken[name]]
        return replace(self, kinds=kinds, **taken)

    @property
    def shared_scenario(self) -> Integers | None:
        """The scenarios, or None if no two rows share one."""
        return self.scenario if self.scenario.max() + 1 < len(self) else None

    @property
    def has_answer(self) -> NDArray[np.bool_]:
        """Whether the model gave an answer."""
        return np.asarray(self.answer != BLANK)

    @property
    def has_label(self) -> NDArray[np.bool_]:
        """Whether the truth is known."""
        return ~np.isnan(self.label)

    @property
    def confidence(self) -> Floats:
        """The model's belief in its own answer, which may be under a half."""
        return self.for_own_answer(self.p)

    @property
    def right(self) -> Floats:
        """1 where the model's answer was right, 0 where it was wrong, and NaN if unknown."""
        return np.where(self.has_label, self.for_own_answer(self.label), np.nan)

    def for_own_answer(self, p: Floats) -> Floats:
        """Turn the chance of the event into that of the model's answer. A blank has none."""
        is_no = (self.answer == 0) & (self.event == "yes")
        return np.where(self.has_answer, np.where(is_no, 1 - p, p), 0.0)
