"""Measure `calib report` on large simulated files, under a cap of 2 GB. Linux only."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tools.simulations.faults import FAULTS, OPTION_FAULTS, simulate, simulate_options

RUN = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
from calib_helpers.cli import main
status = main(sys.argv[1:])
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]), int(peak) / 1000)
sys.exit(status)
"""


def yes_no(n_rows, rng):
    return simulate(FAULTS["t + 1.5 on two kinds"], rng, n_rows=n_rows, per_scenario=5)


def wide(rng):
    table, others = yes_no(200_000, rng), rng.random((96, 200_000)).round(5)
    return table.join(pd.DataFrame(others.T).add_prefix("extra "))


FILES = {
    "100,000 rows": lambda rng: yes_no(100_000, rng),
    "1,000,000 rows": lambda rng: yes_no(1_000_000, rng),
    "100,000 rows of 20 options": lambda rng: simulate_options(
        OPTION_FAULTS["2t + 2 on A"][0], rng, n_rows=100_000, n_options=20
    ),
    "200,000 rows of 100 columns": wide,
    "500,000 rows in 100 kinds": lambda rng: yes_no(500_000, rng).eval("kind = scenario % 100"),
}


def measure(path, package):
    """Return the seconds of CPU and the peak megabytes, with the package in this folder."""
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(package)}
    command = [sys.executable, "-c", RUN, "report", path]
    printed = subprocess.check_output(command, cwd=package, env=os.environ | one_thread)
    return np.array(printed.splitlines()[-1].split(), dtype=float)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=FILES, help=f"among {list(FILES)}")
    parser.add_argument("--against", type=Path, help="a checkout of another release")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for name in arguments.names:
            FILES[name](np.random.default_rng(0)).to_csv(path, index=False)
            cost = measure(path, Path(__file__).parents[1])
            line = "{:28} {:5.1f} s {:5.0f} MB".format(name, *cost)
            if arguments.against:
                ratios = cost / measure(path, arguments.against)
                line += ": {:.2f} times the time, {:.2f} times the memory".format(*ratios)
            print(line, flush=True)
