"""The classifiers that follow a recipe's steps, by name."""

from collections.abc import Callable
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from ..errors import import_extra
from .ensembles import bagging, random_subspace, rotation_forest
from .svm import TunedSVC


def boosted_trees(seed: int, **options: Any) -> Any:
    xgboost = import_extra("xgboost", "xgboost", "the xgboost classifier")
    return xgboost.XGBClassifier(random_state=seed, n_jobs=1, **options)


# Each takes the seed and the number of training rows.
FUSIONS: dict[str, Callable[[int, int], Any]] = {
    "fusion": lambda seed, rows: bagging(seed),
    "fusion-subspace": lambda seed, rows: random_subspace(seed),
    "fusion-rotation": lambda seed, rows: rotation_forest(seed),
}
CLASSIFIERS: dict[str, Callable[[int, int], Any]] = {
    "svm": lambda seed, rows: TunedSVC(random_state=seed),
    "rf": lambda seed, rows: RandomForestClassifier(random_state=seed),
    "knn": lambda seed, rows: KNeighborsClassifier(min(5, rows), algorithm="brute"),
    "nb": lambda seed, rows: GaussianNB(),
    "dt": lambda seed, rows: DecisionTreeClassifier(random_state=seed),
    "logistic": lambda seed, rows: LogisticRegression(C=0.1, max_iter=5000),
    "xgboost": lambda seed, rows: boosted_trees(seed),
    **FUSIONS,
}
DEFAULT_CLASSIFIERS = ("svm", "rf", "knn", "nb", "dt", "logistic")
