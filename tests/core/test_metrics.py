import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import calibration, metrics

from calib_helpers import accuracy, brier, ece, log_loss, reliability_curve, top_label
from calib_helpers.datasets import simulate_yes_no

rows = st.lists(st.tuples(st.integers(0, 1), st.floats(0, 1)), min_size=1, max_size=40)


@pytest.mark.parametrize(
    "p, y, n_bins, expected",
    [
        pytest.param([0.92, 1], [1, 0], 10, 0.46, id="1 is in the last bin"),
        pytest.param([0, 0.05, 1], [1, 0, 0], 10, 0.65, id="0 is in the first bin"),
        pytest.param([0.5, 0.6], [1, 0], 2, 0.55, id="an edge is in the bin below"),
    ],
)
def test_ece_at_the_edges(p, y, n_bins, expected):
    assert ece(y, p, n_bins=n_bins) == pytest.approx(expected)


@pytest.mark.parametrize("n_bins", [10, 20, 25, 100])
def test_every_typed_edge_is_in_the_bin_below(n_bins):
    edges = [round(k / n_bins, 2) for k in range(1, n_bins + 1)]
    assert reliability_curve([1] * n_bins, edges, n_bins=n_bins).count.tolist() == [1] * n_bins


@pytest.mark.parametrize(
    "stored",
    [np.float32, np.float16, lambda p: np.float32(p).tolist(), lambda p: 1 - (1 - np.array(p))],
)
def test_rounding_carries_no_value_over_an_edge(stored):
    assert ece([1, 0], stored([0.6, 0.65]), n_bins=10) == pytest.approx(0.525)
    edges = stored([k / 20 for k in range(1, 21)])
    assert reliability_curve([1] * 20, edges, n_bins=20).count.tolist() == [1] * 20


def test_a_tie_that_fills_quantile_bins_gets_a_bin_of_its_own():
    p, y = [0.5] * 8 + [1] * 92, [1] * 91 + [0] * 9
    assert ece(y, p, n_bins=10, strategy="quantile") == pytest.approx(0.13)
    for counts in ([4, 92, 4], [92, 4, 4], [3, 50, 47], [47, 3, 50]):
        p = np.repeat([0, 0.7, 1], counts)
        found = reliability_curve(y, p, n_bins=10, strategy="quantile").count
        assert {count for count in counts if count > 10} <= set(found)


def test_p_yes_and_top_label_differ():
    assert ece([0, 0], [0.2, 0.8]) == pytest.approx(0.5)
    assert ece(*top_label([0, 0], [0.2, 0.8])) == pytest.approx(0.3)


def test_quantile_bins_count_rows_tied_at_one():
    p = np.r_[np.linspace(0.1, 0.9, 300), np.ones(100)]
    y = np.zeros(400)
    assert reliability_curve(y, p, strategy="quantile").count.sum() == 400
    assert ece(y, p, strategy="quantile") == pytest.approx(p.mean())


@pytest.mark.parametrize("metric", [accuracy, brier, ece, log_loss, reliability_curve, top_label])
@pytest.mark.parametrize(
    "y, p, message",
    [
        ([1, 0], [0.5, np.nan], "position 1: a missing value"),
        ([1, 0], [0.5, 1.2], "1.2 at position 1: probabilities lie between 0 and 1"),
        ([1, 0], [90, 15], "position 0.*percentages"),
        ([1, 0], [2.2, -1.3], "position 0.*logits"),
        ([1, 0], [-0.1, -2.3], "log-probabilities"),
        ([1, 0, 1], [0.5, 0.5], "y_true has 3 rows, y_prob has 2"),
        ([], [], "no rows"),
        ([0.9, 0.2], [1, 0], "swapped"),
        ([1, -1], [0.9, 0.2], "position 1: labels are 1 for yes and 0 for no"),
        (["yes", "no"], [0.9, 0.2], "position 0 holds 'yes'"),
        (pd.array([True, None]), [0.9, 0.2], "position 1"),
        ([1, 0], [[0.1, 0.9], [0.8, 0.2]], "predict_proba"),
    ],
)
def test_bad_input_names_its_cause(metric, y, p, message):
    with pytest.raises(ValueError, match=message):
        metric(y, p)


@pytest.mark.parametrize(
    "option", [{"n_bins": 0}, {"n_bins": 2.5}, {"n_bins": 10**9}, {"strategy": "equal"}]
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        ece([1, 0], [0.9, 0.2], **option)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_agreement_with_scikit_learn(strategy):
    data = simulate_yes_no(500, stretch=1.5)
    y, p = data.label, data.p
    curve = reliability_curve(y, p, n_bins=10, strategy=strategy)
    yes_rate, mean_prob = calibration.calibration_curve(y, p, n_bins=10, strategy=strategy)
    assert curve.yes_rate == pytest.approx(yes_rate)
    assert curve.mean_prob == pytest.approx(mean_prob)
    expected = np.average(abs(yes_rate - mean_prob), weights=curve.count)
    assert ece(y, p, n_bins=10, strategy=strategy) == pytest.approx(expected)
    assert brier(y, p) == pytest.approx(metrics.brier_score_loss(y, p))
    assert log_loss(y, p) == pytest.approx(metrics.log_loss(y, p))


@pytest.mark.parametrize("n_yes, n", [(0, 3), (3, 3), (7, 10), (450, 500)])
def test_intervals_are_the_exact_binomial(n_yes, n):
    curve = reliability_curve([1] * n_yes + [0] * (n - n_yes), [0.5] * n)
    expected = binomtest(n_yes, n).proportion_ci(method="exact")
    assert (curve.low[0], curve.high[0]) == pytest.approx(tuple(expected), abs=1e-6)


def test_copies_within_a_scenario_do_not_narrow_an_error_bar():
    y = np.arange(200) % 4 > 0
    alone = reliability_curve(y, [0.75] * 200)
    copies = reliability_curve(y.repeat(9), [0.75] * 1800, scenario=np.arange(1800) // 9)
    assert [*copies.low, *copies.high] == pytest.approx([*alone.low, *alone.high], abs=0.01)
    lone = reliability_curve([1, 1], [0.9, 0.9], scenario=["a", "a"])
    assert [*lone.low, *lone.high] == [0, 1]


def test_a_wrong_certainty_has_a_finite_log_loss():
    assert log_loss([0], [1.0]) == pytest.approx(13.815511)


@given(rows, st.randoms(use_true_random=False), st.sampled_from(["uniform", "quantile"]))
def test_row_order_does_not_matter(pairs, random, strategy):
    def scores(pairs):
        y, p = zip(*pairs, strict=True)
        return ece(y, p, strategy=strategy), brier(y, p), log_loss(y, p), accuracy(y, p)

    assert scores(random.sample(pairs, len(pairs))) == pytest.approx(scores(pairs))


@given(rows)
def test_ece_is_at_least_the_gap_between_the_means(pairs):
    y, p = np.array(pairs).T
    assert ece(y, p) >= abs(p.mean() - y.mean()) - 1e-12


@given(st.lists(st.integers(0, 1), min_size=1))
def test_the_constant_predictor_has_no_ece(y):
    assert ece(y, [np.mean(y)] * len(y)) == pytest.approx(0, abs=1e-12)
