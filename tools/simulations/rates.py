"""The rates that the package states, as trials on simulated traffic.

A trial takes a world, which knows the truth, and a sample of it. For each sort of
statement it returns whether that failed or, if there are several, the share of them that did.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from calib_helpers import ece, ece_noise_floor, paired_bootstrap, reliability_curve
from calib_helpers._validation import caught_warnings
from calib_helpers.intervals import loss_change, row_losses
from calib_helpers.lean import LeanDiagnosis, best_bias, diagnose_lean, lean_table
from calib_helpers.readers.dataframe import as_answers
from calib_helpers.report import check_drift, diagnose
from calib_helpers.report.calibrator import accepts, fit
from calib_helpers.report.choice import choose_fix
from calib_helpers.report.threshold import find_threshold
from calib_helpers.tokens import joint_intervals
from tools.simulations.traffic import HARD, simulate

LOSSES = {"Brier": lambda y, p: (p - y) ** 2, "log loss": row_losses}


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
        """What each rival truly does to the Brier score and the log loss."""
        p, chance = self.everyone.p.to_numpy(), self.everyone.chance.to_numpy()

        def expected(losses, q):
            return np.mean(chance * losses(1, q) + (1 - chance) * losses(0, q))

        return {
            metric: pd.Series(
                {name: expected(losses, q) - expected(losses, p) for name, q in rivals(p).items()}
            )
            for metric, losses in LOSSES.items()
        }

    @cached_property
    def shift_that_matters(self):
        """The shift of the true logits that adds 5 points to the share of yeses."""
        t = logit(self.everyone.chance.to_numpy())
        return brentq(lambda shift: np.mean(expit(t + shift) - expit(t)) - 0.05, 0, 9)


def rivals(p):
    z = logit(np.asarray(p))
    return pd.DataFrame({"sharper": expit(1.5 * z), "softer": expit(z / 1.5), "up": expit(z + 0.5)})


def misses(low, true, high):
    """An interval that is not given, and so is NaN, states nothing."""
    return np.mean((true < low) | (high < true))


def by_kind(world, rows):
    table = lean_table(rows.label, rows.p, kind=rows.kind, scenario=rows.scenario)
    names = {
        "lean": "lean",
        "p_if_yes": "P(yes) where yes",
        "p_if_no": "P(yes) where no",
        "auroc": "AUROC",
    }
    return {
        f"a kind's {words}": misses(
            table[f"{name}_low"], world.described[name], table[f"{name}_high"]
        )
        for name, words in names.items()
    }


def against_luck(world, rows):
    """Rounded scores are not exactly calibrated, so these use the true chances."""
    y, p, options = rows.label, rows.chance, {"scenario": rows.scenario, "random_state": world.rng}
    curve = reliability_curve(y, p, n_bins=10, scenario=rows.scenario)
    floor, best = ece_noise_floor(p, n_draws=400, **options), best_bias(y, p, **options)
    return {
        "a diagram's error bar": misses(curve.low, curve.mean_prob, curve.high),
        "the noise floor": ece(y, p) > floor.p95 + 1e-12,
        "`best_bias`'s luck": best.gain > best.luck_p95,
    }


def changes(world, rows):
    y, p, scenario = (rows[name].to_numpy() for name in ("label", "p", "scenario"))
    options = {"scenario": scenario, "n_resamples": 200, "random_state": world.rng}
    every = rivals(p)
    name = world.rng.choice(every.columns)
    rival, found = every[name].to_numpy(), {}
    for metric, losses in LOSSES.items():
        paired = paired_bootstrap(
            y, p, rival, metric=lambda y, p, f=losses: f(y, p).mean(), **options
        )
        true = world.changes[metric][name]
        found[f"`paired_bootstrap`, {metric}"] = misses(paired.low, true, paired.high)
    low, high = loss_change(y, p, rival, scenario).interval()
    joint = joint_intervals(y, p, every, **options | {"n_resamples": 500})
    return found | {
        "the report's change in log loss": misses(low, world.changes["log loss"][name], high),
        "`joint_intervals`, any of three": misses(joint.low, world.changes["Brier"], joint.high)
        > 0,
    }


def diagnosed(rows):
    """Where every label is the same there is no diagnosis, and so no false alarm."""
    if rows.label.nunique() == 1:
        return LeanDiagnosis("none found", [], [], 1, 1)
    return diagnose_lean(rows.label, rows.p, kind=rows.kind, scenario=rows.scenario)


def leans(world, rows):
    one_leans = diagnosed(world.sample(shift=[3, 0, 0, 0, 0]))
    return {
        "a lean, where there is none": diagnosed(rows).verdict != "none found",
        "an innocent kind named": bool({*one_leans.toward_yes, *one_leans.toward_no} - {"a"}),
        "an offset, where a temperature would do": diagnosed(
            world.sample(stretch=0.5)
        ).needs_offset,
    }


def report_and_check(world, rows):
    report = diagnose(rows, precision=0.85)
    new, moved = world.sample(), world.sample(truth_shift=world.shift_that_matters)
    return {
        "over- or underconfident, when neither": report.to_dict()["direction"] is not None,
        "`check`'s alarm, with labels": is_alarm(report.calibrator, new),
        "`check`'s alarm, without": is_alarm(report.calibrator, new.drop(columns="label")),
        '"holds", of a fix that is off': check_drift(report.calibrator, moved).verdict == "holds",
    }


def is_alarm(calibrator, rows):
    return check_drift(calibrator, rows).to_dict()["stale"]


def failure_rates(trial, world, n_runs):
    """Return the share of each statement that fails. Each may fail one time in twenty."""
    with caught_warnings():
        return pd.DataFrame([trial(world, world.sample()) for _ in range(n_runs)]).mean()


def report_promises(world, n_runs, **fault):
    """Return the mean share that the report accepts at a target of 0.9, and the share broken."""
    everyone = world.sample(n_rows=30_000, sizes=None, **fault)
    future, outcomes = as_answers(everyone), []
    chance = future.for_own_answer(everyone.chance.to_numpy())
    with caught_warnings():
        for _ in range(n_runs):
            answers = as_answers(world.sample(n_rows=2000, **fault))
            fix = fit(choose_fix(answers, world.rng), answers)
            accepted = accepts(find_threshold(answers, fix, 0.9, world.rng).promise, fix, future)
            outcomes.append((accepted.mean(), np.sum(chance[accepted] - 0.9) < 0))
    return np.mean(outcomes, axis=0)
