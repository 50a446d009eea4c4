import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from calib_helpers.lean import lean_table
from calib_helpers.plots import COLORS, plot_curves, plot_intervals, plot_lean, plot_reliability


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_reliability_diagram_shows_points_and_counts():
    ax = plot_reliability([0, 1, 1, 1, 0], [0.2, 0.2, 0.9, 0.9, 0.9])
    (points,) = (line for line in ax.lines if line.get_marker() == "o")
    assert points.get_xydata() == pytest.approx(np.array([[0.2, 0.5], [0.9, 2 / 3]]))
    assert [(text.get_position()[0], text.get_text()) for text in ax.texts] == [
        (0.15, "2"),
        (0.85, "3"),
    ]


def test_a_bar_stands_under_the_bin_that_the_metrics_use():
    ax = plot_reliability([1, 0], np.float32([0.6, 0.65]))
    assert [text.get_position()[0] for text in ax.texts] == pytest.approx([0.55, 0.65])


def test_curves_that_end_together_get_separate_labels_and_their_own_colours():
    ax = plot_curves([0, 1], {"raw": [0, 1], "Platt": [0.5, 1]}, xlabel="x", ylabel="y")
    assert {text.get_text(): text.get_color() for text in ax.texts} == {
        name: COLORS[name] for name in ("raw", "Platt")
    }
    assert abs(ax.texts[0].get_position()[1] - ax.texts[1].get_position()[1]) > 0.05


def test_lean_plot_has_a_dot_for_each_kind_and_truth():
    kinds = [r"$5 \or $6"] * 2 + ["b"] * 2
    ax = plot_lean(lean_table([0, 1, 0, 1], [0.2, 0.9, 0.6, 0.7], kind=kinds))
    ax.figure.canvas.draw()
    dots = {line.get_label(): list(line.get_xdata()) for line in ax.lines[1:]}
    assert dots == {"truly no": [0.2, 0.6], "truly yes": [0.9, 0.7]}
    assert [label.get_text() for label in ax.get_yticklabels()] == kinds[::2]


def test_users_text_is_not_read_as_mathematics():
    text = r"$5 \or $6"
    plot_reliability([1], [0.5], title=text).figure.canvas.draw()
    ax = plot_curves([0, 1], {text: [0, 1]}, xlabel="x", ylabel="y", title=text)
    ax.figure.canvas.draw()
    assert ax.get_title() == text


def test_intervals_that_leave_out_zero_get_filled_dots():
    table = pd.DataFrame(
        {"change": [-2, 1], "low": [-3, -1], "high": [-1, 3]}, index=[r"$5 \or $6", "<b>"]
    )
    ax = plot_intervals(table, xlabel="change")
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == table.index.tolist()
    assert [tuple(face) == (1, 1, 1, 1) for face in ax.collections[1].get_facecolors()] == [0, 1]
