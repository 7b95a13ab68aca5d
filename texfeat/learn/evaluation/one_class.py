"""Scoring a training set of one class, by whether novelty tells the test set's others from it."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from ..data.dataset import Dataset
from ..fitting.novelty import fit_novelty
from ..fitting.recipe import Recipe
from ..folds import Split
from .evaluation import Evaluation
from .metrics import intervals, scores
from .results import ALL_FEATURES, NOVELTY, Result


def evaluate_novelty(data: Dataset, split: Split, recipe: Recipe, notes: list[str]) -> Evaluation:
    """The other classes count as one. A row is given to it if its novelty is over 1."""
    train, test = split
    usual, tested = data.classes[0], data.of_rows(test)
    is_other = tested.labels > 0
    if is_other.all() or not is_other.any():
        raise ValueError(
            f"the training set has only one class, {usual!r}, so the test set needs both that"
            " class and others"
        )
    of_images = data.settings is not None
    summary = fit_novelty(data.features[train], data.groups[train], recipe.seed, of_images)
    novelty = np.nan_to_num(summary.score(tested.features), nan=1)
    shares = np.column_stack([np.ones(len(test)), novelty]) / (1 + novelty[:, np.newaxis])

    by_class = []
    for label in np.unique(tested.labels[is_other]):
        pair = np.isin(tested.labels, [0, label])
        by_class.append(f"{data.classes[label]} {roc_auc_score(is_other[pair], novelty[pair]):.3f}")
    labels = is_other.astype(int)
    found = scores(labels, shares, 1)
    bounds = intervals(labels, shares, 1, tested.groups, recipe.seed)
    result = Result(NOVELTY, ALL_FEATURES, found, bounds, [found["accuracy"]], shares)
    rows = [
        row | {"class": data.classes[label], "novelty_score": value}
        for row, label, value in zip(tested.rows, tested.labels, novelty.tolist(), strict=True)
    ]
    tested = replace(tested, labels=labels, classes=[usual, f"not {usual}"], rows=rows)
    return Evaluation(
        results=[result],
        dataset=tested,
        recipe=recipe,
        folds=np.zeros(len(test), int),
        positive=1,
        selections=[],
        choices={},
        notes=notes,
        more_facts={
            "One class": f"training saw only {usual}, so a row with a novelty over 1 is called"
            " another",
            "AUC by class": ", ".join(by_class),
        },
    )
