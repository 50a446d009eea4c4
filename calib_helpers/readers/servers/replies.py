"""Gather a server's responses into one row each, and make a table of what they say."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from calib_helpers._formats.files import Json
from calib_helpers._kinds import NO_WORDS, YES_WORDS, as_label
from calib_helpers._options import option
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.cells import ABOUT_A_ROW, ROLES, Cells, key_of, text_of
from calib_helpers.readers.check import require_mass
from calib_helpers.readers.files import File, FilePath, Records, check_shape, open_file
from calib_helpers.readers.reading import Reading, Request
from calib_helpers.readers.servers import tokens
from calib_helpers.readers.servers.layouts import HOW_TO_ASK, Reply, own_id, parse
from calib_helpers.readers.servers.tokens import Form, UnusableReplyError, spelling

Source = FilePath | Iterable[Any]
BROKEN = (AttributeError, KeyError, OverflowError, TypeError, ValueError)
ENVELOPE = ("id", "custom_id", "key", "response", "body", "error", "asked")


@dataclass
class Replies:
    """One row of cells for each reply, and by row, those that have log-probabilities."""

    cells: Cells
    by_row: dict[int, Reply]
    asked: Json  # the form in which ``calib record`` asked, if it did

    def as_asked(self, request: Request) -> Request:
        """Read them in the form in which they were asked for, unless told otherwise."""
        if request.saved.event or request.given.meaning == "confidence":
            return request
        has_yes_or_no = "label" in self.cells.frame or request.given.yes_words
        event = "right" if self.asked.get("text") and not has_yes_or_no else None
        saved = Reading.from_json({"options": self.asked.get("options", []), "event": event})
        return replace(request, saved=saved)


def holds_responses(file: File) -> bool:
    """Return whether a file holds a server's responses, as opposed to a table."""
    if file.records is None:
        return False
    peeked = [*islice(file.records, 20)]
    file.records = chain(peeked, file.records)
    early = [record for _, record in peeked if isinstance(record, dict)]
    if any(isinstance(record.get("asked"), dict) and "response" in record for record in early):
        return True
    if any(key_of(name) in ROLES["prob"] for record in early for name in record):
        return False
    replies = [reply for reply in map(_reply, early) if isinstance(reply, Reply)]
    # A table may well have a column called choices or done, but with no message in it.
    return any(reply.steps or reply.message for reply in replies) or any(
        {"custom_id", "response"} <= {*record} and not isinstance(record["response"], str)
        for record in early
    )


def gather(source: Source | File) -> Replies:
    """Return the replies, with the pieces of each stream put together."""
    name, encoding, records = _records(source)
    rows: dict[int, Json] = {}
    replies: dict[int, Reply] = {}
    problems: dict[int, str] = {}
    unfinished: dict[str, int] = {}
    seen, asked = set[str](), Json()
    for row, saved in records:
        record = _as_dict(saved)
        body = _body(record)
        if _is_filler(body):
            continue
        reply_id = text_of(own_id(record) if own_id(record) is not None else own_id(body))
        piece, asked = _reply(record), _as_dict(record.get("asked")) or asked
        is_over = reply_id in seen and reply_id not in unfinished
        if isinstance(piece, Reply) and piece.is_empty() and is_over:
            continue  # it trails a stream that has ended
        seen.add(reply_id)
        row = unfinished.pop(reply_id, row)
        rows.setdefault(row, {"id": reply_id} | _own_fields(record, is_wrapped=body is not record))
        if isinstance(piece, str):
            problems[row] = piece
            continue
        if (reply := replies.setdefault(row, piece)) is not piece:
            reply.extend(piece)
        if reply.ending is None:
            unfinished[reply_id] = row
    if not rows:
        raise ValueError(f"There is no response in {name}.")
    by_row = {row: reply for row, reply in replies.items() if reply.steps}
    if not by_row and any(reply.message != "" for reply in replies.values()):
        raise ValueError(f"No response in {name} has log-probabilities. {HOW_TO_ASK}")

    problems = dict.fromkeys(unfinished.values(), "its stream stops before the end") | problems
    for row, reply in replies.items():
        rows[row]["response"] = reply.message or "".join(step.token for step in reply.steps)
        try:
            tokens.check(reply)
        except UnusableReplyError as error:
            problems.setdefault(row, str(error))
    check_shape(len(rows), len({field for own in rows.values() for field in own}))
    layouts = dict.fromkeys(reply.layout for reply in by_row.values())
    notes = [f"The layout is that of {'; '.join(layouts)}."]
    frame = pd.DataFrame([*rows.values()], [*rows], dtype=object)
    return Replies(Cells(name, frame, problems, notes, encoding), by_row, asked)


