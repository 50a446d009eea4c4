"""Replies whose numbers cannot be true, and replies that choose among options."""

from math import log

import numpy as np
import pytest

from calib_helpers.readers import read_responses, read_table
from tests.readers.replies import (
    account,
    answer,
    chat,
    completion,
    entry,
    piece,
    read,
    said,
    write_lines,
)


def odds(**masses):
    return answer({token: log(mass) for token, mass in masses.items()})


def confidences(source):
    return read_responses(source, quiet=True).table


def in_each_layout(message, *steps):
    """The same tokens and message, as each server would send them."""
    triples = [[[t["logprob"], 7, t["token"]] for t in [s, *s["top_logprobs"]]] for s in steps]
    about = {
        "output_token_logprobs": [t[0] for t in triples],
        "output_top_logprobs": [t[1:] for t in triples],
    }
    tops = [[{"token": token, "logProbability": x} for x, _, token in t] for t in triples]
    result = {
        "chosenCandidates": [top[0] for top in tops],
        "topCandidates": [{"candidates": top[1:]} for top in tops],
    }
    older = completion(
        [step["token"] for step in steps],
        [step["logprob"] for step in steps],
        [{token: x for x, _, token in t[1:]} for t in triples],
    )
    older["choices"][0] |= {"text": message, "finish_reason": "stop"}
    return [
        said({"content": message}, *steps),
        piece({"content": message}, *steps, finish_reason="stop"),
        older,
        {"output": [{"type": "message", "content": [{"text": message, "logprobs": [*steps]}]}]},
        {"content": message, "stop": True, "completion_probabilities": [*steps]},
        {"response": message, "done": True, "logprobs": [*steps]},
        {"content": message, "response_metadata": {"logprobs": {"content": [*steps]}}},
        {"text": message, "meta_info": about},
        {"candidates": [{"content": {"parts": [{"text": message}]}, "logprobsResult": result}]},
    ]


YES = odds(Yes=0.6, No=0.2)
UNTRUE = {
    "one token of seven": ("Yes, it is on the list.", [YES], "do not spell its message"),
    "a chunk missing": ("Yes, 3.5", [YES, entry(", 3", -1), entry("5", -1)], "do not spell"),
    "another script": ("Yes\uff0c他们付过钱了", [YES], "do not spell its message"),
    "too much mass": ("Yes", [odds(Yes=0.9, No=0.65)], "add up to more than 1: 1.55"),
    "too much with its own": ("Yes", [entry("Yes", -0.1, {"No": -0.2})], "more than 1"),
    "less in its list": ("Yes", [entry("Yes", log(0.7), {"Yes": -12.7})], "not the one in its"),
    "more in its list": ("Yes", [entry("Yes", -12.7, {"Yes": log(0.7)})], "not the one in its"),
    "a drafted answer": ("So: Yes", [odds(So=0.4, No=0.1), entry(":"), entry(" Yes")], "specula"),
}


@pytest.mark.parametrize("reader", [read, confidences])
@pytest.mark.parametrize("name", UNTRUE)
def test_numbers_that_cannot_be_true_are_left_out_in_every_layout(reader, name):
    message, steps, cause = UNTRUE[name]
    sound, untrue = in_each_layout("Yes", YES), in_each_layout(message, *steps)
    table = reader([{"id": n, "response": body} for n, body in enumerate(sound + untrue)])
    assert table.id.tolist() == [str(n) for n in range(len(sound))]
    assert table.p.tolist() == pytest.approx([0.75 if reader is read else 0.6] * len(sound))
    assert cause in account(table)


def test_a_scored_answer_is_kept_though_the_rest_was_drafted():
    assert read(chat(YES, ",", " it", " is")).p.item() == pytest.approx(0.75)


def test_a_few_unscored_tokens_are_unknown():
    table = confidences(chat(odds(It=0.4, So=0.1), " is", answer({" 4": log(0.6), " 5": -2})))
    assert (table.p.item(), table.n_unknown.item()) == (pytest.approx(0.5), 1)


