# %% [markdown]
# # 10 · The lean
#
# We have done everything by the book. We took smollm2-1.7b, fitted Platt scaling on dev, and judged it on test.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import PlattScaling, TemperatureScaling, accuracy, log_loss, logit, sigmoid
from calib_helpers.datasets import MODELS, load_yes_no
from calib_helpers.display import scorecard, show_question
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_lean, use_style
from calib_helpers.widgets import explore, slider

use_style()
dev, test = load_yes_no("smollm2-1.7b", "dev"), load_yes_no("smollm2-1.7b", "test")
repaired = PlattScaling().fit(dev.p, dev.label).predict(test.p)
scores = scorecard(test.label, {"raw": test.p, "Platt": repaired})
scores

# %% [markdown]
# The ECE has fallen from {=scores.ECE["raw"]:.3f} to {=scores.ECE["Platt"]:.3f}, which is about its noise floor. But accuracy has hardly moved, from {=scores.accuracy["raw"]:.3f} to {=scores.accuracy["Platt"]:.3f}, where in lesson 04 the same repair won flan-t5-base fifteen points. Split the answers by kind of question.

# %%
is_right = pd.DataFrame()
is_right["raw"] = (test.p > 0.5) == test.label
is_right["Platt"] = (repaired > 0.5) == test.label
accuracy_by_kind = is_right.groupby(test.kind, sort=False).mean()
accuracy_by_kind.round(2)

# %% tags=["claims"]
assert abs(scores.ECE["Platt"] - scores["noise floor"]["Platt"]) < 0.003
assert scores.ECE["Platt"] < 0.6 * scores.ECE["raw"]
assert scores.accuracy["Platt"] - scores.accuracy["raw"] < 0.015
moved = accuracy_by_kind.Platt - accuracy_by_kind.raw
assert moved["tone"] > 0.05 and moved["negation"] < -0.03
assert (abs(accuracy_by_kind.loc["arithmetic"] - 0.5) < 0.05).all()
assert accuracy_by_kind.loc["dates"].between(0.5, 0.6).all()

# %% [markdown]
# What the repair gave to tone, it partly took from negation. On arithmetic the model was a coin toss before and is a coin toss after, and dates are little better. Here is its most confident mistake in arithmetic.

# %%
arithmetic = test[test.kind == "arithmetic"]
worst = arithmetic.loc[arithmetic.p[arithmetic.label == 0].idxmax()]
show_question(worst)
print(f"After Platt scaling: {repaired[worst.name]:.3f}")

# %% tags=["claims"]
assert repaired[worst.name] > 0.6

# %% [markdown]
# The textbook fix has left two kinds near a coin toss, and the ECE did not say so. We will find out why, and prove that no fix of that sort could get many more answers right. Lesson 11 has the cure.
#
# **You will learn to**
#
# - find an error that runs in one direction, by kind of question;
# - tell it from a mere lack of signal, and from underconfidence;
# - work out the most that any global fix could ever win.
#
# **Time:** {time}. **Needs:** lessons 01 to 04 only.
#
# A test set is meant to be used once, and we are about to pore over this one (*test-set reuse*). These rows can then give no fair verdict on a remedy that they suggested, so we will check what we find on dev.
#
# ## Errors have a direction
#
# Accuracy lumps together two different mistakes. A **false yes**, or *false positive*, is saying yes when the truth is no. A **false no**, or *false negative*, is the reverse.

# %%
false_yes, false_no = (test.p > 0.5) & (test.label == 0), (test.p <= 0.5) & (test.label == 1)
print(f"all kinds:  {false_yes.sum()} false yeses, {false_no.sum()} false noes")
counts = false_yes[arithmetic.index].sum(), false_no[arithmetic.index].sum()
print(f"arithmetic: {counts[0]} false yeses, {counts[1]} false noes")

# %% tags=["claims"]
assert false_yes.sum() > 3 * false_no.sum()
assert false_yes[arithmetic.index].sum() > 3 * false_no[arithmetic.index].sum()

# %% [markdown]
# About half the true answers are yes, and yet the two mistakes are lopsided. A calibrated model can err mostly one way too, so this only hints at a **lean** toward yes. The obvious remedy is to add a negative **offset** to every logit. That is Platt scaling with the slope left at 1. It is a **global** fix: one rule for all questions, whatever they are about.
#
# ### Try it: add an offset
#
# Each dot is a question, and the model says yes to those right of the line. Drag the offset to the left. **Can you get rid of the false yeses on arithmetic, and at what price? What is the best overall accuracy that you can reach?**

