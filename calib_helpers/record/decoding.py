"""Continue prompts token by token: many at once within a memory budget, or else one by one.

Together, each token that is read leaves its keys and values in a *slot* of one store. A text lists
its tokens' slots, so texts that begin alike name the same ones, and that part is read only once.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from os.path import commonprefix
from typing import Any

import torch
import transformers
from torch.nn.functional import scaled_dot_product_attention

from calib_helpers.record.run import Job
from calib_helpers.record.settings import Settings

Tokens = list[int]
Choose = Callable[[list[Job], torch.Tensor], dict[Job, int]]  # the next token of those that go on
Shape = tuple[int, ...]  # of a slot: layers, 2 for a key and a value, heads, and a head's width
Part = tuple[slice, int, torch.Tensor]  # a text's rows in a step, where they start, and its slots

# A short trial speaks for prompts of every length only if nothing in the model turns on the length.
# These families have no such part, but for the windows and rotary types that are ruled out below.
PLAIN_FAMILIES = (
    "gemma", "gpt2", "gpt_neox", "granite", "llama", "mistral", "olmo2", "phi3", "qwen2", "qwen3",
    "smollm3",
)  # fmt: skip
FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")
TOLERANCE = 1e-3  # on a logit; rounding alone gives about 1e-5
STEP_TOKENS = 256  # a longer pass is no faster a token, and takes more memory
HEADROOM = 12  # slots left free for each reply to grow into


@dataclass(eq=False)
class Text:
    """A prompt with its reply so far, its tokens' slots, and how many of those are filled."""

    job: Job
    tokens: Tokens
    slots: list[int] = field(default_factory=list)
    n_read: int = 0


def together(
    model: torch.nn.Module,
    shape: Shape,
    prompts: dict[Job, Tokens],
    choose: Choose,
    max_tokens: int,
    budget: Settings,
) -> Iterator[int]:
    """Yield the number of tokens read in each step. As one reply ends, the next begins.

    The store stays within the budget, unless two replies need more.
    """
    longest = max(map(len, prompts.values())) + max_tokens
    affordable = int(budget.memory * 1e9 / (4 * math.prod(shape)))
    n_slots = max(min(affordable, budget.batch_size * longest), 2 * longest)
    store = torch.empty(shape[0], n_slots, *shape[1:])  # it takes memory only as it is filled
    # In sorted order, a prompt shares most with the one before, whose slots are kept for it.
    waiting = deque(Text(job, [*prompts[job]]) for job in sorted(prompts, key=prompts.__getitem__))
    active, latest = list[Text](), Text((0, 0), [])

    while waiting or active:
        held = {slot for text in (*active, latest) for slot in text.slots}
        free = deque(slot for slot in range(n_slots) if slot not in held)
        if len(free) < len(active):
            waiting.appendleft(active.pop())  # it keeps its tokens, and reads them again later
            latest = active[-1]
            continue
        for text in active:
            _give_slots(text, free)

        while waiting and len(active) < budget.batch_size and _n_unread(active) < STEP_TOKENS:
            text = waiting[0]  # its last token gives its logits, and so is never shared
            n_shared = len(commonprefix([text.tokens[:-1], latest.tokens]))  # noqa: RUF071
            if active and len(text.tokens) - n_shared + HEADROOM * len(active) > len(free):
                break
            text.slots, text.n_read = latest.slots[:n_shared], n_shared
            _give_slots(text, free)
            active.append(latest := waiting.popleft())

        n_tokens, logits = _read(model, store, active)
        ready = [text for text in active if text.n_read == len(text.tokens)]
        chosen = choose([text.job for text in ready], logits) if ready else {}
        for text in ready:
            if text.job in chosen:
                text.tokens.append(chosen[text.job])
            else:
                active.remove(text)
        yield n_tokens


def _give_slots(text: Text, free: deque[int]) -> None:
    text.slots += [free.popleft() for _ in text.tokens[len(text.slots) :]]


def _n_unread(texts: list[Text]) -> int:
    return sum(len(text.tokens) - text.n_read for text in texts)


