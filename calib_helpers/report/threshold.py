"""The promise that a share of the accepted answers is right, or what stands in its way."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context

import numpy as np
from msgspec import structs, to_builtins
from numpy.typing import NDArray
from scipy.special import expit, logit

from calib_helpers._formats.calibrator import Fix, Promise
from calib_helpers._formats.files import Json
from calib_helpers._validation import Floats, caught_warnings
from calib_helpers.guarantee import Cuts, cuts_of, laxest_to_pass
from calib_helpers.intervals import lowest_share
from calib_helpers.readers.answers import Answers
from calib_helpers.report.fixes import chance_right, fit
from calib_helpers.report.wording import CODE, Part, percent, percents

CONFIDENCE = 0.95
TO_FIT = 0.3  # the share of the scenarios that a ranking is fitted on; the others test it
MOST_SIDES = 26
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
    answers: Answers, fix: Fix, precision: float, rng: np.random.Generator
) -> Threshold:
    """Search the labelled answers for a threshold: on raw scores and, if it helps, on a fix's."""
    if not len(said := answers[answers.has_answer]):
        raise ValueError("No labelled row holds an answer, so there is nothing to accept.")
    largest = int(np.bincount(said.scenario).max())
    nothing = Promise(precision, CONFIDENCE, None, 0.0, None, None, True, largest)
    searches, found = _searches(said, fix, rng), [(nothing, np.zeros(len(answers), bool))]
    confidence = 1 - (1 - CONFIDENCE) / len(searches)  # they share the risk, so either may be taken
    for ranking, cuts in searches:
        if (cut := laxest_to_pass(cuts, precision, confidence)) is not None:
            promise = structs.replace(
                nothing, threshold=float(cuts.threshold[cut]), ranking=ranking
            )
            found.append((promise, accepts(promise, fix, answers)))
    promise, passes = max(found, key=lambda each: each[1].sum())
    if not passes.any():
        return _no_promise(nothing, [cuts for _, cuts in searches], confidence, len(answers))

    right, options = answers.right[passes], answers.options[: MOST_SIDES + 1]
    by_side = {name: right[answers.answer[passes] == place] for place, name in enumerate(options)}
    by_side = {
        name: own for name, own in by_side.items() if len(own) and len(options) <= MOST_SIDES
    }
    promise = structs.replace(
        promise,
        share_accepted=float(passes.mean()),
        share_right=float(right.mean()),
        sides={name: float(own.mean()) for name, own in by_side.items()},
    )
    sides = [f"{name!r}, {percent(own.mean())} of {len(own):,}" for name, own in by_side.items()]
    ranked_by = "the model's own confidence in them"
    if promise.ranking:
        ranked_by = f"a fix that was fitted on {TO_FIT:.0%} of the labels, and tested on the rest"
    parts: list[Part] = [
        _rule(answers, promise, fix),
        f"At least {100 * precision:g}% of such answers are right, with {CONFIDENCE:.0%} "
        f"confidence. Here that accepts {percent(promise.share_accepted)} of the rows, and "
        f"{percents(precision, float(right.mean()))[1]} of those are right."
        + (f" The share right for each answer: {'; '.join(sides)}." if sides else ""),
        f"The answers were ranked by {ranked_by}; the rule is on the scores as given. The promise "
        "is for the accepted answers together, not for each one or each kind. It holds only while "
        f"new rows are drawn as these were, with no more than {largest:,} to a scenario.",
    ]
    return Threshold(promise, None, parts, searches[promise.ranking is not None][1])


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
    reading, sides = answers.reading, ("yes", "no") if answers.event == "yes" else ("",)
    name, scale, is_p_yes = (
        "P(yes)" if sides[0] else "the confidence",
        "probability",
        bool(sides[0]),
    )
    if reading and len(reading.prob) == 1 and answers.log_p is None:
        name, scale = repr(reading.prob[0]), str(reading.scale)
        is_p_yes = is_p_yes and reading.meaning != "confidence"
    is_stated = (reading and reading.answer) or (answers.confidence[answers.has_answer] < 0.5).any()
    is_implied = is_p_yes and not is_stated
    kinds, rules = answers.kinds if fix.method == "per_kind" else ("",), []
    for ranges in _accepted_ranges(answers, promise, fix, len(kinds), len(sides)):
        clauses = []
        for side, (low, high) in zip(sides, ranges, strict=True):
            low, is_mirrored = (
                max(low, 0.5 + 1e-6 * (side == "yes")) if is_implied else low,
                is_p_yes and side == "no",
            )
            if low <= high:
                words = ("at most", "at least") if is_mirrored else ("at least", "at most")
                ends = zip(words, (low, high) if high < 1 else (low,), strict=False)
                span = " and ".join(f"{w} {_on_scale(x, scale, is_mirrored)}" for w, x in ends)
                said = f"it is {side} and " if side else ""
                clauses.append(f"{span} (a {side})" if is_implied else f"{said}{name} is {span}")
        rule = f"{name} is {' or '.join(clauses)}" if is_implied else ", or ".join(clauses)
        rules.append(rule if clauses else "never")
    if fix.method != "per_kind":
        return f"Accept an answer where {rules[0]}."
    lines = (f"{CODE}{kind!r}: {rule}" for kind, rule in zip(kinds, rules, strict=True))
    return "\n".join(["Accept an answer, by its kind, where:", *lines])