# %% tags=["drawing"] alt="Each question as a dot along the logit axis, in a row for its kind, with a line at 0. On facts, the true noes lie left of the true yeses. On arithmetic and dates they cover the same logits. With no offset, many true noes are right of the line."
KINDS = list(test.kind.unique())
jitter = np.random.default_rng(0).uniform(0.04, 0.3, len(test))
height = test.kind.map(KINDS.index) + np.where(test.label == 1, -jitter, jitter)


def count_errors(offset):
    says_yes = test.z + offset > 0
    errors = {"false no": ~says_yes & (test.label == 1), "false yes": says_yes & (test.label == 0)}
    return pd.DataFrame(errors).groupby(test.kind, sort=False).sum()


def draw_errors(ax, offset):
    for label, name, marker in ((1, "yes", "o"), (0, "no", "s")):
        own, style = test.label == label, {"color": COLORS[name], "ms": 3, "alpha": 0.7}
        ax.plot(test.z[own] + offset, height[own], marker, label=f"truly {name}", **style)
    errors = count_errors(offset)
    ax.vlines(0, -0.5, 4.5, color=COLORS["raw"], linewidth=1.5)
    for x, mistake in ((-5.4, "false no"), (5.4, "false yes")):
        ax.text(x, -0.8, mistake, ha="center", va="center")
        for y, count in enumerate(errors[mistake]):
            ax.text(x, y, count, ha="center", va="center")
    ax.set(xlim=(-6.4, 6.4), ylim=(4.5, -1.3), xticks=[-4, -2, 0, 2, 4])
    ax.set(
        yticks=range(5), yticklabels=KINDS, xlabel="← says no      Logit + offset      says yes →"
    )
    ax.legend(loc="upper center", ncols=2, markerscale=2.5, handletextpad=0, frameon=True)
    ax.set_title(
        f"An offset moves every row alike: accuracy {1 - errors.sum().sum() / len(test):.3f}"
    )


OFFSETS = [-2, -1.5, -1.2, -1, -0.8, -0.6, -0.4, -0.2, 0, 0.2, 0.5]
explore(draw_errors, offset=slider(OFFSETS, start=0, label="Offset"))

# %% tags=["claims"]
at_zero, pushed = count_errors(0), count_errors(-1.5)
reached = pd.Series({b: accuracy(test.label, sigmoid(test.z + b)) for b in OFFSETS})
assert pushed["false yes"]["arithmetic"] < 15 and pushed["false no"]["arithmetic"] > 75
assert pushed.loc["fact"].sum() > at_zero.loc["fact"].sum() + 20
assert test.z.min() + min(OFFSETS) > -4.9 and test.z.max() + max(OFFSETS) < 4.9, test.z.describe()

# %% [markdown]
# <details><summary>What you should find</summary>
#
# You can. At −1.5 they are down from {=at_zero["false yes"]["arithmetic"]:} to {=pushed["false yes"]["arithmetic"]:}. But that row's two colours cover the same logits, so they cross the line together: its false noes are up from {=at_zero["false no"]["arithmetic"]:} to {=pushed["false no"]["arithmetic"]:}. And the facts, which the model could do, have gone from {=at_zero.loc["fact"].sum():} errors to {=pushed.loc["fact"].sum():}.
#
# The best accuracy on the slider is {=reached.max():.3f}, at an offset of {=reached.idxmax():g}. With none it was {=reached[0]:.3f}.
#
# </details>
#
# ## The ceiling
#
# You have just cheated: you picked an offset *with the test labels in view*, which lesson 03 forbade. Let us find the very best one. No honest method of picking can beat it on these questions.
#
# We need not search. Sort the questions by logit. Any offset makes the low ones noes and the high ones yeses, so all it chooses is where to cut the row. Here are six questions, all of which the model answers yes.
#
# | Logit | 0.2 | 0.5 | 0.9 | 1.1 | 1.6 | 2.0 |
# |---|---|---|---|---|---|---|
# | Truth | no | no | yes | no | yes | yes |
# | Right answers, if we cut just after this one | 4 | **5** | 4 | **5** | 4 | 3 |
#
# With no cut, three are right. Moving the cut past a true no gains one, and moving it past a true yes loses one. The best is five, and nothing will get all six, because a no outranks a yes. In code that is a running total. The package's `best_bias` does the same (*bias* is the field's other word for an offset).

# %%
from calib_helpers.lean import best_bias

in_order = test.sort_values("z").label
n_right = in_order.sum() + np.cumsum(np.where(in_order == 0, 1, -1))
ceiling = best_bias(test.label, test.p)
print(f"by hand: {n_right.max() / len(test):.3f}\npackage: {ceiling}")

