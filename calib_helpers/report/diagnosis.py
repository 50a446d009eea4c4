"""From a table of labelled probabilities to a report."""

import numpy as np
import pandas as pd
from scipy import special

from calib_helpers._options import option
from calib_helpers._validation import (
    Floats,
    as_groups,
    caught_warnings,
    labelled_probabilities,
    share,
)
from calib_helpers.intervals import loss_change
from calib_helpers.lean import best_bias, lean_table
from calib_helpers.metrics import brier, check_n_bins, ece, log_loss
from calib_helpers.odds import logit_limit
from calib_helpers.readers.table import event_of
from calib_helpers.report.baseline import Rows, baseline_of
from calib_helpers.report.calibrator import (
    Calibrator,
    kinds_of,
    probabilities_and_logits,
    scenarios_of,
)
from calib_helpers.report.choice import choose_fix
from calib_helpers.report.faults import find_faults, is_clearly_off
from calib_helpers.report.fixes import CHOSEN, FIXES, Sample, fit, held_out, predict
from calib_helpers.report.promise import answers, make_promise
from calib_helpers.report.views import Report
from calib_helpers.resampling import RandomState, ece_noise_floor

MOST_KINDS = 100
# The fewest rows, rows with the rarer label, and scenarios: to try any fix, and to clear a model.
TO_FIT, TO_CLEAR = (50, 10, 10), (200, 15, 30)
TO_FIT_IF_CLEARLY_OFF = (50, 1, 10)  # four yeses in 2,000 rows prove a P(yes) of 0.24 wrong


def diagnose(
    table: pd.DataFrame,
    *,
    n_bins: int = 15,
    precision: float | None = None,
    random_state: RandomState = 0,
) -> Report:
    """Say whether to leave a model alone, scale it, fit it per kind or change the question.

    Parameters
    ----------
    table : DataFrame
        From a reader or a loader, or any table with the columns ``p`` and ``label``. The columns
        ``kind`` (at most 100 different) and ``scenario`` are used if they are there.
    n_bins : int
        For the ECE.
    precision : float, optional
        Also find the confidence from which this share of the answers can be promised to be
        right, as :func:`~calib_helpers.precision_threshold` does. ``calibrator.accepts`` uses it.

    Returns
    -------
    Report
        Print it, or make it the last line of a notebook's cell.

    Examples
    --------
    >>> from calib_helpers.datasets import simulate_yes_no
    >>> diagnose(simulate_yes_no(1000, stretch=2)).recommendation
    'temperature'
    """
    check_n_bins(n_bins)
    if precision is not None:
        share(precision, "precision")
    p, z = probabilities_and_logits(table)
    if "label" not in table:
        raise ValueError(
            f"A diagnosis needs labels. Name their column with {option('label')}, or give a table "
            f"of them with {option('labels')}, when the file is read."
        )
    y, _ = labelled_probabilities(table["label"], p)
    kinds, scenario = kinds_of(table), scenarios_of(table)
    names, kind_codes = as_groups(kinds, "kind", len(y))
    if len(names) > MOST_KINDS:
        raise ValueError(
            f"There are {len(names):,} kinds, and the limit is {MOST_KINDS}. Name a broader column "
            f"with {option('kind')}; one that marks rows which belong together goes in "
            f"{option('scenario')}."
        )
    event, limit = event_of(table), logit_limit(z)
    sample = Sample(np.clip(z, -limit, limit), y, kind_codes, scenario)
    rng = np.random.default_rng(random_state)

    method, withdrawn, fixes, calibrated = "leave_alone", "", pd.DataFrame(), p
    shortage = _shortage(sample, TO_FIT)
    if shortage and is_clearly_off(y, p, scenario) and not _shortage(sample, TO_FIT_IF_CLEARLY_OFF):
        shortage = ""
    if not shortage:
        with caught_warnings():  # those that matter come back from the final fit
            method = choose_fix(sample, rng)
            candidates = _cross_validate(sample, p, rng)
        fixes, calibrated = _score(sample, candidates, n_bins), candidates[CHOSEN]
        if fixes["change"][FIXES[method]] > 0:
            method, withdrawn = "leave_alone", method
        shortage = _shortage(sample, TO_CLEAR) if method == "leave_alone" else ""
    with caught_warnings() as warnings:
        fix = fit(method, sample.z, y, kinds)
    fixed = p if fix is None else predict(fix, sample.z, kinds)

    promise = outlook = None
    if precision is not None:
        promise, outlook = make_promise(*answers(y, p, event), scenario, float(precision))
    calibrator = Calibrator(
        method,
        fix,
        event,
        base_rate=float(y.mean()),
        n_rows=len(y),
        logit_limit=limit,
        note=_note(table.attrs),
        reading=table.attrs.get("reading"),
        promise=promise,
        baseline=baseline_of(
            Rows(sample.z, fixed, scenario, y, kinds if "kind" in table else None)
        ),
    )
    has_intervals = scenario.max() > 0
    by_kind = lean_table(y, p, kind=kinds, scenario=scenario) if has_intervals else pd.DataFrame()
    counts = {
        "n": len(y),
        "n_skipped": table.attrs.get("n_skipped", 0),
        "n_saturated": int(np.isinf(z).sum()),
    }
    return Report(
        recommendation="too_few_labels" if shortage or withdrawn else method,
        calibrator=calibrator,
        fixes=fixes,
        kinds=by_kind,
        _figures=counts | _figures(y, p, event, n_bins, rng),
        _faults=find_faults(
            sample,
            p,
            None if fix is None else fixed,
            event=event,
            names=names,
            kinds=by_kind,
            is_per_kind=method == "per_kind",
        ),
        _ceiling=best_bias(y, p, random_state=rng) if event == "yes" else None,
        _outlook=outlook,
        _shortage=shortage,
        _withdrawn=withdrawn,
        _rounding_loss=log_loss(y, p) - log_loss(y, special.expit(sample.z)),
        _warnings=warnings,
        _account=table.attrs.get("account", ""),
        _curves=(y, p, calibrated),
    )


