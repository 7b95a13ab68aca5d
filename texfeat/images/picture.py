"""A decoded image, in the form that every reader gives."""

import math
from typing import NamedTuple

import numpy as np

from .. import _core
from ..array_type import Array
from ..errors import ImageError
from .budget import claim

# All the bands of an image together may be as large as the largest colour image.
MAX_SAMPLES = 4 * _core.MAX_PIXELS


class Picture(NamedTuple):
    pixels: Array
    """Rows × columns, or rows × columns × channels."""
    valid: Array | None = None
    """False where a pixel is transparent or holds no data. It may have the channel axis too."""
    page: int | None = None
    """Its place in a file of several, from 0."""
    lossy: bool = False

    @property
    def channel_count(self) -> int:
        return 1 if self.pixels.ndim == 2 else int(self.pixels.shape[2])


def admit(shape: tuple[int, ...]) -> None:
    """Refuse an image that is empty or past the limit, and wait until there is room for it."""
    if 0 in shape:
        raise ImageError(f"the image is empty: its shape is {shape}")
    if shape[0] * shape[1] > _core.MAX_PIXELS or math.prod(shape) > MAX_SAMPLES:
        raise ImageError(
            f"the image is {describe_shape(shape)}, past the limit of {_core.MAX_PIXELS:,} pixels"
            f" ({MAX_SAMPLES:,} values over all channels): split it into parts"
        )
    claim(math.prod(shape))


def describe_shape(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def split_alpha(pixels: Array, index: int = -1) -> Picture:
    """Take the alpha channel out, leaving the fully transparent pixels invalid."""
    visible = pixels[..., index] != 0
    colours = pixels[..., :-1] if index == -1 else np.delete(pixels, index, axis=-1)
    return Picture(colours, None if visible.all() else visible)


def upright(picture: Picture, orientation: object) -> Picture:
    """Undo an EXIF or TIFF orientation."""
    if orientation not in (2, 3, 4, 5, 6, 7, 8):
        return picture

    def turn(array: Array) -> Array:
        if orientation in (5, 6, 7, 8):
            array = array.swapaxes(0, 1)
        down = -1 if orientation in (3, 4, 7, 8) else 1
        across = -1 if orientation in (2, 3, 6, 7) else 1
        return array[::down, ::across]

    valid = None if picture.valid is None else turn(picture.valid)
    return picture._replace(pixels=turn(picture.pixels), valid=valid)