def test_sure_tokens_and_garbled_letters_are_no_fault():
    pieces = [entry(token, -0.1, {token: -0.1, "\\xe4": -4}) for token in ("\\xe4", "\\xbd\\xa0")]
    sure = answer({"ĠYes": 0.0, "No": -9.0}) | {"token": "Yes"}
    table = confidences(said({"content": "Yes你"}, sure, *pieces))
    assert (table.p.item(), table.n_unknown.item()) == (
        pytest.approx((1 + 2 * np.exp(-0.1)) / 3),
        0,
    )


@pytest.mark.parametrize("temperature", [0, 0.25, 1, None])
def test_a_temperature_that_shows_is_named(temperature):
    body = in_each_layout("Yes", YES)[3] | {"temperature": temperature}
    assert ("temperature was 0.25" in account(read(body))) == (temperature == 0.25)


def test_sglang_is_said_to_apply_its_temperature():
    assert "SGLang applied the temperature first" in account(read(in_each_layout("Yes", YES)[7]))


def langchain_stream(name):
    def part(content, about, **more):
        chunk = {"type": "AIMessageChunk", "id": name, "content": content}
        return chunk | {"response_metadata": about} | more

    return [
        part("", {}),
        part("Yes", {"logprobs": {"content": [YES]}}),
        part(".", {"logprobs": {"content": [entry(".", log(0.8))]}}),
        part("", {"finish_reason": "stop"}),
        part("", {}),
        part("", {}, chunk_position="last"),
    ]


def together_stream(name):
    def part(content, logprob, **more):
        choice = {"index": 0, "delta": {"content": content}, "logprobs": logprob} | more
        return {"id": name, "object": "chat.completion.chunk", "choices": [choice]}

    top = {"Yes": log(0.6), "No": log(0.2)}
    return [
        part("Yes", log(0.6), top_logprobs=top),
        part(".", log(0.8)),
        part("", 0, finish_reason="eos"),
    ]


@pytest.mark.parametrize("stream", [langchain_stream, together_stream])
def test_streams_are_joined(stream):
    pieces = stream("a") + stream("b")
    table = read(pieces)
    assert (table.response.tolist(), table.attrs["n_skipped"]) == (["Yes."] * 2, 0)
    assert table.p.tolist() == pytest.approx([0.75] * 2)
    assert confidences(pieces).p.tolist() == pytest.approx([0.7] * 2)


@pytest.mark.parametrize("tokens", [["Yes"], ["Yes", "<|eot_id|>"]])
def test_togethers_list_is_on_the_choice(tokens):
    body = completion(tokens, [log(0.5), -0.1][: len(tokens)])
    top = {"Yes": log(0.5), "yes": log(0.3), "No": log(0.1)}
    body["choices"][0] |= {"message": {"content": "Yes"}, "top_logprobs": top}
    table = read(body)
    assert (table.p.item(), table.bound.item()) == (pytest.approx(0.8 / 0.9), "")


B = odds(B=0.41, A=0.35, C=0.2, D=0.04)
OPTIONS = ["A", "B", "C", "D"]


@pytest.mark.parametrize(
    "tokens",
    [
        [B],
        ["(", B, ")", " Paris"],
        ["Option ", B, "."],
        ["A", " city like that is rare. The answer is **", B, "**"],
        ['{"team": "', B, '"}'],
        ['```json\n{"why": "A guess", "team": "', B, '"}\n```'],
    ],
)
def test_an_option_is_weighed_at_its_own_token(tokens):
    table = read([{"label": "a", "response": chat(*tokens)}], options=OPTIONS)
    assert (table.p.item(), table.label.item()) == (pytest.approx(0.41), 0)
    assert table["p[A]"].item() == pytest.approx(0.35)


