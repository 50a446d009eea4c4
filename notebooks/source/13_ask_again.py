# %% [markdown]
# # 13 · Ask again
#
# We asked SmolLM2-1.7B-Instruct which country each of 400 towns is in. Here is one of its answers, with each token shaded by its doubt.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from calib_helpers import PlattScaling, brier, logit, paired_bootstrap
from calib_helpers.datasets import load_asked_again, load_generated
from calib_helpers.display import show_responses
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_intervals, use_style
from calib_helpers.widgets import explore, slider

use_style()
towns = load_generated("cities", "test")
puzzle = towns[towns.table.city == "Les Coteaux"]
show_responses(puzzle)

# %% tags=["claims"]
assert len(towns) == 400 and puzzle.table.response[0] == "It is in France."
assert puzzle.table.answer[0] == "Canada" and puzzle.confidence.mean() > 0.95

# %% [markdown]
# Les Coteaux is in Canada. The model's tokens have a mean confidence of {=puzzle.confidence.mean():.2f} all the same, presumably from the sound of the name. With a person who might be bluffing, you would ask again and see whether the story changes. Does that work on a model? It would be handy, since many APIs give no log-probabilities at all.
#
# **You will learn to**
#
# - get a confidence from repeated answers, or from the model's opinion of its own;
# - say when that is worth its cost, and how many samples to pay for;
# - recognise the errors that no such method can catch.
#
# **Time:** {time}. **Needs:** lessons 04 and 06.
#
# We will use two tasks. The towns test *recall*: the model knows or it does not. And 150 school word problems from GSM8K test *reasoning*: the model writes its working, and then a number. In both, the answer that we rate is the *greedy* one, made of the most probable token at each step.

# %%
greedy = {"towns": towns, "problems": load_generated("gsm8k", "test")[:150]}
FILE = {"towns": "cities", "problems": "gsm8k"}  # what the package calls each task
greedy_rows = {task: greedy[task].table.set_index("id") for task in greedy}
for task, responses in greedy.items():
    accuracy, length = responses.table.correct.mean(), responses.lengths.mean()
    print(f"{task:8} {accuracy:.0%} right, {length:.0f} tokens long")

# %% [markdown]
# ## Four ways to a confidence
#
# As in lesson 06, we want a confidence that the whole answer is right.
#
# ### Multiply the tokens
#
# Start with what is free. If the model gave its three tokens probabilities of 1, 1 and 0.4, their mean confidence is 0.8. But the chance that the model writes that whole answer is 1 × 1 × 0.4 = 0.4. This product is the **sequence probability**. (`owner` says which response each token belongs to.)


# %%
def sequence_probability(responses):
    return pd.Series(responses.confidence).groupby(responses.owner).prod().to_numpy()


for task, responses in greedy.items():
    print(f"{task:8} median {np.median(sequence_probability(responses)):.5f}")

# %% tags=["claims"]
typical = {task: np.median(sequence_probability(greedy[task])) for task in greedy}
assert typical["problems"] < 0.001 and typical["towns"] > 0.5

# %% [markdown]
# For a town it looks like a probability of being right. For a problem it is tiny, right or wrong, because there are thousands of ways to word the same working. We want the chance of the *answer*, and this is the chance of one *wording* of it.
#
# ### Count who agrees
#
# So let the model show us the other wordings. Here a *sample* is not a set of questions, but one more response: to get it, draw each token by its probability, which is what an API does at temperature 1. We recorded ten samples for each town, and four for each problem. The column `final` is what a response comes down to: its last number, or its country under one standard name.

# %%
samples = {t: load_asked_again(FILE[t], "samples").query("split == 'test'") for t in greedy}
wavering = samples["towns"].query("city == 'San Pa Tong'")
wavering.rename(columns={"reply": "response"}).value_counts(["final", "response"]).to_frame()

# %% tags=["claims"]
assert greedy_rows["towns"].final[wavering.id.iloc[0]] == "Thailand"
assert sum(wavering.final == "Thailand") == 7 and wavering.reply.nunique() == 5

# %% [markdown]
# The greedy answer was Thailand, and seven samples of ten say the same. That share, 0.7, is the **agreement**. Papers call the idea *self-consistency*. It needs nothing but text.


