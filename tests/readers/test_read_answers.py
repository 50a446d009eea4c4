"""Which token is the answer. Each NO gives P(yes) = 0.2, and each musing would give 0.9."""

from math import log

import pytest

from calib_helpers.readers import read_responses
from tests.readers.replies import answer, chat, completion, entries, piece, read, said


def no(token="No"):
    return answer({token: log(0.8), "Yes": log(0.2)})


def musing(token=" yes"):
    return answer({token: log(0.9), " false": log(0.1)})


def item(text, *tokens, **more):
    part = {"type": "output_text", "text": text, "logprobs": entries(*tokens)}
    return {"type": "message", "content": [part], **more}


def echo(**more):
    tokens, tops = ["Answer", ":", " yes", "\nAnswer:", "No"], [None, {}, {" yes": log(0.9)}, {}]
    tops.append({"No": log(0.8), "Yes": log(0.2)})
    return completion(tokens, [None, -1, log(0.9), -1, log(0.8)], tops) | more


THOUGHT = ["The answer is", musing(), ".", " No", "?", " Wait."]
ANALYSIS = ["<|channel|>", "analysis", "<|message|>", *THOUGHT, "<|end|>", "<|start|>assistant"]
HARMONY = [*ANALYSIS, "<|channel|>", "final", "<|message|>", no(), "<|return|>"]
COMMENTARY = item("The answer is yes. No? Wait.", *THOUGHT, phase="commentary")
REPLIES = {
    "channels, split off": said({"content": "No"}, *HARMONY),
    "channels, left in": chat(*HARMONY),
    "Ollama's thinking": {
        "message": {"content": "No", "thinking": "The answer is yes. No? Wait."},
        "done": True,
        "logprobs": entries(*THOUGHT, no()),
    },
    "vLLM's reasoning": said({"content": "\n\nNo", "reasoning_content": "..."}, *THOUGHT, no()),
    "commentary": {"output": [COMMENTARY, item("No", no(), phase="final_answer")]},
    "commentary with no phase": {"output": [COMMENTARY | {"phase": None}, item("No", no())]},
    "streamed reasoning": [
        piece({"reasoning_content": "..."}, *THOUGHT),
        piece({"content": "No"}, no(), finish_reason="stop"),
    ],
    "LangChain": {"content": "No", "response_metadata": {"logprobs": entries(*THOUGHT, no())}},
    "a passing remark": chat("The answer is", musing(" true"), ", but off topic.\nVerdict: ", no()),
    "a remark, and a grade": chat("The answer is", musing(" true"), ", but long.\nGrade: ", no()),
    "an opening remark": chat(musing("Yes"), ", it cites it, but badly.\n**Verdict:** ", no()),
    "it goes on": chat(no(), " it does not."),
    "it goes on, in bold": chat("**", no(), "** it does not."),
    "boxed": chat("So we have ", "\\boxed{", no("no"), "}"),
    "boxed text": chat("$\\boxed{\\text{", no(), "}}$"),
    "a tag": chat("Maybe", musing(), ". <answer>", no(), "</answer>"),
    "double brackets": chat("[[", no(), "]]"),
    "a line of its own": chat("It has", " no", " source.\n\n", no()),
    "Mistral's thinking": chat("[THINK]", *THOUGHT, "[/THINK]", no()),
    "a split character": said({"content": "No \u2014 no"}, *THOUGHT, no(), "\\xe2", "\\x80", " no"),
    "a stop string": said({"content": "No"}, no(), "\n", "Question", ":"),
    "one token, then cut off": said({"content": "No"}, no(), finish_reason="length"),
    "an echo with its usage": echo(usage={"prompt_tokens": 4, "completion_tokens": 1}),
}


@pytest.mark.parametrize("name", REPLIES)
def test_the_answer_is_never_taken_from_a_musing(name):
    table = read(REPLIES[name])
    assert (table.p.item(), table.attrs["n_skipped"]) == (pytest.approx(0.2), 0)


@pytest.mark.parametrize(
    "record, cause",
    [
        (said({"content": None, "reasoning_content": "..."}, *THOUGHT), "cut off while thinking"),
        (chat(*ANALYSIS), "cut off while thinking"),
        (chat("[THINK]", *THOUGHT), "cut off while thinking"),
        ({"output": [COMMENTARY]}, "cut off while thinking"),
        (said({}, *THOUGHT, finish_reason="length"), "cut off, perhaps while thinking"),
        (echo(), "echoes its prompt"),
        (said({"content": "No"}, *THOUGHT), "do not spell its message"),
        (chat("The answer is", musing(), "? Wait."), "does not answer"),
        (chat(musing("Yes"), " and", " no"), "does not answer"),
        (chat("Verdict:", musing(), "\nVerdict: ", no()), "several answers"),
    ],
)
def test_a_reply_with_no_clear_answer_is_left_out_with_its_cause(record, cause):
    table = read([chat(no()), record])
    assert (len(table), table.attrs["n_skipped"]) == (1, 1)
    assert cause in table.attrs["account"]


def test_an_echoed_prompt_is_not_averaged_into_the_confidence():
    responses = read_responses(REPLIES["an echo with its usage"], quiet=True)
    assert responses.table.p.item() == pytest.approx(0.8)


def test_an_echo_that_cannot_be_cut_off_is_never_averaged_in_silence():
    several = echo(usage={"prompt_tokens": 4, "completion_tokens": 2})
    several["choices"].append(several["choices"][0] | {"index": 1})
    with pytest.raises(ValueError, match="echoes its prompt"):
        read_responses([several], quiet=True)
    assert "echo their prompt" in read_responses([echo()], quiet=True).table.attrs["account"]
