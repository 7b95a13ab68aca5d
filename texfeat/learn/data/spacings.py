"""The spacings that a model was trained on, since texture depends on the size of a voxel."""

import numpy as np

from ...array_type import Array
from ...images.volumes.geometry import describe_spacing
from ...tables.rows import Row

# In stored settings: the least and the greatest spacing along each axis, or nothing.
SPACINGS = "spacings"
TOLERANCE = 1.1


def spacing_bounds(rows: list[Row]) -> list[list[float]]:
    found = _spacings(rows)
    return [found.min(0).tolist(), found.max(0).tolist()] if found.size else []


def spacing_notes(bounds: list[list[float]] | None, rows: list[Row]) -> list[str]:
    found = _spacings(rows)
    if not bounds or found.shape[1:] != (len(bounds[0]),):
        return []
    least, most = bounds
    is_other = ((found * TOLERANCE < least) | (found / TOLERANCE > most)).any(1)
    if not is_other.any():
        return []
    trained = " to ".join(dict.fromkeys(describe_spacing(tuple(each), 3) for each in bounds))
    return [
        f"{is_other.sum():,} of {len(rows):,} rows have a spacing unlike the model's {trained} mm,"
        f" such as {describe_spacing(tuple(found[is_other][0]), 3)}, so its scores do not hold for"
        " them: train with --resample (resample=)"
    ]


def _spacings(rows: list[Row]) -> Array:
    return np.array([row["spacing"].split("x") for row in rows if row.get("spacing")], float)
