# %% [markdown]
# # 12 · Your own model
#
# So far the models have been ours. For yours, the whole course comes down to three commands in a terminal.
#
# ```
# calib record questions.jsonl --server http://localhost:8080/v1 --model NAME --output replies.jsonl
# calib report replies.jsonl --save fix.json
# calib apply fix.json new_replies.jsonl --output calibrated.csv
# ```
#
# The first asks your model some questions whose answers you know. The second says whether its probabilities can be trusted, and saves a fix. The third uses that fix on new answers. They take a minute to type. The skill is in reading what they tell you, and in noticing when it cannot be right. So we will take each step slowly, in Python, on a small model that answers questions about customers' messages.
#
# **You will learn to**
#
# - turn a server's replies, or a spreadsheet, into probabilities and labels;
# - read a report, one question at a time;
# - save the fix, and apply it to new answers.
#
# **Time:** {time}. **Needs:** lessons [02](02_reliability.ipynb) and [04](04_platt.ipynb), for reliability diagrams, log loss and Platt scaling. You need no server, since we bring the replies. To go straight to your own file, choose *Run → Run All Cells* and scroll to "Now yours".

# %%
import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display

from calib_helpers import log_loss, paired_bootstrap
from calib_helpers.datasets import load_yes_no, sample_path, simulate_yes_no
from calib_helpers.exercises import check, problem_data
from calib_helpers.plots import plot_intervals, plot_reliability, use_style
from calib_helpers.widgets import explore, slider, upload_button

use_style()

# %% [markdown]
# ## Record: from a reply to a probability
#
# `calib record` reads a file with one question on each line. The `label` is the true answer.

# %%
dev = load_yes_no("smollm2-1.7b", "dev")
print(dev[["id", "context", "question", "label"]].iloc[0].to_json())

# %% [markdown]
# It sends each question to your server, and asks for **log-probabilities** with the reply: the log of the probability of each token that was written, and of its closest rivals. Here are the likeliest first tokens in a real reply to that question, from llama.cpp's server.

# %%
replies = sample_path("llama_server.jsonl")
first = json.loads(replies.read_text(encoding="utf-8").splitlines()[0])
rivals = first["response"]["completion_probabilities"][0]["top_logprobs"]
mass = pd.Series({rival["token"]: np.exp(rival["logprob"]) for rival in rivals})
mass.head(4).round(3).to_dict()

# %% [markdown]
# Some of the probability, or *mass*, goes to replies that begin in another way. P(yes) is the mass on every spelling of yes, over that on yes and no together.

# %%
word = mass.index.str.strip().str.lower()
by_hand = mass[word == "yes"].sum() / mass[word.isin(["yes", "no"])].sum()
print(f"P(yes) = {by_hand:.3f}")

# %% [markdown]
# `read_logprobs` does that for every reply. `calib record` keeps the labels beside the replies. These were saved without them, so we name a second file, which is matched up by id.

# %%
from calib_helpers.readers import read_logprobs

served = read_logprobs(replies, sample_path("labels.csv"), quiet=True)
served[["id", "response", "p", "label"]].head(3).round(3)

# %% tags=["claims"]
assert np.isclose(served.p.iloc[0], by_hand) and first["id"] == dev.id.iloc[0]

# %% [markdown]
# Those last two columns are all that calibration needs: `p`, the model's probability of yes, and `label`, which is 1 if the truth is yes. [The manual](../docs/servers.md) says how to start each kind of server.
#
# ## Or start from a spreadsheet
#
# Often the asking has been done already. It is Monday, and a colleague hands you 800 of the model's answers, each marked right or wrong. The answers are real, and we have dressed them as such files come: a title, semicolons and decimal commas. (They did not come through that server, so the numbers differ. "Going further" says why.)

# %%
path = sample_path("answers.csv")
print(*path.read_text(encoding="utf-8").splitlines()[:7], sep="\n")

