"""The fixes that a report weighs, and the rows that it weighs them on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from calib_helpers._validation import Floats, Integers
from calib_helpers.odds import sigmoid
from calib_helpers.scaling.base import YesNoCalibrator
from calib_helpers.scaling.isotonic import IsotonicScaling
from calib_helpers.scaling.per_kind import PerKindScaling
from calib_helpers.scaling.platt import PlattScaling
from calib_helpers.scaling.temperature import TemperatureScaling

Fix = YesNoCalibrator | PerKindScaling | None  # None leaves the probabilities alone

# From the simplest up, each with its name in the lessons.
FIXES = {
    "leave_alone": "raw",
    "temperature": "temperature",
    "platt": "Platt",
    "isotonic": "isotonic",
    "per_kind": "per-kind Platt",
}
CHOSEN = "as recommended"
N_FOLDS = 5


@dataclass(frozen=True)
class Sample:
    """Finite logits, labels, and the numbers of each row's kind and scenario."""

    z: Floats
    y: Floats
    kind: Integers
    scenario: Integers

    def __getitem__(self, rows: Integers) -> "Sample":
        return Sample(*(column[rows] for column in vars(self).values()))

    def rarer_by_kind(self) -> Floats:
        """Return, for each kind, how many of its rows have its rarer label."""
        return np.minimum(np.bincount(self.kind, self.y), np.bincount(self.kind, 1 - self.y))

    def folds(self, rng: np.random.Generator) -> Iterator[tuple[Integers, Integers]]:
        """Yield the rows to fit on and the rows to judge on. No scenario is in both."""
        scenarios, codes = np.unique(self.scenario, return_inverse=True)
        fold = rng.permutation(len(scenarios))[codes] % N_FOLDS
        for number in np.unique(fold):
            yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)


def unfitted(name: str) -> Fix:
    """Return the calibrator behind a name in ``FIXES``."""
    makers: dict[str, Callable[[], Fix]] = {
        "leave_alone": lambda: None,
        "temperature": lambda: TemperatureScaling(scale="logit"),
        "platt": lambda: PlattScaling(scale="logit"),
        "isotonic": lambda: IsotonicScaling(scale="logit"),
        "per_kind": lambda: PerKindScaling(PlattScaling(scale="logit")),
    }
    return makers[name]()


def fit(name: str, z: Floats, y: Floats, kind: np.ndarray) -> Fix:
    """Fit a fix by its name. Labels that are all the same support none."""
    fix = unfitted(name) if y.min() < y.max() else None
    if isinstance(fix, PerKindScaling):
        return fix.fit(z, y, kind=kind)
    if fix is not None:
        fix.fit(z, y)
    return fix


def predict(fix: Fix, z: Floats, kind: np.ndarray) -> Floats:
    """Apply any of the fixes."""
    if isinstance(fix, PerKindScaling):
        return fix.predict(z, kind=kind)
    return sigmoid(z) if fix is None else fix.predict(z)


def held_out(name: str, sample: Sample, folds: list[tuple[Integers, Integers]]) -> Floats:
    """Return each row's probability from a fit to the other folds."""
    p = np.empty(len(sample.y))
    for fitting, judging in folds:
        fix = fit(name, sample.z[fitting], sample.y[fitting], sample.kind[fitting])
        p[judging] = predict(fix, sample.z[judging], sample.kind[judging])
    return p
