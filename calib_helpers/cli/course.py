"""Put the lessons in a folder, and open them in JupyterLab."""

import argparse
import hashlib
import itertools
import json
import os
import posixpath
import re
import sysconfig
from pathlib import Path
from typing import NamedTuple

from calib_helpers._formats.files import whole_file
from calib_helpers._jupyter import START_PAGE

PACKAGE = Path(__file__).parents[1]
# A wheel has notebooks/ and docs/ inside the package. A clone has them beside it.
COURSE = PACKAGE / "_course" if (PACKAGE / "_course").is_dir() else PACKAGE.parent
LESSON = "[0-9][0-9]_*.ipynb"
LOCAL_LINK = re.compile(rb"\]\(([\w./-]+)[#)]")
GIVEN = ".calib-course"  # in the learner's folder: the digests of every file that we put there
FIRST_GIVEN = Path(__file__).with_name("first_course.txt")  # the same for 0.1.0, which kept none


class Digests(NamedTuple):
    """Of a file's bytes, and of its cells' text, which opening or running it does not change."""

    whole: str
    typed: str


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.epilog = "After an update, files are refreshed, but never one that you have typed in."
    command.add_argument("folder", type=Path, help="where your work is kept; made if need be")
    command.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    lab = command.add_argument_group("passed on to JupyterLab")
    for flag in ("--no-browser", "--allow-root"):
        lab.add_argument(flag, dest="for_lab", action="append_const", const=flag, default=[])
    lab.add_argument("--port", type=int, metavar="NUMBER")


def run(arguments: argparse.Namespace) -> None:
    named = Path(os.path.expanduser(arguments.folder)).resolve()  # Windows's shells leave ~ alone
    if named.exists() and not named.is_dir():
        raise ValueError(f"{named} is a file. Name a folder, new or old, for the course.")
    # Run again from inside the course, the same command must not start a second, blank one.
    folder = next(filter(_is_a_learners, [named, *named.parents]), named)
    print(f"The course is in {folder}")
    if not _is_a_clone(folder):
        _update(folder)
    if arguments.copy_only:
        print("To open it, run this again without --copy-only.")
    else:
        print("Starting JupyterLab. Leave this window open, and press Ctrl+C twice to stop.")
        port = [] if arguments.port is None else [f"--port={arguments.port}"]
        _open_lab(folder, port + arguments.for_lab)


def _is_a_clone(folder: Path) -> bool:
    """Git keeps a clone up to date, and a students' copy must stay without its answers."""
    return (folder / PACKAGE.name / "__init__.py").is_file()


def _is_a_learners(folder: Path) -> bool:
    has_course = (folder / START_PAGE).is_file() and (folder / PACKAGE.name).is_dir()
    return (has_course or (folder / GIVEN).is_file()) and not _is_a_clone(folder)


def _update(folder: Path) -> None:
    """Add what is missing, refresh what is still as we gave it, and say what was done."""
    lessons = {f"notebooks/{p.name}": p.read_bytes() for p in COURSE.glob(f"notebooks/{LESSON}")}
    if START_PAGE not in lessons:
        raise ValueError(f"The lessons are missing from {COURSE}. Install the course again.")
    files, record = with_linked_files(lessons), folder / GIVEN
    recorded = set(record.read_text(errors="replace").split() if record.exists() else [])
    given = recorded | set(FIRST_GIVEN.read_text().split())
    latest = {digest for content in files.values() for digest in _digests(content)}
    ours, added, refreshed = given | latest, 0, 0
    for name, content in sorted(files.items()):
        path, new = folder / name, _digests(content)
        if not os.path.lexists(path):
            _write(path, content)
            added += 1
        elif (old := _digests(path.read_bytes())).typed in ours:
            if old.typed != new.typed or (old.whole in ours and old.whole != new.whole):
                _write(path, content)
                refreshed += 1
        elif new.typed not in given:
            _write(beside := _beside(path, ours), content)
            print(f"You have changed {name}, so it is kept. The new one is {beside.name}.")
    if not latest <= recorded:
        _write(record, "\n".join(sorted(recorded | latest)).encode())
    print(f"Files added: {added}. Files refreshed: {refreshed}.")


def with_linked_files(lessons: dict[str, bytes]) -> dict[str, bytes]:
    """Return the lessons and the pages that their links lead to, each by its path in a clone."""
    files, unread = dict(lessons), list(lessons)
    while unread:
        page = unread.pop()
        for link in LOCAL_LINK.findall(files[page]):
            name = posixpath.normpath(f"{posixpath.dirname(page)}/{link.decode()}")
            original = (PACKAGE.parent if name.startswith(f"{PACKAGE.name}/") else COURSE) / name
            is_page = not name.startswith(("..", "/", "notebooks/")) and original.is_file()
            if is_page and name not in files:
                files[name] = original.read_bytes()
                unread.append(name)
    return files


def _digests(content: bytes) -> Digests:
    try:
        cells = [(c["cell_type"], "".join(c["source"])) for c in json.loads(content)["cells"]]
        typed = json.dumps([cell for cell in cells if cell[1].strip()]).encode()
    except (ValueError, LookupError, TypeError):  # not a notebook
        typed = content
    return Digests(*(hashlib.sha256(part).hexdigest()[:16] for part in (content, typed)))


def _beside(path: Path, ours: set[str]) -> Path:
    """Return the first of x_new, x_new2... that holds no work, since they may go on in that one."""
    for number in itertools.chain([""], itertools.count(2)):
        place = path.with_stem(f"{path.stem}_new{number}")
        if not place.exists() or _digests(place.read_bytes()).typed in ours:
            break
    return place


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as file:
        file.write(content)


def _open_lab(folder: Path, options: list[str]) -> None:
    from jupyterlab.labapp import LabApp  # slow to import, and no other command needs it

    # As if this environment were active: its kernel comes before the user's own, and `calib` is
    # found from a cell.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    os.chdir(folder)  # a terminal starts where the server did
    options = [f"--ServerApp.root_dir={folder}", *options]
    LabApp.launch_instance(options)  # type: ignore[no-untyped-call]
