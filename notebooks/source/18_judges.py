# %% [markdown]
# # 18 · Judges
#
# You have ten thousand answers from your model, and no time to mark them. So you hand them to a larger model, and ask it of each: "Is the proposed answer correct?" That model is a **judge** (*LLM-as-a-judge*). Here SmolLM3 judges what smollm2-1.7b said about 800 towns.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import PlattScaling, log_loss
from calib_helpers.datasets import load_judged
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, use_style
from calib_helpers.widgets import explore, slider

use_style()
judged = load_judged("smollm2-1.7b")
true_rate = judged.label.mean()
print(f"the judge passes {np.mean(judged.p > 0.5):.0%}, and {true_rate:.0%} are right")

# %% [markdown]
# Believe the judge, and you would report a model about ten points better than the one you have. Here are three countries that it was sure of, and that we have down as wrong. `p` is its P(yes, that is correct).

# %%
wrong = judged[judged.label == 0]
names_a_country = wrong.proposed.isin(judged.answer)
wrong[names_a_country].nlargest(3, "p")[["city", "proposed", "answer", "p"]].round(3)

# %% tags=["claims"]
assert 0.09 < np.mean(judged.p > 0.5) - true_rate < 0.115
assert "Lérida" in set(wrong[names_a_country].nlargest(3, "p").city)
assert wrong.p[names_a_country].nlargest(3).min() > 0.95
assert np.mean(names_a_country[wrong.p > 0.5]) > 0.7 and "Louisiana" in set(wrong.proposed)

# %% [markdown]
# Our truths come from a grader, a few lines of code that compare each answer with a list of towns. No person marked them, and the grader is strict. It wants the Lérida in Colombia, though a city in Spain goes by that name too, and it also fails a few answers that name only a state, such as "Louisiana", which we left out of that table. In your own work the labels would come from people, and you could afford only a few. This lesson is about making those few go a long way.
#
# **You will learn to**
#
# - find a judge's leniency, and calibrate its probabilities;
# - estimate how often a model is really right, from a few labels and many verdicts;
# - give that estimate an interval that you can trust.
#
# **Time:** {time}. **Needs:** lessons 01 to 04.
#
# ## Lenient, but not blind
#
# A judge is a yes/no model like any other, so all our tools apply. Start by looking at its logits, for the right answers and for the wrong ones. It passes an answer when the logit is above 0.

# %% tags=["drawing"] alt="Two histograms of the judge's logits, with a line at 0. Right answers pile up far to the right of it. Wrong answers are spread widely, and over a third lie to its right too."
fig, axes = plt.subplots(2, figsize=(8, 4.8), sharex=True, sharey=True)
for ax, label, name in zip(axes, (1, 0), ("right", "wrong"), strict=True):
    z = judged.z[judged.label == label]
    ax.hist(z, np.arange(-14, 9), color=COLORS[name], rwidth=0.9)
    ax.axvline(0, color=COLORS["raw"])
    ax.text(-0.3, 130, f"{np.mean(z <= 0):.0%} fail", ha="right")
    ax.text(0.3, 130, f"{np.mean(z > 0):.0%} pass")
    ax.set_ylabel(f"{name.capitalize()} answers")
axes[1].set_xlabel("The judge's logit")
fig.suptitle("The judge's mistakes mostly run one way: wrong answers get through")
plt.show()

# %% [markdown]
# The two piles differ, so the judge knows a good deal. But it passes many wrong answers, and fails few right ones, so its mistakes do not cancel. We call such a judge **lenient**.
#
# Let us calibrate it, with Platt scaling on half of the towns, and see how it does on the other half.

