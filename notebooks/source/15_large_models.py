# %% [markdown]
# # 15 · Large models
#
# Our models so far would fit on a laptop. The one that you use at work is probably called GPT, Claude or Gemini. Does any of this still matter at that size?
#
# Four researchers set 11 such models five tasks, asked each how sure it was of every answer, and published the results. The first cell downloads them, once (4 MB). No other lesson needs a network. Here is GPT-4o on two of the tasks.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import PlattScaling, TemperatureScaling, brier, ece, ece_noise_floor
from calib_helpers import paired_bootstrap
from calib_helpers.datasets import fetch_frontier
from calib_helpers.display import scorecard
from calib_helpers.exercises import check, problem_data
from calib_helpers.lean import lean_table
from calib_helpers.plots import COLORS, plot_intervals, plot_reliability, use_style
from calib_helpers.widgets import explore, slider

use_style()
SHORT = {"stated_confidence": "stated", "chosen_token_confidence": "token"}
everything = fetch_frontier().rename(columns=SHORT)
gpt = everything[everything.model == "GPT-4o"]
for kind in ("LSAT", "SAT"):
    own = gpt[gpt.kind == kind]
    print(f"{kind:4}  says it is {own.stated.mean():.0%} sure, is right {own.correct.mean():.0%}")

# %% tags=["claims"]
gpt_means = gpt.groupby("kind")[["stated", "correct"]].mean()
assert gpt_means.stated["LSAT"] > gpt_means.stated["SAT"]
assert gpt_means.correct["LSAT"] < 1 / 3 and gpt_means.correct["SAT"] > 0.9
assert everything.model.nunique() == 11 and everything.kind.nunique() == 5

# %% [markdown]
# It is *surer* on the task that it fails. So is GPT-4o overconfident, or underconfident? The question turns out to have no answer, and that decides how you should use such a model.
#
# **You will learn to**
#
# - repair a large model's token confidence, and read the confidence that it states;
# - see why a fix fitted on one task harms another;
# - promise a precision with no log-probabilities at all.
#
# **Time:** {time}. **Needs:** lessons 01 to 04, 06, 10 and 14.
#
# ## What is in the file
#
# It has {=len(everything):,} rows, one for each model and question. They are the work of Noam Michael, Daniel BenShushan, Jacob Bien and Don Moore, and we show only summaries of them. The column `kind` names the task.
#
# | `kind` | Asks for | Questions |
# |---|---|--:|
# | BoolQ | true or false, on a matter of fact | {=everything.query("kind == 'BoolQ'").question_id.nunique():,} |
# | LSAT | one of four or five options, in a logic puzzle from a law-school entrance exam | {=everything.query("kind == 'LSAT'").question_id.nunique():,} |
# | SAT | one of four, on a passage of English | {=everything.query("kind == 'SAT'").question_id.nunique():,} |
# | SciQ | one of four, on school science | {=everything.query("kind == 'SciQ'").question_id.nunique():,} |
# | HaluEval | a rating of someone else's answer | {=everything.query("kind == 'HaluEval'").question_id.nunique():,} |
#
# The label, `correct`, says whether the answer was right, so every probability here is a confidence in that. There are two. `token` is the probability of the answer's token, which the file has only for the two Llama models. `stated` is lesson 06's stated confidence, a number that the model *wrote*. Often it is all that an API will give you. (On the tasks with options, it shared its belief among them, and `stated` is the share of the one that it chose.)
#
# In HaluEval the answer is not the model's own, so we set that task aside. To describe a model we use all its other answers. A fix is fitted on the even-numbered questions, `dev`, and judged on the odd ones, `test`.

# %%
answers = everything[everything.kind != "HaluEval"]
is_even = answers.question_id.astype(int) % 2 == 0
dev, test = answers[is_even], answers[~is_even]

# %% [markdown]
# ## Sure of what it has just written
#
# Here is the token confidence of Llama 3.1 70B, on true-or-false questions.

