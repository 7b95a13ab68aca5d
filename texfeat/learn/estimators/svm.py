"""A support vector machine that is calibrated within its training data."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ...array_type import Array
from .machines import PENALTY, InnerMachines, class_scores, default_gamma, machine
from .supervised import Supervised


class TunedSVC(ClassifierMixin, Supervised):
    """An RBF support vector machine whose probabilities are tuned in grouped folds.

    It has C = 3 and scikit-learn's default gamma.
    Probabilities are a softmax of the decision values, at the temperature fitted in those folds.
    scikit-learn's own calibration would split at random, and so be too sure wherever a patient has
    several images.

    Parameters
    ----------
    random_state : int, optional
        Seeds the folds.

    Examples
    --------
    >>> TunedSVC().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[1], [8]]).tolist()
    ['a', 'b']
    """

    def __init__(self, *, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        synthetic: ArrayLike | None = None,
    ) -> Self:
        """Rows that are `synthetic` belong to no group, so only the final fit uses them."""
        X, y = self._checked(X, y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        real = np.ones(len(X), bool) if synthetic is None else ~np.asarray(synthetic)
        inner = InnerMachines(labels[real], groups[real], not real.all(), self.random_state)
        self.temperature_ = inner.rbf_temperature(X[real])
        self.C_, self.gamma_ = PENALTY, default_gamma(X)
        self.svc_ = machine(self.C_, gamma=self.gamma_).fit(X, labels)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(softmax(class_scores(self.svc_, features) / self.temperature_, axis=1))

    def predict(self, X: ArrayLike) -> Array:
        best = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[best])
