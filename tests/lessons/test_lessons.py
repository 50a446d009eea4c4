"""One run of each lesson checks its outputs, prose, solutions and sliders. The rest is its form."""

import ast
import re
from concurrent.futures import ThreadPoolExecutor

import jupytext
import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

from calib_helpers._jupyter import STILL_MARK, WIDGET_VIEW
from calib_helpers.exercises import EXERCISES
from calib_helpers.exercises.answers import NOT_ATTEMPTED
from calib_helpers.exercises.marking import Problem
from conftest import off_pin
from tests.downloads import skip_without_its_download
from tools.lessons.build import NOTEBOOKS, ROOT, SOURCES, STUBS, build, notebook_path, tag_of
from tools.lessons.names import ambiguous_names
from tools.lessons.pace import minutes, time_in_words

every_source = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
every_lesson = pytest.mark.parametrize("source", SOURCES[1:], ids=lambda source: source.stem)


CAPSTONE = "16"  # all problems: it needs no drill, quiz or slider


def committed(source):
    return nbformat.read(notebook_path(source), as_version=4)


def code_cells(source):
    return [cell for cell in committed(source).cells if cell.cell_type == "code"]


def test_every_notebook_has_a_source():
    assert sorted(NOTEBOOKS.glob("*.ipynb")) == [notebook_path(source) for source in SOURCES]


@pytest.fixture(scope="module")
def fresh_builds(request):
    """Build the selected lessons ahead of their tests, two kernels at a time."""

    def fresh(source):
        skip_without_its_download(source.name[:2])
        return build(source, mutate=True, log=lambda _: None)

    tests = [test for test in request.session.items if "fresh_builds" in test.fixturenames]
    sources = [test.callspec.params["source"] for test in tests]
    pool = ThreadPoolExecutor(2)
    yield {source: pool.submit(fresh, source) for source in sources}
    pool.shutdown(cancel_futures=True)


def printed(cell):
    """Return a cell's saved text and tables. Pixels differ from one machine to the next."""
    forms = [
        output.get("data") or {"text/plain": output.text} for output in cell.get("outputs", [])
    ]
    return [text for form in forms for kind, text in sorted(form.items()) if kind[:5] == "text/"]


@every_source
def test_a_fresh_build_passes_its_checks_and_gives_the_committed_notebook(source, fresh_builds):
    are_comparable = not off_pin()  # other versions may print the same numbers differently

    def text(notebook):
        return [(c.source, c.metadata, are_comparable and printed(c)) for c in notebook.cells]

    fresh = fresh_builds[source].result()
    assert text(committed(source)) == text(fresh), f"run: python -m tools.lessons {source.name[:2]}"


@every_source
def test_committed_outputs_are_of_a_clean_run_all(source):
    cells = code_cells(source)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert "widgets" not in committed(source).metadata
    for cell in cells:
        pictures = [output for output in cell.outputs if "image/png" in output.get("data", {})]
        assert len(pictures) == ("alt" in cell.metadata), f"one picture, one alt:\n{cell.source}"
        for output in cell.outputs:
            assert output.output_type != "error" and output.get("name") != "stderr"
            assert WIDGET_VIEW not in output.get("data", {})


def tagged(source, tag):
    return [cell for cell in jupytext.read(source).cells if tag_of(cell) == tag]


def prose(source):
    return "\n".join(c.source for c in committed(source).cells if c.cell_type == "markdown")


@every_lesson
def test_a_lesson_has_all_its_parts(source):
    assert tagged(source, "claims") and "{=" not in prose(source)
    assert "\n## Summary" in prose(source) and "\n## Sources" in prose(source)
    if not source.name.startswith(CAPSTONE):
        assert tagged(source, "exercise")
        assert "## Which is true?" in prose(source) and "## Going further" in prose(source)
        outputs = [output for cell in code_cells(source) for output in cell.outputs]
        assert any(STILL_MARK in output.get("metadata", {}) for output in outputs)


@every_lesson
def test_each_stub_is_blank_and_is_followed_by_its_answers(source):
    tags = [tag_of(cell) for cell in jupytext.read(source).cells]
    order = "".join(f"{tag} " for tag in tags if tag not in (None, "claims", "reveal", "hints"))
    drill = "exercise solution (slip )+"
    problem = "problem solution reasoning (alternative )+(slip )+"
    assert re.fullmatch(f"({drill}|{problem})+", order)
    for cell in code_cells(source):
        if tag_of(cell) in STUBS:
            assert cell.outputs[-1].text.endswith(NOT_ATTEMPTED + "\n")
            task = EXERCISES[re.search(r'^check\("(.+?)"', cell.source, re.MULTILINE)[1]]
            assert isinstance(task, Problem) == (tag_of(cell) == "problem")


@every_lesson
def test_a_lesson_has_a_problem_with_hints_and_two_different_solutions(source):
    cells = [cell for cell in jupytext.read(source).cells if tag_of(cell) != "claims"]
    starts = [at for at, cell in enumerate(cells) if tag_of(cell) == "problem"]
    assert starts
    for at in starts:
        hints, solution, _, alternative = cells[at + 1 : at + 5]
        assert tag_of(hints) == "hints" and len(re.findall(r"^\d\. ", hints.source, re.M)) >= 2
        lines = [line for line in solution.source.splitlines() if line.strip()[:1] not in "#"]
        assert 5 <= len(lines) <= 15
        assert called(solution.source) != called(alternative.source), "take another route"


