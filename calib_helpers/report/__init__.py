"""From your own model's labelled answers to a verdict and a saved calibrator.

``diagnosis`` weighs the ``fixes`` and looks for a ``threshold``. ``calibrator`` keeps the result,
and ``check`` holds new rows against it. ``wording`` and ``page`` say what was found.
"""

from calib_helpers.report.calibrator import load_calibrator
from calib_helpers.report.check import check_drift
from calib_helpers.report.diagnosis import diagnose

__all__ = ["check_drift", "diagnose", "load_calibrator"]
