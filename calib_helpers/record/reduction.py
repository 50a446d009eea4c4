"""What a generated recording keeps of large things: candidate tokens, and shortened vectors."""

from collections import Counter

import numpy as np
import torch
import transformers
from tqdm import tqdm

from calib_helpers._validation import Floats

CANDIDATE_SHARE = 0.1
DIMENSIONS = {"hidden": 16, "question_embedding": 32, "response_embedding": 32}


def candidate_tokens(pools: list[list[list[int]]]) -> list[int]:
    """Return the tokens in at least a tenth of the responses of any one pool."""
    found = set()
    for responses in pools:
        counts = Counter(token for response in responses for token in set(response))
        found |= {token for token in counts if counts[token] / len(responses) >= CANDIDATE_SHARE}
    return sorted(found)


def fit_reduction(name: str, vectors: Floats) -> Floats:
    """Return the vectors' mean, stacked on their principal components."""
    from sklearn.decomposition import PCA  # slow to import, so only when needed

    # The usual solver, and float64, would take as much memory as the responses in progress.
    pca = PCA(min(DIMENSIONS[name], *vectors.shape), svd_solver="randomized", random_state=0)
    pca.fit(vectors.astype(np.float32))
    return np.vstack([pca.mean_, pca.components_])


def reduce(vectors: Floats, reduction: Floats) -> Floats:
    """Project vectors on the components."""
    reduced: Floats = ((vectors - reduction[0]) @ reduction[1:].T).astype(np.float16)
    return reduced


@torch.inference_mode()  # type: ignore[untyped-decorator]
def embed(texts: list[str], name: str, revision: str | None) -> Floats:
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
