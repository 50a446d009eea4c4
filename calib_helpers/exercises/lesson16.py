"""Lesson 16: the capstone."""

from typing import Any

import pandas as pd

from calib_helpers._validation import Floats
from calib_helpers.exercises.answers import Blank, Unmarkable, decisions, probabilities, show, word
from calib_helpers.exercises.capstone import (
    BRIER_ALLOWED,
    CHANGES,
    COST_ALLOWED,
    FAULTS,
    KINDS,
    Decisions,
    HandedIn,
    Solved,
    expected_briers,
    expected_costs,
    solved_case,
)
from calib_helpers.exercises.marking import Goal, Problem

ALIKE = 0.98  # the share of decisions that must agree with a shortcut for it to be named


def judge_fault(handed_in: Any) -> list[Goal]:
    solved, answer = _unwrap(handed_in)
    what, where = _are_found(answer, FAULTS, solved.case._fault)
    on_what = "Rule out a kind with no signal, and then a lean, before you fit a temperature."
    return [
        Goal("Where the fault is", where, at_least=1, advice="Draw a diagram for each kind."),
        Goal("What it is", what, at_least=1, advice=on_what),
    ]


def judge_fix(handed_in: Any) -> list[Goal]:
    solved, answer = _unwrap(handed_in)
    case, rows = solved.case, solved.case.backlog
    p = probabilities(answer, len(rows))
    scores = [expected_briers(case, q) for q in (rows.p.to_numpy(), p, solved.good_p)]
    table = _by_kind(rows, *scores)
    yours, good = table["yours"]["all"], table["good solution"]["all"]
    worst = table["you lost"].drop("all").idxmax()
    advice = f"You lost most on {worst}. Draw its diagram, after your fix."
    bar = round(good + BRIER_ALLOWED, 3)
    return [Goal("Brier score", yours, at_most=bar, advice=advice, table=table)]


def judge_change(handed_in: Any) -> list[Goal]:
    solved, answer = _unwrap(handed_in)
    what, where = _are_found(answer, CHANGES, solved.case._change)
    on_what = "Where the scores moved, does the audit's share of yeses move with them?"
    on_where = "Compare each kind's scores in `labelled` and in `later`."
    return [
        Goal("Where it changed", where, at_least=1, advice=on_where),
        Goal("What changed there", what and where, at_least=1, advice=on_what if where else ""),
    ]


def judge_decisions(handed_in: Any) -> list[Goal]:
    solved, answer = _unwrap(handed_in)
    says_yes = decisions(answer, len(solved.case.later), yes="refund") == 1
    table = cost_table(solved, says_yes)
    yours, bar = table["yours"]["all"], round(table["good solution"]["all"] * (1 + COST_ALLOWED), 3)
    advice, praise = where_it_lost(solved, says_yes), f"What was planted: {solved.case.planted}"
    return [Goal("Cost per message", yours, bar, advice=advice, praise=praise, table=table)]


def cost_table(solved: Solved, says_yes: Decisions) -> pd.DataFrame:
    """Return the cost per message, for each kind and for all."""
    policies = (solved.case.later.p.to_numpy() > 0.5, says_yes, solved.good_decisions)
    return _by_kind(solved.case.later, *(expected_costs(solved.case, each) for each in policies))


def where_it_lost(solved: Solved, says_yes: Decisions) -> str:
    """Name the dearest kind and which way it erred, and a shortcut if the decisions show one."""
    kind = cost_table(solved, says_yes)["you lost"].drop("all").idxmax()
    own = (solved.case.later.kind == kind).to_numpy()
    mine, good = says_yes[own], solved.good_decisions[own]
    lines = [
        f"You lost most on {kind}. There you say yes to {mine.mean():.0%}, "
        f"and a good solution to {good.mean():.0%}."
    ]
    agreement = pd.Series({name: (says_yes == x).mean() for name, x in solved.shortcuts.items()})
    if agreement.max() >= ALIKE:
        lines.append(f"Your decisions look like {agreement.idxmax()}.")
    elif abs(mine.mean() - good.mean()) < (mine != good).mean() / 2:
        lines.append("You also say yes to other rows than it does. Are yours in `later`'s order?")
    return " ".join(lines)


def _unwrap(handed_in: Any) -> tuple[Solved, Any]:
    if not isinstance(handed_in, HandedIn):
        raise Unmarkable("Say which case this is for: pass case.hand_in(your_answer).")
    answer = handed_in.answer
    if any(part is ... for part in (answer if isinstance(answer, tuple) else [answer])):
        raise Blank
    return solved_case(handed_in.seed), answer


def _are_found(answer: Any, allowed: tuple[str, ...], truth: tuple[str, str]) -> tuple[bool, bool]:
    parts = answer if isinstance(answer, tuple) else ()
    words = [word(part).replace("offset", "lean") for part in parts]  # the fault, or its symptom
    if len(words) != 2 or words[0] not in map(word, allowed) or words[1] not in (*KINDS, "all"):
        wanted = f"one of {show(*allowed)}, and then one of {show(*KINDS, 'all')}"
        raise Unmarkable(f"We want {wanted}. We got {show(answer)}.")
    return words[0] == word(truth[0]), words[1] == truth[1]


def _by_kind(rows: pd.DataFrame, nothing: Floats, yours: Floats, good: Floats) -> pd.DataFrame:
    losses = pd.DataFrame({"doing nothing": nothing, "yours": yours, "good solution": good})
    table = losses.groupby(rows.kind.to_numpy()).mean()
    table.loc["all"] = losses.mean()
    return table.assign(**{"you lost": table["yours"] - table["good solution"]})


EXERCISES = {
    "16.1": Problem(judge_fault),
    "16.2": Problem(judge_fix),
    "16.3": Problem(judge_change),
    "16.4": Problem(judge_decisions),
}