# %% [markdown]
# There is no `p` here, and no `label`, but both are hiding in it. "Confidence" in this file means how sure the model is of *the answer that it gave*.
#
# | Answer | Confidence | Correct | So P(yes) is | and the truth is |
# |---|---|---|---|---|
# | Yes | 90% | TRUE | 0.9 | yes |
# | No | 80% | TRUE | 0.2 | no |
# | No | 60% | FALSE | 0.4 | yes |
#
# ### Exercise 1
#
# Write the fourth column, from an array of True where the model said yes, and an array of percentages.


# %% tags=["exercise"]
def my_p_yes(said_yes, percent):
    return ...


check("12.1", my_p_yes)


# %% tags=["solution"]
def my_p_yes(said_yes, percent):
    return np.where(said_yes, percent / 100, 1 - percent / 100)


# %% tags=["slip"]
def my_p_yes(said_yes, percent):
    return percent / 100


# %% [markdown]
# Take a confidence for P(yes), and every confident no becomes a confident yes. So before `read_table` works anything out, it settles on a **reading**: which column plays which part, on what scale, and with what meaning. It guesses that from the names and the values, and tells you. **Always check its three sample rows by eye.**

# %%
from calib_helpers.readers import read_table

answers = read_table(path)

# %% tags=["claims"]
assert len(answers) == 800 and answers.attrs["n_skipped"] == 3

# %% [markdown]
# Row 406 is a no at 50.2%, so P(yes) is 0.498; it was right, so the label is 0. Three rows had no usable mark, and it tells you which. It also found two optional columns that are worth having. A **kind** is a sort of question that might need its own fix. A **scenario** ties together rows that may go wrong together, such as five questions about one message.
#
# A guess can be wrong, so it is held against the rows. Suppose that your colleague had headed the confidences `p_yes`.

# %%
misnamed = answers[["Answer", "Correct"]].assign(p_yes=answers["Confidence (%)"])
try:
    read_table(misnamed)
except ValueError as error:
    print(error)

# %% tags=["claims"]
import pytest

with pytest.raises(ValueError, match=r"contradicts 'Answer'.*meaning="):
    read_table(misnamed)
middle = answers.iloc[400]
assert (middle.Answer, middle.Correct, round(middle.p, 4), middle.label) == ("No", "TRUE", 0.498, 0)

# %% [markdown]
# No model says no while it gives yes 90%, row after row. So the reader stops, and names the option that settles it. You can spell out any part of a reading.

# %%
settled = read_table(
    misnamed,
    prob="p_yes",  # the column of numbers
    scale="percent",
    meaning="confidence",  # in the model's own answer
    answer="Answer",  # what the model said
    positive="Yes",  # the word that counts as yes
    correct="Correct",  # was it right? For a column of true answers, use label= instead
    quiet=True,
)
print("the same as before:", np.allclose(settled.p, answers.p))

# %% tags=["claims"]
assert np.allclose(settled.p, answers.p) and (settled.label == answers.label).all()

# %% [markdown]
# The reader can catch only what the rows contradict. If every mark in the file were reversed, it would describe a very bad model, and nothing but your eye would know better.
#
# ## Report: three questions
#
# `diagnose` is the second command. Its report is a long page, so before we look at it whole, we will ask it three questions.

# %%
from calib_helpers.report import diagnose

report = diagnose(answers)
found = report.to_dict()

# %% [markdown]
# ### Is anything wrong?
#
# If the probabilities are honest, then of the rows given about 0.7, about 70% are really yes. The dots should lie on the diagonal.

# %% tags=["drawing"] alt="A reliability diagram of the 800 answers. Most dots lie below the diagonal."
plot_reliability(answers.label, answers.p, title="Yes comes true less often than the model says")
plt.show()

# %% [markdown]
# The average gap between the dots and the diagonal is the **ECE**. It is never 0, even for an honest model, because each dot rests on a limited number of rows. So the report also gives the **noise floor**: an ECE that an honest model would exceed only one time in twenty, with this many rows.

