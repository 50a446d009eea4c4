# %% [markdown]
# # 00 · Start here
#
# A language model says it is 90% sure. Is it right nine times in ten? This course, *Calibrating language-model probabilities*, teaches you to find out, to repair the number when it is wrong, and to know when no repair will help.
#
# You need Python and a little NumPy. We use pandas for tables; the few moves you need are listed below. No statistics beyond an average is assumed. The models were run beforehand and their real outputs come with the course, so you need no GPU and no API key. Only lesson 15 needs a network, for one download.
#
# ## Check your set-up
#
# Click the cell below and press **Shift+Enter**.

# %%
from calib_helpers.datasets import MODELS, load_yes_no

for model in MODELS:
    print(f"{model}: {len(load_yes_no(model, 'dev')):,} recorded answers loaded")

# %% [markdown]
# Three models should be listed. Now run this one, and drag the slider.

# %% alt="An S-shaped curve, whose steepness a slider controls."
import numpy as np

from calib_helpers import sigmoid
from calib_helpers.plots import use_style
from calib_helpers.widgets import explore, slider


def draw(ax, steepness):
    x = np.linspace(-5, 5, 200)
    ax.plot(x, sigmoid(steepness * x))
    ax.set(xlabel="A model's score", ylabel="Probability", ylim=(0, 1.02))
    ax.set_title("If this curve moves with the slider, you are ready")


use_style()
explore(draw, steepness=slider([0.25, 0.5, 1, 1.5, 2, 3, 4], start=1, label="Steepness"))

# %% [markdown]
# | If you see | Do this |
# |---|---|
# | `No module named 'calib_helpers'` | Close JupyterLab, and start it with `calib course` as before, or in a clone with `uv run jupyter lab`. |
# | A picture but no slider | Run the cell. A saved notebook keeps only the picture. |
# | `NameError` in a lesson | A cell above has not been run. Choose *Run → Run All Cells*. |
#
# **On Binder, nothing is kept.** After about ten idle minutes it shuts down, and your work goes with it. To keep a notebook, choose *File → Download* before you step away. To go on later, start Binder again and drag that file into the list on the left. To save memory, only the six lessons you used last stay running. An older one keeps its text and says *No Kernel* at the top right: click that, choose Python 3, and run its cells again.
#
# ## Just enough pandas
#
# Keep this at hand. `table` has one row for each question.
#
# | Code | Gives |
# |---|---|
# | `table.p`, or `table["p"]` | the column `p`, which behaves like a NumPy array |
# | `table.iloc[3]` | the row at position 3 |
# | `table[table.label == 1]`, or `table.query("label == 1")` | the rows where that is true |
# | `table.loc[table.p.idxmax()]` | the row with the highest `p` |
# | `table.groupby("kind").p.mean()` | the mean of `p` for each value of `kind` |
# | `table.assign(q=1 - table.p)` | a copy with one more column |
#
# ## The map
#
# | Lesson | Afterwards you can |
# |---|---|
# | **One probability** | |
# | [01 · Logits, log-odds and P(yes)](01_logits.ipynb) | turn a model's token scores into the probability of yes |
# | [02 · Is 90% really 90%?](02_reliability.ipynb) | measure whether that probability can be believed, and tell a fault from luck |
# | [03 · Temperature scaling](03_temperature.ipynb) | repair over- and underconfidence with one number |
# | [04 · Platt scaling](04_platt.ipynb) | repair a bias toward yes or no, and choose between repairs |
# | [05 · Probabilities you act on](05_decisions.ipynb) | turn probabilities and costs into decisions, even when yeses become rare |
# | **Written answers** | |
# | [06 · The confidence of a generated answer](06_generated_answers.ipynb) | give a written answer one confidence, and see how much its grader decides |
# | [07 · Which tokens matter: ξ](07_xi.ipynb) | find the routine tokens, and test what they do |
# | [08 · ξ-calibrators](08_xi_calibrators.ipynb) | build a calibrator that treats them apart |
# | [09 · Do they hold?](09_do_they_hold.ipynb) | compare many methods on real questions, without fooling yourself |
# | **The lean** | |
# | [10 · The lean](10_the_lean.ipynb) | find an error that runs one way on some kinds of question, and tell it from ignorance |
# | [11 · Fixing the lean](11_fixing_the_lean.ipynb) | fit each kind apart, and move sums and dates into code |
# | **In practice** | |
# | [12 · Your own model](12_your_own_model.ipynb) | go from a file or an API's replies to a verdict and a saved fix |
# | [13 · Ask again](13_ask_again.ipynb) | get a confidence by asking several times, and say when that is worth its cost |
# | [14 · A threshold you can promise](14_a_threshold_you_can_promise.ipynb) | guarantee how often accepted answers are right, and notice drift |
# | [15 · Large models](15_large_models.ipynb) | judge the confidence that GPT, Claude and Gemini state |
# | [16 · Capstone](16_capstone.ipynb) | do the whole job on a model that you have never met |
# | **Electives, in any order** | |
# | [17 · Several options](17_several_options.ipynb) | calibrate a choice among many, and remove a lean toward one of them |
# | [18 · Judges](18_judges.ipynb) | calibrate a model that marks answers, and estimate a true pass rate from few labels |
# | [19 · A method of your own](19_a_method_of_your_own.ipynb) | build a calibrator, find the leak in its test, and give it a clean one |
#
# The [glossary](../docs/glossary.md) has our plain words beside the ones that papers use.
#
# ## How a lesson works
#
# Each runs by itself, from top to bottom. Its core takes about three quarters of an hour, and the capstone longer. "Going further" is optional.
#
# - **A guess** comes before some cells. Make it, and only then run the cell or open the fold under it. You will remember the ones that you got wrong.
# - **An exercise** takes a line or two. Replace the `...`, run the cell, and `check` tells you how you did.
# - **A problem** gives you data and a question, and leaves the steps to you. Any sound route passes. Open its hints one at a time.
#
# Solutions are folded under each, unless your instructor is keeping them. Leaving one blank breaks nothing.
#
# ## Choose a route
#
# | You want to | Take | And then |
# |---|---|---|
# | learn it all | 01 to 16 | Take the electives, and go back to 12 with a model of your own. |
# | check a model today | 12 | Read 01 and 02 when you want to know what its report means. |
# | act on yes/no answers | 01 to 05, 10, 11, 16 | 12 and 14 put the fix into service. |
# | know when to trust a written answer | 01 to 04, 06, 13 | 07 to 09 put a research idea on trial, and 19 one of your own. |
# | sort into several classes | 01 to 04, 17 | 12 and 14 put the fix into service. |
# | have one model mark another's answers | 01 to 04, 18 | 10 says more about a lean. |
# | use a hosted model that only states its confidence | 01 to 05, 10, 12, 14, 15 | 06 and 13 give you other signals to try. |
#
# Begin with [01 · Logits, log-odds and P(yes)](01_logits.ipynb).
