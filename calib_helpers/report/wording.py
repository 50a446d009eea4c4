"""A report in plain words. The text, the page and the JSON all say the same."""

import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd
from scipy.special import expit, logit

from calib_helpers._formats.calibrator import Fix
from calib_helpers._options import option, printable
from calib_helpers.report.fixes import CHOSEN, FIXES

if TYPE_CHECKING:
    from calib_helpers.report.diagnosis import Report

Part = str | pd.DataFrame
CODE = "    "  # a line of a paragraph that starts so is a formula, and is never wrapped
FEWEST_ROWS = 30  # in a kind, for its intervals to mean anything
MANY_LEFT_OUT = 0.05
SMALL_LOSS = 0.1  # a rare event's figures are small, and take more decimals
FAR = 1.0  # in logits
LABEL_MORE = "Label more, drawn at random from real use."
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


@dataclass(frozen=True)
class Gap:
    """The mean probability that some rows were given, and the share of them that came true."""

    said: float
    seen: float


@dataclass(frozen=True)
class Example:
    """Rows with much the same score, and what the fix makes of them."""

    event: str
    kind: str | None
    n_rows: int
    said: float
    seen: float
    fixed: float


@dataclass(frozen=True)
class Faults:
    """``confidence`` is the gap for the answers, and ``lean`` for P(yes); None unless clear."""

    confidence: Gap | None
    lean: Gap | None
    favoured: str | None
    is_backwards: bool
    example: Example | None
    rounding_loss: float  # what wrong answers at exactly 0 or 1 add to the log loss
    no_signal: list[str]
    weak_signal: list[str]
    reversed_signal: list[str]

    @property
    def direction(self) -> str | None:
        """Whether the mean confidence in the answers is clearly above or below their accuracy."""
        if (gap := self.confidence) is None:
            return None
        return "overconfident" if gap.said > gap.seen else "underconfident"


def sections(report: "Report") -> dict[str, list[Part]]:
    """Return the paragraphs and tables under each heading, the recommendation first."""
    found: dict[str, list[Part]] = {
        f"Recommendation: {HEADLINES[report.recommendation]}": [*advice(report)]
    }
    if report._threshold:
        found[THE_PROMISE] = report._threshold.parts
    found[AS_GIVEN] = [*_as_given(report)]
    if not report.fixes.empty:
        found[THE_FIXES] = _fixes(report)
    if not report.options.empty:
        found["The options"] = _options(report)
    if not report.kinds.empty:
        found["Lean and signal"] = _kinds(report)
    return found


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


def loss_format(report: "Report", sign: str = "") -> str:
    """Return the format of every log loss."""
    return f"{sign}z.{3 if report._figures['log_loss'] >= SMALL_LOSS else 5}f"


def _reason(report: "Report") -> str:
    faults, figures = report._faults, report._figures
    found = _favoured(report) + _faults(faults)
    if report._withdrawn:
        name = FIXES[report._withdrawn]
        change = format(report.fixes["change"][[name, CHOSEN]].max(), loss_format(report, "+"))
        harm = (
            f"These rows call for a fix ({name}), but it is not recommended: on held-out rows it "
            f"made the log loss worse, by {change}. {LABEL_MORE}"
        )
        return " ".join([*found, harm])
    if report._shortage:
        tried = "Trying a fix" if report.fixes.empty else "No fix stands out, but clearing a model"
        return " ".join([*found, f"{tried} takes {report._shortage}. {LABEL_MORE}"])
    if report.recommendation == "leave_alone":
        reason = "No fix improves these probabilities by enough to tell from luck, or to matter."
        if found:
            return f"{reason} Even so, look again with more labels. {' '.join(found)}"
        if is_above_floor(report):
            reason += " The ECE is above its noise floor, though, so look again with more labels."
        return reason
    found = found or ["The probabilities are not clearly off on average, but they are in places."]
    if faults.example:
        found.append(_example(faults.example))
    reason = " ".join([*found, WHY[report.recommendation]])
    if report.calibrator.is_on_options:
        return f"{reason} {_on_options(report)}"
    if expression := formula(report.calibrator):
        reason += (
            f" In place of p, use\n{CODE}{expression}\nHere logit(p) is log(p / (1 - p)), and "
        )
        reason += (
            "p is P(yes)."
            if figures["event"] == "yes"
            else "p is the one confidence in each row. The logits of a model's options or tokens "
            "are other numbers, and need a fit of their own."
        )
        if report.recommendation == "temperature":
            reason += " No answer changes."
    return reason


def _on_options(report: "Report") -> str:
    numbers = report.calibrator.numbers
    logits = f"log(probabilities) / {numbers['option_temperature']:.4g}"
    opening = "In place of the options' probabilities, use"
    if report.recommendation == "temperature":
        return f"{opening}\n{CODE}softmax({logits})\nThe likeliest option stays the likeliest."
    before, after = percents(*report.fixes["accuracy"][["raw", CHOSEN]])
    return (
        f"{opening}\n{CODE}softmax({logits} + offsets)\nThe offsets are in the table of options. "
        f"On held-out rows, the likeliest option is then right {after} of the time, against "
        f"{before} before."
    )


def _favoured(report: "Report") -> list[str]:
    if (name := report._faults.favoured) is None:
        return []
    said, true = percents(report.options["answers"][name], report.options["truths"][name])
    return [
        f"The model favours {name!r}: it picks it {said} of the time, and {name!r} is the true "
        f"answer {true} of the time."
    ]


