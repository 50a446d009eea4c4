import gzip
import json

import numpy as np
import pytest

from calib_helpers.datasets import MODELS, data_card, load_readings, load_recording, load_yes_no
from calib_helpers.datasets.recordings import SPLITS
from tools.questions.readings import reading_requests
from tools.questions.splits import generate

# Whole files in format version 1. They must open in every later release: never edit them.
VERSION_1 = b"""\
{"format": "calib-yes-no", "version": 1, "model": "m", "revision": null, "dtype": "float32", \
"yes_tokens": ["Yes", " yes"], "no_tokens": ["No"], "prompt": "{question}"}
{"question": "Is it?", "label": 1, "mine": "kept", "yes_logits": [-0.693147, -1.609438], \
"no_logits": [-1.386294], "top_tokens": [["Yes", -0.693147]], "log_partition": 0.0}
"""
TEXT_VERSION_1 = b"""\
{"format": "calib-text", "version": 1, "model": "m", "revision": null, "dtype": "float32", \
"prompt": "{question}"}
{"question": "How many?", "reply": "3", "finish_reason": "stop"}
"""


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("model", MODELS)
def test_each_recording_is_of_the_generated_questions_and_is_on_the_card(model, split):
    recording, questions = load_yes_no(model, split), generate(split)
    for column in ("id", "scenario", "kind", "context", "question", "label", "operands"):
        assert recording[column].tolist() == [question[column] for question in questions]
    assert np.isfinite(recording.z).all()
    assert recording.mass.between(0, 1.0001).all()
    card = data_card("yes_no")
    for value in recording.attrs.values():
        assert json.dumps(value).strip('"') in card
    for column in recording:
        assert f"`{column}`" in card


@pytest.mark.parametrize("split", ["dev", "test"])
def test_readings_are_of_the_generated_requests_and_are_on_the_card(split):
    readings, requests = load_readings(split), reading_requests(split)
    assert readings[list(requests[0])].to_dict("records") == requests
    card = data_card("readings")
    assert [text for text in (*readings, readings.attrs["revision"]) if text not in card] == []


def test_no_request_gives_away_a_value():
    assert not load_readings("test").question.str.contains(r"\d").any()


def test_text_format_version_1_opens(tmp_path):
    (tmp_path / "old.gz").write_bytes(gzip.compress(TEXT_VERSION_1))
    assert load_recording(tmp_path / "old.gz").to_dict("records") == [
        {"question": "How many?", "reply": "3", "finish_reason": "stop"}
    ]


def test_format_version_1_opens(tmp_path):
    (tmp_path / "old.gz").write_bytes(gzip.compress(VERSION_1))
    row = load_recording(tmp_path / "old.gz").iloc[0]
    assert (row.p, row.mass) == pytest.approx((0.736842, 0.95), abs=1e-6)
    assert (row.question, row.label, row.mine) == ("Is it?", 1, "kept")
    assert row.yes_logits == {"Yes": -0.693147, " yes": -1.609438}


@pytest.mark.parametrize(
    "content, message",
    [
        (VERSION_1, "not a finished recording"),
        (gzip.compress(VERSION_1)[:-20], "not a finished recording"),
        (gzip.compress(b'{"question": "Is it?"}'), "no header"),
        (gzip.compress(VERSION_1.replace(b'"version": 1', b'"version": 99')), "Upgrade"),
    ],
    ids=["not gzipped", "cut short", "no header", "from the future"],
)
def test_other_files_are_refused(content, message, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load_recording(tmp_path / "file")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="one of dev, test, drift"):
        load_yes_no(MODELS[0], "train")
