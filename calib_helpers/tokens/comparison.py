"""Fit many calibrators, score them beside the baselines, and allow for having tried so many."""

import copy
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tqdm import tqdm

from calib_helpers._validation import (
    Floats,
    caught_warnings,
    choose,
    labelled_probabilities,
    positive_integer,
    scenario_codes,
)
from calib_helpers.metrics import assign_bins, binned_gap, brier, ece
from calib_helpers.resampling import RandomState
from calib_helpers.scaling.platt import PlattScaling
from calib_helpers.tokens.responses import Responses, labels_for


@dataclass(frozen=True, repr=False)
class Comparison:
    """A table of scores, and for each test set a table of the confidences behind them."""

    scores: pd.DataFrame
    confidences: dict[str, pd.DataFrame]


def compare(
    calibrators: Mapping[str, Any],
    train: Responses,
    tests: Mapping[str, Responses],
    *,
    label: str = "correct",
    progress: bool = True,
) -> Comparison:
    """Fit a copy of each calibrator on ``train``, and score it on each test set.

    Three baselines come first: "raw", "constant" (the training accuracy), and "response Platt"
    (Platt scaling of the mean token confidence).

    Parameters
    ----------
    calibrators : dict
        By name; anything with ``fit(responses, y)`` and ``predict(responses)``.
    label : str
        The column of each ``.table`` that holds 1 for a right response.

    Returns
    -------
    Comparison
        ``scores`` has one row per method and test set: ``ECE``, ``Brier``, ``AUROC``, ``AUPRC``,
        the mean confidence ``if_right`` and ``if_wrong``, and the fit's ``warnings``.
        ``confidences[test]`` has one row per response and one column per method.
    """
    if any(label not in responses.table for responses in (train, *tests.values())):
        raise ValueError(f"Every table needs the column {label!r}; fill it with grade().")
    y = labels_for(train, train.table[label])
    with caught_warnings() as platt_warnings:
        platt = PlattScaling().fit(train.mean_confidence(), y)
    notes = {"raw": [], "constant": [], "response Platt": platt_warnings}
    if taken := set(notes) & set(calibrators):
        raise ValueError(f"The names {sorted(taken)} are taken by the baselines.")
    columns = {
        test: {
            "raw": (raw := responses.mean_confidence()),
            "constant": np.full(len(responses), y.mean()),
            "response Platt": platt.predict(raw),
        }
        for test, responses in tests.items()
    }
    for name in tqdm(calibrators, disable=not progress, leave=False, file=sys.stdout, unit="fit"):
        with caught_warnings() as notes[name]:
            fitted = copy.deepcopy(calibrators[name]).fit(train, y)
        for test, responses in tests.items():
            columns[test][name] = fitted.predict(responses)
    rows = [
        {"method": name, "test": test}
        | _scores(*labelled_probabilities(tests[test].table[label], p))
        | {"warnings": " ".join(notes[name])}
        for test, by_method in columns.items()
        for name, p in by_method.items()
    ]
    return Comparison(pd.DataFrame(rows), {test: pd.DataFrame(c) for test, c in columns.items()})


def _scores(y: Floats, p: Floats) -> dict[str, Any]:
    from sklearn.metrics import average_precision_score, roc_auc_score  # slow to import

    scores = {"ECE": ece(y, p), "Brier": brier(y, p)}
    if y.min() == y.max():
        return scores
    scores |= {"AUROC": roc_auc_score(y, p), "AUPRC": average_precision_score(y, p)}
    return scores | {"if_right": p[y == 1].mean(), "if_wrong": p[y == 0].mean()}


def joint_intervals(
    y_true: ArrayLike,
    before: ArrayLike,
    after: pd.DataFrame,
    *,
    metric: str = "Brier",
    scenario: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Return each column's change from ``before``, with 95% intervals that hold all at once.

    It is the paired bootstrap, with every interval widened until, in 95% of resamples, none of
    them misses. So it stays honest about whichever column you pick after looking.

    Lesson 09 explains it.

    Parameters
    ----------
    before : array-like
        One column of probabilities, or one for each column of ``after``.
    after : DataFrame
    metric : {"Brier", "ECE"}
        Intervals for the ECE are rough when a method is near its noise floor.

    Returns
    -------
    DataFrame
        One row per column: ``change`` (negative is better), ``low`` and ``high``.
    """
    choose("metric", metric, ("Brier", "ECE"))
    positive_integer(n_resamples, "n_resamples")
    groups = scenario_codes(scenario, len(after))
    n_groups = groups.max() + 1
    rng = np.random.default_rng(random_state)
    draws = rng.multinomial(n_groups, np.full(n_groups, 1 / n_groups), size=n_resamples)
    weights = np.vstack([np.ones(len(after)), draws[:, groups]])  # the first row is the sample
    weights /= weights.sum(axis=1, keepdims=True)

    def resampled(columns: ArrayLike) -> Floats:
        scores = []
        for column in np.asarray(columns).reshape(len(np.asarray(columns)), -1).T:
            y, p = labelled_probabilities(y_true, column)
            if metric == "Brier":
                scores.append(weights @ (p - y) ** 2)
            else:
                bins = assign_bins(p, 15, "uniform")
                scores.append([binned_gap(bins, errors) for errors in len(p) * weights * (p - y)])
        return np.array(scores)

    changes = resampled(after) - resampled(before)
    change, misses = changes[:, 0], changes[:, 1:] - changes[:, :1]
    spread = np.sqrt(np.mean(misses**2, axis=1))
    worst = (np.abs(misses) / np.maximum(spread, 1e-12)[:, None]).max(axis=0)
    reach = np.quantile(worst, 0.95) * spread
    table = {"change": change, "low": change - reach, "high": change + reach}
    return pd.DataFrame(table, index=after.columns)
