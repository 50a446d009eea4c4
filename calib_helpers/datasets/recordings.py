"""Load the recordings that ship with the package, or one made by ``calib record``."""

from dataclasses import replace
from functools import lru_cache
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from calib_helpers._formats.generated import read_generated, unpack_logits
from calib_helpers._formats.recordings import recording_table
from calib_helpers._validation import choose
from calib_helpers.tokens.grading import grade
from calib_helpers.tokens.responses import Responses

DATA = Path(__file__).parent / "data"
SAMPLES = DATA / "samples"
MODELS = ("flan-t5-base", "smollm2-360m", "smollm2-1.7b")
SPLITS = ("dev", "test", "drift")
OPTIONS = {
    "town first": "smollm3-3b_options.jsonl.gz",
    "town last": "smollm3-3b_options_town_last.jsonl.gz",
}
JUDGED = {"cities": ("smollm2-1.7b", "smollm3-3b"), "gsm8k": ("smollm2-1.7b",)}
ASKED_AGAIN = {"cities": ("samples", "p_true", "untuned"), "gsm8k": ("samples", "p_true")}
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


def load_yes_no(model: str, split: str) -> pd.DataFrame:
    """Return one model's recorded answers to one set of yes/no questions.

    Parameters
    ----------
    model : {"flan-t5-base", "smollm2-360m", "smollm2-1.7b"}
    split : {"dev", "test", "drift"}
        Fit on dev and judge on test. Every model was asked the same questions, in one order.

    Returns
    -------
    DataFrame
        As from :func:`load_recording`. ``print(data_card("yes_no"))`` describes each column.

    Examples
    --------
    >>> len(load_yes_no("flan-t5-base", "test"))
    999
    """
    choose("model", model, MODELS)
    choose("split", split, SPLITS)
    return load_recording(DATA / f"{model}_{split}.jsonl.gz")


def load_readings(split: str) -> pd.DataFrame:
    """Return flan-t5-base's replies when asked to read out the values in sums and dates.

    Parameters
    ----------
    split : {"dev", "test"}
        All of the test set's arithmetic and date questions, or the first 100 of the dev set's.

    Returns
    -------
    DataFrame
        One row per value; ``id`` matches :func:`load_yes_no`. ``print(data_card("readings"))``
        describes each column.
    """
    choose("split", split, ("dev", "test"))
    return load_recording(DATA / f"flan-t5-base_readings_{split}.jsonl.gz")


def load_asked_again(domain: str, how: str) -> pd.DataFrame:
    """Return more of SmolLM2-1.7B's replies to the questions of :func:`load_generated`.

    Parameters
    ----------
    domain : {"cities", "gsm8k"}
        All the towns, or the first 150 test problems. ``id`` matches the responses' own.
    how : {"samples", "p_true", "untuned"}
        Replies sampled at T = 1; the model's P(yes) when asked whether its response is correct;
        or, for cities only, the replies of the model as it was before instruction tuning.

    Returns
    -------
    DataFrame
        As from :func:`load_recording`. ``print(data_card("real"))`` describes each column.
    """
    choose("domain", domain, ASKED_AGAIN)
    choose(f"With domain={domain!r}, how", how, ASKED_AGAIN[domain])
    return load_recording(DATA / f"{domain}_{how}.jsonl.gz")


def load_options(split: str, *, wording: str = "town first") -> pd.DataFrame:
    """Return SmolLM3-3B's choices among four countries, for lesson 17.

    Parameters
    ----------
    split : {"dev", "test"}
        Each town is asked four times, with its options rotated.
    wording : {"town first", "town last"}
        Whether the town is named before the options, for 300 towns a split, or after, for 150.

    Returns
    -------
    DataFrame
        As from :func:`load_recording`. ``print(data_card("choices"))`` describes each column.
    """
    choose("split", split, ("dev", "test"))
    choose("wording", wording, OPTIONS)
    table = load_recording(DATA / OPTIONS[wording])
    return table[table["split"] == split].reset_index(drop=True)


def load_judged(model: str, *, domain: str = "cities") -> pd.DataFrame:
    """Return SmolLM3-3B's verdicts on a model's answers, for lesson 18.

    Parameters
    ----------
    model : {"smollm2-1.7b", "smollm3-3b"}
        Whose answers were judged.
    domain : {"cities", "gsm8k"}
        Towns or, for the first model only, word problems.

    Returns
    -------
    DataFrame
        As from :func:`load_recording`: ``p`` is the judge's P(yes, it is correct), and ``label``
        is the grader's mark. ``print(data_card("choices"))`` describes each column.
    """
    choose("domain", domain, JUDGED)
    choose(f"With domain={domain!r}, model", model, JUDGED[domain])
    return load_recording(DATA / f"smollm3-3b_judges_{model}_{domain}.jsonl.gz")


def load_recording(path: str | PathLike[str]) -> pd.DataFrame:
    """Return a recording made by ``calib record``, one row per question.

    Returns
    -------
    DataFrame
        The questions' own fields, and ``p`` (P(yes)), ``z`` (its logit, unclipped), ``mass``
        (the probability that the first token spells yes or no at all), ``yes_logits``,
        ``no_logits`` and ``top_tokens`` (each a dict from token to logit) and
        ``log_partition``. With ``--options``, each option has a ``p_`` and a ``z_`` (its
        tokens' logit) in place of the yes and no columns. A recording made with ``--text``
        has ``reply``, ``finish_reason``, ``reply_tokens`` and ``reply_logprobs`` instead, and
        with ``--samples`` a row for each ``sample``. ``.attrs`` holds the model, its revision and
        the prompt.
    """
    return recording_table(Path(path))


def sample_path(name: str) -> Path:
    """Return where one of lesson 12's sample files is, as in ``sample_path("answers.csv")``.

    ``print(data_card("samples"))`` lists them.
    """
    choose("name", name, sorted(path.name for path in SAMPLES.iterdir()))
    return SAMPLES / name


def data_card(name: str) -> str:
    """Return, as Markdown, where a family of recordings came from and how to remake it.

    Parameters
    ----------
    name : {"yes_no", "readings", "generated", "real", "choices", "samples"}
    """
    choose("name", name, tuple(sorted(card.stem for card in DATA.glob("*.md"))))
    return (DATA / f"{name}.md").read_text(encoding="utf-8")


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
