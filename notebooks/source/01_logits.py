# %% [markdown]
# # 01 · Logits, log-odds and P(yes)
#
# A company lets a small language model read its customers' messages and answer yes/no questions about them. Here is one such message, with two things that we asked the model, SmolLM2-1.7B. (Click the cell below and press Shift+Enter to run it.)

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import logit, p_yes, sigmoid
from calib_helpers.datasets import load_yes_no
from calib_helpers.display import show_question
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, use_style
from calib_helpers.widgets import calibrate_yourself, explore, slider

use_style()
dev = load_yes_no("smollm2-1.7b", "dev")
garden, bill = dev.iloc[0], dev.iloc[3]
print(garden.context)
for row in (garden, bill):
    favourite = max(row.top_tokens, key=row.top_tokens.get)
    print(f"\n{row.question}\n    The model says: {favourite}")

# %% tags=["claims"]
assert garden.p > 0.8 and garden.label == 1 and 0.5 < bill.p < 0.55 and bill.label == 0
assert bill.operands == {"quantity": 6, "price": 70, "fee": 19, "amount": 358}

# %% [markdown]
# The first answer is right. The second is wrong: the bill is 6 × 70 + 19 = 439 dollars. On the page the two answers look identical, yet inside the model one was a firm choice and the other was nearly a coin toss. This lesson digs out the number that tells them apart.
#
# **You will learn to**
#
# - turn a model's raw scores into one number, P(yes);
# - move between probability, odds and logit;
# - say why repairs are made to the logit.
#
# **Time:** {time}.
#
# **About the data.** The messages and questions were generated from templates, so we know every true answer. The model's outputs are real: we ran it and recorded them. `dev` is a pandas table of {=len(dev):,} questions, in five **kinds**: fact, negation, tone, arithmetic and dates. The name is short for *development set*, the questions we may study freely (also called a *validation set*). A separate *test set* stays shut until lesson 03.
#
# ## Calibrate yourself
#
# First, take the model's place. Read the next four messages, and answer five questions about each from memory, with no pencil. With each answer give your **confidence**: the chance, as you see it, that your answer is right.

# %%
calibrate_yourself(dev.iloc[5:25], model="SmolLM2-1.7B")

# %% [markdown]
# If your 70%s come true 70% of the time, and likewise your other confidences, you are **calibrated**. Twenty answers can hardly show that, for you or for the model, so lesson 02 uses a thousand. But nobody asked the model how sure it was. Where did its confidences come from?
#
# ## A model does not pick a word, it scores them all
#
# A language model writes one **token** at a time: a word, or a piece of one. Before each, it gives a score to every token it knows, tens of thousands of them. These scores are **token logits**. Asked about the garden, it scored `Yes` {=garden.top_tokens["Yes"]:.1f} and `No` {=garden.top_tokens["No"]:.1f}. A chat window shows the winner, and throws the rest away.
#
# Token logits are not probabilities: they can be any size, and they do not add up to 1. The function that turns them into probabilities is the **softmax**. Raise *e* (about 2.718) to the power of each score, which makes them all positive, then divide by the total. Try it on a toy model that knows three tokens.

# %%
toy = pd.DataFrame({"token logit": [2.0, 1.0, -1.0]}, index=["Yes", "No", "Maybe"])
toy["exp"] = np.exp(toy["token logit"])
toy["probability"] = toy["exp"] / toy["exp"].sum()
toy.round(3)

# %% [markdown]
# Before you run the next cell, guess: what happens to the probabilities if we add 20 to every score?

# %%
raised = np.exp(toy["token logit"] + 20)
print((raised / raised.sum()).round(3).tolist())

# %% [markdown] tags=["reveal"]
# Nothing. Every `exp` grew by the same factor, and dividing by the total cancelled it. So a token logit of {=garden.top_tokens["Yes"]:.1f} means nothing alone. **Only the gaps between token logits matter.**

