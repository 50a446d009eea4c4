"""Time `calib record --server` against a plain loop, on a stand-in that takes 200 ms a reply.

The command's time includes starting Python and importing the client. The loop's does not.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import openai

from tools.simulations.server import StandIn, completion, write_questions

N_QUESTIONS, SECONDS = 300, 0.2


def slowly(request):
    time.sleep(SECONDS)
    return completion(request)


def plain_loop(questions, address):
    client = openai.OpenAI(base_url=address, api_key="unused")
    for line in questions.read_text(encoding="utf-8").splitlines():
        messages = [{"role": "user", "content": json.loads(line)["question"]}]
        client.chat.completions.create(
            model="m", messages=messages, temperature=0, logprobs=True, top_logprobs=20
        )


def command(questions, address):
    calib = [sys.executable, "-m", "calib_helpers.cli", "record", questions, "--server", address]
    output = questions.with_name("replies.jsonl")
    subprocess.run([*calib, "--model", "m", "--output", output], check=True, capture_output=True)


if __name__ == "__main__":
    seconds = []
    with tempfile.TemporaryDirectory() as folder, StandIn(slowly) as server:
        questions = write_questions(Path(folder, "questions.jsonl"), N_QUESTIONS)
        for way in (plain_loop, command):
            start = time.perf_counter()
            way(questions, server.address)
            seconds.append(time.perf_counter() - start)
    loop, ours = seconds
    print(f"{N_QUESTIONS} questions: a plain loop {loop:.1f} s, calib record {ours:.1f} s")
    print(f"{loop / ours:.1f} times as fast")
