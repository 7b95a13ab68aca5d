"""Folds of pixels. Neighbours are nearly copies, so a tested pixel must have none in training."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...array_type import Array
from ..data.dataset import Dataset
from ..data.splits import DEFAULT_FOLDS
from ..folds import Split, grouped_folds


class Spacing(NamedTuple):
    """Where one image's pixels are."""

    places: Array
    """Each one's row and column."""
    overlap: int
    """Up to this far apart, two pixels' features see some of the same pixels."""


def patch_groups(patches: Array, labels: Array, spacing: Spacing) -> Array:
    """Patches of a class whose centres lie in one square go together.

    Each dot of a dotted stroke is a patch. Spread over the folds, they would all be too near a
    tested one to be trained on.
    """
    centres = pd.DataFrame(spacing.places).groupby(patches).transform("mean").to_numpy()
    squares = np.column_stack([labels, centres // spacing.overlap])
    return np.asarray(np.unique(squares, axis=0, return_inverse=True)[1]).ravel()


def pixel_folds(
    data: Dataset, is_scored: Array, spacing: Spacing | None, folds: int | None, seed: int
) -> list[Split]:
    """A fold tests only the classes that it can train on, and so never one of a single group."""
    splits = []
    for train, test in grouped_folds(data.labels, data.groups, folds or DEFAULT_FOLDS, seed):
        test = test[is_scored[test]]
        if spacing:
            train = train[~_are_near(train, test, data.labels, spacing)]
        trained = np.unique(data.labels[train])
        test = test[np.isin(data.labels[test], trained)]
        if len(trained) > 1 and len(test):
            splits.append((train, test))
    if not splits:
        remedy = (
            f"label each class in at least two patches, over {spacing.overlap} pixels apart (less"
            " with smaller windows)"
            if spacing
            else "label each class in at least two unrelated images"
        )
        raise ValueError(f"no class can be both trained on and tested: {remedy}")
    return splits


def _are_near(train: Array, test: Array, labels: Array, spacing: Spacing) -> Array:
    """To a tested pixel of their own class. One of another class can give no answer away."""
    points = np.column_stack([spacing.places, labels * 2 * spacing.overlap])
    distances, _ = KDTree(points[test]).query(
        points[train], p=np.inf, distance_upper_bound=spacing.overlap + 1
    )
    return np.asarray(distances <= spacing.overlap)
