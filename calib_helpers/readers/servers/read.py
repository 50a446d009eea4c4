"""Find what each reply says: its answer and P(yes), or its mean token confidence."""

from collections import Counter

import numpy as np
import pandas as pd

from calib_helpers._kinds import NO_WORDS, YES_WORDS, as_label
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.check import require_mass
from calib_helpers.readers.reading import Reading
from calib_helpers.readers.servers.answers import UnusableReplyError, spelling
from calib_helpers.readers.servers.mass import Weighed, weigh
from calib_helpers.readers.servers.replies import Replies


def what_was_said(replies: Replies, reading: Reading) -> Answers:
    """Return the model's answer and its belief in every row, and mark those that have none."""
    cells = replies.cells
    ids = cells.frame["id"].where(cells.is_usable(), "")  # a failed request sent again is no repeat
    cells.reject(
        ids.duplicated(keep=False) & (ids != ""), "its id is on another response too", "id"
    )
    return _p_yes(replies, reading) if reading.event == "yes" else _confidence(replies)


def _sides(reading: Reading) -> tuple[set[str], set[str]]:
    """Return the words that count as a yes in a reply, and those that count as a no."""
    yes, no = reading.yes_words or YES_WORDS, reading.no_words or NO_WORDS
    if as_label(reading.positive) == 0:
        yes, no = no, yes
    elif reading.positive and as_label(reading.positive) is None:
        yes, no = (*yes, reading.positive), (*no, *filter(None, [reading.negative]))
    return {*map(spelling, yes)}, {*map(spelling, no)}


def _p_yes(replies: Replies, reading: Reading) -> Answers:
    cells, sides = replies.cells, _sides(reading)
    rows = dict.fromkeys(cells.frame.index, Weighed())
    for row, reply in replies.by_row.items():
        try:
            rows[row] = weigh(reply, *sides)
        except UnusableReplyError as error:
            cells.problems.setdefault(row, str(error))
    weighed = pd.DataFrame([*rows.values()])
    usable, mass = weighed[cells.is_usable()], weighed.on_yes + weighed.on_no
    require_mass(mass.dropna())
    cells.notes.append("p is P(yes): the mass on yes, over the mass on yes and no.")
    if n_bounds := (usable.bound != "").sum():
        cells.notes.append(
            f"On {n_bounds:,} row(s) one answer was not listed, so p is only a bound: see the "
            "column bound. Asking the server for more alternatives helps."
        )
    _note_distortions(replies, Counter(usable.distortion))
    with np.errstate(divide="ignore"):
        z = np.log(weighed.on_yes) - np.log(weighed.on_no)
    cells.found["bound"] = weighed.bound.to_numpy()
    return Answers.of_yes_no(z.to_numpy(), weighed.said_yes.to_numpy(dtype=np.intp))


def _confidence(replies: Replies) -> Answers:
    cells = replies.cells
    p, n_unknown = pd.Series(np.nan, cells.frame.index), pd.Series(0, cells.frame.index)
    for row, reply in replies.by_row.items():
        known = [step.p for step in reply.steps if not np.isnan(step.p)]
        p.at[row], n_unknown.at[row] = np.mean(known or np.nan), len(reply.steps) - len(known)
    cells.reject(p.isna(), "every log-probability in it is a placeholder")
    cells.notes.append("p is the confidence: the mean of the tokens' probabilities.")
    if total := n_unknown[cells.is_usable()].sum():
        cells.notes.append(
            f"{total:,} token(s) with a null or placeholder are left out of the mean."
        )
    _note_distortions(replies, Counter(r.distortion() for r in replies.by_row.values()))
    cells.found["n_unknown"] = n_unknown.to_numpy()
    return Answers.of_confidence(p.to_numpy())


def _note_distortions(replies: Replies, causes: Counter[str]) -> None:
    replies.cells.notes += [
        f"On {count:,} row(s) {cause}, so the sampler may have distorted p. Ask again with "
        "top_p=1 and the probabilities from before sampling."
        for cause, count in causes.items()
        if cause
    ]
