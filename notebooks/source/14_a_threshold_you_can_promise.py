# %% [markdown]
# # 14 · A threshold you can promise
#
# Your manager has a plain request: "Let the model answer what it can, and send the rest to a person. But 90% of its answers must be right." The model is flan-t5-base, which is barely better than a coin overall. Here is the surest of its wrong answers.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import top_label
from calib_helpers.datasets import load_yes_no
from calib_helpers.display import print_warnings, scorecard, show_question
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, use_style
from calib_helpers.widgets import explore, slider

use_style()
dev, test = load_yes_no("flan-t5-base", "dev"), load_yes_no("flan-t5-base", "test")
for split in (dev, test):
    split["right"], split["sure"] = top_label(split.label, split.p)
show_question(dev[dev.right == 0].nlargest(1, "sure").iloc[0])

# %% tags=["claims"]
surest_wrong = dev[dev.right == 0].nlargest(1, "sure").iloc[0]
assert 0.5 < dev.right.mean() < 0.6 and surest_wrong.p < 0.1

# %% [markdown]
# It said no with a confidence of {=surest_wrong.sure:.0%}. So "accept whatever sounds sure" lets errors in. Where can you draw the line, and put your name to it?
#
# **You will learn to**
#
# - choose a threshold whose promise holds on new questions, and say what that costs in labels;
# - tell such a guarantee from calibration, and use the two together;
# - notice when it has gone stale.
#
# **Time:** {time}. **Needs:** lessons 02, 05, 11 and 12.
#
# ## The obvious threshold
#
# We accept an answer, yes or no, when its confidence, max(p, 1 − p), reaches a threshold. That is the column `sure`. The share of accepted answers that are right is the **precision**. One minus that is lesson 05's *risk*, and the share accepted is the *coverage*.
#
# We want all the coverage that we can get. So walk down the labelled answers from the surest, and take the lowest threshold at which the precision is still 90%.


# %%
def obvious(right, sure):
    order = np.argsort(-sure)
    precision = np.cumsum(right[order]) / np.arange(1, len(order) + 1)
    return sure[order][precision >= 0.9].min(initial=np.inf)


print(f"threshold {obvious(dev.right.to_numpy(), dev.sure.to_numpy()):.3f}")

# %% [markdown]
# Will that hold on new questions? One try on the test set would be one toss of a coin. To judge a *method*, we must see it used many times, in a world where we know the truth.
#
# So pool dev and test, and let those {=len(dev) + len(test):,} real answers be all the traffic there is. A team draws some at random, with repeats, pays for their labels, and picks a threshold. We then look up that threshold's true precision in the whole pool.

# %%
pool = pd.concat([dev, test])
pool_right, pool_sure = pool.right.to_numpy(), pool.sure.to_numpy()


def teams(method, n_labels, n_teams=200):
    rng, outcomes = np.random.default_rng(0), []
    for rows in rng.integers(len(pool), size=(n_teams, n_labels)):
        accepted = pool_right[pool_sure >= method(pool_right[rows], pool_sure[rows])]
        outcomes.append([len(accepted) / len(pool), accepted.mean() if len(accepted) else np.nan])
    return pd.DataFrame(outcomes, columns=["coverage", "precision"])


# %% [markdown]
# A team that accepts nothing has no precision, and breaks no promise. Now guess: of 200 teams with 1,000 labels each, how many fall short of 90%? And how many with ten times the labels?

# %%
hasty = {n: teams(obvious, n) for n in (1000, 10_000)}
for budget, outcome in hasty.items():
    print(f"{budget:>6,} labels: {(outcome.precision < 0.9).sum()} of 200 break the promise")

# %% tags=["claims"]
assert all(0.38 < (each.precision < 0.9).mean() < 0.62 for each in hasty.values())
assert hasty[10_000].precision.std() < hasty[1000].precision.std() / 2

# %% [markdown] tags=["reveal"]
# About half, both times. Each team stops where its *sample* is right on the line, and the truth is as likely to be under a sample as over it. More labels make the misses smaller, but no rarer. A promise needs a margin for luck.

# %% [markdown]
# ## Could it be luck?
#
# Play the sceptic. Someone shows you ten accepted answers, all right. If the true precision were only 90%, that would still happen with a chance of $0.9^{10} = 0.35$, so it proves little. For 29 in a row, the chance is 0.047. Now the sceptic has to plead a one-in-twenty fluke.
#
# ### Exercise 1
#
# Return the fewest accepted answers, all of them right, that a true precision of only `target` would produce with a chance of at most `fluke`. Then see what a promise of 99% takes.


# %% tags=["exercise"]
def fewest_answers(target, fluke):
    return ...


check("14.1", fewest_answers)


# %% tags=["solution"]
def fewest_answers(target, fluke):
    return int(np.ceil(np.log(fluke) / np.log(target)))


# %% tags=["slip"]
def fewest_answers(target, fluke):
    return int(np.log(fluke) / np.log(target))


