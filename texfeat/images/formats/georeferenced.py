"""Telling the files that GDAL must read, without loading it."""

import os
from typing import BinaryIO

from .table import JPEG_2000, OTHER, TIFF, Format, driver_by_header

# GeoTIFF's pixel scale, tie points, transformation and keys, RPCs, and GDAL's metadata and no-data.
TIFF_TAGS = (33550, 33922, 34264, 34735, 50844, 42112, 42113)
# The boxes of GeoJP2 and of GMLJP2.
JPEG_2000_BOXES = (bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03"), b"gml.data")
JPEG_2000_HEADER_BYTES = 1 << 20


def sidecar_names(path: str) -> list[str]:
    """Where GDAL looks for more about a raster: its tags, mask, overviews and world file."""
    stem, suffix = os.path.splitext(path)
    by_stem = ["wld", "aux", f"{suffix[1:2]}{suffix[-1:]}w", f"{suffix[1:]}w"] if suffix else []
    parts = [
        (path, "aux.xml"),
        (path, "aux"),
        (path, "msk"),
        (path, "ovr"),
        *((stem, w) for w in by_stem),
    ]
    cases = (str.lower,) if suffix.islower() else (str.lower, str.upper)
    spelt = (f"{start}.{case(end)}" for start, end in parts for case in cases)
    return list(dict.fromkeys(spelt))


def sidecars_of(path: str) -> list[str]:
    return [name for name in sidecar_names(path) if os.access(name, os.F_OK)]


def gdal_driver(
    kind: Format, path: str, stream: BinaryIO, may_have_sidecars: bool = True
) -> str | None:
    """The driver, if GDAL must read this file. `stream` is left at its start."""
    if kind is OTHER:
        return driver_by_header(path)
    if kind.driver is None or not kind.reader:
        return kind.driver
    try:
        if kind is TIFF and _has_gdal_tags(stream):
            return kind.driver
        if kind is JPEG_2000:
            header = stream.read(JPEG_2000_HEADER_BYTES)
            if any(box in header for box in JPEG_2000_BOXES):
                return kind.driver
    finally:
        stream.seek(0)
    if not (may_have_sidecars and sidecars_of(path)):
        return None
    from .gdal import has_more_than_pixels

    # A GIS leaves statistics beside any file that it shows. That must not cost the file the pages,
    # channels or orientation that only its own reader knows of.
    return kind.driver if has_more_than_pixels(path, kind.driver) else None


def _has_gdal_tags(stream: BinaryIO) -> bool:
    import tifffile

    from .tiff import check_whole

    with tifffile.TiffFile(stream) as tiff:
        check_whole(tiff)
        if any(code in tiff.pages.first.tags for code in TIFF_TAGS):
            return True
        # GDAL puts a mask after the image, or after the image's overviews.
        following = (tiff.pages[k].aspage() for k in range(1, len(tiff.pages)))
        return next((page.is_mask for page in following if not page.is_reduced), False)
