"""What scikit-learn asks of the steps that learn from the labels."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ...array_type import Array


class Supervised(BaseEstimator):
    def _checked(self, X: ArrayLike, y: ArrayLike, **rules: object) -> tuple[Array, Array]:
        features, labels = validate_data(self, X, y, **{"dtype": np.float64} | rules)
        check_classification_targets(labels)
        return features, labels

    def _blocks(self, given: ArrayLike | None) -> Array:
        """One for each column."""
        blocks = np.zeros(self.n_features_in_, int) if given is None else np.asarray(given)
        if blocks.shape != (self.n_features_in_,):
            raise ValueError(f"there are {blocks.size} blocks for {self.n_features_in_} columns")
        return blocks

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class Selector(SelectorMixin, Supervised):
    """Its `fit` sets `support_`."""

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.asarray(self.support_)