# %%
print(f"ECE {found['ece']:.3f}, noise floor {found['ece_noise_floor']:.3f}")

# %% tags=["claims"]
assert found["ece"] > 1.5 * found["ece_noise_floor"]
assert answers.p.mean() > answers.label.mean() + 0.1

# %% [markdown]
# Ours is well above the floor, so the gap is more than luck. Something is wrong.
#
# ### Which fix helps?
#
# The report tries four fixes.
#
# | Fix | What it can do |
# |---|---|
# | temperature | make every probability less sure, or every one more sure |
# | Platt | that, and also shift them all toward yes or toward no |
# | isotonic | bend the probabilities into any rising curve |
# | per-kind Platt | give each kind of question a Platt fit of its own |
#
# It scores them by log loss, where lower is better, and only on **held-out** rows: ones that the fit has not seen. Each line below is a 95% interval, the range that luck leaves open. A fix clearly helps if its whole line lies left of 0.

# %% tags=["drawing"] alt="Intervals for the change in log loss under each fix. The temperature's covers zero. Per-kind Platt is the furthest left."
plot_intervals(
    report.fixes.loc[["temperature", "Platt", "isotonic", "per-kind Platt"]],
    xlabel="Change in log loss on held-out rows",
    title="A fit for each kind helps most",
)
plt.show()

# %% tags=["claims"]
fixes = report.fixes
assert report.recommendation == "per_kind"
assert fixes.high["Platt"] < 0 < fixes.high["temperature"]
assert fixes.change["isotonic"] > fixes.change["Platt"] - 0.005
assert fixes.high["per-kind Platt"] < fixes.change["Platt"]

# %% [markdown]
# A temperature does nothing. The diagram told us why: this model says yes too readily, and that needs a shift. Platt has one, and helps. Isotonic's extra freedom adds nothing to that. A fit for each kind is clearly better again, so that is the recommendation.
#
# ### What can no fix do?
#
# A fix changes the numbers. It cannot tell apart two questions of one kind that the model scores alike. So the report asks, for each kind, whether the model knows anything at all. Pick one true yes and one true no at random: how often does the yes have the higher `p`? That share is the **AUROC**. At 1 the model sorts them perfectly, and at 0.5 it does no better than a coin.

# %%
report.kinds[["auroc", "auroc_low", "auroc_high"]].round(2)

# %% tags=["claims"]
assert "arithmetic': The slope is negative" in " ".join(str(report).split())
assert found["no_signal"] == ["arithmetic", "dates"]
assert report.kinds.auroc_high["arithmetic"] < 0.5 < report.kinds.auroc_high["dates"]
assert report.kinds.auroc_low["dates"] < 0.5 and (report.kinds.auroc[["fact", "tone"]] > 0.9).all()

# %% [markdown]
# The last two columns are the ends of the interval. On facts and tone the model knows a great deal. On dates it is a coin: there is **no signal**, and the best that a fix can do is to say so, with a probability near a half. To get those answers *right*, you must change the question or the model, as lesson 11 does.
#
# On arithmetic the whole interval is below 0.5: these scores point the wrong way. When you see that, first check that the labels are not reversed. Ours are not. The fix for that kind will turn the scores round, and warn you. So weak a pattern may not last, so act on none of those answers.
#
# ### The whole page
#
# Now you can read the report itself. It opens with the recommendation, and then gives its evidence. Look for our three questions in it.

# %%
report

# %% [markdown]
# It uses a few more words than we have. The **lean** is the mean P(yes) minus the share of true yeses, so a positive lean is our "yes too readily". The rest are in the [glossary](../docs/glossary.md), and you can decide without them.
#
# ### Try it: would you have noticed?
#
# Our model's faults are large. Here is a **simulated** model whose fault you choose: its logits are multiplied by a *stretch*, so 1 is honest and 2 is far too sure. The title is the report's recommendation. **With 400 labels, how large must the fault be before the report finds it? And what does "leave alone" prove?**

