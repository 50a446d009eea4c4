"""Hold new rows against those that a calibrator was fitted on."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from msgspec import structs
from numpy.typing import NDArray
from scipy.special import expit

from calib_helpers._formats.calibrator import Baseline, Fix
from calib_helpers._formats.files import Json
from calib_helpers._kinds import plain_name
from calib_helpers._validation import Integers
from calib_helpers.guarantee import cuts_of
from calib_helpers.intervals import Mean, chance_of_as_many, lowest_share, mean_gap, mean_of
from calib_helpers.readers.answers import Answers
from calib_helpers.report.calibrator import Calibrator, chance_right, predict
from calib_helpers.report.wording import as_text, percent, percents

MOST_KINDS = 100
Measures = dict[str, dict[str, Mean]]  # by test, and then by the part of the rows
Members = dict[str, NDArray[np.bool_]]  # the rows of each kind, band or answer
ALL, OTHER_KINDS, OTHER_ANSWERS = "all", "(new kinds)", "(other answers)"
FEWEST = 30  # rows to test a kind, and independent ones to test anything
FALSE_ALARMS = 0.05  # for all the tests behind a verdict together
FAULT_THAT_MATTERS = 0.05  # in a probability, or less where that is near 0 or 1
Z_ALARM, Z_CATCH = 2.6, 0.84  # standard errors: to fail a test, and more to do so 4 times in 5
ON_FIX, ON_SCORES = ("lean", "slope", "lean_by_kind"), ("mean_score", "spread", "bands")
FAILURES = {  # what a test has found, if it fails
    "slope": "High and low scores do not differ in outcome as it expects.",
    "lean_by_kind": "On {part!r} it is too {side} by {size:.2g}.",
    "promise": "The promise of {before} is broken: {now} of accepted answers are right.",
    "mean_score": "The scores have moved: their raw mean went from {before} to {now}.",
    "spread": "The scores have moved: they lie {how} their old centre.",
    "bands": "The scores have moved: one band of them went from {before} to {now} of the rows.",
    "kinds": "The mix of kinds has moved: {part!r} went from {before} to {now} of the rows.",
    "answers": "The mix of answers has moved: {part!r} went from {before} to {now} of the rows.",
}
HEADLINES = {
    "holds": "It holds",
    "unproven": "No fault found, but one could have been missed",
    "stale": "It has gone stale",
    "unmoved": "No change found",
    "moved": "The inputs have moved",
    "unchecked": "Too little could be checked",
}


@dataclass(frozen=True)
class Change:
    """One comparison. Of several kinds or bands, ``part`` is the one that has changed most."""

    part: str
    before: float
    now: float
    p_value: float

    def in_words(self, form: str) -> str:
        """Fill in one of ``FAILURES``."""
        before, now = percents(self.before, self.now)
        side = "high" if self.now > 0 else "low"
        how = "further from" if self.now > self.before else "nearer to"
        figures = {"before": before, "now": now, "size": abs(self.now)}
        return form.format(part=self.part, side=side, how=how, **figures)


@dataclass(frozen=True, repr=False)
class DriftCheck:
    """What :func:`check_drift` found. Print it.

    Attributes
    ----------
    verdict : str
        By the labels: "holds", "unproven" or "stale". By the scores: "unmoved" or "moved". Where
        there was next to nothing to test, "unchecked".
    failed : list of str
        The tests that found a change, whether or not the verdict rests on them.
    """

    verdict: str
    failed: list[str]
    _details: Json

    def to_dict(self) -> Json:
        """Return everything as plain numbers and text, as ``calib check --json`` prints it."""
        is_stale = self.verdict in ("stale", "moved")
        return {"verdict": self.verdict, "stale": is_stale, "failed": self.failed} | self._details

    def __repr__(self) -> str:
        paragraphs = self._details["findings"] + self._details["not_checked"]
        return as_text({HEADLINES[self.verdict]: paragraphs})


def check_drift(calibrator: Calibrator, table: pd.DataFrame | Answers) -> DriftCheck:
    """Say whether a fix and its promise still hold or, without labels, whether the inputs moved.

    Each test compares a mean on the new rows with the same mean on the old ones, and so allows
    for the luck in both. Where nothing has changed, at most one verdict in twenty is a false alarm.
    Lesson 14 shows it at work.

    Parameters
    ----------
    calibrator : Calibrator
        From a report, or from :func:`load_calibrator`.
    table : DataFrame
        New rows, with the raw ``p``. ``label``, ``kind`` and ``scenario`` are used if there.
        Some labels may be missing.

    Examples
    --------
    >>> from calib_helpers.datasets import simulate_yes_no
    >>> from calib_helpers.report import diagnose
    >>> calibrator = diagnose(simulate_yes_no(1000)).calibrator
    >>> check_drift(calibrator, simulate_yes_no(1000, shift=1, random_state=1)).verdict
    'stale'
    """
    rows = calibrator.answers_in(table)
    labelled, obstacle = rows[rows.has_label], _obstacle(calibrator, rows)
    has_labels = _n_independent(labelled) >= FEWEST
    on_fix, fix_holds = _on_the_fix(calibrator, labelled) if has_labels else ("", False)
    on_promise, promise_holds, on_coverage, tests = _on_the_promise(calibrator, rows)
    tests = _tests(calibrator, rows) | tests

    # Labels that bear out the fix and the promise overrule the scores, which may move far and still
    # suit them. They cannot speak for the size of a scenario, or for each of several options.
    on_inputs = {*ON_SCORES, "kinds", *(["answers"] if rows.event == "yes" else [])}
    overruled = tests.keys() & on_inputs if fix_holds and promise_holds else set()
    alarms = _failed(tests, tests.keys() - overruled)
    failed = alarms + _failed(tests, overruled)
    if alarms:
        verdict = "stale" if {*alarms} & {*ON_FIX, "promise"} else "moved"
    elif obstacle or not has_labels:
        verdict = "unchecked" if obstacle else "unmoved"
    else:
        verdict = "holds" if fix_holds and promise_holds else "unproven"

    said = {name: tests[name].in_words(FAILURES.get(name, "")) for name in failed}
    if said.keys() & ON_FIX:
        on_fix = _joined(_on_the_fault(calibrator, labelled), *map(said.get, ON_FIX))
    findings = [on_fix, _joined(said.get("promise", on_promise), on_coverage)]
    if calibrator.baseline and verdict != "unchecked":
        findings.append(_on_the_inputs(said, tests.get("scenario_size")))
    if alarms:
        findings.append("Label a fresh sample of this traffic, and check or fit again.")
    details = {
        "n": len(rows),
        "findings": [*filter(None, findings)],
        "not_checked": [*filter(None, [obstacle, *_notes(calibrator, rows)])],
        "tests": {name: vars(test) for name, test in tests.items()},
    }
    return DriftCheck(verdict, failed, details)


def _failed(tests: dict[str, Change], names: set[str]) -> list[str]:
    """Return which of these tests fail, when they share the false alarms."""
    return [n for n in tests if n in names and tests[n].p_value < FALSE_ALARMS / len(names)]


def _n_independent(rows: Answers) -> float:
    return len(rows) ** 2 / max(int(np.sum(np.bincount(rows.scenario) ** 2)), 1)


def _tests(calibrator: Calibrator, rows: Answers) -> dict[str, Change]:
    """Return every comparison with the old rows. A version 1 file allows only those on labels."""
    commonest = np.argsort(-np.bincount(rows.kind))[: min(MOST_KINDS, len(rows.kinds))]
    centre, kinds = float(calibrator.clip(rows.z).mean()), [rows.kinds[k] for k in commonest]
    old = calibrator.baseline or Baseline(centre, [], kinds, {})
    new = _measure(rows, calibrator, old, [*old.measures.get("answers", ())])
    names = [name for name in new if name in ON_FIX or name in old.measures]
    tests = {name: _compare(name, old.measures, new[name], calibrator.n_rows) for name in names}
    promise, sizes = calibrator.promise, np.bincount(rows.scenario)
    largest = promise.largest_scenario if promise and promise.threshold is not None else None
    if largest and sizes.max() > largest and "mean_score" in names:
        # If nothing has changed, the largest scenarios are as likely to be old as new.
        n_old, larger = old.measures["mean_score"][ALL].n_scenarios, np.arange(sum(sizes > largest))
        chance = np.prod((len(sizes) - larger) / (len(sizes) + n_old - larger))
        chance *= sizes.max() <= 2 * largest  # far beyond the promise, luck is no excuse
        tests["scenario_size"] = Change(ALL, largest, int(sizes.max()), float(chance))
    return tests


def _compare(name: str, before: Measures, parts: dict[str, Mean], n_fitted: int) -> Change:
    n_now, tests = sum(mean.n_rows for mean in parts.values()), []
    for part, now in parts.items():
        # With no record of it, a gap is taken to have been 0 on its share of the old rows.
        n_then = max(1, round(n_fitted * now.n_rows / n_now))
        then = before.get(name, {}).get(part, Mean(0.0, 0.0, n_then, n_then))
        # If nothing has changed they share one spread, and a small sample may understate it.
        spread = max(mean.error * mean.n_rows**0.5 for mean in (now, then))
        error = spread * (1 / now.n_rows + 1 / then.n_rows) ** 0.5
        against_old = replace(now, error=error, n_scenarios=min(now.n_scenarios, then.n_scenarios))
        is_sound = name in ON_FIX and abs(now.value) <= now.error  # a change for the better
        chance = 1.0 if is_sound else against_old.chance_if(then.value)
        tests.append(Change(part, then.value, now.value, chance))
    worst = min(tests, key=lambda test: test.p_value)
    return replace(worst, p_value=min(1.0, worst.p_value * len(tests)))


def _on_the_fix(calibrator: Calibrator, rows: Answers) -> tuple[str, bool]:
    """Bound the fix's mean gap, both in its probabilities and in the chances of its answers."""
    pairs = (rows.label, predict(calibrator, rows)), (rows.right, chance_right(calibrator, rows))
    gaps = [mean_gap(y, p, rows.scenario) for y, p in pairs]
    at_most = np.abs([gap.interval(0.9) for gap in gaps]).max()  # each end has a risk of 5%
    rarer = min(calibrator.base_rate, 1 - calibrator.base_rate)
    if at_most <= (fault := np.clip(rarer / 2, 0.001, FAULT_THAT_MATTERS)):
        return f"The fix holds: on average it is off by {100 * at_most:.2g} points at most.", True
    error = np.hypot(gaps[0].error, gaps[0].unseen.min())
    n_alone = len(rows) * ((Z_ALARM + Z_CATCH) * error / fault) ** 2
    # The test allows for the luck of the old rows too, and no new label can lessen that.
    needed = f"more than the {calibrator.n_rows:,} labels that it was fitted on, so fit it on more"
    if n_alone < 0.9 * calibrator.n_rows:
        needed = _about(n_alone / (1 - n_alone / calibrator.n_rows))
    return (
        f"No fault is found in the fix, but these {len(rows):,} labels could have missed one of "
        f"{100 * at_most:.2g} points. Catching one of {100 * fault:.2g}, four times in five, "
        f"takes {needed}."
    ), False


