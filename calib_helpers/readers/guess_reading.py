"""Complete a reading from a table's names and values. Nothing else in the package guesses."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, replace
from itertools import permutations
from typing import Any

import numpy as np
from scipy import special

from calib_helpers._kinds import plain_name, vocabulary
from calib_helpers._options import option
from calib_helpers._validation import Floats
from calib_helpers.readers import cells as usual
from calib_helpers.readers.apply_reading import places, scores, what_was_said
from calib_helpers.readers.cells import Cells, as_choice, key_of
from calib_helpers.readers.reading import MEANINGS, NONE, ROLES, ROUNDING, SCALES, SENTINEL, Reading

_MEASURE = rf"(?:log[\W_]?prob|{'|'.join(usual.MEASURES)}|score|z)s?"


def with_saved(cells: Cells, given: Reading, saved: Reading, *, is_table: bool = True) -> Reading:
    """Return what the user gave, over as much of the saved reading as fits these cells."""
    kept: dict[str, Any] = asdict(saved)
    if given.positive not in (None, saved.positive):
        kept["negative"] = None
    for role in ROLES:
        is_unwanted = role in saved.given and kept[role] is None and role != "label"
        if not (kept[role] and cells.matching(kept[role])):
            kept[role] = NONE if is_unwanted else None
    if given.label or given.correct:
        kept |= {"label": None, "correct": None}
    if not is_table:
        kept |= {"prob": (), "scale": None, "meaning": None}
    elif saved.event and (cause := _misfit(cells, saved, given)):
        options = saved.options if saved.options and _has_just(cells, saved.options) else ()
        kept |= {"prob": (), "scale": None, "meaning": None, "options": options}
        cells.notes.append(f"It is read afresh, and not by a saved reading: {cause}.")
    elif saved.prob:
        is_lost = saved.answer and not kept["answer"]
        but = f", but for the column {saved.answer!r}, which it lacks" if is_lost else ""
        cells.notes.append(f"It is read by the saved reading{but}.")
    # A new file may be on another scale, so that is checked again.
    settled = {name for name in saved.given if kept.get(name)} - {"scale"} | {*given.given}
    said = {name: x for name, x in asdict(given).items() if x}
    return replace(Reading(**kept | said), given=tuple(sorted(settled)))


def _misfit(cells: Cells, saved: Reading, given: Reading) -> str:
    """Return why the saved columns of scores will not do, or nothing."""
    if not saved.prob:
        return "none was saved for a table"
    if saved.options:
        cells.nested_in(saved.prob[0].rpartition(".")[0])
    if lacking := [name for name in saved.prob if not cells.matching(name)]:
        return f"it has no column {lacking[0]!r}"
    if given.prob and tuple(n for name in given.prob for n in cells.matching(name)) != saved.prob:
        return "another column was named"
    if saved.options and "options" not in saved.given:
        groups = _named_as_options(cells, (), [*map(plain_name, saved.options)])
        if any({*saved.prob} < {*names} for names in groups):
            return "it has more options"
    return ""


def _has_just(cells: Cells, options: tuple[str, ...]) -> bool:
    """Return whether there is a column of scores for each of these options, and for no other."""
    with_others = _named_as_options(cells, (), [*map(plain_name, options)])
    return bool(with_others) and with_others == _named_as_options(cells, options)


def guess_roles(cells: Cells, known: Reading) -> Reading:
    """Fill in the columns of the answer, the labels and the groups, and the word for no."""
    answer = cells.find("answer", known.answer)
    label = None if known.correct else cells.find("label", known.label)
    correct = None if known.label else cells.find("correct", known.correct)
    if plain := next((n for n in cells.named(["answer"]) if n != label), None):
        if answer is None and known.answer is None:
            answer = plain
        elif not (label or known.correct or known.label) and answer not in (plain, None):
            label = plain
    if label and key_of(label) in usual.ROLES["correct"]:
        label, correct = None, label
    # A column that is waiting to be filled in holds no labels.
    label, correct = (n if n and not cells.is_blank(n).all() else None for n in (label, correct))
    scenario = cells.find("scenario", known.scenario)
    if not (scenario or known.scenario):
        scenario = _repeating(cells)
    reading = replace(known, answer=answer, label=label, correct=correct, scenario=scenario)
    if reading.positive and not reading.negative:
        positive = plain_name(reading.positive)
        held = [cells.counts(name).index for name in (label, answer)]
        others = (word for words in held if positive in words for word in words.drop(positive))
        reading = replace(reading, negative=next(others, None))
    return replace(reading, kind=cells.find("kind", known.kind))


def _repeating(cells: Cells) -> str | None:
    """Return a column of ids or questions that repeats. Beside another id, sample_id counts."""
    ids = sorted(cells.named(usual.IDS), key=lambda name: key_of(name) == "sampleid")
    for name in ids + cells.named(usual.QUESTIONS):
        counts = cells.texts(name).value_counts().drop([*usual.MISSING], errors="ignore")
        # A few texts, over and over, are templates and not questions.
        if (0 if name in ids else 30) < len(counts) < counts.sum():
            cells.notes.append(f"{name!r} repeats, so rows that share it are one scenario.")
            return name
    return None


def guess_table(cells: Cells, known: Reading) -> Reading:
    """Fill in a table's roles, and its columns of scores with their scale and their meaning."""
    reading = _find_prob(cells, guess_roles(cells, known))
    reading = replace(reading, scale=reading.scale or _find_scale(cells, reading))
    if reading.options:
        is_alone = not (known.answer or reading.label or reading.correct)
        if is_alone and key_of(reading.answer) == "answer":  # it may as well hold the true answers
            reading = replace(reading, answer=None)
        return replace(reading, meaning="confidence", event="right")
    reading = replace(reading, meaning=reading.meaning or _find_meaning(cells, reading))
    has_yes_no = cells.is_yes_no(reading.answer, reading)
    if reading.meaning == "p_yes":  # other text is not the model's, but what a judge was shown
        answer = reading.answer if has_yes_no or known.answer else None
        return replace(reading, event="yes", answer=answer)
    # A confidence in a yes or a no becomes P(yes). Any other stays a confidence.
    has_classes = reading.label and not cells.is_yes_no(reading.label, reading)
    if "meaning" in reading.given and (has_classes or third_answer(cells, reading)):
        has_yes_no = False
    event = reading.event or ("yes" if has_yes_no else "right")
    return replace(reading, event=event if reading.answer else "right")


