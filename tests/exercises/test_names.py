"""Whatever names a learner uses in an answer, the later cells give the same results."""

import symtable

import jupytext
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from calib_helpers.exercises.names import protect_the_lesson
from tools.lessons.build import ANSWERS, SOURCES, STUBS, tag_of

LESSON = """
import numpy as np
from calib_helpers import PlattScaling
from calib_helpers.datasets import simulate_yes_no
from calib_helpers.exercises import check

rows, rng, confidence = simulate_yes_no(50), np.random.default_rng(0), np.array([0.2, 0.7])
platt = PlattScaling().fit(rows.p, rows.label)
def judge():
    return platt.predict(confidence).round(4), rows.p.sum().round(4), rows.shape
"""
LATER = "print(judge(), rng.integers(1000), sum([1, 2]), np.pi, check.__name__)"
CHECK = '\ncheck("01.1", ...)\n'


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Return a function that runs a cell in a notebook's shell, and returns what it printed."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    protect_the_lesson()

    def run(code):
        shell.run_cell(code)
        return capsys.readouterr().out

    run(LESSON)
    yield run
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(
    "answer",
    [
        "confidence = 0.5",
        "platt, np = 1, 2",
        "def judge(): pass",
        "for rows in range(3): pass",
        "from math import pi as rows",
        "del platt",
        "sum = 0",
        "confidence *= 0.5",
        "rows['p'] = 0.5",
        "rows.pop('p')",
        "platt.fit(rows.p[:20], rows.label[:20])",
        "rng.random(3)",
        "check = None",
        "confidence = 0.5; 1 / 0",
    ],
)
def test_an_answer_leaves_the_later_cells_as_they_were(run, answer):
    expected = run(LATER)
    assert expected.endswith("check\n")
    run(LESSON)
    run(answer + CHECK)
    run(answer + CHECK)
    assert run(LATER) == expected


def test_an_answer_sees_its_own_change_and_is_told_that_it_does_not_last(run):
    printed = run("confidence = 0.5\nrows['q'] = 1\nprint(confidence, platt.slope_)" + CHECK)
    assert printed.startswith("0.5") and "need confidence, rows, so" in printed
    assert "Later cells" not in run("import numpy as np\nscore = np.sum(rows.p)" + CHECK)


def test_a_learners_own_names_last_from_cell_to_cell(run):
    run("my_total = 0")
    for _ in range(2):
        run("count, my_total = 1, my_total + 1" + CHECK)
        assert "Later cells" not in run("count += 1" + CHECK)
    assert run("print(count, my_total)") == "2 2\n"


def test_a_name_that_the_lesson_goes_on_to_set_is_the_lessons(run):
    run("test = 'mine'" + CHECK)
    run("test = 'theirs'")
    run("test = 'mine again'" + CHECK)
    assert run("print(test)") == "theirs\n"


def global_names(table, is_wanted):
    own = {s.get_name() for s in table.get_symbols() if s.is_global() and is_wanted(s)}
    return own.union(*(global_names(inner, is_wanted) for inner in table.get_children()))


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_no_later_cell_reads_a_name_that_only_a_stub_sets(source):
    from_stubs, from_lesson = set(), set()
    for cell in jupytext.read(source).cells:
        if cell.cell_type == "code" and tag_of(cell) not in (*ANSWERS, "claims"):
            table = symtable.symtable(cell.source, source.name, "exec")
            sets = global_names(table, lambda s: s.is_assigned() or s.is_imported())
            if tag_of(cell) in STUBS:
                from_stubs |= sets
            else:
                from_lesson |= sets
                assert not global_names(table, lambda s: True) & (from_stubs - from_lesson)
