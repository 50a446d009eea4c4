# %% [markdown]
# # 08 · ξ-calibrators
#
# A temperature mended overconfidence in lesson 03, so let us try one on a written answer. Here are lesson 07's two responses, first as recorded, and then with every token logit divided by T = 2 before the softmax.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from scipy.special import softmax

from calib_helpers import PlattScaling, brier, log_loss
from calib_helpers.datasets import load_generated
from calib_helpers.display import print_warnings, show_responses
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, use_style
from calib_helpers.tokens import select_tokens
from calib_helpers.widgets import explore, slider

use_style()
train, test = load_generated("cities", "train"), load_generated("cities", "test")
pair, peru = train[[7, 16]], train[16]
display(show_responses(pair, caption="As recorded"))
display(show_responses(pair, pair.confidence_at(2), caption="With T = 2"))

# %% tags=["claims"]
assert pair.tokens[3] == " Kenya" and pair.confidence_at(2)[3] < 0.55
assert peru.confidence_at(2)[3] < 0.15

# %% [markdown]
# Everything has fallen, and some tokens even past 0.5. A high temperature pulls toward an even split. With yes and no that was 1/2, but with 49,152 tokens to choose from it is nearly 0.
#
# The means now look more sensible, since the model gets {=train.table.correct.mean():.0%} of these towns right. But look at what it took. `Kenya` was right, and rightly sure at {=pair.confidence[3]:.2f}, and it has been crushed to {=pair.confidence_at(2)[3]:.2f}. One knob has to serve the routine tokens and the country alike.
#
# Lesson 07 told us how to find the routine tokens. What if they had a knob of their own?
#
# **You will learn to**
#
# - build a ξ-calibrator by adding a second temperature;
# - fit it to tokens, when only whole responses have labels;
# - say why it can cure the overconfidence and still score badly.
#
# **Time:** {time}. **Needs:** lessons 03, 04, 06 and 07.
#
# ## Two temperatures, by hand
#
# Picture one step of writing, with a made-up vocabulary of three tokens. The model gives each a logit, and writes `is`, which has the highest. Suppose that ξ has selected `is`, and not the other two.
#
# First we divide all three logits by T = 2. Then we divide the selected token's logit once more, by a second temperature, **T_ξ** = 1.5.

# %%
logits = np.array([6.0, 3.0, 2.0])  # is, was, 7
after_T = logits / 2
after_both = after_T / [1.5, 1, 1]
for z in (logits, after_T, after_both):
    print("logits", z, "give probabilities", softmax(z).round(2))

# %% tags=["drawing"] alt="Three panels of logits for the tokens is, was and 7. Dividing by T shrinks all three bars. Dividing by the second temperature shrinks only the bar for is, and its probability falls from 0.94 to 0.74 to 0.51."
fig, axes = plt.subplots(1, 3, figsize=(10, 3.8), sharey=True)
stages = ["At first", "All ÷ T", "Then the selected one ÷ T_ξ"]
befores, afters = (logits, logits, after_T), (logits, after_T, after_both)
for ax, stage, before, z in zip(axes, stages, befores, afters, strict=True):
    ax.bar(["is", "was", "7"], before, fill=False, linestyle=":", edgecolor=COLORS["raw"])
    ax.bar(["is", "was", "7"], z, color=[COLORS["with ξ"], *[COLORS["reference"]] * 2])
    ax.set(title=f"{stage}\nconfidence in “is”: {softmax(z)[0]:.2f}")
axes[0].set_ylabel("Token logit")
fig.suptitle("Each division narrows the green, selected token's lead (dotted: the step before)")
plt.show()

# %% [markdown]
# Softmax goes by the gaps between logits. T narrows every gap, and T_ξ then narrows the selected token's lead alone. The text is already written and stays as it is. We change only the confidence that we report.
#
# We do this at *every* step of the response, whichever token was written there. Callum Koh calls this calibrator **FrequencyTS**, since it picks out frequent tokens for temperature scaling. With T_ξ = 1 it is just one temperature, which we call its **base**.
#
# ### Exercise 1
#
# Write FrequencyTS for one step. `is_selected` is an array of True and False, one for each logit. Return all the probabilities.


# %% tags=["exercise"]
def my_step(logits, is_selected, T, T_xi):
    return ...


check("08.1", my_step)


# %% tags=["solution"]
def my_step(logits, is_selected, T, T_xi):
    return softmax(logits / np.where(is_selected, T * T_xi, T))


