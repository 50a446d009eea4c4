"""Complete a reading from a table's names and values. Nothing else in the package guesses."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from calib_helpers._kinds import plain_name, vocabulary
from calib_helpers._options import option
from calib_helpers.readers import cells as usual
from calib_helpers.readers.apply import ROUNDING, SENTINEL, places, scores, what_was_said
from calib_helpers.readers.cells import Cells, as_choice, key_of, number_of
from calib_helpers.readers.reading import MEANINGS, NONE, ROLES, SCALES, Reading, Request

TIES = ("tie", "draw")  # among labels or a judge's answers, neither side
_MEASURE = rf"(?:log[\W_]?prob|{'|'.join(usual.MEASURES)}|score|z)s?"


def guess_table(cells: Cells, request: Request) -> Reading:
    """Return a whole reading that agrees with what is known, or ask for an option."""
    known = _with_saved(cells, request, is_table=True)
    reading = _find_prob(cells, find_roles(cells, known))
    is_afresh = request.saved.event is not None
    reading = replace(reading, scale=reading.scale or _find_scale(cells, reading, is_afresh))
    if reading.options:
        # With no other column of labels, one named answer may hold the true answers.
        is_own = (
            reading.label or reading.correct or known.answer or key_of(reading.answer) != "answer"
        )
        answer = reading.answer if is_own else None
        reading = replace(reading, meaning="confidence", event="right", answer=answer)
    else:
        reading = replace(reading, meaning=reading.meaning or _find_meaning(cells, reading))
        reading = replace(reading, event=_find_event(cells, reading))
    is_other_text = not known.answer and not is_yes_no(cells, reading.answer, reading)
    if reading.meaning == "p_yes" and is_other_text:  # such as the answer that a judge was shown
        reading = replace(reading, answer=None)
    return one_column_of_labels(cells, reading, request)


def guess_replies(cells: Cells, request: Request) -> Reading:
    """Return the reading of a server's replies, which hold their own answers and scores."""
    known = _with_saved(cells, request, is_table=False)
    is_confidence = known.meaning == "confidence" if known.meaning else known.event == "right"
    meaning, event = ("confidence", "right") if is_confidence or known.options else ("p_yes", "yes")
    reading = find_roles(cells, replace(known, meaning=meaning, event=event, answer=NONE))
    if request.labels_are == "ignored":
        return one_column_of_labels(cells, reading, request)
    if event == "right" and not reading.options:
        return replace(reading, label=None, correct=reading.correct or _as_marks(cells, reading))
    if request.labels is not None and not (reading.label or reading.correct):
        raise ValueError(
            "No column of the labels is named as the true answer, or as correct. Give "
            f"{option('label')}. {cells.listing()}"
        )
    return one_column_of_labels(cells, reading, request)


def _as_marks(cells: Cells, reading: Reading) -> str | None:
    """Return the label of a written response, taking care that "is yes" never passes for it."""
    if "label" in reading.given:
        return reading.label
    if key_of(reading.label) not in ("label", "y"):
        return None
    if cells.words("response").str.match(r"\W*(?:yes|no|true|false)\b").mean() > 0.5:
        raise ValueError(
            f"The responses are yes or no, so {reading.label!r} could be the true answer "
            f"({option('meaning', 'p_yes')}), or whether the model was right "
            f"({option('label', str(reading.label))})."
        )
    return reading.label


def one_column_of_labels(cells: Cells, reading: Reading, request: Request) -> Reading:
    """Of the true answer and a mark, keep the true answer if it can be used: it says more."""
    if request.labels_are == "ignored":
        return replace(reading, label=None, correct=None)
    if not (reading.label and reading.correct):
        return reading
    is_usable = reading.event == "yes" and is_yes_no(cells, reading.label, reading)
    if reading.options and reading.prob:
        truth = places(cells, reading.label, reading.options)
        is_right = what_was_said(cells, reading).answer == truth
        is_usable = (truth >= 0).all() and (is_right == cells.marks(reading.correct)).all()
    return replace(reading, correct=None) if is_usable else replace(reading, label=None)


