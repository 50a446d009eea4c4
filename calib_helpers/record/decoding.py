"""Continue prompts token by token: many at once within a memory budget, or else one by one."""

from collections import deque
from collections.abc import Callable, Iterator

import torch
import transformers

from calib_helpers.record.attention import Shape, bytes_a_token, empty_cache, read
from calib_helpers.record.pieces import Job, Piece, Tokens, in_blocks, leaves, with_ancestors
from calib_helpers.record.settings import Settings

# Given the jobs that each row of logits is for, return the next token of those that go on.
Choose = Callable[[list[list[Job]], torch.Tensor], dict[Job, int]]

STEP_TOKENS = 256  # a longer pass is no faster a token, and takes more memory
HEADROOM = 12  # tokens left free for each response to grow into


def together(
    model: torch.nn.Module,
    shape: Shape,
    prompts: dict[Job, Tokens],
    choose: Choose,
    max_tokens: int,
    budget: Settings,
) -> Iterator[int]:
    """Yield the number of tokens read in each step. As one response ends, the next begins.

    The keys and values stay within the budget, unless a single response needs more.
    """
    room = budget.memory * 1e9 / bytes_a_token(shape)
    waiting, active, held = deque(leaves(prompts)), list[Piece](), list[Piece]()

    def size(ends: list[Piece]) -> int:
        return sum(piece.size for piece in with_ancestors(ends))

    def can_begin_another() -> bool:
        unread = sum(len(piece.tokens) - piece.n_read for piece in with_ancestors(active))
        needed = size([*active, waiting[0]]) + HEADROOM * len(active)
        return len(active) < budget.batch_size and unread < STEP_TOKENS and needed <= room

    while waiting or active:
        while len(active) > 1 and size(active) > room:
            waiting.appendleft(active.pop())  # it keeps its tokens, and reads them again later
        while waiting and (not active or can_begin_another()):
            active.append(waiting.popleft())
        before, held = held, with_ancestors(active)
        for piece in set(before) - set(held):
            piece.cache, piece.n_read = None, 0
        for piece in set(held) - set(before):
            piece.cache = empty_cache(shape, in_blocks(len(piece.tokens) + max_tokens))

        counts, left = {}, STEP_TOKENS
        for piece in held:
            if count := min(len(piece.tokens) - piece.n_read, left):
                counts[piece], left = count, left - count
        ended, logits = read(model, counts)
        chosen = choose([leaf.jobs for leaf in ended], logits) if ended else {}
        active = [new for old in active for new in (old.go_on(chosen) if old in ended else [old])]
        yield STEP_TOKENS - left


def one_by_one(
    model: torch.nn.Module, prompts: dict[Job, Tokens], choose: Choose, max_tokens: int
) -> Iterator[int]:
    """Yield the number of tokens read for each job. This suits any model that can generate."""
    chosen: dict[Job, int] = {}

    def force(_ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        chosen.clear()
        chosen.update(choose([[job]], logits))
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