# %% [markdown]
# With some errors among them, the question is the same: how often would a precision of only 90% get *at least this many* right? The binomial distribution answers that. The chance is called a **p-value**, and the procedure an *exact binomial test*. A threshold passes if the chance is 0.05 or less.

# %%
from scipy.stats import binom


def chance_by_luck(n_right, n):
    return binom.sf(n_right - 1, n, 0.9)  # sf(k) is the chance of more than k


for n_right, n_accepted in [(10, 10), (29, 29), (93, 100), (96, 100), (930, 1000)]:
    print(f"{n_right:>3} right of {n_accepted:>4}: {chance_by_luck(n_right, n_accepted):.3f}")

# %% tags=["claims"]
assert np.allclose([chance_by_luck(10, 10), chance_by_luck(29, 29)], [0.349, 0.047], atol=0.001)
assert chance_by_luck(93, 100) > 0.05 > max(chance_by_luck(96, 100), chance_by_luck(930, 1000))

# %% [markdown]
# 93% of a hundred is not enough, and 93% of a thousand is ample. The margin shrinks as the evidence grows.
#
# ## Many thresholds
#
# We could test every threshold and keep the lowest that passes. But each bad threshold then gets its own chance of a fluke, which is lesson 10's trouble with *multiple comparisons*.
#
# There is a neat way out. Fix the order before looking at any label, from strict to lax, and **stop at the first failure**. To end on a bad threshold, you must get past the *first* bad one in the line, and that happens at most one time in twenty. This is *fixed-sequence testing*, as used in the method called *Learn then Test*.


# %%
def tested(right, sure, start=60):
    threshold = np.inf  # accept nothing
    for cut in np.sort(sure)[::-1][start - 1 :: 10]:  # the 60th surest, the 70th, and so on
        accepted = right[sure >= cut]
        if chance_by_luck(accepted.sum(), len(accepted)) > 0.05:
            break
        threshold = cut
    return threshold


print(f"threshold {tested(dev.right, dev.sure):.3f}")

# %% [markdown]
# Let us watch that search on dev. For each threshold, ask how low a true precision the sceptic could still plead, without needing a one-in-twenty fluke. That is the **lower bound**. A threshold passes exactly when its lower bound is at least 90%.

# %%
from scipy.stats import beta

in_order = dev.sort_values("sure", ascending=False).right.to_numpy()
walk = pd.DataFrame({"n": np.arange(1, len(dev) + 1), "n_right": in_order.cumsum()})
walk["precision"] = walk.n_right / walk.n
walk["bound"] = beta.ppf(0.05, walk.n_right, walk.n - walk.n_right + 1)  # the test, run backwards

# %% tags=["drawing"] alt="Precision against coverage on dev, with its lower bound beneath it. The search starts at the 60th answer and passes each tenth one, until the lower bound drops under the 90% target. The precision itself reaches the target further on."
tried = walk[59::10]
stop = tried[tried.bound < 0.9].iloc[0]
cleared = tried[tried.n < stop.n]
fig, ax = plt.subplots(figsize=(8, 4.6))
ax.plot(walk.n / len(dev), walk.precision, color=COLORS["raw"])
ax.plot(walk.n / len(dev), walk.bound, color=COLORS["right"], linewidth=1.2)
ax.plot(cleared.n / len(dev), cleared.bound, "o", color=COLORS["right"])
ax.plot(stop.n / len(dev), stop.bound, "X", color=COLORS["Platt"], markersize=12)
ax.axhline(0.9, color=COLORS["reference"], linestyle="--")
ax.text(0.2, 0.975, "precision on dev")
ax.text(0.06, 0.912, "lower bound:\neach dot is a pass", color=COLORS["right"])
ax.text(
    stop.n / len(dev), 0.875, f"the {stop.n:.0f}th fails: stop", color=COLORS["Platt"], ha="right"
)
ax.text(0.345, 0.903, "target", color=COLORS["reference"], ha="right")
ax.set(xlim=(0, 0.35), ylim=(0.78, 1.01), xlabel="Coverage (share accepted)", ylabel="Precision")
ax.set_title("The search walks right until the lower bound crosses the target")
plt.show()

# %% tags=["claims"]
assert np.array_equal(walk.bound >= 0.9, chance_by_luck(walk.n_right, walk.n) <= 0.05)
assert (dev.sure >= tested(dev.right, dev.sure)).sum() == stop.n - 10 and stop.precision > 0.91
assert walk.bound[27] < 0.9 < walk.bound[28]

# %% [markdown]
# On the far left the answers are all right, but too few to prove anything, so the bound is low. It climbs as evidence comes in, and falls as errors do. The search fails at the {=stop.n:.0f}th answer, where the precision on dev is still {=stop.precision:.0%}, and we keep the threshold before it. That gap is the margin for luck. Now give the method to the 200 teams.

# %%
careful = teams(tested, 1000)

