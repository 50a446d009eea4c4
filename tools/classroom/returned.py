"""Find the answers among what came back, whatever a student or a mailbox called or packed them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile

from calib_helpers.readers.unpack import DAMAGED
from tools.classroom.assignment import HANDED_OUT
from tools.classroom.roster import folder_name

MOST_BYTES = 10**7  # a hundred times what the notebook writes


@dataclass(frozen=True)
class Returned:
    """A file, or a member of a zip. ``lies_with`` is the student whose folder it is in, if any."""

    path: Path
    lies_with: str | None
    modified: float
    answers: dict[str, Any]  # empty unless it is a JSON object

    @property
    def is_named_for_it(self) -> bool:
        return "handed_in" in folder_name(self.path.name) and ".json" in self.path.name.lower()

    @property
    def is_a_hand_in(self) -> bool:
        is_calibrator = self.answers.get("format") == "calib-calibrator"  # the older assignment's
        return "case" in self.answers or is_calibrator or self.is_named_for_it


def returned_files(folder: Path) -> list[Returned]:
    """Return all but the notebooks and what we wrote, from first saved to last."""
    files = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        top, *below = name.parts
        if not path.is_file() or top in ("key.csv", "feedback") or _is_clutter(name):
            continue
        lies_with = folder_name(below[0]) if top == "students" and below[1:] else None
        about = lies_with, path.stat().st_mtime
        members = [Returned(name / member, *about, answers) for member, answers in _zipped(path)]
        if hand_ins := [member for member in members if member.is_a_hand_in]:
            files += hand_ins
        else:
            with path.open("rb") as file:
                files.append(Returned(name, *about, _answers_in(file.read(MOST_BYTES))))
    # Copying a file changes its own time, so that only breaks ties.
    files.sort(key=lambda f: (str(f.answers.get("saved", "")), f.is_named_for_it, f.modified))
    return [file for file in files if file.is_a_hand_in or not _is_expected(file.path)]


def _zipped(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield what can be read of a zip. Any other file has no members."""
    try:
        with ZipFile(path) as archive:
            for member in sorted(archive.infolist(), key=lambda member: member.date_time):
                if not member.is_dir() and not _is_clutter(PurePosixPath(member.filename)):
                    with archive.open(member) as file:
                        yield member.filename.lstrip("/"), _answers_in(file.read(MOST_BYTES))
    except (*DAMAGED, OSError, RuntimeError):  # the last is a password, or a rare compression
        return


def _answers_in(content: bytes) -> dict[str, Any]:
    try:
        answers = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return answers if isinstance(answers, dict) else {}


def _is_clutter(name: Path | PurePosixPath) -> bool:
    return any(part.startswith((".", "__")) for part in name.parts)


def _is_expected(name: Path) -> bool:
    return name.name in (*HANDED_OUT, "mystery.csv") or name.suffix == ".ipynb"
