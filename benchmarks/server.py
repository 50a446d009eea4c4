"""Time `calib record --server` against a plain loop, on a stand-in that takes 200 ms a reply.

The command's time includes starting Python and importing the client. The loop's does not.

Given the address of a server that runs SmolLM2-360M-Instruct, it holds that server's P(yes)
against the local recorder's instead.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import openai

from calib_helpers.datasets import load_yes_no
from calib_helpers.readers import read_table
from tools.simulations.server import StandIn, completion, write_questions

N_QUESTIONS, SECONDS, N_COMPARED = 300, 0.2, 50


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
    return output


def race(questions):
    write_questions(questions, N_QUESTIONS)
    seconds = []
    with StandIn(slowly) as server:
        for way in (plain_loop, command):
            start = time.perf_counter()
            way(questions, server.address)
            seconds.append(time.perf_counter() - start)
    loop, ours = seconds
    print(f"{N_QUESTIONS} questions: a plain loop {loop:.1f} s, calib record {ours:.1f} s")
    print(f"{loop / ours:.1f} times as fast")


def compare(questions, address):
    local = load_yes_no("smollm2-360m", "dev").head(N_COMPARED)
    local[["id", "context", "question", "label"]].to_json(questions, orient="records", lines=True)
    served = read_table(command(questions, address), quiet=True)
    gaps = (served.set_index("id").p - local.set_index("id").p).abs()
    print(f"{gaps.count()} of {N_COMPARED} replies were read")
    print(f"P(yes) differs by {gaps.median():.1e} at the median, and {gaps.max():.1e} at most")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure = compare if sys.argv[1:] else race
        measure(Path(folder, "questions.jsonl"), *sys.argv[1:])
