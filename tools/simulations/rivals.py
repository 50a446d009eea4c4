"""scikit-learn's calibrators, set up to take scores as ours do."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator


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
