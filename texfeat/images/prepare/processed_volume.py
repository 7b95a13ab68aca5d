"""From a volume and a region to the voxels that are measured: resample, normalise, re-segment."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...array_type import Array
from ...errors import ImageError
from ..volumes.geometry import as_spacing, turn_towards
from ..volumes.labels import Patch
from ..volumes.volume import Box, Volume
from .processing import Processing
from .resampling import needed_for, new_grid, resample_mask, resample_voxels


class Region(NamedTuple):
    """All are cut to the bounding box of the outline, and empty if that is."""

    voxels: Array
    inside: Array
    """The voxels whose values count: IBSI's intensity mask."""
    outline: Array
    """IBSI's morphological mask."""
    corner: tuple[int, ...]
    """Where the box starts on the grid that is measured."""


class ProcessedVolume:
    """A volume of one channel in the standard frame. It is processed a region at a time."""

    def __init__(self, stored: Volume, processing: Processing) -> None:
        self._processing = processing
        self._volume = stored.turned(turn_towards(stored.geometry.affine))
        self.shape = self._volume.geometry.shape
        old = self._volume.geometry.spacing
        if old is None and processing.spacing:
            old = as_spacing(each or 1 for each in processing.for_each_axis(processing.spacing))
        self.spacing = old
        """That of the voxels that are measured, if it is known."""
        self._grid = None
        if processing.resample:
            if old is None:
                raise ImageError(
                    "it has no spacing to resample from: give one (--spacing, spacing=)"
                )
            wanted = processing.for_each_axis(processing.resample)
            self.spacing = as_spacing(to or was for was, to in zip(old, wanted, strict=True))
            grid = new_grid(self.shape, old, self.spacing or old)
            self._grid = grid if any(axis.step != 1 for axis in grid) else None
        self._is_cubic = processing.interpolation == "cubic"
        # Only these two depend on the whole image.
        self._moments = _moments_of(stored) if processing.normalize else None
        self._rounds = bool(self._grid) and not processing.normalize and _is_whole(stored)

    def keep_only(self, box: Box) -> None:
        """All regions will lie in this box. Unless it is most of the volume, the rest is let go."""
        if self._grid:
            box = needed_for(box, self.shape, self._is_cubic)
        if 2 * math.prod(each.stop - each.start for each in box) < math.prod(self.shape):
            self._volume = self._volume.cut_to(box)

    @property
    def measured_shape(self) -> tuple[int, ...]:
        return tuple(axis.samples for axis in self._grid) if self._grid else self.shape

    def region(self, mask: Patch, threads: int) -> Region:
        processing = self._processing
        if self._grid:
            mask = resample_mask(mask, self._grid, threads)
        outline = np.ascontiguousarray(mask.values)
        if not outline.size:
            return Region(np.zeros(outline.shape), outline, outline, mask.corner)
        if self._grid:
            voxels, has_data = resample_voxels(
                self._volume,
                self._grid,
                mask.box,
                is_cubic=self._is_cubic,
                rounds=self._rounds,
                threads=threads,
            )
        else:
            voxels, has_data = self._volume.values(mask.box), self._volume.has_data(mask.box)
        if self._moments and processing.normalize:
            mean, deviation = self._moments
            voxels = np.subtract(voxels, mean, dtype=np.float64) / deviation * processing.normalize
        inside = outline if has_data is None else outline & has_data
        inside = self._resegmented(voxels, inside)
        return Region(np.ascontiguousarray(voxels), inside, outline, mask.corner)

    def _resegmented(self, voxels: Array, inside: Array) -> Array:
        def within(low: float | None, high: float | None) -> Array:
            # As NumPy's own numbers, the ends are not rounded to the voxels' precision.
            kept = inside if low is None else inside & (voxels >= np.float64(low))
            return kept if high is None else kept & (voxels <= np.float64(high))

        if self._processing.include:
            inside = within(*self._processing.include)
        if self._processing.include_sigma and inside.any():
            values = voxels[inside].astype(np.float64)
            mean, reach = values.mean(), self._processing.include_sigma * values.std()
            if values.min() < values.max():  # The mean of equal values can round away from them.
                inside = within(mean - reach, mean + reach)
        return inside


def _is_whole(stored: Volume) -> bool:
    """Whether all the image's values are whole numbers, which resampling then keeps so."""
    if stored.voxels.dtype.kind != "f" and not any(each % 1 for each in stored.scale or ()):
        return True
    return all(np.array_equal(part, np.rint(part)) for part in _values_of(stored))


def _moments_of(stored: Volume) -> tuple[float, float]:
    """The mean of the whole image, and its standard deviation over n - 1."""
    count, mean, squares = 0, 0.0, 0.0
    for part in _values_of(stored):
        values = part.astype(np.float64).ravel()
        first = float(values[0])
        values -= first
        own = float(values.mean())
        values -= own
        shift, share = first + own - mean, len(values) / (count + len(values))
        squares += float(np.square(values, out=values).sum()) + shift**2 * count * share
        mean += shift * share
        count += len(values)
    if not squares:
        raise ImageError("all its values are equal, so it cannot be normalised")
    return mean, math.sqrt(squares / (count - 1))


def _values_of(stored: Volume) -> Iterator[Array]:
    """All that hold data, in parts, and in the order of their memory."""
    for part in stored.parts():
        values, has_data = stored.values(part), stored.has_data(part)
        if has_data is None or has_data.any():
            yield values if has_data is None else values[has_data]
