"""Count what `diagnose` recommends for simulated options whose fault is known.

The first argument is the number of samples for a cell. Any others are files of real options.
"""

import sys
from collections import Counter

import numpy as np

from calib_helpers.readers import read_table
from calib_helpers.report import diagnose
from tools.simulations.faults import OPTION_FAULTS, simulate_options

CONDITIONS = {
    "4 options": {},
    "2 options": {"n_options": 2},
    "4 options, scenarios of 4": {"per_scenario": 4},
}

if __name__ == "__main__":
    n_runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    for path in sys.argv[2:]:
        print(diagnose(read_table(path)), flush=True)
    print("| 1,000 rows | Reported logits | Right fix | Chosen | A is named | Otherwise |")
    for condition, options in CONDITIONS.items():
        for name, (fault, right) in OPTION_FAULTS.items():
            rng = np.random.default_rng(0)
            tables = (simulate_options(fault, rng, **options) for _ in range(n_runs))
            found = [diagnose(read_table(table, quiet=True)).to_dict() for table in tables]
            counts = Counter(each["recommendation"] for each in found)
            named = np.mean([each["favoured"] == "A" for each in found])
            shares = f"{counts.pop(right, 0) / n_runs:.1%} | {named:.1%}"
            print(f"| {condition} | {name} | {right} | {shares} | {dict(counts)} |", flush=True)
