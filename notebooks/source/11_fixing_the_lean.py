# %% [markdown]
# # 11 · Fixing the lean
#
# After *global* Platt scaling, one fit for all kinds, the ECE of smollm2-1.7b is about at its noise floor. So take the test questions on which it is between 65% and 85% sure of its answer. It should be right about three times in four. Does that hold whatever they are about?

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import PlattScaling, accuracy, log_loss, paired_bootstrap
from calib_helpers.datasets import load_readings, load_yes_no, simulate_yes_no
from calib_helpers.display import print_warnings, scorecard
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_curves, plot_intervals, use_style
from calib_helpers.widgets import explore, slider

use_style()
dev, test = load_yes_no("smollm2-1.7b", "dev"), load_yes_no("smollm2-1.7b", "test")
global_platt = PlattScaling().fit(dev.p, dev.label)
global_p = global_platt.predict(test.p)

fairly_sure = pd.Series(np.maximum(global_p, 1 - global_p)).between(0.65, 0.85)
was_right = test.assign(right=(global_p > 0.5) == test.label)[fairly_sure]
promise = was_right.groupby("kind").right.agg(questions="size", right="mean")
promise.round(2)

# %% tags=["claims"]
from scipy.stats import binomtest

assert promise.right["fact"] > 0.9 and promise.right["arithmetic"] < 0.55
n_sums = promise.questions["arithmetic"]
assert binomtest(round(n_sums * promise.right["arithmetic"]), n_sums, 0.65).pvalue < 0.05

# %% [markdown]
# The same words, "fairly sure", mean {=promise.right["fact"]:.0%} on a fact and {=promise.right["arithmetic"]:.0%} on an arithmetic question, or *sum*. Calibration promises only an average, over one particular mix of questions. There are two things to mend: the probabilities should mean the same on every kind, and we would like the sums to be *right*. They take different tools.
#
# **You will learn to**
#
# - fit each kind separately, and say what that buys;
# - move arithmetic and dates out of the model and into code.
#
# **Time:** {time}. **Needs:** lessons 01 to 04, and 10.
#
# ## One calibrator for each kind
#
# A global calibrator sees only the score. But your application usually knows what kind of question it is asking, because it wrote the question. Suppose that of ten facts scored 0.7, nine are yes, and of ten sums scored 0.7, five are. A global fit must give all twenty 14/20, which is 0.7 again. Told the kind, it can say 0.9 for the facts and 0.5 for the sums. Papers call this *group-wise calibration*, or *multicalibration* when the groups are many and overlap.
#
# First we try it on a **simulated** model with two planted faults: it is underconfident about facts, and adds 2 to its logits on tone. The method is a loop.

# %%
planted = {"fact": simulate_yes_no(2000, stretch=0.5), "tone": simulate_yes_no(2000, shift=2)}
for kind, rows in planted.items():
    platt = PlattScaling().fit(rows.p, rows.label)
    print(f"{kind}: slope {platt.slope_:.2f}, offset {platt.intercept_:.2f}")

# %% tags=["claims"]
assert abs(platt.intercept_ + 2) < 0.25
assert abs(PlattScaling().fit(planted["fact"].p, planted["fact"].label).slope_ - 2) < 0.25

# %% [markdown]
# Each kind gets the repair that undoes its own fault: a slope near 2 for one, and an offset near −2 for the other. `PerKindScaling` runs that loop around any calibrator. Each fit sees only its own kind's labels, so **a per-kind fit wants a few hundred labels for each kind. Under about a hundred, use the global fit.** Our real model has 200 of each on dev, which is just enough.

# %%
from calib_helpers import PerKindScaling

with print_warnings():
    per_kind = PerKindScaling(PlattScaling()).fit(dev.p, dev.label, kind=dev.kind)
per_kind_p = per_kind.predict(test.p, kind=test.kind)

# %% [markdown]
# Those warnings are the diagnosis. On arithmetic and dates the scores say next to nothing, and on dev they happen to point the wrong way.
#
# Global Platt gets {=accuracy(test.label, global_p):.0%} of the test questions right. **Guess first: with five fits in place of one, what do we get?**

# %%
print(f"{accuracy(test.label, per_kind_p):.0%}")

# %% [markdown] tags=["reveal"]
# Hardly more. Within a kind, a calibrator can still only choose where to cut the row (or flip it, with a negative slope), and where there is no signal one cut is as good as another.

# %% [markdown]
# To see what has changed, follow one raw score, 0.7, up through each kind's fit.

