# %% [markdown]
# # 07 · Which tokens matter: ξ
#
# We asked a model, smollm2-1.7b, which country each of 400 towns is in. Here are two of its responses, one right and one wrong. As in lesson 06, a token's **confidence** is the probability that the model gave it, and deeper shading is more doubt.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers.datasets import load_generated, simulate_responses
from calib_helpers.display import show_responses
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, use_style
from calib_helpers.widgets import explore, slider

use_style()
towns = load_generated("cities", "train")
peru = towns[16]
show_responses(towns[[7, 16]])

# %% tags=["claims"]
assert towns.table.correct[7] == 1 and peru.table.answer[0] == "Ecuador"
assert list(peru.tokens) == ["It", " is", " in", " Peru", "."]
assert np.delete(peru.confidence, 3).min() > 0.95

# %% [markdown]
# Atuntaqui is in Ecuador, and the model half knew that it was guessing: it gave `Peru` only {=peru.confidence[3]:.2f}. Yet the response's mean confidence is {=peru.mean_confidence()[0]:.2f}, because `It`, `is`, `in` and the full stop get full marks just for turning up. We will follow this response, which we call `peru`, through this lesson and the next two.
#
# You picked out those four **routine** tokens at a glance. If a program could do the same, a calibrator could treat them apart. But the model knows 49,152 tokens, and which of them are routine changes with every prompt. Can we find them automatically, and without labels?
#
# **You will learn to**
#
# - describe a token by how sure, how steady and how widespread it is;
# - combine those into a score, called ξ, and select tokens with it;
# - test what the selected tokens do, with a control.
#
# **Time:** {time}. **Needs:** lessons 01 and 02. Lesson 06 helps, and is not required.
#
# ## Three numbers for each token
#
# One response cannot tell us what is routine. For that we must compare many. Start with three made-up ones, small enough to work by hand.

# %%
from calib_helpers.tokens import Responses

tiny = Responses.from_tokens(
    [["It", " is", " 4", "."], ["So", " 4", " is", " 4", "."], ["It", " is", " surely", " 9", "."]],
    [[0.6, 1.0, 0.4, 0.88], [0.5, 0.5, 0.9, 0.9, 0.86], [0.8, 0.95, 0.85, 0.3, 0.87]],
)
show_responses(tiny)

# %% [markdown]
# Follow one token, `It`, through all three. It appears twice, with confidences 0.6 and 0.8. We ask three things about it.
#
# **How sure is it?** The mean of its confidences is 0.7. We call that **μ** (mu).
#
# **How unsteady is it?** Each confidence is 0.1 away from μ. Square those distances, add them up, divide by one less than their count, and take the root: √((0.1² + 0.1²) / 1) = 0.14. That is the standard deviation, **σ** (sigma), a typical distance from the mean. (Lesson 02 divided by the count itself. With many numbers, it hardly matters.)
#
# **How widespread is it?** It is in two responses of the three, so 2/3. This share is the **rfr**, short for *response frequency ratio*. (Search engines call it *document frequency*.)
#
# ### Exercise 1
#
# The token `4` appears three times, with confidences 0.4, 0.5 and 0.9. What are its μ and its rfr, to two decimals?

# %% tags=["exercise"]
my_mu_and_rfr = ...  # a list of two numbers

check("07.1", my_mu_and_rfr)

# %% tags=["solution"]
# μ counts occurrences, and rfr counts responses: the 4 is in two of the three.
my_mu_and_rfr = [(0.4 + 0.5 + 0.9) / 3, 2 / 3]

# %% tags=["slip"]
my_mu_and_rfr = [0.6, 3 / 3]

# %% [markdown]
# `token_statistics` does that for every token.

# %%
from calib_helpers.tokens import token_statistics

token_statistics(tiny)[["mu", "sigma", "rfr"]].round(2)

# %% [markdown]
# Find the row for `It`, and check our three numbers. A token seen only once has no spread to measure, so its σ is NaN, "not a number". (The space in front of a word is part of its token.)
#
# Now for the real thing. Take each of the five tokens of `peru`, and look it up in all 400 responses. In the picture, every dot is one appearance of that token.

