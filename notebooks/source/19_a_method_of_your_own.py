# %% [markdown]
# # 19 · A method of your own
#
# Lesson 09 judged someone else's idea. Judging your own is harder, because you want it to work. This is the true story of ours, a calibrator that we call **response ξ**. Here is its first version, which we tuned on lesson 06's word problems.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import PlattScaling, brier, logit
from calib_helpers.datasets import load_generated, load_trial
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_intervals, use_style
from calib_helpers.tokens import XiResponseScaling, joint_intervals, select_tokens
from calib_helpers.widgets import explore, slider

use_style()


def errors(old, new):
    """Fit both methods on `old`, and return their squared errors on `new`."""
    platt = PlattScaling().fit(old.mean_confidence(), old.table.correct)
    ours = XiResponseScaling(tuned_for="templates").fit(old, old.table.correct)  # first version
    p = {"response Platt": platt.predict(new.mean_confidence()), "ours": ours.predict(new)}
    return pd.DataFrame({name: (p[name] - new.table.correct) ** 2 for name in p})


sums, new_sums = load_generated("sums", "train"), load_generated("sums", "test")
first_try = errors(sums, new_sums).mean()
first_try.to_frame("Brier score").round(3)

# %% [markdown]
# As they stand, none of Koh's 52 got clear of response Platt in lesson 09, and ours leaves it far behind. The test responses were held out, and the gain is much too large for luck. Even so, most of it is not what it seems.
#
# **You will learn to**
#
# - spot a test that leaks, and split so that it does not;
# - build a calibrator from several summaries of a response;
# - tune it without touching the test, freeze it, and take what comes.
#
# **Time:** {time}. **Needs:** lessons 04 and 06 to 09.
#
# ## The leak
#
# Those problems were made by filling {=sums.table.template.nunique():} templates with names and numbers. So here is a calibrator that never reads the response at all. It looks up the question's template, and reports the model's training accuracy on that template. **Guess first: will it beat response Platt?**

# %%
by_template = sums.table.groupby("template").correct.mean()
looked_up = brier(new_sums.table.correct, new_sums.table.template.map(by_template))
print(f"Brier score of the look-up table: {looked_up:.3f}")

# %% tags=["claims"]
assert first_try["ours"] < looked_up < first_try["response Platt"] - 0.03

# %% [markdown] tags=["reveal"]
# Easily: {=looked_up:.3f} against {=first_try["response Platt"]:.3f}. That is about half of our lead, from a method that knows nothing about confidence.

# %% tags=["drawing"] alt="One dot for each template, its training accuracy against its test accuracy. The dots run along the diagonal from near 0 to near 0.9."
fig, ax = plt.subplots(figsize=(6.4, 4.4))
ax.plot([0, 1], [0, 1], "--", color=COLORS["reference"], linewidth=1)
ax.scatter(by_template, new_sums.table.groupby("template").correct.mean(), color=COLORS["raw"])
ax.set(xlabel="A template's accuracy in training", ylabel="Its accuracy in the test")
ax.set_title("Know the template, and you know the test")
plt.show()

# %% tags=["claims"]
gains = first_try["response Platt"] - np.array([looked_up, first_try["ours"]])
assert 0.4 < gains[0] / gains[1] < 0.6

# %% [markdown]
# Some templates are easy and some are hopeless, and the test has the same ones as the training set. Our method can see which words a response contains, so it can recognise a template and collect this gain for nothing.
#
# When a test lets a method use something that it will not have in real life, we say that the test **leaks** (*data leakage*). The cure is to hold out whatever will be new. Real users will bring new templates, so we judge each template by a fit that never saw it.

# %%
parts = []
for template in by_template.index:
    others = sums[sums.table.template != template]
    parts.append(errors(others, new_sums[new_sums.table.template == template]))
held_out = pd.concat(parts).mean()
held_out.to_frame("Brier score").round(3)

# %% tags=["claims"]
first_lead = first_try["response Platt"] - first_try["ours"]
honest_lead = held_out["response Platt"] - held_out["ours"]
assert 0 < honest_lead < first_lead / 3
leads = np.array([(part["response Platt"] - part["ours"]).mean() for part in parts])
assert leads.mean() < 2 * leads.std() / np.sqrt(len(leads))

