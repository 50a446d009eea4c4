"""A vocabulary's logits in about a hundred numbers a step, good for any allowed temperature.

The chosen token and the *candidate* tokens keep their logits. All the rest matter only through
their log-partition, log Σ exp(β·logit) with β = 1/T, which is a smooth function of log β and is
kept as a Chebyshev series. :func:`compress` makes the record, and :class:`Rescaler` reads it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.special import expit

from calib_helpers._validation import Floats, Integers

T_RANGE = (0.25, 20.0)
N_NODES = 48
CENTRE, HALF_WIDTH = -np.log(T_RANGE).mean(), np.ptp(np.log(T_RANGE)) / 2  # of log β
ABSENT = -1e6  # a logit with no mass at any temperature; -inf would put NaN into the slopes


@dataclass(frozen=True)
class CompactLogits:
    """One row per generated token."""

    chosen: Floats  # the logit of the token that was written
    candidates: Floats  # one column per candidate token
    rest_max: Floats  # the largest logit that is neither the chosen token's nor a candidate's
    rest_series: Floats  # the series of log Σ exp(β·(logit - rest_max)) over those

    def take(self, steps: Integers) -> "CompactLogits":
        """Return these rows."""
        return CompactLogits(*(field[steps] for field in vars(self).values()))


class RestPartition:
    """The log-partition of the tokens that have no column, as a function of log β."""

    def __init__(self, logits: CompactLogits) -> None:
        self._max = logits.rest_max
        self._series = np.ascontiguousarray(logits.rest_series.T)
        derivative = chebyshev.chebder(np.eye(len(self._series)), scl=1 / HALF_WIDTH)
        self._slope_series = derivative.astype(self._series.dtype) @ self._series

    def __call__(self, log_beta: Floats) -> tuple[Floats, Floats]:
        """Return the value and its slope in log β, at one β or at one β a step."""
        x = (log_beta - CENTRE) / HALF_WIDTH
        if not np.all(np.abs(x) <= 1 + 1e-9):
            raise ValueError(
                f"The record holds temperatures from {T_RANGE[0]} to {T_RANGE[1]:g} only."
            )
        terms = chebyshev.chebvander(x.astype(self._series.dtype), len(self._series) - 1).T
        value = np.einsum("ij,ij->j", self._series, terms)
        slope = np.einsum("ij,ij->j", self._slope_series, terms[:-1])
        top = np.exp(log_beta) * self._max
        return top + value, top + slope


def compress(logits: Floats, chosen: Integers, candidates: Integers) -> CompactLogits:
    """Reduce full logits, one row a step, given the written tokens' and the candidates' ids."""
    steps = np.arange(len(logits))
    rest = logits.copy()
    rest[:, candidates] = rest[steps, chosen] = -np.inf
    rest_max = rest.max(axis=1)
    rest -= rest_max[:, None]
    nodes = chebyshev.chebpts1(N_NODES)
    betas = np.exp(CENTRE + HALF_WIDTH * nodes).tolist()
    # A row at a time, since a row fits in the processor's cache.
    sums = np.array([[np.exp(beta * row).sum() for beta in betas] for row in rest], dtype=float)
    series = chebyshev.chebfit(nodes, np.log(sums).T, N_NODES - 1).T
    return CompactLogits(logits[steps, chosen], logits[:, candidates], rest_max, series)


class ColumnPartition:
    """The log-partition of some columns, as a function of log β."""

    def __init__(self, logits: Floats) -> None:
        self._max = logits.max(axis=1, initial=ABSENT)
        self._gaps = np.ascontiguousarray(logits.T - self._max)

    def __call__(self, log_beta: Floats) -> tuple[Floats, Floats]:
        """Return the value and its slope in log β, at one β or at one β a step."""
        beta = np.exp(log_beta)
        weights = self._gaps * beta.astype(self._gaps.dtype)
        # Below e^-60 nothing is added to a sum of at least 1, and tiny floats are slow.
        np.exp(np.maximum(weights, -60, out=weights), out=weights)
        total = np.maximum(weights.sum(axis=0), 1)
        mean_gap = np.einsum("ij,ij->j", weights, self._gaps) / total
        return beta * self._max + np.log(total), beta * (self._max + mean_gap)


class Rescaler:
    """Splits the written token's rivals into the selected columns and all others."""

    def __init__(
        self, logits: CompactLogits, own_column: Integers, selected: NDArray[np.bool_]
    ) -> None:
        is_own = own_column[:, None] == np.arange(len(selected))
        rivals = np.where(is_own, ABSENT, logits.candidates)
        self._chosen, self._chosen_is_selected = logits.chosen, is_own[:, selected].any(axis=1)
        self._rest = RestPartition(logits)
        self._plain, self._selected = (ColumnPartition(rivals[:, c]) for c in (~selected, selected))

    def __call__(self, log_beta: Floats, log_beta_xi: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the log-odds of the written token, and their slopes in each argument.

        Every logit is multiplied by β, and the selected columns by β_ξ as well.
        """
        rest, rest_slope = self._rest(log_beta)
        plain, plain_slope = self._plain(log_beta)
        selected, selected_slope = self._selected(log_beta + log_beta_xi)
        own = self._chosen * np.exp(log_beta + self._chosen_is_selected * log_beta_xi)
        top = np.maximum(np.maximum(rest, plain), selected)
        shares = np.exp(np.maximum(np.stack([rest, plain, selected]) - top, -60))
        total = shares.sum(axis=0)
        pulls = shares / total * np.stack([rest_slope, plain_slope, selected_slope])
        log_odds = own - top - np.log(total)
        return log_odds, own - pulls.sum(axis=0), own * self._chosen_is_selected - pulls[2]

    def confidence(self, log_beta: Floats, log_beta_xi: Floats) -> Floats:
        """Return the written token's probability."""
        p: Floats = expit(self(log_beta, log_beta_xi)[0])
        return p