# %% tags=["drawing"] alt="Five rows of dots, one for each token of It is in Peru. It, is, in and the full stop each have about 400 dots packed near 1. Peru has a few, spread from low to high."
fig, ax = plt.subplots(figsize=(8.5, 4))
for row, token in enumerate(peru.tokens):
    seen = towns.confidence[towns.is_among([token])]
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(seen))
    ax.scatter(seen, row + jitter, 12, COLORS["reference"], alpha=0.7)
    ax.plot([seen.mean()] * 2, [row - 0.38, row + 0.38], color=COLORS["raw"])
    ax.text(1.04, row, f"{len(seen)} dots, μ = {seen.mean():.2f}", va="center")
ax.set(yticks=range(5), yticklabels=["It", "is", "in", "Peru", "full stop"], ylim=(4.6, -0.6))
ax.set(xlim=(0, 1.02), xlabel="Confidence at each appearance. The bar is the mean, μ.")
ax.set_title("A routine token has many dots, close together, near 1")
plt.show()

# %% [markdown]
# All three numbers are in that picture. Where a row's dots lie is μ, how far they scatter is σ, and, as none of these tokens comes twice in a response, their number out of 400 is the rfr. The routine tokens are sure, steady and widespread. `Peru` is none of these.
#
# ## One score
#
# To select tokens we want a single number. Callum Koh, whose study these three lessons retrace, calls his **ξ** (xi, said "ksy"). One version multiplies how sure a token is by how widespread it is:
#
# $$\xi_{mr} = \mu \cdot \text{rfr}$$
#
# The letters say what went in: *m* for the mean and *r* for the rfr. The product is near 1 only if both parts are. Here it is for our five tokens.

# %%
town_tokens = token_statistics(towns)
town_tokens.loc[list(peru.tokens), ["mu", "sigma", "rfr", "xi_mr"]].round(2)

# %% [markdown]
# A token is **selected**, or *high-ξ*, if its score is at least 0.8. `select_tokens` applies that rule to every token that the model wrote.

# %%
from calib_helpers.tokens import select_tokens

selected = select_tokens(towns, "mr")
selected

# %% tags=["claims"]
assert set(selected) == set(peru.tokens) - {" Peru"}

# %% [markdown]
# Out of {=len(town_tokens):} different tokens, it has found exactly our four. It never saw a label, and it knows no English.
#
# Koh tried five ways of combining the three numbers.
#
# | Score | Formula | High when the token is |
# |---|---|---|
# | ξ_m | μ | sure |
# | ξ_s | 1 − 2σ | steady |
# | ξ_r | rfr | widespread |
# | ξ_mr | μ · rfr | sure and widespread |
# | ξ_sr | (1 − 2σ) · rfr | steady and widespread |
#
# Why 1 − 2σ? A long list of numbers between 0 and 1 has a σ of about 0.5 at the most, so this runs from 1 for a token that never varies down to 0 for the most erratic.
#
# There is one more rule. A token that appeared just once, with a confidence of 0.99, would get a high ξ_m by a fluke. So whatever the score, a token with an rfr under 0.2 is not selected. (In `select_tokens`, that limit is `min_rfr`.)
#
# ### Exercise 2
#
# Write ξ_sr, for NumPy arrays of σ and rfr.


# %% tags=["exercise"]
def my_xi_sr(sigma, rfr):
    return ...


check("07.2", my_xi_sr)


# %% tags=["solution"]
def my_xi_sr(sigma, rfr):
    return (1 - 2 * sigma) * rfr


# %% tags=["slip"]
def my_xi_sr(sigma, rfr):
    return sigma * rfr


# %% [markdown]
# ## A harder case
#
# On the towns, all five scores select the same four tokens. Most responses are not so tidy. Here is the word problem that opened lesson 06, from a smaller model.

# %%
sums = load_generated("sums", "train")
sum_tokens = token_statistics(sums)
show_responses(sums[42])

# %% tags=["claims"]
assert all(set(select_tokens(towns, x)) == set(selected) for x in ["m", "s", "r", "sr"])