# %% [markdown]
# ## From tokens to P(yes)
#
# We want one number, the probability of yes. But the model has several tokens for the same answer: `"Yes"`, `"yes"`, and `" Yes"` with a space in front. And it gives some probability to tokens such as `"The"`, which are neither answer.
#
# So we add up the spellings of each answer, and ignore everything else:
#
# $$P(\text{yes}) = \frac{\text{probability of all spellings of yes}}{\text{probability of all spellings of yes and of no}}$$
#
# If `"Yes"` has 0.5, `" yes"` has 0.2 and `"No"` has 0.25, then P(yes) is 0.7 / 0.95, or {=0.7 / 0.95:.3f}. Here is the whole journey, for the garden.

# %% tags=["drawing"] alt="Three panels. Eight tokens have logits between 15 and 22, and the gap from No to Yes is marked. After softmax, Yes has most of the probability and No most of the rest. Last, yes and no alone are scaled to add up to 1."
tokens = pd.Series(garden.top_tokens)
shares = np.exp(tokens - garden.log_partition)
colors = [COLORS.get(token.strip().lower(), COLORS["reference"]) for token in tokens.index]
fig, (left, middle, right) = plt.subplots(1, 3, figsize=(10, 3.8))
left.scatter(tokens, tokens.index, color=colors, s=70, zorder=3)
left.plot(tokens[["No", "No", "Yes"]], [1, 0, 0], color=COLORS["reference"], linewidth=1)
left.text(tokens["No"] + 0.3, 0.7, f"gap {tokens['Yes'] - tokens['No']:.2f}")
left.set(title="1. Score every token", xlabel="Token logit", xlim=(14, 24))
middle.bar_label(middle.barh(tokens.index, shares, color=colors), fmt="%.3f", padding=3)
middle.set(title="2. Softmax", xlabel="Probability of the token", xlim=(0, 1.1))
bars = right.barh(["any yes", "any no"], [garden.p, 1 - garden.p], color=colors[:2])
right.bar_label(bars, fmt="%.3f", padding=3)
right.set(title="3. Keep yes and no", xlabel="Share of those two", xlim=(0, 1.1))
for ax in (left, middle, right):
    ax.set_ylim(len(tokens) - 0.4, -0.6)
fig.suptitle("The gap between Yes and No decides how they share the probability")
plt.show()

# %% tags=["claims"]
assert list(garden.top_tokens)[:2] == ["Yes", "No"]

# %% [markdown]
# In code we can skip the softmax, because its total cancels. The toy model's probabilities give {=toy.probability["Yes"]:.3f} / ({=toy.probability["Yes"]:.3f} + {=toy.probability["No"]:.3f}), and its `exp`s give {=toy.exp["Yes"]:.2f} / ({=toy.exp["Yes"]:.2f} + {=toy.exp["No"]:.2f}). Both are {=sigmoid(1):.2f}. The course's package does this sum in `p_yes`, and `dev` has the result in its column `p`.

# %%
yes_logits, no_logits = list(garden.yes_logits.values()), list(garden.no_logits.values())
yes_weight, no_weight = np.exp(yes_logits).sum(), np.exp(no_logits).sum()
print(f"garden, by hand:     {yes_weight / (yes_weight + no_weight):.4f}")
print(f"garden, from p_yes:  {p_yes(yes_logits, no_logits):.4f}")
print(f"bill, from column p: {bill.p:.4f}")

# %% [markdown]
# There is the difference that the word "Yes" hid: {=garden.p:.2f} for the right answer, {=bill.p:.2f} for the wrong one. From here on, we say that the model's **answer** is yes when P(yes) is above 0.5.
#
# ### Exercise 1
#
# Another model gives the token probabilities below. What is its P(yes)? Replace the `...` with a number or a calculation and run the cell; `check` will tell you how you did. A blank exercise breaks nothing.
#
# | `"No"` | `"Yes"` | `" yes"` | `"The"` | `"YES"` | `" no"` |
# |---|---|---|---|---|---|
# | 0.35 | 0.30 | 0.15 | 0.10 | 0.05 | 0.05 |

