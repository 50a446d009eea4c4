import gzip
import json
import math

import numpy as np
import pandas as pd
import pytest

from calib_helpers.datasets import load_yes_no
from calib_helpers.datasets.recordings import DATA
from calib_helpers.readers import read_table, unpack

CLEAN = "kind,p_yes,label\nsums,0.9,yes\ndates,0.25,no\nsums,0.6,no\ndates,0.02,yes\n"
P, LABELS, KINDS = [0.9, 0.25, 0.6, 0.02], [1, 0, 0, 1], ["sums", "dates", "sums", "dates"]
FRAME = pd.DataFrame({"kind": KINDS, "p_yes": P, "label": LABELS})
Z = np.log(P) - np.log1p(-np.array(P))
SAID, SURE, RIGHT = ["Yes", "No", "Yes", "No"], [0.9, 0.75, 0.6, 0.98], [1, 1, 0, 0]


@pytest.fixture
def read(tmp_path):
    def read(content, name="mine.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **{"quiet": True} | options)

    return read


def assert_clean(table):
    assert table.p.tolist() == pytest.approx(P)
    assert table.z.tolist() == pytest.approx(Z)
    assert (table.label.tolist(), table.kind.tolist()) == (LABELS, KINDS)
    assert (table.attrs["event"], table.attrs["n_skipped"]) == ("yes", 0)


SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "letter case": CLEAN.upper().replace("SUMS", "Sums", 1),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "full stops": CLEAN.replace("sums", "sums.", 1).replace("no", "no."),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Results, March, second run, all kinds\n\n" + CLEAN,
    "title over semicolons": "Results, March\n" + CLEAN.replace(",", ";"),
    "true and false": CLEAN.replace(",yes", ",TRUE").replace(",no", ",False"),
    "per cent signs": FRAME.assign(p_yes=["90%", "25 %", "60%", "2%"]).to_csv(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_untidy_file_gives_the_clean_result(read, spelling):
    assert_clean(read(SPELLINGS[spelling]))


@pytest.mark.parametrize(
    "name, text",
    [
        ("mine.jsonl", FRAME.to_json(orient="records", lines=True)),
        ("mine.jsonl", FRAME.to_json(orient="records", lines=True).replace("label", "Label", 1)),
        ("mine.jsonl", "\n".join(FRAME[i : i + 2].to_json(orient="records") for i in (0, 2))),
        ("mine.json", FRAME.to_json(orient="records", indent=2)),
        ("mine.json", "".join(map(json.dumps, FRAME.to_dict("records")))),
    ],
    ids=["lines", "mixed case", "two arrays", "array", "one line"],
)
def test_json(read, name, text):
    assert_clean(read(text, name))


def test_excel_finds_the_sheet_or_asks(tmp_path):
    path = tmp_path / "mine.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["from March"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="March", startrow=2, startcol=1, index=False)
    table = read_table(path, quiet=True)
    assert_clean(table)
    assert table.index.tolist() == [4, 5, 6, 7]
    assert "The header is row 3" in table.attrs["account"]
    with pd.ExcelWriter(path, mode="a") as book:
        FRAME[:2].to_excel(book, sheet_name="April")
    with pytest.raises(ValueError, match=r"'March', 'April'.*sheet="):
        read_table(path)
    assert len(read_table(path, sheet="april", quiet=True)) == 2


@pytest.mark.parametrize(
    "columns, options",
    [
        ({"P(Yes)": P, "Ground truth": [True, False, False, True]}, {}),
        ({"probability": [90, 25, 60, 2], "y": LABELS}, {}),
        ({"logit": Z, "label": LABELS}, {}),
        ({"score": Z, "label": LABELS}, {}),
        ({"p": P, "z": Z, "label": LABELS}, {}),
        ({"logprob_yes": np.log(P), "label": LABELS}, {}),
        ({"yes_logit": Z + 3, "no_logit": [3] * 4, "label": LABELS}, {}),
        ({"p_yes": np.divide(P, 2), "p_no": 0.5 - np.divide(P, 2), "label": LABELS}, {}),
        ({"p_yes": P, "correct": RIGHT}, {}),
        ({"answer": SAID, "confidence": SURE, "correct": ["right", "right", "wrong", "wrong"]}, {}),
        ({"answer": SAID, "confidence": SURE, "label": LABELS}, {}),
        ({"prediction": SAID, "prob": SURE, "answer": LABELS}, {}),
        ({"prediction": SAID, "prob": P, "label": LABELS, "correct": RIGHT}, {}),
        ({"confidence": P, "label": LABELS}, {"meaning": "p_yes"}),
        ({"a": SAID, "b": SURE, "c": LABELS}, {"answer": "A", "prob": "b", "label": "c"}),
    ],
    ids=lambda value: " ".join(value),
)
def test_every_form_of_a_yes_no_table_agrees(columns, options):
    assert_clean(read_table(pd.DataFrame(columns | {"kind": KINDS}), quiet=True, **options))


@pytest.mark.parametrize(
    "columns",
    [
        {"correct": RIGHT},
        {"correct": RIGHT, "label": LABELS},
        {"prediction": ["Paris.", "b", "C", "7"], "gold": ["paris", "B", "D", "70"]},
        {"pred_label": ["7.0", "2.0", "3.0", "0.0"], "true_label": [7, 2, 4, 1]},
    ],
    ids=lambda value: " ".join(value),
)
def test_other_answers_give_the_confidence_and_whether_it_was_right(columns):
    table = read_table(pd.DataFrame(columns | {"confidence": SURE}), quiet=True)
    assert (table.attrs["event"], table.p.tolist(), table.label.tolist()) == ("right", SURE, RIGHT)


def test_a_recording_reads_as_it_loads():
    recorded = load_yes_no("flan-t5-base", "test")
    for source in (recorded, DATA / "flan-t5-base_test.jsonl.gz"):
        table = read_table(source, quiet=True)
        for column in ("z", "label", "kind"):
            assert table[column].tolist() == recorded[column].tolist()


def test_a_huge_logit_is_kept_though_its_probability_rounds_to_one(read):
    assert read("logit,label\n50,1\n-2,0\n").z.tolist() == [50, -2]
    assert read("p,label\n1,1\n0,0\n").z.tolist() == [math.inf, -math.inf]


@pytest.mark.parametrize(
    "text, message",
    [
        ("p,score,label\n.2,.3,1", r"\['p', 'score'\].*prob="),
        ("p,p,label\n.2,.3,1", r"\['p', 'p \(2\)'\].*prob="),
        ("rating,label\n.2,1", "No column.*prob=.*rating"),
        ("p,label,truth\n.2,1,0", r"\['label', 'truth'\].*label="),
        ("score,label\n3,1\n7,0", "from 3 to 7.*scale="),
        ("score,label\n-3,1\n-0.2,0", "from -3 to -0.2.*scale="),
        ("p,label\n0.9,1\n80,0\n0.7,1\n30,0\n20,0", "mix percentages.*scale="),
        ("percent,label\n0.9,1\n0.2,0", "runs only from 0 to 1.*scale="),
        ("answer,prob,label\nno,.2,1\nno,.8,0", "above 0.5 on 50%.*meaning="),
        ("answer,confidence,label\nno,.2,1\nno,.1,0", "above 0.5 on 0%.*meaning="),
        ("score,label\n" + ".9,1\n.7,0\n" * 10, "never under 0.5.*meaning="),
        ("confidence,label\n.9,1\n.4,0", "no column holds the model's answer.*answer="),
        ("p,label\n" + ".9,0\n.2,1\n.7,2\n" * 3, "holds '2'.*answer="),
        ("p,label\n.9,spam\n.2,ham", "holds 'spam'.*label="),
        ('p,label,note\n.9,1,"open\n.2,0,', "unclosed quote"),
        ("label,p\n1,0,9\n0,0,2", "(?s)No row.*decimal comma"),
        ("0.9,1\n0.2,0", "needs a header"),
        ("", "needs a header"),
        ("p,label\n", "has no rows"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause_and_the_option(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"kind": "topic"}, "no column 'topic' for kind="),
        ({"scale": "odds"}, "scale must be one of"),
        ({"meaning": "yes"}, "meaning must be one of"),
        ({"prob": "p_no"}, r"named as P\(no\)"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        read_table(FRAME.assign(p_no=0.1), **options)


def test_the_scale_option_settles_it(read):
    assert read("score,label\n3,1\n7,0", scale="percent").p.tolist() == [0.03, 0.07]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("mine.csv", b"\x89PNG\x81\x8d\xff", "not text"),
        ("mine.xlsx", CLEAN, "not an Excel workbook"),
        ("mine.xls", CLEAN, "Save it as .xlsx"),
        ("mine.json", '[{"p": 0.2},', "not valid JSON"),
        ("mine.jsonl", '{"p": 0.2, "P": 0.3}', "Any of .*prob="),
        ("mine.gz", gzip.compress(b"{}")[:10] + b"\xff" * 20, "recording"),
    ],
    ids=lambda value: value if str(value).startswith("mine") else "",
)
def test_an_unreadable_file_is_refused(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


def test_unusable_rows_are_counted_and_shown(read, capsys):
    bad = "sums,n/a,yes\nsums,1.2,yes\nsums,0.5,maybe\nsums,0,5,no\nsums,,no\n"
    table = read(CLEAN + bad + "sums,0.5,yes\n" * 20, quiet=False)
    printed = capsys.readouterr().out
    assert (len(table), table.attrs["n_skipped"]) == (24, 5)
    assert printed == table.attrs["account"] + "\n"
    for expected in (
        "Read 24 rows of mine.csv",
        "p is P(yes), from 'p_yes', as probabilities",
        "Left out 5 row(s)",
        "'p_yes' is empty or not a number: 'n/a' (rows 6, 10)",
        "out of range for probabilities: '1.2' (row 7)",
        "is not yes/no, true/false or 1/0: 'maybe' (row 8)",
        "decimal comma?) (row 9)",
    ):
        assert expected in printed
    assert ["row", "2", "19", "30"] in map(str.split, printed.splitlines())


def test_a_broken_json_line_costs_only_itself(read):
    table = read('{"p": 0.2, "y": 1}\n{"p": 0.3,\n\n{"p": 0.4, "y": 0}\n', "mine.jsonl")
    assert table.p.to_dict() == {1: 0.2, 4: 0.4}
    assert "not a JSON object (row 2)" in table.attrs["account"]


def test_labels_are_optional_and_their_absence_is_stated(read):
    table = read("p\n0.2\n0.7\n")
    assert "label" not in table
    assert "There are no labels" in table.attrs["account"]


def test_names_stay_text_and_blank_scenarios_stand_alone(read):
    table = read("p,kind,scenario\n.1,<script>,007\n.2,=1+1,7\n.3,NA,\n.4,,\n")
    assert table.kind.tolist() == ["<script>", "=1+1", "na", "(none)"]
    assert table.scenario.nunique() == 4


def test_the_callers_frame_is_untouched():
    mine = FRAME.assign(label=SAID)
    read_table(mine, quiet=True)
    assert (mine.label.tolist(), list(mine), mine.attrs) == (SAID, list(FRAME), {})


@pytest.mark.parametrize("name, mb", [("big.csv", 201), ("big.jsonl", 201), ("big.xlsx", 21)])
def test_a_file_past_the_size_limit_is_refused(tmp_path, name, mb):
    with (tmp_path / name).open("wb") as file:
        file.truncate(mb * 10**6)
    with pytest.raises(ValueError, match=f"is {mb} MB.*limit.*{mb - 1} MB"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("name, row", [("big.csv", "p,y\n"), ("big.jsonl", '{"p": 1}\n')])
def test_reading_ends_at_the_first_row_past_the_limit(read, name, row, monkeypatch):
    monkeypatch.setattr(unpack, "MOST_ROWS", 2000)
    unparsable = '"open"quote\n' if name == "big.csv" else "[\n"  # each has an error of its own
    with pytest.raises(ValueError, match=r"quote|not valid JSON"):
        read(row * 2000 + unparsable, name)
    with pytest.raises(ValueError, match="limit is 2,000 rows"):
        read(row * 2002 + unparsable, name)


def test_line_breaks_in_a_cell_are_no_rows(read, monkeypatch):
    monkeypatch.setattr(unpack, "MOST_ROWS", 10)
    assert read(FRAME.assign(note="a\r\n" * 50).to_csv()).note.tolist() == ["a\r\n" * 50] * 4


def test_marks_under_any_name_are_read_as_marks_when_named_as_correct():
    frame = pd.DataFrame({"kind": KINDS, "Answer": SAID, "Confidence": SURE, "Label": RIGHT})
    assert_clean(read_table(frame, correct="label"))
    with pytest.raises(ValueError, match="not both"):
        read_table(frame, correct="Label", label="Label")


def test_columns_that_were_not_used_are_named():
    assert "Not used: ['Topic']" in read_table(FRAME.assign(Topic="a")).attrs["account"]
