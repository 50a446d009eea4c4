# %% [markdown]
# # 16 · Capstone
#
# It is your first week at a help desk. A language model reads each customer's message and answers one question: *does this need a refund?* The desk acts on whatever it says, and the manager thinks that the mistakes are costing too much. The colleague who set it up has left.
#
# Until now, each lesson's title told you what was wrong. This time you are given the steps of the job, and what is wrong is for you to find.
#
# **You will**
#
# - diagnose a model that you have never met, and fix it;
# - turn its probabilities into decisions;
# - find out what has changed since your labels were collected, and allow for it.
#
# **Time:** {time}. **Needs:** lessons 01 to 05, 10 and 11. Keep them open, as you would at work.
#
# ## The case
#
# The desk and its model are **simulated**, so that the check can know the truth. The cases are filtered to be fair: we keep only those in which sound work wins and certain shortcuts, listed under "Sources", lose. Real life does not promise that. `SEED` picks the case. Begin with 1, which is the one that the worked solutions talk about.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

# Your toolbox. You will not need all of it.
from calib_helpers import IsotonicScaling, PerKindScaling, PlattScaling, TemperatureScaling
from calib_helpers import brier, ece, ece_noise_floor, log_loss, paired_bootstrap
from calib_helpers import cost_threshold, decision_cost, logit, shift_base_rate, sigmoid
from calib_helpers.exercises import capstone_case, check
from calib_helpers.lean import lean_table
from calib_helpers.plots import plot_reliability, use_style

use_style()

# %%
SEED = 1
case = capstone_case(SEED)
labelled, backlog, later, audit = case.labelled, case.backlog, case.later, case.audit
labelled.head().round(3)

# %% [markdown]
# Each row is one message: its `kind`, the model's P(yes) as `p` and as the logit `z`, and, where someone has checked, the true answer as `label`. The rows are independent, so you need no `scenario`. You have four tables.
#
# | Table | Rows | From | Labels? |
# |---|--:|---|---|
# | `labelled` | {=len(labelled):,} | the spring | yes |
# | `backlog` | {=len(backlog):,} | the spring | no |
# | `later` | {=len(later):,} | this month | no |
# | `audit` | {=len(audit):,} | this month, drawn at random | yes |
#
# Your job is to **decide yes or no for every row of `later`, at the lowest cost**. A right decision is free. Here is what the two mistakes cost, in dollars, and what the desk paid in the spring by taking the model at its word.

# %%
costs = case.costs
said_yes, was_yes = labelled.p > 0.5, labelled.label == 1
spring_bill = costs["false_yes"] * (said_yes & ~was_yes) + costs["false_no"] * (~said_yes & was_yes)
print(f"a false yes costs {costs['false_yes']}, and a false no costs {costs['false_no']}")
print(f"doing nothing cost {spring_bill.mean():.2f} a message")

# %% tags=["claims"]
assert len(audit) < len(labelled) / 10 and costs["false_yes"] != costs["false_no"]

# %% [markdown]
# There are five steps, and four of them have a check. Any method will do, since the checks look only at your answer. `case.hand_in` tells them which case you are on. Give each step five minutes before you open a hint.
#
# ## 1. Diagnose
#
# Look before you fit. Here are all the labelled rows together.

# %% alt="A reliability diagram of the model on all the labelled rows. In case 1 the curve lies a little below the diagonal."
plot_reliability(labelled.label, labelled.p, title="Simulated: is this the whole story?")
plt.show()

# %% [markdown]
# Carry on from there, until you can answer these in a sentence each.
#
# - Is the gap more than luck? (`ece` and `ece_noise_floor`, lesson 02.)
# - Is the curve too flat, too steep, or off to one side? (Lesson 02.)
# - Is it the same for every kind, and does every kind have signal? (`lean_table`, lesson 10.)
#
# This model has just one fault. **Set `my_fault` to `"overconfident"`, `"underconfident"`, `"offset"` (or its symptom, `"lean"`) or `"no signal"`, and `my_faulty_kind` to the kind that has it, or to `"all"`.** Add as many cells as you like, and start your own names with `my_`.

# %% tags=["problem"]
my_fault, my_faulty_kind = ..., ...

check("16.1", case.hand_in(my_fault, my_faulty_kind))

# %% [markdown] tags=["hints"]
# 1. Draw the diagram once for each kind. A large fault in one kind looks like a small fault in all.
# 2. `lean_table(labelled.label, labelled.p, kind=labelled.kind)` gives each kind's lean and AUROC.
# 3. Look at the AUROC first, and then the lean. Only if both are fine does a fitted temperature say which way the confidence is off.