# %% tags=["drawing"] alt="Two histograms of the true precision that 200 teams end up with. The obvious threshold's is centred on 90%, and the tested threshold's lies almost wholly above it."
figure, axes = plt.subplots(2, sharex=True, sharey=True)
for panel, name, result in zip(axes, ["obvious", "tested"], [hasty[1000], careful], strict=True):
    is_broken = result.precision < 0.9
    parts = [result.precision[is_broken], result.precision[result.precision >= 0.9]]
    colors = [COLORS["wrong"], COLORS["right"]]
    panel.hist(parts, np.arange(82, 101) / 100, stacked=True, color=colors, rwidth=0.9)
    panel.axvline(0.9, color=COLORS["reference"], linestyle="--")
    panel.set(title=f"{name}: {is_broken.sum()} of 200 break the promise", ylabel="Teams")
axes[1].set_xlabel("True precision of the team's threshold")
figure.suptitle("A test moves nearly every team to the safe side of 90%")
plt.show()

# %% tags=["claims"]
assert (careful.precision < 0.9).mean() <= 0.05
assert 0.7 < careful.coverage.mean() / hasty[1000].coverage.mean() < 0.95

# %% [markdown]
# That is a **guarantee**: 90% precision, *with 95% confidence*. The 90% is about answers. The 95% is not the model's confidence, but the statistician's word for how often a method works. It is about teams, of which up to one in twenty draws misleading labels and cannot know it. The price is coverage, down from {=hasty[1000].coverage.mean():.0%} to {=careful.coverage.mean():.0%} on average.
#
# ## Where to start
#
# We began at the 60th answer, for no good reason. Does the start matter? Try three, for teams with few labels and with more. Each cell is their mean coverage.

# %%
from functools import partial

by_start = pd.DataFrame(index=pd.Index([30, 60, 240], name="start"))
for n in (250, 1000):
    outcomes_by_start = [teams(partial(tested, start=start), n, 100) for start in by_start.index]
    by_start[f"{n} labels"] = [outcome.coverage.mean() for outcome in outcomes_by_start]
by_start.round(2)

# %% tags=["claims"]
few, more = by_start["250 labels"], by_start["1000 labels"]
assert few[30] > 2 * few[60] and few[240] == 0 and more[240] < more[60] / 2
assert 0.17 < chance_by_luck(29, 30) < 0.19

# %% [markdown]
# Start too late, and the very first threshold is already too lax, so the team gets nothing. Among 250 labels, the 60th answer is a quarter of the way down. But an early start is fragile. It suits this model, whose surest answers are nearly all right. One error among the first 30 would give a p-value of {=chance_by_luck(29, 30):.2f}, and end the search however good the rest were.
#
# We may not choose the start by looking at our labels. So the package's `precision_threshold` runs **several searches**, from different starts. Each is a fresh chance of a fluke, so they must share out the one-in-twenty allowance, and each passes only at a smaller p-value. For a target of 90%:
#
# | A search starts at answer | 44 | 58 | 116 | 232 | and so on |
# |---|---|---|---|---|---|
# | and its part of the 0.05 is about | 0.01 | 0.02 | 0.01 | 0.005 | halving |
#
# The first is for a short run with no error: $0.9^{44}$ is just under 0.01. The second gets the largest part, and starts where it can forgive one error. The later ones are there in case early errors have ended the others. The parts add up to 0.05, so we may keep the laxest threshold that any search passes.
#
# Given scenarios, the function also counts the answers about one message as one piece of evidence, since they may err together.

# %% tags=["claims"]
from calib_helpers.guarantee import _order_of_tests, cuts_of

rows = np.arange(1000)
plan = _order_of_tests(cuts_of(np.ones(1000), 1 - rows / 1000, rows), 0.9, 0.05)
starts = {cut + 1: risk for cut, risk in plan.items() if risk}
assert list(starts)[:4] == [44, 58, 116, 232] and np.isclose(sum(starts.values()), 0.05)
assert np.allclose(list(starts.values())[:4], [0.01, 0.02, 0.01, 0.005], rtol=0.05)
assert chance_by_luck(57, 58) < starts[58]

# %%
from calib_helpers import precision_threshold

threshold = precision_threshold(dev.right, dev.sure, precision=0.9, scenario=dev.scenario)
kept = test[test.sure >= threshold]
print(f"threshold {threshold:.3f}: on test, {len(kept)} accepted and {kept.right.mean():.1%} right")

# %% tags=["claims"]
assert kept.right.mean() > 0.9

# %% [markdown]
# ### Try it: what do more labels buy?
#
# Here 100 teams use it on the pool. **How many labels does it take before most teams can promise anything? Do more labels make the promise safer, or do they buy something else?**


# %%
def packaged(right, sure):
    return precision_threshold(right, sure, precision=0.9)


by_budget = {n: teams(packaged, n, n_teams=100) for n in (125, 250, 500, 1000, 2000, 4000)}
best_coverage = np.mean(pool_sure >= obvious(pool_right, pool_sure))


