"""The capstone, on every pairing of a fault and a change. Its lesson's build covers case 1."""

import itertools

import jupytext
import numpy as np
import pytest

from calib_helpers import PerKindScaling, PlattScaling, cost_threshold, shift_base_rate, sigmoid
from calib_helpers._validation import caught_warnings
from calib_helpers.exercises import EXERCISES, capstone_case, check
from calib_helpers.exercises.answers import NOT_ATTEMPTED, NOT_YET, RIGHT
from calib_helpers.exercises.capstone import solved_case
from tools.lessons.build import NOTEBOOKS, tag_of

SEEDS = range(1, 21)
CELLS = jupytext.read(NOTEBOOKS / "source" / "16_capstone.py").cells


def lessons_answers(seed):
    """Run the lesson's own answers on another case. Yield each one's number, tag and feedback."""
    setup, tables = [cell.source for cell in CELLS if cell.cell_type == "code"][:2]
    names = {}
    exec(setup.replace("use_style()", ""), names)
    exec(tables.replace("SEED = 1", f"SEED = {seed}"), names)
    names |= {"costs": names["case"].costs, "check": lambda n, x: (n, EXERCISES[n].mark(x))}
    for cell in CELLS:
        if tag_of(cell) == "problem":
            check_call = cell.source.splitlines()[-1]
        elif tag_of(cell) in ("solution", "alternative"):
            with caught_warnings():
                exec(cell.source, own := dict(names))
            yield tag_of(cell), *eval(check_call, own)


def verdict(case, says_yes):
    return EXERCISES["16.4"].mark(case.hand_in(says_yes))


def fixed(fitted_on, rows):
    with caught_warnings():
        fix = PerKindScaling(PlattScaling()).fit(fitted_on.p, fitted_on.label, kind=fitted_on.kind)
    return fix.predict(rows.p, kind=rows.kind)


@pytest.mark.parametrize("seed", SEEDS)
def test_two_sound_solutions_pass_each_step_and_three_tempting_ones_fail(seed):
    marked = list(lessons_answers(seed))
    assert len(marked) == 8 and [x for x in marked if not x[2].startswith(RIGHT)] == []

    case = capstone_case(seed)
    later, threshold = case.later, cost_threshold(**case.costs)
    tempting = {
        "uncalibrated": later.p > threshold,
        "as if nothing had changed": fixed(case.labelled, later) > threshold,
        "a good solution to": fixed(case.audit, later) > 0.5,
    }
    for words, says_yes in tempting.items():
        feedback = verdict(case, says_yes)
        assert feedback.startswith(NOT_YET) and "You lost most on" in feedback
        assert "planted" not in feedback and words in feedback


@pytest.mark.parametrize("seed", range(1, 5))
def test_the_remedy_for_the_true_rumour_passes_and_the_other_fails(seed):
    case = capstone_case(seed)
    (what, where), labelled, later = case._change, case.labelled, case.later
    old, new, audit = (
        rows[(rows.kind == where) | (where == "all")] for rows in (labelled, later, case.audit)
    )
    is_hit, stale = later.index.isin(new.index), fixed(labelled, later)
    slid_back = later.assign(p=sigmoid(later.z - new.z.mean() + old.z.mean()))
    remedies = {
        "scores": fixed(labelled, slid_back),
        "yeses": shift_base_rate(stale, old=old.label.mean(), new=audit.label.mean()),
    }
    for rumour, p in remedies.items():
        feedback = verdict(case, np.where(is_hit, p, stale) > cost_threshold(**case.costs))
        assert feedback.startswith(RIGHT if rumour == what else NOT_YET)
        assert (case.planted in feedback) == (rumour == what)


def test_the_next_seed_has_another_fault_and_another_change():
    cases = [capstone_case(seed) for seed in SEEDS]
    sorts = [[(what, where == "all") for what, where in (c._fault, c._change)] for c in cases]
    assert len(set(map(tuple, sorts))) == 20
    for (fault, change), (next_fault, next_change) in itertools.pairwise(sorts):
        assert fault[0] != next_fault[0] and change[0] != next_change[0]


def test_a_case_hides_its_labels_and_is_the_learners_to_spoil():
    case = capstone_case(1)
    assert list(case.later) == list(case.backlog) == ["kind", "p", "z"]
    case.later["p"], case.costs["false_no"] = 0, 0
    assert capstone_case(1).later.p.all() and capstone_case(1).costs["false_no"]


@pytest.mark.parametrize("seed", [-1, 1.5, "1", None])
def test_a_seed_that_is_no_whole_number_is_refused(seed):
    with pytest.raises(ValueError, match="whole number"):
        capstone_case(seed)


@pytest.mark.parametrize(
    "number, answer, feedback",
    [
        ("16.1", (" Lean", "RETURNS"), RIGHT),
        ("16.1", ("Offset", "returns"), RIGHT),
        ("16.1", ("No_Signal", "returns"), "What it is: no."),
        ("16.1", ("under-confident", "returns"), "What it is: no."),
        ("16.1", ("lean", ...), NOT_ATTEMPTED),
        ("16.1", ("returns", "lean"), "We want one of 'overconfident'"),
        ("16.3", ("scores",), "We want one of 'yeses'"),
        ("16.4", ([True] * 3000,), "We want 6,000 answers, and got 3,000."),
        ("16.4", ([0.3] * 6000,), "We want decisions"),
        ("16.4", ([True] * 6000,), "always saying yes"),
    ],
)
def test_feedback(number, answer, feedback):
    assert feedback in EXERCISES[number].mark(capstone_case(1).hand_in(*answer))


def test_a_change_is_not_called_found_on_a_kind_where_nothing_changed():
    case = capstone_case(1)
    assert "found" not in EXERCISES["16.3"].mark(case.hand_in("scores", "returns"))


def test_the_bill_is_shown_as_a_table(monkeypatch, capsys):
    shown, solved = [], solved_case(1)
    monkeypatch.setattr("calib_helpers.exercises.display", shown.append)
    check("16.4", solved.case.hand_in(solved.good_decisions))
    assert shown[0].loc["all", "you lost"] == 0 and "you lost" not in capsys.readouterr().out


def test_decisions_in_another_order_are_told_so():
    solved = solved_case(1)
    assert "`later`'s order" in verdict(solved.case, solved.good_decisions[::-1])