def third_answer(cells: Cells, reading: Reading) -> str | None:
    """Return an answer beside yes and no that is too common for a slip, or is also a truth."""
    said, true = (cells.other_words(name, reading) for name in (reading.answer, reading.label))
    return next((str(word) for word, n in said.items() if n > cells.strays or word in true), None)


def guess_labels(cells: Cells, reading: Reading) -> Reading:
    """Keep one column of labels: the true answer if it can be used, as it says more than a mark."""
    label = reading.label
    if label and reading.correct:
        is_usable = reading.event == "yes" and cells.is_yes_no(label, reading)
        if reading.options and reading.prob:
            truth = places(cells, label, reading.options)
            is_right = what_was_said(cells, reading).answer == truth
            is_usable = bool(np.all((truth >= 0) & (is_right == cells.marks(reading.correct))))
        return replace(reading, correct=None) if is_usable else replace(reading, label=None)
    if not label or reading.event == "yes" or reading.compares_answers:
        return reading
    # With no answer to compare it with, it is of use only as a mark.
    if "label" in reading.given:
        return reading if reading.positive else replace(reading, label=None, correct=label)
    if reading.prob:
        raise ValueError(
            f"{reading.prob[0]!r} is a confidence, but no column holds the model's answer. Give "
            f"{option('answer')}; or {option('correct', label)}, if that says whether it was "
            f"right; or {option('meaning', 'p_yes')}."
        )
    is_mark = key_of(label) in ("label", "y")
    if is_mark and cells.words("response").str.match(r"\W*(?:yes|no|true|false)\b").mean() > 0.5:
        raise ValueError(
            f"The responses are yes or no, so {label!r} could be the true answer "
            f"({option('meaning', 'p_yes')}), or whether the model was right "
            f"({option('label', label)})."
        )
    return replace(reading, label=None, correct=label if is_mark else None)


def _find_prob(cells: Cells, reading: Reading) -> Reading:
    """Fill in the column of scores, the two of yes and no, or one for each option."""
    given = [*reading.prob] or _named_as_scores(cells, reading)
    if len(given) == 1 and not cells.matching(given[0]):
        given = [name.strip() for name in given[0].split(",")]
    names = [cells.find("prob", name) or name for name in given]
    if len(names) == 1:
        names = cells.nested_in(names[0]) or names + _twin(cells, names[0], reading)
    if reading.options:
        return replace(reading, prob=_in_order(names, reading.options))
    if len(names) == 1 or (reading.meaning and reading.event):
        return replace(reading, prob=tuple(names))
    options = [_split(name)[1] for name in names]
    sides = vocabulary(options, reading.positive, reading.negative)
    is_pair = len(names) == 2 and {*sides.values()} == {0, 1} and reading.meaning != "confidence"
    if options == ["0", "1"]:  # which could be any two options
        is_pair &= cells.is_yes_no(reading.label, reading) and not reading.correct
    if is_pair or names[1:] == _twin(cells, names[0], reading):
        return replace(reading, prob=tuple(names[:: 1 if sides.get(options[0], 1) else -1]))
    return replace(reading, prob=tuple(names), options=_option_names(cells, reading, names))


