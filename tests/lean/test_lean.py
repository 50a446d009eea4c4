from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from calib_helpers import CalibrationWarning, accuracy, log_loss, logit, sigmoid
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.lean import best_bias, correction_table, diagnose_lean, lean_table
from tools.simulations import traffic

KINDS = np.array(list("abcde"))
NO_LEAN = {
    "calibrated": {},
    "overconfident": {"stretch": 2},
    "kinds differ in difficulty": {"spread": [0, 0.5, 1, 2, 3]},
    "kinds differ in base rate": {"centre": [-2, -1, 0, 1, 2]},
    "four copies of each row": {"copies": 4},
}
NO_OFFSET = {
    "underconfident, yeses rare": {"centre": -1.5, "stretch": 0.5},
    "overconfident, yeses rare": {"centre": -1.5, "stretch": 2},
    "one kind underconfident, yeses rare": {"centre": -1.5, "stretch": [1, 1, 1, 0.25, 1]},
}
probabilities = st.one_of(st.floats(0, 1), st.sampled_from([0, 0.3, 0.5, 0.7, 1]))
rows = st.lists(st.tuples(st.integers(0, 1), probabilities), min_size=1, max_size=25)


def simulate(seed, copies=1, **settings):
    """Return arguments for `diagnose_lean`."""
    rows = traffic.simulate(np.random.default_rng(seed), 1000, sizes={copies: 1}, **settings)
    names = {"y_true": "label", "y_prob": "p", "kind": "kind"}
    names |= {"scenario": "scenario"} if copies > 1 else {}
    return {argument: rows[column].to_numpy(copy=True) for argument, column in names.items()}


def diagnoses(n_runs, **world):
    return [diagnose_lean(**simulate(seed, **world)) for seed in range(n_runs)]


@given(rows)
def test_best_bias_matches_brute_force(pairs):
    y, p = np.array(pairs).round(9).T
    z = logit(p)
    brute_force = max(np.mean((z > cut) == y) for cut in [-np.inf, *z])
    best = best_bias(y, p, n_draws=1)
    assert best.accuracy == pytest.approx(brute_force)
    assert accuracy(y, sigmoid(z + best.bias)) == pytest.approx(brute_force)
    assert best.gain == pytest.approx(brute_force - accuracy(y, p))
    assert (best.bias == 0) == (best.gain == 0)


def test_luck_is_what_cheating_wins_on_calibrated_models():
    samples = [simulate_yes_no(999, random_state=seed) for seed in range(200)]
    gains = [best_bias(sample.label, sample.p, n_draws=1).gain for sample in samples]
    best = best_bias(samples[0].label, samples[0].p)
    assert best.luck == pytest.approx(np.mean(gains), abs=0.0015)
    assert best.luck == pytest.approx(0.007, abs=0.002)
    assert best.luck_p95 == pytest.approx(np.quantile(gains, 0.95), abs=0.004)


