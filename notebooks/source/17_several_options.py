# %% [markdown]
# # 17 · Several options
#
# Many questions have more than two answers. Which team should get this ticket? Is it A, B, C or D? We asked SmolLM3, a model of 3 billion parameters, which of four neighbouring countries a town is in. Then we moved each country up one place in the list, with the first going to the end, and asked again. That is a **rotation**, and four of them put each country in each place once.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import softmax

from calib_helpers import paired_bootstrap
from calib_helpers.datasets import load_options
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_reliability, use_style
from calib_helpers.widgets import explore, slider

use_style()
LETTERS = ["A", "B", "C", "D"]
COUNTRY, P, Z = ([f"{name}_{letter}" for letter in LETTERS] for name in ("country", "p", "z"))
dev, test = load_options("dev", wording="town last"), load_options("test", wording="town last")
town = dev[dev.city == "Atuntaqui"]
print(town.context.iloc[0], town.question.iloc[0], sep="\n\n")

# %% tags=["drawing"] alt="A grid with a row for each of four rotations and a column for each letter. Each square names a country and its probability. In every row the darkest square is in column C, whichever country is there."
fig, ax = plt.subplots(figsize=(8, 4.4))
ax.imshow(town[P], cmap="Blues", vmin=0, vmax=1.5, aspect="auto")
for row, (countries, chances) in enumerate(zip(town[COUNTRY].values, town[P].values, strict=True)):
    for column, (country, p) in enumerate(zip(countries, chances, strict=True)):
        weight = "bold" if p == chances.max() else "normal"
        ax.text(column, row, f"{country}\n{p:.2f}", ha="center", va="center", weight=weight)
ax.set_xticks(range(4), LETTERS)
ax.set_yticks(range(4), [f"rotation {number}" for number in range(4)])
ax.set_title(f"Where is {town.city.iloc[0]}? It depends on the order of the list")
plt.show()

# %% tags=["claims"]
town_picks = town[COUNTRY].to_numpy()[range(4), town[P].to_numpy().argmax(axis=1)]
assert len(set(town_picks)) == 4 and (town[P].idxmax(axis=1) == "p_C").all()

# %% [markdown]
# The town has not moved: it is in {=town.country.iloc[0]:}. Yet the model names four different countries, in bold, and every one of them is C. It does know something, since it is surest when C is right. So its probabilities hold two things, what it knows about the town and what it feels about the letters. We want to keep the first, and be rid of the second.
#
# **You will learn to**
#
# - fit a temperature to several options;
# - find a lean toward one option, and see why no temperature reaches it;
# - remove it, with labels or without.
#
# **Time:** {time}. **Needs:** lessons 01 to 04.
#
# ## One logit for each option
#
# The model answers with a letter, so we read the token logits of A, B, C and D. Lesson 01's softmax turns them into probabilities: take $e$ to the power of each, and divide by the total. The model's answer is the option with the most, and that probability is its *confidence*.
#
# Dev and test each have 150 towns, in four rotations. We keep the logits as a table with a row for each question, and the truth as a column number: 0 for A, up to 3 for D.

# %%
dev_z, test_z = dev[Z].to_numpy(), test[Z].to_numpy()
dev_truth = dev.label.map(LETTERS.index).to_numpy()
test_truth = test.label.map(LETTERS.index).to_numpy()

dev_p = softmax(dev_z, axis=1)
dev_right = dev_p.argmax(axis=1) == dev_truth  # argmax is the column of each row's largest
print(f"right {dev_right.mean():.0%} of the time, {dev_p.max(axis=1).mean():.0%} sure")

# %% tags=["claims"]
assert dev_p.max(axis=1).mean() > dev_right.mean() + 0.07

# %% [markdown]
# Plainly too sure, and we know the cure for that. Divide every logit by a temperature before the softmax:
#
# $$p = \text{softmax}(z / T)$$
#
# Say that four options stand at 16 : 1 : 1 : 1, so the first has 16/19 = 0.84. Halving the logits takes square roots, so $T = 2$ gives 4 : 1 : 1 : 1, and the first now has 4/7 = 0.57. (If you are given probabilities and no logits, use their logarithms. The softmax turns those back into the same probabilities.)
#
# We fit $T$ as before, by the lowest log loss. With several options, that is still the mean of minus the logarithm of the probability given to the truth.

