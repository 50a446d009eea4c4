"""Find out whether a model leans toward yes or no, on which kinds of question, and what helps."""

from calib_helpers.lean.bias import best_bias, correction_table
from calib_helpers.lean.describe import lean_table
from calib_helpers.lean.significance import diagnose_lean

__all__ = ["best_bias", "correction_table", "diagnose_lean", "lean_table"]