# %%
dev, test = judged[judged.split == "train"], judged[judged.split == "test"]
platt = PlattScaling().fit(dev.p, dev.label)
print(f"slope {platt.slope_:.2f}, offset {platt.intercept_:.2f}")
print(f"on test, {test.label.mean():.2f} are right")
scores = pd.DataFrame()
for name, p in {"raw": test.p, "Platt": platt.predict(test.p)}.items():
    scores.loc[name, "log loss"] = log_loss(test.label, p)
    scores.loc[name, "mean P(yes)"] = p.mean()
    scores.loc[name, "share passed"] = np.mean(p > 0.5)
scores.round(2)

# %% tags=["claims"]
from calib_helpers import paired_bootstrap

assert platt.slope_ < 0.4 and abs(platt.intercept_) < 0.15
over = scores - test.label.mean()
assert abs(over["mean P(yes)"]["Platt"]) < 0.03 and over["share passed"].min() > 0.07
assert paired_bootstrap(test.label, test.p, platt.predict(test.p), metric=log_loss).high < 0

# %% [markdown]
# The fit wants hardly any offset, and a slope of about a third. So this judge draws its line in a fair place, and is far too sure. Most of its verdicts are passes, so on balance that error runs upward. Softened, its mean P(yes) matches the share that are right.
#
# Yet the share *passed* is as high as ever. That is no fault in the fit. Of a hundred answers that each have an honest 0.8, all pass, and only eighty are right. **A count of passes is not a count of right answers, even from a calibrated judge.**
#
# Large judges lean too. In the ratings that Hashemi and others published, people gave the top mark to 20% of 223 conversations, and GPT-3.5 gave it to 65%. And in the verdicts that Zeng and others published, on which of two answers is better, ChatGPT chose whichever came first 65% of the time. Swapping the two changed 34% of its verdicts, and 7% of GPT-4's.
#
# ## What you really want to know
#
# Often you do not care about any one verdict. You want one number, the model's **true rate**: how often are its answers right? (People call it the *pass rate*, meaning what a flawless judge would pass, and our function will have that name.)
#
# To try out ways of estimating it, we need a world where we know it. So let our 800 answers be all the traffic there is, which makes the true rate {=true_rate:.3f}. A team draws 100 answers at random, and pays for their labels. It draws 2,000 more, which only the judge reads. We shall watch 400 such teams.
#
# A team's method gets three arrays: the labels `y`, the judge's scores `f` on those same rows, and its scores on the `many` others. It returns an estimate, and the two ends of a 95% interval.


# %%
def teams(method, answers=judged, score="p", n_labels=100):
    rng, found = np.random.default_rng(0), []
    labels, judges = answers.label.to_numpy(), answers[score].to_numpy()
    for _ in range(400):
        few, others = (
            rng.integers(len(answers), size=n_labels),
            rng.integers(len(answers), size=2000),
        )
        found.append(method(labels[few], judges[few], judges[others]))
    found = pd.DataFrame(found, columns=["estimate", "low", "high"])
    found["caught"] = (found.low <= labels.mean()) & (labels.mean() <= found.high)
    found["width"] = found.high - found.low
    return found


# %% [markdown]
# The baseline ignores the judge. It takes the mean of the labels, and goes lesson 02's two standard errors either way, or more exactly 1.96. The standard error of a mean is the standard deviation of the values, over the square root of their number.


# %%
def mean_with_interval(values):
    margin = 1.96 * values.std() / np.sqrt(len(values))
    return values.mean(), values.mean() - margin, values.mean() + margin


def labels_alone(y, f, many):
    return mean_with_interval(y)


plain = teams(labels_alone)
print(f"{plain.caught.mean():.0%} catch the truth, with a mean width of {plain.width.mean():.3f}")

# %% tags=["claims"]
assert 0.92 < plain.caught.mean() < 0.98

# %% [markdown]
# The share of intervals that catch the truth is the method's **coverage**, and this is about the 95% that it promises. But ten points either way is too vague to tell one model from the next.
#
# ## The tempting interval
#
# We have just learned to calibrate the judge. So use the 100 labels for that, let the calibrated judge score the 2,000, and take the mean of those scores, with its standard error. **Guess first: what will the coverage be?**


