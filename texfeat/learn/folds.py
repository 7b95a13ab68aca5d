"""Stratified folds that never part a group."""

import numpy as np

from ..array_type import Array

Split = tuple[Array, Array]  # Training rows, then test rows.

INNER_FOLDS = 5
MIN_GROUPS_PER_CLASS = 3
TIE_WEIGHT = 1e-3


def groups_per_class(labels: Array, groups: Array) -> Array:
    return np.array([len(np.unique(groups[labels == each])) for each in np.unique(labels)])


def grouped_folds(labels: Array, groups: Array, count: int, seed: int | None) -> list[Split]:
    """Each group in turn, from the largest, joins the fold that has least of its classes.

    That is the aim of scikit-learn's StratifiedGroupKFold, which takes 100 times as long.
    """
    labels, groups = (np.unique(each, return_inverse=True)[1] for each in (labels, groups))
    # A group's share of each class, and then of all the rows, which settles ties.
    shares = np.zeros((groups.max() + 1, labels.max() + 2))
    np.add.at(shares, (groups, labels), 1 / np.bincount(labels)[labels])
    shares[:, -1] = TIE_WEIGHT * np.bincount(groups) / len(groups)
    order = np.random.default_rng(seed).permutation(len(shares))
    order = order[np.argsort(-shares[order].max(1), kind="stable")]
    filled, fold_of_group = np.zeros((count, shares.shape[1])), np.zeros(len(shares), int)
    for group in order.tolist():
        fold = fold_of_group[group] = filled.dot(shares[group]).argmin()
        filled[fold] += shares[group]
    folds = fold_of_group[groups]
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def inner_folds(
    labels: Array, groups: Array | None, seed: int | None, count: int = INNER_FOLDS
) -> list[Split]:
    """Folds for a choice within training data, each training on every class. There may be none."""
    groups = np.arange(len(labels)) if groups is None else np.asarray(groups)
    sizes = groups_per_class(labels, groups)
    count = min(count, sizes.max())
    splits = grouped_folds(labels, groups, count, seed) if count > 1 else []
    return [split for split in splits if len(np.unique(labels[split[0]])) == len(sizes)]