# %%
is_llama = "model == 'Llama 3.1 70B' and kind == 'BoolQ'"
llama_dev, llama_test = dev.query(is_llama), test.query(is_llama)
print(f"{llama_dev.token.mean():.0%} sure, and right {llama_dev.correct.mean():.0%} of the time")
print(f"over 99% sure of {np.mean(llama_dev.token > 0.99):.0%} of its answers")

with_tokens = answers.dropna(subset="token")
near_certain = (with_tokens.token > 0.99).groupby([with_tokens.model, with_tokens.kind]).mean()
print(f"for both Llamas, on every task: {near_certain.min():.0%} to {near_certain.max():.0%}")

# %% tags=["claims"]
assert len(near_certain) == 8 and near_certain.min() > 0.6

# %% [markdown]
# That looks like plain overconfidence. But the prompt had every model write a paragraph of explanation first, often with its conclusion, and only then the answer. After "so this is true", a 99.99% on the token `True` may mean only "I will repeat what I just said". Its doubt may have been spent in the explanation.
#
# Whatever the cause, a temperature may mend it. Guess how large a $T$ it needs.

# %%
scaling = TemperatureScaling().fit(llama_dev.token, llama_dev.correct)
scaled = scaling.predict(llama_test.token)
print(f"T = {scaling.temperature_:.1f}")

# %% tags=["claims"]
assert 6 < scaling.temperature_ < 9

# %% [markdown] tags=["reveal"]
# About {=scaling.temperature_:.0f}. When this model says 99.99%, it means {=scaling.predict([0.9999])[0]:.0%}.

# %% tags=["drawing"] alt="Two reliability diagrams of Llama 3.1 70B. Raw, nearly every answer is in the top bin, far below the diagonal. After a temperature they spread from 0.5 to 0.9, along the diagonal."
fig, axes = plt.subplots(1, 2, figsize=(10, 4.5))
y, blue = llama_test.correct, COLORS["temperature"]
plot_reliability(y, llama_test.token, event="right", title="Raw", ax=axes[0])
plot_reliability(y, scaled, event="right", title="Temperature", color=blue, ax=axes[1])
fig.suptitle("One temperature puts Llama 3.1 70B on the diagonal")
plt.show()

# %% [markdown]
# The tall upright bar is the interval of a bin with just one answer, so ignore it. The model also stated a confidence for each of these answers, so let us score that too.

# %%
right = llama_test.correct
versions = {"token": llama_test.token, "stated": llama_test.stated, "token, scaled": scaled}
llama_scores = scorecard(right, versions).drop(columns="accuracy")
gain = paired_bootstrap(right, llama_test.token, scaled, metric=brier)
print("the temperature changes the Brier score by", gain)
llama_scores

# %% tags=["claims"]
assert llama_scores.ECE["token, scaled"] < llama_scores["noise floor"]["token, scaled"]
assert (
    llama_scores.ECE["token"]
    > llama_scores.ECE["stated"]
    > 3 * llama_scores["noise floor"]["stated"]
)
assert np.sum(scaled < 0.5) + np.histogram(scaled, np.linspace(0, 1, 11))[0].tolist().count(1) == 1
assert gain.high < 0 and llama_dev.token.min() >= 0.5
assert paired_bootstrap(right, llama_test.token, llama_test.stated, metric=brier).high < 0
assert paired_bootstrap(right, llama_test.stated, scaled, metric=brier).high < 0

# %% [markdown]
# One number takes the ECE from {=llama_scores.ECE["token"]:.2f} to {=llama_scores.ECE["token, scaled"]:.2f}, which is under its noise floor. The stated confidence lies between the two. So with this prompt, asking beats reading the token, until you have labels to fit on.
#
# ## Stated confidence clumps
#
# From here on we do without tokens, as you may have to. A model could write any number from 0 to 1. Here is what the 11 of them wrote.

