"""Support vector machines, and how they do on held-out groups of their training rows."""

from typing import Any

import numpy as np
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.svm import SVC

from ...array_type import Array
from ..folds import inner_folds
from ..steps import Contests
from .calibration import Calibration, calibrate

PENALTY = 3.0
# A kernel grows with the square of the rows, and more would hardly change what is found.
MAX_ROWS = 800


class InnerMachines:
    """One set of inner folds, in which a machine is fitted to whatever features are given."""

    def __init__(self, labels: Array, groups: Array, balanced: bool, seed: int | None) -> None:
        self._rows = np.sort(np.random.default_rng(seed).permutation(len(labels))[:MAX_ROWS])
        self._balanced = balanced
        classes, self._labels = np.unique(labels[self._rows], return_inverse=True)
        self._folds = (
            inner_folds(self._labels, groups[self._rows], seed) if classes[1:].size else []
        )

    def rbf_temperature(self, features: Array) -> float:
        part = features[self._rows]
        return self._calibration(rbf_kernel(part, gamma=default_gamma(part))).temperature

    def linear_loss(self, features: Array) -> float:
        part = features[self._rows]
        return self._calibration(default_gamma(part) * linear_kernel(part)).loss

    def _calibration(self, kernel: Array) -> Calibration:
        if not self._folds:
            return Calibration(temperature=1.0, loss=0.0)
        weighting, scores = "balanced" if self._balanced else None, []
        for train, held in self._folds:
            fitted = machine(PENALTY, kernel="precomputed", class_weight=weighting)
            fitted.fit(kernel[np.ix_(train, train)], self._labels[train])
            scores.append(class_scores(fitted, kernel[np.ix_(held, train)]))
        truth = np.concatenate([self._labels[held] for _, held in self._folds])
        return calibrate(np.vstack(scores), truth, self._balanced)


def default_gamma(features: Array) -> float:
    return float(1 / (features.shape[1] * features.var() or 1))


def machine(penalty: float, **options: Any) -> SVC:
    return SVC(C=penalty, decision_function_shape="ovo", **options)


def class_scores(fitted: SVC, rows: Array) -> Array:
    """For each class, its margin in the contest with another class where it does worst."""
    margins = fitted.decision_function(rows)
    # scikit-learn turns a lone margin to favour the second class.
    return Contests().apply(-margins[:, np.newaxis] if margins.ndim == 1 else margins)
