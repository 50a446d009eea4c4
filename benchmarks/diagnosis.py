"""Count what `diagnose` recommends for simulated models whose fault is known."""

import sys
from collections import Counter

import numpy as np

from calib_helpers.report import diagnose
from calib_helpers.report.wording import HEADLINES
from tools.simulations.faults import CONDITIONS, FAULTS, simulate

SHOWN = [name for name in HEADLINES if name not in ("per_answer", "per_option")]

if __name__ == "__main__":
    n_runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print("| Rows | Reported logit |", " | ".join(SHOWN), "| Lowest held-out loss is raw |")
    for condition, options in CONDITIONS.items():
        for name, fault in FAULTS.items():
            rng = np.random.default_rng(0)
            reports = [diagnose(simulate(fault, rng, **options)) for _ in range(n_runs)]
            counts = Counter(report.recommendation for report in reports)
            greedy = [r.fixes.log_loss[:-1].idxmin() == "raw" for r in reports if len(r.fixes)]
            shares = [counts[key] / n_runs for key in SHOWN] + [np.mean(greedy)]
            print(f"| {condition} | {name} |", *(f"{s:.1%} |" for s in shares), flush=True)