# %% tags=["drawing"] alt="Five panels of calibrated P(yes) against raw P(yes), one for each kind, with the global fit dashed in all. The curves for facts and tone are steep, that for dates is flat, and that for arithmetic tilts down. A raw 0.7 meets them at very different heights."
KINDS = list(test.kind.unique())
global_at_70 = global_platt.predict([0.7])[0]
fig, axes = plt.subplots(1, 5, figsize=(11, 3.4), sharey=True)
for ax, kind in zip(axes, KINDS, strict=True):
    own, scored = per_kind.calibrators_[kind], dev.p[dev.kind == kind]
    raw = np.linspace(scored.min(), scored.max())  # the scores that this kind gets
    ax.plot(raw, global_platt.predict(raw), "--", color=COLORS["Platt"], label="global")
    ax.plot(raw, own.predict(raw), color=COLORS["per-kind Platt"], label="per-kind", linewidth=3)
    p = own.predict([0.7])[0]
    ax.plot([0.7, 0.7, 0], [0, p, p], "o-", color=COLORS["raw"], linewidth=1, markevery=[1])
    ax.text(0.03, p + (0.02 if p < 0.4 else -0.09), f"{p:.2f}")  # clear of the curves
    ax.plot(0.7, global_at_70, "o", color=COLORS["Platt"], markerfacecolor="white")
    ax.set(xlim=(0, 1), ylim=(0, 1.02), title=kind, xlabel="Raw P(yes)")
    ax.set_xticks([0, 0.7, 1], ["0", "0.7", "1"])
axes[0].set_ylabel("Calibrated P(yes)")
axes[-1].legend(loc="upper left")
fig.suptitle(f"A raw 0.7 meant {global_at_70:.2f} for every kind (hollow dot), and now it depends")
plt.show()

# %% tags=["claims"]
meaning = {kind: fit.predict([0.7])[0] for kind, fit in per_kind.calibrators_.items()}
assert meaning["fact"] > 0.85 and meaning["tone"] < 0.4
assert abs(per_kind.calibrators_["dates"].slope_) < 0.15

# %% [markdown]
# A 0.7 now becomes {=meaning["fact"]:.2f} on a fact, and only {=meaning["tone"]:.2f} on tone, where the model leans toward yes. The fit for dates is flat: it has learned to ignore the score. That for arithmetic has picked up dev's tilt the wrong way.
#
# Back to our opening complaint. Does the model's confidence in its answers now match its accuracy, within each kind?

# %%
by_row = {}
for name, p in {"global Platt": global_p, "per-kind Platt": per_kind_p}.items():
    by_row[name, "confidence"] = np.maximum(p, 1 - p)
    by_row[name, "accuracy"] = (p > 0.5) == test.label
honesty = pd.DataFrame(by_row).groupby(test.kind, sort=False).mean()
honesty.round(2)

# %% tags=["claims"]
assert all(per_kind.calibrators_[k].slope_ < 0 for k in ("arithmetic", "dates"))
before, after = honesty["global Platt"], honesty["per-kind Platt"]
gap_before = before.confidence - before.accuracy
assert gap_before["fact"] < -0.1 and gap_before["arithmetic"] > 0.1
assert (after.confidence - after.accuracy).abs().max() < 0.05
assert after.loc[["arithmetic", "dates"]].max(axis=None) < 0.6
assert 0.5 < after.accuracy["arithmetic"] < 0.5 + 200**-0.5
assert accuracy(test.label, per_kind_p) - accuracy(test.label, global_p) < 0.02

# %% [markdown]
# Global Platt claimed {=-100 * gap_before["fact"]:.0f} points too little on facts, and {=100 * gap_before["arithmetic"]:.0f} too much on sums. Now every kind is within five, and on sums the model shrugs. (Their accuracy of {=after.accuracy["arithmetic"]:.2f} is within luck of a coin toss.) **Fitting per kind has made the model more honest, and hardly more accurate.**
#
# ## What an honest shrug is for
#
# A model that knows when it does not know can **abstain**: pass the question to a person, as in lesson 05. Say that a wrong answer costs 10 dollars, and that a person, who we assume is always right, costs 2. An answer given with an honest 80% confidence costs 2 dollars on average, so below that confidence it is cheaper to ask.
#
# Papers call this *selective prediction*. The share of questions that the model keeps is its *coverage* (nothing to do with an interval's), and its error rate on those is its *risk*.
#
# ### Try it: who gets passed on?
#
# **Slide down to 70%, and then 60%. Which calibrator starts to keep sums? Is it right on them as often as it promises?**


