"""The comparison runner and its intervals, on simulated data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from calib_helpers import brier, ece, paired_bootstrap
from calib_helpers.datasets import simulate_responses
from calib_helpers.tokens import TokenScaling, calibrator_family, compare, joint_intervals

TRAIN, TEST = simulate_responses(200), simulate_responses(300, random_state=1)


def test_the_table_is_tidy_and_agrees_with_the_confidences(capsys):
    given = {"mine": TokenScaling(extension="platt", threshold=2)}
    result = compare(given, TRAIN, {"near": TEST, "half": TEST[:150]})
    assert "0/1" in capsys.readouterr().out
    assert not hasattr(given["mine"], "weights_")
    scores = result.scores.set_index(["test", "method"])
    assert scores.loc["half"].index.tolist() == ["raw", "constant", "response Platt", "mine"]
    assert scores.Brier["near", "mine"] == brier(
        TEST.table.correct, result.confidences["near"].mine
    )
    assert scores.AUROC["near", "constant"] == 0.5
    assert scores.if_wrong["near", "constant"] == pytest.approx(TRAIN.table.correct.mean())
    assert "equals its base" in scores.warnings["near", "mine"]


def test_no_fit_sees_a_test_row_or_label():
    some = {k: v for k, v in calibrator_family().items() if k.startswith("APRICOT") and "_mr" in k}
    changed = replace(TEST[:100], table=TEST.table[:100].assign(correct=0))
    first, second = (compare(some, TRAIN, {"t": t}, progress=False) for t in (TEST, changed))
    pd.testing.assert_frame_equal(first.confidences["t"][:100], second.confidences["t"])


# A resampled ECE is skewed, so a symmetric interval has to be wider than the percentile one.
@pytest.mark.parametrize("name, metric, widest", [("Brier", brier, 1.1), ("ECE", ece, 1.6)])
def test_one_column_gets_about_the_paired_bootstraps_interval(name, metric, widest):
    y, raw = TEST.table.correct, TEST.mean_confidence()
    single = paired_bootstrap(y, raw, raw**2, metric=metric, scenario=np.arange(300) // 3)
    joint = joint_intervals(
        y, raw, pd.DataFrame({"a": raw**2}), metric=name, scenario=np.arange(300) // 3
    )
    change, low, high = joint.loc["a"]
    assert change == pytest.approx(single.estimate)
    assert 0.9 < (high - low) / (single.high - single.low) < widest


def test_among_many_equal_methods_a_winner_is_rarely_declared():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        guesses = pd.DataFrame(0.5 + rng.choice([-0.1, 0.1], (200, 30)))
        before = 0.5 + rng.choice([-0.1, 0.1], (200, 30))
        table = joint_intervals(rng.integers(2, size=200), before, guesses, n_resamples=200)
        alarms += ((table.high < 0) | (table.low > 0)).any()
    assert alarms <= 12  # separate intervals would raise about 78


def test_a_sample_that_happens_to_hold_no_error_does_not_crown_the_bolder_method():
    # Both are off the truth of 0.987, and equally: the true change is 0.
    table = joint_intervals(np.ones(100), np.full(100, 0.975), pd.DataFrame({"a": [0.999] * 100}))
    assert table.change["a"] < 0 < table.high["a"]