# %% tags=["solution"]
by_kind = lean_table(labelled.label, labelled.p, kind=labelled.kind)
is_guessing, is_leaning = by_kind.auroc < 0.6, by_kind.lean.abs() > 0.1
if is_guessing.any():
    my_fault, shows_it = "no signal", is_guessing
elif is_leaning.any():
    my_fault, shows_it = "offset", is_leaning
else:
    kinds = labelled.groupby("kind")
    T = kinds.apply(lambda own: TemperatureScaling().fit(own.p, own.label).temperature_)
    my_fault = "overconfident" if T.mean() > 1 else "underconfident"
    shows_it = ~T.between(0.7, 1.4)
my_faulty_kind = "all" if shows_it.all() else shows_it.idxmax()

# %% tags=["claims"]
assert ece(labelled.label, labelled.p) > 2 * ece_noise_floor(labelled.p).p95
assert my_fault == "offset" and by_kind.lean[my_faulty_kind] > 0.15
assert by_kind.lean.drop(my_faulty_kind).abs().max() < 0.03 and by_kind.auroc.min() > 0.8

# %% [markdown] tags=["reasoning"]
# In case 1 the ECE is {=ece(labelled.label, labelled.p):.3f}, against a floor of {=ece_noise_floor(labelled.p).p95:.3f}, so the fault is real. It looks like a mild lean toward yes, but it is a strong lean diluted: {=by_kind.lean[my_faulty_kind]:+.2f} on {=my_faulty_kind:}, and next to none on the other two kinds. The lowest AUROC is {=by_kind.auroc.min():.2f}, so every kind has signal to work with.
#
# The order of these checks matters. A kind that is only guessing, or that leans, also pushes a fitted temperature above 1, and so passes for overconfidence. The lines at 0.6 and 0.1 are rough, but on 1,000 rows they are far beyond luck.

# %% tags=["alternative"]
signs = {}
for kind, own in labelled.groupby("kind"):
    fit = PlattScaling().fit(own.p, own.label)
    if abs(fit.intercept_) > 0.7 or not 0.7 < fit.slope_ < 1.4:
        by_slope = ["no signal", "overconfident", "lean", "underconfident"]
        signs[kind] = by_slope[np.digitize(fit.slope_, [0.15, 0.7, 1.4])]
my_faulty_kind, my_fault = next(iter(signs.items()))
my_faulty_kind = "all" if len(signs) == 3 else my_faulty_kind

# %% tags=["slip"]
my_fault, my_faulty_kind = "lean", "all"

# %% tags=["slip"]
T = TemperatureScaling().fit(labelled.p, labelled.label).temperature_
my_fault, my_faulty_kind = "overconfident" if T > 1 else "underconfident", "all"

# %% tags=["claims"]
leaning = case._fault[1]
assert TemperatureScaling().fit(labelled.p, labelled.label).temperature_ > 1.2

# %% [markdown]
# ## 2. Fix
#
# Choose the simplest fix that suits your diagnosis. If you hesitate between two, fit both on half of `labelled` and compare them on the other half.
#
# **Return a calibrated P(yes) for each row of `backlog`.** The check marks your Brier score, beside doing nothing and beside a good solution.

# %% tags=["problem"]
my_p = ...

check("16.2", case.hand_in(my_p))

# %% [markdown] tags=["hints"]
# 1. A temperature mends a curve that is too flat or too steep. A curve that is off to one side needs an offset.
# 2. If the kinds differ, one fix for them all must split the difference.
# 3. `PerKindScaling(PlattScaling())` fits each kind apart. Both `fit` and `predict` take `kind=`. With 1,000 labels of each kind, you can afford it.

# %% tags=["solution"]
my_p, fitted = backlog.p.copy(), {}
for kind, own in labelled.groupby("kind"):
    fitted[kind] = PlattScaling().fit(own.p, own.label)
    is_kind = backlog.kind == kind
    my_p[is_kind] = fitted[kind].predict(backlog.p[is_kind])

# %% tags=["claims"]
assert fitted[leaning].intercept_ < -1.2
assert all(0.85 < fit.slope_ < 1.15 for fit in fitted.values())
assert all(abs(fit.intercept_) < 0.25 for name, fit in fitted.items() if name != leaning)

# %% [markdown] tags=["reasoning"]
# In case 1, Platt scaling gives {=leaning:} an offset of {=fitted[leaning].intercept_:.1f}, and all but leaves the other two kinds alone. Every slope is near 1, so a temperature had nothing to offer.
#
# The same five lines serve for any case, because a slope and an offset for each kind include all the simpler fixes. Even a kind with no signal is handled: its slope comes out near 0, and every row gets the base rate. With 100 labels and not 3,000, you could not be so lavish, and the diagnosis would have to choose for you.

