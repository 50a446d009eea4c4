# %% [markdown]
# # 04 · Platt scaling
#
# flan-t5-base does not like saying yes. Here it is on an easy question.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import TemperatureScaling, log_loss, logit, paired_bootstrap, sigmoid
from calib_helpers.datasets import MODELS, load_yes_no, simulate_yes_no
from calib_helpers.display import print_warnings, scorecard, show_question
from calib_helpers.exercises import check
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
# Wrong, and the answer is right there in the text. But {=missed.p:.2f} is a *high* number for this model: it is higher than it gave to any fact question whose true answer is no. On facts, the model can tell yes from no, and has merely drawn the line in the wrong place. It says yes to {=(dev.p > 0.5).mean():.0%} of all questions, when {=dev.label.mean():.0%} are yes. No temperature can move that line. We need a second knob.
#
# **You will learn to**
#
# - add an offset, and see answers cross 0.5;
# - compare that with isotonic regression, which can take any rising shape;
# - choose among no repair, temperature, Platt and isotonic, from evidence.
#
# **Time:** 30 minutes, and 10 more for "Going further". **Needs:** lessons 01 to 03.
#
# ## A second knob
#
# **Platt scaling** multiplies the logit by a **slope** $a$, and adds an **offset** $b$:
#
# $$p_\text{new} = \text{sigmoid}(a z + b)$$
#
# You know the slope already: it is $1/T$. Temperature scaling is Platt scaling with $b$ held at 0. So let us leave $a$ at 1 and see what an offset of 1 does alone.

# %%
by_hand = pd.DataFrame({"p": [0.1, 0.3, 0.4, 0.5, 0.9]})
by_hand["z"] = logit(by_hand.p)
by_hand["z + 1"] = by_hand.z + 1
by_hand["new p"] = sigmoid(by_hand["z + 1"])
by_hand.round(2)

# %% [markdown]
# Every probability rose, on both sides of 0.5. The 0.3 and the 0.4 crossed over, so those two noes became yeses. Unlike a temperature, **an offset changes answers**, for better or worse. What it keeps is the order: the question that scored highest still does.
#
# ### Exercise 1
#
# With $a = 2$ and $b = 1$, which *original* P(yes) ends up at exactly 0.5? That is where the line between no and yes now falls.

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

# %% alt="A reliability diagram of a simulated model, flatter than the diagonal and mostly below it, with accuracy and log loss in its title."
from calib_helpers import accuracy

planted = simulate_yes_no(3000, stretch=2, shift=2)


def draw_platt(ax, a, b):
    y, p = planted.label, sigmoid(a * planted.z + b)
    title = f"Simulated: accuracy {accuracy(y, p):.3f}, log loss {log_loss(y, p):.3f}"
    plot_reliability(y, p, title=title, color=COLORS["Platt"], ax=ax)


explore(
    draw_platt,
    a=slider(np.arange(0.1, 2.01, 0.1), start=1, label="Slope a"),
    b=slider(np.arange(-3, 3.01, 0.25), start=0, label="Offset b"),
)

# %% [markdown]
# <details><summary>What you should find</summary>
#
# While $b$ is 0, the slope swings the curve about but never moves the accuracy, and the middle of the curve stays too low. To undo "double, then add 2" you need $(z - 2) / 2$, which is $a = 0.5$ and $b = -1$.
#
# </details>
#
# We fit the two numbers as we fitted $T$, by minimising log loss. SciPy has a general downhill walker that will do.

# %%
from scipy.optimize import minimize


def loss_at(knobs):
    a, b = knobs
    return log_loss(planted.label, sigmoid(a * planted.z + b))


walked = minimize(loss_at, x0=[0, 0]).x
print(f"a = {walked[0]:.3f}, b = {walked[1]:.3f}")

# %% [markdown]
# That is close to the 0.5 and −1 that undo what we planted. The package gets the same, and calls the offset `intercept_`, as scikit-learn does.

# %%
from calib_helpers import PlattScaling

packaged = PlattScaling().fit(planted.p, planted.label)
print(f"a = {packaged.slope_:.3f}, b = {packaged.intercept_:.3f}")

# %% tags=["claims"]
assert np.allclose(walked, [packaged.slope_, packaged.intercept_], atol=1e-3)
assert np.allclose(walked, [0.5, -1], atol=0.1)

# %% [markdown]
# ## The real model
#
# Fit on dev, judge on test. We pool all five kinds for now, and lessons 10 and 11 take them apart. Guess the sign of $b$ first.

