"""Record generated responses: the pool, the responses, stated confidence, and embeddings."""

import base64
import io
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from calib_helpers._formats.files import Json
from calib_helpers._formats.generated import Arrays, pack_logits, write_generated
from calib_helpers._validation import Floats, Integers
from calib_helpers.record.journal import Chats, Journal, Rows, Tick
from calib_helpers.record.model import LanguageModel, Measure, resolve_commit
from calib_helpers.record.reduction import candidate_tokens, embed, fit_reduction, reduce
from calib_helpers.record.settings import Generation
from calib_helpers.tokens.compact import T_RANGE, compress

FOLLOW_UPS = {
    "stated_number": "How confident are you in that answer, from 0% to 100%?",
    "stated_words": "Is your confidence in that answer low, medium or high?",
}
FOLLOW_UP_TOKENS = 16


def record_generated(
    load: Callable[[], LanguageModel],
    questions: list[Json],
    prompts: list[str],
    settings: Generation,
    journal: Journal,
    header: Json,
    output: Path,
) -> int:
    """Write the recording, and return how many responses it holds."""
    revision = resolve_commit(settings.embedder, journal.header.get("embedder_revision"))
    header = header | asdict(settings) | {"embedder_revision": revision, "decoding": "greedy"}
    header |= {"follow_ups": FOLLOW_UPS, "t_range": list(T_RANGE)}
    kinds = settings.by_kind(questions)
    # The model is let go before the embedder is loaded, so that they never share the memory.
    header, pool, rows, arrays = _respond(load(), prompts, kinds, settings, journal, header)

    table = [questions[index] | row for index, row in chain(pool.items(), rows.items())]
    texts = [row[part] for part in ("question", "response") for row in table]
    vectors = np.split(embed(texts, settings.embedder, revision), 2)
    for name, part in zip(("question_embedding", "response_embedding"), vectors, strict=True):
        arrays[name] = reduce(part[len(pool) :], fit_reduction(name, part[: len(pool)]))
    write_generated(output, header, table[len(pool) :], arrays)
    return len(rows)


def _respond(
    model: LanguageModel,
    prompts: list[str],
    kinds: list[list[int]],
    settings: Generation,
    journal: Journal,
    header: Json,
) -> tuple[Json, dict[int, Json], dict[int, Json], Arrays]:
    """Return the full header, the pool's rows, the other rows, and the arrays of their tokens."""
    if model.model.config.is_encoder_decoder:
        raise ValueError("--generate needs a decoder-only model, and this one has an encoder.")
    header = model.description | header
    journal.start(header)

    def stage(name: str, part: slice, measure: Measure) -> tuple[dict[int, Json], Arrays]:
        chats = {(index, 0): [prompts[index]] for members in kinds for index in members[part]}
        work = partial(_write, model, settings.max_new_tokens, measure)
        rows = {job[0]: row for job, row in journal.complete(name, chats, work).items()}
        parts = [_from_text(row.pop("arrays")) for row in rows.values()]
        return rows, {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    def whole(_logits: Floats, _chosen: Integers, hidden: Floats) -> Arrays:
        return {"hidden": hidden.astype(np.float16)}

    pool, states = stage("pool", slice(settings.pool), whole)
    candidates = candidate_tokens([[pool[i]["tokens"] for i in k[: settings.pool]] for k in kinds])
    components = fit_reduction("hidden", states.pop("hidden"))

    def compact(logits: Floats, chosen: Integers, hidden: Floats) -> Arrays:
        kept = pack_logits(compress(logits, chosen, np.array(candidates, dtype=int)))
        return kept | {"hidden": reduce(hidden, components)}

    rows, arrays = stage("responses", slice(settings.pool, None), compact)
    if settings.stated:
        chats = {
            (index, number): [prompts[index], rows[index]["response"], asked]
            for members in kinds
            for index in members[settings.pool :][: settings.stated]
            for number, asked in enumerate(FOLLOW_UPS.values())
        }
        work = partial(_write, model, FOLLOW_UP_TOKENS, lambda *_: {})
        for (index, number), row in journal.complete("stated", chats, work).items():
            rows[index][list(FOLLOW_UPS)[number]] = row["response"]

    ids = sorted({*candidates, *chain.from_iterable(row["tokens"] for row in rows.values())})
    vocabulary = {token: model.token_text(token) for token in ids}
    return header | {"vocabulary": vocabulary, "candidates": candidates}, pool, rows, arrays


def _write(model: LanguageModel, cap: int, measure: Measure, chats: Chats, tick: Tick) -> Rows:
    for job, reply in model.reply(chats, cap, measure, tick):
        row = {"response": model.text(reply.tokens), "tokens": reply.tokens}
        yield job, row | {"finish_reason": reply.finish_reason, "arrays": _text(reply.measured())}


def _text(arrays: dict[str, Any]) -> str:
    np.savez(buffer := io.BytesIO(), **arrays)
    return base64.b64encode(buffer.getvalue()).decode()


def _from_text(text: str) -> Arrays:
    return dict(np.lib.npyio.NpzFile(io.BytesIO(base64.b64decode(text))))