# %% [markdown]
# Our lead shrinks from {=first_lead:.3f} to {=honest_lead:.3f}, and with so few templates even that could be luck. So we started again, on lesson 09's real questions. Let us rebuild the method there, one piece at a time.
#
# ## Summarise first, and calibrate afterwards
#
# Koh's calibrators adjust each token and then average, which lets the routine tokens outvote the rest. We turn that around. First boil the response down to a few numbers, keeping the two sorts of token apart. Then let the labels say how much each number counts.
#
# Turn each token's confidence into a logit, as in lesson 01. The first two numbers are the mean of those for the high-ξ tokens, and for the others. The third is the response's **surprise**. A token's surprise is minus the logarithm of its confidence: 0 for a certain token, and 0.69 for a coin toss. A response's surprise is the sum of its tokens', which makes it minus the logarithm of lesson 09's sequence probability.
#
# ### Exercise
#
# Write a response's surprise, from a NumPy array of its tokens' confidences.


# %% tags=["exercise"]
def my_surprise(confidences):
    return ...


check("19.1", my_surprise)


# %% tags=["solution"]
def my_surprise(confidences):
    return -np.log(confidences).sum()


# %% tags=["slip"]
def my_surprise(confidences):
    return -np.log(confidences).mean()


# %% [markdown]
# Here are all three for our old friend, "It is in Peru." We keep confidences a little away from 1, or one very sure token would swamp a mean of logits. And we take the logarithm of the surprise, since a few responses have far more of it than the rest.

# %%
towns = load_generated("cities", "train")
routine = select_tokens(towns, "m")


def summarise(response):
    p = response.confidence.clip(0.0001, 0.9999)
    z, is_routine = logit(p), response.is_among(routine)
    surprise = -np.log(p).sum()
    return {
        "high ξ": z[is_routine].mean(),
        "other": z[~is_routine].mean(),
        "log surprise": np.log(surprise),
    }


pd.Series(summarise(towns[16])).round(2).to_frame("It is in Peru.")

# %% [markdown]
# Do the same for all 400 training towns. The three numbers have different sizes, so we put them on one scale: take away each one's mean, and divide by its standard deviation.

# %%
summaries = pd.DataFrame([summarise(towns[row]) for row in range(len(towns))])
scaled = (summaries - summaries.mean()) / summaries.std(ddof=0)
labels = towns.table.correct

# %% tags=["drawing"] alt="Each training town as a dot, placed by its log surprise and the mean logit of its high-ξ tokens. Right responses gather on the left and wrong ones on the right. Up and down makes little difference."
fig, ax = plt.subplots(figsize=(7.5, 4.4))
for correct, name, marker in ((1, "right", "o"), (0, "wrong", "x")):
    dots = summaries[labels == correct]
    ax.scatter(dots["log surprise"], dots["high ξ"], 18, COLORS[name], marker=marker, label=name)
spot = summaries["log surprise"][16], summaries["high ξ"][16]
ax.annotate("It is in Peru.", spot, (0.3, 7.35), arrowprops={"arrowstyle": "->"})
ax.set(xlabel="Log surprise", ylabel="Mean logit of the high-ξ tokens")
ax.set(title="Each response is now a point, and its place says a lot")
ax.legend(loc="lower left")
plt.show()

# %% [markdown]
# Left and right matter a great deal here, and up and down much less. We need a fit that can find that out. It is Platt scaling with a slope for each number:
#
# $$p = \text{sigmoid}(a_1 x_1 + a_2 x_2 + a_3 x_3 + b)$$
#
# Its usual name is **logistic regression**, and scikit-learn has it ready. The numbers that go in are its *inputs*.

# %%
from sklearn.linear_model import LogisticRegression

regression = LogisticRegression(solver="newton-cholesky", tol=1e-8)  # a precise solver
regression.fit(scaled, labels)
pd.Series(regression.coef_[0], scaled.columns).round(2).to_frame("slope")

