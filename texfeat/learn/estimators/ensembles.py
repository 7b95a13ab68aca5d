"""The ensembles of linear support vector machines that classify fused features."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.ensemble import BaggingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...array_type import Array
from ..steps.freezing import freeze
from .machines import PENALTY, class_scores, default_gamma, machine

# Those of Rodríguez, Kuncheva and Alonso (2006).
ROTATED_TOGETHER = 3
ROTATION_SAMPLE = 0.75
ROUNDING = 1e-12


def bagging(seed: int) -> BaggingClassifier:
    return BaggingClassifier(LinearSVM(), 10, random_state=seed)


def random_subspace(seed: int) -> BaggingClassifier:
    return BaggingClassifier(LinearSVM(), 20, max_features=0.5, bootstrap=False, random_state=seed)


def rotation_forest(seed: int) -> BaggingClassifier:
    # A rotation alone would not change a linear SVM. Scaling the new axes does.
    member = make_pipeline(SubsetRotation(), StandardScaler(), LinearSVM())
    return BaggingClassifier(member, 10, bootstrap=False, random_state=seed)


class LinearSVM(ClassifierMixin, BaseEstimator):
    """Its probabilities are a softmax of its margins, so that an ensemble's are not coarse."""

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_ = np.unique(y)
        if len(self.classes_) > 1:  # A bootstrap sample of a few rows may have only one.
            self.svc_ = machine(PENALTY * default_gamma(X), kernel="linear").fit(X, y)
        return self

    def predict_proba(self, X: Array) -> Array:
        if len(self.classes_) == 1:
            return np.ones((len(X), 1))
        return np.asarray(softmax(class_scores(self.svc_, X), axis=1))

    def predict(self, X: Array) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(1)])


class SubsetRotation(TransformerMixin, BaseEstimator):
    """Turn random subsets of the features to their principal axes in a bootstrap sample."""

    def __init__(self, *, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Array, y: ArrayLike | None = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        count = -(-X.shape[1] // ROTATED_TOGETHER)
        # The last subset is filled up with features that another has too.
        self.subsets_ = np.resize(rng.permutation(X.shape[1]), (count, ROTATED_TOGETHER))
        rows = rng.integers(len(X), size=(count, max(2, int(ROTATION_SAMPLE * len(X)))))
        samples = X[rows[:, :, np.newaxis], self.subsets_[:, np.newaxis]]
        samples = samples - samples.mean(1, keepdims=True)
        variances, axes = np.linalg.eigh(samples.mT @ samples)
        # Along some axes there is only rounding, which scaling would turn into a feature.
        self.axes_ = axes * (variances > ROUNDING * variances[:, -1:])[:, np.newaxis]
        return self

    def transform(self, X: Array) -> Array:
        return freeze(self).apply(X)