# %% [markdown]
# ### Try it: move the border
#
# The map below has a dot for each token in 750 such responses, placed by how widespread and how sure it is. The curve is where ξ_mr equals the threshold, and tokens beyond it are selected. **Lower the threshold from 0.8. What sort of token comes in next, and would you call it routine?**

# %% tags=["drawing"] alt="Tokens plotted by how widespread and how sure they are. A few, such as answer, is and the equals sign, sit in the top right corner beyond the threshold's curve. The digits lie along the top."
common = sum_tokens[sum_tokens.rfr >= 0.2]
digits = common[common.index.str.isdigit()]
IN_WORDS = {" ": "space", ".": "full stop", ",": "comma", " -": "minus"}
IN_WORDS |= {" +": "plus", " *": "times", " =": "equals"}


def name_dots(ax):
    ax.text(digits.rfr.mean(), 1.01, "the ten digits (squares)", ha="center")
    for token, row in common.drop(digits.index).query("0.3 < rfr < 0.95").iterrows():
        ax.text(row.rfr, row.mu - 0.02, IN_WORDS.get(token, token.strip()), ha="center", va="top")
    for place, (token, row) in enumerate(common.query("rfr >= 0.95").sort_values("mu").iterrows()):
        spot, line = (1.08, 0.77 + 0.06 * place), {"arrowstyle": "-", "color": "0.8"}
        ax.annotate(IN_WORDS.get(token, token.strip()), (row.rfr, row.mu), spot, arrowprops=line)


def draw_map(ax, threshold):
    colors = pd.Series(COLORS["reference"], sum_tokens.index)
    chosen = common.index[common.xi_mr >= threshold]
    colors[chosen] = COLORS["with ξ"]
    for dots, marker in ((sum_tokens.drop(digits.index), "o"), (digits, "s")):
        ax.scatter(dots.rfr, dots.mu, 18, colors[dots.index], marker=marker)
    border = np.linspace(threshold, 1)
    ax.plot(border, threshold / border, color=COLORS["with ξ"], linewidth=1)
    name_dots(ax)
    ax.set(xlim=(-0.02, 1.27), ylim=(0, 1.08), xticks=np.arange(6) / 5)
    ax.spines.bottom.set_bounds(0, 1)
    ax.set(xlabel="Widespread: rfr", ylabel="Sure: μ")
    ax.set_title(f"{len(chosen)} tokens lie beyond the curve, where ξ_mr = {threshold:g}")


explore(draw_map, threshold=slider(np.arange(0.3, 0.96, 0.1), start=0.8, label="Threshold"))

# %% tags=["claims"]
at_08, at_05 = select_tokens(sums, "mr"), select_tokens(sums, "mr", threshold=0.5)
assert {" answer", " is", " =", ".", " "} <= set(at_08) and not any(map(str.isdigit, at_08))
newcomers = set(at_05) - set(at_08)
assert " The" in newcomers and sum(map(str.isdigit, newcomers)) > len(newcomers) / 2

# %% [markdown]
# <details><summary>What you should find</summary>
#
# At 0.8 the selection is routine enough: `answer`, `is`, `=`, the full stop, and the lone space that comes before a number. Next come `The` and the digits. Many digits are copied from the question, which is easy to be sure of. But the answer is made of digits too, so they are far from routine. ξ judges a token by its spelling, and cannot tell a copied 5 from a computed one.
#
# </details>
#
# ## Do they hold the confidence up?
#
# Back to the towns. Koh claims that high-ξ tokens are what drive a response's confidence. His test is **zeroing**: set their confidences to 0, and watch the mean fall. Taking a part away to see what it did is called an *ablation*. `is_among` marks the tokens to take.

# %%
marked = peru.is_among(selected)
zeroed = np.where(marked, 0, peru.confidence)
print(zeroed.round(2))
print(f"the mean falls from {peru.confidence.mean():.2f} to {zeroed.mean():.2f}")

# %% [markdown]
# That looks convincing. But zero four of the five numbers in *any* average, and it will fall. An experiment needs a **control**: the same treatment, with the interesting part left out. Ours zeroes just as many tokens, chosen at random. To choose them, we shuffle the marks.

