"""The promise that a share of the accepted answers is right, or what stands in its way."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from scipy.special import expit, logit

from calib_helpers._formats.calibrator import Fix, Promise
from calib_helpers._validation import Floats, caught_warnings
from calib_helpers.guarantee import Cuts, cuts_of, laxest_to_pass
from calib_helpers.intervals import lowest_share
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.reading import SCALES
from calib_helpers.report.calibrator import DECIMALS, accepts, chance_right, fit
from calib_helpers.report.wording import CODE, percent, percents

CONFIDENCE = 0.95
TO_FIT = 0.3  # the share of the scenarios that a ranking is fitted on; the others test it
MOST_SIDES = 26
FEWEST_TO_GO_BY = 20  # a shorter run of right answers at the top is no ground for hope
GROWTHS = np.geomspace(1.05, 1000, 80)
TIE = 10**-DECIMALS / 2  # a confidence this near to 1 counts as 1


@dataclass(frozen=True)
class Threshold:
    """The promise, what the report says of it, and the cuts that the page draws."""

    promise: Promise
    paragraphs: list[str]
    cuts: Cuts
    more_labels: int | None = None


def find_threshold(
    answers: Answers, fix: Fix, precision: float, rng: np.random.Generator
) -> Threshold:
    """Search the labelled answers for a threshold: on raw scores and, if it helps, on a fix's."""
    said = answers[answers.has_answer]
    largest = int(np.bincount(said.scenario).max())
    nothing = Promise(precision, CONFIDENCE, None, 0.0, None, floor=True, largest_scenario=largest)
    searches, found = _searches(said, fix, rng), []
    confidence = 1 - (1 - CONFIDENCE) / len(searches)  # they share the risk, so either may be taken
    for ranking, cuts in searches:
        if (cut := laxest_to_pass(cuts, precision, confidence)) is not None:
            tried = structs.replace(nothing, threshold=float(cuts.threshold[cut]), ranking=ranking)
            if (passes := accepts(tried, fix, answers)).any():
                found.append(_with_shares(tried, fix, answers, passes, cuts))
    if found:
        return max(found, key=lambda each: each.promise.share_accepted)
    outlooks = (_outlook(nothing, cuts, confidence, len(answers)) for _, cuts in searches)
    return min(outlooks, key=lambda outlook: outlook[0])[1]


def _with_shares(
    promise: Promise, fix: Fix, answers: Answers, passes: NDArray[np.bool_], cuts: Cuts
) -> Threshold:
    """Add how much a promise accepts of the labelled rows, and how much of that is right."""
    right = answers.right[passes]
    named = answers.options if len(answers.options) <= MOST_SIDES else ()
    by_side = {name: right[answers.answer[passes] == place] for place, name in enumerate(named)}
    sides = {name: float(own.mean()) for name, own in by_side.items() if len(own)}
    accepted, seen, ranked_by = passes.mean(), right.mean(), "the model's own confidence in them"
    if promise.ranking:
        ranked_by = f"a fix that was fitted on {TO_FIT:.0%} of the labels, and tested on the rest"
    each = [f"{name!r}, {percent(x)} of {len(by_side[name]):,}" for name, x in sides.items()]
    paragraphs = [
        _rule(answers, promise, fix),
        f"At least {100 * promise.precision:g}% of such answers are right, with {CONFIDENCE:.0%} "
        f"confidence. Here that accepts {percent(accepted)} of the rows, and "
        f"{percents(promise.precision, seen)[1]} of those are right."
        + (f" The share right for each answer: {'; '.join(each)}." if each else ""),
        f"The answers were ranked by {ranked_by}; the rule is on the scores as given. The promise "
        "is for the accepted answers together, not for each one or each kind. It holds only while "
        f"new rows are drawn as these were, with no more than {promise.largest_scenario:,} to a "
        "scenario.",
    ]
    shares = {"share_accepted": float(accepted), "share_right": float(seen)}
    return Threshold(structs.replace(promise, sides=sides, **shares), paragraphs, cuts)


