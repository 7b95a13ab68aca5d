"""Whether the size of the source images is enough to tell the classes apart, and the remedy."""

import math
from typing import NamedTuple

import numpy as np
from sklearn.metrics import recall_score
from sklearn.tree import DecisionTreeClassifier

from ..folds import Split, inner_folds
from .dataset import Dataset
from .image_sizes import USUAL_SIDE, are_alike

# Size counts as a shortcut if alone it gets this much of the way from chance to perfect.
SHORTCUT_SHARE = 0.3
# A window loses pixels, so it also needs a score that luck would give in under 1% of studies.
STANDARD_ERRORS = 2.33


class Shortcut(NamedTuple):
    score: float
    """The balanced accuracy of a tree that sees only each image's height and width."""
    chance: float


def size_shortcut(data: Dataset, splits: list[Split]) -> list[str]:
    """A note, if there is such a shortcut."""
    if not (found := _shortcut(data, splits)):
        return []
    return [
        "the size of the source images alone predicts the class (balanced accuracy"
        f" {found.score:.2f}, chance {found.chance:.2f}), so scores may reflect where the images"
        " came from"
    ]


def window_for(data: Dataset, seed: int) -> tuple[int, int] | None:
    """The largest shape that fits in every training image, if their own shapes tell the class.

    It is only for whole images that would otherwise be measured at the sizes that they have.
    """
    usual_side = data.settings and not data.settings["masks"] and data.settings[USUAL_SIDE]
    if not usual_side or data.sizes is None:
        return None
    is_usual = np.array([are_alike(min(shape), usual_side) for shape in data.sizes.tolist()])
    rows = np.flatnonzero(is_usual & ~data.is_test)
    if not np.any(data.sizes[rows] != data.sizes[rows[:1]]):
        return None
    training = data.of_rows(rows)
    if len(np.unique(training.labels)) < 2:
        return None
    if not (found := _shortcut(training, inner_folds(training.labels, training.groups, seed))):
        return None
    groups = [len(np.unique(training.groups[training.labels == k])) for k in {*training.labels}]
    variance = sum(found.chance * (1 - found.chance) / count for count in groups) / len(groups) ** 2
    if found.score < found.chance + STANDARD_ERRORS * math.sqrt(variance):
        return None
    height, width = data.sizes[rows].min(0).tolist()
    return height, width


def _shortcut(data: Dataset, splits: list[Split]) -> Shortcut | None:
    if data.sizes is None or not splits or not np.ptp(data.sizes, axis=0).any():
        return None
    sizes = np.column_stack([data.sizes, data.sizes[:, 0] / data.sizes[:, 1]])
    tree = DecisionTreeClassifier(min_samples_leaf=3, class_weight="balanced", random_state=0)
    truth = np.concatenate([data.labels[test] for _, test in splits])
    called = [tree.fit(sizes[fit], data.labels[fit]).predict(sizes[test]) for fit, test in splits]
    present = np.unique(truth)
    score = recall_score(truth, np.concatenate(called), labels=present, average="macro")
    chance = 1 / max(2, len(present))
    return Shortcut(score, chance) if score >= chance + SHORTCUT_SHARE * (1 - chance) else None