def _accepted_ranges(
    answers: Answers, promise: Promise, fix: Fix, n_kinds: int, n_sides: int
) -> Floats:
    """Return the least and the most confidence that is accepted, by kind and then by side."""
    kind, side = np.divmod(np.arange(n_kinds * n_sides), n_sides)

    def passes(z: Floats) -> NDArray[np.bool_]:
        """Try logits of the confidence: a row of them for each kind and side."""
        is_no = side.repeat(z.shape[1])
        tried = Answers.of_yes_no(z.ravel() * (1 - 2 * is_no), 1 - is_no)
        tried = replace(
            tried, event=answers.event, kind=kind.repeat(z.shape[1]), kinds=answers.kinds[:n_kinds]
        )
        return accepts(promise, fix, tried).reshape(z.shape)

    ends, each = [], np.arange(len(kind))
    for outermost in (-40.0, 40.0):
        z = np.linspace(outermost, -outermost, 321) + np.zeros((len(kind), 1))
        is_ever = passes(z).any(axis=1)
        for _ in range(6):  # close in on the first that passes
            first = passes(z).argmax(axis=1)
            z = np.linspace(z[each, np.maximum(first - 1, 0)], z[each, first], 101, axis=1)
        ends.append(np.where(is_ever, expit(z[:, -1]).round(DECIMALS), -outermost))
    if not promise.ranking:
        ends[0] = np.maximum(ends[0], promise.threshold or 0)
    return np.stack(ends, axis=1).reshape(n_kinds, n_sides, 2)


def _on_scale(confidence: float, scale: str, is_mirrored: bool = False) -> str:
    """Return six digits after any leading nines, rounded so that the rows at the threshold pass."""
    digits = Context(6 - math.ceil(math.log10(max(1 - confidence, 1e-9))), ROUND_FLOOR)
    sign, p = (-1, round(1 - confidence, DECIMALS)) if is_mirrored else (1, confidence)
    return f"{sign * float(digits.create_decimal(f'{sign * SCALES[scale](p):.13g}')):z.13g}"


def _no_promise(
    promise: Promise, searches: list[Cuts], confidence: float, n_rows: int
) -> Threshold:
    """Say how many more labels it would take or, if no number would, how near it came."""
    precision, outlooks, is_out_of_reach = promise.precision, [], True
    for cuts in searches:
        is_large = cuts.evidence >= min(FEWEST_TO_GO_BY, cuts.evidence[-1])
        seen = np.where(is_large, cuts.precision, -1)
        best = int(np.flatnonzero(seen == seen.max())[-1])
        growth, cut = _growth_needed(cuts, seen, precision, confidence)
        outlooks.append((growth, -seen.max(), max(best, cut), cuts))
        at_most = 1 - lowest_share(1 - cuts.precision, cuts.evidence, 1 - CONFIDENCE)
        is_hopeful = np.where(is_large, at_most, cuts.precision * (cuts.n_rows >= 5)) >= precision
        is_out_of_reach &= not is_hopeful.any()
    growth, _, cut, cuts = min(outlooks, key=lambda outlook: outlook[:2])
    more = int(float(f"{np.ceil((growth - 1) * n_rows):.2g}")) if growth < np.inf else None
    target, right = percents(precision, cuts.precision[cut])
    share = percent(cuts.n_rows[cut] / cuts.n_rows[-1])
    surest = f"surest {share} of the answers are right {right} of the time"
    if more:
        outlook = (
            f"The {surest}, but that could be luck. If new rows go much as these did, it would "
            f"take about {more:,} more labels. That count can be out several times over."
        )
    elif is_out_of_reach:
        outlook = (
            f"{target} is out of reach: at best, the {surest}. Ask for less, or change the score."
        )
    else:
        outlook = (
            f"At best, the {surest}. Many more labels might yet show {target}, but it is surer to "
            "ask for less, or to find a better score."
        )
    if (largest := promise.largest_scenario or 1) > 1:
        outlook += f" Scenarios of up to {largest:,} rows may err as one, which takes more labels."
    text = (
        f"No threshold can be promised for {100 * precision:g}%, so nothing is accepted. {outlook}"
    )
    return Threshold(promise, more, [text], cuts)


def _growth_needed(
    cuts: Cuts, seen: Floats, precision: float, confidence: float
) -> tuple[float, int]:
    """Run the search on ever larger samples like this one, and return the first size and cut."""
    # The best-looking cut was lucky, so each is charged half an error, or half its margin if that
    # is less. A dip among the surest rows is taken for luck too.
    expected = np.maximum(seen - 0.5 / cuts.evidence, (seen + precision) / 2)
    expected = np.maximum.accumulate(np.minimum(seen, expected)[::-1])[::-1]
    for times in GROWTHS if seen.max() > precision else ():
        n_rows, evidence, if_clean = (
            times * n for n in (cuts.n_rows, cuts.evidence, cuts.if_clean)
        )
        grown = Cuts(cuts.threshold, n_rows, expected, evidence, if_clean)
        if (cut := laxest_to_pass(grown, precision, confidence)) is not None:
            return times, cut
    return np.inf, 0
