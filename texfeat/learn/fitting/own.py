"""The caller's own scikit-learn classifier, which `evaluate` scores beside texfeat's."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, is_classifier
from sklearn.pipeline import Pipeline

from ...array_type import Array
from ..steps import Step


@dataclass(frozen=True, eq=False)
class OwnEstimator(Step):
    """Without probabilities of its own, it gets a softmax of its scores, or else 0 and 1."""

    fitted: BaseEstimator

    def apply(self, rows: Array) -> Array:
        fitted = self.fitted
        if hasattr(fitted, "predict_proba"):
            return np.asarray(fitted.predict_proba(rows))
        if not hasattr(fitted, "decision_function"):
            return np.asarray(fitted.predict(rows)[:, np.newaxis] == fitted.classes_, np.float64)
        scores = fitted.decision_function(rows)
        # A lone score is that of the second class.
        scores = np.column_stack([np.zeros(len(rows)), scores]) if scores.ndim == 1 else scores
        return np.asarray(softmax(scores, axis=1))


def name_of(estimator: object, taken: Collection[str]) -> str:
    """Its class's name, or that of a pipeline's last step, numbered if another has it."""
    if not isinstance(estimator, BaseEstimator) or not is_classifier(estimator):
        raise ValueError(
            f"{estimator!r} is not a scikit-learn classifier: give an instance, such as SVC()"
        )
    name = type(estimator[-1] if isinstance(estimator, Pipeline) else estimator).__name__
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)
