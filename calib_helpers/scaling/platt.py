"""Platt scaling of a yes/no probability."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from calib_helpers._validation import Floats, warn
from calib_helpers.odds import sigmoid
from calib_helpers.scaling.base import Scale, YesNoCalibrator
from calib_helpers.scaling.logistic import fit_logistic


class PlattScaling(YesNoCalibrator):
    """Map each logit z to sigmoid(a * z + b), with a and b chosen to minimise log loss.

    The offset b can move probabilities across 0.5, so it can change accuracy. Built in lesson 04.

    Parameters
    ----------
    smoothing : bool
        Fit to Platt's targets, which lie just short of 0 and 1, in place of the labels.
        Separable data have no finite optimum without them, so there ``fit`` warns and smooths.
    scale : {"probability", "logit"}
        What ``fit`` and ``predict`` are given: P(yes), or its logit. Logits are not clipped.

    Attributes
    ----------
    slope_ : float
        a, which plays the part of 1 / T. ``fit`` warns if it is negative.
    intercept_ : float
        b, the offset.

    See Also
    --------
    TemperatureScaling : No offset, so it changes no answer.
    IsotonicScaling : Any rising curve, for thousands of labels.
    sklearn.calibration.CalibratedClassifierCV : Its sigmoid method is this, with smoothing.

    References
    ----------
    Platt (1999). Probabilistic Outputs for Support Vector Machines and Comparisons to
    Regularized Likelihood Methods.

    Examples
    --------
    >>> p = [0.5, 0.5, 0.5, 0.5, 0.9, 0.9]
    >>> scaling = PlattScaling().fit(p, [0, 0, 0, 1, 0, 1])
    >>> round(scaling.slope_, 2), round(scaling.intercept_, 2)
    (0.5, -1.1)
    """

    slope_: float
    intercept_: float

    def __init__(self, *, smoothing: bool = False, scale: Scale = "probability") -> None:
        super().__init__(scale=scale)
        self.smoothing = smoothing

    def fit(self, p: ArrayLike, y: ArrayLike) -> Self:
        """Find the a and b at which ``log_loss(y, sigmoid(a * z + b))`` is lowest.

        That is a logistic regression of the labels on z, which is ``logit(p)``.
        """
        z, y = self._logits_and_labels(p, y)
        smoothing = self.smoothing
        lowest, highest = float(z.min()), float(z.max())
        if lowest == highest:
            warn("Every score is the same, so only the offset can be fitted; the slope is 0.")
        elif not smoothing and _separable(z, y):
            warn(
                "One threshold splits the yeses from the noes (the data are separable), so log "
                "loss has no finite optimum. Platt's smoothed targets are used instead."
            )
            smoothing = True
        # The solver wants scores of about unit size, so they are rescaled, and the fit scaled back.
        centre, size = float(np.clip(z.mean(), lowest, highest)), (highest - lowest) or 1.0
        features = np.stack([(z - centre) / size, np.ones_like(z)])
        weight, offset = fit_logistic(features, _smoothed_targets(y) if smoothing else y)
        self.slope_ = float(weight) / size
        self.intercept_ = float(offset) - self.slope_ * centre
        if self.slope_ < 0:
            warn(
                "The slope is negative: the scores point the wrong way, and this fit reverses "
                "their order. The labels may be reversed, or the scores may carry no signal."
            )
        return self

    def predict(self, p: ArrayLike) -> Floats:
        """Return the calibrated P(yes) for each score."""
        self._require_fitted()
        return sigmoid(self.slope_ * self._logits(p) + self.intercept_)


def _separable(z: Floats, y: Floats) -> bool:
    yes, no = z.compress(y == 1), z.compress(y == 0)
    return bool(no.max() <= yes.min() or yes.max() <= no.min())


def _smoothed_targets(y: Floats) -> Floats:
    """Return Platt's targets: (N+ + 1) / (N+ + 2) for a yes, and 1 / (N- + 2) for a no."""
    n_yes = y.sum()
    for_yes, for_no = (n_yes + 1) / (n_yes + 2), 1 / (len(y) - n_yes + 2)
    return np.asarray(for_no + (for_yes - for_no) * y)
