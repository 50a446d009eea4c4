"""Choose the simplest fix that the evidence supports.

Taking the lowest cross-validated loss would "fix" a calibrated model about a third of the time.
So each fix, from the most flexible down, has to beat the next simpler one by more than luck.
"""

import numpy as np

from calib_helpers._validation import Floats
from calib_helpers.intervals import likelihood_ratio_test
from calib_helpers.metrics import log_loss
from calib_helpers.odds import sigmoid
from calib_helpers.report.fixes import Sample, held_out
from calib_helpers.scaling.per_kind import MIN_PER_LABEL

LEVEL = 0.005
# With enough labels even a fault of no consequence is found, so a fix must also win this share of
# the log loss. A share, because a rare event's whole loss is small.
SMALLEST_GAIN, LARGEST_LOSS = 0.002, 0.5
KNOTS = (0.2, 0.5, 0.8)


def choose_fix(sample: Sample, rng: np.random.Generator) -> str:
    """Return a name in ``FIXES``."""
    y, z = sample.y, sample.z / (np.abs(sample.z).max() or 1)
    shares_scenarios = np.bincount(sample.scenario).max() > 1
    clusters = sample.scenario if shares_scenarios else None
    smallest_gain = SMALLEST_GAIN * min(log_loss(y, sigmoid(sample.z)), LARGEST_LOSS)

    def is_needed(kept: Floats, added: Floats, before: Floats | None = None) -> bool:
        gain, p_value = likelihood_ratio_test(kept, added, y, clusters, before)
        return p_value < LEVEL and gain > smallest_gain

    platt = np.stack([z, np.ones(len(y))])
    bends = np.maximum(z - np.quantile(z, KNOTS)[:, np.newaxis], 0)
    needed = [
        name
        for name, added in (("isotonic", bends), ("per_kind", _by_kind(sample, platt)))
        if is_needed(platt, added)
    ]
    if needed:
        # A fault can be real, and these labels still too few to fit so flexible a cure.
        folds, rivals = list(sample.folds(rng)), ("leave_alone", "platt", *needed)
        losses = {name: log_loss(y, held_out(name, sample, folds)) for name in rivals}
        if (best := min(losses, key=losses.__getitem__)) in needed:
            return best
    # A temperature is positive, so only Platt's slope can turn reversed scores round.
    is_reversed = z @ (y - 0.5) < 0 and is_needed(platt[:0], platt[:1])
    if is_reversed or is_needed(platt[:1], platt[1:]):
        return "platt"
    return "temperature" if is_needed(platt[:0], platt[:1], sample.z) else "leave_alone"


def _by_kind(sample: Sample, platt: Floats) -> Floats:
    """Return a slope and an offset for each kind that would get a fit of its own."""
    own = np.flatnonzero(sample.rarer_by_kind() >= MIN_PER_LABEL)
    if np.isin(sample.kind, own).all():
        own = own[1:]  # the first is served by the shared slope and offset
    return np.vstack([platt[:0], *(platt * (sample.kind == kind) for kind in own)])