# %% tags=["slip"]
def my_step(logits, is_selected, T, T_xi):
    return softmax(logits / np.where(is_selected, T_xi, T))


# %% [markdown]
# `confidence_at` does your exercise at every step of a real response, over the whole vocabulary, and returns the confidences of the tokens that were written. Here is `peru` with the first knob left at 1, and the second turned up.

# %%
selected = select_tokens(train, "mr")
peru.confidence_at(1, selected=selected, xi_temperature=1.2).round(2)

# %% tags=["claims"]
second_only = peru.confidence_at(1, selected=selected, xi_temperature=1.2)
assert abs(second_only[3] - peru.confidence[3]) < 0.005 and second_only[4] < 0.5
assert 20 < peru.logits.chosen[4] < 25

# %% [markdown]
# `Peru`, the fourth, has hardly moved, because no routine token was a serious rival at that step. The full stop has fallen a long way. A T_ξ of 1.2 sounds mild, but real token logits are large. The full stop's is {=peru.logits.chosen[4]:.1f}, so dividing by 1.2 takes {=peru.logits.chosen[4] * (1 - 1 / 1.2):.1f} off its lead. (In lesson 01 only the gaps between logits mattered. Once we divide some and not others, their size matters too, as "Going further" shows.)
#
# ### Try it: two knobs
#
# The selected tokens are green. **Find two different ways to bring the mean near 0.6, one with each knob. What becomes of `Peru` in each?**


# %% tags=["drawing"] alt="Bars for the five tokens of It is in Peru, with the four selected tokens in green, and a dashed line at their mean. Two sliders set the two temperatures."
def draw_tokens(ax, T, T_xi):
    p = peru.confidence_at(T, selected=selected, xi_temperature=T_xi)
    colors = np.where(peru.is_among(selected), COLORS["with ξ"], COLORS["reference"])
    ax.bar(range(5), peru.confidence, fill=False, linestyle=":", edgecolor=COLORS["raw"])
    ax.bar(range(5), p, color=colors)
    ax.axhline(p.mean(), color=COLORS["raw"], linestyle="--", linewidth=1)
    ax.text(4.5, p.mean() + 0.01, "mean")
    names = ["It", "is", "in", "Peru", "full stop"]
    ax.set_xticks(range(5), [f"{name}\n{x:.2f}" for name, x in zip(names, p, strict=True)])
    ax.set(xlim=(-0.5, 5.1), ylim=(0, 1.06), ylabel="Confidence (dotted: as recorded)")
    ax.set_title(f"T = {T:g} and T_ξ = {T_xi:g} give a mean of {p.mean():.2f}")


explore(
    draw_tokens,
    T=slider([1, 1.25, 1.5, 1.75, 2], start=1.5, label="T, for all"),
    T_xi=slider([1, 1.1, 1.2, 1.3], start=1.1, label="T_ξ, for the green"),
)

# %% tags=["claims"]
by_T, by_T_xi = peru.confidence_at(2), peru.confidence_at(1, selected=selected, xi_temperature=1.3)
assert abs(by_T.mean() - 0.6) < 0.08 and abs(by_T_xi.mean() - 0.6) < 0.08

# %% [markdown]
# <details><summary>What you should find</summary>
#
# T = 2 alone gives a mean of {=by_T.mean():.2f}, and leaves `Peru` at {=by_T[3]:.2f}. T_ξ = 1.3 alone gives {=by_T_xi.mean():.2f}, and leaves `Peru` at {=by_T_xi[3]:.2f}, where it began. So the second knob can lower the mean and spare the one token that knows something. Many mixtures of the two give much the same mean.
#
# </details>
#
# ## Let the labels choose
#
# To fit the knobs we need labels, and nobody has marked the tokens one by one. So **each token takes its response's label**: 1 for every token of a right response, and 0 for every token of a wrong one.
#
# That is hard on the `It` of `peru`, which did nothing wrong and is given a 0. But we mean to average the tokens into a confidence in the *response*, so that is what each is asked to predict.

# %%
token_labels = train.table.correct.to_numpy()[train.owner]


def token_loss(T, T_xi):
    p = train.confidence_at(T, selected=selected, xi_temperature=T_xi)
    return log_loss(token_labels, p)


print(f"as recorded {token_loss(1, 1):.3f}, with T = 2 {token_loss(2, 1):.3f}")

