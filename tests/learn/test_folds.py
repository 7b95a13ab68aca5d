"""Grouped folds, against scikit-learn's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold

from texfeat.learn.folds import grouped_folds

from .studies import RNG


def study(seed, classes, is_pure):
    """Groups of 1 to 8 rows, in classes of unequal sizes."""
    rng = RNG(seed)
    groups = rng.permutation(np.repeat(np.arange(80), rng.integers(1, 9, 80)))
    weights = np.arange(1, classes + 1)
    labels = rng.choice(classes, len(groups), p=weights / weights.sum())
    return labels[groups] if is_pure else labels, groups


@given(st.integers(0, 999), st.integers(2, 5), st.integers(2, 10), st.booleans())
def test_each_row_is_tested_once_and_no_group_is_parted(seed, classes, count, is_pure):
    labels, groups = study(seed, classes, is_pure)
    splits = grouped_folds(labels, groups.astype(str), count, seed)
    assert len(splits) == count
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(labels)))
    for train, test in splits:
        assert len(train) + len(test) == len(labels)
        assert set(groups[train]).isdisjoint(groups[test])
    for label in np.unique(labels) if is_pure else ():
        holding = sum(label in labels[test] for _, test in splits)
        assert holding == min(count, len(set(groups[labels == label])))


def test_the_classes_are_spread_as_evenly_as_by_scikit_learn():
    def unevenness(labels, splits):
        counts = np.array([np.bincount(labels[test], minlength=4) for _, test in splits])
        return (counts / counts.sum(0)).std(0).mean()

    for is_pure in (False, True):
        ours, theirs = [], []
        for seed in range(10):
            labels, groups = study(seed, 4, is_pure)
            ours.append(unevenness(labels, grouped_folds(labels, groups, 5, seed)))
            splitter = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
            theirs.append(unevenness(labels, splitter.split(labels, labels, groups)))
        assert np.mean(ours) < 1.1 * np.mean(theirs)


def test_classes_of_few_rows_do_not_pile_up_in_the_first_folds():
    labels = np.arange(30) // 3
    assert [len(test) for _, test in grouped_folds(labels, np.arange(30), 5, 0)] == [6] * 5


def test_the_seed_decides():
    labels, groups = study(0, 2, True)
    first, again, other = (grouped_folds(labels, groups, 5, s)[0][1].tolist() for s in (1, 1, 2))
    assert first == again != other