# %% tags=["claims"]
slopes = regression.coef_[0]
assert slopes[2] < -5 * abs(slopes[:2]).max()
assert summaries.other.corr(summaries["log surprise"]) < -0.75

# %% [markdown]
# More surprise lowers the confidence, and it gets nearly all the say. With only one doubtful token in a response, `other` tells much the same story, and the fit needs just one of the two. So on the towns, splitting the tokens by ξ has bought nothing. A sum of surprises already lets the routine tokens count for next to nothing.
#
# ## Words, with a brake
#
# A model may also have bad habits, such as naming one favourite country whenever it has no idea. So we add an input for each token that is in at least 1% of the responses: does this response contain it?

# %%
contains = {}
for token in select_tokens(towns, "r", threshold=0.01, min_rfr=0):
    owners = towns.owner[towns.is_among([token])]  # the responses that it appears in
    contains[token] = np.isin(range(len(towns)), owners)
words = pd.DataFrame(contains)
print(f"{words.shape[1]} more inputs, for {len(words)} labels")

# %% [markdown]
# These are the very inputs that recognised templates, and there are enough of them to memorise luck. They need a brake. scikit-learn already adds a penalty for large slopes to the loss, which is called *regularisation*. If we enter a yes as 0.3 and not as 1, a word needs a larger slope to have the same effect, and so pays more. We call that number the words' **weight**.
#
# How do we choose it? Not on the test, which we can spend only once. We use lesson 04's **cross-validation**: cut the training responses into five parts, and judge each part by a fit to the other four. Any cut will do here, since all the towns are asked in the same words, as future ones will be.

# %%
from sklearn.model_selection import cross_val_predict

WEIGHTS, on_own, on_others = [0, 0.1, 0.3, 1, 3, 10], [], []
for weight in WEIGHTS:
    inputs = np.hstack([scaled, weight * words])  # the two tables, side by side
    unseen = cross_val_predict(regression, inputs, labels, cv=5, method="predict_proba")
    seen = regression.fit(inputs, labels).predict_proba(inputs)
    on_others.append(brier(labels, unseen[:, 1]))  # column 1 is the chance of a label of 1
    on_own.append(brier(labels, seen[:, 1]))

# %% [markdown]
# ### Try it: release the brake
#
# **Which weight would you choose by the score on the fit's own rows? And by cross-validation?**


# %% tags=["drawing"] alt="Brier score against the words' weight. On the fit's own rows it falls all the way. By cross-validation it dips slightly, and then rises."
def draw_brake(ax, weight):
    at = WEIGHTS.index(weight)
    for name, values, color, side in (
        ("its own rows", on_own, COLORS["reference"], "top"),
        ("cross-validated", on_others, COLORS["response ξ"], "bottom"),
    ):
        ax.plot(values[: at + 1], "o-", color=color)
        ax.text(at + 0.15, values[at], f"{name}\n{values[at]:.3f}", color=color, va=side)
    ax.set(xticks=range(6), xticklabels=WEIGHTS, xlim=(-0.3, 6.8), xlabel="The words' weight")
    ax.set(ylim=(min(on_own) - 0.01, max(on_others) + 0.01), ylabel="Brier score")
    ax.set_title("The same fits, scored on their own rows and on others")


explore(draw_brake, weight=slider(WEIGHTS, start=0.3, label="Weight"))

# %% tags=["claims"]
best_weight = WEIGHTS[np.argmin(on_others)]
assert (np.diff(on_own) < 0).all() and best_weight in (0.3, 1) and on_others[-1] > on_others[0]

