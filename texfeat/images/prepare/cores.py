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
        inside[box][beyond_core(numbers[box] == number, area)] = False
    return inside


def beyond_core(region: Array, area: int) -> tuple[Array, ...]:
    """The indices of all but the `area` pixels or voxels nearest its deepest point."""
    from scipy import ndimage

    padded = np.pad(np.atleast_1d(region.squeeze()), 1)
    depths = ndimage.distance_transform_cdt(padded)[padded]
    points = np.argwhere(region)
    deepest = points[depths == depths.max()]
    centre = deepest[((deepest - points.mean(0)) ** 2).sum(1).argmin()]
    outer = np.argsort(((points - centre) ** 2).sum(1), kind="stable")[area:]
    return tuple(points[outer].T)
