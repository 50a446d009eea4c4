"""The promise that a share of the accepted answers is right, or what stands in its way."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calib_helpers._validation import Floats, Integers
from calib_helpers.guarantee import Cuts, cuts_of, laxest_to_pass
from calib_helpers.intervals import chance_of_as_many

CONFIDENCE = 0.95
DECIMALS = 12  # so that a P(yes) of 0.07 ties with one of 0.93, which 1 - 0.07 does not
FEWEST_TO_GO_BY = 20  # a shorter run of right answers at the top is no ground for hope
GROWTHS = np.geomspace(1.05, 1000, 80)


@dataclass(frozen=True)
class Promise:
    """Of the answers whose raw confidence reaches ``threshold``, at least ``precision`` are right.

    ``threshold`` is None if that could not be promised. The shares are of the labelled rows.
    """

    precision: float
    confidence: float
    threshold: float | None
    share_accepted: float
    share_right: float | None

    def accepts(self, sure: Floats) -> NDArray[np.bool_]:
        """Return which of these confidences pass."""
        bar = np.inf if self.threshold is None else self.threshold
        return np.asarray(sure.round(DECIMALS) >= np.round(bar, DECIMALS))


@dataclass(frozen=True)
class Outlook:
    """The threshold that ``more_labels`` would allow or, if none would, the nearest miss."""

    more_labels: int | None
    share_accepted: float
    share_right: float
    n_accepted: int
    is_clearly_short: bool


def answers(y: Floats, p: Floats, event: str) -> tuple[Floats, Floats]:
    """Return whether each answer was right, and the confidence in it."""
    return ((p > 0.5) == y) * 1.0 if event == "yes" else y, confidence_of(p, event)


def confidence_of(p: Floats, event: str) -> Floats:
    """Return the confidence in each answer, be it a yes or a no."""
    return np.maximum(p, 1 - p) if event == "yes" else p


def make_promise(
    right: Floats, sure: Floats, scenario: Integers, precision: float
) -> tuple[Promise, Outlook | None]:
    """Return the promise and, if it has no threshold, the outlook."""
    cuts = cuts_of(right, sure.round(DECIMALS), scenario)
    cut = laxest_to_pass(cuts, precision, CONFIDENCE)
    if cut is None:
        return Promise(precision, CONFIDENCE, None, 0.0, None), _outlook(cuts, precision)
    threshold = float(sure[sure.round(DECIMALS) >= cuts.threshold[cut]].min())
    shares = float(cuts.n_rows[cut] / len(sure)), float(cuts.precision[cut])
    return Promise(precision, CONFIDENCE, threshold, *shares), None


def _outlook(cuts: Cuts, precision: float) -> Outlook:
    """Run the same search on ever larger samples that look like this one."""
    n_rows = int(cuts.n_rows[-1])
    is_large = cuts.evidence >= min(FEWEST_TO_GO_BY, cuts.evidence[-1])
    seen = np.where(is_large, cuts.precision, -1)
    more, cut = None, int(np.flatnonzero(seen == seen.max())[-1])
    # The best-looking cut was lucky, so each is charged half an error, or half its margin if that
    # is less. A dip among the surest rows is taken for luck too.
    expected = np.maximum(seen - 0.5 / cuts.evidence, (seen + precision) / 2)
    expected = np.maximum.accumulate(np.minimum(seen, expected)[::-1])[::-1]
    for growth in GROWTHS if seen.max() > precision else ():
        grown = Cuts(cuts.threshold, cuts.n_rows * growth, expected, cuts.evidence * growth)
        if (passed := laxest_to_pass(grown, precision, CONFIDENCE)) is not None:
            more, cut = int(float(f"{np.ceil((growth - 1) * n_rows):.2g}")), max(cut, passed)
            break
    n_accepted, best = int(cuts.n_rows[cut]), float(cuts.precision[cut])
    is_clear = chance_of_as_many(1 - best, cuts.evidence[cut], 1 - precision) < 1 - CONFIDENCE
    return Outlook(more, n_accepted / n_rows, best, n_accepted, is_clear)
