# %% [markdown]
# # 09 · Do they hold?
#
# In lesson 08, ξ helped a little: one calibrator, on one model, on one sort of question. Koh claims much more, and his models were larger than ours, at 2 to 8 billion parameters. So we recorded a second one, SmolLM3, with 3 billion. Here is what it says about Atuntaqui.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import brier, ece, ece_noise_floor
from calib_helpers.datasets import load_generated, load_trial
from calib_helpers.display import show_responses
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_intervals, use_style
from calib_helpers.tokens import family_table, joint_intervals
from calib_helpers.widgets import explore, slider

use_style()
SMALL, LARGE = "smollm2-1.7b", "smollm3-3b"
TESTS = [(SMALL, "gsm8k"), (SMALL, "xquad"), (SMALL, "cities"), (LARGE, "gsm8k"), (LARGE, "cities")]
train, test = {}, {}
for model, domain in TESTS:
    train[model, domain] = load_generated(domain, "train", model=model)
    test[model, domain] = load_generated(domain, "test", model=model)
show_responses(train[LARGE, "cities"][16])

# %% tags=["claims"]
assert train[LARGE, "cities"].table.response[16] == "It is in Peru."

# %% [markdown]
# Peru again, with the same four routine tokens propping it up. The disease is the same. Does the cure work? Koh built 52 calibrators, and among so many, some will look good by luck alone. This lesson is about how to run such a trial without fooling yourself.
#
# **You will learn to**
#
# - see why the best of many methods flatters itself;
# - compare many at once, allowing for how many were tried;
# - give each claim of a study its own verdict.
#
# **Time:** {time}. **Needs:** lessons 06 to 08.
#
# ## As sure when wrong?
#
# Koh starts from the claim that a model sounds sure whether it is right or wrong. After 100 of its test responses about towns, we asked SmolLM3 whether its confidence was low, medium or high. It said "High" every time. Then we asked for a percentage, which is its *stated confidence*.

# %%
asked = test[LARGE, "cities"].table[:100]
stated = asked.stated_number.str.extract(r"(\d+%)")[0]
asked.groupby(stated.rename("it said")).correct.agg(responses="size", share_right="mean").round(2)

# %% tags=["claims"]
assert asked.stated_words.str.startswith("High").all() and set(stated) == {"95%", "100%"}
right_at = asked.groupby(stated).correct.mean()
assert right_at["95%"] < 0.5 < right_at["100%"]
on_problems = test[LARGE, "gsm8k"].table[:100]
said_there = on_problems.stated_number.str.extract(r"(\d+%)")[0]
right_there = on_problems.groupby(said_there).correct.mean()
assert set(said_there) == {"95%", "100%"} and right_there["95%"] > 0.7

# %% [markdown]
# {=sum(asked.correct == 0):} of those responses are wrong, and it never states less than 95%. The claim holds. Its numbers are not useless, though: on the towns, "95%" turns out to mean "probably not". (On school word problems it gives the same two numbers, and there "95%" is right {=right_there["95%"]:.0%} of the time.)
#
# ## The rules
#
# His main claim is that ξ improves a calibrator. We have five tests of it, each with 300 to 400 responses to train on and as many to judge by. Both models answered the towns, which tables and figures call `cities`, and `gsm8k`, which is school word problems. smollm2-1.7b also answered `xquad`, which is questions on passages from Wikipedia.
#
# We set the rules before looking, or we would find ourselves choosing the ones that give a good story.
#
# 1. Everything is fitted on training responses. It is judged on the same domain's test, which is **in domain**, and on the other domains', **out of domain**.
# 2. The Brier score decides, since even a constant can have a good ECE. But Koh judged by the ECE, so we give that too.
# 3. "Better" needs a 95% interval that leaves out 0, and that allows for how many were tried.
#
# The end of the third rule needs a section of its own.
#
# ## The best of many flatters itself
#
# Three runners are equally fast, and each is timed once with a shaky stopwatch: 9.9, 10.0 and 10.1 seconds. Someone had to come first, and 9.9 is not her true time. This is the **winner's curse**.
#
# ### Try it: add contestants
#
# These **simulated** calibrators are all equally good: each is the true probability plus a little noise of its own. We score them on 400 responses, pick the winner, and score them again on 400 new ones. **As you go from 2 contestants to 52, what happens to the winner's lead? How much of it survives?**


