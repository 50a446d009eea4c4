import inspect
import warnings

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import clone
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from calib_helpers import (
    CalibrationWarning,
    IsotonicScaling,
    PlattScaling,
    SoftmaxTemperatureScaling,
    TemperatureScaling,
    log_loss,
    logit,
    sigmoid,
)
from calib_helpers.datasets import simulate_yes_no
from tools.simulations.rivals import scikit_learn_fit
from tools.simulations.traffic import simulate

CALIBRATORS = [TemperatureScaling, PlattScaling, IsotonicScaling]
seeds = st.integers(0, 10_000)
any_rows = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 1)), min_size=2, max_size=30)


def groups(*specs):
    """Return scores and labels from (score, rows, yeses) triples."""
    scores = np.concatenate([np.full(n, score, dtype=float) for score, n, _ in specs])
    return scores, np.concatenate([np.arange(n) < n_yes for _, n, n_yes in specs])


def fit_quietly(calibrator, pairs):
    p, y = np.array(pairs).T
    assume(0 < y.mean() < 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CalibrationWarning)
        warnings.filterwarnings("error", "The fit had not converged")
        return calibrator.fit(p, y)


def test_an_optimum_beyond_the_usual_grid():
    fitted = TemperatureScaling().fit(*groups((0.99, 10, 7), (0.01, 10, 3)))
    assert fitted.temperature_ == pytest.approx(5.423264, abs=1e-6)


def test_temperature_never_flips_scores_that_point_the_wrong_way():
    p, y = groups((0.9, 10, 3), (0.1, 10, 7))
    with pytest.warns(CalibrationWarning, match="wrong way"):
        calibrated = TemperatureScaling().fit(p, y).predict(p)
    assert np.array_equal(calibrated > 0.5, p > 0.5)
    assert calibrated == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("calibrator", [PlattScaling, IsotonicScaling])
def test_the_others_warn_of_scores_that_point_the_wrong_way(calibrator):
    with pytest.warns(CalibrationWarning, match="wrong way"):
        calibrator().fit(*groups((0.9, 10, 3), (0.1, 10, 7)))


@pytest.mark.parametrize("calibrator", CALIBRATORS)
def test_separable_data_warn_at_the_callers_line(calibrator):
    with pytest.warns(CalibrationWarning, match="separable") as caught:
        calibrator(scale="logit").fit(*groups((2, 5, 5), (-2, 5, 0)))
    assert [warning.filename for warning in caught] == [__file__]


def test_separable_data_fall_back_on_finite_fits():
    z, y = groups((2, 5, 5), (-2, 5, 0))
    assert PlattScaling(scale="logit", smoothing=True).fit(z, y).slope_ == pytest.approx(0.895880)
    with pytest.warns(CalibrationWarning):
        assert PlattScaling(scale="logit").fit(z, y).slope_ == pytest.approx(0.895880)
    with pytest.warns(CalibrationWarning):
        assert TemperatureScaling(scale="logit").fit(z, y).predict(2) == pytest.approx(11 / 12)


@pytest.mark.parametrize("calibrator", CALIBRATORS)
def test_one_class_only_is_an_error(calibrator):
    with pytest.raises(ValueError, match="one class only"):
        calibrator().fit([0.6, 0.7, 0.8, 0.9, 0.95], [1] * 5)


def test_huge_logits():
    z, y = groups((1e5, 10, 7), (-1e5, 10, 3))
    assert PlattScaling(scale="logit", smoothing=True).fit(z, y).predict(1e5) == pytest.approx(
        2 / 3
    )
    assert TemperatureScaling(scale="logit").fit(z, y).predict(1e5) == pytest.approx(0.7)


@pytest.mark.parametrize("calibrator", [TemperatureScaling, PlattScaling])
def test_one_huge_right_logit_does_not_disturb_a_fit(calibrator):
    data = simulate_yes_no(300, stretch=2)
    plain = calibrator(scale="logit").fit(data.z, data.label)
    with_outlier = calibrator(scale="logit").fit([*data.z, 1e5], [*data.label, 1])
    assert with_outlier.predict(data.z) == pytest.approx(plain.predict(data.z), abs=1e-5)


