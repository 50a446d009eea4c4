"""What the formats share."""

import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

Json = dict[str, Any]


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Open a file for writing, so that it appears whole or not at all."""
    path = path.resolve()  # a link stays a link
    unfinished = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with unfinished.open("xb") as file:
            if path.exists():
                shutil.copymode(path, unfinished)
            yield file
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def check_replaceable(path: Path, opening: bytes, what: str) -> None:
    """Refuse to write over a file unless it is empty, or the pattern ``opening`` matches it."""
    if not path.parent.is_dir():
        raise ValueError(f"The folder {path.parent} does not exist.")
    start = b""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(10**6)
    if (start and not re.match(opening, start)) or (path.exists() and not path.is_file()):
        raise ValueError(f"{path} exists, and is not {what}. Choose another name, or delete it.")


def check_version(path: Path, header: Json, latest: int) -> None:
    """Refuse a file from a later release."""
    if header["version"] > latest:
        raise ValueError(
            f"{path} is in format version {header['version']}, and this release reads up to "
            f"version {latest}. Upgrade calib_helpers."
        )
