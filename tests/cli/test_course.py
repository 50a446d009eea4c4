"""`calib course`, from a clone and from a wheel, with the paths and consoles of other systems."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path, PureWindowsPath
from unittest.mock import patch

import pytest
from hatchling.builders.wheel import WheelBuilder

from calib_helpers._jupyter import START_PAGE
from calib_helpers.cli import main
from tools.address import BADGE, with_address

ROOT = Path(__file__).parents[2]
LESSONS = {f"notebooks/{path.stem}.ipynb" for path in ROOT.glob("notebooks/source/[0-9]*.py")}
AWKWARD = "Zoe\N{COMBINING DIAERESIS}'s ξ 课程 (1) & 100%"  # macOS writes accents apart


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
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
    assert "files added: 1;" in capsys.readouterr().out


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


def test_lab_is_opened_on_the_start_page_with_the_options_given(tmp_path):
    with patch("jupyterlab.labapp.LabApp.launch_instance") as launch, patch.dict(os.environ):
        assert main(["course", str(tmp_path / AWKWARD), "--port", "9999", "--no-browser"]) == 0
    assert launch.call_args.args[0] == [
        f"--ServerApp.root_dir={(tmp_path / AWKWARD).resolve()}",
        f"--LabApp.default_url=/lab/tree/{START_PAGE}",
        "--port=9999",
        "--no-browser",
    ]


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
    assert {f"calib_helpers/widgets/{name}.js" for name in ("explorer", "upload")} <= {*names}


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
    assert "--from git+https://github.com/ada/cal.ib calib course" in moved


def test_what_is_no_address_is_refused():
    with pytest.raises(ValueError, match="not OWNER/REPOSITORY"):
        with_address("# Title", "calibration")