# %%
from calib_helpers import SoftmaxTemperatureScaling

softening = SoftmaxTemperatureScaling().fit(dev_z, dev_truth)
raw, scaled = softmax(test_z, axis=1), softening.predict(test_z)
print(f"T = {softening.temperature_:.2f}")

# %% tags=["drawing"] alt="Two reliability diagrams of the model's confidence on test towns. The raw curve lies below the diagonal, and the scaled one closer to it."
fig, axes = plt.subplots(1, 2, figsize=(10, 4.5))
for ax, name, p in zip(axes, ["raw", "temperature"], [raw, scaled], strict=True):
    is_right, style = p.argmax(axis=1) == test_truth, {"color": COLORS[name], "event": "right"}
    plot_reliability(is_right, p.max(axis=1), scenario=test.city, title=name, ax=ax, **style)
fig.suptitle("One temperature brings its confidence closer to the diagonal")
plt.show()

# %% tags=["claims"]
from calib_helpers import ece

test_right = raw.argmax(axis=1) == test_truth
assert softening.temperature_ > 1.3
assert ece(test_right, scaled.max(axis=1)) < ece(test_right, raw.max(axis=1)) / 2

# %% [markdown]
# These diagrams set the model's confidence against how often its answer was right. (A very long error bar marks a bin with only a few cases.) The second is a little too steep now, but far better than the first, and you might call the job done. Yet it asks only whether the top answer was right. It never asks *which* letter that was.
#
# ## The lean
#
# Thanks to the rotations, each letter is the truth exactly a quarter of the time. A fair model would pick each about as often. Let us count, for each letter, how often it is picked, and how often such a pick is right.


# %%
def by_letter(p, truth):
    picks, table = p.argmax(axis=1), pd.DataFrame()
    for column, letter in enumerate(LETTERS):
        table.loc[letter, "is true"] = np.mean(truth == column)
        table.loc[letter, "is picked"] = np.mean(picks == column)
        table.loc[letter, "right when picked"] = np.mean(truth[picks == column] == column)
    return table


dev_letters = by_letter(dev_p, dev_truth)
dev_letters.round(2)

# %% tags=["claims"]
picked_on_dev = dev_letters["is picked"]
assert picked_on_dev.idxmin() == "A" == dev_letters["right when picked"].idxmax()
assert picked_on_dev["A"] < 0.12 and picked_on_dev["C"] > 0.38

# %% [markdown]
# It picks C {=picked_on_dev["C"]:.0%} of the time, and A only {=picked_on_dev["A"]:.0%}. So many of its Cs are wrong that a C is worth far less than its rare A. We say that it **leans** toward C, as lesson 04's model favoured yes. Papers call this *selection bias* or *position bias*.
#
# ### Try it: can a temperature reach it?
#
# The bars show how often each letter is picked, and the dots its mean probability. **Is there a $T$ that brings the bars to the dashed line?**


# %% tags=["drawing"] alt="Bars for how often each letter is picked, very short for A and tallest for C, and dots for each letter's mean probability. A higher temperature draws the dots toward a quarter, and leaves the bars as they are."
def draw_lean(ax, T):
    p = softmax(dev_z / T, axis=1)
    ax.bar(LETTERS, by_letter(p, dev_truth)["is picked"], color="0.8", label="is picked")
    ax.plot(LETTERS, p.mean(axis=0), "o", color=COLORS["temperature"], label="mean probability")
    ax.axhline(0.25, color=COLORS["reference"], linestyle="--", linewidth=1, label="is true")
    ax.set(ylim=(0, 0.58), xlabel="Letter", ylabel="Share")
    ax.set_title(f"At T = {T:g}, it is {p.max(axis=1).mean():.0%} sure of its answers")
    ax.legend(loc="upper right", ncols=3, columnspacing=1)


explore(draw_lean, T=slider([0.5, 1, 1.5, 2, 3, 5, 10, 30], start=1, label="Temperature"))

