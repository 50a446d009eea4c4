import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calib_helpers import logit, p_yes, sigmoid


@given(st.floats(1e-6, 1 - 1e-6))
def test_sigmoid_undoes_logit(p):
    assert sigmoid(logit(p)) == pytest.approx(p)


def test_certainty_is_clipped():
    assert logit([0, 1]) == pytest.approx([-13.815510, 13.815510])


def test_huge_logits_do_not_overflow():
    assert sigmoid([-1e5, 1e5]).tolist() == [0, 1]


def test_lists_arrays_series_and_scalars_agree():
    expected = [np.log(1 / 3), np.log(9)]
    for p in ([0.25, 0.9], np.array([0.25, 0.9]), pd.Series([0.25, 0.9], index=[7, 3])):
        assert logit(p) == pytest.approx(expected)
    assert isinstance(logit(0.9), float)


def test_p_yes_adds_the_spellings():
    assert p_yes(np.log([0.5, 0.2]), np.log([0.25])) == pytest.approx(0.736842, abs=1e-6)


def test_p_yes_does_not_saturate_in_low_precision():
    assert p_yes(np.float16([9]), np.float16([0])) == pytest.approx(0.999877, abs=1e-6)


@given(st.floats(-1e4, 1e4))
def test_p_yes_ignores_a_shift_of_every_logit(shift):
    yes, no = np.array([[2.0, 1.0], [0.0, -3.0]]), np.array([[0.5], [1.0]])
    assert p_yes(yes + shift, no + shift) == pytest.approx(p_yes(yes, no))


@pytest.mark.parametrize("yes, no", [([[1], [2]], [[1]]), ([], [1])])
def test_p_yes_refuses_shapes_that_do_not_pair(yes, no):
    with pytest.raises(ValueError, match="one row per question"):
        p_yes(yes, no)
