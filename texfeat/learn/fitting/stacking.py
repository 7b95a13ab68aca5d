"""A model of images stacked with one of a manifest's columns (Ogoigbe et al. 2025)."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from ..data.blocks import COLUMNS
from ..folds import inner_folds
from ..steps import Chain, Step
from ..steps.freezing import freeze, joined_log_odds
from .classifiers import CLASSIFIERS, boosted_trees
from .preparing import Prepared, Training
from .recipe import Recipe

IMAGE_CLASSIFIER = "svm"


def fit_stack(recipe: Recipe, training: Training) -> Step:
    """A logistic regression on the log odds of the two models, fitted to held-out predictions."""
    splits = inner_folds(training.labels, training.groups, recipe.seed)
    held = [k for _, test in splits for k in test]
    if len(np.unique(training.labels[held])) <= training.labels.max():
        raise ValueError("stacking needs at least two groups of rows in each class")
    odds = [
        _fit_both_sides(recipe, training.of_rows(train)).apply(training.features[test])
        for train, test in splits
    ]
    weighting = "balanced" if recipe.balance else None
    combiner = LogisticRegression(class_weight=weighting, max_iter=5000)
    combiner.fit(np.vstack(odds), training.labels[held])
    return Chain([_fit_both_sides(recipe, training), freeze(combiner)])


def _fit_both_sides(recipe: Recipe, training: Training) -> Step:
    sides = training.blocks != COLUMNS, training.blocks == COLUMNS
    return joined_log_odds([(fit_side(recipe, training.of_columns(side)), side) for side in sides])


def fit_side(recipe: Recipe, training: Training) -> Step:
    """The model of the images, or else of the columns."""
    if COLUMNS not in training.blocks:
        return Prepared(recipe, training).fit(CLASSIFIERS[IMAGE_CLASSIFIER](recipe.seed))
    # Shallow trees, because a study with images seldom has more than a few hundred rows.
    trees = boosted_trees(recipe.seed, max_depth=3, learning_rate=0.1)
    return freeze(trees.fit(training.features, training.labels))