def _on_the_promise(
    calibrator: Calibrator, rows: Answers
) -> tuple[str, bool, str, dict[str, Change]]:
    """Return what the labels show, whether that is that it holds, its coverage, and its test."""
    if not (promise := calibrator.promise) or promise.threshold is None:
        return "", True, "", {}
    accepted, target = calibrator.accepts(rows), promise.precision
    now, before = percents(float(accepted.mean()), promise.share_accepted)
    coverage = f"The threshold accepts {now} of these rows, against {before} before."
    if not len(judged := rows[accepted & rows.has_label]):
        return "", False, coverage, {}
    cut = cuts_of(judged.right, np.zeros(len(judged)), judged.scenario)
    seen, evidence = float(cut.precision[0]), float(cut.evidence[0])
    test = {"promise": Change(ALL, target, seen, chance_of_as_many(1 - seen, evidence, 1 - target))}
    at_least = float(lowest_share(cut.precision, cut.evidence, 1 - promise.confidence)[0])
    promised, right = percents(target, seen)
    found = f"{right} of the {len(judged):,} accepted answers with labels are right"
    if at_least >= target:
        return f"The promise of {promised} holds: {found}.", True, coverage, test
    fallen = target - min(FAULT_THAT_MATTERS, 1 - target, target)
    margin = Z_ALARM * (target * (1 - target)) ** 0.5 + Z_CATCH * (fallen * (1 - fallen)) ** 0.5
    needed = _about((margin / (target - fallen)) ** 2 * rows.has_label.sum() / evidence)
    unproven = (
        f"The promise of {promised} is neither shown nor disproved: {found}, and the true share "
        f"could be as low as {percent(at_least)}. Catching a fall to {percent(fallen)} takes "
        f"{needed}."
    )
    return unproven, False, coverage, test