# %% tags=["drawing"] alt="The share of answers at each stated confidence. Tall spikes stand at 0.95, 1, 0.9 and 0.8, and there is almost nothing below 0.6."
shares = answers.stated.round(2).value_counts(normalize=True)
plt.bar(shares.index, shares, width=0.008, color=COLORS["raw"])
for value, share in shares.head(4).items():
    plt.text(value, share + 0.005, f"{value:g}", ha="center")
plt.gca().set(xlabel="Stated confidence", ylabel="Share of answers", ylim=(0, 0.3))
plt.title("Models, like people, state round numbers")
plt.show()

# %% [markdown]
# Just three values, 0.9, 0.95 and 1, make up {=answers.stated.isin([0.9, 0.95, 1]).mean():.0%} of the answers. That makes calibration easy to check, since we need no bins: for each thing that the model says, count how often it was right. Here is GPT-4o on BoolQ, for the values that it used at least 100 times.

# %%
gpt_boolq = gpt[gpt.kind == "BoolQ"]
clumps = gpt_boolq.groupby("stated").correct.agg(answers="size", right="mean")
clumps[clumps.answers >= 100].round(2)

# %% tags=["claims"]
assert shares.head(3).index.tolist() == [0.95, 1, 0.9] and shares.index[3] == 0.8
assert clumps[clumps.answers >= 100].index.tolist() == [0.8, 0.9, 0.95]
assert abs(clumps.right[0.8] - clumps.right[0.9]) < 0.04 and clumps.right[0.95] > 0.85
assert 0.6 < clumps.answers[0.95] / len(gpt_boolq) < 0.7

# %% [markdown]
# Read these as words, not as probabilities. Its "0.95" means {=clumps.right[0.95]:.0%}, and its "0.9" means {=clumps.right[0.9]:.0%}, which is about what its "0.8" means. A calibrator can translate the words. What it cannot do is split a clump: two thirds of these answers say 0.95, and whatever becomes of one becomes of all. Ties hold down the signal, which we measure by lesson 10's AUROC. (A tie counts a half.)

# %%
boolq = answers[answers.kind == "BoolQ"]
signal = lean_table(boolq.correct, boolq.stated, kind=boolq.model).auroc
print(f"AUROC on BoolQ runs from {signal.min():.2f} ({signal.idxmin()})", end=" ")
print(f"to {signal.max():.2f} ({signal.idxmax()})")

# %% tags=["claims"]
assert 0.55 < signal.min() < signal.max() < 0.75 and signal.idxmax() == "Claude 3.7 Sonnet"
tries = boolq.groupby("question_id").correct.agg(["size", "sum"])
missed_by_all = tries.query("size >= 10 and sum == 0").index
share_of_errors = gpt_boolq.query("correct == 0").question_id.isin(missed_by_all).mean()

# %% [markdown]
# That is better than a coin's 0.5, and far from 1. But do not blame the models for all of it. BoolQ's questions were written about passages, which GPT-4o, at least, was not shown. And {=len(missed_by_all):} of them were missed by all ten or eleven models that answered, which is {=share_of_errors:.0%} of GPT-4o's errors. When everyone is wrong, suspect the question or its label.
#
# ### Exercise 1
#
# A model says 0.95 on 600 answers, of which 540 are right. It says 0.9 on 300, of which 225 are right, and 0.8 on 100, of which 50 are right. You accept every answer at 0.9 or above. What share of the accepted answers is right?

# %% tags=["exercise"]
my_precision = ...

check("15.1", my_precision)

# %% tags=["solution"]
# Raise the threshold by a hair, and a third of the accepted answers go at once.
my_precision = (540 + 225) / (600 + 300)

# %% tags=["slip"]
my_precision = (540 / 600 + 225 / 300) / 2

# %% [markdown]
# ## Overconfident here, underconfident there
#
# Back to the puzzle. Lesson 10 called a kind's mean probability minus its share of yeses its **lean**. For a confidence, that is how sure the model is minus how often it is right. (In lesson 10, overconfidence raised a yes and lowered a no, so it could cancel out of the lean. A confidence is always on the answer's side, so here a positive lean *is* overconfidence.) Here is GPT-4o's, with 95% intervals.

