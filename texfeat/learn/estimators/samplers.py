"""Samplers: steps that change the training rows, and never the rows that are tested."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from imblearn.base import BaseSampler
from imblearn.over_sampling import SMOTE
from imblearn.utils import check_target_type
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from ...array_type import Array

SMOTE_NEIGHBOURS = 5


def smote(features: Array, labels: Array, seed: int) -> tuple[Array, Array]:
    """The rows, followed by synthetic ones that bring each class up to the largest.

    A small class uses fewer neighbours, and a class of one row is left as it is.
    """
    classes, sizes = np.unique(labels, return_counts=True)
    for label, size in zip(classes, sizes, strict=True):
        if 1 < size < sizes.max():
            features, labels = SMOTE(
                sampling_strategy={label: sizes.max()},
                k_neighbors=min(SMOTE_NEIGHBOURS, size - 1),
                random_state=seed,
            ).fit_resample(features, labels)
    return features, labels


class ModeOutlierSampler(BaseSampler):
    """Drop the rows that break a near-unanimous value of their class.

    For each class, the columns are taken in order, over the rows still kept. If the commonest
    value's share is at least `threshold` and below 1, the rows with any other value are dropped.
    It suits graded attributes, such as clinical scores. A missing value is never an outlier.

    Parameters
    ----------
    threshold : float
        Above 0.5 and at most 1, which drops nothing.
    columns : sequence of int, optional
        The columns to go through, by default all.

    Attributes
    ----------
    sample_indices_ : ndarray
        The rows that were kept.

    References
    ----------
    "Diagnosis of erythemato-squamous skin diseases with machine learning algorithms" (2022),
    doi:10.21203/rs.3.rs-1656894/v1.

    Examples
    --------
    >>> scores, classes = [[0], [0], [0], [0], [2], [1], [3]], [1, 1, 1, 1, 1, 2, 2]
    >>> ModeOutlierSampler(threshold=0.8).fit_resample(scores, classes)
    ([[0], [0], [0], [0], [1], [3]], [1, 1, 1, 1, 2, 2])
    """

    _sampling_type = "bypass"
    _parameter_constraints: ClassVar[dict[str, object]] = {}

    def __init__(self, *, threshold: float = 0.8, columns: Sequence[int] | None = None) -> None:
        super().__init__()
        self.threshold = threshold
        self.columns = columns

    def _check_X_y(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, bool]:
        """imbalanced-learn's own hook, replaced to let missing values through."""
        y, was_one_hot = check_target_type(y, indicate_one_vs_all=True)
        features, labels = validate_data(self, X, y, ensure_all_finite="allow-nan")
        return features, labels, was_one_hot

    def _fit_resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        if not 0.5 < self.threshold <= 1:
            raise ValueError(f"the outlier threshold must be over 0.5, up to 1: {self.threshold}")
        kept = []
        for label in np.unique(y):
            rows = np.flatnonzero(y == label)
            for column in range(X.shape[1]) if self.columns is None else self.columns:
                cells = X[rows, column]
                values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
                if len(values) > 1 and counts.max() / counts.sum() >= self.threshold:
                    rows = rows[np.isnan(cells) | (cells == values[counts.argmax()])]
            kept.append(rows)
        self.sample_indices_ = np.sort(np.concatenate(kept))
        return X[self.sample_indices_], y[self.sample_indices_]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = False
        tags.sampler_tags.sample_indices = True
        return tags
