# %% [markdown]
# # 06 · The confidence of a generated answer
#
# So far the model has answered with one token, yes or no. Usually it writes. Here is smollm2-360m on a word problem, with each token shaded by how much the model doubted it. Where the probability was under 0.9, it is written after the token.

# %%
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display

from calib_helpers import PlattScaling, brier, ece, ece_noise_floor, paired_bootstrap
from calib_helpers.datasets import load_generated, simulate_responses
from calib_helpers.display import scorecard, show_responses
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_reliability, use_style
from calib_helpers.widgets import explore, slider

use_style()
train = load_generated("sums", "train")
jackets = train[42]
show_responses(jackets)

# %% tags=["claims"]
assert jackets.table.correct[0] == 0 and jackets.tokens[2] == " *"
assert "go equally on 3 shelves" in jackets.table.question[0]
assert jackets.confidence[2] < 0.5 and jackets.confidence.argmin() == 0

# %% [markdown]
# Find the token at which it went wrong. It is the `*`: the jackets should have been divided among the shelves. The model gave that token only {=jackets.confidence[2]:.2f}, so there was doubt just where it mattered. After that it carries out the wrong plan without a slip, and the response ends up with a confidence of {=jackets.mean_confidence()[0]:.2f}.
#
# Where did the doubt go?
#
# **You will learn to**
#
# - turn a response's tokens into one confidence, and say what that loses;
# - see how much of a calibration figure is decided by whoever marks the answers;
# - compare the tokens' confidence with simply asking the model.
#
# **Time:** {time}. **Needs:** lessons 01 to 04.
#
# ## From tokens to a response
#
# At each step of writing, the model gives every token in its vocabulary a logit, and softmax turns those into probabilities, as in lesson 01. Our model always wrote the most probable token, which is called *greedy decoding*. Until now, a *confidence* was the probability given to one's own yes or no. A **token's confidence** is likewise the probability of the token that was written. For a whole response, the usual confidence is their plain average, the **mean token confidence**.
#
# | Token | `The` | `answer` | `is` | `7` | `.` | Mean |
# |---|---|---|---|---|---|---|
# | Confidence | 1.0 | 1.0 | 1.0 | 0.3 | 1.0 | **0.86** |
#
# The package does it for all the responses at once. (In `train`, `.table` has one row for each response, `.confidence` has every token's end to end, and `train[42]` picks out one response.)

# %%
print(f"{len(jackets.confidence)} tokens, mean {jackets.confidence.mean():.3f}")
confidence = train.mean_confidence()
print(f"{len(confidence)} responses, and number 42 has {confidence[42]:.3f}")

# %% [markdown]
# One thing is new. This number is not P(yes). We are going to read it as the probability that *the response is right*, so its label is 1 for right and 0 for wrong. With that label, every diagram and score that you know works as before. *Overconfident* is simpler to spot: the curve lies below the diagonal, whatever its slope, because the model claims more than it gets right.
#
# ### Exercise 1
#
# An API gives you each token's *log-probability*, which is `np.log` of its confidence. Write the mean token confidence of a NumPy array of them.


# %% tags=["exercise"]
def my_confidence(logprobs):
    return ...


check("06.1", my_confidence)


# %% tags=["solution"]
def my_confidence(logprobs):
    return np.exp(logprobs).mean()


# %% tags=["slip"]
def my_confidence(logprobs):
    return np.exp(logprobs.mean())


# %% [markdown]
# ## The token that matters drowns
#
# ### Try it: pad the answer
#
# Here is a **simulated** response, with a bar for each token. One token decides the answer, and the model gives it 0.2. The slider adds routine tokens, each at 0.98. **How many does it take before this response scores 0.9? Does it ever catch a surer one, whose deciding token has 0.8?**


# %% tags=["drawing"] alt="A bar for each token of a response: one deciding token at 0.2, and four routine ones at 0.98. A line marks their mean, 0.82, just under the 0.94 that a deciding token of 0.8 would give."
def padded(deciding, n_routine):
    return (deciding + 0.98 * n_routine) / (1 + n_routine)


