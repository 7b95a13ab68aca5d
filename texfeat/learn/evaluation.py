"""`evaluate`: from a source to scores on rows that training never saw."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from ..errors import several, whole_number
from ..folds import MIN_GROUPS_PER_CLASS, Split, grouped_folds, groups_per_class
from ..heads import DEFAULT_EPOCHS
from .classifiers import DEFAULT_CLASSIFIERS
from .cross_validation import cross_validate, list_entries
from .dataset import Dataset
from .metrics import intervals, positive_class, scores
from .recipe import Recipe
from .results import Evaluation, Result
from .study import Study
from .systems import checked_classifiers
from .voting import DEFAULT_VOTERS

DEFAULT_FOLDS = 10
MAX_FOLDS = 1000
# Size counts as a shortcut if alone it gets this much of the way from chance to perfect.
SHORTCUT_SHARE = 0.3


def evaluate(
    source: Any,
    target: Any = None,
    *,
    groups: Any = None,
    classifiers: str | Sequence[str] = DEFAULT_CLASSIFIERS,
    folds: int | None = None,
    positive: str | None = None,
    by_family: bool = False,
    balance: bool = True,
    select: bool | Literal["auto"] = "auto",
    outliers: float | None = None,
    fine_tune: bool = False,
    epochs: int = DEFAULT_EPOCHS,
    voters: int = DEFAULT_VOTERS,
    seed: int = 0,
    n_jobs: int | None = -1,
    progress: bool = False,
    **extraction: Any,
) -> Evaluation:
    """Measure how well classifiers do on groups of rows that they have not seen.

    Parameters
    ----------
    source : path, images, FeatureTable, data frame or 2-D array
        A folder of class folders, a manifest, a saved feature table, or any plain table.
    target : str, int or sequence, optional
        The column of classes (a name, a number from 1, or ``"last"``), or a label for each row. By
        default a column named like ``label``, or else the class folders.
    groups : str or sequence, optional
        What must not be parted: a column, a regular expression on the file name, or a value for
        each row. By default a patient-like column, or else a file-name prefix. ``"none"`` looks
        for neither. Identical images, and the rows of one image, always share a fold.
    classifiers : sequence of str
        From ``svm``, ``rf``, ``knn``, ``nb``, ``dt``, ``logistic`` and ``xgboost``; ``fusion``,
        ``fusion-subspace`` and ``fusion-rotation``, which fuse families of features; ``network``,
        ``vote`` and ``vote-max``, which fine-tune the networks among the features; and
        ``stacking``, which adds a manifest's other columns.
    folds : int, optional
        By default 10, or the number of groups in the smallest class if that is less.
    positive : str, optional
        The class that sensitivity, precision, F1 and AUC are about.
    by_family : bool
        Also evaluate each feature family, and each network, by itself.
    balance : bool
        Bring the classes of the training rows to one size with SMOTE.
    select : bool or "auto"
        Select features by LASSO. ``"auto"`` does so where inner folds show that it clearly helps.
    outliers : float, optional
        The threshold of a `ModeOutlierSampler` for the training rows.
    fine_tune : bool
        Fine-tune the networks on the training rows before any classifier takes their features.
    epochs : int
        The most passes over the images in fine-tuning.
    voters : int
        How many of the best networks vote.
    seed, n_jobs, progress
        Results depend on the seed. They depend on `n_jobs` only through a network's rounding.
    **extraction
        Options of `texfeat.extract`, for images. Those of mixed sizes are scaled to one unless
        ``size="keep"``.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(40, 3)) + np.repeat([[0], [9]], 20, axis=0)
    >>> evaluation = evaluate(rows, ["low"] * 20 + ["high"] * 20, classifiers="nb", n_jobs=1)
    >>> evaluation.results[0]["accuracy"]
    1.0
    """
    recipe = Recipe(balance, select, outliers, seed, fine_tune, epochs, voters)
    names = checked_classifiers(several("classifiers", classifiers), recipe)
    if folds is not None:
        folds = whole_number("folds", folds, 2, MAX_FOLDS)
    study = Study(source, target, groups, names, recipe, extraction, n_jobs, progress)
    data = study.data
    if len(data.classes) < 2:
        raise ValueError(
            f"there is only one class, {data.classes[0]!r}: evaluate needs two, or a test set that"
            " has others"
        )
    chosen = positive_class(data.classes, data.labels, positive)
    splits = _outer_folds(data, folds, recipe.seed)
    entries = list_entries(data.blocks, names, by_family)
    held_out, selections, choices = cross_validate(study, recipe, entries, splits, n_jobs, progress)

    fold_of_row = np.zeros(len(data.labels), int)
    for number, (_, test) in enumerate(splits):
        fold_of_row[test] = number
    results = [
        Result(
            name,
            title,
            scores(data.labels, shares, chosen),
            intervals(data.labels, shares, chosen, data.groups, recipe.seed),
            [float((shares[test].argmax(1) == data.labels[test]).mean()) for _, test in splits],
            shares,
        )
        for (name, title), shares in held_out.items()
    ]
    notes = data.notes + size_shortcut(data, splits)
    if data.conflicts:
        many = "image occurs" if len(data.conflicts) == 1 else "images occur"
        notes.append(f"{len(data.conflicts):,} {many} under more than one label")
    return Evaluation(results, data, recipe, fold_of_row, chosen, selections, choices, notes)


def size_shortcut(data: Dataset, splits: list[Split]) -> list[str]:
    """A note if the size of the source images is enough to tell the classes apart."""
    if data.sizes is None or not np.ptp(data.sizes, axis=0).any():
        return []
    sizes = np.column_stack([data.sizes, data.sizes[:, 0] / data.sizes[:, 1]])
    tree = DecisionTreeClassifier(min_samples_leaf=3, class_weight="balanced", random_state=0)
    score = balanced_accuracy_score(
        data.labels, cross_val_predict(tree, sizes, data.labels, cv=splits)
    )
    chance = 1 / len(data.classes)
    if score < chance + SHORTCUT_SHARE * (1 - chance):
        return []
    return [
        f"the size of the source images alone predicts the class (balanced accuracy {score:.2f},"
        f" chance {chance:.2f}), so scores may reflect where the images came from"
    ]


def _outer_folds(data: Dataset, folds: int | None, seed: int) -> list[Split]:
    sizes = groups_per_class(data.labels, data.groups)
    if sizes.min() < (folds or MIN_GROUPS_PER_CLASS):
        raise ValueError(
            f"too few groups: the class {data.classes[sizes.argmin()]!r} has {sizes.min()}"
            f" and needs {folds or MIN_GROUPS_PER_CLASS}, so add data or"
            f" {'use fewer folds' if sizes.min() > 1 else 'check the target'}"
            f" (groups: {data.grouping})"
        )
    splits = grouped_folds(data.labels, data.groups, folds or min(DEFAULT_FOLDS, sizes.min()), seed)
    if any(len(np.unique(data.labels[train])) < len(sizes) for train, _ in splits):
        raise ValueError("too few groups: one fold holds all of a class, so add data or folds")
    return splits
