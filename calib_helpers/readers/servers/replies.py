"""Gather a server's responses into one row each, and make a table of what they say."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from calib_helpers._formats.files import Json
from calib_helpers._options import option
from calib_helpers.readers.answers import Answers
from calib_helpers.readers.cells import (
    ABOUT_A_ROW,
    ROLES,
    Cells,
    frame_of,
    key_of,
    set_aside,
    text_of,
)
from calib_helpers.readers.check_reading import require_mass
from calib_helpers.readers.guess_reading import with_saved
from calib_helpers.readers.reading import NONE, Reading, Request
from calib_helpers.readers.servers import tokens
from calib_helpers.readers.servers.layouts import HOW_TO_ASK, Reply, own_id, parse
from calib_helpers.readers.unpack import File, FilePath, open_file

Source = FilePath | Iterable[Any]
BROKEN = (AttributeError, KeyError, OverflowError, TypeError, ValueError)
ENVELOPE = ("id", "custom_id", "key", "response", "body", "error", "asked", "p_event")


class Replies(Cells):
    """A row of cells for each reply, the replies, and the form that ``calib record`` asked for."""

    all: list[Reply]
    asked: Json

    def reading_for(self, request: Request) -> Reading:
        """Return what is known of the reading. Replies hold their own answers and scores."""
        given, saved = request.given, request.saved
        if not (saved.event or given.meaning == "confidence"):
            is_text = self.asked.get("text") and not (self.named(["label"]) or given.yes_words)
            event = "right" if is_text else None
            saved = Reading.from_json({"options": self.asked.get("options", []), "event": event})
        known = with_saved(self, given, saved, is_table=False)
        is_confidence = known.meaning == "confidence" if known.meaning else known.event == "right"
        if is_confidence or known.options:
            return replace(known, meaning="confidence", event="right", answer=NONE)
        return replace(known, meaning="p_yes", event="yes", answer=NONE)

    def weigh(self, reading: Reading) -> Answers:
        """Return the model's answer and its belief in every row, and mark those that have none."""
        # A failed request sent again is no repeat, and nor is another sample.
        ids = self.frame.filter(["id", "sample"]).astype(str)[self.is_usable()]
        repeats = ids.index[ids.duplicated(keep=False) & (ids["id"] != "")]
        self.reject(self.frame.index.isin(repeats), "its id is on another response too", "id")
        is_choice = reading.options or reading.event == "yes"
        if reading.field and not is_choice:
            raise ValueError(f"Give {option('options')} the values of {reading.field!r}.")
        said = self._choices(reading) if is_choice else self._confidence()
        for cause, count in Counter(self.each(lambda reply: reply.sampler).values()).items():
            if cause:
                self.notes.append(
                    f"On {count:,} row(s) {cause}, so the sampler may have distorted p. It is safe "
                    "to ask with a temperature of 0 or 1, top_p=1, and the probabilities from "
                    "before sampling."
                )
        return said

    def each(self, read: Callable[[Reply], Any]) -> dict[int, Any]:
        """Return what ``read`` finds in each usable reply. One that it refuses is left out."""
        found = {}
        for row in np.flatnonzero(self.is_usable()).tolist():
            try:
                found[row] = read(self.all[row])
            except ValueError as error:
                self.problems[row] = str(error)
        return found

    def _choices(self, reading: Reading) -> Answers:
        """Weigh yes against no, or each option against the others."""
        n, n_options = len(self.all), len({*tokens.spellings(reading).values()})
        masses, answer = np.full((n, n_options), np.nan), np.zeros(n, np.intp)
        is_bound, tried = np.zeros(n, bool), np.flatnonzero(self.is_usable())
        for row, weighed in self.each(lambda reply: tokens.weigh(reply, reading)).items():
            answer[row], masses[row], is_bound[row] = weighed
        causes = [self.problems.get(row, "") for row in tried.tolist()]
        if causes and all(cause.startswith("it does not answer") for cause in causes):
            raise ValueError(
                f"No reply in {self.name} can be used. Of the first, {causes[0]}. Name the answers "
                f"with {option('options')}; or judge written ones with "
                f"{option('meaning', 'confidence')}, in Python by read_responses."
            )
        require_mass(masses[self.is_usable()].sum(axis=1))
        with np.errstate(divide="ignore"):
            logs = np.log(masses)
        if reading.options:
            self.notes.append("p is the confidence: the answer's share of the mass on the options.")
            said = Answers.of_options(reading.options, logs, answer)
        else:
            self.notes.append("p is P(yes): the mass on yes, over the mass on yes and no.")
            said = Answers.of_yes_no(logs[:, 0] - logs[:, 1], 1 - answer)
        bounds = np.where((answer == 1) & (not reading.options), "at most", "at least")
        self.frame = set_aside(self.frame, ["bound"]).assign(bound=np.where(is_bound, bounds, ""))
        if is_bound.any():
            self.notes.append(
                f"On {is_bound.sum():,} row(s) an answer was not listed, so p is only a bound: see "
                "the column bound. Asking the server for more alternatives helps."
            )
        return said

    def _confidence(self) -> Answers:
        """Take the mean of the tokens' probabilities."""
        p, n_unknown = np.full(len(self.all), np.nan), np.zeros(len(self.all), int)
        for row, found in self.each(tokens.mean_confidence).items():
            p[row], n_unknown[row] = found
        self.frame = set_aside(self.frame, ["n_unknown"]).assign(n_unknown=n_unknown)
        self.notes.append("p is the confidence: the mean of the tokens' probabilities.")
        if total := n_unknown.sum():
            self.notes.append(f"{total:,} token(s) with a null or placeholder are left out of it.")
        if any(reply.echoes_prompt for reply in self.all):
            self.notes.append("Some seem to echo their prompt, which p would then count too.")
        if any(tokens.is_json(reply.message or "") for reply in self.all):
            self.notes.append(
                "In JSON, that is mostly of punctuation. To judge one value, give "
                f"{option('options')} and {option('field')}."
            )
        return Answers.of("right", p, logit(p), np.zeros(len(p), np.intp), ())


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
    # A table may well have a column called choices or done, but with no message in it.
    return any(reply.steps or reply.message for reply in map(_reply, early)) or any(
        "custom_id" in record and not isinstance(record.get("response", ""), str)
        for record in early
    )


