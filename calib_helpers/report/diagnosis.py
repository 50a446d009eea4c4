"""From labelled answers to a report: which fix, and what is wrong."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import structs, to_builtins

from calib_helpers._formats.files import Json
from calib_helpers._options import option
from calib_helpers._validation import Floats, caught_warnings, labelled_probabilities, share
from calib_helpers.intervals import loss_change, mean_gap
from calib_helpers.lean import best_bias, lean_table
from calib_helpers.metrics import brier, check_n_bins, ece, log_loss
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.dataframe import as_answers
from calib_helpers.report import wording
from calib_helpers.report.calibrator import Calibrator, fit, has_true_options
from calib_helpers.report.check import MOST_KINDS, baseline_of
from calib_helpers.report.choice import CHOSEN, LEVEL, choose_fix, held_out, methods_for
from calib_helpers.report.threshold import Threshold, find_threshold
from calib_helpers.report.wording import FEWEST_ROWS, NAMES
from calib_helpers.resampling import RandomState, ece_noise_floor

# The fewest rows, rows with the rarer label, and scenarios: to try any fix, and to clear a model.
TO_FIT, TO_CLEAR = (50, 10, 10), (200, 15, 30)
TO_FIT_IF_CLEARLY_OFF = (50, 1, 10)  # four yeses in 2,000 rows prove a P(yes) of 0.24 wrong
CLEAR = 0.05  # the direction is named where a 95% interval leaves out 0
FEWEST_PER_LABEL = 10  # in a kind, for its AUROC to mean anything
REVERSED_BELOW, WEAK_BELOW, UNKNOWN_FROM = 0.45, 0.65, 0.7  # AUROCs


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What :func:`diagnose` found.

    Attributes
    ----------
    recommendation : str
        "leave_alone", "temperature", "platt", "isotonic", "per_kind", "per_answer", "per_option"
        or "too_few_labels".
    calibrator : Calibrator
        That fix, fitted on all rows, with ``predict(table)`` and ``save(path, note=...)``.
        With too few labels, it leaves the probabilities alone.
    fixes : DataFrame
        Each fix's held-out scores, and its ``change`` in log loss with a 95% paired interval
        from ``low`` to ``high``. It is empty if there were too few labels to try any.
    kinds : DataFrame
        As from :func:`~calib_helpers.lean.lean_table`.
    options : DataFrame
        Each option's share of the ``answers`` and of the ``truths``, its ``precision`` and its
        ``lean``. It is empty unless each option has a probability.
    """

    recommendation: str
    calibrator: Calibrator
    fixes: pd.DataFrame
    kinds: pd.DataFrame
    options: pd.DataFrame
    _answers: Answers
    _held_out: Floats
    _figures: Json
    _leans: bool  # whether the mean probability is clearly off the share of 1s
    _threshold: Threshold | None
    _shortage: str
    _withdrawn: str  # a fix that was called for, but did harm on held-out rows
    _warnings: list[str]

    def to_dict(self) -> Json:
        """Return everything as plain numbers and text, as ``calib report --json`` prints it."""
        promise = to_builtins(self.calibrator.promise)
        if self._threshold:
            promise["threshold"] = promise.pop("at_least")
            promise["more_labels"] = self._threshold.more_labels
        return {
            "recommendation": self.recommendation,
            "advice": wording.advice(self),
            "formula": wording.formula(self.calibrator),
            "promise": promise,
            **self._figures,
            **{name: _plain(getattr(self, name)) for name in ("fixes", "kinds", "options")},
            "reading": self._answers.account,
        }

    def save_html(self, path: str | PathLike[str]) -> None:
        """Write one page that holds its own figures, and needs no network."""
        from calib_helpers.report.page import write_page  # matplotlib is slow to import

        write_page(self, Path(path))

    def _repr_html_(self) -> str:
        from calib_helpers.report.page import body

        return body(self)

    def __repr__(self) -> str:
        return wording.as_text(wording.sections(self))