def _about(n_labels: float) -> str:
    return f"about {float(f'{n_labels:.2g}'):,.0f} labels"


def _on_the_fault(fix: Fix, rows: Answers) -> str:
    said, seen = percents(float(predict(fix, rows).mean()), float(rows.label.mean()))
    return (
        f"The fix no longer holds. On {len(rows):,} labelled rows it says {said} on average, and "
        f"{seen} are {rows.event}."
    )


def _on_the_inputs(said: dict[str, str], size: Change | None) -> str:
    unmoved = "The scores are spread as they were, within luck."
    scores = next((said[name] for name in ON_SCORES if name in said), unmoved)
    text = _joined(scores, said.get("kinds"), said.get("answers"))
    if size:
        text += f" A scenario has {size.now:,} rows, and the promise covers up to {size.before:,}."
    return text


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _obstacle(calibrator: Calibrator, rows: Answers) -> str:
    """Return why finding no fault would mean nothing here, if it would."""
    if rows.n_skipped > len(rows):
        return f"Most rows cannot be used: {rows.n_skipped:,} of {rows.n_skipped + len(rows):,}."
    if (count := _n_independent(rows)) < FEWEST:
        return (
            f"A check takes {FEWEST} independent rows, and these are worth {int(count)}. Rows of "
            "one scenario count as one."
        )
    if not calibrator.baseline and _n_independent(rows[rows.has_label]) < FEWEST:
        return f"Without {FEWEST} labels, nothing can be checked in a version 1 calibrator."
    return ""


