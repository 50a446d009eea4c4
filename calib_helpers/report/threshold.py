"""The promise that a share of the accepted answers is right, or what stands in its way."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context

import numpy as np
from msgspec import to_builtins
from numpy.typing import NDArray
from scipy.special import logit

from calib_helpers._formats.calibrator import Fix, Promise
from calib_helpers._formats.files import Json
from calib_helpers._validation import Floats
from calib_helpers.guarantee import Cuts, cuts_of, laxest_to_pass
from calib_helpers.intervals import chance_of_as_many
from calib_helpers.readers.answers import Answers
from calib_helpers.report.fixes import chance_right
from calib_helpers.report.wording import Part, percent, percents

CONFIDENCE = 0.95
DECIMALS = 12  # so that a P(yes) of 0.07 ties with one of 0.93, which 1 - 0.07 does not
FEWEST_TO_GO_BY = 20  # a shorter run of right answers at the top is no ground for hope
GROWTHS = np.geomspace(1.05, 1000, 80)
TIE = 10**-DECIMALS / 2  # a confidence this near to 1 counts as 1
# From a probability back to each scale that a file may be on.
SCALES: dict[str, Callable[[float], float]] = {
    "probability": float,
    "percent": lambda p: 100 * p,
    "out_of_5": lambda p: 5 * p,
    "out_of_10": lambda p: 10 * p,
    "logit": lambda p: logit(min(max(p, TIE), 1 - TIE)),
    "logprob": lambda p: math.log(max(p, TIE)),
}


@dataclass(frozen=True)
class Outlook:
    """The threshold that ``more_labels`` would allow or, if none would, the nearest miss."""

    more_labels: int | None
    share_accepted: float
    share_right: float
    n_accepted: int
    is_clearly_short: bool


@dataclass(frozen=True)
class Threshold:
    """The promise, what the report says of it, and the cuts that the page draws."""

    promise: Promise
    more_labels: int | None
    parts: list[Part]
    cuts: Cuts

    def to_dict(self) -> Json:
        """Return the promise as the report's JSON has it."""
        plain: Json = to_builtins(self.promise)
        return {"threshold": plain.pop("at_least"), **plain, "more_labels": self.more_labels}


def accepts(promise: Promise, fix: Fix, answers: Answers) -> NDArray[np.bool_]:
    """Return which answers the promise covers. ``fix`` is the one that it was saved with."""
    score = chance_right(promise.ranking, answers) if promise.ranking else answers.confidence
    bar = np.inf if promise.threshold is None else np.round(promise.threshold, DECIMALS)
    passes = answers.has_answer & (score.round(DECIMALS) >= bar)
    return np.asarray(passes & (chance_right(fix, answers) >= 0.5) if promise.floor else passes)


def find_threshold(
    answers: Answers, _fix: Fix, precision: float, _rng: np.random.Generator
) -> Threshold:
    """Search the labelled answers for a threshold."""
    said = answers[answers.has_answer]
    sure: Floats = said.confidence
    cuts = cuts_of(said.right, sure.round(DECIMALS), said.scenario)
    if (cut := laxest_to_pass(cuts, precision, CONFIDENCE)) is None:
        promise, outlook = (
            Promise(precision, CONFIDENCE, None, 0.0, None),
            _outlook(cuts, precision),
        )
        return Threshold(promise, outlook.more_labels, [_no_promise(promise, outlook)], cuts)
    threshold = float(sure[sure.round(DECIMALS) >= cuts.threshold[cut]].min())
    shares = float(cuts.n_rows[cut] / len(answers)), float(cuts.precision[cut])
    promise = Promise(precision, CONFIDENCE, threshold, *shares)
    return Threshold(promise, None, [*_promise(answers, promise)], cuts)