# %% tags=["exercise"]
my_p_yes = ...

check("01.1", my_p_yes)

# %% tags=["solution"]
# "No" is the top token, and yet yes wins once its three spellings are added up.
my_p_yes = (0.30 + 0.15 + 0.05) / (0.30 + 0.15 + 0.05 + 0.35 + 0.05)

# %% tags=["slip"]
my_p_yes = 0.30 + 0.15 + 0.05

# %% [markdown]
# ## Three ways to say how sure you are
#
# A probability of 0.9 can also be told as **odds** of 9 to 1: nine yeses for each no. The natural logarithm of the odds is the **log-odds**, or the **logit**, and we will always call it $z$. (The logarithm, `np.log`, undoes `np.exp`. It turns multiplying into adding: doubling any number adds 0.69 to its logarithm.)
#
# $$\text{odds} = \frac{p}{1-p} \qquad\qquad z = \log\frac{p}{1-p}$$

# %%
scales = pd.DataFrame({"p": [0.01, 0.1, 0.5, 0.9, 0.99, 0.999]})
scales["odds"] = scales.p / (1 - scales.p)
scales["z"] = np.log(scales.odds)
scales["back to p"] = 1 / (1 + np.exp(-scales.z))
scales.round(3)

# %% [markdown]
# - **The sign of $z$ is the answer.** Positive is yes, negative is no, and 0 is a coin toss.
# - **The size of $z$ is how sure the model is.** 0.9 and 0.1 are equally sure, of opposite things.
# - **Probabilities crowd together near the ends, and logits do not.** From 0.99 to 0.999 looks like nothing, but it claims ten times fewer mistakes, and $z$ takes a full-sized step.
#
# The last column is the way back from $z$ to $p$: the **sigmoid**, or *logistic function*, $p = 1 / (1 + e^{-z})$. The package has both directions, as `logit(p)` and `sigmoid(z)`.
#
# Why is $z$ called a logit, like the token scores? Because it is the gap between two of them. The toy model scored `Yes` 2 and `No` 1, so:
#
# $$\text{odds} = \frac{e^2}{e^1} = e^{2 - 1} \qquad\qquad z = \log e^{2 - 1} = 2 - 1$$
#
# Check it on the garden: {=garden.p:.3f} / {=1 - garden.p:.3f} is odds of {=np.exp(garden.z):.1f}, whose logarithm is {=garden.z:.2f}, the gap in the figure. (The other spellings are too faint to matter.)

# %% tags=["claims"]
assert f"{garden.top_tokens['Yes'] - garden.top_tokens['No']:.2f}" == f"{logit(garden.p):.2f}"

# %% [markdown]
# ### Exercise 2
#
# Write a function that takes a probability, doubles its *odds*, and returns the new probability. Odds of 3 to 1 are a probability of 3 / (3 + 1).


# %% tags=["exercise"]
def double_the_odds(p):
    return ...


check("01.2", double_the_odds)


# %% tags=["solution"]
def double_the_odds(p):
    odds = 2 * p / (1 - p)
    return odds / (odds + 1)  # the same as sigmoid(logit(p) + np.log(2))


# %% tags=["slip"]
def double_the_odds(p):
    return 2 * p / (1 - p)


# %% [markdown]
# ### Try it: the same offset, in different places
#
# A number that is added to a logit is an **offset**. The figure shows what an offset of 1 does to P(yes). Move the starting point. **Where does it change the probability most? Where does it change the answer?**


