"""Minimise log loss over a few weights, and what to do where it has no minimum."""

from collections.abc import Callable

import numpy as np

from calib_helpers._validation import Floats, warn

MAX_STEPS, MAX_HALVINGS = 200, 30
# In log loss per row. One more step follows, and each Newton step squares the error.
TOLERANCE = 1e-10


def minimise(derivatives: Callable[[Floats], tuple[Floats, Floats]], n_weights: int) -> Floats:
    """Return the best weights by Newton's method, given the mean loss's gradient and curvature."""
    weights = np.zeros(n_weights)
    gradient, curvature = derivatives(weights)
    for _ in range(MAX_STEPS):
        inverse_curvature = np.linalg.pinv(curvature)
        step = inverse_curvature @ gradient
        if (promised_gain := gradient @ step) < TOLERANCE:
            return np.asarray(weights - step)
        for _ in range(MAX_HALVINGS):
            gradient, curvature = derivatives(weights - step)
            if gradient @ inverse_curvature @ gradient < promised_gain:
                break
            step /= 2  # it overshot
        weights -= step
    warn(f"The fit had not converged after {MAX_STEPS} steps.")
    return weights


def fit_logistic(features: Floats, targets: Floats) -> Floats:
    """Return the weights for which sigmoid(weights @ features) has the lowest log loss.

    ``features`` has one row per weight, each of about unit size, and one column per case.
    """
    observed, n_rows = features @ (2 * targets - 1), len(targets)

    def derivatives(weights: Floats) -> tuple[Floats, Floats]:
        # s is 2 * sigmoid - 1, since NumPy computes tanh much faster than sigmoid.
        s = np.tanh(np.dot(weights / 2, features)) if weights.any() else np.zeros(n_rows)
        gradient, curvature = features @ s - observed, (features * (1 - s * s)) @ features.T / 2
        return gradient / n_rows, curvature / n_rows

    return minimise(derivatives, len(features))


def flattening_temperature(size: float) -> float:
    """Warn that the best T is infinite, and return one that flattens logits of this size."""
    warn(
        "The scores point the wrong way, or nowhere, so no positive temperature is best. "
        "A very large one is used, which flattens the probabilities and changes no answer. "
        "Check that the labels are not reversed."
    )
    return 1000 * max(size, 1.0)


def doubt_when_all_right(n_rows: int) -> float:
    """Warn that the best T is 0, and return the error rate to assume: Laplace's rule."""
    warn(
        "Every answer is right (the data are separable), so log loss has no finite optimum. "
        f"The fit assumes one error in {n_rows + 2} instead. Use more labels, or harder ones."
    )
    return 1 / (n_rows + 2)
