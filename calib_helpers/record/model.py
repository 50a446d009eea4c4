"""Load a Hugging Face model, and have it continue chats."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tqdm import tqdm

from calib_helpers._formats.files import Json
from calib_helpers._formats.generated import Arrays
from calib_helpers._validation import Floats, Integers
from calib_helpers.record.decoding import Tokens, one_by_one, share_prefixes, together
from calib_helpers.record.run import Job
from calib_helpers.record.settings import Settings

# From logits, the tokens chosen and hidden states, one row each, to what is kept of each row.
Measure = Callable[[Floats, Integers, Floats], Arrays]
NO_THINKING = {"enable_thinking": False, "thinking": False}  # a template ignores what it lacks


@dataclass
class Reply:
    """What was written, without the token that ended it, and what was measured at each step."""

    tokens: Tokens = field(default_factory=list)
    steps: list[Arrays] = field(default_factory=list)

    @property
    def finish_reason(self) -> str:
        """ "stop" if the model ended it, or "length" if the cap did."""
        return "stop" if len(self.steps) > len(self.tokens) else "length"

    def measured(self) -> Arrays:
        """Return one row per token."""
        stacked = {name: np.stack([step[name] for step in self.steps]) for name in self.steps[0]}
        return {name: rows[: len(self.tokens)] for name, rows in stacked.items()}


class LanguageModel:
    """A causal or encoder-decoder language model. Its logits are always worked out in float32."""

    def __init__(self, settings: Settings) -> None:
        self.settings, name = settings, settings.model
        commit, device = resolve_commit(name, settings.revision), choose_device(settings.device)
        config = transformers.AutoConfig.from_pretrained(name, revision=commit)
        loader = (
            transformers.AutoModelForSeq2SeqLM
            if config.is_encoder_decoder
            else transformers.AutoModelForCausalLM
        )
        # A GPU seldom has room for float32, so there the weights stay as they were published.
        dtype = torch.float32 if device == "cpu" else "auto"
        self.model = loader.from_pretrained(name, revision=commit, dtype=dtype).to(device).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=commit)
        self.description: Json = {
            "model": name,
            "revision": commit,
            "device": device,
            "dtype": str(self.model.dtype).removeprefix("torch."),
            "chat_template": self.tokenizer.chat_template is not None,
            "torch": torch.__version__,
            "transformers": transformers.__version__,
        }
        if "strftime_now" in str(self.tokenizer.chat_template):
            today = settings.date or date.today()  # the same, however long the recording takes
            self.tokenizer.chat_template = _dated(self.tokenizer.get_chat_template(), today)
            self.description["date"] = today.isoformat()
        self._stop = self._stop_tokens()
        if self.model.dtype != torch.float32:
            # In 16 bits, a logit near 20 moves in steps of 1/8. A copy, as its weights may be tied.
            head = deepcopy(self.model.get_output_embeddings()).float()
            head.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
            self.model.set_output_embeddings(head)
        self._shape = share_prefixes(self.model) if device == "cpu" else None
        if self._shape and torch.backends.mkldnn.is_available():
            for path in [n for n, x in self.model.named_modules() if type(x) is torch.nn.Linear]:
                self.model.set_submodule(path, _OneDnnLinear(self.model.get_submodule(path)))

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def reply(
        self,
        chats: dict[Job, list[str]],
        max_tokens: int,
        measure: Measure,
        seed: int | None = None,
    ) -> Iterator[tuple[Job, Reply]]:
        """Yield each reply as it is finished: greedy, or with a seed sampled at T = 1.

        A chat is its turns, the user's first.
        """
        prompts = {job: self.encode(turns, job) for job, turns in chats.items()}
        replies = {job: Reply() for job in chats}
        finished, hidden = list[Job](), list[torch.Tensor]()

        def choose(jobs: list[Job], logits: torch.Tensor) -> dict[Job, int]:
            scores = logits.cpu().numpy()
            tokens = scores.argmax(1)
            if seed is not None:
                # Each draw has a seed of its own, so it does not depend on the batch.
                seeds = [[seed, *job, len(replies[job].tokens)] for job in jobs]
                tokens = np.array(list(map(_draw, scores, seeds)))
            states = hidden.pop()[0, -len(jobs) :].float().cpu().numpy()
            measured = measure(scores, tokens, states)
            chosen = {}
            for row, (job, token) in enumerate(zip(jobs, tokens.tolist(), strict=True)):
                reply = replies[job]
                reply.steps.append({name: array[row].copy() for name, array in measured.items()})
                reply.tokens += [] if token in self._stop else [token]
                if token in self._stop or len(reply.tokens) == max_tokens:
                    finished.append(job)
                else:
                    chosen[job] = token
            return chosen

        def keep_hidden(_layer: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
            hidden[:] = inputs

        if self._shape:
            steps = together(self.model, self._shape, prompts, choose, max_tokens, self.settings)
        else:
            steps = one_by_one(self.model, prompts, choose, max_tokens)
        hook = self.model.get_output_embeddings().register_forward_pre_hook(keep_hidden)
        with hook, tqdm(unit=" tokens", leave=False) as bar:
            for count in steps:
                bar.update(count)
                yield from ((job, replies.pop(job)) for job in finished)
                finished.clear()

    def text(self, tokens: Tokens) -> str:
        """Return a whole reply as text."""
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def token_text(self, token: int) -> str:
        """Return one token's text. Decoded alone, it loses its leading space in some tokenizers."""
        anchor = self.tokenizer.encode("a", add_special_tokens=False)
        before = self.tokenizer.decode(anchor)
        return str(self.tokenizer.decode([*anchor, token]))[len(before) :]

    def encode(self, turns: list[str], job: Job) -> Tokens:
        """Return a chat's tokens, up to where the reply begins."""
        if self.tokenizer.chat_template is None:
            ids = self.tokenizer("\n\n".join(turns))["input_ids"]
        else:
            ids = self._in_template(turns, add_generation_prompt=True)["input_ids"]
        limit = getattr(self.model.config, "max_position_embeddings", None)
        if limit is not None and len(ids) > limit:
            raise ValueError(
                f"Question {job[0] + 1}: the prompt has {len(ids)} tokens, and the model takes "
                f"{limit}."
            )
        return list(ids)

    def _in_template(self, turns: list[str], **options: bool) -> Any:
        roles = cycle(("user", "assistant"))
        chat = [{"role": next(roles), "content": turn} for turn in turns]
        return self.tokenizer.apply_chat_template(chat, **options, **NO_THINKING)

    def _stop_tokens(self) -> set[int]:
        """Return every token that ends a turn. Models declare them in any of three places."""
        declared = np.atleast_1d(self.model.generation_config.eos_token_id).tolist()
        found = {*declared, self.tokenizer.eos_token_id} - {None}
        if self.tokenizer.chat_template is not None:  # the first special token after a reply
            ending = self._in_template(["Hello", "xyzzy"], tokenize=False).partition("xyzzy")[2]
            after = self.tokenizer.encode(ending, add_special_tokens=False)
            added = self.tokenizer.added_tokens_decoder
            found.update([token for token in after if token in added and added[token].special][:1])
        return found


