"""Time our fits against scikit-learn's CalibratedClassifierCV, on the same simulated scores."""

import timeit
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from calib_helpers import PlattScaling, TemperatureScaling
from calib_helpers.datasets import simulate_yes_no


class GivenScores(ClassifierMixin, BaseEstimator):
    """A classifier whose score is its input, so that only the calibration is timed."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def decision_function(self, X):
        return X[:, 0]

    def predict(self, X):
        return (X[:, 0] > 0).astype(int)


def scikit_learn_fit(z, y, method):
    """Return scikit-learn's fitted calibrator. One fold of all rows is its cheapest route."""
    rows = np.arange(len(y))
    frozen = FrozenEstimator(GivenScores().fit(z, y))
    fitted = CalibratedClassifierCV(frozen, method=method, cv=[(rows, rows)]).fit(z[:, None], y)
    return fitted.calibrated_classifiers_[0].calibrators[0]


def best_time(function, n_rows):
    return min(timeit.repeat(function, number=1, repeat=max(5, 50_000 // n_rows)))


def main():
    ours = {
        "temperature": TemperatureScaling(scale="logit"),
        "sigmoid": PlattScaling(scale="logit", smoothing=True),
    }
    print("method            rows   ours (ms)  scikit-learn (ms)   ratio   ours (ns/row)")
    for method, calibrator in ours.items():
        for n_rows in (1_000, 100_000, 1_000_000):
            data = simulate_yes_no(n_rows, stretch=2, shift=0.5)
            z, y = data.z.to_numpy(), data.label.to_numpy()
            mine = best_time(partial(calibrator.fit, z, y), n_rows)
            theirs = best_time(partial(scikit_learn_fit, z, y, method), n_rows)
            print(
                f"{method:12}{n_rows:10,}{mine * 1e3:12.2f}{theirs * 1e3:19.2f}"
                f"{theirs / mine:8.1f}{mine / n_rows * 1e9:16.0f}"
            )


if __name__ == "__main__":
    main()
