"""Hold new rows against those that a calibrator was fitted on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from calib_helpers._formats.calibrator import Baseline, Fix, Promise
from calib_helpers._formats.files import Json
from calib_helpers._validation import Floats, labelled_probabilities
from calib_helpers.guarantee import running_evidence
from calib_helpers.intervals import Mean, chance_of_as_many, mean_gap, mean_of
from calib_helpers.readers.answers import Answers
from calib_helpers.report.calibrator import Calibrator
from calib_helpers.report.fixes import predict
from calib_helpers.report.wording import as_text, percent, percents

MOST_KINDS = 100
Measures = dict[str, dict[str, Mean]]  # by test, and then by the part of the rows
ALL, OTHER_KINDS = "all", "(new kinds)"
FEWEST_IN_KIND = 30
FALSE_ALARMS = 0.05  # for all the tests behind a verdict together
FEW_LABELS = 100
ON_LABELS = ("lean", "slope", "lean_by_kind", "promise")
HEADLINES = {
    "holds": "No fault found",
    "stale": "It has gone stale",
    "unmoved": "No change found",
    "moved": "The inputs have moved",
    "unchecked": "Nothing could be checked",
}


@dataclass(frozen=True)
class Test:
    """One comparison. Of several kinds or bands, ``part`` is the one that has changed most."""

    part: str
    before: float
    now: float
    p_value: float


@dataclass(frozen=True, repr=False)
class DriftCheck:
    """What :func:`check_drift` found. Print it.

    Attributes
    ----------
    verdict : str
        With labels, "holds" or "stale". Without, "unmoved" or "moved". With neither labels nor a
        record of the old scores, "unchecked".
    failed : list of str
        The tests that found a change, whether or not the verdict rests on them.
    """

    verdict: str
    failed: list[str]
    _n_rows: int
    _tests: dict[str, Test]
    _findings: list[str]
    _not_checked: list[str]

    def to_dict(self) -> Json:
        """Return everything as plain numbers and text, as ``calib check --json`` prints it."""
        return {
            "verdict": self.verdict,
            "stale": self.verdict in ("stale", "moved"),
            "n": self._n_rows,
            "findings": self._findings,
            "not_checked": self._not_checked,
            "failed": self.failed,
            "tests": {name: vars(test) for name, test in self._tests.items()},
        }

    def __repr__(self) -> str:
        return as_text({HEADLINES[self.verdict]: [*self._findings, *self._not_checked]})


def check_drift(calibrator: Calibrator, table: pd.DataFrame | Answers) -> DriftCheck:
    """Say whether a fix and its promise still hold or, without labels, whether the inputs moved.

    Each test compares a mean on the new rows with the same mean on the old ones, and so allows
    for the luck in both. Where nothing has changed, about one verdict in twenty is a false alarm.

    Parameters
    ----------
    calibrator : Calibrator
        From a report, or from :func:`load_calibrator`.
    table : DataFrame
        New rows, with the raw ``p``. ``label``, ``kind`` and ``scenario`` are used if there.

    Examples
    --------
    >>> from calib_helpers.datasets import simulate_yes_no
    >>> from calib_helpers.report import diagnose
    >>> calibrator = diagnose(simulate_yes_no(1000)).calibrator
    >>> check_drift(calibrator, simulate_yes_no(1000, shift=1, random_state=1)).verdict
    'stale'
    """
    rows, baseline, promise = calibrator.answers_in(table), calibrator.baseline, calibrator.promise
    p, y = rows.p, labelled_probabilities(rows.label, rows.p)[0] if rows.has_label.any() else None
    if baseline:
        now = measure(rows, calibrator, baseline.centre, baseline.edges, baseline.kinds)
    else:
        commonest = np.argsort(-np.bincount(rows.kind))[: min(MOST_KINDS, len(rows.kinds))]
        kinds = [rows.kinds[place] for place in commonest]
        now = measure(rows, calibrator, float(_logits(rows, calibrator).mean()), [], kinds)
        now = {name: parts for name, parts in now.items() if name in ON_LABELS}
    before: Measures = baseline.measures if baseline else {}
    tests = {name: _compare(name, before, parts, calibrator.n_rows) for name, parts in now.items()}
    on_promise = []
    if promise and promise.threshold is not None:
        test, sentence = _test_promise(promise, calibrator, rows)
        tests |= {"promise": test} if test else {}
        on_promise = [sentence]

    # With enough labels they alone decide: scores may move a long way and the fix still suit them.
    on_labels = [name for name in tests if name in ON_LABELS]
    on_scores = [name for name in tests if name not in ON_LABELS]
    families = [on_labels, on_scores] if len(p) >= FEW_LABELS else [on_labels + on_scores]
    failed = [
        n for names in families for n in names if tests[n].p_value < FALSE_ALARMS / len(names)
    ]
    if not tests:
        verdict = "unchecked"
    elif set(failed) & set(on_labels):
        verdict = "stale"
    elif failed and (y is None or len(p) < FEW_LABELS):
        verdict = "moved"
    else:
        verdict = "unmoved" if y is None else "holds"

    findings = []
    if y is not None:
        findings.append(_on_the_fix(calibrator, rows, tests, failed))
    if "promise" in tests:
        on_promise.insert(0, _on_the_promise(tests["promise"], "promise" in failed))
    findings += [" ".join(on_promise)] if on_promise else []
    if baseline:
        findings.append(_on_the_inputs(tests, failed, baseline.edges))
    if verdict == "stale":
        findings.append("Label a fresh sample of this traffic, and fit again.")
    return DriftCheck(verdict, failed, len(p), tests, findings, _not_checked(calibrator, rows))


def _compare(name: str, before: Measures, parts: dict[str, Mean], n_fitted: int) -> Test:
    n_now, tests = sum(mean.n_rows for mean in parts.values()), []
    for part, now in parts.items():
        # With no record of it, a gap is taken to have been 0 on its share of the old rows.
        n_then = max(1, round(n_fitted * now.n_rows / n_now))
        then = before.get(name, {}).get(part, Mean(0.0, 0.0, n_then, n_then))
        is_sound = name in ON_LABELS and abs(now.value) <= now.error  # a change for the better
        chance = 1.0 if is_sound else _difference(now, then).chance_if(0)
        tests.append(Test(part, then.value, now.value, chance))
    worst = min(tests, key=lambda test: test.p_value)
    return replace(worst, p_value=min(1.0, worst.p_value * len(tests)))


def _difference(now: Mean, then: Mean) -> Mean:
    # If nothing has changed they share one spread, and a small sample may understate it.
    spread = max(mean.error * mean.n_rows**0.5 for mean in (now, then))
    error = spread * (1 / now.n_rows + 1 / then.n_rows) ** 0.5
    n_scenarios = min(now.n_scenarios, then.n_scenarios)
    return replace(now, value=now.value - then.value, error=error, n_scenarios=n_scenarios)


def _test_promise(
    promise: Promise, calibrator: Calibrator, rows: Answers
) -> tuple[Test | None, str]:
    """Return the test of the precision, if one can be made, and a sentence on the coverage."""
    accepted = calibrator.accepts(rows)
    now, before = percents(float(accepted.mean()), promise.share_accepted)
    sentence = (
        f"The threshold accepts {accepted.sum():,} of these rows: {now}, against {before} before."
    )
    if not rows.has_label.any() or not accepted.any():
        return None, sentence
    seen = float(rows.right[accepted].mean())
    evidence = running_evidence(rows.scenario[accepted])[-1]
    chance = chance_of_as_many(1 - seen, evidence, 1 - promise.precision)
    return Test(ALL, promise.precision, seen, chance), sentence


def _on_the_fix(fix: Fix, rows: Answers, tests: dict[str, Test], failed: list[str]) -> str:
    fixed = predict(fix, rows)
    said, seen = percents(float(fixed.mean()), float(rows.label.mean()))
    average = f"On these {len(rows):,} rows it says {said} on average, and {seen} are {rows.event}."
    if not {"lean", "slope", "lean_by_kind"} & set(failed):
        return f"The fix still holds: it does as well as when it was fitted, within luck. {average}"
    sentences = ["The fix no longer holds.", average]
    if "slope" in failed:
        rise = np.cov(_logits(rows, fix), fixed)[0, 1]  # negative if the fix turns the scores round
        how = "less" if tests["slope"].now * rise > 0 else "more"
        sentences.append(f"High and low scores differ {how} in outcome than it expects.")
    if "lean_by_kind" in failed:
        worst = tests["lean_by_kind"]
        side = "high" if worst.now > 0 else "low"
        sentences.append(f"On {_kind(worst.part)} it is too {side} by {abs(worst.now):.2g}.")
    return " ".join(sentences)


def _on_the_promise(test: Test, is_broken: bool) -> str:
    promised, seen = percents(test.before, test.now)
    verdict = "is broken" if is_broken else "holds" if test.now >= test.before else "is in doubt"
    luck = " That much could be luck." if verdict == "is in doubt" else ""
    return f"The promise of {promised} {verdict}: {seen} of the accepted answers are right.{luck}"


def _on_the_inputs(tests: dict[str, Test], failed: list[str], edges: list[float]) -> str:
    def change(name: str) -> str:
        return "from {} to {}".format(*percents(tests[name].before, tests[name].now))

    if "mean_score" in failed:
        scores = f"The scores have moved: their raw mean went {change('mean_score')}."
    elif "spread" in failed:
        how = "further from" if tests["spread"].now > tests["spread"].before else "nearer to"
        scores = f"The scores have moved: they lie {how} their old centre."
    elif "bands" in failed:
        low, high = expit([-np.inf, *edges, np.inf])[int(tests["bands"].part) :][:2]
        band = (
            f"up to {percent(high)}"
            if low == 0
            else "above {} and up to {}".format(*percents(low, high))
        )
        scores = f"The scores have moved: the share of them {band} went {change('bands')}."
    else:
        scores = "The scores are spread as they were, within luck."
    if "kinds" in failed:
        kind = _kind(tests["kinds"].part)
        return f"{scores} The mix of kinds has moved: {kind} went {change('kinds')} of the rows."
    return f"{scores} The mix of kinds has not clearly moved." if "kinds" in tests else scores


def _kind(name: str) -> str:
    return "kinds that are new" if name == OTHER_KINDS else repr(name)


def _not_checked(calibrator: Calibrator, rows: Answers) -> list[str]:
    notes = []
    if not rows.has_label.any():
        notes.append(
            "Without labels, all that can be known is whether the scores or the mix of kinds have "
            "moved. A fix and its promise can fail while neither does, and hold when both do. To "
            "check them, label a random sample of these rows."
        )
    elif len(rows) < FEW_LABELS:
        notes.append(f"With only {len(rows)} labels, a fault has to be very large to show.")
    if calibrator.baseline is None:
        notes.append(
            "This calibrator was first saved in format version 1, which keeps no summary of its "
            "rows and no promise. So the scores and the mix of kinds cannot be checked, and the "
            "fix only against labels, as if it had left no fault. Fit and save it again."
        )
    elif calibrator.baseline.kinds and not rows.kinds:
        notes.append("The kinds cannot be checked, since these rows have none.")
    return notes


def baseline_of(answers: Answers, fix: Fix) -> Baseline:
    """Summarise the rows that a fix was fitted on."""
    z = _logits(answers, fix)
    # Each edge is a hair above its decile, so that rounding cannot move a tie across it.
    edges = np.unique(np.quantile(z, np.arange(1, 10) / 10, method="lower")) + 1e-6
    frame = float(z.mean()), edges.tolist(), list(answers.kinds)
    return Baseline(*frame, measure(answers, fix, *frame))


def _logits(answers: Answers, fix: Fix) -> Floats:
    return np.clip(answers.z, -fix.logit_limit, fix.logit_limit)


def measure(
    rows: Answers, fix: Fix, centre: float, edges: list[float], kinds: list[str]
) -> Measures:
    """Return every mean that these rows allow. Old rows and new go through this same function."""
    z, y, fixed, scenario = _logits(rows, fix), rows.label, predict(fix, rows), rows.scenario
    found = {
        "mean_score": {ALL: mean_of(expit(z), scenario)},
        "spread": {ALL: mean_of(np.abs(z - centre), scenario)},
    }
    if edges:
        band = np.searchsorted(edges, z)
        found["bands"] = {
            str(k): mean_of((band == k) * 1.0, scenario) for k in range(len(edges) + 1)
        }
    members = {}
    if rows.kinds and kinds:
        code_of = {kind: code for code, kind in enumerate(kinds)}
        codes = np.array([code_of.get(kind, len(kinds)) for kind in rows.kinds])[rows.kind]
        members = {kind: codes == code for code, kind in enumerate([*kinds, OTHER_KINDS])}
        found["kinds"] = {kind: mean_of(own * 1.0, scenario) for kind, own in members.items()}
    if rows.has_label.all():
        found["lean"] = {ALL: mean_gap(y, fixed, scenario)}
        found["slope"] = {ALL: mean_of((z - centre) * (fixed - y), scenario)}
        found["lean_by_kind"] = {
            kind: mean_gap(y[own], fixed[own], scenario[own])
            for kind, own in members.items()
            if FEWEST_IN_KIND <= own.sum() < len(y)
        }
    return {test: parts for test, parts in found.items() if parts}
