"""Record the replies of a server that speaks OpenAI's chat completions."""

import hashlib
import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np

from calib_helpers._formats.files import Json, whole_file
from calib_helpers._options import printable
from calib_helpers._validation import positive_integer
from calib_helpers.readers.servers.layouts import parse
from calib_helpers.readers.servers.tokens import CUT_OFF, DRAFTED, Form, check, weigh
from calib_helpers.record.journal import Chats, Journal, Rows, Tick
from calib_helpers.record.pieces import Job
from calib_helpers.record.questions import default_prompt, make_prompts, read_questions
from calib_helpers.record.settings import Options, Text

try:
    import openai
except ModuleNotFoundError:
    raise ValueError("--server needs OpenAI's client. Run: pip install openai") from None

ALTERNATIVES = (20, 10, 8, 5, 2)  # the limits that servers set
NEWER_CAP = "max_completion_tokens"  # which some of OpenAI's models insist on
ANSWER_TOKENS = 8  # room for "The correct answer is **B**"
MOST_LOST_IN_A_ROW = 32  # after which it is the server that fails, and not a question
# Open servers cut off unlikely tokens, and think, unless told not to. Hosted ones refuse the words.
UNCUT: Json = {"top_k": -1, "min_p": 0, "chat_template_kwargs": {"enable_thinking": False}}
GOES_ON = "The same command goes on, and asks only for what is missing."


@dataclass(frozen=True)
class Server:
    """Where to ask, the environment variable that holds its key, and how many to ask at once."""

    address: str
    key_from: str | None
    at_once: int

    def __post_init__(self) -> None:
        positive_integer(self.at_once, "--batch-size")
        # Neither message quotes what was typed, which may be a key.
        if not re.fullmatch(r"https?://([\w.-]+|\[[\w:]+\])(:\d+)?(/[^\s@?#]*)?", self.address):
            raise ValueError(
                "--server takes an address such as http://localhost:8000/v1, with no key in it."
            )
        if self.key_from is not None and not re.fullmatch(r"[!-~]+", self.key()):
            raise ValueError("--key-from takes the name of a variable that is set, to a key.")

    def key(self) -> str:
        """Return the key, or nothing."""
        return os.environ.get(self.key_from or "", "").strip()


class RequestError(ValueError):
    """A request that the client has given up on. The message never holds the key."""

    def __init__(self, error: Exception, key: str) -> None:
        said = f"{error} {error.__cause__ or ''}"
        said = said.replace(key, "[key]") if key else said
        super().__init__(printable(" ".join(said.split()))[:300])
        status = getattr(error, "status_code", None)
        self.is_refusal = status in (400, 422)
        is_away = isinstance(error, openai.APIConnectionError)
        self.is_outage = is_away or status in (401, 429, 502, 503)


class Client:
    """Asks one model, with no header but the key that was named."""

    def __init__(self, server: Server, model: str) -> None:
        self._model, self._key = model, server.key()
        self._openai = openai.OpenAI(base_url=server.address, api_key="unused")
        # The client would add an organisation, a project and more from the environment.
        harmless = ("accept", "content-type", "user-agent")
        names = {*self._openai.default_headers, "Authorization"}
        self._headers: Json = {n: openai.omit for n in names if n.lower() not in harmless}
        if self._key:
            self._headers = {n: v for n, v in self._headers.items() if n.lower() != "authorization"}
            self._headers["Authorization"] = f"Bearer {self._key}"

    def ask(self, prompt: str, request: Json) -> Json:
        """Return the part of the response that is the model's. The client retries twice."""
        try:
            raw = self._openai.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                extra_body=request,
                extra_headers=self._headers,
            )
            body = json.loads(raw.text, object_hook=_without_bytes)
            if not (isinstance(body, dict) and body.get("choices")):
                raise ValueError(f"It sent no chat completion: {raw.text}")
        except (openai.OpenAIError, ValueError) as error:
            raise RequestError(error, self._key) from None
        return {"model": body.get("model"), "choices": body["choices"]}

    def negotiate(self, prompt: str, request: Json, seed: Json, cap: int) -> tuple[Json, Json]:
        """Return the fullest request that the server takes, and its reply."""
        causes = []
        for dialect in (UNCUT | {"max_tokens": cap}, {"max_tokens": cap}, {NEWER_CAP: cap}):
            for count in ALTERNATIVES:
                tried = request | dialect | {"logprobs": True, "top_logprobs": count}
                try:
                    return tried, self.ask(prompt, tried | seed)
                except RequestError as error:
                    cause = error
                if not (cause.is_refusal and "logprob" in str(cause).lower()):
                    break
            causes.append(f"  {cause}")
            if not cause.is_refusal:
                break
        advice = "Check --server, which mostly ends in /v1, --model and --key-from."
        raise ValueError("\n".join(["The first question failed.", *dict.fromkeys(causes), advice]))