def choose_device(asked: str | None) -> str:
    """Return the device that was asked for or, with none, a GPU where there is one."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if asked and not present[asked]:
        raise ValueError(f"torch finds no {asked} device here. Leave --device out, or give cpu.")
    return asked or next(device for device in present if present[device])


def _dated(template: str, today: date) -> str:
    """Write the date into a chat template, wherever it would read the clock."""
    clock = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    return re.sub(clock, lambda call: repr(today.strftime(call[2])), template)


def _draw(logits: Floats, seed: list[int]) -> int:
    cumulative = np.exp(logits - logits.max()).cumsum(dtype=np.float64)
    return int(cumulative.searchsorted(np.random.default_rng(seed).random() * cumulative[-1]))


def resolve_commit(name: str, revision: str | None) -> str | None:
    """Return the commit that a branch or tag points to; a local folder has none."""
    if Path(name).is_dir():
        return None
    # The hub's cache names its folder after the commit.
    config_file = transformers.utils.cached_file(name, "config.json", revision=revision)
    return Path(str(config_file)).parent.name


class _OneDnnLinear(torch.nn.Module):  # type: ignore[misc]
    """A linear layer that oneDNN multiplies: twice as fast on a few rows, and still float32."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight.detach().to_mkldnn(), layer.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(x.to_mkldnn(), self.weight, self.bias).to_dense()