# %% tags=["drawing"] alt="A histogram of the coverage that 100 teams reach with 250 labels each. Most accept nothing, and the rest stop short of the ceiling for these scores."
def draw_coverage(ax, n):
    coverage, n_broken = by_budget[n].coverage, (by_budget[n].precision < 0.9).sum()
    ax.hist(coverage, np.arange(0, 0.33, 0.02), color=COLORS["right"], rwidth=0.9)
    ax.axvline(best_coverage, color=COLORS["reference"], linestyle="--")
    ax.text(best_coverage + 0.003, 92, "ceiling")
    ax.set(xlabel="Coverage", ylabel="Teams", xlim=(0, 0.33), ylim=(0, 105))
    ax.set_title(f"{n:,} labels: mean coverage {coverage.mean():.0%}, {n_broken} of 100 break it")


explore(draw_coverage, n=slider(by_budget, start=250, label="Labels"))

# %% tags=["claims"]
empty = {n: int((each.coverage == 0).sum()) for n, each in by_budget.items()}
assert empty[125] > 80 and empty[250] > 50 and empty[500] < 15
assert all((each.precision < 0.9).mean() <= 0.05 for each in by_budget.values())
assert best_coverage < 44 / 125 and few[30] > by_budget[250].coverage.mean()
assert by_budget[1000].coverage.mean() < by_budget[4000].coverage.mean() < best_coverage

# %% [markdown]
# <details><summary>What you should find</summary>
#
# With 125 labels, {=empty[125]:} teams of 100 can promise nothing, with 250 it is {=empty[250]:}, and with 500 only {=empty[500]:}. Do not blame the labels alone. Among 125, the package's first start, the 44th answer, is already past the dashed ceiling, where the true precision is 90%. With 250, a lucky start at the 30th, in the table above, got a coverage of {=few[30]:.0%} to the package's {=by_budget[250].coverage.mean():.0%}. That is the price of not knowing where to start.
#
# Broken promises stay within one in twenty throughout. What more labels buy is coverage: {=by_budget[500].coverage.mean():.0%} with 500, and {=by_budget[4000].coverage.mean():.0%} with 4,000. No number of them gets past {=best_coverage:.0%}, as long as we rank the answers by `sure`.
#
# </details>
#
# ## A guarantee is not calibration
#
# We never calibrated this model, and it is far from calibrated. Let us make it worse, by raising every confidence to the tenth power, so that 0.9 becomes 0.35. Guess: will the method now accept more answers, fewer, or the same?

# %%
ruined = precision_threshold(dev.right, dev.sure**10, precision=0.9, scenario=dev.scenario)
print(f"threshold {ruined:.3f}: on test, {(test.sure**10 >= ruined).sum()} accepted")

# %% tags=["claims"]
assert (test.sure**10 >= ruined).equals(test.sure >= threshold)

# %% [markdown] tags=["reveal"]
# The very same answers. The method uses the scores only to put the answers in order, and the labels do the rest. The promise is true whether or not the scores are calibrated. How *much* it accepts depends on their order, and we shall soon improve that.

# %% [markdown]
# In return, it says less. Calibration speaks of each level of confidence, which is what weighing costs takes. The guarantee speaks only of the accepted answers *together*. Look inside them.

# %%
by_kind = pool[pool.sure >= threshold].groupby("kind").right.agg(accepted="size", precision="mean")
by_kind.round(2)

# %% tags=["claims"]
assert 0.4 < by_kind.precision["arithmetic"] < 0.6 and by_kind.accepted["arithmetic"] < 20
assert by_kind.precision.drop("arithmetic").min() > 0.95 and "dates" not in by_kind.index

# %% [markdown]
# The few sums that get through are right only about half the time, and the easy kinds cover for them. If a kind needs a promise of its own, it needs a threshold of its own.
#
# ## Calibrate, then threshold on other rows
#
# That table also shows a poor order. A sum that is a coin toss gets in, while good answers of other kinds wait behind it. A temperature cannot help, since it keeps the order. Lesson 11's fit for each kind does not keep it: it moves the sums down the line, and the easy kinds up.
#
# There is one trap. A fit has learned the luck of its own labels, and puts the rows that happened to be right at the front. Tested on those same labels, it would look better than it is, and the promise would be void. So split dev by scenario: 30% to fit the fix, and the rest to test the thresholds.

# %%
from calib_helpers import PerKindScaling, PlattScaling

is_for_fit = dev.scenario.isin(dev.scenario.drop_duplicates().sample(frac=0.3, random_state=0))
fitting, proving = dev[is_for_fit], dev[~is_for_fit]
with print_warnings():
    fix = PerKindScaling(PlattScaling()).fit(fitting.p, fitting.label, kind=fitting.kind)


def after_fix(rows):
    return top_label(rows.label, fix.predict(rows.p, kind=rows.kind))


# %% [markdown]
# (A warning about a kind with no signal does no harm here: its answers go to the back of the line.) The search now has only 700 labels in place of 1,000. Guess: will it accept more of the test set than before, or less?

