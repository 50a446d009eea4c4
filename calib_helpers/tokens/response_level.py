"""Our own calibrator: use ξ to summarise each response, and calibrate the summary."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from calib_helpers._validation import Floats, choose, warn
from calib_helpers.scaling.base import Estimator
from calib_helpers.scaling.yes_no import PlattScaling
from calib_helpers.tokens.responses import Responses, labels_for
from calib_helpers.tokens.xi import Xi, select_tokens

TOKEN_CLIP = 1e-4  # or the surest tokens would decide a mean of log-odds alone
KNOWN_RFR = 0.01
STRANGEST = 0.05
OFFSET_SCALE = {"templates": 1.0, "varied": 0.3}  # the ridge holds a smaller input back harder


@dataclass(eq=False, kw_only=True)
class XiResponseScaling(Estimator):
    """Logistic regression on a summary of each response. It needs token confidences only.

    The summary is three numbers: the mean logit of the high-ξ tokens, the same of the other
    tokens, and the logarithm of the response's surprise, -Σ log(confidence). A response with no
    token of one sort uses the mean over all its tokens there. An empty one plays no part in the
    fit, and gets 0. A *known* token is one with a training rfr of 0.01 or more.
    Lesson 19 builds it.

    Parameters
    ----------
    xi, threshold, min_rfr
        Which tokens are high-ξ, as in :func:`select_tokens`. With none, ``fit`` warns.
    token_offsets : bool
        Give each known token an offset, added to the logit of a response that contains it.
    cautious : bool
        Hand an unfamiliar response to response Platt: one with few known tokens, or of unusual
        length. The hand-over starts at the strangest 5% of the training responses, and is
        complete beyond all of them.
    tuned_for : {"varied", "templates"}
        "templates" is for questions that will always come from the same few templates, and can
        lose to a constant on others. It leans harder on the offsets, takes Σ log(confidence) as
        the third number, and gives the training accuracy to a response with few known tokens.

    Attributes
    ----------
    selected_ : list of str
    weights_ : ndarray
        For the three numbers, each scaled to a standard deviation of 1.
    offsets_ : dict
        By token.
    accuracy_ : float

    Examples
    --------
    >>> from calib_helpers.datasets import simulate_responses
    >>> train = simulate_responses(500)
    >>> XiResponseScaling().fit(train, train.table.correct).weights_.argmax().item()
    1
    """

    xi: Xi = "m"
    threshold: float = 0.8
    min_rfr: float = 0.2
    token_offsets: bool = True
    cautious: bool = True
    tuned_for: str = "varied"

    def fit(self, responses: Responses, y: ArrayLike) -> Self:
        """Learn from responses and their labels (1 for right), and return the calibrator."""
        from sklearn.linear_model import LogisticRegression  # slow to import
        from sklearn.preprocessing import StandardScaler

        choose("tuned_for", self.tuned_for, OFFSET_SCALE)
        labels = labels_for(responses, y)[responses.lengths > 0]
        written = responses[responses.lengths > 0]
        self.selected_ = select_tokens(
            written, self.xi, threshold=self.threshold, min_rfr=self.min_rfr
        )
        if not self.selected_:
            warn("No token is selected, so all tokens are treated alike.")
        self._known = select_tokens(written, "r", threshold=KNOWN_RFR, min_rfr=0)
        self._usual = np.sort(self._familiarity(written))
        self._scaler = StandardScaler().fit(self._summary(written))
        self._model = LogisticRegression(solver="newton-cholesky", tol=1e-8)  # with its ridge
        self._model.fit(self._features(written), labels)
        self.weights_, offsets = np.split(self._model.coef_[0], [3])
        offsets = offsets * OFFSET_SCALE[self.tuned_for]
        self.offsets_ = dict(zip(self._known, offsets.tolist(), strict=False))
        self.accuracy_ = float(labels.mean())
        if self.tuned_for == "varied":
            self._platt = PlattScaling().fit(written.mean_confidence(), labels)
        return self

    def predict(self, responses: Responses) -> Floats:
        """Return each response's calibrated confidence."""
        self._require_fitted()
        p = self._model.predict_proba(self._features(responses))[:, 1]
        if self.cautious:
            pairs = zip(self._usual, self._familiarity(responses), strict=True)
            rank = np.min([usual.searchsorted(new, side="right") for usual, new in pairs], axis=0)
            trust = np.minimum(rank / (STRANGEST * self._usual.shape[1]), 1)
            p = trust * p + (1 - trust) * self._fallback(responses)
        return np.where(responses.lengths > 0, p, 0)

    def _fallback(self, responses: Responses) -> Floats | float:
        if self.tuned_for == "varied":
            return self._platt.predict(responses.mean_confidence())
        return self.accuracy_

    def _familiarity(self, responses: Responses) -> Floats:
        """Return a row for each sign of being familiar. A low value in any row is strange."""
        known = responses.mean_confidence(responses.is_among(self._known))
        lengths = [responses.lengths, -responses.lengths] if self.tuned_for == "varied" else []
        return np.array([known, *lengths])

    def _features(self, responses: Responses) -> Floats:
        known = self._known if self.token_offsets else []
        columns = pd.Index(known, dtype=object).get_indexer(pd.Index(responses.tokens))
        contains = np.zeros((len(responses), len(known)))
        contains[responses.owner[columns >= 0], columns[columns >= 0]] = 1
        summary = self._scaler.transform(self._summary(responses))
        return np.hstack([summary, contains * OFFSET_SCALE[self.tuned_for]])

    def _summary(self, responses: Responses) -> Floats:
        confidence = np.clip(responses.confidence, TOKEN_CLIP, 1 - TOKEN_CLIP)
        log_odds, is_high = logit(confidence), responses.is_among(self.selected_)
        mean, columns = responses.mean_confidence, []
        for group in (is_high, ~is_high):
            share = mean(group)
            columns.append(
                np.divide(mean(log_odds * group), share, out=mean(log_odds), where=share > 0)
            )
        whole = mean(np.log(confidence)) * responses.lengths
        if self.tuned_for == "varied":
            whole = np.log(-whole, out=np.zeros_like(whole), where=responses.lengths > 0)
        return np.column_stack([*columns, whole])