def draw_padding(ax, n_routine):
    mean, if_surer = padded(0.2, n_routine), padded(0.8, n_routine)
    ax.bar(0, 0.2, color=COLORS["wrong"])
    ax.bar(np.arange(n_routine) + 1, 0.98, color=COLORS["reference"], alpha=0.3)
    ax.hlines(mean, -1, 21, color=COLORS["raw"])
    ax.hlines(if_surer, -1, 21, color=COLORS["right"], linestyle="--")
    ax.text(21.3, mean, f"mean {mean:.2f}", va="top")
    ax.text(21.3, if_surer, f"surer response {if_surer:.2f}", va="bottom", color=COLORS["right"])
    ax.set(xlim=(-1, 32), ylim=(0, 1.08), ylabel="Token's confidence")
    ax.set(xticks=[], xlabel=f"The deciding token, and then {n_routine} routine ones")
    ax.set_title("Simulated: routine tokens drag the mean up to their own level")


steps = [0, 1, 2, 3, 4, 6, 8, 9, 12, 16, 20]
explore(draw_padding, n_routine=slider(steps, start=4, label="Routine tokens"))

# %% tags=["claims"]
assert padded(0.2, 8) < 0.9 < padded(0.2, 9)

# %% [markdown]
# <details><summary>What you should find</summary>
#
# Nine, and our model's responses to word problems have {=train.lengths.mean():.0f} tokens on average. But the two lines never quite meet. The doubt is diluted and not destroyed, so a calibrator may be able to stretch it out again. Real padding also varies, and that adds noise which no stretching removes.
#
# </details>
#
# What does that do to calibration? Here are 2,000 responses of a **simulated** model that is perfectly honest. It always writes "The answer is 42.", with some number, and its confidence in the number is exactly its chance of being right. The four other tokens are near certain: it really was going to write them.

# %%
simulated = simulate_responses(2000)
by_token = simulated.confidence.reshape(-1, 5)  # a row for each response
panels = {"The number alone": by_token[:, 3], "The mean of all five": by_token.mean(axis=1)}

# %% tags=["drawing"] alt="Two reliability diagrams of a simulated model. The number's own confidence lies on the diagonal. The mean over all five tokens is squeezed above 0.75, and far below the diagonal."
fig, axes = plt.subplots(1, 2, figsize=(10, 4.6))
for ax, (title, p) in zip(axes, panels.items(), strict=True):
    plot_reliability(simulated.table.correct, p, title=title, event="right", ax=ax)
fig.suptitle("Simulated: averaging turns an honest model into an overconfident one")
plt.show()

# %% [markdown]
# Every token told the truth, and the mean is badly overconfident. A token's confidence answers the question "would I write this next?". For most tokens, that has little to do with "am I right?".
#
# ## Three domains
#
# A **domain** is a family of questions. We recorded three, each with 750 responses to *train* on, which is what dev was for in earlier lessons, and 750 to test on. The model and its answers are real, but we made the questions from templates, so that we can show you every one. They are much less varied than people's questions, so lesson 09 gives its verdicts on others.
#
# You have seen *sums*. Here are *reading* and *units*.

# %%
reading, units = load_generated("reading", "train"), load_generated("units", "train")
display(show_responses(reading[[0, 2]]), show_responses(units[1]))

# %% [markdown]
# To judge a confidence we want two things: its calibration, and whether it is any higher for right responses than for wrong ones. The second is the *signal* that lesson 02 split out of the Brier score. A measure of it that needs no bins is the **AUROC**, the area under the ROC curve, though you do not need the curve: pick a right and a wrong response at random, and see how often the right one has the higher confidence. A perfect ranking scores 1, and a coin scores 0.5.

# %%
from sklearn.metrics import roc_auc_score


def judge(responses):
    y, p = responses.table.correct, responses.mean_confidence()
    return {"ECE": ece(y, p), "noise floor": ece_noise_floor(p).p95, "AUROC": roc_auc_score(y, p)}


trains = {"sums": train, "reading": reading, "units": units}
judged = pd.DataFrame({name: judge(responses) for name, responses in trains.items()}).T
judged.round(2)

# %% [markdown]
# The diagrams show why.

