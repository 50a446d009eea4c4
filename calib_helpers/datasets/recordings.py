"""Load the recordings that ship with the package, or one made by ``calib record``."""

from os import PathLike
from pathlib import Path

import pandas as pd

from calib_helpers._formats.recordings import recording_table
from calib_helpers._validation import choose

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