# %%
def agreement(task, n_samples=10):
    drawn = samples[task][samples[task]["sample"] < n_samples]
    agrees = drawn.final == drawn.id.map(greedy_rows[task].final)
    return agrees.groupby(drawn.id).mean()[greedy_rows[task].index]


# %% [markdown]
# ### Exercise
#
# You can also skip the greedy answer, and let the samples vote. Given a list of answers such as `["Peru", "Chile", "Chile"]`, return the share that the commonest one gets.


# %% tags=["exercise"]
def vote_share(votes):
    return ...


check("13.1", vote_share)


# %% tags=["solution"]
def vote_share(votes):
    return max(votes.count(vote) for vote in votes) / len(votes)


# %% tags=["slip"]
def vote_share(votes):
    return votes.count(votes[0]) / len(votes)


# %% [markdown]
# ### Measure the spread
#
# Agreement ignores what the dissenters say. Five for Peru and five for Chile is a doubt between two. Five for Peru and five different countries is a wider one. The *entropy* of the shares, −Σ share × log(share), tells them apart: it is 0 when all agree, 0.69 for the first case and 1.50 for the second.
#
# Group the responses by meaning first, or "Thailand" and "Bangkok, Thailand" will count as a quarrel. That makes it **semantic entropy**. And count the greedy answer among them, since it is the one that we are rating. Otherwise, four samples that all contradict it with one voice would look like certainty.


# %%
def entropy(finals):
    shares = pd.Series(finals).value_counts(normalize=True)
    return -(shares * np.log(shares)).sum()


def semantic_entropy(task):
    rated = greedy_rows[task].final
    every_final = pd.concat([rated, samples[task].set_index("id").final])
    return every_final.groupby("id").agg(entropy)[rated.index]


print(f"San Pa Tong: {entropy(['Thailand', *wavering.final]):.2f}")

# %% tags=["claims"]
assert round(entropy(pd.Series([*"aaaaabbbbb"])), 2) == 0.69
assert round(entropy(pd.Series([*"aaaaabcdef"])), 2) == 1.50
assert np.isclose(
    semantic_entropy("towns")[wavering.id.iloc[0]], entropy(["Thailand", *wavering.final])
)

# %% [markdown]
# A few rules can group countries and numbers. For free text, the method's authors use a second model to say whether two responses mean the same.
#
# ### Ask the model to check
#
# Last, show the model the question and its own answer, and add "Is that correct? Answer Yes or No." The P(yes) of lesson 01 is then called **P(True)**.

# %%
p_true = {task: load_asked_again(FILE[task], "p_true").set_index("id").p for task in greedy}
print(f"P(True) that Les Coteaux is in France: {p_true['towns'][puzzle.table.id[0]]:.2f}")

# %% [markdown]
# ## The contest
#
# One more free score joins these four: lesson 06's mean token confidence. We turn every score so that higher means surer.


# %%
def all_scores(task):
    return {
        "mean confidence": logit(greedy[task].mean_confidence()),
        "sequence probability": np.log(sequence_probability(greedy[task])),
        "agreement": agreement(task),
        "semantic entropy": -semantic_entropy(task),
        "P(True)": logit(p_true[task][greedy_rows[task].index]),
    }


scores = {task: pd.DataFrame(all_scores(task)) for task in greedy}

# %% [markdown]
# These are scores, and not yet probabilities. So each gets Platt scaling, where `scale="logit"` tells it to take the score as it is, in place of a logit. With so few answers we use lesson 04's cross-validation: each fifth in turn is rated by a fit to the other four.


# %%
def calibrated(score, y):
    p, fold = np.empty(len(score)), np.arange(len(score)) % 5
    for k in range(5):
        platt = PlattScaling(scale="logit").fit(score[fold != k], y[fold != k])
        p[fold == k] = platt.predict(score[fold == k])
    return p


truth = {task: greedy_rows[task].correct for task in greedy}
fixed = {task: scores[task].apply(calibrated, y=truth[task]) for task in greedy}

