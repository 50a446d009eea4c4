"""Measure each lesson's Run All: seconds from kernel start to the last cell, and peak memory.

Peak memory comes from the `resource` module, so this runs on Linux and macOS.
"""

import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

PEAK = "import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10

if __name__ == "__main__":
    for path in sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        notebook.cells.append(nbformat.v4.new_code_cell(PEAK))
        start = time.perf_counter()
        NotebookClient(notebook).execute()
        seconds = time.perf_counter() - start
        megabytes = int(notebook.cells[-1].outputs[0].text) / UNITS_PER_MB
        print(f"{path.stem:40}{seconds:6.1f} s{megabytes:6.0f} MB")
