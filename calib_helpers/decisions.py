"""Turn probabilities and costs into actions. All of it assumes calibrated probabilities."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calib_helpers._validation import Floats, labelled_probabilities, share
from calib_helpers.odds import logit, sigmoid


def cost_threshold(*, false_yes: float, false_no: float) -> float:
    """Return the P(yes) above which saying yes is cheaper on average.

    Built in lesson 05.

    Examples
    --------
    >>> cost_threshold(false_yes=9, false_no=1)
    0.9
    """
    _check_costs(false_yes=false_yes, false_no=false_no)
    return false_yes / (false_yes + false_no)


def abstention_band(*, false_yes: float, false_no: float, abstain: float) -> tuple[float, float]:
    """Return the P(yes) values (low, high] between which abstaining is the cheapest action.

    Say no up to ``low`` and yes above ``high``. If abstaining never pays, both are the cost
    threshold. Built in lesson 05.

    Examples
    --------
    >>> abstention_band(false_yes=10, false_no=5, abstain=1)
    (0.2, 0.9)
    """
    _check_costs(abstain=abstain)
    threshold = cost_threshold(false_yes=false_yes, false_no=false_no)
    return min(abstain / false_no, threshold), max(1 - abstain / false_yes, threshold)


def decision_cost(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    false_yes: float,
    false_no: float,
    abstain: float | None = None,
) -> float:
    """Return the mean cost per case of taking the probabilities at their word.

    Each case gets the action that :func:`cost_threshold` recommends, or
    :func:`abstention_band` if abstaining has a price. A right answer is free. Built in lesson 05.

    Examples
    --------
    >>> decision_cost([0, 1, 1, 0], [0.95, 0.95, 0.8, 0.1], false_yes=9, false_no=1)
    2.5
    """
    y, p = labelled_probabilities(y_true, y_prob)
    low = high = cost_threshold(false_yes=false_yes, false_no=false_no)
    if abstain is not None:
        low, high = abstention_band(false_yes=false_yes, false_no=false_no, abstain=abstain)
    costs = np.select([p > high, p <= low], [false_yes * (1 - y), false_no * y], abstain or 0)
    return float(costs.mean())


def shift_base_rate(p: ArrayLike, *, old: float, new: float) -> Floats:
    """Return P(yes) after the share of yeses has moved from ``old`` to ``new``.

    This holds if ``p`` was calibrated at the old share and nothing else has changed: yes
    cases still look like yes cases did, and no cases like no cases. Built in lesson 05.

    Examples
    --------
    >>> shift_base_rate([0.5, 0.9], old=0.5, new=0.1).round(2).tolist()
    [0.1, 0.5]
    """
    share(old, "old")
    share(new, "new")
    return sigmoid(logit(p) + (special.logit(new) - special.logit(old)))


def _check_costs(**costs: float) -> None:
    for name, cost in costs.items():
        if not 0 < cost < math.inf:
            raise ValueError(f"{name} must be a positive, finite cost, not {cost!r}.")