# %% tags=["alternative"]
steps = PerKindScaling(IsotonicScaling()).fit(labelled.p, labelled.label, kind=labelled.kind)
my_p = steps.predict(backlog.p, kind=backlog.kind).tolist()

# %% tags=["slip"]
my_p = PlattScaling().fit(labelled.p, labelled.label).predict(backlog.p)

# %% tags=["slip"]
my_p = backlog.p

# %% tags=["slip"]
cooled = PerKindScaling(TemperatureScaling()).fit(labelled.p, labelled.label, kind=labelled.kind)
my_p = cooled.predict(backlog.p, kind=backlog.kind)

# %% tags=["slip"]
my_p = backlog.kind.map(labelled.groupby("kind").label.mean())

# %% [markdown]
# ## 3. Set a threshold
#
# Above which calibrated P(yes) should the desk say yes? Work it out from the costs (lesson 05). Then estimate the bill that you would have run up in the spring: refit your fix on the first half of `labelled`, and use it on the second. Write that figure down: it is what you would have promised the manager.

# %%
# Your threshold, and the cost per message that you expect.

# %% tags=["claims"]
first, second = labelled[:1500], labelled[1500:]
half_fix = PerKindScaling(PlattScaling()).fit(first.p, first.label, kind=first.kind)
promised = decision_cost(second.label, half_fix.predict(second.p, kind=second.kind), **costs)
unfixed = decision_cost(second.label, second.p, **costs)
assert promised < unfixed < spring_bill[1500:].mean()

# %% [markdown]
# <details><summary>What you should find in case 1</summary>
#
# The threshold is {=costs["false_yes"]:} / ({=costs["false_yes"]:} + {=costs["false_no"]:}) = {=cost_threshold(**costs):.2f}. On the second half of `labelled`, doing nothing costs {=spring_bill[1500:].mean():.2f} a message. The threshold alone brings that to {=unfixed:.2f}, and with a fix fitted on the first half it is {=promised:.2f}.
#
# </details>
#
# ## 4. Notice what changed
#
# Your labels are from the spring, and `later` is not. In the corridor you hear two rumours.
#
# - **The yeses moved.** More customers, or fewer, really do need a refund. The model reads each message as it always did. This is lesson 05's *label shift*.
# - **The scores moved.** Someone edited the prompt. The customers are the same as ever, and the model's logits have slid up or down.
#
# Exactly one is true, either of one kind or of all kinds. Each is mended by an offset, but in opposite directions. If the scores are up because yeses are commoner, a given score deserves *more* belief than it did. If they are up because of the prompt, it deserves *less*.
#
# **Set `my_what` to `"yeses"` or `"scores"`, and `my_where` to a kind or to `"all"`.** There are only eight answers, so make sure that you could defend yours before you check it.

# %% tags=["problem"]
my_what, my_where = ..., ...

check("16.3", case.hand_in(my_what, my_where))

# %% [markdown] tags=["hints"]
# 1. You need no labels to see *where*. Compare each kind's `z` in `labelled` and in `later`, by a histogram or by its mean.
# 2. Both rumours move the scores, so the scores cannot easily say *what*. That is what the audit is for.
# 3. Where the scores moved, compare the share of yeses in `audit` with that in `labelled`. On 80 rows its standard error (lesson 02) is √(0.5 × 0.5 / 80) = 0.056, and luck moves it by up to two of those.

# %% tags=["solution"]
moved = later.groupby("kind").z.mean() - labelled.groupby("kind").z.mean()
# A fifth of the logits' standard deviation is about five standard errors of this difference.
hit = moved.index[moved.abs() > 0.2 * labelled.groupby("kind").z.std()]
my_where = hit[0] if len(hit) == 1 else "all"
share_before = labelled.label[labelled.kind.isin(hit)].mean()
share_now = audit.label[audit.kind.isin(hit)].mean()
my_what = "yeses" if abs(share_now - share_before) > 0.17 else "scores"

# %% tags=["claims"]
assert my_what == "scores" and my_where not in ("all", leaning)
assert abs(share_now - share_before) < 0.11 and abs(moved[my_where]) > 1.5
mean_of_noes = labelled.z[(labelled.kind == my_where) & (labelled.label == 0)].mean()
assert later.z[later.kind == my_where].mean() < mean_of_noes - 0.3

