"""The fitted steps, in order: outliers, imputation, scaling, LASSO, SMOTE, a classifier."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

from ..errors import flag, whole_number
from ..images.picture import Array
from .classifiers import CLASSIFIERS
from .power import GridPowerTransformer
from .samplers import ModeOutlierSampler, smote
from .selection import LassoSelector
from .trials import Trials


@dataclass(frozen=True)
class Recipe:
    """How a classifier's training rows are prepared. See `evaluate` for the fields."""

    balance: bool = True
    select: bool | Literal["auto"] = "auto"
    outliers: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        store = object.__setattr__
        store(self, "balance", flag("balance", self.balance))
        store(self, "select", "auto" if self.select == "auto" else flag("select", self.select))
        store(self, "seed", whole_number("seed", self.seed, 0, 2**32 - 1))
        if self.outliers is not None and not 0.5 < self.outliers <= 1:
            raise ValueError(f"outliers must be over 0.5 and at most 1, not {self.outliers}")


class Prepared:
    """A recipe's steps, fitted to some training rows once and shared by all the classifiers."""

    def __init__(self, recipe: Recipe, features: Array, labels: Array, groups: Array) -> None:
        self._seed = seed = recipe.seed
        if recipe.outliers is not None:
            sampler = ModeOutlierSampler(threshold=recipe.outliers)
            features, labels = sampler.fit_resample(features, labels)
            groups = groups[sampler.sample_indices_]

        self.steps: list[tuple[str, Any]] = []
        imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(features)
        features = self._use("impute", imputer, features)
        features = self._use("scale", StandardScaler().fit(features), features)

        # Many texture features span orders of magnitude, which a power transform can even out.
        trials = Trials(labels, groups, recipe.balance, seed)
        power = GridPowerTransformer().fit(features[trials.rows])
        results = trials.run(features) + trials.run(power.transform(features))
        if best := trials.clearly_best(results):
            features = self._use("power", power, features)

        self.selector = None
        if recipe.select:
            self.selector = LassoSelector(random_state=seed).fit(features, labels, groups)
            kept = self.selector.fold_supports_
            if recipe.select != "auto" or trials.clearly_best(
                [results[best], *trials.run(features, columns_by_fold=kept)]
            ):
                features = self._use("select", self.selector, features)

        # SMOTE comes last, since its rows have no group and so cannot take part in any folds.
        real = len(labels)
        self._features, self._labels = (
            smote(features, labels, seed) if recipe.balance else (features, labels)
        )
        self._groups = np.pad(groups, (0, len(self._labels) - real))
        self._synthetic = np.arange(len(self._labels)) >= real

    def fit(self, classifier: str) -> Pipeline:
        """The fitted steps that apply to new rows, ending in the classifier."""
        estimator = CLASSIFIERS[classifier](self._seed, len(self._labels))
        if not np.ptp(self._features, axis=0).any():
            estimator = DummyClassifier()
        extra = {"groups": self._groups, "synthetic": self._synthetic}
        extra = extra if has_fit_parameter(estimator, "groups") else {}
        estimator.fit(self._features, self._labels, **extra)
        return Pipeline([*self.steps, ("classify", estimator)])

    def _use(self, name: str, step: Any, features: Array) -> Array:
        self.steps.append((name, step))
        return np.asarray(step.transform(features))