def _with_saved(cells: Cells, request: Request, *, is_table: bool) -> Reading:
    """Return what the user gave, over as much of the saved reading as fits these cells."""
    saved, given = request.saved, request.given
    kept: dict[str, Any] = {"event": saved.event, "field": saved.field}
    kept |= {n: getattr(given, n) or getattr(saved, n) for n in ("yes_words", "no_words")}
    if given.positive in (None, saved.positive):
        kept |= {"positive": saved.positive, "negative": saved.negative}
    for role in ROLES:
        if (name := getattr(saved, role)) and cells.matching(name):
            kept[role] = name
        elif role in saved.given and name is None and role != "label":
            kept[role] = NONE
    if given.label or given.correct:
        kept |= {"label": None, "correct": None}
    if not is_table:
        kept["options"] = saved.options
    elif saved.event and (cause := _misfit(cells, saved, given)):
        cells.notes.append(f"It is read afresh, and not by a saved reading: {cause}.")
    elif saved.prob:
        kept |= {name: getattr(saved, name) for name in ("prob", "options", "scale", "meaning")}
        is_lost = saved.answer and "answer" not in kept
        but = f", but for the column {saved.answer!r}, which it lacks" if is_lost else ""
        cells.notes.append(f"It is read by the saved reading{but}.")
    # A new file may be on another scale, so that is checked again.
    settled = {name for name in saved.given if kept.get(name)} - {"scale"} | {*given.given}
    said = {name: getattr(given, name) for name in given.given}
    return Reading(**kept | said, given=tuple(sorted(settled)))


def _misfit(cells: Cells, saved: Reading, given: Reading) -> str:
    """Return why the saved columns of scores will not do, or nothing."""
    if not saved.prob:
        return "none was saved for a table"
    if lacking := [name for name in saved.prob if not cells.matching(name)]:
        return f"it has no column {lacking[0]!r}"
    if given.prob and tuple(n for name in given.prob for n in cells.matching(name)) != saved.prob:
        return "another column was named"
    if saved.options and "options" not in saved.given:
        cells.nested_in(saved.prob[0].rpartition(".")[0])
        stem = _split(saved.prob[0])[0]
        if stem and len(_numbers_by_stem(cells, saved).get(stem, ())) > len(saved.prob):
            return "it has more options"
    return ""


def find_roles(cells: Cells, known: Reading) -> Reading:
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
    label, correct = (n if n and len(cells.counts(n)) else None for n in (label, correct))
    reading = _find_groups(cells, replace(known, answer=answer, label=label, correct=correct))
    if reading.positive is None or reading.negative is not None:
        return reading
    positive = plain_name(reading.positive)
    held = [list(cells.counts(name).index) for name in (label, answer) if name]
    others = [w for words in held if positive in words for w in words if w not in (positive, *TIES)]
    return replace(reading, negative=others[0] if others else None)


def _find_groups(cells: Cells, reading: Reading) -> Reading:
    """Fill in the kind and the scenario. Rows that repeat a question are one scenario."""
    scenario = cells.find("scenario", reading.scenario)
    if scenario is None and reading.scenario != NONE:
        # Beside another id, sample_id counts the repeats.
        ids = sorted(cells.named(usual.IDS), key=lambda name: key_of(name) == "sampleid")
        for name in ids + cells.named(usual.QUESTIONS):
            texts = cells.texts(name)
            texts = texts[~texts.isin(usual.MISSING)]
            # A few texts, over and over, are templates and not questions.
            if (0 if name in ids else 30) < texts.nunique() < len(texts):
                cells.notes.append(f"{name!r} repeats, so rows that share it are one scenario.")
                scenario = name
                break
    return replace(reading, kind=cells.find("kind", reading.kind), scenario=scenario)


def is_yes_no(cells: Cells, name: str | None, reading: Reading) -> bool:
    """Return whether a column is mostly yeses and noes, and not the classes 0, 1, 2 and so on."""
    if name is None:
        return False
    others = other_words(cells, name, reading)
    numbered = sum(count for word, count in others.items() if np.isfinite(number_of(word)))
    return sum(others.values()) < cells.counts(name).sum() / 2 + 0.25 and numbered <= cells.strays


def other_words(cells: Cells, name: str, reading: Reading) -> dict[str, int]:
    """Return how often each word occurs that is not yes, no or a tie, commonest first."""
    counts = cells.counts(name)
    sides = {*vocabulary(counts.index, reading.positive, reading.negative), *TIES}
    return {str(word): count for word, count in counts.items() if word not in sides}


