"""Stratified folds that never part a group."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from ..array_type import Array

Split = tuple[Array, Array]  # Training rows, then test rows.

INNER_FOLDS = 5
MIN_GROUPS_PER_CLASS = 3


def groups_per_class(labels: Array, groups: Array) -> Array:
    return np.array([len(np.unique(groups[labels == each])) for each in np.unique(labels)])


def grouped_folds(labels: Array, groups: Array, count: int, seed: int | None) -> list[Split]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        if len(np.unique(groups)) == len(groups):  # The same job, and much faster.
            splits = StratifiedKFold(count, shuffle=True, random_state=seed).split(labels, labels)
        else:
            splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
            splits = splitter.split(labels, labels, groups)
        return [(train, test) for train, test in splits if len(test)]


def inner_folds(
    labels: Array, groups: Array | None, seed: int | None, count: int = INNER_FOLDS
) -> list[Split]:
    """Folds for a choice within training data, each training on every class. There may be none."""
    groups = np.arange(len(labels)) if groups is None else np.asarray(groups)
    sizes = groups_per_class(labels, groups)
    count = min(count, sizes.max())
    splits = grouped_folds(labels, groups, count, seed) if count > 1 else []
    return [split for split in splits if len(np.unique(labels[split[0]])) == len(sizes)]
