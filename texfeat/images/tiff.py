"""TIFF files: tiled, planar, multi-page, OME, ImageJ and GeoTIFF."""

import math
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ..errors import ImageError
from .arrays import MAX_AMBIGUOUS_AXIS
from .photos import from_pillow
from .picture import Array, Picture, check_size, split_alpha, upright

JPEG_COMPRESSIONS = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY)
INK_AND_LAB = (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB, PHOTOMETRIC.YCBCR)


def read_tiff(file: BinaryIO, indices: bool) -> Iterator[Picture]:
    """One picture per plane. A plane's channels stay together, and previews are passed over."""
    with tifffile.TiffFile(file) as tiff:
        _check_whole(tiff)
        planes = list(_planes(tiff))
        for number, plane in enumerate(planes):
            if isinstance(plane, np.ndarray):
                picture = Picture(plane)
            else:
                key = plane[0].keyframe
                check_size((key.imagelength, key.imagewidth, key.samplesperpixel * len(plane)))
                picture = _join([_read_page(page, file, indices) for page in plane])
            yield picture._replace(page=number if len(planes) > 1 else None)


def _check_whole(tiff: tifffile.TiffFile) -> None:
    """tifffile stops quietly at a page that is cut off. A whole file ends with a zero link."""
    if link := tiff.pages.next_page_offset:
        tiff.filehandle.seek(link)
    if not link or not tiff.pages or any(tiff.filehandle.read(tiff.tiff.offsetsize)):
        raise ImageError("the TIFF file is truncated: some of its pages are missing")


def _planes(tiff: tifffile.TiffFile) -> Iterator[list[Any] | Array]:
    """The pages that make up each plane, or its pixels where it has no pages of its own."""
    first = tiff.pages.first
    check_size((first.imagelength, first.imagewidth))
    if tiff.series[0].kind in ("generic", "uniform"):
        # These series group pages by shape, which would change their order.
        pages = [page.aspage() for page in tiff.pages]
        full_size = [page for page in pages if not (page.is_reduced or page.is_mask)]
        yield from ([page] for page in full_size or pages)
        return
    for series in tiff.series:
        key, shape = series.keyframe, series.shape
        if series.name in ("Thumbnail", "Label", "Macro") and series is not tiff.series[0]:
            continue
        if series.axes == "QYX" and shape[2] <= MAX_AMBIGUOUS_AXIS < min(shape[:2]):
            # How tifffile stores rows × columns × bands, unless it is told what they are.
            check_size(shape)
            yield series.asarray()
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
    lossy = key.compression in JPEG_COMPRESSIONS
    ends = (start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=True))
    if lossy and max(ends) > page.parent.filehandle.size:
        raise ImageError("the TIFF file is truncated")  # The JPEG decoder would fill in grey.
    if key.photometric in INK_AND_LAB and not (lossy and key.photometric == PHOTOMETRIC.YCBCR):
        return _read_with_pillow(file, page.index)
    if key.imagedepth > 1:
        raise ImageError("volumetric TIFF tiles are not supported: save one page per slice")

    pixels = page.asarray(maxworkers=1)
    if key.axes[0] == "S":
        pixels = np.moveaxis(pixels, 0, -1)
    picture = Picture(pixels)
    for position, meaning in enumerate(key.extrasamples, -len(key.extrasamples)):
        if meaning != EXTRASAMPLE.UNSPECIFIED and pixels.ndim == 3:
            picture = split_alpha(pixels, position)
            break
    if "GDAL_NODATA" in key.tags:
        has_data = picture.pixels != key.nodata
        if picture.valid is not None:
            has_data &= picture.valid[..., np.newaxis]
        picture = picture._replace(valid=has_data)
    if not indices:
        picture = picture._replace(pixels=_as_shown(picture.pixels, key))
    return upright(picture._replace(lossy=lossy), key.tags.valueof("Orientation"))


def _as_shown(pixels: Array, key: Any) -> Array:
    # In ImageJ's files, a palette or white-is-zero only says how measurements were displayed.
    if key.parent.is_imagej:
        return pixels
    if key.photometric == PHOTOMETRIC.PALETTE:
        palette = key.colormap.T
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
