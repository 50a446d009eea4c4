"""Hold the recorder's own decoding against `transformers.generate`, on tiny random models."""

import numpy as np
import pytest

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

from calib_helpers.record import decoding  # noqa: E402
from calib_helpers.record.attention import bytes_a_token  # noqa: E402
from calib_helpers.record.model import LanguageModel  # noqa: E402
from calib_helpers.record.settings import Budget  # noqa: E402

WORDS = ["<end>", "<think>", *(f"w{n}" for n in range(30))]
COMMON = {"vocab_size": len(WORDS), "hidden_size": 32, "num_hidden_layers": 2, "eos_token_id": 0}
COMMON |= {"bos_token_id": 0, "initializer_range": 0.3, "tie_word_embeddings": False}
HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 64}
MODELS = {  # and whether they can be decoded together
    "llama": (HEADS, True),
    "qwen3": (HEADS | {"head_dim": 16}, True),
    "gpt2": ({"num_attention_heads": 4}, True),
    "mistral": (HEADS | {"sliding_window": 6}, False),
    "mamba": ({}, False),
}
CAP = 20


def tiny(kind, folder, template=None, **budget):
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **COMMON, **MODELS[kind][0])
    plain = transformers.AutoModelForCausalLM.from_config(config).eval()
    plain.save_pretrained(folder)
    return LanguageModel(str(folder), None, Budget(**budget)), plain


def chats():
    """Questions on three passages, in mixed order, after one instruction."""
    rng = np.random.default_rng(0)
    instruction, *passages = (" ".join(rng.choice(WORDS[2:], n)) for n in (10, 9, 40, 300))
    asked = [f"{instruction} {passages[n % 3]} {WORDS[2 + n]} w1" for n in range(12)]
    return {(n, 0): [text] for n, text in enumerate([*asked, instruction, asked[0]])}


def replies(model, asked, cap=CAP, tick=lambda count: None, **options):
    return dict(model.reply(asked, cap, lambda logits, *_: {"logits": logits}, tick, **options))


def assert_same_as_generate(model, plain):
    for job, reply in replies(model, chats()).items():
        ids = torch.tensor([model.encode(chats()[job], job)])
        options = {"max_new_tokens": CAP, "return_dict_in_generate": True, "output_logits": True}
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


def test_the_memory_budget_holds_and_changes_no_reply(tmp_path, monkeypatch):
    model, plain = tiny("llama", tmp_path)
    model.budget = Budget(memory=400 * bytes_a_token(model._shape) / 1e9)
    read, seen, held = decoding.read, set(), []

    def watched(network, counts):
        result = read(network, counts)
        seen.update(counts)
        held.append(sum(piece.size for piece in seen if piece.cache is not None))
        return result

    monkeypatch.setattr(decoding, "read", watched)
    assert_same_as_generate(model, plain)
    assert 320 < max(held) <= 400


def test_a_passage_is_read_once(tmp_path):
    model, counts = tiny("llama", tmp_path)[0], []
    replies(model, chats(), cap=1, tick=counts.append)
    assert sum(counts) < 10 + 9 + 40 + 300 + 14 * 3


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
