"""Read a class list, however a spreadsheet saved it."""

import csv
import re
import unicodedata
from pathlib import Path

import pandas as pd

from calib_helpers.readers.cells import key_of
from calib_helpers.readers.files import open_file

NAME_TITLE = re.compile(r"(student|full|first|given|fore|last|sur|family)?s?names?|students?")
OTHER_TITLE = re.compile(r"e?mail(address)?|(student)?(id|number)|username")


def read_rows(path: Path) -> list[list[str]]:
    """Return the rows that are not empty, of a text file or of a workbook's first sheet."""
    if path.suffix.lower() == ".xlsx":
        rows = pd.read_excel(path, header=None, dtype=str, na_filter=False).to_numpy().tolist()
    else:
        text = "".join(open_file(path).lines or ())
        rows = csv.reader(text.splitlines(), delimiter=max(",;\t", key=text.count))
    return [row for row in rows if any(cell.strip() for cell in row)]


def read_names(roster: Path) -> list[str]:
    """Return a name for each row. Below a header, only the columns of names are read."""
    rows = read_rows(roster)
    for at, row in enumerate(rows[:5]):
        columns = _titled(row, NAME_TITLE) or _titled(row, OTHER_TITLE)
        if columns:
            rows = [[x for n, x in enumerate(below) if n in columns] for below in rows[at + 1 :]]
            break
    names = [folder_name(" ".join(row)) for row in rows]
    if not names:
        raise ValueError(f"{roster} holds no names. Write one on each line.")
    if "" in names:
        raise ValueError(f"Student {names.index('') + 1} in {roster} has no name.")
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"{roster} has {repeated} more than once. Tell them apart with a number.")
    return names


def folder_name(name: str) -> str:
    """Keep letters, their accents and digits, which are safe in a path and in a spreadsheet."""
    letters = unicodedata.normalize("NFC", name.lower())
    kept = (x if unicodedata.category(x)[0] in "LMN" else " " for x in letters)
    return "_".join("".join(kept).split())


def _titled(row: list[str], title: re.Pattern[str]) -> list[int]:
    return [at for at, cell in enumerate(row) if title.fullmatch(key_of(cell))]