# %% [markdown] tags=["reasoning"]
# In case 1, the mean logit on {=my_where:} moved by {=moved[my_where]:+.1f}, and on the other kinds by {=moved.drop(my_where).abs().max():.2f} at most. With thousands of rows, that is far beyond luck.
#
# Could the yeses have done that? Their share was {=share_before:.0%}, and the audit finds {=share_now:.0%}, which on 80 rows is within luck. (We draw the line at 0.17, which is three standard errors.) So it was the prompt.
#
# The two sorts of data did different jobs. Many cheap scores said where to look, and a few dear labels said what it meant. (A move this large is a clue in itself: with no yeses at all, the mean would fall only to that of the noes, {=mean_of_noes:.1f}. A smaller one would leave you with just the audit.) One catch, for other cases: a kind with no signal cannot show a change of yeses in its scores.

# %% tags=["alternative"]
from scipy.stats import binomtest, ks_2samp

now = later.groupby("kind").z
hit = [k for k, z in labelled.groupby("kind").z if ks_2samp(z, now.get_group(k)).pvalue < 1e-4]
seen, expected = audit.label[audit.kind.isin(hit)], labelled.label.mean()
my_what = "yeses" if binomtest(seen.sum(), len(seen), expected).pvalue < 1e-3 else "scores"
my_where = "all" if hit[1:] else hit[0]

# %% tags=["slip"]
my_what = "yeses"
my_where = (later.groupby("kind").z.mean() - labelled.groupby("kind").z.mean()).abs().idxmax()

# %% tags=["slip"]
my_what, my_where = "scores", "all"

# %% [markdown]
# ## 5. Hand in
#
# Put it all together. **Return True or False for each row of `later`, in its order.**
#
# The check knows each row's true chance of being a yes, and charges each decision its expected cost, so lucky labels can neither help you nor hurt you. To pass, come within 5% of a good solution, which had only the four tables that you have. Pass or not, it tells you where you lost.
#
# At work you would get one try. Before you run the cell, write down the cost that you expect.

# %% tags=["problem"]
my_decisions = ...

check("16.4", case.hand_in(my_decisions))

# %% [markdown] tags=["hints"]
# 1. Keep the spring's fix. It rests on 3,000 labels, and most of what it learned is still true.
# 2. Either change adds a constant to the calibrated logits of the kinds that it hit. That is one number for each, and 80 labels can find it, sign and all. Step 4 tells you which sign to expect.
# 3. Apply your fix to `audit`, and for each kind find the offset that gives the lowest log loss there: try each of `np.linspace(-4, 4, 41)`, as lesson 10 does in "A lean is only a symptom". Add it to the fixed logits of `later`, go back to probabilities, and use step 3's threshold.

# %% tags=["solution"]
fix = PerKindScaling(PlattScaling()).fit(labelled.p, labelled.label, kind=labelled.kind)
z_audit = logit(fix.predict(audit.p, kind=audit.kind))
z_later = logit(fix.predict(later.p, kind=later.kind))

candidates, offsets = np.linspace(-4, 4, 41), {}
for kind, own in audit.assign(z=z_audit).groupby("kind"):
    losses = [log_loss(own.label, sigmoid(own.z + b)) for b in candidates]
    offsets[kind] = candidates[np.argmin(losses)]

p_now = sigmoid(z_later + later.kind.map(offsets))
my_decisions = p_now > cost_threshold(**costs)

# %% tags=["claims"]
from calib_helpers.exercises.capstone import expected_costs

shifted = max(offsets, key=lambda name: abs(offsets[name]))
paid = expected_costs(case, my_decisions).mean()
paid_stale = expected_costs(case, sigmoid(z_later) > cost_threshold(**costs)).mean()
assert shifted == case._change[1] and offsets[shifted] > 0 and paid_stale > 1.1 * paid

# %% [markdown] tags=["reasoning"]
# We keep the slopes and offsets from the spring, and ask the audit for just one more number a kind. In case 1 it gives {=shifted:} an offset of {=offsets[shifted]:+.1f}, and the bill is {=paid:.3f} a message. With the spring's fix alone it would be {=paid_stale:.3f}, and unless you had compared the scores, nothing would have warned you.
#
# Other routes pass too. Having found that the scores moved, you could subtract the move in their mean from the raw logits, which needs no labels and is more exact. Had the yeses moved, `shift_base_rate` would be the tool. Fitting each kind afresh on the audit alone passes in some cases and not in others: it asks 80 labels for two numbers, and throws 3,000 away.

# %% tags=["alternative"]
from sklearn.linear_model import LogisticRegression

