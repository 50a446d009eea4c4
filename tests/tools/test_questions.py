"""The generators' answers, worked out again from the words a model sees."""

import re
from datetime import date

import pytest

from tools.questions import wording
from tools.questions.scenarios import write_date
from tools.questions.splits import SPLITS, generate

ROWS = {name: generate(name) for name in SPLITS}


def rows_of(*kinds):
    return [row for rows in ROWS.values() for row in rows if row["kind"] in kinds]


def test_sums_follow_from_the_numbers_in_the_text():
    for row in rows_of("arithmetic"):
        values, question = row["operands"], row["question"]
        assert f"{values['quantity']} " in row["context"]
        assert f"${values['price']}" in row["context"]
        prices = [int(number) for number in re.findall(r"\$(\d+)", row["context"])]
        fee = sum(prices) - values["price"]
        bill = values["quantity"] * values["price"]
        bill += 0 if re.match("Leaving out|Without", question) else fee
        amount = int(re.search(r"\$(\d+)", question)[1])
        assert abs(bill - amount) >= 2
        assert row["label"] == ((bill > amount) == bool(re.search("more than|exceed", question)))


def test_dates_follow_from_the_dates_in_the_text():
    for row in rows_of("dates"):
        values, question = row["operands"], row["question"]
        days = {key: date.fromisoformat(day) for key, day in values.items() if key != "days"}
        for key, day in days.items():
            text = question if key == "deadline" else row["context"]
            assert write_date(day, True) in text or write_date(day, False) in text
        if "days" in values:
            excess = (days["end"] - days["start"]).days - int(re.search(r"\d+", question)[0])
        else:
            excess = (days.get("start", days.get("end")) - days["deadline"]).days
        assert abs(excess) >= 2
        asks_if_later = "more than" in question if "days" in values else "after" in question
        assert row["label"] == ((excess > 0) == asks_if_later)


def test_tone_follows_from_the_mood_of_the_text():
    for row in rows_of("tone"):
        pleased = any(sentence in row["context"] for sentence in wording.MOODS["pleased"])
        assert row["label"] == (pleased == (row["question"] in wording.MOOD_QUESTIONS["pleased"]))


def test_no_message_is_in_two_splits_and_no_question_is_asked_twice():
    messages = [{row["context"] for row in rows} for rows in ROWS.values()]
    assert len(set.union(*messages)) == sum(map(len, messages))
    for rows in ROWS.values():
        assert len({(row["context"], row["question"]) for row in rows}) == len(rows)


@pytest.mark.parametrize("name", SPLITS)
def test_yes_rate_is_as_stated(name):
    labels = [row["label"] for row in ROWS[name]]
    assert sum(labels) / len(labels) == pytest.approx(SPLITS[name].yes_rate, abs=0.04)


def test_the_drift_halves_keep_scenarios_whole():
    pairs = {(row["scenario"], row["half"]) for row in ROWS["drift"]}
    assert len(pairs) == len({scenario for scenario, _ in pairs})
