"""Several lines on one pair of axes, each named where it ends."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from calib_helpers.plots.style import COLORS

LABEL_GAP = 0.07  # as a share of the axes' height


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
    if title is not None:
        ax.set_title(title, parse_math=False)
    return ax
