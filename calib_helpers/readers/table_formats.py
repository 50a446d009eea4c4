"""Find the cells in a DataFrame or a file of any format. What they mean comes later."""

import csv
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from calib_helpers._formats.files import Json
from calib_helpers._formats.recordings import recording_table
from calib_helpers._options import option
from calib_helpers.readers import unpack
from calib_helpers.readers.cells import KNOWN, Cells, frame_of, key_of, parts_of, text_of
from calib_helpers.readers.unpack import File, FilePath, Records, check_shape, open_file

TableSource = FilePath | pd.DataFrame
Rows = Iterator[tuple[int, Sequence[Any]]]  # those that are not empty, each with its number
SEPARATORS = ",;\t|"
HEADER_WITHIN = 30  # rows
PAST_HEADER = "(past the header)"


def open_cells(source: TableSource | File, names: Collection[str], sheet: str | None) -> Cells:
    """Return the cells, knowing the header by the usual names and by these."""
    known = KNOWN | {*map(key_of, names)}
    if isinstance(source, pd.DataFrame):
        check_shape(len(source))
        cells = Cells("the table", source.set_axis(_distinct(source), axis=1))
    else:
        file = source if isinstance(source, File) else open_file(source)
        cells = _from_file(file, known, sheet)
        cells.encoding = file.encoding
    if cells.frame.empty:
        raise ValueError(f"{cells.name} has no rows.")
    return cells


def _from_file(file: File, known: Collection[str], sheet: str | None) -> Cells:
    path, suffix = file.path, file.path.suffix.lower()
    if file.records is not None:
        return _from_json(path.name, file.records, known)
    if file.lines is not None:
        with file.lines:
            return _from_separated(path.name, file.lines, known)
    try:
        if suffix not in (".gz", ".parquet"):
            return _from_workbook(path, known, sheet)
        frame = recording_table(path) if suffix == ".gz" else _read_parquet(path)
    except (*unpack.DAMAGED, KeyError, NotImplementedError, SyntaxError, TypeError) as error:
        what = {".gz": "a recording", ".parquet": "Parquet"}.get(suffix, "an Excel workbook")
        raise ValueError(f"{path.name} is damaged, or is not {what}.") from error
    return Cells(path.name, frame.set_axis(range(1, len(frame) + 1)))


def _read_parquet(path: Path) -> Any:
    try:
        from pyarrow import parquet
    except ImportError:
        raise ValueError("Parquet files need pyarrow. Run: pip install pyarrow") from None
    about = parquet.read_metadata(path)
    check_shape(about.num_rows, about.num_columns)
    unpacked = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    unpack.check_size(path, unpacked, 2 * unpack.MOST_MB, "unpacks to")
    return parquet.read_table(path).to_pandas(ignore_metadata=True)


def _from_separated(name: str, lines: IO[str], known: Collection[str]) -> Cells:
    """Return the cells of a CSV, a TSV, or what R's ``write.table`` writes."""
    csv.field_size_limit(unpack.MOST_MB * 10**6)
    early = lines.read(100_000).splitlines()[:HEADER_WITHIN] or [""]
    lines.seek(0)

    def fit(separator: str, among: list[str] = early) -> tuple[tuple[int, int], str]:
        return max((_score(next(csv.reader([x], delimiter=separator)), known), x) for x in among)

    separator = max(SEPARATORS, key=lambda separator: fit(separator)[0])
    (n_known, _), header = fit(separator)
    # Any sentence splits at its spaces, so they are the last resort.
    if not n_known and separator not in early[0] and fit(" ", early[:1])[0][0]:
        separator = " "
    reader = csv.reader(
        lines,
        delimiter=separator,
        escapechar="\\" if separator == " " else None,
        skipinitialspace=separator == " " or f"{separator} " in header,  # else they are the cell's
        strict=True,
    )
    try:
        rows = _numbered(reader)
        top = dict(islice(rows, 1000))
        if (separator != "," or early[0].startswith('"')) and _lacks_corner(top):
            top[1] = ["", *top[1]]
        return _below_header(name, chain(top.items(), rows), known)
    except csv.Error as error:  # a quote left open would swallow the rows after it
        message = f"{name} has a stray or unclosed quote by line {reader.line_num}: {error}."
        raise ValueError(message) from error


def _lacks_corner(top: dict[int, Sequence[str]]) -> bool:
    """R begins each row with its name, and gives that column no title."""
    body = [*top.values()][1:]
    is_wider = all(len(row) == len(top.get(1, ())) + 1 for row in body) and 1 in top
    return is_wider and any(row[-1] for row in body) and len({row[0] for row in body}) == len(body)


