"""How much a threshold accepts, against MAPIE's controller and another release of the report.

Each gets the same simulated draws. Install MAPIE first.
"""

import argparse
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from mapie.risk_control import BinaryClassificationController

from tools.simulations.thresholds import CONFIDENCE, PRECISION, measure, ours, smooth

# Only names that every release has.
REPORT = """
import sys
import numpy as np
from scipy.special import expit
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.report import diagnose

new, outcomes = simulate_yes_no(50_000, shift=1.5, random_state=10**6), []
chance = expit(np.where(new.p > 0.5, new.true_z, -new.true_z))
for seed in range(int(sys.argv[1])):
    labelled = simulate_yes_no(2000, shift=1.5, random_state=seed)
    accepted = diagnose(labelled, precision=0.9).calibrator.accepts(new)
    outcomes.append((accepted.mean(), np.sum(chance[accepted] - 0.9) < 0))
print("{:.3f} ({:.1%})".format(*np.mean(outcomes, axis=0)))
"""


def report_accepts(package, n_runs):
    """Return what the report in this folder accepts of a model whose logits are 1.5 too high."""
    command, path = [sys.executable, "-c", REPORT, str(n_runs)], {"PYTHONPATH": str(package)}
    return subprocess.check_output(command, cwd=package, env=os.environ | path, text=True).strip()


def mapie(**options):
    def threshold(y, p, scenario):
        controller = BinaryClassificationController(
            lambda x: np.column_stack([1 - x, x]), "precision", PRECISION, CONFIDENCE, **options
        )
        with warnings.catch_warnings(action="ignore"):  # it warns when nothing can be promised
            best = controller.calibrate(p, y.astype(int)).best_predict_param
        return np.inf if best is None else best

    return threshold


def tuned(n_rows):
    """Return MAPIE's fixed sequence on the best of 14 grids, which were tried on other draws."""
    grid = np.arange(50, {500: 93, 2000: 90}[n_rows] + 1) / 100
    return mapie(list_predict_params=grid, fwer_method="fixed_sequence")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("n_runs", nargs="?", type=int, default=1000, help="a report gets a tenth")
    parser.add_argument("--against", type=Path, help="a checkout of another release")
    arguments = parser.parse_args()
    n_runs = arguments.n_runs
    methods = {
        "`precision_threshold`": lambda n_rows: ours,
        "MAPIE, with its defaults": lambda n_rows: mapie(),
        "MAPIE, fixed sequence": lambda n_rows: mapie(fwer_method="fixed_sequence"),
        "MAPIE, fixed sequence on a tuned grid": tuned,
    }
    for name, make in methods.items():
        cells = (
            "{:.3f} ({:.1%}) |".format(*measure(make(n), smooth, n, n_runs)) for n in (500, 2000)
        )
        print(f"| {name} |", *cells, flush=True)
    for package in filter(None, [Path(__file__).parents[1], arguments.against]):
        print(
            f"| the report in {package} |", report_accepts(package, n_runs // 10), "|", flush=True
        )
