"""A model of images stacked with one of a manifest's columns (Ogoigbe et al. 2025)."""

from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from ..array_type import Array
from ..folds import inner_folds
from .classifiers import boosted_trees
from .recipe import COLUMNS, Prepared, Recipe, Training

IMAGE_CLASSIFIER = "svm"
# Keeps one wrong certainty from outweighing all the other rows.
SUREST = 1e-3


class Stack:
    """A logistic regression on the log odds of the two models, fitted to held-out predictions."""

    def __init__(self, recipe: Recipe, training: Training) -> None:
        self.is_column = training.blocks == COLUMNS
        self.models = self._fit_sides(recipe, training)
        splits = inner_folds(training.labels, training.groups, recipe.seed)
        held = [k for _, test in splits for k in test]
        if len(np.unique(training.labels[held])) <= training.labels.max():
            raise ValueError("stacking needs at least two groups of rows in each class")
        odds = [
            self._odds(self._fit_sides(recipe, training.of_rows(train)), training.features[test])
            for train, test in splits
        ]
        weighting = "balanced" if recipe.balance else None
        self.combiner = LogisticRegression(class_weight=weighting, max_iter=5000)
        self.combiner.fit(np.vstack(odds), training.labels[held])

    def predict_proba(self, features: Array) -> Array:
        return np.asarray(self.combiner.predict_proba(self._odds(self.models, features)))

    def _fit_sides(self, recipe: Recipe, training: Training) -> list[Any]:
        sides = ~self.is_column, self.is_column
        return [fit_side(recipe, training.of_columns(side)) for side in sides]

    def _odds(self, models: list[Any], features: Array) -> Array:
        odds = [
            logit(model.predict_proba(features[:, side]).clip(SUREST, 1 - SUREST))
            for model, side in zip(models, (~self.is_column, self.is_column), strict=True)
        ]
        # Of two classes, one's odds are the other's upside down.
        return np.hstack([each[:, int(each.shape[1] == 2) :] for each in odds], dtype=np.float64)


def fit_side(recipe: Recipe, training: Training) -> Any:
    """The model of the images, or else of the columns."""
    if COLUMNS not in training.blocks:
        return Prepared(recipe, training).fit(IMAGE_CLASSIFIER)
    # Shallow trees, because a study with images seldom has more than a few hundred rows.
    trees = boosted_trees(recipe.seed, max_depth=3, learning_rate=0.1)
    return trees.fit(training.features, training.labels)