def _outlook(cuts: Cuts, precision: float) -> Outlook:
    """Run the same search on ever larger samples that look like this one."""
    n_rows = int(cuts.n_rows[-1])
    is_large = cuts.evidence >= min(FEWEST_TO_GO_BY, cuts.evidence[-1])
    seen = np.where(is_large, cuts.precision, -1)
    more, cut = None, int(np.flatnonzero(seen == seen.max())[-1])
    # The best-looking cut was lucky, so each is charged half an error, or half its margin if that
    # is less. A dip among the surest rows is taken for luck too.
    expected = np.maximum(seen - 0.5 / cuts.evidence, (seen + precision) / 2)
    expected = np.maximum.accumulate(np.minimum(seen, expected)[::-1])[::-1]
    for growth in GROWTHS if seen.max() > precision else ():
        grown = Cuts(cuts.threshold, cuts.n_rows * growth, expected, cuts.evidence * growth)
        if (passed := laxest_to_pass(grown, precision, CONFIDENCE)) is not None:
            more, cut = int(float(f"{np.ceil((growth - 1) * n_rows):.2g}")), max(cut, passed)
            break
    n_accepted, best = int(cuts.n_rows[cut]), float(cuts.precision[cut])
    is_clear = chance_of_as_many(1 - best, cuts.evidence[cut], 1 - precision) < 1 - CONFIDENCE
    return Outlook(more, n_accepted / n_rows, best, n_accepted, is_clear)


def _promise(answers: Answers, promise: Promise) -> list[str]:
    assert promise.threshold is not None and promise.share_right is not None
    seen = percents(promise.precision, promise.share_right)[1]
    return [
        f"Accept an answer where {_rule(answers, promise.threshold)}. At least "
        f"{100 * promise.precision:g}% of such answers are right, with {promise.confidence:.0%} "
        f"confidence. Here that accepts {percent(promise.share_accepted)} of the rows, and {seen} "
        "of those are right.",
        "The threshold is on the scores as given, before any fix. The promise is for the accepted "
        "answers together, not for each one or each kind. It holds only while new rows are drawn "
        "as these were.",
    ]


def _rule(answers: Answers, threshold: float) -> str:
    """Return the threshold in the terms of the user's own column."""
    reading, is_p_yes = answers.reading, answers.event == "yes"
    name, scale = "P(yes)" if is_p_yes else "the confidence", SCALES["probability"]
    if reading and len(reading.prob) == 1:
        name, scale = repr(reading.prob[0]), SCALES[str(reading.scale)]
        is_p_yes = is_p_yes and reading.meaning != "confidence"
    # Six digits after any leading nines, rounded so that the rows at the threshold pass.
    digits = Context(6 - math.ceil(math.log10(max(1 - threshold, 1e-9))), ROUND_FLOOR)

    def floor(value: float) -> float:
        return float(digits.create_decimal(f"{value:.13g}"))

    rule = f"{name} is at least {floor(scale(threshold)):.13g}"
    mirror = f"{-floor(-scale(round(1 - threshold, DECIMALS))):z.13g}"
    if not is_p_yes:
        return rule
    if (reading and reading.answer) or (answers.confidence < 0.5).any():
        return f"it is yes and {rule}, or it is no and {name} is at most {mirror}"
    return f"{rule} (a yes) or at most {mirror} (a no)"


def _no_promise(promise: Promise, outlook: Outlook) -> str:
    target, seen = percents(promise.precision, outlook.share_right)
    opening = (
        f"No threshold can be promised for {100 * promise.precision:g}%, so nothing is accepted."
    )
    surest = f"surest {outlook.n_accepted:,} answers are right {seen} of the time"
    if outlook.more_labels is None:
        doubt = "" if outlook.is_clearly_short else " Many more labels might yet tell otherwise."
        return (
            f"{opening} On these rows, {target} is out of reach: at best, the {surest}. Ask for "
            f"less, or find a better score.{doubt}"
        )
    return (
        f"{opening} The {surest}, but that could be luck. If new rows go much as these did, it "
        f"would take about {outlook.more_labels:,} more labels, and the threshold would then "
        f"accept {percent(outlook.share_accepted)} of the rows. That count is rough, and can be "
        "out several times over."
    )
