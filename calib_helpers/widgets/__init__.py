"""Sliders for a figure, a test of the learner's own calibration, and a button to upload a file."""

from calib_helpers.widgets.explorer import explore, slider
from calib_helpers.widgets.quiz import calibrate_yourself
from calib_helpers.widgets.upload import upload_button

__all__ = ["calibrate_yourself", "explore", "slider", "upload_button"]
