# %% [markdown]
# # 03 · Temperature scaling
#
# Ask smollm2-1.7b about a plain fact in a message, such as how the customer paid, and it is usually right. Does it know that?

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import accuracy, log_loss, logit, sigmoid
from calib_helpers.datasets import load_yes_no, simulate_yes_no
from calib_helpers.display import print_warnings, scorecard
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_reliability, use_style
from calib_helpers.widgets import explore, slider

use_style()
dev = load_yes_no("smollm2-1.7b", "dev")
facts = dev[dev.kind == "fact"]
confidence = np.maximum(facts.p, 1 - facts.p)
print(f"right {accuracy(facts.label, facts.p):.0%} of the time, {confidence.mean():.0%} sure")

# %% tags=["claims"]
assert accuracy(facts.label, facts.p) > confidence.mean() + 0.1

# %% [markdown]
# Its **confidence**, the probability that it gives to its own answer, averages {=confidence.mean():.0%}. Yet it is right {=accuracy(facts.label, facts.p):.0%} of the time. The answers are good, but the model is timid, or underconfident. We would like to turn its numbers up, without retraining anything. One number does it.
#
# **You will learn to**
#
# - fit a temperature on some labels and judge it on others;
# - say what it does to accuracy, and why;
# - tell a real gain from a lucky one, and know when to leave a model alone.
#
# **Time:** {time}. **Needs:** lessons 01 and 02.
#
# ## One knob
#
# **Temperature scaling** divides every logit by the same positive number $T$, the temperature:
#
# $$p_\text{new} = \text{sigmoid}(z / T)$$
#
# Take $p = 0.9$, which is odds of 9, and $T = 2$. Halving a logarithm takes a square root, so the odds become 3 and the probability 0.75. In general, the odds are raised to the power $1/T$. Here are five questions, at four temperatures.

# %% tags=["drawing"] alt="Five questions at four temperatures. On the left their logits fan in toward 0 as the temperature rises. On the right their probabilities close in on 0.5. No line crosses the middle."
five, settings = logit([0.1, 0.3, 0.5, 0.7, 0.9]), np.array([0.5, 1, 2, 4])
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4.6))
for z in five:
    color = COLORS["yes" if z > 0 else "no" if z < 0 else "reference"]
    for ax, values in ((left, z / settings), (right, sigmoid(z / settings))):
        ax.plot(values, "o-", color=color)
    for place, value in enumerate(sigmoid(z / settings)):
        box = {"facecolor": "white", "edgecolor": color, "boxstyle": "round,pad=0.15"}
        right.text(place, value, f"{value:.2f}", ha="center", va="center", size=9, bbox=box)
for ax in (left, right):
    ax.set_xticks(range(4), ["0.5", "1\n(as given)", "2", "4"])
    ax.set(xlabel="Temperature, T", xlim=(-0.3, 3.3))
left.set(title="1. Divide each logit by T", ylabel="Logit")
right.set(title="2. Take the sigmoid", ylabel="P(yes)")
fig.suptitle("A higher temperature pulls every question toward the middle")
plt.show()

# %% [markdown]
# Start at $T = 1$, which changes nothing. A higher $T$ pulls everything toward 0.5, which cures overconfidence. A lower $T$ sends everything outward, which cures underconfidence. 0.1 moves exactly as far as 0.9 does: a temperature treats yes and no alike.
#
# ### Exercise 1
#
# Write temperature scaling, from probability to probability.


# %% tags=["exercise"]
def apply_temperature(p, T):
    return ...


check("03.1", apply_temperature)


# %% tags=["solution"]
def apply_temperature(p, T):
    return sigmoid(logit(p) / T)


# %% tags=["slip"]
def apply_temperature(p, T):
    return sigmoid(logit(p) * T)


# %% [markdown]
# ### Try it: find the temperature by eye
#
# This **simulated** model is overconfident: we multiplied its honest logits by 2.5. **Predict which $T$ puts the curve on the diagonal, and try it. Is that also where the log loss is lowest?**


# %% tags=["drawing"] alt="A reliability diagram of a simulated overconfident model, flatter than the diagonal, with the temperature and log loss in its title."
def draw_temperature(ax, T):
    bold = simulate_yes_no(3000, stretch=2.5)
    p = sigmoid(bold.z / T)
    title = f"Simulated: at T = {T:g}, log loss is {log_loss(bold.label, p):.4f}"
    plot_reliability(bold.label, p, title=title, color=COLORS["temperature"], ax=ax)


