"""A report as HTML, with its figures inside."""

import base64
import re
from functools import partial
from html import escape
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from calib_helpers._formats.files import check_replaceable, whole_file
from calib_helpers.plots import COLORS, plot_intervals, plot_reliability, use_style
from calib_helpers.report import wording
from calib_helpers.report.threshold import Threshold
from calib_helpers.report.wording import CODE, NAMES, Part

if TYPE_CHECKING:
    from calib_helpers.report.diagnosis import Report

OPENING = '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Calibration report</title>'
# Each figure is a picture of its own, about as wide as a phone, so its labels never shrink much.
INCHES, PIXELS, DPI = 4.2, 400, 140
MOST_POINTS = 500
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 54em; margin: 2em auto; padding: 0 1em }
body { overflow-wrap: anywhere }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 0.2em 0.8em; text-align: right; border-bottom: 1px solid #ddd }
td, thead th { overflow-wrap: normal }
tbody th { text-align: left; font-weight: normal; min-width: 7.6em }
pre { white-space: pre-wrap; font-size: 0.85rem }
@media (max-width: 40em) { table, pre { font-size: 13px } th, td { padding: 0.2em 0.3em } }
@media (max-width: 26em) {
  body { padding: 0 0.5em }
  table, pre { font-size: clamp(10px, 3.4vw, 13px) }
  th, td { padding: 0.2em }
}
@media print {
  body { font-size: 11pt; max-width: none; margin: 0 }
  img { width: 8cm }
  h3 { break-after: avoid }
  img, tr { break-inside: avoid }
}
"""


def check_page_path(path: Path) -> None:
    """Refuse to write over anything but a report's page."""
    check_replaceable(path, OPENING.replace("\n", r"\s+").encode(), "a report's page")


def write_page(report: "Report", path: Path) -> None:
    """Write a complete document."""
    check_page_path(path)
    account = report._answers.account.replace("\n    ", " ")  # the browser wraps its notes
    reading = account and f"<h3>How it was read</h3><pre>{escape(account)}</pre>"
    page = (
        f'{OPENING}<meta name="viewport" content="width=device-width"><style>{STYLE}</style>\n'
        f"<h1>Calibration report</h1>\n{body(report)}\n{reading}</html>\n"
    )
    with whole_file(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def body(report: "Report") -> str:
    """Return the sections, for a page or a notebook."""
    with mpl.rc_context():
        use_style()
        pictures = {wording.AS_GIVEN: _diagrams(report)}
        if not report.fixes.empty:
            pictures[wording.THE_FIXES] = _changes(report)
        if report._threshold:
            pictures[wording.THE_PROMISE] = _risk_and_coverage(report._threshold)
    blocks = []
    for heading, parts in wording.sections(report).items():
        blocks += [f"<h3>{heading}</h3>", *map(_part, parts), pictures.get(heading, "")]
    # The classes stop a notebook from reading the $ in a kind's name as mathematics.
    return '<div class="mathjax_ignore tex2jax_ignore">' + "\n".join(blocks) + "</div>"


def _part(part: Part) -> str:
    if not isinstance(part, str):
        # In a narrow table, a line breaks before an interval sooner than inside it.
        whole = r'<span style="display:inline-block">\g<0></span>'
        return re.sub(r"\(\S+ to \S+\)(?=</td>)", whole, part.to_html(border=0))
    return "".join(
        f"<p><code>{escape(line.strip())}</code></p>"
        if line.startswith(CODE)
        else f"<p>{escape(line)}</p>"
        for line in part.split("\n")
    )


def _diagrams(report: "Report") -> str:
    answers, fix = report._answers, report.calibrator
    panels = {"As given": (answers.p, COLORS["raw"])}
    if fix.method != "leave_alone":
        color = COLORS.get(NAMES[fix.method], COLORS["per-kind Platt"])
        panels["As recommended, held out"] = report._held_out, color
    draw = partial(plot_reliability, scenario=answers.shared_scenario, event=fix.event)
    images = []
    for title, (p, color) in panels.items():
        ax = draw(answers.label, p, title=title, color=color, ax=_axes(height=4))
        images.append(_image(ax, f"Reliability diagram. {title}."))
    return " ".join(images)


def _changes(report: "Report") -> str:
    ax = plot_intervals(report.fixes[1:], xlabel="Change in log loss", ax=_axes(height=2.7))
    ax.locator_params(axis="x", nbins=3)
    ax.figure.suptitle("A fix helps if its line is all left of 0", fontsize=13)
    return _image(ax, "The changes in log loss from the table above, with their intervals.")


def _risk_and_coverage(threshold: Threshold) -> str:
    promise, cuts = threshold.promise, threshold.cuts
    ax, allowed = _axes(height=3.6), 1 - promise.precision
    shown = np.unique(np.linspace(0, len(cuts.n_rows) - 1, MOST_POINTS).astype(int))
    coverage, risk = cuts.n_rows[shown] / cuts.n_rows[-1], 1 - cuts.precision[shown]
    # A few tied scores give a few thresholds, and nothing in between.
    ax.plot(coverage, risk, ".-" if len(shown) < 30 else "-", color=COLORS["raw"], markersize=9)
    ax.axhline(allowed, linestyle="--", linewidth=1, color=COLORS["reference"], label="allowed")
    if promise.share_right is not None:
        chosen, dot = (promise.share_accepted, 1 - promise.share_right), COLORS["right"]
        ax.plot(*chosen, "o", color=dot, markersize=11, label="the threshold", clip_on=False)
    # The first few rows swing wildly, and must not set the scale.
    top = 1.4 * max(allowed, risk[coverage >= 0.05].max())
    ax.set(xlim=(0, 1.02), ylim=(0, min(top, 1.02)), title="Risk against coverage")
    ax.set(xlabel="Share of rows accepted", ylabel="Share of those that are wrong")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    ax.legend(frameon=True)
    return _image(ax, "The share of accepted answers that are wrong, against the share accepted.")


def _axes(height: float) -> Axes:
    return Figure(figsize=(INCHES, height)).add_subplot()


def _image(ax: Axes, alt: str) -> str:
    assert isinstance(ax.figure, Figure)
    ax.figure.savefig(png := BytesIO(), format="png", dpi=DPI, metadata={"Software": None})
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return f'<img alt="{alt}" width="{PIXELS}" style="max-width:100%" src="{source}">'
