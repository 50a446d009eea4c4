"""The parts that token calibrators are made of, as functions of one vector of parameters.

Each model returns the log-odds of every calibrated confidence, and a function that carries a
loss's slopes back to the parameters.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from calib_helpers._validation import Floats
from calib_helpers.tokens.compact import CENTRE, HALF_WIDTH, Rescaler

Backward = Callable[[Floats], Floats]  # from a loss's slope in the log-odds to its gradient
NEUTRAL = float(np.arctanh(-CENTRE / HALF_WIDTH))  # the parameter that gives T = 1
CONSTANT = np.ones((1, 1))  # the features of a temperature that is the same at every step


def log_beta(weights: Floats, features: Floats) -> tuple[Floats, Floats]:
    """Squash a linear function into the record's range of log(1/T); return its slope too."""
    squashed = np.tanh(weights @ features)
    return CENTRE + HALF_WIDTH * squashed, HALF_WIDTH * (1 - squashed**2)


def neutral(features: Floats) -> Floats:
    """Return the weights that give T = 1 everywhere. The first feature is the constant 1."""
    return np.append(NEUTRAL, np.zeros(len(features) - 1))


def _gather(features: Floats, slopes: Floats) -> Floats:
    return np.atleast_1d(slopes.sum()) if features is CONSTANT else features @ slopes


@dataclass
class Linear:
    """Log-odds that are linear in fixed features: Platt scaling, and the text classifier."""

    features: Floats

    def start(self) -> Floats:
        return np.zeros(len(self.features))

    def __call__(self, weights: Floats) -> tuple[Floats, Backward]:
        return weights @ self.features, lambda slopes: self.features @ slopes


@dataclass
class Temperatures:
    """One temperature for all logits and, with ``xi_features``, another for selected columns."""

    rescaler: Rescaler
    features: Floats
    xi_features: Floats | None = None

    def start(self) -> Floats:
        both = [self.features] if self.xi_features is None else [self.features, self.xi_features]
        return np.concatenate([neutral(features) for features in both])

    def __call__(self, weights: Floats) -> tuple[Floats, Backward]:
        base, base_link = log_beta(weights[: len(self.features)], self.features)
        xi, xi_link = np.zeros(1), np.zeros(1)
        if self.xi_features is not None:
            xi, xi_link = log_beta(weights[len(self.features) :], self.xi_features)
        log_odds, by_base, by_xi = self.rescaler(base, xi)

        def backward(slopes: Floats) -> Floats:
            gradient = _gather(self.features, slopes * by_base * base_link)
            if self.xi_features is None:
                return gradient
            return np.append(gradient, _gather(self.xi_features, slopes * by_xi * xi_link))

        return log_odds, backward


@dataclass
class ThenPlatt:
    """Temperatures, and then sigmoid(a · p + b) on the selected tokens' confidences."""

    first: Temperatures
    is_selected: Floats

    def start(self) -> Floats:
        return np.append(self.first.start(), [0, 0])

    def __call__(self, weights: Floats) -> tuple[Floats, Backward]:
        log_odds, first_backward = self.first(weights[:-2])
        p, (a, b) = expit(log_odds), weights[-2:]

        def backward(slopes: Floats) -> Floats:
            passed_on = slopes * np.where(self.is_selected, a * p * (1 - p), 1)
            own = slopes * self.is_selected
            return np.append(first_backward(passed_on), [own @ p, own.sum()])

        return np.where(self.is_selected, a * p + b, log_odds), backward


Model = Linear | Temperatures | ThenPlatt
