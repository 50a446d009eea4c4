"""The shipped generated responses, and the comparisons that were made from them."""

import json

import numpy as np
import pandas as pd
import pytest

from calib_helpers.datasets import DOMAINS, data_card, load_generated, load_sweeps
from calib_helpers.tokens import calibrator_family
from tools.open_questions.domains import generate
from tools.sweeps import RUNS, run

QUESTIONS, CARD = pd.DataFrame(generate()), data_card("generated")


@pytest.mark.parametrize("domain", DOMAINS)
def test_each_domain_is_of_the_generated_questions_and_is_on_the_card(domain):
    parts = [load_generated(domain, split) for split in ("train", "test")]
    table, asked = pd.concat(part.table for part in parts), ["id", "split", "question", "answer"]
    wanted = QUESTIONS[(QUESTIONS.kind == domain) & (QUESTIONS.split != "pool")]
    assert table[asked].to_numpy().tolist() == wanted[asked].to_numpy().tolist()
    assert table.question.is_unique and len(table) == 1500
    assert 0.3 < table.correct.mean() < 0.8
    assert table.stated_number.count() == table.stated_words.count() == 300

    lengths = np.concatenate([part.lengths for part in parts])
    assert ((table.finish_reason == "length") == (lengths == 96)).all()
    assert f"| {table.correct.mean():.2f} | {lengths.mean():.0f} | {sum(lengths == 96)} |" in CARD
    assert [column for column in table if f"`{column}`" not in CARD] == []
    assert all(json.dumps(value).strip('"') in CARD for value in table.attrs.values())


def test_the_tokens_spell_the_response():
    some = load_generated("sums", "test")[::50]
    assert [
        "".join(some[i].tokens).strip() for i in range(len(some))
    ] == some.table.response.tolist()


def test_the_sweeps_hold_every_run_and_are_on_the_card():
    sweeps = load_sweeps()
    sizes = sweeps.groupby(["train", "n_train", "part", "loss"]).size().to_dict()
    assert sizes == {key: 3 * (len(calibrator_family(loss=key[3])) + 4) for key in RUNS}
    assert [column for column in sweeps if f"`{column}`" not in CARD] == []


@pytest.mark.parametrize("settings", [RUNS[1], RUNS[7], RUNS[-2]], ids=str)
def test_a_sample_of_the_sweeps_is_reproduced_by_refitting(settings):
    fresh = run(*settings, only=["FrequencyTS_m", "FPS_r", "TokenCalibrator"])
    both = fresh.merge(load_sweeps(), on=["train", "n_train", "part", "loss", "method", "test"])
    assert len(both) == 3 * 7
    for column in ("Brier", "gap"):
        assert both[f"{column}_x"].tolist() == pytest.approx(
            both[f"{column}_y"].tolist(), abs=1e-3, nan_ok=True
        )
