"""The closing assignment, from the roster to the marks."""

import json
import shutil
import subprocess
import sys
import unicodedata
import zipfile

import matplotlib
import nbformat
import pandas as pd
import pytest

from calib_helpers.exercises.capstone import CHANGES, FAULTS, KINDS, solved_case
from tools.classroom.assignment import case_id, read_key, set_assignment
from tools.classroom.marks import mark
from tools.classroom.roster import folder_name, read_names
from tools.lessons.build import ROOT

ZOE, NAMES = "zoë_müller", ["zoë_müller", "ben_lee"]


def assign(folder, *names):
    return set_assignment([*map(folder_name, names)], folder, "a secret")


@pytest.fixture
def folder(tmp_path):
    assign(tmp_path / "class", "Zoë Müller", "Ben Lee")
    return tmp_path / "class"


def hand_in(folder, student, path, *, is_good=True, saved="2026-05-01"):
    solved = solved_case(int(read_key(folder).set_index("student").seed[student]))
    says_yes = solved.good_decisions if is_good else solved.case.later.p > 0.5
    answers = {"case": case_id(solved.case), "saved": saved, "decisions": says_yes.tolist()}
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text(json.dumps(answers))


# It uses none of the package's calibrators.
OWN_METHOD = """
from sklearn.linear_model import LogisticRegression

both = pd.concat([labelled.assign(now=0), audit.assign(now=1)])
fits = {k: LogisticRegression(C=100).fit(x[["z", "now"]], x.label) for k, x in both.groupby("kind")}

def chances(rows, now):
    parts = rows.assign(now=now).groupby("kind")[["z", "now"]]
    return pd.concat(pd.Series(fits[k].predict_proba(x)[:, 1], x.index) for k, x in parts)

my_p, p = chances(backlog, 0), chances(later, 1)
my_decisions = p * costs["false_no"] > (1 - p) * costs["false_yes"]
"""


@pytest.fixture
def do_the_sheet(monkeypatch, capsys):
    """Run a student's notebook with their work before its last cell, and return what that says."""

    def run(own, work):
        monkeypatch.chdir(own)
        cells = nbformat.read("assignment.ipynb", 4).cells
        *before, last = (cell.source for cell in cells if cell.cell_type == "code")
        with matplotlib.rc_context():
            exec("\n".join([*before, work, last]), {})
        return capsys.readouterr().out

    return run


def test_a_student_does_the_sheet_by_a_method_of_their_own(folder, do_the_sheet):
    own, seed = folder / "students" / ZOE, read_key(folder).seed[0]
    assert not any(seed in path.read_text(encoding="utf-8") for path in own.iterdir())
    assert list(pd.read_csv(own / "later.csv")) == ["kind", "p", "z"]
    assert do_the_sheet(own, "") == "handed_in.json holds 0 of your 4 answers.\n"
    truth = solved_case(int(seed)).case
    do_the_sheet(own, f"{OWN_METHOD}\nmy_fault, my_faulty_kind = {truth._fault}")

    marks = mark(folder)
    assert marks.loc[ZOE][:4].tolist() == ["pass", "pass", "blank", "pass"]
    assert marks.cost[ZOE] < marks["doing nothing"][ZOE]
    assert marks.remarks.tolist() == ["", "nothing handed in"]


@pytest.mark.parametrize(
    "work, allowed",
    [
        ("my_fault, my_faulty_kind = 'too timid', 'all'", (*FAULTS[:2], "offset", *FAULTS[2:])),
        ("my_fault, my_faulty_kind = 'lean', 'refunds'", (*KINDS, "all")),
        ("my_what, my_where = 'drift', 'all'", CHANGES),
        ("my_what = 'scores'", (*KINDS, "all")),
    ],
)
def test_a_word_that_cannot_be_marked_is_caught_at_once(folder, do_the_sheet, work, allowed):
    said = do_the_sheet(folder / "students" / ZOE, f"{work}\nmy_p = backlog.p")
    assert str(list(allowed)) in said and "1 of your 4" in said


