# %% [markdown]
# # 05 · Probabilities you act on
#
# A help desk acts on flan-t5-base's answers. Acting on a yes that was really no, a **false yes** (or *false positive*), wastes a minute of someone's time: say 1 dollar. A **false no** (or *false negative*) leaves a customer waiting: say 4 dollars. Here is the average bill per question for two policies.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import PlattScaling, TemperatureScaling, paired_bootstrap
from calib_helpers import log_loss, logit, sigmoid
from calib_helpers.datasets import load_yes_no, simulate_yes_no
from calib_helpers.display import scorecard
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_curves, plot_reliability, use_style
from calib_helpers.widgets import explore, slider

use_style()
dev, test = load_yes_no("flan-t5-base", "dev"), load_yes_no("flan-t5-base", "test")


def bill(y, says_yes):
    return np.mean(1 * (says_yes & (y == 0)) + 4 * (~says_yes & (y == 1)))


print(f"follow the model's answer:    {bill(test.label, test.p > 0.5):.2f}")
print(f"ignore it and always say yes: {bill(test.label, test.p >= 0):.2f}")

# %% tags=["claims"]
assert bill(test.label, test.p > 0.5) > 2.5 * bill(test.label, test.p >= 0)

# %% [markdown]
# The desk would save most of its money by unplugging the model. And yet lesson 04 showed that this model knows something. Two things are wrong: 0.5 is the wrong place to switch from no to yes, and the probabilities do not mean what they say. Here calibration starts paying.
#
# **You will learn to**
#
# - set a threshold from costs, and see what miscalibration costs;
# - decide when to pass a question to a person;
# - estimate how many of a batch are yes, and follow a base rate that moves, even with no labels.
#
# **Time:** {time}. **Needs:** lessons 01 to 04.
#
# ## From costs to a threshold
#
# Take one question with a calibrated P(yes) of 0.3. Of a hundred like it, 30 are yes and 70 are no.
#
# - Say yes to them all, and you pay for 70 false yeses: 70 × 1 = 70 dollars.
# - Say no to them all, and you pay for 30 false noes: 30 × 4 = 120 dollars.
#
# So say yes, although no is more likely. Per question, the average or **expected cost** of a yes is $(1 - p) \times c_\text{false yes}$, and that of a no is $p \times c_\text{false no}$.

# %% tags=["drawing"] alt="Two straight lines against P(yes). The cost of saying yes falls from 1 to 0, and the cost of saying no rises from 0, four times as steeply. They cross at 0.2."
chances = np.linspace(0, 1, 101)
fig, ax = plt.subplots()
ax.plot(chances, 1 - chances, color=COLORS["yes"])
ax.plot(chances, 4 * chances, color=COLORS["no"])
ax.text(0.62, 0.45, "say yes: (1 − p) × 1", color=COLORS["yes"])
ax.text(0.5, 1.85, "say no: p × 4", color=COLORS["no"])
for cost, name, text_at in ((0.7, "yes", 0.75), (1.2, "no", 1.12)):
    ax.plot(0.3, cost, "o", color=COLORS[name])
    ax.text(0.315, text_at, f"{cost:.2f}", color=COLORS[name])
ax.axvline(0.2, color=COLORS["reference"], linestyle="--", linewidth=1)
ax.text(0.19, 2.3, "no is\ncheaper", ha="right", va="top")
ax.text(0.21, 2.3, "yes is\ncheaper", va="top")
ax.set(xlabel="Calibrated P(yes), p", ylabel="Expected cost, in dollars")
ax.set(xlim=(0, 1), ylim=(0, 2.4), title="Take the lower line, and switch where they cross")
plt.show()

# %% [markdown]
# The dots are our question at 0.3. The lines cross at 0.2, and above it yes is cheaper. Setting the two costs equal gives that **threshold** for any prices, so long as a right answer is free:
#
# $$\text{say yes when } p > \frac{c_\text{false yes}}{c_\text{false yes} + c_\text{false no}}$$
#
# The familiar 0.5 is just the case where both mistakes cost the same; choosing by price is called *cost-sensitive* classification. The package has the formula, and `decision_cost`, which applies it and works out the bill.

