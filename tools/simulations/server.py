"""A stand-in for a chat server, on loopback. Its model is simulated, and twice too sure."""

import json
import math
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


def true_logit(number):
    return np.random.default_rng(number).normal(0, 2)


def write_questions(path, count, **fields):
    """Write numbered questions, whose labels are drawn from their true logits."""
    chances = np.array([1 / (1 + math.exp(-true_logit(n))) for n in range(count)])
    labels = np.random.default_rng(0).random(count) < chances
    lines = [
        {"id": f"q{n}", "question": f"Is {n} lucky?", "label": bool(label)} | fields
        for n, label in enumerate(labels)
    ]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


def number_in(request):
    return int(re.search(r"\d+", request["messages"][0]["content"])[0])


def completion(request, words=("Yes", "No")):
    """Answer with one of two words: the likelier or, at a temperature, one drawn by the seed."""
    p = 1 / (1 + math.exp(-2 * true_logit(number_in(request))))
    top = [
        {"token": word, "logprob": math.log(0.99 * mass), "bytes": [*word.encode()]}
        for word, mass in zip(words, (p, 1 - p), strict=True)
    ]
    draw = np.random.default_rng(request["seed"]).random() if request["temperature"] else 0.5
    chosen = top[int(draw >= p)]
    choice = {"index": 0, "message": {"role": "assistant", "content": chosen["token"]}}
    choice |= {"logprobs": {"content": [chosen | {"top_logprobs": top}]}, "finish_reason": "stop"}
    reply_id = f"chatcmpl-{uuid.uuid4()}"
    return {"id": reply_id, "object": "chat.completion", "model": "stand-in", "choices": [choice]}


class StandIn(ThreadingHTTPServer):
    """Serves while it is open. ``answer(request)`` gives a body, or a status and a message."""

    request_queue_size = 128

    def __init__(self, answer=completion):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.headers = answer, [], []
        self.address = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that was killed has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append({name.lower(): text for name, text in self.headers.items()})
        status, body = 200, self.server.answer(request)
        if isinstance(body, tuple):
            status, body = body[0], {"error": {"message": body[1]}}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