def test_a_word_that_the_sheet_accepts_is_marked(folder, do_the_sheet):
    work = "my_fault, my_faulty_kind = 'Under-confident', 'All'"
    assert "1 of your 4" in do_the_sheet(folder / "students" / "ben_lee", work)
    assert mark(folder).fault["ben_lee"] == "pass"


@pytest.mark.parametrize(
    "text, encoding",
    [
        ("Zoë Müller\n\nBen Lee", "utf-8"),
        (unicodedata.normalize("NFD", "Zoë Müller\nBen Lee\n"), "utf-8"),
        ("Name\r\nZoë Müller\r\nBen Lee\r\n", "utf-8-sig"),
        ("Student list\nStudent\nZoë Müller\nBen Lee", "utf-8"),
        ("Name,,\r\nZoë Müller,,\r\nBen Lee,,\r\n,,\r\n", "cp1252"),
        ('"Last Name, First Name",Email\r"Zoë, Müller",z@x.org\r"Ben, Lee",b@x.org\r', "cp1252"),
        ("Students,\nStudent First Name,Student Last Name\nZoë,Müller\nBen,Lee", "utf-8"),
        ("Calibration, spring\n\nEmail;Name\nz@x.org;Zoë, Müller\nb@x.org;Ben, Lee", "utf-8"),
        ("Spring class;;\r\nID;First name;LAST NAME\r\n1;Zoë;Müller\r\n2;Ben;Lee\r\n", "cp1252"),
        ("Student\tE-mail\r\nZoë Müller\tz@example.org\r\nBen Lee\t\r\n", "utf-16"),
    ],
)
def test_a_roster_as_it_is_really_saved(text, encoding, tmp_path):
    (tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    assert read_names(tmp_path / "roster.csv") == NAMES


@pytest.mark.parametrize(
    "text, columns",
    [
        ("Courriel;Prénom;Nom\nz@x.org;Zoë;Müller\nb@x.org;Ben;Lee", ["prénom", "NOM"]),
        ("Students\nPrénom;Nom\nZoë;Müller\nBen;Lee", ["Prénom", "Nom"]),
        ("Élève\nZoë Müller\nBen Lee", ["Élève"]),
        ("Spring 2026\nÉlève\nZoë Müller\nBen Lee", ["Élève"]),
        ("Name,Student\nStatistics,Zoë Müller\nPhysics,Ben Lee", ["Student"]),
        ("First name,Name\nZoë,Müller\nBen,Lee", ["First name", "Name"]),
        ("Student,Élève\nz@x.org,Zoë Müller\nb@x.org,Ben Lee", ["Élève"]),
        ("Student,Élève\n1041,Zoë Müller\n1042,Ben Lee", ["Élève"]),
    ],
)
def test_a_roster_that_is_not_plain_is_asked_for_its_column(text, columns, tmp_path):
    (tmp_path / "roster.csv").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match="--column"):
        read_names(tmp_path / "roster.csv")
    assert read_names(tmp_path / "roster.csv", columns) == NAMES


def test_a_roster_in_a_workbook(tmp_path):
    roster = pd.DataFrame({"ID": [1, 2, 3], "Full name": ["Zoë Müller", "Ben Lee", "NA"]})
    roster.to_excel(tmp_path / "roster.xlsx", index=False)
    assert read_names(tmp_path / "roster.xlsx") == [*NAMES, "na"]
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "roster.xlsx").read_bytes()[:2000])
    with pytest.raises(ValueError, match="damaged"):
        read_names(tmp_path / "cut.xlsx")