def _from_workbook(path: Path, known: Collection[str], sheet: str | None) -> Cells:
    """Return the cells of the one sheet that holds a table, or of the sheet that was named."""
    import openpyxl  # slow to import

    with ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
    unpack.check_size(path, size, 2 * unpack.MOST_MB, "unpacks to")
    with (
        warnings.catch_warnings(action="ignore"),  # of styles, which we do not read
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        tops = {s.title: [*islice(_rows_of(s), HEADER_WITHIN)] for s in book.worksheets}
        titles = [title for title, top in tops.items() if top]
        fitting = [t for t in titles if any(_score(row, known)[0] for _, row in tops[t])]
        named = [title for title in titles if key_of(title) == key_of(sheet)]
        if len(chosen := (fitting or titles) if sheet is None else named) != 1:
            raise ValueError(f"{path.name} has the sheets {titles}. Give {option('sheet')}.")
        return _below_header(f"{path.name}, sheet {chosen[0]}", _rows_of(book[chosen[0]]), known)


def _rows_of(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # or one stray cell would pad every row to its own place
    return _numbered(sheet.values)


def _numbered(rows: Iterable[Sequence[Any]]) -> Rows:
    n_cells = 0
    for number, row in enumerate(rows, 1):
        if (n_cells := n_cells + len(row)) > unpack.MOST_CELLS + unpack.MOST_COLUMNS:
            raise ValueError(f"The limit is {unpack.MOST_CELLS:,} cells. Look for stray ones.")
        if any(map(text_of, row)):
            yield number, row


def _score(row: Sequence[object], known: Collection[str]) -> tuple[int, int]:
    """Return how much a row looks like a header: its known names, and then its words."""
    names = [text_of(cell) for cell in row if text_of(cell)]
    words = [name for name in names if re.search(r"[^\W\d]", name)]
    return len({key_of(name) for name in names} & set(known)), len(words)


def _below_header(name: str, rows: Rows, known: Collection[str]) -> Cells:
    top = dict(islice(rows, HEADER_WITHIN))
    at = max(top, key=lambda number: _score(top[number], known), default=0)
    if not _score(header := top.get(at, ()), known)[1]:
        raise ValueError(f"{name} needs a header row that names its columns.")
    below = [(number, row) for number, row in top.items() if number > at]
    # A last column may have no title. In a longer row, a cell there has been pushed along.
    fitting = [header, *(row for _, row in below if len(row) == len(header))]
    width = max(place for row in fitting for place, x in enumerate(row, 1) if text_of(x))
    numbers, too_long, values = list[int](), {}, list[Any]()
    pool: dict[Any, Any] = {}  # equal texts are stored once
    for number, row in chain(below, rows):
        if len(row) != width:
            if extra := " ".join(map(text_of, row[width:])).strip():
                too_long[len(numbers)] = extra
            row = [*row, *[""] * width][:width]
        numbers.append(number)
        values += map(pool.setdefault, row, row) if isinstance(row, list) else row
        check_shape(len(numbers), width, len(pool))
    grid = np.fromiter(values, np.object_, len(values)).reshape(-1, width)
    cells = Cells(name, pd.DataFrame(grid, numbers, _distinct(header[:width]), object, copy=False))
    if too_long:
        cells.frame[PAST_HEADER] = pd.Series(too_long, dtype=object)
        reason = "more cells than the header has (an unquoted decimal comma?)"
        cells.reject(cells.frame[PAST_HEADER].notna(), reason)
    if at > 1:
        cells.notes.append(f"The header is row {at}; the rows above it are not read.")
    return cells


def _distinct(header: Iterable[object]) -> list[str]:
    """Number any repeats as "name (2)". A reader that wants one of them asks which."""
    texts = pd.Series(map(text_of, header), dtype=object)
    counted = zip(texts, texts.groupby(texts).cumcount() + 1, strict=True)
    names = [f"{text} ({n})" if n > 1 else text for text, n in counted]
    if len(set(names)) < len(names):
        raise ValueError(f"Several columns have the same name: {names[:30]}.")
    return names


def _from_json(name: str, records: Records, known: Collection[str]) -> Cells:
    """Return one row for each object. Nested values stay whole until a dotted name asks."""
    first = [*islice(records, 2)]
    if len(first) == 1 and isinstance(document := first[0][1], dict):
        first = [*enumerate(_rows_within(document, known), 1)]
    rows = ((row, _with_harness_scores(name, record)) for row, record in chain(first, records))
    cells = Cells(name, frame_of(rows, known))
    cells.reject(cells.frame.isna().all(axis=1), "not a JSON object")
    if "filtered_resps" in cells.frame:
        cells.notes = ["These are lm-evaluation-harness's samples, marked as its acc marks them."]
    return cells


def _rows_within(document: Json, known: Collection[str]) -> list[Any]:
    """Return the rows of a file that is one object, as pandas and evaluation logs write them."""
    parts = list(document.values())
    named = [value for key, value in document.items() if key_of(key) in known]
    if "filtered_resps" in document or any(isinstance(value, float) for value in named):
        return [document]
    if all(isinstance(document.get(key), list) for key in ("columns", "data")):
        header = [*map(str, document["columns"])]
        return [dict(zip(header, parts_of(row).values(), strict=False)) for row in document["data"]]
    is_nested = all(isinstance(part, list | dict) for part in parts)
    if named and is_nested:  # each is a column
        by_row: dict[str, Json] = {}
        for name, column in document.items():
            for row, value in parts_of(column).items():
                by_row.setdefault(row, {})[name] = value
        return list(by_row.values())
    tables = [part for part in parts if isinstance(part, list) and dict in map(type, part[:1])]
    return max(tables, key=len, default=parts if is_nested else [document])


def _with_harness_scores(name: str, sample: Any) -> Json:
    """To a sample of lm-evaluation-harness, add each option's log-likelihood, and its mark."""
    if not (isinstance(sample, dict) and "filtered_resps" in sample):
        return sample if isinstance(sample, dict) else {}
    try:
        scores = [float(pair[0]) for pair in sample["filtered_resps"] if isinstance(pair, list)]
    except (IndexError, TypeError, ValueError):
        return sample
    if len(scores) < 2:
        raise ValueError(f"{name} is not from a multiple-choice task, so it holds no confidence.")
    if "acc" not in sample:
        raise ValueError(
            f"{name} has no acc, which marks the likeliest option right or wrong. acc_norm marks "
            "another option, and some tasks have no right one. If this task has, add acc to its "
            "metric_list, and run it again."
        )
    if "acc_mutual_info" in sample:  # the second half scores the options without the question
        scores = scores[: len(scores) // 2]
    return sample | {f"logprob_{n}": x for n, x in enumerate(scores)} | {"correct": sample["acc"]}
