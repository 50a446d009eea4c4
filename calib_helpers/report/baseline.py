"""What a calibrator remembers of its rows, so that new ones can be held against them."""

from dataclasses import dataclass

import numpy as np

from calib_helpers._validation import Floats, Integers
from calib_helpers.intervals import Mean, mean_gap, mean_of
from calib_helpers.odds import sigmoid

Measures = dict[str, dict[str, Mean]]  # by test, and then by the part of the rows
ALL, OTHER_KINDS = "all", "(new kinds)"
FEWEST_IN_KIND = 30


@dataclass(frozen=True)
class Rows:
    """Clipped logits, what the fix makes of them, and whatever else the table has."""

    z: Floats
    fixed: Floats
    scenario: Integers
    y: Floats | None
    kinds: np.ndarray | None


@dataclass(frozen=True)
class Baseline:
    """The mean and the deciles of the logits, the kinds, and what was measured with those."""

    centre: float
    edges: list[float]
    kinds: list[str]
    measures: Measures


def baseline_of(rows: Rows) -> Baseline:
    """Summarise the rows that a fix was fitted on."""
    # Each edge is a hair above its decile, so that rounding cannot move a tie across it.
    edges = np.unique(np.quantile(rows.z, np.arange(1, 10) / 10, method="lower")) + 1e-6
    kinds = [] if rows.kinds is None else sorted(set(rows.kinds))
    frame = float(rows.z.mean()), edges.tolist(), kinds
    return Baseline(*frame, measure(rows, *frame))


def measure(rows: Rows, centre: float, edges: list[float], kinds: list[str]) -> Measures:
    """Return every mean that these rows allow. Old rows and new go through this same function."""
    z, y, fixed, scenario = rows.z, rows.y, rows.fixed, rows.scenario
    found = {
        "mean_score": {ALL: mean_of(sigmoid(z), scenario)},
        "spread": {ALL: mean_of(np.abs(z - centre), scenario)},
    }
    if edges:
        band = np.searchsorted(edges, z)
        found["bands"] = {
            str(k): mean_of((band == k) * 1.0, scenario) for k in range(len(edges) + 1)
        }
    members = {}
    if rows.kinds is not None and kinds:
        code_of = {kind: code for code, kind in enumerate(kinds)}
        codes = np.array([code_of.get(kind, len(kinds)) for kind in rows.kinds])
        members = {kind: codes == code for code, kind in enumerate([*kinds, OTHER_KINDS])}
        found["kinds"] = {kind: mean_of(own * 1.0, scenario) for kind, own in members.items()}
    if y is not None:
        found["lean"] = {ALL: mean_gap(y, fixed, scenario)}
        found["slope"] = {ALL: mean_of((z - centre) * (fixed - y), scenario)}
        found["lean_by_kind"] = {
            kind: mean_gap(y[own], fixed[own], scenario[own])
            for kind, own in members.items()
            if FEWEST_IN_KIND <= own.sum() < len(y)
        }
    return {test: parts for test, parts in found.items() if parts}