# %%
from calib_helpers import cost_threshold, decision_cost

COSTS = {"false_yes": 1, "false_no": 4}
print(f"threshold: {cost_threshold(**COSTS)}")
print(f"bill by hand: {bill(test.label, test.p > 0.2):.3f}")
print(f"package:      {decision_cost(test.label, test.p, **COSTS):.3f}")

# %% tags=["claims"]
assert (
    bill(test.label, test.p >= 0) < bill(test.label, test.p > 0.2) < bill(test.label, test.p > 0.5)
)

# %% [markdown]
# Much better than before, and still no better than unplugging the model. Our reasoning began "of a hundred like it, 30 are yes", and that holds only for a calibrated model.
#
# ## What miscalibration costs
#
# Two **simulated** models know exactly the same things, but one has an offset of −2. We try every threshold on both.

# %%
honest = simulate_yes_no(20_000)
simulated = {"calibrated": honest.p, "with an offset": sigmoid(honest.z - 2)}
thresholds = np.linspace(0, 0.6, 61)
bills = {}
for name, p in simulated.items():
    bills[name] = [bill(honest.label, p > threshold) for threshold in thresholds]

# %% tags=["drawing"] alt="Cost against threshold for two simulated models. The calibrated one is cheapest at the formula's 0.2; the one with an offset reaches the same low cost, but at a threshold near 0.03."
plot_curves(thresholds, bills, xlabel="Threshold", ylabel="Cost per question, in dollars")
plt.axvline(0.2, color=COLORS["reference"], linestyle="--", linewidth=1)
plt.title("Simulated: the formula's 0.2 is best only if calibrated")
plt.show()

# %% tags=["claims"]
assert abs(thresholds[np.argmin(bills["calibrated"])] - 0.2) < 0.04
assert abs(min(bills["calibrated"]) - min(bills["with an offset"])) < 0.01
assert thresholds[np.argmin(bills["with an offset"])] < 0.06

# %% [markdown]
# Both valleys are equally deep, because both models rank the questions alike. Calibration does not deepen the valley. It puts the valley where the formula says it is, so that you can find it without a search, for whatever the costs are next month.
#
# Now the real model, with the repairs from the last two lessons, fitted on dev.

# %%
platt = PlattScaling().fit(dev.p, dev.label)
temperature = TemperatureScaling().fit(dev.p, dev.label)
versions = {
    "raw": test.p,
    "temperature": temperature.predict(test.p),
    "Platt": platt.predict(test.p),
}
for name, p in versions.items():
    cost = decision_cost(test.label, p, **COSTS)
    print(f"{name:11} says yes to {np.mean(p > 0.2):.0%}, and costs {cost:.3f}")

# %% tags=["claims"]
paid = {key: decision_cost(test.label, q, **COSTS) for key, q in versions.items()}
assert paid["Platt"] < paid["temperature"] < bill(test.label, test.p >= 0) < paid["raw"]
assert np.mean(versions["temperature"] > 0.2) > 0.95 > 0.7 > np.mean(test.p > 0.2)

# %% [markdown]
# Platt scaling cuts the bill from {=paid["raw"]:.2f} to {=paid["Platt"]:.2f}, well under the {=bill(test.label, test.p >= 0):.2f} of always saying yes. A temperature does hardly better than always saying yes.
#
# Lesson 03 said that a temperature never changes an answer, but that was at a threshold of 0.5, the one point that it holds still. At 0.2 it changes plenty of decisions: here it lifts nearly every question over the threshold.
#
# Is the win over always saying yes more than luck? `paired_bootstrap` takes any score.


# %%
def desk_cost(y, p):
    return decision_cost(y, p, **COSTS)


always_yes = np.ones(len(test))
saving = paired_bootstrap(
    test.label, always_yes, versions["Platt"], metric=desk_cost, scenario=test.scenario
)
saving

# %% tags=["claims"]
assert saving.high < 0

# %% [markdown]
# It is: the whole interval is below 0.
#
# ### Try it: when is the raw model good enough?
#
# The curves show the real bill at every threshold, and the dots mark where the formula puts you. Change the price of a false no. **Does Platt's dot stay near the bottom of its curve? Does the raw model's beat always saying yes?**