def _figures(
    y: Floats, p: Floats, event: str, n_bins: int, rng: np.random.Generator
) -> dict[str, object]:
    right, sure = answers(y, p, event)
    return {
        "event": event,
        "base_rate": float(y.mean()),
        "accuracy": float(right.mean()),
        "mean_confidence": float(sure.mean()),
        "n_bins": n_bins,
        "ece": ece(y, p, n_bins=n_bins),
        "ece_noise_floor": ece_noise_floor(p, n_bins=n_bins, random_state=rng).p95,
        "ece_top_label": ece(right, sure, n_bins=n_bins),
        "brier": brier(y, p),
        "log_loss": log_loss(y, p),
    }


def _shortage(sample: Sample, needed: tuple[int, int, int]) -> str:
    """Return what there is too little of, or nothing."""
    n_ones = int(sample.y.sum())
    counts = {
        "labelled rows": len(sample.y),
        "rows with the rarer label": min(n_ones, len(sample.y) - n_ones),
        "scenarios": int(sample.scenario.max()) + 1,
    }
    for (what, count), least in zip(counts.items(), needed, strict=True):
        if count < least:
            return f"at least {least} {what}, and there are {count}"
    return ""


def _cross_validate(sample: Sample, p: Floats, rng: np.random.Generator) -> dict[str, Floats]:
    """Return held-out probabilities for each fix, and for the choice made without each fold."""
    folds = list(sample.folds(rng))
    names = [name for name in FIXES if name != "per_kind" or sample.kind.max() > 0]
    # Left alone, the probabilities are not even clipped, so raw scores here as it does as given.
    candidates = {n: p if n == "leave_alone" else held_out(n, sample, folds) for n in names}
    chosen = np.empty(len(sample.y))
    for fitting, judging in folds:
        chosen[judging] = candidates[choose_fix(sample[fitting], rng)][judging]
    return {FIXES[name]: held for name, held in candidates.items()} | {CHOSEN: chosen}


def _score(sample: Sample, candidates: dict[str, Floats], n_bins: int) -> pd.DataFrame:
    y, rows = sample.y, {}
    for name, p in candidates.items():
        change = loss_change(y, candidates["raw"], p, sample.scenario)
        interval = change.value, *change.interval()
        rows[name] = ece(y, p, n_bins=n_bins), brier(y, p), log_loss(y, p), *interval
    columns = ["ece", "brier", "log_loss", "change", "low", "high"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def _note(attrs: dict[object, object]) -> str:
    """A recording knows its own model and prompt."""
    return "; ".join(f"{k}: {attrs[k]}" for k in ("model", "revision", "prompt") if k in attrs)