def test_a_name_keeps_its_accents_and_is_no_path_or_formula(tmp_path):
    (tmp_path / "roster.txt").write_text("रिया\nरीया\n=A1+1\n../Ben", encoding="utf-8")
    assert read_names(tmp_path / "roster.txt") == ["रिया", "रीया", "a1_1", "ben"]


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("roster.txt", "Ben Lee\nben  lee", "more than once"),
        ("roster.txt", "Zoë\nZoe\N{COMBINING DIAERESIS}", "more than once"),
        ("roster.csv", "Name,ID\nBen,1\n,2", "Student 2 .* has no name"),
        ("roster.csv", "Name\n", "holds no names"),
        ("roster.xlsx", "Ben", "Excel"),
        ("roster.csv", "Müller,Zoë\nLee,Ben", 'put "Name" above'),
        ("roster.csv", "Name\nMüller, Zoë\nLee, Ben", "wider than its header"),
    ],
)
def test_a_roster_that_would_miss_someone_is_refused(name, text, message, tmp_path):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_names(tmp_path / name)


@pytest.mark.parametrize("roster", [["Ann", "Zoë Müller", "Ben Lee"], ["Ann"]])
def test_a_late_joiner_disturbs_no_one(folder, roster):
    before, sheet = read_key(folder), folder / "students" / ZOE / "assignment.ipynb"
    sheet.write_text("my work")
    assert "students: ann." in assign(folder, *roster)
    assert sheet.read_text() == "my work" and read_key(folder)[:2].equals(before)
    for name in (*NAMES, "ann"):
        hand_in(folder, name, f"students/{name}/handed_in.json")
    assert mark(folder).decisions.tolist() == ["pass"] * 3


def test_a_folder_that_comes_back_with_combining_accents_is_the_same_students(folder):
    apart = folder / "students" / unicodedata.normalize("NFD", ZOE)
    (folder / "students" / ZOE).rename(apart)
    assert "students: none." in assign(folder, "Zoe\N{COMBINING DIAERESIS} Müller")
    (apart / "handed_in.json").write_text("oops")
    assert "damaged" in mark(folder).remarks[ZOE]
    hand_in(folder, ZOE, apart / "handed_in.json")
    assert mark(folder).decisions[ZOE] == "pass"


def test_a_key_saved_again_by_excel_keeps_the_instructors_column(folder):
    key = read_key(folder).assign(grade=["A", "B"])
    key.to_csv(folder / "key.csv", sep=";", encoding="cp1252", index=False)
    assign(folder, "Ann")
    assert read_key(folder).grade.tolist() == ["A", "B", ""]
    assert mark(folder).index.tolist() == [*NAMES, "ann"]


@pytest.mark.parametrize(
    "path",
    [
        "students/ben_lee/handed_in (1).json",
        "students/ben_lee/ben_lee/Copy of Handed_In.JSON",
        "students/ben_lee/handed_in.json.txt",
        "downloads/leeben_204_handed-in-2.json",
        "handed_in (7).json",
        "students/ben_lee/Ben Lee.json",
        "downloads/answers",
    ],
)
def test_a_file_is_marked_whatever_it_was_renamed(folder, path):
    hand_in(folder, "ben_lee", path)
    assert mark(folder).decisions.dropna().to_dict() == {"ben_lee": "pass"}


def test_a_zip_is_opened_or_named(folder, tmp_path):
    hand_in(folder, "ben_lee", tmp_path / "Ben.json")
    with zipfile.ZipFile(folder / "students/ben_lee/work.zip", "w") as archive:
        archive.write(tmp_path / "Ben.json", "ben_lee/Ben.json")
        archive.writestr("__MACOSX/ben_lee/._handed_in.json", b"\0")
    (folder / "students" / ZOE / "work.zip").write_bytes(b"PK cut short")
    marks = mark(folder)
    assert marks.decisions["ben_lee"] == "pass"
    assert marks.remarks.tolist() == ["no answers read from work.zip", ""]


def test_marking_again_leaves_no_feedback_on_a_withdrawn_file(folder):
    for name in NAMES:
        hand_in(folder, name, f"{name}.json")
    mark(folder)
    (folder / "feedback" / "to say in class.txt").write_text("mine")
    (folder / f"{ZOE}.json").unlink()
    assert mark(folder).remarks.tolist() == ["nothing handed in", ""]
    assert {path.stem for path in (folder / "feedback").iterdir()} == {"ben_lee", "to say in class"}


