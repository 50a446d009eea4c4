"""The recorder's input, journal and command line. test_record_models.py runs real models."""

import gzip
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from calib_helpers.cli import main
from calib_helpers.datasets import load_recording
from calib_helpers.record.questions import YES_NO_PROMPT, make_prompts, read_questions
from calib_helpers.record.settings import Settings

QUESTIONS = [f"Is {'very ' * n}big bigger than small?" for n in range(6)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [json.dumps({"question": question, "label": "yes"}) for question in QUESTIONS]
    Path("questions.jsonl").write_text("\n".join(lines))


@pytest.fixture
def model(monkeypatch):
    """A made-up model in place of torch, so that the recorder's plumbing runs anywhere."""
    vocabulary = {"Yes": 0, "No": 1, "<think>": 2}

    class Model:
        tokenizer, token_text = (
            SimpleNamespace(get_vocab=vocabulary.copy),
            [*vocabulary].__getitem__,
        )
        latest, today, thinking, stops_at, asked = "first", "2030-01-01", -1, None, ()

        def __init__(self, settings):
            self.description = {"model": settings.model, "dtype": "float32"}
            self.description["revision"] = settings.revision or self.latest
            self.description["date"] = str(settings.date or self.today)

        def reply(self, chats, max_tokens, measure):
            Model.asked = [prompt for (prompt,) in chats.values()]
            for job, (prompt,) in chats.items():
                if prompt == self.stops_at and [*Path().glob("*.partial")]:
                    raise KeyboardInterrupt
                logits = np.array([len(prompt) / 10, 0, self.thinking])
                yield job, SimpleNamespace(steps=[measure(logits)])

    stand_in = SimpleNamespace(LanguageModel=Model)
    monkeypatch.setitem(sys.modules, "calib_helpers.record.model", stand_in)
    sys.modules.pop("calib_helpers.record.replies", None)
    yield Model
    sys.modules.pop("calib_helpers.record.replies", None)


def record(output, *options):
    command = ["record", "questions.jsonl", "--model", "fake", "--prompt", "{question}"]
    return main([*command, "--output", output, *options])


def test_a_stopped_run_resumes_to_the_same_bytes(model, capsys):
    assert record("whole.gz") == 0
    model.stops_at = QUESTIONS[3]
    assert record("cut.gz") == 130 and not Path("cut.gz").exists()
    with open("cut.gz.partial", "a") as journal:
        journal.write('{"question": "half a li')

    model.stops_at, model.latest, model.today = None, "a newer revision", "2030-01-02"
    capsys.readouterr()
    assert record("cut.gz") == 0
    assert model.asked == QUESTIONS[3:] and "3/6" in capsys.readouterr().err
    assert Path("cut.gz").read_bytes() == Path("whole.gz").read_bytes()
    assert not Path("cut.gz.partial").exists()
    assert load_recording("cut.gz").z.tolist() == [len(question) / 10 for question in QUESTIONS]


def test_options_keep_a_logit_each_and_a_label_among_them(model):
    record("mine.gz", "--options", "NO, Yes,<think>")
    table = load_recording("mine.gz")
    logits = np.array([[0, len(question) / 10, -1] for question in QUESTIONS])
    assert table[["z_NO", "z_Yes", "z_<think>"]].to_numpy() == pytest.approx(logits)
    assert table.p_NO.to_numpy() == pytest.approx(1 / np.exp(logits).sum(axis=1))
    assert set(table.label) == {"Yes"} and table.mass.to_numpy() == pytest.approx(1, abs=1e-4)


def test_a_recording_cut_at_the_end_of_a_line_is_refused(model):
    record("mine.gz")
    lines = gzip.decompress(Path("mine.gz").read_bytes()).splitlines(keepends=True)
    Path("mine.gz").write_bytes(gzip.compress(b"".join(lines[:-2])))
    with pytest.raises(ValueError, match="has 4 rows, and was recorded with 6"):
        load_recording("mine.gz")


def test_resuming_with_other_settings_is_refused(model, capsys):
    model.stops_at = QUESTIONS[1]
    record("cut.gz")
    assert record("cut.gz", "--prompt", "Well? {question}") == 1
    assert "started with a different prompt" in capsys.readouterr().err


def test_a_model_that_wants_to_think_is_stopped_with_the_cause(model, capsys):
    model.thinking = 30
    assert record("mine.gz") == 1
    assert "almost no mass" in (error := capsys.readouterr().err) and "'<think>'" in error
    assert not Path("mine.gz.partial").exists()


def test_a_finished_recording_is_never_overwritten(capsys):
    Path("done.gz").write_text("precious")
    assert main(["record", "questions.jsonl", "--model", "any", "--output", "done.gz"]) == 1
    assert "already exists" in capsys.readouterr().err
    assert Path("done.gz").read_text() == "precious"


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "torch", None)
    for name in ("model", "replies"):
        monkeypatch.delitem(sys.modules, f"calib_helpers.record.{name}", raising=False)
    assert main(["record", "questions.jsonl", "--model", "any", "--output", "new.gz"]) == 1
    assert '".[record]"' in capsys.readouterr().err


