"""``calib course``."""

import argparse
import os
import posixpath
import re
import sysconfig
from pathlib import Path

from calib_helpers._formats.files import whole_file
from calib_helpers._jupyter import START_PAGE

PACKAGE = Path(__file__).parents[1]
# A wheel has notebooks/ and docs/ inside the package. A clone has them beside it.
COURSE = PACKAGE / "_course" if (PACKAGE / "_course").is_dir() else PACKAGE.parent
LOCAL_LINK = re.compile(rb"\]\(([\w./-]+)[#)]")


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    """Add ``course``."""
    summary = "put the lessons in a folder, and open them in JupyterLab"
    promise = "A file that is already there is never changed. Delete a lesson to get a fresh copy."
    course = commands.add_parser("course", help=summary, description=summary, epilog=promise)
    course.add_argument("folder", type=Path, help="where your work is kept; made if need be")
    course.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    lab = course.add_argument_group("passed on to JupyterLab")
    for flag in ("--no-browser", "--allow-root"):
        lab.add_argument(flag, dest="for_lab", action="append_const", const=flag, default=[])
    lab.add_argument("--port", dest="for_lab", action="append", type=_port, metavar="NUMBER")
    course.set_defaults(run=_course)


def _port(number: str) -> str:
    return f"--port={int(number)}"


def _course(arguments: argparse.Namespace) -> None:
    folder = Path(os.path.expanduser(arguments.folder)).resolve()  # Windows's shells leave ~ alone
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder, new or old, for the course.")
    files = _course_files()
    missing = [name for name in files if not os.path.lexists(folder / name)]
    for name in missing:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with whole_file(folder / name) as file:
            file.write(files[name])
    added, kept = len(missing), len(files) - len(missing)
    print(f"The course is in {folder} (files added: {added}; left as they were: {kept}).")
    if arguments.copy_only:
        print("To open it, run this again without --copy-only.")
    else:
        print("Starting JupyterLab. Leave this window open, and press Ctrl+C twice to stop.")
        _open_lab(folder, arguments.for_lab)


def _course_files() -> dict[str, bytes]:
    """Return the lessons and all that their links lead to, each by its path in a clone."""
    wanted = [f"notebooks/{path.name}" for path in COURSE.glob("notebooks/[0-9][0-9]_*.ipynb")]
    if START_PAGE not in wanted:
        raise ValueError(f"The lessons are missing from {COURSE}. Install the course again.")
    files: dict[str, bytes] = {}
    while wanted:
        name = wanted.pop()
        original = (PACKAGE.parent if name.startswith(f"{PACKAGE.name}/") else COURSE) / name
        if name not in files and not name.startswith(("..", "/")) and original.is_file():
            files[name] = original.read_bytes()
            for link in LOCAL_LINK.findall(files[name]):
                wanted.append(posixpath.normpath(f"{posixpath.dirname(name)}/{link.decode()}"))
    return files


def _open_lab(folder: Path, options: list[str]) -> None:
    from jupyterlab.labapp import LabApp  # slow to import, and no other command needs it

    # As if this environment were active: its kernel comes before the user's own, and `calib` is
    # found from a cell.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    start = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{START_PAGE}"]
    LabApp.launch_instance([*start, *options])  # type: ignore[no-untyped-call]
