"""Generated answers: their tokens' confidences, ξ scores, and calibrators that use them."""

from calib_helpers.tokens.comparison import compare, joint_intervals
from calib_helpers.tokens.family import calibrator_family, family_table
from calib_helpers.tokens.grading import GRADERS, grade
from calib_helpers.tokens.response_level import XiResponseScaling
from calib_helpers.tokens.responses import Responses
from calib_helpers.tokens.scaling import TokenScaling
from calib_helpers.tokens.xi import select_tokens, token_statistics, zeroing

__all__ = [
    "GRADERS",
    "Responses",
    "TokenScaling",
    "XiResponseScaling",
    "calibrator_family",
    "compare",
    "family_table",
    "grade",
    "joint_intervals",
    "select_tokens",
    "token_statistics",
    "zeroing",
]