def _notes(calibrator: Calibrator, rows: Answers) -> list[str]:
    notes = []
    if _n_independent(labelled := rows[rows.has_label]) < FEWEST:
        few = f"With only {len(labelled):,} labels, in {len({*labelled.scenario}):,} scenario(s)"
        notes.append(
            f"{few if len(labelled) else 'Without labels'}, all that can be known is whether the "
            "inputs have moved. A fix and its promise can fail while they do not, and hold when "
            "they do. To check those, label a random sample of several hundred rows."
        )
    if calibrator.baseline is None:
        notes.append(
            "This calibrator was first saved in format version 1, which keeps no summary of its "
            "rows. So only the fix is checked, as if it had left no fault. Fit and save it again."
        )
    elif calibrator.baseline.kinds and not rows.kinds:
        notes.append("The kinds cannot be checked, since these rows have none.")
    return notes


def baseline_of(answers: Answers, fix: Fix) -> Baseline:
    """Summarise the rows that a fix was fitted on."""
    z = fix.clip(answers.z)
    # Each edge is a hair above its decile, so that rounding cannot move a tie across it.
    edges = np.unique(np.quantile(z, np.arange(1, 10) / 10, method="lower")) + 1e-6
    frame = Baseline(float(z.mean()), edges.tolist(), list(answers.kinds), {})
    # Of answers that the model wrote freely, only the common ones will come again.
    counts = np.bincount(answers.answer[answers.has_answer], minlength=len(answers.options))
    is_common = (counts >= max(FEWEST, len(answers) / MOST_KINDS)) | (answers.log_p is not None)
    options = [plain_name(name) for name in compress(answers.options, is_common)]
    return structs.replace(frame, measures=_measure(answers, fix, frame, options))


def _measure(rows: Answers, fix: Fix, frame: Baseline, options: list[str]) -> Measures:
    """Return every mean that these rows allow. Old rows and new go through this same function."""

    def members(known: list[str], other: str, names: list[str], codes: Integers) -> Members:
        place = {name: k for k, name in enumerate(dict.fromkeys([*known, other]))}
        codes = np.array([place.get(name, place[other]) for name in [*names, other]])[codes]
        return {name: codes == k for name, k in place.items() if known and names}

    z, scenario = fix.clip(rows.z), rows.scenario
    band = np.searchsorted(frame.edges, z)
    shares = {
        "bands": {str(k): band == k for k in range(len(frame.edges) + 1)},
        "kinds": members(frame.kinds, OTHER_KINDS, [*rows.kinds], rows.kind),
        "answers": members(options, OTHER_ANSWERS, [*map(plain_name, rows.options)], rows.answer),
    }
    found = {
        "mean_score": {ALL: mean_of(expit(z), scenario)},
        "spread": {ALL: mean_of(np.abs(z - frame.centre), scenario)},
    }
    for test, parts in shares.items():
        found[test] = {part: mean_of(own * 1.0, scenario, (0, 1)) for part, own in parts.items()}
    if (known := rows.has_label).any():
        y, fixed, scenario = rows.label[known], predict(fix, rows)[known], scenario[known]
        found["lean"] = {ALL: mean_gap(y, fixed, scenario)}
        found["slope"] = {ALL: mean_of((z[known] - frame.centre) * (fixed - y), scenario)}
        found["lean_by_kind"] = {
            kind: mean_gap(y[own], fixed[own], scenario[own])
            for kind, every in shares["kinds"].items()
            if FEWEST <= (own := every[known]).sum() < len(y)
        }
    return {test: parts for test, parts in found.items() if parts}