def _searches(said: Answers, fix: Fix, rng: np.random.Generator) -> list[tuple[Fix | None, Cuts]]:
    """Return each search's ranking and its cuts. A fix that keeps the order adds no search."""
    raw = cuts_of(said.right, said.confidence.round(DECIMALS), said.scenario)
    sizes, in_order = np.bincount(said.scenario), chance_right(fix, said)[said.confidence.argsort()]
    # The largest scenario is always tested, since the promise names its size.
    to_fit = rng.permutation(np.delete(np.arange(len(sizes)), sizes.argmax()))
    is_fitted_on = np.isin(said.scenario, to_fit[: int(TO_FIT * len(sizes))])
    if np.diff(in_order).min(initial=0) > -1e-9 or not is_fitted_on.any():
        return [(None, raw)]
    with caught_warnings():  # a poor ranking costs coverage, and cannot break the promise
        ranking, tested = fit(fix.method, said[is_fitted_on]), said[~is_fitted_on]
    if "kinds" in ranking.numbers:  # one that this part happens to lack is small, and not new
        seen = {*fix.numbers["kinds"], *fix.numbers["small_kinds"]}
        ranking.numbers["small_kinds"] = sorted(seen - {*ranking.numbers["kinds"]})
    fixed = cuts_of(tested.right, chance_right(ranking, tested).round(DECIMALS), tested.scenario)
    return [(None, raw), (ranking, fixed)]


def _rule(answers: Answers, promise: Promise, fix: Fix) -> str:
    """Return what is accepted, in the terms of the user's own column."""
    if fix.is_on_options:
        score, ranking = "the probability of the model's option", promise.ranking
        if ranking and ranking.is_on_options:
            offsets = ", ".join(f"{o!r} {b:+.4f}" for o, b in ranking.numbers["offsets"].items())
            temperature = ranking.numbers["option_temperature"]
            score += f" in softmax(log(p) / {temperature:.5g} + b), with b of {offsets},"
        least = _on_scale(promise.threshold or 0, "probability")
        return f"Accept an answer where {score} is at least {least}, and calibrated at least 0.5."
    if fix.method != "per_kind":
        return f"Accept {_conditions(answers, promise, fix, ())}."
    lines = (f"{k!r}: {_conditions(answers, promise, fix, (k,))}" for k in answers.kinds)
    return f"\n{CODE}".join(["Accept, by its kind:", *lines])


def _conditions(answers: Answers, promise: Promise, fix: Fix, kind: tuple[str, ...]) -> str:
    """Return the scores at which a yes is accepted, and a no; or else any answer."""
    reading, is_p_yes = answers.reading, answers.event == "yes"
    sides = {"a yes": 1, "a no": 0} if is_p_yes else {"an answer": 1}
    name, scale = "P(yes)" if is_p_yes else "the confidence", "probability"
    if reading and len(reading.prob) == 1 and answers.log_p is None:
        name, scale = repr(reading.prob[0]), str(reading.scale)
        is_p_yes = is_p_yes and reading.meaning != "confidence"
    is_stated = (reading and reading.answer) or (answers.confidence[answers.has_answer] < 0.5).any()
    conditions = []
    for side, answer in sides.items():

        def passes(z: Floats, answer: int = answer) -> NDArray[np.bool_]:
            tried = Answers.of_yes_no(z if answer else -z, np.full(len(z), answer))
            return accepts(promise, fix, replace(tried, event=answers.event, kinds=kind))

        low, high = _first_to_pass(passes, -40), _first_to_pass(passes, 40)
        if not promise.ranking:
            low = max(low, promise.threshold or 0)
        if is_p_yes and not is_stated:  # the answer is then the likelier one, and a no at 0.5
            low = max(low, 0.5 + 1e-6 * answer)
        if low <= high:
            is_mirrored = is_p_yes and not answer
            lax, strict = ("at most", "at least") if is_mirrored else ("at least", "at most")
            span = f"{lax} {_on_scale(low, scale, is_mirrored)}"
            span += f" and {strict} {_on_scale(high, scale, is_mirrored)}" if high < 1 else ""
            conditions.append(f"{side} where {name} is {span}")
    return ", or ".join(conditions) or "nothing"


