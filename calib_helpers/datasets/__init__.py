"""Recorded model outputs, and simulated ones, as pandas tables."""

from calib_helpers.datasets.recordings import (
    MODELS,
    data_card,
    load_readings,
    load_recording,
    load_yes_no,
)
from calib_helpers.datasets.simulated import simulate_yes_no

__all__ = [
    "MODELS",
    "data_card",
    "load_readings",
    "load_recording",
    "load_yes_no",
    "simulate_yes_no",
]