# %% tags=["drawing"] alt="For each kind, bars of how many questions the model keeps under global and per-kind Platt scaling, labelled with how often it is right. At 80% the per-kind fit keeps far more facts, and no sums or dates."
def kept_by_kind(p, needed):
    is_right = pd.Series((p > 0.5) == test.label)[np.maximum(p, 1 - p) > needed]
    return is_right.groupby(test.kind).agg(["size", "mean"]).reindex(KINDS, fill_value=0)


def draw_kept(ax, needed):
    for nudge, rival, p in ((-0.2, "global Platt", global_p), (0.2, "per-kind Platt", per_kind_p)):
        color = COLORS[rival.removeprefix("global ")]
        kept = kept_by_kind(p, needed)
        bars = ax.barh(np.arange(5) + nudge, kept["size"], 0.4, color=color, label=rival)
        ax.bar_label(bars, [f" {mean:.0%} right" if n else " none" for n, mean in kept.to_numpy()])
    ax.set(yticks=range(5), yticklabels=KINDS, ylim=(4.6, -1.1), xlim=(0, 250))
    ax.set(xlabel="Questions kept, of about 200", title=f"Answer only when over {needed:.0%} sure")
    ax.legend(loc="upper center", ncols=2, borderaxespad=0)


explore(draw_kept, needed=slider(np.arange(0.5, 0.96, 0.05), start=0.8, label="Confidence needed"))

# %% tags=["claims"]
kept_global, kept_own = kept_by_kind(global_p, 0.8), kept_by_kind(per_kind_p, 0.8)
assert kept_own["size"][["arithmetic", "dates"]].sum() == 0
assert kept_own["size"]["fact"] > 1.5 * kept_global["size"]["fact"]
global_sums, own_sums = (kept_by_kind(p, 0.6).loc["arithmetic"] for p in (global_p, per_kind_p))
assert global_sums["mean"] < 0.55 and own_sums["size"] < 0.6 * global_sums["size"]
assert kept_by_kind(per_kind_p, 0.7)["size"]["arithmetic"] == 0
assert kept_by_kind(global_p, 0.7)["size"]["arithmetic"] > 0

# %% [markdown]
# <details><summary>What you should find</summary>
#
# The global fit is first to keep sums. At 60% it keeps {=global_sums["size"]:.0f} of them, and gets {=global_sums["mean"]:.0%} right. The per-kind fit keeps none at 70%, and {=own_sums["size"]:.0f} at 60%, with {=own_sums["mean"]:.0%} right: even that faint confidence may be luck learned from dev. The global fit errs the other way too. At 80% it keeps only {=kept_global["size"]["fact"]:} facts, where the per-kind fit keeps {=kept_own["size"]["fact"]:}, so it wastes the person's time.
#
# </details>
#
# ## The cure is in the question
#
# Paying a person to multiply 6 by 70 is absurd. The computer running the model can do that. What it cannot do without the model is find the 6 and the 70 in a customer's message. So let us split the job: **the model reads the values out, and code does the rest.** This is a simple form of *tool use*.
#
# We asked one short question for each value, and recorded the replies. The reader is flan-t5-base, the *smallest* of our three models. Here is the first sum in the test set, with a row for each value that it needs. ("The note" is our prompt's name for the sum's own question.)

# %%
readings = load_readings("test")
first_sum = test[test.kind == "arithmetic"].iloc[0]
print(first_sum.context, first_sum.question, sep="\n\n")
asked = readings[readings.id == first_sum.id]
pd.DataFrame({"to find": asked.value, "we asked": asked.question, "reply": asked.reply})

# %% [markdown]
# A reply is text, and the model may write anything. For a number we take its first run of digits. A date must be a month and a day, and nothing more. (Our messages never run past New Year.) Anything else is `None`, for "could not be read".

# %%
import re
from datetime import datetime


def as_number(reply):
    number = re.search(r"\d+(\.\d+)?", reply.replace(",", ""))
    return float(number[0]) if number else None


def as_date(reply):
    for layout in ("%B %d %Y", "%d %B %Y"):  # May 3, or 3 May
        try:
            return datetime.strptime(f"{reply} 2025", layout).date()
        except ValueError:
            continue
    return None


def parse(name, reply):
    return as_date(reply) if name in ("start", "end", "deadline") else as_number(reply)


print(parse("price", "$70 a night"), parse("end", "31 October"), parse("end", "maybe the 3rd"))

