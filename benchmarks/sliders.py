"""Time one slider move, from the new value to the PNG: `explore` against `interact`.

Both run in one real kernel and draw lesson 03's reliability diagram at the same size.
"""

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

IN_KERNEL = """
import statistics, time
import ipywidgets, matplotlib.pyplot as plt, numpy as np
from calib_helpers import log_loss, sigmoid
from calib_helpers.datasets import load_yes_no
from calib_helpers.plots import plot_reliability, use_style
from calib_helpers.widgets import explore, slider

use_style()
dev = load_yes_no("flan-t5-base", "dev")
values = np.arange(0.25, 4.01, 0.125)
drawn = []

def draw(ax, T):
    p = sigmoid(dev.z / T)
    plot_reliability(dev.label, p, ax=ax, title=f"T = {T}: log loss {log_loss(dev.label, p):.3f}")
    drawn.append(T)

def draw_afresh(T):
    draw(plt.subplots(figsize=(7, 4.6))[1], T)
    plt.show()

controls = {name: slider(values, start=4, label="T") for name in ("explore", "interact")}
explore(draw, T=controls["explore"])
ipywidgets.interactive(draw_afresh, T=controls["interact"])
times = {name: [] for name in controls}
drawn.clear()
for index in range(len(values)):
    for name, control in controls.items():
        start = time.perf_counter()
        control.index = index
        times[name].append(time.perf_counter() - start)
assert len(drawn) == 2 * len(values)
"""
REPORT = """
ours, theirs = (statistics.median(seconds) * 1e3 for seconds in times.values())
print(f"explore {ours:.0f} ms, interact {theirs:.0f} ms, ratio {theirs / ours:.1f}")
"""

if __name__ == "__main__":
    notebook = new_notebook(cells=[new_code_cell(IN_KERNEL), new_code_cell(REPORT)])
    NotebookClient(notebook, kernel_name="python3").execute()
    print(notebook.cells[-1].outputs[0].text, end="")
