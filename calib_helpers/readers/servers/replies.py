"""Gather a server's responses into whole replies, one row each."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from os import PathLike
from typing import Any

import pandas as pd

from calib_helpers._formats.files import Json
from calib_helpers.readers.cells import ABOUT_A_ROW, ROLES, Cells, key_of, text_of
from calib_helpers.readers.files import File, FilePath, Records, check_shape, open_file
from calib_helpers.readers.servers.answers import CUT_OFF
from calib_helpers.readers.servers.layouts import HOW_TO_ASK, Reply, own_id, parse

Source = FilePath | Iterable[Any]
BROKEN = (AttributeError, KeyError, OverflowError, TypeError, ValueError)
ENVELOPE = ("id", "custom_id", "key", "response", "body", "error")


@dataclass
class Replies:
    """One row of cells for each reply, and by row, those that have log-probabilities."""

    cells: Cells
    by_row: dict[int, Reply]


def holds_responses(file: File) -> bool:
    """Return whether a file holds a server's responses, as opposed to a table."""
    if file.records is None:
        return False
    peeked = [*islice(file.records, 20)]
    file.records = chain(peeked, file.records)
    early = [record for _, record in peeked if isinstance(record, dict)]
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
    for row, saved in records:
        record = _as_dict(saved)
        body = _body(record)
        if _is_filler(body):
            continue
        reply_id = text_of(own_id(record) if own_id(record) is not None else own_id(body))
        row = unfinished.pop(reply_id, row)
        rows.setdefault(row, {"id": reply_id} | _own_fields(record, is_wrapped=body is not record))
        if isinstance(piece := _reply(record), str):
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

    for row in replies.keys() - by_row.keys():
        problems.setdefault(
            row, "it has no log-probabilities" if replies[row].message != "" else CUT_OFF
        )
    problems = dict.fromkeys(unfinished.values(), "its stream stops before the end") | problems
    for row, reply in replies.items():
        rows[row]["response"] = reply.message or "".join(step.token for step in reply.steps)
    check_shape(len(rows), len({field for own in rows.values() for field in own}))
    layouts = dict.fromkeys(reply.layout for reply in by_row.values())
    notes = [f"The layout is that of {'; '.join(layouts)}."]
    frame = pd.DataFrame([*rows.values()], [*rows], dtype=object)
    return Replies(Cells(name, frame, problems, notes, encoding), by_row)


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
        reply = parse(body)
        if reply and not (isinstance(reply.message, str | None) and reply.top_p > 0):
            raise ValueError("its message is not text")
    except BROKEN as broken:
        return f"it does not follow its server's layout: {broken}"
    return reply or "it is not a response in a layout that we know"