def _named_as_scores(cells: Cells, reading: Reading) -> list[str]:
    """Return the one column, or the one group of them, whose names say that it holds scores."""
    truths = cells.words(reading.label).unique() if reading.label else ()
    keys = usual.ROLES["prob"] | usual.about(reading.positive or "yes")
    found = (
        (_named_as_options(cells, reading.options) if reading.options else [])
        or [[name] for name in cells.named(keys)]
        or _named_as_options(cells, (), truths)
        or [[name] for name in cells.named(["probs", "probabilities"])]
    )
    for z, p in permutations(found) if len(found) == 2 else ():
        logits, shares = (np.array([*map(cells.numbers, names)]) for names in (z, p))
        implied = special.expit(logits) if len(z) == 1 else special.softmax(logits, axis=0)
        if len(z) == len(p) and np.allclose(implied, shares, rtol=0, atol=1e-3, equal_nan=True):
            return z  # which, unlike their own probabilities, do not saturate
    if len(found) != 1:
        which = f"Any of {[*map(','.join, found)]} could be" if found else "No column is named as"
        raise ValueError(f"{which} the probability. Give {option('prob')}. {cells.listing()}")
    return found[0]


def _named_as_options(cells: Cells, options: Collection[str], truths: Any = ()) -> list[list[str]]:
    """Return groups of columns of numbers, named after the options, the truths, or A, B, C."""
    known, by_stem = {*map(plain_name, options), *truths} - {""}, defaultdict(list)
    for name in cells.frame.columns:
        by_stem[_split(name)[0]].append(name)

    def is_option(name: str) -> bool:
        word = plain_name(_split(name)[1])
        return word in known or (not options and bool(re.fullmatch(r"[a-j]|\d+", word)))

    def has_numbers(name: str) -> bool:
        return bool(np.isfinite(cells.numbers(name)).any() or cells.is_blank(name).all())

    found = {}
    for stem, names in by_stem.items():
        if len(own := [*filter(has_numbers, filter(is_option, names))]) >= max(2, len(options)):
            # p_C is an option too, though it may never be true.
            found[stem] = [*filter(has_numbers, names)] if stem and not options else own
    # Beside p_A and p_B, the columns A and B hold the options themselves.
    return [names for stem, names in found.items() if stem] or [*found.values()]


def _split(name: str) -> tuple[str, str]:
    """Return what options' columns share, and the option: "A" for P(A), A_prob and probs.A."""
    bare = re.sub(rf"(?i)^{_MEASURE}[\W_]+|[\W_]+{_MEASURE}$", "", name.strip(), count=1)
    word = bare.rpartition(".")[2].strip("()[] ")
    return key_of("".join(name.rsplit(word, 1))) if word not in ("", "input") else "", word


def _twin(cells: Cells, name: str, reading: Reading) -> list[str]:
    """Return the column of P(no) that goes with one of P(yes)."""
    for yes, no in (("yes", "no"), ("true", "false"), (reading.positive, reading.negative)):
        if yes and no and key_of(name) in usual.about(yes):
            return cells.named([key_of(name).replace(key_of(yes), key_of(no))])[:1]
    return []


def _in_order(names: list[str], options: tuple[str, ...]) -> tuple[str, ...]:
    """Return each option's column: the one named after it, or else the one in its place."""
    own, words = [as_choice(_split(name)[1]) for name in names], [*map(as_choice, options)]
    if sorted(own) == sorted(words):
        return tuple(names[own.index(word)] for word in words)
    is_moved = (w in own and own.index(w) != at and not w.isdigit() for at, w in enumerate(words))
    if len(names) != len(options) or any(is_moved):
        raise ValueError(
            f"The options {list(options[:30])} do not pair up with the scores in {names[:30]}. "
            f"Give {option('prob')} a column for each option, in the order of {option('options')}."
        )
    return tuple(names)