# %% tags=["claims"]
assert ceiling.accuracy == n_right.max() / len(test)
assert ceiling.luck_p95 < ceiling.gain < 0.08

# %% [markdown]
# Temperature, Platt with a positive slope, and isotonic regression all keep the questions in order too, so each of them also just cuts this row somewhere. **{=ceiling.accuracy:.3f} is the ceiling on their accuracy, on these questions.**
#
# Cheating nearly always wins something, because among a thousand cuts one is bound to be lucky. `luck` is what it would win on average from a calibrated model, with nothing to fix: {=ceiling.luck:.3f}. Our gain of {=ceiling.gain:.3f} is also above `luck_p95`, which luck exceeds only one time in twenty, so some of it is probably real. It is also small, beside the {=1 - ceiling.accuracy:.0%} of answers that stay wrong. Papers call the ceiling an *oracle* bound.
#
# ### Exercise
#
# Sorted by logit, eight questions have the labels 0, 1, 0, 0, 1, 1, 0, 1. What is the highest accuracy that any offset can reach, as a share?

# %% tags=["exercise"]
my_ceiling = ...

check("10.1", my_ceiling)

# %% tags=["solution"]
# Cut after the fourth: three of the four below are noes, and three of the four above are yeses.
my_ceiling = 6 / 8

# %% tags=["slip"]
my_ceiling = 1

# %% [markdown]
# ## Three things that look alike
#
# Here are three **simulated** models. Each answers 500 questions on facts and 500 on arithmetic, and each has a different planted fault.
#
# - **Shared offset:** it knows both kinds, and adds 1.5 to every logit.
# - **Offset on arithmetic:** it knows both kinds, and adds 1.5 on arithmetic only.
# - **No signal on arithmetic:** it knows the facts. On arithmetic it knows nothing, and makes up a mildly positive logit.
#
# A tempting way to measure a lean is the mean P(yes) on arithmetic questions whose answer is no.

# %%
rng = np.random.default_rng(0)
true_z, made_up_z = rng.normal(0, 2, 1000), rng.normal(0.25, 1, 1000)
truth = (rng.random(1000) < sigmoid(true_z)).astype(int)
kind = np.repeat(["fact", "arithmetic"], 500)
planted = {
    "Shared offset": sigmoid(true_z + 1.5),
    "Offset on arithmetic": sigmoid(true_z + 1.5 * (kind == "arithmetic")),
    "No signal on arithmetic": sigmoid(np.where(kind == "arithmetic", made_up_z, true_z)),
}
for fault, p in planted.items():
    print(f"{fault:24} {p[(kind == 'arithmetic') & (truth == 0)].mean():.2f}")

# %% tags=["claims"]
assert np.ptp([q[(kind == "arithmetic") & (truth == 0)].mean() for q in planted.values()]) < 0.05

# %% [markdown]
# Three faults, one symptom. Two better measurements tell them apart.
#
# A kind's **lean** is its mean P(yes) minus its share of yeses. If it is calibrated that is 0, give or take luck, however hard it is. Statisticians call it *calibration-in-the-large*, or *mean bias*.
#
# A lean is miscalibration. The Brier score's other part in lesson 02 was *signal*, which no calibrator adds. We measure it by the **AUROC**, the area under the ROC curve, though you do not need the curve. Pick one true yes and one true no at random: how often does the yes get the higher P(yes)? A perfect ranking scores 1, and no signal scores 0.5. Only the order matters, so no temperature or offset can change it.

# %%
leaning = pd.DataFrame({"p": planted["Offset on arithmetic"], "label": truth})[kind == "arithmetic"]
yeses, noes = leaning.p[leaning.label == 1], leaning.p[leaning.label == 0]
noes_beaten = [np.mean(yes > noes) for yes in yeses]  # a share for each yes
print(f"lean {leaning.p.mean() - leaning.label.mean():.2f}, AUROC {np.mean(noes_beaten):.2f}")

# %% [markdown]
# `lean_table` works these out for each kind. It adds mean P(yes) where the truth is no and where it is yes, the figure's two dots.

# %%
from calib_helpers.lean import lean_table

COLUMNS = ["p_if_no", "p_if_yes", "lean", "auroc"]
tables = {fault: lean_table(truth, p, kind=kind) for fault, p in planted.items()}
pd.concat(tables)[COLUMNS].round(2)

# %% tags=["drawing"] alt="Three panels of paired dots. With a shared offset both kinds sit to the right; with an offset on arithmetic only that kind does; with no signal its two dots nearly coincide."
fig, axes = plt.subplots(1, 3, figsize=(12, 3.2), sharey=True)
for ax, (title, table) in zip(axes, tables.items(), strict=True):
    plot_lean(table, title=title, ax=ax)