# %%
shuffled = np.random.default_rng(0).permutation(marked)
by_chance = np.where(shuffled, 0, peru.confidence)
print(by_chance.round(2))
print(f"the mean falls from {peru.confidence.mean():.2f} to {by_chance.mean():.2f}")

# %% tags=["claims"]
assert shuffled[3] and shuffled.sum() == 4

# %% [markdown]
# This time the survivor is a different token, and the mean has collapsed all the same. Only the difference, {=zeroed.mean():.2f} against {=by_chance.mean():.2f}, can be credited to ξ's choice.
#
# `zeroing` does both to every response, and returns each one's mean confidence. **Guess first: how much of the fall will the control match? A quarter, a half, or nearly all?**

# %%
from calib_helpers.tokens import zeroing

means = zeroing(towns, selected).mean()
print(means.round(2).to_string())

# %% tags=["claims"]
falls = means["before"] - means[["zeroed", "control"]]
assert 0.9 < falls["control"] / falls["zeroed"] < 1

# %% [markdown] tags=["reveal"]
# Nearly all. Zeroing the high-ξ tokens takes the mean from {=means["before"]:.2f} to {=means["zeroed"]:.2f}, and zeroing as many random ones takes it to {=means["control"]:.2f}. So the high-ξ tokens do make up most of the mean, but chiefly because there are so many of them. Without the control, we would have thought that we had found something more.

# %% [markdown]
# ## Do they know anything?
#
# For calibration there is a better question. Is a token any less sure when its response is wrong? Now, for the first time, we use the labels. The tokens of all the responses are kept end to end, and `owner` says which response each belongs to. See it on our three made-up ones.

# %%
tiny.owner

# %% [markdown]
# So `labels[towns.owner]` repeats each response's label, once for each of its tokens.

# %%
labels = towns.table.correct.to_numpy()
by_token = pd.DataFrame({"p": towns.confidence, "is_selected": towns.is_among(selected)})
by_token["correct"] = labels[towns.owner]
token_means = by_token.groupby(["is_selected", "correct"]).p.mean()

# %% tags=["drawing"] alt="Two pairs of bars. High-ξ tokens average about 0.99 in right and wrong responses alike. The other tokens average about 0.8 in right responses and under 0.5 in wrong ones."
fig, ax = plt.subplots()
for correct, name, shift in ((1, "right", -0.19), (0, "wrong", 0.19)):
    heights = [token_means[True, correct], token_means[False, correct]]
    bars = ax.bar(np.arange(2) + shift, heights, 0.36, color=COLORS[name])
    ax.bar_label(bars, [f"{name}\n{height:.2f}" for height in heights])
ax.set(xticks=[0, 1], xticklabels=["Selected, high-ξ tokens", "All other tokens"], ylim=(0, 1.18))
ax.set(
    ylabel="Mean confidence", title="On the towns, the signal is in the tokens that ξ leaves out"
)
plt.show()

# %% tags=["claims"]
assert abs(token_means[True, 1] - token_means[True, 0]) < 0.01
assert token_means[False, 1] - token_means[False, 0] > 0.3

# %% [markdown]
# The high-ξ tokens are as sure in wrong responses as in right ones. The others, which are mostly the countries' names, drop by {=token_means[False, 1] - token_means[False, 0]:.2f}. So ξ has split the tokens into those that carry the signal and those that dilute it. The next lesson puts that split to work.
#
# ## Problem: the log without words
#
# A **simulated** model sends support tickets to departments. Each response has one token that names the department, and that token's confidence is honest. The rest is wording, which takes no notice of the ticket. For privacy, the log keeps a number in place of each token, and it has no labels.

# %%
log = problem_data("07.4")
show_responses(log[:4])

# %% [markdown]
# **Return the probability that each of the log's 1,500 responses is right, in its order.** The check has the labels, and marks your Brier score.

# %% tags=["problem"]
my_p = ...

check("07.4", my_p)