def _option_names(cells: Cells, reading: Reading, names: list[str]) -> tuple[str, ...]:
    """Return the names in the columns' titles, unless the truths count them, from 0 or from 1."""
    options, truths = tuple(_split(name)[1] for name in names), {*cells.counts(reading.label).index}
    is_a_list = all(name.endswith(f".{place}") for place, name in enumerate(names))
    countings = [tuple(str(first + place) for place in range(len(names))) for first in (0, 1)]
    fitting = [counting for counting in countings if truths and truths <= {*counting}]
    if len(fitting) == 2:
        raise ValueError(
            f"{reading.label!r} holds neither 0 nor {len(names)}, so it could count the options "
            f"from 0 or from 1. Say which with {option('options', *map(','.join, countings))}."
        )
    return fitting[0] if fitting and (is_a_list or truths == {*fitting[0]}) else options


def written_scores(cells: Cells, reading: Reading) -> Floats:
    """Return the scores whose scale is open to doubt: those with no % sign, in rising order."""
    x = np.concatenate([cells.numbers(name, whole=np.nan) for name in reading.prob])
    return np.sort(x[np.isfinite(x) & (x > SENTINEL)])


def _find_scale(cells: Cells, reading: Reading) -> str:
    """Return the scale that the name and the values point to, or say why it is unclear."""
    name, key, x = reading.prob[0], key_of(reading.prob[0]), written_scores(cells, reading)
    if "logprob" in key:
        return "logprob"
    if re.search("logit|logodds", key) or "z" in (key, _split(name)[0]):
        return "logit"
    if re.search("percent|pct", key) or not len(x):
        return "percent"
    few = min(len(x) // 10, cells.strays * len(reading.prob))  # may be slips, at either end
    low, high = x[few] + ROUNDING, x[-1 - few] - ROUNDING
    total = np.median(np.nansum([*map(cells.numbers, reading.prob)], axis=0))
    if low < 0 and (reading.options or (len(np.unique(x[x < -1])) > 1 and x[-1] > 1)):
        return "logit"
    doubt = f"runs from {x[0]:g} to {x[-1]:g}, which fits no one scale"
    if reading.options and not (total < 1.05 or 50 < total < 105):
        doubt = f"and the other options add up to {total:.3g} ({option('prob')} names them)"
    elif low >= 0 and high <= 1:
        return "probability"
    elif reading.event and low >= 0 and not (reading.options or re.search("prob|conf|cert", key)):
        doubt = "could hold percentages or logits, and the fix has no record of it"
    elif low >= 0 and 10 < high <= 100:
        return "percent"
    raise ValueError(
        f"The column {name!r} {doubt}. Say what it holds with {option('scale', *SCALES)}."
    )


def which_meaning() -> str:
    """Return the question to ask where a column could mean either."""
    either = "It could be P(yes), or the confidence in the answer."
    return f"{either} Say which with {option('meaning', *MEANINGS)}."


def _find_meaning(cells: Cells, reading: Reading) -> str:
    """Return whether the column is P(yes), or the confidence in whichever answer was given."""
    name, key = reading.prob[0], key_of(reading.prob[0])
    own_yes = usual.about(reading.positive or "yes") - usual.P_TRUE
    if key in usual.P_YES | own_yes or len(reading.prob) == 2:
        return "p_yes"
    if key in usual.P_NO | usual.about(reading.negative or "no"):
        raise ValueError(f"{name!r} is named as P(no). Give {option('prob')} the column of P(yes).")
    p, by_name = scores(cells, reading)[0], key in usual.CONFIDENCE
    has_marks = reading.correct and not cells.is_yes_no(reading.label, reading)
    if cells.is_yes_no(reading.answer, reading):
        # The two differ only where the model said no: P(yes) is low there, and the confidence high.
        said = cells.yes_no(str(reading.answer), reading)
        noes, yeses = (p[(said == side) & (abs(p - 0.5) > 0)] > 0.5 for side in (0, 1))
        high = noes.mean() if len(noes) else float(by_name)
        # A model may be unsure of most answers, but then of its yeses too.
        is_like_yeses = len(yeses) and high >= yeses.mean() - 0.2
        if high >= 0.9 or (by_name and (high >= 0.5 or is_like_yeses)):
            return "confidence"
        if high <= 0.1 and not by_name:
            return "p_yes"
        doubt = f"is above 0.5 on {high:.0%} of the rows where the model answered no"
    elif by_name or has_marks or reading.event == "right":
        if key not in usual.P_TRUE:
            return "confidence"
        doubt = "is also the name for a model's belief in its own answer"
    elif len(p) < 20 or key in ("p", "z") or np.any(p < 0.5) or np.isnan(p).all():
        return "p_yes"
    else:
        doubt = "is never under 0.5"
    raise ValueError(f"{name!r} {doubt}. {which_meaning()}")