fig.suptitle("Simulated: an offset moves both dots, and lost signal closes the gap between them")
plt.show()

# %% tags=["claims"]
assert np.isclose(tables["Offset on arithmetic"].auroc["arithmetic"], np.mean(noes_beaten))
assert (tables["Shared offset"].lean > 0.15).all()
assert abs(tables["Offset on arithmetic"].lean["fact"]) < 0.04
guessed = tables["No signal on arithmetic"].loc["arithmetic"]
assert 1.5 < (guessed.auroc - 0.5) / ((guessed.auroc_high - guessed.auroc_low) / 4) < 2.3

# %% [markdown]
# (With no signal, arithmetic scores an AUROC of {=tables["No signal on arithmetic"].auroc["arithmetic"]:.2f}, not 0.5. That is luck: about two standard errors.)
#
# Now they look nothing alike. We cheat again, to give each treatment its best chance. **Guess first: which fault yields to one global offset, which to an offset for each kind, and which to neither?**


# %%
def ceilings(p):
    on_facts = best_bias(truth[kind == "fact"], p[kind == "fact"])
    on_arithmetic = best_bias(truth[kind == "arithmetic"], p[kind == "arithmetic"])
    return {
        "as it is": accuracy(truth, p),
        "one offset": best_bias(truth, p).accuracy,
        "an offset per kind": (on_facts.accuracy + on_arithmetic.accuracy) / 2,
    }


treated = pd.DataFrame({fault: ceilings(p) for fault, p in planted.items()}).T
treated.round(2)

# %% tags=["claims"]
steps = treated.diff(axis=1)
assert (
    steps["one offset"]["Shared offset"] > 0.04
    and steps["an offset per kind"]["Shared offset"] < 0.01
)
assert steps["an offset per kind"]["Offset on arithmetic"] > 0.012
assert (
    treated.loc["No signal on arithmetic"].max()
    < treated["an offset per kind"].iloc[:2].min() - 0.1
)

# %% [markdown] tags=["reveal"]
# A shared offset is undone by one the other way. An offset on one kind needs a fix of its own, since a global one must split the difference. And where there is no signal, neither gets anywhere near. Luck aside, the best that an offset can do there is to give every question the commoner answer. With half of them yes, it only turns false yeses into false noes.

# %% [markdown]
# ## The real model
#
# Here is smollm2-1.7b, with the two ends of each 95% interval, and dev's AUROC as a second opinion.

# %%
ours = lean_table(test.label, test.p, kind=test.kind, scenario=test.scenario)
ours["dev_auroc"] = lean_table(dev.label, dev.p, kind=dev.kind).auroc
ours[["lean", "lean_low", "lean_high", "auroc", "auroc_low", "auroc_high", "dev_auroc"]].round(2)

# %% tags=["claims"]
dev_auroc = ours.dev_auroc
assert dev_auroc["arithmetic"] < ours.auroc["arithmetic"] < 0.5
assert dev_auroc["dates"] < 0.53 and ours.auroc_high["arithmetic"] > 0.5
assert ours.auroc["fact"] > 0.95 and ours.auroc["tone"] > 0.85 and ours.lean["tone"] > 0.12
assert ours.lean["fact"] < ours.lean["tone"] - 0.05 and ours.p_if_no.idxmax() == "arithmetic"

# %% [markdown]
# - **Tone** has a lean of {=ours.lean["tone"]:+.2f} and an AUROC of {=ours.auroc["tone"]:.2f}. The model knows, and misstates, which a calibrator can mend.
# - **Facts** have a lean of only {=ours.lean["fact"]:+.2f}, and almost perfect signal. Their main fault is the underconfidence that lesson 03 mended.
# - **Arithmetic** has an AUROC of {=ours.auroc["arithmetic"]:.2f}, and {=dev_auroc["arithmetic"]:.2f} on dev. If anything, its scores point the wrong way, and no offset will teach it more.
# - **Dates** reach {=ours.auroc["dates"]:.2f} here, but only {=dev_auroc["dates"]:.2f} on dev. At best that is a trace of signal.
#
# With only 200 questions of each kind, could the differences in lean be luck? `diagnose_lean` tests that, as "Going further" explains. We run it on test, and on dev, which did not suggest the question.

# %%
from calib_helpers.lean import diagnose_lean

for split, rows in {"test": test, "dev": dev}.items():
    print(f"{split:4}", diagnose_lean(rows.label, rows.p, kind=rows.kind, scenario=rows.scenario))

