"""Responses, token statistics, selection and zeroing, against sums done by hand."""

import numpy as np
import pytest

from calib_helpers.tokens import Responses, select_tokens, token_statistics, zeroing

TINY = Responses.from_tokens(
    [["a", "b", "a"], ["a", "c"], [], ["a", "b"]], [[0.9, 0.2, 1.0], [0.8, 0.95], [], [0.9, 0.6]]
)


def test_an_empty_response_has_confidence_zero():
    assert TINY.mean_confidence() == pytest.approx([0.7, 0.875, 0, 0.75])


def test_statistics_count_occurrences_but_rfr_counts_responses():
    sigma = np.sqrt(0.02 / 3)
    assert token_statistics(TINY).loc["a"].to_dict() == pytest.approx(
        {"count": 4, "mu": 0.9, "sigma": sigma, "rfr": 0.75}
        | {"xi_m": 0.9, "xi_s": 1 - 2 * sigma, "xi_r": 0.75, "xi_mr": 0.675}
        | {"xi_sr": (1 - 2 * sigma) * 0.75, "xi_sr_printed": sigma * 0.75}
    )


def test_a_token_seen_once_has_no_sigma_and_is_not_selected_for_steadiness():
    assert np.isnan(token_statistics(TINY).sigma["c"])
    assert select_tokens(TINY, "m") == ["a", "c"]
    assert select_tokens(TINY, "s") == ["a"]


def test_rare_tokens_are_dropped_and_the_threshold_is_inclusive():
    assert select_tokens(TINY, "m", min_rfr=0.3) == ["a"]
    assert select_tokens(TINY, "r", threshold=0.5) == ["a", "b"]
    assert select_tokens(TINY, "sr_printed") == []


def test_a_subset_knows_nothing_of_the_other_responses_tokens():
    assert token_statistics(TINY[:1]).index.tolist() == ["a", "b"]


def test_a_users_own_score():
    assert select_tokens(TINY, lambda table: 1 - table.mu, threshold=0.5) == ["b"]
    with pytest.raises(ValueError, match="one score per token"):
        select_tokens(TINY, lambda table: 1)
    with pytest.raises(ValueError, match="xi must be one of m, s, r"):
        select_tokens(TINY, "mu")


def test_zeroing_and_its_control_hit_as_many_tokens_in_each_response():
    sure = Responses.from_tokens([["a", "b", "c", "a"], ["b"]], [[1, 1, 1, 1], [1]])
    assert zeroing(sure, ["a"]).to_numpy().tolist() == [[1, 0.5, 0.5], [1, 1, 1]]
    controls = {zeroing(TINY, ["b"], random_state=s).control[0].round(3) for s in range(30)}
    assert controls == {0.4, 0.633, 0.367}
    assert zeroing(TINY, ["b"]).zeroed[0] == pytest.approx(1.9 / 3)


@pytest.mark.parametrize(
    "tokens, confidences, message",
    [
        ([["a"]], [[0.5, 0.5]], "Response 0 needs"),
        (["ab"], [[0.5, 0.5]], "Response 0 needs"),
        ([["a"]], [[-0.5]], "log-probabilities"),
        ([["a"]], [], "lengths differ"),
    ],
)
def test_bad_responses_are_refused(tokens, confidences, message):
    with pytest.raises(ValueError, match=message):
        Responses.from_tokens(tokens, confidences)
