"""Hold a reading against the rows, and stop at what no true reading would give."""

import numpy as np
import pandas as pd

from calib_helpers._options import option
from calib_helpers._validation import Floats
from calib_helpers.readers.answers import BLANK, Answers
from calib_helpers.readers.apply_reading import NOT_YES_NO
from calib_helpers.readers.cells import MISSING, ROLES, TIES, Cells, as_choice
from calib_helpers.readers.guess_reading import third_answer, which_meaning, written_scores
from calib_helpers.readers.reading import NONE, ROUNDING, SCALES, Reading

LEAST_MASS = 1e-3


def check_reading(cells: Cells, reading: Reading, answers: Answers) -> None:
    """Raise, naming the option to give, if the answers in these rows contradict their reading."""
    usable = answers[cells.is_usable()]
    is_guessed = reading.prob and "meaning" not in reading.given
    if reading.prob:
        _scale_fits(cells, reading)
    if is_guessed and reading.meaning == "p_yes" and reading.answer:
        _p_yes_follows_the_answers(cells, reading, usable)
    if reading.compares_answers:
        (_truths_are_options if reading.options else _answers_can_match)(cells, reading, answers)
    elif name := reading.correct or reading.label:
        _labels_are_yes_or_no(cells, reading, name)
    if reading.event == "yes" and reading.label and "label" not in reading.given:
        _truths_agree_with_marks(cells, reading, answers)
    p, y = usable.p[usable.has_label], usable.label[usable.has_label]
    if is_guessed and reading.event == "right" and not reading.options:
        _low_confidence_is_not_a_sure_no(reading, p, y)
    if reading.prob and not reading.scenario and "scenario" not in reading.given:
        _rows_are_not_copies(reading, p, y)


def require_mass(mass: Floats) -> None:
    """Refuse replies in which the model was not about to write one of the answers."""
    if len(mass) and (typical := np.median(mass)) < LEAST_MASS:
        raise ValueError(
            f"The answers together hold almost no mass here ({typical:.0e} on a typical row), so "
            "their shares say nothing of what the model would write. It may think before it "
            "answers: turn that off, or end the prompt where the answer begins, and ask again."
        )


def _scale_fits(cells: Cells, reading: Reading) -> None:
    """One test for a scale that was guessed or saved. One that the user gave need only hold."""
    x, (words, low, high) = written_scores(cells, reading), SCALES[str(reading.scale)]
    outside, is_small = x[abs(x - x.clip(low, high)) > ROUNDING], (x >= 0) & (x <= 1)
    n_under_1, n_over_1 = np.sum((x > 0.5) & (x <= 1)), np.sum((x > 1) & (x <= 5))
    if len(outside) > len(x) / 2:
        doubt = f"most of it is out of range, as {outside[0]:g} is"
    elif "scale" in reading.given or high <= 1:
        return
    elif is_small.all() and np.any(x % 1) and (low == 0 or len(x) >= 20):
        doubt = "runs only from 0 to 1 (Excel stores 90% as 0.9)"
    elif high == 100 and not reading.options and n_under_1 > n_over_1:
        doubt = "crowds under 1, as if it were to mix percentages with probabilities"
    else:
        return
    raise ValueError(
        f"{reading.prob[0]!r} is read as {words}, but {doubt}. Put it on one scale, and say which "
        f"with {option('scale', *SCALES)}."
    )


def _p_yes_follows_the_answers(cells: Cells, reading: Reading, usable: Answers) -> None:
    on_yes, on_no = usable.p[usable.answer == 1], usable.p[usable.answer == 0]
    if len(on_yes) and len(on_no) and on_no.max() < on_yes.min():
        return  # a threshold other than 0.5
    # A sampled answer goes against P(yes) about as often as P(yes) says it will.
    chance = np.minimum(both := np.concatenate([on_yes, on_no]), 1 - both)
    by_sampling = chance.sum() + 3 * np.sqrt(chance.sum()) + cells.strays
    against = np.sum(on_yes < 0.5) + np.sum(on_no > 0.5)
    if against > by_sampling or (len(on_no) > 1 and np.mean(on_no > 0.5) >= 0.9):
        raise ValueError(
            f"{reading.prob[0]!r} contradicts {reading.answer!r} on {against:,} of {len(both):,} "
            f"rows. {which_meaning()} If {reading.answer!r} is the true answer, give "
            f"{option('label', str(reading.answer))}."
        )