both = pd.concat([labelled.assign(is_later=0), audit.assign(is_later=1)])
p_now = pd.Series(0.0, later.index)
for kind, own in both.groupby("kind"):
    regression = LogisticRegression(C=100).fit(own[["z", "is_later"]], own.label)
    rows = later[later.kind == kind].assign(is_later=1)
    p_now[rows.index] = regression.predict_proba(rows[["z", "is_later"]])[:, 1]
my_decisions = np.where(p_now * costs["false_no"] > (1 - p_now) * costs["false_yes"], "yes", "no")

# %% tags=["slip"]
fix = PerKindScaling(PlattScaling()).fit(labelled.p, labelled.label, kind=labelled.kind)
my_decisions = fix.predict(later.p, kind=later.kind) > cost_threshold(**costs)

# %% tags=["slip"]
my_decisions = later.p > cost_threshold(**costs)

# %% tags=["slip"]
my_decisions = ["refund"] * len(later)

# %% tags=["slip"]
refit = PerKindScaling(PlattScaling()).fit(audit.p, audit.label, kind=audit.kind)
my_decisions = refit.predict(later.p, kind=later.kind) > 0.5

# %% tags=["slip"]
my_decisions = PlattScaling().fit(audit.p, audit.label).predict(later.p) > cost_threshold(**costs)

# %% [markdown]
# ## The note to the manager
#
# Decisions that nobody understands get switched off. Write five sentences for someone who has not taken this course.
#
# 1. What was wrong with the model?
# 2. What did you do about it?
# 3. What changed this month, and how do you know?
# 4. What will the desk pay now, against doing nothing?
# 5. What should it watch, so that the next change is caught?
#
# Then hold your note against what was planted. A passing check prints that, and so does `print(case.planted)`.

# %%
my_note = """
"""

# %% tags=["claims"]
idle_on_audit = decision_cost(audit.label, (audit.p > 0.5) * 1.0, **costs)
assert idle_on_audit > promised

# %% [markdown]
# <details><summary>One such note, for case 1</summary>
#
# The model can mostly tell which messages need a refund, but on {=leaning:} it says yes too readily, and the desk has been treating two unequal mistakes as equal. We now correct its scores for each kind of message, and say yes from {=cost_threshold(**costs):.0%} up, instead of 50%. This month its scores on {=case._change[1]:} dropped while a checked sample showed no clear change in the customers, so the prompt has probably been edited, and we corrected for that too. On spring messages that we held back, mistakes fell from {=spring_bill[1500:].mean():.2f} to {=promised:.2f} dollars a message, and we expect to pay about that now, when doing nothing would have cost {=idle_on_audit:.2f} on this month's checked sample. Please watch each kind's mean score weekly, and keep having a random sample checked.
#
# </details>
#
# ## Another case
#
# Change `SEED` to 2, and run everything again. (The folded answers will still be about case 1.) The next seed always has another fault and another change, and any twenty in a row hold every pairing. Does your code pass untouched? If it does, you have written a method. If it does not, the check will show you what you took for granted.
#
# Real desks are harder. Nobody lists the rumours for you, several things can change at once, and no check knows the truth. The audit is then all you have, which is the best reason to keep paying for one.
#
# ## Summary
#
# - Look first, by kind, and with the noise floor beside you.
# - Fit the simplest fix that suits the fault, and judge it on other rows.
# - Take the threshold from the costs.
# - Watch the scores to see that something changed, and buy a few fresh labels to see what.
#
# That is the whole craft. Now take it to [a model of your own](12_your_own_model.ipynb).
#
# ## Read next
#
# - Ovadia and others (2019), ["Can You Trust Your Model's Uncertainty?"](https://arxiv.org/abs/1906.02530). A large test of what becomes of calibration when the data shift. A fix fitted beforehand falls short.
# - Lipton, Wang and Smola (2018), ["Detecting and Correcting for Label Shift with Black Box Predictors"](https://arxiv.org/abs/1802.03916). The first rumour, handled with no fresh labels, even for a model that is not calibrated.
# - scikit-learn's ["Post-tuning the decision threshold for cost-sensitive learning"](https://scikit-learn.org/stable/auto_examples/model_selection/plot_cost_sensitive_learning.html). Credit and fraud data, where the cost may differ from row to row.
#
# ## Sources
#
# - The cases are our own simulation. Each is redrawn until it is fair: the good solution must come within 2% of the best possible cost, and each of these shortcuts must cost at least 10% more than it does: using the raw probabilities, keeping the spring's fix, ignoring or swapping the costs, always giving one answer, and, where the kinds differ, one fit for all of them on the audit. So a real audit of this size may be less lucky than yours.