# %%
def tempting(y, f, many):
    return mean_with_interval(PlattScaling().fit(f, y).predict(many))


hasty = teams(tempting)
print(f"{hasty.caught.mean():.0%} catch the truth, with a mean width of {hasty.width.mean():.3f}")

# %% tags=["claims"]
assert hasty.caught.mean() < 0.4 and abs(hasty.estimate.mean() - true_rate) < 0.01
assert hasty.width.mean() < plain.width.mean() / 5

# %% [markdown] tags=["reveal"]
# Only {=hasty.caught.mean():.0%}. The estimates are right on average, but the interval is far too narrow. It allows for the luck of the 2,000 rows, and forgets the luck of the 100 labels. A team whose labels happened to be kind fits a kind calibrator, which then raises all 2,000 scores together. No amount of averaging removes an error that every row shares.

# %% tags=["drawing"] alt="Twenty teams' intervals by each of two methods, with a dashed line at the true rate. With labels alone they are wide and nearly all cross the line. The tempting ones are tiny, and most miss it."
fig, axes = plt.subplots(1, 2, figsize=(10, 4.2), sharex=True, sharey=True)
for ax, name, found in zip(axes, ["Labels alone", "Tempting"], [plain, hasty], strict=True):
    first = found[:20]
    colors = np.where(first.caught, COLORS["right"], COLORS["wrong"])
    ax.hlines(first.index + 1, first.low, first.high, colors=colors, linewidth=3)
    ax.axvline(true_rate, color=COLORS["reference"], linestyle="--", linewidth=1)
    ax.set(title=f"{name}: the first 20 of 400 teams", xlabel="Share right (dashed: the truth)")
axes[0].set(ylabel="Team", yticks=[1, 5, 10, 15, 20])
fig.suptitle("A narrow interval is no use in the wrong place (orange ones miss)")
plt.show()

# %% [markdown]
# ## Correct the verdicts
#
# Let us start again, from the bare verdicts, which are all that some judges give. Suppose that the labels show the judge passing 90% of right answers, and 40% of wrong ones. Then a model that is never right would get 40% passed, and one that is always right 90%. Ours gets 70% passed. That is 30 of the 50 points from the one to the other, so it is right 30/50 = 60% of the time.
#
# This is the *Rogan–Gladen correction*, from medicine, where the 90% is called a test's *sensitivity*, and one minus the 40% its *specificity*.
#
# ### Exercise
#
# Write the correction. `passed` is the share of all answers that the judge passes. `if_right` and `if_wrong` are the shares that it passes of right answers and of wrong ones.


# %% tags=["exercise"]
def my_true_rate(passed, if_right, if_wrong):
    return ...


check("18.1", my_true_rate)


# %% tags=["solution"]
def my_true_rate(passed, if_right, if_wrong):
    return (passed - if_wrong) / (if_right - if_wrong)


# %% tags=["slip"]
def my_true_rate(passed, if_right, if_wrong):
    return (passed - if_wrong) / if_right


# %% [markdown]
# All three shares come from samples, so this time we allow for the luck in each. As in lesson 03's bootstrap, we draw each share afresh many times, and see how far the result moves. `rng.binomial(n, share)` counts the passes in one such draw of `n` answers.


# %%
def corrected_verdicts(y, f, many):
    rng, shares = np.random.default_rng(0), []
    for is_passed in (many > 0.5, f[y == 1] > 0.5, f[y == 0] > 0.5):
        shares.append(rng.binomial(len(is_passed), is_passed.mean(), 500) / len(is_passed))
    passed, if_right, if_wrong = shares
    rates = (passed - if_wrong) / np.maximum(if_right - if_wrong, 0.001)
    return np.quantile(rates.clip(0, 1), [0.5, 0.025, 0.975])