# %%
STRETCHES, SIZES = [1, 1.2, 1.5, 2], [100, 400, 3200]


def simulated(stretch, n_labels):
    return simulate_yes_no(3200, stretch=stretch, random_state=0)[:n_labels]


# %% tags=["drawing"] alt="A reliability diagram of a simulated model, whose title is the report's recommendation."
def draw_verdict(ax, stretch, n_labels):
    rows = simulated(stretch, n_labels)
    verdict = diagnose(rows).recommendation.replace("_", " ")
    plot_reliability(rows.label, rows.p, title=f"Simulated. The report says: {verdict}", ax=ax)


explore(
    draw_verdict,
    stretch=slider(STRETCHES, start=1.2, label="Stretch"),
    n_labels=slider(SIZES, start=400, label="Labels"),
)

# %% tags=["claims"]
verdicts = {n: [diagnose(simulated(s, n)).recommendation for s in STRETCHES] for n in SIZES}
assert verdicts[100] == ["too_few_labels"] * 3 + ["temperature"]
assert verdicts[400] == ["leave_alone"] * 2 + ["temperature"] * 2
assert verdicts[3200] == ["leave_alone"] + ["temperature"] * 3

# %% [markdown]
# <details><summary>What you should find</summary>
#
# On these rows, 400 labels find a stretch of 1.5 and miss one of 1.2, which takes thousands. With 100, only the grossest fault shows, and otherwise the report says "too few labels". Other rows would move these limits a little. So "leave alone" does not prove that a model is honest. It says that any fault is too small for this many labels to see.
#
# </details>
#
# ## Apply: save the fix, and use it
#
# `report.calibrator` is the recommended fix, refitted on all the rows. Save it with a note, because it is good for one model and one prompt only. The file is plain JSON. (We put ours in a temporary folder.)

# %%
import tempfile
from pathlib import Path

from calib_helpers.report import load_calibrator

with tempfile.TemporaryDirectory() as folder:
    saved = Path(folder, "support_bot.json")
    report.calibrator.save(saved, note="smollm2-1.7b, prompt: ... Answer Yes or No.")
    calibrator = load_calibrator(saved)

# %% [markdown]
# On Tuesday, 500 new answers arrive with no marks. A fresh guess might go another way: in a small batch, the scores 3, 8 and 20 could be percentages or logits. So the calibrator keeps Monday's reading, and we hand that to the reader.

# %%
new = read_table(sample_path("new_answers.csv"), reading=calibrator.reading, quiet=True)
new["calibrated"] = calibrator.predict(new)
new[["Question", "kind", "p", "calibrated"]].head(5).round(2)

# %% [markdown]
# Each kind has its own fit, so nearly the same `p` can go up on a fact and down on a negation. We happen to know the truth of these, so we can see whether the log loss fell as the report expected.

# %%
truth = load_yes_no("smollm2-1.7b", "test").label[:500]
expected = report.fixes.loc["as recommended"]
delivered = paired_bootstrap(truth, new.p, new.calibrated, metric=log_loss, scenario=new.scenario)
print(
    f"expected  {expected.change:+.3f} (95% interval {expected.low:+.3f} to {expected.high:+.3f})"
)
print(f"delivered {delivered}")

# %% tags=["claims"]
moves = (new.calibrated - new.p).head(2)
assert list(new.kind[:2]) == ["fact", "negation"] and moves.iloc[0] > 0 > moves.iloc[1]
assert delivered.low < expected.high < (delivered.low + delivered.high) / 2 and delivered.high < 0

