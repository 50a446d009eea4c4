"""Sliders above a figure. Every picture is drawn once, and the browser switches among them."""

import base64
import html
import io
import itertools
import json
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from calib_helpers._jupyter import STILL_MARK

MOST_PICTURES = 40  # each takes about a tenth of a second
STYLE_AND_SCRIPT = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")


class Slider(ipywidgets.SelectionSlider):  # type: ignore[misc]
    """What :func:`slider` returns. Its ``options`` are pairs of a name and a value."""


def slider(values: Iterable[float] | Iterable[str], *, start: float | str, label: str) -> Slider:
    """Return a slider that steps through numbers or names, from the one nearest ``start``."""
    steps = np.asarray(list(values)).tolist()
    if not steps:
        raise ValueError("A slider needs at least one value.")
    if isinstance(start, str) or isinstance(steps[0], str):
        if start not in steps:
            raise ValueError(f"start must be one of {steps}, not {start!r}.")
        options, first = [(str(step), step) for step in steps], start
    else:
        # Rounding clears the dust that np.arange leaves, as in 0.30000000000000004.
        steps = [round(step, 10) + 0 for step in steps]
        options = [(f"{step:g}", step) for step in steps]
        first = min(steps, key=lambda step: abs(step - start))
    return Slider(
        options=options,
        value=first,
        description=label,
        style={"description_width": "11em"},
        layout={"width": "36em", "max_width": "95%"},
    )


class Explorer:
    """Sliders and their pictures. A saved notebook keeps only the picture that they start at."""

    def __init__(self, draw: Callable[..., object], controls: dict[str, Any]) -> None:
        self.draw, self.controls = draw, controls
        # By the positions of the sliders. It stays empty if pictures are drawn on demand.
        self.pictures: dict[tuple[int, ...], bytes] = {}
        sliders = controls.values()
        are_ours = all(isinstance(control, Slider) for control in sliders)
        if are_ours and math.prod(len(each.options) for each in sliders) <= MOST_PICTURES:
            for place in itertools.product(*(range(len(each.options)) for each in sliders)):
                values = [each.options[at][1] for each, at in zip(sliders, place, strict=True)]
                self.pictures[place] = self._picture(values)
        else:
            self.image = ipywidgets.Image(layout={"max_width": "100%"})
            self._redraw()
            for control in sliders:
                # observe, unlike interact, lets an error in draw reach whoever moved the slider.
                control.observe(self._redraw, names="value")

    def _picture(self, values: list[Any]) -> bytes:
        # Made without pyplot, so that the notebook does not show it a second time.
        figure = Figure(figsize=(7, 4.6), layout="constrained")
        canvas = FigureCanvasAgg(figure)
        self.draw(figure.add_subplot(), **dict(zip(self.controls, values, strict=True)))
        canvas.print_png(file := io.BytesIO())
        return file.getvalue()

    def _redraw(self, _: object = None) -> None:
        self.image.value = self._picture([control.value for control in self.controls.values()])

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        if self.pictures:
            start = tuple(each.index for each in self.controls.values())
            still, live = self.pictures[start], {"text/html": self._html(start)}
        else:
            box = ipywidgets.VBox([*self.controls.values(), ipywidgets.Box([self.image])])
            still, live = self.image.value, box._repr_mimebundle_(**kwargs)
        return live | {"image/png": _base64(still), "text/plain": repr(self)}, {STILL_MARK: True}

    def _html(self, start: tuple[int, ...]) -> str:
        parts = [_range_input(each) for each in self.controls.values()]
        for place, picture in self.pictures.items():
            steps = zip(self.controls.values(), place, strict=True)
            setting = ", ".join(f"{each.description} {each.options[at][0]}" for each, at in steps)
            parts.append(
                f'<img alt="The figure at {html.escape(setting)}" decoding="sync" '
                f"{'' if place == start else 'hidden'} "
                f'src="data:image/png;base64,{_base64(picture)}">'
            )
        body = "".join(parts) + STYLE_AND_SCRIPT
        return f'<div class="calib-explorer mathjax_ignore">{body}</div>'

    def __repr__(self) -> str:
        return f"<sliders for {', '.join(self.controls)}: run this cell to move them>"


def _range_input(control: Slider) -> str:
    names = [name for name, _ in control.options]
    # Without data-lm-suppress-shortcuts, JupyterLab takes the arrow keys for itself.
    return (
        f"<label><span>{html.escape(control.description)}</span>"
        f'<input type="range" max="{len(names) - 1}" value="{control.index}" autocomplete="off" '
        f'data-names="{html.escape(json.dumps(names))}" data-lm-suppress-shortcuts="true">'
        f'<b aria-hidden="true">{html.escape(control.label)}</b></label>'
    )


def _base64(picture: bytes) -> str:
    return base64.b64encode(picture).decode()


def explore(draw: Callable[..., object], /, **sliders: Any) -> Explorer:
    """Show what ``draw(ax, **values)`` draws, on fresh axes, for each position of the sliders.

    Make it the last line of a cell. Up to 40 pictures are all drawn now, so the sliders then need
    no kernel. With more, or with other ipywidgets for controls, each is drawn when it is asked
    for. Set the axis limits in ``draw``, or they will change from one picture to the next.

    Examples
    --------
    >>> def draw(ax, slope):
    ...     ax.plot([0, 1], [0, slope])
    ...     ax.set_ylim(0, 1)
    >>> explore(draw, slope=slider([0, 0.5, 1], start=1, label="Slope"))
    <sliders for slope: run this cell to move them>
    """
    return Explorer(draw, sliders)
