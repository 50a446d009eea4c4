"""Redraw a figure as sliders move, fast enough to drag.

Ticks, axis labels and layout are most of the cost of a matplotlib figure, so they are drawn
once and kept as pixels. A move draws only the data and the title on top, which is "blitting".
What is left is mostly matplotlib's text, so a pause is used to get the next step ready.
"""

import asyncio
import base64
import html
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
from IPython.core.getipython import get_ipython
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from calib_helpers._jupyter import STILL_MARK
from calib_helpers.widgets._png import as_png

# A slider, its position, and how many cells had run: any cell may change what `draw` reads.
Step = tuple[object, object, int]

PAUSE_SECONDS = 0.05  # longer than the gaps within a drag, which drawing ahead would only slow
SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
# A widget's HTML runs no <script>, but a <style> has a load event.
NOTICE = f"""<div role="status" hidden></div><style onload="{html.escape(SCRIPT)}">
.calib-explorer {{ scroll-margin: 1em }}
.calib-explorer [role=status] {{ padding: 0.3em 1em; color: #000; background: #ffe9b3 }}
</style>"""


def slider(
    values: Iterable[float] | Iterable[str], *, start: float | str, label: str
) -> ipywidgets.SelectionSlider:
    """Return a slider that steps through numbers or names, from the one nearest ``start``."""
    steps = np.asarray(list(values)).tolist()
    if isinstance(start, str):
        options, first = [(step, step) for step in steps], start
    else:
        # Rounding clears the dust that np.arange leaves, as in 0.30000000000000004.
        steps = [round(step, 10) + 0 for step in steps]
        options = [(f"{step:g}", step) for step in steps]
        first = min(steps, key=lambda step: abs(step - start))
    return ipywidgets.SelectionSlider(
        options=options,
        value=first,
        description=label,
        style={"description_width": "11em"},
        layout={"width": "36em", "max_width": "95%"},
    )


class Explorer:
    """Sliders above a picture. Where widgets do not run, it shows as the picture alone."""

    def __init__(self, draw: Callable[..., object], sliders: dict[str, Any]) -> None:
        self._draw, self._sliders = draw, sliders
        # Made without pyplot, so that the notebook does not show it a second time.
        figure = Figure(figsize=(7, 4.6), layout="constrained")
        self._canvas = FigureCanvasAgg(figure)
        self._ax = figure.add_subplot()
        draw(self._ax, **self._values())
        self._canvas.draw()
        figure.set_layout_engine("none")
        self._limits = self._ax.axis()
        for artist in self._moving_parts():
            artist.set_animated(True)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(figure.bbox)

        self._drawing = threading.RLock()  # JupyterLab gives sliders a thread of their own
        self._ready: dict[Step, bytes] = {}
        self._shown_after = _cells_run()
        self._waiting: asyncio.TimerHandle | None = None
        self._image = ipywidgets.Image(value=self._paint(), layout={"max_width": "100%"})
        parts = [*sliders.values(), ipywidgets.HTML(NOTICE), ipywidgets.Box([self._image])]
        self._box = ipywidgets.VBox(parts).add_class("calib-explorer")
        for control in sliders.values():
            # observe, unlike interact, lets an error in draw reach whoever moved the slider.
            control.observe(self._redraw, names="value")

    def _values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self._sliders.items()}

    def _moving_parts(self) -> list[Artist]:
        ax = self._ax
        frame = [ax.patch, ax.xaxis, ax.yaxis, *ax.spines.values()]
        parts = [child for child in ax.get_children() if child not in frame]
        return sorted(parts, key=lambda part: part.get_zorder())

    def _redraw(self, change: Any) -> None:
        control = change.owner
        if self._waiting:
            self._waiting.cancel()
        with self._drawing:
            left = self._shown_after, self._image.value
            ready, self._ready, self._shown_after = self._ready, {}, -1  # in case draw raises
            step = control, getattr(control, "index", None), _cells_run()
            self._show((ready and ready.get(step)) or self._picture(self._values()))
            self._shown_after = step[-1]
        if isinstance(control, ipywidgets.SelectionSlider):
            with suppress(RuntimeError):  # no event loop, so no one at a keyboard
                loop = asyncio.get_running_loop()
                self._waiting = loop.call_later(PAUSE_SECONDS, self._get_ready, change, *left)

    def _get_ready(self, change: Any, left_after: int, left: bytes) -> None:
        """Keep the picture that the slider has just left, and draw the one that it is nearing."""
        control, steps = change.owner, change.owner._options_values
        with self._drawing, suppress(Exception):  # it is raised if the slider really goes there
            back = steps.index(change.old)
            self._ready = {(control, back, left_after): left}
            onward = control.index + (1 if control.index > back else -1)
            if 0 <= onward < len(steps):
                moved = {name: steps[onward] for name, c in self._sliders.items() if c is control}
                self._ready[control, onward, _cells_run()] = self._picture(self._values() | moved)

    def _show(self, picture: bytes) -> None:
        if picture == self._image.value:
            # The browser is waiting for an answer, and would not notice the same bytes again.
            self._image.add_class("unchanged").remove_class("unchanged")
        self._image.value = picture

    def _picture(self, values: dict[str, Any]) -> bytes:
        ax = self._ax
        for artist in (*ax.lines, *ax.collections, *ax.patches, *ax.texts, *ax.images):
            artist.remove()
        ax.containers.clear()
        ax.set_prop_cycle(None)
        self._draw(ax, **values)
        return self._paint()

    def _paint(self) -> bytes:
        if self._ax.axis() != self._limits:
            self._ax.axis(self._limits)  # the data must match the ticks in the background
        self._canvas.restore_region(self._background)
        for artist in self._moving_parts():
            self._ax.draw_artist(artist)
        return as_png(np.asarray(self._canvas.buffer_rgba()))

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        still = base64.b64encode(self._image.value).decode()
        bundle = self._box._repr_mimebundle_(**kwargs) | {"image/png": still}
        return bundle | {"text/plain": repr(self)}, {STILL_MARK: True}

    def __repr__(self) -> str:
        return f"<sliders for {', '.join(self._sliders)}: run this cell to move them>"


def _cells_run() -> int:
    shell = get_ipython()
    return int(shell.execution_count) if shell else 0


def explore(draw: Callable[..., object], /, **sliders: Any) -> Explorer:
    """Call ``draw(ax, **values)`` now, and again whenever a slider moves.

    Make it the last line of a cell. The axis limits, ticks and axis labels stay as the first
    call left them; the data and the title change. In a notebook, ``draw`` is also called for a
    slider's next step before it is taken, so it should do nothing but draw.

    Examples
    --------
    >>> def draw(ax, slope):
    ...     ax.plot([0, 1], [0, slope])
    >>> explore(draw, slope=slider([0, 0.5, 1], start=1, label="Slope"))
    <sliders for slope: run this cell to move them>
    """
    return Explorer(draw, sliders)
