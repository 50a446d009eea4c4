"""Responses written from each server's specification, not recorded from it."""

import json

from calib_helpers.readers import read_logprobs


def entry(token, logprob=0.0, top=None):
    listed = [{"token": t, "logprob": x} for t, x in (top or {}).items()]
    return {"token": token, "logprob": logprob, "top_logprobs": listed}


def answer(top):
    return entry(*next(iter(top.items())), top)


def entries(*tokens):
    return [entry(token) if isinstance(token, str) else token for token in tokens]


def chat(*tokens):
    logprobs = {"content": entries(*tokens)}
    choice = {"index": 0, "message": {}, "finish_reason": "stop", "logprobs": logprobs}
    return {"object": "chat.completion", "choices": [choice]}


def said(message, *tokens, finish_reason="stop"):
    body = chat(*tokens)
    body["choices"][0] |= {"message": message, "finish_reason": finish_reason}
    return body


def chunk(entries, finish_reason=None, id="c1"):
    logprobs = entries and {"content": entries}
    choice = {"index": 0, "delta": {}, "finish_reason": finish_reason, "logprobs": logprobs}
    return {"id": id, "object": "chat.completion.chunk", "choices": [choice]}


def piece(delta, *tokens, finish_reason=None):
    body = chunk(entries(*tokens), finish_reason)
    body["choices"][0]["delta"] = delta
    return body


def completion(tokens, logprobs, tops=None):
    logprobs = {"tokens": tokens, "token_logprobs": logprobs, "top_logprobs": tops}
    return {"choices": [{"index": 0, "finish_reason": "length", "logprobs": logprobs}]}


def read(source, *args, **options):
    return read_logprobs(source, *args, quiet=True, **options)


def account(table):
    return " ".join(table.attrs["account"].split())


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