def gather(source: Source | File) -> Replies:
    """Return the replies, with the pieces of each stream put together."""
    file = open_file(source) if isinstance(source, str | PathLike) else source
    if not isinstance(file, File):
        is_one = isinstance(file, dict) or hasattr(file, "model_dump")
        file = File(Path("the responses"), records=enumerate([file] if is_one else file))
    if file.records is None:
        raise ValueError(f"{file.path.name} is not JSON. For a table, use read_table.")
    fields: dict[int, Json] = {}
    replies: dict[int, Reply] = {}
    unfinished: dict[str, int] = {}
    asked: Json = {}
    for row, saved in file.records:
        record = _as_dict(saved)
        body, piece = _body(record), _reply(record)
        reply_id = text_of(own_id(record) if own_id(record) is not None else own_id(body))
        if reply_id in unfinished:
            replies[row := unfinished.pop(reply_id)].extend(piece)
        elif piece.steps or piece.message or piece.ending not in (None, "last"):
            own = {n: x for n, x in record.items() if _is_own(n, is_wrapped=body is not record)}
            replies[row], fields[row] = piece, {"id": reply_id} | own
            asked = _as_dict(record.get("asked")) or asked
        if row in replies and replies[row].ending is None:
            unfinished[reply_id] = row
    if not replies:
        raise ValueError(f"There is no response in {file.path.name}.")
    layouts = dict.fromkeys(reply.layout for reply in replies.values() if reply.steps)
    if not layouts and any(reply.message != "" and not reply.failure for reply in replies.values()):
        raise ValueError(f"No response in {file.path.name} has log-probabilities. {HOW_TO_ASK}")

    for row, reply in replies.items():
        fields[row]["response"] = reply.message or "".join(step.token for step in reply.steps)
    cells = Replies(file.path.name, frame_of(fields.items()))
    cells.all, cells.asked, cells.encoding = [*replies.values()], asked, file.encoding
    cells.notes.append(f"The layout is that of {'; '.join(layouts)}.")
    cells.reject([reply.ending is None for reply in cells.all], "its stream stops before the end")
    cells.each(tokens.check)
    return cells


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


def _is_own(name: str, *, is_wrapped: bool) -> bool:
    """Return whether the user wrote this field beside the response."""
    return key_of(name) in ABOUT_A_ROW or (is_wrapped and name not in ENVELOPE)


def _reply(record: Json) -> Reply:
    """Return the reply in a record, or one that says why it failed."""
    response, body = record.get("response"), _body(record)
    status = response.get("status_code", 200) if isinstance(response, dict) else 200
    if error := record.get("error") or body.get("error") or text_of(status) != "200":
        cause = error.get("message", error) if isinstance(error, dict) else error
        cause = f"status {status}" if cause is True else str(cause)[:60]
        return Reply("", [], failure=f"the request failed: {cause}")
    try:
        return parse(body) or Reply("", [], failure="it is not a response in a layout that we know")
    except BROKEN as broken:
        return Reply("", [], failure=f"it does not follow its server's layout: {broken}")