# %% tags=["drawing"] alt="The S-shaped sigmoid curve, with two points one unit of logit apart marked on it."
def draw_offset(ax, z):
    grid, ends = np.linspace(-6, 6, 200), sigmoid([z, z + 1])
    ax.axhline(0.5, color=COLORS["reference"], linestyle="--", linewidth=1)
    ax.text(-5.9, 0.52, "above this line, the answer is yes", color=COLORS["reference"])
    ax.plot(grid, sigmoid(grid), color=COLORS["reference"])
    ax.plot([z, z + 1, z + 1], [ends[0], ends[0], ends[1]], color=COLORS["Platt"])
    ax.plot([z, z + 1], ends, "o", color=COLORS["Platt"])
    ax.set_title(f"Adding 1 to the logit takes P(yes) from {ends[0]:.3f} to {ends[1]:.3f}")
    ax.set(xlabel="Logit, z", ylabel="P(yes)", xlim=(-6, 6), ylim=(-0.03, 1.03))


explore(draw_offset, z=slider(np.arange(-4.5, 5), start=1.5, label="Starting logit"))

# %% [markdown]
# <details><summary>What you should find</summary>
#
# The change is largest in the middle: from $z = -0.5$ it adds {=sigmoid(0.5) - sigmoid(-0.5):.2f} to the probability, and from $z = 4.5$ only {=sigmoid(5.5) - sigmoid(4.5):.3f}. The answer changes only when $z$ is carried past 0.
#
# </details>
#
# ## Why we work on logits
#
# Here is a **simulated** model with a fault that we know. Each of 200 questions has an **honest** logit, the one that a calibrated model would give. Our model reports that plus an offset of 1.5, because it likes saying yes.

# %% tags=["drawing"] alt="Two scatter plots of reported against honest values. In probabilities the points form a bow above the diagonal; in logits, a straight line parallel to it."
honest_z = np.random.default_rng(0).normal(0, 2, size=200)
reported_z = honest_z + 1.5

_, (left, right) = plt.subplots(1, 2, figsize=(9, 4))
left.plot(sigmoid(honest_z), sigmoid(reported_z), ".")
left.set(xlabel="Honest P(yes)", ylabel="Reported P(yes)", title="Simulated: a bow in P(yes)...")
right.plot(honest_z, reported_z, ".")
right.set(xlabel="Honest logit", ylabel="Reported logit", title="...is a straight line in logits")
for ax in (left, right):
    ax.axline((0, 0), slope=1, color=COLORS["reference"], linestyle="--", linewidth=1)
plt.show()

# %% [markdown]
# An honest model would lie on the dashed lines. On the left the error is large in the middle and tiny at the ends, and no single amount that you subtract will remove it. On the right it is the same everywhere: subtract 1.5 and you are done. And whatever you do to a logit, the sigmoid hands back a number between 0 and 1.
#
# That is the recipe behind lessons 03 and 04: **go to logits, do some simple arithmetic, come back.**
#
# ## A confident mistake
#
# In `dev`, the column `label` holds the true answer, or *ground truth*: 1 for yes and 0 for no. Here is the model's most confident wrong yes.

# %%
true_noes = dev[dev.label == 0]
worst = true_noes.loc[true_noes.p.idxmax()]  # the row with the highest p
show_question(worst)

# %% tags=["claims"]
assert worst.p > 0.9

# %% [markdown]
# The model gave odds of {=np.exp(worst.z):.0f} to 1 and lost. That alone is no scandal. Someone who offers such odds honestly should lose about one bet in {=np.exp(worst.z) + 1:.0f}, and we went through {=len(dev):,} answers to find this one. To convict a probability we have to count, and counting is lesson 02.
#
# ## Problem: the eager model
#
# A supplier's model (a **simulated** one) likes saying yes: it adds about the same offset to every honest logit, and nobody will tell you how large. `replies` holds its answers to 50 questions. Each is a dictionary of the highest token logits.

# %%
replies, coin_tosses = problem_data("01.4")
replies[0]

# %% [markdown]
# You have no labels. But `coin_tosses` holds ten more replies, to questions such as "Will my next coin land heads?", whose honest P(yes) is 0.5. **Return the honest P(yes) for each of the 50 replies, in order.**
#
# The steps are yours to choose, and `check` accepts any route that gets close enough. Open the hints one at a time, if you need them.

