"""Voting among fine-tuned networks (Sitaula and Shahi 2022)."""

from collections.abc import Mapping

import numpy as np

from ..array_type import Array
from ..heads import Head

DEFAULT_VOTERS = 2


class Vote:
    """The networks with the lowest held-out loss, each reading its own block of the features."""

    def __init__(self, heads: Mapping[str, Head], blocks: Array, count: int, by_max: bool) -> None:
        self.chosen = sorted(heads, key=lambda block: heads[block].loss)[:count]
        self._voters = [(heads[block], blocks == block) for block in self.chosen]
        self._by_max = by_max

    def predict_proba(self, features: Array) -> Array:
        """`by_max` gives each class its highest probability, so the surest network decides."""
        votes = [head.predict_proba(features[:, columns]) for head, columns in self._voters]
        combined = np.max(votes, axis=0) if self._by_max else np.sum(votes, axis=0)
        return np.asarray(combined / combined.sum(1, keepdims=True))
