"""What token calibrators are made of: models that give log-odds, losses on those, and targets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from calib_helpers._validation import Floats
from calib_helpers.metrics import assign_bins
from calib_helpers.tokens.compact import CENTRE, HALF_WIDTH, Rescaler

NEUTRAL = float(np.arctanh(-CENTRE / HALF_WIDTH))  # added, so that weights of 0 give T = 1
CONSTANT = np.ones((1, 1))  # the features of a temperature that is the same at every step
NO_FEATURES = np.ones((0, 1))  # and of one that stays at 1
N_BINS = 15
SMALLEST_CLUSTER = 3


class Model(NamedTuple):
    """``at(weights)`` gives the log-odds, and a row of their slopes for each of its weights."""

    size: int
    at: Callable[[Floats], tuple[Floats, Floats]]


def log_beta(weights: Floats, features: Floats) -> tuple[Floats, Floats]:
    """Squash a linear function into the record's range of log(1/T); return its slope too."""
    squashed = np.tanh(NEUTRAL + weights @ features)
    return CENTRE + HALF_WIDTH * squashed, HALF_WIDTH * (1 - squashed**2)


def linear(features: Floats) -> Model:
    """Log-odds that are linear in fixed features: Platt scaling, and the text classifier."""
    return Model(len(features), lambda weights: (weights @ features, features))


def temperatures(rescaler: Rescaler, features: Floats, xi_features: Floats = NO_FEATURES) -> Model:
    """One temperature for all logits, and another for the selected columns."""

    def at(weights: Floats) -> tuple[Floats, Floats]:
        base, base_link = log_beta(weights[: len(features)], features)
        xi, xi_link = log_beta(weights[len(features) :], xi_features)
        log_odds, by_base, by_xi = rescaler(base, xi)
        slopes = [features * (by_base * base_link), xi_features * (by_xi * xi_link)]
        return log_odds, np.vstack(slopes)

    return Model(len(features) + len(xi_features), at)


def then_platt(first: Model, is_selected: Floats) -> Model:
    """Temperatures, and then sigmoid(a · p + b) on the selected tokens' confidences."""

    def at(weights: Floats) -> tuple[Floats, Floats]:
        log_odds, slopes = first.at(weights[:-2])
        p, (a, b) = expit(log_odds), weights[-2:]
        passed_on = slopes * np.where(is_selected, a * p * (1 - p), 1)
        slopes = np.vstack([passed_on, is_selected * p, is_selected])
        return np.where(is_selected, a * p + b, log_odds), slopes

    return Model(first.size + 2, at)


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
