"""Arrays as images: which axis is which, and the pixel types that the kernels read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..array_type import Array
from ..errors import ImageError
from .picture import Picture, admit

# An axis this short could as well hold channels as columns.
MAX_AMBIGUOUS_AXIS = 16


def is_array(value: Any) -> bool:
    """Whether `value` is pixels, rather than a collection of images or paths."""
    if isinstance(value, list | tuple):
        # Rows typed out as lists of numbers.
        first = value[0] if value else None
        return isinstance(first, list | tuple) and bool(first) and _is_number(first[0])
    if isinstance(value, np.ndarray):
        return value.dtype.kind not in "OSUT"
    return hasattr(value, "__array__") and is_array(np.asarray(value))


def as_array(value: Any) -> Array:
    # Subclasses such as np.matrix index differently, but a masked array's mask is needed.
    return value if type(value).__name__ == "MaskedArray" else np.asarray(value)


def as_batch(array: Array, channel_axis: int | None) -> tuple[Array, bool]:
    """The images along a first axis, channels last, and whether `array` was a single image."""
    if channel_axis is not None:
        array = _channels_last(array, channel_axis, allowed=(3, 4))
    elif array.ndim in (3, 4) and array.shape[-1] != 3 and array.shape[-1] <= MAX_AMBIGUOUS_AXIS:
        raise ImageError(
            f"the last axis of an array of shape {array.shape} could be channels or columns:"
            " pass channel_axis=-1 for channels, or the images as a list"
        )
    has_channels = channel_axis is not None or (array.ndim > 2 and array.shape[-1] == 3)
    if array.ndim - has_channels not in (2, 3):
        raise ImageError(
            f"an array of shape {array.shape} is neither an image nor a batch: give rows × columns,"
            " with a batch axis before and a channel axis (see channel_axis) after as needed"
        )
    single = array.ndim - has_channels == 2
    return (array[np.newaxis] if single else array), single


def from_array(array: Array, channel_axis: int | None = None) -> Picture:
    """One image. A masked array's masked values are invalid."""
    if channel_axis is not None and array.ndim != 2:
        array = _channels_last(array, channel_axis, allowed=(3,))
    if array.ndim not in (2, 3):
        raise ImageError(
            f"an image is rows × columns, with or without channels, not of shape {array.shape}"
        )
    admit(array.shape)
    if type(array) is np.ndarray:
        return Picture(array)
    return Picture(np.ma.getdata(array, subok=False), ~np.ma.getmaskarray(array))


def kernel_pixels(array: Array, has_range: bool) -> Array:
    """The same values in a type that the kernels read, without a copy where there can be none."""
    dtype = array.dtype
    if dtype.kind == "b":
        return array.astype(np.uint8) if has_range else array * np.uint8(255)
    if dtype.kind not in "uif":
        raise ImageError(f"pixels must be bool, integers or floats, not {dtype}")
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        return array.astype(np.float32 if dtype.itemsize == 2 else np.float64)
    if dtype.byteorder not in "=|" or not array.flags.aligned:
        return array.astype(dtype.newbyteorder("="))
    return array


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)


def _channels_last(array: Array, axis: int, allowed: Sequence[int]) -> Array:
    if array.ndim not in allowed or not -array.ndim <= axis < array.ndim:
        raise ImageError(f"channel_axis={axis} does not fit an array of shape {array.shape}")
    return np.moveaxis(array, axis, -1)