def _labels_are_yes_or_no(cells: Cells, reading: Reading, name: str) -> None:
    """Refuse classes, or other words for yes and no, in the labels or the answers they need."""
    uses_answer = reading.event == "yes" and (reading.meaning == "confidence" or reading.correct)
    if uses_answer and (word := third_answer(cells, reading)):
        raise ValueError(
            f"{reading.answer!r} holds a third answer beside yes and no: {word[:40]!r}. To judge "
            f"the confidence in whichever answer was given, give {option('meaning', 'confidence')}."
            " Otherwise take those rows out."
        )
    others = cells.other_words(name, reading)
    is_third = reading.positive and reading.label and others.max() > cells.strays
    if is_third or not cells.is_yes_no(name, reading):
        for_more = option("options")
        if reading.prob:
            for_more += f", or {option('meaning', 'confidence')} and the model's {option('answer')}"
        raise ValueError(
            f"{name!r} holds {others.index[0][:40]!r}, which {NOT_YES_NO}. Of two words, name the "
            f"yes with {option('positive')}. For more, give {for_more}. Or pick another "
            f"{option('label')}."
        )


def _truths_agree_with_marks(cells: Cells, reading: Reading, answers: Answers) -> None:
    """Classifiers often call their own answer the label."""
    usable = cells.is_usable() & answers.has_answer & answers.has_label
    for name in cells.named(ROLES["correct"]):
        against = np.sum(usable & (cells.marks(name) == 1 - answers.right))
        # With no column of answers, a threshold other than 0.5 explains some.
        is_explained = not reading.answer and not answers.right[usable].all()
        if against > (usable.sum() / 2 if is_explained else cells.strays):
            raise ValueError(
                f"{name!r} contradicts {reading.label!r} on {against:,} rows. Say which to trust, "
                f"with {option('label', str(reading.label))} or {option('correct', name)}."
            )


def _truths_are_options(cells: Cells, reading: Reading, answers: Answers) -> None:
    truths = cells.words(str(reading.label))
    is_stated = ~truths.isin([*MISSING, *TIES])
    others = truths[is_stated & (answers.truth == BLANK)]
    if len(others) > max(cells.strays * (len(others) < is_stated.sum()), is_stated.sum() / 10):
        raise ValueError(
            f"The options {list(reading.options[:8])} do not match {reading.label!r}, which holds "
            f"{_some(others)}. Give {option('options')} the names that it uses, in the order of "
            f"the scores; or take those rows out; or give {option('correct')} a column that says "
            "whether the model was right."
        )


def _answers_can_match(cells: Cells, reading: Reading, answers: Answers) -> None:
    if cells.is_yes_no(reading.answer, reading) and cells.is_yes_no(reading.label, reading):
        return
    rows = cells.is_usable() & answers.has_label
    given, wanted = (cells.words(str(n), as_choice)[rows] for n in (reading.answer, reading.label))
    never_true, never_said = (~given.isin(wanted)).mean(), (~wanted.isin(given)).mean()
    # Among a few classes, a model seldom answers outside them, and seldom shuns one.
    are_classes = len(wanted) >= 10 * wanted.nunique() and never_true > 0
    are_apart = never_true > 0.2 or never_said > 0.2 or min(never_true, never_said) > 0.03
    never_match = len(given) >= 30 and not (given == wanted).any()
    if (len(given) > 1 and never_true == 1) or never_match or (are_classes and are_apart):
        raise ValueError(
            f"The model's answers, such as {_some(given)}, do not match those in "
            f"{reading.label!r}, such as {_some(wanted)}. Spell them alike; or, if there are two, "
            f"name the yes with {option('positive')}; or give {option('correct')} a column that "
            "says whether the model was right."
        )


def _some(words: "pd.Series[str]") -> list[str]:
    return [word[:40] for word in words.unique()[:5]]


def _low_confidence_is_not_a_sure_no(reading: Reading, p: Floats, y: Floats) -> None:
    """P(yes) beside marks makes a V: the model is right at both ends, and wrong in between."""
    low, middle = y[p < 0.25], y[abs(p - 0.5) <= 0.25]
    if min(len(low), len(middle)) < 20 or low.mean() < 0.5:
        return
    if low.mean() - middle.mean() > 1.5 * np.sqrt(1 / len(low) + 1 / len(middle)):  # 3 errors
        raise ValueError(
            f"The model is right on {low.mean():.0%} of the rows where {reading.prob[0]!r} is "
            f"lowest, and on {middle.mean():.0%} of the middling ones. {which_meaning()}"
        )


def _rows_are_not_copies(reading: Reading, p: Floats, y: Floats) -> None:
    """Rows that only share a score often differ in their label. Copies never do."""
    tied = pd.Series(y).groupby(p).agg(["size", "mean"]).query("size > 1")["mean"]
    agreed = tied[tied.isin([0, 1])]
    # By chance, neighbouring ties would disagree no more often than the rows within one do.
    if np.count_nonzero(np.diff(agreed)) > 10 + 3 * (len(tied) - len(agreed)):
        raise ValueError(
            f"{len(agreed):,} rows seem to be repeated, score and label alike, and copies are no "
            f"new evidence. Give {option('scenario', reading.prob[0])} to count each once, or "
            f"{option('scenario', NONE)} if they are different questions."
        )
