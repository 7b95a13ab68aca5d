"""Keeping a GeoTIFF's place on the ground."""

from pathlib import Path

from ..images.formats.gdal import open_dataset


def copy_georeference(source: str, driver: str, target: Path, step: int) -> None:
    """A cell is `step` pixels wide, and its centre is that of its window."""
    import rasterio
    from rasterio.control import GroundControlPoint

    corner = 0.5 - step / 2
    with open_dataset(source, driver) as scene, open_dataset(target, "GTiff", "r+") as result:
        points, system = scene.gcps
        if points:
            moved = [
                GroundControlPoint((p.row - corner) / step, (p.col - corner) / step, p.x, p.y, p.z)
                for p in points
            ]
            result.gcps = moved, system or rasterio.CRS()
        elif not scene.transform.is_identity:
            result.transform = scene.transform @ rasterio.Affine(step, 0, corner, 0, step, corner)
            if scene.crs:
                result.crs = scene.crs
        if rational := scene.rpcs:  # These count from the centre of the first pixel.
            for name in ("line_off", "line_scale", "samp_off", "samp_scale"):
                setattr(rational, name, getattr(rational, name) / step)
            result.rpcs = rational
