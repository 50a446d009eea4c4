"""Measure and repair the calibration of yes/no probabilities.

Everything here takes arrays and returns numbers. Recordings, figures, tables and sliders are
in ``calib_helpers.datasets``, ``.plots``, ``.display`` and ``.widgets``.
"""

from calib_helpers._validation import CalibrationWarning
from calib_helpers.decisions import abstention_band, cost_threshold, decision_cost, shift_base_rate
from calib_helpers.guarantee import precision_threshold
from calib_helpers.metrics import accuracy, brier, ece, log_loss, reliability_curve, top_label
from calib_helpers.odds import logit, p_yes, sigmoid
from calib_helpers.resampling import ece_noise_floor, paired_bootstrap
from calib_helpers.scaling.per_kind import PerKindScaling
from calib_helpers.scaling.softmax import SoftmaxTemperatureScaling
from calib_helpers.scaling.yes_no import IsotonicScaling, PlattScaling, TemperatureScaling

__all__ = [
    "CalibrationWarning",
    "IsotonicScaling",
    "PerKindScaling",
    "PlattScaling",
    "SoftmaxTemperatureScaling",
    "TemperatureScaling",
    "abstention_band",
    "accuracy",
    "brier",
    "cost_threshold",
    "decision_cost",
    "ece",
    "ece_noise_floor",
    "log_loss",
    "logit",
    "p_yes",
    "paired_bootstrap",
    "precision_threshold",
    "reliability_curve",
    "shift_base_rate",
    "sigmoid",
    "top_label",
]