def third_answer(cells: Cells, reading: Reading) -> str | None:
    """Return an answer beside yes and no that is too common for a slip, or is also a truth."""
    said = other_words(cells, reading.answer, reading) if reading.answer else {}
    true = other_words(cells, reading.label, reading) if reading.label else {}
    return next((word for word, n in said.items() if n > cells.strays or word in true), None)


def _find_prob(cells: Cells, reading: Reading) -> Reading:
    """Fill in the column of scores, the two of yes and no, or one for each option."""
    given = (
        reading.prob
        or (reading.options and _named_as_options(cells, reading))
        or _named_as_prob(cells, reading)
        or _named_as_options(cells, replace(reading, options=()))
        or tuple(cells.named(["probs", "probabilities"]))
    )
    if len(given) == 1 and not cells.matching(given[0]):
        given = tuple(name.strip() for name in given[0].split(","))
    names = [name for each in given if (name := cells.find("prob", each))]
    if not names:
        raise ValueError(
            f"No column is named as a probability. Give {option('prob')}. {cells.listing()}"
        )
    if len(names) == 1 and not reading.options and (twin := _twin(cells, names[0], reading)):
        return replace(reading, prob=(names[0], *twin))
    if len(names) == 1:
        names = cells.nested_in(names[0]) or names
    options = [_split(name)[1] for name in names]
    if reading.options:
        return replace(reading, prob=_in_order(names, reading.options))
    if len(names) == 1 or (reading.prob == tuple(names) and reading.meaning and reading.event):
        return replace(reading, prob=tuple(names))
    sides = vocabulary(options, reading.positive, reading.negative)
    if len(names) == 2 and {*sides.values()} == {0, 1} and reading.meaning != "confidence":
        is_numbered = options == ["0", "1"]  # which could be any two options
        if not is_numbered or (is_yes_no(cells, reading.label, reading) and not reading.correct):
            return replace(reading, prob=tuple(names[:: 1 if sides[options[0]] else -1]))
    return replace(reading, prob=tuple(names), options=_numbered(cells, reading, names))


def _in_order(names: list[str], options: tuple[str, ...]) -> tuple[str, ...]:
    """Return each option's column: the one named after it, or else the one in its place."""
    if len(names) != len(options):
        raise ValueError(
            f"There are {len(options)} options, and {len(names)} column(s) of scores: "
            f"{names[:30]}. Give {option('prob')} a column for each option."
        )
    by_name = {as_choice(_split(name)[1]): name for name in names}
    words = [*map(as_choice, options)]
    if {*words} == {*by_name}:
        return tuple(by_name[word] for word in words)
    for word, name in zip(words, names, strict=True):
        if by_name.get(word, name) != name and not word.isdigit():
            raise ValueError(f"Give {option('options')} in the order of the columns {names[:30]}.")
    return tuple(names)


def _numbered(cells: Cells, reading: Reading, names: list[str]) -> tuple[str, ...]:
    """Return the options' names. Numbered truths may count the columns from 0 or from 1."""
    options = tuple(_split(name)[1] for name in names)
    truths = set(cells.counts(reading.label).index) if reading.label else set()
    truths -= {*TIES}
    if not truths.isdisjoint(map(plain_name, options)) and not all(map(str.isdigit, options)):
        return options
    countings = [tuple(str(first + place) for place in range(len(names))) for first in (0, 1)]
    fitting = [counting for counting in countings if truths and truths <= {*counting}]
    is_a_list = all(name.endswith(f".{place}") for place, name in enumerate(names))
    if len(fitting) == 2 and (is_a_list or options not in countings):
        raise ValueError(
            f"{reading.label!r} holds neither 0 nor {len(names)}, so it could count the options "
            f"from 0 or from 1. Say which with {option('options', *map(','.join, countings))}."
        )
    is_settled = len(fitting) == 1 and (is_a_list or truths == {*fitting[0]})
    return fitting[0] if is_settled else options


def _named_as_prob(cells: Cells, reading: Reading) -> tuple[str, ...]:
    found = cells.named(usual.ROLES["prob"] | _yes_names(reading))
    for z, p in (found, found[::-1]) if len(found) == 2 else ():
        if is_logit_of(cells, [z], [p]):
            return (z,)  # which, unlike its own probability, does not saturate
    if len(found) > 1:
        raise ValueError(
            f"Any of {found} could be the prob column. Say which with {option('prob')}."
        )
    return tuple(found)


