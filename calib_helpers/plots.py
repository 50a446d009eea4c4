"""The course's figures. Each function draws on ``ax``, or on a new figure, and returns the axes."""

from collections.abc import Mapping
from typing import Literal

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from calib_helpers._validation import choose
from calib_helpers.metrics import Strategy, assign_bins, reliability_curve

__all__ = ["COLORS", "plot_curves", "plot_intervals", "plot_lean", "plot_reliability", "use_style"]

# From Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, PURPLE, ORANGE = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"
INK, GREY = "#333333", "#888888"

COLORS = {
    "raw": INK,
    "temperature": BLUE,
    "Platt": VERMILION,
    "isotonic": GREEN,
    "per-kind Platt": PURPLE,
    "response Platt": VERMILION,
    "with ξ": GREEN,
    "response ξ": PURPLE,
    "constant": GREY,
    "right": BLUE,
    "wrong": ORANGE,
    "yes": BLUE,
    "no": ORANGE,
    "reference": GREY,
}
STRIP_BOTTOM, STRIP_HEIGHT = -0.24, 0.13
MOST_BINS_NUMBERED = 12
X_LABELS = {"yes": "Predicted P(yes)", "right": "Confidence"}
LABEL_GAP = 0.07  # as a share of the axes' height


def use_style() -> None:
    """Set matplotlib's defaults to the course's: large type, few lines, a white background."""
    mpl.rcParams.update(
        {
            "figure.figsize": (7, 4.2),
            "figure.dpi": 90,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "font.size": 12,
            "axes.titlesize": 13,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=[INK, BLUE, VERMILION, GREEN, PURPLE, ORANGE]),
            "lines.linewidth": 2,
            "legend.frameon": False,
        }
    )


def plot_reliability(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    n_bins: int = 10,
    strategy: Strategy = "uniform",
    scenario: ArrayLike | None = None,
    title: str | None = None,
    color: str = COLORS["raw"],
    event: Literal["yes", "right"] = "yes",
    ax: Axes | None = None,
) -> Axes:
    """Draw each bin's share of yeses against its mean P(yes), with 95% intervals.

    A strip of bars underneath shows how many cases each bin holds. The default is 10 bins
    where :func:`~calib_helpers.ece` has 15, because fewer points are easier to read.
    ``event="right"`` words the axes for a confidence, judged by whether the answer was right.
    Built in lesson 02.
    """
    choose("event", event, X_LABELS)
    curve = reliability_curve(y_true, y_prob, n_bins=n_bins, strategy=strategy, scenario=scenario)
    if ax is None:
        _, ax = plt.subplots(figsize=(5.6, 5))
    ax.plot([0, 1], [0, 1], "--", color=COLORS["reference"], linewidth=1)
    ax.plot(*_strokes(curve.mean_prob, curve.low, curve.high), color=color, linewidth=1.2)
    ax.plot(curve.mean_prob, curve.yes_rate, "o-", color=color, markersize=6)

    places = curve.mean_prob
    if strategy == "uniform":
        places = (assign_bins(places, n_bins, strategy) + 0.5) / n_bins
    tops = STRIP_BOTTOM + STRIP_HEIGHT * curve.count / curve.count.max()
    width = min(20, 150 / n_bins) if strategy == "uniform" else 3
    bars = _strokes(places, np.full_like(tops, STRIP_BOTTOM), tops)
    ax.plot(*bars, color=color, alpha=0.35, linewidth=width, solid_capstyle="butt")
    if strategy == "uniform" and n_bins <= MOST_BINS_NUMBERED:
        for place, top, count in zip(places, tops, curve.count, strict=True):
            ax.text(place, top + 0.01, _short(count), ha="center", fontsize=9)
    elif strategy == "quantile":
        ax.text(0.5, -0.08, f"{curve.count.min()} to {curve.count.max()} a bin", ha="center")

    ax.set(xlim=(-0.02, 1.02), ylim=(STRIP_BOTTOM, 1.03))
    ax.set(xlabel=X_LABELS[event], ylabel=f"Share that were {event}")
    ax.set_yticks([-0.18, 0, 0.25, 0.5, 0.75, 1], ["cases", "0", "0.25", "0.5", "0.75", "1"])
    return _titled(ax, title)