# %%
new_threshold = precision_threshold(*after_fix(proving), precision=0.9, scenario=proving.scenario)
fixed_right, fixed_sure = after_fix(test)
now_kept = fixed_right[fixed_sure >= new_threshold]
print(f"raw scores:    {len(kept)} accepted and {kept.right.mean():.1%} right")
print(f"after the fix: {len(now_kept)} accepted and {now_kept.mean():.1%} right")

pool_fixed_right, pool_fixed_sure = after_fix(pool)
new_ceiling = np.mean(pool_fixed_sure >= obvious(pool_fixed_right, pool_fixed_sure))
print(f"the ceiling, with every label of the pool: from {best_coverage:.0%} to {new_ceiling:.0%}")

# %% tags=["claims"]
assert len(proving) == 700 and len(now_kept) > 1.8 * len(kept) and now_kept.mean() > 0.9
pool_p = fix.predict(pool.p, kind=pool.kind)
own_chance = np.where(pool.p > 0.5, pool_p, 1 - pool_p)
own_ceiling = np.mean(own_chance >= obvious(pool_right, own_chance))
assert best_coverage + 0.04 < own_ceiling < new_ceiling - 0.1

# %% [markdown] tags=["reveal"]
# Far more: {=len(now_kept) / len(test):.0%} of the questions, up from {=len(kept) / len(test):.0%}. The ceiling was not the model's own after all. The fix lifts it from {=best_coverage:.0%} to {=new_ceiling:.0%}, in two ways. It puts the answers in a better order. And this model says no far too often, so the fix also turns many wrong noes into right yeses.

# %% [markdown]
# Lesson 12's `diagnose` makes this split for you, if you give it a `precision` and its fix changes the order. Its promise is about the answers that the model itself gave, so it gains from the better order, but never changes a no into a yes.
#
# ## When the traffic drifts
#
# Everything so far assumed that new questions are drawn as the labelled ones were. Let us put a system into service and wait. We take smollm2-1.7b and a modest promise of 75%. The fix and the threshold both go into the report's calibrator, with a summary of the rows. Soon after the launch, we label some new rows and check them.

# %%
from calib_helpers.report import check_drift, diagnose

launch, soon, later = (load_yes_no("smollm2-1.7b", name) for name in ("dev", "test", "drift"))
calibrator = diagnose(launch, precision=0.75).calibrator
check_drift(calibrator, soon)

# %% tags=["claims"]
assert calibrator.method == "per_kind"
at_first = check_drift(calibrator, soon)
assert at_first.verdict == "unproven" and not at_first.failed and "75% holds" in repr(at_first)

# %% [markdown]
# `check_drift` compares new rows with that summary, and allows for the luck in both. Notice how it chooses its words. The promise *holds*, because even its lower bound is above 75%. Of the fix it says only that no fault was found, and how large a one could be hiding. (A *point* is 0.01 of probability.) Finding nothing is not the same as showing that nothing is there.
#
# Months pass. Lesson 05's drifted set imitates what can happen: most questions are now about sums and dates, and yeses have become rare. Nobody has labelled them yet.

# %%
check_drift(calibrator, later.drop(columns="label"))

# %% tags=["claims"]
assert check_drift(calibrator, later.drop(columns="label")).verdict == "moved"
assert later.kind.isin(["arithmetic", "dates"]).mean() > 0.65
assert later.label.mean() < 0.15 and 0 < launch.p.mean() - later.p.mean() < 0.07

# %% [markdown]
# That is a reason to look, and no more. The mean score has moved only a little, because on most of these questions the model cannot see the answer. So we pay for labels. Guess first: the threshold has not changed, and it now accepts fewer answers. Are those still 75% right?

# %%
check_drift(calibrator, later)

# %% tags=["claims"]
found = check_drift(calibrator, later)
fallen = found.to_dict()["tests"]["promise"]["now"]
assert found.verdict == "stale" and "lean" in found.failed and "promise" not in found.failed
at_launch = at_first.to_dict()["tests"]["promise"]["now"]
assert 0.75 < fallen < at_launch - 0.05 and "neither shown nor disproved" in repr(found)
passed = later[calibrator.accepts(later)]
assert (passed.p > 0.5)[(passed.p > 0.5) != passed.label].mean() > 0.8
raw_bar = precision_threshold(
    *top_label(launch.label, launch.p), precision=0.75, scenario=launch.scenario
)
later_right, later_sure = top_label(later.label, later.p)
by_raw = later_right[later_sure >= raw_bar].mean()
assert by_raw < 0.6
t5_later = load_yes_no("flan-t5-base", "drift")
t5_right, t5_sure = top_label(t5_later.label, t5_later.p)
t5_precision = t5_right[t5_sure >= threshold].mean()
assert t5_precision > 0.95 and (t5_later.p[t5_sure >= threshold] < 0.5).all()

