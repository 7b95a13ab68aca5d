"""TIFF files: tiled, planar, multi-page, OME, ImageJ and GeoTIFF."""

import math
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ..array_type import Array
from ..errors import ImageError
from .arrays import MAX_AMBIGUOUS_AXIS
from .photos import from_pillow
from .picture import Picture, admit, split_alpha, upright

JPEG_COMPRESSIONS = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY)
FLOAT_LIMIT = 3.39e38
INK_AND_LAB = (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB, PHOTOMETRIC.YCBCR)


def read_tiff(file: BinaryIO, indices: bool) -> Iterator[Picture]:
    """One picture per plane. A plane's channels stay together, and previews are passed over."""
    with tifffile.TiffFile(file) as tiff:
        check_whole(tiff)
        planes = list(_planes(tiff, indices))
        for number, plane in enumerate(planes):
            if isinstance(plane, np.ndarray):
                picture = Picture(plane)
            else:
                key = plane[0].keyframe
                admit((key.imagelength, key.imagewidth, key.samplesperpixel * len(plane)))
                picture = _join([_read_page(page, file, indices) for page in plane])
            if len(planes) == 1 and (inside := _internal_mask(tiff, picture)) is not None:
                picture = picture._replace(valid=inside)
            yield picture._replace(page=number if len(planes) > 1 else None)


def check_whole(tiff: tifffile.TiffFile) -> None:
    """tifffile stops quietly at a page that is cut off. A whole file ends with a zero link."""
    if link := tiff.pages.next_page_offset:
        tiff.filehandle.seek(link)
    if not link or not tiff.pages or any(tiff.filehandle.read(tiff.tiff.offsetsize)):
        raise ImageError("the TIFF file is truncated: some of its pages are missing")


def _internal_mask(tiff: tifffile.TiffFile, picture: Picture) -> Array | None:
    """GDAL can keep the pixels that hold data as a page of its own, after the image."""
    page = tiff.pages[1].aspage() if len(tiff.pages) > 1 else None
    if page is None or not page.is_mask or page.shape != picture.pixels.shape[:2]:
        return None
    return np.asarray(page.asarray() != 0)


def _planes(tiff: tifffile.TiffFile, indices: bool) -> Iterator[list[Any] | Array]:
    """The pages that make up each plane, or its pixels where it has no pages of its own."""
    first = tiff.pages.first
    admit((first.imagelength, first.imagewidth))
    if tiff.series[0].kind in ("generic", "uniform"):
        # These series group pages by shape, which would change their order.
        pages = [page.aspage() for page in tiff.pages]
        if pages[0].is_reduced and pages[0].subifds:
            pages = [page.aspage() for page in pages[0].pages or pages]
        full_size = [page for page in pages if not (page.is_reduced or page.is_mask)]
        yield from ([page] for page in full_size or pages)
        return
    for series in tiff.series:
        key, shape = series.keyframe, series.shape
        if series.name in ("Thumbnail", "Label", "Macro") and series is not tiff.series[0]:
            continue
        if _has_bands_for_columns(series):
            admit(shape[-3:])
            yield from series.asarray().reshape(-1, *shape[-3:])
        elif indices and series.kind == "shaped" and series.axes == "SYX":
            yield from series.asarray()  # tifffile saves a stack of 3 or 4 masks as if it were RGB.
        elif series.is_truncated:  # ImageJ describes only the first page of a very large stack.
            stack = series.asarray(out="memmap").reshape(-1, *key.shape)
            for group in _channel_groups(series):
                yield np.dstack(list(stack[group]))
        else:
            for group in _channel_groups(series):
                # An OME series can go on in other files, which are sources of their own.
                own = [p for k in group if (p := series[k]) is not None and p.parent is tiff]
                if own:
                    yield own


def _has_bands_for_columns(series: Any) -> bool:
    """Unless it is told otherwise, tifffile stores rows × columns × bands as a page per row."""
    if len(series.shape) < 3 or series.keyframe.ndim != 2:
        return False
    short_last_axis = series.shape[-1] <= MAX_AMBIGUOUS_AXIS < min(series.shape[-3:-1])
    return bool(series.axes.endswith("YXC") or (series.axes.endswith("QYX") and short_last_axis))


