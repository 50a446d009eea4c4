"""The three readers. Each hands its arguments to the one path that every file takes."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from calib_helpers._formats.files import Json
from calib_helpers._kinds import NO_WORDS, YES_WORDS
from calib_helpers.readers.cells import Cells
from calib_helpers.readers.dataframe import as_table
from calib_helpers.readers.pipeline import open_source, read_answers
from calib_helpers.readers.reading import Request
from calib_helpers.readers.servers.replies import Replies, Source, gather
from calib_helpers.readers.table_formats import TableSource
from calib_helpers.tokens.responses import Responses

Label = str | Literal[False] | None
Names = str | Sequence[str] | None


def read_table(
    source: TableSource,
    *,
    prob: Names = None,
    options: Names = None,
    field: str | None = None,
    label: Label = None,
    correct: str | None = None,
    answer: str | None = None,
    kind: str | None = None,
    scenario: str | None = None,
    scale: str | None = None,
    meaning: str | None = None,
    positive: str | int | None = None,
    sheet: str | None = None,
    labels: TableSource | None = None,
    reading: Json | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Read a model's probabilities and their labels, and print how they were understood.

    What you do not say is guessed, and the guess is checked against the rows. Where a file can
    be read in two ways, the error names the argument that settles it. A nested column has a
    dotted name, such as "judge.p", and "none" says that no column has a role.

    Parameters
    ----------
    source : path or DataFrame
        CSV or TSV, .xlsx, JSON, JSON Lines, Parquet, lm-evaluation-harness's samples, or a
        recording from ``calib record``. A file of a server's responses is read as
        :func:`read_logprobs` reads it, or with ``meaning="confidence"``, :func:`read_responses`.
    prob : str or list of str
        The column of P(yes) or of the confidence in the answer, or one column for each option.
    options : list of str
        The options' names, as the labels spell them. They find the columns, or name them in order.
    field : str
        In a server's JSON replies, the key that holds the answer, such as "pass" or "b.pass".
    label : str or False
        The column of true answers. There need not be one. False ignores it, and so keeps the
        rows that have no label yet.
    correct : str
        In place of ``label``, the column that says whether the model was right.
    answer : str
        The column of the model's answers.
    kind, scenario : str
        The kind of question, and what marks rows that may err together. Case is ignored.
    scale : {"probability", "percent", "logit", "logprob", "out_of_5", "out_of_10"}
    meaning : {"p_yes", "confidence"}
    positive : str
        The word that counts as yes, where the two words are not yes and no.
    sheet : str
    labels : path or DataFrame
        A second table, joined to this one by its column ``id``.
    reading : dict
        An earlier table's ``.attrs["reading"]``, or a calibrator's ``.reading``, to read alike.
    quiet : bool
        Print nothing. The account is still in ``.attrs["account"]``.

    Returns
    -------
    DataFrame
        The usable rows, by row number or the caller's index, with their own columns and ``p``,
        ``z`` (its logit, infinite at 0 and 1), ``label``, ``kind``, ``scenario`` and ``p_event``.
        That is "yes" if ``p`` is P(yes). It is "right" if the answers are not yes or no, or are
        not given: then ``p`` is the confidence, and ``label`` says whether the answer was right.

    Examples
    --------
    >>> mine = pd.DataFrame({"Answer": ["yes", "no"], "Confidence": [90, 75], "Correct": [1, 0]})
    >>> read_table(mine, quiet=True)[["p", "label"]].to_numpy().tolist()
    [[0.9, 1.0], [0.25, 1.0]]
    """
    request = Request.of(locals())
    return _as_table(open_source(source, request), request, quiet)


def read_logprobs(
    source: Source,
    labels: TableSource | None = None,
    *,
    label: Label = None,
    kind: str | None = None,
    scenario: str | None = None,
    positive: str | None = None,
    options: Names = None,
    field: str | None = None,
    yes: Collection[str] = YES_WORDS,
    no: Collection[str] = NO_WORDS,
    quiet: bool = False,
) -> pd.DataFrame:
    """Return P(yes) from each response of a server, and print how they were understood.

    Parameters
    ----------
    source : path, or a list of dicts or of the objects that an SDK returns
        Responses of OpenAI (chat, Responses, completions, Batch), vLLM, llama.cpp, Ollama,
        Gemini, Together, SGLang or LangChain. Wrap one as ``{"id": ..., "response": ...}`` to
        give it an id of your own.
    labels : path or DataFrame
        A table with the column ``id`` and the true answers, or a column ``correct``.
    label, kind, scenario, positive, field, quiet
        As in :func:`read_table`.
    options : list of str
        The answers to weigh in place of yes and no. ``p`` is then the confidence in the answer.
    yes, no : list of str
        The words that count as each answer, in any letter case.

    Returns
    -------
    DataFrame
        As from :func:`read_table`, with ``response`` and ``bound``. Where the server did not
        list one of the two answers, ``p`` is only a bound, and that column says "at least" or
        "at most". Such rows are kept, since they are the model's surest.

    Examples
    --------
    >>> top = [{"token": "Yes", "logprob": np.log(0.6)}, {"token": "No", "logprob": np.log(0.2)}]
    >>> body = {"logprobs": [top[0] | {"top_logprobs": top}]}
    >>> read_logprobs([body], quiet=True).p.round(2).tolist()
    [0.75]
    """
    return _as_table(gather(source), Request.of(locals()), quiet)


def read_responses(
    source: Source,
    labels: TableSource | None = None,
    *,
    label: Label = None,
    kind: str | None = None,
    scenario: str | None = None,
    quiet: bool = False,
) -> Responses:
    """Return the tokens and confidences of each response of a server.

    The arguments are those of :func:`read_logprobs`. The labels say whether each response was
    right, or hold a column ``answer`` for :func:`~calib_helpers.tokens.grade`.

    Returns
    -------
    Responses
        Its ``.table`` has ``correct``, the mean confidence ``p``, and ``n_unknown``: how many
        tokens were left out because their log-probability was null or a placeholder. There are
        no logits, so only ``XiResponseScaling`` and ``TokenScaling("platt")`` fit.

    Examples
    --------
    >>> body = {"logprobs": [{"token": "4", "logprob": -0.1}, {"token": "2", "logprob": -9999}]}
    >>> read_responses([body], quiet=True).table[["response", "p", "n_unknown"]].round(3)
      response      p  n_unknown
    0       42  0.905          1
    """
    request, replies = Request.of(locals() | {"meaning": "confidence"}), gather(source)
    found = _as_table(replies, request, quiet)
    usable = compress(replies.all, replies.is_usable())
    known = [[step for step in reply.steps if not np.isnan(step.p)] for reply in usable]
    return Responses.from_tokens(
        [[step.token for step in steps] for steps in known],
        [[step.p for step in steps] for steps in known],
        table=found.assign(row=found.index),
    )


def _as_table(cells: Cells, request: Request, quiet: bool) -> pd.DataFrame:
    answers = read_answers(cells, request)
    if not quiet:
        print(answers.account)
    table = as_table(answers, cells)
    if isinstance(cells, Replies) and answers.event == "right" and "label" in table:
        table["correct"] = table["label"]
    return table
