"""A decoded volume, in the form that every reader gives."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ... import _core
from ...array_type import Array
from ...errors import ImageError
from ..arrays import kernel_pixels
from ..budget import BYTES_PER_VALUE, claim
from ..picture import MAX_SAMPLES, Picture, describe_shape
from .geometry import Geometry, Turn

Box: TypeAlias = tuple[slice, ...]

# A pass over a whole volume takes it in parts that stay in the cache.
PART_VOXELS = 1 << 17


class Volume(NamedTuple):
    voxels: Array
    """(z, y, x), with any channels last, as they are stored."""
    geometry: Geometry
    valid: Array | None = None
    """False where a voxel holds no data."""
    scale: tuple[float, float] | None = None
    """A slope and an intercept, which are applied only to the parts that are needed."""
    is_rgb: bool = False
    has_two_orders: bool = False
    """Whether its files' names or numbers run against their positions."""
    digest: str | None = None
    corner: tuple[int, ...] = (0, 0, 0)
    """Where the voxels start on the grid, if only a part of it was kept."""

    @property
    def channel_count(self) -> int:
        return 1 if self.voxels.ndim == 3 else int(self.voxels.shape[3])

    def values(self, box: Box) -> Array:
        stored = kernel_pixels(self.voxels[self._held(box)], has_range=True)
        if self.scale is None:
            return stored
        return np.asarray(stored.astype(np.float64) * self.scale[0] + self.scale[1])

    def has_data(self, box: Box) -> Array | None:
        """None if every voxel has."""
        box = self._held(box)
        valid = None if self.valid is None else self.valid[box]
        if self.voxels.dtype.kind == "f":
            finite = np.isfinite(self.voxels[box])
            valid = finite if valid is None else finite & valid
        return None if valid is None or valid.all() else valid

    def parts(self) -> Iterator[Box]:
        depth, rows, cols = self.geometry.shape
        slices, lines = max(1, PART_VOXELS // (rows * cols)), max(1, PART_VOXELS // cols)
        for z in range(0, depth, slices):
            for y in range(0, rows, lines):
                yield slice(z, z + slices), slice(y, y + lines), slice(0, cols)

    def turned(self, turn: Turn) -> "Volume":
        return self._replace(
            voxels=turn.of_array(self.voxels),
            geometry=turn.of_geometry(self.geometry),
            valid=None if self.valid is None else turn.of_array(self.valid),
        )

    def cut_to(self, box: Box) -> "Volume":
        """A copy of that part. It still answers for boxes of the whole grid that lie within it."""
        held = self._held(box)
        return self._replace(
            voxels=self.voxels[held].copy(),
            valid=None if self.valid is None else self.valid[held].copy(),
            corner=tuple(each.start for each in box),
        )

    def _held(self, box: Box) -> Box:
        sides = zip(box, self.corner, strict=True)
        return tuple(slice(each.start - first, each.stop - first) for each, first in sides)


def check_volume_size(shape: Sequence[int], itemsize: int) -> None:
    """Refuse what is empty or past the limit, and wait for room. `shape` ends in (z, y, x)."""
    if min(shape) < 1:
        raise ImageError(f"the volume is empty: its shape is {tuple(shape)}")
    if math.prod(shape[-3:]) > _core.MAX_PIXELS or math.prod(shape) > MAX_SAMPLES:
        raise ImageError(
            f"the volume is {describe_shape(tuple(shape))}, past the limit of {_core.MAX_PIXELS:,}"
            f" voxels ({MAX_SAMPLES:,} in a file of several volumes): crop it, or split it"
        )
    # The slices of a series are held twice as they are stacked, and a large region needs as much.
    claim(2 * math.prod(shape) * itemsize // BYTES_PER_VALUE)


def stacked(slices: Sequence[Picture], geometry: Geometry | None = None) -> Volume:
    shapes = list(dict.fromkeys(each.pixels.shape for each in slices))
    if len(shapes) > 1:
        listed = " and ".join(map(describe_shape, shapes[:2]))
        raise ImageError(f"its pages differ in shape ({listed}), so they are no volume")
    voxels, valid = np.stack([each.pixels for each in slices]), None
    if any(each.valid is not None for each in slices):
        valid = np.ones(voxels.shape, bool)
        for own, each in zip(valid, slices, strict=True):
            if each.valid is not None:
                np.atleast_3d(own)[...] = np.atleast_3d(each.valid)
    return Volume(voxels, geometry or Geometry(voxels.shape[:3]), valid, is_rgb=slices[0].is_rgb)


def box_of(inside: Array) -> Box | None:
    """The bounding box of what is not zero."""
    depths = np.flatnonzero(inside.any(axis=(1, 2)))
    if not depths.size:
        return None
    shadow: Array = np.any(inside[depths[0] : depths[-1] + 1], axis=0)
    ranges = depths, np.flatnonzero(shadow.any(axis=1)), np.flatnonzero(shadow.any(axis=0))
    return tuple(slice(int(each[0]), int(each[-1]) + 1) for each in ranges)