def is_logit_of(cells: Cells, logits: list[str], shares: list[str], within: float = 1e-3) -> bool:
    """Return whether some columns hold the logits of as many others."""
    z, p = (np.array([cells.numbers(name)[0] for name in names]) for names in (logits, shares))
    implied = special.expit(z) if len(z) == 1 else special.softmax(z, axis=0)
    return z.shape == p.shape and np.allclose(implied, p, rtol=0, atol=within, equal_nan=True)


def _named_as_options(cells: Cells, reading: Reading) -> tuple[str, ...]:
    """Return columns of numbers that are named after the options, or A, B, C and so on."""
    truths = set(cells.words(reading.label)) if reading.label else set()
    wanted = {*map(plain_name, reading.options)}

    def is_option(name: str) -> bool:
        word = plain_name(_split(name)[1])
        return word in (wanted or truths) or bool(not wanted and re.fullmatch(r"[a-j]|\d+", word))

    groups = {}
    for stem, names in _numbers_by_stem(cells, reading).items():
        if len(own := [*filter(is_option, names)]) > 1:
            groups[stem] = names if stem and not wanted else own  # p_C too, though never true
    # Beside p_A and p_B, the columns A and B hold the options themselves.
    found = [names for stem, names in groups.items() if stem] or [*groups.values()]
    for z, p in (found, found[::-1]) if len(found) == 2 else ():
        if is_logit_of(cells, z, p):
            return tuple(z)
    return tuple(found[0]) if len(found) == 1 else ()


def _numbers_by_stem(cells: Cells, reading: Reading) -> dict[str, list[str]]:
    taken = [getattr(reading, role) for role in ROLES]
    groups: dict[str, list[str]] = {}
    for name in cells.frame.columns:
        stem, word = _split(name)
        early = Cells("", cells.frame[[name]].head(1000))
        is_text = len(early.counts(name)) and np.isnan(early.numbers(name)[0]).all()
        if word and word != "input" and name not in taken and not is_text:
            groups.setdefault(stem, []).append(name)
    return groups


def _split(name: str) -> tuple[str, str]:
    """Return what options' columns share, and the option: "A" for P(A), A_prob and probs.A."""
    bare = re.sub(rf"(?i)^{_MEASURE}[\W_]+|[\W_]+{_MEASURE}$", "", name.strip(), count=1)
    word = bare.rpartition(".")[2].strip("()[] ")
    return key_of("".join(name.rsplit(word, 1)) if word else name), word


def _twin(cells: Cells, name: str, reading: Reading) -> list[str]:
    """Return the column of P(no) that goes with one of P(yes)."""
    pairs = [("yes", "no"), ("true", "false"), (reading.positive, reading.negative)]
    keys = [
        key_of(name).replace(key_of(yes), key_of(no))
        for yes, no in pairs
        if yes and no and key_of(name) in usual.about(yes)
    ]
    return cells.named(keys)[:1]


def _yes_names(reading: Reading) -> frozenset[str]:
    return usual.about(reading.positive) if reading.positive else frozenset()