def diagnose(
    table: pd.DataFrame | Answers,
    *,
    n_bins: int = 15,
    precision: float | None = None,
    random_state: RandomState = 0,
) -> Report:
    """Say whether to leave a model alone, scale it, fit it per kind or change the question.

    Lesson 12 walks through a report.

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
    answers, rng = _labelled(as_answers(table)), np.random.default_rng(random_state)
    y, p, scenario = answers.label, answers.p, answers.scenario

    leans = mean_gap(y, p, scenario).chance_if(0) < LEVEL
    shortage = _shortage(answers, TO_FIT)
    if leans and not _shortage(answers, TO_FIT_IF_CLEARLY_OFF):
        shortage = ""
    method, withdrawn, scores, as_chosen = "leave_alone", "", pd.DataFrame(), p
    if not shortage:
        with caught_warnings():  # those that matter come back from the final fit
            method = choose_fix(answers, rng)
            scores, as_chosen = _scores(answers, n_bins, rng)
        if method != "leave_alone" and scores["change"][[NAMES[method], CHOSEN]].max() > 0:
            method, withdrawn = "leave_alone", method
        shortage = _shortage(answers, TO_CLEAR) if method == "leave_alone" else ""
    with caught_warnings() as warnings:
        fix = fit(method, answers)

    kinds, options = pd.DataFrame(), _options(answers)
    if scenario.max() > 0:
        names = np.array(answers.kinds or ["all"], dtype=object)[answers.kind]
        kinds = lean_table(y, p, kind=names, scenario=scenario)
    favoured = options["lean"][options["favoured"]] if len(options) else options
    figures = _figures(answers, n_bins, rng)
    figures["favoured"] = favoured.idxmax() if len(favoured) else None
    figures |= _signal(kinds[:0] if method == "per_answer" else kinds, answers)  # it is p's alone
    own_rng = np.random.default_rng(random_state)  # so no figure's draws can move the promise
    threshold = find_threshold(answers, fix, float(precision), own_rng) if precision else None
    calibrator = Calibrator(
        **structs.asdict(fix),
        event="yes" if answers.event == "yes" else "right",
        base_rate=float(y.mean()),
        n_rows=len(y),
        note=answers.note,
        reading=answers.reading.to_json() if answers.reading else None,
        promise=threshold.promise if threshold else None,
        baseline=baseline_of(answers, fix),
    )
    return Report(
        recommendation="too_few_labels" if shortage or withdrawn else method,
        calibrator=calibrator,
        fixes=scores,
        kinds=kinds,
        options=options,
        _answers=answers,
        _held_out=as_chosen,
        _figures=figures,
        _leans=leans,
        _threshold=threshold,
        _shortage=shortage,
        _withdrawn=withdrawn,
        _warnings=warnings,
    )


def _labelled(answers: Answers) -> Answers:
    if not answers.has_label.any():
        raise ValueError(
            f"A diagnosis needs labels. Name their column with {option('label')}, or give a table "
            f"of them with {option('labels')}, when the file is read."
        )
    labelled_probabilities(answers.label, answers.p)
    if not answers.has_answer.any():
        raise ValueError(f"Every answer is blank. Give {option('answer', 'none')} to do without.")
    if len(answers.kinds) > MOST_KINDS:
        raise ValueError(
            f"There are {len(answers.kinds):,} kinds, and the limit is {MOST_KINDS}. Name a "
            f"broader column with {option('kind')}; one that marks rows which belong together "
            f"goes in {option('scenario')}."
        )
    return answers


def _shortage(answers: Answers, needed: tuple[int, int, int]) -> str:
    """Return what there is too little of, or nothing."""
    n_ones = int(answers.label.sum())
    counts = {
        "labelled rows": len(answers),
        "rows with the rarer label": min(n_ones, len(answers) - n_ones),
        "scenarios": int(answers.scenario.max()) + 1,
    }
    for (what, count), least in zip(counts.items(), needed, strict=True):
        if count < least:
            return f"at least {least} {what}, and there are {count}"
    return ""


def _scores(answers: Answers, n_bins: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats]:
    """Score each fix on held-out rows, and also the choice among them, made without those rows."""
    held, n_right = held_out([*methods_for(answers), CHOSEN], answers, rng)
    y, rows = answers.label, {}
    for method, p in held.items():
        row = {"accuracy": n_right[method] / len(y)} if "per_option" in held else {}
        row |= {"ece": ece(y, p, n_bins=n_bins), "brier": brier(y, p), "log_loss": log_loss(y, p)}
        change = loss_change(y, answers.p, p, answers.scenario)
        low, high = change.interval()
        rows[NAMES.get(method, method)] = row | {"change": change.value, "low": low, "high": high}
    return pd.DataFrame.from_dict(rows, orient="index"), held[CHOSEN]


def _figures(answers: Answers, n_bins: int, rng: np.random.Generator) -> Json:
    """Describe the answers as given. A fault is read from them, never from a fitted parameter."""
    y, p, answered = answers.label, answers.p, answers.has_answer
    right, sure = answers.right[answered], answers.confidence[answered]
    gap = mean_gap(right, sure, answers.scenario[answered])
    direction = "overconfident" if gap.value > 0 else "underconfident"
    n_draws, shared = 1000 if len(y) <= 100_000 else 200, answers.shared_scenario
    floor = ece_noise_floor(p, n_bins=n_bins, n_draws=n_draws, scenario=shared, random_state=rng)
    follows_p_yes = answers.event == "yes" and "per_answer" not in methods_for(answers)
    ceiling = vars(best_bias(y, p, scenario=shared, random_state=rng)) if follows_p_yes else None
    return {
        "direction": direction if gap.chance_if(0) < CLEAR else None,
        "n": len(y),
        "n_skipped": answers.n_skipped,
        "n_saturated": int(np.isinf(answers.z).sum()),
        "event": answers.event,
        "base_rate": float(y.mean()),
        "accuracy": float(right.mean()),
        "mean_confidence": float(sure.mean()),
        "n_bins": n_bins,
        "ece": ece(y, p, n_bins=n_bins),
        "ece_noise_floor": floor.p95,
        "ece_top_label": ece(right, sure, n_bins=n_bins),
        "brier": brier(y, p),
        "log_loss": log_loss(y, p),
        "ceiling": ceiling,
    }


def _options(answers: Answers) -> pd.DataFrame:
    """Return each option's shares. Its lean is its mean probability less its share of truths."""
    if answers.log_p is None or not has_true_options(answers):
        return pd.DataFrame()
    rows = {}
    for place, name in enumerate(answers.options):
        is_said, is_true = answers.answer == place, 1.0 * (answers.truth == place)
        lean = mean_gap(is_true, np.nan_to_num(np.exp(answers.log_p[:, place])), answers.scenario)
        precision = is_true[is_said].mean() if is_said.any() else np.nan
        is_favoured = lean.value > 0 and lean.chance_if(0) < LEVEL / len(answers.options)
        is_favoured &= is_said.mean() > is_true.mean()
        shares = is_said.mean(), is_true.mean(), precision
        rows[name] = *shares, lean.value, *lean.interval(), bool(is_favoured)
    columns = ["answers", "truths", "precision", "lean", "lean_low", "lean_high", "favoured"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def _signal(kinds: pd.DataFrame, answers: Answers) -> dict[str, list[str]]:
    """Return the kinds whose AUROC is near 0.5, a little above it, and below it."""
    counts = [np.bincount(answers.kind, y) for y in (answers.label, 1 - answers.label)]
    rarer = dict(zip(answers.kinds or ["all"], np.minimum(*counts), strict=False))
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
    return {"no_signal": none, "weak_signal": weak, "reversed_signal": backwards}


def _plain(table: pd.DataFrame) -> object:
    return table.astype(object).where(table.notna(), None).to_dict(orient="index")