def _read(model: Any, store: torch.Tensor, texts: list[Text]) -> tuple[int, torch.Tensor]:
    """Read on in each text, in one row with no padding. Return the count, and the last logits."""
    ids, positions, ends, parts = list[int](), list[int](), list[int](), list[Part]()
    for text in texts:
        start = text.n_read
        text.n_read = min(len(text.tokens), start + STEP_TOKENS - len(ids))
        rows = slice(len(ids), len(ids) + text.n_read - start)
        parts.append((rows, start, torch.tensor(text.slots[: text.n_read])))
        ids += text.tokens[start : text.n_read]
        positions += range(start, text.n_read)
        if text.n_read == len(text.tokens):
            ends.append(len(ids) - 1)
    output = model(
        torch.tensor([ids]),
        position_ids=torch.tensor([positions]),
        use_cache=False,
        logits_to_keep=torch.tensor(ends or [0]),
        step=(store, parts),
    )
    return len(ids), output.logits[0]


def _attend(
    layer: Any, query: Any, key: Any, value: Any, *_: object, step: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    """Fill each text's new slots, and have its new tokens attend to all of its slots."""
    store, parts = step
    store, new, mixed = store[layer.layer_idx], torch.cat([key, value]).movedim(2, 0), []
    attend = partial(scaled_dot_product_attention, scale=options.get("scaling"), enable_gqa=True)
    for rows, start, slots in parts:
        store[slots[start:]] = new[rows]
        keys, values = store.index_select(0, slots).movedim(0, 2).split(1)
        is_seen = torch.ones(len(slots) - start, len(slots), dtype=torch.bool).tril(start)
        mixed.append(attend(query[:, :, rows], keys, values, is_seen))
    return torch.cat(mixed, 2).transpose(1, 2).contiguous(), None


@torch.inference_mode()  # type: ignore[untyped-decorator]
def share_prefixes(model: Any) -> Shape | None:
    """Switch a model to reading from slots, if a trial shows that this changes no logit.

    Return the shape of a slot, or None if the model is left as it was.
    """
    rotation = (getattr(model.config, "rope_parameters", None) or {}).get("rope_type", "default")
    if model.config.model_type not in PLAIN_FAMILIES or rotation not in FIXED_ROTATIONS:
        return None
    stem = [*range(1, 9)]  # in the trial, each token's slot has the token's own number
    texts = [Text((0, 0), each, each, len(stem)) for each in ([*stem, 9], [*stem, 10, 11])]
    plain = [model(torch.tensor([text.tokens]), use_cache=True) for text in texts]
    layers = plain[0].past_key_values.layers
    if {type(layer) for layer in layers} != {transformers.DynamicLayer}:  # a sliding window
        return None

    _, heads, _, width = layers[0].keys.shape
    shape = len(layers), 2, heads, width
    transformers.AttentionInterface.register("calib_slots", _attend)
    model.set_attn_implementation("calib_slots")
    _read(model, store := torch.empty(shape[0], 12, *shape[1:]), [Text((0, 0), stem, stem)])
    _, logits = _read(model, store, texts)
    if (logits - torch.cat([each.logits[:, -1] for each in plain])).abs().max() <= TOLERANCE:
        return shape
    model.set_attn_implementation("sdpa")
    return None


def one_by_one(
    model: torch.nn.Module, prompts: dict[Job, Tokens], choose: Choose, max_tokens: int
) -> Iterator[int]:
    """Yield the number of tokens read for each job. This suits any model that can generate."""
    chosen: dict[Job, int] = {}

    def force(_ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        chosen.clear()
        chosen.update(choose([job], logits))
        forced = torch.zeros_like(logits)
        forced[0, chosen.get(job, 0)] = 1
        return forced

    # Nothing else of the model's own settings is kept, since they may sample or add penalties.
    start = model.generation_config.decoder_start_token_id
    model.generation_config = transformers.GenerationConfig(
        do_sample=False, max_new_tokens=max_tokens, decoder_start_token_id=start
    )
    for job in prompts:
        ids = torch.tensor([prompts[job]], device=model.device)
        written = model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            logits_processor=[force],
            stopping_criteria=[lambda *_, **__: torch.tensor([not chosen], device=model.device)],
        )
        yield written.shape[1] + model.config.is_encoder_decoder * ids.shape[1] - 1
