"""Set the closing assignment: a capstone case for each student, from a seed that they never see."""

import hashlib
import json
from pathlib import Path

import jupytext
import nbformat
import pandas as pd

from calib_helpers._formats.files import whole_file
from calib_helpers.exercises import capstone_case
from calib_helpers.exercises.capstone import Case
from calib_helpers.readers.table_formats import open_cells
from tools.classroom.roster import folder_name
from tools.lessons.build import METADATA

SHEET = Path(__file__).with_name("sheet.md")
TABLES = ("labelled", "backlog", "later", "audit")
HANDED_OUT = ("case.json", *(f"{name}.csv" for name in TABLES))
KEY_COLUMNS = ["student", "seed", "planted"]


def set_assignment(names: list[str], folder: Path, secret: str) -> str:
    """Write key.csv, and a folder for each student. Those who have one already are left alone."""
    path = folder / "key.csv"
    key = read_key(folder) if path.exists() else pd.DataFrame(columns=KEY_COLUMNS)
    if "right_fix" in key:
        raise ValueError(f"{folder} is the older assignment, which can only be marked now.")
    for name in names:
        if name not in key.student.tolist():
            # Eleven digits, which a spreadsheet keeps whole if the key is saved again.
            seed = int(hashlib.sha256(f"{secret}\n{name}".encode()).hexdigest(), 16) % 10**11
            planted = capstone_case(seed).planted
            key.loc[len(key), KEY_COLUMNS] = name, str(seed), planted
    (folder / "students").mkdir(parents=True, exist_ok=True)
    with whole_file(path) as file:
        file.write(key.to_csv(index=False).encode("utf-8-sig"))
    handed_out = {folder_name(own.name) for own in (folder / "students").iterdir()}
    new = key[key.student.isin(names) & ~key.student.isin(handed_out)]
    for name, seed in zip(new.student, new.seed, strict=True):
        _write_case(capstone_case(int(seed)), folder / "students" / name)
    return (
        f"New folders in {folder / 'students'}: {', '.join(new.student) or 'none'}.\n"
        f"Students in key.csv: {len(key)}. Keep that file to yourself."
    )


def read_key(folder: Path) -> pd.DataFrame:
    """Return key.csv as text, with any columns that the instructor has added."""
    cells = open_cells(folder / "key.csv", KEY_COLUMNS, None)
    key = cells.frame.reset_index(drop=True)
    if not ({"student", "seed"} <= set(key) and all(map(str.isdecimal, key.seed))):
        raise ValueError(f"{folder / 'key.csv'} needs a student and a whole seed on every row.")
    return key


def case_id(case: Case) -> str:
    """Return what ties a handed-in file to its case. It gives the seed away to no one."""
    return hashlib.sha256(case.later.z.round(3).to_json().encode()).hexdigest()[:12]


def _write_case(case: Case, own: Path) -> None:
    own.mkdir()
    for name in TABLES:
        getattr(case, name).to_csv(own / f"{name}.csv", index=False)
    (own / "case.json").write_text(json.dumps({"id": case_id(case), "costs": case.costs}))
    sheet = jupytext.read(SHEET)
    sheet.metadata = nbformat.from_dict(METADATA)
    nbformat.write(sheet, own / "assignment.ipynb")
