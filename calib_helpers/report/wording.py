"""A report in plain words. The text, the page and the JSON all say the same."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from calib_helpers._formats.calibrator import Fix
from calib_helpers._options import option, printable
from calib_helpers.metrics import assign_bins
from calib_helpers.report.choice import CHOSEN

if TYPE_CHECKING:
    from calib_helpers.report.diagnosis import Report

Part = str | pd.DataFrame
CODE = "    "  # a line of a paragraph that starts so is a formula, and is never wrapped
FEWEST_ROWS = 30  # in a kind, for its intervals to mean anything
MANY_LEFT_OUT = 0.05
SMALL_LOSS = 0.1  # a rare event's figures are small, and take more decimals
FAR = 1.0  # in logits
N_BANDS = 10  # of scores, to take an example from
LABEL_MORE = "Label more, drawn at random from real use."
NAMES = {  # as in the lessons
    "leave_alone": "raw",
    "temperature": "temperature",
    "platt": "Platt",
    "isotonic": "isotonic",
    "per_kind": "per-kind Platt",
    "per_answer": "per-answer Platt",
    "per_option": "per-option offsets",
}
WHY = {
    "temperature": "One temperature mends it, and nothing more elaborate does clearly better.",
    "platt": "A temperature alone cannot mend it, and nothing does clearly better than Platt.",
    "isotonic": (
        "The fault has a bend that Platt scaling cannot follow. Isotonic regression can: it fits "
        "a rising curve of level stretches, joined by straight ramps."
    ),
    "per_kind": "The kinds are miscalibrated in different ways, so no one fix suits them all.",
    "per_answer": (
        "Some answers go against P(yes), and which answer was given says more than P(yes) alone. "
        "So the yeses get one slope and offset, and the noes another."
    ),
    "per_option": (
        "A temperature treats all options alike, and so cannot mend it. An offset for each option "
        "can, and it changes some answers: use the likeliest option after the fix."
    ),
}
THE_PROMISE, AS_GIVEN, THE_FIXES = "The threshold", "As given", "The fixes, on held-out rows"
HEADLINES = {
    "leave_alone": "leave it alone",
    "temperature": "temperature scaling",
    "platt": "Platt scaling",
    "isotonic": "isotonic regression",
    "per_kind": "Platt scaling for each kind",
    "per_answer": "Platt scaling for each answer",
    "per_option": "a temperature, and an offset for each option",
    "too_few_labels": "too few labels to tell",
}


def sections(report: "Report") -> dict[str, Sequence[Part]]:
    """Return the paragraphs and tables under each heading, the recommendation first."""
    found: dict[str, Sequence[Part]] = {
        f"Recommendation: {HEADLINES[report.recommendation]}": advice(report),
        THE_PROMISE: report._threshold.paragraphs if report._threshold else [],
        AS_GIVEN: _as_given(report),
        THE_FIXES: _fixes(report) if len(report.fixes) else [],
        "The options": _options(report) if len(report.options) else [],
        "Lean and signal": _kinds(report) if len(report.kinds) else [],
    }
    return {heading: parts for heading, parts in found.items() if parts}


def advice(report: "Report") -> list[str]:
    """Return what to do and why, and then anything that the reader must not miss."""
    paragraphs, figures = [_reason(report)], report._figures
    if (share := figures["n_skipped"] / (figures["n"] + figures["n_skipped"])) > MANY_LEFT_OUT:
        paragraphs.append(
            f"But {share:.0%} of the rows were left out. Unless they are like the rest, this "
            "verdict is wrong: mend them, and run it again."
        )
    return paragraphs + _signal(report) + [f"Warning: {text}" for text in report._warnings]


def formula(fix: Fix) -> str | None:
    """Return a temperature or Platt fix as an expression in the raw p, with its clip."""
    numbers, least = fix.numbers, float(f"{expit(-fix.logit_limit):.4g}")
    most = f"{1 - least:.10g}" if least >= 1e-4 else f"1 - {least}"
    z = f"logit(clip(p, {least}, {most}))"
    if "temperature" in numbers:
        return f"sigmoid({z} / {numbers['temperature']:.4g})"
    if "slope" in numbers:
        sign = "-" if numbers["intercept"] < 0 else "+"
        return f"sigmoid({numbers['slope']:.4g} * {z} {sign} {abs(numbers['intercept']):.4f})"
    return None


def _loss_format(report: "Report") -> str:
    """Return the format of every log loss."""
    return f"z.{3 if report._figures['log_loss'] >= SMALL_LOSS else 5}f"


def _reason(report: "Report") -> str:
    found = _faults(report)
    if report._withdrawn:
        name = NAMES[report._withdrawn]
        change = report.fixes["change"][[name, CHOSEN]].max()
        harm = (
            f"These rows call for a fix ({name}), but it is not recommended: on held-out rows it "
            f"made the log loss worse, by {change:+{_loss_format(report)}}. {LABEL_MORE}"
        )
        return " ".join([*found, harm])
    if report._shortage:
        tried = "Trying a fix" if report.fixes.empty else "No fix stands out, but clearing a model"
        return " ".join([*found, f"{tried} takes {report._shortage}. {LABEL_MORE}"])
    if report.recommendation == "leave_alone":
        reason = "No fix improves these probabilities by enough to tell from luck, or to matter."
        if found:
            return f"{reason} Even so, look again with more labels. {' '.join(found)}"
        if _is_above_floor(report):
            reason += " The ECE is above its noise floor, though, so look again with more labels."
        return reason
    found = found or ["The probabilities are not clearly off on average, but they are in places."]
    return " ".join([*found, *_example(report), WHY[report.recommendation], *_how_to_use(report)])


def _how_to_use(report: "Report") -> list[str]:
    fix, is_temperature = report.calibrator, report.recommendation == "temperature"
    if fix.is_on_options:
        opening = f"In place of the options' probabilities, use\n{CODE}softmax(log(probabilities)"
        opening += f" / {fix.numbers['option_temperature']:.4g}"
        if is_temperature:
            return [f"{opening})\nThe likeliest option stays the likeliest."]
        before, after = percents(*report.fixes["accuracy"][["raw", CHOSEN]])
        return [
            f"{opening} + offsets)\nThe offsets are in the table of options. On held-out rows, "
            f"the likeliest option is then right {after} of the time, against {before} before."
        ]
    if not (expression := formula(fix)):
        return []
    meaning = "p is P(yes)."
    if fix.event == "right":
        meaning = (
            "p is the one confidence in each row. The logits of a model's options or tokens are "
            "other numbers, and need a fit of their own."
        )
    use = f"In place of p, use\n{CODE}{expression}\nHere logit(p) is log(p / (1 - p)), and"
    return [use, meaning, "No answer changes."] if is_temperature else [use, meaning]


def _is_above_floor(report: "Report") -> bool:
    """Return whether the ECE is above its noise floor. Among tied scores, the two can be equal."""
    return bool(report._figures["ece"] > report._figures["ece_noise_floor"] + 1e-12)


def _faults(report: "Report") -> list[str]:
    figures, sentences = report._figures, []
    if name := figures["favoured"]:
        said, true = percents(report.options["answers"][name], report.options["truths"][name])
        sentences.append(
            f"The model favours {name!r}: it picks it {said} of the time, and {name!r} is the true "
            f"answer {true} of the time."
        )
    if leans := report._leans and figures["event"] == "yes":
        gap = report._answers.p.mean(), figures["base_rate"]
        average = "it averages {}, and {} of the rows are yes".format(*percents(*gap))
        sentences.append(f"P(yes) is {_too(*gap)}: {average}.")
    if direction := figures["direction"]:
        gap = figures["mean_confidence"], figures["accuracy"]
        average = "on average it says {} and is right {} of the time".format(*percents(*gap))
        subject = "In its own answers, yes or no, it" if leans else "The model"
        sentences.append(f"{subject} is {direction}: {average}.")
        if "far" in _too(*gap) and not leans:
            sentences.append(f"Its confidence is {_too(*gap)}.")
    return sentences


def _too(said: float, seen: float) -> str:
    is_far = abs(said - seen) > 0.1 and abs(logit(said) - logit(seen)) > FAR
    return f"{'far ' if is_far else ''}too {'high' if said > seen else 'low'}"


def _example(report: "Report") -> list[str]:
    """Quote the band of scores that the fix does most for, among those with the overall fault."""
    rows, by_kind = report._answers, report.recommendation == "per_kind"
    y, p, fixed, is_off = rows.label, rows.p, report.calibrator.predict(rows), report._leans
    outcome = "P(yes) is about {}, the answer is yes {} of the time, and the fix says {}"
    if rows.event == "right" or (report._figures["direction"] and not report._leans):
        fixed, rows = rows.for_own_answer(fixed)[rows.has_answer], rows[rows.has_answer]
        y, p, is_off = rows.right, rows.confidence, report._figures["direction"]
        outcome = "it says about {}, it is right {} of the time, and the fix says {}"
    band = assign_bins(p, N_BANDS, "uniform") + N_BANDS * rows.kind * by_kind
    count, said, seen, now = (np.bincount(band, weights) for weights in (None, p, y, fixed))
    mended = np.abs(said - seen) - np.abs(now - seen)
    if is_off:
        mended *= (said > seen) == (p.mean() > y.mean())
    if mended[best := mended.argmax()] <= 0:
        return []
    where = f"On {rows.kinds[best // N_BANDS]!r}, in" if by_kind else "In"
    means = percents(*(total[best] / count[best] for total in (said, seen, now)))
    return [f"{where} the {count[best]:,} rows where {outcome.format(*means)}."]


def _signal(report: "Report") -> list[str]:
    def where(kinds: list[str]) -> str:
        return f" on {', '.join(map(repr, kinds))}" if len(report.kinds) > 1 else ""

    figures, paragraphs = report._figures, []
    if kinds := figures["no_signal"]:
        paragraphs.append(
            f"There is little or no signal{where(kinds)}: the scores do not rank the "
            "rows clearly better than a coin would. No calibrator will help with that; it can only "
            "make the model admit it. Change the question or the model, or abstain there."
        )
        if figures["event"] == "yes" and len(kinds) == len(report.kinds):
            paragraphs.append(
                "Check the reading first. If the labels say whether the model was right, and not "
                f"what the true answer is, name their column with {option('correct')}."
            )
    if kinds := figures["reversed_signal"]:
        paragraphs.append(
            f"The scores point the wrong way{where(kinds)}. Check that no labels are reversed."
        )
    if kinds := figures["weak_signal"]:
        paragraphs.append(
            f"The signal is real but weak{where(kinds)}: a higher score makes a row "
            f"only a little likelier to be {figures['event']}. No calibrator adds to it."
        )
    return paragraphs


def _as_given(report: "Report") -> list[str]:
    f, loss = report._figures, _loss_format(report)
    side = "above" if _is_above_floor(report) else "within"
    paragraphs = [
        f"{f['n']:,} rows, {f['base_rate']:.1%} of them {f['event']}; {f['n_skipped']:,} left out. "
        f"Accuracy {f['accuracy']:.3f}, Brier {f['brier']:{loss}}, "
        f"log loss {f['log_loss']:{loss}}.",
        f"The ECE in {f['n_bins']} bins is {f['ece']:.4f}. That is {side} its noise floor of "
        f"{f['ece_noise_floor']:.4f}, which a calibrated model exceeds one time in twenty.",
    ]
    if f["n_saturated"]:
        paragraphs.append(
            f"{f['n_saturated']:,} probabilities are exactly 0 or 1. Every fix first moves them "
            f"{expit(-report.calibrator.logit_limit):.4g} short of that, and what this alone gains "
            "does not count toward choosing one."
        )
    return paragraphs


def _fixes(report: "Report") -> list[Part]:
    fixes, loss = report.fixes, _loss_format(report)
    formats = {"accuracy": ".3f", "ece": ".4f", "brier": loss, "log_loss": loss}
    scores = fixes.filter([*formats]).apply(lambda x: [format(v, formats[x.name]) for v in x])
    scores = scores.rename(columns={"ece": "ECE", "brier": "Brier", "log_loss": "log loss"})
    changes = _intervals(fixes[1:], "change", "low", "high", f"+{loss}")
    scores["change (95% interval)"] = ["", *changes]
    legend = " Accuracy is of the likeliest option after the fix." if "accuracy" in fixes else ""
    return [
        scores,
        f'A fall in log loss is good. For "{CHOSEN}", the choice of fix was itself made again '
        "without the rows that it is scored on. That is the change to expect on new rows."
        f"{legend}",
    ]


def _options(report: "Report") -> list[Part]:
    options = report.options
    table = options[["answers", "truths", "precision"]].map("{:.1%}".format, na_action="ignore")
    table = table.fillna("").assign(
        lean=_intervals(options, "lean", "lean_low", "lean_high", "+z.2f")
    )
    if report.recommendation == "per_option":
        table["offset"] = [f"{b:+z.3f}" for b in report.calibrator.numbers["offsets"].values()]
    return [
        table,
        "Each option's share of the model's answers and of the true ones, how often it is right "
        "when it is picked, and its lean: its mean probability minus its share of the truths.",
    ]


def _kinds(report: "Report") -> list[Part]:
    kinds, ceiling = report.kinds, report._figures["ceiling"]
    large = kinds[kinds["n"] >= FEWEST_ROWS].reindex(kinds.index)
    decimals = 2 if report._figures["log_loss"] >= SMALL_LOSS else 4
    table = kinds[["n"]].assign(
        lean=_intervals(large, "lean", "lean_low", "lean_high", f"+z.{decimals}f"),
        AUROC=_intervals(large, "auroc", "auroc_low", "auroc_high", ".2f"),
    )
    parts: list[Part] = [
        table,
        f"Lean is the mean probability minus the share that were {report._figures['event']}. "
        "An AUROC of 0.5 is no signal.",
    ]
    if ceiling:
        parts.append(
            "The ceiling: the best global offset, picked with the labels in view, reaches an "
            "accuracy of {accuracy:.3f}. That gains {gain:.3f}, where luck alone would gain "
            "{luck:.3f}.".format(**ceiling)
        )
    return parts


def _intervals(table: pd.DataFrame, mid: str, low: str, high: str, spec: str) -> list[str]:
    return [
        "too few rows" if pd.isna(a) else f"{x:{spec}} ({a:{spec}} to {b:{spec}})"
        for x, a, b in table[[mid, low, high]].to_numpy()
    ]


def percents(*shares: float) -> list[str]:
    """Return percentages with just enough decimals to tell the first two apart, and from 0 and 100.

    >>> percents(0.75, 0.931), percents(0.005, 0.0084), percents(0.95, 0.9496)
    (['75%', '93%'], ['0.5%', '0.8%'], ['95%', '94.96%'])
    """
    fewest = int(any(min(share, 1 - share) < 0.03 for share in shares))
    for decimals in range(fewest, 5):
        rounded = [round(100 * share, decimals) for share in shares]
        is_inside = all(0 < r < 100 or s in (0, 1) for r, s in zip(rounded, shares, strict=True))
        if is_inside and len(set(rounded[:2])) == len(set(shares[:2])):
            break
    return [f"{value:g}%" for value in rounded]


def percent(share: float) -> str:
    """Return one percentage."""
    return percents(share)[0]


def as_text(sections: dict[str, Sequence[Part]]) -> str:
    """Lay out paragraphs and tables under their headings, for a terminal."""
    blocks = []
    for heading, parts in sections.items():
        blocks.append(f"{heading}\n{'-' * len(heading)}")
        blocks += [f"{_as_text(part)}\n" for part in parts]
    return printable("\n".join(blocks).rstrip())


def _as_text(part: Part) -> str:
    if not isinstance(part, str):
        return part.rename(index=lambda name: printable(str(name))).to_string()
    return "\n".join(x if x.startswith(CODE) else textwrap.fill(x, 96) for x in part.split("\n"))
