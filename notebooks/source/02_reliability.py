# %% [markdown]
# # 02 · Is 90% really 90%?
#
# Lesson 01 ended on a confident wrong answer, and on the thought that one answer proves nothing. So let us collect every question to which the model gave a P(yes) of about 0.9, and count how many were truly yes. Then the same for 0.7.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from calib_helpers import brier, ece, ece_noise_floor
from calib_helpers.datasets import MODELS, load_yes_no, simulate_yes_no
from calib_helpers.display import scorecard
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import COLORS, plot_reliability, use_style
from calib_helpers.widgets import explore, slider

use_style()
dev = load_yes_no("smollm2-1.7b", "dev")
for said in (0.9, 0.7):
    truths = dev.label[dev.p.between(said - 0.05, said + 0.05)]
    print(f"said about {said}: {truths.sum()} of {len(truths)} were yes, or {truths.mean():.0%}")

# %% tags=["claims"]
at_70 = dev.label[dev.p.between(0.65, 0.75)]
assert abs(dev.label[dev.p.between(0.85, 0.95)].mean() - 0.9) < 0.01 and at_70.mean() < 0.6
assert len(at_70) == 152 and at_70.sum() == 78, "the cells below have these counts typed in"
assert abs(dev.p[at_70.index].mean() - 0.7) < 0.01

# %% [markdown]
# Its 90% is 90%. But when the model said 70%, the world said {=at_70.mean():.0%}. Is that a fault or bad luck? And how would you tell someone, in one number, how bad it is?
#
# **You will learn to**
#
# - tell a fault from luck;
# - read a reliability diagram, and sum it up in one number;
# - score what a model knows, as well as how honest it is.
#
# **Time:** {time}. **Needs:** lesson 01.
#
# ## What a probability promises
#
# A model is **calibrated** if its probabilities come true as often as they say: of the questions given P(yes) = 0.9, nine in ten are yes, and likewise at every other value.
#
# That last part matters. Suppose that a model gives 0.9 to ten questions, of which seven are yes, and 0.6 to ten more, of which eight are. On average it is spot on: it says 75%, and 75% are yes. Yet its 0.9s came true *less* often than its 0.6s. Matching on average is not enough.
#
# ## How far can luck go?
#
# A hundred coin tosses seldom give exactly fifty heads. We call that **luck**; the field says *sampling error*. To see how far it goes, let us simulate a model whose 0.7 is exactly right, on the same number of questions, 152. `rng.random` draws numbers between 0 and 1, so each has a 70% chance of being under 0.7. Each such set of 152 labels is one sample, and we draw 400.

# %%
rng = np.random.default_rng(0)


def share_in_one_sample():
    is_yes = rng.random(152) < 0.7
    return is_yes.mean()


shares = np.array([share_in_one_sample() for _ in range(400)])
print("the first three samples:", shares[:3].round(2))

# %% [markdown]
# ### Try it: one sample, then many
#
# Each dot is one sample's share of yeses. Add more. **Where do they pile up? Does luck ever get as far as the real model did?**


# %% tags=["drawing"] alt="One dot for each simulated sample, near the true chance of 0.7. As samples are added they pile up into a bell. A line marks the real model's 0.51, far to the left."
def draw_pile(ax, n):
    drawn = pd.Series(shares[:n])
    tallest = pd.Series(shares).value_counts().max()
    ax.axvline(0.7, color=COLORS["reference"], linestyle="--", linewidth=1)
    ax.axvline(78 / 152, color=COLORS["raw"])
    ax.text(78 / 152 + 0.005, tallest + 2, "the real model")
    ax.text(0.705, tallest + 2, "the true chance", color=COLORS["reference"])
    ax.plot(drawn, drawn.groupby(drawn).cumcount() + 1, "o", color=COLORS["yes"], markersize=6)
    spread = f"One sample gave {drawn[0]:.2f}"
    if n > 1:
        spread = f"{n} samples run from {drawn.min():.2f} to {drawn.max():.2f}"
    ax.set(title=f"{spread} (simulated)", xlabel="Share of yeses among 152", ylabel="Samples")
    ax.set(xlim=(0.48, 0.86), ylim=(0, tallest + 5))