# %% [markdown]
# We judge each method by its AUROC, which needs no repair, and by its Brier score after the repair. Its price is the number of tokens that the model must write for a question. (P(True) writes only one more, but must also read the question and answer again.)
#
# **Guess first: on which task will sampling do more good, the towns or the problems?**

# %%
results = {}
for task in greedy:
    sampled = samples[task].reply_tokens.map(len).sum() / len(truth[task])
    extra_tokens = {"agreement": sampled, "semantic entropy": sampled, "P(True)": 1}
    for method in scores[task]:
        results[task, method] = {
            "AUROC": roc_auc_score(truth[task], scores[task][method]),
            "Brier": brier(truth[task], fixed[task][method]),
            "tokens": greedy[task].lengths.mean() + extra_tokens.get(method, 0),
        }
contest = pd.DataFrame(results).T
contest.round({"AUROC": 2, "Brier": 3, "tokens": 1})

# %% tags=["claims"]
on_towns, on_problems = contest.loc["towns"], contest.loc["problems"]
assert on_towns.Brier[:2].max() < on_towns.Brier[2:].min(), contest
assert on_problems.Brier.idxmin() == "agreement"
assert all(set(samples[task].id) == set(truth[task].index) for task in greedy)
price = contest.tokens[:, "agreement"] / contest.tokens[:, "mean confidence"]

# %% [markdown] tags=["reveal"]
# The problems. On towns, {=price["towns"]:.0f} times the tokens buy nothing over the free scores. With few wordings for each answer, agreement is only a rough count of a probability that we already had exactly. On problems, agreement has the best Brier score, at {=price["problems"]:.1f} times the tokens. Many different workings lead to the right number, and it adds them up, which no single response's tokens can do.

# %% [markdown]
# Which of those gaps are more than luck? We set each method against mean confidence, with lesson 03's paired bootstrap.

# %%
changes = {}
for task, p in fixed.items():
    changes[task] = pd.DataFrame(columns=["change", "low", "high"])
    for method in p.columns.drop("mean confidence"):
        gap = paired_bootstrap(truth[task], p["mean confidence"], p[method], metric=brier)
        changes[task].loc[method] = gap.estimate, gap.low, gap.high

# %% tags=["drawing"] alt="Changes in Brier score with 95% intervals, for four methods against mean confidence. On towns none is clearly better, and P(True) is clearly worse. On problems agreement is ahead, but within luck."
fig, axes = plt.subplots(1, 2, figsize=(10, 3.4), sharey=True, sharex=True)
for ax, task in zip(axes, changes, strict=True):
    plot_intervals(
        changes[task], xlabel="Change in Brier score (left is better)", title=task, ax=ax
    )
fig.suptitle("Against mean token confidence, most methods are too close to call (hollow dots)")
plt.show()

# %% tags=["claims"]
assert (changes["towns"].high > 0).all() and sum((c.low > 0).sum() for c in changes.values()) == 1
assert changes["towns"].low["P(True)"] > 0 and changes["problems"].change["P(True)"] > 0
assert (changes["problems"].high > 0).all()
assert changes["towns"].low["agreement"] < 0 < changes["towns"].high["agreement"]
assert contest.AUROC[:, "P(True)"].min() > 0.6
assert on_problems.AUROC["semantic entropy"] < on_problems.AUROC["agreement"] - 0.03

# %% [markdown]
# Agreement's loss on towns and its win on problems are both within luck. They run the way that the argument says they should, but 150 problems cannot prove it. Only one of the eight intervals leaves out 0: on towns, P(True) is clearly worse.
#
# On the problems, semantic entropy trails agreement, perhaps because it does not care whether the majority is on *our* answer's side. P(True) has real signal, but trails the free scores on both tasks. Its authors found that it improves with a model's size, and ours is small.
#
# ## How many samples?
#
# ### Try it: pay for more
#
# Here are the towns, by how many samples agree with the greedy answer. **How many samples does it take to come near the free score? Does a full set of votes ever rule out a wrong answer?**


