import numpy as np
import pytest

from calib_helpers import brier, ece, ece_noise_floor, paired_bootstrap
from calib_helpers.datasets import simulate_yes_no


@pytest.mark.parametrize("n, mean", [(100, 0.121), (500, 0.054), (1000, 0.039), (5000, 0.017)])
def test_noise_floor_of_uniform_probabilities(n, mean):
    assert ece_noise_floor(np.linspace(0, 1, n)).mean == pytest.approx(mean, rel=0.04)


def test_a_calibrated_model_passes_the_floor_about_one_time_in_twenty():
    p = np.linspace(0, 1, 1000)
    floor = ece_noise_floor(p, n_draws=5000).p95
    rng = np.random.default_rng(1)
    assert floor == pytest.approx(0.052, abs=0.002)
    assert 0.03 < np.mean([ece(rng.random(1000) < p, p) > floor for _ in range(2000)]) < 0.07


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_the_noise_floor_is_the_ece_of_redrawn_labels(strategy):
    p, rng = np.sort(simulate_yes_no(200).p.round(2)), np.random.default_rng(0)
    scores = [ece(rng.random(200) < p, p, strategy=strategy) for _ in range(50)]
    floor = ece_noise_floor(p, strategy=strategy, n_draws=50)
    assert (floor.mean, floor.p95) == pytest.approx((np.mean(scores), np.quantile(scores, 0.95)))


def test_copies_within_a_scenario_do_not_lower_the_noise_floor():
    p = simulate_yes_no(200).p.to_numpy()
    copies = ece_noise_floor(p.repeat(9), scenario=np.arange(1800) // 9)
    assert copies.mean == pytest.approx(ece_noise_floor(p).mean, rel=0.05)


def test_a_sample_without_an_error_does_not_show_that_certainty_is_better():
    change = paired_bootstrap([1] * 100, [0.99] * 100, [0.9999] * 100, metric=brier)
    assert change.estimate < 0 < change.high


def test_noise_floor_depends_on_the_seed_but_not_on_row_order():
    p = simulate_yes_no(200).p.to_numpy()
    assert ece_noise_floor(p) == ece_noise_floor(p[::-1])
    assert ece_noise_floor(p) != ece_noise_floor(p, random_state=1)


def test_bootstrap_matches_the_paired_standard_error():
    data = simulate_yes_no(2000, stretch=3)
    after = simulate_yes_no(2000).p
    change = paired_bootstrap(data.label, data.p, after, metric=brier)
    per_row = (after - data.label) ** 2 - (data.p - data.label) ** 2
    assert change.estimate == pytest.approx(per_row.mean())
    assert change.low < change.estimate < change.high < 0
    assert change.high - change.low == pytest.approx(2 * 1.96 * per_row.sem(), rel=0.1)


def test_copies_within_a_scenario_do_not_narrow_the_interval():
    data = simulate_yes_no(200)
    copies = data.loc[data.index.repeat(9)]

    def width(rows, **options):
        change = paired_bootstrap(rows.label, rows.p, rows.p**2, metric=brier, **options)
        return change.high - change.low

    assert width(copies, scenario=copies.index) == pytest.approx(width(data), rel=0.15)
    assert width(copies) == pytest.approx(width(data) / 3, rel=0.15)


@pytest.mark.parametrize(
    "scenario, message",
    [
        (["a", "a", "a"], "at least two scenarios"),
        (["a", "b"], "scenario has 2 rows"),
        (["a", None, "b"], "missing at position 1"),
        ([1, 2, np.nan], "missing at position 2"),
        ("scenario", "one value per row"),
    ],
)
def test_bad_scenarios_are_named(scenario, message):
    with pytest.raises(ValueError, match=message):
        paired_bootstrap([1, 0, 1], [0.5] * 3, [0.6] * 3, metric=brier, scenario=scenario)
