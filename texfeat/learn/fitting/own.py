"""The caller's own scikit-learn classifier, which `evaluate` scores beside texfeat's."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline

from ...array_type import Array
from ...files.cells import plain
from ...transformer import TextureFeatures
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


def for_numbered_classes(
    estimator: BaseEstimator, classes: Sequence[str], trained: Array
) -> BaseEstimator:
    """A copy that knows the `trained` classes by their places, and gives a score for each."""
    copy = clone(estimator)
    for key, value in estimator.get_params().items():
        name = key.rpartition("__")[2]
        if name == "class_weight" and isinstance(value, dict):
            weights = _class_weights(value, classes)[trained]
            copy.set_params(**{key: dict(enumerate(weights.tolist()))})
        elif name == "decision_function_shape":
            # The scores of three pairs would pass for those of three classes.
            copy.set_params(**{key: "ovr"})
    return copy


def _class_weights(by_label: Mapping[object, float], classes: Sequence[str]) -> Array:
    weights, spellings = np.ones(len(classes)), [plain(name) for name in classes]
    for label, weight in by_label.items():
        if str(label) in classes:
            weights[classes.index(str(label))] = weight
        elif plain(label) in spellings:
            weights[spellings.index(plain(label))] = weight
        else:
            raise ValueError(f"class_weight has {label!r}: the classes are {', '.join(classes)}")
    return weights


def name_of(estimator: object, taken: Collection[str]) -> str:
    """Its class's name, or that of a pipeline's last step, numbered if another has it."""
    if not isinstance(estimator, BaseEstimator) or not is_classifier(estimator):
        raise ValueError(
            f"{estimator!r} is not a scikit-learn classifier: give an instance, such as SVC()"
        )
    if any(isinstance(step, TextureFeatures) for step in estimator.get_params().values()):
        raise ValueError(
            "your classifier is given features, and not images: take TextureFeatures out of the"
            " pipeline, and choose them with features="
        )
    name = type(estimator[-1] if isinstance(estimator, Pipeline) else estimator).__name__
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)
