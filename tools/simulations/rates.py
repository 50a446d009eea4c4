"""Every rate that the package states, as a trial on simulated traffic.

A trial takes a sample, and a population large enough to stand for the truth. It returns whether
the statement failed or, if it makes several, the share of them that did.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from calib_helpers import brier, ece, ece_noise_floor, log_loss, paired_bootstrap, reliability_curve
from calib_helpers._validation import caught_warnings
from calib_helpers.intervals import loss_change
from calib_helpers.lean import best_bias, diagnose_lean, lean_table
from calib_helpers.metrics import assign_bins
from calib_helpers.tokens import joint_intervals
from tools.simulations.traffic import HARD, simulate

N_BINS, N_RESAMPLES = 10, 200


class World:
    """One sort of traffic: samples from it, and what is true of it."""

    def __init__(self, name, seed=0):
        self.settings, self.rng = HARD[name], np.random.default_rng(seed)

    def sample(self, **changes):
        return simulate(self.rng, **self.settings | changes)

    @cached_property
    def everyone(self):
        return self.sample(n_rows=200_000, sizes=None)

    @cached_property
    def described(self):
        rows = self.everyone
        return lean_table(rows.label, rows.p).assign(lean=(rows.p - rows.chance).mean()).iloc[0]

    @cached_property
    def changes(self):
        """Return what each rival truly does to the Brier score and the log loss."""
        p, chance = self.everyone.p.to_numpy(), self.everyone.chance.to_numpy()
        labels = (np.arange(len(p)) * 0.6180339887 % 1)[np.argsort(np.argsort(chance))] < chance
        return {
            metric: rivals(p).apply(lambda q, m=metric: m(labels, q) - m(labels, p))
            for metric in (brier, log_loss, ece)
        }


def rivals(p):
    z = logit(np.asarray(p))
    return pd.DataFrame({"sharper": expit(1.5 * z), "softer": expit(z / 1.5), "up": expit(z + 0.5)})


def misses(low, true, high):
    """An interval that is not given, and so is NaN, states nothing."""
    return np.mean((true < low) | (high < true))


def described(name):
    def trial(world, rows):
        table = lean_table(rows.label, rows.p, kind=rows.kind, scenario=rows.scenario)
        return misses(table[f"{name}_low"], world.described[name], table[f"{name}_high"])

    return trial


def error_bars(world, rows):
    curve = reliability_curve(rows.label, rows.p, n_bins=N_BINS, scenario=rows.scenario)
    true = rows.chance.groupby(assign_bins(rows.p.to_numpy(), N_BINS, "uniform")).mean()
    return misses(curve.low, true.to_numpy(), curve.high)


def noise_floor(world, rows):
    floor = ece_noise_floor(
        rows.chance, scenario=rows.scenario, n_draws=N_RESAMPLES, random_state=world.rng
    )
    return ece(rows.label, rows.chance) > floor.p95 + 1e-12


def luck_of_cheating(world, rows):
    best = best_bias(rows.label, rows.chance, scenario=rows.scenario, random_state=world.rng)
    return best.gain > best.luck_p95


def bootstrap(world, rows):
    rival = world.rng.choice(["sharper", "softer", "up"])
    options = {"scenario": rows.scenario, "n_resamples": N_RESAMPLES, "random_state": world.rng}
    change = paired_bootstrap(rows.label, rows.p, rivals(rows.p)[rival], metric=log_loss, **options)
    return misses(change.low, world.changes[log_loss][rival], change.high)


def joint(world, rows):
    options = {"scenario": rows.scenario, "n_resamples": N_RESAMPLES, "random_state": world.rng}
    table = joint_intervals(rows.label, rows.p, rivals(rows.p), **options)
    return misses(table.low, world.changes[brier], table.high) > 0


def held_out_change(world, rows):
    y, p, scenario = (rows[name].to_numpy() for name in ("label", "p", "scenario"))
    ends = [loss_change(y, p, q, scenario).interval() for q in rivals(p).to_numpy().T]
    low, high = np.transpose(ends)
    return misses(low, world.changes[log_loss].to_numpy(), high)


def lean_found(world, rows):
    if rows.label.nunique() == 1:
        return False
    found = diagnose_lean(rows.label, rows.p, kind=rows.kind, scenario=rows.scenario)
    return found.verdict != "none found"


def innocent_named(world, _):
    rows = world.sample(shift=[3, 0, 0, 0, 0])
    if rows.label.nunique() == 1:
        return False
    found = diagnose_lean(rows.label, rows.p, kind=rows.kind, scenario=rows.scenario)
    return bool({*found.toward_yes, *found.toward_no} - {"a"})


def offset_called_for(world, _):
    rows = world.sample(stretch=0.5)
    if rows.label.nunique() == 1:
        return False
    return diagnose_lean(rows.label, rows.p, kind=rows.kind, scenario=rows.scenario).needs_offset


# Each may fail one time in twenty.
TRIALS = {
    "a kind's lean": described("lean"),
    "its P(yes) where yes": described("p_if_yes"),
    "its P(yes) where no": described("p_if_no"),
    "its AUROC": described("auroc"),
    "a diagram's error bar": error_bars,
    "the noise floor": noise_floor,
    "`best_bias`'s luck": luck_of_cheating,
    "`paired_bootstrap`": bootstrap,
    "`joint_intervals`": joint,
    "the report's change in log loss": held_out_change,
    "a lean found, where there is none": lean_found,
    "an innocent kind named": innocent_named,
    "an offset, where a temperature would do": offset_called_for,
}


def failure_rate(trial, world, n_runs):
    """Return the share of statements that fail."""
    with caught_warnings():
        return float(np.mean([trial(world, world.sample()) for _ in range(n_runs)]))