# %% tags=["drawing"] alt="Fifty-two lines, each joining a simulated calibrator's score on one test to its score on another. The lowest on the first test, drawn in bold, is in the middle of the pack on the second."
def contest(rng):
    truth = rng.uniform(0.1, 0.9, 400)
    labels = rng.random(400) < truth
    scores = np.mean((truth + rng.uniform(-0.1, 0.1, (52, 400)) - labels) ** 2, axis=1)
    return scores - scores.mean()


rng = np.random.default_rng(0)
chosen_on, judged_on = np.array([contest(rng) for _ in range(200)]).reshape(2, 100, 52)


def draw_curse(ax, n):
    scores = np.array([chosen_on[0, :n], judged_on[0, :n]])
    winner = scores[:, scores[0].argmin()]
    ax.plot([0, 1], scores, "o-", color=COLORS["reference"], alpha=0.4, linewidth=1)
    ax.plot([0, 1], winner, "o-", color=COLORS["with ξ"], linewidth=3)
    ax.text(-0.04, winner[0], "winner", color=COLORS["with ξ"], ha="right", va="center")
    ax.set(xticks=[0, 1], xticklabels=["The test that chose it", "New responses"])
    ax.set(xlim=(-0.3, 1.25), ylim=(-0.01, 0.01), ylabel="Brier score minus the average")
    ax.set_title(f"Simulated: the best of {n} scores {winner[0]:+.3f}, then {winner[1]:+.3f}")


explore(draw_curse, n=slider([2, 5, 10, 20, 52], start=52, label="Contestants"))

# %% tags=["claims"]
lead_of = {n: -chosen_on[:, :n].min(axis=1).mean() for n in (2, 52)}
assert lead_of[52] > 3 * lead_of[2] > 0
assert abs(judged_on[np.arange(100), chosen_on.argmin(axis=1)].mean()) < 0.001

# %% [markdown]
# <details><summary>What you should find</summary>
#
# The more contestants, the larger the lead. Over 100 such contests it averages {=lead_of[2]:.3f} with two and {=lead_of[52]:.3f} with 52, which is more than lesson 08 gained from its second temperature. On new responses, the winner is on average no better than the rest.
#
# </details>
#
# There are two cures. One is to choose on some responses, and report on others.
#
# ### Exercise
#
# `first` and `second` are arrays of every calibrator's Brier score, on two halves of the test set. Choose the winner on the first half, and return its honest score.


# %% tags=["exercise"]
def my_honest_score(first, second):
    return ...


check("09.2", my_honest_score)


# %% tags=["solution"]
def my_honest_score(first, second):
    return second[first.argmin()]


# %% tags=["slip"]
def my_honest_score(first, second):
    return second.min()


# %% [markdown]
# The other cure is to widen the intervals. A 95% interval misses the truth one time in twenty, so among forty of them about two will mislead. This is the problem of *multiple comparisons*. **Joint intervals** are stretched until, 19 times in 20, all of them hold at once. Then you may look at them all and pick any.
#
# ## Does ξ improve on its own base?
#
# Fitting 52 calibrators would keep you waiting, so their test confidences come ready-made. `load_trial` has a row for each response, and a column for each calibrator.
#
# Forty of the 52 use ξ: eight designs, each with any of the five scores, whose letters end its name. `family_table` gives each one's base, the calibrator that it would be without ξ.

# %%
family = family_table()
family.loc[["FrequencyTS_m", "FrequencyTS_mr", "FPS_mr"], ["without_xi"]]

# %% [markdown]
# We must count them fairly. On the towns, all five scores select the same four tokens, so the forty are eight calibrators, each under five names. To count each one five times would be to call one witness five times. So we keep a calibrator only if its confidences differ from all that we have kept.


# %%
def pairs_in(trial):
    """Return the names of the different ξ-calibrators, and those of their bases."""
    kept = {}
    for name in family.index:
        confidences = tuple(trial[name])
        if confidences not in kept:
            kept[confidences] = name
    base_of = family.without_xi[list(kept.values())].dropna()  # a base has no base
    return base_of.index, base_of


town_trial = load_trial("cities", "cities", model=LARGE)  # fitted on, and judged on
town_xi, town_bases = pairs_in(town_trial)

