"""Writing a TIFF that a GIS shows at once at any zoom: tiled, compressed, and with overviews."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ..array_type import Array
from .band_file import BandFile, spaced

TIFF_SUFFIXES = (".tif", ".tiff")
GDAL_METADATA, GDAL_NODATA = 42112, 42113
TILE = 256
# Higher levels take several times as long, and save little of floats.
DEFLATE_LEVEL = 1
BYTES_COMPRESSED_AT_ONCE = 16 << 20
# Overviews, and the padding of tiles, must also fit in a classic TIFF's 4 GB.
MAX_CLASSIC_BYTES = 2 << 30


def write_tiled(
    path: Path,
    bands: BandFile,
    names: Sequence[str],
    about: Mapping[str, object],
    threads: int,
    palette: Array | None = None,
) -> None:
    """No data is NaN in floats, and else 0. `palette` has 8-bit RGB for each value of the type."""
    import tifffile

    count, height, width = bands.shape
    is_float = bands.dtype.kind == "f"
    no_data = GDAL_NODATA, "s", 0, "nan" if is_float else "0", True
    band_names = GDAL_METADATA, "s", 0, _band_names(names), True
    padded = count * math.prod(TILE * math.ceil(side / TILE) for side in (height, width))
    is_big = padded * bands.dtype.itemsize > MAX_CLASSIC_BYTES
    with tifffile.TiffWriter(path, bigtiff=is_big) as tiff:
        for step in _steps(max(height, width)):
            is_overview = step > 1
            sides = math.ceil(height / step), math.ceil(width / step)
            tiff.write(
                _tiles(bands, step),
                shape=(count, *sides) if count > 1 else sides,
                dtype=bands.dtype,
                photometric="minisblack" if palette is None else "palette",
                colormap=None if palette is None else 257 * palette.T.astype(np.uint16),
                planarconfig="separate" if count > 1 else None,
                tile=(TILE, TILE),
                compression="zlib",
                compressionargs={"level": DEFLATE_LEVEL},
                predictor=is_float,
                subfiletype=int(is_overview),
                description=None if is_overview else json.dumps(about),
                metadata=None,
                software="texfeat",
                extratags=[no_data] if is_overview else [band_names, no_data],
                maxworkers=threads,
                buffersize=BYTES_COMPRESSED_AT_ONCE,
            )


def _steps(side: int) -> list[int]:
    """1, and that of each overview down to the one that fits in a tile."""
    return [2**level for level in range(((side - 1) // TILE).bit_length() + 1)]


def _tiles(bands: BandFile, step: int) -> Iterator[Array]:
    """An overview takes the nearest cell, since the mean of two classes is none."""
    count, height, width = bands.shape
    rows, columns = spaced(height, step), spaced(width, step) if step > 1 else np.s_[:]
    for band in range(count):
        for top in range(0, len(rows), TILE):
            strip = bands.take(band, rows[top : top + TILE], columns)
            yield from (strip[:, left : left + TILE] for left in range(0, strip.shape[1], TILE))


def _band_names(names: Sequence[str]) -> bytes:
    root = ElementTree.Element("GDALMetadata")
    for band, name in enumerate(names):
        attributes = {"name": "DESCRIPTION", "sample": str(band), "role": "description"}
        # GDAL takes the escapes out twice.
        ElementTree.SubElement(root, "Item", attributes).text = name.replace("&", "&amp;")
    return bytes(ElementTree.tostring(root, "utf-8"))