# %% tags=["drawing"] alt="Bars of right and wrong answers by how many of three samples agree. Most right answers have all three, and so do some wrong ones."
def draw_votes(ax, n):
    y, share = truth["towns"], agreement("towns", n)
    for side, label, name in ((-0.2, 0, "wrong"), (0.2, 1, "right")):
        counts = np.bincount(np.rint(n * share[y == label]).astype(int), minlength=n + 1)
        ax.bar(np.arange(n + 1) + side, counts, 0.4, color=COLORS[name], label=name)
    ax.set(xlim=(-0.6, 10.6), xticks=range(11), ylim=(0, 200))
    ax.set(xlabel=f"Samples that agree, of {n}", ylabel="Towns")
    free = contest.AUROC["towns", "sequence probability"]
    ax.set_title(f"AUROC {roc_auc_score(y, share):.2f}; sequence probability has {free:.2f}")
    ax.legend(loc="upper right")


explore(draw_votes, n=slider(range(1, 11), start=3, label="Samples"))

# %% tags=["claims"]
by_n = {t: {n: roc_auc_score(truth[t], agreement(t, n)) for n in range(1, 11)} for t in greedy}
assert by_n["towns"][3] - by_n["towns"][1] > 3 * (by_n["towns"][10] - by_n["towns"][3])
assert abs(by_n["towns"][3] - contest.AUROC["towns", "P(True)"]) < 0.01
assert max(by_n["towns"].values()) < contest.AUROC["towns", "sequence probability"]
assert by_n["problems"][4] - by_n["problems"][3] > 0.02
assert ((agreement("towns") == 1) & (truth["towns"] == 0)).any()

# %% [markdown]
# <details><summary>What you should find</summary>
#
# One sample gives {=by_n["towns"][1]:.2f}, three give {=by_n["towns"][3]:.2f}, five {=by_n["towns"][5]:.2f} and ten {=by_n["towns"][10]:.2f}. Most of the gain comes with the first three, which only bring it level with P(True). It takes about ten to come near the free score, and even then some wrong answers get every vote.
#
# On the problems, the AUROC goes from {=by_n["problems"][1]:.2f} with one sample to {=by_n["problems"][4]:.2f} with four, where our recording stops, and it is still climbing. If you sample for reasoning, try more than that.
#
# </details>
#
# ## What none of them catches
#
# Back to Les Coteaux. Here are the wrong answers that all ten samples agreed with.

# %%
rated = greedy_rows["towns"].assign(agreement=agreement("towns"), p_true=p_true["towns"])
rated["probability"] = sequence_probability(towns)
stubborn = rated.query("correct == 0 and agreement == 1").set_index("city")
stubborn[["answer", "final", "probability", "p_true"]].rename(columns={"answer": "truth"}).round(2)

# %% tags=["claims"]
assert stubborn.final["Muscatine"] == "Iowa" and stubborn.p_true["Teupasenti"] < 0.5
assert (
    stubborn.loc[["Les Coteaux", "Valle de Santiago"], ["probability", "p_true"]].min(axis=None)
    > 0.7
)

# %% [markdown]
# Always read your errors: Muscatine *is* in Iowa, which is just not a country. On Teupasenti, P(True) at least has its doubts. But on Les Coteaux and Valle de Santiago the model is truly wrong, and its tokens, its samples and its own check all back it up. Every method here measures what the model *believes*. To catch a firm false belief you need something from outside, such as an atlas.
#
# ## Problem: three tries, and no log-probabilities
#
# Your provider returns only text, and you can afford three samples beside the answer. You have 200 labelled towns. The responses are real, but we have picked a harder mix of them than you saw above.

# %%
labelled, new = problem_data("13.2")
labelled.head(3)

# %% [markdown]
# (A sample of `<country>` copied the blank in our prompt.) `new` has 200 more from the same mix, without `correct`. **Give the probability that each new `greedy` answer is right.** The check wants a log loss of 0.53 or less.

# %% tags=["problem"]
my_probabilities = ...

check("13.2", my_probabilities)

# %% [markdown] tags=["hints"]
# 1. Count how many of the three samples match `greedy`.
# 2. Three of three is not certainty. What it is worth depends on how hard the questions are.
# 3. The count has only four values. What do the labelled towns say about each?


# %% tags=["solution"]
def n_agreeing(table):
    again = table[["again_1", "again_2", "again_3"]]
    return again.eq(table.greedy, axis=0).sum(axis=1)