# %%
temperature = TemperatureScaling().fit(dev.p, dev.label)
platt = PlattScaling().fit(dev.p, dev.label)
print(f"T = {temperature.temperature_:.2f}; a = {platt.slope_:.2f}, b = {platt.intercept_:.2f}")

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
# The offset is positive, toward yes, and accuracy rises from {=scores.accuracy["raw"]:.3f} to {=scores.accuracy["Platt"]:.3f}. The question at the top of the lesson now gets {=platt.predict(missed.p):.2f}.
#
# Notice that the two fits disagree about what was wrong. A $T$ of {=temperature.temperature_:.2f} says "overconfident". A slope of {=platt.slope_:.2f}, which is a $T$ of {=1 / platt.slope_:.2f}, says "underconfident, once the offset is gone". The temperature could not move the model's many wrong noes, so it did the only thing it could, and softened everything.

# %% alt="Three reliability diagrams. The raw curve lies above the diagonal, the temperature-scaled one crosses it steeply, and after Platt scaling the curve stays near it."
figure, axes = plt.subplots(1, 3, figsize=(12, 4.4))
for panel, (method, method_p) in zip(axes, repaired.items(), strict=True):
    plot_reliability(test.label, method_p, title=method, color=COLORS[method], ax=panel)
figure.suptitle("Only the offset brings flan-t5-base near the diagonal")
plt.show()

# %% [markdown]
# Near it, and not quite on it: an ECE of {=scores.ECE["Platt"]:.3f} is still above the noise floor of {=scores["noise floor"]["Platt"]:.3f}. Two numbers have removed most of the fault, and some remains.
#
# Changing answers is not free. Let us see who crossed.

# %%
crossed = test[(test.p <= 0.5) & (repaired["Platt"] > 0.5)]
print(f"{len(crossed)} noes became yeses: {crossed.label.sum()} rightly,", end=" ")
print(f"{(crossed.label == 0).sum()} wrongly")
paired_bootstrap(test.label, test.p, repaired["Platt"], metric=accuracy, scenario=test.scenario)

# %% tags=["claims"]
assert paired_bootstrap(test.label, test.p, repaired["Platt"], metric=accuracy).low > 0.02

# %% [markdown]
# It spoiled {=(crossed.label == 0).sum():} right answers in order to mend {=crossed.label.sum():} wrong ones. For accuracy higher is better, so an interval above 0 says that the trade was a good one.
#
# ## Any rising shape: isotonic regression
#
# Platt scaling assumes that the fault is a straight line in logits. **Isotonic regression** assumes only that a higher score never means a lower chance of yes. Sort the questions by score, and start with each label as its own estimate. Wherever the estimates step *down*, pool those neighbours and give them their average. Repeat until nothing steps down.
#
# | Score | 0.1 | 0.2 | 0.3 | 0.4 | 0.5 | 0.6 |
# |---|---|---|---|---|---|---|
# | Label | 0 | **1** | **0** | 0 | 1 | 1 |
# | Pool 1, 0 | 0 | **1/2** | **1/2** | **0** | 1 | 1 |
# | Still steps down, so pool again | 0 | 1/3 | 1/3 | 1/3 | 1 | 1 |

# %%
from calib_helpers import IsotonicScaling

six_scores = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
print(IsotonicScaling().fit(six_scores, [0, 1, 0, 0, 1, 1]).predict(six_scores).round(2))

# %% [markdown]
# The result is a staircase. Here are all three repairs of the real model, drawn as what they do to a probability.

# %% alt="Calibrated against raw P(yes). Temperature passes through the centre; Platt is a smooth curve well above it; isotonic is a staircase that follows Platt."
isotonic = IsotonicScaling().fit(dev.p, dev.label)
raw_p = np.linspace(0.005, 0.8, 400)
fitted = {"temperature": temperature, "Platt": platt, "isotonic": isotonic}
maps = {"raw": raw_p} | {name: repair.predict(raw_p) for name, repair in fitted.items()}
plot_curves(raw_p, maps, xlabel="P(yes) the model gave", ylabel="P(yes) after the repair")
plt.title("The staircase roughly follows Platt's curve")
plt.show()

# %% [markdown]
# ### Exercise 2
#
# Run isotonic regression by hand. Sorted by score, five questions have the labels 0, 1, 1, 0, 1. Give the five estimates as a list.

