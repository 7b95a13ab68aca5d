"""Keeping a GeoTIFF's place on the ground."""

import contextlib
import os
import warnings
from pathlib import Path

from ..errors import import_extra

# Named, so that a file can never be taken for one that refers to other places.
DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
GEOTIFF_TAGS = ("ModelTiepointTag", "ModelTransformationTag", "RPCCoefficientTag")


def has_georeference(path: str) -> bool:
    """If so, the extra that can carry it over must be installed."""
    import tifffile

    stem, suffix = os.path.splitext(path)
    beside = (f"{stem}.{suffix[1:2]}{suffix[-1:]}w", f"{path}w", f"{stem}.wld", f"{path}.aux.xml")
    found = any(map(os.path.exists, beside)) and suffix.lower() in DRIVERS
    with contextlib.suppress(tifffile.TiffFileError), tifffile.TiffFile(path) as tiff:
        found |= any(tag in tiff.pages.first.tags for tag in GEOTIFF_TAGS)
    if found:
        import_extra("rasterio", "geo", "keeping a GeoTIFF's coordinates")
    return found


def copy_georeference(source: str, target: Path, step: int) -> None:
    """A cell is `step` pixels wide, and its centre is that of its window."""
    import rasterio
    from rasterio.control import GroundControlPoint
    from rasterio.errors import NotGeoreferencedWarning

    driver = DRIVERS.get(Path(source).suffix.lower(), "GTiff")
    corner = 0.5 - step / 2
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.open(Path(source).resolve(), driver=driver) as scene,
        rasterio.open(target, "r+", driver="GTiff") as result,
    ):
        points, system = scene.gcps
        if points:
            moved = [
                GroundControlPoint((p.row - corner) / step, (p.col - corner) / step, p.x, p.y, p.z)
                for p in points
            ]
            result.gcps = moved, system
        elif not scene.transform.is_identity:
            result.transform = scene.transform @ rasterio.Affine(step, 0, corner, 0, step, corner)
            if scene.crs:
                result.crs = scene.crs
        if rational := scene.rpcs:  # These count from the centre of the first pixel.
            for name in ("line_off", "line_scale", "samp_off", "samp_scale"):
                setattr(rational, name, getattr(rational, name) / step)
            result.rpcs = rational
