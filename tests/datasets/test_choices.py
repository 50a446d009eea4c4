"""SmolLM3-3B's choices among options, and its verdicts."""

import json

import numpy as np
import pandas as pd
import pytest

from calib_helpers.datasets import data_card, load_generated, load_judged, load_options
from tools.real_questions.recordings import NOT_OURS

CARD = data_card("choices")
COUNTRIES = ["country_A", "country_B", "country_C", "country_D"]


@pytest.mark.parametrize(("split", "written"), [("dev", "train"), ("test", "test")])
@pytest.mark.parametrize(("wording", "n_towns"), [("town first", 300), ("town last", 150)])
def test_each_town_is_asked_in_all_four_rotations(split, written, wording, n_towns):
    table = load_options(split, wording=wording)
    towns = load_generated("cities", written).table[:n_towns]
    assert table.scenario.tolist() == towns.id.repeat(4).tolist()
    for shown in table[COUNTRIES].to_numpy().reshape(n_towns, 4, 4):
        assert len(set(shown[0])) == 4
        assert all((np.roll(shown[turn], turn) == shown[0]).all() for turn in range(4))
    assert all(row[f"country_{row.label}"] == row.country for _, row in table.iterrows())
    assert table.mass.median() > 0.9


@pytest.mark.parametrize(("model", "n_rows"), [("smollm2-1.7b", 800), ("smollm3-3b", 400)])
def test_the_verdicts_are_on_the_answers_that_ship(model, n_rows):
    judged = load_judged(model)
    tables = [load_generated("cities", split, model=model).table for split in ("train", "test")]
    answers = pd.concat(tables).set_index("id").loc[judged.id]
    assert judged.id.nunique() == n_rows and judged.mass.median() > 0.9
    assert judged.proposed.tolist() == answers.final.tolist()
    assert judged.label.tolist() == answers.correct.tolist()


def test_the_verdicts_on_problems_ship_without_the_problems():
    judged = load_judged("smollm2-1.7b", domain="gsm8k")
    answers = load_generated("gsm8k", "test").table
    assert judged.id.tolist() == answers.id.tolist() and judged.mass.median() > 0.8
    assert judged.label.tolist() == answers.correct.tolist()
    assert not set(NOT_OURS) & set(judged)
    with pytest.raises(ValueError, match="With domain='gsm8k', model"):
        load_judged("smollm3-3b", domain="gsm8k")


def test_the_card_has_every_column_and_the_model():
    for table in (load_options("dev"), load_judged("smollm2-1.7b"), load_judged("smollm3-3b")):
        assert [column for column in table if f"`{column}`" not in CARD] == []
        assert all(json.dumps(table.attrs[key])[1:-1] in CARD for key in ("model", "revision"))
    for wording in ("town first", "town last"):
        first = load_options("dev", wording=wording).iloc[0]
        assert f"{first.context}\n\n{first.question}" in CARD