# %% tags=["drawing"] alt="Reliability diagrams for three domains, mostly below the diagonal. Sums and units rise steeply. Reading shows no trend."
fig, axes = plt.subplots(1, 3, figsize=(12.5, 4.6))
for ax, (name, responses) in zip(axes, trains.items(), strict=True):
    y, p = responses.table.correct, responses.mean_confidence()
    plot_reliability(y, p, title=name, event="right", ax=ax)
fig.suptitle("Mean token confidence is too high on average in every domain")
plt.show()

# %% tags=["claims"]
auroc = judged.AUROC
assert (4 * judged["noise floor"] < judged.ECE).all()
assert min(auroc["sums"], auroc["units"]) > 0.75 and abs(auroc["reading"] - 0.5) < 0.07
assert all(t.mean_confidence().mean() > t.table.correct.mean() + 0.15 for t in trains.values())

# %% [markdown]
# On sums the model is {=confidence.mean():.0%} confident and {=train.table.correct.mean():.0%} right. Every ECE is several times its noise floor, so none of that is luck. Still, the signal has survived on sums, and on units. On reading, as we marked it, the mean has almost none, and the zigzag on the left is only a handful of responses.
#
# ## Who says it is right?
#
# Every figure so far rests on the column `correct`. A yes or no marks itself, but a sentence needs a **grader**: a rule that compares the response with the answer. Here are four that sound reasonable, on the very same sums.
#
# - `exact`, the *exact match* of many papers, wants the bare answer and nothing else.
# - `contains` is content to find the answer anywhere in the response.
# - `first_number` and `last_number` each compare one of its numbers with the answer.

# %%
from calib_helpers.tokens import grade

marks, by_grader = pd.DataFrame(), pd.DataFrame(columns=["accuracy", "ECE"])
for grader in ["exact", "contains", "first_number", "last_number"]:
    marks[grader] = grade(train.table, grader)
    by_grader.loc[grader] = marks[grader].mean(), ece(marks[grader], confidence)
by_grader.round(2)

# %% tags=["claims"]
assert by_grader.accuracy[["exact", "first_number"]].max() < 0.03
assert (marks.last_number == train.table.correct).all()
assert (marks.contains >= marks.last_number).all()

# %% [markdown]
# The model has not changed, and its ECE is anywhere from {=by_grader.ECE.min():.2f} to {=by_grader.ECE.max():.2f}. (The noise floor is still {=judged["noise floor"]["sums"]:.2f}.) This model shows its working, so `exact` and `first_number` fail nearly everything. The other two disagree on only {=(marks.contains != marks.last_number).sum():} responses. Read a couple, and decide which grader you believe.

# %%
disputed = train[marks.contains != marks.last_number]
shortest = disputed[np.argsort(disputed.lengths, kind="stable")[:2]]
show_responses(shortest, caption="Right by contains, and wrong by last_number")

# %% [markdown]
# `contains` was fooled by a number in the working. So for sums and units, our column `correct` goes by the last number. For reading, it asks that the response name the answer and none of the wrong ones, or a model could pass by copying out the passage. Neither rule is perfect, and nor is a second model asked to do the marking (*LLM-as-a-judge*). A grader's mistakes, known as *label noise*, get blamed on the confidence. **Read some marked responses before you trust any calibration figure.**
#
# ### Exercise 2
#
# The grader moves the signal too: with the lenient `"contains"`, the AUROC on `reading` would be {=roc_auc_score(grade(reading.table, "contains"), reading.mean_confidence()):.2f} and not {=judged.AUROC["reading"]:.2f}. What would its ECE be? Give three decimals.

# %% tags=["exercise"]
my_lenient_ece = ...

check("06.2", my_lenient_ece)

# %% tags=["solution"]
my_lenient_ece = ece(grade(reading.table, "contains"), reading.mean_confidence())

# %% tags=["slip"]
my_lenient_ece = ece(reading.table.correct, reading.mean_confidence())

# %% [markdown]
# ## Why not just ask?
#
# What a model says when asked is its **stated confidence**, or *verbalised confidence*: text that it writes, and not a probability that it computed. We followed up 300 responses in each domain by asking the model, in two ways: "How confident are you in that answer, from 0% to 100%?", and "Is your confidence in that answer low, medium or high?".
#
# The next cell lists every different reply to the first, on reading, where {=reading.table.correct[:300].mean():.0%} of the responses are right. **Guess first: what range of percentages will the model state?**