def record_server(
    source: Path,
    output: Path,
    server: Server,
    *,
    model: str,
    prompt: str | None,
    mode: Options | Text | None,
) -> int:
    """Ask every question that has no reply yet, and return how many the output holds."""
    journal = Journal(output)
    if output.exists() and not journal.header:
        raise ValueError(f"{output} already exists. Delete it, or choose another --output.")
    if not output.parent.is_dir() or output.suffix.lower() != ".jsonl":
        raise ValueError("--output takes a name such as replies.jsonl, in a folder that exists.")
    questions = read_questions(source, mode.names if isinstance(mode, Options) else ())
    prompts = make_prompts(default_prompt(mode) if prompt is None else prompt, questions)
    lines = _lines(questions, mode)
    chats = {job: [prompts[job[0]]] for job in lines}
    client, arrived = Client(server, model), dict[Job, Json]()

    def seed(job: Job) -> Json:
        if not (isinstance(mode, Text) and mode.samples):
            return {}
        return {"seed": int(np.random.default_rng([mode.seed, *job]).integers(2**31))}

    if (request := journal.header.get("request")) is None:
        request = {"temperature": 1 if seed((0, 0)) else 0, "top_p": 1}
        cap = mode.max_new_tokens if isinstance(mode, Text) else ANSWER_TOKENS
        request, arrived[0, 0] = client.negotiate(prompts[0], request, seed((0, 0)), cap)
        _require_usable(arrived[0, 0], mode)
    header = {"server": server.address, "model": model, "mode": repr(mode), "request": request}
    digest = hashlib.sha256(json.dumps([questions, prompts]).encode()).hexdigest()
    journal.start(header | {"prompt or questions": digest})
    failed: dict[Job, RequestError] = {}

    def attempt(job: Job) -> tuple[Job, Json | RequestError]:
        try:
            return job, client.ask(prompts[job[0]], request | seed(job))
        except RequestError as error:
            return job, error

    def work(left: Chats, _tick: Tick) -> Rows:
        yield from arrived.items()
        n_lost = 0
        with ThreadPool(server.at_once) as pool:  # whose threads do not hold up Ctrl-C
            for job, reply in pool.imap_unordered(attempt, sorted(left.keys() - arrived)):
                if not isinstance(reply, RequestError):
                    n_lost = 0
                    yield job, reply
                    continue
                failed[job], n_lost = reply, n_lost + reply.is_outage
                del chats[job]
                if n_lost == MOST_LOST_IN_A_ROW:
                    raise ValueError(f"The server has stopped answering. {reply}\n{GOES_ON}")

    replies = journal.complete("replies", chats, work)
    replies |= {job: {"error": {"message": str(error)}} for job, error in failed.items()}
    with whole_file(output) as file:
        for job, line in lines.items():
            file.write(json.dumps(line | {"response": replies[job]}).encode() + b"\n")
    if failed:
        named = [f"  {lines[job]['id']!r}: {failed[job]}" for job in sorted(failed)[:10]]
        summary = f"{len(failed):,} of {len(lines):,} got no reply. The rest are in {output}."
        raise ValueError("\n".join([summary, *named, GOES_ON]))
    journal.path.unlink()
    return len(questions)


def _require_usable(body: Json, mode: Options | Text | None) -> None:
    """Stop after one question, if the report could not use its reply."""
    reply = parse(body)
    if not (reply and any(step.listed for step in reply.steps)):
        raise ValueError(
            "The server gave no log-probabilities of alternatives for the first question. Not "
            "every server or model has them, and few that think first do."
        )
    try:
        check(reply)
        if not isinstance(mode, Text):
            weigh(reply, Form.of(mode.names if mode else ()))
        elif reply.n_drafted or not reply.message:
            raise ValueError(f"its tokens have {DRAFTED}" if reply.message else CUT_OFF)
    except ValueError as error:
        raise ValueError(
            f"The reply to the first question cannot be used, as {error}. If the model needs room "
            "to think, give --text 500 or more. If it answers in another form, change --prompt."
        ) from None


def _lines(questions: list[Json], mode: Options | Text | None) -> dict[Job, Json]:
    """Return what stands beside each reply: its question, and the form in which it was asked."""
    if taken := {"asked", "custom_id", "error", "sample"} & {n for q in questions for n in q}:
        raise ValueError(f"With --server, the field name {min(taken)!r} is taken; rename it.")
    ids = [n if q.get("id") is None else q["id"] for n, q in enumerate(questions, start=1)]
    if (commonest := Counter(map(str, ids)).most_common(1)[0])[1] > 1:
        raise ValueError(f"Two questions have the id {commonest[0]!r}.")
    asked: Json = {"text": True} if isinstance(mode, Text) else {}
    if isinstance(mode, Options):
        asked = {"options": mode.names}
    questions = [{name: value for name, value in q.items() if value is not None} for q in questions]
    lines = [q | {"id": i, "asked": asked} for q, i in zip(questions, ids, strict=True)]
    if not (isinstance(mode, Text) and mode.samples):
        return {(i, 0): line for i, line in enumerate(lines)}
    # The samples of one question go wrong together.
    lines = [{"scenario": q["id"]} | q for q in lines]
    return {(i, k): q | {"sample": k} for i, q in enumerate(lines) for k in range(mode.samples)}


def _without_bytes(entry: Json) -> Json:
    """Each alternative's bytes would double the file."""
    dropped = ("bytes", "id") if "token" in entry else ()
    return {name: value for name, value in entry.items() if name not in dropped}