# %%
gpt_own = gpt[gpt.kind != "HaluEval"]
gpt_lean = lean_table(gpt_own.correct, gpt_own.stated, kind=gpt_own.kind)
gpt_lean[["lean", "lean_low", "lean_high"]].sort_values("lean").round(2)

# %% tags=["claims"]
assert (gpt_lean.lean_high[["SAT", "SciQ"]] < 0).all()
assert (gpt_lean.lean_low[["BoolQ", "LSAT"]] > 0).all()

# %% [markdown]
# It is underconfident on two tasks and overconfident on the other two, each by much more than luck, so no single fix can mend it. Is that GPT-4o's own quirk?

# %%
means = answers.groupby(["model", "kind"])[["stated", "correct"]].mean()
KINDS = ["SciQ", "SAT", "BoolQ", "LSAT"]
RANKED = means.correct.groupby("model").mean().sort_values().index.tolist()

# %% [markdown]
# ### Try it: pick a model
#
# The slider runs from the least accurate model to the most. **Is any overconfident on every task? Four models are not far out on the LSAT. Is that because they are more modest?**


# %% tags=["drawing"] alt="For one model and each of four tasks, a square for its mean stated confidence and a dot for its share of right answers. For GPT-4o they are far apart on the LSAT."
def draw_model(ax, model):
    own = means.loc[model].loc[KINDS]
    ax.hlines(KINDS, own.correct, own.stated, color=COLORS["reference"])
    ax.plot(own.stated, KINDS, "s", color=COLORS["raw"], ms=10, label="how sure it says it is")
    ax.plot(own.correct, KINDS, "o", color=COLORS["right"], ms=10, label="how often it is right")
    for kind, lean in (own.stated - own.correct).items():
        ax.text(1.05, kind, f"lean {lean:+.2f}", va="center")
    ax.set(xlim=(0.2, 1.2), ylim=(3.5, -1), xticks=[0.2, 0.4, 0.6, 0.8, 1], xlabel="Share")
    ax.legend(loc="upper center", ncols=2)
    ax.set_title(f"{model}: a square on the right is overconfidence")


explore(draw_model, model=slider(RANKED, start="GPT-4o", label="Model"))

# %% tags=["claims"]
leans = (means.stated - means.correct).unstack()
lsat = means.xs("LSAT", level="kind")
solvers, others = lsat[lsat.correct > 0.9], lsat[lsat.correct < 0.4]
assert leans.index[(leans > 0).all(axis=1)].tolist() == ["Llama 3.1 8B"]
assert leans.index[(leans < 0).all(axis=1)].tolist() == ["o3"]
assert list(solvers.index) == ["DeepSeek-R1", "Gemini 2.5 Flash", "Gemini 2.5 Pro", "o3"]
assert len(others) == 7 and (solvers.stated > others.stated.max()).sum() == 3

# %% [markdown]
# <details><summary>What you should find</summary>
#
# Llama 3.1 8B is overconfident on all four, and o3 is underconfident on all four, though some of those leans are small. The other nine lean both ways.
#
# On the LSAT, DeepSeek-R1, the two Geminis and o3 are within {=leans.LSAT[solvers.index].abs().max():.2f}, while the other seven are out by {=leans.LSAT[others.index].min():.2f} to {=leans.LSAT[others.index].max():.2f}. It is not modesty: three of the four are surer than any of the seven. They are the four *reasoning models*, trained to work through a problem at length before they write any reply, and they can simply do the puzzles.
#
# </details>
#
# Now put every model and task in one picture, on the axes of a reliability diagram.

# %% tags=["drawing"] alt="Share right against mean stated confidence, for 44 pairs of model and task. The share right runs from 0.26 to 0.98, while confidence stays above 0.6. Hard tasks lie far below the diagonal, and most easy ones above it."
plt.plot([0.2, 1], [0.2, 1], "--", color=COLORS["reference"], linewidth=1)
for kind, marker in zip(KINDS, "o^sD", strict=True):
    points = means.xs(kind, level="kind")
    plt.plot(points.stated, points.correct, marker, alpha=0.8, label=kind)