accuracy_by_count = labelled.correct.groupby(n_agreeing(labelled)).mean()
my_probabilities = n_agreeing(new).map(accuracy_by_count)

# %% [markdown] tags=["reasoning"]
# Agreement is a score, and the labels turn it into a probability. Three votes of three mean {=accuracy_by_count[3]:.0%}, and none means {=accuracy_by_count[0]:.0%}. On all 400 test towns, three votes meant {=truth["towns"][agreement("towns", 3) == 1].mean():.0%}, so no rule of thumb could have told you. (We made the mix by leaving out three right answers in four.) With four values and 200 labels, a table of accuracies is calibrator enough. Platt scaling on the count does as well, and is the safer choice with more samples or fewer labels.

# %% tags=["alternative"]
votes = [t.filter(like="again").eq(t.greedy, axis=0).mean(axis=1) for t in (labelled, new)]
my_probabilities = PlattScaling(scale="logit").fit(votes[0], labelled.correct).predict(votes[1])

# %% tags=["slip"]
my_probabilities = new.filter(like="again").eq(new.greedy, axis=0).mean(axis=1)

# %% tags=["slip"]
my_probabilities = np.full(len(new), labelled.correct.mean())

# %% tags=["slip"]
my_probabilities = new.filter(like="again").eq(new.greedy, axis=0).mean(axis=1).clip(0.2, 0.8)

# %% tags=["slip"]
my_probabilities = (new.filter(like="again").eq(new.greedy, axis=0).sum(axis=1) + 1) / 5

# %% tags=["slip"]
my_probabilities = np.where(new.again_1 == new.greedy, 0.9, 0.1)

# %% [markdown]
# ## Summary
#
# | You have | Start with | Because |
# |---|---|---|
# | short answers, and log-probabilities | sequence probability, or mean confidence with Platt scaling | it is free, and ten samples did no better |
# | reasoning, and log-probabilities | a free score; then test whether agreement earns its price | many workings reach one answer, and only sampling adds them up |
# | text alone | agreement, with three samples at least | on short answers three bring most of the gain, and ten come near the free scores |
# | free text, with no final answer to match | semantic entropy, with a model to group the responses | we did not test this, but it is what the method is for |
#
# - Each of these is a score. It takes labels to make it a probability.
# - P(True) is cheap, and on this small model it trailed the free scores.
# - None can be relied on to catch a model that is wrong in the same way every time.
#
# ## Which is true?
#
# **1.** Ten samples out of ten agree with an answer.
#
# - (a) The answer is almost certainly right.
# - (b) The model is sure, and labels must tell you what that is worth.
# - (c) Twenty samples would settle whether it is right.
#
# <details><summary>Answer</summary>
#
# **(b).** Les Coteaux had all ten, against (a). More samples, (c), measure the model's belief more exactly, and a mistaken belief stays mistaken.
#
# </details>
#
# **2.** Your answers are one word long, and your API gives log-probabilities.
#
# - (a) Agreement will mostly be a noisy copy of a number that you already have.
# - (b) Agreement will know more, since it uses ten answers and not one.
# - (c) Sampling at temperature 0 will make agreement more exact.
#
# <details><summary>Answer</summary>
#
# **(a).** The samples are drawn from those very probabilities, against (b). They can add something only where one meaning has many wordings. At temperature 0, (c), every sample is the greedy answer, so agreement is always 1.
#
# </details>
#
# ## Going further
#
# ### Where does a model invent?
#
# Mallen and others found that models know least about what is least talked of. A town's population is a rough measure of that. Nothing is fitted here, so we can add the 400 training towns. `luck` is two standard errors of the accuracy.

# %%
halves = [load_generated("cities", "train"), towns]
every = pd.concat(half.table.assign(probability=sequence_probability(half)) for half in halves)
SIZES = ["15–25", "25–50", "50–100", "100–250", "over 250"]
size = pd.cut(every.population / 1000, [0, 25, 50, 100, 250, np.inf], labels=SIZES)
sized = every.groupby(size)[["correct", "probability"]].mean()
sized["luck"] = 2 * every.groupby(size).correct.sem()