def _find_scale(cells: Cells, reading: Reading, is_afresh: bool) -> str:
    """Return the scale that the name and the values point to, or say why it is unclear."""
    name, key = reading.prob[0], key_of(reading.prob[0])
    numbers, signed = np.stack([cells.numbers(name) for name in reading.prob], axis=2)
    values = numbers[(signed == 0) & np.isfinite(numbers) & (numbers > SENTINEL)]
    if signed.any() and not len(values):
        return "percent"
    if "logprob" in key:
        return "logprob"
    if re.search("logit|logodds", key) or "z" in (key, _split(name)[0]):
        return "logit"
    few = min(len(values) // 10, cells.strays * len(reading.prob))
    says_percent = re.search("percent|pct", key)

    def count(low: float, high: float) -> int:
        return int(np.sum((values > low + ROUNDING) & (values <= high)))

    negative, total = int(np.sum(values < -ROUNDING)), np.median(np.nansum(numbers, axis=1))
    could_be_logits = not (says_percent or reading.options or re.search("prob|conf|cert", key))
    if reading.options and negative > few:
        return "logit"
    if reading.options and not (total < 1.05 or 50 < total < 105):
        doubt = f"and the other options add up to {total:.3g} on a typical row"
    elif negative + count(1, np.inf) <= few:
        if not says_percent:
            return "probability"
        doubt = "is named as a percentage, but runs from 0 to 1 (Excel stores 90% as 0.9)"
    elif is_afresh and could_be_logits and not negative:  # new rows may be few, and all sure
        doubt = "could hold percentages or logits, and the fix has no record of it"
    elif negative + count(100, np.inf) <= few and (says_percent or count(10, 100) > few):
        if reading.options or count(0.5, 1) <= count(1, 5):  # percentages do not crowd under 1
            return "percent"
        raise ValueError(
            f"The column {name!r} seems to mix percentages with probabilities. Put them on one "
            f"scale; or, if 0.9 really means 0.9%, give {option('scale', 'percent')}."
        )
    elif len(np.unique(values[values < -1])) > 1 and count(1, np.inf):
        return "logit"
    else:
        doubt = f"runs from {values.min():g} to {values.max():g}, which fits no one scale"
    raise ValueError(
        f"The column {name!r} {doubt}. Say what it holds with {option('scale', *SCALES)}."
    )


def which_meaning() -> str:
    """Return the question to ask where a column could mean either."""
    return (
        "It could be P(yes), or the confidence in the answer. "
        f"Say which with {option('meaning', *MEANINGS)}."
    )


def _find_meaning(cells: Cells, reading: Reading) -> str:
    """Return whether the column is P(yes), or the confidence in whichever answer was given."""
    name, key = reading.prob[0], key_of(reading.prob[0])
    has_marks = reading.correct is not None and not is_yes_no(cells, reading.label, reading)
    has_answers = is_yes_no(cells, reading.answer, reading)
    if key in usual.P_TRUE and (has_marks or reading.event == "right") and not has_answers:
        raise ValueError(
            f"{name!r} is also the name for a model's belief in its own answer. {which_meaning()}"
        )
    if key in usual.P_YES | (_yes_names(reading) - usual.P_TRUE) or len(reading.prob) == 2:
        return "p_yes"
    if key in usual.P_NO | usual.about(reading.negative or "no"):
        raise ValueError(f"{name!r} is named as P(no). Give {option('prob')} the column of P(yes).")
    p, by_name = scores(cells, reading)[0], key in usual.CONFIDENCE
    if not (reading.answer and has_answers):
        if by_name or has_marks or reading.event == "right":
            return "confidence"
        if len(p) >= 20 and key not in ("p", "z") and not np.any(p < 0.5):
            raise ValueError(f"{name!r} is never under 0.5. {which_meaning()}")
        return "p_yes"
    # The two differ only where the model said no: P(yes) is low there, and the confidence high.
    said = cells.yes_no(reading.answer, reading)
    on_noes, on_yeses = (p[(said == side) & (p != 0.5) & ~np.isnan(p)] for side in (0, 1))
    if not len(on_noes):
        return "confidence" if by_name else "p_yes"
    high = np.mean(on_noes > 0.5)
    # A model may be unsure of most answers, but then of its yeses too.
    is_like_yeses = len(on_yeses) and high >= np.mean(on_yeses > 0.5) - 0.2
    if high >= 0.9 or (by_name and (high >= 0.5 or is_like_yeses)):
        return "confidence"
    if high <= 0.1 and not by_name:
        return "p_yes"
    raise ValueError(
        f"Where the model answered no, {name!r} is above 0.5 on {high:.0%} of rows. "
        + which_meaning()
    )


def _find_event(cells: Cells, reading: Reading) -> str:
    """A confidence in a yes or a no becomes P(yes). Any other stays a confidence."""
    if reading.meaning == "p_yes" or reading.answer is None:
        return "yes" if reading.meaning == "p_yes" else "right"
    if reading.event:
        return reading.event
    has_classes = reading.label and not is_yes_no(cells, reading.label, reading)
    if "meaning" in reading.given and (has_classes or third_answer(cells, reading)):
        return "right"
    return "yes" if is_yes_no(cells, reading.answer, reading) else "right"