plt.text(0.8, 0.52, "overconfident")
plt.text(0.4, 0.72, "underconfident")
plt.gca().set(xlabel="Mean stated confidence", ylabel="Share right")
plt.legend(loc="center left", bbox_to_anchor=(1, 0.5))
plt.title("Where accuracy collapses, confidence barely follows")
plt.show()

# %% tags=["claims"]
assert means.stated.min() > 0.6 and means.correct.min() < 0.3
assert (leans[["SAT", "SciQ"]] < 0).sum().sum() == 20

# %% [markdown]
# Accuracy runs from {=means.correct.min():.0%} to {=means.correct.max():.0%}, but no model's mean confidence on any task is below {=means.stated.min():.0%}. Psychologists have seen the same in people, and call it the **hard-easy effect**: overconfident on hard tasks, and underconfident on easy ones.
#
# Take care with the cause, though. The one very hard task is easy for the four reasoning models, so this file cannot separate "hard for the model" from "not a reasoning model". Either way, "Model X is overconfident" is half a sentence. The other half is "on these questions".

# %% [markdown]
# ## A fix does not travel
#
# Say that you have labels for true-or-false questions, and fit Platt scaling on them. Next month, a colleague borrows your calibrator for science questions. It is the same model, after all.


# %%
def change_in_brier(model, fit_on, judge_on):
    fitting = dev[(dev.model == model) & (dev.kind == fit_on)]
    judging = test[(test.model == model) & (test.kind == judge_on)]
    platt = PlattScaling().fit(fitting.stated, fitting.correct)
    fixed = platt.predict(judging.stated)
    change = paired_bootstrap(judging.correct, judging.stated, fixed, metric=brier, n_resamples=400)
    return {"change": change.estimate, "low": change.low, "high": change.high}


changes = {}
for kind in ("BoolQ", "SciQ"):
    changes[kind] = pd.DataFrame({m: change_in_brier(m, "BoolQ", kind) for m in RANKED}).T

# %% [markdown]
# Guess: for how many of the 11 models does the borrowed fix make the Brier score on SciQ *worse* than no fix at all?

# %% tags=["drawing"] alt="Changes in Brier score with intervals, for 11 models. On BoolQ, where the fix was fitted, they lie to the left of zero. On SciQ all but o3's lie to the right."
fig, axes = plt.subplots(1, 2, figsize=(10, 4.8), sharex=True, sharey=True)
xlabel = "Change in Brier score (left is better)"
for ax, kind in zip(axes, changes, strict=True):
    plot_intervals(changes[kind], xlabel=xlabel, title=f"Judged on {kind}", ax=ax)
fig.suptitle("A fix fitted on BoolQ helps there, and mostly harms on SciQ")
plt.show()

# %% tags=["claims"]
assert (changes["BoolQ"].change < 0).all()
assert changes["SciQ"].index[changes["SciQ"].change < 0].tolist() == ["o3"]

# %% [markdown] tags=["reveal"]
# For {=(changes["SciQ"].change > 0).sum():} of the 11, and for {=(changes["SciQ"].low > 0).sum():} of them the whole interval is above 0. On BoolQ itself, the same fixes clearly help {=(changes["BoolQ"].high < 0).sum():}.
#
# BoolQ taught the calibrator to mark the model down, and on SciQ most were underconfident already. The one that it helps is o3, which was underconfident on BoolQ as well, so that its fix marks it up.

# %% [markdown]
# This is why no one can hand you "the calibration of GPT-4o", and why a published ECE says little about your task. You need labels of your own: a few hundred for each kind that gets its own fit.
#
# ## Problem: promise 85%
#
# Four teams send their questions to Claude 3.7 Sonnet, one team for each kind. They want to use its answers unread where that is safe, and to check the rest by hand. You have its stated confidence and the labels for the even-numbered questions.

# %%
labelled, new = problem_data("15.3")
labelled.groupby("kind").correct.agg(answers="size", right="mean").round(2)