explore(draw_temperature, T=slider([0.5, 1, 1.5, 2, 2.5, 3, 4, 6], start=1, label="Temperature"))

# %% tags=["claims"]
slid = simulate_yes_no(3000, stretch=2.5)
loss_at = {T: log_loss(slid.label, sigmoid(slid.z / T)) for T in (0.5, 1, 1.5, 2, 2.5, 3, 4, 6)}
assert min(loss_at, key=loss_at.get) == 2.5

# %% [markdown]
# <details><summary>What you should find</summary>
#
# Dividing by 2.5 undoes the damage, and the log loss is lowest there, at {=loss_at[2.5]:.3f}.
#
# </details>
#
# ## Let log loss choose
#
# The curve straightens where log loss is lowest, and that is no accident. Log loss is proper, so on average it is lowest for honest probabilities. This gives us a way to **fit** $T$, that is, to choose it from labelled examples. (Fitting by lowest log loss is called *maximum likelihood*.) The simplest fit tries 76 values from 0.25 to 4 and keeps the best.

# %%
grid = np.linspace(0.25, 4, 76)


def best_on_grid(z, y):
    losses = [log_loss(y, sigmoid(z / T)) for T in grid]
    return grid[np.argmin(losses)]


bold = simulate_yes_no(3000, stretch=2.5)  # the model of the slider
print(f"T = {best_on_grid(bold.z, bold.label):.2f}")

# %% tags=["claims"]
assert abs(best_on_grid(bold.z, bold.label) - 2.5) < 0.2

# %% [markdown]
# Close to what we planted. Now for a trap. Here is a made-up model that is 99% sure of twenty answers, and right about only fourteen.

# %%
brash = pd.DataFrame({"p": [0.99] * 10 + [0.01] * 10})
brash["label"] = [1] * 7 + [0] * 3 + [1] * 3 + [0] * 7
print(f"T = {best_on_grid(logit(brash.p), brash.label):.2f}")

# %% [markdown]
# Exactly 4, the last value on the grid. Be suspicious of any search that stops at its own edge. We can do this one by hand: the model is right 70% of the time, so the best $T$ turns 0.99 into 0.7, and that is logit(0.99) / logit(0.7) = {=logit(0.99) / logit(0.7):.3f}.
#
# Log loss has a single valley as $T$ varies, so a solver can walk downhill with no grid. The package's `TemperatureScaling` does that. It is our first **calibrator**: `fit` learns from probabilities and labels, and `predict` repairs probabilities. (The field says *post-hoc calibration*, or *recalibration*.) What it learned ends in an underscore. Mind the order, which is scikit-learn's: a score takes `(labels, p)`, but `fit` takes `(p, labels)`.

# %%
from calib_helpers import TemperatureScaling

print(f"simulated: T = {TemperatureScaling().fit(bold.p, bold.label).temperature_:.3f}")
print(f"made-up:   T = {TemperatureScaling().fit(brash.p, brash.label).temperature_:.3f}")

# %% [markdown]
# It agrees with the grid where the grid was right, and with our arithmetic where it was not.
#
# ## The real model
#
# A repair is flattered by the questions it was fitted to, since it was chosen to suit them. And a language model tends to do better on text that it was trained on. Hence the first habit of this craft: **fit on cases the model was not trained on, and judge on yet others.** We fit on the dev facts, our *calibration set*. Now we open the test set, whose messages have been **held out** from the fit.

# %%
test = load_yes_no("smollm2-1.7b", "test")
test_facts = test[test.kind == "fact"]

scaling = TemperatureScaling().fit(facts.p, facts.label)
sharpened = scaling.predict(test_facts.p)
print(f"T = {scaling.temperature_:.2f}, from {len(facts)} labels")

# %% [markdown]
# Below 1, as an underconfident model needs. Before you run the next cell, guess: will accuracy go up, go down, or stay put?

# %%
fact_scores = scorecard(test_facts.label, {"raw": test_facts.p, "temperature": sharpened})
fact_scores

