"""What a token calibrator aims at: its targets, and losses that take log-odds and give slopes."""

import numpy as np
from scipy.special import expit

from calib_helpers._validation import Floats
from calib_helpers.metrics import assign_bins

N_BINS = 15
SMALLEST_CLUSTER = 3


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
