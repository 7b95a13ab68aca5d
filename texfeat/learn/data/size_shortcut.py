"""Whether the size of the source images is enough to tell the classes apart."""

import numpy as np
from sklearn.metrics import recall_score
from sklearn.tree import DecisionTreeClassifier

from ..folds import Split
from .dataset import Dataset

# Size counts as a shortcut if alone it gets this much of the way from chance to perfect.
SHORTCUT_SHARE = 0.3


def size_shortcut(data: Dataset, splits: list[Split]) -> list[str]:
    """A note if the size of the source images is enough to tell the classes apart."""
    if data.sizes is None or not np.ptp(data.sizes, axis=0).any():
        return []
    sizes = np.column_stack([data.sizes, data.sizes[:, 0] / data.sizes[:, 1]])
    tree = DecisionTreeClassifier(min_samples_leaf=3, class_weight="balanced", random_state=0)
    truth = np.concatenate([data.labels[test] for _, test in splits])
    called = [tree.fit(sizes[fit], data.labels[fit]).predict(sizes[test]) for fit, test in splits]
    present = np.unique(truth)
    score = recall_score(truth, np.concatenate(called), labels=present, average="macro")
    chance = 1 / max(2, len(present))
    if score < chance + SHORTCUT_SHARE * (1 - chance):
        return []
    return [
        f"the size of the source images alone predicts the class (balanced accuracy {score:.2f},"
        f" chance {chance:.2f}), so scores may reflect where the images came from"
    ]
