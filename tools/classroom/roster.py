"""Read a class list. Where it is not plain which cells are the students, ask."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from calib_helpers.readers.cells import Cells, key_of
from calib_helpers.readers.table_formats import PAST_HEADER, open_cells
from calib_helpers.readers.unpack import open_file


def _headings(*names: str) -> set[str]:
    return {key_of(f"{whose} {name}") for name in names for whose in ("", "student", "student's")}


WHOLE = _headings("name", "names", "full name", "last name, first name", "first name, last name")
FIRST = _headings("first name", "given name", "forename")
LAST = _headings("last name", "family name", "surname")
BARE = {"student", "students"}  # a title may have these words too, so they do not find the header
NOT_A_NAME = re.compile(r"[@;|\t]|^[\W\d]+$")
IN_A_TITLE = re.compile(r"[\d:]|\b(students?|names?|class|course|roster|list)\b", re.IGNORECASE)


def read_names(roster: Path, columns: Sequence[str] = (), sheet: str | None = None) -> list[str]:
    """Return each student's folder name, from these columns or from those headed as names."""
    lines = open_file(roster).lines
    if lines and not re.search(r'[,;|\t"]', text := lines.read()):
        written = _from_list(roster, [line for line in text.splitlines() if line.strip()], columns)
    else:
        cells = open_cells(roster, [*columns] or WHOLE | FIRST | LAST, sheet)
        chosen = [cells.find("column", name) for name in columns] or _name_columns(cells)
        if PAST_HEADER in cells.frame:
            raise ValueError(f"{roster} has rows wider than its header. {_question(cells)}")
        written = [" ".join(parts).strip() for parts in zip(*map(cells.texts, chosen), strict=True)]
    if not columns and (odd := next(filter(NOT_A_NAME.search, written), None)):
        raise ValueError(f"{odd!r} in {roster} is no name. Say which column to use with --column.")
    names = [*map(folder_name, written)]
    if not names:
        raise ValueError(f"{roster} holds no names. Write one on each line.")
    if "" in names:
        raise ValueError(f"Student {names.index('') + 1} in {roster} has no name.")
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"{roster} has {repeated} more than once. Tell them apart with a number.")
    return names


def _from_list(roster: Path, lines: list[str], columns: Sequence[str]) -> list[str]:
    """Return the lines below the heading. A list needs none, if it plainly starts with a name."""
    for at, line in enumerate(lines):
        if key_of(line) in ({*map(key_of, columns)} or WHOLE | FIRST | LAST | BARE):
            return lines[at + 1 :]
    one_word = [len(line.split()) == 1 for line in lines]
    starts_oddly = lines[1:] and one_word[0] and not any(one_word[1:])
    if lines and (columns or starts_oddly or IN_A_TITLE.search(lines[0])):
        raise ValueError(
            f'Is {lines[0]!r} in {roster} a student? Put "Name" on the line above the first '
            "student, or give the heading that is there with --column."
        )
    return lines


def _name_columns(cells: Cells) -> list[str]:
    whole, first, last = (cells.named(headings) for headings in (WHOLE | BARE, FIRST, LAST))
    if (len(whole), len(first), len(last)) not in [(1, 0, 0), (0, 1, 1), (1, 1, 1)]:
        raise ValueError(f"It is not plain where the names are. {_question(cells)}")
    return [name for name in cells.frame if name in first + last] or whole


def _question(cells: Cells) -> str:
    return (
        f"{cells.listing()} Give the names' heading with --column, twice for a name in two parts. "
        'If they have none, put "Name" above them.'
    )


def folder_name(name: str) -> str:
    """Keep letters, their accents and digits, which are safe in a path and in a spreadsheet."""
    letters = unicodedata.normalize("NFC", name.lower())
    kept = (x if unicodedata.category(x)[0] in "LMN" else " " for x in letters)
    return "_".join("".join(kept).split())