# %% [markdown]
# `joint_intervals` takes the labels, the confidences before, and the confidences after, with a column for each method. (If all are held against one baseline, "before" can be that one column.) It returns each one's `change` in Brier score, with the `low` and `high` ends of its interval. Below 0 is better.

# %%
town_labels = test[LARGE, "cities"].table.correct
town_changes = joint_intervals(town_labels, town_trial[town_bases], town_trial[town_xi])
town_changes.head(3).round(4)

# %% tags=["drawing"] alt="Eight intervals for the change in Brier score from adding ξ, on SmolLM3's towns. Most lie to the left of 0, by about 0.005. Three hold 0."
xlabel = "Brier score with ξ, minus without. A hollow dot could be luck."
plot_intervals(town_changes, xlabel=xlabel, title="On SmolLM3's towns, ξ mostly helps a little")
plt.show()

# %% tags=["claims"]
assert len(town_changes) == 8 and sum(town_changes.high < 0) > 4 and not any(town_changes.low > 0)

# %% [markdown]
# You know `FrequencyTS` and `FPS`. The others are their cousins from lesson 08's "Going further", and you need not know them apart. Of these eight, {=sum(town_changes.high < 0):} are clearly better than their bases.
#
# Now we count like that for every test, in domain and out, by both scores. Questions on one passage go wrong together, so `scenario` keeps them together in the resampling.


# %%
def tally(truth, before, after, metric="Brier"):
    changes = joint_intervals(truth.correct, before, after, metric=metric, scenario=truth.scenario)
    better, worse = sum(changes.high < 0), sum(changes.low > 0)
    return {"better": better, "unclear": len(changes) - better - worse, "worse": worse}


def count(model, fitted_on, judged_on, metric):
    trial = load_trial(fitted_on, judged_on, model=model)
    with_xi, bases = pairs_in(trial)
    return tally(test[model, judged_on].table, trial[bases], trial[with_xi], metric)


# %% tags=["drawing"] alt="Stacked bars count the ξ-calibrators that are clearly better, unclear or clearly worse than their bases. In domain, the Brier score favours ξ on the towns and is mostly unclear on gsm8k, and the ECE is unclear nearly throughout. Out of domain there are many of both."
SIZE = {SMALL: "1.7B", LARGE: "3B"}
runs = {f"{SIZE[m]}, in {d}": (m, d, d) for m, d in TESTS}
for m, a in TESTS:
    runs |= {f"{SIZE[m]}, {a} → {b}": (m, a, b) for same, b in TESTS if same == m and b != a}
shades = {"better": "#56B4E9", "unclear": "0.88", "worse": COLORS["wrong"]}
fig, axes = plt.subplots(1, 2, figsize=(10, 5.6), sharey=True)
counts = {}
for ax, metric in zip(axes, ["Brier", "ECE"], strict=True):
    counts[metric] = pd.DataFrame({name: count(*run, metric) for name, run in runs.items()}).T
    counts[metric].plot.barh(stacked=True, color=shades, width=0.8, legend=False, ax=ax)
    for bars in ax.containers:
        ax.bar_label(
            bars, [f"{n:.0f}" if n > 1 else "" for n in bars.datavalues], label_type="center"
        )
    ax.axhline(len(TESTS) - 0.5, color=COLORS["raw"], linewidth=1)
    ax.set(title=f"By the {metric}".replace("Brier", "Brier score"), ylim=(len(runs) - 0.4, -0.6))
    ax.set_xlabel("Different ξ-calibrators")
fig.legend(
    ax.containers,
    ["clearly better", "unclear", "clearly worse"],
    loc="outside lower center",
    ncols=3,
)
fig.suptitle("Against its own base, ξ wins in some tests and loses in others")
plt.show()

# %% tags=["claims"]
home, away = counts["Brier"][:5], counts["Brier"][5:]
on_towns = home.filter(like="cities", axis=0)
assert (on_towns.better > 4).all() and not on_towns.worse.any() and home.unclear.iloc[1] == 24
assert home.better.iloc[0] == home.worse.iloc[0] > 2
assert list(home.loc["3B, in gsm8k"]) == [2, 30, 0]
assert not counts["ECE"].better[:5].any()
for size in SIZE.values():
    carried = away.filter(like=size, axis=0).sum()
    assert 0.75 < carried.worse / carried.better < 1.3