# %% [markdown]
# Now it is lesson 03 again, with two knobs. Try a grid of pairs, and keep the pair with the lowest log loss.

# %%
tried = []
for T in np.linspace(1, 2.4, 15):
    for T_xi in np.linspace(0.9, 1.4, 11):
        tried.append({"T": T, "T_xi": T_xi, "loss": token_loss(T, T_xi)})
grid = pd.DataFrame(tried)
best = grid.loc[grid.loss.idxmin()]
print(f"T = {best['T']:.2f}, T_xi = {best['T_xi']:.2f}")

# %% [markdown]
# In the package this is `TokenScaling`. You name the base, which acts on all tokens. For a ξ-calibrator you add an **extension**, which acts on the selected ones. It needs no grid, and walks downhill as lesson 03's solver did.

# %%
from calib_helpers.tokens import TokenScaling

one_T = TokenScaling("temperature").fit(train, train.table.correct)
frequency_ts = TokenScaling("temperature", extension="temperature", xi="mr")
frequency_ts.fit(train, train.table.correct)
print(f"one temperature: T = {one_T.temperature_:.2f}")
print(
    f"FrequencyTS: T = {frequency_ts.temperature_:.2f}, T_xi = {frequency_ts.xi_temperature_:.2f}"
)

# %% tags=["claims"]
assert abs(best["T"] - frequency_ts.temperature_) < 0.06
assert abs(best["T_xi"] - frequency_ts.xi_temperature_) < 0.03
assert frequency_ts.temperature_ < one_T.temperature_ and frequency_ts.xi_temperature_ > 1.1
assert abs(one_T.temperature_ - 2) < 0.05

# %% [markdown]
# That agrees with our grid. The second knob takes over some of the work, so T can ease off from {=one_T.temperature_:.2f} to {=frequency_ts.temperature_:.2f}. It does not fall all the way to 1, because the fit cares for every token's own loss, and T_ξ alone lowers the routine tokens very unevenly. Here are our two responses again.

# %%
show_responses(pair, frequency_ts.predict_tokens(pair), caption="With both fitted temperatures")

# %% tags=["claims"]
kenya = frequency_ts.predict_tokens(pair)[3]
assert pair.confidence_at(2)[3] + 0.1 < kenya < 0.5

# %% [markdown]
# `Kenya` has recovered a little, from {=pair.confidence_at(2)[3]:.2f} to {=kenya:.2f}. That is still far less than it deserves.
#
# ## A third calibrator, for an API
#
# Temperatures need the token logits of the whole vocabulary, which an API will not give you. But a slope and an offset, as in lesson 04, need only the written tokens' confidences. Koh's **FPS**, for *frequency Platt scaling*, fits one such curve to the selected tokens, and another to all the rest. (His curve is sigmoid(slope · p + offset), on the confidence p itself and not on its logit.)

# %%
fps = TokenScaling("platt", extension="platt", xi="mr").fit(train, train.table.correct)
show_responses(peru, fps.predict_tokens(peru), caption="With FPS")

# %% tags=["claims"]
fps_selected = fps.predict_tokens(peru)[peru.is_among(selected)]
assert np.abs(fps_selected - train.table.correct.mean()).max() < 0.1

# %% [markdown]
# The four routine tokens have all landed near {=train.table.correct.mean():.1f}, the share of responses that are right. That is no accident. A token that is the same in right and wrong responses cannot know the label, so its best guess is the overall accuracy. Keep that in mind for what comes next.
#
# ## Did it help?
#
# A calibrator's `predict` averages each response's new token confidences. We judge all three on 400 test towns. Beside them go lesson 06's two baselines. The **constant** always says the training accuracy, and **response Platt** applies Platt scaling to the raw mean.

# %%
response_platt = PlattScaling().fit(train.mean_confidence(), train.table.correct)
test_p = {
    "raw": test.mean_confidence(),
    "constant": np.full(len(test), train.table.correct.mean()),
    "one temperature": one_T.predict(test),
    "FrequencyTS": frequency_ts.predict(test),
    "FPS": fps.predict(test),
    "response Platt": response_platt.predict(test.mean_confidence()),
}

# %% [markdown]
# **Guess first: which will have the lowest Brier score, and will it be close?**

# %%
for name, p in test_p.items():
    print(f"{name:16} {brier(test.table.correct, p):.3f}")

# %% tags=["claims"]
from calib_helpers import paired_bootstrap