# %% [markdown]
# The gain is real, and smaller than expected. It even lies outside the report's interval, which is for the average over a great many new answers. A batch of 500 has luck of its own, and the two intervals overlap.
#
# That was the third command. `calib apply` uses the saved reading unasked, and hands back your whole table with the column `calibrated` added. Give `calib report` the option `--html report.html`, and it also writes the page that you saw above, to send to your colleague.
#
# ## Problem: the moderator's log
#
# A **simulated** model reads forum posts. It gives a `verdict`, keep or remove, and a `rating` out of 10 of how sure it is. A person reviewed 1,500 of its verdicts, chosen at random, and recorded whether each was `overturned`.

# %%
reviewed, unreviewed = problem_data("12.4")
reviewed.head(4)

# %% [markdown]
# For each of the 2,000 `unreviewed` posts, give the probability that it ought to be removed. You are marked by the Brier score on their true labels. `read_table` will need this reading spelled out. Think what `overturned` says, and check the sample rows.

# %% tags=["problem"]
my_p_remove = ...

check("12.4", my_p_remove)

# %% [markdown] tags=["hints"]
# 1. Try it by hand first. The verdict is keep, the rating is 9, and it was overturned. What is the model's P(remove), and what is the truth?
# 2. The reader needs `prob=`, `scale=`, `answer=`, `positive=` (the word that counts as yes) and `correct=`. No column says that the model was *right*, so make one.
# 3. `diagnose(table).calibrator` is the fix. Read the new rows with its `.reading`, and pass them to its `.predict`.

# %% tags=["solution"]
marked = reviewed.assign(upheld=~reviewed.overturned)
table = read_table(
    marked, prob="rating", scale="out_of_10", answer="verdict", positive="remove", correct="upheld"
)
fix = diagnose(table).calibrator
my_p_remove = fix.predict(read_table(unreviewed, reading=fix.reading, quiet=True))

# %% tags=["claims"]
assert fix.method in ("platt", "isotonic") and table.p.mean() > table.label.mean() + 0.1
roles = {"prob": "rating", "scale": "out_of_10", "answer": "verdict", "positive": "remove"}
backwards = read_table(reviewed, **roles, correct="overturned", quiet=True)
assert (backwards.label != table.label).all()

# %% [markdown] tags=["reasoning"]
# The rating is a confidence in the verdict, so a keep at 9 is a P(remove) of 0.1. Read so, the model's P(remove) averages {=table.p.mean():.0%} where {=table.label.mean():.0%} of the posts deserve it. That lean needs a shift, which a temperature cannot give.
#
# There are two traps, and the reader accepts both. With `correct="overturned"` every label comes out reversed, for an accuracy of {=reviewed.overturned.mean():.0%}. With `label="overturned"` you predict whether the verdict falls, and not whether the post should go. The sample rows show either.

# %% tags=["alternative"]
deserved = (reviewed.verdict == "remove") != reviewed.overturned
shares = deserved.groupby([reviewed.verdict, reviewed.rating]).mean().rename("share")
my_p_remove = unreviewed.join(shares, on=["verdict", "rating"]).share

# %% tags=["slip"]
roles = {"prob": "rating", "scale": "out_of_10", "answer": "verdict", "positive": "remove"}
my_p_remove = read_table(unreviewed, **roles, quiet=True).p

# %% tags=["slip"]
roles = {"prob": "rating", "scale": "out_of_10", "answer": "verdict", "positive": "remove"}
fix = diagnose(read_table(reviewed, **roles, correct="overturned")).calibrator
my_p_remove = fix.predict(read_table(unreviewed, reading=fix.reading, quiet=True))

# %% tags=["slip"]
roles = {"prob": "rating", "scale": "out_of_10", "answer": "verdict", "positive": "remove"}
fix = diagnose(read_table(reviewed, **roles, meaning="confidence", label="overturned")).calibrator
my_p_remove = fix.predict(read_table(unreviewed, reading=fix.reading, quiet=True))

# %% tags=["slip"]
# The chance that the verdict stands, whichever it was.
my_p_remove = unreviewed.rating.map((~reviewed.overturned).groupby(reviewed.rating).mean())