assert away.worse["1.7B, cities → gsm8k"] == 8 and away.better["1.7B, cities → xquad"] == 8
assert away.better["3B, cities → gsm8k"] == 8 and away.index[-1] == "3B, cities → gsm8k"
abroad, y = load_trial("cities", "xquad"), test[SMALL, "xquad"].table.correct
assert all(brier(y, abroad[name]) > brier(y, abroad.raw) for name in pairs_in(abroad)[0])

# %% [markdown]
# Read above the line first, which is in domain. By the Brier score, ξ helps on the towns, for both models. On gsm8k most are unclear. With the smaller model it hurts as many calibrators there as it helps, and with the larger it helps just two of the 32. On xquad we see nothing. (Some scores select no token, or the same ones, which leaves fewer than forty to count.)
#
# By Koh's own measure, the ECE, nothing in domain is clearly better. That is no proof of no effect: the ECE is the noisier score, and a few hundred responses cannot settle it.
#
# Below the line, each fit is carried to another domain. Find the two rows that begin "1.7B, cities". The same eight fits, made on the towns, are all clearly worse than their bases on gsm8k. On xquad they all clearly beat their bases, and yet all lose to the raw confidences. And with SmolLM3, in the last row, ξ helps all eight on gsm8k. Any one of these rows would make a convincing paper.
#
# ## Is it worth using?
#
# Beating your own base is a low bar. The higher one is a simple baseline. You know the constant and response Platt. Here is one that is fitted to nothing at all: the **sequence probability**, the product of a response's token confidences. **Guess first: where will it place against the best of the 52?**

# %%
scores = {}
for model, domain in TESTS:
    trial, responses = load_trial(domain, domain, model=model), test[model, domain]
    trial["sequence probability"] = pd.Series(responses.confidence).groupby(responses.owner).prod()
    briers = pd.Series({name: brier(responses.table.correct, trial[name]) for name in trial})
    briers["best of the 52"] = briers[family.index].min()
    scores[model, domain] = briers
SHOWN = ["raw", "constant", "best of the 52", "response Platt", "sequence probability"]
pd.DataFrame(scores).loc[SHOWN].round(3)

# %% tags=["claims"]
table = pd.DataFrame(scores)
lead = table.loc["best of the 52"] - table.loc["response Platt"]
assert (lead > -0.001).all() and ((lead < 0.001) == [0, 1, 0, 1, 0]).all()
assert ((table.loc["sequence probability"] < table.loc["best of the 52"]) == [0, 0, 1, 0, 1]).all()
assert (table.loc["sequence probability"] > table.loc["constant"]).drop("cities", level=1).all()

# %% [markdown] tags=["reveal"]
# On the towns it beats all 52, for both models, since multiplying by a routine 1 dilutes nothing. On long responses it shrinks toward 0, and is useless. And plain response Platt is ahead of the best of the 52 in three tests, and level in the other two, even with the winner's curse on their side.

# %% [markdown]
# One chance is left. Lesson 08's problem mended timid confidences with a second step, Platt scaling. So give every ξ-calibrator that step. To be fair to its base, we must give it to the base too.

# %%
second_step = {}
for model, domain in TESTS:
    trial, truth = load_trial(domain, domain, model=model), test[model, domain].table
    with_xi, bases = pairs_in(trial)
    before, after = trial[bases + " + Platt"], trial[with_xi + " + Platt"]  # adds to each name
    second_step[model, domain] = tally(truth, before, after)
pd.DataFrame(second_step)

# %% tags=["claims"]
stretched = pd.DataFrame(second_step).T
assert not stretched.better[1:].any() and 0 < stretched.better.iloc[0] < 6
assert stretched.worse.iloc[0] > 0

# %% [markdown]
# In four tests of the five, ξ has no clear gain left over its base. In the other, a few of the forty still move each way. And do they now beat response Platt?

# %%
against_platt = {}
for model, domain in TESTS:
    trial, truth = load_trial(domain, domain, model=model), test[model, domain].table
    two_steps = trial[pairs_in(trial)[0] + " + Platt"]
    against_platt[model, domain] = tally(truth, trial["response Platt"], two_steps)
pd.DataFrame(against_platt)

