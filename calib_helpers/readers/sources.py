"""Find the cells in a DataFrame or a file of any format. What they mean comes later."""

import csv
import re
import warnings
from collections import Counter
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
from calib_helpers.readers import files
from calib_helpers.readers.cells import KNOWN, Cells, key_of, text_of
from calib_helpers.readers.files import File, FilePath, Records, check_shape, open_file

TableSource = FilePath | pd.DataFrame
Rows = Iterator[tuple[int, Sequence[Any]]]  # those that are not empty, each with its number
SEPARATORS = ",;\t|"
HEADER_WITHIN = 30  # rows
PAST_HEADER = "(past the header)"
MOST_DIFFERENT, POOL = 12_000_000, 1_500_000  # cells


def open_cells(source: TableSource | File, names: Collection[str], sheet: str | None) -> Cells:
    """Return the cells, knowing the header by the usual names and by these."""
    if isinstance(source, pd.DataFrame):
        check_shape(len(source))
        frame = source.reset_index(drop=True).set_axis(_distinct(source), axis=1)
        cells = Cells("the table", frame, index=source.index)
    else:
        file = source if isinstance(source, File) else open_file(source)
        cells = _from_file(file, KNOWN | {*map(key_of, names)}, sheet)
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
    if suffix not in (".gz", ".parquet"):
        return _from_workbook(path, known, sheet)
    try:
        frame = recording_table(path) if suffix == ".gz" else _read_parquet(path)
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path.name} is a damaged recording or table.") from error
    return Cells(path.name, frame.set_axis(range(1, len(frame) + 1)))


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        from pyarrow import parquet
    except ImportError:
        raise ValueError("Parquet files need pyarrow. Run: pip install pyarrow") from None
    about = parquet.read_metadata(path)
    check_shape(about.num_rows, about.num_columns)
    unpacked = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    files.check_size(path, unpacked, 2 * files.MOST_MB, "unpacks to")
    frame: pd.DataFrame = parquet.read_table(path).to_pandas(ignore_metadata=True)
    return frame


def _from_separated(name: str, lines: IO[str], known: Collection[str]) -> Cells:
    """Return the cells of a CSV, a TSV, or what R's ``write.table`` writes."""
    csv.field_size_limit(files.MOST_MB * 10**6)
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
        cells = _below_header(name, chain(top.items(), rows), known)
    except csv.Error as error:  # a quote left open would swallow the rows after it
        message = f"{name} has a stray or unclosed quote by line {reader.line_num}: {error}."
        raise ValueError(message) from error
    if PAST_HEADER in cells.frame:
        reason = "more cells than the header has (an unquoted decimal comma?)"
        cells.reject(cells.frame[PAST_HEADER] != "", reason)
    return cells


def _lacks_corner(top: dict[int, Sequence[str]]) -> bool:
    """R begins each row with its name, and gives that column no title."""
    body = [*top.values()][1:]
    is_wider = all(len(row) == len(top.get(1, ())) + 1 for row in body) and 1 in top
    return is_wider and any(row[-1] for row in body) and len({row[0] for row in body}) == len(body)