bare = teams(corrected_verdicts)
print(f"{bare.caught.mean():.0%} catch the truth, with a mean width of {bare.width.mean():.3f}")

# %% tags=["claims"]
verdict_gap = np.mean(judged.p[judged.label == 1] > 0.5) - np.mean(wrong.p > 0.5)
assert 0.5 < verdict_gap < 0.6
assert bare.caught.mean() > 0.9 and bare.width.mean() > 1.5 * plain.width.mean()

# %% [markdown]
# The coverage is back, but the interval is *wider* than with no judge at all. The formula divides by the gap between the two shares. In our first figure those were {=verdict_gap + np.mean(wrong.p > 0.5):.0%} and {=np.mean(wrong.p > 0.5):.0%}, so it is about {=verdict_gap:.2f}, which nearly doubles every bit of luck. It also never looks at the best evidence that we have, the mean of the labels.
#
# ## Let the judge measure your luck
#
# So keep the labels' mean, and give the judge a smaller job. Say that 64% of your 100 labels are right. The judge's mean score on those same rows is 0.72, but on the 2,000 others it is only 0.69. Lenient or not, it is the same judge on both. So it is telling you that your 100 were an easy batch, and that 64% is too high. Take off the 0.03, and report 61%.
#
# $$\text{estimate} = \text{mean}(y) - \lambda \cdot \big(\text{mean}(f) - \text{mean}(\text{many})\big)$$
#
# This is **prediction-powered inference**. The judge's leniency is in both of its means, and cancels. The **weight** λ (lambda) says how much notice to take of the judge. We just used 1, and 0 gives the labels alone. Here are the formula's two parts, for each of 400 teams.

# %%
rng, means = np.random.default_rng(0), []
for _ in range(400):
    few = judged.sample(100, replace=True, random_state=rng)
    many = rng.choice(judged.p, 2000)
    means.append({"labels": few.label.mean(), "easiness": few.p.mean() - many.mean()})
means = pd.DataFrame(means)

# %% [markdown]
# ### Try it: choose the weight
#
# Each dot is a team. The further right it is, the easier its 100 rows looked to the judge. At λ = 0, teams with an easy batch overestimate, so the cloud slopes upward. **Which weight makes it level? What does that do to the standard error?**


# %% tags=["drawing"] alt="Four hundred teams' estimates against how easy their labelled rows looked to the judge. At a weight of 0 the cloud slopes upward. Raising the weight tips it level, and then downward."
WEIGHTS = [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2]


def draw_weight(ax, weight):
    estimates = means.labels - weight * means.easiness
    ax.plot(means.easiness, estimates, "o", color=COLORS["right"], alpha=0.4, markersize=4)
    ax.axhline(true_rate, color=COLORS["reference"], linestyle="--", linewidth=1)
    ax.set(xlim=(-0.17, 0.17), ylim=(0.33, 0.87), ylabel="Estimate (dashed: the truth)")
    ax.set_xlabel("Judge's mean on the 100, minus its mean on the 2,000")
    ax.set_title(f"At λ = {weight:g}, the estimates have a standard error of {estimates.std():.3f}")


explore(draw_weight, weight=slider(WEIGHTS, start=0, label="Weight λ"))

# %% tags=["claims"]
spread_at = {w: (means.labels - w * means.easiness).std() for w in WEIGHTS}
best_weight = min(spread_at, key=spread_at.get)
assert best_weight == 0.75 and spread_at[2] > spread_at[0]
assert all(abs((means.labels - w * means.easiness).mean() - true_rate) < 0.01 for w in WEIGHTS)