def _channel_groups(series: Any) -> list[list[int]]:
    """Page numbers, with the channels of one plane together."""
    pages = np.arange(series.size // series.keyframe.size)
    axis = series.axes.find("C")
    if axis < 0 or math.prod(series.shape[: axis + 1]) > len(pages):
        return [[page] for page in pages.tolist()]
    by_channel = pages.reshape(math.prod(series.shape[:axis]), series.shape[axis], -1)
    return list(by_channel.swapaxes(1, 2).reshape(-1, series.shape[axis]).tolist())


def _join(channels: list[Picture]) -> Picture:
    if len(channels) == 1:
        return channels[0]
    return channels[0]._replace(pixels=np.dstack([channel.pixels for channel in channels]))


def _read_page(page: Any, file: BinaryIO, indices: bool) -> Picture:
    key = page.keyframe
    ends = (start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=True))
    if max(ends, default=0) > page.parent.filehandle.size:
        raise ImageError("the TIFF file is truncated")  # Decoders may fill in what is missing.
    if needs_pillow(key):
        return _read_with_pillow(file, page.index)
    if key.imagedepth > 1:
        raise ImageError("volumetric TIFF tiles are not supported: save one page per slice")

    pixels = page.asarray(maxworkers=1)
    if key.axes[0] == "S":
        pixels = np.moveaxis(pixels, 0, -1)
    return upright(interpret(pixels, key, indices), key.tags.valueof("Orientation"))


def needs_pillow(key: Any) -> bool:
    decoded_to_rgb = key.compression in JPEG_COMPRESSIONS and key.photometric == PHOTOMETRIC.YCBCR
    return key.photometric in INK_AND_LAB and not decoded_to_rgb


def interpret(pixels: Array, key: Any, indices: bool) -> Picture:
    """Apply what a page's tags say of its samples: alpha, no-data, palette and polarity."""
    if (
        key.compression == COMPRESSION.LERC
        and pixels.dtype.kind == "f"
        and "GDAL_NODATA" in key.tags
    ):
        raise ImageError(
            "its LERC compression hides which pixels hold no data: save it with another"
        )
    picture = Picture(pixels, lossy=key.compression in JPEG_COMPRESSIONS)
    # tifffile calls any fourth band alpha, unless it is told otherwise.
    extras = () if key.parent.is_shaped and pixels.dtype != np.uint8 else key.extrasamples
    for position, meaning in enumerate(extras, -len(extras)):
        if meaning != EXTRASAMPLE.UNSPECIFIED and pixels.ndim == 3:
            picture = split_alpha(pixels, position)._replace(lossy=picture.lossy)
            break
    if "GDAL_NODATA" in key.tags:
        has_data = _has_data(
            picture.pixels, float(key.tags.valueof("GDAL_NODATA").replace(",", "."))
        )
        if picture.valid is not None:
            has_data &= picture.valid[..., np.newaxis]
        picture = picture._replace(valid=has_data)
    if not indices:
        picture = picture._replace(pixels=_as_shown(picture.pixels, key))
    return picture


def _has_data(pixels: Array, no_data: float) -> Array:
    """tifffile's own reading of the tag turns a value that it cannot cast into 0."""
    if pixels.dtype.kind == "f" and abs(no_data) > FLOAT_LIMIT:
        # The usual value is the end of the type's range, rounded in many ways.
        return np.asarray(pixels * np.sign(no_data).item() < FLOAT_LIMIT)
    return np.asarray(pixels != no_data)


def _as_shown(pixels: Array, key: Any) -> Array:
    # In ImageJ's files, a palette or white-is-zero only says how measurements were displayed.
    if key.parent.is_imagej:
        return pixels
    if key.photometric == PHOTOMETRIC.PALETTE:
        palette = key.colormap.T
        if pixels.itemsize > 1:
            is_grey = (palette == palette[:, :1]).all()
            return np.asarray((palette[:, 0] if is_grey else palette).take(pixels, axis=0))
        colours: Array = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        return colours.take(pixels, axis=0)
    if pixels.dtype.kind not in "ub":
        return pixels
    top = 2 ** int(np.max(key.bitspersample)) - 1
    if key.photometric == PHOTOMETRIC.MINISWHITE and "PhotometricInterpretation" in key.tags:
        pixels = ~pixels if pixels.dtype == bool else top - pixels
    if 1 < top < 255 and isinstance(key.bitspersample, int):
        pixels = np.rint(pixels * (255 / top)).astype(np.uint8)
    return pixels


def _read_with_pillow(file: BinaryIO, page: int) -> Picture:
    """tifffile gives inks and Lab as they are stored, and Pillow turns them into colours."""
    from PIL import TiffImagePlugin

    file.seek(0)
    image = TiffImagePlugin.TiffImageFile(file)
    image.seek(page)
    return from_pillow(image)