# %% [markdown]
# Next comes the arithmetic. An application that asks "Is the total more than...?" knows what it is asking, so we take the name of each question's `rule` as given. Every *value* comes from the model's replies.

# %%
RULES = {
    "total_over": lambda quantity, price, fee, amount: quantity * price + fee > amount,
    "total_under": lambda quantity, price, fee, amount: quantity * price + fee < amount,
    "subtotal_over": lambda quantity, price, amount: quantity * price > amount,
    "subtotal_under": lambda quantity, price, amount: quantity * price < amount,
    "gap_over": lambda start, end, days: (end - start).days > days,
    "gap_under": lambda start, end, days: (end - start).days < days,
    "start_before": lambda start, deadline: start < deadline,
    "start_after": lambda start, deadline: start > deadline,
    "end_before": lambda end, deadline: end < deadline,
    "end_after": lambda end, deadline: end > deadline,
}

# %% [markdown]
# To answer a question, parse its replies and hand them to its rule. The result is 1 or 0, or NaN if a value could not be read. `compute` does that for every question that has replies, and gives the other kinds NaN.


# %%
def answer(rule, replies):
    values = {}
    for name, reply in zip(replies.value, replies.reply, strict=True):
        values[name] = parse(name, reply)
    if None in values.values():
        return np.nan
    return float(RULES[rule](**values))  # ** passes each value under its name


def compute(questions, replies):
    results = pd.Series(np.nan, index=questions.index)
    for question_id, its_replies in replies.groupby("id"):
        row = questions.index[questions.id == question_id][0]
        results[row] = answer(questions.rule[row], its_replies)
    return results


computed = compute(test, readings)
print(f"the first sum: computed {computed[first_sum.name]:.0f}, truth {first_sum.label}")

# %% [markdown]
# Each sum or date now ends in one of three ways. We count all three, since a pipeline that quietly drops what it cannot read will flatter itself.

# %%
ends = pd.DataFrame({"right": computed == test.label, "wrong": computed == 1 - test.label})
ends["unreadable"] = computed.isna()
in_code = test.kind.isin(["arithmetic", "dates"])
outcomes = ends[in_code].groupby(test.kind).sum()

direct = load_yes_no("flan-t5-base", "test")[in_code]
print(f"asked directly, flan-t5-base gets {accuracy(direct.label, direct.p):.0%} of these right")
outcomes

# %% tags=["claims"]
from datetime import date

share_right = outcomes.right / outcomes.sum(axis=1)
assert 0.8 < share_right["arithmetic"] < 0.9 < share_right["dates"]
assert compute(test.drop(columns=["label", "operands"]), readings[["id", "value", "reply"]]).equals(
    computed
)
perfect_replies = [
    date.fromisoformat(text).strftime("%B %d") if "-" in text else text for text in readings.truth
]
assert (compute(test, readings.assign(reply=perfect_replies)) == test.label)[in_code].all()
garbled = compute(test, readings.assign(reply="no idea"))
assert garbled.isna().all() and parse("end", "February 30") is None
assert parse("amount", "$1,440.50") == 1440.5
assert abs(accuracy(direct.label, direct.p) - 0.5) < 0.03

# %% [markdown]
# From a coin toss to **{=share_right["arithmetic"]:.0%}** on arithmetic and **{=share_right["dates"]:.0%}** on dates, counting the unreadable as failures. This small model can read far better than it can calculate.
#
# It still misreads, so a computed answer should not claim to be certain. For its confidence we take how often it is right on dev, where we recorded replies for 100 of these questions. We add one imaginary success and one imaginary failure (*Laplace smoothing*), so that a clean run cannot claim 100%. Where nothing was computed, we fall back on per-kind Platt.

# %%
dev_computed = compute(dev, load_readings("dev")).dropna()
trust = ((dev_computed == dev.label[dev_computed.index]).sum() + 1) / (len(dev_computed) + 2)
# trust where code says yes, 1 - trust where it says no, and per_kind_p elsewhere
code_p = np.select([computed == 1, computed == 0], [trust, 1 - trust], per_kind_p)
print(f"a computed answer gets confidence {trust:.2f}, from {len(dev_computed)} dev questions")

# %% tags=["claims"]
when_computed = (computed == test.label)[computed.notna()].groupby(test.kind).mean()
assert abs(when_computed["dates"] - trust) < 0.02 and when_computed["arithmetic"] < trust - 0.05
assert load_readings("dev").id.nunique() == 100

