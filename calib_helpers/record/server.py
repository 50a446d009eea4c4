"""Record the replies of a server that speaks OpenAI's chat completions."""

import json
from collections import Counter
from multiprocessing.pool import ThreadPool

import numpy as np
import openai

from calib_helpers._formats.files import Json, whole_file
from calib_helpers._options import printable
from calib_helpers.readers.reading import Reading
from calib_helpers.readers.servers.layouts import parse
from calib_helpers.readers.servers.tokens import CUT_OFF, DRAFTED, check, weigh
from calib_helpers.record.run import Chats, Job, Rows, Run
from calib_helpers.record.settings import Settings

ALTERNATIVES = (20, 10, 8, 5, 2)  # the limits that servers set
NEWER_CAP = "max_completion_tokens"  # which some of OpenAI's models insist on
ANSWER_TOKENS = 8  # room for "The correct answer is **B**"
MOST_LOST_IN_A_ROW = 32  # after which it is the server that fails, and not a question
# Open servers cut off unlikely tokens, and think, unless told not to. Hosted ones refuse the words.
UNCUT: Json = {"top_k": -1, "min_p": 0, "chat_template_kwargs": {"enable_thinking": False}}
GOES_ON = "The same command goes on, and asks only for what is missing."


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
    """Asks a run's questions, with no header but the key that was named."""

    def __init__(self, run: Run) -> None:
        self._settings, self._chats, self._key = run.settings, run.chats, run.settings.key()
        self._openai = openai.OpenAI(base_url=run.settings.server, api_key="unused")
        # The client would add an organisation, a project and more from the environment.
        names = {name.title() for name in self._openai.default_headers} | {"Authorization"}
        unwanted = names - {"Accept", "Content-Type", "User-Agent"}
        self._headers: Json = dict.fromkeys(unwanted, openai.omit)
        if self._key:
            self._headers["Authorization"] = f"Bearer {self._key}"

    def ask(self, job: Job, request: Json) -> Json | RequestError:
        """Return the model's part of the response, or why there is none. The client retries."""
        if self._settings.samples:
            seeds = np.random.default_rng([self._settings.seed, *job])
            request = request | {"seed": int(seeds.integers(2**31))}
        try:
            raw = self._openai.chat.completions.with_raw_response.create(
                model=self._settings.model,
                messages=[{"role": "user", "content": self._chats[job][0]}],
                extra_body=request,
                extra_headers=self._headers,
            )
            body = json.loads(raw.text, object_hook=_without_bytes)
            if not (isinstance(body, dict) and body.get("choices")):
                raise ValueError(f"It sent no chat completion: {raw.text}")
        except (openai.OpenAIError, ValueError) as error:
            return RequestError(error, self._key)
        return {"model": body.get("model"), "choices": body["choices"]}

    def negotiate(self) -> tuple[Json, Json]:
        """Return the fullest request that the server takes, and its reply to the first question."""
        plain = {"temperature": 1 if self._settings.samples else 0, "top_p": 1, "logprobs": True}
        cap, causes = self._settings.text or ANSWER_TOKENS, []
        for dialect in (UNCUT | {"max_tokens": cap}, {"max_tokens": cap}, {NEWER_CAP: cap}):
            for count in ALTERNATIVES:
                reply = self.ask((0, 0), request := plain | dialect | {"top_logprobs": count})
                if not isinstance(reply, RequestError):
                    _require_usable(reply, self._settings)
                    return request, reply
                causes.append(f"  {reply}")
                if not (reply.is_refusal and "logprob" in str(reply).lower()):
                    break
            if not (isinstance(reply, RequestError) and reply.is_refusal):
                break
        advice = "Check --server, which mostly ends in /v1, --model and --key-from."
        raise ValueError("\n".join(["The first question failed.", *dict.fromkeys(causes), advice]))


def record_server(run: Run) -> None:
    """Ask every question that has no reply yet, and write a line for each, failed or not."""
    if run.output.suffix.lower() != ".jsonl":
        raise ValueError("With --server, --output takes a name such as replies.jsonl.")
    settings, lines, client = run.settings, _lines(run), Client(run)
    arrived, failed = dict[Job, Json](), dict[Job, RequestError]()
    if (request := run.begun.get("request")) is None:
        request, arrived[0, 0] = client.negotiate()
    fixed = {name: vars(settings)[name] for name in ("server", "model", "text", "samples", "seed")}
    run.start(fixed | run.header | {"options": [*settings.options], "request": request})

    def work(left: Chats) -> Rows:
        yield from arrived.items()
        jobs, n_lost = sorted(left.keys() - arrived), 0
        with ThreadPool(settings.batch_size) as pool:  # whose threads do not hold up Ctrl-C
            for job, reply in pool.imap_unordered(lambda j: (j, client.ask(j, request)), jobs):
                if not isinstance(reply, RequestError):
                    n_lost = 0
                    yield job, reply
                    continue
                failed[job], n_lost = reply, n_lost + reply.is_outage
                if n_lost == MOST_LOST_IN_A_ROW:
                    raise ValueError(f"The server has stopped answering. {reply}\n{GOES_ON}")

    replies = run.complete("replies", run.chats, work)
    replies |= {job: {"error": {"message": str(error)}} for job, error in failed.items()}
    with whole_file(run.output) as file:
        for job, line in lines.items():
            file.write(json.dumps(line | {"response": replies[job]}).encode() + b"\n")
    if failed:
        named = [f"  {lines[job]['id']!r}: {failed[job]}" for job in sorted(failed)[:10]]
        summary = f"{len(failed):,} of {len(lines):,} got no reply. The rest are in {run.output}."
        raise ValueError("\n".join([summary, *named, GOES_ON]))


def _require_usable(body: Json, settings: Settings) -> None:
    """Stop after one question, if the report could not use its reply."""
    reply = parse(body)
    if not (reply and any(step.listed for step in reply.steps)):
        raise ValueError(
            "The server gave no log-probabilities of alternatives for the first question. Not "
            "every server or model has them, and few that think first do."
        )
    try:
        check(reply)
        if not settings.text:
            weigh(reply, Reading(options=tuple(settings.options)))
        elif reply.n_drafted or not reply.message:
            raise ValueError(f"its tokens have {DRAFTED}" if reply.message else CUT_OFF)
    except ValueError as error:
        raise ValueError(
            f"The reply to the first question cannot be used, as {error}. If the model needs room "
            "to think, give --text 500 or more. If it answers in another form, change --prompt."
        ) from None


def _lines(run: Run) -> dict[Job, Json]:
    """Return what stands beside each reply: its question, and the form in which it was asked."""
    settings, lines = run.settings, {}
    asked: Json = {"options": settings.options} if settings.options else {}
    for index, sample in run.chats:
        given = {name: value for name, value in run.questions[index].items() if value is not None}
        line = {"id": index + 1} | given | {"asked": {"text": True} if settings.text else asked}
        if settings.samples:  # those of one question go wrong together
            line = {"scenario": line["id"]} | line | {"sample": sample}
        lines[index, sample] = line
    ids = Counter(str(line["id"]) for (_, sample), line in lines.items() if sample == 0)
    if repeated := [name for name, count in ids.items() if count > 1]:
        raise ValueError(f"Two questions have the id {repeated[0]!r}.")
    return lines


def _without_bytes(entry: Json) -> Json:
    """Each alternative's bytes would double the file."""
    dropped = ("bytes", "id") if "token" in entry else ()
    return {name: value for name, value in entry.items() if name not in dropped}
