"""The responses here are written from each server's specification, not recorded from it."""

import json
from math import exp, log

import numpy as np
import pandas as pd
import pytest

from calib_helpers.readers import read_logprobs, read_responses
from calib_helpers.readers.servers.replies import holds_responses
from calib_helpers.readers.unpack import open_file
from calib_helpers.tokens import TokenScaling
from tests.readers.replies import answer, chat, chunk, completion, entry, read, write_lines

SPELLINGS = {"Yes": log(0.5), " yes": log(0.2), "No": log(0.25)}


def batch(custom_id, body, status=200):
    response = {"status_code": status, "request_id": "r", "body": body}
    return {"id": "batch_req", "custom_id": custom_id, "response": response, "error": None}


def gemini(result="logprobsResult", chosen="chosenCandidates", top="topCandidates", key=None):
    listed = [{"token": t, key or "logProbability": x} for t, x in SPELLINGS.items()]
    stop = {"token": ".", key or "logProbability": log(0.9)}
    steps = {chosen: [listed[0], stop], top: [{"candidates": listed}, {"candidates": [stop]}]}
    return {"candidates": [{"finishReason": "STOP", result: steps}]}


def sglang(*entries):
    chosen = [[e["logprob"], 7, e["token"]] for e in entries]
    tops = [[[t["logprob"], 7, t["token"]] for t in e["top_logprobs"]] for e in entries]
    about = {"output_token_logprobs": chosen, "output_top_logprobs": tops}
    return {"text": "".join(e["token"] for e in entries), "meta_info": about}


def as_probs(e):
    listed = [{"token": t["token"], "prob": exp(t["logprob"])} for t in e["top_logprobs"]]
    return {"token": e["token"], "prob": exp(e["logprob"]), "top_probs": listed}


YES, STOP = answer(SPELLINGS), entry(".", log(0.9))
NO = answer({"No": log(0.6), "Yes": log(0.2)})
USAGE = {"id": "c1", "object": "chat.completion.chunk", "choices": [], "usage": {}}
STREAM = [chunk(None), chunk([YES]), chunk([STOP]), chunk(None, "stop"), USAGE]
MESSAGE = {"type": "message", "content": [{"type": "output_text", "logprobs": [YES, STOP]}]}
AZURE_OPENS = {"id": "", "object": "", "choices": [], "prompt_filter_results": []}
SIDE_BY_SIDE = {  # Together's
    "tokens": ["Yes", "."],
    "token_logprobs": [log(0.5), log(0.9)],
    "top_logprobs": [SPELLINGS, {}],
}
LAYOUTS = [
    ("OpenAI chat", [chat(YES, STOP)]),
    ("OpenAI chat", [batch("q1", chat(YES, STOP))]),
    ("OpenAI chat, streamed", STREAM),
    ("OpenAI Responses", [{"error": None, "output": [{"type": "reasoning"}, MESSAGE]}]),
    ("OpenAI completions", [completion(["Yes", "."], [log(0.5), log(0.9)], [SPELLINGS, None])]),
    ("llama.cpp", [{"content": "Yes.", "stop": True, "completion_probabilities": [YES, STOP]}]),
    (
        "llama.cpp",
        [{"content": "", "stop": False, "completion_probabilities": [e]} for e in (YES, STOP)]
        + [{"content": "", "stop": True}],
    ),
    ("llama.cpp", [{"completion_probabilities": [as_probs(YES), as_probs(STOP)]}]),
    ("OpenAI chat, streamed", [AZURE_OPENS, *STREAM]),
    ("OpenAI chat", [{"choices": [{"message": {"content": "Yes."}, "logprobs": SIDE_BY_SIDE}]}]),
    (
        "LangChain",
        [{"content": "Yes.", "response_metadata": {"logprobs": {"content": [YES, STOP]}}}],
    ),
    ("SGLang", [sglang(YES, STOP)]),
    ("Ollama", [{"response": "Yes.", "done": True, "logprobs": [YES, STOP]}]),
    ("Ollama", [{"done": False, "logprobs": [e]} for e in (YES, STOP)] + [{"done": True}]),
    ("Gemini", [gemini()]),
    (
        "Gemini",
        [gemini("logprobs_result", "chosen_candidates", "top_candidates", "log_probability")],
    ),
]


