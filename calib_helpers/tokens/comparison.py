"""Fit many calibrators, score them beside the baselines, and allow for having tried so many."""

import copy
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtrit
from tqdm import tqdm

from calib_helpers._validation import (
    Floats,
    caught_warnings,
    choose,
    labelled_probabilities,
    scenario_codes,
)
from calib_helpers.intervals import auroc, loss_change
from calib_helpers.metrics import assign_bins, brier, ece
from calib_helpers.resampling import RandomState, times_drawn
from calib_helpers.scaling.yes_no import PlattScaling
from calib_helpers.tokens.responses import Responses, labels_for

N_BINS = 15
ROW_LOSSES = {"Brier": lambda y, p: (p - y) ** 2, "ECE": lambda y, p: abs(p - y)}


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
    from sklearn.metrics import average_precision_score  # slow to import

    scores = {"ECE": ece(y, p), "Brier": brier(y, p)}
    if y.min() == y.max():
        return scores
    scores |= {
        "AUROC": auroc(y, p, np.arange(len(y))).value,
        "AUPRC": average_precision_score(y, p),
    }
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

    Returns
    -------
    DataFrame
        One row per column: ``change`` (negative is better), ``low`` and ``high``.
    """
    choose("metric", metric, ROW_LOSSES)
    groups = scenario_codes(scenario, len(after))
    # The first row of weights is the sample itself.
    weights = np.vstack([np.ones(len(after)), *times_drawn(groups, n_resamples, random_state)])
    weights /= weights.sum(axis=1, keepdims=True)
    befores = np.asarray(before).reshape(len(np.asarray(before)), -1).T
    if len(befores) not in (1, after.shape[1]):
        raise ValueError(f"before needs 1 column or {after.shape[1]}, and has {len(befores)}.")

    def resampled(y: Floats, p: Floats) -> Floats:
        if metric == "Brier":
            return np.asarray(weights @ (p - y) ** 2)
        # A bin's part of the ECE is the size of its rows' summed errors.
        errors_by_bin = np.eye(N_BINS)[assign_bins(p, N_BINS, "uniform")] * (p - y)[:, None]
        return np.asarray(np.abs(weights @ errors_by_bin).sum(axis=1))

    changes, unseen = [], []
    for one, other in zip(cycle(befores), after.to_numpy().T):
        y, old = labelled_probabilities(y_true, one, "before")
        _, new = labelled_probabilities(y_true, other, "after")
        changes.append(resampled(y, new) - resampled(y, old))
        unseen.append(loss_change(y, old, new, groups, ROW_LOSSES[metric]).unseen)

    change = np.array(changes)[:, 0]
    misses = np.array(changes)[:, 1:] - change[:, None]
    spread = np.sqrt(np.mean(misses**2, axis=1))
    worst = (np.abs(misses) / np.maximum(spread, 1e-12)[:, None]).max(axis=0)
    reach = max(np.quantile(worst, 0.95), ndtri(0.975))  # with no spread, the quantile is 0
    # The spread is itself a guess, and a poor one where a few large scenarios make most of it.
    squares = np.bincount(groups) ** 2.0
    n_that_count = max(squares.sum() ** 2 / (squares @ squares), 2)
    reach = stdtrit(n_that_count - 1, ndtr(reach)) * (n_that_count / (n_that_count - 1)) ** 0.5
    down, up = reach * np.hypot(spread, np.transpose(unseen))
    table = {"change": change, "low": change - down, "high": change + up}
    return pd.DataFrame(table, index=after.columns)
