"""From your own model's labelled answers to a verdict and a saved calibrator.

- The diagnosis: ``diagnosis``, with its ``choice`` of fix and its search for a ``threshold``.
- The saved fix: ``calibrator``.
- The check of new rows against it: ``check``.
- How a report is worded: ``wording``, which ``page`` sets as HTML.
"""

from calib_helpers.report.calibrator import load_calibrator
from calib_helpers.report.check import check_drift
from calib_helpers.report.diagnosis import diagnose

__all__ = ["check_drift", "diagnose", "load_calibrator"]
