"""Find out whether a model leans toward yes or no, on which kinds of question, and what helps."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calib_helpers._kinds import as_kinds
from calib_helpers._validation import (
    Floats,
    Integers,
    labelled_probabilities,
    positive_integer,
    scenario_codes,
    several_classes,
    share,
    warn,
)
from calib_helpers.intervals import auroc, likelihood_ratio_test, mean_gap, mean_of
from calib_helpers.metrics import accuracy
from calib_helpers.odds import logit, sigmoid
from calib_helpers.resampling import RandomState, redrawn
from calib_helpers.scaling.yes_no import PlattScaling

__all__ = ["best_bias", "correction_table", "diagnose_lean", "lean_table"]

FEW_SCENARIOS, MOST_KINDS = 20, 200


def lean_table(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    kind: ArrayLike | None = None,
    scenario: ArrayLike | None = None,
) -> pd.DataFrame:
    """Return one row per kind, in order of first appearance; without ``kind``, one row, "all".

    Built in lesson 10.

    Returns
    -------
    DataFrame
        With ``n``, ``accuracy``, the counts ``false_yes`` and ``false_no``, and:

        - ``p_if_no``, ``p_if_yes``: mean P(yes) where the true answer is no, and yes;
        - ``auroc``: how often a yes gets a higher P(yes) than a no does; 0.5 is no signal;
        - ``lean``: mean P(yes) minus the share of yeses, which is 0 under calibration. Papers
          call it calibration-in-the-large, or mean bias.

        Those four have 95% intervals in ``<name>_low`` and ``<name>_high``, which allow for rows
        that share a ``scenario`` and for errors too rare to have been seen. What a kind has too
        few rows for is NaN.

    See Also
    --------
    diagnose_lean : Whether the leans are more than luck, and whether they need an offset.

    Examples
    --------
    >>> table = lean_table([0, 0, 1, 1], [0.6, 0.7, 0.8, 0.9])
    >>> table[["false_yes", "false_no", "auroc", "lean"]]
         false_yes  false_no  auroc  lean
    all          2         0    1.0  0.25
    """
    y, p = labelled_probabilities(y_true, y_prob)
    names, codes = as_kinds(["all"] * len(y) if kind is None else kind, len(y))
    groups = scenario_codes(scenario, len(y))
    rows = {
        names[code]: _describe(y[codes == code], p[codes == code], groups[codes == code])
        for code in dict.fromkeys(codes.tolist())
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def _describe(y: Floats, p: Floats, groups: Integers) -> dict[str, float]:
    yes, says_yes = y == 1, p > 0.5
    row = {
        "n": len(y),
        "accuracy": float(np.mean(says_yes == yes)),
        "false_yes": int(np.sum(says_yes & ~yes)),
        "false_no": int(np.sum(~says_yes & yes)),
    }
    estimates = {
        "p_if_no": mean_of(p[~yes], groups[~yes], (0, 1)),
        "p_if_yes": mean_of(p[yes], groups[yes], (0, 1)),
        "auroc": auroc(y, p, groups),
        "lean": mean_gap(y, p, groups),
    }
    for name, mean in estimates.items():
        low, high = np.clip(mean.interval(), -1 if name == "lean" else 0, 1)
        row |= {name: mean.value, f"{name}_low": low, f"{name}_high": high}
    return row


@dataclass(frozen=True)
class LeanDiagnosis:
    """A verdict, the kinds that lean, and the p-values of the tests behind it."""

    verdict: Literal["none found", "shared", "differs by kind"]
    toward_yes: list[str]
    toward_no: list[str]
    p_shared: float
    p_differs: float
    needs_offset: bool = False

    def __repr__(self) -> str:
        sides = {"toward yes": self.toward_yes, "toward no": self.toward_no}
        named = [f"{side}: {', '.join(kinds)}" for side, kinds in sides.items() if kinds]
        if self.verdict != "none found" and not self.needs_offset:
            named.append("may need only temperatures")
        return "; ".join([f"lean: {self.verdict}", *named])


def diagnose_lean(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    kind: ArrayLike,
    scenario: ArrayLike | None = None,
    level: float = 0.05,
) -> LeanDiagnosis:
    """Tell a lean that all kinds share from one that differs by kind, and both from none.

    Whether kinds differ is tested by likelihood ratio: sigmoid(a * z + b_kind) against
    sigmoid(a * z + b), with the slope shared and fitted. Whether there is a lean overall is a
    t-test of mean P(yes) minus the share of yeses.

    A lean is a symptom, and an offset is not its only cause: a model that is merely over- or
    underconfident leans wherever its scores are mostly on one side of 0.5, as when yeses are
    rare. So a lean that is found gets one more test: does an offset (one for each kind, if they
    differ) add anything to a temperature for each kind? Built in lesson 10.

    Parameters
    ----------
    y_true, y_prob, kind : array-like
        At most 200 kinds.
    scenario : array-like, optional
        Rows with the same value may err together, and the p-values allow for it.
    level : float
        The greatest chance of a false alarm. Each of the first two tests gets half of it.

    Returns
    -------
    LeanDiagnosis
        ``verdict`` is "differs by kind", "shared" or "none found". Unless it is the last,
        ``toward_yes`` and ``toward_no`` name the kinds whose mean P(yes) is clearly off their
        share of yeses, largest first. ``p_shared`` and ``p_differs`` are the p-values.
        ``needs_offset`` is true if there is a lean, and temperatures clearly cannot explain it.

    See Also
    --------
    lean_table : The size of each kind's lean, and its signal.

    Examples
    --------
    >>> y, p = [1, 0, 0, 0, 1, 1, 1, 0] * 100, [0.25] * 4 + [0.75] * 4
    >>> diagnose_lean(y, p * 50 + ([0.6] * 4 + [0.93] * 4) * 50, kind=["a"] * 400 + ["b"] * 400)
    lean: differs by kind; toward yes: b
    """
    y, p = labelled_probabilities(y_true, y_prob)
    names, codes = as_kinds(kind, len(y))
    groups = scenario_codes(scenario, len(y))
    share(level, "level")
    several_classes(y, "y_true")
    if len(names) > MOST_KINDS:
        raise ValueError(f"kind has {len(names)} different values; the limit is {MOST_KINDS}.")
    if min(np.bincount(codes).min(), groups.max() + 1) < FEW_SCENARIOS:
        warn(f"With fewer than {FEW_SCENARIOS} scenarios, or rows of some kind, little can show.")

    z = logit(p)
    platt = np.stack([z / (np.abs(z).max() or 1), np.ones(len(y))])
    is_kind = (codes == np.arange(len(names))[:, np.newaxis]).astype(np.float64)
    clusters = None if scenario is None else groups
    _, p_differs = likelihood_ratio_test(platt, is_kind[1:], y, clusters)
    p_shared = mean_gap(y, p, groups).chance_if(0)
    if min(p_shared, p_differs) >= level / 2:
        return LeanDiagnosis("none found", [], [], p_shared, p_differs)

    leans = {}
    for code, name in enumerate(names):
        own = codes == code
        if (lean := mean_gap(y[own], p[own], groups[own])).chance_if(0) < level / len(names):
            leans[name] = lean.value
    largest_first = sorted(leans, key=lambda name: -abs(leans[name]))
    differs = p_differs < level / 2
    slopes, offsets = is_kind * platt[0], is_kind if differs else np.ones((1, len(y)))
    # No temperature reverses the scores. Where a fit would, the best it can do is a slope of 0.
    slopes = slopes[slopes @ (2 * y - 1) > 0]
    return LeanDiagnosis(
        "differs by kind" if differs else "shared",
        [name for name in largest_first if leans[name] > 0],
        [name for name in largest_first if leans[name] < 0],
        p_shared,
        p_differs,
        likelihood_ratio_test(slopes, offsets, y, clusters)[1] < level,
    )


@dataclass(frozen=True)
class BestBias:
    """The best shift on one sample, what it reaches and gains, and what luck would gain."""

    bias: float
    accuracy: float
    gain: float
    luck: float
    luck_p95: float

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value:.3f}" for name, value in vars(self).items())
        return f"BestBias({fields})"


def best_bias(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    scenario: ArrayLike | None = None,
    n_draws: int = 200,
    random_state: RandomState = 0,
) -> BestBias:
    """Return the number that, added to every logit, gets the most of these rows right.

    It is chosen with the labels in view, so its accuracy is a ceiling on this sample for every
    temperature, shift, or other repair that keeps the scores in order. Do not deploy it.
    Built in lesson 10.

    Returns
    -------
    BestBias
        With ``bias`` (the smallest, if several tie), its ``accuracy``, and its ``gain`` over no
        bias. ``luck`` and ``luck_p95`` are the mean and 95th percentile of the gain when the
        labels are redrawn from ``y_prob``, so that there is nothing to repair. Rows of one
        ``scenario`` then share their luck.

    Examples
    --------
    >>> best = best_bias([0, 0, 1, 1], [0.6, 0.7, 0.8, 0.9])
    >>> round(best.bias, 2), best.accuracy, best.gain
    (-1.12, 1.0, 0.5)
    """
    y, p = labelled_probabilities(y_true, y_prob)
    order = np.argsort(p)
    y, p, groups = y[order], p[order], scenario_codes(scenario, len(y), fewest=1)[order]
    cuts = _Cuts(logit(p))
    bias, n_right, gain = cuts.best(y)
    luck = np.array([cuts.best(v)[2] for v in redrawn(p, groups, n_draws, random_state)]) / len(y)
    return BestBias(
        bias, n_right / len(y), gain / len(y), float(luck.mean()), float(np.quantile(luck, 0.95))
    )


class _Cuts:
    """Every way that a bias can cut sorted logits into noes below and yeses above."""

    def __init__(self, z: Floats) -> None:
        distinct = np.unique(z)
        between = (distinct[:-1] + distinct[1:]) / 2
        biases = -np.concatenate([[0, distinct[0] - 1, distinct[-1] + 1], between])
        self.biases = biases[np.argsort(np.abs(biases), kind="stable")]  # 0 first: ties go to it
        self.n_noes = z.searchsorted(-self.biases, side="right")

    def best(self, y: np.ndarray) -> tuple[float, int, int]:
        """Return the best bias, the rows it gets right, and how many more that is than at 0."""
        yeses_below = np.concatenate([[0], np.cumsum(y)])[self.n_noes]
        n_right = (self.n_noes - yeses_below) + (y.sum() - yeses_below)
        best = n_right.argmax()
        return float(self.biases[best]) + 0.0, int(n_right[best]), int(n_right[best] - n_right[0])


def correction_table(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    dev_true: ArrayLike,
    dev_prob: ArrayLike,
    scenario: ArrayLike | None = None,
    n_splits: int = 200,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Return the test accuracy, and its gain, under four global corrections.

    The rows are: no correction; Platt scaling fitted on dev; the best bias for the test set
    itself, which is cheating; and the best bias for half of the test scenarios, judged on the
    other half. That last row is the mean over ``n_splits`` random splits, each used both ways
    round. Built in lesson 10.

    Parameters
    ----------
    y_true, y_prob : array-like
        The test set.
    dev_true, dev_prob : array-like
        The dev set.
    scenario : array-like, optional
        Test rows with the same value stay in the same half.
    """
    y, p = labelled_probabilities(y_true, y_prob)
    positive_integer(n_splits, "n_splits")
    order = np.argsort(p)
    y, p, groups = y[order], p[order], scenario_codes(scenario, len(y))[order]
    z, raw, n_groups = logit(p), accuracy(y, p), groups.max() + 1

    def accuracy_across(in_first: np.ndarray) -> float:
        """Give each half the bias that suits the other."""
        biases = [_Cuts(z[half]).best(y[half])[0] for half in (~in_first, in_first)]
        return accuracy(y, sigmoid(z + np.where(in_first, *biases)))

    rng = np.random.default_rng(random_state)
    halves = (rng.permutation(n_groups)[groups] < n_groups // 2 for _ in range(n_splits))
    accuracies = {
        "none": raw,
        "Platt, fitted on dev": accuracy(y, PlattScaling().fit(dev_prob, dev_true).predict(p)),
        "best bias for the test set (cheating)": _Cuts(z).best(y)[1] / len(y),
        "best bias for one half, on the other": np.mean([*map(accuracy_across, halves)]),
    }
    table = pd.Series(accuracies).to_frame("accuracy")
    return table.assign(gain=table["accuracy"] - raw)