def test_a_sampled_option_is_the_answer_though_another_is_likelier():
    table = read([{"label": "C", "response": chat(odds(C=0.2, A=0.8))}], options="A,C")
    assert (table.p.item(), table.label.item()) == (pytest.approx(0.2), 1)


@pytest.mark.parametrize("order", ["ABCD", "DCBA"])
def test_an_option_outside_the_list_is_unlikely_and_not_impossible(order):
    table = read(chat(odds(A=0.7, C=0.2, The=0.01)), options=[*order])
    assert (table.p.item(), table.bound.item()) == (pytest.approx(0.7 / 0.92), "at least")
    assert table["p[B]"].item() == table["p[D]"].item() == pytest.approx(0.01 / 0.92)
    assert np.isfinite(read(chat(answer({"A": 0.0, "The": -20})), options=[*order]).z.item())


def test_an_option_of_several_tokens_is_weighed_at_its_first():
    teams = ["billing", "sales", "technical"]
    written = chat(odds(bill=0.5, sales=0.3, Tech=0.1, The=0.05), "ing")
    assert read(written, options=teams).p.item() == pytest.approx(0.5 / 0.9)
    with pytest.raises(ValueError, match="two options begin alike"):
        read(written, options=[*teams, "billboards"])


@pytest.mark.parametrize(
    "options, tokens, p",
    [
        (["billing", "sales"], [odds(B=0.6, billing=0.1, Sales=0.3), "illing"], 0.7),
        (["invoice", "sales"], [odds(Sales=0.6, I=0.2, Inv=0.2)], 0.75),
        (["yes", "no", "not sure"], [odds(No=0.6, Yes=0.2, Not=0.2)], 0.6),
        (["1", "10"], [answer({"1": log(0.7), "10": log(0.3)})], 0.7),
    ],
)
def test_a_token_counts_for_the_option_that_it_stands_for(options, tokens, p):
    assert read(chat(*tokens), options=options).p.item() == pytest.approx(p)


def test_a_digit_that_may_begin_another_option_is_refused():
    with pytest.raises(ValueError, match="two options begin alike"):
        read(chat(answer({"9": log(0.7), "1": log(0.3)})), options=["1", "9", "10"])


def test_a_field_names_one_of_several_values(tmp_path):
    cited, passed = odds(false=0.9, true=0.1), odds(true=0.6, false=0.4)
    body = chat('{"has_citation": ', cited, ', "pass": ', passed, "}")
    with pytest.raises(ValueError, match="name one with field="):
        read(body)
    assert read(body, field="has_citation").p.item() == pytest.approx(0.1)
    first = read(body, field="pass")
    path = write_lines(tmp_path / "new.jsonl", [body])
    again = read_table(path, reading=first.attrs["reading"], quiet=True)
    assert first.p.item() == again.p.item() == pytest.approx(0.6)
    with pytest.raises(ValueError, match="does not answer yes or no under 'citation'"):
        read(body, field="citation")


def test_replies_of_another_form_are_told_how_to_be_read():
    body = said({"content": '{"team": "B"}'}, entry('{"team": "', -0.01), B, entry('"}', -0.01))
    with pytest.raises(ValueError, match=r"Name the answers with options=.*meaning="):
        read(body)
    assert "mostly of punctuation" in account(confidences(body))


def test_a_dotted_field_names_a_nested_value():
    first, second = odds(false=0.9, true=0.1), odds(true=0.6, false=0.4)
    body = chat('{"a": {"pass": ', first, '}, "b": {"why": "ok", "pass": ', second, "}}")
    found = [read(body, field=field).p.item() for field in ("a.pass", "b.pass")]
    assert found == pytest.approx([0.1, 0.6])


def test_drafted_tokens_are_known_beside_a_list_of_one():
    with pytest.raises(ValueError, match="speculative decoding"):
        confidences(chat(odds(It=0.4), " is", " 4", "."))
