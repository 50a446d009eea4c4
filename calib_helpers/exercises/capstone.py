"""The capstone's simulated help desk: a model with one fault, and a later batch with one change."""

import copy
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from calib_helpers import PerKindScaling, PlattScaling, cost_threshold, logit, sigmoid
from calib_helpers._validation import Floats, caught_warnings
from calib_helpers.exercises.answers import Blank, Unmarkable, decisions, probabilities, show, word
from calib_helpers.exercises.marking import Goal, problem

Decisions = NDArray[np.bool_]
COST_ALLOWED, BRIER_ALLOWED = 0.05, 0.005  # over a good solution's: a share, and a difference
KINDS = ("billing", "delivery", "returns")
FAULTS = ("overconfident", "underconfident", "lean", "no signal")
CHANGES = ("yeses", "scores")
N_LABELLED, N_BACKLOG, N_LATER, N_AUDIT = 3000, 3000, 6000, 240
EVIDENCE = 1.3  # the mean honest logit of a yes, where half the answers are yes
MOST_Z = 12  # within the clip of `logit`, so that p and z say the same
ALIKE = 0.98  # the share of decisions that must agree with a shortcut for it to be named


@dataclass(frozen=True)
class HandedIn:
    """An answer, and the case that it is for."""

    seed: int
    answer: Any


@dataclass(frozen=True, repr=False)
class Case:
    """Four tables and the costs. ``planted`` gives the game away."""

    seed: int
    labelled: pd.DataFrame
    backlog: pd.DataFrame
    later: pd.DataFrame
    audit: pd.DataFrame
    costs: dict[str, int]
    planted: str
    _fault: tuple[str, str]  # what, and on which kind or "all"
    _change: tuple[str, str]
    _honest: dict[str, Floats]  # each row's true chance of yes, by table

    def hand_in(self, *answer: Any) -> HandedIn:
        """Label an answer with this case, for ``check``."""
        return HandedIn(self.seed, answer[0] if len(answer) == 1 else answer)

    def __repr__(self) -> str:
        return f"<case {self.seed}, with labelled, backlog, later, audit and costs>"


@dataclass(frozen=True)
class Solved:
    """A case, a good solution made only from what the learner has, and the shortcuts."""

    case: Case
    good_p: Floats
    good_decisions: Decisions
    shortcuts: dict[str, Decisions]


def capstone_case(seed: int = 1) -> Case:
    """Return one of lesson 16's **simulated** cases. The next seed has another fault.

    Examples
    --------
    >>> capstone_case(7)
    <case 7, with labelled, backlog, later, audit and costs>
    """
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    return copy.deepcopy(solved_case(int(seed)).case)


@lru_cache(maxsize=20)
def solved_case(seed: int) -> Solved:
    """Draw until the case is fair, since an unlucky audit or a lucky shortcut would mislead."""
    rng = np.random.default_rng(seed)
    while not _is_fair(solved := _solve(draw_case(seed, rng))):
        pass
    return solved


def expected_costs(case: Case, says_yes: Decisions) -> Floats:
    """Return what each decision on the later batch costs, on average over its label."""
    honest = case._honest["later"]
    return np.where(
        says_yes, case.costs["false_yes"] * (1 - honest), case.costs["false_no"] * honest
    )


def expected_briers(case: Case, p: Floats) -> Floats:
    """Return each backlog row's Brier score, on average over its label."""
    honest = case._honest["backlog"]
    return honest * (1 - p) ** 2 + (1 - honest) * p**2


def draw_case(seed: int, rng: np.random.Generator) -> Case:
    """Return a case whose sort of fault and of change follow from ``seed``, and the rest by lot."""
    faulty, changed, _ = rng.permutation(KINDS).tolist()
    size, lean = rng.uniform(2.2, 2.8), rng.uniform(1.4, 2) * rng.choice([-1, 1])
    step = rng.uniform(1.6, 2.2) * rng.choice([-1, 1])
    faults = [
        ("overconfident", "all", f"is overconfident (T = {size:.1f})"),
        ("lean", faulty, f"adds {lean:+.1f} to its logits on {faulty}"),
        ("underconfident", "all", f"is underconfident (T = {1 / size:.2f})"),
        ("no signal", faulty, f"has no signal on {faulty}"),
        ("lean", "all", f"adds {lean:+.1f} to all its logits"),
    ]
    changes = [("yeses", changed), ("scores", changed), ("yeses", "all"), ("scores", "all")]
    # Five faults and four changes, so that any twenty seeds in a row give every pair.
    fault, fault_on, fault_in_words = faults[seed % len(faults)]
    what, where = changes[seed % len(changes)]
    stretch = {"overconfident": size, "underconfident": 1 / size}.get(fault, 1)

    def draw(n_rows: int, is_later: bool) -> pd.DataFrame:
        kind = rng.permutation(np.resize(KINDS, n_rows))
        moved = step * is_later * ((kind == where) | (where == "all"))
        prior = moved * (what == "yeses")
        label = rng.random(n_rows) < sigmoid(prior)
        is_faulty = (kind == fault_on) | (fault_on == "all")
        is_guess = is_faulty & (fault == "no signal")
        looks_like_yes = np.where(is_guess, rng.random(n_rows) < 0.5, label)
        # With a variance of twice its mean, this number is its own log-likelihood ratio.
        evidence = rng.normal(np.where(looks_like_yes, EVIDENCE, -EVIDENCE), np.sqrt(2 * EVIDENCE))
        z = stretch * (evidence + moved * (what == "scores"))
        z = (z + lean * is_faulty * (fault == "lean")).clip(-MOST_Z, MOST_Z)
        columns = {"kind": kind, "p": sigmoid(z), "z": z, "label": label.astype(int)}
        return pd.DataFrame(columns).assign(honest=sigmoid(evidence * ~is_guess + prior))

    labelled, backlog = draw(N_LABELLED, False), draw(N_BACKLOG, False)
    later, audit = draw(N_LATER, True), draw(N_AUDIT, True)
    prices = rng.permutation([1, int(rng.integers(3, 7))]).tolist()
    change = {
        "yeses": f"the share of yeses moved from 50% to {sigmoid(step):.0%}",
        "scores": f"the questions stayed the same, but its logits moved by {step * stretch:+.1f}",
    }[what]
    changed_in_words = "all kinds" if where == "all" else where
    return Case(
        seed=seed,
        labelled=labelled.drop(columns="honest"),
        backlog=backlog.drop(columns=["label", "honest"]),
        later=later.drop(columns=["label", "honest"]),
        audit=audit.drop(columns="honest"),
        costs=dict(zip(["false_yes", "false_no"], prices, strict=True)),
        planted=f"The model {fault_in_words}. Later, {change} on {changed_in_words}.",
        _fault=(fault, fault_on),
        _change=(what, where),
        _honest={"backlog": backlog.honest.to_numpy(), "later": later.honest.to_numpy()},
    )