# %% [markdown]
# <details><summary>What you should find</summary>
#
# The bars never move. Dividing all four logits by the same number leaves the largest the largest. A huge $T$ does bring the dots to a quarter, but only by having the model say a quarter to everything.
#
# </details>
#
# ## An offset for each option
#
# In lesson 04, a model that favoured yes needed an offset. Here each option gets one of its own:
#
# $$p = \text{softmax}(z / T + b)$$
#
# Say that the logits, already divided by $T$, are 1.5, 0, 2 and 1. The answer is C. Now add the offsets 0, −0.5, −1 and −0.5. That gives 1.5, −0.5, 1 and 0.5, and the answer is A. A narrow win for C has been overturned, where a wide one would have stood.
#
# ### Exercise
#
# Write this for one question. `z` and `b` are arrays with a number for each option.


# %% tags=["exercise"]
def my_probabilities(z, T, b):
    return ...


check("17.1", my_probabilities)


# %% tags=["solution"]
def my_probabilities(z, T, b):
    return softmax(z / T + b)


# %% tags=["slip"]
def my_probabilities(z, T, b):
    return softmax((z + b) / T)


# %% [markdown]
# Adding the same amount to all four logits changes nothing, so we may hold A's offset at 0. That leaves four numbers to fit, $T$ and three offsets. We can hand the log loss to a solver, which walks downhill from "no change".

# %%
from scipy.optimize import minimize


def given_to_truth(p, truth):
    return p[np.arange(len(p)), truth]  # from each row, the entry in its true column


def dev_loss(knobs):
    T, offsets = knobs[0], np.append(0, knobs[1:])
    p = softmax(dev_z / T + offsets, axis=1)
    return -np.log(given_to_truth(p, dev_truth)).mean()


knobs = minimize(dev_loss, [1, 0, 0, 0], bounds=[(0.1, 20)] + [(-9, 9)] * 3).x
pd.Series(knobs, ["T", "offset of B", "offset of C", "offset of D"]).round(2).to_frame("fitted")

# %% [markdown]
# The fit holds every other letter back to give A its chance, and C most of all. And $T$ has come down from {=softening.temperature_:.1f} to {=knobs[0]:.1f}: much of what looked like overconfidence was the lean. The package does the same when you pass `offsets=True`. Let us take it to the test towns.

# %%
levelling = SoftmaxTemperatureScaling(offsets=True).fit(dev_z, dev_truth)
levelled = levelling.predict(test_z)
shares = {"before": by_letter(raw, test_truth), "after": by_letter(levelled, test_truth)}
pd.concat(shares, axis=1).round(2)

# %% tags=["claims"]
assert np.allclose([levelling.temperature_, *levelling.offsets_[1:]], knobs, atol=0.005)
assert knobs[1:].max() < 0 and knobs[1:].argmin() == 1 and knobs[0] < softening.temperature_ - 0.6
assert np.ptp(shares["after"]["is picked"]) < np.ptp(shares["before"]["is picked"]) / 2

# %% [markdown]
# The letters are now picked about equally often, and a pick is worth about the same whichever it is.
#
# ## With no labels: average the rotations
#
# The offsets needed labels. There is another way, and the first picture of this lesson holds it. Over the four rotations, each country gets one turn as A, one as B, and so on. So average each *country's* four probabilities. Whatever the letters add, they add to every country alike.
#
# First we must line the countries up. `np.roll([1, 2, 3, 4], 1)` gives `[4, 1, 2, 3]`: it moves everything one place along. That undoes rotation 1, and rolling by 2 or by 3 undoes the others. Here is our town, lined up.


# %%
def lined_up(four_rows):
    return np.array([np.roll(row, rotation) for rotation, row in enumerate(four_rows)])


by_country = pd.DataFrame(lined_up(town[P].to_numpy()), columns=town[COUNTRY].iloc[0].tolist())
by_country.loc["mean"] = by_country.mean()
by_country.rename_axis("rotation").round(2)

# %% tags=["claims"]
assert (lined_up(town[COUNTRY].to_numpy()) == town[COUNTRY].iloc[0].to_numpy()).all()
assert by_country.loc["mean"].max() < 0.5 and by_country.loc["mean"].idxmax() == "Ecuador"

# %% [markdown]
# With the letter's pull shared out, what the model knew comes through. Ecuador is ahead, and with a fitting lack of certainty.
#
# Now for all the test towns. We put each town's mean back into the order of each rotation, so that every method is scored on the same 600 questions.