# %% [markdown]
# ## Now yours
#
# No report can see how its rows were chosen, so check these first.
#
# - **Drawn at random from real use.** Not the complaints, the escalations, or a set balanced to half yes.
# - **New to the model**, and not the examples that you tuned the prompt on.
# - **Marked blind**, by someone who could not see the model's confidence.
# - **A few hundred rows**, with at least a few dozen of the rarer answer. A kind that is to get a fit of its own needs a few hundred too; under about a hundred, let it share the global fit.
# - **The model, prompt and settings that you will deploy.**
#
# > **On a public Binder, upload nothing confidential.** It is someone else's computer. Install the course on your own instead, where nothing leaves it.
#
# Upload your answers, as a table or as a server's replies, in a file of up to 10 MB. For a larger one, paste its path into the box. If the labels are in a file of their own, give that next. Then run the cell below the buttons.
#
# Your files outlast *Run All Cells*. **Restarting the kernel empties both buttons**, and you will need to give them again.

# %%
my_answers = upload_button("Answers")
my_labels = upload_button("Labels", goes_with=my_answers)
display(my_answers, my_labels)


# %%
def report_on(file, **options):
    if file is None:
        return print("No file yet. Give one above, and run this cell again.")
    try:
        mine = read_table(file, **options)
        if "label" in mine:
            return diagnose(mine)
        print('\nA report needs labels. Upload a table of id and label with the button "Labels".')
    except (ValueError, OSError) as error:
        print(error)


my_report = report_on(my_answers.path, labels=my_labels.path)
my_report

# %% [markdown]
# If it asks for an option, such as `prob=`, add `prob="your column"` to `report_on(...)`. To keep the result, call `my_report.save_html("report.html")` and `my_report.calibrator.save("mine.json", note="...")`.
#
# ## Summary
#
# - Record, report, apply. Ask of a report whether anything is wrong, which fix helps, and where there is no signal.
# - Check how your file was read before you believe anything computed from it, and read new files the same way.
# - Prefer the simplest fix that the evidence supports. If the report says "too few labels", label more before you fix anything.
# - Where there is no signal, no calibrator will help. Change the question.
# - A saved calibrator belongs to one model, prompt and stream of questions. When any of them changes, label again. [Lesson 14](14_a_threshold_you_can_promise.ipynb) shows how to notice.
#
# ## Which is true?
#
# **1.** The report says "leave it alone", on 250 labels.
#
# - (a) No fix passed the report's test on these 250 labels.
# - (b) The model is accurate.
# - (c) The model is calibrated.
#
# <details><summary>Answer</summary>
#
# **(a).** A small fault can hide at that size, against (c). And a model that always says 0.5 to a coin toss is perfectly calibrated, against (b): read the AUROC.
#
# </details>
#
# **2.** Your only labels are from answers that customers disputed. There are 5,000 of them.
#
# - (a) With so many, the calibrator will suit all your answers.
# - (b) The calibrator will suit disputed answers, and may harm the rest.
# - (c) Cross-validation will reveal any problem.
#
# <details><summary>Answer</summary>
#
# **(b).** More rows shrink luck, and do nothing about a skewed sample, against (a). Every pile in the cross-validation is skewed in the same way, against (c).
#
# </details>
#
# ## Going further
#
# ### How the report chooses
#
# To find held-out rows, the report uses **cross-validation**. The scenarios are dealt into five piles, or *folds*, and each pile is scored by a fit to the other four. The tempting next step is to take the fix with the lowest loss. Let us try that on twenty **simulated** models that are perfectly calibrated, where the right answer is to do nothing. Guess how many it will "fix".