# %% tags=["claims"]
verdicts = [diagnose_lean(t.label, t.p, kind=t.kind, scenario=t.scenario) for t in (test, dev)]
assert all(v.verdict == "differs by kind" and v.toward_yes[0] == "tone" for v in verdicts)
assert 0 < ours.lean_low["dates"] < 0.02 and all("dates" not in v.toward_yes for v in verdicts)
assert all(v.needs_offset for v in verdicts) and dev_auroc["arithmetic"] < 0.53

# %% [markdown]
# Dev tells much the same story. A kind is named only when its own lean is clearly more than luck, allowing for the five kinds that were tried (*multiple comparisons*). One that goes unnamed may still lean, by too little for 200 questions to show.
#
# So smollm2-1.7b has all three faults at once: an offset toward yes, which differs by kind, and two kinds with little or no signal. A global fix sees only the score, so it must treat 0.7 on arithmetic exactly like 0.7 on a fact. It worked wonders in lesson 04 because flan-t5-base had signal, under an offset that its kinds mostly shared.
#
# ## A lean is only a symptom
#
# Does a lean always call for an offset? Here is one more **simulated** model, on questions where yeses are rare. We plant no offset at all. It is merely underconfident, and reports half of its honest logit.

# %%
rare_z = np.random.default_rng(1).normal(-1.5, 2, 4000)
rare_truth = (np.random.default_rng(2).random(4000) < sigmoid(rare_z)).astype(int)
underconfident = sigmoid(rare_z / 2)
print(f"mean P(yes) {underconfident.mean():.2f}, share of yeses {rare_truth.mean():.2f}")

# %% [markdown]
# It leans toward yes. Underconfidence pulls every probability toward 0.5, and since most of these should be low, it pulls most of them *up*. We fit both remedies on half of the rows and judge on the rest. We find the offset as lesson 03 found $T$, on a grid.

# %%
rare = pd.DataFrame({"p": underconfident, "z": logit(underconfident), "label": rare_truth})
first, second = rare[:2000], rare[2000:]
grid = np.linspace(-2, 2, 81)
losses = [log_loss(first.label, sigmoid(first.z + b)) for b in grid]

remedies = {
    "offset": sigmoid(second.z + grid[np.argmin(losses)]),
    "temperature": TemperatureScaling().fit(first.p, first.label).predict(second.p),
}
versions = pd.DataFrame({"raw": second.p} | remedies)
rare_scores = scorecard(second.label, dict(versions))
rare_scores["lean"] = (versions.mean() - second.label.mean()).round(3)
rare_scores[["lean", "ECE", "noise floor", "log loss"]]

# %% tags=["claims"]
from calib_helpers import paired_bootstrap

assert underconfident.mean() > rare_truth.mean() + 0.04
assert (rare_scores.lean[list(remedies)].abs() < 0.02).all()
over_floor = rare_scores.ECE / rare_scores["noise floor"]
assert over_floor["offset"] > 1.5 and over_floor["temperature"] < 1
assert paired_bootstrap(second.label, *remedies.values(), metric=log_loss).high < 0

# %% [markdown]
# Both remove the lean, and only the temperature calibrates the model. So before you prescribe an offset, ask whether it adds anything to a temperature. `diagnose_lean` asks that too, and adds "may need only temperatures" when it cannot show that it does. It had no such doubt about smollm2-1.7b.
#
# ## Problem: triage
#
# Your company asks dozens of kinds of question, too many to inspect by eye. Each kind has one of four **simulated** conditions, and 2,000 labels. Here is a known case of each.

# %%
cases = problem_data("10.4")
lean_table(cases.label, cases.p, kind=cases.condition)[COLUMNS].round(2)

# %% [markdown]
# **Write a function that takes one kind's labels and P(yes), as NumPy arrays, and returns its condition:** `"calibrated"`, `"temperature"` (it needs only that), `"offset"` or `"no signal"`. The check tries it on eight unseen kinds with each condition. They differ in how hard they are, in how rare yeses are, and in the direction of the fault.


# %% tags=["problem"]
def triage(y, p):
    return ...


check("10.4", triage)

# %% [markdown] tags=["hints"]
# 1. Three of the four known cases lean, and two of them by about as much. Which condition can you rule in or out first, whatever the calibration?
# 2. If there is signal, fit Platt scaling. What would its slope and its offset be, under each of the other three conditions?
# 3. Luck keeps them from being exactly 1 and 0, so leave room. The planted faults are large: an offset of 0.8 or more, or logits multiplied or divided by 3.


# %% tags=["solution"]
def triage(y, p):
    if lean_table(y, p).auroc["all"] < 0.6:
        return "no signal"
    fitted = PlattScaling().fit(p, y)
    if abs(fitted.intercept_) > 0.5:
        return "offset"
    return "calibrated" if 0.7 < fitted.slope_ < 1.4 else "temperature"