# %% tags=["exercise"]
my_steps = ...

check("04.2", my_steps)

# %% tags=["solution"]
# Pooling the 1, 0 gives 1/2, which is below the 1 before it. So that 1 joins the pool too.
my_steps = [0, 2 / 3, 2 / 3, 2 / 3, 1]

# %% tags=["slip"]
my_steps = [0, 1, 0.5, 0.5, 1]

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
assert 0 < lead["test"] < 0.6 * lead["dev"]

# %% [markdown]
# On dev, an ECE of exactly 0, far below what luck allows even a perfect model. That should alarm you. Each step *is* the share of yeses among its own questions, so it cannot miss. It has memorised their luck along with their lesson, which is called **overfitting**. On test its perfect ECE is gone, and its lead over Platt in log loss shrinks from {=lead["dev"]:.3f} to {=lead["test"]:.3f}.
#
# The fewer the labels, the worse that gets. Below, we fit each method on 20 random subsets of dev of each size, and judge on test. Small subsets set off the package's warnings, which we silence here.

# %% alt="Test log loss against the number of labels. Isotonic is far worse than the others with few labels and catches up with Platt by 1,000."
import warnings

METHODS = {"temperature": TemperatureScaling, "Platt": PlattScaling, "isotonic": IsotonicScaling}