# %% tags=["claims"]
at_last = pd.DataFrame(against_platt).T
assert (
    at_last.better.sum() == at_last.better[LARGE, "gsm8k"] == 1
    and at_last.worse[SMALL, "cities"] > 4
)
assert at_last.unclear.sum() > 0.9 * at_last.sum(axis=None).sum()

# %% [markdown]
# Most can no longer be told from it, except on the smaller model's towns, where most are still clearly behind. Just one is clearly ahead, in just one test. Our intervals are joint within a test, and we have run five, so we would want to see that again before believing it.
#
# ## Problem: referee a paper
#
# A paper tries forty new methods against a baseline, on 1,200 questions about 150 passages. (The rows are **simulated**, so that we know the truth.) `paper` has each question's passage, label and baseline confidence, and `methods` has a column of confidences for each method.

# %%
paper, methods = problem_data("09.4")
to_beat = brier(paper.correct, paper.baseline)
n_ahead = sum(brier(paper.correct, methods[name]) < to_beat for name in methods)
print(f"The authors write: {n_ahead} of our 40 methods beat the baseline.")

# %% [markdown]
# **Which methods would you let them claim? Return a list of their names.** Of those that are really better you may miss one at most, and you must not pass any other.

# %% tags=["problem"]
my_methods = ...

check("09.4", my_methods)

# %% [markdown] tags=["hints"]
# 1. A lower Brier score is not enough. Each method needs an interval on its difference from the baseline.
# 2. Forty intervals give luck forty chances.
# 3. Eight questions on one passage go right and wrong together. How many independent pieces of evidence are there?

# %% tags=["solution"]
labels, passages = paper.correct, paper.passage
against_baseline = joint_intervals(labels, paper.baseline, methods, scenario=passages)
is_clear = against_baseline.high < 0
claimable = against_baseline[is_clear]
my_methods = list(claimable.index)

# %% tags=["claims"]
by_row = joint_intervals(labels, paper.baseline, methods)
assert n_ahead > sum(by_row.high < 0) > len(my_methods)

# %% [markdown] tags=["reasoning"]
# Of the {=n_ahead:} that are ahead, {=len(my_methods):} survive. So many are ahead because they all face the same baseline, which was unlucky on these passages. Two things widen the intervals. There are forty of them, and the evidence is 150 passages, not 1,200 rows: a method that misjudges a passage misjudges all its questions. Joint intervals that resampled single rows would have passed {=sum(by_row.high < 0):}.

# %% tags=["alternative"]
from scipy.stats import ttest_1samp

errors = methods.sub(paper.correct, axis=0) ** 2
gaps = errors.sub((paper.baseline - paper.correct) ** 2, axis=0).groupby(paper.passage).mean()
my_methods = methods.columns[ttest_1samp(gaps, 0, alternative="less").pvalue < 0.025 / 40]

# %% tags=["slip"]
my_methods = joint_intervals(paper.correct, paper.baseline, methods).query("high < 0").index

# %% tags=["slip"]
my_methods = joint_intervals(paper.correct, paper.baseline, methods).query("change < 0").index

# %% [markdown]
# ## Summary: a verdict on each claim
#
# The evidence for the starred claims is in "Going further".
#
# | Koh's claim | smollm2-1.7b | smollm3-3b |
# |---|---|---|
# | A model sounds sure, right or wrong | not asked | **holds** |
# | Its tokens score sure, right or wrong\* | **holds** | **holds** |
# | ξ improves a calibrator in domain | by Brier, **on the towns**, and mixed on gsm8k; by ECE, not shown | by Brier, **on the towns**, and seldom on gsm8k; by ECE, not shown |
# | And out of domain | **harms about as often as it helps** | the same |
# | High-ξ tokens drive confidence\* | yes, but mostly because they are many | the same |
# | ξ lowers wrong responses, and raises right ones\* | it only raises | the same |
# | More data helps\* | **holds** for a large calibrator | the same |
# | Free text is hard to grade\* | **holds** | not tried |
#
# Count identical methods once, allow for how many you tried, and put a simple baseline beside every clever method. [Lesson 19](19_a_method_of_your_own.ipynb) turns these habits on a method of our own.
#
# ## Which is true?
#
# **1.** A paper tries 52 calibrators on one test set. The best has a Brier score 0.005 below the baseline's.
#
# - (a) The best is better than the baseline by about 0.005.
# - (b) The best is no better than the baseline.
# - (c) We cannot yet tell.
#
# <details><summary>Answer</summary>
#
# **(c).** Equal contestants produced a gap like that, against (a). But luck being able to explain a gap does not show that it did, against (b). Ask for new test responses or joint intervals.
#
# </details>
#
# **2.** A calibrator is clearly better than its base, with a joint interval of −0.003 to −0.001.
#
# - (a) The gain is probably luck, since it is so small.
# - (b) The gain is real, and may not matter.
# - (c) The gain is real, so this is the calibrator to use.
#
# <details><summary>Answer</summary>
#
# **(b).** Two near-identical calibrators make the same errors, so a paired interval can resolve a tiny gap, against (a). But beating your own base is not beating the best simple alternative, against (c).
#
# </details>
#
# ## Going further
#
# ### Sure tokens, and what drives them
#
# Here are the wrong test responses alone. `before` is their mean token confidence. Lesson 07's `zeroing` then takes away the tokens that ξ_m selects, and as a control as many random ones.