# %% [markdown]
# <details><summary>What you should find</summary>
#
# By its own rows you would take the largest, since more freedom always fits them better. Cross-validation prefers {=best_weight:g}, and at 10 the words do more harm than good. That is for the towns. We wanted one weight for all three of lesson 09's domains, and settled on the more cautious 0.3.
#
# </details>
#
# ## Freeze it
#
# That is response ξ, but for one safeguard. A response of unusual length, or with few familiar tokens, is probably from another domain, and is handed to response Platt. In the package it is `XiResponseScaling()`.
#
# We tried some thirty variations, by cross-validation on the smaller model's training responses, and then stopped. But thirty tries bring their own winner's curse, and we had shaped the method around the same three domains that would judge it. It needed responses that it had never been near. SmolLM3's would do: the questions are the same, but the model is new.
#
# So before SmolLM3's responses were graded, we wrote down the method, its four rivals and what would count as a pass: clearly better than all four. This is called *preregistration*. Only the recipe is frozen: its slopes are fitted afresh, on SmolLM3's training responses. Three rivals are from lesson 09, and **sequence Platt** is Platt scaling on the logarithm of the sequence probability.

# %% tags=["claims"]
by_hand = np.hstack([scaled, 0.3 * words])
packaged = XiResponseScaling(cautious=False).fit(towns, labels).predict(towns)
assert np.allclose(
    regression.fit(by_hand, labels).predict_proba(by_hand)[:, 1], packaged, atol=1e-5
)

# %%
RIVALS = ["constant", "response Platt", "sequence probability", "sequence Platt"]


def against_rivals(model, domain):
    trial, test = (
        load_trial(domain, domain, model=model),
        load_generated(domain, "test", model=model),
    )
    trial["sequence probability"] = pd.Series(test.confidence).groupby(test.owner).prod()
    ours, truth = trial[["response ξ"] * len(RIVALS)], test.table
    changes = joint_intervals(truth.correct, trial[RIVALS], ours, scenario=truth.scenario)
    return changes.set_axis(RIVALS)


familiar, clean = against_rivals("smollm2-1.7b", "cities"), against_rivals("smollm3-3b", "cities")

# %% [markdown]
# On the smaller model's test towns, response ξ clearly beats response Platt. **Guess first: will it do so on SmolLM3's?**


# %% tags=["drawing"] alt="Intervals for response ξ's Brier score minus each rival's. On the model that it was tuned for, it clearly beats response Platt. On the new model, it beats only the constant, and the other three intervals hold 0."
def draw_both(old, new):
    fig, axes = plt.subplots(1, 2, figsize=(10, 3.4), sharex=True, sharey=True)
    plot_intervals(old, xlabel="", title="The model that it was tuned for", ax=axes[0])
    plot_intervals(new, xlabel="", title="A model that it had never met", ax=axes[1])
    fig.supxlabel("Our Brier score minus theirs. Left of 0, we win. A hollow dot could be luck.")
    plt.show()


draw_both(familiar, clean)

# %% tags=["claims"]
assert familiar.high["response Platt"] < 0 and (familiar.high[2:] > 0).all()
assert clean.high["constant"] < 0 and (clean.high[1:] > 0).all() and (clean.low < 0).all()
versus_platt = clean.loc["response Platt"]
assert abs(versus_platt.change) < 0.002 and versus_platt.low < -0.005

# %% [markdown] tags=["reveal"]
# No. Against response Platt the change is {=versus_platt.change:+.3f}, with an interval from {=versus_platt.low:+.3f} to {=versus_platt.high:+.3f}. It is level with the sequence probability too, which is fitted to nothing. (On the towns it would have missed our bar with the first model as well, where it ties with both sequence rivals.)

# %% [markdown]
# The towns are half of the test. The other half is gsm8k, whose long responses give a clever summary more to work on. The sequence probability is useless there, so we leave it out of the picture.

# %%
long_familiar = against_rivals("smollm2-1.7b", "gsm8k").drop("sequence probability")
long_clean = against_rivals("smollm3-3b", "gsm8k").drop("sequence probability")

# %% tags=["drawing"] alt="The same intervals on gsm8k. On the model that it was tuned for, response ξ clearly beats all three rivals. On the new model it is ahead of all three by less, and every interval holds 0."
draw_both(long_familiar, long_clean)

# %% tags=["claims"]
assert (long_familiar.high < 0).all() and (long_clean.change < 0).all()
assert (long_clean.high > 0).all() and (long_clean.change > long_familiar.change / 2).all()
n_wrong = sum(load_generated("gsm8k", "test", model="smollm3-3b").table.correct == 0)