# %% [markdown] tags=["reveal"]
# They are {=fallen:.0%} right, down from {=at_launch:.0%}, and {=len(passed):} answers are too few to say which side of 75% the truth is on. This model's confident errors are mostly false yeses, and there are now far more noes to get wrong. (A threshold on its raw scores, which lets the sums in, would have fallen to {=by_raw:.0%}, and plainly broken its promise.) The fix has plainly failed: it still says about 0.5 on a sum, though few are now yes.
#
# Drift need not break a promise. On the same questions, the answers that pass flan-t5-base's first threshold are {=t5_precision:.0%} right: they are all noes, so rarer yeses suit it. But that is good fortune. For both models, the *guarantee* ended when the traffic changed.

# %% [markdown]
# So label a small random sample at regular times, rejected answers included, and refit when the check fails. From a terminal or a scheduled job, it is:
#
# ```sh
# calib report launch.csv --precision 0.75 --save fix.json
# calib check fix.json this_week.csv    # exit status 3 if it has gone stale
# ```
#
# How small a sample? One label differs from its probability by about 0.4, so the mean gap over $n$ labels has a standard error of $0.4/\sqrt{n}$. To be caught four times in five, a fault must be about 3.4 standard errors: most of that to rule out luck, and the rest in case the sample hides it. So **at best, about 200 labels catch a fault of 10 points, and about 750 one of 5**. The check asked for far more above, because the old rows have luck of their own, which no number of new labels removes. Trust the count that it prints.
#
# At most one check in twenty is a false alarm. But that rate is per fit, not per day: every check is held against the same old rows, so a fit that drew unlucky ones raises its false alarm again and again. "Going further" shows it. A second alarm is no proof, and the cure is the same either way: fit again, on more labels.

# %% tags=["claims"]
from calib_helpers.report.check import Z_ALARM, Z_CATCH

assert abs(np.std(calibrator.predict(soon) - soon.label) - 0.4) < 0.03
assert round(Z_ALARM + Z_CATCH, 1) == 3.4
assert np.allclose((3.4 * 0.4 / np.array([0.1, 0.05])) ** 2, [200, 750], rtol=0.08)

# %% [markdown]
# ## Problem: the receipts
#
# A **simulated** model reads totals off receipts, and states its confidence in round numbers. Printed receipts come from one client and handwritten ones from another. Each client's contract says that 90% of *their* accepted totals are right.

# %%
labelled, new = problem_data("14.2")
labelled.head(3)

# %% [markdown]
# `new` has the same columns, without `right`. **Write a function that returns True for each row of `new` to accept.** The check tries it on 100 different samples of 1,200 labels. It must rarely break either contract, and must accept 55% of the receipts on average.


# %% tags=["problem"]
def accept(labelled, new):
    return ...


check("14.2", accept)

# %% [markdown] tags=["hints"]
# 1. Look at `labelled.groupby(["kind", "sure"]).right.mean()`. Does 0.95 mean the same for both clients?
# 2. A promise about all the receipts together lets the printed ones cover for the handwritten ones.
# 3. Find a threshold for each kind, from its own labels and with a margin for luck. Then compare each new row with its kind's threshold.


# %% tags=["solution"]
def accept(labelled, new):
    thresholds = {}
    for kind, own in labelled.groupby("kind"):
        thresholds[kind] = precision_threshold(own.right, own.sure, precision=0.9)
    return new.sure >= new.kind.map(thresholds)


# %% tags=["claims"]
lowest = new[accept(labelled, new)].groupby("kind").sure.min()
assert lowest["handwritten"] > lowest["printed"]

# %% [markdown] tags=["reasoning"]
# Two contracts are two promises, so each gets its own test. On this sample, printed receipts pass from a confidence of {=lowest["printed"]:g}, and handwritten ones only from {=lowest["handwritten"]:g}. With round numbers, `>=` matters: many rows sit exactly on the threshold, and they were tested together. Each promise may fail for 5% of samples, so the chance that one or the other is broken can be up to 10%. Pass `confidence=0.975` to hold the pair to 5%.


# %% tags=["alternative"]
def accept(labelled, new):
    accepted = np.zeros(len(new), dtype=bool)
    for kind in ("printed", "handwritten"):
        own = labelled[labelled.kind == kind]
        for cut in sorted(own.sure.unique()):
            right = own.right[own.sure >= cut]
            if chance_by_luck(right.sum(), len(right)) <= 0.05 / 6:
                accepted |= ((new.kind == kind) & (new.sure >= cut)).to_numpy()
                break
    return accepted


# %% tags=["slip"]
def accept(labelled, new):
    return new.sure >= precision_threshold(labelled.right, labelled.sure, precision=0.9)


# %% tags=["slip"]
def accept(labelled, new):
    cuts = {}
    for kind, own in labelled.groupby("kind"):
        cuts[kind] = min(c for c in own.sure.unique() if own.right[own.sure >= c].mean() >= 0.9)
    return new.sure >= new.kind.map(cuts)


# %% tags=["slip"]
def accept(labelled, new):
    return new.sure == 1


# %% tags=["slip"]
def accept(labelled, new):
    by_cell = labelled.groupby(["kind", "sure"]).right.mean().rename("seen")
    return new.join(by_cell, on=["kind", "sure"]).seen >= 0.9


