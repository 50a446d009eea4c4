"""What is wrong with the probabilities, read from the rows and never from a fitted parameter."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from calib_helpers._validation import Floats, Integers
from calib_helpers.intervals import mean_gap, mean_of
from calib_helpers.metrics import assign_bins, top_label
from calib_helpers.report.choice import LEVEL
from calib_helpers.report.fixes import Sample

CLEAR = 0.05  # the direction is named where a 95% interval leaves out 0
FEWEST_ROWS, FEWEST_PER_LABEL = 30, 10  # in a kind, for its intervals to mean anything
REVERSED_BELOW, WEAK_BELOW, UNKNOWN_FROM = 0.45, 0.65, 0.7  # AUROCs
N_BANDS = 10


@dataclass(frozen=True)
class Gap:
    """The mean probability that some rows were given, and the share of them that came true."""

    said: float
    seen: float


@dataclass(frozen=True)
class Example:
    """Rows with much the same score, and what the fix makes of them."""

    event: str
    kind: str | None
    n_rows: int
    said: float
    seen: float
    fixed: float


@dataclass(frozen=True)
class Faults:
    """``confidence`` is the gap for the answers, and ``lean`` for P(yes); None unless clear."""

    confidence: Gap | None
    lean: Gap | None
    is_backwards: bool
    example: Example | None
    no_signal: list[str]
    weak_signal: list[str]
    reversed_signal: list[str]

    @property
    def direction(self) -> str | None:
        """Whether the mean confidence in the answers is clearly above or below their accuracy."""
        if (gap := self.confidence) is None:
            return None
        return "overconfident" if gap.said > gap.seen else "underconfident"


def is_clearly_off(y: Floats, p: Floats, scenario: Integers, level: float = LEVEL) -> bool:
    """Return whether the mean probability misses the share of 1s by more than luck."""
    return mean_gap(y, p, scenario).chance_if(0) < level


def find_faults(
    sample: Sample,
    p: Floats,
    fixed: Floats | None,
    *,
    event: str,
    names: list[str],
    kinds: pd.DataFrame,
    is_per_kind: bool,
) -> Faults:
    """Describe ``p``. ``fixed`` is what the fix makes of it, and ``names`` are the kinds' names."""
    y, scenario = sample.y, sample.scenario
    right, sure = top_label(y, p) if event == "yes" else (y, p)
    confidence = lean = example = None
    if is_clearly_off(right, sure, scenario, CLEAR):
        confidence = Gap(float(sure.mean()), float(right.mean()))
    if event == "yes" and is_clearly_off(y, p, scenario):
        lean = Gap(float(p.mean()), float(y.mean()))
    if fixed is not None:
        groups = (sample.kind, names) if is_per_kind else None
        if event == "right" or (confidence and not lean):
            fixed_sure = fixed if event == "right" else np.where(p > 0.5, fixed, 1 - fixed)
            example = _example("right", right, sure, fixed_sure, confidence, groups)
        else:
            example = _example("yes", y, p, fixed, lean, groups)
    agreement = mean_of((p - p.mean()) * (y - y.mean()), scenario)
    is_backwards = np.ptp(p) > 0 and agreement.value < 0 and agreement.chance_if(0) < LEVEL
    return Faults(confidence, lean, bool(is_backwards), example, *_signal(kinds, sample, names))


def _example(
    event: str,
    y: Floats,
    p: Floats,
    fixed: Floats,
    overall: Gap | None,
    kinds: tuple[Integers, list[str]] | None,
) -> Example | None:
    """Return the band of scores that the fix does most for, among those with the overall fault."""
    band = assign_bins(p, N_BANDS, "uniform") + (N_BANDS * kinds[0] if kinds else 0)
    count, said, seen, now = (np.bincount(band, weights) for weights in (None, p, y, fixed))
    mended = np.abs(said - seen) - np.abs(now - seen)
    if overall:
        mended *= (said > seen) == (overall.said > overall.seen)
    best = int(mended.argmax())
    if mended[best] <= 0:
        return None
    means = (float(total[best] / count[best]) for total in (said, seen, now))
    return Example(event, kinds[1][best // N_BANDS] if kinds else None, int(count[best]), *means)


def _signal(
    kinds: pd.DataFrame, sample: Sample, names: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """Return the kinds whose AUROC is near 0.5, a little above it, and below it."""
    rarer = dict(zip(names, sample.rarer_by_kind(), strict=True))
    none, weak, backwards = [], [], []
    for kind, row in zip(kinds.index, kinds.to_dict("records"), strict=True):
        if row["n"] < FEWEST_ROWS or rarer[kind] < FEWEST_PER_LABEL:
            continue
        if row["auroc_high"] < REVERSED_BELOW:
            backwards.append(kind)
        elif row["auroc_low"] <= 0.5 and row["auroc_high"] < UNKNOWN_FROM:
            none.append(kind)
        elif row["auroc_low"] > 0.5 and row["auroc"] < WEAK_BELOW:
            weak.append(kind)
    return none, weak, backwards