# %% [markdown]
# On test that suits the computed dates, of which {=when_computed["dates"]:.0%} are right, and is too bold for the sums, at {=when_computed["arithmetic"]:.0%}. The dev sample is small, and we chose our prompts on part of it, which flatters it. With more labels, measure this trust for each kind too.
#
# ### Exercise 1
#
# Add a rule for a new question: "Can the customer still return it?" Returns are accepted up to and including the 30th day after delivery. Both arguments are Python dates.


# %% tags=["exercise"]
def can_return(delivered, today):
    return ...


check("11.2", can_return)


# %% tags=["solution"]
def can_return(delivered, today):
    return (today - delivered).days <= 30


# %% tags=["slip"]
def can_return(delivered, today):
    return today.day - delivered.day <= 30


# %% [markdown]
# ## Everything, on the same questions
#
# Here is each remedy on the same {=len(test):} test questions.

# %%
remedies = {
    "raw": test.p,
    "global Platt": global_p,
    "per-kind Platt": per_kind_p,
    "with code": code_p,
}
scores = scorecard(test.label, remedies)
scores

# %% [markdown]
# Which differences are more than luck? We compare each with global Platt, by lesson 03's bootstrap. A dot is filled where its 95% interval leaves out 0.


# %%
def changes(metric, rivals):
    found = {}
    for name in rivals:
        step = paired_bootstrap(
            test.label, global_p, remedies[name], metric=metric, scenario=test.scenario
        )
        found[name] = {"change": step.estimate, "low": step.low, "high": step.high}
    return pd.DataFrame(found).T


in_accuracy = changes(accuracy, ["per-kind Platt", "with code"])
in_log_loss = changes(log_loss, ["per-kind Platt", "with code"])

# %% tags=["drawing"] alt="Changes from global Platt in accuracy and in log loss, with intervals. Per-kind Platt clearly lowers the log loss but not clearly the errors. Computing in code is far better on both."
fig, axes = plt.subplots(1, 2, figsize=(10, 2.6), sharey=True)
plot_intervals(in_accuracy, xlabel="Change in accuracy (right is better)", ax=axes[0])
plot_intervals(in_log_loss, xlabel="Change in log loss (left is better)", ax=axes[1])
fig.suptitle("Against global Platt, changing the question wins far more than refitting")
plt.show()

# %% tags=["claims"]
from calib_helpers.lean import best_bias

assert abs(scores.ECE["global Platt"] - scores["noise floor"]["global Platt"]) < 0.003
assert (in_log_loss.high < 0).all()
assert in_accuracy.low["per-kind Platt"] < 0 < in_accuracy.low["with code"]
wrong = (per_kind_p > 0.5) != test.label
assert wrong[in_code].sum() > 0.5 * wrong.sum()
global_ceiling = best_bias(test.label, test.p).accuracy
assert abs(scores.accuracy["per-kind Platt"] - global_ceiling) < 0.015
assert scores.ECE["with code"] > scores["noise floor"]["with code"]

# %% [markdown]
# - **Per-kind Platt** clearly improves the probabilities, but its gain in accuracy could be luck. It reorders questions of different kinds, so lesson 10's ceiling of {=global_ceiling:.3f} does not bind it. Even so, most of the errors are where there is no signal.
# - **Computing in code** is the only remedy that makes the system much more accurate. Its ECE is above the floor, partly because a computed answer claims too much.
#
# One caution covers both. Every number was fitted on dev, but we *chose* these remedies after studying these same test rows in lesson 10, and the intervals make no allowance for that. The large gaps are unlikely to vanish, and the small ones may. Before you ship a remedy found this way, judge it once on rows that nobody has looked at.
#
# ## Problem: the refund desk
#
# A **simulated** model screens refund requests with three kinds of question: is the item *damaged*, is the customer *angry*, and was it *late*, which means that it arrived more than 14 days after the order. For that last kind, the model was also asked to read out the two dates. You have 1,500 labelled rows.

# %%
labelled, new = problem_data("11.4")
labelled.groupby("kind").head(2).round(2)

# %% [markdown]
# A wrong answer costs 10 dollars, and asking a person costs 2. **Return `"yes"`, `"no"` or `"ask"` for each of the 3,000 rows of `new`, in its order.** The check has the labels, and marks your bill for each kind.

# %% tags=["problem"]
my_actions = ...

check("11.4", my_actions)

# %% [markdown] tags=["hints"]
# 1. Get an honest P(yes) for every row first, and decide afterwards. Which kinds have signal in `p`? `lean_table`, from `calib_helpers.lean`, will say.
# 2. Two kinds need a calibrator each. The third needs `as_date` and a subtraction. How often is that right on `labelled`, and what should happen where a date cannot be read?
# 3. An answer is cheaper than a person only when it is over 80% sure. `np.select([p > 0.8, p < 0.2], ["yes", "no"], "ask")` turns probabilities into actions.