def _from_workbook(path: Path, known: Collection[str], sheet: str | None) -> Cells:
    """Return the cells of the one sheet that holds a table, or of the sheet that was named."""
    import openpyxl  # slow to import

    try:
        with ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
        files.check_size(path, size, 2 * files.MOST_MB, "unpacks to")
        with (
            warnings.catch_warnings(action="ignore"),  # of styles, which we do not read
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            tops = {s.title: [*islice(_rows_of(s), HEADER_WITHIN)] for s in book.worksheets}
            titles = [title for title, top in tops.items() if top]
            fitting = [t for t in titles if any(_score(row, known)[0] for _, row in tops[t])]
            named = [title for title in titles if key_of(title) == key_of(sheet)]
            if len(chosen := (fitting or titles) if sheet is None else named) != 1:
                raise ValueError(
                    f"{path.name} has the sheets {titles}. Say which with {option('sheet')}."
                )
            name = f"{path.name}, sheet {chosen[0]}"
            return _below_header(name, _rows_of(book[chosen[0]]), known)
    except (*files.DAMAGED, KeyError, NotImplementedError, SyntaxError, TypeError) as error:
        raise ValueError(f"{path.name} is damaged, or is not an Excel workbook.") from error


def _rows_of(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # or one stray cell would pad every row to its own place
    return _numbered(sheet.values)


def _numbered(rows: Iterable[Sequence[Any]]) -> Rows:
    n_cells = 0
    for number, row in enumerate(rows, 1):
        if (n_cells := n_cells + len(row)) > files.MOST_CELLS + files.MOST_COLUMNS:
            raise ValueError(f"The limit is {files.MOST_CELLS:,} cells. Look for stray ones.")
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
    numbers, past, cells, n_different = [], {}, [], 0
    pool: dict[Any, Any] = {}  # equal texts are stored once
    for number, row in chain(below, rows):
        numbers.append(number)
        check_shape(len(numbers), width)
        if len(row) != width:
            if extra := " ".join(text_of(cell) for cell in row[width:]).strip():
                past[number] = extra
            row = [*row, *[""] * width][:width]
        cells += map(pool.setdefault, row, row) if isinstance(row, list) else row
        if len(pool) > POOL:
            if (n_different := n_different + len(pool)) > MOST_DIFFERENT:
                raise ValueError(
                    f"The limit is about {MOST_DIFFERENT:,} different cells. Keep only the "
                    "columns that matter."
                )
            pool.clear()
    grid = np.fromiter(cells, object, len(cells)).reshape(-1, width)
    frame = pd.DataFrame(grid, numbers, _distinct(header[:width]), dtype=object, copy=False)
    if past:
        frame[PAST_HEADER] = pd.Series(past, dtype=object).reindex(frame.index, fill_value="")
    notes = [f"The header is row {at}; the rows above it are not read."] if at > 1 else []
    return Cells(name, frame, notes=notes)


def _distinct(header: Iterable[object]) -> list[str]:
    """Number any repeats as "name (2)". A reader that wants one of them asks which."""
    seen: Counter[str] = Counter()
    names = []
    for name in map(text_of, header):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    if len(set(names)) < len(names):
        raise ValueError(f"Several columns have the same name: {names[:30]}.")
    return names


def _from_json(name: str, records: Records, known: Collection[str]) -> Cells:
    """Return one row for each object. Nested values stay whole until a dotted name asks."""
    first = [*islice(records, 2)]
    if len(first) == 1 and isinstance(document := first[0][1], dict):
        first = [*enumerate(_rows_within(document, known), 1)]
    columns: dict[str, list[Any]] = {}
    spelling: dict[str, str] = {}
    numbers, problems = [], {}
    for row, record in chain(first, records):
        fields = record if isinstance(record, dict) else {}
        if fields is not record:
            problems[row] = "not a JSON object"
        elif "filtered_resps" in fields:
            fields |= _harness_scores(name, fields)
        for key, value in fields.items():
            # Of the names that we look for, "Label" in one row is "label" in another.
            usual = spelling.setdefault(key_of(key), key) if key_of(key) in known else key
            column = columns.setdefault(key if usual in fields else usual, [])
            column += [None] * (len(numbers) - len(column))
            column.append(value)
        numbers.append(row)
        check_shape(len(numbers), len(columns))
    for column in columns.values():
        column += [None] * (len(numbers) - len(column))
    series = {key: pd.Series(columns.pop(key), numbers, dtype=object) for key in [*columns]}
    notes = ["These are lm-evaluation-harness's samples, marked as its acc marks them."]
    frame = pd.DataFrame(series, copy=False)
    return Cells(name, frame, problems, notes if "filtered_resps" in frame else [])


def _rows_within(document: Json, known: Collection[str]) -> list[Any]:
    """Return the rows of a file that is one object."""
    parts = list(document.values())
    named = [value for key, value in document.items() if key_of(key) in known]
    if "filtered_resps" in document or any(isinstance(value, float) for value in named):
        return [document]
    if all(isinstance(document.get(key), list) for key in ("columns", "data")):  # orient="split"
        header = [*map(str, document["columns"])]
        rows = [row for row in document["data"] if isinstance(row, list)]
        return [dict(zip(header, row, strict=False)) for row in rows]
    lists = [part for part in parts if isinstance(part, list)]
    if named and len(lists) == len(parts) and len({*map(len, lists)}) == 1:  # a list a column
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if tables := [part for part in lists if part and isinstance(part[0], dict)]:  # Inspect, HELM
        return max(tables, key=len)
    if not all(isinstance(part, dict) for part in parts):
        return [document]
    if not named:  # orient="index"
        return parts
    by_row: dict[str, Json] = {}  # pandas' default
    for name, column in document.items():
        for row, value in column.items():
            by_row.setdefault(row, {})[name] = value
    return list(by_row.values())


def _harness_scores(name: str, sample: Json) -> Json:
    """Return each option's log-likelihood in a sample of lm-evaluation-harness, and its mark."""
    try:
        scores = [float(pair[0]) for pair in sample["filtered_resps"] if isinstance(pair, list)]
    except (IndexError, TypeError, ValueError):
        return {}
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
    return {f"logprob_{n}": score for n, score in enumerate(scores)} | {"correct": sample["acc"]}
