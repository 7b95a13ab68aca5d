"""What scikit-learn asks of the steps that learn from the labels."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ...array_type import Array


class Supervised(BaseEstimator):
    def _checked(self, X: Any, y: Any) -> tuple[Array, Array]:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        return X, y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class Selector(SelectorMixin, Supervised):
    """Its `fit` sets `support_`."""

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.asarray(self.support_)
