"""Finding near points in about linear time."""

from collections.abc import Iterator

import numpy as np

from ....array_type import Array


def leaves(points: Array, rows: Array, most: int, rng: np.random.Generator) -> Iterator[Array]:
    """Halve the rows along the line between two of them, which seldom parts two that are close."""
    if len(rows) <= most:
        yield rows
        return
    first, second = points[rng.choice(rows, 2, replace=False)]
    order = np.argsort(points[rows] @ (first - second))
    for half in np.array_split(rows[order], 2):
        yield from leaves(points, half, most, rng)
