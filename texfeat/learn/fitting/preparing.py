"""The fitted steps, in order: outliers, imputation, scaling, selection, SMOTE, a classifier."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from ...array_type import Array
from ..estimators.fusion import EntropySelector, HaarFusion
from ..estimators.selection import LassoSelector
from ..networks.embeddings import fit_scaler
from ..networks.heads import Head
from ..steps import Chain, Fill, Scale, Step
from ..steps.freezing import freeze
from ..steps.maps import SILENCING_SPREAD
from .classifiers import ridge
from .recipe import Recipe


class Training(NamedTuple):
    """All that a classifier is fitted to."""

    features: Array
    labels: Array
    groups: Array
    blocks: Array
    """For each column, the texture family or the network that it came from."""
    heads: Mapping[str, Head] = {}
    """By block, if the networks were fine-tuned on these rows."""
    is_private: bool = False
    """Whether the rows are a plain table's, which are often people's records."""
    needs_calibration: bool = True
    """Not so where only the predicted classes will be used."""
    is_of_pixels: bool = False

    def of_rows(self, rows: Array) -> "Training":
        return self._replace(
            features=self.features[rows], labels=self.labels[rows], groups=self.groups[rows]
        )

    def of_columns(self, columns: Array) -> "Training":
        """`columns` is a mask."""
        if columns.all():
            return self
        blocks = self.blocks[columns]
        heads = {block: head for block, head in self.heads.items() if block in blocks}
        return self._replace(features=self.features[:, columns], blocks=blocks, heads=heads)


class Prepared:
    """A recipe's steps, fitted to some training rows once and shared by all the classifiers."""

    def __init__(self, recipe: Recipe, training: Training, fused: bool = False) -> None:
        self._recipe, self._fused = recipe, fused
        if recipe.outliers is not None:
            from ..estimators.samplers import ModeOutlierSampler

            sampler = ModeOutlierSampler(threshold=recipe.outliers)
            sampler.fit_resample(training.features, training.labels)
            training = training.of_rows(sampler.sample_indices_)
        self._training = training
        self._steps: list[Step] = []
        self.fused_blocks: list[str] = []
        self.selector: LassoSelector | None = None
        self._scaled: Array | None = None
        self._balanced: tuple[Array, Array] | None = None

    def fit_ridge(self) -> Chain:
        """It fills, scales and balances for itself, and so needs no copy of a large table."""
        features, labels, groups, blocks, _, is_private, needs_calibration, is_of_pixels = (
            self._training
        )
        steps = []
        if self._recipe.select:
            features, steps = self._scaled_features(), self._steps
            blocks = blocks[self.selector.support_] if self.selector else blocks
        estimator = ridge(self._recipe, blocks, is_private, is_of_pixels)
        estimator.set_params(temperature=None if needs_calibration else 1)
        return Chain([*steps, freeze(estimator.fit(features, labels, groups))])

    def fit(self, estimator: BaseEstimator, as_step: Callable[[object], Step] = freeze) -> Chain:
        """The fitted steps that apply to new rows, ending in the classifier."""
        (features, labels), groups = self._balanced_rows(), self._training.groups
        if not np.ptp(features, axis=0).any():
            estimator = DummyClassifier()
        known = {
            "groups": np.pad(groups, (0, len(labels) - len(groups)), constant_values=-1),
            "synthetic": np.arange(len(labels)) >= len(groups),
        }
        taken = {name: each for name, each in known.items() if has_fit_parameter(estimator, name)}
        return Chain([*self._steps, as_step(estimator.fit(features, labels, **taken))])

    def _scaled_features(self) -> Array:
        if self._scaled is not None:
            return self._scaled
        features, labels, groups, blocks, *_ = self._training
        seed, is_empty = self._recipe.seed, np.asarray(np.isnan(features).all(0))
        features = np.asarray(features, np.float64)
        features = self._use(Fill(_medians(features)), features)
        scaler = fit_scaler(features, blocks)
        spreads = np.where(is_empty, SILENCING_SPREAD, scaler.scale_)
        features = self._use(Scale(scaler.mean_, spreads), features)
        if self._fused:
            fusion = HaarFusion(blocks.tolist(), random_state=seed).fit(features, labels, groups)
            self.fused_blocks = list(map(str, fusion.chosen_))
            features = self._use(fusion, features)
            entropy = EntropySelector(random_state=seed).fit(features, labels, groups)
            features = self._use(entropy, features)
        if self._recipe.select:
            self.selector = LassoSelector(random_state=seed).fit(features, labels, groups)
            features = self._use(self.selector, features)
        self._scaled = features
        return features

    def _balanced_rows(self) -> tuple[Array, Array]:
        """SMOTE comes last, since its rows have no group and so cannot take part in any folds."""
        from ..estimators.samplers import smote  # imbalanced-learn is slow to import.

        if self._balanced is None:
            rows, recipe = (self._scaled_features(), self._training.labels), self._recipe
            self._balanced = smote(*rows, recipe.seed) if recipe.balance else rows
        return self._balanced

    def _use(self, fitted: object, features: Array) -> Array:
        self._steps.append(freeze(fitted))
        return self._steps[-1].apply(features)


def _medians(features: Array) -> Array:
    """The mean of each column's middle two or three values, which is no one row's own value."""
    ordered, counts = np.sort(features, axis=0), (~np.isnan(features)).sum(0)
    trimmed = np.maximum(counts // 2 - 1, 0)
    places = np.arange(len(features))[:, np.newaxis]
    is_middle = (trimmed <= places) & (places < counts - trimmed)
    return np.asarray(ordered.sum(0, where=is_middle) / np.maximum(counts - 2 * trimmed, 1))