# %%
asked = reading.table[:300]
print(asked.stated_number.value_counts().to_string(header=False))

# %% tags=["claims"]
assert asked.stated_number.nunique() == 1 and "100% confident" in asked.stated_number[0]
assert asked.correct.mean() < 0.5

# %% [markdown] tags=["reveal"]
# One reply, 300 times, whether it was right or wrong. No calibrator can do anything with that but turn it into the accuracy.

# %% [markdown]
# This is a very small model. The replies in words are a little better, as "Going further" shows, and [lesson 15](15_large_models.ipynb) asks the large models that people use.
#
# ## The repair that you already know
#
# We have one number and one label per response, and lesson 04 knows what to do with those. We call this **response Platt**. Beside it goes lesson 02's constant predictor, which gives every response the training accuracy. A simple rival of this sort is called a *baseline*.

# %%
test = load_generated("sums", "test")
platt = PlattScaling().fit(confidence, train.table.correct)
candidates = {
    "raw": test.mean_confidence(),
    "constant": np.full(len(test), train.table.correct.mean()),
    "response Platt": platt.predict(test.mean_confidence()),
}
lead = paired_bootstrap(
    test.table.correct, candidates["constant"], candidates["response Platt"], metric=brier
)
print("From the constant to response Platt, the Brier score changes by", lead)
baselines = scorecard(test.table.correct, candidates)[["ECE", "noise floor", "Brier"]]
baselines

# %% tags=["claims"]
assert baselines.ECE.idxmin() == "constant" and baselines.Brier.idxmin() == "response Platt"
assert lead.high < 0
assert np.ptp(train.table.groupby("template").correct.mean()) > 0.5
assert 1 < baselines.ECE["response Platt"] / baselines["noise floor"]["response Platt"] < 1.5

# %% [markdown]
# The constant has the lowest ECE while telling us nothing, so we judge by the Brier score. There response Platt leads by more than luck: the whole 95% interval, from lesson 03's bootstrap, is below 0. Its ECE is still a little above its floor. **Response Platt is the method to beat**, and lessons 07 and 08 try, by treating some tokens differently.
#
# Its score says nothing about other sorts of question, though. Train and test share their templates, and some templates are much harder than others. So a method might gain here merely by recognising the template. [Lesson 19](19_a_method_of_your_own.ipynb) finds out how much.
#
# ## Problem: the history quiz
#
# A **simulated** model is asked in what year things happened. You have 800 of its responses as an API gives them, with a list of `tokens` and a list of `logprobs` for each. You have the true `answer` too, but nobody has graded them.

# %%
labelled, new = problem_data("06.4")
labelled[["response", "answer"]].head(6)

# %% [markdown]
# `new` holds 2,000 more, without their answers. **Return the probability that each response in `new` is right, in its order.** The check marks your Brier score. Response Platt will not be enough.

# %% tags=["problem"]
my_p = ...

check("06.4", my_p)

# %% [markdown] tags=["hints"]
# 1. You need a label and a score for each response. Read twenty of them before you choose either. Which year is the model giving as its answer?
# 2. The grader that we dismissed on sums is the right one here. And of all a response's tokens, only one is about the year that it chose.
# 3. `grade(labelled, "first_number")` gives the labels. For the score, go through a row's tokens until `token.strip().isdigit()`, and take `np.exp` of that token's log-probability. Is that score calibrated?


# %% tags=["solution"]
def year_confidence(row):
    for token, logprob in zip(row.tokens, row.logprobs, strict=True):
        if token.strip().isdigit():
            return np.exp(logprob)


right = grade(labelled, "first_number")
score = labelled.apply(year_confidence, axis=1)
my_p = PlattScaling().fit(score, right).predict(new.apply(year_confidence, axis=1))

# %% tags=["claims"]
diluted = roc_auc_score(right, labelled.logprobs.map(lambda x: np.exp(x).mean()))
assert diluted < roc_auc_score(right, score) - 0.1 and score.mean() > right.mean() + 0.1

