"""The classifiers, by name."""

from collections.abc import Callable
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from ..errors import import_extra, one_of
from .svm import TunedSVC


def _xgboost(seed: int, rows: int) -> Any:
    xgboost = import_extra("xgboost", "xgboost", "the xgboost classifier")
    return xgboost.XGBClassifier(random_state=seed, n_jobs=1)


# Each takes the seed and the number of training rows.
CLASSIFIERS: dict[str, Callable[[int, int], Any]] = {
    "svm": lambda seed, rows: TunedSVC(random_state=seed),
    "rf": lambda seed, rows: RandomForestClassifier(random_state=seed),
    "knn": lambda seed, rows: KNeighborsClassifier(min(5, rows), algorithm="brute"),
    "nb": lambda seed, rows: GaussianNB(),
    "dt": lambda seed, rows: DecisionTreeClassifier(random_state=seed),
    "logistic": lambda seed, rows: LogisticRegression(C=0.1, max_iter=5000),
    "xgboost": _xgboost,
}
DEFAULT_CLASSIFIERS = ("svm", "rf", "knn", "nb", "dt", "logistic")


def checked_classifier(name: Any) -> str:
    key = one_of("classifier", name, CLASSIFIERS)
    CLASSIFIERS[key](0, 1)  # A missing extra shows now, and not after the extraction.
    return key