# %% [markdown]
# ## Summary
#
# - The lowest threshold that reaches a target on your labels misses it on new questions about half the time.
# - Test thresholds in a fixed order, and stop at the first failure. The promise is then broken for at most one sample of labels in twenty.
# - More labels buy coverage. A better order raises its ceiling: calibrate on some rows, and test the threshold on others.
# - The guarantee is true of uncalibrated scores too, and covers the accepted answers only as a whole.
# - It ends when the traffic drifts. Scores can warn you, but only fresh labels can tell.
#
# ## Which is true?
#
# **1.** A threshold promises 90% precision with 95% confidence, and an answer just clears it.
#
# - (a) That answer has at least a 90% chance of being right.
# - (b) It has a 95% chance of being right.
# - (c) Its chance may be well under 90%.
#
# <details><summary>Answer</summary>
#
# **(c).** The promise is an average, in which the surest answers make up for the least sure. (a) would take calibration, and a confidence of 0.9. (b) mistakes the share of teams for a share of answers.
#
# </details>
#
# **2.** No threshold passes for 95%, on 100 labels.
#
# - (a) The model is nowhere 95% right.
# - (b) This search, on these labels, did not show that it is.
# - (c) Temperature scaling would let one pass.
#
# <details><summary>Answer</summary>
#
# **(b).** It takes at least 59 accepted answers without one error, and the package's first start is at the 90th. A model that is flawless on its surest half would fail here, so (a) does not follow. `calib report --precision` estimates how many more labels would do. (c) changes the scores but not their order.
#
# </details>
#
# **3.** A system's mean P(yes) has been steady for months.
#
# - (a) Its calibration still holds.
# - (b) The base rate has not changed.
# - (c) Neither follows.
#
# <details><summary>Answer</summary>
#
# **(c).** Where a model has no signal, its scores cannot react to the answers changing. In our drifted set the share of yeses fell from {=launch.label.mean():.2f} to {=later.label.mean():.2f}, while the mean P(yes) went only from {=launch.p.mean():.2f} to {=later.p.mean():.2f}.
#
# </details>
#
# ## Going further
#
# ### Why keep the old rows' summary?
#
# A simpler monitor would ask whether the ECE on fresh labels is above its noise floor. That finds miscalibration, and not change. Every fix is slightly off, because it was fitted to a sample, and with enough fresh labels such a monitor will fire on traffic that has not moved at all. Comparing new rows with old ones allows for the luck in the fit as well.
#
# That luck is drawn only once, though. Here are 1,000 **simulated** fits, each made on 300 labels and then checked on 5,000 new ones a day for 30 days. Nothing ever drifts. We draw only the mean gaps, each with the standard error of its sample.

# %%
rng = np.random.default_rng(0)
fit_error, day_error = 0.4 / np.sqrt(300), 0.4 / np.sqrt(5000)
gaps = rng.normal(0, fit_error, (1000, 1)) + rng.normal(0, day_error, (1000, 30))
alarms = np.abs(gaps) > 1.96 * np.hypot(fit_error, day_error)
days = alarms.sum(axis=1)
print(f"{alarms.mean():.1%} of all checks raise an alarm")
print(f"{np.sum(days == 0)} fits never do, and {np.sum(days > 15)} do on most days")

# %% tags=["claims"]
assert 0.035 < alarms.mean() < 0.065 and np.mean(days == 0) > 0.8 and np.sum(days > 15) > 25

# %% [markdown]
# One check in twenty, as promised, but most of the alarms belong to a few unlucky fits. Those fits really are off, and have been from the first day.
#
# ### After the alarm
#
# How should we mend the stale fix? We can start again with lesson 11's fit per kind, or keep the old fix and put one Platt scaling on top of it. The drifted set has two halves, so we fit on one and judge on the other.

# %%
from calib_helpers import log_loss, paired_bootstrap

refit, judge = later[later.half == "refit"], later[later.half == "judge"]
with print_warnings():
    afresh = PerKindScaling(PlattScaling()).fit(refit.p, refit.label, kind=refit.kind)
on_top = PlattScaling().fit(calibrator.predict(refit), refit.label)

# %%
stale_p = calibrator.predict(judge)
refits = {
    "per kind, afresh": afresh.predict(judge.p, kind=judge.kind),
    "Platt on top": on_top.predict(stale_p),
    "constant, at the new base rate": np.full(len(judge), refit.label.mean()),
}
for remedy, fresh_p in refits.items():
    change = paired_bootstrap(
        judge.label, stale_p, fresh_p, metric=log_loss, scenario=judge.scenario
    )
    print(f"{remedy}: change in log loss {change}")
scorecard(judge.label, {"old fix": stale_p} | refits)

