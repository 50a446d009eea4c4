"""Remake what ``load_sweeps`` returns: ``python -m tools.sweeps``."""

import pandas as pd

from calib_helpers.datasets import DOMAINS, load_generated
from calib_helpers.datasets.recordings import SWEEPS
from calib_helpers.tokens import XiResponseScaling, calibrator_family, compare, joint_intervals
from calib_helpers.tokens.parts import LOSSES

OURS, FULL, DEFAULT_LOSS = "response ξ", 750, "cross_entropy"
# Each is a training domain, a number of responses, which disjoint part of them, and a loss.
RUNS = [
    *((domain, FULL, 0, DEFAULT_LOSS) for domain in DOMAINS),
    *(("sums", size, part, DEFAULT_LOSS) for size in (30, 90, 250) for part in range(3)),
    *(("sums", FULL, 0, loss) for loss in LOSSES if loss != DEFAULT_LOSS),
]


def run(domain, size, part, loss, only=None):
    """Return one run's rows. ``only`` names some of the 52, for a quick check."""
    train = load_generated(domain, "train")[part * size : (part + 1) * size]
    tests = {name: load_generated(name, "test") for name in DOMAINS}
    family = {k: v for k, v in calibrator_family(loss=loss).items() if only is None or k in only}
    result = compare(
        family | {OURS: XiResponseScaling(tuned_for="templates")},
        train,
        tests,
        progress=only is None,
    )
    gaps = {
        name: joint_intervals(tests[name].table.correct, p[OURS], p.drop(columns=OURS))
        for name, p in result.confidences.items()
    }
    gaps = pd.concat(gaps, names=["test", "method"]).set_axis(
        ["gap", "gap_low", "gap_high"], axis=1
    )
    rows = result.scores.join(gaps, on=["test", "method"])
    rows["warned"] = rows.pop("warnings") != ""
    return rows.assign(train=domain, n_train=size, part=part, loss=loss).round(5)


if __name__ == "__main__":
    table = pd.concat([run(*settings) for settings in RUNS])
    table.to_csv(SWEEPS, index=False, compression={"method": "gzip", "mtime": 0})
    print(f"Wrote {len(table):,} rows to {SWEEPS.name}")