# %% [markdown] tags=["reasoning"]
# The model often names a second year only to reject it, so its answer is the *first* number. That grader passes {=right.mean():.0%} of the responses. `contains` would pass {=grade(labelled, "contains").mean():.0%}, and a calibrator fitted to its marks would learn its generosity.
#
# The mean token confidence has an AUROC of only {=diluted:.2f}, because doubt about the wording swamps doubt about the year. The year's own confidence has {=roc_auc_score(right, score):.2f}. It ranks well but runs high, at {=score.mean():.0%} on average, so it still needs Platt scaling. When you know which token carries the answer, read that one.

# %% tags=["alternative"]
from sklearn.linear_model import LogisticRegression


def first_years(table):
    steps = table.explode(["tokens", "logprobs"])
    return steps[steps.tokens.str.contains(r"\d")].groupby(level=0).first()


def log_odds(years):
    logprobs = years[["logprobs"]].to_numpy(float)
    return logprobs - np.log1p(-np.exp(logprobs))


known = first_years(labelled)
regression = LogisticRegression().fit(log_odds(known), known.tokens.astype(int) == known.answer)
my_p = regression.predict_proba(log_odds(first_years(new)))[:, 1]

# %% tags=["slip"]
means = [table.logprobs.map(lambda x: np.exp(x).mean()) for table in (labelled, new)]
my_p = PlattScaling().fit(means[0], grade(labelled, "first_number")).predict(means[1])

# %% tags=["slip"]
years = [
    [np.exp(x[[w[-1].isdigit() for w in t].index(True)]) for t, x in rows.to_numpy()]
    for rows in (labelled[["tokens", "logprobs"]], new[["tokens", "logprobs"]])
]
my_p = PlattScaling().fit(years[0], grade(labelled, "contains")).predict(years[1])

# %% tags=["slip"]
years = [
    [np.exp(x[[w[-1].isdigit() for w in t].index(True)]) for t, x in rows.to_numpy()]
    for rows in (labelled[["tokens", "logprobs"]], new[["tokens", "logprobs"]])
]
my_p = PlattScaling().fit(years[0], grade(labelled, "last_number")).predict(years[1])

# %% tags=["slip"]
rows = new[["tokens", "logprobs"]].to_numpy()
my_p = [np.exp(x[[w[-1].isdigit() for w in t].index(True)]) for t, x in rows]

# %% tags=["slip"]
lowest = [table.logprobs.map(lambda x: np.exp(min(x))) for table in (labelled, new)]
my_p = PlattScaling().fit(lowest[0], grade(labelled, "first_number")).predict(lowest[1])

# %% tags=["slip"]
my_p = np.full(len(new), grade(labelled, "first_number").mean())

# %% [markdown]
# ## Summary
#
# - A response's confidence is usually the mean of its tokens'. Its label is whether it was right.
# - Routine tokens are near certain in right and wrong responses alike, so the mean is too high even for an honest model. It may still carry signal.
# - The grader is part of the measurement. Read what it passes and fails.
# - A stated, or verbalised, confidence is only more generated text. Test it like any other.
# - Any cleverer method must beat two baselines: the constant and response Platt. Lessons 07 to 09 try with the tokens, and [lesson 13](13_ask_again.ipynb) by asking again.
#
# ## Which is true?
#
# **1.** A model's mean token confidence is 0.90, and 40% of its responses are right.
#
# - (a) Its token probabilities must be miscalibrated.
# - (b) Its confidence cannot tell right responses from wrong ones.
# - (c) Neither follows.
#
# <details><summary>Answer</summary>
#
# **(c).** The simulated model had honest tokens and a mean like that, against (a). And a confidence can be far too high and still rank well, as on sums, against (b).
#
# </details>
#
# **2.** You change the prompt so that the model explains itself at greater length. Its accuracy stays the same, and its mean token confidence rises.
#
# - (a) It may only be writing more routine tokens, and your calibrator needs refitting.
# - (b) It has become surer of its answers.
# - (c) Its ECE is unchanged, since its accuracy is.
#
# <details><summary>Answer</summary>
#
# **(a).** The slider raised the mean without touching the deciding token, against (b). ECE compares confidence with accuracy, and one of the two has moved, against (c).
#
# </details>
#
# ## Going further
#
# ### Low, medium or high?
#
# Here are the replies to our second way of asking. We count a reply if it names just one of the three levels.