# %% tags=["solution"]
def is_late(row):
    ordered, arrived = as_date(row.ordered), as_date(row.arrived)
    return float((arrived - ordered).days > 14) if ordered and arrived else np.nan


checked = labelled.apply(is_late, axis=1).dropna()
sure = (checked == labelled.label[checked.index]).mean()
fitted = PerKindScaling(PlattScaling()).fit(labelled.p, labelled.label, kind=labelled.kind)
late = new.apply(is_late, axis=1)
p = np.select([late == 1, late == 0], [sure, 1 - sure], fitted.predict(new.p, kind=new.kind))
my_actions = np.select([p > 0.8, p < 0.2], ["yes", "no"], "ask")

# %% tags=["claims"]
unread = (new.kind == "late") & late.isna()
assert sure > 0.9 and (my_actions[unread] == "ask").all()
assert fitted.calibrators_["damaged"].intercept_ < -1 and fitted.calibrators_["angry"].slope_ > 1.5
assert abs(fitted.calibrators_["late"].slope_) < 0.2

# %% [markdown] tags=["reasoning"]
# The model leans toward yes on damage and is underconfident about anger, so each needs its own fit. On lateness its P(yes) has no signal, but its reading has: code gets {=sure:.0%} of the readable labelled rows right, well above the 80% at which answering pays.
#
# On {=unread.sum():} of the new rows a date could not be read. There we fall back on the per-kind fit, which says about 0.5, and so they go to a person. Calling them "no" would have cost about 5 dollars each, in place of 2.

# %% tags=["alternative"]
from sklearn.linear_model import LogisticRegression

from calib_helpers import logit

my_actions = pd.Series("ask", new.index)
for name in ("damaged", "angry"):
    own, theirs = labelled[labelled.kind == name], new[new.kind == name]
    regression = LogisticRegression().fit(logit(own.p)[:, None], own.label)
    chance = regression.predict_proba(logit(theirs.p)[:, None])[:, 1]
    costs = pd.DataFrame({"yes": 10 * (1 - chance), "no": 10 * chance, "ask": 2}, theirs.index)
    my_actions[theirs.index] = costs.idxmin(axis=1)
days = new[["ordered", "arrived"]].apply(pd.to_datetime, format="%B %d", errors="coerce")
gap = (days.arrived - days.ordered).dt.days
my_actions[gap > 14], my_actions[gap <= 14] = "yes", "no"

# %% tags=["slip"]
p = PlattScaling().fit(labelled.p, labelled.label).predict(new.p)
my_actions = np.select([p > 0.8, p < 0.2], ["yes", "no"], "ask")

# %% tags=["slip"]
fitted = PerKindScaling(PlattScaling()).fit(labelled.p, labelled.label, kind=labelled.kind)
p = fitted.predict(new.p, kind=new.kind)
days = new[["ordered", "arrived"]].apply(pd.to_datetime, format="%B %d", errors="coerce")
p = np.where(new.kind == "late", (days.arrived - days.ordered).dt.days > 14, p)
my_actions = np.select([p > 0.8, p < 0.2], ["yes", "no"], "ask")

# %% tags=["slip"]
fitted = PerKindScaling(PlattScaling()).fit(labelled.p, labelled.label, kind=labelled.kind)
p = fitted.predict(new.p, kind=new.kind)
my_actions = np.select([p > 0.8, p < 0.2], ["yes", "no"], "ask")

# %% tags=["slip"]
days = new[["ordered", "arrived"]].apply(pd.to_datetime, format="%B %d", errors="coerce")
gap = (days.arrived - days.ordered).dt.days
p = PlattScaling().fit(labelled.p, labelled.label).predict(new.p)
p = np.where(new.kind == "late", np.where(gap.isna(), 0.5, gap > 14), p)
my_actions = np.select([p > 0.8, p < 0.2], ["yes", "no"], "ask")

# %% tags=["slip"]
my_actions = ["ask"] * len(new)