@every_lesson
def test_a_drill_that_needs_more_than_two_decimals_asks_for_them(source):
    cells = committed(source).cells
    for at, cell in enumerate(cells):
        if tag_of(cell) == "exercise":
            drill = EXERCISES[re.search(r'^check\("(.+?)"', cell.source, re.MULTILINE)[1]]
            asked = "\n".join(c.source for c in cells[:at]).rpartition("# Exercise")[2]
            word = {3: "three", 4: "four"}.get(drill.digits)
            assert drill.digits <= 2 or re.search(f"({word}|{drill.digits}) decimal", asked), asked


def called(code):
    calls = [node.func for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
    return {getattr(call, "attr", None) or getattr(call, "id", None) for call in calls}


@every_lesson
def test_a_lesson_ends_with_things_to_read_next(source):
    section = prose(source).partition("## Read next\n")[2].split("\n## ")[0]
    items = re.findall(r"^- .*", section, re.MULTILINE)
    assert 2 <= len(items) <= 3 and all("](http" in item for item in items)


@every_lesson
def test_a_lesson_states_its_time_by_the_rule(source):
    assert f"**Time:** {time_in_words(source)}." in prose(source), "write **Time:** {time}."


def test_the_rule_for_minutes(tmp_path):
    def words(count):
        return "# %% [markdown]\n# " + "word " * count + "\n\n"

    core = words(1200) + "# %%\n1\n\n" * 4 + "# %%\nexplore(f)\n\n"
    core += "".join(f'# %% tags=["{tag}"]\n1\n\n' for tag in (*STUBS, *["claims", "slip"] * 5))
    further = "# %% [markdown]\n# ## Going further\n\n" + words(600)
    (tmp_path / "lesson.py").write_text(core + further)
    assert minutes(tmp_path / "lesson.py") == (10 + 4 + 3 + 3 + 10, 5)


ASKS_FOR_A_GUESS = re.compile(r"(?:^|[.?,:*] ?|\b(?:first|now|and) )(?:guess|predict)\b", re.I)


@every_lesson
def test_no_guess_has_its_answer_in_view(source):
    cells = committed(source).cells
    for asking, code, after in zip(cells, cells[1:], cells[2:], strict=False):
        is_guess = ASKS_FOR_A_GUESS.search(asking.source.split("\n\n")[-1])
        is_plain = code.cell_type == "code" and tag_of(code) not in STUBS
        is_slider = "explore(" in code.source  # its picture is where one starts, not the answer
        if asking.cell_type == "markdown" and is_guess and is_plain and not is_slider:
            assert tag_of(after) == "reveal", asking.source[-200:]
            assert not code.outputs or code.metadata.jupyter.get("outputs_hidden")


@every_source
def test_a_name_that_passes_between_cells_is_assigned_in_only_one(source):
    assert ambiguous_names([cell.source for cell in code_cells(source)]) == []


@pytest.mark.parametrize(
    "cells, ambiguous",
    [
        (["fig, ax = f()\nax.plot()", "for ax in g():\n    ax.plot()"], []),
        (["y = 1", "y = 2", "def f(y):\n    return [x + y for x in y]", "f(0)"], []),
        (["y = 1", "y = 2\ndef f():\n    return y\nf()"], []),
        (["y = 1", "y = 2", "print(y)"], ["y"]),
        (["y = 1", "y = f(\n    y\n)"], ["y"]),
        (["y = 1", "y += 1"], ["y"]),
        (["y = 1\ndef f():\n    return y", "y = 2\nf()"], ["y"]),
    ],
)
def test_only_throwaway_names_may_repeat(cells, ambiguous):
    assert ambiguous_names(cells) == ambiguous


@every_lesson
def test_a_lesson_sets_all_its_exercises(source):
    set_here = re.findall(r'^check\("(.+?)"', source.read_text(encoding="utf-8"), re.MULTILINE)
    own = [number for number in EXERCISES if number[:2] == source.name[:2]]
    assert sorted(set_here) == sorted(own)


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *NOTEBOOKS.glob("*.ipynb")]
    links = [
        (page, target)
        for page in pages
        for target in re.findall(r"\]\((?!http)([\w./-]+\.\w+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


STUB = """# %% tags=["exercise"]
from calib_helpers.exercises import check
check("01.1", ...)
"""
TOO_LENIENT = (
    STUB.replace("...", "answer").replace("check(", "answer = ...\ncheck(")
    + """
# %% tags=["solution"]
dev, test = 5 / 9, 5 / 9 + 1e-5
answer = dev
"""
)
BAD_SLIDERS = """# %%
from calib_helpers.widgets import explore, slider
explore(lambda ax, x: ax.plot([0, 1]), x=slider([0, 1], start=0, label="x"))
explore(lambda ax, y: ax.plot([0, y]), y=slider([1, 9], start=1, label="y"))
explore(lambda ax, z: (ax.plot([0, z]), ax.set_ylim(0, 2)), z=slider([1, 9], start=1, label="z"))
"""


@pytest.mark.parametrize(
    "text, message",
    [
        ('# %% tags=["claims"]\nassert 1 > 2, "a false claim"', "a false claim"),
        (STUB + '\n# %% tags=["solution"]\npass', "This solution was marked"),
        (BAD_SLIDERS, "(?s)x changes nothing.*y: the axis limits change.*z: a Line2D runs off"),
        (TOO_LENIENT, "01.1 accepts: answer = test"),
    ],
    ids=["claim", "solution", "slider", "mutant"],
)
def test_the_build_refuses_a_broken_lesson(text, message, tmp_path):
    (tmp_path / "lesson.py").write_text(text)
    with pytest.raises(CellExecutionError, match=message):
        build(tmp_path / "lesson.py", mutate=True)