# %% [markdown]
# <details><summary>What you should find</summary>
#
# The cloud is level near λ = {=best_weight:g}, where the standard error has fallen from {=spread_at[0]:.3f} to {=spread_at[best_weight]:.3f}. The luck that the judge could see has gone, and what it could not see remains. A poor weight makes the estimates noisier, but they stay centred on the truth.
#
# </details>
#
# One team cannot see this cloud, but it can find the weight from its own rows. It is the slope of the straight line that best fits `y` against `f`, made a little smaller because the mean of the many has some luck too. (With this weight, papers call the method *PPI++*.)
#
# The estimate has two sources of luck: what the judge leaves unexplained in the few, and its mean on the many. The first is the standard error of the mean of `y - weight * f`, and the second that of the mean of `weight * many`. To combine them, square each, add, and take the root. (`np.var` gives a standard deviation already squared, which is called a *variance*.) Here is the whole method, ready to copy.


# %%
def pass_rate(y, f, many, surprises=2):
    """Estimate the share that are right, with a 95% interval.

    y and f are the 0/1 labels and the judge's scores for rows picked at random.
    many holds the judge's scores for other rows, of the same traffic.
    """
    y, f, many = np.asarray(y, float), np.asarray(f, float), np.asarray(many, float)
    n, N = len(y), len(many)
    slope = np.polyfit(f, y, 1)[0] if f.min() < f.max() else 0  # of the best straight line
    weight = slope / (1 + n / N)  # nearly all of it, when N is large
    estimate = y.mean() - weight * (f.mean() - many.mean())

    of_the_few = np.var(y - weight * f) / (n - 1)  # the luck that the judge cannot see
    of_the_many = np.var(weight * many) / N
    margin = 1.96 * np.sqrt(of_the_few + of_the_many + surprises / n**2)
    return np.clip([estimate, estimate - margin, estimate + margin], 0, 1)


# %% [markdown]
# `surprises` is a safeguard of ours, which matters when mistakes are rare. "Going further" tests it. Now let us compare the three honest methods. Halving a width takes four times the labels, so from the widths we can work out how many plain labels each method's 100 are worth.

# %%
powered = teams(pass_rate)
results = {"labels alone": plain, "corrected verdicts": bare, "powered": powered}
table = pd.DataFrame({name: found[["caught", "width"]].mean() for name, found in results.items()}).T
table["worth, in labels"] = (100 * (plain.width.mean() / table.width) ** 2).round().astype(int)
table.rename(columns={"caught": "coverage"}).round(2)

# %% tags=["claims"]
worth_of = table["worth, in labels"]
assert powered.caught.mean() > 0.93 and 110 < worth_of["powered"] < 200

# %% [markdown]
# With the judge, 100 labels do the work of {=worth_of["powered"]:}, and the interval is honest. That is a real saving, and a modest one. A better judge saves more, and a useless one gets a weight near 0 and costs little. No judge lets you do without labels.
#
# ## The judge's own answers
#
# Next month you switch to a new model. Must you buy labels again? You have measured your judge already. So let us carry it to another model's answers: those of SmolLM3 itself, which is not told whose they are. **Guess first: will it pass more of its own wrong answers, fewer, or about as many?**

# %%
own = load_judged("smollm3-3b")
passes = pd.DataFrame()
for author, answers in {"the smaller model's": judged, "its own": own}.items():
    passes.loc[author, "if right"] = np.mean(answers.p[answers.label == 1] > 0.5)
    passes.loc[author, "if wrong"] = np.mean(answers.p[answers.label == 0] > 0.5)
passes.round(2)

# %% tags=["claims"]
sizes = np.array([len(wrong), sum(own.label == 0)])
luck = np.sqrt((passes["if wrong"] * (1 - passes["if wrong"]) / sizes).sum())
assert np.diff(passes["if wrong"])[0] > 3 * luck

# %% [markdown] tags=["reveal"]
# Far more: {=passes["if wrong"].iloc[1]:.0%}, against {=passes["if wrong"].iloc[0]:.0%}. That need not be vanity. If it believes that a town is in Peru, it says so when asked, and agrees when it sees it. A judge is blind to the errors that it would make itself.

