"""The compact record against a plain softmax over a whole (simulated) vocabulary."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from calib_helpers._formats.generated import pack_logits, write_generated
from calib_helpers.datasets import load_responses
from calib_helpers.tokens.compact import compress

N_STEPS, N_WORDS, CANDIDATES = 60, 20_000, [3, 7, 11, 500]


@pytest.fixture(scope="module")
def full():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2.5, (N_STEPS, N_WORDS)).astype(np.float32)
    logits[:, :20] += rng.normal(15, 3, (N_STEPS, 20))
    return logits


def write(path, full, **header):
    chosen = full.argmax(1)
    rows = [{"tokens": part.tolist()} for part in np.split(chosen, [10, 10, 35])]
    header |= dict.fromkeys(("model", "revision", "dtype", "prompt"), "")
    header |= {"candidates": CANDIDATES, "vocabulary": {i: f"<{i}>" for i in range(501)}}
    arrays = pack_logits(compress(full, chosen, np.array(CANDIDATES)))
    arrays["hidden"] = np.arange(N_STEPS)[:, None]
    arrays["question_embedding"] = arrays["response_embedding"] = np.arange(4)[:, None]
    write_generated(path, header, rows, arrays)
    return path


@pytest.fixture(scope="module")
def stored(full, tmp_path_factory):
    return load_responses(write(tmp_path_factory.mktemp("record") / "mine.npz", full))


@pytest.mark.parametrize("xi_temperature", [0.25, 0.9, 1, 1.2, 20])
def test_stored_confidences_match_the_full_softmax_across_the_range(full, stored, xi_temperature):
    per_step = np.geomspace(0.25, 20, N_STEPS)
    for temperature in [*np.geomspace(0.25, 20, 13), per_step]:
        scaled = full / np.reshape(temperature, (-1, 1))
        scaled[:, [3, 11]] /= xi_temperature
        expected = softmax(scaled, axis=1)[np.arange(N_STEPS), full.argmax(1)]
        got = stored.confidence_at(
            temperature, selected=["<3>", "<11>"], xi_temperature=xi_temperature
        )
        assert got == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("temperature", [0.24, 20.5, np.inf])
def test_a_temperature_outside_the_range_is_refused(stored, temperature):
    with pytest.raises(ValueError, match=r"temperatures from 0\.25 to 20 only"):
        stored.confidence_at(temperature)


def test_a_token_without_a_column_is_refused(stored):
    with pytest.raises(ValueError, match="no column for the tokens"):
        stored.confidence_at(1, selected=["<4>"])


@pytest.mark.parametrize("rows", [[3, 1, 0], pd.Series([False, True, False, True]), slice(2, None)])
def test_a_subset_keeps_each_response_with_its_own_tokens_and_vectors(stored, rows):
    subset, positions = stored[rows], np.arange(4)[rows]
    assert subset.mean_confidence(subset.confidence_at(2)) == pytest.approx(
        stored.mean_confidence(stored.confidence_at(2))[positions]
    )
    assert subset.vectors["question_embedding"].ravel().tolist() == positions.tolist()
    assert (stored.owner[subset.vectors["hidden"].ravel()] == positions[subset.owner]).all()


def test_format_version_1_opens():
    """The file holds these simulated logits. It must open in every later release: never edit it."""
    logits = np.array([[4, 1, 0, -2], [0.5, 1, 3, 2]])
    old = load_responses(Path(__file__).parents[1] / "stored" / "generated_version_1.npz")
    assert list(old.tokens) == ["It", " 7"] and old.table.finish_reason.tolist() == ["stop"]
    assert [vector.ravel().tolist() for vector in old.vectors.values()] == [[1, 2], [3], [4]]
    expected = softmax(logits / [2, 6, 2, 2], axis=1)[[0, 1], [0, 2]]
    got = old.confidence_at(2, selected=[" is"], xi_temperature=3)
    assert got == pytest.approx(expected, abs=1e-3)


def test_another_file_or_a_later_version_is_refused(full, tmp_path):
    (tmp_path / "other.npz").write_text("p,label")
    with pytest.raises(ValueError, match="is not from `calib record --generate`"):
        load_responses(tmp_path / "other.npz")
    with pytest.raises(ValueError, match="Upgrade calib_helpers"):
        load_responses(write(tmp_path / "later.npz", full, version=2))