# %% [markdown]
# ## Summary: from symptom to remedy
#
# | You see | It suggests | Do this | It will not |
# |---|---|---|---|
# | ECE under its noise floor, in every kind | no fault that these labels can show | leave it alone | prove that the model is useful: check log loss |
# | a curve flatter or steeper than the diagonal, with or without a lean | over- or underconfidence | temperature (03); if a lean remains, see the next row | move any answer across 0.5 |
# | a curve all on one side, for every kind | a shared offset | global Platt (04) | pass lesson 10's ceiling on accuracy |
# | a bent curve, and five hundred labels or more | a fault of some other shape | isotonic (04) | pass that ceiling either |
# | lean or slope differs by kind, and AUROC is high | it knows, and misstates each kind differently | per-kind Platt | work well without a few hundred labels for each kind |
# | AUROC near 0.5 for a kind | no signal | fit per kind, and abstain | make those answers right |
# | no signal, on something that code can work out | the wrong question | have the model read, and code compute | survive a misreading: count those |
#
# Each of these fits can go stale when the questions change. [Lesson 14](14_a_threshold_you_can_promise.ipynb) shows how to notice.
#
# ## Which is true?
#
# **1.** After per-kind Platt scaling, the ECE on sums is under its noise floor.
#
# - (a) The model can now be trusted to answer sums.
# - (b) These labels show no fault in its probabilities on sums.
# - (c) Its AUROC on sums must now be high.
#
# <details><summary>Answer</summary>
#
# **(b).** And what those probabilities say is "I do not know". (a) and (c) confuse honesty with knowledge, as the constant predictor of lesson 02 did.
#
# </details>
#
# **2.** The model reads out the values, and code that is free of bugs works out the answer.
#
# - (a) The answer deserves a confidence of 1.
# - (b) Its confidence should be the model's old P(yes) for that question.
# - (c) Its confidence has to be measured, like any other.
#
# <details><summary>Answer</summary>
#
# **(c).** The code is only as right as the values that it is given, against (a). The old P(yes) belongs to a question that the model is no longer asked, against (b).
#
# </details>
#
# ## Going further
#
# ### The bill
#
# What is each remedy worth? We charge 10 dollars for a wrong answer, and 2 for a question passed on. `decision_cost` passes a question on whenever that is cheaper, if you give it the price.

# %%
from calib_helpers import decision_cost

prices = {"must answer": None, "may abstain": 2}
bills = pd.DataFrame(index=list(remedies))
for policy, price in prices.items():
    bills[policy] = [
        decision_cost(test.label, p, false_yes=10, false_no=10, abstain=price)
        for p in remedies.values()
    ]
bills.round(2)

# %% tags=["claims"]
from functools import partial

cost = partial(decision_cost, false_yes=10, false_no=10, abstain=2)
saving = changes(cost, ["per-kind Platt"]).iloc[0]
assert saving.high < 0 and bills["may abstain"].idxmin() == "with code"
assert (bills["may abstain"] < bills["must answer"]).all()

# %% [markdown]
# Abstaining cuts every bill. Much of that needs no model, since passing on *everything* costs 2. Honesty by kind saves a further {=-saving.change:.2f} dollars a question over global Platt (95% interval {=-saving.high:.2f} to {=-saving.low:.2f}).
#
# ### What the reader gets wrong
#
# With perfect replies, our rules get every sum and date right, so each failure that remains is a misreading. The recording has the true values, which we use only here, to score the reading.

# %%
as_read = [str(parse(row.value, row.reply)).removesuffix(".0") for row in readings.itertuples()]
misread = readings[readings.truth != as_read]
print(f"{len(misread)} of {len(readings)} values were misread or unreadable")
misread[["question", "reply", "truth"]].head(5)

# %% tags=["claims"]
assert sum(row.reply in row.context for row in misread.head(5).itertuples()) >= 3

# %% [markdown]
# Most of those five are other numbers or dates from the same message, picked up by mistake. Which values go wrong most?

# %%
misread_share = (readings.truth != as_read).groupby(readings.value).mean()
misread_share.sort_values(ascending=False).round(2).to_frame("share misread")

# %% tags=["claims"]
sum_values = misread_share[["amount", "price", "quantity", "fee"]]
assert sum_values.idxmax() == "amount" and sum_values["amount"] > 0.1
assert misread.id.nunique() > (outcomes.wrong + outcomes.unreadable).sum()

# %% [markdown]
# This is why arithmetic reaches only {=share_right["arithmetic"]:.0%}. A sum needs three or four values, and one bad one can sink it. The weakest is the `amount` named in the question itself, which this small reader gets wrong {=misread_share["amount"]:.0%} of the time. (Not every misreading changes the answer.) An application that wrote the question would already know that amount, and a larger reader might do better. We did not tune the prompts any further, because we have now seen the test.
#
# ### How many labels for each kind?
#
# Five kinds mean ten numbers to fit instead of two, each from a fifth of the labels. What does that cost? We fit on a random part of dev, and see how far the log loss on test lies from that of the global fit, which the package calls `pooled_`.
#
# Our kinds differ a great deal, and yours may not. So we also try kinds that mean nothing, by dealing the five names out at random. (`min_per_label=1` stops the package from giving a small kind the global fit, so that we see the full price.)

