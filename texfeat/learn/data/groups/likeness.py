"""Whether the rows that share a key really are alike, judged by their nearest neighbours."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.neighbors import NearestNeighbors

from ....array_type import Array
from ...steps.base import row_parts

# These bound the work: so many rows are judged, each by so many neighbours from all the rows and
# from ever thinner samples of them, which reach beyond a group of any size.
ROWS_JUDGED = 1000
NEIGHBOURS = 100
THINNING = 16
# In standard deviations. A wild value must not decide a distance alone.
FARTHEST = 3


class Likeness(NamedTuple):
    excess: float
    """The share of rows whose nearest neighbour has their key, from 0 at chance to 1."""
    coverage: float
    """The share of rows that share their key with another, and so were judged."""
    p_value: float
    """The probability of so many if the key were shuffled within each class."""


def standardised(features: Array) -> Array:
    sample = pd.DataFrame(features[:: len(features) // (10 * ROWS_JUDGED) + 1])
    low, centre, high = sample.quantile([0.16, 0.5, 0.84]).to_numpy()
    with np.errstate(all="ignore"):
        # Half the range of the middle rows, unless they are all equal.
        spread = np.where(high > low, (high - low) / 2, sample.std().to_numpy())
        points = np.empty(features.shape, np.float32)
        for part in row_parts(*features.shape):
            scaled = (features[part] - centre) / spread
            points[part] = np.nan_to_num(scaled).clip(-FARTHEST, FARTHEST)
    return points


def _nearest_in(pool: Array, points: Array, unused: Array, rows: Array) -> tuple[Array, Array]:
    """For each of `rows`, the distances and numbers of its neighbours. No large pool is copied."""
    distances, near = np.zeros((len(rows), 0)), np.zeros((len(rows), 0), int)
    judged = points[rows] * ~unused
    for part in (pool[each] for each in row_parts(len(pool), points.shape[1])):
        search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(part)), algorithm="brute")
        more, places = search.fit(points[part] * ~unused).kneighbors(judged)
        distances, near = np.hstack([distances, more]), np.hstack([near, part[places]])
        best = np.argsort(distances, kind="stable")[:, :NEIGHBOURS]
        distances, near = (np.take_along_axis(each, best, 1) for each in (distances, near))
    return distances, near


class Neighbours:
    """The rows nearest to each of a sample of rows. Every method passes over `barred` groups."""

    def __init__(self, points: Array, labels: Array, unused: Array) -> None:
        """`unused` is True for the columns that count in no distance."""
        self._labels, self._rng = labels, np.random.default_rng(0)
        # In random order, so that ties say nothing of a sorted table.
        pool = self._rng.permutation(len(points))
        self._rows = pool[:ROWS_JUDGED]
        found = []
        while True:
            found.append(_nearest_in(pool, points, unused, self._rows))
            if len(pool) <= NEIGHBOURS:
                break
            pool = pool[-max(NEIGHBOURS, len(pool) // THINNING) :]
        distances, rows = (np.hstack(each) for each in zip(*found, strict=True))
        self._near = np.take_along_axis(rows, np.argsort(distances, kind="stable"), 1)

    def likeness(self, key: Array, barred: Array, units: Array, strata: Array) -> Likeness:
        """Rows of one of `units` are near copies, and count as one observation.

        Chance is judged within the neighbour's class or other stratum, whose rows are alike anyway.
        """
        rows, nearest = self._rows, self._nearest(barred)
        has_mates = self._count(key) > self._count(key, barred)
        judged = has_mates & (nearest >= 0)
        hits = key[nearest] == key[rows]
        if not hits[judged].any():
            return Likeness(0, 0, 1)
        beside = strata, nearest
        mates = self._count(key, beside=beside) - self._count(key, barred, beside=beside)
        others = self._count(beside=beside) - self._count(barred, beside=beside)
        chance, share = (mates[judged] / others[judged]).mean(), hits[judged].mean()
        # Two rows that are each other's nearest are one observation too.
        ends = np.sort([units[rows[judged]], units[nearest[judged]]], axis=0)
        trials = min(len(np.unique(units[rows[judged]])), np.unique(ends, axis=1).shape[1])
        p_value = binom.sf(round(share * trials) - 1, trials, chance)
        return Likeness((share - chance) / max(1 - chance, 1e-9), judged.mean(), float(p_value))

    def fall(self, key: Array, barred: Array) -> tuple[float, float]:
        """What barring the key costs in accuracy, beyond a shuffled key, and its standard error."""
        order = np.argsort(self._labels, kind="stable")
        shuffled = np.empty_like(key)
        shuffled[order] = key[np.lexsort((self._rng.random(len(key)), self._labels))]
        right = [
            self._labels[self._nearest(barred, each)] == self._labels[self._rows]
            for each in (shuffled, key)
        ]
        lost = right[0].astype(int) - right[1]
        by_group = np.bincount(key[self._rows], lost - lost.mean())
        return float(lost.mean()), float(np.linalg.norm(by_group) / len(lost))

    def order_of(self, values: Array, key: Array) -> float:
        """How well a row's value follows that of its nearest neighbour with another, in a class."""
        centred = pd.Series(values) - pd.Series(values).groupby(self._labels).transform("mean")
        pair = np.nan_to_num(centred.to_numpy()[[self._rows, self._nearest(key)]])
        return float(pair[0] @ pair[1] / (np.linalg.norm(pair, axis=1).prod() or 1))

    def _nearest(self, *barred: Array) -> Array:
        """Each judged row's nearest neighbour outside its groups, or -1."""
        is_open = np.all([each[self._near] != each[self._rows, np.newaxis] for each in barred], 0)
        first = np.take_along_axis(self._near, is_open.argmax(1, keepdims=True), 1)[:, 0]
        return np.where(is_open.any(1), first, -1)

    def _count(self, *keys: Array, beside: tuple[Array, Array] | None = None) -> Array:
        """For each judged row, the rows that share its keys, and are in a given row's stratum."""
        codes = np.zeros(len(self._labels), np.int64)
        for key in keys:
            codes = codes * (key.max() + 1) + key
        wanted = codes[self._rows]
        if beside is not None:
            strata, others = beside
            count = strata.max() + 1
            codes, wanted = codes * count + strata, wanted * count + strata[others]
        codes.sort()
        return np.searchsorted(codes, wanted, "right") - np.searchsorted(codes, wanted)
