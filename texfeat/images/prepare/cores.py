"""Cutting regions to one area and shape, so that their features say nothing of their size."""

import numpy as np

from ...array_type import Array
from ..picture import Picture


def cores_of(picture: Picture, mask: Array | None, labels: Array | None, area: int) -> Array:
    """A mask of the `area` pixels nearest the deepest point of the region, or of each object."""
    from scipy import ndimage

    inside = np.ones(picture.pixels.shape[:2], bool) if mask is None else mask != 0
    if picture.valid is not None:
        inside &= np.atleast_3d(picture.valid).any(2)
    if picture.pixels.dtype.kind == "f":
        inside &= np.isfinite(np.atleast_3d(picture.pixels)).any(2)
    numbers = inside.astype(np.int64)
    if labels is not None:  # Labels can be huge or negative, so they are numbered afresh.
        inside &= labels != 0
        numbers[~inside] = 0
        numbers[inside] = np.unique(labels[inside], return_inverse=True)[1] + 1
    for number, box in enumerate(ndimage.find_objects(numbers), 1):
        region = numbers[box] == number
        depths = ndimage.distance_transform_cdt(np.pad(region, 1))[1:-1, 1:-1][region]
        points = np.argwhere(region)
        deepest = points[depths == depths.max()]
        centre = deepest[((deepest - points.mean(0)) ** 2).sum(1).argmin()]
        outer = np.argsort(((points - centre) ** 2).sum(1), kind="stable")[area:]
        inside[box][tuple(points[outer].T)] = False
    return inside