@pytest.mark.parametrize("layout, records", LAYOUTS, ids=[name for name, _ in LAYOUTS])
def test_every_layout_sums_the_spellings_and_gives_the_tokens(tmp_path, layout, records):
    path = write_lines(tmp_path / "replies.jsonl", records)
    table, responses = read(path), read_responses(path, quiet=True)
    assert holds_responses(open_file(path))
    assert table.p.tolist() == pytest.approx([0.736842], abs=1e-6)
    assert (table.bound.tolist(), table.attrs["n_skipped"]) == ([""], 0)
    assert f"The layout is that of {layout}" in table.attrs["account"]
    assert list(responses.tokens) == ["Yes", "."]
    assert responses.confidence == pytest.approx([0.5, 0.9])
    assert (table.attrs["event"], responses.table.attrs["event"]) == ("yes", "right")


@pytest.mark.parametrize(
    "name, text",
    [
        ("saved.txt", "".join(f"data: {json.dumps(c)}\n\n" for c in STREAM) + "data: [DONE]\n"),
        ("saved.json", json.dumps(STREAM, indent=2)),
        ("saved.jsonl", "\n".join(json.dumps(c, indent=2) for c in STREAM)),
    ],
    ids=["server-sent events", "array", "indented"],
)
def test_ways_of_saving_a_stream(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    table = read(tmp_path / name)
    assert (table.response.tolist(), table.attrs["n_skipped"]) == (["Yes."], 0)


def test_streams_are_kept_apart_and_an_unfinished_one_is_flagged():
    pieces = [chunk([YES], id="a"), chunk([NO], id="b"), chunk([YES], id="c")]
    table = read([*pieces, chunk([STOP], "stop", id="b"), chunk(None, "stop", id="a")])
    assert dict(zip(table.id, table.response, strict=True)) == {"a": "Yes", "b": "No."}
    assert "its stream stops before the end (row 2)" in table.attrs["account"]


def test_low_precision_does_not_saturate():
    # In bfloat16, the larger of these log-probabilities gives a probability of exactly 1.
    table = read([chat(answer({"Yes": 0.0, "No": -7.0}))])
    assert table.p.item() == pytest.approx(0.999089, abs=1e-6)
    assert read([chat(answer({"Yes": 0.0, "No": -50.0}))]).z.item() == pytest.approx(50)


@pytest.mark.parametrize(
    "top, p, bound",
    [
        ({"Yes": log(0.9), "Maybe": log(0.02)}, 0.9 / 0.98, "at least"),
        ({"No": log(0.9), "Maybe": log(0.02)}, 0.08 / 0.98, "at most"),
        ({"Yes": log(0.9), "No": -9999.0}, 0.9, "at least"),
        ({"Yes": log(0.9), "No": -3.4e38}, 0.9, "at least"),
    ],
)
def test_a_side_outside_the_list_gives_a_bound(top, p, bound):
    table = read([chat(answer(top))])
    assert (table.p.item(), table.bound.item()) == (pytest.approx(p), bound)
    assert "only a bound" in table.attrs["account"]


def test_a_written_answer_counts_though_it_is_not_listed():
    assert read([chat(entry("No", log(0.1), {"Yes": log(0.4)}))]).p.item() == pytest.approx(0.8)


@pytest.mark.parametrize(
    "logprobs, mean",
    [([-0.1, -9999, -0.1], 0.9048), ([-0.1, -3.4e38, -0.1], 0.9048), ([None, -1, -2], 0.2516)],
)
def test_a_placeholder_is_flagged_and_left_out_of_the_mean(logprobs, mean):
    responses = read_responses([completion(["a", "b", "c"], logprobs)], quiet=True)
    assert responses.mean_confidence() == pytest.approx([mean], abs=5e-5)
    assert responses.table.p.item() == pytest.approx(mean, abs=5e-5)
    assert (responses.table.response.item(), responses.table.n_unknown.item()) == ("abc", 1)
    assert "1 token(s) with a null or placeholder" in responses.table.attrs["account"]


@pytest.mark.parametrize(
    "entries",
    [
        ["<think>", NO, ", the answer is", " no", "</", "think>", "\n\n", YES],
        [NO, ".", "</think>", YES],
        ['{"', "why", '":"', "no", " doubt", '","', "answer", '":"', YES, '"}'],
        ['{"sure": ', "false", ', "answer": "', YES, '"}'],
        ["```json\n", '{"verdict": "', YES, '"}'],
        ["**", YES, "**"],
        ["There is", " no", " doubt. The answer is ", YES, "."],
        [YES, ", the answer is", " yes", "."],
    ],
)
def test_the_answers_own_token_is_used(entries):
    assert read([chat(*entries)]).p.item() == pytest.approx(0.7 / 0.95)


@pytest.mark.parametrize(
    "record, reason",
    [
        (chat("<think>", YES), "cut off while thinking"),
        (chat(NO, " idea"), "does not answer yes or no: 'No idea'"),
        (chat(NO, "-one knows"), "does not answer"),
        (chat('{"answer": "maybe", "sure": ', "true", "}"), "does not answer"),
        (chat('{"a": "', YES, '", "b": "', YES, '"}'), "several answers"),
        (chat(NO, ", wait: the answer is ", YES), "several answers"),
        (chat("Y", "es"), "not a token of its own"),
        (chat(entry("Yes", -9999.0, {"No": -0.1})), "is a placeholder"),
        (chat(entry("Yes", 0.9)), "0.9 is not a log-probability"),
        (chat({"token": "Yes", "prob": 90}), "90 is not a probability"),
        (chat({"token": "Yes"}), "does not follow its server's layout"),
        (chat(), "it has no log-probabilities"),
        (batch("q", {"error": {"message": "Too long"}}, 400), "the request failed: Too long"),
        (batch("q", {}, 500), "the request failed: status 500"),
        ({"custom_id": "q", "response": None, "error": {"message": "Expired"}}, "failed: Expired"),
        ({"text": "Yes"}, "not a response in a layout that we know"),
    ],
)
def test_an_unusable_response_is_counted_and_shown(record, reason):
    table = read([chat(YES), record])
    assert (len(table), table.attrs["n_skipped"]) == (1, 1)
    assert reason in table.attrs["account"]


@pytest.mark.parametrize("reader", [read_logprobs, read_responses])
@pytest.mark.parametrize(
    "body",
    [
        {"choices": [{"message": {"content": "Yes"}, "logprobs": None}]},
        {"output": [{"type": "message", "content": [{"text": "Yes", "logprobs": []}]}]},
        {"content": "Yes", "stop": True},
        {"response": "Yes", "done": True},
        {"candidates": [{"finishReason": "STOP"}]},
    ],
)
def test_without_log_probabilities_the_error_says_how_to_ask(reader, body):
    with pytest.raises(ValueError, match=r"top_logprobs=20.*n_probs=20.*responseLogprobs"):
        reader([body])


def test_other_words_for_yes_and_no():
    table = read([chat(answer({"▁Ja": log(0.6), "Nein": log(0.2)}))], yes=["ja"], no="nein")
    assert table.p.item() == pytest.approx(0.75)


def test_labels_are_joined_by_id_in_any_order(tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("ID;Truth;Kind\n1;yes;sums\n2;no;dates\n3;no;sums\n", encoding="utf-8")
    records = [batch("2", chat(NO)), batch("1", {}, 500), batch("9", chat(NO))]
    table = read([*records, {"id": 1, "response": chat(YES)}], labels)
    assert table[["id", "response", "label", "kind"]].to_numpy().tolist() == [
        ["2", "No", 0, "dates"],
        ["1", "Yes", 1, "sums"],
    ]
    assert table.attrs["n_skipped"] == 2
    assert "no label has its id: '9'" in table.attrs["account"]
    assert "1 label(s) have no response: ['3']" in table.attrs["account"]


def test_fields_beside_a_response_are_read_with_or_without_a_table():
    records = [{"id": "a", "kind": "sums", "label": "no", "response": chat(YES)}]
    assert read(records)[["kind", "label"]].iloc[0].tolist() == ["sums", 0]
    labels = pd.DataFrame({"id": ["a"], "Label": [0]})
    assert read(records, labels)[["kind", "label"]].iloc[0].tolist() == ["sums", 0]


def test_two_responses_with_one_id_are_both_left_out():
    table = read([batch("a", chat(YES)), batch("a", chat(NO)), batch("b", chat(NO))])
    assert (table.id.tolist(), table.attrs["n_skipped"]) == (["b"], 2)


@pytest.mark.parametrize(
    "reader, labels, options, message",
    [
        (read_logprobs, {"id": ["z"], "label": [1]}, {}, "No id matches"),
        (read_logprobs, {"id": ["a", "a"], "label": [1, 0]}, {}, "the id 'a' twice"),
        (read_logprobs, {"label": [1]}, {}, "one column named id"),
        (read_responses, {"id": ["a"], "label": [1]}, {}, 'meaning="p_yes".*label="label"'),
    ],
)
def test_unclear_labels_are_refused(reader, labels, options, message):
    with pytest.raises(ValueError, match=message):
        reader([batch("a", chat(YES))], pd.DataFrame(labels), **options)


def test_platt_fits_an_apis_output_and_temperature_says_what_it_lacks():
    p = np.linspace(0.05, 0.95, 60)
    right = np.random.default_rng(0).random(60) < p
    records = [batch(i, chat("It is", entry(f" {i}", log(x)))) for i, x in enumerate(p)]
    labels = pd.DataFrame({"id": range(60), "correct": right})[::-1]
    responses = read_responses(records, labels, quiet=True)
    assert responses.table.correct.tolist() == right.tolist()
    fitted = TokenScaling("platt", extension="platt").fit(responses, responses.table.correct)
    assert fitted.selected_ == ["It is"]
    with pytest.raises(ValueError, match="needs logits"):
        TokenScaling("temperature").fit(responses, responses.table.correct)


@pytest.mark.parametrize(
    "name, records, expected",
    [
        ("a.jsonl", [{"error": {"message": "Busy"}}, chat(YES)], True),
        ("a.jsonl", [{"p": 0.2, "label": 1, "done": True, "choices": [{"text": "a"}]}], False),
        ("a.jsonl", [{"custom_id": "a", "response": "Yes", "confidence": 0.9}], False),
        ("a.csv", [[1, 2]], False),
    ],
)
def test_responses_are_told_from_tables(tmp_path, name, records, expected):
    assert holds_responses(open_file(write_lines(tmp_path / name, records))) is expected


def test_marks_of_right_and_wrong_give_the_true_answer():
    def reply(word, mark):
        step = {"token": word, "logprob": np.log(0.9)}
        return {"correct": mark, "response": {"logprobs": [step]}}

    replies = [reply("Yes", True), reply("Yes", False), reply("No", "right"), reply("No", "wrong")]
    assert read_logprobs(replies).label.tolist() == [1, 0, 0, 1]


def test_an_alternative_that_is_listed_twice_counts_once():
    step = answer({"Yes": log(0.5), "No": log(0.25)})
    step["top_logprobs"].append(step["top_logprobs"][0])
    assert read([chat(step)]).p.item() == pytest.approx(2 / 3)


def test_the_objects_of_an_sdk_are_read_bare_or_wrapped():
    class Completion:
        def model_dump(self, **options):
            return chat(YES)

    assert read(Completion()).p.item() == pytest.approx(0.7 / 0.95)
    assert read([{"id": "a", "response": Completion()}]).id.item() == "a"


@pytest.mark.parametrize(
    "body, cause",
    [
        ({"completion_probabilities": [as_probs(YES)]}, "after sampling"),
        (chat(as_probs(YES)), "after sampling"),
        ({"top_p": 0.9, "output": [MESSAGE]}, "top_p was 0.9"),
        (chat(answer({"Yes": 0.0, "No": -9999})), "no probability at all"),
        (chat(answer({"Yes": log(0.7), "Sure": log(0.3)})), "no probability at all"),
    ],
)
def test_a_sampler_that_shows_is_named(body, cause):
    account = " ".join(read([body]).attrs["account"].split())
    assert cause in account and "may have distorted" in account


def test_an_untouched_list_is_not_called_distorted():
    sure = answer({"Yes": 0.0, "Sure": -20.0})
    table = read([chat(YES), chat(sure), {"top_p": 1.0, "output": [MESSAGE]}])
    assert "distorted" not in table.attrs["account"]


def test_a_forced_answer_with_almost_no_mass_is_refused():
    with pytest.raises(ValueError, match=r"almost no mass.*3e-08"):
        read([chat(answer({"Yes": log(2e-8), "No": log(1e-8), "<think>": 0.0}))])


def test_positive_names_the_yes_in_replies_and_labels():
    records = [batch(1, chat(answer({"Ham": log(0.6), "Spam": log(0.2)}))), batch(2, chat(YES))]
    table = read(records, pd.DataFrame({"id": [1, 2], "label": ["ham", "SPAM"]}), positive="spam")
    assert (table.p.round(2).tolist(), table.label.tolist()) == ([0.25, 0.74], [0, 1])


def test_numbers_that_were_saved_as_text():
    as_text = json.loads(json.dumps(batch("q1", chat(YES))), parse_float=str, parse_int=str)
    assert read([as_text]).p.item() == pytest.approx(0.7 / 0.95)
    assert read([batch("q1", chat(YES), status=200.0)]).p.item() == pytest.approx(0.7 / 0.95)
