"""TIFF files: tiled, planar, multi-page, OME and ImageJ. Those with GDAL's tags are GDAL's."""

import math
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

import numpy as np
import tifffile
from tifffile import TiffPage, TiffPageSeries

from ...array_type import Array
from ...errors import ImageError
from ..arrays import MAX_AMBIGUOUS_AXIS
from ..channels import usable_names
from ..picture import OpenFile, Picture, Reading, as_pages, check_size, upright
from .pillow import from_pillow
from .tiff_samples import calibrated, interpret, loss_of, needs_pillow

# The pages that make up a plane, or its pixels where it has no pages of its own.
Plane = Sequence[TiffPage | tifffile.TiffFrame] | Array

PREVIEWS = ("Thumbnail", "Label", "Macro", "Overview")


def read_tiff(file: OpenFile) -> Iterator[Picture]:
    """One picture per plane. A plane's channels stay together, and previews are passed over."""
    with tifffile.TiffFile(file.stream) as tiff:
        planes = list(_planes(tiff, file.reading))

        def read(plane: Plane) -> Picture:
            if isinstance(plane, np.ndarray):
                first = tiff.pages.first
                is_rgb = first.samplesperpixel == 3  # Or else its channels were pages.
                picture = Picture(plane, is_rgb=is_rgb, loss=loss_of(first))
                return calibrated(picture, tiff, file.reading)
            key = plane[0].keyframe
            assert key is not None
            check_size((key.imagelength, key.imagewidth, key.samplesperpixel * len(plane)))
            return _join([_read_page(page, file) for page in plane])

        def named(plane: Plane, names: list[str | None]) -> Picture:
            picture = read(plane)
            if not names:
                return picture
            return picture._replace(channel_names=usable_names(names, picture.channel_count))

        yield from as_pages((named(*each) for each in planes), len(planes))


def check_whole(tiff: tifffile.TiffFile) -> None:
    """tifffile stops quietly at a page that is cut off. A whole file ends with a zero link."""
    if link := tiff.pages.next_page_offset:
        tiff.filehandle.seek(link)
    if not link or not tiff.pages or any(tiff.filehandle.read(tiff.tiff.offsetsize)):
        raise ImageError("the TIFF file is truncated: some of its pages are missing")


def check_stack_whole(tiff: tifffile.TiffFile) -> None:
    """Where a stack has only its first page described, tifffile falls back on that page."""
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    if tiff.series[0].kind != "imagej" and len(tiff.pages) == 1 < promised:
        raise ImageError(f"the TIFF file is truncated: it should hold {promised:,} images")


def _planes(tiff: tifffile.TiffFile, reading: Reading) -> Iterator[tuple[Plane, list[str | None]]]:
    """Each with any names of its channels."""
    first = tiff.pages.first
    check_size((first.imagelength, first.imagewidth))
    check_stack_whole(tiff)
    if tiff.series[0].kind in ("generic", "uniform"):
        # These series group pages by shape, which would change their order.
        pages = [page.aspage() for page in tiff.pages]
        if pages[0].is_reduced and pages[0].subifds:
            pages = [page.aspage() for page in pages[0].pages or pages]
        full_size = [page for page in pages if not (page.is_reduced or page.is_mask)]
        yield from (([page], []) for page in full_size or pages)
        return
    by_image = ome_channel_names(tiff) if reading.by_channel else []
    for number, series in enumerate(tiff.series):
        if number and (series.name in PREVIEWS or series.keyframe.is_reduced):
            continue
        names = by_image[number] if len(by_image) == len(tiff.series) else []
        yield from ((plane, names) for plane in _planes_in(series, tiff, reading))


def _planes_in(
    series: TiffPageSeries, tiff: tifffile.TiffFile, reading: Reading
) -> Iterator[Plane]:
    if _has_bands_for_columns(series):
        check_size(series.shape[-3:])
        yield from series.asarray().reshape(-1, *series.shape[-3:])
    elif has_pages_for_samples(series, reading):
        yield from series.asarray().reshape(-1, *series.shape[-2:])
    elif series.is_truncated:  # ImageJ describes only the first page of a very large stack.
        stack = series.asarray(out="memmap").reshape(-1, *series.keyframe.shape)
        for group in _channel_groups(series):
            yield np.dstack(list(stack[group])) if len(group) > 1 else stack[group[0]]
    else:
        for group in _channel_groups(series):
            # An OME series can go on in other files, which are sources of their own.
            own = [p for k in group if (p := series[k]) is not None and p.parent is tiff]
            if own:
                yield own


def ome_channel_names(tiff: tifffile.TiffFile) -> list[list[str | None]]:
    """For each image that the file describes."""
    if tiff.series[0].kind != "ome":
        return []
    images = ElementTree.fromstring(tiff.ome_metadata or "").iterfind("{*}Image/{*}Pixels")
    return [[channel.get("Name") for channel in each.iterfind("{*}Channel")] for each in images]


def has_pages_for_samples(series: TiffPageSeries, reading: Reading) -> bool:
    """tifffile stores a stack of 3 or 4 planes as if it were RGB, even with its axes named."""
    if series.kind != "shaped" or series.keyframe.axes != "SYX" or len(series.axes) < 3:
        return False
    return series.axes[-3] not in "SCQ" or (reading.role != "image" and series.axes == "SYX")


def _has_bands_for_columns(series: TiffPageSeries) -> bool:
    """Unless it is told otherwise, tifffile stores rows × columns × bands as a page per row."""
    if len(series.shape) < 3 or series.keyframe.ndim != 2:
        return False
    short_last_axis = series.shape[-1] <= MAX_AMBIGUOUS_AXIS < min(series.shape[-3:-1])
    return bool(series.axes.endswith("YXC") or (series.axes.endswith("QYX") and short_last_axis))


def _channel_groups(series: TiffPageSeries) -> list[list[int]]:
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
    # A page's palette only says what colour its stain is shown in.
    planes = [each.pixels if each.numbers is None else each.numbers for each in channels]
    return channels[0]._replace(pixels=np.dstack(planes), numbers=None, is_rgb=False)


def _read_page(page: TiffPage | tifffile.TiffFrame, file: OpenFile) -> Picture:
    key = page.keyframe
    assert key is not None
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
    return upright(interpret(pixels, key, file.reading), key.tags.valueof("Orientation"))


def _read_with_pillow(file: OpenFile, page: int) -> Picture:
    """tifffile gives inks and Lab as they are stored, and Pillow turns them into colours."""
    from PIL import TiffImagePlugin

    file.stream.seek(0)
    image = TiffImagePlugin.TiffImageFile(file.stream)
    image.seek(page)
    return from_pillow(image)