def is_above_floor(report: "Report") -> bool:
    """Return whether the ECE is above its noise floor. Among tied scores, the two can be equal."""
    return bool(report._figures["ece"] > report._figures["ece_noise_floor"] + 1e-12)


def _faults(faults: Faults) -> list[str]:
    sentences = ["The scores rank the rows backwards."] if faults.is_backwards else []
    if gap := faults.lean:
        said, seen = percents(gap.said, gap.seen)
        sentences.append(
            f"P(yes) is {_too(gap)}: it averages {said}, and {seen} of the rows are yes."
        )
    if gap := faults.confidence:
        said, seen = percents(gap.said, gap.seen)
        average = f"on average it says {said} and is right {seen} of the time"
        if faults.lean:
            sentences.append(f"In its own answers, yes or no, it is {faults.direction}: {average}.")
        else:
            sentences.append(f"The model is {faults.direction}: {average}.")
            sentences += [f"Its confidence is {_too(gap)}."] if _is_far(gap) else []
    return sentences


def _is_far(gap: Gap) -> bool:
    return bool(abs(gap.said - gap.seen) > 0.1 and abs(logit(gap.said) - logit(gap.seen)) > FAR)


def _too(gap: Gap) -> str:
    return f"{'far ' if _is_far(gap) else ''}too {'high' if gap.said > gap.seen else 'low'}"


def _example(example: Example) -> str:
    said, seen, fixed = percents(example.said, example.seen, example.fixed)
    where = "Where" if example.kind is None else f"On {example.kind!r}, where"
    outcome = (
        f"it says {said}, it is right {seen} of the time"
        if example.event == "right"
        else f"P(yes) is {said}, the answer is yes {seen} of the time"
    )
    return f"{where} {outcome} ({example.n_rows:,} rows), and the fix says {fixed}."


def _signal(report: "Report") -> list[str]:
    def where(kinds: list[str]) -> str:
        return f" on {', '.join(map(repr, kinds))}" if len(report.kinds) > 1 else ""

    faults, paragraphs = report._faults, []
    if faults.no_signal:
        paragraphs.append(
            f"There is little or no signal{where(faults.no_signal)}: the scores do not rank the "
            "rows clearly better than a coin would. No calibrator will help with that; it can only "
            "make the model admit it. Change the question or the model, or abstain there."
        )
        if report._figures["event"] == "yes" and len(faults.no_signal) == len(report.kinds):
            paragraphs.append(
                "Check the reading first. If the labels say whether the model was right, and not "
                f"what the true answer is, name their column with {option('correct')}."
            )
    if faults.reversed_signal:
        paragraphs.append(
            f"The scores point the wrong way{where(faults.reversed_signal)}. Check that no labels "
            "are reversed."
        )
    if faults.weak_signal:
        paragraphs.append(
            f"The signal is real but weak{where(faults.weak_signal)}: a higher score makes a row "
            f"only a little likelier to be {report._figures['event']}. No calibrator adds to it."
        )
    return paragraphs


def _as_given(report: "Report") -> list[str]:
    f, loss = report._figures, loss_format(report)
    side = "above" if is_above_floor(report) else "within"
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
            f"{expit(-report.calibrator.logit_limit):.4g} short of that."
        )
        if report._faults.rounding_loss > 0.001:
            paragraphs[-1] += (
                " Some are wrong, so this alone lowers the log loss by "
                f"{report._faults.rounding_loss:{loss}}, which is not counted toward a fix."
            )
    return paragraphs


def _fixes(report: "Report") -> list[Part]:
    fixes, loss = report.fixes, loss_format(report)
    scores = pd.DataFrame(
        {
            "ECE": fixes["ece"].map("{:.4f}".format),
            "Brier": fixes["brier"].map(f"{{:{loss}}}".format),
            "log loss": fixes["log_loss"].map(f"{{:{loss}}}".format),
            "change (95% interval)": [
                "",
                *_intervals(fixes[1:], "change", "low", "high", f"+{loss}"),
            ],
        }
    )
    legend = ""
    if "accuracy" in fixes:
        scores.insert(0, "accuracy", fixes["accuracy"].map("{:.3f}".format))
        legend = " Accuracy is of the likeliest option after the fix."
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
    kinds, ceiling = report.kinds, report._ceiling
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
            f"The ceiling: the best global offset, picked with the labels in view, reaches an "
            f"accuracy of {ceiling.accuracy:.3f}. That gains {ceiling.gain:.3f}, where luck alone "
            f"would gain {ceiling.luck:.3f}."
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


def as_text(sections: dict[str, list[Part]]) -> str:
    """Lay out paragraphs and tables under their headings, for a terminal."""
    blocks = []
    for heading, parts in sections.items():
        blocks.append(f"{heading}\n{'-' * len(heading)}")
        blocks += [
            (_wrap(part) if isinstance(part, str) else _table(part)) + "\n" for part in parts
        ]
    return printable("\n".join(blocks).rstrip())


def _table(table: pd.DataFrame) -> str:
    return table.rename(index=lambda name: printable(str(name))).to_string()


def _wrap(paragraph: str) -> str:
    lines = paragraph.split("\n")
    return "\n".join(line if line.startswith(CODE) else textwrap.fill(line, 96) for line in lines)
