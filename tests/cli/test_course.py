"""`calib course`, from a clone and from a wheel, with the paths and consoles of other systems."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from unittest.mock import patch

import nbformat
import pytest
from hatchling.builders.wheel import WheelBuilder

from calib_helpers._jupyter import START_PAGE
from calib_helpers.cli import main
from calib_helpers.cli.course import GIVEN
from tools.address import BADGE, with_address

ROOT = Path(__file__).parents[2]
LESSONS = {f"notebooks/{path.stem}.ipynb" for path in ROOT.glob("notebooks/source/[0-9]*.py")}
AWKWARD = "Zoe\N{COMBINING DIAERESIS}'s ξ 课程 (1) & 100%"  # macOS writes accents apart


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != GIVEN)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def copy_to(folder):
    return main(["course", str(folder), "--copy-only"])


@pytest.fixture
def course(tmp_path):
    assert copy_to(tmp_path / "new" / "course") == 0
    return tmp_path / "new" / "course"


def test_every_lesson_is_copied_byte_for_byte_and_every_link_leads_somewhere(course):
    files = contents(course)
    assert {name for name in files if name.endswith(".ipynb")} >= LESSONS
    assert "docs/glossary.md" in files
    for name, content in files.items():
        assert content == (ROOT / name).read_bytes()
        links = re.findall(r"\]\(([^)#:\s]+\.\w+)[)#]", content.decode(errors="replace"))
        assert [link for link in links if not ((course / name).parent / link).exists()] == [], name


def test_a_second_run_keeps_a_learners_work_and_restores_only_what_is_gone(course, capsys):
    (course / START_PAGE).write_bytes(b"my work,\r\nsaved on Windows")
    (course / "notebooks" / "scratch.ipynb").write_bytes(b"")
    before = contents(course)
    (course / "notebooks" / "01_logits.ipynb").unlink()
    assert copy_to(course) == 0
    assert contents(course) == before
    assert "added: 1. Files refreshed: 0." in capsys.readouterr().out


def edit(path, change):
    notebook = nbformat.read(path, 4)
    change(notebook)
    nbformat.write(notebook, path)


def type_in(path, text):
    edit(path, lambda notebook: notebook.cells.append(nbformat.v4.new_code_cell(text)))


def run_it(notebook):
    notebook.metadata.language_info.version = "3.14.1"
    notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text="another output")]
    notebook.cells.append(nbformat.v4.new_code_cell(""))  # as Shift+Enter on the last cell does


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    """An installed course that a test can update."""
    (tmp_path / "installed" / "notebooks").mkdir(parents=True)
    shutil.copytree(ROOT / "docs", tmp_path / "installed" / "docs")
    shutil.copy(ROOT / START_PAGE, tmp_path / "installed" / START_PAGE)
    monkeypatch.setattr("calib_helpers.cli.course.COURSE", tmp_path / "installed")
    return tmp_path / "installed"


@pytest.mark.parametrize("was_run", [False, True])
def test_an_update_refreshes_what_nobody_typed_in(shipped, course, was_run, capsys):
    if was_run:
        edit(course / START_PAGE, run_it)
    first, names = (shipped / START_PAGE).read_bytes(), set(contents(course))
    type_in(shipped / START_PAGE, "a correction")
    (shipped / "docs/glossary.md").write_text("corrected")
    copy_to(course)
    assert "refreshed: 2." in capsys.readouterr().out and set(contents(course)) == names
    assert "a correction" in (course / START_PAGE).read_text(encoding="utf-8")
    assert (course / "docs/glossary.md").read_text() == "corrected"

    (shipped / START_PAGE).write_bytes(first)  # the correction is taken back
    copy_to(course)
    assert (course / START_PAGE).read_bytes() == first


def test_new_outputs_reach_an_unopened_lesson_and_leave_a_learners_own(shipped, course):
    edit(shipped / START_PAGE, run_it)
    copy_to(course)
    assert (course / START_PAGE).read_bytes() == (shipped / START_PAGE).read_bytes()
    edit(course / START_PAGE, run_it)
    before = contents(course)
    copy_to(course)
    assert contents(course) == before


def test_work_is_kept_through_every_update_with_the_new_lesson_beside_it(shipped, course, capsys):
    def update(text):
        type_in(shipped / START_PAGE, text)
        copy_to(course)
        return {p.stem: nbformat.read(p, 4).cells[-1].source for p in course.rglob("*.ipynb")}

    own, new = "00_start_here", "00_start_here_new"
    type_in(course / START_PAGE, "mine")
    assert update("first") == {own: "mine", new: "first"}
    assert re.search(f"{START_PAGE}.*kept.*{new}.ipynb", capsys.readouterr().out)
    assert update("second") == {own: "mine", new: "second"}
    type_in(course / "notebooks" / f"{new}.ipynb", "mine too")
    assert update("third") == {own: "mine", new: "mine too", f"{new}2": "third"}

    (course / "notebooks" / f"{new}2.ipynb").unlink()
    before = contents(course)
    copy_to(course)
    assert contents(course) == before


def test_a_folder_from_the_release_that_kept_no_record_is_updated(shipped, tmp_path):
    shutil.unpack_archive(ROOT / "tests/released/a90165a/course.zip", course := tmp_path / "old")
    edit(course / START_PAGE, run_it)
    (course / "docs/report.md").write_text("my notes")
    type_in(shipped / START_PAGE, "[a](../docs/hosting.md) [b](../docs/report.md)")
    for name in ("docs/hosting.md", "docs/report.md"):
        (shipped / name).write_text("corrected")
    copy_to(course / "old")
    files = contents(course)
    assert files[START_PAGE] == (shipped / START_PAGE).read_bytes()
    assert files["docs/hosting.md"] == files["docs/report_new.md"] == b"corrected"
    assert files["docs/report.md"] == b"my notes"


@pytest.mark.parametrize("inside", [".", "notebooks"])
@pytest.mark.parametrize("name", ["course", "."])
def test_run_from_inside_it_finds_the_same_course(course, inside, name, monkeypatch, capsys):
    before = contents(course.parent)
    monkeypatch.chdir(course / inside)
    assert copy_to(name) == 0
    assert contents(course.parent) == before
    assert f"is in {course.resolve()}\n" in capsys.readouterr().out


def test_a_clone_or_a_students_copy_is_not_written_over(course):
    (course / "calib_helpers" / "__init__.py").touch()
    (course / "notebooks" / "01_logits.ipynb").unlink()
    before = contents(course)
    copy_to(course)
    assert contents(course) == before
    copy_to(course / "mine")
    assert (course / "mine" / START_PAGE).is_file()


def test_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"calib {version('calib-helpers')}\n"


def test_a_file_in_the_folders_place_is_refused(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert copy_to(tmp_path / "notes") == 1
    assert "is a file" in capsys.readouterr().err
    assert contents(tmp_path) == {"notes": b"mine"}


def test_a_tilde_means_home_even_if_the_shell_left_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    copy_to("~/course")
    assert (tmp_path / "home" / "course" / START_PAGE).is_file()


def test_lab_is_opened_in_the_folder_with_the_options_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch("jupyterlab.labapp.LabApp.launch_instance") as launch, patch.dict(os.environ):
        assert main(["course", str(tmp_path / AWKWARD), "--port", "9999", "--no-browser"]) == 0
    assert launch.call_args.args[0] == [
        f"--ServerApp.root_dir={(tmp_path / AWKWARD).resolve()}",
        "--port=9999",
        "--no-browser",
    ]
    assert Path.cwd().samefile(tmp_path / AWKWARD)  # where a new terminal starts


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel of a clone that has been worked in, unpacked."""
    clone, folder = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("site-packages")
    for name in ("calib_helpers", "docs", "notebooks", "tools"):
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("*.gz", "*.npz"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    for stray in ("scratch.ipynb", ".ipynb_checkpoints/01_logits-checkpoint.ipynb"):
        (clone / "notebooks" / stray).parent.mkdir(exist_ok=True)
        (clone / "notebooks" / stray).touch()
    (wheel,) = WheelBuilder(str(clone)).build(directory=str(clone), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_the_wheel_has_the_lessons_and_nothing_outside_the_package(installed):
    names = contents(installed)
    assert {n for n in names if ".ipynb" in n} == {f"calib_helpers/_course/{n}" for n in LESSONS}
    assert [name for name in names if not name.startswith("calib_helpers")] == []
    assert {f"calib_helpers/widgets/{name}" for name in ("quiz.html", "upload.js")} <= {*names}


@pytest.mark.parametrize(
    "name",
    [
        "etc/jupyter/jupyter_server_config.d/calib_helpers.json",
        "share/jupyter/labextensions/calib-helpers/package.json",
        "share/jupyter/labextensions/calib-helpers/plugin.js",
    ],
)
def test_the_wheel_puts_both_extensions_where_jupyter_looks(installed, name):
    assert [*installed.glob(f"*.data/data/{name}")]


@pytest.mark.parametrize("console", ["cp437", "cp1252"])
def test_the_wheel_gives_the_clones_course_on_a_windows_console(installed, course, console):
    command = [sys.executable, "-m", "calib_helpers.cli", "course", AWKWARD, "--copy-only"]
    settings = {"PYTHONPATH": str(installed), "PYTHONIOENCODING": console}
    said = subprocess.check_output(command, cwd=course.parent, env=os.environ | settings)
    assert "\\u03be" in said.decode(console)
    assert contents(course.parent / AWKWARD) == contents(course)


def test_installed_names_suit_windows_and_macos(installed):
    names = [name for name in contents(installed) if "__pycache__" not in name]
    assert len({name.casefold() for name in names}) == len(names)
    assert [name for name in names if not re.fullmatch(r"[\w./-]{1,110}", name, re.ASCII)] == []
    devices = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
    assert [n for n in names if any(map(devices.fullmatch, PureWindowsPath(n).parts))] == []


@pytest.mark.parametrize(
    "address", ["ada/cal.ib", "https://github.com/ada/cal.ib/", "git@github.com:ada/cal.ib.git"]
)
def test_one_step_gives_the_readme_its_badge_and_its_address(address):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert "OWNER" not in readme
    moved = with_address(with_address(readme, "old/home"), address)
    assert moved.count(BADGE) == 1 and "old/home" not in moved
    assert "(https://mybinder.org/v2/gh/ada/cal.ib/HEAD?" in moved.split("\n\n")[1]
    assert "\nuv tool install git+https://github.com/ada/cal.ib" in moved


def test_what_is_no_address_is_refused():
    with pytest.raises(ValueError, match="not OWNER/REPOSITORY"):
        with_address("# Title", "calibration")
