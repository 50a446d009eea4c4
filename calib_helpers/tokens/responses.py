"""A set of generated responses, with what was recorded of each token."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from calib_helpers._validation import (
    Floats,
    Integers,
    as_numbers,
    as_probabilities,
    labelled_scores,
    refuse_first,
    same_length,
    several_classes,
)
from calib_helpers.tokens.compact import CompactLogits, Rescaler


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Responses:
    """Generated responses. Get them from a loader, or from :meth:`from_tokens`.

    ``responses[:100]``, a list of positions or a mask gives a subset. The token that ends a
    response is not part of it, so a response can be empty; its confidence is then 0.

    Attributes
    ----------
    table : DataFrame
        One row per response: its text in ``response``, and whatever else is known of it.
    lengths : ndarray
        The number of tokens in each response.
    tokens : Categorical
        The text of every token, response after response.
    confidence : ndarray
        The probability that the model gave to each of those tokens.

    Examples
    --------
    >>> responses = Responses.from_tokens([["It", " is", " 7"], ["8"]], [[1, 1, 0.4], [0.4]])
    >>> responses.mean_confidence().round(2).tolist()
    [0.8, 0.4]
    """

    table: pd.DataFrame
    lengths: Integers
    tokens: "pd.Categorical[str]"
    confidence: Floats
    # The rest come only from `calib record`, and are for the calibrators' use.
    logits: CompactLogits | None = None
    candidates: tuple[str, ...] = ()
    own_column: Integers | None = None  # where the token is among the candidates, or -1
    vectors: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def from_tokens(
        cls,
        tokens: Sequence[Sequence[str]],
        confidences: Sequence[Sequence[float]],
        *,
        table: pd.DataFrame | None = None,
    ) -> "Responses":
        """Build responses from one list of tokens, and one of their probabilities, for each."""
        same_length(tokens=tokens, confidences=confidences)
        for position, (words, numbers) in enumerate(zip(tokens, confidences, strict=True)):
            if isinstance(words, str) or len(words) != len(numbers):
                raise ValueError(f"Response {position} needs a list of one token per confidence.")
        if table is None:
            table = pd.DataFrame(index=range(len(tokens)))
        same_length(tokens=tokens, table=table)
        if "response" not in table:
            table = table.assign(response=["".join(words) for words in tokens])
        return cls(
            table=table.reset_index(drop=True),
            lengths=np.array([len(words) for words in tokens], dtype=np.intp),
            tokens=pd.Categorical(list(chain.from_iterable(tokens))),
            confidence=as_probabilities(list(chain.from_iterable(confidences)), "confidences"),
        )

    def __len__(self) -> int:
        return len(self.lengths)

    def __repr__(self) -> str:
        return f"<{len(self):,} responses, {len(self.confidence):,} tokens>"

    def __getitem__(self, rows: Any) -> "Responses":
        rows = np.atleast_1d(np.arange(len(self))[rows])
        lengths = self.lengths[rows]
        old_starts = (np.cumsum(self.lengths) - self.lengths)[rows]
        moves = np.repeat(old_starts - (np.cumsum(lengths) - lengths), lengths)
        steps = np.arange(lengths.sum()) + moves
        return replace(
            self,
            table=self.table.iloc[rows].reset_index(drop=True),
            lengths=lengths,
            tokens=self.tokens[steps],
            confidence=self.confidence[steps],
            logits=self.logits and self.logits.take(steps),
            own_column=None if self.own_column is None else self.own_column[steps],
            vectors={
                name: vectors[steps if name == "hidden" else rows]
                for name, vectors in self.vectors.items()
            },
        )

    @property
    def owner(self) -> Integers:
        """The position of the response that each token belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def is_among(self, tokens: Collection[str]) -> NDArray[np.bool_]:
        """Return, for every token written, whether it is one of these."""
        if isinstance(tokens, str):
            raise ValueError(f"Pass a list of tokens, such as [{tokens!r}].")
        return np.asarray(self.tokens.isin(list(tokens)))

    def mean_confidence(self, confidence: ArrayLike | None = None) -> Floats:
        """Return each response's mean token confidence, or its mean of the values given."""
        values = self.confidence if confidence is None else as_numbers(confidence, "confidence")
        same_length(confidence=values, tokens=self.confidence)
        return np.bincount(self.owner, values, minlength=len(self)) / np.maximum(self.lengths, 1)

    def confidence_at(
        self,
        temperature: ArrayLike,
        *,
        selected: Collection[str] = (),
        xi_temperature: ArrayLike = 1.0,
    ) -> Floats:
        """Return every token's confidence with all logits divided by ``temperature``.

        The logits of the ``selected`` tokens are divided by ``xi_temperature`` as well. Each
        temperature is one number, or one per token. A ``temperature`` outside 0.25 to 20, or a
        selected token whose logits were not kept, raises ``ValueError``.
        """
        log_betas = []
        for name, value in {"temperature": temperature, "xi_temperature": xi_temperature}.items():
            array = np.atleast_1d(as_numbers(value, name))
            refuse_first(array <= 0, array, name, "a temperature is positive.")
            log_betas.append(-np.log(array))
        return rescaler(self, selected).confidence(*log_betas)


def rescaler(responses: Responses, selected: Collection[str]) -> Rescaler:
    """Return the responses' logits, ready to be rescaled with these columns apart."""
    if responses.logits is None or responses.own_column is None:
        raise ValueError(_lacking("logits"))
    if missing := [token for token in selected if token not in responses.candidates]:
        raise ValueError(f"The record has no column for the tokens {missing}.")
    columns = np.array([token in selected for token in responses.candidates], dtype=bool)
    return Rescaler(responses.logits, responses.own_column, columns)


def vectors_of(responses: Responses, name: str) -> Floats:
    """Return the reduced hidden states or sentence embeddings."""
    if name not in responses.vectors:
        raise ValueError(_lacking(f"{name.replace('_', ' ')} vectors"))
    return responses.vectors[name].astype(np.float64)


def labels_for(responses: Responses, y: ArrayLike) -> Floats:
    """Check the labels that a fit is given."""
    labels, _ = labelled_scores(y, responses.lengths, "y", "responses")
    if not responses.lengths.any():
        raise ValueError("Every response is empty.")
    several_classes(labels[responses.lengths > 0], "y", "Fitting needs right and wrong responses.")
    return labels


def _lacking(what: str) -> str:
    return (
        f"This needs {what}, which only `calib record --generate` keeps. From token confidences "
        'alone you can fit XiResponseScaling, and TokenScaling with base="platt".'
    )