# %%
def averaged(p):
    result = []
    for four_rows in p.reshape(-1, 4, 4):  # a town's rotations are four rows in a row
        mean = lined_up(four_rows).mean(axis=0)
        for rotation in range(4):
            result.append(np.roll(mean, -rotation))
    return np.array(result)


methods = {"raw": raw, "temperature": scaled, "offsets": levelled, "averaged": averaged(raw)}

# %% [markdown]
# **Guess first: which of the four has the best accuracy? And which has the best log loss?**

# %%
scores = pd.DataFrame()
for name, p in methods.items():
    scores.loc[name, "accuracy"] = np.mean(p.argmax(axis=1) == test_truth)
    scores.loc[name, "confidence"] = p.max(axis=1).mean()
    scores.loc[name, "log loss"] = -np.log(given_to_truth(p, test_truth)).mean()
scores.round(3)

# %% tags=["claims"]
assert (test.rotation == np.tile(range(4), len(test) // 4)).all()
assert scores["log loss"].idxmin() == "averaged"
assert scores.confidence["averaged"] < scores.accuracy["averaged"] - 0.1
assert scores.accuracy.idxmax() == "averaged" and scores.accuracy["raw"] == scores.accuracy.iloc[1]

# %% [markdown] tags=["reveal"]
# Averaging wins both, with no labels at all. It takes the accuracy from {=scores.accuracy["raw"]:.0%} to {=scores.accuracy["averaged"]:.0%}, where the offsets reach {=scores.accuracy["offsets"]:.0%}. Four tries also cancel quirks of one list that no fixed offset could know of. But look at its confidence, only {=scores.confidence["averaged"]:.0%}. Averaging removes the lean, and does not calibrate: it has made the model timid.

# %% [markdown]
# Are those gaps more than luck? Lesson 03's paired bootstrap can say. It was made for yes/no labels, and on a yes, `log_loss` takes minus the logarithm of the probability. That is just what we want. So we call every row a yes, and pass the probability given to the truth. A town's four questions go wrong together, so each town is a scenario.

# %%
from calib_helpers import log_loss


def change(before, after):
    old, new = (given_to_truth(methods[name], test_truth) for name in (before, after))
    return paired_bootstrap(np.ones(len(test)), old, new, metric=log_loss, scenario=test.scenario)


for before, after in [("raw", "temperature"), ("temperature", "offsets"), ("offsets", "averaged")]:
    print(f"from {before} to {after}: {change(before, after)}")

# %% tags=["claims"]
assert change("raw", "temperature").high < 0 and change("temperature", "offsets").high < 0
assert change("offsets", "averaged").high < 0

# %% [markdown]
# Every interval is below 0, so each step is a clear gain. Averaging is the best, and it costs the most: four questions for every town, for ever, and labels as well if you want its confidence mended. Offsets need a few hundred labels once, and then one question a town.
#
# ## Or change the question
#
# Our prompt gave the list first, and the town last. We chose it for this lesson because its lean is so plain. We also asked the other way round. Here is our town again.

# %%
again = load_options("dev").query("city == 'Atuntaqui'")
print(again.context.iloc[0], again.question.iloc[0], sep="\n\n")

# %% [markdown]
# And here is how it does on the test towns, asked like that.

# %%
reworded = load_options("test")[: len(test)]  # this recording has more towns: keep the same 150
new_p, new_truth = reworded[P].to_numpy(), reworded.label.map(LETTERS.index).to_numpy()
print(f"right {np.mean(new_p.argmax(axis=1) == new_truth):.0%} of the time,", end=" ")
print(f"{new_p.max(axis=1).mean():.0%} sure")
by_letter(new_p, new_truth).round(2)

# %% tags=["claims"]
assert reworded.id.tolist() == test.id.tolist()
new_right = np.mean(new_p.argmax(axis=1) == new_truth)
assert new_right > scores.accuracy.max() + 0.05 and new_p.max(axis=1).mean() > new_right + 0.07
assert (by_letter(new_p, new_truth)["is picked"] - 0.25).abs().max() < 0.04

# %% [markdown]
# The lean has all but gone, and the raw answers are right more often than any of our repairs made them. It is still too sure, so it still wants a temperature. A lean belongs to a model *and* a prompt. When you find one, try a few wordings on dev before you fit it away. And whenever you change the wording, fit again.
#
# ## Problem: the sorting office
#
# A **simulated** model sends each support ticket to one of five teams. Some teams get far more tickets than others. You have 1,000 labelled tickets, with the model's probability for each team. `label` is the right team's column number. (Some probabilities round to 0 below, but none is exactly 0.)

# %%
labelled, new = problem_data("17.2")
labelled.head(3).round(3)

# %% [markdown]
# `new` holds 3,000 more, without their labels. **Return the best probabilities that you can, as a table with a row for each ticket of `new` and its five columns in their order.** The check marks your log loss.

# %% tags=["problem"]
my_table = ...

check("17.2", my_table)

# %% [markdown] tags=["hints"]
# 1. Set each team's share of the picks beside its share of the labels. The team that is picked most need not be the one that is favoured.
# 2. You have probabilities, and the fit takes logits. Their logarithms will serve.
# 3. `np.log(labelled[new.columns])` is the table to fit on. Does it need a temperature alone, or offsets too?

# %% tags=["solution"]
teams = list(new.columns)
old_logits = np.log(labelled[teams])
new_logits = np.log(new)
fitted = SoftmaxTemperatureScaling(offsets=True).fit(old_logits, labelled.label)
my_table = fitted.predict(new_logits)

# %% tags=["claims"]
picked = labelled[teams].idxmax(axis=1).value_counts(normalize=True)
due = labelled.label.map(dict(enumerate(teams))).value_counts(normalize=True)
assert picked.idxmax() == "billing" and picked["billing"] < due["billing"]
assert (picked - due).idxmax() == "other" and fitted.temperature_ > 1.5

# %% [markdown] tags=["reasoning"]
# Billing is picked most, {=picked["billing"]:.0%} of the time, but that is no lean: it is the right team for {=due["billing"]:.0%} of tickets. The lean is toward "other", which is picked {=picked["other"]:.0%} of the time, but is the right team for only {=due["other"]:.0%} of tickets. An even share was the aim for our letters only because each was true equally often. The fit holds each option to its *true* share, and finds $T$ = {=fitted.temperature_:.1f} as well.

# %% tags=["alternative"]
from sklearn.linear_model import LogisticRegression

regression = LogisticRegression(max_iter=1000).fit(np.log(labelled[new.columns]), labelled.label)
my_table = pd.DataFrame(regression.predict_proba(np.log(new)), columns=new.columns)

# %% tags=["slip"]
alone = SoftmaxTemperatureScaling().fit(np.log(labelled[new.columns]), labelled.label)
my_table = alone.predict(np.log(new))

# %% tags=["slip"]
my_table = softmax((np.log(new) - np.log(new).mean()) / 2, axis=1)

# %% tags=["slip"]
my_table = new

# %% [markdown]
# ## Summary
#
# - With several options, temperature scaling is softmax($z / T$). It mends how sure the model is, and changes no answer.
# - A diagram of the top answer's confidence cannot show a lean. Set each option's share of the picks beside its share of the truths.
# - An offset for each option removes the lean, and can change answers. It needs labels.
# - Averaging over rotations removes a lean toward a letter with no labels. It costs a question for each option, and does not calibrate.
# - A lean may come from the wording, and go with it.
#
# ## Which is true?
#
# **1.** A model sends 60% of tickets to billing, and 10% to each of four other teams.
#
# - (a) It leans toward billing.
# - (b) It needs a higher temperature.
# - (c) We cannot tell without knowing where the tickets belong.
#
# <details><summary>Answer</summary>
#
# **(c).** A lean is a gap between the picks and the truths, and 60% of tickets may be about bills, against (a). No temperature changes a single pick, against (b).
#
# </details>
#
# **2.** A model that does not know a town tends to say Russia, wherever Russia is in the list.
#
# - (a) Averaging over the rotations removes that.
# - (b) An offset for each letter removes that.
# - (c) Neither does.
#
# <details><summary>Answer</summary>
#
# **(c).** Russia gets its boost in every rotation, so the mean keeps it, against (a). It gets it under every letter, against (b). This is a lean toward a *content*, and it would take an offset for Russia.
#
# </details>
#
# ## Going further
#
# ### Both at once
#
# Averaging left the model timid. If you have labels too, fit a temperature to the logarithms of the averaged probabilities.

# %%
sharpening = SoftmaxTemperatureScaling().fit(np.log(averaged(dev_p)), dev_truth)
both = sharpening.predict(np.log(methods["averaged"]))
both_loss = -np.log(given_to_truth(both, test_truth)).mean()
print(f"T = {sharpening.temperature_:.2f}: {both.max(axis=1).mean():.0%} sure")

# %% tags=["claims"]
assert sharpening.temperature_ < 1 and both_loss < scores["log loss"]["averaged"] - 0.05
assert abs(both.max(axis=1).mean() - scores.accuracy["averaged"]) < 0.06

# %% [markdown]
# A $T$ under 1 sharpens. The confidence rises to near the accuracy of {=scores.accuracy["averaged"]:.0%}, and the log loss falls from {=scores["log loss"]["averaged"]:.2f} to {=both_loss:.2f}.
#
# ### Does it change its mind?
#
# The rotations give one more thing for nothing. If the answer survives all four orders, the model may really know. If it does not, the letters had a say. Here is the better wording, which hardly leans.

# %%
towns = []
for four_rows, truth in zip(new_p.reshape(-1, 4, 4), new_truth[::4], strict=True):
    picks = lined_up(four_rows).argmax(axis=1)
    steady = "the same in all four" if len(set(picks)) == 1 else "changes"
    towns.append([steady, np.mean(picks == truth), four_rows.max(axis=1).mean()])
towns = pd.DataFrame(towns, columns=["the answer", "right", "confidence"])
steadiness = towns.groupby("the answer").mean().assign(towns=towns["the answer"].value_counts())
steadiness.round(2)

# %% tags=["claims"]
assert steadiness.right["changes"] < 0.5 and steadiness.right["the same in all four"] > 0.85

# %% [markdown]
# Even with no favourite letter, the order changes its answer for {=steadiness.towns["changes"] / len(towns):.0%} of the towns. On those it is {=steadiness.confidence["changes"]:.0%} sure, and right {=steadiness.right["changes"]:.0%} of the time. They are the ones to pass to a person. Lesson 13 builds a confidence out of this idea.
#
# ### On your own model
#
# Lesson 12's report takes a table with a probability for each option, and chooses among leaving it alone, a temperature, and offsets too.

# %%
from calib_helpers.readers import read_table
from calib_helpers.report import diagnose

report = diagnose(read_table(dev[[*P, "label", "scenario"]], quiet=True))
print(report.recommendation)

# %% tags=["claims"]
assert report.recommendation == "per_option"

# %% [markdown]
# `per_option` is its name for a temperature with offsets. Show `report` itself for the whole account. From a terminal it is `calib report answers.csv`, and `calib record --options A,B,C,D` [collects such probabilities](../docs/servers.md) for you.
#
# Other models lean in other ways, often toward A. In the answers that Kumar and others published, to 2,886 exam questions, LLaMA-13B picks A 43% of the time, where A is the truth 23% of the time.
#
# ## Read next
#
# - Zheng and others (2024), ["Large Language Models Are Not Robust Multiple Choice Selectors"](https://arxiv.org/abs/2309.03882). The same lean in 20 models, and a way to learn it by reordering the options of only a few questions.
# - Zhao and others (2021), ["Calibrate Before Use"](https://arxiv.org/abs/2102.09690). Measuring a model's lean by asking it a question with no content.
#
# ## Sources
#
# - Guo, Pleiss, Sun and Weinberger (2017), "On Calibration of Modern Neural Networks", for the temperature.
# - Alexandari, Kundaje and Shrikumar (2020), ["Maximum Likelihood with Bias-Corrected Calibration is Hard-To-Beat at Label Shift Adaptation"](https://arxiv.org/abs/1901.06852), for the offsets, which they call *bias-corrected temperature scaling*.
# - We [computed LLaMA-13B's figures](../docs/benchmarks.md#other-peoples-files) from the data of [ConformalLLM](https://github.com/bhaweshiitk/ConformalLLM) (Kumar and others, 2023), whose questions and keys are from the MMLU exam set.
# - The towns are from GeoNames. The [data card](../calib_helpers/datasets/data/choices.md) has the prompt.
#
# Back to [the map](00_start_here.ipynb).
