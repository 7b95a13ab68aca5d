"""A key's codes: an integer for each row, equal for rows that go together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ....array_type import Array


def codes_of(*columns: Array | Sequence[object]) -> Array:
    """Number from 0 the sets of rows that agree in every column."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        cells = column if isinstance(column, np.ndarray) else np.fromiter(column, object)
        values = pd.factorize(cells, use_na_sentinel=False)[0]
        codes = pd.factorize(codes * len(column) + values)[0]
    return codes.astype(np.int32)


def is_within(fine: Array, coarse: Array) -> bool:
    """Whether rows that agree in `fine` always agree in `coarse`."""
    return bool(codes_of(fine, coarse).max() == codes_of(fine).max())


def connect(keys: Sequence[Array], count: int) -> Array:
    """Number the sets of rows that are linked through any key. A negative code links nothing."""
    starts, ends, offset = [np.arange(count)], [np.arange(count)], count
    for key in keys:
        rows = np.flatnonzero(key >= 0)
        starts.append(rows)
        ends.append(offset + key[rows].astype(np.int64))
        offset += int(key.max(initial=-1)) + 1
    return components(np.concatenate(starts), np.concatenate(ends), offset)[:count]


def components(starts: Array, ends: Array, count: int) -> Array:
    graph = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])