# %% [markdown]
# Here, on the first model, it clears the bar. On the new one it is still ahead of every rival, but by less than half as much, and each of these leads could be luck. SmolLM3 gets only {=n_wrong:} of the 300 problems wrong, which is little to judge by.
#
# So **response ξ did not pass its first clean test**, in either domain. It did not lose, either, and 300 responses could hide a small gain. We can now think of a dozen ways to improve it, but if we tried them on these responses, this would no longer be a clean test. The honest report is the one that we promised to make.

# %% [markdown]
# ## Problem: next month's customers
#
# A **simulated** help desk has 1,200 graded responses, to 30 customers. A colleague has summarised each by its `mean_logit`, and by how much it uses each of 20 nouns and 20 verbs. They use all 41 inputs, and are pleased with their cross-validation.

# %%
labelled, new = problem_data("19.2")
nouns, verbs = (list(labelled.filter(like=name)) for name in ("noun", "verb"))
everything = labelled[["mean_logit", *nouns, *verbs]]
theirs = cross_val_predict(regression, everything, labelled.correct, method="predict_proba")
print(f"their Brier score: {brier(labelled.correct, theirs[:, 1]):.3f}")
labelled[["customer", "mean_logit", "noun_1", "verb_1", "correct"]].head(3)

# %% [markdown]
# `new` holds 6,000 responses to next month's customers, all of them new. **Return the probability that each is right, in its order.** Should the nouns go in? Should the verbs? Decide on `labelled`. The check marks your Brier score.

# %% tags=["problem"]
my_p = ...

check("19.2", my_p)

# %% [markdown] tags=["hints"]
# 1. What will be new next month? Your own test must hold that out.
# 2. Fit on customers 0 to 14 and judge on the rest, and then the other way round. Do that for each choice of inputs.
# 3. `LogisticRegression().fit(table[columns], table.correct)` fits, and `predict_proba(other[columns])[:, 1]` gives the probabilities.

# %% tags=["solution"]
candidates = {"neither": [], "nouns": nouns, "verbs": verbs, "both": nouns + verbs}
halves = labelled[labelled.customer < 15], labelled[labelled.customer >= 15]
on_strangers = dict.fromkeys(candidates, 0)
for name, extra in candidates.items():
    columns = ["mean_logit", *extra]
    for old, other in (halves, halves[::-1]):
        p = LogisticRegression().fit(old[columns], old.correct).predict_proba(other[columns])
        on_strangers[name] += brier(other.correct, p[:, 1]) / 2
chosen = ["mean_logit", *candidates[min(on_strangers, key=on_strangers.get)]]
my_p = LogisticRegression().fit(labelled[chosen], labelled.correct).predict_proba(new[chosen])[:, 1]

# %% tags=["claims"]
by_row = {}
for name, extra in candidates.items():
    inputs = labelled[["mean_logit", *extra]]
    p = cross_val_predict(regression, inputs, labelled.correct, method="predict_proba")
    by_row[name] = brier(labelled.correct, p[:, 1])
assert chosen[1:] == verbs and min(by_row, key=by_row.get) == "both"
assert on_strangers["both"] > on_strangers["verbs"] + 0.03

# %% [markdown] tags=["reasoning"]
# With rows held out at random, nouns and verbs together look best: {=by_row["both"]:.3f}, against {=by_row["verbs"]:.3f} for the verbs alone. With whole customers held out, the nouns are a disaster: {=on_strangers["both"]:.3f} against {=on_strangers["verbs"]:.3f}. Each customer has favourite subjects and a level of difficulty, so the nouns identify the customer, just as words identified our templates. That is of no use for a stranger. The verbs do carry over. (scikit-learn's `GroupKFold` makes such splits for you.)

# %% tags=["alternative"]
shrunk = LogisticRegression(C=0.05).fit(labelled[["mean_logit", *verbs]], labelled.correct)
my_p = 1 / (1 + np.exp(-shrunk.decision_function(new[["mean_logit", *verbs]])))

