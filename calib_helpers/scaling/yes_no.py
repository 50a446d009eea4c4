"""Three calibrators of one yes/no probability: temperature, Platt and isotonic."""

from collections.abc import Callable
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calib_helpers._validation import (
    Floats,
    as_logits,
    as_numbers,
    as_probabilities,
    as_vector,
    choose,
    labelled_scores,
    several_classes,
    warn,
)
from calib_helpers.odds import CLIP, logit_limit, sigmoid
from calib_helpers.scaling.base import Estimator
from calib_helpers.scaling.newton import doubt_when_all_right, fit_logistic, flattening_temperature

Scale = Literal["probability", "logit"]


class YesNoCalibrator(Estimator):
    """One score in, one P(yes) out. Probabilities become logits no larger than ``logit_limit_``."""

    fit: Callable[..., Self]

    def __init__(self, *, scale: Scale = "probability") -> None:
        self.scale = scale

    def _logits_and_labels(self, p: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """Check the arguments of ``fit``, and settle how a 0 or a 1 is read."""
        choose("scale", self.scale, ("probability", "logit"))
        labels, scores = labelled_scores(y, p, "y", "p")
        if self.scale == "probability":
            z = special.logit(as_probabilities(scores, "p"))
            # Without a 0 or a 1 among them there is no sign of rounding, and no cause to clip more.
            least = 0 if np.isinf(z).any() else -special.logit(CLIP)
            self.logit_limit_ = max(logit_limit(z), least)
        z = self._logits(scores)
        several_classes(labels, "y", "Fitting needs both yeses and noes.")
        return z, labels

    def _logits(self, p: ArrayLike) -> Floats:
        scores = as_vector(as_numbers(p, "p"))
        if self.scale == "logit":
            return as_logits(scores, "p")
        if np.ndim(scores) > 1:
            raise ValueError(f"p must hold one P(yes) per row, but has shape {np.shape(scores)}.")
        z: Floats = special.logit(as_probabilities(scores, "p"))
        return z.clip(-self.logit_limit_, self.logit_limit_)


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
        if smoothing:  # Platt's targets: (N+ + 1) / (N+ + 2) for a yes, and 1 / (N- + 2) for a no
            n_yes = y.sum()
            y = np.where(y == 1, (n_yes + 1) / (n_yes + 2), 1 / (len(y) - n_yes + 2))
        weight, offset = fit_logistic(features, y)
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

    def fit(self, p: ArrayLike, y: ArrayLike) -> Self:
        """Sort the labels by score, and pool neighbours until their means never step down."""
        from sklearn.isotonic import IsotonicRegression  # slow to import, so only when needed

        z, y = self._logits_and_labels(p, y)
        staircase, doubt = IsotonicRegression().fit(z, y), 1 / (len(y) + 2)
        self.logits_: Floats = staircase.X_thresholds_
        self.probabilities_: Floats = np.clip(steps := staircase.y_thresholds_, doubt, 1 - doubt)
        if np.ptp(steps) == 0:
            warn("The scores point the wrong way, or nowhere: the staircase has a single step.")
        elif np.isin(steps, (0, 1)).all():
            warn("The data are separable, so the staircase is one leap. Use more labels.")
        return self

    def predict(self, p: ArrayLike) -> Floats:
        """Return the calibrated P(yes) for each score."""
        self._require_fitted()
        return np.interp(self._logits(p), self.logits_, self.probabilities_)
