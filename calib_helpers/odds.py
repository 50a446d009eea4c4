"""Move between token logits, log-odds and probabilities."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calib_helpers._validation import Floats, as_numbers, as_probabilities

CLIP = 1e-6


def logit(p: ArrayLike) -> Floats:
    """Return the log-odds, log(p / (1 - p)).

    ``p`` is first clipped to [1e-6, 1 - 1e-6], so 0 and 1 become about -13.8 and 13.8.

    Examples
    --------
    >>> logit([0.1, 0.5, 0.9]).round(2).tolist()
    [-2.2, 0.0, 2.2]
    """
    z: Floats = special.logit(np.clip(as_probabilities(p, "p"), CLIP, 1 - CLIP))
    return z


def sigmoid(z: ArrayLike) -> Floats:
    """Return the probability whose log-odds are ``z``: 1 / (1 + exp(-z)).

    Examples
    --------
    >>> sigmoid([-2.2, 0, 2.2]).round(2).tolist()
    [0.1, 0.5, 0.9]
    """
    p: Floats = special.expit(as_numbers(z, "z"))
    return p


def p_yes(yes_logits: ArrayLike, no_logits: ArrayLike) -> Floats:
    """Return the mass on all spellings of yes, over the mass on all spellings of yes and no.

    Parameters
    ----------
    yes_logits, no_logits : array-like of shape (n_spellings,) or (n_questions, n_spellings)
        Logits or log-probabilities of the tokens that spell each answer. The last axis is
        always the spellings: for many questions with one spelling each, pass shape (n, 1).

    Examples
    --------
    >>> print(p_yes(np.log([0.5, 0.2]), np.log([0.25])).round(3))
    0.737
    """
    return sigmoid(yes_no_logit(yes_logits, no_logits))


def yes_no_logit(yes_logits: ArrayLike, no_logits: ArrayLike) -> Floats:
    """Return the log-odds of :func:`p_yes`, which never saturate."""
    yes = np.atleast_1d(as_numbers(yes_logits, "yes_logits"))
    no = np.atleast_1d(as_numbers(no_logits, "no_logits"))
    if yes.shape[:-1] != no.shape[:-1] or not (yes.size and no.size):
        raise ValueError(
            "yes_logits and no_logits need one row per question and at least one spelling each, "
            f"but have shapes {yes.shape} and {no.shape}."
        )
    z: Floats = special.logsumexp(yes, axis=-1) - special.logsumexp(no, axis=-1)
    return z