def what_was_said(replies: Replies, reading: Reading) -> Answers:
    """Return the model's answer and its belief in every row, and mark those that have none."""
    cells = replies.cells
    # A failed request sent again is no repeat, and nor is another sample.
    ids = cells.frame.filter(["id", "sample"]).astype(str)[cells.is_usable()]
    repeats = ids.index[ids.duplicated(keep=False) & (ids["id"] != "")]
    cells.reject(cells.frame.index.isin(repeats), "its id is on another response too", "id")
    usable = {row: reply for row, reply in replies.by_row.items() if row not in cells.problems}
    if reading.options or reading.event == "yes":
        said = _choices(cells, usable, reading)
    elif reading.field:
        raise ValueError(f"Give {option('options')} the values that {reading.field!r} can take.")
    else:
        said = _confidence(cells, usable)
    causes = Counter(reply.sampler for row, reply in usable.items() if row not in cells.problems)
    cells.notes += [
        f"On {count:,} row(s) {cause}, so the sampler may have distorted p. It is safe to ask with "
        "a temperature of 0 or 1, top_p=1, and the probabilities from before sampling."
        for cause, count in causes.items()
        if cause
    ]
    return said


def _form(reading: Reading) -> Form:
    if reading.options:
        return Form.of(reading.options, reading.field)
    yes, no = reading.yes_words or YES_WORDS, reading.no_words or NO_WORDS
    if as_label(reading.positive) == 0:
        yes, no = no, yes
    elif reading.positive and as_label(reading.positive) is None:
        yes, no = (*yes, reading.positive), (*no, *filter(None, [reading.negative]))
    return Form({"yes": [*map(spelling, yes)], "no": [*map(spelling, no)]}, reading.field)


def _choices(cells: Cells, replies: dict[int, Reply], reading: Reading) -> Answers:
    """Weigh yes against no, or each option against the others."""
    form, n = _form(reading), len(cells.frame)
    masses, answer = np.full((n, len(form.spellings)), np.nan), np.zeros(n, np.intp)
    is_bound = np.zeros(n, bool)
    for place, row in enumerate(cells.frame.index):
        try:
            if row in replies:
                answer[place], masses[place], is_bound[place] = tokens.weigh(replies[row], form)
        except UnusableReplyError as error:
            cells.problems[row] = str(error)
    causes = [cells.problems.get(row, "") for row in replies]
    if causes and all(cause.startswith("it does not answer") for cause in causes):
        raise ValueError(
            f"No reply in {cells.name} can be used. Of the first, {causes[0]}. Name the answers "
            f"with {option('options')}; or judge written ones with "
            f"{option('meaning', 'confidence')}, in Python by read_responses."
        )
    require_mass(masses[cells.is_usable()].sum(axis=1))
    with np.errstate(divide="ignore"):
        logs = np.log(masses)
    if reading.options:
        cells.notes.append("p is the confidence: the answer's share of the mass on the options.")
        said = Answers.of_options(reading.options, logs, answer)
    else:
        cells.notes.append("p is P(yes): the mass on yes, over the mass on yes and no.")
        said = Answers.of_yes_no(logs[:, 0] - logs[:, 1], 1 - answer)
    bounds = np.where((answer == 1) & (not reading.options), "at most", "at least")
    cells.found["bound"] = np.where(is_bound, bounds, "")
    if is_bound.any():
        cells.notes.append(
            f"On {is_bound.sum():,} row(s) an answer was not listed, so p is only a bound: see the "
            "column bound. Asking the server for more alternatives helps."
        )
    return said


