"""What `explore`, `calibrate_yourself` and `show_responses` hand to the browser."""

import base64
import re
from io import BytesIO

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from calib_helpers._jupyter import WIDGET_VIEW, keep_stills
from calib_helpers.display import show_responses
from calib_helpers.tokens import Responses
from calib_helpers.widgets import calibrate_yourself, explore, slider


def draw(ax, height, name="a"):
    ax.plot([0, 1], [0, height])
    ax.twinx().bar([0.5], [height])
    ax.set(xlabel=name, title=f"height {height}")


def by_itself(**values):
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    draw(figure.add_subplot(), **values)
    figure.savefig(file := BytesIO(), format="rgba")
    return file.getvalue()


def pixels(encoded):
    return Image.open(BytesIO(base64.b64decode(encoded))).tobytes()


def shown(widget):
    return widget._repr_mimebundle_()[0]


def test_each_picture_is_what_draw_makes_by_itself_and_the_still_is_the_start():
    height, name = slider([1, 100], start=90, label="H"), slider("ab", start="a", label="N")
    data = shown(explore(draw, height=height, name=name))
    pictures = re.findall(r'(hidden)? src="data:image/png;base64,(.+?)"', data["text/html"])
    settings = [(1, "a"), (1, "b"), (100, "a"), (100, "b")]
    for (_, picture), (height, name) in zip(pictures, settings, strict=True):
        assert pixels(picture) == by_itself(height=height, name=name)
    assert [picture for is_hidden, picture in pictures if not is_hidden] == [data["image/png"]]
    assert data["image/png"] == pictures[2][1]
    assert plt.get_fignums() == []


@pytest.mark.parametrize(
    "make",
    [lambda: slider(range(41), start=1, label="H"), lambda: ipywidgets.IntSlider(1, max=3)],
    ids=["41 steps", "another control"],
)
def test_other_controls_draw_on_demand(make):
    calls = []
    control = make()
    explorer = explore(lambda ax, height: calls.append(height) or draw(ax, height), height=control)
    control.value = 3
    assert calls == [1, 3] and WIDGET_VIEW in shown(explorer)
    assert pixels(shown(explorer)["image/png"]) == by_itself(height=3)


def test_an_error_in_draw_is_not_swallowed():
    control = slider(range(41), start=1, label="Divisor")
    explore(lambda ax, divisor: ax.plot([1 / divisor]), divisor=control)
    with pytest.raises(ZeroDivisionError):
        control.value = 0


@pytest.mark.parametrize(
    "values, start, message",
    [([], 1, "at least one"), (["a"], "b", "one of"), (["a"], 0, "one of"), ([1], "a", "one of")],
)
def test_a_slider_with_nowhere_to_start_is_refused(values, start, message):
    with pytest.raises(ValueError, match=message):
        slider(values, start=start, label="x")


@pytest.mark.parametrize("n_steps", [1, 41])
def test_saving_keeps_our_still_and_other_peoples_outputs(n_steps):
    explorer = explore(draw, height=slider(range(n_steps), start=1, label="H"))
    data, metadata = explorer._repr_mimebundle_()
    ours, theirs = {"data": data, "metadata": metadata}, {"data": dict(data), "metadata": {}}
    keep_stills({"cells": [{"outputs": [ours, theirs]}, {"cell_type": "markdown"}]})
    assert set(ours["data"]) == {"image/png", "text/plain"}
    assert len(theirs["data"]) == 3


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda rows: rows.drop(columns="question"), "lacks"),
        (lambda rows: rows.assign(p=70), "percent|between"),
        (lambda rows: rows.assign(label=np.nan), "NaN|missing"),
        (lambda rows: rows[:0], "no rows"),
    ],
)
def test_questions_that_cannot_be_scored_are_refused(change, message):
    rows = pd.DataFrame({"context": ["c"], "question": ["q"], "label": [1], "p": [0.7]})
    with pytest.raises(ValueError, match=message):
        calibrate_yourself(change(rows))


def test_shaded_tokens_and_their_caption_stay_text():
    table = pd.DataFrame({"question": ["<script>$x$"]})
    responses = Responses.from_tokens([["<b>", "$"]], [[0.25, 1]], table=table)
    page = show_responses(responses, caption="<i>").data
    inside_code = re.findall("<code[^>]*>(.*?)</code>", page)
    assert inside_code == ["&lt;i&gt;", "&lt;script&gt;$x$", "&lt;b&gt;", "$"]
    assert re.findall("<sub [^>]*>(.*?)</sub>", page) == ["0.25"]
