"""Remake what ``load_trial`` returns: ``python -m tools.real_questions.trial MODEL``."""

import sys

import numpy as np
import pandas as pd

from calib_helpers import PlattScaling
from calib_helpers._validation import caught_warnings
from calib_helpers.datasets import load_generated
from calib_helpers.datasets.recordings import ANSWERED, TRIAL_UNITS, TRIALS
from calib_helpers.tokens import Responses, XiResponseScaling, calibrator_family, compare

OURS = {
    "response ξ": XiResponseScaling(),
    "response ξ for templates": XiResponseScaling(tuned_for="templates"),
}


def sequence_log_probability(responses: Responses) -> np.ndarray:
    """Platt scaling takes this as its logit: a long response's own would be lost to the clip."""
    return np.bincount(responses.owner, np.log(responses.confidence), len(responses))


def confidences(model: str, domain: str, only: list[str] | None = None) -> dict[str, pd.DataFrame]:
    """Fit on one domain, and rate every domain's test. ``only`` names some of the 52."""
    train = load_generated(domain, "train", model=model)
    tests = {name: load_generated(name, "test", model=model) for name in ANSWERED[model]}
    family = {k: v for k, v in calibrator_family().items() if only is None or k in only}
    rated = compare(family | OURS, train, tests | {"train": train}, progress=not only).confidences
    on_train = rated.pop("train")
    with caught_warnings():
        sequence = PlattScaling(scale="logit")
        sequence.fit(sequence_log_probability(train), train.table.correct)
        # The text classifiers rate whole responses already, so Platt scaling has nothing to add.
        by_token = [name for name, member in family.items() if member.base != "text"]
        after = {name: PlattScaling().fit(on_train[name], train.table.correct) for name in by_token}
    for test, table in rated.items():
        added = {f"{name} + Platt": platt.predict(table[name]) for name, platt in after.items()}
        added["sequence Platt"] = sequence.predict(sequence_log_probability(tests[test]))
        rated[test] = pd.concat([table, pd.DataFrame(added)], axis=1)
    return rated


if __name__ == "__main__":
    _, model = sys.argv
    stored = {}
    for train in ANSWERED[model]:
        for test, table in confidences(model, train).items():
            stored[f"{train}_{test}"] = np.rint(table * TRIAL_UNITS).to_numpy("uint16")
    np.savez_compressed(TRIALS[model], methods=list(table), **stored)
    print(f"Wrote {TRIALS[model].name}")