# %% tags=["drawing"] alt="Cost against threshold for raw and Platt-scaled probabilities. Platt's dot is near the bottom of its curve, and the raw model's is above the line for always saying yes."
candidates, is_yes = np.linspace(0, 1, 101), test.label.to_numpy() == 1


def bills_at(p, cuts, false_no):
    says_yes = np.asarray(p) > np.reshape(cuts, (-1, 1))  # a row for each threshold
    return np.mean((says_yes & ~is_yes) + false_no * (~says_yes & is_yes), axis=1)


def draw_costs(ax, false_no):
    chosen, no_model = cost_threshold(false_yes=1, false_no=false_no), np.mean(~is_yes)
    ax.axhline(no_model, color=COLORS["reference"], linestyle="--", linewidth=1, label="always yes")
    for version in ("raw", "Platt"):
        *curve, dot = bills_at(versions[version], [*candidates, chosen], false_no)
        ax.plot(candidates, curve, color=COLORS[version], label=f"{version}: {dot:.2f}")
        ax.plot(chosen, dot, "o", color=COLORS[version], markersize=8)
    ax.legend(loc="upper left")
    ax.set_title(f"A false no costs {false_no:g}, so the threshold is {chosen:.2f}")
    ax.set(xlabel="Threshold", ylabel="Cost per question, in dollars")
    ax.set(xlim=(-0.02, 1.02), ylim=(0, 2.1))


prices = [1, 1.5, 2, 3, 4]
explore(draw_costs, false_no=slider(prices, start=4, label="Price of a false no"))

# %% tags=["claims"]
dots = pd.DataFrame(
    {key: {c: bills_at(q, 1 / (1 + c), c)[0] for c in [*prices, 9]} for key, q in versions.items()}
)
above_bottom = [dots.Platt[c] - bills_at(versions["Platt"], candidates, c).min() for c in prices]
assert max(above_bottom) < 0.05 and dots.raw[9] < dots.Platt[9]
assert dots.raw[1] < np.mean(~is_yes) < dots.raw[prices[1:]].min()

# %% [markdown]
# <details><summary>What you should find</summary>
#
# Platt's dot stays within {=max(above_bottom):.2f} dollars of the bottom. The raw model beats always saying yes only when both mistakes cost the same. Platt does not win at every price, though: beyond the slider, at 9, it costs {=dots.Platt[9]:.2f} against raw's {=dots.raw[9]:.2f}. The next section finds the fault that it has left.
#
# </details>
#
# ## Knowing when not to answer
#
# There is often a third choice: **abstain**, and pass the question to a person. The field calls this *selective prediction*. Say that now either mistake costs 10 dollars, and that a person, who we assume is always right, costs 2.
#
# Saying no has an expected cost of $10p$, which is under 2 while $p$ is below 0.2. Saying yes costs $10(1 - p)$, which is under 2 once $p$ is above 0.8. In between, ask the person.
#
# That rule makes a promise: the model keeps only the questions on which it is at least 80% sure, and it should be right on them as often as it says. Is the promise kept? (Papers call the share kept *coverage*, which is not lesson 03's coverage of an interval. The share of those that are wrong is the *risk*.)

# %%
from calib_helpers import abstention_band

WITH_A_PERSON = {"false_yes": 10, "false_no": 10, "abstain": 2}
low, high = abstention_band(**WITH_A_PERSON)  # 0.2 and 0.8
for name in ("raw", "Platt"):
    p = versions[name]
    noes, yeses = p <= low, p > high
    print(f"{name} costs {decision_cost(test.label, p, **WITH_A_PERSON):.2f}, and keeps")
    sure, right = 1 - p[noes].mean(), 1 - test.label[noes].mean()
    print(f"  {noes.sum()} noes: {sure:.0%} sure, {right:.0%} right")
    if yeses.any():
        sure, right = p[yeses].mean(), test.label[yeses].mean()
        print(f"  {yeses.sum()} yeses: {sure:.0%} sure, {right:.0%} right")

