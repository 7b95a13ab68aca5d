"""Small pictures of images, for reports."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from ...array_type import Array
from ...errors import ImageError
from ..picture import Reading
from ..sources.source import Source, pictures_of
from .crops import Crop
from .masks import MaskReader

SIDE = 224


def thumbnail(source: Source, row: Mapping[str, Any], settings: Mapping[str, Any]) -> bytes | None:
    """`picture_of_row` as a JPEG."""
    if (pixels := picture_of_row(source, row, settings)) is None:
        return None
    Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG", quality=85)
    return stream.getvalue()


def small_crop(crop: Crop, side: int) -> Crop:
    """A copy in RGB, with no more detail than a network with an input of this side can use."""
    image = Image.fromarray(crop.pixels).convert("RGB")
    image.thumbnail((3 * side, 3 * side))
    return crop._replace(pixels=np.array(image))


def picture_of_row(
    source: Source, row: Mapping[str, Any], settings: Mapping[str, Any]
) -> Array | None:
    """A small picture of the page, and the object or tile, that a row describes."""
    try:
        objects = source.objects and MaskReader(source.objects, "label image")
        by_channel = settings.get("channels", "gray") != "gray"
        reading = Reading("image", settings.get("channel_axis"), by_channel)
        for picture, _ in pictures_of(source, reading):
            labels = objects.next_for(picture) if objects else None
            if picture.page == row.get("page"):
                break
    except ImageError:
        return None
    pixels = np.atleast_3d(picture.pixels)
    if labels is not None:
        rows, cols = np.nonzero(labels == row["object"])
        pixels = pixels[rows.min() : rows.max() + 1, cols.min() : cols.max() + 1]
    elif "tile_row" in row and not settings["size"]:
        pixels = pixels[row["tile_row"] :, row["tile_col"] :][
            : settings["tile"][0], : settings["tile"][1]
        ]
    step = max(1, max(pixels.shape[:2]) // (4 * SIDE))
    image = Image.fromarray(for_display(pixels[::step, ::step]))
    image.thumbnail((SIDE, SIDE))
    return np.asarray(image)


def for_display(pixels: Array) -> Array:
    """8-bit colour, or the first channel. Deeper pixels are stretched to show their contrast."""
    pixels = np.atleast_3d(pixels)
    pixels = pixels if pixels.shape[2] == 3 else pixels[..., 0]
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    values = pixels.astype(np.float64)
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, [0.5, 99.5]) if finite.size else (0, 1)
    return np.asarray(
        np.nan_to_num(255 * (values.clip(low, high) - low) / (high - low or 1)), np.uint8
    )
