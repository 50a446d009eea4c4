"""How much `precision_threshold` accepts, against MAPIE's controller on the same simulated draws.

Install MAPIE first. The argument is the number of samples for each cell.
"""

import sys
import warnings

import numpy as np
from mapie.risk_control import BinaryClassificationController

from tools.simulations.thresholds import CONFIDENCE, PRECISION, measure, ours, smooth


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
    n_runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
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
