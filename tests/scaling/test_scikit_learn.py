"""The calibrators inside scikit-learn's own tools."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from calib_helpers import (
    CalibrationWarning,
    IsotonicScaling,
    PerKindScaling,
    PlattScaling,
    SoftmaxTemperatureScaling,
    TemperatureScaling,
)
from calib_helpers.datasets import simulate_responses, simulate_yes_no
from calib_helpers.tokens import XiResponseScaling

ROWS = simulate_yes_no(400, stretch=2).assign(kind=["a", "b"] * 200, zero=0.0)
Y = ROWS.label.to_numpy()
each_calibrator = pytest.mark.parametrize(
    "calibrator, x",
    [
        (TemperatureScaling(), ROWS.p.to_numpy()),
        (TemperatureScaling(scale="logit"), ROWS[["z"]].to_numpy()),
        (PlattScaling(), ROWS[["p"]]),
        (IsotonicScaling(), ROWS.p),
        (PerKindScaling(PlattScaling()), ROWS[["p", "kind"]]),
        (PerKindScaling(PlattScaling()), ROWS[["kind", "p"]]),
        (SoftmaxTemperatureScaling(), ROWS[["zero", "z"]]),
    ],
)


@each_calibrator
def test_a_pipeline_predicts_what_its_last_step_would(calibrator, x):
    pipeline = make_pipeline(FunctionTransformer(), clone(calibrator))
    with pytest.raises(NotFittedError):
        check_is_fitted(pipeline)
    check_is_fitted(pipeline.fit(x, Y))
    assert pipeline.predict(x) == pytest.approx(clone(calibrator).fit(x, Y).predict(x))


@each_calibrator
def test_cross_validation_holds_rows_out(calibrator, x):
    first_half = clone(calibrator).fit(x[200:], Y[200:]).predict(x[:200])
    assert cross_val_predict(calibrator, x, Y, cv=KFold(2))[:200] == pytest.approx(first_half)
    both = cross_val_predict(calibrator, x, Y, cv=KFold(2), method="predict_proba")
    brier = cross_val_score(calibrator, x, Y, cv=KFold(2), scoring="neg_brier_score")
    assert -brier.mean() == pytest.approx(np.mean((both[:, 1] - Y) ** 2))
    given_to_truth = np.maximum(both[np.arange(400), Y.astype(int)], 1e-6)
    own = cross_val_score(calibrator, x, Y, cv=KFold(2))
    assert own.mean() == pytest.approx(np.log(given_to_truth).mean())


@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
def test_a_search_reaches_an_inner_calibrators_options(scoring):
    grid = {"calibrator": [PlattScaling()], "calibrator__scale": ["logit", "probability"]}
    search = GridSearchCV(PerKindScaling(TemperatureScaling()), grid, scoring=scoring, cv=2)
    best = search.fit(ROWS[["p", "kind"]], Y).best_estimator_
    assert best.get_params()["calibrator__scale"] == "probability"
    assert repr(best).startswith("PerKindScaling(calibrator=PlattScaling(") and "__" not in repr(
        best
    )
    with pytest.raises(ValueError, match="no option 'calibrator__colour'"):
        best.set_params(calibrator__colour=1)


@each_calibrator
def test_a_failed_fit_leaves_it_unfitted(calibrator, x):
    fitted = clone(calibrator).fit(x, Y)
    with pytest.raises(ValueError, match="one class"):
        fitted.fit(x, np.ones(400))
    with pytest.raises(NotFittedError):
        fitted.predict(x)


def test_so_does_one_that_fails_half_way():
    reversed_b = np.where(ROWS.kind == "b", 1 - Y, Y)
    calibrator = PerKindScaling(PlattScaling())
    with pytest.raises(CalibrationWarning):  # the tests make it an error
        calibrator.fit(ROWS.p, reversed_b, kind=ROWS.kind)
    responses, written = simulate_responses(50), XiResponseScaling(threshold=2)
    with pytest.raises((CalibrationWarning, ValueError)):
        written.fit(responses, responses.table.correct)
    for failed in (calibrator, written):
        with pytest.raises(NotFittedError):
            check_is_fitted(failed)
