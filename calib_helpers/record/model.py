"""Ask a Hugging Face model a yes/no question and read the logits of its first token."""

from pathlib import Path

import torch
import transformers

from calib_helpers.datasets.storage import Json

N_TOP_TOKENS = 8


class YesNoModel:
    """A causal or encoder-decoder language model, run on the CPU in float32."""

    def __init__(self, name: str, revision: str | None) -> None:
        commit = None
        if not Path(name).is_dir():
            # The hub's cache names its folder after the commit that a branch or tag points to.
            config_file = transformers.utils.cached_file(name, "config.json", revision=revision)
            commit = Path(str(config_file)).parent.name
        config = transformers.AutoConfig.from_pretrained(name, revision=commit)
        loader = (
            transformers.AutoModelForSeq2SeqLM
            if config.is_encoder_decoder
            else transformers.AutoModelForCausalLM
        )
        self.model = loader.from_pretrained(name, revision=commit, dtype=torch.float32).eval()
        if hasattr(torch.ops.mkldnn, "_linear_pointwise"):
            _use_onednn(self.model)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=commit)
        self.yes_ids, self.no_ids = self._spellings("yes"), self._spellings("no")
        self.description: Json = {
            "model": name,
            "revision": commit,
            "dtype": "float32",
            "chat_template": self.tokenizer.chat_template is not None,
            "yes_tokens": [self._text(token) for token in self.yes_ids],
            "no_tokens": [self._text(token) for token in self.no_ids],
            "torch": torch.__version__,
            "transformers": transformers.__version__,
        }
        self._cache: transformers.Cache | None = None
        self._cached_ids: list[int] = []

    def ask(self, prompt: str) -> Json:
        """Return the logits of each yes and no spelling, the top tokens and the log-partition."""
        ids = self._encode(prompt)
        with torch.inference_mode():
            if self.model.config.is_encoder_decoder:
                start = torch.tensor([[self.model.generation_config.decoder_start_token_id]])
                logits = self.model(torch.tensor([ids]), decoder_input_ids=start).logits[0, -1]
            else:
                logits = self._next_logits(ids)
        top = logits.topk(N_TOP_TOKENS).indices.tolist()
        return {
            "yes_logits": [_rounded(logits[token]) for token in self.yes_ids],
            "no_logits": [_rounded(logits[token]) for token in self.no_ids],
            "top_tokens": [[self._text(token), _rounded(logits[token])] for token in top],
            "log_partition": _rounded(logits.double().logsumexp(0)),
        }

    def _encode(self, prompt: str) -> list[int]:
        if self.tokenizer.chat_template is None:
            ids = self.tokenizer(prompt)["input_ids"]
        else:
            chat = [{"role": "user", "content": prompt}]
            encoded = self.tokenizer.apply_chat_template(chat, add_generation_prompt=True)
            ids = encoded["input_ids"]
        limit = getattr(self.model.config, "max_position_embeddings", None)
        if limit is not None and len(ids) > limit:
            raise ValueError(f"the prompt has {len(ids)} tokens and the model takes {limit}.")
        return list(ids)

    def _next_logits(self, ids: list[int]) -> torch.Tensor:
        """Run only the tokens that differ from the last prompt: questions share a context."""
        shared = 0
        for old, new in zip(self._cached_ids, ids[:-1], strict=False):
            if old != new:
                break
            shared += 1
        if self._cache is not None and shared:
            self._cache.crop(shared - len(self._cached_ids))
        output = self.model(
            torch.tensor([ids[shared:]]),
            past_key_values=self._cache if shared else None,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache = getattr(output, "past_key_values", None)
        # Sliding-window and recurrent layers forget the past, so they cannot be rewound.
        layers = getattr(self._cache, "layers", [None])
        rewindable = all(type(layer) is transformers.DynamicLayer for layer in layers)
        self._cached_ids = ids if rewindable else []
        logits: torch.Tensor = output.logits[0, -1]
        return logits

    def _spellings(self, word: str) -> list[int]:
        """Find every token that is the word, in any letter case, with or without a space."""
        vocabulary = self.tokenizer.get_vocab()
        nearby = sorted(token for piece, token in vocabulary.items() if word in piece.lower())
        found = [token for token in nearby if self._text(token).strip().lower() == word]
        if not found:
            raise ValueError(f"This model has no single token that spells {word!r}.")
        return found

    def _text(self, token: int) -> str:
        # Decoded alone, a token loses its leading space in some tokenizers.
        anchor = self.tokenizer.encode("a", add_special_tokens=False)
        before = self.tokenizer.decode(anchor)
        return str(self.tokenizer.decode([*anchor, token]))[len(before) :]


def _use_onednn(model: torch.nn.Module) -> None:
    """Hand the matrix products to oneDNN, as torch.compile would: float32 still, but faster."""
    onednn = torch.ops.mkldnn
    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            packed = onednn._reorder_linear_weight(layer.weight.detach())
            layer.weight = torch.nn.Parameter(packed, requires_grad=False)
            layer.forward = lambda x, layer=layer: onednn._linear_pointwise(
                x, layer.weight, layer.bias, "none", [], ""
            )


def _rounded(logit: torch.Tensor) -> float:
    return round(float(logit), 5)
