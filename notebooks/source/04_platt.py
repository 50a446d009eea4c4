# %% [markdown]
# # 04 · Platt scaling
#
# flan-t5-base does not like saying yes. Here it is on an easy question.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import TemperatureScaling, paired_bootstrap
from calib_helpers import accuracy, log_loss, logit, sigmoid
from calib_helpers.datasets import MODELS, load_yes_no, simulate_yes_no
from calib_helpers.display import print_warnings, scorecard, show_question
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_curves, plot_reliability, use_style
from calib_helpers.widgets import explore, slider

use_style()
dev, test = load_yes_no("flan-t5-base", "dev"), load_yes_no("flan-t5-base", "test")
true_facts = dev.query("kind == 'fact' and label == 1").sort_values("p")
missed = true_facts.iloc[len(true_facts) // 2]  # the middle one, so a typical case
show_question(missed)

# %% tags=["claims"]
false_facts = dev.query("kind == 'fact' and label == 0")
assert missed.p < 0.5 and false_facts.p.max() < missed.p

# %% [markdown]
# Wrong, and the answer is right there in the text. But {=missed.p:.2f} is a *high* number for this model: it is higher than it gave to any fact question in dev whose true answer is no. On facts, the model can tell yes from no, and has merely drawn the line in the wrong place. It says yes to {=(dev.p > 0.5).mean():.0%} of all questions, when {=dev.label.mean():.0%} are yes. No temperature can move that line. We need a second knob.
#
# **You will learn to**
#
# - add an offset, and see answers cross 0.5;
# - compare that with isotonic regression, which can take any rising shape;
# - choose a repair, or none, from evidence.
#
# **Time:** {time}. **Needs:** lessons 01 to 03.
#
# ## A second knob
#
# **Platt scaling** multiplies the logit by a **slope** $a$, and adds an **offset** $b$:
#
# $$p_\text{new} = \text{sigmoid}(a z + b)$$
#
# (Statisticians know this as *logistic regression* on $z$, and call $b$ the *intercept* or *bias*.) You know the slope already: it is $1/T$. Temperature scaling is Platt scaling with $b$ held at 0. So let us leave $a$ at 1 and see what an offset of 1 does alone.

# %%
by_hand = pd.DataFrame({"p": [0.1, 0.3, 0.4, 0.5, 0.9]})
by_hand["z"] = logit(by_hand.p)
by_hand["z + 1"] = by_hand.z + 1
by_hand["new p"] = sigmoid(by_hand["z + 1"])
by_hand.round(2)

# %% [markdown]
# Every probability rose, on both sides of 0.5. The 0.3 and the 0.4 crossed over, so those two noes became yeses. Unlike a temperature, **an offset changes answers**, for better or worse. What it keeps is the order: the question with the highest P(yes) still has it.
#
# ### Exercise 1
#
# With $a = 2$ and $b = 1$, which *original* P(yes) ends up at exactly 0.5? That is where the line between no and yes now falls. Give two decimals.

# %% tags=["exercise"]
my_crossing = ...

check("04.1", my_crossing)

# %% tags=["solution"]
# The new logit, 2 * z + 1, is 0 when z = -0.5.
my_crossing = sigmoid(-1 / 2)

# %% tags=["slip"]
my_crossing = -1 / 2

# %% [markdown]
# ### Try it: two faults, two knobs
#
# This **simulated** model has both faults: we doubled its honest logits and then added 2. **Can you reach the diagonal with the slope alone? Which knob moves the accuracy?** Work out the setting that undoes the damage, and try it.


# %% tags=["drawing"] alt="A reliability diagram of a simulated model, flatter than the diagonal and mostly below it, with accuracy and log loss in its title."
def draw_platt(ax, a, b):
    planted = simulate_yes_no(3000, stretch=2, shift=2)
    y, p = planted.label, sigmoid(a * planted.z + b)
    title = f"Simulated: accuracy {accuracy(y, p):.3f}, log loss {log_loss(y, p):.3f}"
    plot_reliability(y, p, title=title, color=COLORS["Platt"], ax=ax)


explore(
    draw_platt,
    a=slider([0.25, 0.5, 1], start=1, label="Slope a"),
    b=slider([-2, -1, 0, 1], start=0, label="Offset b"),
)

# %% [markdown]
# <details><summary>What you should find</summary>
#
# While $b$ is 0, the slope swings the curve about but never moves the accuracy, and the middle of the curve stays too low. To undo "double, then add 2" you need $(z - 2) / 2$, which is $a = 0.5$ and $b = -1$.
#
# </details>
#
# We fit the two numbers as we fitted $T$, by minimising log loss. SciPy has a general downhill walker that will do, and we check it against the package's `PlattScaling`, which follows scikit-learn in calling the offset `intercept_`.

# %%
from scipy.optimize import minimize

from calib_helpers import PlattScaling

planted = simulate_yes_no(3000, stretch=2, shift=2)  # the slider's model; `shift` is its offset


def loss_at(knobs):
    a, b = knobs
    return log_loss(planted.label, sigmoid(a * planted.z + b))


walked = minimize(loss_at, x0=[0, 0]).x
packaged = PlattScaling().fit(planted.p, planted.label)
print(f"by hand: a = {walked[0]:.3f}, b = {walked[1]:.3f}")
print(f"package: a = {packaged.slope_:.3f}, b = {packaged.intercept_:.3f}")

# %% tags=["claims"]
assert np.allclose(walked, [packaged.slope_, packaged.intercept_], atol=1e-3)
assert np.allclose(walked, [0.5, -1], atol=0.1)

# %% [markdown]
# They agree, and are close to the 0.5 and −1 that undo what we planted.
#
# ## The real model
#
# Fit on dev, judge on test. We keep all five kinds together, and lessons 10 and 11 take them apart. First, guess: will $b$ be positive or negative?

# %%
temperature = TemperatureScaling().fit(dev.p, dev.label)
platt = PlattScaling().fit(dev.p, dev.label)
print(f"T = {temperature.temperature_:.2f}; a = {platt.slope_:.2f}, b = {platt.intercept_:.2f}")

# %% [markdown] tags=["reveal"]
# Positive. The offset is the cure and not the fault: a model that favours no needs its logits raised.

# %% [markdown]
# Watch those two numbers work, on the first thirty questions of the test.

# %% tags=["drawing"] alt="Thirty questions' logits at three stages. Nearly all start below 0. The slope spreads them out, and none crosses 0. The offset lifts them all alike, and many cross, most of them true yeses."
thirty = test.head(30)
fig, ax = plt.subplots(figsize=(8, 4.8))
ax.axhline(0, color=COLORS["reference"], linestyle="--", linewidth=1)
ax.text(2.08, 0.15, "answers yes", color=COLORS["reference"])
ax.text(2.08, -0.15, "answers no", color=COLORS["reference"], va="top")
for label, name, marker in ((1, "yes", "o-"), (0, "no", "s-")):
    z = thirty.z[thirty.label == label].to_numpy()
    stages = [z, platt.slope_ * z, platt.slope_ * z + platt.intercept_]
    lines = ax.plot(stages, marker, color=COLORS[name], linewidth=1, markersize=5)
    lines[0].set_label(f"truly {name}")
steps = ["raw", f"× the slope, {platt.slope_:.2f}", f"+ the offset, {platt.intercept_:.2f}"]
ax.set_xticks(range(3), steps)
ax.set(xlim=(-0.1, 2.5), ylabel="Logit")
ax.set_title("The slope spreads the logits, and the offset lifts some past 0")
ax.legend(loc="upper left")
plt.show()

# %% tags=["claims"]
lifted = thirty[(thirty.z < 0) & (platt.predict(thirty.p) > 0.5)]
assert len(lifted) >= 8 and 0.5 < lifted.label.mean() < 1 and (thirty.z < 0).mean() > 0.8

# %% [markdown]
# Most of those that cross are true yeses, but not all. Here is the whole test, where *raw* means unrepaired.

# %%
repaired = {"raw": test.p, "temperature": temperature.predict(test.p)}
repaired["Platt"] = platt.predict(test.p)
scores = scorecard(test.label, repaired)
scores

# %% tags=["claims"]
assert scores["noise floor"]["Platt"] < scores.ECE["Platt"] < 0.4 * scores.ECE["raw"]
assert platt.intercept_ > 1 and platt.slope_ > 1.2 and temperature.temperature_ > 1.5
assert scores.accuracy["Platt"] > scores.accuracy["raw"] + 0.05
assert scores["log loss"].is_monotonic_decreasing and platt.predict(missed.p) > 0.5

# %% [markdown]
# With Platt scaling, accuracy rises from {=scores.accuracy["raw"]:.3f} to {=scores.accuracy["Platt"]:.3f}. The question at the top of the lesson now gets {=platt.predict(missed.p):.2f}.
#
# Notice that the two fits disagree about what was wrong. A $T$ of {=temperature.temperature_:.2f} says "overconfident". A slope of {=platt.slope_:.2f}, which is a $T$ of {=1 / platt.slope_:.2f}, says "underconfident, once the offset is gone". The temperature could not move the model's many wrong noes, so it did the only thing it could, and softened everything.

# %% tags=["drawing"] alt="Three reliability diagrams. The raw curve lies above the diagonal, the temperature-scaled one crosses it steeply, and after Platt scaling the curve stays near it."
fig, axes = plt.subplots(1, 3, figsize=(12, 4.4))
for ax, (method, p) in zip(axes, repaired.items(), strict=True):
    plot_reliability(test.label, p, title=method, color=COLORS[method], ax=ax)
fig.suptitle("Only the offset brings flan-t5-base near the diagonal")
plt.show()

# %% [markdown]
# Platt's ECE of {=scores.ECE["Platt"]:.3f} is still above the noise floor of {=scores["noise floor"]["Platt"]:.3f}. Two numbers have removed most of the fault, and some remains.
#
# Changing answers is not free. Let us count who crossed.

# %%
crossed = test[(test.p <= 0.5) & (repaired["Platt"] > 0.5)]
print(f"{len(crossed)} noes became yeses: {crossed.label.sum()} rightly,", end=" ")
print(f"{(crossed.label == 0).sum()} wrongly")
trade = paired_bootstrap(
    test.label, test.p, repaired["Platt"], metric=accuracy, scenario=test.scenario
)
print("change in accuracy:", trade)

# %% tags=["claims"]
assert trade.low > 0.02

# %% [markdown]
# It spoiled {=(crossed.label == 0).sum():} right answers in order to mend {=crossed.label.sum():} wrong ones. For accuracy higher is better, so an interval above 0 says that the trade was a good one.
#
# ## Any rising shape: isotonic regression
#
# Platt scaling assumes that the fault is a straight line in logits. **Isotonic regression** assumes only that a higher P(yes) never means a lower chance of yes. Sort the questions by P(yes), and start with each label as its own estimate. Wherever the estimates step *down*, merge those neighbours and give them their average. Repeat until nothing steps down.
#
# | P(yes) | 0.1 | 0.2 | 0.3 | 0.4 | 0.5 | 0.6 |
# |---|---|---|---|---|---|---|
# | Label | 0 | **1** | **0** | 0 | 1 | 1 |
# | Merge 1, 0 | 0 | **1/2** | **1/2** | **0** | 1 | 1 |
# | Still steps down, so merge again | 0 | 1/3 | 1/3 | 1/3 | 1 | 1 |

# %%
from calib_helpers import IsotonicScaling

six_p = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
print(IsotonicScaling().fit(six_p, [0, 1, 0, 0, 1, 1]).predict(six_p).round(3))

isotonic = IsotonicScaling().fit(dev.p, dev.label)  # and one for the real model
fitted = {"temperature": temperature, "Platt": platt, "isotonic": isotonic}

# %% [markdown]
# The result is a staircase. Only its ends differ from our table: six labels cannot prove a certainty, so with $n$ labels the package stays $1/(n + 2)$ away from 0 and 1. (A new P(yes) between two steps is put on a ramp from one to the other.) Here are all three repairs of the real model, drawn as what they do to a probability.

# %% tags=["drawing"] alt="Calibrated against raw P(yes). Temperature passes through the centre; Platt is a smooth curve well above it; isotonic is a staircase that follows Platt."
raw_p = np.linspace(0.005, 0.8, 400)
maps = {"raw": raw_p} | {name: repair.predict(raw_p) for name, repair in fitted.items()}
plot_curves(raw_p, maps, xlabel="P(yes) the model gave", ylabel="P(yes) after the repair")
plt.title("The staircase roughly follows Platt's curve")
plt.show()

# %% [markdown]
# ### The price of freedom
#
# Let us make the tempting mistake, and score the staircase on dev, the questions that it was fitted to. The honest scores, on test, are underneath.


# %%
def both_on(data):
    return scorecard(
        data.label, {name: fitted[name].predict(data.p) for name in ("Platt", "isotonic")}
    )


own_and_new = pd.concat({"dev": both_on(dev), "test": both_on(test)})
own_and_new

# %% tags=["claims"]
assert own_and_new.ECE["dev", "isotonic"] == 0
lead = own_and_new["log loss"].xs("Platt", level=1) - own_and_new["log loss"].xs(
    "isotonic", level=1
)
assert 0 < lead["test"] < 0.7 * lead["dev"]

# %% [markdown]
# On dev, an ECE of 0.000, far below what luck allows even a perfect model. That should alarm you. Each step *is* the share of yeses among its own questions, so it cannot miss. It has memorised their luck along with their lesson, which is called **overfitting**. On test its perfect ECE is gone, and its lead over Platt in log loss shrinks from {=lead["dev"]:.3f} to {=lead["test"]:.3f}. The fewer the labels, the worse that gets.
#
# ## Choosing from evidence
#
# We have four candidates, from simplest to freest: raw, temperature, Platt, isotonic. If we tried them all on the test set and reported the winner, the winner's score would include its good luck. (We have just looked at test many times, to see how the methods behave. A real choice must not lean on those looks.) So we choose on dev, by **cross-validation**. Cut dev into five parts, or *folds*, keeping each scenario whole. Fit on four parts and apply the fit to the fifth, five times over. Every question then has a prediction from a fit that never saw it.

# %%
from sklearn.model_selection import GroupKFold


def cross_validated(calibrator, data):
    p = np.empty(len(data))
    # Five times over, `split` gives the row numbers of four folds, and those of the fifth.
    for fit_rows, held_rows in GroupKFold(5).split(data, groups=data.scenario):
        fit_on, held = data.iloc[fit_rows], data.iloc[held_rows]
        fresh = calibrator()  # `calibrator` is a class, such as PlattScaling
        p[held_rows] = fresh.fit(fit_on.p, fit_on.label).predict(held.p)
    return p


# %% [markdown]
# The lowest loss is often lowest by a hair, and by luck. So we use a cautious rule: start with raw, and **move to a freer method only if it beats the one in hand, with a whole interval below 0.**


# %%
METHODS = {"temperature": TemperatureScaling, "Platt": PlattScaling, "isotonic": IsotonicScaling}


def choose(data):
    best, best_p = "raw", data.p
    for name, calibrator in METHODS.items():
        p = cross_validated(calibrator, data)
        change = paired_bootstrap(data.label, best_p, p, metric=log_loss, scenario=data.scenario)
        print(f"  {name:11} against {best:11} {change}")
        if change.high < 0:
            best, best_p = name, p
    return best


# %% [markdown]
# Here is its verdict on each of our three models.

# %%
choices = {}
with print_warnings():
    for model in MODELS:
        print(model)
        choices[model] = choose(load_yes_no(model, "dev"))
        print(f"  choose: {choices[model]}\n")

# %% tags=["claims"]
assert list(choices.values()) == ["Platt", "temperature", "Platt"]
forgone = paired_bootstrap(
    test.label, repaired["Platt"], isotonic.predict(test.p), metric=log_loss, scenario=test.scenario
)
assert forgone.high < 0

# %% [markdown]
# The two models with an offset get Platt. Caution has a price: for flan-t5-base, the staircase's lead on test is more than luck, with an interval of {=-forgone.high:.3f} to {=-forgone.low:.3f}. Dev gave no sign of it, so the rule missed a small gain. For smollm2-1.7b a temperature was no help, and Platt was still worth trying.
#
# The warning comes from smollm2-360m, the model with almost no signal. For it, a huge temperature that turns everything into 0.5 is as good as anything. The rule does not promise that the repaired model is any use.
#
# ### Exercise 2
#
# Now that dev has chosen Platt for smollm2-1.7b, judge it once on test. By how much does its *accuracy* change? Give after minus before, to three decimals. Could it be luck?

# %% tags=["exercise"]
big_dev, big_test = load_yes_no("smollm2-1.7b", "dev"), load_yes_no("smollm2-1.7b", "test")
my_gain = ...

check("04.3", my_gain)

# %% tags=["solution"]
after = PlattScaling().fit(big_dev.p, big_dev.label).predict(big_test.p)
# It could be luck: paired_bootstrap's interval for this change reaches well below 0.
my_gain = accuracy(big_test.label, after) - accuracy(big_test.label, big_test.p)

# %% tags=["claims"]
small_gain = paired_bootstrap(
    big_test.label, big_test.p, after, metric=accuracy, scenario=big_test.scenario
)
assert small_gain.low < -small_gain.estimate < 0

# %% tags=["slip"]
after = PlattScaling().fit(big_dev.p, big_dev.label).predict(big_dev.p)
my_gain = accuracy(big_dev.label, after) - accuracy(big_dev.label, big_dev.p)

# %% [markdown]
# ## Problem: a repair service
#
# You run a service that repairs other people's probabilities, with nobody watching. Each customer sends a table `labelled` and the probabilities `new_p` that they want repaired. Some have a hundred labels and some have thousands, and a customer of any size may have any fault. Here are two **simulated** customers to practise on.

# %%
small_customer, large_customer = problem_data("04.4")
print(len(small_customer), "and", len(large_customer), "rows of", list(small_customer))

# %% [markdown]
# **Write a function that returns the repaired `new_p`, and serves every customer well.** The check calls it for eight others, and marks its log loss on labels that it never sees.


# %% tags=["problem"]
def my_repair(labelled, new_p):
    return ...


check("04.4", my_repair)

# %% [markdown] tags=["hints"]
# 1. Draw each practice customer's reliability diagram. Would one method suit both?
# 2. Nobody will look at a diagram once the service is running. Your function has to choose for itself, from `labelled` alone.
# 3. `METHODS` holds the candidates, and `cross_validated(calibrator, labelled)` gives predictions that you can score fairly. Fit the winner on all of `labelled`.


# %% tags=["solution"]
def my_repair(labelled, new_p):
    losses = {}
    for calibrator in METHODS.values():
        losses[calibrator] = log_loss(labelled.label, cross_validated(calibrator, labelled))
    best = min(losses, key=losses.get)
    return best().fit(labelled.p, labelled.label).predict(new_p)


# %% tags=["claims"]
import warnings

for customer, suited in ((small_customer, PlattScaling), (large_customer, IsotonicScaling)):
    with warnings.catch_warnings(action="ignore"):
        assert np.allclose(
            my_repair(customer, raw_p), suited().fit(customer.p, customer.label).predict(raw_p)
        )

from calib_helpers.exercises import EXERCISES


def cautious_repair(labelled, new_p):
    chosen = METHODS.get(choose(labelled))
    return chosen().fit(labelled.p, labelled.label).predict(new_p) if chosen else new_p


assert EXERCISES["04.4"].mark(cautious_repair).startswith("Right")

# %% [markdown] tags=["reasoning"]
# No one method will do. The small customer has an offset, which a temperature cannot move, and too few labels for a staircase. The large customer's fault is bent, so Platt's straight line leaves much of it behind, and there are labels enough for isotonic regression to follow the bend.
#
# So let cross-validation choose for each customer, and then refit the winner on all their labels. Scoring the methods on the rows that they were fitted to would pick the staircase every time. The cautious `choose` passes too. Counting the labels does not: where the fault is straight, Platt beats the staircase even with a thousand.


# %% tags=["alternative"]
def my_repair(labelled, new_p):
    staircase, line = (cross_validated(c, labelled) for c in (IsotonicScaling, PlattScaling))
    is_bent = log_loss(labelled.label, staircase) < log_loss(labelled.label, line) - 0.01
    calibrator = IsotonicScaling() if is_bent else PlattScaling(smoothing=True)
    return list(calibrator.fit(labelled.p, labelled.label).predict(new_p))


# %% tags=["slip"]
def my_repair(labelled, new_p):
    calibrator = IsotonicScaling if len(labelled) >= 500 else PlattScaling
    return calibrator().fit(labelled.p, labelled.label).predict(new_p)


# %% tags=["slip"]
def my_repair(labelled, new_p):
    fits = [c().fit(labelled.p, labelled.label) for c in (PlattScaling, IsotonicScaling)]
    return np.mean([fit.predict(new_p) for fit in fits], axis=0)


# %% tags=["slip"]
def my_repair(labelled, new_p):
    return PlattScaling().fit(labelled.p, labelled.label).predict(new_p)


# %% tags=["slip"]
def my_repair(labelled, new_p):
    fits = [calibrator().fit(labelled.p, labelled.label) for calibrator in METHODS.values()]
    best = min(fits, key=lambda fit: log_loss(labelled.label, fit.predict(labelled.p)))
    return best.predict(new_p)


# %% tags=["slip"]
def my_repair(labelled, new_p):
    return new_p


# %% tags=["slip"]
def my_repair(labelled, new_p):
    return TemperatureScaling().fit(labelled.p, labelled.label).predict(new_p)


# %% tags=["slip"]
def my_repair(labelled, new_p):
    return IsotonicScaling().fit(labelled.p, labelled.label).predict(new_p)


# %% [markdown]
# ## Summary
#
# | Method | Fits | Mends | Can change answers | Labels it needs |
# |---|---|---|---|---|
# | raw | nothing | nothing | no | none |
# | temperature | $T$ | over- or underconfidence | no | a few hundred |
# | Platt | $a$ and $b$ | those, and an offset | yes | a few hundred |
# | isotonic | a staircase | any fault that keeps the order | yes | five hundred or more |
#
# Choose by cross-validation on dev, prefer the simpler method unless the interval says otherwise, and judge your choice once on test.
#
# ## Which is true?
#
# **1.** You fit a temperature and a Platt scaling on the same labels.
#
# - (a) Platt's log loss is at least as low on those labels.
# - (b) Platt's log loss is at least as low on new questions.
# - (c) Platt's accuracy is at least as high on new questions.
#
# <details><summary>Answer</summary>
#
# **(a).** Platt could always set $b = 0$ and match the temperature. But if the model has no real offset, $b$ only fits luck and tends to make new questions slightly worse, so (b) fails. So does (c): an offset spoils some answers while it mends others, and it is fitted to log loss, not to accuracy.
#
# </details>
#
# **2.** An arithmetic question, truly no, gets P(yes) = 0.8. A fact question, truly yes, gets 0.7. Which repair could swap their order, and leave the other questions in theirs?
#
# - (a) Platt, with a large enough offset.
# - (b) Isotonic regression, since it is the freest.
# - (c) Neither.
#
# <details><summary>Answer</summary>
#
# **(c).** Both see only P(yes), and both keep it in order. (The staircase could at most tie them, and Platt with a negative slope would reverse *every* pair.) To treat these two differently, a repair has to know what kind of question it is looking at.
#
# </details>
#
# ## Going further
#
# ### How many labels does each method need?
#
# Below is a *learning curve*: we fit each method on 20 random subsets of dev of each size, and judge on test. Small subsets set off the package's warnings, which we silence here.

# %%
import warnings


def loss_with(calibrator, n, seed):
    few = dev[["p", "label"]].sample(n, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        return log_loss(test.label, calibrator().fit(few.p, few.label).predict(test.p))


budgets = [30, 60, 125, 250, 500, 1000]
learning = {
    name: [np.mean([loss_with(calibrator, n, seed) for seed in range(20)]) for n in budgets]
    for name, calibrator in METHODS.items()
}

# %% tags=["drawing"] alt="Test log loss against the number of labels. Isotonic is worse than Platt with few labels, and catches up by 500. Temperature is worse than both throughout."
plot_curves(budgets, learning, xlabel="Labels used to fit", ylabel="Mean log loss on test")
plt.title("Isotonic regression needs many more labels than Platt")
plt.show()

# %% tags=["claims"]
gaps = np.subtract(learning["isotonic"], learning["Platt"])
assert (gaps[:4] > 0).all() and abs(gaps[4]) < 0.005 and gaps[5] < 0
assert learning["Platt"][1] < learning["isotonic"][2]

# %% [markdown]
# Platt scaling does better with 60 labels, at {=learning["Platt"][1]:.3f}, than the staircase with 125, at {=learning["isotonic"][2]:.3f}. The staircase catches up by 500, and is a little ahead with all of dev. If this model's fault has a bend, it takes many labels to follow it.
#
# ### The same in scikit-learn
#
# At work you are likely to meet these methods as scikit-learn's `CalibratedClassifierCV`. It repairs a *classifier*, where we have only a column of logits. So we write a classifier whose `decision_function` hands back whatever logits it is given. (Given only probabilities, scikit-learn would fit Platt's line to those, where 0.99 and 0.999 are nearly the same number.)

# %%
from sklearn.base import BaseEstimator, ClassifierMixin


class RecordedModel(ClassifierMixin, BaseEstimator):
    def fit(self, z, y):
        self.classes_ = np.array([0, 1])
        return self

    def decision_function(self, z):
        return np.ravel(z)

    def predict(self, z):
        return (np.ravel(z) > 0).astype(int)


# %% [markdown]
# `FrozenEstimator` says that the model is finished, so that all of dev goes to the calibrator. scikit-learn calls Platt scaling `"sigmoid"`, and always softens the labels a little, as the next section explains; `smoothing=True` makes ours do the same.

# %%
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.frozen import FrozenEstimator

frozen = FrozenEstimator(RecordedModel().fit(dev[["z"]], dev.label))
smooth_platt = PlattScaling(smoothing=True).fit(dev.p, dev.label)
for their_name, our_fit in dict(
    temperature=temperature, sigmoid=smooth_platt, isotonic=isotonic
).items():
    their_fit = CalibratedClassifierCV(frozen, method=their_name).fit(dev[["z"]], dev.label)
    their_p, our_p = their_fit.predict_proba(test[["z"]])[:, 1], our_fit.predict(test.p)
    print(f"{their_name:11} log loss: theirs {log_loss(test.label, their_p):.4f},", end=" ")
    print(f"ours {log_loss(test.label, our_p):.4f}; largest gap {abs(their_p - our_p).max():.3f}")

# %% tags=["claims"]
for method, fit in dict(temperature=temperature, sigmoid=smooth_platt, isotonic=isotonic).items():
    twin = CalibratedClassifierCV(frozen, method=method).fit(dev[["z"]], dev.label)
    assert abs(twin.predict_proba(test[["z"]])[:, 1] - fit.predict(test.p)).max() < 1.1e-3

# %% [markdown]
# The same probabilities, question by question, except that scikit-learn's staircase may end at exactly 0 and 1. Log loss is merciless to a certainty that turns out wrong, which is why that small gap shows in the score.
#
# (Our own calibrators take logits too, if you say so: `PlattScaling(scale="logit")`.)
#
# scikit-learn's `calibration_curve` gives the points of a reliability diagram, and our `reliability_curve` gives those with their counts and intervals.

# %%
from calib_helpers import reliability_curve

their_share, their_mean = calibration_curve(test.label, repaired["Platt"], n_bins=5)
our_curve = reliability_curve(test.label, repaired["Platt"], n_bins=5)
print("mean P(yes):  theirs", their_mean.round(3), "ours", our_curve.mean_prob.round(3))
print("share of yes: theirs", their_share.round(3), "ours", our_curve.yes_rate.round(3))

# %% tags=["claims"]
assert np.allclose(our_curve.mean_prob, their_mean) and np.allclose(our_curve.yes_rate, their_share)

# %% [markdown]
# The same again. What you have learned does not depend on this course's package.
#
# ### When the labels are too tidy
#
# Suppose some threshold splits your few labels perfectly, with all the yeses above it. Such data are called **separable**. A steeper slope then always lowers the loss, and the fit heads for certainty on the strength of a handful of examples.
#
# Platt's own remedy was to distrust the labels a little. With $N_+$ yeses and $N_-$ noes, he fitted to **smoothed targets**: $(N_+ + 1) / (N_+ + 2)$ in place of each 1, and $1 / (N_- + 2)$ in place of each 0.

# %%
tidy_p, tidy_labels = [0.8] * 5 + [0.2] * 5, [1] * 5 + [0] * 5
smoothed = PlattScaling(smoothing=True).fit(tidy_p, tidy_labels)
print(f"0.8 becomes {smoothed.predict(0.8):.3f}, and 6/7 is {6 / 7:.3f}")

# %% [markdown]
# Five yeses out of five earn 6/7, not 1. With hundreds of labels, smoothing changes almost nothing. The package leaves it off unless you ask, or unless the data are separable, when it warns you and smooths.
#
# ### Where the staircase wins
#
# Give a **simulated** model a fault that is not a straight line: its noes are overconfident, and its yeses are underconfident. Give it plenty of labels, too.

# %%
bent = simulate_yes_no(3000).assign(scenario=range(3000))
bent["p"] = sigmoid(np.where(bent.true_z < 0, 4 * bent.true_z, 0.3 * bent.true_z))
bent_choice = choose(bent)
print(f"  choose: {bent_choice}")

# %% tags=["claims"]
assert bent_choice == "isotonic"

# %% [markdown]
# The same rule now picks isotonic regression. It has no favourite; it asks each method to pay its way.
#
# ## Read next
#
# - scikit-learn's guide, ["Probability calibration"](https://scikit-learn.org/stable/modules/calibration.html). The shapes that other kinds of classifier draw, and how it repairs more than two classes.
# - Flach and Perello Nieto, ["Classifier Calibration"](https://tailor-uob.github.io/training-material/cha_wahcc/slides-cla-cal.html). Slides that tell the same story again, starting from weather forecasts.
#
# ## Sources
#
# - Platt (1999), "Probabilistic Outputs for Support Vector Machines and Comparisons to Regularized Likelihood Methods".
# - Zadrozny and Elkan (2002), "Transforming Classifier Scores into Accurate Multiclass Probability Estimates", for isotonic regression as a calibrator.
# - Niculescu-Mizil and Caruana (2005), "Predicting Good Probabilities with Supervised Learning", who drew learning curves for the two methods.
#
# Next: [05 · Probabilities you act on](05_decisions.ipynb)
