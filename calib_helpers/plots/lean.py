"""Mean P(yes) by kind of question and true answer."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calib_helpers.plots.style import COLORS


def plot_lean(table: pd.DataFrame, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a :func:`~calib_helpers.lean.lean_table`: two dots a kind, with 95% intervals.

    The gap between the dots is signal. With half the answers yes, a pair that is off centre leans.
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
    ax.legend(loc="upper center", ncols=2, handletextpad=0, borderaxespad=0)
    if title is not None:
        ax.set_title(title, parse_math=False)
    return ax
