"""The recording file: gzipped JSON Lines, a header and then one line per question."""

import gzip
import json
from pathlib import Path

from calib_helpers._formats.files import Json, check_version, whole_file

YES_NO, OPTIONS, TEXT = "calib-yes-no", "calib-options", "calib-text"
VERSIONS = {YES_NO: 1, OPTIONS: 1, TEXT: 1}


def write_recording(path: Path, format_name: str, header: Json, rows: list[Json]) -> None:
    """Write a finished recording; the file appears whole or not at all."""
    first = {"format": format_name, "version": VERSIONS[format_name], **header}
    lines = [first | {"n_rows": len(rows)}, *rows]
    text = "".join(json.dumps(line) + "\n" for line in lines)
    with whole_file(path) as file:
        file.write(gzip.compress(text.encode(), mtime=0))


def read_recording(path: Path) -> tuple[Json, list[Json]]:
    """Return a recording's header and rows."""
    try:
        header, *rows = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    except (gzip.BadGzipFile, EOFError, ValueError) as error:
        raise ValueError(f"{path} is not a finished recording from `calib record`.") from error
    if not isinstance(header, dict) or header.get("format") not in VERSIONS:
        raise ValueError(f"{path} is not a recording from `calib record`: it has no header.")
    check_version(path, header, VERSIONS[header["format"]])
    if header.get("n_rows", len(rows)) != len(rows):  # the first recordings did not say
        raise ValueError(f"{path} has {len(rows)} rows, and was recorded with {header['n_rows']}.")
    return header, rows
