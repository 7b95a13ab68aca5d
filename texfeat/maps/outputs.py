"""Saving a map: as a TIFF, as a .npy array, or as a picture to look at."""

import glob
import json
from pathlib import Path

from ..files.atomic import replacing
from ..files.sidecars import add_seal, sidecar_of
from ..images.formats.georeferenced import sidecars_of
from ..images.formats.opening import has_image_suffix
from ..version import __version__
from .band_file import BandFile, npy_bands, temporary_bands
from .georeference import copy_georeference
from .job import MapJob
from .tiled_tiff import TIFF_SUFFIXES, write_tiled


def map_files(path: Path) -> list[Path]:
    if path.suffix.lower() not in (*TIFF_SUFFIXES, ".npy", ".png"):
        raise ValueError(f"{path} must end in .tif, .npy or .png")
    return [path, sidecar_of(path)]


def save_map(job: MapJob, path: Path, threads: int, progress: bool) -> None:
    names, suffix = job.settings.names, path.suffix.lower()
    shape = len(names), *job.shape
    about = {"texfeat": __version__, "bands": names, "window": job.window, "step": job.step}
    about |= {"settings": job.settings.to_dict(), "value_ranges": job.ranges, "notes": job.notes}
    stale = stale_sidecars(path)

    def fill(bands: BandFile) -> None:
        for first, block in job.blocks(threads, progress):
            bands.put(first, block)

    with replacing(*map_files(path)) as (draft, sidecar):
        if suffix == ".png":
            from .sheet import draw_sheet

            draw_sheet(job, draft, threads, progress)
        elif suffix == ".npy":
            with npy_bands(draft, shape, "<f4") as bands:
                fill(bands)
        else:
            with temporary_bands(draft.parent, shape, "f4") as bands:
                fill(bands)
                write_tiled(draft, bands, names, about, threads)
        if not job.has_values() and path.exists() and path.stat().st_size:
            raise ValueError(f"nothing was measured, so {path} is left as it was")
        if suffix in TIFF_SUFFIXES and job.scene.raster:
            copy_georeference(*job.scene.raster, draft, job.step)
        sidecar.write_text(json.dumps(about) + "\n")
        add_seal(draft, sidecar)
    for name in stale:
        Path(name).unlink(missing_ok=True)


def stale_sidecars(path: Path) -> list[str]:
    """GDAL would go on showing an earlier map's overviews, statistics, mask and place."""
    if path.suffix.lower() == ".npy":
        return []
    names = [*sidecars_of(str(path)), f"{path}.msk.ovr"]
    # Some are named by the stem alone, and so may belong to a raster of another suffix.
    namesakes = path.parent.glob(f"{glob.escape(path.stem)}.*")
    is_shared = any(other.name != path.name and has_image_suffix(other.name) for other in namesakes)
    if is_shared or not path.exists():
        return [name for name in names if name.startswith(f"{path}.")]
    return names
