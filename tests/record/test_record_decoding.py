"""Hold the recorder's own decoding against `transformers.generate`, on tiny random models."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

from calib_helpers.record import decoding  # noqa: E402
from calib_helpers.record import model as loading  # noqa: E402
from calib_helpers.record.model import LanguageModel  # noqa: E402
from calib_helpers.record.settings import Settings  # noqa: E402

WORDS = ["<end>", "<think>", *(f"w{n}" for n in range(30))]
COMMON = {"vocab_size": len(WORDS), "hidden_size": 32, "num_hidden_layers": 2, "eos_token_id": 0}
COMMON |= {
    "pad_token_id": None,
    "bos_token_id": 0,
    "initializer_range": 0.3,
    "tie_word_embeddings": False,
}
HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 64}
LONG_ROPE = {"rope_type": "longrope", "rope_theta": 1e4, "original_max_position_embeddings": 100}
LONG_ROPE |= {"short_factor": [1.0] * 4, "long_factor": [8.0] * 4}
DYNAMIC_ROPE = {"rope_type": "dynamic", "rope_theta": 1e4, "factor": 4.0}
MODELS = {  # and whether they can be decoded together
    "smollm3": (HEADS | {"no_rope_layer_interval": 2}, True),
    "phi3": (HEADS, True),
    "phi3 with LongRoPE": (
        HEADS | {"rope_parameters": LONG_ROPE, "original_max_position_embeddings": 100},
        False,
    ),
    "llama with dynamic RoPE": (HEADS | {"rope_parameters": DYNAMIC_ROPE}, False),
    "diffllama": (HEADS, False),
    "llama": (HEADS, True),
    "qwen3": (HEADS | {"head_dim": 16}, True),
    "gpt2": ({"num_attention_heads": 4}, True),
    "mistral": (HEADS | {"sliding_window": 6}, False),
    "mamba": ({}, False),
}
CAP = 20


def tiny(kind, folder, template=None, tokens=None, **settings):
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, chat_template=template, **tokens or {}
    )
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind.split()[0], **COMMON, **MODELS[kind][0])
    plain = transformers.AutoModelForCausalLM.from_config(config).eval()
    plain.save_pretrained(folder)
    return LanguageModel(Settings(str(folder), **{"device": "cpu"} | settings)), plain


def chats():
    """Questions on three passages, in mixed order, after one instruction."""
    rng = np.random.default_rng(0)
    instruction, *passages = (" ".join(rng.choice(WORDS[2:], n)) for n in (10, 9, 40, 300))
    asked = [f"{instruction} {passages[n % 3]} {WORDS[2 + n]} w1" for n in range(12)]
    return {(n, 0): [text] for n, text in enumerate([*asked, instruction, asked[0]])}


def replies(model, asked, cap=CAP, **options):
    return dict(model.reply(asked, cap, lambda logits, *_: {"logits": logits}, **options))


def assert_same_as_generate(model, plain, asked=None, cap=CAP):
    asked = asked or chats()
    written_for = replies(model, asked, cap)
    assert written_for.keys() == asked.keys()
    for job, reply in written_for.items():
        ids = torch.tensor([model.encode(asked[job], job)])
        options = {"max_new_tokens": cap, "return_dict_in_generate": True, "output_logits": True}
        expected = plain.generate(ids, attention_mask=torch.ones_like(ids), **options)
        written = expected.sequences[0, ids.shape[1] :].tolist()
        assert reply.tokens + [0] * (reply.finish_reason == "stop") == written
        logits = np.array([step["logits"] for step in reply.steps])
        assert logits == pytest.approx(torch.cat(expected.logits).numpy(), abs=2e-3)


@pytest.mark.parametrize("kind", MODELS)
def test_replies_and_logits_are_those_of_generate(kind, tmp_path):
    model, plain = tiny(kind, tmp_path)
    assert (model._shape is not None) == MODELS[kind][1]
    assert_same_as_generate(model, plain)


@pytest.mark.parametrize(("n_slots", "is_read_again"), [(5000, False), (80, True)])
def test_the_memory_budget_holds_and_changes_no_reply(
    n_slots, is_read_again, tmp_path, monkeypatch
):
    model, plain = tiny("llama", tmp_path)
    model.settings = replace(model.settings, memory=n_slots * 4 * np.prod(model._shape) / 1e9)
    asked = {(n, 0): [f"w1 w2 w3 w4 {word}"] for n, word in enumerate(WORDS[2:])}
    read, sizes, places = decoding._read, set(), []

    def watched(network, store, texts):
        sizes.add(store.nbytes)
        places.extend((text.job, text.n_read) for text in texts)
        return read(network, store, texts)

    monkeypatch.setattr(decoding, "_read", watched)
    assert_same_as_generate(model, plain, asked, cap=30)
    assert max(sizes) <= model.settings.memory * 1e9
    assert (len(set(places)) < len(places)) == is_read_again


@pytest.mark.parametrize("seed", range(10))
def test_prompts_that_overlap_in_any_way_get_their_own_replies(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    parts = [" ".join(rng.choice(WORDS[2:5], rng.integers(1, 12))) for _ in range(4)]
    asked = {(n, 0): [" ".join(rng.choice(parts, rng.integers(1, 4)))] for n in range(12)}
    model, plain = tiny("llama", tmp_path)
    model.settings = replace(model.settings, memory=1e-9)  # room for two replies
    monkeypatch.setattr(decoding, "STEP_TOKENS", int(rng.integers(3, 40)))
    assert_same_as_generate(model, plain, asked)


def test_a_passage_is_read_once(tmp_path):
    model, counts = tiny("llama", tmp_path)[0], []
    model.model.register_forward_pre_hook(lambda _, inputs: counts.append(inputs[0].numel()))
    replies(model, chats(), cap=1)
    assert 300 < sum(counts) < 10 + 9 + 40 + 300 + 14 * 3


def test_samples_follow_the_softmax_and_their_seed_alone(tmp_path):
    model, _ = tiny("llama", tmp_path)
    asked = {(0, n): ["w1 w2 w3"] for n in range(2000)}
    drawn = replies(model, asked, cap=1, seed=0).values()
    shares = np.bincount([(reply.tokens or [0])[0] for reply in drawn], minlength=32) / 2000
    logits = torch.tensor(next(iter(drawn)).steps[0]["logits"])
    assert shares == pytest.approx(logits.softmax(0).numpy(), abs=0.035)

    def tokens(seed, n_samples):
        done = replies(model, {(0, n): ["w1 w2 w3"] for n in range(n_samples)}, seed=seed)
        return [done[0, n].tokens for n in range(4)]

    assert tokens(0, 4) == tokens(0, 30) != tokens(1, 4)


def test_thinking_is_turned_off_where_the_template_allows(tmp_path):
    template = "{{ messages[0].content }}{% if enable_thinking is not false %} <think>{% endif %}"
    model, _ = tiny("llama", tmp_path, template)
    assert model.tokenizer.apply_chat_template([{"content": "w0"}])["input_ids"] == [2, 1]
    assert model.encode(["w0"], (0, 0)) == [2]


def test_a_model_that_fails_the_trial_is_read_in_the_plain_way(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "PLAIN_FAMILIES", ("diffllama",))
    model, plain = tiny("diffllama", tmp_path)
    assert model._shape is None
    assert_same_as_generate(model, plain)


@pytest.mark.parametrize("declared_by", ["the tokenizer", "the template"])
def test_a_turn_ends_on_a_token_that_the_generation_config_lacks(declared_by, tmp_path):
    job, longest = max(
        replies(tiny("llama", tmp_path / "a")[0], chats()).items(), key=lambda x: len(x[1].tokens)
    )
    asked, written = {(0, 0): chats()[job]}, longest.tokens
    end = WORDS[written[3]]
    if declared_by == "the tokenizer":
        model, _ = tiny("llama", tmp_path / "b", tokens={"eos_token": end})
    else:
        template = "{{ messages[0].content }}{% for m in messages[1:] %} {{ m.content }} "
        template += end + " <think>{% endfor %}"
        model, _ = tiny("llama", tmp_path / "b", template, tokens={"extra_special_tokens": [end]})
    reply = replies(model, asked)[0, 0]
    assert (reply.tokens, reply.finish_reason) == (written[: written.index(written[3])], "stop")


def test_a_template_is_told_one_date_which_the_header_keeps(tmp_path):
    template = "{% if strftime_now is defined %}w{{ strftime_now('%y') }}{% endif %} w0"
    model, _ = tiny("llama", tmp_path, template, date=date(2011, 5, 6))
    assert model.encode(["w0"], (0, 0)) == [WORDS.index("w11"), WORDS.index("w0")]
    assert model.description["date"] == "2011-05-06"


def test_with_16_bit_weights_the_logits_are_still_worked_out_in_float32(tmp_path, monkeypatch):
    exact, plain = tiny("llama", tmp_path)
    plain.bfloat16().save_pretrained(tmp_path)
    monkeypatch.setattr(loading, "choose_device", lambda asked: "cpu:0")  # takes a GPU's path
    rough = LanguageModel(Settings(str(tmp_path)))
    assert (rough.description["device"], rough.description["dtype"]) == ("cpu:0", "bfloat16")
    for job, reply in replies(rough, chats(), cap=1).items():
        logits = torch.tensor(reply.steps[0]["logits"])
        assert (logits != logits.bfloat16().float()).float().mean() > 0.9
        expected = replies(exact, {job: chats()[job]}, cap=1)[job].steps[0]["logits"]
        assert logits.numpy() == pytest.approx(expected, abs=0.5)


@pytest.mark.skipif(loading.choose_device(None) == "cpu", reason="needs a GPU")
@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_a_gpu_is_used_by_default_and_agrees_with_the_cpu(kind, tmp_path):
    model, plain = tiny(kind, tmp_path, device=None)
    assert model.description["device"] != "cpu"
    assert_same_as_generate(model, plain)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_device_that_is_not_there_is_named():
    with pytest.raises(ValueError, match="no cuda device"):
        loading.choose_device("cuda")
