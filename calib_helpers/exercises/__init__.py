"""Self-checks for the lessons' exercises."""

from calib_helpers.exercises.catalogue import check

__all__ = ["check"]