# %% tags=["claims"]
assert np.ptp([log_loss(judge.label, each) for each in refits.values()]) < 0.03
assert len(afresh.small_kinds_) >= 3
on_judge = {"metric": log_loss, "scenario": judge.scenario}
assert all(paired_bootstrap(judge.label, stale_p, q, **on_judge).high < 0 for q in refits.values())
between = paired_bootstrap(judge.label, *list(refits.values())[:2], **on_judge)
assert between.low < 0 < between.high
renewed = diagnose(later, precision=0.75).calibrator.promise
assert 0 < renewed.share_accepted < calibrator.promise.share_accepted

# %% [markdown]
# Either refit is far better than none, and there is nothing to choose between them. But read the warning: with {=len(refit):} labels and few yeses, most kinds are too small for a fit of their own. Platt on top asks the new labels for only two numbers.
#
# Stay humble, though. The constant does almost as well, so the refits have learned little but the new base rate. Nor does refitting bring the promise back. That takes a new test on new labels, which `diagnose(later, precision=0.75)` would run. This is the traffic to move into code, as lesson 11 did.
#
# ### Sets of options
#
# With many possible answers, there is another way to be safe: give a shortlist, and promise that the truth is on it 95% of the time. This is *split conformal prediction*. Let us try it on SmolLM3, which was asked which of four countries a town is in. ([Lesson 17](17_several_options.ipynb) has more on such choices.) We take 600 towns, each in one order of its options, and look up the probability that the *true* country got.

# %%
from calib_helpers.datasets import load_options

towns = pd.concat([load_options("dev"), load_options("test")]).query("rotation == 0")
options = towns[["p_A", "p_B", "p_C", "p_D"]].to_numpy()
true_column = towns.label.map("ABCD".index).to_numpy()
given_to_truth = options[np.arange(len(towns)), true_column]

# %% [markdown]
# Sort the 300 dev towns by that probability. A new town, drawn in the same way, is equally likely to land in any of the 301 gaps in that line. So it lands below the 15th lowest with a chance of 15/301, just under 5%. Make that value the bar, and list every option that reaches it.


# %%
def conformal_bar(true_p, miss=0.05):
    return np.sort(true_p)[int(miss * (len(true_p) + 1)) - 1]


bar = conformal_bar(given_to_truth[towns.split == "dev"])
outcomes = pd.DataFrame({"options listed": np.sum(options >= bar, axis=1)})
outcomes["truth listed"] = given_to_truth >= bar
outcomes["top option right"] = options.argmax(axis=1) == true_column
outcomes = outcomes[(towns.split == "test").to_numpy()]
print(f"the bar is {bar:.3f}")
outcomes.mean().round(3).to_frame("mean on test")

# %% tags=["claims"]
assert conformal_bar(np.arange(1, 301)) == 15 and len(outcomes) == 300
assert abs(outcomes["truth listed"].mean() - 0.95) < 0.035
assert outcomes["top option right"].mean() < 0.88
is_single = outcomes["options listed"] == 1
assert is_single.mean() > 0.3 and outcomes["top option right"][~is_single].mean() < 0.7

# %% [markdown]
# The top option alone is right {=outcomes["top option right"].mean():.0%} of the time, and the list holds the truth {=outcomes["truth listed"].mean():.1%} of the time. It grows where the model is in doubt: {=is_single.mean():.0%} of the towns get a single option, and on the others the top option is right only {=outcomes["top option right"][~is_single].mean():.0%} of the time.
#
# Mind the small print, though. Here are 500 teams, each of which deals the towns into two halves of its own.

# %%
listed = np.empty(500)
for team in range(500):
    deal = np.random.default_rng(team).permutation(given_to_truth)
    listed[team] = np.mean(deal[300:] >= conformal_bar(deal[:300]))
print(f"mean {listed.mean():.3f}; {np.mean(listed < 0.95):.0%} of teams are under 0.95")

# %% tags=["claims"]
assert abs(listed.mean() - 0.95) < 0.003 and 0.38 < np.mean(listed < 0.95) < 0.6

# %% [markdown]
# This promise holds *on average over teams*, and about half of them fall a little short. Papers call it *marginal coverage*, where "coverage" now means how often the truth is listed. Our threshold made the stronger kind of promise, for nineteen teams in twenty. When you are offered a guarantee, ask which kind it is.
#
# ## Read next
#
# - Angelopoulos and Bates (2021), ["A Gentle Introduction to Conformal Prediction and Distribution-Free Uncertainty Quantification"](https://arxiv.org/abs/2107.07511). Shortlists and intervals for any model, with code.
# - Rabanser, Günnemann and Lipton (2019), ["Failing Loudly"](https://arxiv.org/abs/1810.11953). Ways to detect drift without labels, compared.
# - [MAPIE](https://github.com/scikit-learn-contrib/MAPIE), a library for conformal prediction and for guarantees on other scores, such as recall.
#
# ## Sources
#
# - Angelopoulos, Bates, Candès, Jordan and Lei (2021), ["Learn then Test"](https://arxiv.org/abs/2110.01052), for treating the choice of a threshold as a series of tests.
# - The towns are from GeoNames. The [data card](../calib_helpers/datasets/data/choices.md) has the prompt.
#
# Next: [15 · Large models](15_large_models.ipynb)
