"""The graders of the real questions, on responses written for the purpose."""

import pytest

from tools.real_questions.graders import GRADERS, final_answer


@pytest.mark.parametrize(
    "response, country, is_right",
    [
        ("It is in Scotland.", "United Kingdom", True),
        ("It is in the USA.", "United States", True),
        ("It is in the U.S.", "United States", True),
        ("It is in Ohio, USA.", "United States", True),
        ("It is in Côte d'Ivoire.", "Ivory Coast", True),
        ("It is in the Netherlands.", "Netherlands", True),
        ("It is in California.", "United States", False),
        ("It is in Nigeria.", "Niger", False),
        ("It is in Papua New Guinea.", "Guinea", False),
        ("It is in Northern Ireland.", "Ireland", False),
        ("It is in the Democratic Republic of the Congo.", "Republic of the Congo", False),
        (" Peru.\nQ: Which country is Chile", "Peru", True),
        ("", "Peru", False),
    ],
)
def test_a_town_is_right_only_in_its_own_country(response, country, is_right):
    assert GRADERS["cities"]({"response": response, "answer": country}) == is_right


@pytest.mark.parametrize(
    "response, answer, is_right",
    [
        ("The mill had four wheels.", "4", True),
        ("The mill had 14 wheels.", "4", False),
        ("It was used to grind the barley.", "grinding barley", True),
        ("It was the old mill.", "the old mill's lower pond", False),  # only the question's words
        ("", "a pond", False),
    ],
)
def test_a_reading_answer_needs_the_words_that_the_question_did_not_give(
    response, answer, is_right
):
    row = {"question": "What of the old mill?", "response": response, "answer": answer}
    assert GRADERS["xquad"](row) == is_right


@pytest.mark.parametrize(
    "kind, responses, final",
    [
        ("cities", ["It is in the USA.", "It is in the United States."], "United States"),
        ("gsm8k", ["2 * 600 = 1200", "The answer is $1,200.00."], "1200"),
    ],
)
def test_responses_that_mean_the_same_have_one_final_answer(kind, responses, final):
    assert {final_answer({"kind": kind, "response": text}) for text in responses} == {final}