# %% tags=["problem"]
my_p = ...

check("01.4", my_p)

# %% [markdown] tags=["hints"]
# 1. Start with one reply. Which of its tokens spell yes, which spell no, and which only look as if they might? `token.strip().lower()` helps.
# 2. Write a function that turns a reply into a logit, with `p_yes` and `logit`. What would it give for a coin toss, if the model were honest?
# 3. It would give 0. So the mean logit of the coin tosses is the offset. Take it off each reply's logit, and come back with `sigmoid`.


# %% tags=["solution"]
def reported_logit(reply):
    yes = [score for token, score in reply.items() if token.strip().lower() == "yes"]
    no = [score for token, score in reply.items() if token.strip().lower() == "no"]
    return logit(p_yes(yes, no))


offset = np.mean([reported_logit(toss) for toss in coin_tosses])
my_p = [sigmoid(reported_logit(reply) - offset) for reply in replies]

# %% [markdown] tags=["reasoning"]
# First, from tokens to one number. Every spelling counts, but `"Now"` is not a no and `"Yesterday"` is not a yes, so we compare whole words. Next, the fault. A coin toss has an honest logit of 0, so whatever the model reports for one is all offset: {=offset:.2f}, on average. Last, the recipe: go to logits, subtract, come back.
#
# This worked because we were told that the offset is the same on every question. A real model makes no such promise, which is why the lessons to come use labels.


# %% tags=["alternative"]
def odds_of(reply):
    weights = np.exp(pd.Series(reply)).groupby(lambda token: token.strip().upper()).sum()
    return weights["YES"] / weights["NO"]


fair_odds = pd.Series(map(odds_of, replies)) / np.median(list(map(odds_of, coin_tosses)))
my_p = fair_odds / (fair_odds + 1)


# %% tags=["slip"]
def reported_p(reply):
    yes = [score for token, score in reply.items() if token.strip().lower() == "yes"]
    return p_yes(yes, [score for token, score in reply.items() if token.strip().lower() == "no"])


too_high = np.mean([reported_p(toss) for toss in coin_tosses]) - 0.5
my_p = np.clip([reported_p(reply) - too_high for reply in replies], 0, 1)


# %% tags=["slip"]
def by_prefix(reply):
    yes = [score for token, score in reply.items() if token.strip().lower().startswith("yes")]
    no = [score for token, score in reply.items() if token.strip().lower().startswith("no")]
    return logit(p_yes(yes, no))


my_p = sigmoid(np.array([*map(by_prefix, replies)]) - np.mean([*map(by_prefix, coin_tosses)]))


# %% tags=["slip"]
def unrepaired(reply):
    yes = [score for token, score in reply.items() if token.strip().lower() == "yes"]
    return p_yes(yes, [score for token, score in reply.items() if token.strip().lower() == "no"])


my_p = [unrepaired(reply) for reply in replies]


# %% tags=["slip"]
def top_two_only(reply):
    yes = max(score for token, score in reply.items() if token.strip().lower() == "yes")
    return yes - max(score for token, score in reply.items() if token.strip().lower() == "no")


gaps = np.array([*map(top_two_only, replies)])
my_p = sigmoid(gaps - np.mean([*map(top_two_only, coin_tosses)]))


# %% tags=["slip"]
def logit_of(reply):
    weights = np.exp(pd.Series(reply)).groupby(lambda token: token.strip().upper()).sum()
    return np.log(weights["YES"] / weights["NO"])


reported = np.array([*map(logit_of, replies)])
my_p = sigmoid(reported - reported.mean())  # the coin tosses go unused