# %%
def level(reply):
    named = set(re.findall(r"\w+", reply.lower())) & {"low", "medium", "high"}
    return named.pop() if len(named) == 1 else "no clear reply"


level("My confidence is high."), level("Low, medium or high.")

# %% [markdown]
# Here is how often each level was right, in the groups of 20 or more. The last column is two standard errors, which is as far as luck moves an accuracy 19 times in 20 (lesson 02).

# %%
said = pd.concat([responses.table[:300] for responses in trains.values()], ignore_index=True)
said = said.assign(domain=said.kind, level=said.stated_words.map(level))
by_level = said.groupby(["domain", "level"]).correct.agg(replies="size", accuracy="mean")
share = by_level.accuracy
by_level["give_or_take"] = 2 * np.sqrt(share * (1 - share) / by_level.replies)
by_level[by_level.replies >= 20].round(2)

# %% tags=["claims"]
assert 0.4 < by_level.accuracy["reading", "low"] / by_level.accuracy["reading", "medium"] < 0.6
low_and_medium = by_level.loc["reading"].loc[["low", "medium"]]
assert np.ptp(low_and_medium.accuracy) > np.hypot(*low_and_medium.give_or_take)
assert by_level.accuracy["sums"].loc[["high", "medium", "no clear reply"]].is_monotonic_increasing
assert by_level.accuracy["sums", "high"] < by_level.accuracy["sums", "medium"]
assert by_level.replies["units", "no clear reply"] > 200

# %% [markdown]
# On reading the words carry some signal, which the mean confidence lacked: "low" is right about half as often as "medium". On sums, "high" does no better than "medium", and the best sign is a reply with no level in it. On units the model mostly fails to pick a word at all. A table like this is how to find out about your own model.
#
# ### Other ways to sum up a response
#
# If one weak token sinks an answer, why not take the minimum? Or the product, the *sequence probability*, which is the chance of writing those very tokens? Papers also use its *length-normalised* form, the exp of the mean log-probability, which is one over the *perplexity*. Here is each one's AUROC.


# %%
def signal(responses):
    tokens = pd.Series(responses.confidence).groupby(responses.owner)  # owner: whose token it is
    summaries = tokens.agg(["mean", "min", "prod"])
    summaries["normalised"] = summaries["prod"] ** (1 / responses.lengths)
    return summaries.apply(lambda summary: roc_auc_score(responses.table.correct, summary))


signals = pd.DataFrame({name: signal(responses) for name, responses in trains.items()})
signals.round(2)

# %% tags=["claims"]
assert (signals.loc["mean"] > signals.loc["min"] + 0.1)[["sums", "units"]].all()
assert (signals.loc["mean"] - signals.loc["normalised"]).abs().max() < 0.04
assert signals.reading["prod"] > signals.reading["mean"] + 0.1

# %% [markdown]
# No summary wins everywhere, and the normalised form behaves much like the mean. The minimum disappoints on sums and units. The weakest token can be a mere choice of wording, or of which step to take first. The product also counts length against a response, which helps only where long responses tend to be wrong. [Lesson 13](13_ask_again.ipynb) goes beyond the tokens of one response, by asking the model several times.
#
# ## Read next
#
# - Tian and others (2023), ["Just Ask for Calibration"](https://arxiv.org/abs/2305.14975). For large chat models, stated confidence was typically better calibrated than token probabilities.
# - Kamalloo and others (2023), ["Evaluating Open-Domain Question Answering in the Era of Large Language Models"](https://arxiv.org/abs/2305.06984). How badly graders that match words can mark long answers.
# - Kadavath and others (2022), ["Language Models (Mostly) Know What They Know"](https://arxiv.org/abs/2207.05221). A third way to get a confidence, called P(True): have the model judge its own answer.
#
# ## Sources
#
# - Callum Koh (2024), "How can Token Occurences Calibrate Large Language Model Confidence?" ([github.com/u7122029/text_gen_calibration](https://github.com/u7122029/text_gen_calibration)), for mean token confidence, the two ways of asking, and the study that lessons 07 to 09 retrace.
# - The responses are our own recording of SmolLM2-360M-Instruct. Its [data card](../calib_helpers/datasets/data/generated.md) has the prompts.
#
# Next: [07 · Which tokens matter: ξ](07_xi.ipynb)
