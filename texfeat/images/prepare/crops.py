"""A picture as a network takes it: 8-bit, in colour, and cut to a region's bounding box."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xxhash

from ... import _core
from ...array_type import Array
from ...errors import ImageError
from ..arrays import kernel_pixels
from ..picture import Picture
from .planes import Preparation, both, to_bytes


class Crop(NamedTuple):
    pixels: Array
    """Grey or RGB, as uint8."""
    is_region: bool
    """Whether a mask, an object or a tile chose it, so that all of it matters."""

    def digest(self) -> str:
        return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(self.pixels).reshape(-1).data)

    def part(self, box: Sequence[int], scaled_to: Sequence[int]) -> "Crop":
        """What a box (top, left, rows, columns) covers, in the picture resized to another shape."""
        rows, cols = (
            slice(start * old // new, -(-(start + length) * old // new))
            for start, length, old, new in zip(
                box[:2], box[2:], self.pixels.shape, scaled_to, strict=False
            )
        )
        return self._replace(pixels=self.pixels[rows, cols])


def colour_pixels(picture: Picture, preparation: Preparation, in_objects: Array | None) -> Array:
    """Pixels without a value become black. With `in_objects`, only those decide the range."""
    value_range = preparation.ranges[0]
    pixels = np.atleast_3d(kernel_pixels(picture.pixels, has_range=value_range is not None))
    valid = None
    if picture.valid is not None:
        valid = np.broadcast_to(np.atleast_3d(picture.valid), pixels.shape)
    is_named = any(isinstance(channel, str) for channel in preparation.chosen_channels)
    if pixels.shape[2] not in (1, 3) or is_named or preparation.has_several_ranges:
        chosen = preparation.positions_in(picture)
        if len(chosen) not in (1, 3):
            raise ImageError(
                f"it has {pixels.shape[2]} channels, and a network takes grey or RGB:"
                " set channels to one or three channel numbers"
            )
        pixels, valid = pixels[..., chosen], None if valid is None else valid[..., chosen]
    if preparation.has_several_ranges:
        bands = zip(np.moveaxis(pixels, 2, 0), preparation.ranges, strict=True)
        pixels = np.dstack([to_bytes(b, *_core.level_range(b, None, span)) for b, span in bands])
    elif pixels.dtype != np.uint8 or value_range is not None:
        # One range for all the channels keeps the colours.
        counted = valid
        if in_objects is not None:
            counted = both(valid, np.broadcast_to(np.atleast_3d(in_objects), pixels.shape))
        side_by_side = None if counted is None else counted.reshape(len(counted), -1)
        span = _core.level_range(pixels.reshape(len(pixels), -1), side_by_side, value_range)
        pixels = to_bytes(pixels, *span)
    if valid is not None:
        pixels = pixels * valid
    return pixels if pixels.shape[2] == 3 else pixels[..., 0]