scores = pd.Series({name: brier(test.table.correct, p) for name, p in test_p.items()})
assert scores.is_monotonic_decreasing
gain = paired_bootstrap(
    test.table.correct, test_p["one temperature"], test_p["FrequencyTS"], metric=brier
)
behind = paired_bootstrap(test.table.correct, test_p["response Platt"], test_p["FPS"], metric=brier)
assert gain.high < 0 and behind.low > 0.03

# %% [markdown] tags=["reveal"]
# Response Platt, by a long way. The second temperature does help: it changes the score by {=gain.estimate:+.4f}, and a paired bootstrap puts that between {=gain.low:+.4f} and {=gain.high:+.4f}. So the gain is clear, or *statistically significant*. Whether it is large is another question, that of *effect size*. Here it is tiny beside the {=behind.estimate:.3f} by which even FPS trails response Platt.

# %% [markdown]
# To see why, look at the confidences themselves, for right and for wrong responses.

# %% tags=["drawing"] alt="Two pairs of histograms. FPS puts every response between about 0.45 and 0.7, with the right ones a little higher. Response Platt spreads them from near 0 to near 1."
fig, axes = plt.subplots(1, 2, figsize=(10, 3.9), sharey=True)
for ax, name in zip(axes, ("FPS", "response Platt"), strict=True):
    for correct, outcome in ((1, "right"), (0, "wrong")):
        p = test_p[name][test.table.correct == correct]
        ax.hist(
            p, np.linspace(0, 1, 26), histtype="step", lw=2.5, color=COLORS[outcome], label=outcome
        )
    ax.set(title=name, xlabel="Calibrated confidence")
axes[0].set_ylabel("Test responses")
axes[0].legend()
fig.suptitle("FPS never strays far from the overall accuracy")
plt.show()

# %% tags=["claims"]
assert test_p["FPS"].min() > 0.4 and test_p["FPS"].max() < 0.72
assert np.ptp(test_p["FrequencyTS"]) < 0.4
for each, name in ((fps, "FPS"), (frequency_ts, "FrequencyTS")):
    wider = PlattScaling().fit(each.predict(train), train.table.correct).predict(test_p[name])
    left = brier(test.table.correct, wider) - scores["response Platt"]
    assert 0 < left < (scores[name] - scores["response Platt"]) / 2

# %% [markdown]
# Every FPS confidence lies between {=test_p["FPS"].min():.2f} and {=test_p["FPS"].max():.2f}. Do the sum for an ideal case. Four routine tokens each say 0.6, the accuracy. If the country's token is certain that it is wrong, and says 0, the mean is 2.4 / 5 = 0.48. If it is certain that it is right, the mean is 3.4 / 5 = 0.68.
#
# So the four tokens that know nothing outvote the one that knows. FrequencyTS has the same trouble: its routine tokens hardly change from one response to the next, and its confidences run only from {=test_p["FrequencyTS"].min():.2f} to {=test_p["FrequencyTS"].max():.2f}. We have cured the overconfidence and made the model timid. On the towns, stretching them out again would win back most of the loss, though not all. The problem below has responses on which it does better.
#
# ## Problem: catch response Platt
#
# Here are a smaller model's real responses to lesson 06's questions on *units*. The labels are in `labelled.table.correct`, and `new` has none.

# %%
labelled, new = problem_data("08.4")
show_responses(labelled[:2])

# %% [markdown]
# Response Platt beats FrequencyTS here too. Look at FrequencyTS's confidences, and mend them. **Return the probability that each response in `new` is right, with a lower Brier score than response Platt's.** Choose your method on `labelled`: each run of the check is a look at the test.

# %% tags=["problem"]
my_p = ...

check("08.4", my_p)

# %% [markdown] tags=["hints"]
# 1. Fit FrequencyTS, and look at what it predicts for `labelled`. How wide is the range? Try `plot_reliability`, from `calib_helpers.plots`.
# 2. The curve is far steeper than the diagonal. The order of the responses is good, and the numbers are timid.
# 3. A calibrator's output is one number for each response. You know how to calibrate one of those.

# %% tags=["solution"]
right = labelled.table.correct
by_token = TokenScaling("temperature", extension="temperature", xi="mr").fit(labelled, right)
timid = by_token.predict(labelled)
stretch = PlattScaling().fit(timid, right)
my_p = stretch.predict(by_token.predict(new))

