"""Calibrators of token confidence: a base, a ξ extension, and targets."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from calib_helpers._validation import Floats, choose, warn
from calib_helpers.scaling.base import Estimator
from calib_helpers.tokens import parts
from calib_helpers.tokens.compact import T_RANGE
from calib_helpers.tokens.parts import CONSTANT, LOSSES, Model, linear, temperatures, then_platt
from calib_helpers.tokens.responses import Responses, labels_for, rescaler, vectors_of
from calib_helpers.tokens.xi import Xi, select_tokens

ON_LOGITS = ("temperature", "adaptive")
EXTENSIONS = {
    "temperature": (None, "platt", *ON_LOGITS),
    "hidden": (None, "platt", *ON_LOGITS),
    "platt": (None, "platt"),
    "text": (None,),
}
TEXT_PENALTY = 10.0  # a ridge, without which 64 weights would memorise a few hundred labels
MAX_STEPS = 500


@dataclass(eq=False)
class TokenScaling(Estimator):
    """Calibrate every token's confidence, and give each response the mean of its tokens'.

    In fitting, each token takes its response's target. An empty response plays no part in the
    fit, and is given 0. Lesson 08 builds it.

    Parameters
    ----------
    base : {"temperature", "hidden", "platt", "text"}
        Divide all logits by one T; or by a T computed from each step's hidden state; or apply
        sigmoid(a · p + b) to each confidence; or skip the tokens, and predict from the sentence
        embeddings of the question and the response.
    extension : {None, "temperature", "adaptive", "platt"}
        What the selected tokens get besides: their columns of logits divided by one T_ξ; or by
        a T_ξ computed from those logits; or a sigmoid(a · p + b) of their own. With no token
        selected, ``fit`` warns and the calibrator equals its base.
    xi, threshold, min_rfr
        How tokens are selected, as in :func:`select_tokens`.
    targets : {"labels", "clusters"}
        The response's own label, or the accuracy on a cluster of like questions (APRICOT).
    loss : str
        "cross_entropy", "squared_error", either with ``weighted_`` before it, or "squared_ece".

    Attributes
    ----------
    selected_ : list of str
        The tokens that the extension acts on.
    unscalable_ : list of str
        Tokens that were selected but have no column in the record. ``fit`` warns of them.
    temperature_, xi_temperature_ : float
        T and T_ξ, where each is a single number. Both stay between 0.25 and 20, and ``fit``
        warns if one ends at a limit.
    loss_ : float
        The loss on the training responses.
    """

    base: str = "temperature"
    _: KW_ONLY
    extension: str | None = None
    xi: Xi = "mr"
    threshold: float = 0.8
    min_rfr: float = 0.2
    targets: str = "labels"
    loss: str = "cross_entropy"

    def fit(self, responses: Responses, y: ArrayLike) -> Self:
        """Learn from responses and their labels (1 for right), and return the calibrator."""
        self._check_options()
        labels = targets = labels_for(responses, y)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if self.targets == "clusters":
            targets = parts.cluster_targets(vectors_of(responses, "question_embedding"), labels)
        self._scales: dict[str, tuple[Floats, Floats]] = {}
        self._record = responses.candidates
        self._select(responses)
        rows = np.flatnonzero(responses.lengths) if self.base == "text" else responses.owner
        targets, weights = targets[rows], parts.response_weights(self.loss, labels)[rows]
        weights /= weights.sum()

        model = self._model(responses)
        start = np.zeros(model.size)
        if self.selected_ and self.extension in ON_LOGITS:
            # The loss has several valleys in T_ξ. Setting out from the base cannot end above it.
            alone = temperatures(rescaler(responses, ()), self._base_features(responses))
            start[: alone.size] = self._minimise(alone, np.zeros(alone.size), targets, weights)
        self.weights_ = self._minimise(model, start, targets, weights)
        self._report_temperatures()
        return self

    def predict(self, responses: Responses) -> Floats:
        """Return each response's calibrated confidence."""
        return responses.mean_confidence(self.predict_tokens(responses))

    def predict_tokens(self, responses: Responses) -> Floats:
        """Return every token's calibrated confidence, in the order of ``responses.tokens``."""
        self._require_fitted()
        if self._scales and responses.logits and responses.candidates != self._record:
            raise ValueError(
                "These responses are from another recording, whose vectors were reduced along "
                "other axes. Record the training and the new questions in one file."
            )
        p: Floats = expit(self._model(responses).at(self.weights_)[0])
        return np.repeat(p, responses.lengths[responses.lengths > 0]) if self.base == "text" else p

    def _check_options(self) -> None:
        choose("base", self.base, EXTENSIONS)
        choose(f"With base={self.base!r}, extension", self.extension, EXTENSIONS[self.base])
        choose("targets", self.targets, ("labels", "clusters"))
        choose("loss", self.loss, LOSSES)
        if self.targets == "clusters" and self.loss.startswith("weighted"):
            raise ValueError('A weighted loss needs right and wrong labels: use targets="labels".')

    def _select(self, responses: Responses) -> None:
        chosen = []
        if self.extension is not None:
            chosen = select_tokens(
                responses, self.xi, threshold=self.threshold, min_rfr=self.min_rfr
            )
        needs_column = self.extension in ON_LOGITS and responses.logits is not None
        self.unscalable_ = [t for t in chosen if needs_column and t not in responses.candidates]
        self.selected_ = [token for token in chosen if token not in self.unscalable_]
        if self.unscalable_:
            warn(f"The record has no column for {self.unscalable_}, so they are not rescaled.")
        if self.extension is not None and not self.selected_:
            warn("No token is selected, so this calibrator equals its base.")

    def _model(self, responses: Responses) -> Model:
        is_selected = responses.is_among(self.selected_).astype(np.float64)
        if self.base == "text":
            both = [vectors_of(responses, f"{x}_embedding") for x in ("question", "response")]
            return linear(self._standardised("text", np.hstack(both)[responses.lengths > 0]))
        if self.base == "platt":
            line = np.stack([responses.confidence, np.ones(len(is_selected))])
            split = [line * (1 - is_selected), line * is_selected] if self.selected_ else [line]
            return linear(np.vstack(split))
        features = self._base_features(responses)
        if not self.selected_ or self.extension == "platt":
            plain = temperatures(rescaler(responses, ()), features)
            return then_platt(plain, is_selected) if self.selected_ else plain
        columns = rescaler(responses, self.selected_)
        if self.extension == "temperature":
            return temperatures(columns, features, CONSTANT)
        assert responses.logits is not None
        logits = responses.logits.candidates[:, [*map(responses.candidates.index, self.selected_)]]
        return temperatures(columns, features, self._standardised("columns", logits))

    def _base_features(self, responses: Responses) -> Floats:
        if self.base == "temperature":
            return CONSTANT
        return self._standardised("hidden", vectors_of(responses, "hidden"))

    def _standardised(self, name: str, values: Floats) -> Floats:
        """Return a row of ones and one row per column, scaled as the training rows were."""
        if name not in self._scales:
            spread = values.std(axis=0, dtype=np.float64)
            self._scales[name] = values.mean(axis=0), np.where(spread > 0, spread, 1)
        centre, spread = self._scales[name]
        return np.vstack([np.ones(len(values)), ((values - centre) / spread).T])

    def _minimise(self, model: Model, start: Floats, targets: Floats, weights: Floats) -> Floats:
        from scipy.optimize import minimize  # slow to import, so only when needed

        ridge = np.zeros(len(start))
        if self.base == "text":
            ridge[1:] = TEXT_PENALTY / len(targets)
        # L-BFGS's first step has length 1, which would throw a temperature against its limit.
        unit = 1.0 if self.base in ("platt", "text") else 0.1

        def objective(scaled: Floats) -> tuple[float, Floats]:
            parameters = unit * scaled
            log_odds, by_weight = model.at(parameters)
            value, slopes = LOSSES[self.loss](log_odds, targets, weights)
            value += float(ridge @ parameters**2) / 2
            return value, unit * (by_weight @ slopes + ridge * parameters)

        options = {"maxiter": MAX_STEPS, "ftol": 1e-7, "gtol": 1e-6, "maxcor": 30}
        result = minimize(objective, start / unit, jac=True, method="L-BFGS-B", options=options)
        if result.nit >= MAX_STEPS:
            warn(f"The fit had not converged after {MAX_STEPS} steps.")
        self.loss_ = float(result.fun)
        return np.asarray(unit * result.x)

    def _report_temperatures(self) -> None:
        single = {}
        if self.base == "temperature":
            single["temperature_"] = self.weights_[:1]
        if self.extension == "temperature":
            self.xi_temperature_ = 1.0
            single |= {"xi_temperature_": self.weights_[-1:]} if self.selected_ else {}
        for name, weight in single.items():
            value = float(np.exp(-parts.log_beta(weight, CONSTANT)[0][0]))
            setattr(self, name, value)
            if not T_RANGE[0] * 1.02 < value < T_RANGE[1] / 1.02:
                warn(f"{name} ended at {value:.3g}, a limit of the range that the record holds.")