# %% tags=["claims"]
assert scaling.temperature_ < 0.6
assert fact_scores.ECE["temperature"] > fact_scores["noise floor"]["temperature"]
in_middle = abs(sharpened - 0.5) < 0.35
assert sharpened[in_middle].mean() > test_facts.label[in_middle].mean() + 0.1
assert np.array_equal(sharpened > 0.5, test_facts.p > 0.5)
assert (fact_scores.diff().iloc[1][["ECE", "Brier", "log loss"]] < 0).all()

# %% [markdown] tags=["reveal"]
# It stayed put, to the last question. Dividing a logit by a positive number cannot change its sign, and the sign is the answer. What improved is everything that depends on the probabilities.

# %% tags=["drawing"] alt="Two reliability diagrams for fact questions. Before scaling the curve is far steeper than the diagonal; afterwards most questions sit near 0 or 1."
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4.5))
plot_reliability(test_facts.label, test_facts.p, title="Raw", ax=left)
color = COLORS["temperature"]
plot_reliability(test_facts.label, sharpened, title="Temperature", color=color, ax=right)
fig.suptitle("On facts, a low temperature moves timid answers out toward 0 and 1")
plt.show()

# %% [markdown]
# The ECE has fallen from {=fact_scores.ECE["raw"]:.3f} to {=fact_scores.ECE["temperature"]:.3f}. That is just above its noise floor, so a small fault may remain. Indeed the points all sit below the diagonal, which is lesson 02's offset, and lesson 04 mends that.
#
# ## Better, or lucky?
#
# The test has only {=len(test_facts):} fact questions. Would another {=len(test_facts):} tell the same story? In lesson 02 we simulated sample after sample, but real questions cost money. So we let our sample stand in for the world, and draw a new sample from it, at random and with repeats. From questions 1 to 5 we might draw 2, 2, 3, 5, 5. Both versions are scored on that same draw, so that a hard draw is hard for both. This is the **paired bootstrap**.

# %%
rng = np.random.default_rng(0)
labels, raw = test_facts.label.to_numpy(), test_facts.p.to_numpy()
changes = []
for _ in range(1000):
    rows = rng.integers(len(labels), size=len(labels))
    changes.append(log_loss(labels[rows], sharpened[rows]) - log_loss(labels[rows], raw[rows]))
print(f"standard error: {np.std(changes):.3f}")
print("the middle 95%:", np.quantile(changes, [0.025, 0.975]).round(3))

# %% [markdown]
# These changes pile up as lesson 02's shares did. The pile's width is the standard error, and its middle 95% is a 95% interval. All of it is below 0, so we say that the scaled version is **clearly better**; papers say *significantly* better.
#
# The package's version reports the second score minus the first, with two refinements. We call each customer's message a **scenario**. Once we mix kinds, several questions will share one, and may go wrong together. So it draws whole scenarios, a *cluster bootstrap*. And it stretches the interval a little on the side where a rare mistake would move it, since a small test may happen to hold none of those.

# %%
from calib_helpers import paired_bootstrap

paired_bootstrap(labels, raw, sharpened, metric=log_loss, scenario=test_facts.scenario)

# %% tags=["claims"]
packaged = paired_bootstrap(labels, raw, sharpened, metric=log_loss, scenario=test_facts.scenario)
assert packaged.high < 0
assert 1 < (packaged.high - packaged.low) / np.ptp(np.quantile(changes, [0.025, 0.975])) < 1.25

# %% [markdown]
# ### Try it: watch an interval miss
#
# Can such an interval be trusted? For our **simulated** overconfident model we can find the true change in log loss from $T = 2.5$, by scoring 200,000 questions. Each line below is a fresh test on 400 of them, with its own bootstrap interval. **How many in each twenty miss the truth? And how many in all?**


# %% tags=["drawing"] alt="Twenty intervals, one above another, and a dashed line at the true change. Nearly all of them cross it."
def simulated_intervals(n_tests):
    """Return the true change in log loss, and each test's estimate with its interval."""
    rng = np.random.default_rng(0)
    world = simulate_yes_no(200_000, stretch=2.5, random_state=rng)
    before, after = (sigmoid(np.where(world.label, world.z, -world.z) / T) for T in (1, 2.5))
    change = np.log(before) - np.log(after)  # in each question's log loss
    found = []
    for _ in range(n_tests):
        sample = rng.choice(change, 400)
        pile = rng.choice(sample, (1000, 400)).mean(axis=1)
        found.append([sample.mean(), *np.quantile(pile, [0.025, 0.975])])
    return change.mean(), pd.DataFrame(found, columns=["estimate", "low", "high"])


