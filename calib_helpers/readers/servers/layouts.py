"""Find the tokens and the message in each server's response, telling layouts apart by shape."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from calib_helpers._formats.files import Json
from calib_helpers.readers.reading import ROUNDING, SENTINEL

HOW_TO_ASK = (
    "Ask for them, with temperature=0. OpenAI chat, vLLM and Ollama: logprobs=true, "
    'top_logprobs=20. OpenAI Responses: include=["message.output_text.logprobs"], top_logprobs=20. '
    "OpenAI completions: logprobs=5. Together: logprobs=20. llama.cpp: n_probs=20. Gemini: "
    "responseLogprobs=true, logprobs=20. SGLang: return_logprob=true, top_logprobs_num=20, "
    "return_text_in_logprobs=true."
)


@dataclass(frozen=True)
class Step:
    """One written token and the listed alternatives. An unknown probability is NaN."""

    token: str
    p: float
    listed: list[tuple[str, float]]
    is_after_sampling: bool = False

    def agrees_with_list(self) -> bool:
        """Return whether the list has this token, with its own probability but for rounding."""
        return any(math.isclose(p, self.p, rel_tol=0.02) for t, p in self.listed if t == self.token)


@dataclass
class Reply:
    """A whole response, or one piece of a streamed one."""

    layout: str
    steps: list[Step]  # empty where no log-probabilities were returned
    message: str | None = None  # without the reasoning that the server split off
    ending: object = "stop"  # why it stopped; None while a stream goes on
    echoes_prompt: bool = False
    sampler: str = ""  # what the response shows of a sampler that may have distorted it
    n_drafted: int = 0  # tokens that were copied from a draft, and never scored
    failure: str = ""  # why the server gave no reply

    def extend(self, piece: "Reply") -> None:
        """Add the next piece of a stream."""
        self.steps += piece.steps
        self.failure = piece.failure
        self.ending, self.sampler = piece.ending, self.sampler or piece.sampler
        if piece.message is not None:
            self.message = (self.message or "") + piece.message


def parse(body: Json) -> Reply | None:
    """Return the first choice of a response, or None if the layout is unknown."""
    if (reply := _by_shape(body)) is None:
        return None
    if not isinstance(reply.message, str | None):
        raise ValueError("its message is not text")
    if any(step.is_after_sampling for step in reply.steps):
        reply.sampler = "the probabilities are those after sampling (post_sampling_probs)"
    for name in ("top_p", "temperature"):
        if (value := float(body.get(name) or 1)) != 1:
            reply.sampler = f"{name} was {value:g}"
    return reply


def _by_shape(body: Json) -> Reply | None:
    if isinstance(body.get("choices"), list):
        return _openai(body)
    if isinstance(body.get("output"), list):
        return _openai_responses(body)
    if "candidates" in body:
        return _gemini(body)
    if "meta_info" in body:
        return _sglang(body)
    if "response_metadata" in body:
        about, is_piece = body["response_metadata"], body.get("type") == "AIMessageChunk"
        ending = about.get("finish_reason") or about.get("done_reason")
        ending = ending or (body.get("chunk_position") if is_piece else "stop")
        return Reply("LangChain", _steps(about.get("logprobs")), _message(body), ending)
    if "completion_probabilities" in body or {"stop", "content"} <= set(body):
        ending = None if body.get("stop") is False else body.get("stop_type") or "stop"
        steps = _steps(body.get("completion_probabilities"))
        return Reply("llama.cpp", steps, body.get("content") or None, ending)
    if "done" in body or isinstance(body.get("logprobs"), list):
        message = _message(body.get("message") or body, "content", "response")
        ending = None if body.get("done") is False else body.get("done_reason") or "stop"
        return Reply("Ollama", _steps(body.get("logprobs")), message, ending)
    return None


def own_id(record: Json) -> Any:
    """Return the id that a record carries, or None."""
    names = ("custom_id", "id", "key", "responseId", "response_id")
    return next((record[name] for name in names if record.get(name) is not None), None)


def _openai(body: Json) -> Reply:
    # A stream may close with a count of tokens, and Azure adds the findings of its filters.
    if body.get("object") == "" or not (body["choices"] or body.get("object") == "chat.completion"):
        return Reply("OpenAI chat, streamed", [], ending=None)
    choice: Json = next((c for c in body["choices"] if not int(c.get("index") or 0)), {})
    logprobs, ending = choice.get("logprobs"), choice.get("finish_reason")
    message = _message(choice.get("delta") or choice.get("message") or choice, "content", "text")
    if isinstance(logprobs, int | float):  # a piece of Together's stream is one token
        logprobs = {"tokens": [message] if message else [], "token_logprobs": [logprobs]}
    steps = _steps(logprobs, choice.get("top_logprobs"))
    if body.get("object") == "chat.completion.chunk" or "delta" in choice:
        return Reply("OpenAI chat, streamed", steps, message, ending or None)
    if "message" in choice or "tokens" not in (logprobs or {"tokens": []}):
        return Reply("OpenAI chat", steps, message, ending or "stop")
    # An echoed prompt is in the text too. Its first token has no probability.
    n_read, n_written = (
        (body.get("usage") or {}).get(f"{part}_tokens") or 0 for part in ("prompt", "completion")
    )
    is_longer = bool(n_read) and len(steps) == n_read + n_written
    echoes = is_longer or (len(steps) > 1 and choice["logprobs"]["token_logprobs"][0] is None)
    if echoes and n_written and len(body["choices"]) > 1:
        return Reply("", [], failure="it echoes its prompt, and its usage counts several choices")
    if echoes and n_written:
        steps, message, echoes = steps[-n_written:], None, False
    return Reply("OpenAI completions", steps, message, choice.get("finish_reason", "stop"), echoes)


def _openai_responses(body: Json) -> Reply:
    messages = [item for item in body["output"] if item.get("type") == "message"]
    final = [item for item in messages if item.get("phase") != "commentary"]
    parts = final[-1]["content"] if final else []
    steps = _steps([entry for part in parts for entry in part.get("logprobs") or []])
    ending = "length" if body.get("status") == "incomplete" else "stop"
    return Reply("OpenAI Responses", steps, _parts(parts) if final else "", ending)


def _gemini(body: Json) -> Reply:
    def get(holder: Json, camel: str) -> Any:  # its Python library saves in snake_case
        return holder.get(camel, holder.get(re.sub("(?=[A-Z])", "_", camel).lower()))

    def pair(entry: Json) -> tuple[str, float]:
        return str(entry.get("token") or ""), _probability(get(entry, "logProbability"))

    first = (body["candidates"] or [{}])[0]
    result = get(first, "logprobsResult") or {}
    tops = [top.get("candidates") for top in get(result, "topCandidates") or []]
    steps = _paired(pair, get(result, "chosenCandidates"), tops)
    ending = get(first, "finishReason") or (None if own_id(body) else "stop")
    return Reply("Gemini", steps, _parts((first.get("content") or {}).get("parts") or []), ending)


def _sglang(body: Json) -> Reply:
    def pair(entry: list[Any]) -> tuple[str, float]:
        logprob, _, token = entry
        if token is None:
            raise ValueError("its tokens have no text; ask with return_text_in_logprobs=true")
        return str(token), _probability(logprob)

    about = body["meta_info"]
    if (ending := about.get("finish_reason", {})) is None:
        raise ValueError("it is a piece of a stream; save only the finished response")
    steps = _paired(pair, about.get("output_token_logprobs"), about.get("output_top_logprobs"))
    sampler = "SGLang applied the temperature first, and does not say what it was"
    return Reply("SGLang", steps, body.get("text"), ending.get("type", "stop"), sampler=sampler)


def _message(holder: Json, *names: str) -> str | None:
    """Return the text, which is empty if there is only reasoning, and None if it was not saved."""
    for name in names or ("content",):
        if name in holder:
            return _parts(holder[name]) if isinstance(holder[name], list) else holder[name] or ""
    return "" if {"reasoning", "reasoning_content", "thinking"} & {*holder} else None


def _parts(parts: list[Json]) -> str | None:
    texts = ["" if part.get("thought") else part["text"] or "" for part in parts if "text" in part]
    return "".join(texts) if texts else None


def _steps(logprobs: Any, beside: Any = None) -> list[Step]:
    """Read OpenAI chat's entries, which most servers copy, or the older lists side by side."""
    if not (isinstance(logprobs, dict) and logprobs.get("tokens")):
        entries = (logprobs.get("content") if isinstance(logprobs, dict) else logprobs) or []
        both = [(e, e.get("top_logprobs") or e.get("top_probs") or []) for e in entries]
        return [Step(*_pair(entry), [*map(_pair, top)], "prob" in entry) for entry, top in both]
    written = [*zip(logprobs["tokens"], logprobs["token_logprobs"], strict=True)]
    tops = logprobs.get("top_logprobs") or beside or {}
    is_shared = isinstance(tops, dict)  # Together gives one list, and does not say for which token
    lists = [(top or {}).items() for top in ([tops] * len(written) if is_shared else tops)]
    steps = _paired(lambda pair: (str(pair[0]), _probability(pair[1])), written, lists)
    if is_shared and len(steps) > 1:
        return [step if step.agrees_with_list() else replace(step, listed=[]) for step in steps]
    return steps


def _paired(pair: Callable[[Any], tuple[str, float]], written: Any, lists: Any) -> list[Step]:
    """Give each written token its list. ``pair`` finds the token and probability in an entry."""
    both = zip(written or [], lists or [None] * len(written or []), strict=True)
    return [Step(*pair(entry), [*map(pair, listed or [])]) for entry, listed in both]


def _pair(entry: Json) -> tuple[str, float]:
    if "prob" not in entry:
        return str(entry["token"]), _probability(entry["logprob"])
    if not 0 <= entry["prob"] <= 1 + ROUNDING:
        raise ValueError(f"{entry['prob']} is not a probability")
    return str(entry["token"]), min(entry["prob"], 1.0)


def _probability(saved: float | str | None) -> float:
    if saved is None or (logprob := float(saved)) <= SENTINEL:
        return math.nan
    if logprob > ROUNDING:
        raise ValueError(f"{logprob} is not a log-probability")
    return math.exp(min(logprob, 0))