def gains(shift, copies=1, by_scenario=True):
    dev, test = (simulate_yes_no(1000, shift=shift, random_state=seed) for seed in (0, 1))
    test = test.loc[test.index[: 1000 // copies].repeat(copies)]
    scenario = test.index if by_scenario else None
    return correction_table(
        test.label, test.p, dev_true=dev.label, dev_prob=dev.p, scenario=scenario, n_splits=30
    ).gain


def test_only_cheating_gains_when_there_is_no_lean():
    none, on_dev, cheating, across_halves = gains(shift=0)
    assert none == 0
    assert cheating > max(on_dev, across_halves)
    assert across_halves < 0.003


def test_every_correction_gains_on_a_shared_lean():
    assert gains(shift=2).iloc[1:].min() > 0.07


def test_halves_do_not_cut_through_a_scenario():
    leaky = gains(shift=0, copies=25, by_scenario=False)
    assert gains(shift=0, copies=25).iloc[3] < leaky.iloc[3] - 0.02


def test_lean_table_by_hand():
    y, p = [0, 0, 1, 1, 1, 1], [0.6, 0.2, 0.6, 0.9, 0.5, 0.1]
    table = lean_table(y, p, kind=["sum"] * 4 + ["fact"] * 2)
    assert table.index.tolist() == ["sum", "fact"]
    columns = ["n", "accuracy", "false_yes", "false_no", "p_if_no", "p_if_yes", "auroc", "lean"]
    expected = [[4, 0.75, 1, 0, 0.4, 0.75, 0.875, 0.075], [2, 0, 0, 2, np.nan, 0.3, np.nan, -0.7]]
    np.testing.assert_allclose(table[columns], expected)


def test_auroc_is_scikit_learns_even_with_ties():
    data = simulate_yes_no(300).round(1)
    assert lean_table(data.label, data.p).auroc.item() == pytest.approx(
        roc_auc_score(data.label, data.p)
    )


@pytest.mark.parametrize("name", ["p_if_no", "p_if_yes", "auroc", "lean"])
def test_intervals_cover_the_truth_when_rows_share_a_scenario(name):
    everyone = simulate_yes_no(50_000, shift=1)
    truth = lean_table(everyone.label, everyone.p)[name].item()
    covered = []
    for start in range(0, 30_000, 150):
        copies = everyone.loc[np.arange(start, start + 150).repeat(3)]
        row = lean_table(copies.label, copies.p, scenario=copies.index).iloc[0]
        covered.append(row[f"{name}_low"] <= truth <= row[f"{name}_high"])
    assert 0.92 <= np.mean(covered) < 1


def test_an_auroc_from_one_error_says_next_to_nothing():
    y = np.arange(100) != 6
    row = lean_table(y, np.linspace(0.9, 0.999, 100)).iloc[0]
    assert row.auroc == pytest.approx(0.94, abs=0.005)
    assert row.auroc_low < 0.1 and row.auroc_high == 1


def test_a_run_without_an_error_shows_no_lean():
    row = lean_table([1] * 100, [0.987] * 100).iloc[0]
    assert row.lean_low <= row.lean < 0 < row.lean_high < 0.04


def test_the_p_value_is_that_of_the_likelihood_ratio():
    data = simulate(0, shift=[0, 0, 0, 0.4, 0])
    y, z = data["y_true"], logit(data["y_prob"])[:, None]

    def loss(features):
        fitted = LogisticRegression(C=np.inf, tol=1e-10).fit(features, y)
        return len(y) * log_loss(y, fitted.predict_proba(features)[:, 1])

    statistic = 2 * (loss(z) - loss(np.c_[z, data["kind"][:, None] == KINDS[1:]]))
    assert diagnose_lean(**data).p_differs == pytest.approx(chi2.sf(statistic, 4), rel=1e-4)


def test_a_planted_lean_on_one_kind_is_named():
    found = diagnoses(100, shift=[0, 0, 0, 1.5, 0])
    assert sum(d.verdict == "differs by kind" and d.toward_yes[0] == KINDS[3] for d in found) >= 98
    assert sum(d.toward_yes + d.toward_no == [KINDS[3]] for d in found) >= 90


def test_a_planted_uniform_lean_is_called_shared():
    found = diagnoses(100, shift=-1)
    assert Counter(d.verdict for d in found)["shared"] >= 93
    assert not any(d.toward_yes for d in found)
    assert all(d.needs_offset and "temperature" not in repr(d) for d in found)


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("world", NO_OFFSET)
def test_a_lean_that_a_temperature_mends_is_not_said_to_need_an_offset(world, copies):
    found = diagnoses(50, copies=copies, **NO_OFFSET[world])
    leaning = [d for d in found if d.verdict != "none found"]
    assert len(leaning) >= (36 if copies == 1 else 10)
    assert sum(d.needs_offset for d in leaning) <= 7  # the 99.7th percentile of 50 runs at 5%
    assert all(d.needs_offset != ("temperature" in repr(d)) for d in leaning)


def test_an_offset_is_still_found_where_yeses_are_rare():
    assert all(d.needs_offset for d in diagnoses(20, centre=-1.5, stretch=0.5, shift=0.75))


def test_a_lean_that_only_a_negative_temperature_would_mend_needs_an_offset():
    y, p = [1, 0, 0, 0, 0] * 100, [0.8] * 500
    assert diagnose_lean(y, p, kind=["a"] * 250 + ["b"] * 250).needs_offset
    assert diagnose_lean(y, p, kind=["a"] * 500, scenario=np.arange(500) // 2).needs_offset


@pytest.mark.parametrize("world", NO_LEAN)
def test_false_alarms_are_no_more_common_than_the_level(world):
    # 11 is the 99th percentile of 100 runs at exactly 5%; benchmarks/rates.py measures the rate.
    assert sum(d.verdict != "none found" for d in diagnoses(100, **NO_LEAN[world])) <= 11


def test_ignoring_scenarios_would_raise_false_alarms():
    samples = [simulate(seed, copies=4) | {"scenario": None} for seed in range(50)]
    assert sum(diagnose_lean(**sample).verdict != "none found" for sample in samples) > 20


def test_a_lean_without_signal_is_still_a_lean():
    data = simulate(0, spread=0)
    data["y_prob"] = sigmoid(np.random.default_rng(0).normal(1, 0.5, len(data["y_true"])))
    assert diagnose_lean(**data).verdict == "shared"


def test_one_kind_cannot_differ_from_itself():
    data = simulate_yes_no(500, shift=1)
    found = diagnose_lean(data.label, data.p, kind=["only"] * 500)
    assert (found.verdict, found.p_differs) == ("shared", 1)


def test_a_kind_that_is_always_no_does_not_break_the_fit():
    data = simulate(0)
    data["y_true"][data["kind"] == KINDS[0]] = 0
    assert diagnose_lean(**data).toward_yes[0] == KINDS[0]


def test_small_kinds_warn_and_an_id_column_is_refused():
    data = simulate_yes_no(300)
    with pytest.warns(CalibrationWarning, match="little can show"):
        diagnose_lean(data.label, data.p, kind=["rare"] * 5 + ["common"] * 295)
    with pytest.raises(ValueError, match="300 different values"):
        diagnose_lean(data.label, data.p, kind=data.index)