# %% [markdown]
# `new` holds the odd-numbered ones, with only `kind` and `stated`. **Return True for each row of `new` that you accept, so that every team finds at least 85% of its accepted answers right.** Accept as many as you can stand behind: at least half in all, and most of the answers of any team that hardly needs to check. (Their labels are in `test`. Leave them there.)

# %% tags=["problem"]
my_accepted = ...

check("15.3", my_accepted)

# %% [markdown] tags=["hints"]
# 1. A stated 0.85 is not 85%, and it means something else for each team. Let the labels say where to cut.
# 2. Lesson 14's `precision_threshold`, from `calib_helpers`, needs no calibration, and does not mind clumps. But its promise is about all the rows that you give it, taken together.
# 3. Find a threshold for each kind. `new.kind.map(thresholds)` then gives each row its own. A threshold of `inf` is an answer too.

# %% tags=["solution"]
from calib_helpers import precision_threshold

thresholds = {}
for team, rows in labelled.groupby("kind"):
    thresholds[team] = precision_threshold(rows.correct, rows.stated, precision=0.85)
own_threshold = new.kind.map(thresholds)
my_accepted = new.stated >= own_threshold

# %% tags=["claims"]
truth = test[test.model == "Claude 3.7 Sonnet"].reset_index(drop=True)
pooled = precision_threshold(labelled.correct, labelled.stated, precision=0.85)
pooled_rows = truth[truth.stated >= pooled]
assert thresholds["LSAT"] == np.inf and thresholds["BoolQ"] > 0.95
assert my_accepted[new.kind.isin(["SAT", "SciQ"])].mean() > 0.98
strict = {
    team: precision_threshold(rows.correct, rows.stated, precision=0.85, confidence=1 - 0.05 / 4)
    for team, rows in labelled.groupby("kind")
}
assert strict == thresholds
assert truth.query("kind == 'BoolQ' and stated >= 0.95").correct.mean() > 0.85
assert pooled_rows.correct.mean() > 0.85 > pooled_rows.query("kind == 'LSAT'").correct.mean()

# %% [markdown] tags=["reasoning"]
# One model gets three different policies. On SAT and SciQ we accept nearly everything, even answers that it doubts. On BoolQ it must say {=thresholds["BoolQ"]:g} or more. On the LSAT nothing can be promised, so that team checks every answer. In all we accept {=my_accepted.mean():.0%}. With clumps, `>=` matters: `>` would accept only {=(new.stated > own_threshold).mean():.0%}.
#
# Why not 0.95 on BoolQ? The labelled rows there are {=labelled.query("kind == 'BoolQ' and stated >= 0.95").correct.mean():.0%} right, which is within luck of missing 85%. It happens to hold on `new`, and the check lets it pass, but you could not have promised it.
#
# A single threshold for everyone, {=pooled:g}, keeps its promise on the whole: {=pooled_rows.correct.mean():.0%} of what it accepts is right. But the LSAT team would find only {=pooled_rows.query("kind == 'LSAT'").correct.mean():.0%} right, of {=len(pooled_rows.query("kind == 'LSAT'")):} answers.
#
# Two cautions. Each team's promise has its own 5% risk; to hold the risk for all four together to 5%, pass `confidence=1 - 0.05 / 4` (how sure the promise is, not the model). Here that costs nothing. And SAT and LSAT questions share passages, which the file does not name. We could not pass `scenario`, so the SAT promise is somewhat weaker than it sounds.

# %% tags=["alternative"]
from scipy.stats import binomtest

my_accepted = np.zeros(len(new), dtype=bool)
for team, rows in labelled.groupby("kind"):
    for cut in (0, 0.9, 0.95, 0.98, 0.99):
        kept = rows.correct[rows.stated >= cut]
        if len(kept) and binomtest(kept.sum(), len(kept), 0.85, "greater").pvalue < 0.05 / 5:
            my_accepted |= (new.kind == team) & (new.stated >= cut)

