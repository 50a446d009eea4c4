"""What token calibrators are made of: models, losses and targets.

A model takes one vector of parameters. It returns the log-odds of every calibrated confidence, and
a function that carries a loss's slopes back to the parameters. A loss takes those log-odds.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from calib_helpers._validation import Floats
from calib_helpers.metrics import assign_bins
from calib_helpers.tokens.compact import CENTRE, HALF_WIDTH, Rescaler

Backward = Callable[[Floats], Floats]  # from a loss's slope in the log-odds to its gradient
NEUTRAL = float(np.arctanh(-CENTRE / HALF_WIDTH))  # the parameter that gives T = 1
CONSTANT = np.ones((1, 1))  # the features of a temperature that is the same at every step
N_BINS = 15
SMALLEST_CLUSTER = 3


def log_beta(weights: Floats, features: Floats) -> tuple[Floats, Floats]:
    """Squash a linear function into the record's range of log(1/T); return its slope too."""
    squashed = np.tanh(weights @ features)
    return CENTRE + HALF_WIDTH * squashed, HALF_WIDTH * (1 - squashed**2)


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
        """Return the weights that give T = 1 everywhere. The first feature is the constant 1."""
        both = [self.features] if self.xi_features is None else [self.features, self.xi_features]
        return np.concatenate([np.append(NEUTRAL, np.zeros(len(each) - 1)) for each in both])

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


def cross_entropy(log_odds: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
    """Log loss. Here and below, the weights add up to 1."""
    softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
    return float(weights @ (softplus - targets * log_odds)), weights * (expit(log_odds) - targets)


def squared_error(log_odds: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
    """The Brier score."""
    p = expit(log_odds)
    return float(weights @ (p - targets) ** 2), 2 * weights * (p - targets) * p * (1 - p)


def squared_ece(log_odds: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
    """The ECE with each bin's gap squared. It jumps when a token changes bin; the slope does not
    see that, so a fit can stop short of the lowest value."""
    p = expit(log_odds)
    bins = assign_bins(p, N_BINS, "uniform")
    mass = np.bincount(bins, weights)
    gap = np.bincount(bins, weights * (p - targets)) / np.where(mass > 0, mass, 1)
    return float(mass @ gap**2), 2 * weights * gap[bins] * p * (1 - p)


LOSSES = {
    "cross_entropy": cross_entropy,
    "squared_error": squared_error,
    "weighted_cross_entropy": cross_entropy,
    "weighted_squared_error": squared_error,
    "squared_ece": squared_ece,
}


def response_weights(loss: str, labels: Floats) -> Floats:
    """A weighted loss counts wrong responses by the accuracy, and right ones by the rest."""
    if not loss.startswith("weighted"):
        return np.ones(len(labels))
    return np.asarray(np.where(labels == 1, 1 - labels.mean(), labels.mean()))


def cluster_targets(embeddings: Floats, labels: Floats) -> Floats:
    """APRICOT (Ulmer et al. 2024): each response's cluster's accuracy, or in none, its label."""
    from sklearn.cluster import HDBSCAN  # slow to import, so only when needed
    from sklearn.preprocessing import scale

    if len(labels) < SMALLEST_CLUSTER:
        return labels
    finder = HDBSCAN(min_cluster_size=SMALLEST_CLUSTER, min_samples=1, copy=True)
    clusters = finder.fit_predict(scale(embeddings)) + 1  # noise becomes 0
    accuracy = np.bincount(clusters, labels) / np.maximum(np.bincount(clusters), 1)
    return np.where(clusters > 0, accuracy[clusters], labels)
