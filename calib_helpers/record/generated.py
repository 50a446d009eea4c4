"""Record generated responses: the pool, the responses, stated confidence, and embeddings."""

import base64
import io
from collections import Counter
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
import transformers
from sklearn.decomposition import PCA
from tqdm import tqdm

from calib_helpers._formats.files import Json
from calib_helpers._formats.generated import Arrays, pack_logits, write_generated
from calib_helpers._validation import Floats, Integers
from calib_helpers.record.model import LanguageModel, Measure, resolve_commit
from calib_helpers.record.run import Chats, Rows, Run
from calib_helpers.tokens.compact import T_RANGE, compress

FOLLOW_UPS = {
    "stated_number": "How confident are you in that answer, from 0% to 100%?",
    "stated_words": "Is your confidence in that answer low, medium or high?",
}
FOLLOW_UP_TOKENS = 16
CANDIDATE_SHARE = 0.1
DIMENSIONS = {"hidden": 16, "question_embedding": 32, "response_embedding": 32}


def record_generated(run: Run) -> None:
    """Answer the pool and then the rest, and keep of each token what the calibrators need."""
    settings = run.settings
    revision = resolve_commit(settings.embedder, run.begun.get("embedder_revision"))
    header = run.header | {"max_new_tokens": settings.generate}
    header |= {name: vars(settings)[name] for name in ("pool", "stated", "embedder")}
    header |= {"embedder_revision": revision, "decoding": "greedy"}
    header |= {"follow_ups": FOLLOW_UPS, "t_range": list(T_RANGE)}
    # The model is let go before the embedder is loaded, so that they never share the memory.
    header, pool, rows, arrays = _respond(run, header)

    table = [run.questions[index] | row for index, row in chain(pool.items(), rows.items())]
    texts = [row[part] for part in ("question", "response") for row in table]
    vectors = np.split(_embed(texts, settings.embedder, revision), 2)
    for name, part in zip(("question_embedding", "response_embedding"), vectors, strict=True):
        arrays[name] = _reduce(part[len(pool) :], _fit_reduction(name, part[: len(pool)]))
    write_generated(run.output, header, table[len(pool) :], arrays)


def _respond(run: Run, header: Json) -> tuple[Json, dict[int, Json], dict[int, Json], Arrays]:
    """Return the full header, the pool's rows, the other rows, and the arrays of their tokens."""
    model, n_pool = LanguageModel(run.settings), run.settings.pool
    if model.model.config.is_encoder_decoder:
        raise ValueError("--generate needs a decoder-only model, and this one has an encoder.")
    run.start(header := model.description | header)

    def stage(name: str, part: slice, measure: Measure) -> tuple[dict[int, Json], Arrays]:
        chats = {(i, 0): run.chats[i, 0] for members in run.kinds for i in members[part]}
        work = partial(_write, model, header["max_new_tokens"], measure)
        rows = {job[0]: row for job, row in run.complete(name, chats, work).items()}
        parts = [_from_text(row.pop("arrays")) for row in rows.values()]
        return rows, {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    def whole(_logits: Floats, _chosen: Integers, hidden: Floats) -> Arrays:
        return {"hidden": hidden.astype(np.float16)}

    pool, states = stage("pool", slice(n_pool), whole)
    common = set()  # the tokens in at least a tenth of the responses of any one kind's pool
    for members in run.kinds:
        counts = Counter(token for i in members[:n_pool] for token in set(pool[i]["tokens"]))
        common |= {token for token in counts if counts[token] / n_pool >= CANDIDATE_SHARE}
    candidates, components = sorted(common), _fit_reduction("hidden", states.pop("hidden"))

    def compact(logits: Floats, chosen: Integers, hidden: Floats) -> Arrays:
        kept = pack_logits(compress(logits, chosen, np.array(candidates, dtype=int)))
        return kept | {"hidden": _reduce(hidden, components)}

    rows, arrays = stage("responses", slice(n_pool, None), compact)
    if run.settings.stated:
        chats = {
            (index, number): [*run.chats[index, 0], rows[index]["response"], asked]
            for members in run.kinds
            for index in members[n_pool:][: run.settings.stated]
            for number, asked in enumerate(FOLLOW_UPS.values())
        }
        work = partial(_write, model, FOLLOW_UP_TOKENS, lambda *_: {})
        for (index, number), row in run.complete("stated", chats, work).items():
            rows[index][list(FOLLOW_UPS)[number]] = row["response"]

    ids = sorted({*candidates, *chain.from_iterable(row["tokens"] for row in rows.values())})
    vocabulary = {token: model.token_text(token) for token in ids}
    return header | {"vocabulary": vocabulary, "candidates": candidates}, pool, rows, arrays


def _write(model: LanguageModel, cap: int, measure: Measure, chats: Chats) -> Rows:
    for job, reply in model.reply(chats, cap, measure):
        row = {"response": model.text(reply.tokens), "tokens": reply.tokens}
        yield job, row | {"finish_reason": reply.finish_reason, "arrays": _text(reply.measured())}


def _text(arrays: dict[str, Any]) -> str:
    np.savez(buffer := io.BytesIO(), **arrays)
    return base64.b64encode(buffer.getvalue()).decode()


def _from_text(text: str) -> Arrays:
    return dict(np.lib.npyio.NpzFile(io.BytesIO(base64.b64decode(text))))


def _fit_reduction(name: str, vectors: Floats) -> Floats:
    """Return the vectors' mean, stacked on their principal components."""
    # The usual solver, and float64, would take as much memory as the responses in progress.
    pca = PCA(min(DIMENSIONS[name], *vectors.shape), svd_solver="randomized", random_state=0)
    pca.fit(vectors.astype(np.float32))
    return np.vstack([pca.mean_, pca.components_])


def _reduce(vectors: Floats, reduction: Floats) -> Floats:
    reduced: Floats = ((vectors - reduction[0]) @ reduction[1:].T).astype(np.float16)
    return reduced


@torch.inference_mode()  # type: ignore[untyped-decorator]
def _embed(texts: list[str], name: str, revision: str | None) -> Floats:
    """Return each text's embedding: the mean of an encoder's last layer, scaled to length 1."""
    model = transformers.AutoModel.from_pretrained(name, revision=revision).float().eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
    different = sorted(dict.fromkeys(texts), key=len)  # like lengths need less padding
    means: dict[str, Floats] = {}
    for start in tqdm(range(0, len(different), 20), desc="embeddings", unit="batch"):
        chunk = different[start : start + 20]
        inputs = tokenizer(chunk, padding=True, truncation=True, return_tensors="pt")
        states = model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        means |= dict(zip(chunk, torch.nn.functional.normalize(states.sum(1)).numpy(), strict=True))
    return np.array([means[text] for text in texts])
