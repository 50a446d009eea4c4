"""The 52 calibrators, on simulated responses with a planted token effect."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.base import clone

from calib_helpers import CalibrationWarning, PlattScaling, brier
from calib_helpers.datasets import simulate_responses
from calib_helpers.tokens import Responses, TokenScaling, calibrator_family, family_table
from calib_helpers.tokens.parts import LOSSES, cluster_targets, response_weights

TRAIN, TEST = simulate_responses(300), simulate_responses(1500, random_state=1)
Y, FAMILY = TRAIN.table.correct, calibrator_family()
WITH_XI = [name for name, member in FAMILY.items() if member.extension]


def fit(member, **changes):
    return clone(member).set_params(**changes).fit(TRAIN, Y)


def test_the_family_has_the_sources_counts():
    counts = family_table().group.value_counts()
    assert sorted(counts) == [1] * 7 + [5] * 9
    assert (family_table().targets == "clusters").sum() == 23
    assert len(calibrator_family(loss="weighted_squared_error")) == 29


@pytest.mark.parametrize("name", FAMILY)
def test_each_member_fits_and_beats_the_raw_confidence(name):
    p = fit(FAMILY[name]).predict(TEST)
    assert brier(TEST.table.correct, p) < brier(TEST.table.correct, TEST.mean_confidence()) - 0.1


@pytest.mark.parametrize("name", WITH_XI)
def test_xi_beats_its_base_and_equals_it_when_nothing_is_selected(name):
    base, full = fit(FAMILY[name], extension=None).predict(TEST), fit(FAMILY[name])
    assert sorted(full.selected_) == [" answer", " is", ".", "The"]
    assert brier(TEST.table.correct, full.predict(TEST)) < brier(TEST.table.correct, base) - 0.005
    with pytest.warns(CalibrationWarning, match="equals its base"):
        assert (fit(FAMILY[name], threshold=2).predict(TEST) == base).all()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "base, extension",
    [(b, e) for b in ("temperature", "hidden") for e in (None, "temperature", "adaptive", "platt")]
    + [("platt", None), ("platt", "platt"), ("text", None)],
)
def test_gradients_match_finite_differences(base, extension, loss):
    few, rng = TRAIN[:40], np.random.default_rng(0)
    model = TokenScaling(base, extension=extension).fit(TRAIN, Y)._model(few)
    at = rng.normal(0, 0.03, model.size)
    log_odds, by_weight = model.at(at)
    targets, weights = rng.random(len(log_odds)), rng.dirichlet(np.ones(len(log_odds)))
    numerical = approx_fprime(at, lambda w: LOSSES[loss](model.at(w)[0], targets, weights)[0], 1e-8)
    gradient = by_weight @ LOSSES[loss](log_odds, targets, weights)[1]
    assert gradient == pytest.approx(numerical, rel=1e-3, abs=1e-5)


def test_losses_by_hand():
    at = (np.log([3, 3, 1 / 3]), np.array([1, 0, 0]), np.full(3, 1 / 3))  # p = .75, .75, .25
    assert LOSSES["cross_entropy"](*at)[0] == pytest.approx(-np.log([0.75, 0.25, 0.75]).mean())
    assert LOSSES["squared_error"](*at)[0] == pytest.approx(11 / 48)
    assert LOSSES["squared_ece"](*at)[0] == pytest.approx(1 / 16)
    weights = response_weights("weighted_cross_entropy", np.array([1, 1, 1, 0]))
    assert weights.tolist() == [0.25, 0.25, 0.25, 0.75]


def test_the_fitted_temperatures_are_those_that_predict_uses():
    fitted = fit(FAMILY["FrequencyTS_mr"])
    by_hand = TEST.confidence_at(
        fitted.temperature_, selected=fitted.selected_, xi_temperature=fitted.xi_temperature_
    )
    assert fitted.predict_tokens(TEST) == pytest.approx(by_hand)


def test_the_platt_base_is_logistic_regression_on_each_tokens_confidence():
    reference = PlattScaling(scale="logit").fit(TRAIN.confidence, Y.to_numpy()[TRAIN.owner])
    got = fit(TokenScaling("platt")).predict_tokens(TEST)
    assert got == pytest.approx(reference.predict(TEST.confidence), abs=2e-3)


def test_clusters_share_their_accuracy_and_an_outlier_keeps_its_label():
    places = np.array([[0], [0.1], [0.2], [5], [5.1], [5.2], [100]])
    targets = cluster_targets(places, np.array([1, 1, 0, 0, 0, 0, 1.0]))
    assert targets == pytest.approx([2 / 3] * 3 + [0] * 3 + [1])


@pytest.mark.parametrize("name", ["APRICOT_FLHS_sr", "FrequencyPTS_m", "TokenCalibrator", "FPS_r"])
def test_a_prediction_does_not_depend_on_the_other_test_rows(name):
    fitted = fit(FAMILY[name])
    assert fitted.predict(TEST[[5, 2]]) == pytest.approx(fitted.predict(TEST)[[5, 2]])


@pytest.mark.parametrize("base", ["temperature", "hidden", "platt", "text"])
def test_an_empty_response_is_given_zero(base):
    first = TEST[:1]
    with_empty = replace(TEST[[0, 1]], lengths=np.array([5, 0]), tokens=first.tokens)
    with_empty = replace(with_empty, confidence=first.confidence, logits=first.logits)
    with_empty = replace(with_empty, own_column=first.own_column)
    with_empty.vectors["hidden"] = first.vectors["hidden"]
    fitted = fit(TokenScaling(base))
    assert fitted.predict(with_empty) == pytest.approx([fitted.predict(first)[0], 0])
    assert fitted.predict(with_empty[1:]).tolist() == [0]


def test_an_unseen_token_counts_as_not_selected():
    fitted = fit(FAMILY["FPS_mr"])
    p = fitted.predict(Responses.from_tokens([["new"], [" 42"], ["The"]], [[0.95]] * 3))
    assert p[0] == p[1] != p[2]


def test_a_selected_token_without_a_column_is_reported():
    with pytest.warns(CalibrationWarning, match="no column for"):
        fitted = fit(FAMILY["FrequencyTS_r"], threshold=0.02, min_rfr=0)
    assert fitted.unscalable_ and len(fitted.selected_) == 4


def test_a_temperature_at_its_limit_warns_and_stays_in_range():
    with pytest.warns(CalibrationWarning, match="a limit of the range"):
        fitted = TokenScaling().fit(TRAIN, np.arange(len(TRAIN)) == 0)
    assert 19 < fitted.temperature_ <= 20


def test_vectors_from_another_recording_are_refused():
    other = replace(TEST, candidates=("a", "b", "c", "d"))
    with pytest.raises(ValueError, match="another recording"):
        fit(TokenScaling("hidden")).predict(other)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"base": "platt", "extension": "temperature"}, "extension must be one of None, platt"),
        ({"targets": "clusters", "loss": "weighted_cross_entropy"}, "needs right and wrong labels"),
        ({"loss": "hinge"}, "loss must be one of"),
        ({"base": "temperature"}, "needs logits"),
        ({"base": "text"}, "needs question embedding"),
    ],
)
def test_what_cannot_be_fitted_says_why(options, message):
    from_an_api = Responses.from_tokens([["a"], ["b"]], [[0.9], [0.8]])
    with pytest.raises(ValueError, match=message):
        TokenScaling(**options).fit(from_an_api, [0, 1])
