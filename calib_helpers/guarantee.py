"""A threshold with a guarantee. It needs labels, and scores that put the rows in a good order."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from calib_helpers._validation import (
    Floats,
    Integers,
    labelled_probabilities,
    scenario_codes,
    share,
)
from calib_helpers.intervals import chance_of_as_many

STEPS_PER_DOUBLING = 8  # finer steps end nearer the best threshold, but give more chances to fail
EARLY_SHARE = 0.2  # of the risk, for a search that starts as soon as a run with no error could pass
UNSEEN_SCENARIOS = 2  # the margin for unequal sizes; benchmarks/rates.py tries it on several mixes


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
    the search. So that one unlucky start does not end everything, there are several: an early one,
    and one wherever the accepted rows have doubled. They share the risk, 1 - ``confidence``.

    The promise holds for rows drawn as these were, and ends when the traffic drifts. It holds for
    scenarios up to the size of the largest here. Built in lesson 14.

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
        Rows with the same value may err together, so they count as one piece of evidence. If
        a few scenarios are much larger than the rest, it takes many more labels.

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
    cuts = cuts_of(y, p, scenario_codes(scenario, len(y), fewest=1))
    cut = laxest_to_pass(cuts, precision, confidence)
    return math.inf if cut is None else float(cuts.threshold[cut])


@dataclass(frozen=True)
class Cuts:
    """Every distinct score as a threshold, from strict to lax, and the rows that it accepts.

    ``evidence`` is how many independent rows those are worth, and ``if_clean`` how many they
    would be worth with no error among them, which is known before any label is.
    """

    threshold: Floats
    n_rows: Floats
    precision: Floats
    evidence: Floats
    if_clean: Floats


def cuts_of(y: Floats, p: Floats, scenario: Integers) -> Cuts:
    """Return what each threshold would accept."""
    order = np.argsort(-p)
    last = np.flatnonzero(np.diff(p[order], append=-1))
    n_rows, is_wrong, scenario = (last + 1).astype(np.float64), y[order] == 0, scenario[order]
    n_wrong = np.cumsum(is_wrong)[last]
    # If a scenario is right or wrong as a whole, rows come in lumps of Σ size² / Σ size (Kish).
    sizes = _sizes_so_far(scenario)
    lump = np.cumsum(2 * sizes - 1)[last] / n_rows
    # But the errors may lie in the large scenarios, and a cut may hold none of those by luck. So
    # their lump is measured too, as if a few more of the largest had been seen to go wrong.
    largest, excess = _largest_and_excess(sizes, last)
    unseen = UNSEEN_SCENARIOS * excess
    squares = np.cumsum(np.append(1 + unseen * largest, 2 * _sizes_so_far(scenario[is_wrong]) - 1))
    evidence = n_rows / np.maximum(lump, squares[n_wrong] / (1 + unseen + n_wrong))
    if_clean = n_rows / np.maximum(lump, squares[0] / (1 + unseen))
    return Cuts(p[order][last], n_rows, (n_rows - n_wrong) / n_rows, evidence, if_clean)


def laxest_to_pass(cuts: Cuts, precision: float, confidence: float) -> int | None:
    """Run the searches, and return the last cut that passed."""
    passed, level = None, 0.0
    for cut, own_risk in _order_of_tests(cuts, precision, 1 - confidence).items():
        level += own_risk
        if chance_of_as_many(cuts.precision[cut], cuts.evidence[cut], precision) <= level:
            passed = cut
        else:
            level = 0.0  # this search is over; the next has only its own share of the risk
    return passed


def fewest_rows(precision: float, risk: float) -> int:
    """Return the fewest accepted rows that can pass the test, which they do with no error."""
    return math.ceil(math.log(risk) / math.log(precision))


def _sizes_so_far(scenario: Integers) -> Integers:
    """Return the size that each row brings its scenario to."""
    order = np.argsort(scenario, kind="stable")
    sizes = np.empty(len(order), dtype=np.intp)
    sizes[order] = np.arange(1, len(order) + 1) - scenario[order].searchsorted(scenario[order])
    return sizes


def _largest_and_excess(sizes: Integers, last: Integers) -> tuple[int, float]:
    """Return the largest scenario's size, and how far it is above the mean.

    Scenarios of one size can still be unequal among the surest rows. Luck alone does some of
    that, so there only the excess over three times the mean counts.
    """
    largest, mean = np.maximum.accumulate(sizes)[last], (last + 1) / np.cumsum(sizes == 1)[last]
    excess = np.append(largest[:-1] - 3 * mean[:-1], largest[-1] - mean[-1])
    return largest[excess.argmax()], excess.max()


def _order_of_tests(cuts: Cuts, precision: float, risk: float) -> dict[int, float]:
    """Return the cuts to test, each with the risk allowed to the searches that start there."""
    fewest = fewest_rows(precision, risk)
    usable = np.flatnonzero(cuts.if_clean >= fewest)
    if len(usable) == 0:
        return {}
    # At twice the fewest rows, one error among the surest no longer ends a search.
    first = float(np.interp(2 * fewest, np.maximum.accumulate(cuts.if_clean), cuts.n_rows))
    first = first if cuts.if_clean[0] < 2 * fewest else 2 * fewest
    doublings = math.log2(cuts.n_rows[-1] / first)
    steps = np.arange(math.ceil(doublings * STEPS_PER_DOUBLING) + 1) / STEPS_PER_DOUBLING
    # Each search gets half the risk of the one before.
    risks = np.where((steps % 1 == 0) & (steps <= doublings), 0.5**steps, 0)
    risks *= (1 - EARLY_SHARE) * risk / risks.sum()
    nearest = np.interp(steps, np.log2(cuts.n_rows[usable] / first), np.arange(len(usable)))
    starts = usable[nearest.round().astype(int)]
    is_long_enough = cuts.if_clean >= fewest_rows(precision, EARLY_SHARE * risk)
    early = min(np.append(np.flatnonzero(is_long_enough), starts[0]))
    tested, which = np.unique(np.append(starts, early), return_inverse=True)
    risks = np.bincount(which, np.append(risks, EARLY_SHARE * risk))
    return dict(zip(tested.tolist(), risks.tolist(), strict=True))