def test_questions_as_people_save_them():
    messy = '\ufeff{"Question ": "Is it?", "LABEL": " Yes", "Mine": 1}\r\n\r\n'
    Path("messy.jsonl").write_bytes((messy + '{"question": "Or?", "label": false}').encode())
    assert read_questions(Path("messy.jsonl"), Settings("any")) == [
        {"question": "Is it?", "label": 1, "Mine": 1},
        {"question": "Or?", "label": 0},
    ]


@pytest.mark.parametrize(
    "text, message",
    [
        ("\n\n", "holds no questions"),
        ("question,label\nIs it?,yes", "line 1: expected one JSON object a line"),
        ('{"question": "A?"}\n{"text": "B?"}', 'line 2: there is no "question"'),
        ('{"question": "A?", "label": "maybe"}', "the label 'maybe'"),
        ('{"question": "A?", "p": 0.3}', "'p' is taken"),
        ('{"question": "A?", "Question": "B?"}', "given twice"),
    ],
)
def test_bad_questions_get_a_message_and_no_traceback(text, message, capsys):
    Path("bad.jsonl").write_text(text)
    assert main(["record", "bad.jsonl", "--model", "any", "--output", "new.gz"]) == 1
    assert message in capsys.readouterr().err


def test_prompts():
    questions = [{"question": "Is {x} set?", "context": "x = 1"}, {"question": "Is it?"}]
    assert make_prompts(YES_NO_PROMPT, questions) == [
        "x = 1\n\nIs {x} set? Answer Yes or No.",
        "Is it? Answer Yes or No.",
    ]
    with pytest.raises(ValueError, match="'topic', which a question lacks"):
        make_prompts("{topic}: {context} {question}", questions)
    with pytest.raises(ValueError, match="never shows it"):
        make_prompts("{question}", questions)


@pytest.mark.parametrize(
    "options, message",
    [
        (["--generate", "8"], "'all' has only 6. Add questions, or lower --pool"),
        (["--generate", "0"], "--generate must be a whole number"),
        (["--pool", "2"], "--pool needs --generate"),
        (["--samples", "2"], "--samples needs --text"),
        (["--text", "8", "--seed", "1"], "--seed needs --samples"),
        (["--text", "8", "--samples", "0"], "--samples must be a whole number"),
        (["--options", "A,a"], "two or more different names"),
        (["--options", "A,B"], "the label 'yes' is not one of A, B"),
        (["--memory", "0"], "--memory is a number of gigabytes above 0"),
    ],
)
def test_options_that_cannot_work_are_refused_before_a_model_loads(options, message, capsys):
    assert main(["record", "questions.jsonl", "--model", "any", "--output", "a.npz", *options]) == 1
    assert message in capsys.readouterr().err
