"""Score each token by how it behaves across many responses, and select tokens by that score."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calib_helpers._validation import choose
from calib_helpers.resampling import RandomState
from calib_helpers.tokens.responses import Responses

Xi = str | Callable[[pd.DataFrame], ArrayLike]

SCORES: dict[str, Callable[[pd.DataFrame], "pd.Series[float]"]] = {
    "m": lambda t: t["mu"],
    "s": lambda t: 1 - 2 * t["sigma"],
    "r": lambda t: t["rfr"],
    "mr": lambda t: t["mu"] * t["rfr"],
    "sr": lambda t: (1 - 2 * t["sigma"]) * t["rfr"],
    "sr_printed": lambda t: t["sigma"] * t["rfr"],
}


def token_statistics(responses: Responses) -> pd.DataFrame:
    """Return one row per token, the most widespread first.

    Lesson 07 builds it.

    Returns
    -------
    DataFrame
        ``count`` of occurrences; ``mu`` and ``sigma``, the mean and sample standard deviation of
        its confidence; ``rfr``, the share of responses that contain it; and the scores ``xi_m``,
        ``xi_s``, ``xi_r``, ``xi_mr`` and ``xi_sr``. ``xi_sr`` is (1 - 2σ) · rfr, as in Koh's code,
        and ``xi_sr_printed`` is σ · rfr, as in his text. A token seen once has no ``sigma``, so
        the scores that use it are NaN.

    Examples
    --------
    >>> responses = Responses.from_tokens([["a", "b"], ["a"]], [[0.9, 0.5], [0.7]])
    >>> token_statistics(responses)[["count", "mu", "sigma", "rfr"]].round(2)
           count   mu  sigma  rfr
    token...
    a          2  0.8   0.14  1.0
    b          1  0.5    NaN  0.5
    """
    steps = pd.DataFrame({"p": responses.confidence, "owner": responses.owner})
    groups = steps.assign(token=responses.tokens).groupby("token", observed=True)
    p = groups["p"]
    table = pd.DataFrame({"count": p.size(), "mu": p.mean(), "sigma": p.std()})
    table["rfr"] = groups["owner"].nunique() / len(responses)
    table.index = pd.Index(table.index.tolist(), name="token")
    table = table.assign(**{f"xi_{name}": score(table) for name, score in SCORES.items()})
    return table.sort_values("rfr", ascending=False, kind="stable")


def select_tokens(
    responses: Responses, xi: Xi, *, threshold: float = 0.8, min_rfr: float = 0.2
) -> list[str]:
    """Return the tokens with ξ ≥ ``threshold`` and rfr ≥ ``min_rfr``. There may be none.

    Lesson 07 builds it.

    Parameters
    ----------
    responses : Responses
        Training responses. A token that they lack, or whose score is NaN, is never selected.
    xi : {"m", "s", "r", "mr", "sr", "sr_printed"} or callable
        Your own score is a function of the :func:`token_statistics` table.

    Examples
    --------
    >>> responses = Responses.from_tokens([["a", "b"], ["a"]], [[0.9, 0.5], [0.8]])
    >>> select_tokens(responses, "mr"), select_tokens(responses, lambda t: 1.4 - t.mu)
    (['a'], ['b'])
    """
    if isinstance(xi, str):
        choose("xi", xi, SCORES)
        xi = SCORES[xi]
    statistics = token_statistics(responses)
    scores = np.asarray(xi(statistics), dtype=np.float64)
    if scores.shape != (len(statistics),):
        raise ValueError(f"xi must return one score per token, not shape {scores.shape}.")
    return list(statistics.index[(scores >= threshold) & (statistics["rfr"] >= min_rfr)])


def zeroing(
    responses: Responses, tokens: Collection[str], *, random_state: RandomState = 0
) -> pd.DataFrame:
    """Return each response's confidence with these tokens' confidences set to 0.

    Lesson 07 builds it.

    Returns
    -------
    DataFrame
        With the columns ``before``, ``zeroed``, and ``control``: the same number of token
        occurrences zeroed in each response, but chosen at random.

    Examples
    --------
    >>> responses = Responses.from_tokens([["a", "b"]], [[0.9, 0.5]])
    >>> zeroing(responses, ["a"])[["before", "zeroed"]].iloc[0].tolist()
    [0.7, 0.25]
    """
    hit = responses.is_among(tokens)
    draws = np.random.default_rng(random_state).random(len(hit))
    shuffled = hit[np.lexsort((draws, responses.owner))]
    masks = {"before": np.zeros_like(hit), "zeroed": hit, "control": shuffled}
    return pd.DataFrame(
        {name: responses.mean_confidence(responses.confidence * ~m) for name, m in masks.items()}
    )