# %% tags=["drawing"] alt="Accuracy, with wide intervals, and mean sequence probability for five sizes of town. Both rise with size, accuracy the more steeply."
fig, ax = plt.subplots()
label = "accuracy, with its 95% interval"
places = np.arange(len(SIZES))
ax.errorbar(places - 0.06, sized.correct, sized.luck, fmt="o", color=COLORS["right"], label=label)
ax.plot(
    places + 0.06, sized.probability, "s", color=COLORS["raw"], label="mean sequence probability"
)
ax.set_xticks(places, SIZES)
ax.set(xlabel="Population, in thousands", ylabel="Chance of being right", ylim=(0.3, 1))
ax.set_title("It is right less often on small towns, and less sure too")
ax.legend(loc="upper left")
plt.show()

# %% tags=["claims"]
climb = sized.iloc[-1] - sized.iloc[0]
assert climb.correct > 2 * sized.luck.max() and 0.45 < climb.probability / climb.correct < 0.6
assert (
    (sized.probability - sized.correct).iloc[0] > 0 > (sized.probability - sized.correct).iloc[-1]
)

# %% [markdown]
# Accuracy climbs from {=sized.correct.iloc[0]:.0%} to {=sized.correct.iloc[-1]:.0%}. Confidence climbs too, but about half as far, so the model seems overconfident on the smallest towns and underconfident on the largest. If your users ask about obscure things, test on obscure things.
#
# ### Do they know different things?
#
# A method that loses alone may still add something. For a stern test we start from *response ξ*, a score that [lesson 19](19_a_method_of_your_own.ipynb) builds from the greedy answer's tokens. It needs no samples, but was fitted on 400 other labelled answers. A logistic regression, which is Platt scaling with a slope for each score, gets that and one other score. It is judged by the same cross-validation.

# %%
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from calib_helpers.datasets import load_trial


def together(task, methods):
    y = truth[task]
    response_xi = load_trial(FILE[task], FILE[task])["response ξ"][: len(y)]
    x = scores[task].assign(**{"response ξ": logit(response_xi)})[methods]
    folds = PredefinedSplit(np.arange(len(y)) % 5)
    regression = LogisticRegression(C=100, solver="newton-cholesky")
    return cross_val_predict(regression, x, y, cv=folds, method="predict_proba")[:, 1]


added = {}
for task in greedy:
    for partner in ("agreement", "P(True)"):
        alone, both = together(task, ["response ξ"]), together(task, ["response ξ", partner])
        added[task, partner] = paired_bootstrap(truth[task], alone, both, metric=brier)
        print(f"{task}, adding {partner}: change in Brier score {added[task, partner]}")

# %% tags=["claims"]
assert [pair for pair, gap in added.items() if gap.high < 0] == [("problems", "agreement")]
xi_alone = brier(truth["problems"], together("problems", ["response ξ"]))
assert abs(xi_alone - on_problems.Brier["agreement"]) < 0.01

# %% [markdown]
# Only one addition clears 0, and narrowly: agreement, on the problems. With four tries that could be luck. Take it as a hint, worth testing on your own labels, that after reasoning the samples know something that the tokens do not. (By itself, response ξ is level with agreement there, so labels can stand in for samples.)
#
# ## Read next
#
# - Kuhn, Gal and Farquhar (2023), ["Semantic Uncertainty"](https://arxiv.org/abs/2302.09664). Semantic entropy, for answers in free text.
# - Kadavath and others (2022), ["Language Models (Mostly) Know What They Know"](https://arxiv.org/abs/2207.05221). P(True), on models far larger than ours.
# - Wang and others (2022), ["Self-Consistency Improves Chain of Thought Reasoning in Language Models"](https://arxiv.org/abs/2203.11171). Letting sampled workings vote, to get better answers.
#
# ## Sources
#
# - The three papers above, for the methods. Mallen and others (2023), ["When Not to Trust Language Models"](https://arxiv.org/abs/2212.10511), for what models know of little-known things.
# - GSM8K is by Cobbe and others (2021), and the towns are from GeoNames. The [data card](../calib_helpers/datasets/data/real.md) has their licences and our prompts.
#
# Next: [14 · A threshold you can promise](14_a_threshold_you_can_promise.ipynb)