# %% tags=["claims"]
assert np.allclose([low, high], [0.2, 0.8]) and test.p.max() < high
assert (test.label - test.p)[test.p <= low].mean() > 0.08
assert abs(decision_cost(test.label, test.p, **WITH_A_PERSON) - 2) < 0.15
too_high = versions["Platt"] - test.label
for side in (versions["Platt"] <= low, versions["Platt"] > high):
    assert too_high[side].mean() > 2 * too_high[side].sem()
assert 0.75 < test.label[versions["Platt"] > high].mean() < 0.8
person_change = paired_bootstrap(
    test.label,
    test.p,
    versions["Platt"],
    metric=lambda y, p: decision_cost(y, p, **WITH_A_PERSON),
    scenario=test.scenario,
)
assert person_change.high < 0

# %% [markdown]
# The raw model, which is never that sure of a yes, breaks it, and costs about as much as sending *everything* to a person. Platt is cheaper, by {=-person_change.high:.2f} to {=-person_change.low:.2f} dollars a question (a 95% interval). But it owes that to its noes, which are better than their word. Its yeses are worse than theirs, and save nothing over the person. This is the fault that lesson 04 left, and one average over both sides would hide it. **Check calibration where you will act on it.**
#
# ### Exercise 1
#
# Write the expected cost of the best action for one question, given its calibrated P(yes) as a single number. A false yes costs 20, a false no costs 5, and a person costs 3.


# %% tags=["exercise"]
def best_expected_cost(p):
    return ...


check("05.2", best_expected_cost)


# %% tags=["solution"]
def best_expected_cost(p):
    say_yes, say_no, ask = (1 - p) * 20, p * 5, 3
    return min(say_yes, say_no, ask)


# %% tags=["slip"]
def best_expected_cost(p):
    return min(p * 20, (1 - p) * 5, 3)


# %% [markdown]
# ## How many of this batch are yes?
#
# Sometimes you want no decisions at all, only a total, a task called *quantification*: the desk has a backlog of questions marked no, and wants to know how many customers it left waiting. Ten questions at a calibrated 0.3 hold about three yeses, although the model answers no to each. So do not count answers. **Average the probabilities.** Here is the backlog that Platt scaling answers no.

# %%
backlog = versions["Platt"] <= 0.5
print(f"true share of yeses: {test.label[backlog].mean():.2f}")
print(f"counting answers:    {np.mean(versions['Platt'][backlog] > 0.5):.2f}")
print(f"mean P(yes), raw:    {test.p[backlog].mean():.2f}")
print(f"mean P(yes), Platt:  {versions['Platt'][backlog].mean():.2f}")

# %% tags=["claims"]
assert abs(versions["Platt"][backlog].mean() - test.label[backlog].mean()) < 0.03
assert test.p[backlog].mean() < 0.6 * test.label[backlog].mean()
upper = backlog & (versions["Platt"] > low)
assert too_high[upper].mean() < -0.04

# %% [markdown]
# Once more, it works only after calibration. Platt's near match is partly two errors cancelling: we just saw that its lowest probabilities run high, and the rest of the backlog averages {=versions["Platt"][upper].mean():.2f} where {=test.label[upper].mean():.2f} are yes. A total forgives such errors, until the mix of questions changes.
#
# ## When yeses become rare
#
# Our sets are half yes by design. In real life, yes is often rare. Let us make such a batch from the test set, by keeping every no and one yes in six.

# %% alt="A reliability diagram of Platt-scaled probabilities on a batch with few yeses. The curve sags far below the diagonal."
rare = pd.concat([test[test.label == 0], test[test.label == 1].iloc[::6]])
stale = platt.predict(rare.p)
print(f"true share of yeses {rare.label.mean():.2f}, mean P(yes) {stale.mean():.2f}")
plot_reliability(rare.label, stale, title="Rarer yeses undo the repair", color=COLORS["Platt"])
plt.show()

# %% [markdown]
# The model is the same, and each question scores what it did, but the calibration is gone. **Calibration belongs to a model and to the mix of questions it meets, together.**
#
# Here only the share of yeses moved: the yeses still look like the old yeses, and the noes like the old noes. The field calls that *label shift*, and it can be undone without refitting. Think of the questions that scored 0.5: there used to be one yes among them for each no. We dropped five yeses in six, so now there is one for every six noes. The same happened at every score. All the odds were divided by 6, and dividing the odds is subtracting from the logit. So the cure is one more offset, which the two base rates give us:
#
# $$z_\text{new} = z + \text{logit}(\text{new rate}) - \text{logit}(\text{old rate})$$
#
# Adding that offset is what we will mean by a **shift**. For now we know the new rate, because we made the batch.

