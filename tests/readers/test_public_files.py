"""Other people's files, which are not shipped. docs/benchmarks.md says where each is from."""

import os
from pathlib import Path

import pytest

from calib_helpers import accuracy, ece
from calib_helpers.readers import read_responses, read_table
from calib_helpers.report import diagnose

FOLDER = Path(os.environ.get("CALIB_PUBLIC_DATA", ""))
pytestmark = pytest.mark.skipif(
    not os.environ.get("CALIB_PUBLIC_DATA"), reason="CALIB_PUBLIC_DATA is not set"
)


@pytest.mark.parametrize(
    "name, n_rows, expected",
    [
        ("image-classifiers/snacks.csv", 952, 0.0244),
        ("image-classifiers/probs_resnet110_c10_logits.csv", 10_000, 0.0475),
        ("multiple-choice/Llama3-8b.csv", 42_814, 0.1901),
        ("multiple-choice/Llama3-70b.csv", 42_814, 0.1740),
    ],
)
def test_ece_in_ten_bins(name, n_rows, expected):
    table = read_table(FOLDER / name, quiet=True)
    assert (len(table), table.attrs["event"]) == (n_rows, "right")
    assert round(ece(table.label, table.p, n_bins=10), 4) == expected


def test_rows_at_exactly_one_are_kept():
    table = read_table(FOLDER / "multiple-choice/Llama3-70b.csv", quiet=True)
    assert (table.p == 1).sum() == 11_699


def test_a_real_models_lean_toward_the_first_option_is_found():
    found = diagnose(read_table(FOLDER / "options/llama13b_mmlu.csv", quiet=True)).to_dict()
    assert (found["favoured"], found["recommendation"]) == ("A", "per_option")
    assert "picks it 43% of the time, and 'A' is the true answer 23%" in found["advice"][0]


def test_boolq():
    table = read_table(FOLDER / "boolq/boolq_gpt-4o.csv", quiet=True)
    assert (table.attrs["event"], table.attrs["n_skipped"]) == ("yes", 4)
    assert round(accuracy(table.label, table.p), 3) == 0.829
    assert round(ece(table.label, table.p, n_bins=10), 3) == 0.163
    certain = table[table.p.isin([0, 1])]
    assert (len(certain), (certain.p != certain.label).sum()) == (146, 17)


@pytest.mark.parametrize(
    "name, opening",
    [
        ("gemini_vertex.json", "2 + 2 = 4"),
        ("openai_chat_real.json", '{"name":"Science Fair"'),
        ("openai_chat_stream_top5.jsonl", "The smallest continent"),
        ("openai_responses_api.json", "The capital of Minas Gerais is Belo Horizonte."),
        ("openai_spec_example.json", "Hello! How can I assist you today?"),
    ],
)
def test_api_responses(name, opening):
    table = read_responses(FOLDER / "api-responses" / name, quiet=True).table
    assert table.response.item().startswith(opening)
    assert (table.n_unknown.item(), table.attrs["n_skipped"]) == (0, 0)
