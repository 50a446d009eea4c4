"""Turn a user's file into lines of text or JSON records, within the stated limits."""

import bz2
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from bs4.dammit import UnicodeDammit

FilePath = str | PathLike[str]
Records = Iterator[tuple[int, Any]]
MOST_MB, MOST_MB_WORKBOOK = 200, 20
MOST_ROWS, MOST_COLUMNS, MOST_CELLS, MOST_DIFFERENT = 1_000_000, 2_000, 30_000_000, 10_000_000
DAMAGED = (BadZipFile, gzip.BadGzipFile, EOFError, lzma.LZMAError, zlib.error)
# Between JSON values: white space, and the framing of a saved stream of server-sent events.
_BETWEEN = re.compile(r"(?:\s+|data:|\[DONE\]|(?:event)?:[^\n]*)*")
_OPENING = re.compile(r"\{\s*\n")
_NEXT_ITEM = re.compile(r"\s*,?\s*(\])?")


@dataclass
class File:
    """A file and, unless it is a workbook or the like, its lines, or its records if it is JSON."""

    path: Path
    encoding: str = ""
    lines: IO[str] | None = None
    records: Records | None = None


def open_file(source: FilePath) -> File:
    """Return the file, unpacked and decoded. JSON is parsed as its records are taken."""
    path = Path(source)
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if unread := suffixes & {".xls", ".ods", ".numbers", ".npz", ".tar"}:
        raise ValueError(f"{unread.pop()} files are not read as tables. Save it as .xlsx or CSV.")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    check_size(path, path.stat().st_size, MOST_MB_WORKBOOK if is_workbook else MOST_MB)
    if is_workbook or path.suffix.lower() == ".parquet":
        return File(path)
    decoded = UnicodeDammit(_unpacked(path) or b"\n", user_encodings=["utf-8", "windows-1252"])
    start, encoding = (decoded.unicode_markup or "")[:999], decoded.original_encoding or "utf-8"
    is_known = encoding.startswith(("utf-8", "utf-16", "windows-1252"))
    if decoded.contains_replacement_characters or not is_known or start.count("\0") > 9:
        raise ValueError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Use UTF-8.")
    if start.startswith('{"format": "calib-') and ".gz" in suffixes:
        return File(path)  # a recording, which has a reader of its own
    # Decoded again as it is read, since whole text can take four bytes a letter.
    lines = io.TextIOWrapper(io.BytesIO(decoded.markup), encoding, newline="")
    if suffixes & {".json", ".jsonl", ".ndjson"} or re.match(r'(data:|[\s\[])*\{\s*"', start):
        lines.reconfigure(newline=None)
        return File(path, encoding, records=_json_records(path, lines))
    return File(path, encoding, lines)


def _unpacked(path: Path) -> bytes:
    openers: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
    try:
        with (openers | {".zip": _only_member}).get(path.suffix.lower(), open)(path, "rb") as file:
            data: bytes = file.read(MOST_MB * 10**6 + 1)
    except DAMAGED as error:
        raise ValueError(f"{path.name} is a damaged archive or recording.") from error
    except RuntimeError as error:  # a password, or a rare kind of compression
        raise ValueError(f"{path.name} cannot be opened as it is. Unpack it first.") from error
    check_size(path, len(data), MOST_MB, "unpacks to at least")
    return data


def _only_member(path: Path, _mode: str) -> IO[bytes]:
    with ZipFile(path) as archive:
        if len(names := archive.namelist()) != 1:
            raise ValueError(f"{path.name} holds {len(names)} files. Unpack it, and name one.")
        return archive.open(names[0])


def check_size(path: Path, n_bytes: int, most_mb: int, verb: str = "is") -> None:
    """Refuse a file past the limit."""
    if n_bytes > most_mb * 10**6:
        raise ValueError(
            f"{path.name} {verb} {n_bytes / 1e6:,.0f} MB, and the limit for such a file is "
            f"{most_mb} MB. A random sample of its rows will do as well."
        )


def check_shape(n_rows: int, n_columns: int = 1, n_different: int = 0) -> None:
    """Refuse a table past the limits, before it is built."""
    if n_rows > MOST_ROWS:
        raise ValueError(f"The limit is {MOST_ROWS:,} rows. A random sample will do as well.")
    if n_columns > MOST_COLUMNS or n_rows * n_columns > MOST_CELLS or n_different > MOST_DIFFERENT:
        raise ValueError(
            f"This table has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,} columns and "
            f"{MOST_CELLS:,} cells, {MOST_DIFFERENT:,} of them different. Look for a stray cell, "
            "or keep only the columns that matter."
        )


def _json_records(path: Path, lines: IO[str]) -> Records:
    """Yield each value with its line, or its position in an array; None for a broken line."""
    with lines:
        text, decoder = lines.read(), json.JSONDecoder()
    row, line, start, end = 0, 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            if text[start] == "[":  # an item at a time, since all together may not fit in memory
                end = start + 1
                while (gap := _NEXT_ITEM.match(text, end)) and not gap[1]:
                    row, (item, end) = row + 1, decoder.raw_decode(text, gap.end())
                    yield row, item
                end = text.index("]", end) + 1
                continue
            if path.suffix.lower() == ".json" or _OPENING.match(text, start):
                value, end = decoder.raw_decode(text, start)
            else:
                end = text.find("\n", start) + 1 or len(text)
                value = None
                with suppress(ValueError, RecursionError):
                    value = json.loads(text[start:end].rstrip().removesuffix(","))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path.name} is not valid JSON. {error}.") from None
        row = max(row + 1, line)
        yield row, value
