"""The shipped responses to real questions, and the confidences that were made from them."""

import json

import numpy as np
import pandas as pd
import pytest

from calib_helpers.datasets import data_card, load_asked_again, load_generated, load_trial
from calib_helpers.datasets.recordings import ANSWERED, ASKED_AGAIN, DATA, REAL_DOMAINS, TRIALS
from calib_helpers.tokens import calibrator_family
from tools.real_questions.graders import same_country
from tools.real_questions.recordings import NOT_OURS
from tools.real_questions.trial import confidences

CARD = data_card("real")
AGAIN = [(domain, how) for domain, ways in ASKED_AGAIN.items() for how in ways]


@pytest.mark.parametrize("domain", REAL_DOMAINS)
def test_each_domain_is_split_by_scenario_and_is_on_the_card(domain):
    train, test = parts = [load_generated(domain, split) for split in ("train", "test")]
    table = pd.concat(part.table for part in parts)
    assert min(len(train), len(test)) >= 400 and table.id.is_unique
    assert not set(train.table.scenario) & set(test.table.scenario)

    n_cut, lengths = sum(table.finish_reason == "length"), np.r_[train.lengths, test.lengths]
    assert n_cut < 0.05 * len(table)
    figures = [len(train), len(test), f"{table.correct.mean():.2f}", f"{lengths.mean():.0f}", n_cut]
    assert " | ".join(map(str, figures)) in CARD
    assert [column for column in table if f"`{column}`" not in CARD] == []
    assert all(json.dumps(value).strip('"') in CARD for value in table.attrs.values())


def test_no_question_or_answer_of_a_public_set_is_shipped():
    tables = [load_generated(d, s).table for d in ("gsm8k", "xquad") for s in ("train", "test")]
    tables += [load_generated("gsm8k", s, model="smollm3-3b").table for s in ("train", "test")]
    tables += [load_asked_again("gsm8k", how) for how in ASKED_AGAIN["gsm8k"]]
    assert not {column for table in tables for column in table} & set(NOT_OURS)


def test_the_towns_have_the_grades_that_the_grader_gives():
    towns = load_generated("cities", "test").table
    assert [same_country(row) for row in towns.to_dict("records")] == towns.correct.tolist()


@pytest.mark.parametrize(("domain", "how"), AGAIN)
def test_what_was_asked_again_covers_the_questions(domain, how):
    again = load_asked_again(domain, how)
    train, test = (load_generated(domain, split).table.id.tolist() for split in ("train", "test"))
    wanted, n_samples = (train + test, 10) if domain == "cities" else (test[:150], 4)
    assert (again.id.value_counts()[wanted] == (n_samples if how == "samples" else 1)).all()
    assert again.attrs["revision"] in CARD
    if how == "p_true":
        assert again.mass.median() > 0.5
    else:
        assert again.reply_tokens.map(len).equals(again.reply_logprobs.map(len))


@pytest.mark.parametrize("domain", ANSWERED["smollm3-3b"])
def test_the_second_model_answered_the_same_questions(domain):
    parts = {s: load_generated(domain, s, model="smollm3-3b") for s in ("train", "test")}
    both = pd.concat(part.table.assign(length=part.lengths) for part in parts.values())
    n_cut = sum(both.finish_reason == "length")
    assert (
        f"| `{domain}` | {both.correct.mean():.2f} | {both.length.mean():.0f} | {n_cut} |" in CARD
    )
    for split, part in parts.items():
        table = part.table
        assert table.id.tolist() == load_generated(domain, split).table.id[:300].tolist()
        assert table.attrs["revision"] in CARD and "SmolLM3" in table.attrs["model"]
    assert both.stated_number.count() == both.stated_words.count() == 100


@pytest.mark.parametrize(("model", "domain"), [(m, d) for m in TRIALS for d in ANSWERED[m]])
def test_the_ready_made_confidences_are_reproduced_by_refitting(model, domain):
    refitted = confidences(model, domain, ["FrequencyTS_m", "FPS_r", "TokenCalibrator"])
    for test, fresh in refitted.items():
        stored = load_trial(domain, test, model=model)
        assert set(calibrator_family()) < set(stored) and len(fresh.columns) == 11
        assert (fresh - stored[fresh.columns]).abs().max(axis=None) < 1e-3


def test_the_data_stay_within_60_megabytes():
    assert sum(path.stat().st_size for path in DATA.rglob("*")) < 60e6