# %%
from calib_helpers import shift_base_rate

old_rate, new_rate = dev.label.mean(), rare.label.mean()
by_hand = sigmoid(logit(stale) + logit(new_rate) - logit(old_rate))
shifted = shift_base_rate(stale, old=old_rate, new=new_rate)
print("same as by hand:", np.allclose(shifted, by_hand))
print(
    "log loss:",
    paired_bootstrap(rare.label, stale, shifted, metric=log_loss, scenario=rare.scenario),
)

rare_scores = scorecard(rare.label, {"Platt": stale, "Platt, shifted": shifted})
rare_scores

# %% tags=["claims"]
assert rare_scores.ECE.iloc[0] > 0.2 and abs(rare_scores.accuracy.iloc[1] - (1 - new_rate)) < 0.02
assert rare_scores.ECE.iloc[1] < 1.2 * rare_scores["noise floor"].iloc[1]

# %% [markdown]
# One addition takes the ECE from {=rare_scores.ECE.iloc[0]:.3f} to {=rare_scores.ECE.iloc[1]:.3f}, close to its noise floor of {=rare_scores["noise floor"].iloc[1]:.3f}. (Do not be impressed by the new accuracy. When yeses are this rare, always saying no does about as well.)
#
# The same trap is waiting when you *collect* labels. If yeses are rare, it is natural to gather extra ones until the sample is balanced, or to label only the cases that someone complained about. A calibrator fitted on such a sample learns the sample's base rate, not the world's. Label a random sample if you can. If you chose by the label alone, shift back afterwards; if by something else that the score does not show, no shift is sure to undo it.
#
# ### Exercise 2
#
# You calibrated a fraud detector on a balanced sample, half fraud and half not. In real traffic, 2% of cases are fraud. The calibrated detector gives a case 0.9. What is the real chance of fraud? Guess, then calculate it to two decimals.

# %% tags=["exercise"]
my_chance = ...

check("05.3", my_chance)

# %% tags=["solution"]
# Odds of 9, times 2/98, are odds of 0.18: a probability of about 0.16.
# Most of this detector's "90% sure" cases are innocent.
my_chance = shift_base_rate(0.9, old=0.5, new=0.02)

# %% tags=["slip"]
my_chance = shift_base_rate(0.9, old=0.02, new=0.5)

# %% [markdown]
# ## Finding the new rate, with no labels
#
# Next week nobody will tell you the new rate. We seem to be going in a circle: the shift needs the rate, and averaging gives the rate only after the shift.
#
# Yet the scores alone can give the rate away. Take a model, calibrated when half the labels were yes, that says only 0.9 or 0.1. It gives its high score to nine yeses in ten, and to one no in ten. This week, 300 of 1,000 scores are high. Which rate would do that?
#
# | Yeses in 1,000 | High scores from yeses | From noes | In all |
# |--:|--:|--:|--:|
# | 500 | 450 | 50 | 500 |
# | 400 | 360 | 60 | 420 |
# | **250** | 225 | 75 | **300** |
#
# So the rate is 0.25. To find it without a table, go round the circle. Start from the old rate, shift to it, average, and take that average as the next estimate. This is *expectation-maximisation*, or **EM**.


# %%
def estimate_rate(p, old, rounds=100):
    rate = old
    for _ in range(rounds):
        rate = sigmoid(logit(p) + logit(rate) - logit(old)).mean()
    return rate


two_scores = [0.9] * 300 + [0.1] * 700
for rounds in (1, 2, 3, 4, 100):
    print(f"after round {rounds}: {estimate_rate(two_scores, 0.5, rounds):.3f}")
print(f"rare batch: {estimate_rate(stale, old=old_rate):.3f}, and the truth is {new_rate:.3f}")