# %% tags=["slip"]
my_p = regression.fit(everything, labelled.correct).predict_proba(new[everything.columns])[:, 1]

# %% tags=["slip"]
alone = PlattScaling(scale="logit").fit(labelled.mean_logit, labelled.correct)
my_p = alone.predict(new.mean_logit)

# %% [markdown]
# ## Summary
#
# - A held-out test can still leak. Hold out whatever will be new: templates, customers, models.
# - To combine several summaries of a response, use logistic regression, and put a brake on inputs that could memorise.
# - Tune by cross-validation. Then freeze the method, and write down what would count as a pass.
# - On the towns and gsm8k, ours clearly beat response Platt with the model that it was built for, and not with the next. Start with response Platt.
#
# ## Which is true?
#
# **1.** Your method wins on test rows that it was never fitted to.
#
# - (a) So the test cannot have leaked.
# - (b) It may have, if training and test share something that future rows will not.
# - (c) It has leaked only if some rows are exact copies.
#
# <details><summary>Answer</summary>
#
# **(b).** Our test problems were all new, and none was a copy, against (a) and (c). Sharing their templates was enough.
#
# </details>
#
# **2.** Your frozen method ties on its clean test. You change one setting, and now it wins there.
#
# - (a) Report the win, since the method was fitted on training rows only.
# - (b) Report the tie, and try the new setting on fresh data.
# - (c) Drop the new setting, since it must be luck.
#
# <details><summary>Answer</summary>
#
# **(b).** Choosing a setting by its test score is fitting too, done by hand, against (a). The setting may still be a good one, against (c). It just has not been tested yet.
#
# </details>
#
# ## Going further
#
# ### Which part is doing the work?
#
# Having doubted Koh's ξ, we must doubt ours. Take each part away, and see which is missed, in the smaller model's three domains. No token has a score of 2, so that threshold removes the split.

# %%
from calib_helpers.tokens import compare

versions = {
    "response ξ": XiResponseScaling(),
    "without the ξ split": XiResponseScaling(threshold=2),
    "without the words": XiResponseScaling(token_offsets=False),
    "the first version": XiResponseScaling(tuned_for="templates"),
}
ablation = {}
for domain in ("gsm8k", "xquad", "cities"):
    old, new_rows = load_generated(domain, "train"), load_generated(domain, "test")
    result = compare(versions, old, {domain: new_rows}, progress=False)
    ablation[domain] = result.scores.set_index("method").Brier
pd.DataFrame(ablation).round(3)

# %% tags=["claims"]
removed = pd.DataFrame(ablation)
missed = removed - removed.loc["response ξ"]
assert missed.loc["without the ξ split"].abs().max() < 0.003
assert missed.gsm8k["without the words"] > 2 * missed.gsm8k["without the ξ split"]
assert (missed.loc["the first version"] > 0).all()
assert removed.xquad["the first version"] > removed.xquad["constant"]

# %% [markdown]
# So the method is misnamed: the ξ split is worth {=missed.loc["without the ξ split"].max():.3f} at most. On gsm8k the words matter more. The last row is the version that opened this lesson. It trails today's version in all three domains, and on xquad it is worse than the constant.
#
# ## Read next
#
# - Kapoor and Narayanan (2022), ["Leakage and the Reproducibility Crisis in ML-based Science"](https://arxiv.org/abs/2207.07048). Eight sorts of leak, and a field in which complex models lost their lead over logistic regression once the leaks were mended.
# - Recht and others (2019), ["Do ImageNet Classifiers Generalize to ImageNet?"](https://arxiv.org/abs/1902.10811). What happened when well-known models met a freshly collected test.
#
# ## Sources
#
# - Callum Koh (2024), "How can Token Occurences Calibrate Large Language Model Confidence?" ([github.com/u7122029/text_gen_calibration](https://github.com/u7122029/text_gen_calibration)), for ξ. Response ξ is ours.
# - The [data card](../calib_helpers/datasets/data/real.md) has the questions' sources and the comparisons that we fixed beforehand.
#
# Back to [the map](00_start_here.ipynb).
