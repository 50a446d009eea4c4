"""Temperature scaling for more than two classes."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from calib_helpers._validation import Floats, as_logits, several_classes, warn
from calib_helpers.scaling.base import Estimator, as_classes
from calib_helpers.scaling.newton import doubt_when_all_right, flattening_temperature, minimise


class SoftmaxTemperatureScaling(Estimator):
    """Map each row of logits to softmax(logits / T + b), with T and b chosen to minimise log loss.

    If you have probabilities, pass their logarithms. Built in lesson 17.

    Parameters
    ----------
    offsets : bool
        Fit an offset b for each class, for a model that favours some. Without them b is 0, and
        the top class never changes. With them and two classes, this is Platt scaling.

    Attributes
    ----------
    temperature_ : float
    offsets_ : ndarray
        b. The first is held at 0, since adding the same to all changes nothing.
    n_classes_ : int

    See Also
    --------
    TemperatureScaling : For one probability a row. Its T is not this one: it divides the logit
        of that probability, and this divides each class's.

    References
    ----------
    Guo, Pleiss, Sun and Weinberger (2017). On Calibration of Modern Neural Networks.
    arXiv:1706.04599.

    Examples
    --------
    >>> logits = np.log([[16, 1, 1]] * 6)
    >>> scaling = SoftmaxTemperatureScaling().fit(logits, [0, 0, 0, 0, 1, 2])
    >>> round(scaling.temperature_, 2)
    2.0
    >>> scaling.predict(logits[:1]).round(2).tolist()
    [[0.67, 0.17, 0.17]]
    """

    def __init__(self, *, offsets: bool = False) -> None:
        self.offsets = offsets

    def fit(self, logits: ArrayLike, y: ArrayLike) -> Self:
        """Learn from logits of shape (n_rows, n_classes) and each row's true column number.

        Log loss is lowest where the model expects, on average, the logit that the true class got,
        and with offsets, each class as often as it was true.
        """
        z = _as_table(logits)
        labels, self.n_classes_ = as_classes(y, z), z.shape[1]
        several_classes(labels, "y")
        if z.min() >= 0 and np.allclose(z.sum(axis=1), 1):
            warn("Every row sums to 1, as probabilities do. If so, pass their logarithms.")

        z = z - z.max(axis=1, keepdims=True)
        size = float(-z.min()) or 1.0
        z /= size
        true_logit = z[np.arange(len(z)), labels].mean()
        counts = np.bincount(labels, minlength=self.n_classes_)
        # A class that was never true is not impossible: it counts as half a row.
        shares = np.maximum(counts, 0.5) / np.maximum(counts, 0.5).sum()
        by_chance = z.mean(axis=0) @ shares if self.offsets else z.mean()
        if true_logit <= by_chance + 1e-9:
            self.temperature_ = flattening_temperature(size)
            self.offsets_ = np.log(shares / shares[0]) if self.offsets else np.zeros(len(shares))
            return self

        fitted_shares = shares if self.offsets else None
        slope, self.offsets_ = _best_fit(z, true_logit, fitted_shares)
        fixed = slope * z + self.offsets_
        if (fixed[np.arange(len(z)), labels] == fixed.max(axis=1)).all():
            doubt = doubt_when_all_right(len(z)) * len(shares) / (len(shares) - 1)
            true_logit += doubt * (by_chance - true_logit)
            slope, self.offsets_ = _best_fit(z, true_logit, fitted_shares)
        self.temperature_ = size / slope
        return self

    def predict(self, logits: ArrayLike) -> Floats:
        """Return each class's calibrated probability, in the shape of ``logits``."""
        self._require_fitted()
        z = _as_table(logits)
        if z.shape[1] != self.n_classes_:
            raise ValueError(
                f"This fit is for {self.n_classes_} classes, and logits has {z.shape[1]}."
            )
        p: Floats = softmax(z / self.temperature_ + self.offsets_, axis=1)
        return p


def _best_fit(z: Floats, true_logit: float, shares: Floats | None) -> tuple[float, Floats]:
    """Return the best slope and offsets. Without the classes' shares, the offsets stay 0."""
    n_rows, n_classes = z.shape
    observed = np.append(true_logit, np.zeros(n_classes) if shares is None else shares)
    is_free = np.array([True, False] + [shares is not None] * (n_classes - 1))

    def derivatives(weights: Floats) -> tuple[Floats, Floats]:
        p = softmax(weights[0] * z + weights[1:], axis=1)
        expected_logit, expected_shares = np.einsum("ij,ij->i", p, z), p.mean(axis=0)
        gradient = np.append(expected_logit.mean(), expected_shares) - observed
        surprise = z - expected_logit[:, np.newaxis]
        curvature = np.diag(np.append(np.vdot(p * surprise, surprise) / n_rows, expected_shares))
        curvature[0, 1:] = curvature[1:, 0] = np.einsum("ij,ij->j", p, surprise) / n_rows
        curvature[1:, 1:] -= p.T @ p / n_rows
        return gradient * is_free, curvature * np.outer(is_free, is_free)

    weights = minimise(derivatives, n_classes + 1) * is_free
    return float(weights[0]), weights[1:] + 0.0


def _as_table(logits: ArrayLike) -> Floats:
    z = as_logits(logits, "logits")
    if z.ndim != 2 or z.shape[1] < 2:
        raise ValueError(
            f"logits must have one column per class, but has shape {z.shape}. "
            "For a single P(yes) per row, use TemperatureScaling."
        )
    return z