def _solve(case: Case) -> Solved:
    labelled, later, audit = case.labelled, case.later, case.audit
    with caught_warnings():  # a kind with no signal may well get a negative slope
        fix = PerKindScaling(PlattScaling()).fit(labelled.p, labelled.label, kind=labelled.kind)
        pooled = PlattScaling().fit(audit.p, audit.label).predict(later.p)
    good_p, stale, on_audit = (
        fix.predict(rows.p, kind=rows.kind) for rows in (case.backlog, later, audit)
    )
    z, offsets = logit(stale), np.linspace(-4, 4, 81)
    for kind in KINDS:
        own = audit.kind == kind
        means = sigmoid(logit(on_audit[own]) + offsets[:, None]).mean(axis=1)
        z[later.kind == kind] += offsets[abs(means - audit.label[own].mean()).argmin()]
    raw, fresh, threshold = later.p.to_numpy(), sigmoid(z), cost_threshold(**case.costs)
    shortcuts = {
        "the model's own answers": raw > 0.5,
        "the right threshold on uncalibrated probabilities": raw > threshold,
        "a fix that suits the earlier rows, as if nothing had changed": stale > threshold,
        "good probabilities cut at 0.5, whatever the costs": fresh > 0.5,
        "good probabilities with the two costs swapped": fresh > 1 - threshold,
        "always saying yes": np.ones(len(raw), dtype=bool),
        "always saying no": np.zeros(len(raw), dtype=bool),
    }
    if (case._fault[1], case._change[1]) != ("all", "all"):  # or else it is a sound route
        shortcuts["one fix for all kinds, fitted on the audit"] = pooled > threshold
    return Solved(case, good_p, fresh > threshold, shortcuts)


def _is_fair(solved: Solved) -> bool:
    """The good solution is near the best possible, and each shortcut misses by twice the margin."""
    case = solved.case
    best = expected_costs(case, case._honest["later"] > cost_threshold(**case.costs)).mean()
    good = expected_costs(case, solved.good_decisions).mean()
    cheapest = min(expected_costs(case, taken).mean() for taken in solved.shortcuts.values())
    gain = expected_briers(case, case.backlog.p.to_numpy()) - expected_briers(case, solved.good_p)
    return bool(
        good < 1.02 * best
        and cheapest > (1 + 2 * COST_ALLOWED) * good
        and gain.mean() > 2 * BRIER_ALLOWED
    )


@problem("16.1")
def judge_fault(handed_in: Any) -> list[Goal]:
    solved, answer = _unwrap(handed_in)
    what, where = _are_found(answer, FAULTS, solved.case._fault)
    on_what = "Rule out a kind with no signal, and then a lean, before you fit a temperature."
    return [
        Goal("Where the fault is", where, at_least=1, advice="Draw a diagram for each kind."),
        Goal("What it is", what, at_least=1, advice=on_what),
    ]


@problem("16.2")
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


@problem("16.3")
def judge_change(handed_in: Any) -> list[Goal]:
    solved, answer = _unwrap(handed_in)
    what, where = _are_found(answer, CHANGES, solved.case._change)
    on_what = "Where the scores moved, does the audit's share of yeses move with them?"
    on_where = "Compare each kind's scores in `labelled` and in `later`."
    return [
        Goal("Where it changed", where, at_least=1, advice=on_where),
        Goal("What changed there", what and where, at_least=1, advice=on_what if where else ""),
    ]


@problem("16.4")
def judge_decisions(handed_in: Any) -> list[Goal]:
    solved, answer = _unwrap(handed_in)
    says_yes = decisions(answer, len(solved.case.later), yes="refund") == 1
    table = cost_table(solved, says_yes)
    yours, bar = table["yours"]["all"], round(table["good solution"]["all"] * (1 + COST_ALLOWED), 3)
    advice = where_it_lost(solved, says_yes, table)
    praise = f"What was planted: {solved.case.planted}"
    return [Goal("Cost per message", yours, bar, advice=advice, praise=praise, table=table)]


def cost_table(solved: Solved, says_yes: Decisions) -> pd.DataFrame:
    """Return the cost per message, for each kind and for all."""
    policies = (solved.case.later.p.to_numpy() > 0.5, says_yes, solved.good_decisions)
    return _by_kind(solved.case.later, *(expected_costs(solved.case, each) for each in policies))


def where_it_lost(solved: Solved, says_yes: Decisions, costs: pd.DataFrame) -> str:
    """Name the dearest kind and which way it erred, and a shortcut if the decisions show one."""
    kind = costs["you lost"].drop("all").idxmax()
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
