"""``calib record --server``, against a stand-in on loopback."""

import json
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from functools import partial

import pytest
from scipy.special import expit

from calib_helpers.cli import main
from calib_helpers.readers import read_logprobs, read_table
from tools.simulations.server import StandIn, completion, number_in, true_logit, write_questions

KEY = "sk-not-a-real-key"
COMMAND = ["record", "questions.jsonl", "--model", "m", "--output", "replies.jsonl"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_questions(tmp_path / "questions.jsonl", 12, kind="luck")
    with StandIn() as stand_in:
        yield stand_in


def record(server, *options):
    return main([*COMMAND, "--server", server.address, *options])


def lines_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_the_two_commands_lead_to_a_report(server, tmp_path, capsys):
    write_questions(tmp_path / "questions.jsonl", 200, kind="luck", score=3, body="a field")
    assert record(server) == 0
    table = read_logprobs("replies.jsonl", quiet=True)
    assert table.p.tolist() == pytest.approx(expit([2 * true_logit(n) for n in range(200)]))
    assert table.label.tolist() == [q["label"] for q in lines_of(tmp_path / "questions.jsonl")]
    assert (table.id.iloc[7], set(table.kind)) == ("q7", {"luck"})
    first = server.requests[0]
    assert first["messages"] == [{"role": "user", "content": "Is 0 lucky? Answer Yes or No."}]
    assert (first["temperature"], first["top_p"], first["top_logprobs"]) == (0, 1, 20)
    assert sorted(map(number_in, server.requests)) == [*range(200)]
    capsys.readouterr()
    assert main(["report", "replies.jsonl", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["recommendation"] == "temperature"
    assert record(server) == 1 and "already exists" in capsys.readouterr().err


def test_options_need_not_be_named_again(server, tmp_path):
    write_questions(tmp_path / "questions.jsonl", 12, label="b")
    server.answer = partial(completion, words=("A", "B"))
    assert record(server, "--options", "A,B,C") == 0
    table = read_table("replies.jsonl", quiet=True)
    assert table.attrs["reading"]["options"] == ["A", "B", "C"]
    assert table.label.tolist() == [true_logit(n) < 0 for n in range(12)]


def test_written_replies_are_read_by_their_confidence(server, tmp_path):
    write_questions(tmp_path / "questions.jsonl", 3, label=None, correct=True)
    server.answer = partial(completion, words=("Paris", "Rome"))
    assert record(server, "--text", "40") == 0
    table = read_table("replies.jsonl", quiet=True)
    assert (table.attrs["event"], server.requests[0]["max_tokens"]) == ("right", 40)
    expected = [0.99 * expit(2 * abs(true_logit(n))) for n in range(3)]
    assert table.p.tolist() == pytest.approx(expected)


def test_samples_carry_seeds_and_share_a_scenario(server, tmp_path):
    seeds = []
    for seed in ("0", "0", "1"):
        (tmp_path / "replies.jsonl").unlink(missing_ok=True)
        server.requests.clear()
        assert record(server, "--text", "5", "--samples", "3", "--seed", seed) == 0
        seeds.append({(number_in(request), request["seed"]) for request in server.requests})
    assert len(seeds[0]) == 36 and seeds[0] == seeds[1] and not seeds[0] & seeds[2]
    assert {(r["temperature"], r["top_k"], r["min_p"]) for r in server.requests} == {(1, -1, 0)}
    table = read_table("replies.jsonl", quiet=True)
    assert (len(table), table.scenario.nunique(), table.attrs["event"]) == (36, 12, "yes")


def test_a_strict_server_is_asked_for_all_that_it_allows(server):
    def strict(request):
        if unknown := {"top_k", "max_tokens"} & {*request}:
            return 400, f"Unrecognized argument: {min(unknown)}"
        return (
            (400, "At most 8 top_logprobs") if request["top_logprobs"] > 8 else completion(request)
        )

    server.answer = strict
    assert record(server) == 0
    assert {request["top_logprobs"] for request in server.requests[-12:]} == {8}


def without_logprobs(request):
    body = completion(request)
    body["choices"][0]["logprobs"] = None
    return body


@pytest.mark.parametrize(
    "answer, cause",
    [
        (without_logprobs, "no log-probabilities"),
        (partial(completion, words=("Well", "Hmm")), "does not answer yes or no: 'Well'"),
        (partial(completion, words=("<think>", "Hmm")), "cut off while thinking"),
        (lambda _: (404, "No such model"), "No such model"),
        (lambda _: "<html>", "no chat completion"),
    ],
)
def test_the_first_question_is_asked_alone(server, tmp_path, capsys, answer, cause):
    server.answer = answer
    assert record(server) == 1
    assert cause in capsys.readouterr().err
    assert (len(server.requests), [*tmp_path.glob("replies*")]) == (1, [])


@pytest.mark.parametrize("status", [400, 429, 500])
def test_a_failing_question_is_named_and_asked_again_alone(server, tmp_path, capsys, status):
    server.answer = lambda r: (status, "\x1b[31mNo") if number_in(r) == 5 else completion(r)
    assert record(server) == 1
    assert "'q5'" in (said := capsys.readouterr().err) and "\x1b[31m" not in said
    table = read_logprobs("replies.jsonl", quiet=True)
    assert (len(table), table.attrs["n_skipped"]) == (11, 1)
    server.answer, server.requests = completion, []
    assert record(server, "--prompt", "Well? {question}") == 1
    assert "different prompt" in capsys.readouterr().err
    assert record(server) == 0
    assert [*map(number_in, server.requests)] == [5]
    assert len(read_logprobs("replies.jsonl", quiet=True)) == 12
    assert not (tmp_path / "replies.jsonl.partial").exists()


def test_an_outage_stops_the_run_and_keeps_what_came(server, tmp_path, capsys):
    write_questions(tmp_path / "questions.jsonl", 100)
    server.answer = lambda r: completion(r) if number_in(r) < 3 else (401, "Expired")
    assert record(server, "--batch-size", "1") == 1
    assert "stopped answering" in capsys.readouterr().err
    server.answer = completion
    assert record(server) == 0
    assert [Counter(map(number_in, server.requests))[n] for n in (0, 1, 2, 99)] == [1, 1, 1, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_run_stopped_during_a_hang_ends_with_the_same_replies(server, tmp_path, name):
    options, output = ["--text", "5", "--samples", "2"], tmp_path / "replies.jsonl"
    assert record(server, *options) == 0
    whole = output.read_bytes()
    output.unlink()

    hang = threading.Event()
    server.answer = lambda r: completion(r) if number_in(r) < 6 else hang.wait()
    command = [sys.executable, "-m", "calib_helpers.cli", *COMMAND, "--server", server.address]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    journal = tmp_path / "replies.jsonl.partial"
    with subprocess.Popen([*command, *options], preexec_fn=heed) as process:
        while not journal.exists() or journal.read_bytes().count(b"\n") < 13:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
        process.wait(60)
    hang.set()
    server.answer, server.requests = completion, []
    assert record(server, *options) == 0
    assert output.read_bytes() == whole
    assert {*map(number_in, server.requests)} == {*range(6, 12)}


@pytest.mark.parametrize("options, sent", [([], None), (["--key-from", "MINE"], f"Bearer {KEY}")])
def test_only_the_key_that_is_named_is_sent(server, monkeypatch, options, sent):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: secret\nauthorization: secret")
    monkeypatch.setenv("MINE", KEY + "\n")
    assert record(server, *options) == 0
    assert {headers.get("authorization") for headers in server.headers} == {sent}
    assert "secret" not in str(server.headers)


@pytest.mark.parametrize("failing", [0, 5])
def test_a_key_that_the_server_repeats_is_not_shown(server, tmp_path, monkeypatch, capsys, failing):
    monkeypatch.setenv("MINE", KEY)
    server.answer = lambda r: (401, f"Bad key {KEY}") if number_in(r) == failing else completion(r)
    assert record(server, "--key-from", "MINE") == 1
    assert "Bad key [key]" in (said := capsys.readouterr().err)
    assert KEY not in said + "".join(path.read_text() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    "options, fields, cause",
    [
        (["--key-from", KEY], {}, "name of a variable that is set"),
        (["--server", ""], {}, "takes an address"),
        (["--server", "http://127.0.0.1:port"], {}, "takes an address"),
        (["--device", "cpu"], {}, "--device is for a local model"),
        (["--output", "replies.jsonl.gz"], {}, "such as replies.jsonl"),
        ([], {"id": 7}, "the id '7'"),
        ([], {"error": "E42"}, "'error' is taken"),
    ],
)
def test_a_mistake_is_named_before_anything_is_asked(
    server, tmp_path, capsys, options, fields, cause
):
    write_questions(tmp_path / "questions.jsonl", 2, **fields)
    assert record(server, *options) == 1
    assert cause in (said := capsys.readouterr().err) and KEY not in said
    assert not server.requests


def test_without_the_client_the_message_says_what_to_install(server, monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "calib_helpers.record.server", raising=False)
    monkeypatch.setitem(sys.modules, "openai", None)
    assert record(server) == 1
    assert "pip install openai" in capsys.readouterr().err
