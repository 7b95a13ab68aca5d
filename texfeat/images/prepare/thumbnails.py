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
from ..volumes.geometry import turn_towards
from ..volumes.labels import regions_in
from .colour_spaces import takes_stored_channels
from .crops import Crop
from .masks import MaskReader
from .volume_masks import masked_volumes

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
    by_channel = takes_stored_channels(settings.get("channels", "gray"))
    reading = Reading("image", settings.get("channel_axis"), by_channel)
    try:
        if source.is_volume:
            return _small(_widest_slice(source, row, reading))
        objects = source.objects and MaskReader(source.objects, "label image")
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
    return _small(pixels)


def _widest_slice(source: Source, row: Mapping[str, Any], reading: Reading) -> Array:
    """Of the region's bounding box in a volume."""
    source = source._replace(label=source.label and row["object"])
    stored, mask, objects = masked_volumes(source, reading)[row.get("page", 0)]
    volume = stored.turned(turn_towards(stored.geometry.affine))
    regions = regions_in(volume.geometry.shape, mask, objects)
    region = next(own for label, own in regions if label in (None, row.get("object")))
    areas = region.values.sum(axis=(1, 2))
    if not areas.size:
        raise ImageError("the region is empty")
    widest = np.flatnonzero(areas == areas.max())
    return np.asarray(volume.voxels[region.box][widest[len(widest) // 2]])


def _small(pixels: Array) -> Array:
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
