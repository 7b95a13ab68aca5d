"""Scores of held-out predictions, with intervals from resampling whole groups."""

import re
import warnings

import numpy as np

from ...array_type import Array
from ...files.cells import plain

METRICS = ("accuracy", "sensitivity", "specificity", "precision", "f1", "mcc", "auc")
RESAMPLES = 1000
RESAMPLES_AT_ONCE = 50
NEGATIVE_NAME = re.compile(
    r"(others?|normal|healthy|neg|negative|controls?|benign|no|non|not|false|0|ok|good)(\b|_).*"
)


def positive_class(classes: list[str], labels: Array, choice: object) -> int | None:
    """The class that sensitivity is about. None averages over all, each against the rest."""
    spellings = [plain(name) for name in classes]
    if choice in classes:
        return classes.index(str(choice))
    if choice is not None:
        if plain(choice) not in spellings:
            raise ValueError(f"there is no class {choice!r}: choose from {', '.join(classes)}")
        return spellings.index(plain(choice))
    if len(classes) > 2:
        return None
    negative = [bool(NEGATIVE_NAME.fullmatch(name)) for name in spellings]
    if sum(negative) == 1:
        return negative.index(False)
    return int(2 * labels.sum() <= len(labels))  # The rarer.


def confusion(labels: Array, probabilities: Array) -> Array:
    """Counts by true class, then by predicted class."""
    count = probabilities.shape[1]
    cells = labels * count + probabilities.argmax(1)
    return np.bincount(cells, minlength=count**2).reshape(count, count)


def scores(labels: Array, probabilities: Array, positive: int | None) -> dict[str, float]:
    values = _weighted_scores(labels, probabilities, positive, np.ones((1, len(labels))))
    return dict(zip(METRICS, values[0].tolist(), strict=True))


def intervals(
    labels: Array, probabilities: Array, positive: int | None, groups: Array, seed: int
) -> dict[str, list[float]]:
    """95% intervals. A group's rows rise and fall together, so groups are drawn whole."""
    rng, count = np.random.default_rng(seed), groups.max() + 1
    samples = []
    for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
        draws = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES_AT_ONCE)
        samples.append(_weighted_scores(labels, probabilities, positive, draws[:, groups]))
    with warnings.catch_warnings():  # A test set of one class has no AUC.
        warnings.filterwarnings("ignore", "All-NaN")
        bounds = np.nanpercentile(np.vstack(samples), [2.5, 97.5], axis=0)
    return dict(zip(METRICS, bounds.T.tolist(), strict=True))


def _weighted_scores(
    labels: Array, probabilities: Array, positive: int | None, weights: Array
) -> Array:
    """The metrics for each row of weights, as one array pass in place of a call per resample."""
    classes = np.eye(probabilities.shape[1])
    predicted = probabilities.argmax(1)
    actual, called = weights @ classes[labels], weights @ classes[predicted]
    right = (weights * (labels == predicted)) @ classes[labels]
    total = actual.sum(1)
    others = total[:, np.newaxis] - actual
    chosen = np.unique(labels).tolist() if positive is None else [positive]
    with np.errstate(invalid="ignore", divide="ignore"):
        per_class = [
            right / actual,
            1 - (called - right) / others,
            np.nan_to_num(right / called),
            2 * right / (actual + called),
        ]
        spread = (total**2 - (actual**2).sum(1)) * (total**2 - (called**2).sum(1))
        mcc = np.nan_to_num((right.sum(1) * total - (actual * called).sum(1)) / np.sqrt(spread))
        auc = np.mean([_auc(labels == k, probabilities[:, k], weights) for k in chosen], axis=0)
    means = [each[:, chosen].mean(1) for each in per_class]
    return np.column_stack([right.sum(1) / total, *means, mcc, auc])


def _auc(is_positive: Array, score: Array, weights: Array) -> Array:
    order = np.argsort(score)
    ties = np.flatnonzero(np.diff(score[order], prepend=-np.inf))
    positives = np.add.reduceat((weights * is_positive)[:, order], ties, axis=1)
    negatives = np.add.reduceat((weights * ~is_positive)[:, order], ties, axis=1)
    beaten = negatives.cumsum(1) - negatives / 2
    return np.asarray((positives * beaten).sum(1) / (positives.sum(1) * negatives.sum(1)))