# %% tags=["claims"]
known = lean_table(cases.label, cases.p, kind=cases.condition)
assert abs(known.lean["calibrated"]) < 0.03 and (known.lean.drop("calibrated") > 0.1).all()
assert abs(known.lean["temperature"] - known.lean["offset"]) < 0.02
assert all(triage(own.label, own.p) == name for name, own in cases.groupby("condition"))

# %% [markdown] tags=["reasoning"]
# Ask about signal first, since without it no repair will make the answers right, and a fit's slope and offset describe only noise and the base rate. Then let Platt scaling separate what the lean mixes up. A wrong temperature shows in its slope and leaves its offset near 0, however rare the yeses are.
#
# Each cut-off lies well between a healthy kind and a planted fault. Real faults come in all sizes, so with your own data ask instead whether a fix lowers the log loss by more than luck. That route passes here too, and so does fitting a temperature and seeing whether the ECE comes down to its floor.


# %% tags=["alternative"]
def triage(y, p):
    from scipy.stats import mannwhitneyu

    if mannwhitneyu(p[y == 1], p[y == 0], alternative="greater").pvalue > 0.001:
        return "no signal"
    fixes = (TemperatureScaling().fit(p, y).predict(p), PlattScaling().fit(p, y).predict(p))
    raw, cooled, shifted = (2 * len(y) * log_loss(y, q) for q in (p, *fixes))
    if cooled - shifted > 3.84:  # chi-squared, with one more knob
        return "offset"
    return "temperature" if raw - cooled > 3.84 else "calibrated"


# %% tags=["alternative"]
def triage(y, p):
    from calib_helpers import ece, ece_noise_floor

    if lean_table(y, p).auroc["all"] < 0.6:
        return "no signal"
    for name, q in {
        "calibrated": p,
        "temperature": TemperatureScaling().fit(p, y).predict(p),
    }.items():
        if ece(y, q) < ece_noise_floor(q, n_draws=100).p95:
            return name
    return "offset"


# %% tags=["slip"]
def triage(y, p):
    if np.corrcoef(y, p)[0, 1] < 0.15:
        return "no signal"
    if abs(p.mean() - y.mean()) > 0.08:
        return "offset"
    return "calibrated" if 0.7 < PlattScaling().fit(p, y).slope_ < 1.4 else "temperature"


# %% tags=["slip"]
def triage(y, p):
    if p[y == 0].mean() > 0.5:
        return "no signal"
    return (
        "offset"
        if p[y == 0].mean() > 0.3
        else "temperature"
        if p[y == 0].mean() > 0.2
        else "calibrated"
    )


# %% tags=["slip"]
def triage(y, p):
    from calib_helpers import ece

    if lean_table(y, p).auroc["all"] < 0.6:
        return "no signal"
    return "calibrated" if ece(y, p) < 0.05 else "temperature" if ece(y, p) < 0.13 else "offset"


# %% tags=["slip"]
def triage(y, p):
    return "offset"


# %% [markdown]
# ## Summary
#
# - Count false yeses and false noes separately, and by kind. Good overall figures can hide kinds that are a coin toss.
# - The best offset, picked by cheating, is the ceiling on accuracy for every global fix that keeps the scores in order. Compare its gain with what luck would win.
# - A kind's lean is its mean P(yes) minus its share of yeses. Its AUROC says whether it has signal. You need both.
# - A lean can come from an offset, or from over- or underconfidence where one answer is rare. An offset that all kinds share needs one fix, and offsets that differ need one each. No fix can stand in for missing signal.
#
# ## Which is true?
#
# **1.** On questions whose answer is no, a model's mean P(yes) is 0.50 for arithmetic and 0.18 for facts.
#
# - (a) It leans toward yes on arithmetic.
# - (b) It has no signal on arithmetic.
# - (c) These two figures cannot tell us either.
#
# <details><summary>Answer</summary>
#
# **(c).** A calibrated model that knows nothing about arithmetic says 0.50 to all of it, with no lean, so (a) may be false. A model that says 0.50 to the noes and 0.95 to the yeses has plenty of signal, so (b) may be false. You need P(yes) where the answer is yes as well.
#
# </details>
#
# **2.** On 999 test questions, the best offset chosen by cheating raises accuracy by 0.006.
#
# - (a) An honest fit would gain about 0.006 too.
# - (b) Isotonic regression, being freer, might gain much more.
# - (c) No global fix that keeps the order can gain more on these questions.
#
# <details><summary>Answer</summary>
#
# **(c).** That is the ceiling. Luck alone wins about that much, so an honest fit would probably gain nothing, against (a). And a staircase keeps the order, so it lives under the same ceiling, against (b). A global fix may still be worth it for the sake of the probabilities.
#
# </details>
#
# ## Going further
#
# ### All three models
#
# Here are the paired dots for each of our models.

