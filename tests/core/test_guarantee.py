"""`precision_threshold`: exact at its edges, and true to its promise on simulated rows."""

from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest

from calib_helpers import precision_threshold
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.guarantee import cuts_of
from calib_helpers.intervals import chance_of_as_many
from tools.simulations import thresholds as simulated


@pytest.mark.parametrize("n_right, n", [(0, 5), (1, 5), (59, 59), (95, 100), (940, 1000)])
def test_the_test_is_the_exact_binomial(n_right, n):
    expected = binomtest(n_right, n, 0.9, alternative="greater").pvalue
    assert chance_of_as_many(n_right / n, n, 0.9) == pytest.approx(expected)


@pytest.mark.parametrize("scores", [lambda n: np.linspace(0.6, 1, n), lambda n: np.full(n, 0.6)])
def test_95_percent_takes_59_rows_with_no_error(scores):
    assert precision_threshold(np.ones(58), scores(58), precision=0.95) == np.inf
    assert precision_threshold(np.ones(59), scores(59), precision=0.95) == 0.6
    assert precision_threshold(np.ones(59), scores(59), precision=0.95, confidence=0.99) == np.inf


def test_a_tie_is_never_cut_to_suit_its_labels():
    y = [1] * 400 + [0] * 100
    assert precision_threshold(y, [0.9] * 500, precision=0.9) == np.inf


def test_a_small_tie_at_the_top_is_tried_before_a_large_one():
    y, p = [1] * 80 + [1, 0] * 500, [1] * 80 + [0.9] * 1000
    assert precision_threshold(y, p, precision=0.95) == 1


def test_errors_among_the_very_surest_do_not_end_every_search():
    y = np.arange(2000) < 1990
    assert precision_threshold(y, np.linspace(0.5, 1, 2000), precision=0.95) == 0.5


def test_copies_within_a_scenario_are_no_new_evidence():
    y, p, scenario = np.ones(600), np.repeat(np.linspace(0.6, 1, 30), 20), np.arange(600) // 20
    assert precision_threshold(y, p, precision=0.95) == 0.6
    assert precision_threshold(y, p, precision=0.95, scenario=scenario) == np.inf


def test_scenarios_of_one_size_are_charged_no_margin():
    cuts = cuts_of(np.ones(4), np.array([0.9, 0.8, 0.7, 0.6]), np.array([7, 3, 7, 3]))
    assert cuts.evidence == pytest.approx([1, 2, 9 / 5, 2])


def test_a_few_large_scenarios_that_are_worse_do_not_break_the_promise():
    rng, n_promised = np.random.default_rng(0), 0
    for _ in range(300):
        sizes = np.where(rng.random(200) < 0.02, 20, 1)
        right, p = rng.random(200) < np.where(sizes > 1, 0.65, 0.98), rng.random(200)
        scenario = np.arange(200).repeat(sizes)
        n_promised += simulated.ours(right[scenario], p[scenario], scenario) < np.inf
    assert n_promised <= 15  # the truth is 0.884, so each is a broken one


def test_one_pair_among_lone_rows_costs_little():
    rows = simulate_yes_no(2000)
    alone, paired = (simulated.ours(rows.label, rows.p, s) for s in (None, np.arange(2000).clip(1)))
    assert np.mean(rows.p >= paired) > 0.9 * np.mean(rows.p >= alone) > 0


@pytest.mark.parametrize("n_rows", [100, 1000])
def test_a_short_clean_run_passes(n_rows):
    p = np.linspace(1, 0.5, n_rows)
    assert precision_threshold(np.arange(n_rows) < 90, p, precision=0.95) == p[89]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("decimals", [1, 9])
def test_only_the_order_of_the_scores_and_the_scenarios_matter(seed, decimals):
    rows = simulate_yes_no(1500, random_state=seed)
    y, p = rows.label.to_numpy(), rows.p.to_numpy().round(decimals)
    threshold = precision_threshold(y, p, precision=0.8)
    assert threshold in p
    assert precision_threshold(y, p**3, precision=0.8) == pytest.approx(threshold**3)
    copies = np.random.default_rng(seed).permutation(3 * len(y)) % len(y)
    assert precision_threshold(y[copies], p[copies], precision=0.8, scenario=copies) == threshold


@pytest.mark.parametrize("world", simulated.WORLDS)
def test_the_promise_is_rarely_broken(world):
    assert simulated.measure(simulated.ours, simulated.WORLDS[world], 2000, n_runs=100)[1] <= 0.08


def test_scenarios_that_are_ignored_break_it():
    def blind(y, p, scenario):
        return simulated.ours(y, p, None)

    world = partial(simulated.equal_scenarios, size=20)
    broken = [simulated.measure(way, world, 2000, n_runs=100)[1] for way in (simulated.ours, blind)]
    assert broken[0] <= 0.05 and broken[1] > 0.1


@pytest.mark.parametrize("n_rows, least", [(500, 0.09), (2000, 0.27)])
def test_it_accepts_much_of_the_37_percent_that_could_be(n_rows, least):
    assert simulated.measure(simulated.ours, simulated.smooth, n_rows, n_runs=300)[0] > least


@pytest.mark.parametrize(
    "options, message",
    [
        ({"precision": 95}, "precision must be a share"),
        ({"precision": 1}, "precision must be a share"),
        ({"precision": np.nan}, "precision must be a share"),
        ({"precision": 0.9, "confidence": 0}, "confidence must be a share"),
        ({"precision": 0.9, "scenario": [1]}, "lengths differ"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        precision_threshold([1, 0], [0.9, 0.2], **options)
