"""The classifiers that follow a recipe's steps, by name."""

from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from ...array_type import Array
from ...errors import import_extra
from ...families.network.names import is_network
from ...families.sets.rich import block_of
from ..estimators.ensembles import bagging, random_subspace, rotation_forest
from ..estimators.ridge import KernelRidgeClassifier
from ..estimators.svm import TunedSVC
from ..steps import Neighbours, Step
from .recipe import Recipe

RIDGE = "ridge"
NEIGHBOURS = 5


def ridge(
    recipe: Recipe, blocks: Array, is_private: bool, is_of_pixels: bool = False
) -> KernelRidgeClassifier:
    estimator = KernelRidgeClassifier(
        balance=recipe.balance, blocks=list(map(block_of, blocks)), random_state=recipe.seed
    )
    if is_private:
        # A table has fewer columns than an image has features, and its classes overlap more.
        estimator.set_params(max_exact_rows=0, max_landmarks=512, gamma=0.5, penalty=0.1)
    elif is_of_pixels:
        # Each landmark costs time at every pixel of a scene, and more than these add no accuracy.
        estimator.set_params(max_exact_rows=0, max_landmarks=64, gamma=0.5, penalty=0.1)
    elif any(map(is_network, np.unique(blocks))):
        # A network's features vary in so many directions that a close fit follows their noise.
        estimator.set_params(penalty=0.3)
    return estimator


def boosted_trees(seed: int, **options: float) -> BaseEstimator:
    xgboost = import_extra("xgboost", "xgboost", "the xgboost classifier")
    return xgboost.XGBClassifier(random_state=seed, n_jobs=1, **options)


class NearestRows:
    """There is nothing to fit: the rows are the model."""

    def fit(self, features: Array, labels: Array) -> Step:
        count = min(NEIGHBOURS, len(labels))
        return Neighbours(features, labels.astype(np.int64), count, share_ties=True)


# Each takes the seed. What its `fit` returns must be something that `freeze` knows.
FUSIONS: dict[str, Callable[[int], BaseEstimator]] = {
    "fusion": bagging,
    "fusion-subspace": random_subspace,
    "fusion-rotation": rotation_forest,
}
CLASSIFIERS: dict[str, Callable[[int], BaseEstimator]] = {
    "svm": lambda seed: TunedSVC(random_state=seed),
    "rf": lambda seed: RandomForestClassifier(random_state=seed),
    "knn": lambda seed: NearestRows(),
    "nb": lambda seed: GaussianNB(),
    "dt": lambda seed: DecisionTreeClassifier(random_state=seed),
    "logistic": lambda seed: LogisticRegression(C=0.1, max_iter=5000),
    "xgboost": boosted_trees,
    **FUSIONS,
}
DEFAULT_CLASSIFIERS = (RIDGE, "svm", "rf", "knn", "nb", "dt", "logistic")
# On more columns than this, these two would take twice as long as all the others together.
TREES, MAX_COLUMNS_FOR_TREES = ("rf", "dt"), 500
