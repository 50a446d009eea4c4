"""A threshold with a guarantee. It needs labels, but no calibration."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from calib_helpers._validation import Floats, Integers, as_groups, labelled_probabilities, share
from calib_helpers.intervals import chance_of_as_many

STEPS_PER_DOUBLING = 8  # finer steps end nearer the best threshold, but give more chances to fail


def precision_threshold(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    precision: float,
    confidence: float = 0.95,
    scenario: ArrayLike | None = None,
) -> float:
    """Return a threshold at or above which at least ``precision`` of new rows have the label 1.

    Thresholds are tried from strict to lax, in an order that the labels play no part in. Each
    gets an exact binomial test of "the precision is no more than the target", and a failure ends
    the search. So that one unlucky start does not end everything, a new search starts wherever
    the accepted rows have doubled, and the searches share the allowed risk, 1 - ``confidence``.

    The promise holds for rows drawn as these were, and ends when the traffic drifts.

    Parameters
    ----------
    y_true : array-like of 0 and 1
        To accept answers, a confident no included, pass ``*top_label(y_true, y_prob)``.
    y_prob : array-like of probabilities
        Only their order matters. Rows that tie are accepted together.
    precision : float
        The share to promise, such as 0.95.
    confidence : float
        The share of labelled samples that lead to a promise which is kept, or to none.
    scenario : array-like, optional
        Rows with the same value may err together, so they count as one piece of evidence.

    Returns
    -------
    float
        Accept the rows where ``y_prob >= threshold``. It is ``inf`` if nothing can be promised.

    See Also
    --------
    cost_threshold : The cheapest threshold, for probabilities that are calibrated.

    References
    ----------
    Angelopoulos, Bates, Candès, Jordan and Lei (2021). Learn then Test. arXiv:2110.01052.

    Examples
    --------
    >>> y, p = [1] * 100 + [1, 0] * 50, [0.9] * 100 + [0.6] * 100
    >>> precision_threshold(y, p, precision=0.95)
    0.9
    >>> precision_threshold(y, p, precision=0.99)
    inf
    """
    share(precision, "precision")
    share(confidence, "confidence")
    y, p = labelled_probabilities(y_true, y_prob)
    cuts = cuts_of(y, p, None if scenario is None else as_groups(scenario, "scenario", len(y))[1])
    cut = laxest_to_pass(cuts, precision, confidence)
    return math.inf if cut is None else float(cuts.threshold[cut])


@dataclass(frozen=True)
class Cuts:
    """Every distinct score as a threshold, from strict to lax, and the rows that it accepts.

    ``evidence`` is how many independent rows those are worth.
    """

    threshold: Floats
    n_rows: Floats
    precision: Floats
    evidence: Floats


def cuts_of(y: Floats, p: Floats, scenario: Integers | None) -> Cuts:
    """Return what each threshold would accept."""
    order = np.argsort(-p)
    last = np.flatnonzero(np.diff(p[order], append=-1))
    n_rows = (last + 1).astype(np.float64)
    evidence = n_rows if scenario is None else running_evidence(scenario[order])[last]
    return Cuts(p[order][last], n_rows, np.cumsum(y[order])[last] / n_rows, evidence)


def laxest_to_pass(cuts: Cuts, precision: float, confidence: float) -> int | None:
    """Run the searches, and return the last cut that passed."""
    passed, level = None, 0.0
    for cut, risk in _order_of_tests(cuts, precision, confidence).items():
        level += risk
        if chance_of_as_many(cuts.precision[cut], cuts.evidence[cut], precision) <= level:
            passed = cut
        else:
            level = 0.0  # this search is over; the next has only its own share of the risk
    return passed


def running_evidence(scenario: Integers) -> Floats:
    """Return what the first 1, 2, ... rows are worth if each scenario is right or wrong as a whole.

    That is Kish's effective size, n² / Σ size²: the number of scenarios, if they are of one size.
    """
    order = np.argsort(scenario, kind="stable")
    n_before = np.empty(len(order))
    n_before[order] = np.arange(len(order)) - scenario[order].searchsorted(scenario[order])
    return np.arange(1.0, len(order) + 1) ** 2 / np.cumsum(2 * n_before + 1)


def fewest_rows(precision: float, confidence: float) -> int:
    """Return the fewest accepted rows that can pass the test, which they do with no error."""
    return math.ceil(math.log(1 - confidence) / math.log(precision))


def _order_of_tests(cuts: Cuts, precision: float, confidence: float) -> dict[int, float]:
    """Return the cuts to test, each with the risk allowed to the searches that start there."""
    fewest = fewest_rows(precision, confidence)
    usable = np.flatnonzero(cuts.evidence >= fewest)
    if len(usable) == 0:
        return {}
    # At twice the fewest rows, one early error no longer ends the first search.
    first = float(np.interp(2 * fewest, np.maximum.accumulate(cuts.evidence), cuts.n_rows))
    first = first if cuts.evidence[0] < 2 * fewest else 2 * fewest
    doublings = math.log2(cuts.n_rows[-1] / first)
    steps = np.arange(math.ceil(doublings * STEPS_PER_DOUBLING) + 1) / STEPS_PER_DOUBLING
    # Each search gets half the risk of the one before.
    risks = np.where((steps % 1 == 0) & (steps <= doublings), 0.5**steps, 0)
    risks *= (1 - confidence) / risks.sum()
    nearest = np.interp(steps, np.log2(cuts.n_rows[usable] / first), np.arange(len(usable)))
    tested, which = np.unique(usable[nearest.round().astype(int)], return_inverse=True)
    return dict(zip(tested.tolist(), np.bincount(which, risks).tolist(), strict=True))
