"""The first release's assignment, kept so that one which was handed out can still be marked."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from calib_helpers import log_loss
from calib_helpers._validation import caught_warnings
from calib_helpers.report import load_calibrator

KINDS = np.array(["billing", "delivery", "returns", "warranty"])
N_LABELLED, N_HIDDEN = 2000, 20_000


@dataclass(frozen=True)
class Mystery:
    """The rows a student gets, those kept back for marking, and what was planted."""

    labelled: pd.DataFrame
    hidden: pd.DataFrame  # also has the column honest: the true probability
    fault: str
    right_fix: str


def mystery_model(seed: int) -> Mystery:
    """Draw one of six faults, with a size of its own."""
    rng = np.random.default_rng(seed)
    kind, odd_one = rng.choice(KINDS, N_LABELLED + N_HIDDEN), rng.choice(KINDS)
    t, guess = rng.normal(0, 2, (2, len(kind)))
    size, shift = rng.uniform(1.8, 3), rng.uniform(1, 1.8) * rng.choice([-1, 1])
    is_odd = kind == odd_one
    # The fault, its fix, the logit that is reported and the honest one.
    faults = [
        ("none", "leave_alone", t, t),
        (f"overconfident, T = {size:.2f}", "temperature", t * size, t),
        (f"underconfident, T = {1 / size:.2f}", "temperature", t / size, t),
        (f"a shared lean of {shift:+.2f}", "platt", t + shift, t),
        (f"a lean of {shift:+.2f} on {odd_one}", "per_kind", t + shift * is_odd, t),
        (f"no signal on {odd_one}", "per_kind", np.where(is_odd, guess, t), t * ~is_odd),
    ]
    fault, right_fix, z, honest_z = faults[rng.integers(len(faults))]
    label = (rng.random(len(kind)) < expit(honest_z)).astype(int)
    rows = pd.DataFrame({"kind": kind, "p": expit(z), "label": label})
    hidden = rows.assign(honest=expit(honest_z))[N_LABELLED:]
    return Mystery(rows[:N_LABELLED], hidden, fault, right_fix)


def mark_calibrator(seed: int, saved: dict[str, Any] | None) -> dict[str, Any]:
    """Score a handed-in calibrator by its log loss in excess of the true probabilities'."""
    model = mystery_model(seed)
    rows, best = model.hidden, log_loss(model.hidden.label, model.hidden.honest)
    marks = {"fault": model.fault, "right fix": model.right_fix}
    marks["excess before"] = log_loss(rows.label, rows.p) - best
    if saved is None:
        return marks
    try:
        with tempfile.TemporaryDirectory() as folder:  # it may have come in a zip
            (path := Path(folder, "handed_in.json")).write_text(json.dumps(saved))
            calibrator = load_calibrator(path)
        with caught_warnings():
            excess = log_loss(rows.label, calibrator.predict(rows)) - best
    except ValueError as error:
        return marks | {"note": str(error).replace(str(path), path.name)}
    return marks | {"excess after": excess, "used": calibrator.method, "note": calibrator.note}
