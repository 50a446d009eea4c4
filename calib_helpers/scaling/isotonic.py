"""Isotonic regression of a yes/no probability."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from calib_helpers._validation import Floats, warn
from calib_helpers.scaling.base import YesNoCalibrator


class IsotonicScaling(YesNoCalibrator):
    """Fit the best curve that never goes down, with scikit-learn's isotonic regression.

    On the fitted scores it is a staircase. Between two steps it follows a straight ramp, on the
    logit scale, and scores past the last step get that step's value. No step comes nearer than
    1 / (n + 2) to 0 or 1, since n labels cannot show more. Built in lesson 04.

    Parameters
    ----------
    scale : {"probability", "logit"}
        What ``fit`` and ``predict`` are given: P(yes), or its logit. Logits are not clipped.

    Attributes
    ----------
    logits_, probabilities_ : ndarray
        The corners, where steps and ramps meet.

    See Also
    --------
    PlattScaling : Two numbers in place of a curve, which takes far fewer labels.

    References
    ----------
    Zadrozny and Elkan (2002). Transforming Classifier Scores into Accurate Multiclass
    Probability Estimates.

    Examples
    --------
    >>> p = [0.6, 0.7, 0.8, 0.9]
    >>> IsotonicScaling().fit(p, [0, 1, 0, 1]).predict(p).round(2).tolist()
    [0.17, 0.5, 0.5, 0.83]
    """

    logits_: Floats
    probabilities_: Floats

    def fit(self, p: ArrayLike, y: ArrayLike) -> Self:
        """Sort the labels by score, and pool neighbours until their means never step down."""
        from sklearn.isotonic import IsotonicRegression  # slow to import, so only when needed

        z, y = self._logits_and_labels(p, y)
        staircase, doubt = IsotonicRegression().fit(z, y), 1 / (len(y) + 2)
        self.logits_, steps = staircase.X_thresholds_, staircase.y_thresholds_
        self.probabilities_ = np.clip(steps, doubt, 1 - doubt)
        if np.ptp(steps) == 0:
            warn("The scores point the wrong way, or nowhere: the staircase has a single step.")
        elif np.isin(steps, (0, 1)).all():
            warn("The data are separable, so the staircase is one leap. Use more labels.")
        return self

    def predict(self, p: ArrayLike) -> Floats:
        """Return the calibrated P(yes) for each score."""
        self._require_fitted()
        return np.interp(self._logits(p), self.logits_, self.probabilities_)