# %% [markdown] tags=["hints"]
# 1. Look at `token_statistics(log)`, or plot its columns against each other. Which of μ, σ and rfr splits the tokens cleanly in two?
# 2. Wording can be doubtful, or rare, and a department can be common. But only a department's confidence depends on the ticket. Beware that `select_tokens` leaves out rare tokens, unless you pass `min_rfr=0`.
# 3. `log.is_among(tokens)` marks every occurrence of those tokens, and `log.confidence[marks]` gives their confidences, in order.

# %% tags=["solution"]
table = token_statistics(log)
departments = table.index[table.sigma > 0.1]
names_it = log.is_among(departments)
assert (np.bincount(log.owner[names_it]) == 1).all()  # one in each response, as promised
my_p = log.confidence[names_it]

# %% tags=["claims"]
wording = table.drop(departments)
assert wording.sigma.max() < 0.05 and table.sigma[departments].min() > 0.15
assert wording.mu.min() < table.mu[departments].min() and wording.rfr.min() < 0.2
assert table.rfr[departments].max() > wording.rfr.min()

# %% [markdown] tags=["reasoning"]
# Wording takes no notice of the ticket, so its confidence hardly moves: σ is at most {=wording.sigma.max():.2f}, against at least {=table.sigma[departments].min():.2f} for the {=len(departments):} departments. That is ξ_s. The other two statistics mislead here. Some wording has a μ of only {=wording.mu.min():.2f}, since there are many ways to begin a sentence. And the busiest department, with an rfr of {=table.rfr[departments].max():.2f}, is more widespread than the rarest wording, at {=wording.rfr.min():.2f}.
#
# So look at the table before you choose a score or accept its threshold. Real tokens do not split so cleanly, as the map showed.

# %% tags=["alternative"]
kept = ~log.is_among(select_tokens(log, "s", min_rfr=0))
my_p = log.mean_confidence(log.confidence * kept) / log.mean_confidence(kept)

# %% tags=["slip"]
kept = ~log.is_among(select_tokens(log, "s"))
my_p = log.mean_confidence(log.confidence * kept) / log.mean_confidence(kept)

# %% tags=["slip"]
kept = ~log.is_among(select_tokens(log, "mr"))
my_p = log.mean_confidence(log.confidence * kept) / log.mean_confidence(kept)

# %% [markdown]
# ## Summary
#
# - Over many responses, a token has a mean confidence μ, a spread σ, and a share of responses rfr. None of them needs a label.
# - A ξ score combines those. A token with ξ ≥ 0.8 and rfr ≥ 0.2 is selected. In "It is in Peru.", that is every token but `Peru`.
# - ξ goes by spelling, so in longer responses a lower threshold lets in tokens that matter.
# - Zeroing high-ξ tokens lowers confidence, and so does zeroing any tokens. An ablation needs a control.
#
# ## Which is true?
#
# **1.** A token appears ten times in one response, and in none of the other 99. Its confidence is always 0.99.
#
# - (a) Its rfr is 0.10.
# - (b) Its ξ_m is 0.99, so ξ_m selects it.
# - (c) No score selects it.
#
# <details><summary>Answer</summary>
#
# **(c).** rfr counts responses, so it is 0.01, against (a). Its ξ_m is indeed 0.99, but an rfr under 0.2 rules it out, against (b).
#
# </details>
#
# **2.** Zeroing some set of tokens takes mean confidence from 0.9 to 0.3.
#
# - (a) Those tokens are a large share of the text.
# - (b) Those tokens are unusually confident.
# - (c) Those tokens say which responses are right.
#
# <details><summary>Answer</summary>
#
# **(a).** No token is worth more than 1, so a fall of 0.6 takes at least 60% of the tokens. For (b) you need the control, and for (c) you need labels, which zeroing never looks at.
#
# </details>
#
# ## Going further
#
# ### A test with a known answer
#
# Before you trust a method, try it where you know what it should find. This **simulated** model always writes "The answer is 42.", with one of 90 numbers. We planted four routine tokens, and a good score should find those and no others.

