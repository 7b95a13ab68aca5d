"""Judging a choice within training data, by how a support vector machine does on held-out rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from ...array_type import Array
from ..folds import inner_folds
from ..steps import Contests

DEFAULT_PENALTY = 3.0
# A kernel grows with the square of the rows, and more would hardly change a choice.
MAX_ROWS = 800
# On a few hundred rows, the best of several candidates is mostly the luckiest. A default therefore
# gives way only to a gain of this many standard errors.
CLEAR_GAIN = 2


class Trial(NamedTuple):
    losses: Array
    """The log loss of each held-out row, which is less noisy than right or wrong."""
    temperature: float


class Trials:
    """One set of inner folds, on which candidates are compared."""

    def __init__(self, labels: Array, groups: Array, balanced: bool, seed: int | None) -> None:
        self.rows = np.sort(np.random.default_rng(seed).permutation(len(labels))[:MAX_ROWS])
        self._weighting = "balanced" if balanced else None
        labels = np.unique(labels, return_inverse=True)[1]
        self._labels = labels[self.rows]
        self._class_count = labels.max() + 1
        # Cut from the folds of all the rows, which are also LassoSelector's.
        self._folds = {}
        for number, (_, test) in enumerate(inner_folds(labels, groups, seed)):
            held = np.isin(self.rows, test)
            if held.any() and 1 < len(np.unique(self._labels[~held])) == self._class_count:
                self._folds[number] = np.flatnonzero(~held), np.flatnonzero(held)
        self._held = np.array([k for _, held in self._folds.values() for k in held], int)
        self._groups = np.unique(groups[self.rows][self._held], return_inverse=True)[1]

    def run(
        self,
        features: Array,
        penalties: Sequence[float] = (DEFAULT_PENALTY,),
        kernel_factor: float = 1,
        columns_by_fold: Sequence[Array] | None = None,
        linear: bool = False,
    ) -> list[Trial]:
        """One trial for each penalty."""
        if not self._folds:
            return [Trial(np.zeros(0), 1.0) for _ in penalties]
        features = features[self.rows]
        kernel = None
        scores: list[list[Array]] = [[] for _ in penalties]
        for number, (train, held) in self._folds.items():
            if kernel is None or columns_by_fold:
                part = features[:, columns_by_fold[number]] if columns_by_fold else features
                part = part if part.size else np.zeros((len(part), 1))
                gamma = kernel_factor * default_gamma(part)
                kernel = gamma * linear_kernel(part) if linear else rbf_kernel(part, gamma=gamma)
            within, across = kernel[np.ix_(train, train)], kernel[np.ix_(held, train)]
            for found, penalty in zip(scores, penalties, strict=True):
                fitted = machine(penalty, kernel="precomputed", class_weight=self._weighting)
                found.append(class_scores(fitted.fit(within, self._labels[train]), across))
        return [self._calibrate(np.vstack(found)) for found in scores]

    def linear_loss(self, features: Array) -> float:
        return float(self.run(features, linear=True)[0].losses.sum())

    def clearly_best(self, trials: Sequence[Trial]) -> int:
        """The position of the best trial, or 0 unless that one clearly beats the first."""
        best = int(np.argmin([trial.losses.sum() for trial in trials]))
        gains = np.bincount(self._groups, trials[0].losses - trials[best].losses)
        if len(gains) < 2 or gains.mean() <= CLEAR_GAIN * gains.std(ddof=1) / len(gains) ** 0.5:
            return 0
        return best

    def _calibrate(self, scores: Array) -> Trial:
        truth = self._labels[self._held]
        weights = compute_sample_weight(self._weighting, truth)

        def losses(log_temperature: float) -> Array:
            logs = log_softmax(scores / np.exp(log_temperature), axis=1)
            return np.asarray(-weights * logs[np.arange(len(truth)), truth])

        best = minimize_scalar(lambda t: losses(t).sum(), bounds=(-2, 4), options={"xatol": 0.01})
        return Trial(losses(best.x), float(np.exp(best.x)))


def default_gamma(features: Array) -> float:
    return float(1 / (features.shape[1] * features.var() or 1))


def machine(penalty: float, **options: Any) -> SVC:
    return SVC(C=penalty, decision_function_shape="ovo", **options)


def class_scores(fitted: SVC, rows: Array) -> Array:
    """For each class, its margin in the contest with another class where it does worst."""
    margins = fitted.decision_function(rows)
    # scikit-learn turns a lone margin to favour the second class.
    return Contests().apply(-margins[:, np.newaxis] if margins.ndim == 1 else margins)