def test_platt_on_probabilities_would_squash_the_top():
    p, y = groups((0.9, 1000, 900), (0.99, 1000, 990), (0.999, 1000, 999))
    on_logits = PlattScaling(smoothing=True).fit(p, y)
    on_probabilities = PlattScaling(smoothing=True, scale="logit").fit(p, y)
    assert on_logits.predict(0.999) == pytest.approx(0.998860, abs=1e-6)
    assert on_probabilities.predict(0.999) == pytest.approx(0.995169, abs=1e-6)


def test_one_wrong_certainty_does_not_drive_the_fit():
    p, y = groups((0.9, 10, 9), (0.1, 10, 1), (1.0, 1, 0))
    as_hundredths = TemperatureScaling().fit(np.minimum(p, 0.99), y)
    fitted = TemperatureScaling().fit(p, y)
    assert fitted.temperature_ == pytest.approx(as_hundredths.temperature_)
    assert fitted.predict([0, 1]) == pytest.approx(as_hundredths.predict([0.01, 0.99]))


@pytest.mark.parametrize("spread", [2, 3])
@pytest.mark.parametrize("decimals", [1, 2])
def test_a_calibrated_model_is_not_cooled_for_being_rounded(decimals, spread):
    rows = simulate(np.random.default_rng(0), 20_000, spread=spread, decimals=decimals)
    assert TemperatureScaling().fit(rows.p, rows.label).temperature_ == pytest.approx(1, abs=0.07)
    assert PlattScaling().fit(rows.p, rows.label).slope_ == pytest.approx(1, abs=0.07)


def test_scores_beyond_those_that_were_fitted_keep_their_order():
    fitted = TemperatureScaling().fit(*groups((0.9, 4, 3)))
    assert (np.diff(fitted.predict([0.99, 0.999, 0.9999, 1])) > 0).all()


def test_a_staircase_claims_no_more_than_its_labels_can_show():
    p, y = groups((0.1, 3, 0), (0.5, 2, 1), (0.9, 3, 3))
    assert IsotonicScaling().fit(p, y).predict([0, 0.5, 1]) == pytest.approx([0.1, 0.5, 0.9])


def test_platt_on_a_constant_score_predicts_the_base_rate():
    with pytest.warns(CalibrationWarning, match="Every score is the same"):
        fitted = PlattScaling().fit(*groups((0.9, 10, 3)))
    assert fitted.predict([0.1, 0.9]) == pytest.approx(0.3)


@pytest.mark.parametrize("stretch, shift", [(1, 0), (3, 0), (0.4, 1), (2, -3)])
def test_agreement_with_scikit_learn(stretch, shift):
    data = simulate_yes_no(2000, stretch=stretch, shift=shift)
    z, y = data.z.to_numpy(), data.label.to_numpy()

    theirs = scikit_learn_fit(z, y, "temperature")
    ours = TemperatureScaling(scale="logit").fit(z, y)
    assert ours.temperature_ == pytest.approx(1 / (2 * theirs.beta_), abs=1e-4)

    theirs = scikit_learn_fit(z, y, "sigmoid")
    ours = PlattScaling(scale="logit", smoothing=True).fit(z, y)
    assert (ours.slope_, ours.intercept_) == pytest.approx((-theirs.a_, -theirs.b_), abs=1e-4)

    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(z[:, None], y)
    ours = PlattScaling(scale="logit").fit(z, y)
    expected = (theirs.coef_[0, 0], theirs.intercept_[0])
    assert (ours.slope_, ours.intercept_) == pytest.approx(expected, abs=1e-4)

    grid = np.linspace(-30, 30, 301)
    expected = (
        IsotonicRegression(y_min=1 / 2002, y_max=2001 / 2002, out_of_bounds="clip")
        .fit(z, y)
        .predict(grid)
    )
    assert IsotonicScaling(scale="logit").fit(z, y).predict(grid) == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(
    "calibrator, formula, start",
    [
        (TemperatureScaling, "sigmoid(z / T)", {"T": 1}),
        (PlattScaling, "sigmoid(a * z + b)", {"a": 1, "b": 0}),
    ],
)
def test_a_fit_minimises_the_formula_that_its_source_shows(calibrator, formula, start):
    data, loss = simulate_yes_no(500, stretch=1.5, shift=0.5), f"log_loss(y, {formula})"
    known = {"log_loss": log_loss, "sigmoid": sigmoid, "y": data.label, "z": logit(data.p)}

    def named(numbers):
        return known | dict(zip(start, numbers, strict=True))

    best = minimize(lambda numbers: eval(loss, named(numbers)), [*start.values()], tol=1e-8).x
    fitted = calibrator().fit(data.p, data.label)
    assert loss in inspect.getsource(calibrator.fit)
    assert fitted.predict(data.p) == pytest.approx(eval(formula, named(best)), abs=1e-5)


