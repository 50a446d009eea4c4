"""What the calibrators share.

scikit-learn's estimator protocol is followed and not inherited: importing scikit-learn takes
several times as long as importing this package.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from calib_helpers._validation import Floats, Integers, as_column, refuse_first, same_length
from calib_helpers.metrics import log_loss


class Estimator:
    """Options go to ``__init__``; what ``fit`` learns ends in an underscore."""

    predict: Callable[..., Floats]

    def __init_subclass__(cls) -> None:
        if "fit" in vars(cls):
            cls.fit = _all_or_nothing(vars(cls)["fit"])  # type: ignore[attr-defined]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the options this calibrator was made with; if ``deep``, an inner one's too."""
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for name, value in list(params.items()):
            if deep and hasattr(value, "get_params"):
                params |= {f"{name}__{key}": own for key, own in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change options, and return the calibrator. ``calibrator__scale`` is an inner one's."""
        for path in sorted(params):  # so an inner calibrator is set before its own options
            if path not in self.get_params():
                raise ValueError(f"{type(self).__name__} has no option {path!r}.")
            name, _, inner = path.partition("__")
            if inner:
                getattr(self, name).set_params(**{inner: params[path]})
            else:
                setattr(self, name, params[path])
        return self

    def predict_proba(self, p: Any, **options: Any) -> Floats:
        """Return what ``predict`` does as scikit-learn's scorers want it: a column a class."""
        found = self.predict(p, **options)
        return found if found.ndim == 2 else np.column_stack([1 - found, found])

    def score(self, p: Any, y: ArrayLike, **options: Any) -> float:
        """Return minus the log loss of ``predict``, since a search takes the highest score."""
        table = self.predict_proba(p, **options)
        return -log_loss(np.ones(len(table)), table[np.arange(len(table)), as_classes(y, table)])

    @property
    def classes_(self) -> Integers:
        """The label that each column of ``predict_proba`` is for."""
        self._require_fitted()
        return np.arange(getattr(self, "n_classes_", 2))

    def __repr__(self) -> str:
        options = (f"{name}={value!r}" for name, value in self.get_params(deep=False).items())
        return f"{type(self).__name__}({', '.join(options)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        # As a classifier, it gets folds that hold both labels, and scorers of probabilities.
        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(one_d_array=True),
        )

    def _require_fitted(self) -> None:
        if not _learned(self):
            from sklearn.exceptions import NotFittedError  # a ValueError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")


def as_classes(y: ArrayLike, table: Floats) -> Integers:
    """Convert labels that each name a column of the table."""
    labels, columns = as_column(y, "y"), np.arange(table.shape[1])
    same_length(logits=table, y=labels)
    refuse_first(~np.isin(labels, columns), labels, "y", f"classes are 0 to {columns[-1]}.")
    return labels.astype(np.intp)


def _learned(estimator: Estimator) -> list[str]:
    return [name for name in vars(estimator) if name.endswith("_") and not name.startswith("_")]


def _all_or_nothing(fit: Callable[..., Any]) -> Callable[..., Any]:
    """Make a fit that fails leave nothing behind, of itself or of an earlier fit."""

    @functools.wraps(fit)
    def guarded(self: Estimator, *arguments: Any, **options: Any) -> Any:
        try:
            return fit(self, *arguments, **options)
        except BaseException:
            for name in _learned(self):
                delattr(self, name)
            raise

    return guarded
