"""Tables that once gave a wrong number in silence, or were refused for no good reason."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit, softmax

from calib_helpers._formats.recordings import read_recording, write_recording
from calib_helpers.cli import main
from calib_helpers.datasets.recordings import DATA
from calib_helpers.readers import read_table, unpack
from calib_helpers.readers.dataframe import as_answers
from calib_helpers.report import diagnose
from tests.readers.rows import CLEAN, GOLD, LETTERS, LOGITS, RIGHT, SAID, SHARES, SURE, P, T, Y


def read(columns, **options):
    source = pd.DataFrame(columns) if isinstance(columns, dict) else columns
    return read_table(source, quiet=True, **options)


def assert_clean(table):
    assert table.p.to_numpy() == pytest.approx(P, abs=1e-9)
    assert (table.label.tolist(), table.attrs["event"]) == (Y.tolist(), "yes")


@pytest.mark.parametrize(
    "columns, message",
    [
        ({"p_true": SURE, "correct": RIGHT}, "its own answer.*meaning="),
        ({"confidence": SURE, "prediction": np.where(P > 0.5, "SPAM", "HAM"), "gold": Y}, "match"),
        ({"confidence": SURE, "prediction": LETTERS[GOLD], "gold": GOLD}, "do not match"),
        ({"p_yes": SURE, "answer": SAID, "label": Y}, "contradicts 'answer'.*meaning="),
        ({"P(True)": SURE, "label": RIGHT}, "never under 0.5.*meaning="),
        ({"p_yes": P, "label": SAID, "correct": RIGHT}, "'correct' contradicts 'label'"),
        ({"conf": SURE, "answer": SAID, "label": RIGHT, "correct": RIGHT}, "contradicts.*correct="),
        ({"score": P, "correct": RIGHT}, "lowest.*meaning="),
        (
            {"confidence": SURE, "answer": np.where(SURE < 0.6, "unsure", SAID), "label": Y},
            "third answer.*'unsure'",
        ),
        ({"p": P[:150].repeat(20), "label": Y[:150].repeat(20)}, "repeated.*scenario="),
        ({"p": P, "label": np.where(Y, "spam", "ham")}, "positive="),
        ({"score": np.ceil(P * 10), "label": Y}, "scale=.*out_of_10"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_rows_that_no_true_reading_would_give_stop_the_run(columns, message):
    with pytest.raises(ValueError, match=message):
        read(columns)


def test_a_message_names_the_flag_in_a_terminal(tmp_path, capsys):
    pd.DataFrame({"p_true": SURE, "correct": RIGHT}).to_csv(tmp_path / "mine.csv")
    assert main(["report", str(tmp_path / "mine.csv")]) == 1
    assert "--meaning p_yes|confidence" in capsys.readouterr().err


def test_the_option_that_a_message_names_settles_it():
    table = read({"p_true": SURE, "correct": RIGHT}, meaning="confidence")
    assert (table.label == RIGHT).all() and table.attrs["event"] == "right"
    said = np.where(P > 0.5, "SPAM", "HAM")
    assert_clean(read({"confidence": SURE, "prediction": said, "gold": Y}, positive="spam"))
    assert_clean(read({"score": P * 5, "label": Y}, scale="out_of_5"))


def test_answers_that_were_sampled_do_not_contradict_p_yes():
    drawn = np.where(np.random.default_rng(1).random(1000) < P, "yes", "no")
    assert_clean(read({"p_yes": P, "answer": drawn, "label": Y}))


def test_marks_at_another_threshold_do_not_contradict_the_labels():
    assert_clean(read({"p_yes": P, "label": Y, "correct": (P > 0.9) == Y}))


@pytest.mark.parametrize("decimals", [1, 2, 3, 4])
def test_rounded_scores_are_not_taken_for_copies(decimals):
    assert len(read({"p": P.round(decimals), "label": Y})) == 1000


def test_a_letter_in_brackets_is_that_letter():
    said = LETTERS[LOGITS.argmax(axis=1)]
    table = read({"confidence": SURE, "pred": [f"({x})" for x in said], "gold": LETTERS[GOLD]})
    assert table.label.tolist() == (said == LETTERS[GOLD]).tolist()


def test_repeats_of_a_question_are_one_scenario():
    repeated = {"sample_id": [*range(20)] * 150, "question_id": np.arange(150).repeat(20)}
    table = read(repeated | {"p": expit(T[:150]).repeat(20), "label": Y[:150].repeat(20)})
    assert table.scenario.nunique() == 150
    assert diagnose(table).recommendation == "leave_alone"


def test_what_p_means_survives_concat_merge_a_filter_and_a_file(tmp_path):
    marks = np.arange(1000) % 2
    halves = [read({"confidence": SURE[at], "correct": marks[at]}) for at in np.s_[:400, 400:]]
    both = pd.concat(halves, ignore_index=True).assign(id=range(1000))
    merged = both.merge(pd.DataFrame({"id": range(1000), "note": "x"})).query("p > 0")
    merged.to_csv(tmp_path / "saved.csv")
    for table in (merged, read(tmp_path / "saved.csv")):
        found = diagnose(table).to_dict()
        assert (found["event"], found["accuracy"]) == ("right", 0.5)


def test_a_changed_p_is_read_and_not_its_old_logit():
    assert read(read(CLEAN).assign(p=0.25)).p.unique().tolist() == [0.25]


def test_the_callers_index_is_kept():
    table = read(pd.DataFrame({"p": [0.2, None, 0.7], "label": [0, 1, 1]}, index=[*"abc"]))
    assert table.index.tolist() == ["a", "c"] and "(row b)" in table.attrs["account"]


def test_a_column_with_no_role_is_kept_and_does_not_pass_for_ours():
    table = read({"p_yes": P, "truth": Y, "z": "mine", "kind": "x"}, prob="p_yes", kind="none")
    assert (table.z_input[0], table.kind_input[0], "kind" in table) == ("mine", "x", False)


@pytest.mark.parametrize(
    "labels, options",
    [
        ([f"{y:.4f}" for y in Y], {}),
        (2 * Y - 1, {}),
        (np.where(Y, "spam", "ham"), {"positive": "Spam"}),
        (1 - Y, {"positive": 0}),
    ],
)
def test_ordinary_labels(labels, options):
    assert_clean(read({"p": P, "label": labels}, **options))


def as_r_table(frame):
    rows = [f'"{n + 1}" {p!r} {y} "{kind}"' for n, p, y, kind in frame.itertuples()]
    return "\n".join(['"p" "label" "kind"', *rows]).encode()


FILES = {
    "windows.csv": CLEAN.to_csv(sep=";", decimal=",", lineterminator="\r\n").encode("cp1252"),
    "unicode.txt": CLEAN.to_csv(sep="\t").encode("utf-16"),
    "packed.csv.gz": gzip.compress(CLEAN.to_csv().encode()),
    "packed.jsonl.gz": gzip.compress(CLEAN.to_json(orient="records", lines=True).encode()),
    "r.txt": as_r_table(CLEAN),
    "default.json": CLEAN.to_json().encode(),
    "split.json": CLEAN.to_json(orient="split").encode(),
    "index.json": CLEAN.to_json(orient="index").encode(),
    "table.json": CLEAN.to_json(orient="table").encode(),
    "long_cell.csv": CLEAN.assign(note=["x" * 200_000] + [""] * 999).to_csv().encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_ordinary_files(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    table = read(tmp_path / name)
    assert_clean(table)
    assert table.kind[:2].tolist() == ["café", "müller"]


@pytest.mark.parametrize("word", ["é", "Müller", "naïve €5", "ÅÄÖ ß", "$a$ §" * 200])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_account_names_an_encoding_that_is_a_guess(tmp_path, word, encoding):
    (tmp_path / "mine.csv").write_bytes(f"p,note\n0.2,{word}\n".encode(encoding))
    table = read(tmp_path / "mine.csv")
    assert table.note.item() == word
    assert ("windows-1252" in table.attrs["account"]) == (encoding == "cp1252")


def test_parquet_is_read_with_its_lists_and_within_the_limits(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    CLEAN.to_parquet(tmp_path / "mine.parquet")
    assert_clean(read(tmp_path / "mine.parquet"))
    pd.DataFrame({"probs": [*SHARES], "gold": GOLD}).to_parquet(tmp_path / "lists.parquet")
    assert read(tmp_path / "lists.parquet").p.to_numpy() == pytest.approx(SHARES.max(axis=1))
    monkeypatch.setattr(unpack, "MOST_ROWS", 999)
    with pytest.raises(ValueError, match="limit is 999 rows"):
        read(tmp_path / "mine.parquet")


def test_parquet_without_pyarrow_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    (tmp_path / "mine.parquet").touch()
    with pytest.raises(ValueError, match="pip install pyarrow"):
        read(tmp_path / "mine.parquet")


def test_a_probability_that_rounding_took_past_one_is_one():
    assert read({"p": [1.0000001, 0.2], "label": [1, 0]}).p.tolist() == [1, 0.2]


def test_full_width_letters_and_accountants_negatives():
    def wide(text):
        return "".join(chr(ord(letter) + 0xFEE0) for letter in text)

    logits = ["(1.5)", "1.5-", wide("-1.5")]
    table = read({wide("logit"): logits, "label": wide("No"), "kind": ["a", wide("A"), "a"]})
    assert (table.z.tolist(), table.label.sum(), table.kind.nunique()) == ([-1.5] * 3, 0, 1)
    assert read({"conf": [0.9] * 2, "pred": ["2²", "7"], "gold": [22, 7]}).label.tolist() == [0, 1]


def test_a_blank_option_is_no_option_and_the_account_says_so():
    table = read({"p_A": [0.6, 0.5], "p_B": [0.4, 0.3], "p_C": [None, 0.2], "gold": [*"AB"]})
    assert table.p.tolist() == pytest.approx([0.6, 0.5])
    assert table.attrs["account"].count("1 row(s) leave an option blank") == 1


@pytest.mark.parametrize("name", ["mine.gz", "mine.zip", "mine.xz", "mine.xlsx"])
def test_an_archive_that_is_none_is_named(tmp_path, name):
    (tmp_path / name).write_text("p,label\n0.2,1\n")
    with pytest.raises(ValueError, match=f"{name} is .*damaged"):
        read(tmp_path / name)


def test_nested_json_by_dotted_names(tmp_path):
    rows = [{"judge": {"p": p}, "gold": [int(y)]} for p, y in zip(P, Y, strict=True)]
    (tmp_path / "log.json").write_text(json.dumps({"version": 2, "samples": rows}, indent=1))
    with pytest.raises(ValueError, match=r"prob=.*judge\.p"):
        read(tmp_path / "log.json")
    assert_clean(read(tmp_path / "log.json", prob="judge.p", label="gold.0"))


def test_labels_are_joined_to_a_table():
    labels = pd.DataFrame({"ID": range(1000), "label": Y})[::-1]
    assert_clean(read({"id": range(1000), "p": P}, labels=labels))


@pytest.mark.parametrize(
    "columns, options",
    [
        ({f"p_{x}": SHARES[:, n] for n, x in enumerate("ABCD")}, {}),
        ({f"logit_{x}": LOGITS[:, n] for n, x in enumerate("ABCD")}, {}),
        ({x: 100 * SHARES[:, n] for n, x in enumerate("ABCD")}, {"prob": "D,C,B,A"}),
        ({"probs": [dict(zip("ABCD", row, strict=True)) for row in SHARES]}, {"prob": "probs"}),
        ({"logits": [*LOGITS], "gold": GOLD}, {"prob": "logits"}),
    ],
    ids=lambda value: " ".join(value),
)
def test_one_column_for_each_option(columns, options):
    table = read({"gold": LETTERS[GOLD]} | columns, **options)
    assert table.p.to_numpy() == pytest.approx(SHARES.max(axis=1))
    assert table.label.tolist() == (SHARES.argmax(axis=1) == GOLD).tolist()


def test_a_real_log_of_lm_evaluation_harness(tmp_path):
    """From lm-eval 0.4.13: SmolLM2-135M-Instruct on twelve sums, with three or four options."""
    text = (Path(__file__).parents[1] / "stored" / "lm_eval_samples.jsonl").read_text(
        encoding="utf-8"
    )
    samples = [*map(json.loads, text.splitlines())]
    (tmp_path / "samples.jsonl").write_text(text)
    table = read(tmp_path / "samples.jsonl")
    shares = [softmax([float(x) for x, _ in sample["filtered_resps"]]) for sample in samples]
    assert table.p.tolist() == pytest.approx([max(share) for share in shares])
    assert table.label.tolist() == [sample["acc"] for sample in samples]
    assert (table.attrs["event"], {*table.label}) == ("right", {0, 1})
    assert table.p_true_option.tolist() == [sample["target"] for sample in samples]

    # Marks for another option than the likeliest; and a task, as CrowS-Pairs, with no right one.
    for others in (text, text.replace('"acc_norm":', '"pct_stereotype":')):
        (tmp_path / "samples.jsonl").write_text(others.replace('"acc":', '"likelihood_diff":'))
        with pytest.raises(ValueError, match="has no acc"):
            read(tmp_path / "samples.jsonl")


def test_a_recording_with_almost_no_mass_on_yes_or_no_is_reported_as_that(tmp_path):
    header, rows = read_recording(DATA / "flan-t5-base_test.jsonl.gz")
    thinking = [row | {"log_partition": row["log_partition"] + 17.3} for row in rows[:100]]
    write_recording(tmp_path / "mine.jsonl.gz", header["format"], header, thinking)
    with pytest.raises(ValueError, match=r"almost no mass.*3e-08"):
        read(tmp_path / "mine.jsonl.gz")


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
from calib_helpers.cli import main
print([main(["report", *command.split()]) for command in sys.argv[1:]])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_small_files_that_are_huge_inside_end_within_2_gb(tmp_path, monkeypatch):
    CLEAN.to_excel(tmp_path / "stray.xlsx", index=False)
    book = openpyxl.load_workbook(tmp_path / "stray.xlsx")
    book.active["XFD50000"] = "x"
    book.save(tmp_path / "stray.xlsx")
    own_keys = [json.dumps({"p": 0.5, "label": n % 2, f"key{n}": 1}) for n in range(30_000)]
    (tmp_path / "keys.jsonl").write_text("\n".join(own_keys))
    nested = [json.dumps({"p": {f"key{n}": 1}, "label": n % 2}) for n in range(30_000)]
    (tmp_path / "nested.jsonl").write_text("\n".join(nested))
    many = pd.DataFrame({"p": np.resize(P, 20_000), "label": np.resize(Y, 20_000)})
    many.assign(scenario=["x" * 40_000, *range(19_999)]).to_csv(tmp_path / "name.csv")
    commands = [
        "stray.xlsx",
        "keys.jsonl",
        "nested.jsonl",
        "name.csv",
        "name.csv --bins 1000000000",
    ]
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # each thread reserves addresses
        monkeypatch.setenv(name, "1")
    command = [sys.executable, "-c", CAPPED, *commands]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout.endswith("[0, 1, 1, 0, 1]\n"), done.stderr
    assert "Read 1,000 rows of stray.xlsx" in done.stdout and "2,000 columns" in done.stderr


@pytest.mark.parametrize(
    "written",
    [
        [str(row.tolist()) for row in SHARES],
        [str(row) for row in SHARES],
        [str(dict(zip("0123", row.tolist(), strict=True))) for row in SHARES],
    ],
    ids=["list", "array", "dict"],
)
def test_a_list_of_probabilities_in_a_csv(tmp_path, written):
    pd.DataFrame({"probs": written, "gold": GOLD}).to_csv(tmp_path / "mine.csv")
    table = read(tmp_path / "mine.csv")
    assert table.p.to_numpy() == pytest.approx(SHARES.max(axis=1))
    assert table.label.tolist() == (SHARES.argmax(axis=1) == GOLD).tolist()


def test_a_stray_bracket_makes_no_list_of_a_column():
    assert len(read({"p": ["[error 5]", *map(str, P[1:])], "label": Y})) == 999


def test_numbered_columns_do_not_settle_how_the_labels_count():
    rows = {f"p_{n}": SHARES[:, n] for n in range(4)} | {"label": GOLD % 3 + 1}
    with pytest.raises(ValueError, match="from 0 or from 1"):
        read(rows)
    is_right = SHARES.argmax(axis=1) == GOLD % 3
    assert read(rows, options="1,2,3,4").label.tolist() == is_right.tolist()


@pytest.mark.parametrize("tie", ["both", "Neither", "tie"])
def test_a_tie_is_left_out_unless_it_has_a_column(tie):
    rows = {"A": 0.8 * P, "B": 0.8 - 0.8 * P, "gold": [tie] * 300 + [*LETTERS[1 - Y[300:]]]}
    assert (len(read(rows)), len(read(rows | {tie: 0.2}))) == (700, 1000)


def test_the_advice_on_a_third_answer_works_however_yes_is_spelled():
    rows = {"confidence": SURE, "answer": np.where(SURE < 0.6, "unsure", SAID), "label": Y}
    assert read(rows, meaning="confidence").label.tolist() == (RIGHT & (SURE >= 0.6)).tolist()


@pytest.mark.parametrize("nothing", ["N/A", "--", "Unknown"])
def test_a_scenario_that_means_none_groups_no_rows_with_or_without_a_reader(nothing):
    rows = CLEAN.assign(scenario=[nothing] * 900 + [*map(str, range(50))] * 2)
    assert [as_answers(table).scenario.max() + 1 for table in (rows, read(rows))] == [950, 950]


def test_too_many_different_cells_are_refused(tmp_path, monkeypatch):
    CLEAN.to_csv(tmp_path / "mine.csv", index=False)
    monkeypatch.setattr(unpack, "MOST_DIFFERENT", 900)
    with pytest.raises(ValueError, match="900 of them different"):
        read(tmp_path / "mine.csv")