true_change, intervals = simulated_intervals(200)
misses = (intervals.low > true_change) | (intervals.high < true_change)


def draw_intervals(ax, n):
    ax.axvline(true_change, color=COLORS["reference"], linestyle="--", linewidth=1)
    ax.text(true_change, -0.9, " the truth", color=COLORS["reference"])
    for row, (estimate, low, high) in enumerate(intervals[n - 20 : n].to_numpy()):
        is_miss = misses[n - 20 + row]
        color = COLORS["wrong" if is_miss else "right"]
        ax.plot([low, estimate, high], [row] * 3, "o-", color=color, markevery=[1], markersize=4)
        ax.text(high + 0.005, row, "miss" if is_miss else "", va="center")
    ax.set_title(f"Simulated: {misses[:n].sum()} of the first {n} intervals missed")
    ax.set(xlabel="Change in log loss", ylabel=f"Tests {n - 19} to {n}", yticks=[])
    ax.set(xlim=(intervals.low.min() - 0.01, intervals.high.max() + 0.04), ylim=(20, -2))


explore(draw_intervals, n=slider(range(20, 201, 20), start=20, label="Tests so far"))

# %% tags=["claims"]
missed_in_twenty = misses.groupby(misses.index // 20).sum()
assert 6 <= misses.sum() <= 15 and missed_in_twenty.min() == 0

# %% [markdown]
# <details><summary>What you should find</summary>
#
# Anything from none to {=missed_in_twenty.max():}. In all {=misses.sum():} of 200 miss, about one in twenty. In real life you run one test, with no dashed line, and cannot tell whether yours is a miss. The 95% says how often the method catches the truth, which the field calls an interval's *coverage*.
#
# </details>
#
# From now on, "better" always comes with an interval. It allows for the luck of the test questions, and not for that of the labels that $T$ was fitted to.
#
# ## The same model, on harder questions
#
# On dev, it is right least often on three kinds of question: negation, arithmetic and dates. Let us wrap up the whole routine and run it on those together.


# %%
def try_temperature(fit_on, judge_on):
    fitted = TemperatureScaling().fit(fit_on.p, fit_on.label)
    y, p = judge_on.label, judge_on.p
    change = paired_bootstrap(y, p, fitted.predict(p), metric=log_loss, scenario=judge_on.scenario)
    print(f"T = {fitted.temperature_:.2f}; change in log loss {change}")


is_hard = "kind in ['negation', 'arithmetic', 'dates']"  # query keeps the rows where this holds
try_temperature(dev.query(is_hard), test.query(is_hard))

# %% tags=["claims"]
hard_dev, hard_test = dev.query(is_hard), test.query(is_hard)
right_on_dev = ((dev.p > 0.5) == dev.label).groupby(dev.kind).mean()
assert right_on_dev[hard_dev.kind.unique()].max() < right_on_dev[["fact", "tone"]].min()
softening = TemperatureScaling().fit(hard_dev.p, hard_dev.label)
softened = softening.predict(hard_test.p)
hard_change = paired_bootstrap(
    hard_test.label, hard_test.p, softened, metric=log_loss, scenario=hard_test.scenario
)
assert softening.temperature_ > 2 and hard_change.estimate < 0 < hard_change.high

# %% [markdown]
# Taken together, the model knows little of these, and is surer than that little deserves, so dev asks for a $T$ of {=softening.temperature_:.1f}. (Lesson 10 takes the three apart.) The test loss does fall a little, but this interval includes 0, so we may not claim that it helped, nor that it did not. Without the interval, we would have claimed a win.
#
# What is clear is that no single $T$ can serve both these and the facts, whose $T$ of {=scaling.temperature_:.2f} would take the loss here from {=log_loss(hard_test.label, hard_test.p):.2f} to {=log_loss(hard_test.label, scaling.predict(hard_test.p)):.2f}. That is the second habit: **where kinds differ, fit each kind separately.** It takes **a few hundred labels for each kind** that gets a fit of its own. A kind with under about a hundred should share the fit to all the kinds together, the *pooled* fit.
#
# ## When to leave it alone
#
# If a model is calibrated already, $T$ lands near 1, and the fit can only chase the luck in its labels. It is tempting to turn that around: "$T$ is near 1, so my model is calibrated." Try it on all five kinds together.

# %% alt="A reliability diagram after temperature scaling that still lies below the diagonal along its whole length."
try_temperature(dev, test)
overall = TemperatureScaling().fit(dev.p, dev.label).predict(test.p)
plot_reliability(
    test.label, overall, title="An offset survives any temperature", color=COLORS["temperature"]
)
plt.show()

# %% tags=["claims"]
assert 0.75 < TemperatureScaling().fit(dev.p, dev.label).temperature_ < 1.35
assert abs(log_loss(test.label, overall) - log_loss(test.label, test.p)) < 0.01
assert overall.mean() > test.label.mean() + 0.06

# %% [markdown]
# $T$ is not far from 1 and the log loss barely moves, yet the curve lies below the diagonal. This model favours yes. Mending that means lowering its 0.7s *and* its 0.3s, and a temperature that lowers one raises the other. A $T$ near 1 says only that a temperature has nothing to offer. Leave the model alone if the diagram agrees; this one needs lesson 04.
#
# ## Problem: the help desk
#
# A help desk runs a **simulated** model that you have not met. A colleague fitted a temperature to it, gained little, and concluded that nothing more can be done. You have 1,200 labelled answers.

# %%
labelled, new = problem_data("03.5")
labelled.head(3).round(3)

# %% [markdown]
# `new` holds 3,000 more, without their labels. **Return the best P(yes) that you can for each row of `new`, in its order.** The check has the labels, and marks your log loss.

# %% tags=["problem"]
my_p = ...

check("03.5", my_p)

# %% [markdown] tags=["hints"]
# 1. Look before you fit. Does every kind of question have the same fault? `plot_reliability` or a fitted $T$ for each will say.
# 2. One kind needs softening and another sharpening, so one $T$ cannot serve both.
# 3. Start from `my_p = new.p.copy()`. For each kind, fit on its rows of `labelled`, and overwrite its rows of `my_p`.

# %% tags=["solution"]
my_p, temperatures = new.p.copy(), {}
for kind, own in labelled.groupby("kind"):
    fitted = TemperatureScaling().fit(own.p, own.label)
    temperatures[kind] = fitted.temperature_
    is_kind = new.kind == kind
    my_p[is_kind] = fitted.predict(new.p[is_kind])

# %% tags=["claims"]
pooled = TemperatureScaling().fit(labelled.p, labelled.label).temperature_
assert temperatures["billing"] > 2 and temperatures["delivery"] < 0.6 and pooled > 1.2
assert 0.8 < temperatures["returns"] < 1.25
for kind, own in labelled.groupby("kind"):
    helped = log_loss(own.label, sigmoid(logit(own.p) / pooled)) < log_loss(own.label, own.p)
    assert helped == (kind == "billing")

# %% [markdown] tags=["reasoning"]
# Fitted apart, billing asks for $T$ = {=temperatures["billing"]:.2f} and delivery for {=temperatures["delivery"]:.2f}: one is overconfident and the other underconfident. Your colleague's single $T$ of {=pooled:.2f} was a compromise, which helped billing and harmed the rest. Returns, at {=temperatures["returns"]:.2f}, is near enough to 1 that leaving it alone passes too. With 400 labels of each kind, we can afford a temperature for each.

# %% tags=["alternative"]
by_kind = {k: best_on_grid(logit(g.p), g.label) for k, g in labelled.groupby("kind")}
my_p = list(sigmoid(logit(new.p) / new.kind.map(by_kind | {"returns": 1})))

# %% tags=["slip"]
my_p = TemperatureScaling().fit(labelled.p, labelled.label).predict(new.p)

# %% tags=["slip"]
my_p = sigmoid(logit(new.p) / np.where(new.kind == "billing", 3, 1))

# %% tags=["slip"]
my_p = new.p

# %% tags=["slip"]
my_p = new.kind.map(labelled.groupby("kind").label.mean())

# %% tags=["slip"]
from calib_helpers import IsotonicScaling

my_p = IsotonicScaling().fit(labelled.p, labelled.label).predict(new.p)

# %% [markdown]
# ## Summary
#
# - Temperature scaling is $\text{sigmoid}(z / T)$. Above 1 it softens, and below 1 it sharpens.
# - It never moves a probability across 0.5, so it changes neither an answer nor the accuracy.
# - Fit $T$ by minimising log loss on a few hundred labels. Judge it on others, with a paired bootstrap, whose interval misses about one time in twenty.
# - A $T$ near 1 means that one temperature for all those questions will not help. It does not mean that the model is calibrated.
#
# ## Which is true?
#
# **1.** A colleague reports that temperature scaling raised accuracy from 81% to 84%, with the answer taken to be yes above 0.5.
#
# - (a) That is plausible, since better probabilities give better answers.
# - (b) That is plausible only if $T$ was below 1.
# - (c) Something else changed too.
#
# <details><summary>Answer</summary>
#
# **(c).** No positive $T$ moves a probability across 0.5, so (a) is out. (b) confuses being surer with being right: a low $T$ makes the wrong answers surer too. Perhaps the two figures came from different questions.
#
# </details>
#
# **2.** You fit $T = 1.02$ on 5,000 labels.
#
# - (a) The model is calibrated.
# - (b) One temperature for all these questions will not help.
# - (c) More labels would find a better $T$.
#
# <details><summary>Answer</summary>
#
# **(b).** (a) may be so, but an offset can hide behind $T = 1$, and so can two kinds of question with opposite faults. Look at the diagram, and look by kind. (c) blames the data, and 5,000 labels pin one number down very well.
#
# </details>
#
# ## Going further
#
# ### Exercise 2
#
# flan-t5-base did badly in lesson 02. Here are its negation questions. What log loss can you honestly report for them after temperature scaling? Give three decimals.

# %% tags=["exercise"]
t5_dev = load_yes_no("flan-t5-base", "dev").query("kind == 'negation'")
t5_test = load_yes_no("flan-t5-base", "test").query("kind == 'negation'")
my_test_loss = ...

check("03.4", my_test_loss)

# %% tags=["solution"]
t5_scaling = TemperatureScaling().fit(t5_dev.p, t5_dev.label)
my_test_loss = log_loss(t5_test.label, t5_scaling.predict(t5_test.p))

# %% tags=["slip"]
t5_scaling = TemperatureScaling().fit(t5_test.p, t5_test.label)
my_test_loss = log_loss(t5_test.label, t5_scaling.predict(t5_test.p))

# %% [markdown]
# ### A model with nothing to say
#
# In lesson 02, the curve of smollm2-360m was flat. What temperature suits it?

# %%
flat = load_yes_no("smollm2-360m", "dev")
with print_warnings():
    flattening = TemperatureScaling().fit(flat.p, flat.label)
print(f"P(yes) now runs from {flattening.predict(flat.p).min():.3f}", end=" ")
print(f"to {flattening.predict(flat.p).max():.3f}")

# %% tags=["claims"]
assert flattening.temperature_ > 1000

# %% [markdown]
# The hotter the better, without end: the most honest thing this model can say is 0.5. Calibration can make a model truthful about what it knows, but cannot give it knowledge.
#
# ### How many labels?
#
# Labels cost money. Below, each dot is a $T$ fitted to a fresh **simulated** sample from a model whose true $T$ is 2. **How many labels do you need for nearly all the fits to land between 1.5 and 2.5?**
#
# (With very few labels, the model sometimes gets every one right, and then no $T$ is best. The package warns about that. We silence it in this experiment.)

# %%
import warnings


def fitted_temperatures(n):
    samples = (simulate_yes_no(n, stretch=2, random_state=seed) for seed in range(100))
    with warnings.catch_warnings(action="ignore"):
        return np.array([TemperatureScaling().fit(s.p, s.label).temperature_ for s in samples])


fits = {n: fitted_temperatures(n) for n in (25, 50, 100, 200, 400, 800)}


# %% tags=["drawing"] alt="A hundred fitted temperatures scattered around the true value of 2, with the band from 1.5 to 2.5 shaded."
def draw_fits(ax, n):
    ax.axvspan(1.5, 2.5, color=COLORS["reference"], alpha=0.2)
    ax.plot(fits[n].clip(max=5), range(1, 101), "o", color=COLORS["temperature"], clip_on=False)
    ax.set_title(f"Simulated: with {n} labels, {np.sum(abs(fits[n] - 2) < 0.5)} of 100 are close")
    ax.set(xlabel="Fitted temperature (5 means 5 or more)", ylabel="Sample")
    ax.set(xlim=(0, 5), ylim=(-2, 103))


explore(draw_fits, n=slider(fits, start=50, label="Labels"))

# %% tags=["claims"]
n_close = {n: np.sum(abs(found - 2) < 0.5) for n, found in fits.items()}
assert n_close[50] < 80 and n_close[400] >= 93

# %% [markdown]
# <details><summary>What you should find</summary>
#
# With 50 labels, {=n_close[50]:} fits in 100 are close. With 400, {=n_close[400]:} are. Hence a few hundred for each kind that gets a fit of its own. Under about a hundred, luck moves a kind's own $T$ so far that, as a rule of thumb, the pooled fit is the safer start.
#
# </details>
#
# ### More than two classes
#
# With many possible answers, temperature scaling divides all their logits by $T$ before the softmax. This is the form in which Guo and others made it famous. They found that modern neural networks were poorly calibrated, and that on most of their data sets this one number was the most useful repair they tried.
#
# We asked a larger model, SmolLM3, which of four countries a town is in. It answers with a letter, so each question has four logits.

# %%
from calib_helpers.datasets import load_options

FOUR = ["z_A", "z_B", "z_C", "z_D"]
dev_towns = load_options("dev").query("rotation == 0")  # each town in one order only
test_towns = load_options("test").query("rotation == 0")
print(dev_towns.question.iloc[0])
dev_towns[[*FOUR, "label"]].head(1).round(1)

# %% [markdown]
# The calibrator for this case takes the whole table of logits, and the number of each row's true column: 0 for A, up to 3 for D.

# %%
from scipy.special import softmax

from calib_helpers import SoftmaxTemperatureScaling

dev_truth, test_truth = dev_towns.label.map("ABCD".index), test_towns.label.map("ABCD".index)
town_T = SoftmaxTemperatureScaling().fit(dev_towns[FOUR], dev_truth).temperature_
for T in (1, town_T):
    p = softmax(test_towns[FOUR] / T, axis=1)
    right, sure = p.argmax(axis=1) == test_truth, p.max(axis=1)
    print(f"T = {T:.2f}: {right.mean():.1%} right, {sure.mean():.1%} sure")

# %% tags=["claims"]
too_sure = softmax(test_towns[FOUR], axis=1).max(axis=1).mean() - right.mean()
assert town_T > 1.3 and too_sure > 0.06 and abs(sure.mean() - right.mean()) < too_sure / 2

# %% [markdown]
# Textbook overconfidence, and a textbook cure: the accuracy is untouched, and the confidence comes down to meet it. With several options a model can also favour some of the letters, which [lesson 17](17_several_options.ipynb) finds and mends.
#
# ### Is this the temperature in my API?
#
# It is the same arithmetic, with another purpose. When a model *generates* text, it draws each token at random from softmax(token logits / $T$), and you set $T$ to taste, for tamer or more varied writing. Here we draw nothing. We fit $T$ to labels, so that the probabilities we *read* come true. Changing the sampling temperature does not calibrate a model. But if a server applies it before reporting probabilities, it does change what you read, so keep it the same when you fit and when you predict.
#
# Our models are tiny. [Lesson 15](15_large_models.ipynb) puts the same tools to work on the published answers of far larger ones.
#
# ## Read next
#
# - Pleiss, [a short post on calibrating neural networks](https://geoffpleiss.com/blog/nn_calibration.html). The idea in one page, by an author of the paper that made it famous.
# - Desai and Durrett (2020), ["Calibration of Pre-trained Transformers"](https://aclanthology.org/2020.emnlp-main.21). Temperature scaling on language models, for questions like those it was fitted on and for others.
#
# ## Sources
#
# - Guo, Pleiss, Sun and Weinberger (2017), "On Calibration of Modern Neural Networks".
# - The jev project's notes, "Temperature scaling for LLM probabilities" ([github.com/feder-cr/jev](https://github.com/feder-cr/jev)), for the grid of 76 values and the habits.
# - The towns are from GeoNames. The [data card](../calib_helpers/datasets/data/choices.md) has the prompt.
#
# Next: [04 · Platt scaling](04_platt.ipynb)