def _confidence(cells: Cells, replies: dict[int, Reply]) -> Answers:
    """Take the mean of the tokens' probabilities."""
    p, n_unknown = pd.Series(np.nan, cells.frame.index), pd.Series(0, cells.frame.index)
    for row, reply in replies.items():
        known = [step.p for step in reply.steps if not np.isnan(step.p)]
        if 2 * reply.n_drafted >= len(reply.steps):
            cells.problems[row] = f"its confidence is unknown, as its tokens have {tokens.DRAFTED}"
        elif known:
            p.at[row], n_unknown.at[row] = np.mean(known), len(reply.steps) - len(known)
    cells.reject(p.isna(), "every log-probability in it is a placeholder")
    cells.found["n_unknown"] = n_unknown.to_numpy()
    cells.notes.append("p is the confidence: the mean of the tokens' probabilities.")
    if total := n_unknown.sum():
        cells.notes.append(f"{total:,} token(s) with a null or placeholder are left out of it.")
    if any(tokens.is_json(reply.message or "") for reply in replies.values()):
        cells.notes.append(
            f"In JSON, that is mostly of punctuation. To judge one value, give {option('options')} "
            f"and {option('field')}."
        )
    return Answers.of_confidence(p.to_numpy(dtype=np.float64))


def _records(source: Source | File) -> tuple[str, str, Records]:
    if isinstance(source, str | PathLike):
        source = open_file(source)
    if not isinstance(source, File):
        is_one = isinstance(source, dict) or hasattr(source, "model_dump")
        return "the responses", "", enumerate([source] if is_one else source)
    if source.records is None:
        raise ValueError(f"{source.path.name} is not JSON. For a table, use read_table.")
    return source.path.name, source.encoding, source.records


def _as_dict(value: Any) -> Json:
    """The SDKs return pydantic objects."""
    if hasattr(value, "model_dump"):
        value = value.model_dump(mode="json", warnings=False)
    return value if isinstance(value, dict) else {}


def _body(record: Json) -> Json:
    """Unwrap a line of a batch, or a user's own {"id": ..., "response": {...}}."""
    for wrapper in ("response", "body"):
        record = _as_dict(record.get(wrapper)) or record
    return record


def _is_filler(body: Json) -> bool:
    """A stream may close with a count of tokens, and Azure adds the findings of its filters."""
    is_empty = body.get("choices") == [] and body.get("object") != "chat.completion"
    return (is_empty or body.get("object") == body.get("id") == "") and not body.get("error")


def _own_fields(record: Json, *, is_wrapped: bool) -> Json:
    """Return what the user wrote beside the response."""
    return {
        name.strip().lower() if key_of(name) in ABOUT_A_ROW else str(name): value
        for name, value in record.items()
        if key_of(name) in ABOUT_A_ROW or (is_wrapped and name not in ENVELOPE)
    }


def _reply(record: Json) -> Reply | str:
    """Return the reply in a record, or why there is none."""
    response, body = record.get("response"), _body(record)
    status = response.get("status_code", 200) if isinstance(response, dict) else 200
    if error := record.get("error") or body.get("error") or str(status) != "200":
        cause = error.get("message", error) if isinstance(error, dict) else error
        return f"the request failed: {f'status {status}' if cause is True else str(cause)[:60]}"
    try:
        return parse(body) or "it is not a response in a layout that we know"
    except BROKEN as broken:
        return f"it does not follow its server's layout: {broken}"