# %%
from calib_helpers.tokens import select_tokens, zeroing

when_wrong = {}
for key in TESTS:
    wrong = test[key][test[key].table.correct == 0]
    when_wrong[key] = zeroing(wrong, select_tokens(train[key], "m")).mean()
pd.DataFrame(when_wrong).round(2)

# %% tags=["claims"]
sure = pd.DataFrame(when_wrong).T
assert sure.before.min() > 0.85
assert ((sure.before - sure.control) / (sure.before - sure.zeroed)).min() > 0.8

# %% [markdown]
# Wrong responses score at least {=sure.before.min():.2f} in every test. Zeroing the high-ξ tokens does pull that down, but the control goes most of the way too.
#
# ### Down when wrong, and up when right?
#
# Here is how far ξ moves a response's confidence from its base's, on average over the different ξ-calibrators.

# %%
moves = {}
for model, domain in TESTS:
    trial = load_trial(domain, domain, model=model)
    with_xi, bases = pairs_in(trial)
    move = trial[with_xi].mean(axis=1) - trial[bases].mean(axis=1)
    is_right = test[model, domain].table.correct == 1
    moves[model, domain] = {"if wrong": move[~is_right].mean(), "if right": move[is_right].mean()}
pd.DataFrame(moves).round(3)

# %% tags=["claims"]
moved = pd.DataFrame(moves).T
assert moved["if wrong"].min() > -0.002
assert moved["if right"].xs("cities", level=1).between(0.01, 0.025).all()
assert moved["if right"].drop("cities", level=1).max() < 0.005

# %% [markdown]
# Half of the claim holds, on the towns: for both models, right responses go up by a percentage point or two. But in no test do the wrong ones come down.
#
# ### By his own measure
#
# The counts above set each ξ-calibrator against its base. Here are the ECEs themselves, for lesson 08's three calibrators and the baselines. (`TemperatureScaling` is Koh's name for its one temperature.) The last row is the noise floor of `FrequencyTS_mr`.

# %%
NAMED = ["raw", "constant", "response Platt", "TemperatureScaling", "FrequencyTS_mr", "FPS_mr"]
eces = {}
for model, domain in TESTS:
    trial, y = load_trial(domain, domain, model=model), test[model, domain].table.correct
    eces[model, domain] = {name: ece(y, trial[name]) for name in NAMED}
    eces[model, domain]["noise floor"] = ece_noise_floor(trial["FrequencyTS_mr"]).p95
pd.DataFrame(eces).round(3)

# %% tags=["claims"]
by_ece = pd.DataFrame(eces)
assert (by_ece.loc["constant"] < by_ece.loc["FrequencyTS_mr"]).all()

# %% [markdown]
# In all five tests, the constant has a lower ECE than FrequencyTS, while saying nothing about any response. That is why we did not let the ECE decide.
#
# ### More data, and more knobs
#
# Koh suggests that his calibrators may be too small or too large, and that more training data would help. Two temperatures cannot use much data, so we take `FLHS_m`, which makes each step's temperature from 16 numbers that describe the model's inner state. To shrink it, we show it only the first of those numbers.

# %%
from dataclasses import replace