# %% [markdown]
# So what we measured has gone stale. Here is what our two old fits would make of the new model, with no new labels.

# %%
old_right, old_wrong = passes.iloc[0]
by_old_shares = (np.mean(own.p > 0.5) - old_wrong) / (old_right - old_wrong)
print(f"truly right:        {own.label.mean():.0%}")
print(f"corrected verdicts: {by_old_shares:.0%}")
print(f"calibrated mean:    {platt.predict(own.p).mean():.0%}")

# The same, had the judge scored right and wrong answers as it did the smaller model's.
old_scores = pd.Series(platt.predict(judged.p)).groupby(judged.label).mean()
if_no_kinder = old_scores[own.label].mean()
print(f"were it no kinder:  {if_no_kinder:.0%}")

# %% tags=["claims"]
assert by_old_shares > own.label.mean() + 0.12 and if_no_kinder < own.label.mean() - 0.03
assert abs(platt.predict(own.p).mean() - own.label.mean()) < 0.02

# %% [markdown]
# The corrected verdicts are far out. The calibrated mean is spot on, but do not be impressed, for two errors have cancelled. The fit learned to expect a model that is right {=true_rate:.0%} of the time, and pulls every doubtful score toward that. This alone would have given {=if_no_kinder:.0%}. The judge's extra kindness happened to push it back up, and without labels you could not have known.
#
# A calibration belongs to a judge *and* the answers that it was fitted on. For a new model, label a fresh random hundred. `pass_rate` asks nothing of the judge's calibration, so it works as it stands.

# %%
on_own, own_plain = teams(pass_rate, own), teams(labels_alone, own)
print(f"{on_own.caught.mean():.0%} catch the truth, with a mean width of {on_own.width.mean():.3f}")
print(f"labels alone have a mean width of {own_plain.width.mean():.3f}")

# %% tags=["claims"]
assert on_own.caught.mean() > 0.93
assert on_own.width.mean() / own_plain.width.mean() > powered.width.mean() / plain.width.mean()

# %% [markdown]
# Still honest, though a judge that shares the model's blind spots saves fewer labels.
#
# ## Problem: the weekly report
#
# A **simulated** judge rates a help desk's replies from 1 to 10. Each week, people label 300 of the replies. `why` says how each came to be labelled: a customer complained, or it was drawn in a lottery among all the week's replies.

# %%
labelled, week = problem_data("18.2")
labelled.head(3)

# %% [markdown]
# `week` has the `rating` of 3,000 other replies, drawn at random. **Write a function that returns the low and high ends of a 95% interval for the share of all replies that are right.** The check tries it on 200 weeks. It must catch the truth in nine weeks of ten, and be clearly narrower than labels alone could make it.


# %% tags=["problem"]
def my_interval(labelled, week):
    return ...


check("18.2", my_interval)

# %% [markdown] tags=["hints"]
# 1. Look at `labelled.groupby("why")[["rating", "right"]].mean()`, and at `week.rating.mean()`. Which labelled rows resemble the week?
# 2. Customers complain of wrong replies, including ones that fooled the judge. Those labels say nothing fair about the rest.
# 3. `pass_rate` takes any score that rises with the chance of being right, since the weight sees to its scale. Mind that it returns three numbers.


# %% tags=["solution"]
def my_interval(labelled, week):
    fair = labelled[labelled.why == "lottery"]
    interval = pass_rate(fair.right, fair.rating, week.rating)
    low = interval[1]
    high = interval[2]
    return low, high


# %% tags=["claims"]
by_why = labelled.groupby("why").right.mean()
assert by_why["complaint"] < by_why["lottery"] - 0.3

# %% [markdown] tags=["reasoning"]
# This week {=by_why["lottery"]:.0%} of the lottery's replies are right, and {=by_why["complaint"]:.0%} of those that drew a complaint. The method corrects for a batch that *looks* hard to the judge. But a complaint picks out wrong replies whatever their rating, which the judge cannot see, so with those rows in it the estimate comes out too low. A hundred and fifty labels picked at random are worth more than 300 of which half picked themselves.