# %%
FIVE = ["m", "s", "r", "mr", "sr"]
simulated = simulate_responses(500)
for xi in FIVE:
    print(f"xi_{xi:3}", sorted(select_tokens(simulated, xi)))

# %% tags=["claims"]
assert all(sorted(select_tokens(simulated, x)) == [" answer", " is", ".", "The"] for x in FIVE)

# %% [markdown]
# All five do. On real responses they can part ways. Here is how many tokens each selects in the word problems, and in lesson 06's reading questions.

# %%
reading = load_generated("reading", "train")
for xi in FIVE:
    in_sums, in_reading = select_tokens(sums, xi), select_tokens(reading, xi)
    print(f"xi_{xi:3} sums {len(in_sums):2}, reading {len(in_reading)}")

# %% tags=["claims"]
assert min(len(select_tokens(reading, x)) for x in FIVE) == 0
assert set("0123456789") <= set(select_tokens(sums, "m"))

# %% [markdown]
# On the sums, ξ_m takes every digit. The responses to reading questions are short and varied, with hardly any routine tokens, so some scores select nothing at all.
#
# ### Zeroing the low-ξ tokens
#
# Koh compares his zeroing with that of the *low-ξ* tokens, which score 0.2 or less. Here are both on the sums, each with its own control.

# %%
high = select_tokens(sums, "mr")
low = sum_tokens.index[sum_tokens.xi_mr <= 0.2]
both = pd.DataFrame({"high ξ": zeroing(sums, high).mean(), "low ξ": zeroing(sums, low).mean()})
both.round(2)

# %% tags=["claims"]
assert both["high ξ"]["zeroed"] < both["low ξ"]["zeroed"]
assert (both.loc["zeroed"] - both.loc["control"]).abs().max() < 0.06
assert both["high ξ"]["control"] < both["low ξ"]["control"]

# %% [markdown]
# Zeroing the high-ξ tokens does cost more. But each column ends near its own control, so this too is mostly a count: a typical response has more of them.
#
# ### Two formulas with one name
#
# Koh's text prints ξ_sr as σ · rfr, and his code computes (1 − 2σ) · rfr. We follow the code. To see why, look at the highest score that each gives to any token of the sums.

# %%
sum_tokens[["xi_sr", "xi_sr_printed"]].max().round(2).to_frame("highest")

# %% tags=["claims"]
assert sum_tokens.xi_sr_printed.max() < 0.25 and select_tokens(sums, "sr_printed") == []

# %% [markdown]
# The printed form rewards *un*steadiness, and it cannot reach 0.8, since σ cannot. It would select nothing, ever, and no error would tell you so.
#
# ### A score of your own
#
# Any function of the statistics table will do. Here is one for tokens that are widespread and *doubtful*.


# %%
def doubt(table):
    return (1 - table.mu) * table.rfr


doubtful = select_tokens(sums, doubt, threshold=0.1, min_rfr=0.3)
doubtful

# %% tags=["claims"]
assert {" *", " +"} <= set(doubtful)

# %% [markdown]
# Beside `The` and some punctuation it finds `*` and `+`, with which the model chooses its plan. Whatever your score, work it out on training responses only. A token that they never contained has no score, and is never selected.
#
# ## Read next
#
# - Duan and others (2024), ["Shifting Attention to Relevance"](https://aclanthology.org/2024.acl-long.276). Another answer to this lesson's question, which weights each token by how much it adds to the meaning.
# - Hooker and others (2019), ["A Benchmark for Interpretability Methods in Deep Neural Networks"](https://arxiv.org/abs/1806.10758). The same kind of control, on images: many popular ways of finding the inputs that matter did no better than choosing at random.
#
# ## Sources
#
# - Callum Koh (2024), "How can Token Occurences Calibrate Large Language Model Confidence?" ([github.com/u7122029/text_gen_calibration](https://github.com/u7122029/text_gen_calibration)), for the five scores, the thresholds and the zeroing experiment. The control is our addition.
# - The towns are from GeoNames. The [data card](../calib_helpers/datasets/data/real.md) has the prompt and the grader.
#
# Next: [08 · ξ-calibrators](08_xi_calibrators.ipynb)
