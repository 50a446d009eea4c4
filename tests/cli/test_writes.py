"""Every write is whole, replaces only its own sort of file, and changes none of the user's text."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

from calib_helpers.cli import main
from tests.readers.rows import CLEAN

WRITES = {
    "fix.json": "report mine.csv --save",
    "page.html": "report mine.csv --html",
    "out.csv": "apply fix.json mine.csv --output",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CLEAN[:300].to_csv("mine.csv", index=False)
    assert main(["report", "mine.csv", "--save", "fix.json"]) == 0


def everything():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def apply(data, name="new.csv"):
    Path(name).write_bytes(data)
    return main(["apply", "fix.json", name, "--output", "out.csv"])


@pytest.mark.parametrize("name", WRITES)
def test_a_full_disk_leaves_the_old_file_as_it_was(name, capsys):
    resource = pytest.importorskip("resource")
    assert main([*WRITES[name].split(), name]) == 0
    assert f" {name}" in capsys.readouterr().out
    before, limits = everything(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        status = main([*WRITES[name].split(), name])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and everything() == before


@pytest.mark.parametrize(
    "command",
    [
        "report mine.csv --save labels.csv",
        "report mine.csv --html fix.json",
        "report mine.csv --save other.json",
        "apply fix.json mine.csv --output labels.csv",
        "apply fix.json mine.csv --output annotated.csv",
        "apply fix.json out.csv --output link.csv",
    ],
)
def test_someone_elses_file_is_not_replaced(command):
    assert apply(b"p\n0.2\n") == 0
    os.link("out.csv", "link.csv")
    pd.read_csv("out.csv").assign(label=1).to_csv("annotated.csv", index=False)
    Path("labels.csv").write_text("id,label\n1,yes\n")
    Path("other.json").write_text('{"format": "mine"}')
    before = everything()
    assert main(command.split()) == 1 and everything() == before


def test_too_few_labels_do_not_replace_a_good_fix(capsys):
    CLEAN[:19].to_csv("few.csv")
    before = everything()
    assert main(["report", "few.csv", "--save", "fix.json"]) == 0
    assert "Nothing was saved" in capsys.readouterr().out and everything() == before


@pytest.mark.parametrize(
    "text, encoding",
    [("Привет", "cp1251"), ("こんにちは", "cp932"), ("café", "cp1252"), ("    return x ", "utf-8")],
)
def test_text_goes_back_as_it_came(text, encoding):
    assert apply(f"p,note\n0.2,{text}\n".encode(encoding)) == 0
    assert f",{text},".encode(encoding) in Path("out.csv").read_bytes()


def test_keys_that_look_alike_stay_apart_and_half_an_emoji_is_shown():
    lines = [{"p": 0.2, "userId": "a", "user_id": "b"}, {"p": 0.3, "user_id": "\ud83d"}]
    assert apply("\n".join(map(json.dumps, lines)).encode(), "new.jsonl") == 0
    written = pd.read_csv("out.csv", keep_default_na=False)
    assert (written.userId.tolist(), written.user_id.tolist()) == (["a", ""], ["b", r"\ud83d"])


def test_a_last_column_needs_no_title():
    assert apply(b"id,p_yes,\n1,0.2,checked\n2,0.9,\n") == 0
    assert pd.read_csv("out.csv").iloc[0, :5].tolist() == [2, 1, 0.2, "checked", 0.2]


def test_terminal_codes_are_shown_as_text(capsys):
    CLEAN[:300].assign(kind="a\x1b[31m", **{"\x1b[2J": 1}).to_csv("mine.csv", index=False)
    assert main(["report", "mine.csv", "--save", "fix.json", "--note", "\x1b[1m"]) == 0
    assert main(["apply", "fix.json", "mine.csv", "--output", "out.csv"]) == 0
    printed = "".join(capsys.readouterr())
    assert "\x1b" not in printed and r"a\x1b[31m" in printed
