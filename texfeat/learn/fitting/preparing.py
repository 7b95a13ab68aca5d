"""The fitted steps, in order: outliers, imputation, scaling, selection, SMOTE, a classifier."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from ...array_type import Array
from ..estimators.fusion import EntropySelector, HaarFusion
from ..estimators.samplers import ModeOutlierSampler, smote
from ..estimators.selection import LassoSelector
from ..networks.embeddings import fit_scaler
from ..networks.heads import Head
from ..steps import Chain, Fill, Scale, Step
from ..steps.freezing import freeze
from .classifiers import CLASSIFIERS
from .recipe import Recipe

# Divided by this, a feature that training never had stays as silent as it was then.
SILENCING_SPREAD = 1e300


class Training(NamedTuple):
    """All that a classifier is fitted to."""

    features: Array
    labels: Array
    groups: Array
    blocks: Array
    """For each column, the texture family or the network that it came from."""
    heads: Mapping[str, Head] = {}
    """By block, if the networks were fine-tuned on these rows."""

    def of_rows(self, rows: Array) -> "Training":
        return self._replace(
            features=self.features[rows], labels=self.labels[rows], groups=self.groups[rows]
        )

    def of_columns(self, columns: Array) -> "Training":
        blocks = self.blocks[columns]
        heads = {block: head for block, head in self.heads.items() if block in blocks}
        return self._replace(features=self.features[:, columns], blocks=blocks, heads=heads)


class Prepared:
    """A recipe's steps, fitted to some training rows once and shared by all the classifiers."""

    def __init__(self, recipe: Recipe, training: Training, fused: bool = False) -> None:
        seed = self._seed = recipe.seed
        features, labels, groups, blocks, _ = training
        if recipe.outliers is not None:
            sampler = ModeOutlierSampler(threshold=recipe.outliers)
            features, labels = sampler.fit_resample(features, labels)
            groups = groups[sampler.sample_indices_]

        self.steps: list[tuple[str, Step]] = []
        is_empty = np.asarray(np.isnan(features).all(0))
        features = self._use("impute", Fill(_medians(features)), features)
        scaler = fit_scaler(features, blocks)
        spreads = np.where(is_empty, SILENCING_SPREAD, scaler.scale_)
        features = self._use("scale", Scale(scaler.mean_, spreads), features)

        self.fused_blocks: list[str] = []
        self.selector: LassoSelector | None = None
        if fused:
            fusion = HaarFusion(blocks.tolist(), random_state=seed).fit(features, labels, groups)
            self.fused_blocks = list(map(str, fusion.chosen_))
            features = self._use("fuse", fusion, features)
            entropy = EntropySelector(random_state=seed).fit(features, labels, groups)
            features = self._use("entropy", entropy, features)
        if recipe.select:
            self.selector = LassoSelector(random_state=seed).fit(features, labels, groups)
            features = self._use("select", self.selector, features)

        # SMOTE comes last, since its rows have no group and so cannot take part in any folds.
        real = len(labels)
        self._features, self._labels = (
            smote(features, labels, seed) if recipe.balance else (features, labels)
        )
        self._groups = np.pad(groups, (0, len(self._labels) - real))
        self._synthetic = np.arange(len(self._labels)) >= real

    def fit(self, classifier: str) -> Chain:
        """The fitted steps that apply to new rows, ending in the classifier."""
        estimator = CLASSIFIERS[classifier](self._seed)
        if not np.ptp(self._features, axis=0).any():
            estimator = DummyClassifier()
        extra = {"groups": self._groups, "synthetic": self._synthetic}
        extra = extra if has_fit_parameter(estimator, "groups") else {}
        fitted = estimator.fit(self._features, self._labels, **extra)
        return Chain([*(step for _, step in self.steps), freeze(fitted)])

    def _use(self, name: str, fitted: object, features: Array) -> Array:
        step = freeze(fitted)
        self.steps.append((name, step))
        return step.apply(features)


def _medians(features: Array) -> Array:
    """The mean of each column's middle two or three values, which is no one row's own value."""
    medians = np.zeros(features.shape[1])
    for k, column in enumerate(features.T):
        values = np.sort(column[~np.isnan(column)])
        if len(values):
            trimmed = max(len(values) // 2 - 1, 0)
            medians[k] = values[trimmed : len(values) - trimmed].mean()
    return medians
