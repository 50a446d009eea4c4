"""Recorded model outputs, and simulated ones."""

from calib_helpers.datasets.frontier import fetch_frontier
from calib_helpers.datasets.recordings import (
    DOMAINS,
    MODELS,
    data_card,
    load_asked_again,
    load_generated,
    load_judged,
    load_options,
    load_readings,
    load_recording,
    load_responses,
    load_sweeps,
    load_trial,
    load_yes_no,
    sample_path,
)
from calib_helpers.datasets.simulated import simulate_responses, simulate_yes_no

__all__ = [
    "DOMAINS",
    "MODELS",
    "data_card",
    "fetch_frontier",
    "load_asked_again",
    "load_generated",
    "load_judged",
    "load_options",
    "load_readings",
    "load_recording",
    "load_responses",
    "load_sweeps",
    "load_trial",
    "load_yes_no",
    "sample_path",
    "simulate_responses",
    "simulate_yes_no",
]