# %% tags=["claims"]
unseen = load_generated("units", "test").table.correct
rival = PlattScaling().fit(labelled.mean_confidence(), right).predict(new.mean_confidence())
one_T = TokenScaling("temperature").fit(labelled, right)
without_xi = PlattScaling().fit(one_T.predict(labelled), right).predict(one_T.predict(new))
assert stretch.slope_ > 2 and brier(unseen, by_token.predict(new)) > brier(unseen, rival) + 0.01
lead = paired_bootstrap(unseen, rival, my_p, metric=brier)
assert lead.estimate < 0 < lead.high
assert abs(brier(unseen, without_xi) - brier(unseen, my_p)) < 0.003

# %% [markdown] tags=["reasoning"]
# Each token is fitted to guess the label by itself. One token knows little, so its honest guess stays near the overall accuracy, and a mean of cautious guesses is as cautious as they are. But many small hints that agree are stronger evidence than any one, and only a fit to whole responses can learn that. Platt scaling finds a slope of {=stretch.slope_:.1f}, and the Brier score on `new` goes from {=brier(unseen, by_token.predict(new)):.3f} to {=brier(unseen, my_p):.3f}, against response Platt's {=brier(unseen, rival):.3f}.
#
# The large gap is closed, but do not make much of the lead. The 95% interval on the difference runs from {=lead.low:+.3f} to {=lead.high:+.3f}, so it could be luck. And before you thank ξ, run the control: one temperature followed by Platt scaling scores {=brier(unseen, without_xi):.3f}. The second step did nearly all the work.

# %% tags=["alternative"]
from sklearn.linear_model import LogisticRegression


def summaries(responses):
    return np.column_stack([responses.mean_confidence(responses.confidence_at(T)) for T in (1, 2)])


regression = LogisticRegression(C=1e4).fit(summaries(labelled), labelled.table.correct)
my_p = regression.predict_proba(summaries(new))[:, 1]

# %% tags=["slip"]
my_p = TokenScaling(extension="temperature").fit(labelled, labelled.table.correct).predict(new)

# %% tags=["slip"]
means = labelled.mean_confidence()
my_p = PlattScaling().fit(means, labelled.table.correct).predict(new.mean_confidence())

# %% [markdown]
# ## Summary
#
# - FrequencyTS divides all token logits by T, and the selected tokens' logits by T_ξ as well. FPS does the like with two Platt curves, and needs only confidences.
# - To fit them, give each token its response's label. To rate a response, average its calibrated tokens.
# - Routine tokens say the same whether the response is right or wrong. They outvote the rest, so the mean is timid.
# - On the towns, ξ gained a little over its base, and response Platt beat both. Koh built 49 more in the same way, and the next lesson tries them all.
#
# ## Which is true?
#
# **1.** At some step the model wrote `7`, which is not a selected token. You raise T_ξ.
#
# - (a) The confidence in `7` cannot change.
# - (b) It can change, because the selected tokens were among its rivals.
# - (c) The model now writes something else.
#
# <details><summary>Answer</summary>
#
# **(b).** The selected tokens' logits are divided at every step, and softmax shares the probability out among all tokens, against (a). Calibration comes after the writing, against (c).
#
# </details>
#
# **2.** FrequencyTS has a lower training loss than one temperature.
#
# - (a) It could hardly have been otherwise.
# - (b) So it will have a lower Brier score on new responses.
# - (c) So ξ has found something real.
#
# <details><summary>Answer</summary>
#
# **(a).** With T_ξ = 1 it *is* one temperature, so the extra knob cannot raise the training loss, and nearly always lowers it, even on tokens picked at random, against (c). And that loss is over training tokens, not new responses, against (b).
#
# </details>
#
# ## Going further
#
# ### The other 49
#
# You need not learn 52 things, because each of Koh's calibrators is a base, with or without an extension. There are four bases.
#
# | Base | What it does to every token |
# |---|---|
# | `temperature` | divides its logits by T |
# | `platt` | puts its confidence through one Platt curve |
# | `hidden` | works out a new T at each step from the model's *hidden state*, the list of numbers from which the model makes its logits |
# | `text` | ignores the confidences. It predicts the label from *embeddings* of the question and the response: lists of numbers that are alike for texts that are alike. |
#
# And there are three extensions for the selected tokens. You have met `temperature` and `platt`. The third, `adaptive`, works out a new T_ξ at each step. Here are Koh's names for the combinations that he tried.