@given(any_rows, st.floats(0, 1))
def test_temperature_never_changes_an_answer(pairs, p):
    fitted = fit_quietly(TemperatureScaling(), pairs)
    new = np.array([p, 0.5, np.nextafter(0.5, 1), np.nextafter(0.5, 0)])
    assert np.array_equal(fitted.predict(new) > 0.5, new > 0.5)


@given(any_rows, st.floats(0, 1))
def test_temperature_moves_p_and_its_complement_alike(pairs, p):
    assume(1 - (1 - p) == p)
    fitted = fit_quietly(TemperatureScaling(), pairs)
    assert fitted.predict(p) + fitted.predict(1 - p) == pytest.approx(1)


@given(any_rows)
def test_smoothed_platt_matches_the_mean_of_its_targets(pairs):
    p, y = np.array(pairs).round(6).T
    fitted = fit_quietly(PlattScaling(smoothing=True), list(zip(p, y, strict=True)))
    n_yes, n_no = y.sum(), len(y) - y.sum()
    expected = n_yes * (n_yes + 1) / (n_yes + 2) + n_no / (n_no + 2)
    assert fitted.predict(p).sum() == pytest.approx(expected, abs=1e-5)


@given(st.floats(0.2, 8), st.floats(-2, 2), seeds)
def test_planted_parameters_are_recovered(stretch, shift, seed):
    data = simulate_yes_no(20_000, stretch=stretch, shift=shift, random_state=seed)
    platt = PlattScaling(scale="logit").fit(data.z, data.label)
    assert 1 / platt.slope_ == pytest.approx(stretch, rel=0.07)
    assert platt.intercept_ + platt.slope_ * shift == pytest.approx(0, abs=0.09)
    temperature = TemperatureScaling(scale="logit").fit(data.z - shift, data.label)
    assert temperature.temperature_ == pytest.approx(stretch, rel=0.07)


@pytest.mark.parametrize("calibrator", CALIBRATORS)
@given(seed=seeds)
def test_row_order_does_not_matter(calibrator, seed):
    data = simulate_yes_no(200, stretch=1.3, shift=0.5, random_state=seed)
    shuffled = data.sample(frac=1, random_state=seed)
    expected = calibrator().fit(data.p, data.label).predict(data.p)
    assert calibrator().fit(shuffled.p, shuffled.label).predict(data.p) == pytest.approx(expected)


@pytest.mark.parametrize("calibrator", CALIBRATORS)
def test_estimator_conventions(calibrator):
    data = simulate_yes_no(200)
    fitted = calibrator().set_params(scale="logit").fit(data.z, data.label)
    fresh = clone(fitted)
    assert fresh.get_params()["scale"] == "logit"
    with pytest.raises(ValueError, match="not fitted"):
        fresh.predict([0.5])
    with pytest.raises(ValueError, match="swapped"):
        calibrator().fit(data.label, data.p)
    with pytest.raises(ValueError, match="logits"):
        calibrator().fit(data.z, data.label)
    with pytest.raises(ValueError, match="scale must be"):
        calibrator(scale="percent").fit(data.p, data.label)
    with pytest.raises(ValueError, match="one P"):
        calibrator().fit(data.p, data.label).predict([[0.2, 0.8]])


def many_classes(stretch, n_rows=5000):
    rng = np.random.default_rng(0)
    honest = rng.normal(0, 2, (n_rows, 6))
    return stretch * honest, rng.multinomial(1, softmax(honest, axis=1)).argmax(axis=1)


@pytest.mark.parametrize("stretch", [0.3, 1, 4, 1e5])
def test_softmax_temperature_is_recovered_and_keeps_the_top_class(stretch):
    logits, y = many_classes(stretch)
    fitted = SoftmaxTemperatureScaling().fit(logits, y)
    assert fitted.temperature_ == pytest.approx(stretch, rel=0.05)
    assert np.array_equal(fitted.predict(logits).argmax(axis=1), logits.argmax(axis=1))