explore(draw_pile, n=slider([1, 2, 3, 5, 10, 20, 50, 100, 200, 400], start=1, label="Samples"))

# %% [markdown]
# <details><summary>What you should find</summary>
#
# They pile up around 0.7, in the shape of a bell. Not one of the 400 is below {=shares.min():.2f}. The real model's {=at_70.mean():.2f} is a fault.
#
# </details>
#
# The width of that pile is the **standard error**: how far one sample typically lands from the truth. It is measured by the pile's *standard deviation*, `std`, the square root of the mean squared distance from its centre. For a share, a formula gives it with no simulation: $\sqrt{p(1-p)/n}$, for $n$ questions with a true chance of $p$.

# %%
standard_error = np.sqrt(0.7 * 0.3 / 152)
print(f"from the pile {shares.std():.3f}, from the formula {standard_error:.3f}")
print(f"within two standard errors of 0.7: {np.mean(abs(shares - 0.7) < 2 * standard_error):.0%}")

# %% tags=["claims"]
assert abs(shares.std() - standard_error) < 0.003
assert abs(np.mean(abs(shares - 0.7) < 2 * standard_error) - 0.95) < 0.025
assert shares.min() > at_70.mean() + 0.02 and shares.max() < 0.86

# %% [markdown]
# So **about 19 samples in 20 land within two standard errors of the truth.** In real life you have one sample, and the truth is what you want. Turn the rule around: reach two standard errors to each side of your sample, and 19 times in 20 you catch the truth. That range is a **95% interval**, or *confidence interval*. (Here "confidence" means the 95%, and not how sure a model is.)
#
# The formula wants the true chance, so put your sample's share in its place. For the real model, $\sqrt{0.51 \times 0.49 / 152}$ is {=at_70.std(ddof=0) / np.sqrt(152):.2f}, so the interval runs from {=at_70.mean() - 2 * at_70.std(ddof=0) / np.sqrt(152):.2f} to {=at_70.mean() + 2 * at_70.std(ddof=0) / np.sqrt(152):.2f}, well short of 0.7. With only twenty answers, as you gave in lesson 01, it would be nearly three times as wide.
#
# ## The reliability diagram
#
# Now for every probability at once. We sort the questions by P(yes) into bins, 0 to 0.1, 0.1 to 0.2 and so on, and in each we compare what the model said with what happened. Here is a **simulated** model that is calibrated by construction: chance decides each label, with exactly the probability that the model gave.

# %%
honest = simulate_yes_no(300)
which_bin = pd.cut(honest.p, np.linspace(0, 1, 11)).rename("bin")
# For each bin that has rows: count them, and average their p and their label.
bins = honest.groupby(which_bin, observed=True).agg(
    questions=("p", "size"), mean_p=("p", "mean"), share_yes=("label", "mean")
)
bins.round(2)

# %% [markdown]
# Plot the last column against the one before it, and you have a **reliability diagram**, or *calibration curve*.

