"""Check every picture of a lesson's sliders, in the lesson's kernel, as it is drawn."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from calib_helpers.widgets.explorer import MOST_PICTURES, Explorer

SPILL_PIXELS, JUMP_PIXELS = 1.5, 4  # a title with a subscript moves the axes by two or three

_first_frames: dict[Explorer, list[Any]] = {}
_faults: dict[Explorer, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))


def watch() -> None:
    """Have every explorer show us each of its figures, once that is laid out."""
    make = Explorer._picture

    def watched(explorer: Explorer, values: list[Any]) -> bytes:
        with mock.patch.object(explorer, "draw", wraps=explorer.draw) as draw:
            picture = make(explorer, values)
        _inspect(explorer, draw.call_args.args[0].figure, values)
        return picture

    Explorer._picture = watched


def _inspect(explorer: Explorer, figure: Figure, values: list[Any]) -> None:
    frames = [(ax.axis(), ax.bbox.extents.copy()) for ax in figure.axes]
    first = _first_frames.setdefault(explorer, frames)
    for fault in {*_cut_off(figure), *_jumps(first, frames)}:
        _faults[explorer][fault].append(values[0] if len(values) == 1 else tuple(values))


def faults() -> list[str]:
    """Return a line for each thing wrong with the sliders made so far."""
    found = []
    for explorer in _first_frames:
        title = f"The slider for {', '.join(explorer.controls)}"
        if not explorer.pictures:
            found.append(f"{title} has over {MOST_PICTURES} pictures, so the site cannot move it.")
            continue
        found += [f"{title}: {what} at {at}." for what, at in sorted(_faults[explorer].items())]
        for which, name in enumerate(explorer.controls):
            if all(
                picture == explorer.pictures[(*place[:which], 0, *place[which + 1 :])]
                for place, picture in explorer.pictures.items()
            ):
                found.append(f"The slider for {name} changes nothing.")
    return found


def _jumps(first: list[Any], frames: list[Any]) -> Iterator[str]:
    if len(first) != len(frames):
        yield "the number of axes changes"
    for (first_limits, first_place), (limits, place) in zip(first, frames, strict=False):
        if not np.allclose(limits, first_limits, atol=0):
            yield "the axis limits change"
        if np.abs(place - first_place).max() > JUMP_PIXELS:
            yield "the axes move, to make room for text"


def _cut_off(figure: Figure) -> Iterator[str]:
    everything = figure.get_tightbbox().get_points() * figure.dpi
    if _spills(everything, figure):
        yield "text runs off the figure"
    for ax in figure.axes:
        for artist, pixels in _points(ax):
            if artist.get_visible() and artist.get_clip_on() and _spills(pixels, ax):
                yield f"a {type(artist).__name__} runs off the axes"


def _points(ax: Axes) -> Iterator[tuple[Any, Any]]:
    """Yield each thing drawn, with the pixels that it passes through."""
    for line in ax.lines:
        yield line, line.get_transform().transform(line.get_xydata())
    for patch in ax.patches:
        yield patch, patch.get_window_extent().get_points()
    for collection in ax.collections:
        if collection.get_offset_transform() is ax.transData:  # markers, as of a scatter plot
            yield collection, ax.transData.transform(collection.get_offsets())
        else:
            for path in collection.get_paths():
                yield collection, collection.get_transform().transform(path.vertices)


def _spills(pixels: Any, frame: Axes | Figure) -> bool:
    low, high = frame.bbox.padded(SPILL_PIXELS).get_points()
    return bool(((pixels < low) | (pixels > high)).any())