def _first_to_pass(passes: Callable[[Floats], NDArray[np.bool_]], start: float) -> float:
    """Return the first confidence that passes, as its logit goes from ``start`` to ``-start``."""
    z = np.linspace(start, -start, 1001)
    if not passes(z).any():
        return -start * math.inf
    while (first := passes(z).argmax()) and abs(z[1] - z[0]) > TIE:
        z = np.linspace(z[first - 1], z[first], 1001)
    return float(expit(z[first]).round(DECIMALS))


def _on_scale(confidence: float, scale: str, is_mirrored: bool = False) -> str:
    """Return six digits after any leading nines, rounded so that the rows at the threshold pass."""
    digits = Context(6 - math.ceil(math.log10(max(1 - confidence, 1e-9))), ROUND_FLOOR)
    sign, p = (-1, round(1 - confidence, DECIMALS)) if is_mirrored else (1, confidence)
    logs = {"logit": logit(min(max(p, TIE), 1 - TIE)), "logprob": math.log(max(p, TIE))}
    score = logs.get(scale, p * SCALES[scale][2])
    return f"{sign * float(digits.create_decimal(f'{sign * score:.13g}')):z.13g}"


def _outlook(
    promise: Promise, cuts: Cuts, confidence: float, n_rows: int
) -> tuple[tuple[float, bool, float], Threshold]:
    """Say what a search that failed would take. The more hopeful, the lower its rank."""
    precision = promise.precision
    is_large = cuts.evidence >= min(FEWEST_TO_GO_BY, cuts.evidence[-1])
    seen = np.where(is_large, cuts.precision, -1)
    growth, cut = _growth_needed(cuts, seen, precision, confidence)
    at_most = 1 - lowest_share(1 - cuts.precision, cuts.evidence, 1 - CONFIDENCE)
    within_reach = np.where(is_large, at_most, cuts.precision * (cuts.n_rows >= 5)).max()
    cut = max(cut, np.flatnonzero(seen == seen.max())[-1])
    target, right = percents(precision, cuts.precision[cut])
    share = percent(cuts.n_rows[cut] / cuts.n_rows[-1])
    surest = f"surest {share} of the answers are right {right} of the time"
    text = f"No threshold can be promised for {100 * precision:g}%, so nothing is accepted. "
    more = int(float(f"{np.ceil((growth - 1) * n_rows):.2g}")) if growth < np.inf else None
    if more:
        text += (
            f"The {surest}, but that could be luck. If new rows go much as these did, it would "
            f"take about {more:,} more labels. That count can be out several times over."
        )
    elif within_reach < precision:
        text += f"{target} is out of reach: at best, the {surest}. "
        text += "Ask for less, or change the score."
    else:
        text += (
            f"At best, the {surest}. Many more labels might yet show {target}, but it is surer to "
            "ask for less, or to find a better score."
        )
    if (largest := promise.largest_scenario or 1) > 1:
        text += f" Scenarios of up to {largest:,} rows may err as one, which takes more labels."
    return (growth, within_reach < precision, -seen.max()), Threshold(promise, [text], cuts, more)


def _growth_needed(
    cuts: Cuts, seen: Floats, precision: float, confidence: float
) -> tuple[float, int]:
    """Run the search on ever larger samples like this one, and return the first size and cut."""
    # The best-looking cut was lucky, so each is charged half an error, or half its margin if that
    # is less. A dip among the surest rows is taken for luck too.
    expected = np.maximum(seen - 0.5 / cuts.evidence, (seen + precision) / 2)
    expected = np.maximum.accumulate(np.minimum(seen, expected)[::-1])[::-1]
    for times in GROWTHS if seen.max() > precision else ():
        sizes = {name: times * getattr(cuts, name) for name in ("n_rows", "evidence", "if_clean")}
        grown = replace(cuts, precision=expected, **sizes)
        if (cut := laxest_to_pass(grown, precision, confidence)) is not None:
            return times, cut
    return np.inf, 0