# %%
from calib_helpers.tokens import calibrator_family, family_table

family = family_table().fillna("none")
on_labels = family[family.targets == "labels"]
on_labels.drop_duplicates("group").set_index("group")[["base", "extension"]]

# %% tags=["claims"]
assert sum(family.targets == "labels") == 29 and len(family) == 52

# %% [markdown]
# Each of the five with an extension comes in five versions, one for each ξ score, and the score goes on the end of the name. That makes 29. He fits all but `LogitConfsPlattScaling` and the five `FrequencyPTS` again, to softer labels that the next section explains, which gives the other 23. Any of them can be had by name.

# %%
flhs = calibrator_family()["FLHS_mr"].fit(train, train.table.correct)
print(f"FLHS_mr: {brier(test.table.correct, flhs.predict(test)):.3f}")

# %% tags=["claims"]
assert scores["response Platt"] < brier(test.table.correct, flhs.predict(test)) < scores["FPS"]

# %% [markdown]
# That beats our three, since a temperature that changes from step to step can tell one response from another. It is still behind response Platt.
#
# Two things may trip you up. Koh's `TemperatureScaling` is our `TokenScaling("temperature")`, and not lesson 03's class. And if a score selects no token, the calibrator is just its base, and says so.

# %%
with print_warnings():
    TokenScaling("platt", extension="platt", threshold=1.1).fit(train, train.table.correct)

# %% [markdown]
# ### APRICOT targets
#
# A label of 0 or 1 is a noisy thing to aim at, and one remedy is a *soft label*, between the two. APRICOT gathers questions with similar embeddings into **clusters**, and aims each response at the accuracy of its cluster: how often the model gets *this sort* of question right. A question that falls in no cluster keeps its own label. In the package it is `targets="clusters"`.
#
# ### Exercise 2
#
# Three questions about shelves have the labels 1, 1, 0. Four about bills have 0, 0, 1, 0. One more is in no cluster, and has 1. List the eight targets in that order, to two decimals.

# %% tags=["exercise"]
my_targets = ...

check("08.2", my_targets)

# %% tags=["solution"]
my_targets = [2 / 3] * 3 + [1 / 4] * 4 + [1]

# %% tags=["slip"]
my_targets = [2 / 3] * 3 + [1 / 4] * 4 + [4 / 8]

# %% [markdown]
# ### Why log-probabilities will not do
#
# Softmax cares only about the gaps between logits, so adding 10 to all of them changes nothing, with or without a temperature. Is that still so with two? Here is the confidence in `is`, from our three made-up logits.

# %%
for shift in (-10, 0, 10):
    one = softmax((logits + shift) / 2)[0]
    two = softmax((logits + shift) / [3, 2, 2])[0]
    print(f"logits {shift:+3}: one temperature {one:.2f}, two temperatures {two:.2f}")

# %% tags=["claims"]
assert softmax((logits + 10) / [3, 2, 2])[0] < one < softmax((logits - 10) / [3, 2, 2])[0]

# %% [markdown]
# It is not. Dividing pulls a logit toward 0, so it now matters where 0 is, and the same T_ξ can lower the confidence or raise it. FrequencyTS therefore needs **the token logits themselves**. Even a full list of log-probabilities will not do: they are the logits shifted by a different amount at each step.
#
# ### Where we depart from the source
#
# So that everything fits on a laptop, our models are smaller than most of Koh's, we keep shortened hidden states and embeddings, and our `text` base is far simpler than his. [The manual](../docs/package.md#the-52-calibrators) lists each departure, and the other losses that he tries.
#
# ## Read next
#
# - Xie and others (2024), ["Calibrating Language Models with Adaptive Temperature Scaling"](https://arxiv.org/abs/2409.19817). A temperature predicted afresh for each token, like the base `hidden`.
# - Ulmer and others (2024), ["Calibrating Large Language Models Using Their Generations Only"](https://arxiv.org/abs/2403.05973). APRICOT: a second model learns the confidence from the text alone, so it needs no logits.
#
# ## Sources
#
# - Callum Koh (2024), "How can Token Occurences Calibrate Large Language Model Confidence?" ([github.com/u7122029/text_gen_calibration](https://github.com/u7122029/text_gen_calibration)), for the calibrators, their names and the losses. The code is our own.
# - Ulmer and others (2024), above, for APRICOT.
#
# Next: [09 · Do they hold?](09_do_they_hold.ipynb)
