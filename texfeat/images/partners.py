"""Reading an image's partners: its mask and its label image."""

import os
from collections.abc import Iterator
from typing import Literal, TypeAlias

import numpy as np

from ..array_type import Array
from ..errors import ImageError
from .arrays import kernel_pixels
from .files import read_pictures
from .picture import Picture, describe_shape

Role: TypeAlias = Literal["mask", "label image"]


class Partner:
    """Gives each page of an image its mask or labels. One page can serve them all."""

    def __init__(self, source: str | Picture, role: Role, folder: str = "") -> None:
        self._role = role
        self._name = f"the {role} {source}" if isinstance(source, str) else f"the {role}"
        self._pages: Iterator[Picture] = (
            (picture for picture, _ in read_pictures(os.path.join(folder, source), indices=True))
            if isinstance(source, str)
            else iter([source])
        )
        self._shared: Array | None = None

    def next_for(self, image: Picture) -> Array:
        values = self._shared
        if values is None:
            try:
                picture = next(self._pages, None)
                if picture and _is_stack_for(picture, image):
                    self._pages = (Picture(p, page=k) for k, p in enumerate(picture.pixels))
                    picture = next(self._pages)
                if picture is None:
                    raise ImageError("it has fewer pages than the image")
                values = as_mask(picture) if self._role == "mask" else as_labels(picture)
            except ImageError as error:
                raise ImageError(f"{self._name}: {error}") from error
            if picture.page is None:
                self._shared = values
        if values.shape != image.pixels.shape[:2]:
            raise ImageError(
                f"the image is {describe_shape(image.pixels.shape[:2])} (rows × columns), but"
                f" {self._name} is {describe_shape(values.shape)}"
            )
        return values

    def check_used_up(self) -> None:
        if self._shared is None and next(self._pages, None) is not None:
            raise ImageError(f"{self._name} has more pages than the image")


def _is_stack_for(partner: Picture, image: Picture) -> bool:
    shape = partner.pixels.shape
    return len(shape) == 3 and shape[1:] == image.pixels.shape[:2] != shape[:2]


def as_mask(picture: Picture) -> Array:
    """One byte per pixel, not zero inside."""
    values = picture.pixels
    if values.dtype.kind not in "buif":
        raise ImageError(f"it must hold numbers, not {values.dtype}")
    if picture.lossy:  # Compression leaves faint specks all round a shape.
        values = values > values.max() / 2
    elif values.dtype.kind == "f":
        values = np.abs(values) > 0  # NaN is outside.
    elif values.dtype not in (np.uint8, np.bool_):
        values = values != 0
    if picture.valid is not None:
        # A shape painted in black on a transparent ground is still a shape.
        visible = np.atleast_3d(picture.valid)
        values = np.logical_and(np.atleast_3d(values), visible)
        if not values.any() and picture.valid.ndim < picture.pixels.ndim:
            values = visible
    return values if values.ndim == 2 else np.asarray(values.any(axis=2))


def as_labels(picture: Picture) -> Array:
    """One integer per pixel. In a colour image, each colour 0xRRGGBB is a label."""
    if picture.lossy:
        raise ImageError("lossy compression has changed its labels: save it as PNG or TIFF")
    labels = kernel_pixels(picture.pixels, has_range=True)
    if picture.valid is not None:
        labels = np.where(np.atleast_3d(picture.valid), np.atleast_3d(labels), 0)
    if labels.dtype.kind == "f":
        labels = np.nan_to_num(labels)
        if (labels != np.rint(labels)).any() or np.abs(labels).max() > 2**53:
            raise ImageError("labels must be whole numbers")
        labels = labels.astype(np.int64)
    if labels.ndim == 2:
        return labels
    if (labels == labels[..., :1]).all():
        return labels[..., 0]
    if labels.shape[2] != 3 or labels.dtype != np.uint8:
        raise ImageError("it must have one channel, or be 8-bit colour")
    packed: Array = labels @ np.array([1 << 16, 1 << 8, 1], np.int32)
    return packed