def test_softmax_temperature_agrees_with_scikit_learn():
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.frozen import FrozenEstimator

    features, y = many_classes(1, n_rows=700)
    model = LogisticRegression(C=100).fit(features[:60], y[:60])
    theirs = CalibratedClassifierCV(FrozenEstimator(model), method="temperature")
    expected = theirs.fit(features[60:], y[60:]).predict_proba(features)
    logits = model.decision_function(features)
    ours = SoftmaxTemperatureScaling().fit(logits[60:], y[60:])
    assert ours.predict(logits) == pytest.approx(expected, abs=1e-4)


def test_softmax_on_two_classes_is_the_yes_no_temperature():
    data = simulate_yes_no(500, stretch=2)
    two = SoftmaxTemperatureScaling().fit(np.c_[np.zeros(500), data.z], data.label)
    one = TemperatureScaling(scale="logit").fit(data.z, data.label)
    assert two.temperature_ == pytest.approx(one.temperature_)


def test_softmax_temperature_without_an_optimum_warns():
    logits = 3 * np.eye(4)
    with pytest.warns(CalibrationWarning, match="Every answer is right"):
        fitted = SoftmaxTemperatureScaling().fit(logits, [0, 1, 2, 3])
    assert fitted.predict(logits).diagonal() == pytest.approx(5 / 6)
    with pytest.warns(CalibrationWarning, match="wrong way"):
        fitted = SoftmaxTemperatureScaling().fit(logits, [1, 2, 3, 0])
    assert fitted.predict(logits).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_planted_offsets_are_recovered():
    logits, y = many_classes(2, n_rows=20_000)
    lean = np.array([3, 0, 0, 1, 0, -2])
    fitted = SoftmaxTemperatureScaling(offsets=True).fit(logits + lean, y)
    assert fitted.temperature_ == pytest.approx(2, rel=0.05)
    assert fitted.offsets_ == pytest.approx((3 - lean) / 2, abs=0.15)
    assert fitted.offsets_[0] == 0
    assert fitted.predict(logits + lean).mean(axis=0) == pytest.approx(np.bincount(y) / len(y))


def test_offsets_on_two_classes_are_platt_scaling():
    data = simulate_yes_no(500, stretch=2, shift=1)
    two = SoftmaxTemperatureScaling(offsets=True).fit(np.c_[np.zeros(500), data.z], data.label)
    one = PlattScaling(scale="logit").fit(data.z, data.label)
    assert (1 / two.temperature_, two.offsets_[1]) == pytest.approx((one.slope_, one.intercept_))


def test_offsets_without_an_optimum_stay_finite():
    logits, y = many_classes(1, n_rows=600)
    fitted = SoftmaxTemperatureScaling(offsets=True).fit(logits[y > 0], y[y > 0])
    assert fitted.predict(logits[y > 0])[:, 0].sum() == pytest.approx(0.5, rel=0.01)
    hidden = np.eye(3) + np.array([5, 0, 0])  # all right, once the lean is gone
    with pytest.warns(CalibrationWarning, match="Every answer is right"):
        fitted = SoftmaxTemperatureScaling(offsets=True).fit(hidden, [0, 1, 2])
    assert fitted.predict(hidden).diagonal() == pytest.approx(0.8)
    with pytest.warns(CalibrationWarning, match="wrong way"):
        fitted = SoftmaxTemperatureScaling(offsets=True).fit(np.zeros((4, 2)), [0, 1, 1, 1])
    assert fitted.predict([[0, 0]])[0] == pytest.approx([0.25, 0.75])


def test_a_fit_for_three_classes_refuses_five():
    logits, y = many_classes(1, n_rows=200)
    fitted = SoftmaxTemperatureScaling().fit(logits[y < 3, :3], y[y < 3])
    with pytest.raises(ValueError, match="for 3 classes, and logits has 5"):
        fitted.predict(logits[:, :5])


def test_softmax_temperature_names_bad_input():
    logits, y = many_classes(1, n_rows=50)
    with pytest.raises(ValueError, match="classes are 0 to 5"):
        SoftmaxTemperatureScaling().fit(logits, y + 1)
    with pytest.raises(ValueError, match="one column per class"):
        SoftmaxTemperatureScaling().fit(sigmoid(logits[:, 0]), y)
    with pytest.warns(CalibrationWarning, match="sums to 1"):
        SoftmaxTemperatureScaling().fit(softmax(logits, axis=1), y)