# %%
trials = [diagnose(simulate_yes_no(400, random_state=seed)) for seed in range(20)]
lowest = pd.Series([trial.fixes.log_loss.iloc[:-1].idxmin() for trial in trials])
advised = pd.Series([trial.recommendation for trial in trials])
print("lowest loss:", lowest.value_counts().to_dict())
print("recommended:", advised.value_counts().to_dict())

# %% tags=["claims"]
assert (lowest != "raw").sum() >= 3 and (advised != "leave_alone").sum() <= 1

# %% [markdown] tags=["reveal"]
# The lowest loss would have "fixed" {=(lowest != "raw").sum():} healthy models out of twenty, and the report fixes {=(advised != "leave_alone").sum():}.

# %% [markdown]
# With so many fixes on trial, one is often ahead by a hair. So `diagnose` keeps the simplest fix unless another clearly beats it, as lesson 04 did, but more strictly. Each extra freedom must gain more than luck would, or be *statistically significant*. The test is set to raise a false alarm about once in 200, so a fix whose 95% interval only just clears 0 may still be refused.
#
# ### When a server does not list both answers
#
# A server lists only its top few tokens, so a very sure model may leave one answer off the list.
#
# ### Exercise 2
#
# Suppose that the list has `Yes` at 0.90 and `Maybe` at 0.02, and no spelling of no. Any number of such spellings may be hiding below the list. What is the *lowest* that P(yes) could be? (The reader reports this figure, and flags the row as a bound.)

# %% tags=["exercise"]
my_bound = ...

check("12.2", my_bound)

# %% tags=["solution"]
# The unlisted 0.08 could all be on no.
my_bound = 0.90 / (0.90 + 0.08)

# %% tags=["slip"]
my_bound = 1

# %% [markdown]
# ### Exercise 3
#
# Find the lean of `served`: its mean P(yes) minus its share of true yeses.

# %% tags=["exercise"]
my_lean = ...

check("12.3", my_lean)

# %% tags=["solution"]
my_lean = served.p.mean() - served.label.mean()

# %% tags=["slip"]
my_lean = served.p.mean()

# %% [markdown]
# ### The same model is not the same model
#
# Our llama.cpp server ran smollm2-1.7b, and we have our own recording of that model on the same questions. They ought to agree.

# %%
exact = dev.set_index("id").p[served.id].to_numpy()
moved, flipped = abs(served.p - exact).mean(), ((served.p > 0.5) != (exact > 0.5)).mean()
print(f"P(yes) moves by {moved:.2f} on average, and {flipped:.0%} of the answers change")

# %% tags=["claims"]
assert flipped > 0.1 and np.corrcoef(served.p, exact)[0, 1] > 0.7

# %% [markdown]
# Three things had changed, and none raised an error. We had *quantised* the weights, rounding them to about four bits as is usual for serving. The server left out the model's default system prompt. And converting the model lost a setting that tells it where each token stands. So fit the calibrator on what you serve.
#
# ### Other kinds of answer
#
# For a choice among several options, see [lesson 17](17_several_options.ipynb), and for one model marking another, [lesson 18](18_judges.ipynb). [The manual](../docs/servers.md#recording) covers written answers and models that reason first, and [recording with no server](../docs/recording.md).
#
# ## Read next
#
# - The OpenAI Cookbook, ["Using logprobs"](https://cookbook.openai.com/examples/using_logprobs). Working requests that return log-probabilities. It takes them at face value, and you can now check whether you should.
# - Kadavath and others (2022), ["Language Models (Mostly) Know What They Know"](https://arxiv.org/abs/2207.05221). Its P(True) is a model's belief in its own answer, and not P(yes), which is why the reader asks about a column of that name.
#
# ## Sources
#
# - [A model on a server](../docs/servers.md), [reading your own files](../docs/your-files.md) and [the report](../docs/report.md) are the reference, with the limits and the error rates.
# - The samples are our own recordings. Their [data card](../calib_helpers/datasets/data/samples.md) says how each was made.
#
# Next: [13 · Ask again](13_ask_again.ipynb)
