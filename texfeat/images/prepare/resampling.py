"""Resampling by IBSI's rules: the new grid has the centre of the whole image, and covers it.

Only the samples that a region needs are computed. Each axis is interpolated in turn, which gives
what `scipy.ndimage.map_coordinates` gives with mode="nearest".
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...array_type import Array
from ...errors import ImageError
from ..picture import describe_shape
from ..volumes.labels import Patch
from ..volumes.volume import PART_VOXELS, Box, Volume

MAX_RESAMPLED_VOXELS = 1_000_000_000
# Many samples of a mask lie exactly between inside and outside, and count as inside.
HALF = 0.5 - 1e-6
# A cubic spline forgets a voxel by a factor of 3.7 for each step, so nothing is left after these.
SPLINE_REACH = 26


class Axis(NamedTuple):
    """Sample k of the new grid lies at `first + k * step` on the old one, which has `size`."""

    size: int
    first: float
    step: float
    samples: int

    def within(self, old: slice) -> slice:
        """The samples that are at least as near to these voxels as to any others."""
        if self.step == 1:
            return old
        low, high = old.start - 0.5 - 1e-3, old.stop - 0.5 + 1e-3
        first = max(0, math.ceil((low - self.first) / self.step))
        return slice(
            first, max(first, min(self.samples, int((high - self.first) // self.step) + 1))
        )

    def taps(self, samples: slice, is_cubic: bool) -> "Taps":
        numbers = np.arange(samples.start, samples.stop)
        if self.step == 1:
            return Taps(numbers[np.newaxis], np.ones((1, len(numbers))))
        positions = self.first + numbers * self.step
        before = np.floor(positions).astype(np.intp)
        t = positions - before
        if not is_cubic:
            # A sample that lies on a voxel must not depend on whether the next one has data.
            voxels = np.clip([before, before + (t > 0)], 0, self.size - 1)
            return Taps(voxels, np.array([1 - t, t]))
        u = 1 - t
        weights = [u**3, 4 - 6 * t**2 + 3 * t**3, 4 - 6 * u**2 + 3 * u**3, t**3]
        return Taps(before + np.arange(-1, 3)[:, np.newaxis], np.array(weights) / 6)


class Taps(NamedTuple):
    """A column for each sample: the old voxels that it is made of, and their weights."""

    voxels: Array
    weights: Array

    @property
    def span(self) -> slice:
        return slice(int(self.voxels.min()), int(self.voxels.max()) + 1)


def new_grid(shape: Sequence[int], old: Sequence[float], new: Sequence[float]) -> list[Axis]:
    def axis(size: int, step: float) -> Axis:
        # Single precision must not add a sample where the old grid is a whole number of them.
        step = 1 if math.isclose(step, 1, rel_tol=1e-6) else step
        count = size if step == 1 else math.ceil(size / step * (1 - 1e-6))
        return Axis(size, (size - 1 - step * (count - 1)) / 2, step, count)

    return [axis(size, to / was) for size, was, to in zip(shape, old, new, strict=True)]


def resample_mask(mask: Patch, grid: Sequence[Axis], threads: int) -> Patch:
    box = tuple(axis.within(old) for axis, old in zip(grid, mask.box, strict=True))
    shape = tuple(each.stop - each.start for each in box)
    if not (mask.values.size and all(shape)):
        return Patch(np.zeros((0, 0, 0), bool))
    if math.prod(shape) > MAX_RESAMPLED_VOXELS:
        raise ImageError(
            f"resampled, the region would be {describe_shape(shape)} voxels, past the limit of"
            f" {MAX_RESAMPLED_VOXELS:,}: give a wider spacing, in mm"
        )
    taps = _taps(grid, box, is_cubic=False)
    inside = np.empty(shape, bool)
    _interpolate(mask.over(_spans(taps)), taps, lambda shares: shares >= HALF, inside, threads)
    return Patch(inside, tuple(each.start for each in box)).trimmed()


def resample_voxels(
    volume: Volume, grid: Sequence[Axis], box: Box, *, is_cubic: bool, rounds: bool, threads: int
) -> tuple[Array, Array | None]:
    """The samples in a box of the new grid, and which of them lie between voxels with data."""
    linear, has_data = _taps(grid, box, is_cubic=False), None
    shape = [each.stop - each.start for each in box]
    if (valid := volume.has_data(_spans(linear))) is not None:
        has_data = np.empty(shape, bool)
        _interpolate(~valid, linear, lambda shares: shares == 0, has_data, threads)
    if is_cubic:
        taps = _taps(grid, box, is_cubic=True)
        values, level = _spline_of(volume, grid, _spans(taps), threads)
    else:
        taps, values, level = linear, volume.values(_spans(linear)), 0.0
        values = values if valid is None else np.where(valid, values, 0)
    # The kernels take 8 bits as 0 to 255, so a spline's overshoot must not change the type.
    is_byte = rounds and volume.voxels.dtype == np.uint8 and volume.scale is None

    def finish(samples: Array) -> Array:
        samples += level
        samples = np.rint(samples) if rounds else samples
        return samples.clip(0, 255) if is_byte else samples

    # Whole numbers lose nothing in single precision, if that held those that they came from.
    is_short = rounds and np.can_cast(volume.voxels.dtype, np.float32) and volume.scale is None
    result = np.empty(shape, np.uint8 if is_byte else np.float32 if is_short else np.float64)
    _interpolate(values, taps, finish, result, threads)
    return result, has_data


def needed_for(region: Box, shape: Sequence[int], is_cubic: bool) -> Box:
    """The old voxels on which the samples of a region in that box of the old grid can depend."""
    margin = 2 + SPLINE_REACH if is_cubic else 1
    sides = zip(region, shape, strict=True)
    return tuple(
        slice(max(0, each.start - margin), min(n, each.stop + margin)) for each, n in sides
    )


def _taps(grid: Sequence[Axis], box: Box, is_cubic: bool) -> list[Taps]:
    return [axis.taps(samples, is_cubic) for axis, samples in zip(grid, box, strict=True)]


def _spans(taps: Sequence[Taps]) -> Box:
    return tuple(each.span for each in taps)


def _spline_of(volume: Volume, grid: Sequence[Axis], box: Box, threads: int) -> tuple[Array, float]:
    """The coefficients in a box that may pass the border, less a level that keeps flat areas so."""
    from scipy import ndimage

    reaches = [0 if axis.step == 1 else SPLINE_REACH for axis in grid]
    held, padding = [], []
    for axis, each, reach in zip(grid, box, reaches, strict=True):
        first, end = each.start - reach, each.stop + reach
        held.append(slice(max(first, 0), min(end, axis.size)))
        padding.append((held[-1].start - first, end - held[-1].stop))
    if (valid := volume.has_data(tuple(held))) is not None:
        # A hole would spread through the whole spline, so it takes its nearest value.
        nearest = ndimage.distance_transform_edt(~valid, None, False, True) if valid.any() else None
        values = volume.values(tuple(held))
        filled = np.zeros(valid.shape) if nearest is None else values[tuple(nearest)]
        volume = Volume(filled, volume.geometry, corner=tuple(each.start for each in held))
    # It is filled by slices, so that no other copy of the box is in memory beside it.
    spline = np.empty([e.stop - e.start + sum(pad) for e, pad in zip(held, padding, strict=True)])
    depths = np.pad(np.arange(held[0].start, held[0].stop), padding[0], "edge")
    for plane, z in zip(spline, depths.tolist(), strict=True):
        plane[...] = np.pad(volume.values((slice(z, z + 1), *held[1:]))[0], padding[1:], "edge")
    level = float(spline.flat[0])
    spline -= level
    for number in np.flatnonzero(reaches).tolist():
        spline = _filtered(spline, number, threads)
    return spline, level


def _filtered(values: Array, axis: int, threads: int) -> Array:
    """In place, to a spline's coefficients along one axis. Its margins are then cut off."""
    from scipy import ndimage

    across = 0 if axis else 1
    count = min(threads, values.shape[across], 1 + values.size // PART_VOXELS)
    parts = np.array_split(values, count, across)
    _in_threads(
        lambda part: ndimage.spline_filter1d(part, 3, axis, part, "nearest"), parts, threads
    )
    return values[(slice(None),) * axis + (slice(SPLINE_REACH, -SPLINE_REACH),)]


def _interpolate(
    values: Array, taps: Sequence[Taps], finish: Callable[[Array], Array], into: Array, threads: int
) -> None:
    """`values` cover the spans of the taps. A few slices are made at a time."""
    down, *in_plane = (each._replace(voxels=each.voxels - each.span.start) for each in taps)
    step = max(1, PART_VOXELS // max(values[0].size, into[0].size))

    def fill(part: slice) -> None:
        own = Taps(down.voxels[:, part], down.weights[:, part])
        # Only these slices are handed on, since `take` copies all of an array that has gaps.
        used, places = np.unique(own.voxels, return_inverse=True)
        samples = _along(values[used], 0, own._replace(voxels=places))
        for axis, each in enumerate(in_plane, 1):
            samples = _along(samples, axis, each)
        into[part] = finish(samples)

    _in_threads(fill, [slice(k, k + step) for k in range(0, len(into), step)], threads)


def _along(values: Array, axis: int, taps: Taps) -> Array:
    """As the first tap and the others' differences from it, so that equal values stay exact."""
    first: Array = values.take(taps.voxels[0], axis).astype(np.float64, copy=False)
    result = first.copy() if len(taps.voxels) > 2 else first
    for voxels, weights in zip(taps.voxels[1:], taps.weights[1:], strict=True):
        change = values.take(voxels, axis).astype(np.float64, copy=False)
        change -= first
        change *= weights.reshape(-1, *[1] * (2 - axis))
        result += change
    return result


def _in_threads(task: Callable[..., None], parts: Sequence[object], threads: int) -> None:
    if min(threads, len(parts)) == 1:
        for part in parts:
            task(part)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads, "texfeat") as pool:
        list(pool.map(task, parts))
