"""Try every rate that the package states, on simulated traffic that is hard on it.

The argument is the number of samples for a cell. A whole report is slow, and gets a third as many.
"""

import sys

import numpy as np
import pandas as pd

from calib_helpers.report import diagnose
from tools.simulations import rates, thresholds
from tools.simulations.traffic import HARD, simulate

REORDERED = {
    "an offset of 1.5": ("ordinary", {"shift": 1.5}),
    "an offset of 2 on two kinds of five": ("ordinary", {"shift": [2, 2, 0, 0, 0]}),
    "an offset of 1.5; scenarios of 5": ("scenarios of 5", {"shift": 1.5}),
}


def print_row(name, cells):
    print(f"| {name} |", " | ".join(cells), "|", flush=True)


def statements(n_runs):
    worlds = [rates.World(name, seed) for seed, name in enumerate(HARD)]
    print_row("Fails, in %", [*HARD, "all"])
    sizes = dict.fromkeys([rates.by_kind, rates.against_luck, rates.changes, rates.leans], n_runs)
    for trial, size in (sizes | {rates.report_and_check: n_runs // 3}).items():
        table = pd.concat([rates.failure_rates(trial, world, size) for world in worlds], axis=1)
        for name, row in table.iterrows():
            print_row(name, [f"{100 * rate:.1f}" for rate in (*row, row.mean())])


def promises(n_runs):
    print_row("Accepted (broken)", ["500 labels", "2,000 labels"])
    for name, world in thresholds.WORLDS.items():
        found = (thresholds.measure(thresholds.ours, world, n, 5 * n_runs) for n in (500, 2000))
        print_row(name, ["{:.3f} ({:.1%})".format(*pair) for pair in found])
    for name, (world, fault) in REORDERED.items():
        found = rates.report_promises(rates.World(world), n_runs // 3, **fault)
        print_row(f"the report, with {name}", ["", "{:.3f} ({:.1%})".format(*found)])


def faults_caught(n_runs):
    """A test that never fires keeps its rate too, so show that these do fire."""
    rng, runs = np.random.default_rng(0), []
    for _ in range(n_runs // 2):
        calibrator = diagnose(simulate(rng, 1000, stretch=2)).calibrator
        model = simulate(rng, 1000, stretch=2, shift=1).drop(columns="label")
        truth = simulate(rng, 1000, stretch=2, truth_shift=0.5)
        on_all, on_one = (simulate(rng, 1000, shift=s) for s in (0.75, [0.75, 0, 0, 0, 0]))
        runs.append(
            {
                "`check`: the model's logit moves by 0.5, no labels": rates.is_alarm(
                    calibrator, model
                ),
                "`check`: the true logit moves by 0.5": rates.is_alarm(calibrator, truth),
                "a lean of 0.75, called shared": rates.diagnosed(on_all).verdict == "shared",
                "the same on one kind, which is named": "a" in rates.diagnosed(on_one).toward_yes,
            }
        )
    print_row("Caught, in 1,000 rows", ["Share"])
    for name, share in pd.DataFrame(runs).mean().items():
        print_row(name, [f"{share:.0%}"])


if __name__ == "__main__":
    for table in (statements, promises, faults_caught):
        table(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
        print()