# %% tags=["claims"]
assert abs(estimate_rate(two_scores, old=0.5) - 0.25) < 1e-6
assert abs(estimate_rate(stale, old=old_rate) - new_rate) < 0.03

# %% [markdown]
# Round 1 is the plain average, which is too high, and each round closes in on our 0.25. On the rare batch, EM came within {=abs(estimate_rate(stale, old=old_rate) - new_rate):.2f} of the truth, and saw no label.
#
# Now suppose that the desk's next batch is all arithmetic and dates, with about as many yeses as ever. Before you run the cell, guess what the estimate will be.

# %%
hard = test[test.kind.isin(["arithmetic", "dates"])]
hard_estimate = estimate_rate(platt.predict(hard.p), old=old_rate)
print(f"hard batch: {hard_estimate:.2f}, and the truth is {hard.label.mean():.2f}")

# %% tags=["claims"]
assert hard_estimate > 0.85 and abs(hard.label.mean() - old_rate) < 0.05
assert estimate_rate(rare.p, old=old_rate) < 0.005

# %% [markdown] tags=["reveal"]
# Wildly wrong. These questions score a little higher than most, whatever their answer: their mean P(yes) is {=platt.predict(hard.p).mean():.2f}. The method has only one explanation for higher scores, which is more yeses. And since the scores here carry so little signal, it takes a great many yeses to explain a small rise.

# %% [markdown]
# So the estimate needs two things. **Nothing but the base rate may have moved**. A few dozen fresh labels cannot prove that, but they will expose an estimate as wrong as this one. And **the probabilities must have been calibrated at the old rate**: given the raw scores of our rare batch, it returns {=estimate_rate(rare.p, old=old_rate):.2f}. Even then it is noisy.
#
# ## Problem: the spam filter
#
# A forum scores its posts for spam with a **simulated** model that you have not met. Someone labelled 300 spam posts and 300 good ones, picked at random from each sort. Those are in `labelled`, and `this_week` has the scores of 5,000 new posts, and the `board` that each is on. Spam and good posts look as they always did, on every board. But spammers come and go, and nobody knows how much spam each board has.

# %%
labelled, this_week = problem_data("05.4")
this_week.groupby("board").p.agg(posts="size", mean_p="mean").round(2)

# %% [markdown]
# Removing a good post costs 8 dollars, and leaving a spam post up costs 2. **Decide which of this week's posts to remove: True to remove, and False to leave, for each row in order.** The check has the labels, and adds up your bill.

# %% tags=["problem"]
my_removals = ...

check("05.4", my_removals)

# %% [markdown] tags=["hints"]
# 1. The costs give you a threshold, but only for probabilities that are calibrated on this week's posts. What stands between `this_week.p` and those?
# 2. Two things do. The model has a fault of its own, which `labelled` can mend. And `labelled` is half spam, which no board need be.
# 3. Fit Platt scaling once. Then, for each board, `estimate_rate` on its predictions and `shift_base_rate`. Last, compare with `cost_threshold`.

# %% tags=["solution"]
as_if_balanced = PlattScaling().fit(labelled.p, labelled.label).predict(this_week.p)
labelled_rate = labelled.label.mean()
p_spam, spam_rates = as_if_balanced.copy(), {}
for board in this_week.board.unique():
    own = this_week.board == board
    spam_rates[board] = estimate_rate(as_if_balanced[own], old=labelled_rate)
    p_spam[own] = shift_base_rate(as_if_balanced[own], old=labelled_rate, new=spam_rates[board])
my_removals = p_spam > cost_threshold(false_yes=8, false_no=2)

# %% tags=["claims"]
from calib_helpers.exercises import EXERCISES

spam_bill = EXERCISES["05.4"].judge(my_removals)[0].value
cuts = this_week.p.quantile(np.linspace(0, 1, 41))
one_cut = min(EXERCISES["05.4"].judge(this_week.p > cut)[0].value for cut in cuts)
assert one_cut > 2 * spam_bill