# %%
tests, real = {}, {}
for model in MODELS:
    tests[model] = rows = load_yes_no(model, "test")
    real[model] = lean_table(rows.label, rows.p, kind=rows.kind, scenario=rows.scenario)

# %% tags=["drawing"] alt="Paired dots for five kinds and three models. For flan-t5-base all sit left of centre, and for the SmolLM2 models most sit right of it. For arithmetic and dates the two dots nearly coincide in every model."
fig, axes = plt.subplots(1, 3, figsize=(12, 4.2), sharey=True)
for ax, model in zip(axes, MODELS, strict=True):
    plot_lean(real[model], title=model, ax=ax)
fig.suptitle("None of the three has signal on arithmetic, and dates are little better")
plt.show()

# %% tags=["claims"]
for found in real.values():
    assert found.auroc_high["arithmetic"] < 0.57 and found.auroc["dates"] < 0.65
assert (real["flan-t5-base"].lean < 0).all() and (real["flan-t5-base"].auroc.iloc[:3] > 0.8).all()
assert (real["smollm2-360m"].lean > 0.08).all() and real["smollm2-360m"].auroc.max() < 0.7

# %% [markdown]
# **flan-t5-base** leans toward no on every kind, and has plenty of signal on the first three. Its leans differ in size, but they have a large part in common, and that is why one offset did it so much good. **smollm2-360m** leans toward yes on every kind, with hardly any signal, so even cheating lifts it only to {=best_bias(tests["smollm2-360m"].label, tests["smollm2-360m"].p).accuracy:.2f}. To beat always giving the commoner answer, there must be signal under the lean.
#
# ### Three corrections and a baseline
#
# This lesson retraces an investigation by the jev project (see "Sources"), which tried its own yes/no model, jevos-q4_k_m, on 999 questions that are not public. It reported 152 false yeses against 91 false noes, and compared the four rows below. Here are its **published** accuracies beside ours. The questions differ, so compare down a column, not across.

# %%
from calib_helpers.lean import correction_table

corrections = {}
for model, rows in tests.items():
    fit_on = load_yes_no(model, "dev")
    corrections[model] = correction_table(
        rows.label, rows.p, dev_true=fit_on.label, dev_prob=fit_on.p, scenario=rows.scenario
    ).accuracy
four_rows = pd.DataFrame(corrections)
four_rows.round(3).assign(**{"jevos (published)": ["0.757", "0.759", "0.763", "no gain"]})

# %% tags=["claims"]
gains = four_rows - four_rows.iloc[0]
assert (gains.iloc[2] >= gains.max()).all()
assert gains["flan-t5-base"].iloc[1:].min() > 0.07
assert round(gains["flan-t5-base"].iloc[1], 2) == 0.15
assert four_rows["smollm2-360m"].max() < 0.58 and ceiling.luck > 0.006

# %% [markdown]
# The last row is the honest twin of the cheating row: pick the best offset on half of the test scenarios, judge it on the other half, and average over many such splits.
#
# - For the **published** model the ceiling is 0.006 above where it started, which is less than luck alone would give ours on as many questions. Its errors are lopsided, and yet no global fix wins any accuracy to speak of.
# - **flan-t5-base** gains the most, {=gains["flan-t5-base"].iloc[1]:.3f} from an honest fit. That was lesson 04's success, and it too stops at a ceiling.
# - **smollm2-360m** stays close to a coin toss even when we cheat.
# - **smollm2-1.7b** is the nearest to the published case. Its false yeses outnumber its false noes {=false_yes.sum() / false_no.sum():.0f} to 1, and yet the honest corrections gain only {=gains["smollm2-1.7b"].iloc[1]:.2f} to {=gains["smollm2-1.7b"].iloc[3]:.2f}.
#
# ### Difficulty in disguise
#
# Here are four **simulated** kinds, all perfectly calibrated, which differ only in how much the model knows. Watch `p_if_no` suggest a lean that is not there.

# %%
spread = np.repeat([0, 0.5, 2.5, 3.5], 5000)
honest_p = sigmoid(rng.normal(0, spread))
honest_truth = rng.random(len(spread)) < honest_p
knows = np.repeat(["nothing", "a little", "a lot", "more still"], 5000)
by_knowledge = lean_table(honest_truth, honest_p, kind=knows)
by_knowledge[COLUMNS].round(2) + 0  # adding 0 turns -0.00 into 0.00