from calib_helpers.tokens import calibrator_family


def test_brier(model, n_labels, n_inputs):
    old, new = train[model, "cities"][:n_labels], test[model, "cities"]
    old = replace(old, vectors={"hidden": old.vectors["hidden"][:, :n_inputs]})
    new = replace(new, vectors={"hidden": new.vectors["hidden"][:, :n_inputs]})
    fitted = calibrator_family()["FLHS_m"].fit(old, old.table.correct)
    return brier(new.table.correct, fitted.predict(new))


# %% tags=["drawing"] alt="Test Brier score against the number of labels, for both models. With one input the line is flat. With 16 inputs it starts far worse at 25 labels, and ends well below for the smaller model, and level for the larger."
from calib_helpers.plots import plot_curves

N_LABELS, learning = [25, 50, 100, 300], {}
fig, axes = plt.subplots(1, 2, figsize=(10, 3.9), sharey=True)
for ax, model in zip(axes, (SMALL, LARGE), strict=True):
    learning[model] = {
        name: [test_brier(model, n, size) for n in N_LABELS]
        for name, size in {"1 input": 1, "16 inputs": 16}.items()
    }
    ax.set(ylim=(0.12, 0.29), xticks=N_LABELS)
    plot_curves(N_LABELS, learning[model], xlabel="Labels", ylabel="", title=model, ax=ax)
axes[0].set_ylabel("Brier score on test towns")
fig.suptitle("Sixteen inputs are too many for 25 labels, but not for 300")
plt.show()

# %% tags=["claims"]
for model, curves in learning.items():
    assert curves["16 inputs"][0] > curves["1 input"][0] + 0.04
    assert curves["16 inputs"][-1] < curves["16 inputs"][0] - 0.05
    assert min(min(curve) for curve in curves.values()) > table[model, "cities"]["response Platt"]
ends = {m: curves["1 input"][-1] - curves["16 inputs"][-1] for m, curves in learning.items()}
assert ends[SMALL] > 0.02 and abs(ends[LARGE]) < 0.01

# %% [markdown]
# Each point is a single fit, so read only the large gaps. With 25 labels the larger calibrator is too large, and learns its training responses by heart. More data cures that, for both models, and does nothing for the calibrator with one input. With 300 labels, one input is too few for smollm2-1.7b, while for SmolLM3 the two sizes end level. Even the best point on each chart is behind response Platt.
#
# ### How much does the grader matter?
#
# A language model read 50 of the smaller model's graded responses from each domain. It disputed no grade on gsm8k or the towns, and four on xquad, where three of the six "wrong" responses were right in other words. So let us **simulate** a kinder grader, which passes half of the responses that ours failed.

# %%
reading = test[SMALL, "xquad"]
strict = reading.table.correct.mean()
kinder = strict + (1 - strict) / 2
print(f"mean confidence {reading.mean_confidence().mean():.2f}")
print(f"share right {strict:.2f} by our grader, and {kinder:.2f} by the kinder one")

# %% tags=["claims"]
assert strict + 0.02 < reading.mean_confidence().mean() < kinder - 0.02

# %% [markdown]
# The same confidences are a little too high by one grader, and too low by the other, so a fix would push them opposite ways. Three in six is a rough figure, yet it is enough to put a question mark over all that we found on xquad.
#
# ## Read next
#
# - Miller (2024), ["Adding Error Bars to Evals"](https://arxiv.org/abs/2411.00640). How to measure the difference between two models, and how to plan an evaluation that can find it.
# - Dodge and others (2019), ["Show Your Work"](https://arxiv.org/abs/1909.03004). Why a best score means little unless you know how many tries it is the best of.
#
# ## Sources
#
# - Callum Koh (2024), "How can Token Occurences Calibrate Large Language Model Confidence?" ([github.com/u7122029/text_gen_calibration](https://github.com/u7122029/text_gen_calibration)), for the claims. Lesson 08 lists where we depart from his set-up.
# - GSM8K is by Cobbe and others (2021), XQuAD by Artetxe, Ruder and Yogatama (2020), and the towns are from GeoNames. The [data card](../calib_helpers/datasets/data/real.md) has their licences, our graders' errors, and the commands that remake everything.
# - The baselines and the intervals are ours.
#
# Next: [10 · The lean](10_the_lean.ipynb)
