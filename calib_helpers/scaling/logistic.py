"""Minimise log loss over a few weights, by Newton's method."""

import numpy as np

from calib_helpers._validation import Floats, warn

MAX_STEPS, MAX_HALVINGS = 200, 30
# In log loss per row. One more step follows, and each Newton step squares the error.
TOLERANCE = 1e-10


def fit_logistic(features: Floats, targets: Floats) -> Floats:
    """Return the weights for which sigmoid(weights @ features) has the lowest log loss.

    ``features`` has one row per weight, each of about unit size, and one column per case.
    """
    # With s = tanh(u / 2) = 2 * sigmoid(u) - 1; NumPy computes tanh much faster than sigmoid.
    observed = features @ (2 * targets - 1)
    weights, s, gradient = np.zeros(len(features)), np.zeros(len(targets)), -observed
    for _ in range(MAX_STEPS):
        inverse_curvature = np.linalg.pinv((features * (1 - s * s)) @ features.T / 2)
        step = inverse_curvature @ gradient
        promised_gain = gradient @ step
        if promised_gain < TOLERANCE * len(targets):
            return np.asarray(weights - step)
        for _ in range(MAX_HALVINGS):
            s = np.tanh(np.dot((weights - step) / 2, features))
            gradient = features @ s - observed
            if gradient @ inverse_curvature @ gradient < promised_gain:
                break
            step /= 2  # it overshot
        weights -= step
    warn(f"The fit had not converged after {MAX_STEPS} steps.")
    return weights
