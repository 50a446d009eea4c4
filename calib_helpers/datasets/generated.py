"""Load generated responses: the shipped ones, or a recording from ``calib record --generate``."""

from dataclasses import replace
from functools import lru_cache
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from calib_helpers._formats.generated import read_generated, unpack_logits
from calib_helpers._validation import choose
from calib_helpers.datasets.recordings import DATA
from calib_helpers.tokens.grading import grade
from calib_helpers.tokens.responses import Responses

GRADED_BY = {"sums": "last_number", "reading": "contains_only", "units": "last_number"}
DOMAINS = tuple(GRADED_BY)
REAL_DOMAINS = ("gsm8k", "xquad", "cities")
SWEEPS, TEMPLATES = DATA / "generated_sweeps.csv.gz", DATA / "generated_templates.csv.gz"
ANSWERED = {
    "smollm2-360m": DOMAINS,
    "smollm2-1.7b": REAL_DOMAINS,
    "smollm3-3b": ("gsm8k", "cities"),
}
TRIALS = {"smollm2-1.7b": DATA / "real_trial.npz", "smollm3-3b": DATA / "smollm3-3b_trial.npz"}
TRIAL_UNITS = 60_000  # a confidence is stored in 16 bits


def load_generated(domain: str, split: str, *, model: str | None = None) -> Responses:
    """Return a model's written answers to one set of questions.

    Parameters
    ----------
    domain : {"sums", "reading", "units", "gsm8k", "xquad", "cities"}
        The first three, which are ``DOMAINS``, come from templates, and were answered by
        SmolLM2-360M-Instruct. The others are real questions, answered by SmolLM2-1.7B-Instruct.
    split : {"train", "test"}
    model : str, optional
        "smollm3-3b" gives SmolLM3-3B's answers to the first 300 of each split of gsm8k or cities.

    Returns
    -------
    Responses
        ``.table.correct`` is 1 for a right response. ``print(data_card("generated"))``, or for
        the real questions ``"real"``, says how that is decided, and describes each column.

    Examples
    --------
    >>> len(load_generated("sums", "train"))
    750
    """
    choose("domain", domain, DOMAINS + REAL_DOMAINS)
    choose("split", split, ("train", "test"))
    models = [name for name, domains in ANSWERED.items() if domain in domains]
    model = models[0] if model is None else model
    choose(f"With domain={domain!r}, model", model, models)
    whole = _shipped(model)
    part = whole[(whole.table["kind"] == domain) & (whole.table["split"] == split)]
    if domain not in DOMAINS:  # graded beforehand, since the true answers are not ours to ship
        return replace(part, table=part.table.dropna(axis=1, how="all"))
    part.table["correct"] = grade(part.table, GRADED_BY[domain])
    part.table["template"] = part.table["id"].map(pd.read_csv(TEMPLATES, index_col="id").template)
    return part


def load_sweeps() -> pd.DataFrame:
    """Return the 52 calibrators' scores by training domain, training size and loss.

    ``print(data_card("generated"))`` describes the columns, and how to remake them.
    """
    return pd.read_csv(SWEEPS)


def load_trial(train: str, test: str, *, model: str = "smollm2-1.7b") -> pd.DataFrame:
    """Return the confidences of lesson 09's calibrators, fitted beforehand on real questions.

    Parameters
    ----------
    train, test : {"gsm8k", "xquad", "cities"}
        The domain on whose training responses they were fitted, and the one that they rate.
    model : {"smollm2-1.7b", "smollm3-3b"}
        Whose responses they are. The second has no "xquad".

    Returns
    -------
    DataFrame
        One row for each response of ``load_generated(test, "test")``, and one column for each
        method. ``print(data_card("real"))`` lists them.
    """
    choose("model", model, TRIALS)
    choose("train", train, ANSWERED[model])
    choose("test", test, ANSWERED[model])
    with np.load(TRIALS[model]) as stored:
        return pd.DataFrame(stored[f"{train}_{test}"] / TRIAL_UNITS, columns=stored["methods"])


@lru_cache(maxsize=1)
def _shipped(model: str) -> Responses:
    return load_responses(DATA / f"{model}_generated.npz")


def load_responses(path: str | PathLike[str]) -> Responses:
    """Return a recording made by ``calib record --generate``.

    Its ``.table`` has the questions' own fields, ``response`` and ``finish_reason``, and with
    ``--stated`` the model's replies ``stated_number`` and ``stated_words``. ``.table.attrs``
    holds the model, its revision and the prompt.
    """
    header, rows, arrays = read_generated(Path(path))
    written = [row.pop("tokens") for row in rows]
    ids = pd.Series(list(chain.from_iterable(written)), dtype=np.int64)
    text = {int(token): piece for token, piece in header["vocabulary"].items()}
    table = pd.DataFrame(rows)
    table.attrs = {key: header[key] for key in ("model", "revision", "dtype", "prompt")}
    responses = Responses(
        table=table,
        lengths=np.array([len(tokens) for tokens in written]),
        tokens=pd.Categorical(ids.map(text)),
        confidence=np.empty(len(ids)),
        logits=unpack_logits(arrays),
        candidates=tuple(text[token] for token in header["candidates"]),
        own_column=pd.Index(header["candidates"]).get_indexer(pd.Index(ids)),
        vectors={n: arrays[n] for n in ("hidden", "question_embedding", "response_embedding")},
    )
    return replace(responses, confidence=responses.confidence_at(1))