def _strokes(x: ArrayLike, low: ArrayLike, high: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
    """Return upright strokes as one broken line, which redraws far faster than many artists."""
    return np.repeat(x, 3), np.column_stack([low, high, np.full(np.shape(x), np.nan)]).ravel()


def _short(count: int) -> str:
    return str(count) if count < 10_000 else f"{count / 1000:.0f}k"


def plot_curves(
    x: ArrayLike,
    curves: Mapping[str, ArrayLike],
    *,
    xlabel: str,
    ylabel: str,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each curve against ``x``. A name found in ``COLORS`` gets its usual colour."""
    if ax is None:
        _, ax = plt.subplots()
    ends = []
    for name, values in curves.items():
        (line,) = ax.plot(np.asarray(x), np.asarray(values), color=COLORS.get(name))
        ends.append((float(np.asarray(values)[-1]), name, line.get_color()))

    bottom, top = ax.get_ylim()
    height = -np.inf
    for end, name, color in sorted(ends):
        height = max((min(end, top) - bottom) / (top - bottom), height + LABEL_GAP)
        ax.text(
            1.01, height, name, color=color, va="center", transform=ax.transAxes, parse_math=False
        )
    ax.margins(x=0.01)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return _titled(ax, title)


def plot_intervals(
    table: pd.DataFrame, *, xlabel: str, title: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw one row per method, from the columns ``change``, ``low`` and ``high``.

    A dot is filled where its interval leaves out 0. A name in ``COLORS`` gets its usual colour.
    """
    if ax is None:
        _, ax = plt.subplots(figsize=(7, 1.6 + 0.3 * len(table)))
    rows = np.arange(len(table))
    colors = [COLORS.get(name, COLORS["raw"]) for name in table.index]
    is_clear = (table["low"] > 0) | (table["high"] < 0)
    ax.axvline(0, color=COLORS["reference"], linestyle="--", linewidth=1)
    ax.hlines(rows, table["low"], table["high"], colors=colors)
    faces = np.where(is_clear, colors, "white").tolist()
    ax.scatter(table["change"], rows, facecolors=faces, edgecolors=colors, zorder=3)
    ax.set_yticks(rows, [str(name) for name in table.index], parse_math=False)
    ax.set(ylim=(len(table) - 0.4, -0.6), xlabel=xlabel)
    ax.locator_params(axis="x", nbins=5)
    return _titled(ax, title)


def plot_lean(table: pd.DataFrame, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a :func:`~calib_helpers.lean.lean_table`: two dots a kind, with 95% intervals.

    The gap between the dots is signal. With half the answers yes, a pair that is off centre leans.
    Built in lesson 10.
    """
    if ax is None:
        _, ax = plt.subplots()
    rows = np.arange(len(table))
    ax.axvline(0.5, color=COLORS["reference"], linestyle="--", linewidth=1)
    for truth, marker, nudge in (("no", "s", -0.1), ("yes", "o", 0.1)):
        name, color = f"p_if_{truth}", COLORS[truth]
        ax.hlines(rows + nudge, table[f"{name}_low"], table[f"{name}_high"], color=color)
        ax.plot(table[name], rows + nudge, marker, color=color, label=f"truly {truth}")
    ax.set_yticks(rows, [str(kind) for kind in table.index], parse_math=False)
    ax.set(xlim=(0, 1), ylim=(len(table) - 0.5, -1.1), xlabel="Mean P(yes)")
    ax.legend(loc="upper center", ncols=2, handletextpad=0, borderaxespad=0, frameon=True)
    return _titled(ax, title)


def _titled(ax: Axes, title: str | None) -> Axes:
    if title is not None:
        ax.set_title(title, parse_math=False)
    return ax