def loss_with(calibrator, n, seed):
    few = dev[["p", "label"]].sample(n, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        return log_loss(test.label, calibrator().fit(few.p, few.label).predict(test.p))


budgets = [30, 60, 125, 250, 500, 1000]
learning = {
    name: [np.mean([loss_with(calibrator, n, seed) for seed in range(20)]) for n in budgets]
    for name, calibrator in METHODS.items()
}
plot_curves(budgets, learning, xlabel="Labels used to fit", ylabel="Mean log loss on test")
plt.title("Isotonic regression needs many more labels than Platt")
plt.show()

# %% tags=["claims"]
assert learning["isotonic"][0] > log_loss(test.label, test.p) + 0.2
assert learning["Platt"][1] < learning["isotonic"][2]
assert 0 < learning["Platt"][-1] - learning["isotonic"][-1] < 0.03
assert learning["isotonic"][-2] > learning["Platt"][-2]

# %% [markdown]
# With 30 labels the staircase scores {=learning["isotonic"][0]:.2f}, far worse than the {=log_loss(test.label, test.p):.2f} of no repair at all. Its end steps are usually exactly 0 and 1, as in our table, and log loss is merciless to a certainty that turns out wrong. Only with all 1,000 labels does it edge past Platt.
#
# ## Choosing from evidence
#
# We have four candidates, from simplest to freest: no repair, temperature, Platt, isotonic. If we tried them all on the test set and reported the winner, the winner's score would include its good luck. So we choose on dev, by **cross-validation**. Cut dev into five parts, keeping each scenario whole. Fit on four parts and predict the fifth, five times over. Every question then has a prediction from a fit that never saw it.

# %%
from sklearn.model_selection import GroupKFold


def cross_validated(calibrator, data):
    p = np.empty(len(data))
    for fit_rows, held_rows in GroupKFold(5).split(data, groups=data.scenario):
        fit_on = data.iloc[fit_rows]
        p[held_rows] = calibrator().fit(fit_on.p, fit_on.label).predict(data.p.iloc[held_rows])
    return p


# %% [markdown]
# The lowest loss is often lowest by a hair, and by luck. So we use a cautious rule: start with no repair, and **move to a freer method only if it beats the one in hand, with a whole interval below 0.**


# %%
def choose(data):
    best, best_p = "no repair", data.p
    for name, calibrator in METHODS.items():
        p = cross_validated(calibrator, data)
        change = paired_bootstrap(data.label, best_p, p, metric=log_loss, scenario=data.scenario)
        print(f"  {name:11} against {best:11} {change}")
        if change.high < 0:
            best, best_p = name, p
    return best


# %%
choices = {}
with print_warnings():
    for model in MODELS:
        print(model)
        choices[model] = choose(load_yes_no(model, "dev"))
        print(f"  choose: {choices[model]}\n")

# %% tags=["claims"]
assert list(choices.values()) == ["Platt", "temperature", "Platt"]

# %% [markdown]
# The two models with an offset get Platt, and the staircase earns its freedom on neither. (We saw it slightly ahead on test for flan-t5-base, but dev gives no sign of that, and a choice must be made without peeking.) Notice that for smollm2-1.7b, a temperature was no help, and Platt was still worth trying.
#
# The warning comes from smollm2-360m, the model with almost no signal. For it, a huge temperature that turns everything into 0.5 is as good as anything. The rule picks the simplest repair that is not clearly beaten; it does not promise that the repaired model is any use.
#
# ### Exercise 3
#
# Now that dev has chosen Platt for smollm2-1.7b, judge it once on test. By how much does its *accuracy* change? Give after minus before.

# %% tags=["exercise"]
big_dev, big_test = load_yes_no("smollm2-1.7b", "dev"), load_yes_no("smollm2-1.7b", "test")
my_gain = ...

check("04.3", my_gain)

# %% tags=["solution"]
after = PlattScaling().fit(big_dev.p, big_dev.label).predict(big_test.p)
my_gain = accuracy(big_test.label, after) - accuracy(big_test.label, big_test.p)

# %% tags=["slip"]
after = PlattScaling().fit(big_dev.p, big_dev.label).predict(big_dev.p)
my_gain = accuracy(big_dev.label, after) - accuracy(big_dev.label, big_dev.p)

# %% [markdown]
# ## Summary
#
# | Method | Fits | Mends | Can change answers | Labels it needs |
# |---|---|---|---|---|
# | no repair | nothing | nothing | no | none |
# | temperature | $T$ | over- or underconfidence | no | dozens for a large fault, a few hundred to pin it down |
# | Platt | $a$ and $b$ | those, and an offset | yes | about the same |
# | isotonic | a staircase | any fault that keeps the order | yes | a thousand or more |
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
# **(a).** Platt could always set $b = 0$ and match the temperature. But if the model has no real offset, $b$ only fits luck and makes new questions slightly worse, so (b) fails. So does (c): an offset spoils some answers while it mends others, and it is fitted to log loss, not to accuracy.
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
# **(c).** Both see only the score, and both keep scores in order. (Platt with a negative slope would reverse *every* pair.) To treat these two differently, a repair has to know what kind of question it is looking at.
#
# </details>
#
# ## Going further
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
# ### Fit on logits, not on probabilities
#
# Some tools compute $\text{sigmoid}(a p + b)$, with the probability where we have the logit; scikit-learn does so for a classifier that offers only probabilities. Here is the cost, on a made-up model that is perfectly calibrated at 0.9, 0.99 and 0.999. Our calibrators take the logit of what you give them, unless you declare with `scale="logit"` that it is a logit already. To imitate those tools we tell that lie on purpose, so that the probabilities are used as they are.

# %%
high_p = np.repeat([0.9, 0.99, 0.999], 1000)
high_labels = np.concatenate([np.arange(1000) < n_yes for n_yes in (900, 990, 999)])
ours = PlattScaling(smoothing=True).fit(high_p, high_labels)
theirs = PlattScaling(smoothing=True, scale="logit").fit(high_p, high_labels)  # the lie
for formula, top in {"a z + b": ours.predict(0.999), "a p + b": theirs.predict(0.999)}.items():
    print(f"with {formula}, 0.999 becomes {top:.4f}: one error in {1 / (1 - top):.0f}")

# %% [markdown]
# As probabilities, 0.99 and 0.999 are nearly the same number, so the fit cannot keep them apart, and it damages a model that was fine.
#
# ### Where the staircase wins
#
# Give a **simulated** model a fault that is not a straight line: its noes are too bold, and its yeses are too timid. Give it plenty of labels, too.

# %%
bent = simulate_yes_no(3000).assign(scenario=range(3000))
bent["p"] = sigmoid(np.where(bent.true_z < 0, 4 * bent.true_z, 0.3 * bent.true_z))
with warnings.catch_warnings(action="ignore"):  # its boldest noes run into the clip
    bent_choice = choose(bent)
print(f"  choose: {bent_choice}")

# %% tags=["claims"]
assert bent_choice == "isotonic"

# %% [markdown]
# The same rule now picks isotonic regression. It has no favourite; it asks each method to pay its way.
#
# ## Sources
#
# - Platt (1999), "Probabilistic Outputs for Support Vector Machines and Comparisons to Regularized Likelihood Methods".
# - Zadrozny and Elkan (2002), "Transforming Classifier Scores into Accurate Multiclass Probability Estimates", for isotonic regression as a calibrator.
#
# Next: [05 · Probabilities you act on](05_decisions.ipynb)
