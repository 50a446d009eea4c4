"""Move between token logits, log-odds and probabilities."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calib_helpers._validation import Floats, as_numbers, as_probabilities, refuse_first

CLIP = 1e-6


def logit(p: ArrayLike) -> Floats:
    """Return the log-odds, log(p / (1 - p)).

    ``p`` is first clipped to [1e-6, 1 - 1e-6], so 0 and 1 become about -13.8 and 13.8.
    Built in lesson 01.

    Examples
    --------
    >>> logit([0.1, 0.5, 0.9]).round(2).tolist()
    [-2.2, 0.0, 2.2]
    """
    z: Floats = special.logit(np.clip(as_probabilities(p, "p"), CLIP, 1 - CLIP))
    return z


def sigmoid(z: ArrayLike) -> Floats:
    """Return the probability whose log-odds are ``z``: 1 / (1 + exp(-z)).

    Built in lesson 01.

    Examples
    --------
    >>> sigmoid([-2.2, 0, 2.2]).round(2).tolist()
    [0.1, 0.5, 0.9]
    """
    p: Floats = special.expit(as_numbers(z, "z"))
    return p


def p_yes(yes_logits: ArrayLike, no_logits: ArrayLike) -> Floats:
    """Return the mass on all spellings of yes, over the mass on all spellings of yes and no.

    Built in lesson 01.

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
    yes, no = as_numbers(yes_logits, "yes_logits"), as_numbers(no_logits, "no_logits")
    yes, no = np.atleast_1d(yes, no)
    if yes.shape[:-1] != no.shape[:-1] or not (yes.size and no.size):
        raise ValueError(
            "yes_logits and no_logits need one row per question and at least one spelling each, "
            f"but have shapes {yes.shape} and {no.shape}."
        )
    # Taking the same number from every logit changes no share, and keeps exp from overflowing.
    top = np.concatenate([yes, no], axis=-1).max(axis=-1, keepdims=True)
    refuse_first(np.isinf(top), top, "the largest logit", "a question needs a finite one.")
    yes_mass, no_mass = np.exp(yes - top).sum(axis=-1), np.exp(no - top).sum(axis=-1)
    p: Floats = yes_mass / (yes_mass + no_mass)
    return p


def logit_limit(z: Floats) -> float:
    """Return the size of logit that a fit gives to a probability of exactly 0 or 1.

    Such a score was rounded. It is read as twice as sure as the surest other one, and at least as
    0.99: among hundredths, 1 is 0.995. Read as 0.999999, one wrong answer would drive the fit.
    """
    surest = np.abs(z[np.isfinite(z)]).max(initial=0)
    return float(np.clip(-special.logit(special.expit(-surest) / 2), special.logit(0.99), 37))
