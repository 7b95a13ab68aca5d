"""Saving a map: as a TIFF, as a .npy array, or as a picture to look at."""

import errno
import glob
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..array_type import Array
from ..files.atomic import replacing
from ..files.sidecars import add_seal, sidecar_of
from ..images.formats.georeferenced import sidecars_of
from ..images.formats.opening import has_image_suffix
from ..version import __version__
from .georeference import copy_georeference
from .job import MapJob

TIFF_SUFFIXES = (".tif", ".tiff")
GDAL_METADATA, GDAL_NODATA = 42112, 42113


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
    with replacing(*map_files(path)) as (draft, sidecar):
        if suffix == ".png":
            from .sheet import draw_sheet

            draw_sheet(job, draft, threads, progress)
        else:
            _check_room(draft, shape)
            if suffix == ".npy":
                start = np.lib.format.open_memmap(draft, "w+", "<f4", shape).offset
            else:
                start = _start_tiff(draft, shape, about)
            _fill(draft, start, shape, job.blocks(threads, progress))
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


def _check_room(path: Path, shape: tuple[int, int, int]) -> None:
    needed, free = 4 * shape[0] * shape[1] * shape[2], shutil.disk_usage(path.parent).free
    if needed > free:
        raise OSError(
            errno.ENOSPC,
            f"the map needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free: choose fewer"
            " features, or a larger step",
        )


def _start_tiff(path: Path, shape: tuple[int, int, int], about: dict[str, object]) -> int:
    """Write all but the pixels, a band after another, and say where they go."""
    import tifffile

    names = about["bands"]
    assert isinstance(names, list)
    items = (
        f'<Item name="DESCRIPTION" sample="{k}" role="description">{name}</Item>'
        for k, name in enumerate(names)
    )
    place = tifffile.imwrite(
        path,
        shape=shape if shape[0] > 1 else shape[1:],
        dtype="<f4",
        photometric="minisblack",
        planarconfig="separate" if shape[0] > 1 else None,
        rowsperstrip=max(1, (1 << 16) // shape[2]),
        bigtiff=shape[0] * shape[1] * shape[2] > 10**9,
        description=json.dumps(about),
        metadata=None,
        software="texfeat",
        extratags=[
            (GDAL_METADATA, "s", 0, f"<GDALMetadata>{''.join(items)}</GDALMetadata>", True),
            (GDAL_NODATA, "s", 0, "nan", True),
        ],
        returnoffset=True,
    )
    assert place is not None
    return place[0]


def _fill(
    path: Path, start: int, shape: tuple[int, int, int], blocks: Iterator[tuple[int, Array]]
) -> None:
    # Not through a memory map, where a full disk would end the process without a word.
    with path.open("r+b") as file:
        for first, block in blocks:
            for band, rows in enumerate(block):
                file.seek(start + 4 * shape[2] * (band * shape[1] + first))
                file.write(rows.data)
