"""Folds of pixels. Neighbours are nearly copies, so a tested pixel must have none in training."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...array_type import Array
from ..data.dataset import Dataset
from ..data.groups.codes import codes_of
from ..data.splits import DEFAULT_FOLDS
from ..folds import Split, grouped_folds

# In a map that is labelled throughout, holding out a patch that winds through the whole image
# leaves nothing of its class to train on, and the score falls below chance.
LEAST_SHARE_LEFT, BLOCKS_EACH_WAY = 0.5, 3


class Spacing(NamedTuple):
    """Where one image's pixels are."""

    places: Array
    """Each one's row and column."""
    overlap: int
    """Up to this far apart, two pixels' features see some of the same pixels."""


def patch_groups(patches: Array, labels: Array, spacing: Spacing) -> tuple[Array, str]:
    """Each pixel's group, and the grouping in words."""
    places, count = spacing.places, len(np.unique(patches))
    by_patch = pd.DataFrame(places).groupby(patches)
    centres = by_patch.transform("mean").to_numpy()
    # Each dot of a dotted stroke is a patch. Spread over the folds, they would all be too near a
    # tested one to be trained on.
    groups = codes_of(labels, *(centres // spacing.overlap).T)
    words = f"{count:,} labelled patches, near ones together"

    block = (np.ptp(places, axis=0) + 1) / BLOCKS_EACH_WAY
    extents = (by_patch.transform("max") - by_patch.transform("min")).to_numpy()
    has_others = pd.Series(patches).groupby(labels).transform("nunique").to_numpy() > 1
    is_sprawling = (extents > block).any(1) & has_others
    if is_sprawling.any() and _share_left(labels, groups, spacing) < LEAST_SHARE_LEFT:
        anchors = np.where(is_sprawling[:, np.newaxis], places, centres)
        groups = codes_of(*((anchors - places.min(0)) // block).T)
        words = (
            f"blocks of the image, since its {count:,} labelled patches are too entwined to hold"
            f" out, with the {len(np.unique(patches[is_sprawling]))} widest cut"
        )
    gap = f"no class is trained on within {spacing.overlap} pixels of where it is tested"
    return groups, f"{words}; {gap}"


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


def _share_left(labels: Array, groups: Array, spacing: Spacing) -> float:
    """For the average tested pixel, the share of its class's training pixels that are kept."""
    shares, count = np.ones(len(labels)), labels.max() + 1
    for train, test in grouped_folds(labels, groups, DEFAULT_FOLDS, seed=0):
        near = np.bincount(labels[train], _are_near(train, test, labels, spacing), count)
        shares[test] -= (near / np.bincount(labels[train], minlength=count).clip(1))[labels[test]]
    return float(shares.mean())