# %% tags=["slip"]
my_accepted = new.stated >= 0.85

# %% tags=["slip"]
from calib_helpers import precision_threshold

my_accepted = new.stated >= precision_threshold(labelled.correct, labelled.stated, precision=0.85)

# %% tags=["slip"]
my_accepted = new.kind == "SciQ"

# %% tags=["slip"]
my_accepted = ["accept"] * len(new)

# %% tags=["slip"]
my_accepted = new.kind != "LSAT"

# %% tags=["slip"]
my_accepted = (new.stated >= 0.95) & (new.kind != "LSAT")

# %% tags=["slip"]
my_accepted = new.stated >= new.stated.median()

# %% [markdown]
# ## Summary
#
# - After a written explanation, both Llamas' answer tokens were mostly near certain. On the task where we tried it, a temperature mended that.
# - Stated confidence comes in a few round numbers. Treat them as words, and let labels say what each means. No calibrator can split a tie.
# - Most of these models are overconfident on a hard task and underconfident on an easy one, so a fix fitted on one task can harm another.
# - A promised precision needs only labels and an order. Make the promise for each kind that someone cares about.
#
# ## Which is true?
#
# **1.** A paper finds that your model's stated confidence has a lean of +0.10 on its benchmark. You have no labels yet.
#
# - (a) Subtract 0.10 from what it states.
# - (b) Subtract something, though perhaps not 0.10.
# - (c) You do not know even the sign of the lean on your task.
#
# <details><summary>Answer</summary>
#
# **(c).** GPT-4o's lean is {=gpt_lean.lean["BoolQ"]:+.2f} on BoolQ and {=gpt_lean.lean["SAT"]:+.2f} on the SAT. (a) takes the lean for a property of the model, and (b) still assumes that of its sign. Label a sample of your own questions.
#
# </details>
#
# **2.** A model states 0.95 on 70% of its answers, and never more. Of those, 88% are right. You need 95% precision.
#
# - (a) Calibrate first, and then accept what is still above 0.95.
# - (b) Find a second signal that tells those answers apart.
# - (c) Collect more labels, until a threshold passes.
#
# <details><summary>Answer</summary>
#
# **(b).** Agreement among samples, from lesson 13, is one to try. A calibrator turns every 0.95 into 0.88, so (a) accepts nothing. More labels, (c), would only make you surer of the 88%.
#
# </details>
#
# ## Going further
#
# ### Do we agree with the authors?
#
# Before building on other people's data, try to reproduce one of their numbers. Here is our ECE for GPT-4o, beside the one that they **published**.

# %%
PUBLISHED = {"BoolQ": 0.0799, "LSAT": 0.4966, "SAT": 0.1483, "SciQ": 0.0543}


def ece_by_kind(rows):
    return {kind: ece(own.correct, own.stated, n_bins=10) for kind, own in rows.groupby("kind")}


floors = {kind: ece_noise_floor(own.stated, n_bins=10).p95 for kind, own in gpt_own.groupby("kind")}
compared = pd.DataFrame({"published": PUBLISHED, "ours": ece_by_kind(gpt_own), "our floor": floors})
compared.round(4)

# %% [markdown]
# Close, but this is arithmetic on the same answers, and close is not good enough. Their table has a clue: it counts 2,503 BoolQ questions for every model, where we have {=len(gpt_boolq):,} for GPT-4o. Each model has its own gaps in the file, and the authors say that they dropped replies which could not be parsed. Perhaps they kept only the questions that all 11 answered?

# %%
n_models = answers.groupby(["kind", "question_id"]).model.transform("size")
common = answers[(n_models == 11) & (answers.model == "GPT-4o")]
matched = pd.DataFrame({"published": PUBLISHED, "ours": ece_by_kind(common)})
matched.assign(questions=common.kind.value_counts()).round(4)

# %% tags=["claims"]
assert (matched.ours.round(4) == matched.published).all() and sum(common.kind == "BoolQ") == 2503
assert (compared.ours.round(4) != compared.published).all()
assert (compared.ours > compared["our floor"]).all()
common_right = common.groupby("kind").correct.mean()
assert (common_right > gpt_means.correct[common_right.index])[["BoolQ", "LSAT"]].all()