# %%
import warnings

rng = np.random.default_rng(0)
dealt = [rows.assign(kind=rng.permutation(rows.kind)) for rows in (dev, test)]


def extra_loss(labelled, judged, n_each, seed):
    few = labelled[["p", "label", "kind"]].sample(5 * n_each, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        fitted = PerKindScaling(PlattScaling(), min_per_label=1)
        fitted.fit(few.p, few.label, kind=few.kind)
        own, shared = fitted.predict(judged.p, kind=judged.kind), fitted.pooled_.predict(judged.p)
    return log_loss(judged.label, own) - log_loss(judged.label, shared)


# %% [markdown]
# We average over ten random parts of each size.

# %%
budgets = [10, 20, 40, 100, 200]
extra = pd.DataFrame(index=budgets)
for name, splits in {"our kinds": (dev, test), "kinds that are alike": dealt}.items():
    for n in budgets:
        extra.loc[n, name] = np.mean([extra_loss(*splits, n, seed) for seed in range(10)])

# %% tags=["drawing"] alt="Log loss of per-kind Platt minus that of global Platt, against labels for each kind. With ten labels, it is far worse. For our kinds it is better from a few dozen on. For kinds that are alike it is always worse, but by very little from a hundred on."
fig, ax = plt.subplots()
ax.axhline(0, color=COLORS["reference"], linewidth=1, linestyle="--")
plot_curves(
    budgets, extra, xlabel="Labels for each kind", ylabel="Log loss: per-kind minus global", ax=ax
)
ax.set(xticks=[10, 40, 100, 200], title="From about a hundred labels, a per-kind fit risks little")
plt.show()

# %% tags=["claims"]
ours, alike = extra["our kinds"], extra["kinds that are alike"]
assert ours[10] > 0.05 and (ours.loc[40:] < 0).all() and ours[200] < ours[100] < ours[40]
assert (alike > 0).all() and alike[100] < 0.015 and alike[40] > 2 * alike[100], extra

# %% [markdown]
# With ten labels for each kind, per-kind fits do harm even here. Our kinds differ so much that 40 already pay, but you would not know that of your own kinds from so few. If they turned out to be alike, per-kind fits would add {=alike[40]:.3f} to the log loss with 40 labels each, and only {=alike[100]:.3f} with a hundred. And the gain is still growing at 200. Hence the rule: a few hundred for a per-kind fit, and the global fit under about a hundred.
#
# ### Exercise 2
#
# A kind has no signal at all, and 30% of its answers are yes. With plenty of labels, what P(yes) will per-kind *Platt* scaling give its questions? And what will a per-kind *temperature* give them, if the raw scores are scattered evenly around 0.5? Give both as a list, to two decimals.

# %% tags=["exercise"]
my_two_answers = ...

check("11.1", my_two_answers)

# %% tags=["solution"]
# Platt sets its slope to 0, and its offset finds the base rate. A temperature can only reach 0.5.
my_two_answers = [0.3, 0.5]

# %% tags=["slip"]
my_two_answers = [0.5, 0.5]

# %% [markdown]
# ### What we made easy
#
# Our messages come from templates, each states every value once, and the questions fall under ten rules. Real messages leave values out, correct themselves and say "last Tuesday". Expect more misreadings and more unreadable replies than we had, and measure both on your own labels.
#
# ## Read next
#
# - Hébert-Johnson and others (2018), ["Multicalibration"](https://arxiv.org/abs/1711.08513). Calibration that holds within many overlapping groups at once, and why fairness needs it.
# - Gao and others (2022), ["PAL: Program-aided Language Models"](https://arxiv.org/abs/2211.10435). The next step from our ten rules: the model writes the program too, and Python runs it.
#
# ## Sources
#
# - The jev project's notes, "Temperature scaling for LLM probabilities" ([github.com/feder-cr/jev](https://github.com/feder-cr/jev)), for the advice to fit per kind, and to move arithmetic and dates into code.
# - The [data card](../calib_helpers/datasets/data/readings.md) says how the readings were recorded.
#
# Next: [12 · Your own model](12_your_own_model.ipynb)
