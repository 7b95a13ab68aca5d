"""Evening out skewed features."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from ...array_type import Array
from ..steps import Power
from ..steps.freezing import freeze

POWERS = np.arange(-3, 5.01, 0.25)


class GridPowerTransformer(TransformerMixin, BaseEstimator):
    """Yeo and Johnson's (2000) transform of scaled features, followed by scaling again.

    Each feature takes the likeliest power from a grid. scikit-learn's PowerTransformer runs an
    optimiser for each, which takes longer than fitting the classifier.
    """

    def fit(self, X: Array, y: ArrayLike | None = None) -> Self:
        stretch = (np.sign(X) * np.log1p(np.abs(X))).mean(0)
        likelihoods = [
            (power - 1) * stretch - np.log(Power(power).apply(X).var(0) + 1e-300) / 2
            for power in POWERS
        ]
        # A constant feature has nothing to even out.
        self.powers_ = np.where(np.ptp(X, axis=0) > 0, POWERS[np.argmax(likelihoods, axis=0)], 1)
        result = Power(self.powers_).apply(X)
        self.mean_, self.scale_ = result.mean(0), np.where(np.ptp(X, axis=0) > 0, result.std(0), 1)
        return self

    def transform(self, X: Array) -> Array:
        return freeze(self).apply(X)