# %% tags=["alternative"]
def my_interval(labelled, week):
    fair = labelled[labelled.why == "lottery"]
    fit = PlattScaling(scale="logit").fit(fair.rating, fair.right)
    errors, many = fair.right - fit.predict(fair.rating), fit.predict(week.rating)
    margin = 2.05 * np.sqrt(errors.var() / len(fair) + many.var() / len(many))
    return many.mean() - margin, many.mean() + margin


# %% tags=["slip"]
def my_interval(labelled, week):
    return pass_rate(labelled.right, labelled.rating, week.rating)[1:]


# %% tags=["slip"]
def my_interval(labelled, week):
    return mean_with_interval(labelled.right[labelled.why == "lottery"])[1:]


# %% tags=["slip"]
def my_interval(labelled, week):
    fair = labelled[labelled.why == "lottery"]
    return tempting(fair.right, fair.rating / 11, week.rating / 11)[1:]


# %% tags=["slip"]
def my_interval(labelled, week):
    rate = labelled.right[labelled.why == "lottery"].mean()
    return rate - 0.05, rate + 0.05


# %% [markdown]
# ## Summary
#
# - A judge is a yes/no model, and is often lenient. Platt scaling mends its probabilities, for the answers that it was fitted on.
# - The share that a judge passes is not the share that is right, however many rows it reads.
# - The mean of calibrated scores is only as sure as the labels behind the fit. Its own standard error forgets them.
# - Label rows at random, and let the judge say how easy a batch they were. That saves labels, with no need for calibration.
#
# ## Which is true?
#
# **1.** A judge passes 85% of a million answers.
#
# - (a) With so many, the true rate is very close to 85%.
# - (b) The true rate is at most 85%.
# - (c) Without labels, the true rate could be almost anything.
#
# <details><summary>Answer</summary>
#
# **(c).** A million rows remove the luck, and leave the judge's own lean, against (a). Our judge was lenient, but another may be harsh, against (b).
#
# </details>
#
# **2.** You give `pass_rate` the scores of a judge that tosses a coin.
#
# - (a) The estimate is pulled toward 50%.
# - (b) You get about what the labels alone would give.
# - (c) The interval becomes too narrow.
#
# <details><summary>Answer</summary>
#
# **(b).** The judge's mean is subtracted from its own mean, so its level cancels, against (a). Its scores have no slope against the labels, so the weight is near 0 and it earns no narrowing, against (c).
#
# </details>
#
# ## Going further
#
# ### When mistakes are rare
#
# A model that is right 90% of the time has only about ten errors among 100 labels. A sample that happens to have five shows a high rate *and* a small standard error, so its interval is both misplaced and narrow. That is what `surprises=2` is for: it adds the variance of two more rows that went wholly against the judge. Here is the test, in **simulated** worlds with a good judge, which passes 99% of right answers and 10% of wrong ones.


# %%
def unguarded(y, f, many):
    return pass_rate(y, f, many, surprises=0)


rng, coverage = np.random.default_rng(0), pd.DataFrame()
for rate in (0.5, 0.9, 0.98):
    world = pd.DataFrame({"label": rng.random(50_000) < rate})
    world["p"] = 1.0 * (rng.random(50_000) < np.where(world.label, 0.99, 0.1))
    for n in (100, 300):
        for method in (unguarded, pass_rate):
            found = teams(method, world, n_labels=n)
            coverage.loc[f"rate {rate}, {n} labels", method.__name__] = found.caught.mean()
coverage.round(2)

# %% tags=["claims"]
assert coverage.pass_rate.min() >= 0.93 and coverage.unguarded["rate 0.98, 100 labels"] < 0.88

