"""Time a slider from key press to pixels, in JupyterLab in Chromium: `explore` against `interact`.

Both draw lesson 03's reliability diagram at the same size. Run `python -m benchmarks.sliders`.
"""

import statistics
import tempfile
from pathlib import Path

from nbformat.v4 import new_code_cell

from tools.lab import Lab, browser, jupyter_lab

SET_UP = """
import ipywidgets, matplotlib.pyplot as plt, numpy as np
from calib_helpers import log_loss, sigmoid
from calib_helpers.datasets import load_yes_no
from calib_helpers.plots import plot_reliability, use_style
from calib_helpers.widgets import explore, slider

use_style()
dev, values = load_yes_no("flan-t5-base", "dev"), np.arange(1, 4.01, 0.25)

def draw(ax, T):
    p = sigmoid(dev.z / T)
    plot_reliability(dev.label, p, ax=ax, title=f"T = {T}: log loss {log_loss(dev.label, p):.3f}")

def draw_afresh(T):
    draw(plt.subplots(figsize=(7, 4.6))[1], T)
    plt.show()
"""
CELLS = {
    "explore": "explore(draw, T=slider(values, start=4, label='T'))",
    "interact": "ipywidgets.interactive(draw_afresh, T=slider(values, start=4, label='T'))",
}
MOVES = {
    "a step onward": ["ArrowLeft"] * 12,
    "a step back": ["ArrowRight", "ArrowLeft"] * 6,
    "a leap": ["End", "Home"] * 6,
}
# The clock stops when the first frame that holds a new, loaded picture has been drawn.
STOPWATCH = """cell => {
    const picture = () => cell.querySelector('.jp-OutputArea img:not([hidden])')
    const before = picture().src
    window.lap = new Promise(done => document.addEventListener('keydown', key => {
        const stop = () => done(performance.now() - key.timeStamp)
        const look = () => {
            if (picture()?.complete && picture().src != before) setTimeout(stop)
            else requestAnimationFrame(look)
        }
        requestAnimationFrame(look)
    }, {once: true, capture: true}))
}"""


def lap(lab, source, key):
    cell = lab.cell(source)
    cell.locator(".jp-OutputArea img:visible").wait_for()
    lab.page.wait_for_timeout(300)
    cell.evaluate(STOPWATCH)
    cell.get_by_role("slider").press(key)
    return lab.page.evaluate("window.lap")


def race(lab):
    lab.write("race.ipynb", *(new_code_cell(source) for source in (SET_UP, *CELLS.values())))
    lab.run_all()
    for name, keys in MOVES.items():
        laps = [[lap(lab, source, key) for source in CELLS.values()] for key in keys]
        ours, theirs = map(statistics.median, zip(*laps, strict=True))
        print(f"{name}: explore {ours:.0f} ms, interact {theirs:.0f} ms, ratio {theirs / ours:.1f}")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyter_lab(Path(folder)) as (address, _),
        browser() as chromium,
    ):
        lab = Lab(chromium)
        lab.visit(address)
        race(lab)