# %% [markdown] tags=["reasoning"]
# The order matters. Calibrate first, because the estimate of the rate believes whatever it is given. Platt scaling learns from a sample that is half spam, but EM puts the rate at {=spam_rates["cars"]:.2f} on cars and {=spam_rates["music"]:.2f} on music. So the same score means quite different things on the two. After each board's own shift, the probabilities can be taken at their word, and the costs say to remove a post above 8 / (8 + 2) = 0.8.
#
# That costs {=spam_bill:.2f} dollars a post. One threshold on the scores of all four boards costs about {=one_cut:.2f} at best.

# %% tags=["alternative"]
good_mean, spam_mean = labelled.groupby("label").p.mean()
share = (this_week.groupby("board").p.transform("mean") - good_mean) / (spam_mean - good_mean)
fit = PlattScaling(smoothing=True).fit(labelled.p, labelled.label)
z_spam = logit(fit.predict(this_week.p)) + logit(share.clip(0, 1))
my_removals = np.where(z_spam > np.log(4), "remove", "leave")

# %% tags=["slip"]
my_removals = PlattScaling().fit(labelled.p, labelled.label).predict(this_week.p) > 0.8

# %% tags=["slip"]
my_removals = PlattScaling().fit(labelled.p, labelled.label).predict(this_week.p) > 0.95

# %% tags=["slip"]
balanced = PlattScaling().fit(labelled.p, labelled.label).predict(this_week.p)
my_removals = shift_base_rate(balanced, old=0.5, new=0.1) > 0.8  # a guessed rate

# %% tags=["slip"]
balanced = PlattScaling().fit(labelled.p, labelled.label).predict(this_week.p)
my_removals = shift_base_rate(balanced, old=0.5, new=estimate_rate(balanced, old=0.5)) > 0.8

# %% tags=["slip"]
balanced = pd.Series(PlattScaling().fit(labelled.p, labelled.label).predict(this_week.p))
plain_mean = balanced.groupby(this_week.board).transform("mean")
my_removals = sigmoid(logit(balanced) + logit(plain_mean)) > 0.8

# %% tags=["slip"]
uncalibrated_rate = this_week.groupby("board").p.transform(estimate_rate, old=0.5)
my_removals = sigmoid(logit(this_week.p) + logit(uncalibrated_rate)) > 0.8

# %% tags=["slip"]
balanced = pd.Series(PlattScaling().fit(labelled.p, labelled.label).predict(this_week.p))
own_rate = balanced.groupby(this_week.board).transform(estimate_rate, old=0.5)
my_removals = sigmoid(logit(balanced) + logit(own_rate)) > 0.2  # the costs swapped

# %% tags=["slip"]
my_removals = this_week.board.isin(["films", "music"])

# %% tags=["slip"]
my_removals = [False] * len(this_week)

# %% tags=["slip"]
my_removals = this_week.p > 0.8

# %% tags=["slip"]
my_removals = this_week.p > 0.999

# %% [markdown]
# ## Summary
#
# - Say yes when $p > c_\text{false yes} / (c_\text{false yes} + c_\text{false no})$. Abstain when that is cheaper than the expected cost of either answer.
# - To estimate a batch's share of yeses, average the probabilities.
# - Both rely on calibrated probabilities. A miscalibrated model can cost more than no model.
# - If only the base rate changes, add logit(new rate) − logit(old rate) to every logit. EM can find the new rate with no labels, and fails without warning if anything else changed.
#
# ## Which is true?
#
# **1.** A false no costs nine times as much as a false yes. A calibrated model gives a case P(yes) = 0.2.
#
# - (a) Say no, because no is four times as likely.
# - (b) Say yes.
# - (c) Recalibrate first, so that such cases come out above 0.5.
#
# <details><summary>Answer</summary>
#
# **(b).** The threshold is 1 / (1 + 9) = 0.1. (a) picks the likelier answer instead of the cheaper one. (c) bends a true probability to force a decision: keep the probability honest, and put your costs in the threshold.
#
# </details>
#
# **2.** A model was calibrated when half the labels were yes. This week its mean P(yes) fell from 0.50 to 0.40, because yeses became rarer, and nothing else changed.
#
# - (a) Fewer than 40% of this week's questions are truly yes, and perhaps far fewer.
# - (b) About 40% are.
# - (c) The model now gives true yeses lower scores than it used to.
#
# <details><summary>Answer</summary>
#
# **(a).** Every probability still has the old base rate built in, which drags the average toward 0.5. In our rare batch, the mean was {=stale.mean():.2f} and the truth {=rare.label.mean():.2f}. (b) forgets that averaging needs calibration on *this* batch. (c) blames the model, which has not changed.
#
# </details>
#
# ## Going further
#
# ### When more than the base rate changes
#
# Real change is seldom as tidy as label shift. Our third recorded set has **drifted** in two ways at once. (Papers say *distribution shift*, or *dataset shift*.)