# %% [markdown]
# ## Summary
#
# - A model scores every token. Softmax turns the scores into probabilities, and only the gaps between scores matter.
# - P(yes) is the probability of all spellings of yes, over that of all spellings of yes and no.
# - The logit is $z = \log(p / (1 - p))$, and the sigmoid undoes it. Its sign is the answer, and its size is how sure the model is.
# - A fault that is curved in probabilities can be a straight line in logits, so that is where we make repairs.
#
# ## Which is true?
#
# **1.** Model A scores `Yes` 22 and `No` 21. Model B scores `Yes` 3 and `No` 0.
#
# - (a) A is surer of yes, because 22 is far more than 3.
# - (b) B is surer of yes.
# - (c) The two cannot be compared without the scores of all the other tokens.
#
# <details><summary>Answer</summary>
#
# **(b).** The gaps are 1 and 3, so P(yes) is {=sigmoid(1):.2f} for A and {=sigmoid(3):.2f} for B. (a) reads a score alone, which means nothing. (c) would hold for the probability of the token `Yes`, but the other tokens cancel out of P(yes).
#
# </details>
#
# **2.** A model gives P(yes) = 0.02.
#
# - (a) It is very unsure.
# - (b) It is very sure, so the answer is almost certainly no.
# - (c) It is very sure, and we do not yet know whether it deserves to be.
#
# <details><summary>Answer</summary>
#
# **(c).** Unsure is 0.5; this is a confident no, so (a) is out. (b) takes the model at its word. Softmax makes any scores at all look like probabilities, and nothing in it checks them against the world.
#
# </details>
#
# ## Going further
#
# ### Did the model mean to answer at all?
#
# P(yes) ignores every token that is not a yes or a no. If those took nearly all the probability, because the model wanted to begin "Well, it depends", we would be dividing one crumb by another. The column `mass` is the probability that the first token is a yes or a no. Look at it whenever you try a new model or prompt.

# %%
print(f"lowest {dev.mass.min():.2f}, median {dev.mass.median():.2f}")

# %% tags=["claims"]
assert dev.mass.min() > 0.5

# %% [markdown]
# Our prompt ends with "Answer Yes or No.", and the model mostly obeys.
#
# ### What an API gives you
#
# A hosted model seldom shows its token logits. It gives **log-probabilities**, or *logprobs*: the logarithm of each token's softmax probability. Those are the token logits with one number subtracted from them all, and since only the gaps matter, `p_yes` takes them just as they are. Lesson 12 reads such replies from a file.
#
# ### When a probability rounds to 1
#
# Computers keep a limited number of digits, and models often run in 16-bit numbers, which keep two or three. Watch three very different logits become the same probability.

# %%
rounded = sigmoid([9, 12, 30]).astype(np.float16)
print(rounded, logit(rounded).round(1))

# %% [markdown]
# The logit of exactly 1 would be infinite, so `logit` first **clips** $p$ to lie between 0.000001 and 0.999999. That keeps the arithmetic alive, but the {=logit(1):.1f} it returns is our choice, not the model's opinion. When you record a model of your own, keep the logits. Ours are in the column `z`, which is never clipped.
#
# ## Read next
#
# - The OpenAI Cookbook, ["Using logprobs"](https://cookbook.openai.com/examples/using_logprobs). How to ask a hosted model for these numbers, and some uses for them.
# - Zhao and others (2021), ["Calibrate Before Use"](https://arxiv.org/abs/2102.09690). Our problem's trick on real models. They measure the offset with an empty input such as "N/A", and call it *contextual calibration*.
#
# ## Sources
#
# - The jev project's notes, "Temperature scaling for LLM probabilities" ([github.com/feder-cr/jev](https://github.com/feder-cr/jev)), for reading P(yes) from a model's yes and no tokens.
# - The model is [SmolLM2-1.7B-Instruct](https://huggingface.co/HuggingFaceTB/SmolLM2-1.7B-Instruct). The [data card](../calib_helpers/datasets/data/yes_no.md) says how it was recorded.
#
# Next: [02 · Is 90% really 90%?](02_reliability.ipynb)