# %% tags=["drawing"] alt="On the left, 300 dots are stacked in ten bins by P(yes), blue for a true yes and orange for a true no. On the right, each bin's share of blue is one point of a reliability diagram, near the diagonal."
fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.8))
stacked = honest.assign(bin=which_bin.cat.codes).sort_values("label", ascending=False)
place = stacked.groupby("bin").cumcount()  # three dots to a row, from the bottom up
x, height = (stacked.bin + 0.25 * (1 + place % 3)) / 10, 3 * (place // 3) + 1.5
for label, name, marker in ((1, "yes", "o"), (0, "no", "s")):
    own = stacked.label == label
    left.plot(x[own], height[own], marker, color=COLORS[name], markersize=7, label=f"truly {name}")
left.set_xticks(np.linspace(0, 1, 11))
left.grid(axis="x")
left.legend(loc="upper center", frameon=True, framealpha=1)
left.set(title="1. Each question falls into a bin", xlabel="Predicted P(yes)", ylabel="Questions")
left.set(xlim=(0, 1), ylim=(0, None))
title = "2. Each bin's share of yeses is one point"
plot_reliability(honest.label, honest.p, title=title, color=COLORS["yes"], ax=right)
fig.suptitle("Simulated: a calibrated model stays near the diagonal")
plt.show()

# %% tags=["claims"]
from calib_helpers import reliability_curve

curve = reliability_curve(honest.label, honest.p, n_bins=10)
assert np.flatnonzero((curve.mean_prob < curve.low) | (curve.mean_prob > curve.high)).tolist() == [
    5
]

# %% [markdown]
# The dashed diagonal is perfect calibration, and the bars along the bottom, marked "cases", count the questions. The upright line through each point is its 95% interval, which is longer where the bin is emptier. Each has a one-in-twenty chance of missing the diagonal, so a narrow miss among ten is ordinary luck, and the bin from 0.5 to 0.6 has one. Worry when the intervals of several neighbouring bins miss it on the same side, or one misses by a mile.
#
# ### Three ways to be wrong
#
# Let us give the simulated model 3,000 questions, to quieten the luck, and damage its logits in three ways.

# %% tags=["drawing"] alt="Three reliability diagrams: one flatter than the diagonal, one steeper, and one sagging below it everywhere."
faulty = {
    "Overconfident: logits × 2": simulate_yes_no(3000, stretch=2),
    "Underconfident: logits × 0.4": simulate_yes_no(3000, stretch=0.4),
    "Offset: logits + 1.5": simulate_yes_no(3000, shift=1.5),
}
fig, axes = plt.subplots(1, 3, figsize=(12, 4.3))
for ax, (fault, answers) in zip(axes, faulty.items(), strict=True):
    plot_reliability(answers.label, answers.p, title=f"{fault}\n(simulated)", ax=ax)
plt.show()

# %% [markdown]
# Learn these three shapes, because each has its own cure.
#
# - **Overconfident: flatter than the diagonal.** The model is too extreme at both ends. Its 0.95s are yes only 85% of the time, say, and its 0.05s are yes 15% of the time.
# - **Underconfident: steeper than the diagonal.** It knows more than it admits. Its 0.7s are yes 90% of the time.
# - **Offset: on one side.** Below the diagonal, it favours yes: fewer come true than it says. Above, it favours no. (Lesson 01's bow lay above, because there the model's P(yes) ran up the side.)
#
# ## One number: ECE
#
# The **expected calibration error** (ECE) is the average vertical distance from the diagonal. Take each bin's gap, ignoring its sign, and average the gaps, so that a bin counts as often as it has questions.

# %%
gaps = (bins.mean_p - bins.share_yes).abs()
print(f"by hand: {np.average(gaps, weights=bins.questions):.4f}")
print(f"package: {ece(honest.label, honest.p, n_bins=10):.4f}")

# %% [markdown]
# Labels go first, as in scikit-learn. From here on we use `ece`'s own 15 bins, as papers do. Our diagrams keep to 10, for easy reading.
#
# ### Exercise 1
#
# A model's answers fall into just two bins. What is its ECE?
#
# | Questions | Mean P(yes) | Share that were yes |
# |---|---|---|
# | 80 | 0.90 | 0.80 |
# | 20 | 0.20 | 0.50 |

# %% tags=["exercise"]
my_ece = ...

check("02.1", my_ece)

# %% tags=["solution"]
my_ece = (80 * 0.10 + 20 * 0.30) / 100

# %% tags=["slip"]
my_ece = (0.10 + 0.30) / 2

# %% [markdown]
# ## The noise floor
#
# Our calibrated model has no fault at all, and yet its ECE is not 0. Luck moves each bin off the diagonal, and since ECE ignores signs, those accidents add up instead of cancelling.
#
# So build another pile. Keep the model's probabilities, and draw new labels *from those probabilities*. In that pretend world any model is perfectly calibrated, so whatever ECE it scores there is pure luck. Do that a thousand times. The ECE that 95% of the pile stays under is the **noise floor**: a fault smaller than this is lost in the noise. The package calls it `p95`, for "95th percentile".

# %%
lucky_eces = [ece(rng.random(300) < honest.p, honest.p) for _ in range(1000)]
print(f"noise floor, by hand: {np.quantile(lucky_eces, 0.95):.3f}")
print(f"noise floor, package: {ece_noise_floor(honest.p).p95:.3f}")
print(f"this model's ECE:     {ece(honest.label, honest.p):.3f}")

# %% tags=["claims"]
assert ece(honest.label, honest.p) < ece_noise_floor(honest.p).p95
assert abs(ece_noise_floor(honest.p).p95 - np.quantile(lucky_eces, 0.95)) < 0.004


# %% [markdown]
# The model is under its floor. An ECE above the floor is evidence of a real fault. Papers call it *statistically significant*, which means hard to put down to luck, and does not mean large. The fewer the questions, the higher the floor, so **never quote an ECE without its floor.**
#
# ## Three real models
#
# We put the same {=len(dev):,} questions to two smaller models as well. Try to name each shape before you open the answer.

# %% tags=["drawing"] alt="Reliability diagrams of three real models: flan-t5-base above the diagonal, smollm2-360m flat, and smollm2-1.7b below the diagonal."
fig, axes = plt.subplots(1, 3, figsize=(12, 4.5))
for ax, model in zip(axes, MODELS, strict=True):
    p = load_yes_no(model, "dev").p
    verdict = f"ECE {ece(dev.label, p):.3f}, noise floor {ece_noise_floor(p).p95:.3f}"
    plot_reliability(dev.label, p, title=f"{model}\n{verdict}", ax=ax)
fig.suptitle("Every ECE is well above its floor, and each model fails in its own way")
plt.show()

# %% tags=["claims"]
p_of = {model: load_yes_no(model, "dev").p for model in MODELS}
assert all(ece(dev.label, q) > 2 * ece_noise_floor(q).p95 for q in p_of.values())
assert p_of["flan-t5-base"].mean() < dev.label.mean() - 0.15
assert abs(np.corrcoef(p_of["smollm2-360m"], dev.label)[0, 1]) < 0.06
assert dev.p.mean() > dev.label.mean() + 0.05

# %% [markdown]
# <details><summary>The three shapes</summary>
#
# - **flan-t5-base** lies nearly all above the diagonal, an offset toward no. Its P(yes) averages {=p_of["flan-t5-base"].mean():.2f}, when {=dev.label.mean():.0%} of the labels are yes.
# - **smollm2-360m** draws a fourth shape, a flat line. Whatever it says, about half are yes, so anything but 0.5 is overconfident.
# - **smollm2-1.7b** has an offset toward yes, which is what we ran into at the top of the lesson.
#
# </details>
#
# A flat curve means that the probabilities tell us next to nothing about the answer. We say that they have no **signal**; the field says no *discrimination*.
#
# ## A perfect ECE, for free
#
# Here is a rival to all three. It never reads the question. It knows only the **base rate**, the share of questions whose true answer is yes, and it says that number, {=dev.label.mean():.2f}, every time. So it has one bin, which sits on the diagonal, and an ECE of 0. This **constant predictor** is calibrated, and useless. ECE asks whether a model is honest, and never whether it knows anything.
#
# Two scores in common use reward both. Lower is better.
#
# - The **Brier score** is the mean of $(p - \text{label})^2$.
# - The **log loss** is the mean of $-\log(\text{the probability given to the true answer})$. It is also called *cross-entropy*.
#
# Here is what each charges for one question whose true answer is yes. Log loss is much the harder on a confident mistake.
#
# | P(yes) | 0.9 | 0.5 | 0.1 | 0.0001 |
# |---|--:|--:|--:|--:|
# | Brier | {=(0.9 - 1) ** 2:.2f} | {=(0.5 - 1) ** 2:.2f} | {=(0.1 - 1) ** 2:.2f} | {=(0.0001 - 1) ** 2:.2f} |
# | log loss | {=-np.log(0.9):.2f} | {=-np.log(0.5):.2f} | {=-np.log(0.1):.2f} | {=-np.log(0.0001):.2f} |
#
# Exaggerating does not pay. If 70 questions in 100 are yes, saying 0.7 to them all earns a Brier score of {=0.7 * 0.3**2 + 0.3 * 0.7**2:.2f}, and saying 1 earns {=0.3 * 1**2:.2f}. A score that is best, on average, for the true probability is **proper**. Both of these are.
#
# ### Exercise 2
#
# Write the log loss. `y` and `p` are NumPy arrays of labels and of P(yes). What probability did the model give to the true answer when the label is 0?


# %% tags=["exercise"]
def my_log_loss(y, p):
    return ...


check("02.2", my_log_loss)


# %% tags=["solution"]
def my_log_loss(y, p):
    given_to_truth = np.where(y == 1, p, 1 - p)
    return -np.log(given_to_truth).mean()


# %% tags=["slip"]
def my_log_loss(y, p):
    return -(y * np.log(p)).mean()


# %% [markdown]
# The package has `brier` and `log_loss`, and `scorecard` lays out every score beside accuracy, the share of answers that are right.

# %%
p_of = {model: load_yes_no(model, "dev").p for model in MODELS}
constant = np.full(len(dev), dev.label.mean())
scores = scorecard(dev.label, {**p_of, "constant": constant})
scores

# %% tags=["claims"]
assert scores.ECE.idxmin() == "constant" and scores.ECE["constant"] == 0
for proper_score in ("Brier", "log loss"):
    ranking = scores[proper_score].sort_values().index.tolist()
    assert ranking[:2] == ["smollm2-1.7b", "constant"]

# %% [markdown]
# The constant wins on ECE, but on the proper scores it loses to smollm2-1.7b. The other two do *no better than not reading the question*. Is that because they know nothing, or because they misstate what they know?
#
# ## Two parts of the Brier score
#
# To find out, mend each model's honesty and nothing else. Replace every probability by its bin's share of yeses: where it said 0.75 and half were yes, it now says 0.5. Every point moves onto the diagonal.
#
# - The amount by which that lowers the Brier score is the model's miscalibration.
# - The amount by which the mended model beats the constant measures its signal.
#
# $$\text{Brier score} = \text{the constant's score} - \text{signal} + \text{miscalibration}$$

# %%
parts = pd.DataFrame()
for model, p in p_of.items():
    by_bin = dev.label.groupby(pd.cut(p, np.linspace(0, 1, 11)), observed=True)
    mended = by_bin.transform("mean")  # each row gets its own bin's share of yeses
    parts.loc[model, "signal"] = brier(dev.label, constant) - brier(dev.label, mended)
    parts.loc[model, "miscalibration"] = brier(dev.label, p) - brier(dev.label, mended)
    parts.loc[model, "Brier"] = brier(dev.label, p)
parts.round(3)

# %% tags=["drawing"] alt="For each model, one arrow runs down from the constant's Brier score by its signal, and a second runs back up by its miscalibration. Only smollm2-1.7b ends below the constant."
start = brier(dev.label, constant)
fig, ax = plt.subplots(figsize=(8, 4.2))
ax.axhline(start, color=COLORS["constant"], linestyle="--", linewidth=1)
ax.text(2.85, start + 0.002, "the constant", color=COLORS["constant"], ha="right")
arrow = {"width": 0.05, "head_width": 0.12, "length_includes_head": True, "linewidth": 0}
for x, (signal, miscalibration, score) in enumerate(parts.to_numpy()):
    head = min(signal, 0.007)
    ax.arrow(x - 0.08, start, 0, -signal, color=COLORS["right"], head_length=head, **arrow)
    ax.arrow(
        x + 0.08,
        start - signal,
        0,
        miscalibration,
        color=COLORS["wrong"],
        head_length=0.007,
        **arrow,
    )
    ax.text(x + 0.08, score + 0.002, f"{score:.3f}", ha="left" if score < start else "center")
ax.text(-0.14, 0.22, "signal", color=COLORS["right"], ha="right")
ax.text(0.14, 0.22, "miscalibration", color=COLORS["wrong"])
ax.set_xticks(range(len(parts)), parts.index)
ax.set(xlim=(-0.5, 2.85), ylim=(0.18, 0.315), ylabel="Brier score (lower is better)")
ax.set_title("Signal takes the score down, and miscalibration takes it back up")
plt.show()

# %% tags=["claims"]
assert np.allclose(parts.Brier, brier(dev.label, constant) - parts.signal + parts.miscalibration)
assert abs(parts.signal["flan-t5-base"] - parts.signal["smollm2-1.7b"]) < 0.005
assert parts.miscalibration["flan-t5-base"] > parts.signal["flan-t5-base"]
shuffled = [rng.permutation(dev.label) for _ in range(100)]
small_bins = pd.cut(p_of["smollm2-360m"], np.linspace(0, 1, 11))
lucky_signal = [
    pd.Series(y).groupby(small_bins, observed=True).transform("mean").var(ddof=0) for y in shuffled
]
assert parts.signal["smollm2-360m"] < np.quantile(lucky_signal, 0.95)

# %% [markdown]
# A surprise: flan-t5-base has as much signal as smollm2-1.7b, and throws it all away by misstating it. Lesson 04 wins most of it back. But the {=parts.signal["smollm2-360m"]:.3f} of smollm2-360m could be luck: its noise floor, found by shuffling the labels, is {=np.quantile(lucky_signal, 0.95):.3f}. **Repairing a probability removes miscalibration. It cannot add signal.**
#
# ## Problem: the shortlist
#
# Nine vendors want to sell you a model. Each has sent a sample of its answers, on its own questions, with the true labels. (All nine are **simulated**.)

# %%
samples_sent = problem_data("02.4")
samples_sent.groupby("vendor").label.agg(questions="size", share_yes="mean").round(2)

# %% [markdown]
# The table's columns are `vendor`, `p` and `label`. Drop a vendor if its sample shows that its probabilities do not mean what they say, or if they tell you nothing about the question. **Return the letters of those that are left, as a list.** The check knows how each model was made.

# %% tags=["problem"]
my_shortlist = ...

check("02.4", my_shortlist)

# %% [markdown] tags=["hints"]
# 1. There are two tests to pass, and `for vendor, own in samples_sent.groupby("vendor")` gives you one vendor's rows at a time.
# 2. The samples differ in size, so no one limit on ECE is fair to them all. What would a perfect model score on each?
# 3. They differ in base rate too, so no one limit on the Brier score is fair either. What would the constant predictor score on each?

# %% tags=["solution"]
my_shortlist = []
for vendor, own in samples_sent.groupby("vendor"):
    shows_no_fault = ece(own.label, own.p) < ece_noise_floor(own.p).p95
    base_rate = np.full(len(own), own.label.mean())
    knows_something = brier(own.label, own.p) < brier(own.label, base_rate)
    if shows_no_fault and knows_something:
        my_shortlist.append(vendor)

# %% tags=["claims"]
by_vendor = dict(list(samples_sent.groupby("vendor")))
eces = {name: ece(rows.label, rows.p) for name, rows in by_vendor.items()}
briers = {name: brier(rows.label, rows.p) for name, rows in by_vendor.items()}
assert my_shortlist == ["B", "D", "G", "I"] and eces["B"] > 2 * eces["H"]
assert min(eces, key=eces.get) == min(briers, key=briers.get) == "C"
assert by_vendor["C"].p.nunique() == 1

# %% [markdown] tags=["reasoning"]
# Each score needs its own yardstick. B stays with an ECE of {=eces["B"]:.3f}, which luck can do on {=len(by_vendor["B"]):} questions, while H goes with {=eces["H"]:.3f}, which it cannot on {=len(by_vendor["H"]):,}. C has the best ECE *and* the best Brier score of the nine, and it never reads the question: nearly all its labels are yes, so the constant predictor scores just as well.
#
# B, D, G and I are left. That does not prove them calibrated. A sample as small as B's could hide a large fault, so before you buy, ask B for more. Luck can wrong a vendor too: a calibrated one lands above its floor one time in twenty, so the check forgives you for dropping one.

# %% tags=["alternative"]
my_shortlist = set()
for vendor, own in samples_sent.groupby("vendor"):
    card = scorecard(own.label, {"model": own.p}).loc["model"]
    gap = own.p[own.label == 1].mean() - own.p[own.label == 0].mean()
    if card["ECE"] <= card["noise floor"] and gap > 0.05:
        my_shortlist.add(vendor)

# %% tags=["slip"]
by_letter = samples_sent.groupby("vendor")
my_shortlist = [v for v, own in by_letter if ece(own.label, own.p) < 0.05 and own.p.std() > 0.01]

# %% tags=["slip"]
by_letter = samples_sent.groupby("vendor")
my_shortlist = [v for v, own in by_letter if ece(own.label, own.p) < ece_noise_floor(own.p).p95]

# %% tags=["slip"]
my_shortlist = list(samples_sent.vendor.unique())

# %% tags=["slip"]
by_letter = samples_sent.groupby("vendor")
my_shortlist = [v for v, own in by_letter if brier(own.label, own.p) < own.label.var(ddof=0) - 0.01]

# %% tags=["slip"]
by_letter = samples_sent.groupby("vendor")  # matching on average
my_shortlist = [
    v for v, own in by_letter if abs((own.p - own.label).mean()) < 0.03 and own.p.std() > 0.01
]

# %% [markdown]
# ## Summary
#
# - Calibrated means that probabilities come true as often as they say, at every level and not just on average.
# - Luck moves a figure by about one standard error. A 95% interval reaches two to each side.
# - In a reliability diagram, flatter than the diagonal is overconfident, steeper is underconfident, and nearly all on one side is an offset.
# - ECE is the average distance from the diagonal. Luck alone makes it positive, so read it beside its noise floor.
# - A constant predictor has an ECE near 0. So report a proper score too, Brier or log loss, which rewards signal as well.
#
# ## Which is true?
#
# **1.** On 100 questions, a model's ECE is 0.10 and its noise floor is 0.16.
#
# - (a) The model is miscalibrated by about ten points.
# - (b) The model has been shown to be calibrated.
# - (c) These questions are too few to tell.
#
# <details><summary>Answer</summary>
#
# **(c).** A perfect model could easily score 0.10 here, so (a) mistakes luck for a fault. But a faulty one could too, so (b) mistakes a lack of evidence for a clean bill of health.
#
# </details>
#
# **2.** On many thousands of questions, model A has ECE 0.01 and Brier 0.24. Model B has ECE 0.05 and Brier 0.10. Half the labels are yes.
#
# - (a) A's probabilities are more useful, because its ECE is lower.
# - (b) B's are more useful, although A's are closer to calibrated.
# - (c) There is a mistake, because a lower ECE means a lower Brier score.
#
# <details><summary>Answer</summary>
#
# **(b).** A barely beats the constant predictor's 0.25: it is honest about knowing almost nothing. (a) and (c) both forget that ECE does not measure knowledge.
#
# </details>
#
# ## Going further
#
# ### Try it: how many questions does it take to see a fault?
#
# This **simulated** model is mildly overconfident: its logits are stretched to 1.3 times what they should be. **How many questions do you need before its ECE stays above the noise floor?** Then set the stretch to 1, which is no fault at all, and see how bad a perfect model looks on 50 questions.


# %% tags=["drawing"] alt="A jagged reliability diagram of 100 simulated questions with long error bars. Its title compares ECE with the noise floor."
def draw_sample(ax, n, stretch):
    sample = simulate_yes_no(n, stretch=stretch)
    score, floor = ece(sample.label, sample.p), ece_noise_floor(sample.p, n_draws=300).p95
    title = f"Simulated: ECE {score:.3f}, noise floor {floor:.3f}"
    plot_reliability(sample.label, sample.p, title=title, ax=ax)


sizes = [50, 100, 500, 2000, 5000]
explore(
    draw_sample,
    n=slider(sizes, start=100, label="Questions"),
    stretch=slider([1, 1.3], start=1.3, label="Stretch"),
)

# %% tags=["claims"]
samples = {n: simulate_yes_no(n, stretch=1.3) for n in sizes}
hidden_at = [
    n for n, s in samples.items() if ece(s.label, s.p) <= ece_noise_floor(s.p, n_draws=300).p95
]
seen_from = sizes[sizes.index(max(hidden_at)) + 1]
perfect_50, faulty_5000 = simulate_yes_no(50), samples[5000]
assert ece(perfect_50.label, perfect_50.p) > ece(faulty_5000.label, faulty_5000.p)
assert ece(perfect_50.label, perfect_50.p) < ece_noise_floor(perfect_50.p).p95
assert ece(faulty_5000.label, faulty_5000.p) > ece_noise_floor(faulty_5000.p).p95

# %% [markdown]
# <details><summary>What you should find</summary>
#
# With these draws, a stretch of 1.3 stays above the floor from {=seen_from:,} questions on. The perfect model scores {=ece(perfect_50.label, perfect_50.p):.3f} on 50 questions, far *worse* than the faulty one's {=ece(faulty_5000.label, faulty_5000.p):.3f} on 5,000. Their floors, {=ece_noise_floor(perfect_50.p).p95:.3f} and {=ece_noise_floor(faulty_5000.p).p95:.3f}, give the right verdicts. So ECEs from samples of different sizes cannot be compared as they stand. ECE is a *biased* estimate: it overstates a small error, and most of all on a small sample.
#
# </details>
#
# ### The bins are a choice
#
# Our bins have equal widths, which the package calls `"uniform"`. Where probabilities bunch together, most such bins are nearly empty. `"quantile"` bins hold equal numbers of questions instead (papers say *equal-mass* or *adaptive* bins). The choice moves both the ECE and its floor, so always compute the two the same way.

# %%
for strategy in ("uniform", "quantile"):
    for n_bins in (5, 15, 100):
        options = {"n_bins": n_bins, "strategy": strategy}
        value, limit = ece(dev.label, dev.p, **options), ece_noise_floor(dev.p, **options).p95
        print(f"{n_bins:3} {strategy:8} bins: ECE {value:.3f}, noise floor {limit:.3f}")

# %% [markdown]
# More bins mean fewer questions in each, and so more luck.
#
# ### Two different things are called ECE
#
# We have compared P(yes) with how often the true answer is yes. Many papers compare the model's **confidence**, the probability that it gives to its own answer, which is the larger of $p$ and $1 - p$, with how often that answer is right. That is the **top-label ECE**, or *confidence calibration*, and `top_label` converts our two columns into those two.

# %%
from calib_helpers import top_label

was_right, confidence = top_label(dev.label, dev.p)
print(f"ECE of P(yes): {ece(dev.label, dev.p):.3f}, floor {ece_noise_floor(dev.p).p95:.3f}")
print(
    f"top-label ECE: {ece(was_right, confidence):.3f}, floor {ece_noise_floor(confidence).p95:.3f}"
)

# %% tags=["claims"]
assert ece(was_right, confidence) < min(ece(dev.label, dev.p), ece_noise_floor(confidence).p95)

# %% [markdown]
# The top-label version slips just under its floor, and would have let this model off. That is because it folds the diagram in half. A model that favours yes is too sure of its yeses and not sure enough of its noes, and once a 0.7 and a 0.3 share a bin those errors partly cancel. When you read an ECE, find out which one it is. In this course it is the ECE of P(yes) unless we say otherwise.
#
# ## Read next
#
# - Pavlovic (2025), ["Understanding Model Calibration"](https://arxiv.org/abs/2501.19047). A gentle tour, with pictures, of the several things that "calibrated" can mean, and of what ECE misses.
# - Roelofs and others (2022), ["Mitigating Bias in Calibration Error Estimation"](https://arxiv.org/abs/2012.08668). How far luck and the choice of bins move an ECE, and an estimate that they move less.
#
# ## Sources
#
# - Guo, Pleiss, Sun and Weinberger (2017), "On Calibration of Modern Neural Networks", for reliability diagrams and top-label ECE in 15 bins.
# - Brier (1950), "Verification of Forecasts Expressed in Terms of Probability".
# - Murphy (1973), "A New Vector Partition of the Probability Score", for the Brier score's parts, which papers call the *Murphy decomposition*.
# - The diagram's intervals are those of Clopper and Pearson (1934), which refine "two standard errors to each side" for small bins and for shares near 0 or 1. Like the noise floor, they treat each question as independent of the others.
#
# Next: [03 · Temperature scaling](03_temperature.ipynb)
