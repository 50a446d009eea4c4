"""Temperature scaling of a yes/no probability."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from calib_helpers._validation import Floats, warn
from calib_helpers.odds import sigmoid
from calib_helpers.scaling.base import YesNoCalibrator
from calib_helpers.scaling.logistic import fit_logistic


class TemperatureScaling(YesNoCalibrator):
    """Map each logit z to sigmoid(z / T), with one positive T chosen to minimise log loss.

    No probability crosses 0.5. If every answer is right, or the scores point the wrong way,
    no T is best; ``fit`` then warns and says what it did instead. Built in lesson 03.

    Parameters
    ----------
    scale : {"probability", "logit"}
        What ``fit`` and ``predict`` are given: P(yes), or its logit. Logits are not clipped.

    Attributes
    ----------
    temperature_ : float
        T. Above 1 it pulls probabilities toward 0.5, and below 1 it pushes them outward.

    See Also
    --------
    PlattScaling : Adds an offset, for a model that favours one answer.
    SoftmaxTemperatureScaling : The same for more than two classes.

    References
    ----------
    Guo, Pleiss, Sun and Weinberger (2017). On Calibration of Modern Neural Networks.
    arXiv:1706.04599.

    Examples
    --------
    >>> scaling = TemperatureScaling().fit([0.9, 0.9, 0.9, 0.9], [1, 1, 1, 0])
    >>> round(scaling.temperature_, 2)
    2.0
    >>> scaling.predict([0.1, 0.5, 0.9]).round(2).tolist()
    [0.25, 0.5, 0.75]
    """

    temperature_: float

    def fit(self, p: ArrayLike, y: ArrayLike) -> Self:
        """Find the T at which ``log_loss(y, sigmoid(z / T))`` is lowest, where z is ``logit(p)``.

        1 / T is the slope of a logistic regression with no offset.
        """
        z, y = self._logits_and_labels(p, y)
        size, toward_truth = float(np.abs(z).max()), z * (2 * y - 1)
        if toward_truth.sum() <= 1e-9 * size:
            self.temperature_ = flattening_temperature(size)
            return self
        if toward_truth.min() >= 0:
            y = y + doubt_when_all_right(len(y)) * (1 - 2 * y)
        (slope,) = fit_logistic(z[np.newaxis] / size, y)
        self.temperature_ = size / float(slope)
        return self

    def predict(self, p: ArrayLike) -> Floats:
        """Return the calibrated P(yes) for each score."""
        self._require_fitted()
        z = self._logits(p)
        calibrated = sigmoid(z / self.temperature_)
        # Rounding must not pull the faintest of yeses down to exactly 0.5, which is a no.
        return np.asarray(np.maximum(calibrated, (z > 0) * np.nextafter(0.5, 1)))[()]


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