# %% [markdown]
# Without the safeguard, the interval runs a little short with 100 labels, and at a rate of 0.98 it fails outright. With it, the promise is kept throughout, and with room to spare. (With 400 teams, each figure is itself uncertain by about 0.02. [The benchmarks](../docs/benchmarks.md#a-judges-pass-rate) try more teams, and more judges.)
#
# ### A better score
#
# Any score will do for `f`: the bare verdict, P(yes), the logit, or a mark out of ten. Here is what 100 labels are worth with three of those.

# %%
with_scores = judged.assign(verdict=1.0 * (judged.p > 0.5))
widths = {}
for score in ("verdict", "p", "z"):
    widths[score] = teams(pass_rate, with_scores, score).width.mean()
(100 * (plain.width.mean() / pd.Series(widths)) ** 2).round().to_frame("worth, in labels")

# %% tags=["claims"]
assert max(widths["z"], widths["p"]) < widths["verdict"] < plain.width.mean()

# %% [markdown]
# The very verdicts that did harm in the Rogan–Gladen correction save labels when they are used this way. Finer scores save a few more. Choose the score before you look at your labels. You may also use one that has been calibrated, so long as the fit was made on *other* labels. A fit looks too good on its own rows, and the interval would shrink by more than it has earned.
#
# ### The same judge, out of its depth
#
# We also showed SmolLM3 the smaller model's final answers to 400 school word problems, from GSM8K. It sees no working, and must reply at once, so it has no room to do the sum.

# %%
problems = load_judged("smollm2-1.7b", domain="gsm8k")
is_passed = problems.p > 0.5
on_problems, problems_plain = teams(pass_rate, problems), teams(labels_alone, problems)
worth_here = 100 * (problems_plain.width.mean() / on_problems.width.mean()) ** 2
print(f"the judge passes {is_passed.mean():.0%}, and {problems.label.mean():.0%} are right")
print(f"it passes {is_passed[problems.label == 1].mean():.0%} of right answers")
print(f"it passes {is_passed[problems.label == 0].mean():.0%} of wrong answers")
print(f"coverage {on_problems.caught.mean():.0%}, and 100 labels are worth {worth_here:.0f}")

# %% tags=["claims"]
assert is_passed.mean() < problems.label.mean() - 0.05
assert 0 < is_passed.groupby(problems.label).mean().diff()[1] < verdict_gap / 2
assert on_problems.caught.mean() > 0.93 and 90 < worth_here < 100

# %% [markdown]
# The judge that was lenient on towns is harsh here, and can hardly tell right from wrong. So even the direction of a judge's error depends on the task. `pass_rate` stays honest, but this judge saves nothing, and the safeguard costs a few labels.
#
# ## Read next
#
# - Zheng and others (2023), ["Judging LLM-as-a-Judge with MT-Bench and Chatbot Arena"](https://arxiv.org/abs/2306.05685). How often a large judge agrees with people, and how it favours a position, a longer answer or its own.
# - [ppi_py](https://github.com/aangelopoulos/ppi_py), a library for prediction-powered inference, which also estimates quantiles and regressions.
#
# ## Sources
#
# - Rogan and Gladen (1978), "Estimating Prevalence from the Results of a Screening Test".
# - Angelopoulos and others (2023), "Prediction-Powered Inference", and ["PPI++"](https://arxiv.org/abs/2311.01453) for the weight.
# - We [computed the large judges' figures](../docs/benchmarks.md#other-peoples-files) from the data of [LLM-Rubric](https://github.com/microsoft/LLM-Rubric) (Hashemi and others, 2024), whose ratings are by that study's 13 human judges, and of [LLMBar](https://github.com/princeton-nlp/LLMBar) (Zeng and others, 2024).
# - The towns are from GeoNames, and GSM8K is by Cobbe and others (2021). The [data card](../calib_helpers/datasets/data/choices.md) has the judge's prompt.
#
# Back to [the map](00_start_here.ipynb).
