"""Measuring one region of a volume."""

import functools
from typing import NamedTuple

import numpy as np

from .. import _core
from ..array_type import Array
from ..errors import ImageError
from ..images.arrays import kernel_pixels
from ..images.prepare.planes import ValueRange
from .plans import Planned

# Past this, the shape is worth a thread of its own.
LARGE_VOXELS = 1 << 18


class VolumeRegion(NamedTuple):
    """The arrays are slices × rows × columns, cut to the bounding box of `outline`."""

    voxels: Array
    inside: Array
    """Whose intensities count. It lies within `outline`."""
    outline: Array
    """Its shape."""
    spacing: tuple[float, float, float]
    corner: tuple[int, int] = (0, 0)
    """For one slice that is an image: the row and column at which the arrays start in it."""
    image_shape: tuple[int, int] | None = None
    """And that image's rows and columns."""


class Measured(NamedTuple):
    values: Array
    """One row, in the plan's order."""
    nan_reasons: int
    levels: int
    """The most grey levels that a family made."""
    clipped: int = 0
    """The voxels that a given range cut off."""


def measure_volume(
    planned: Planned,
    region: VolumeRegion,
    value_range: ValueRange,
    threads: int,
    level_range: tuple[float, float] | None = None,
) -> Measured:
    """Without a value range, grey levels span `level_range`, or else the region's own."""
    slices, rows, cols = region.voxels.shape

    def stacked(array: Array) -> Array:
        return np.ascontiguousarray(array).reshape(-1, cols)

    has_outline = region.outline is not region.inside
    volume = _core.Volume(
        stacked(kernel_pixels(region.voxels, has_range=value_range is not None)),
        stacked(region.inside),
        stacked(region.outline) if has_outline else None,
        slices,
        region.spacing,
        region.corner,
        region.image_shape or (rows, cols),
    )
    span, levels_only = value_range or level_range, value_range is None and bool(level_range)
    measure = functools.partial(
        _core.measure_volume, planned.plan, volume, span, levels_only, threads
    )
    measure_shape = functools.partial(_measure_shape, volume, region.spacing, planned.solid)
    if planned.solid and threads > 1 and region.voxels.size > LARGE_VOXELS:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1, "texfeat") as pool:
            pending = pool.submit(measure_shape)
            (values,), (info,) = measure()
            shape = pending.result()
    else:
        (values,), (info,) = measure()
        shape = measure_shape()
    reasons = int(info["nan_reasons"])
    if lacking := reasons & _core.NO_LEVELS:
        counted = region.voxels[region.inside.astype(bool)]
        raise ImageError(
            f"its values run from {counted.min():g} to {counted.max():g}, and"
            f" {_core.NAN_REASONS[(lacking & -lacking).bit_length() - 1]}"
        )
    if shape:
        values = np.concatenate([values, shape])
        if np.isnan(shape).any() and not reasons & _core.NO_PIXELS:
            reasons |= _core.NO_SHAPE
    return Measured(values, reasons, int(info["levels"]), int(info["clipped"]))


def _measure_shape(
    volume: _core.Volume, spacing: tuple[float, ...], statistics: list[str]
) -> list[float]:
    if not statistics:
        return []
    from .solid import measure_solid  # SciPy's geometry is slow to load.

    return measure_solid(volume, np.array(spacing, float), statistics)
