"""Time `calib report --html` on 40,000 and 400,000 simulated rows. Linux and macOS only."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.lessons import PEAK, UNITS_PER_MB
from tools.simulations.faults import FAULTS, simulate

RUN = f"import sys; from calib_helpers.cli import main; main(sys.argv[1:]); {PEAK}"


def measure(path):
    start = time.perf_counter()
    command = [sys.executable, "-c", RUN, "report", path, "--html", path.with_suffix(".html")]
    peak = subprocess.check_output(command).splitlines()[-1]
    return np.array([time.perf_counter() - start, int(peak) / UNITS_PER_MB])


if __name__ == "__main__":
    costs, fault = [], FAULTS["t + 1.5 on two kinds"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for n_rows in (40_000, 400_000, 1_100_000):
            table = simulate(fault, np.random.default_rng(0), n_rows=n_rows, per_scenario=5)
            table.to_csv(path, index=False)
            costs.append(measure(path))
            print(f"{n_rows:>9,} rows {costs[-1][0]:5.1f} s {costs[-1][1]:5.0f} MB")
    print(
        "ten times the rows: {:.1f} times the time, {:.1f} times the memory".format(
            *costs[1] / costs[0]
        )
    )