# %% tags=["claims"]
assert by_knowledge.lean.abs().max() < 0.02 and np.ptp(by_knowledge.p_if_no) > 0.25

# %% [markdown]
# The jev project's **published** figures for `p_if_no` are 0.59 on arithmetic and 0.53 on dates, against 0.17 on negation and 0.16 on tone. Alone, they cannot tell us how much of that model's trouble is lean and how much is difficulty.
#
# ### How the test works
#
# Fit Platt scaling twice: once with one offset, and once with an offset for each kind, keeping one slope. The second has four more knobs, so its log loss on the rows that it was fitted to is always a little lower. Is it lower by more than four knobs would win by luck?
#
# This is a **likelihood-ratio test**. If the kinds do not really differ, then twice the fall in *total* log loss follows, very nearly, a known pattern, the chi-squared distribution, and averages one for each extra knob. Platt scaling is what statisticians call logistic regression, so scikit-learn can do both fits.

# %%
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression


def total_loss(features):
    fitted = LogisticRegression(C=np.inf, tol=1e-10).fit(features, test.label)
    return len(test) * log_loss(test.label, fitted.predict_proba(features)[:, 1])


one_offset = pd.DataFrame({"z": logit(test.p)})
offset_per_kind = one_offset.join(pd.get_dummies(test.kind, drop_first=True))
twice_the_fall = 2 * (total_loss(one_offset) - total_loss(offset_per_kind))
print(f"{twice_the_fall:.1f}, where luck would give about 4")

# %% [markdown]
# The **p-value** is how often luck would give a fall at least that large if the kinds did not differ. It is not the chance that they do not differ. (Its "p" has nothing to do with P(yes).)

# %%
plain = diagnose_lean(test.label, test.p, kind=test.kind)
careful = diagnose_lean(test.label, test.p, kind=test.kind, scenario=test.scenario)
print(f"by hand {chi2.sf(twice_the_fall, 4):.1g}, package {plain.p_differs:.1g}")
print(f"allowing for scenarios {careful.p_differs:.1g}")

# %% tags=["claims"]
assert np.isclose(chi2.sf(twice_the_fall, 4), plain.p_differs, rtol=0.01, atol=0)
assert careful.p_differs < 0.001

# %% [markdown]
# Far too rare to be luck. The plain test treats every question as fresh evidence. If questions about one message tend to go wrong together, that overcounts the evidence and raises false alarms, so pass `scenario` whenever you have it. It also gives all kinds one slope, so kinds that need different temperatures can set it off. And it says nothing about signal: for that, read the AUROC.
#
# Before you trust any test, try it where you know the answer. Here it is on three of our **simulated** faults.

# %%
for fault in ("Shared offset", "Offset on arithmetic"):
    print(f"{fault:20}", diagnose_lean(truth, planted[fault], kind=kind))
print(
    f"{'Underconfident':20}",
    diagnose_lean(rare_truth, underconfident, kind=np.tile(["fact", "arithmetic"], 2000)),
)

# %% tags=["claims"]
assert diagnose_lean(truth, planted["Shared offset"], kind=kind).verdict == "shared"
assert diagnose_lean(truth, planted["Offset on arithmetic"], kind=kind).toward_yes == ["arithmetic"]
only_slope = diagnose_lean(rare_truth, underconfident, kind=np.tile(["fact", "arithmetic"], 2000))
assert only_slope.verdict == "shared" and "may need only temperatures" in str(only_slope)

# %% [markdown]
# It gets all three. The underconfident model's lean is real, and shared, and yet no offset is called for.
#
# ## Read next
#
# - Van Calster and others (2019), ["Calibration: the Achilles heel of predictive analytics"](https://doi.org/10.1186/s12916-019-1466-7). How medical statisticians check a model, by its curve, its offset (their *intercept*) and its slope.
# - Dwork and others (2017), ["Guilt-Free Data Reuse"](https://cacm.acm.org/magazines/2017/4/215040-guilt-free-data-reuse/fulltext). What goes wrong when one look at a test set suggests the next, and a way to reuse it safely.
#
# ## Sources
#
# - The jev project's notes, "Temperature scaling for LLM probabilities" ([github.com/feder-cr/jev](https://github.com/feder-cr/jev)), for the problem, the four rows and every figure marked as published. The definition of a kind's lean, the allowance for luck and the test are our additions.
# - The allowance for scenarios follows Rao and Scott (1984), and the interval on AUROC follows DeLong, DeLong and Clarke-Pearson (1988).
#
# Next: [11 · Fixing the lean](11_fixing_the_lean.ipynb)
