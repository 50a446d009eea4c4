"""The response-level ξ calibrator, on simulated responses with a planted token effect."""

import numpy as np
import pytest

from calib_helpers import CalibrationWarning, PlattScaling, brier, logit
from calib_helpers.datasets import simulate_responses
from calib_helpers.tokens import Responses, XiResponseScaling

TRAIN, TEST = simulate_responses(1000), simulate_responses(3000, random_state=1)
FITTED = XiResponseScaling(tuned_for="templates").fit(TRAIN, TRAIN.table.correct)


def test_it_recovers_the_planted_confidence_and_beats_response_platt():
    summary_only = XiResponseScaling(token_offsets=False).fit(TRAIN, TRAIN.table.correct)
    p, planted = summary_only.predict(TEST), TEST.confidence[3::5]
    assert np.abs(p - planted).mean() < 0.05
    platt = PlattScaling().fit(TRAIN.mean_confidence(), TRAIN.table.correct)
    y = TEST.table.correct
    assert brier(y, p) < brier(y, platt.predict(TEST.mean_confidence()))


def test_a_token_that_goes_with_wrong_responses_gets_a_negative_offset():
    train = Responses.from_tokens([["a", "maybe"], ["a", "surely"]] * 50, [[0.9, 0.9]] * 100)
    fitted = XiResponseScaling(tuned_for="templates").fit(train, [0, 1] * 50)
    assert fitted.offsets_["maybe"] < -1 < 1 < fitted.offsets_["surely"]
    assert fitted.predict(train[:2]) == pytest.approx([0, 1], abs=0.1)


def test_the_three_numbers_by_hand():
    some = Responses.from_tokens([["The", " 42", " 43"], [" 42"]], [[0.9, 0.5, 0.1], [0.75]])
    by_hand = np.log([[9, 1 / 3, 0.045], [3, 3, 0.75]])
    assert FITTED._summary(some) == pytest.approx(by_hand)


def test_unseen_tokens_retreat_to_the_training_accuracy_and_an_empty_response_gets_zero():
    strange = Responses.from_tokens([["new", "words"], []], [[0.99, 0.99], []])
    assert FITTED.predict(strange) == pytest.approx([TRAIN.table.correct.mean(), 0])
    bold = XiResponseScaling(cautious=False, tuned_for="templates").fit(TRAIN, TRAIN.table.correct)
    assert bold.predict(strange)[0] > 0.9


def test_a_prediction_does_not_depend_on_the_other_test_rows():
    assert FITTED.predict(TEST[[7, 3]]) == pytest.approx(FITTED.predict(TEST)[[7, 3]])


def test_an_empty_selection_warns_and_still_predicts():
    with pytest.warns(CalibrationWarning, match="No token is selected"):
        plain = XiResponseScaling(threshold=2).fit(TRAIN, TRAIN.table.correct)
    assert brier(TEST.table.correct, plain.predict(TEST)) < 0.22


VARIED = XiResponseScaling().fit(TRAIN, TRAIN.table.correct)


@pytest.mark.parametrize("words", [["new"] * 5, ["The"], ["The"] * 40], ids=len)
def test_for_varied_questions_strange_words_or_lengths_retreat_to_response_platt(words):
    strange = Responses.from_tokens([words, []], [[0.8] * len(words), []])
    platt = PlattScaling().fit(TRAIN.mean_confidence(), TRAIN.table.correct)
    assert VARIED.predict(strange) == pytest.approx([*platt.predict([0.8]), 0])


def test_for_varied_questions_an_offset_is_smaller_and_is_still_in_log_odds():
    train = Responses.from_tokens([["a", "maybe"], ["a", "surely"]] * 50, [[0.9, 0.9]] * 100)
    bold = XiResponseScaling(tuned_for="templates").fit(train, [0, 1] * 50)
    with pytest.warns(CalibrationWarning, match="Every score is the same"):
        shy = XiResponseScaling().fit(train, [0, 1] * 50)
    assert 0 < shy.offsets_["surely"] < bold.offsets_["surely"] / 2
    gap = shy.offsets_["surely"] - shy.offsets_["maybe"]
    assert np.diff(logit(shy.predict(train[:2]))) == pytest.approx([gap])


def test_an_unknown_tuning_is_refused():
    with pytest.raises(ValueError, match="tuned_for"):
        XiResponseScaling(tuned_for="real").fit(TRAIN, TRAIN.table.correct)