def test_the_last_saved_counts_and_not_the_last_copied(folder):
    hand_in(folder, ZOE, "handed_in (1).json", is_good=False, saved="2026-05-02")
    hand_in(folder, ZOE, "handed_in.json", saved="2026-05-01")
    marks = mark(folder).loc[ZOE]
    assert marks.decisions == "miss" and marks.cost == marks["doing nothing"]
    assert marks.remarks == "marked handed_in (1).json, the last saved of 2"
    assert "You lost most on" in (folder / "feedback" / f"{ZOE}.txt").read_text(encoding="utf-8")


def test_no_file_is_passed_over_in_silence(folder):
    hand_in(folder, ZOE, "students/ben_lee/handed_in.json")
    (folder / "handed_in (2).json").write_text('{"case": "last year"}')
    (folder / "handed_in (3).json").write_bytes(b"\xff[")
    (folder / "all.rar").write_bytes(b"Rar!")
    remarks = mark(folder).remarks
    assert remarks["? all.rar"] == "no answers read from all.rar"
    assert remarks["ben_lee"] == f"handed_in.json answers {ZOE}'s case"
    assert "not in this key" in remarks["? handed_in (2).json"]
    assert "damaged" in remarks["? handed_in (3).json"]


@pytest.mark.parametrize("odd", [[], [1, 0], "yes", {"a": 1}, [[1], [1, 2]], 7])
def test_an_odd_answer_is_a_miss(folder, odd):
    case = json.loads((folder / "students" / ZOE / "case.json").read_text())["id"]
    answers = dict.fromkeys(["fault", "fix", "change", "decisions"], odd) | {"case": case}
    (folder / "handed_in.json").write_text(json.dumps(answers))
    assert mark(folder).loc[ZOE][:4].tolist() == ["miss"] * 4


def test_an_assignment_that_9a933ae_set_gets_the_marks_that_it_gave(tmp_path):
    shutil.unpack_archive(ROOT / "tests/released/9a933ae/assignment.zip", tmp_path / "class")
    marks = mark(tmp_path / "class")
    assert marks.loc["ben_lee"].to_dict() == {
        "fault": "a shared lean of -1.46",
        "right fix": "platt",
        "excess before": 0.162,
        "excess after": 0.0,
        "used": "platt",
        "note": "my diagnosis: ...",
        "remarks": "",
    }
    assert marks.remarks[ZOE] == "nothing handed in"
    (tmp_path / "class/students/ben_lee/handed_in.json").write_text("oops")
    assert mark(tmp_path / "class").note["ben_lee"].startswith("handed_in.json is not")
    with pytest.raises(ValueError, match="older assignment"):
        assign(tmp_path / "class", "Cy")


def test_an_assignment_that_a90165a_set_can_still_be_done_and_marked(tmp_path, do_the_sheet):
    shutil.unpack_archive(ROOT / "tests/released/a90165a/assignment.zip", tmp_path)
    as_it_gave = ["pass", "pass", "miss", "pass", 0.712, 0.33, 0.33, ""]
    assert mark(tmp_path).loc[ZOE].tolist() == as_it_gave
    do_the_sheet(tmp_path / "students" / ZOE, OWN_METHOD)
    assert mark(tmp_path).loc[ZOE][:4].tolist() == ["blank", "pass", "blank", "pass"]


def test_the_commands(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "tools.classroom", *arguments]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout

    (tmp_path / "roster.txt").write_text("Ben")
    run("assign", tmp_path / "roster.txt", tmp_path / "class", "--secret", "a secret")
    hand_in(tmp_path / "class", "ben", "handed_in.json")
    assert run("mark", tmp_path / "class").split("\n")[1].split()[:5] == [
        "ben",
        *["blank"] * 3,
        "pass",
    ]
