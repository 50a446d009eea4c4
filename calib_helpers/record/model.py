"""Load a Hugging Face model, and put a prompt into its tokens."""

from pathlib import Path

import torch
import transformers

from calib_helpers.datasets.storage import Json


class LanguageModel:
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
        self.description: Json = {
            "model": name,
            "revision": commit,
            "dtype": "float32",
            "chat_template": self.tokenizer.chat_template is not None,
            "torch": torch.__version__,
            "transformers": transformers.__version__,
        }

    def ask(self, prompt: str) -> Json:
        """Return what is recorded of the model's reply."""
        raise NotImplementedError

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
