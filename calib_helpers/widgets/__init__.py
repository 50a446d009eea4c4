"""Sliders for any function that draws on a matplotlib axes."""

from calib_helpers.widgets.explorer import explore, slider

__all__ = ["explore", "slider"]
