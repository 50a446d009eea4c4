import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calib_helpers import abstention_band, cost_threshold, decision_cost, ece, shift_base_rate
from calib_helpers.datasets import simulate_yes_no

costs = st.floats(0.01, 100)


@given(costs, costs, costs, st.floats(0, 1))
def test_the_action_taken_has_the_lowest_expected_cost(false_yes, false_no, abstain, p):
    def expected(**prices):
        return p * decision_cost([1], [p], **prices) + (1 - p) * decision_cost([0], [p], **prices)

    answering = min((1 - p) * false_yes, p * false_no)
    prices = {"false_yes": false_yes, "false_no": false_no}
    assert expected(**prices) == pytest.approx(answering)
    assert expected(**prices, abstain=abstain) == pytest.approx(min(answering, abstain))


def test_a_case_on_the_threshold_is_a_no():
    assert decision_cost([1], [0.75], false_yes=3, false_no=1) == 1


def test_the_band_closes_when_abstaining_is_dear():
    assert abstention_band(false_yes=3, false_no=1, abstain=2) == (0.75, 0.75)


def test_shifting_the_base_rate_restores_calibration():
    data = simulate_yes_no(100_000)
    rare = data[(data.label == 0) | (np.arange(len(data)) % 9 == 0)]
    assert ece(rare.label, rare.p) > 0.15
    assert ece(rare.label, shift_base_rate(rare.p, old=0.5, new=0.1)) < 0.01


@pytest.mark.parametrize("cost", [0, -1, np.nan, np.inf])
def test_costs_must_be_positive(cost):
    with pytest.raises(ValueError, match="false_no must be a positive"):
        cost_threshold(false_yes=1, false_no=cost)


@pytest.mark.parametrize("rate", [0, 1, 15, np.nan])
def test_base_rates_must_be_shares(rate):
    with pytest.raises(ValueError, match="new must be a share"):
        shift_base_rate([0.5], old=0.5, new=rate)
