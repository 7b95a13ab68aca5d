"""The steps that compare a row with stored ones."""

import itertools
from dataclasses import dataclass

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ...array_type import Array
from .base import Step, in_parts
from .checks import check_count, check_indices, check_number, check_reals, require

# Squared distances that differ by less than this share of the rows' squared lengths are equal.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Kernel(Step):
    """Weighted sums of exp(−gamma × squared distance) to stored rows.

    The rows come in runs, which begin at `starts`. Each run gives one sum for each column of
    `weights`, so that a machine of many classes needs no weight for every row in every contest.
    """

    rows: Array
    gamma: float
    weights: Array
    starts: Array

    def apply(self, rows: Array) -> Array:
        runs = [slice(*ends) for ends in itertools.pairwise([*self.starts, len(self.rows)])]

        def sums(part: Array) -> Array:
            kernel = gaussian_kernel(part, self.rows, self.gamma)
            return np.hstack([kernel[:, run] @ self.weights[run] for run in runs])

        return in_parts(sums, rows, len(self.rows))

    def check(self, width: int) -> int:
        check_reals("support vectors", self.rows, None, width)
        check_number("gamma", self.gamma, above=0)
        check_reals("kernel weights", self.weights, len(self.rows), None)
        check_indices("runs of support vectors", self.starts, None, below=len(self.rows))
        require((np.diff(self.starts) > 0).all(), "its runs of support vectors are out of order")
        return int(len(self.starts) * self.weights.shape[1])

    @property
    def held_rows(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, eq=False)
class Landmarks(Kernel):
    """The same sums, over made-up rows."""

    @property
    def held_rows(self) -> int:
        return 0


@dataclass(frozen=True, eq=False)
class Neighbours(Step):
    """Each class's share of the `count` nearest stored rows."""

    rows: Array
    labels: Array
    count: int
    share_ties: bool
    """Whether rows that tie for the last places share them.

    Otherwise scikit-learn's search picks some, as it did for models of formats 1 and 2.
    """

    def apply(self, rows: Array) -> Array:
        if self.share_ties:
            return in_parts(self._shares, rows, len(self.rows))
        search = NearestNeighbors(n_neighbors=self.count, algorithm="brute").fit(self.rows)
        nearest = search.kneighbors(np.nan_to_num(rows), return_distance=False)
        return self._tally(np.indices(nearest.shape)[0], nearest, len(rows)) / self.count

    def check(self, width: int) -> int:
        check_reals("neighbours", self.rows, None, width)
        check_indices("neighbours' classes", self.labels, len(self.rows), below=len(self.rows))
        check_count("number of neighbours", self.count, len(self.rows))
        return self._class_count

    @property
    def held_rows(self) -> int:
        return len(self.rows)

    @property
    def _class_count(self) -> int:
        return int(self.labels.max()) + 1

    def _shares(self, rows: Array) -> Array:
        squares = _squared_distances(rows, self.rows)
        last = np.partition(squares, self.count - 1, axis=1)[:, self.count - 1]
        slack = ROUNDING * (last + (rows**2).sum(1))
        within = np.flatnonzero(squares <= (last + slack)[:, np.newaxis])
        asking, found = np.divmod(within, len(self.rows))
        is_tied = squares[asking, found] >= (last - slack)[asking]
        nearer = self._tally(asking[~is_tied], found[~is_tied], len(rows))
        tied = self._tally(asking[is_tied], found[is_tied], len(rows))
        places_left = self.count - nearer.sum(1, keepdims=True)
        return np.asarray((nearer + places_left * tied / tied.sum(1, keepdims=True)) / self.count)

    def _tally(self, asking: Array, found: Array, row_count: int) -> Array:
        """For each new row, how many of the stored rows found for it are of each class."""
        counts = np.zeros((row_count, self._class_count))
        np.add.at(counts, (asking, self.labels[found]), 1)
        return counts


def gaussian_kernel(rows: Array, others: Array, gamma: float) -> Array:
    squares = _squared_distances(rows, others)
    squares *= -gamma
    return np.asarray(np.exp(squares, out=squares))


def _squared_distances(rows: Array, others: Array) -> Array:
    squares = rows @ others.T
    squares *= -2
    squares += np.vecdot(others, others)
    squares += np.vecdot(rows, rows)[:, np.newaxis]
    return np.asarray(np.maximum(squares, 0, out=squares))
