"""The students' copy, and the instructor's guide."""

import re
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pytest

from calib_helpers.exercises import EXERCISES
from calib_helpers.exercises.marking import Exercise
from tools.classroom import students
from tools.lessons import pace
from tools.lessons.build import ROOT, SOURCES, notebook_path, tag_of

GUIDE = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
LESSONS = [notebook_path(source) for source in SOURCES[1:]]


def text_of(path, cell_type):
    return "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == cell_type)


def classroom(*arguments):
    command = [sys.executable, "-m", "tools.classroom", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")


def test_the_students_copy_keeps_all_code_and_headings_and_no_answer(tmp_path):
    folder = tmp_path / "copy"
    assert classroom("students", folder).stdout == f"Wrote the students' copy to {folder}\n"
    for original in LESSONS:
        copy = folder / "notebooks" / original.name
        prose, headings = text_of(copy, "markdown"), re.compile(r"^##.*|^- \([abc]\).*", re.M)
        assert text_of(copy, "code") == text_of(original, "code")
        assert headings.findall(prose) == headings.findall(text_of(original, "markdown"))
        assert not re.search(r"<summary>(?!Hint|Guess first)|\*\*\([abc]\)\.\*\*", prose)
    assert not (folder / "docs" / "teaching.md").exists()
    links = [
        page.parent / target
        for page in [*folder.rglob("*.md"), *folder.rglob("*.ipynb")]
        for target in re.findall(r"\]\((?!http)([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
    ]
    assert links and [link for link in links if not link.exists()] == []
    again = classroom("students", folder)
    assert again.returncode == 1 and "exists already" in again.stderr


def do_an_exercise(cells):
    stub = next(cell for cell in cells if tag_of(cell) == "exercise")
    stub.source = stub.source.replace("...", "MINE")


def write_in_the_prose(cells):
    cells[0].source += " MINE"


def add_a_cell(cells):
    cells.insert(2, nbformat.v4.new_code_cell("MINE = 1"))


def only_run_it(cells):
    cells[1].outputs = [nbformat.v4.new_output("stream", text="MINE")]


@pytest.mark.parametrize("work", [do_an_exercise, write_in_the_prose, add_a_cell, only_run_it])
def test_the_instructors_work_stays_out_of_the_students_copy(work, tmp_path, monkeypatch):
    source, own = SOURCES[1], tmp_path / "notebooks"
    clean = notebook_path(source)
    notebook = nbformat.read(clean, 4)
    work(notebook.cells)
    notebook.metadata.widgets = {"state": "MINE"}
    own.mkdir()
    for name in (clean.name, "Untitled.ipynb", f"{clean.stem}-Copy1.ipynb"):
        nbformat.write(notebook, own / name)
    monkeypatch.setattr("tools.lessons.build.NOTEBOOKS", own)
    monkeypatch.setattr(students, "SOURCES", [source])
    if work is not do_an_exercise:  # one real build is enough
        monkeypatch.setattr(students, "build", lambda *_, **__: nbformat.read(clean, 4))

    said = students.write_copy(tmp_path / "copy")
    (copy,) = (tmp_path / "copy").rglob("*.ipynb")
    assert "MINE" not in copy.read_text(encoding="utf-8")
    assert text_of(copy, "code") == text_of(clean, "code")
    assert ("were left out" in said) == (work is not only_run_it)
    assert "MINE" in (own / clean.name).read_text(encoding="utf-8")


def test_notes_kept_among_the_docs_stay_out_of_the_students_copy(tmp_path, monkeypatch):
    docs = shutil.copytree(ROOT / "docs", tmp_path / "clone" / "docs")
    (docs / "grades.md").write_text("mine")
    monkeypatch.setattr("calib_helpers.cli.course.COURSE", docs.parent)
    monkeypatch.setattr(students, "SOURCES", SOURCES[:1])
    students.write_copy(tmp_path / "copy")
    copied = {path.name for path in (tmp_path / "copy" / "docs").iterdir()}
    assert "glossary.md" in copied and not copied & {"grades.md", "teaching.md"}


@pytest.mark.parametrize(
    "title, minutes",
    [
        ("90 minutes", 90),
        ("Three hours", 180),
        ("A day", 480),
        ("Half a day on written answers", 240),
    ],
)
def test_a_timetable_adds_up(title, minutes):
    table = GUIDE.split(f"### {title}\n")[1].split("\n#")[0]
    slots = np.array(re.findall(r"^\| (\d+):(\d\d) \| (\d+) \|", table, re.M), dtype=int)
    starts, lengths = (slots[:, 0] - slots[0, 0]) * 60 + slots[:, 1], slots[:, 2]
    assert [*starts, minutes] == [0, *np.cumsum(lengths)]
    assert "Set-up" in table and "Break" in table


SLOTS = re.findall(r'^\| [\d:]+ \| (\d+) \| (\d\d(?:, \d\d)*)(?:, up to "(.+)")? \|$', GUIDE, re.M)
ELECTIVES = dict(re.findall(r"^\| (\d\d) · [^|]+ \| (\d+) \|", GUIDE, re.M))
SLOTS += [(minutes, number, "") for number, minutes in ELECTIVES.items()]


@pytest.mark.parametrize("allowed, numbers, heading", SLOTS)
def test_a_slot_is_as_long_as_its_lessons(allowed, numbers, heading, tmp_path):
    sources = [source for source in SOURCES if source.name[:2] in numbers.split(", ")]
    needed = 0
    for source in sources:
        text = source.read_text(encoding="utf-8")
        end = text.index(f"# ## {heading}") if heading else None
        (tmp_path / source.name).write_text(text[:end], encoding="utf-8")
        needed += pace.minutes(tmp_path / source.name)[0]
    assert needed <= int(allowed)


def test_every_lesson_has_a_slot():
    taught = {
        number for _, numbers, heading in SLOTS for number in numbers.split(", ") if not heading
    }
    assert taught >= {source.name[:2] for source in SOURCES}


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_the_guides_answers_are_the_lessons(lesson):
    number = lesson.name[:2]
    section = " ".join(GUIDE.split(f"### {number} ·")[1].split("\n#")[0].split())
    letters = re.findall(r"\*\*\(([abc])\)\.\*\*", text_of(lesson, "markdown"))
    assert re.findall(r"Quiz: (.*?)\.", section) == ([", ".join(letters)] if letters else [])
    tasks = {name: task for name, task in EXERCISES.items() if name[:2] == number}
    live = sorted(tasks)
    assert sorted(re.findall(r"\((\d\d\.\d+)\)", section)) == live
    for name in live:
        if isinstance(tasks[name], Exercise) and not tasks[name].is_function:
            values = ", ".join(f"{round(x, 3):g}" for x in np.atleast_1d(tasks[name].right()))
            assert f"({name}) {values}".replace("-", "\N{MINUS SIGN}") in section