# %%
drift = load_yes_no("flan-t5-base", "drift")
mix = {"dev": dev.kind.value_counts(normalize=True)}
mix["drift"] = drift.kind.value_counts(normalize=True)
print(f"share of yeses: {dev.label.mean():.2f} in dev, {drift.label.mean():.2f} in drift")
pd.DataFrame(mix).sort_index().round(2)

# %% tags=["claims"]
assert estimate_rate(platt.predict(drift.p), old=old_rate) > 1.5 * drift.label.mean()

# %% [markdown]
# Yeses are rare, and most questions are now about arithmetic and dates. That second change misleads EM, which estimates a rate of {=estimate_rate(platt.predict(drift.p), old=old_rate):.2f}. We need labels.
#
# The set comes in two halves. Suppose we have paid to label one of them. We can use those labels just to measure the new base rate and shift, or to fit Platt scaling afresh. The other half is the judge.

# %%
refit, judge = drift[drift.half == "refit"], drift[drift.half == "judge"]
remedies = {"old Platt": platt.predict(judge.p)}
remedies["shifted"] = shift_base_rate(remedies["old Platt"], old=old_rate, new=refit.label.mean())
remedies["refitted"] = PlattScaling().fit(refit.p, refit.label).predict(judge.p)
drift_scores = scorecard(judge.label, remedies)
drift_scores

# %%
refit_change = paired_bootstrap(
    judge.label, remedies["shifted"], remedies["refitted"], metric=log_loss, scenario=judge.scenario
)
print(f"refitted against shifted, in log loss: {refit_change}")

# %% tags=["claims"]
assert refit_change.low < 0 < refit_change.high
assert drift_scores["log loss"].iloc[1:].max() < 0.6 * drift_scores["log loss"].iloc[0]

# %% [markdown]
# The old fit is badly stale, and either remedy nearly halves its log loss. The refit scores a little better than the shift, but the interval includes 0, so these {=len(judge):} questions cannot tell them apart. Given the right rate, the shift got away with its broken assumption this time. Only fresh labels could have told us so.
#
# That completes the three habits. Fit on cases the model was not trained on, and judge on yet others. Fit each kind separately where kinds differ. And **refit when the inputs change**, which includes a new prompt or a new version of the model. [Lesson 14](14_a_threshold_you_can_promise.ipynb) shows how to notice in time.
#
# ## Read next
#
# - scikit-learn's example, ["Post-tuning the decision threshold for cost-sensitive learning"](https://scikit-learn.org/stable/auto_examples/model_selection/plot_cost_sensitive_learning.html). Loans and card fraud, where the price of a mistake can differ from case to case.
# - Alexandari, Kundaje and Shrikumar (2020), ["Maximum Likelihood with Bias-Corrected Calibration is Hard-To-Beat at Label Shift Adaptation"](https://proceedings.mlr.press/v119/alexandari20a.html). Calibrating first, and then running EM, beat two newer methods.
#
# ## Sources
#
# - Elkan (2001), "The Foundations of Cost-Sensitive Learning", for the threshold and the change of base rate.
# - Saerens, Latinne and Decaestecker (2002), "Adjusting the Outputs of a Classifier to New a Priori Probabilities", for the estimate by EM.
# - Chow (1970), "On Optimum Recognition Error and Reject Tradeoff", for abstaining.
# - The jev project's notes, "Temperature scaling for LLM probabilities" ([github.com/feder-cr/jev](https://github.com/feder-cr/jev)), for the three habits.
#
# Next: [06 · The confidence of a generated answer](06_generated_answers.ipynb), or skip to [10 · The lean](10_the_lean.ipynb)