# %% [markdown]
# The same count, and the same four figures to the last digit. Their choice is the fair one for ranking models, since all get the same questions. Ours keeps more rows: on the LSAT, {=sum(gpt.kind == "LSAT"):} against {=sum(common.kind == "LSAT"):}. And the dropped questions are not a random lot. On BoolQ, GPT-4o gets {=common_right["BoolQ"]:.0%} of the kept ones right, and {=gpt_boolq.correct[n_models < 11].mean():.0%} of the rest. When a model's replies fail to parse, ask which ones.
#
# ### Is the hard-easy effect a fault?
#
# Here is a **simulated** model that is perfectly calibrated. Each question has some difficulty that the model can see, and some that it cannot. (`norm.cdf` gives the exact chance of a right answer from the first part alone.) We build a hard task and an easy one from the part that it cannot see.

# %%
from scipy.stats import norm

seen, unseen = np.random.default_rng(0).normal(size=(2, 20_000))
honest = pd.DataFrame({"stated": norm.cdf(1 + seen), "correct": 1 + seen + unseen > 0})
print(f"all together: ECE {ece(honest.correct, honest.stated):.3f},", end=" ")
print(f"floor {ece_noise_floor(honest.stated, n_draws=200).p95:.3f}")
by_difficulty = honest.groupby(np.where(unseen < 0, "hard task", "easy task")).mean()
by_difficulty.round(2)

# %% tags=["claims"]
assert ece(honest.correct, honest.stated) < ece_noise_floor(honest.stated, n_draws=200).p95
assert np.ptp(by_difficulty.stated) < 0.02
assert by_difficulty.correct["hard task"] + 0.1 < honest.stated.mean()
assert by_difficulty.correct["easy task"] - 0.1 > honest.stated.mean()

# %% [markdown]
# It is overconfident on one and underconfident on the other, with no fault but ignorance. So the effect does not prove that a model misreports what it knows, and a sterner prompt may not cure it. It shows that *you* know something that the model's confidence does not reflect, namely which task this is. A fit for each kind puts that knowledge to use.
#
# ### Exercise 2
#
# A model always says 0.8. It gets 30% of hard questions right, and 95% of easy ones. A benchmark mixes the two, and finds a lean of exactly 0. What share of the benchmark is hard? Give two decimals.

# %% tags=["exercise"]
my_share = ...

check("15.2", my_share)

# %% tags=["solution"]
# Solve 0.3 h + 0.95 (1 - h) = 0.8. This benchmark's ECE is 0 too, by an accident of its mix.
my_share = (0.95 - 0.8) / (0.95 - 0.3)

# %% tags=["slip"]
my_share = (0.8 - 0.3) / (0.95 - 0.3)

# %% [markdown]
# ## Read next
#
# - Michael, BenShushan, Bien and Moore (2026), ["Confidence Calibration in Large Language Models"](https://arxiv.org/abs/2605.23909). The study behind this file, with a task whose difficulty can be turned up and down.
# - Tian and others (2023), ["Just Ask for Calibration"](https://arxiv.org/abs/2305.14975). For models tuned on human feedback, stated confidence was often better calibrated than token probabilities.
# - Xiong and others (2024), ["Can LLMs Express Their Uncertainty?"](https://arxiv.org/abs/2306.13063). Ways to prompt, sample and combine answers when you have no log-probabilities.
#
# ## Sources
#
# - The answers are `llm-confidence-correct.csv`, and the published figures `table1-info.csv`, from [github.com/NoamMichael/Comparing-Confidence-in-LLMs](https://github.com/NoamMichael/Comparing-Confidence-in-LLMs) at commit 560aae7 (MIT licence). All other figures are our own calculations on those answers. They describe these versions of the models, under the authors' prompts.
#
# Next: [16 · Capstone](16_capstone.ipynb)
