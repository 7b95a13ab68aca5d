"""A set of decision trees."""

from dataclasses import dataclass

import numpy as np

from ...array_type import Array
from .base import Step, in_parts
from .checks import check_indices, check_reals, require

ARRAYS_PER_WALK = 8


@dataclass(frozen=True, eq=False)
class Trees(Step):
    """The sum of the leaves that a row reaches. The nodes of all the trees are numbered together.

    A row goes to a node's first child if its feature, rounded to float32 as it was in training, is
    at most the threshold. Children come after their parent, and a leaf is its own child.
    """

    roots: Array
    first_results: Array
    """For each tree, the result to which the first of a leaf's values is added."""
    columns: Array
    thresholds: Array
    children: Array
    """Nodes × 3: where to go with a low value, a high one, and a missing one."""
    values: Array

    def apply(self, rows: Array) -> Array:
        return in_parts(self._sums, rows, ARRAYS_PER_WALK * len(self.roots) + rows.shape[1])

    def check(self, width: int) -> int:
        check_reals("leaves", self.values, None, None)
        count = len(self.values)
        check_indices("roots", self.roots, None, below=count)
        check_indices("trees' results", self.first_results, len(self.roots), below=len(self.roots))
        check_indices("trees' columns", self.columns, count, below=width)
        check_reals("thresholds", self.thresholds, count)
        check_indices("trees' nodes", self.children, count, 3, below=count)
        ahead = self.children - np.arange(count)[:, np.newaxis]
        require(((ahead > 0).all(1) | (ahead == 0).all(1)).all(), "a tree has a cycle")
        return self._result_count

    @property
    def _result_count(self) -> int:
        return int(self.first_results.max() + self.values.shape[1])

    def _sums(self, rows: Array) -> Array:
        leaves = self._leaves(rows.astype(np.float32))
        sums = np.zeros((len(rows), self._result_count))
        for first, reached in zip(self.first_results, leaves, strict=True):
            sums[:, first : first + self.values.shape[1]] += self.values[reached]
        return sums

    def _leaves(self, rows: Array) -> Array:
        """Trees × rows. All the walks advance together, and each drops out at its leaf."""
        cells, children = rows.ravel(), self.children.ravel()
        leaves = np.repeat(self.roots, len(rows))
        walks, nodes = np.arange(len(leaves)), leaves.copy()
        row_starts = np.tile(np.arange(len(rows)) * rows.shape[1], len(self.roots))
        while len(walks):
            found = cells[row_starts + self.columns[nodes]]
            ways = np.where(np.isnan(found), 2, found > self.thresholds[nodes])
            leaves[walks] = nodes = children[3 * nodes + ways]
            going = children[3 * nodes] != nodes
            walks, nodes, row_starts = walks[going], nodes[going], row_starts[going]
        return leaves.reshape(len(self.roots), len(rows))
