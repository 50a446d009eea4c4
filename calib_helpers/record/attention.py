"""Run a model on many pieces in one row with no padding, each seeing only its own ancestors."""

import math
import mmap
from dataclasses import dataclass

import torch
import transformers

from calib_helpers.record.pieces import Piece

Shape = tuple[int, int, int]  # layers, key heads, and the width of a head

# A short trial speaks for prompts of every length only if nothing in the model turns on the length.
# These families have no such part, but for the windows and rotary types that are ruled out below.
PLAIN_FAMILIES = (
    "gemma", "gpt2", "gpt_neox", "granite", "llama", "mistral", "olmo2", "phi3", "qwen2", "qwen3",
    "smollm3",
)  # fmt: skip
FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")
TOLERANCE = 1e-3  # on a logit; rounding alone gives about 1e-5


@torch.inference_mode()  # type: ignore[untyped-decorator]
def share_prefixes(model: torch.nn.Module) -> Shape | None:
    """Switch a model to reading by pieces, if a trial shows that this changes no logit.

    Return the shape of one token's keys, or None if the model is left as it was.
    """
    rotation = (getattr(model.config, "rope_parameters", None) or {}).get("rope_type", "default")
    if model.config.model_type not in PLAIN_FAMILIES or rotation not in FIXED_ROTATIONS:
        return None
    stem = Piece(None, list(range(1, 9)))
    branches = [Piece(stem, [9, 10, 11], [(0, 0)]), Piece(stem, [12, 13], [(1, 0)])]
    plain = [model(torch.tensor([stem.tokens + each.tokens]), use_cache=True) for each in branches]
    layers = plain[0].past_key_values.layers
    if {type(layer) for layer in layers} != {transformers.DynamicLayer}:  # a sliding window
        return None

    _, heads, _, width = layers[0].keys.shape
    shape = len(layers), heads, width
    for piece in (stem, *branches):
        piece.cache = empty_cache(shape, piece.size)
    model.set_attn_implementation(BY_PIECE)
    read(model, {stem: len(stem.tokens), branches[0]: 1})
    _, logits = read(model, dict.fromkeys(branches, 2))
    if (logits - torch.cat([each.logits[:, -1] for each in plain])).abs().max() <= TOLERANCE:
        return shape
    model.set_attn_implementation("sdpa")
    return None


@dataclass
class Step:
    """One pass through the model. Its rows are the tokens that are read."""

    writes: dict[Piece, slice]  # the rows that are a piece's own
    readers: dict[Piece, slice]  # those, and the rows of all that follow it
    is_ahead: torch.Tensor  # for each row, the positions that come after its own


def read(model: torch.nn.Module, counts: dict[Piece, int]) -> tuple[list[Piece], torch.Tensor]:
    """Read so many more tokens of each piece. Return those read to their end, with the logits."""
    ids: list[int] = []
    positions: list[int] = []
    writes, readers = {}, dict[Piece, slice]()
    for piece, count in counts.items():
        rows = writes[piece] = slice(len(ids), len(ids) + count)
        for seen in piece.lineage:
            readers[seen] = slice(readers.get(seen, rows).start, rows.stop)
        ids += piece.tokens[piece.n_read : piece.n_read + count]
        positions += range(piece.start + piece.n_read, piece.start + piece.n_read + count)
        piece.n_read += count
    ended = [piece for piece in counts if piece.jobs and piece.n_read == len(piece.tokens)]
    at = torch.tensor(positions)
    output = model(
        torch.tensor([ids]),
        position_ids=at[None],
        use_cache=False,
        logits_to_keep=torch.tensor([writes[piece].stop - 1 for piece in ended] or [0]),
        step=Step(writes, readers, torch.arange(max(positions) + 1) > at[:, None]),
    )
    return ended, output.logits[0]


def empty_cache(shape: Shape, n_tokens: int) -> torch.Tensor:
    """Return room for keys and values, which takes memory only as it is filled.

    It is mapped apart from the heap, where caches of many sizes leave a gigabyte of holes.
    """
    layers, heads, width = shape
    pages = mmap.mmap(-1, n_tokens * bytes_a_token(shape))
    return torch.frombuffer(pages, dtype=torch.float32).view(layers, 2, heads, n_tokens, width)


def bytes_a_token(shape: Shape) -> int:
    """Return the size of one token's keys and values."""
    return 2 * 4 * math.prod(shape)


def _attend(
    layer: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    *_: object,
    step: Step,
    scaling: float | None = None,
    **__: object,
) -> tuple[torch.Tensor, None]:
    """softmax(query · keys) · values, with the keys and values taken piece by piece."""
    _, heads, n_rows, width = key.shape
    new = torch.cat([key, value])
    for piece, rows in step.writes.items():
        first = piece.n_read - (rows.stop - rows.start)
        piece.cache[layer.layer_idx, :, :, first : piece.n_read] = new[:, :, rows]

    group = query.shape[1] // heads  # query heads that share a key head count as more rows
    queries = query.reshape(heads, group, n_rows, width).transpose(1, 2).reshape(heads, -1, width)
    queries = queries * (scaling or width**-0.5)
    scores, parts = torch.empty(heads, n_rows * group, step.is_ahead.shape[1]), []
    for piece, rows in step.readers.items():
        keys, values = piece.cache[layer.layer_idx, :, :, : piece.n_read]
        rows = slice(rows.start * group, rows.stop * group)
        columns = slice(piece.start, piece.start + piece.n_read)
        scores[:, rows, columns] = queries[:, rows] @ keys.mT
        parts.append((rows, columns, values))
    scores.view(heads, n_rows, group, -1).masked_fill_(step.is_ahead[:, None], -torch.inf)
    weights, mixed = scores.softmax(2), torch.zeros_like(queries)
    for rows, columns, values in parts:
        mixed[:, rows] += weights[:, rows, columns] @ values
    by_row = mixed.reshape(heads, n_rows, group, width).transpose(0, 1)
    return by_row.reshape(1, n_rows, -1, width), None


BY_PIECE = "calib_by_piece"
transformers.AttentionInterface.register(BY_PIECE, _attend)
