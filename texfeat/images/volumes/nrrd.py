"""NRRD files."""

import io
import math
from typing import Any, TypeAlias

import numpy as np

from ...array_type import Array
from ...errors import ImageError, import_extra
from ..formats.opening import digest_of
from .geometry import MILLIMETRES, Geometry, as_spacing, placed_geometry
from .payload import read_payload
from .volume import Volume, check_volume_size

Header: TypeAlias = dict[str, Any]

# What takes each space to LPS. The others name no directions in a patient, and stay as they are.
SPACES = {
    "right-anterior-superior": (-1, -1, 1),
    "ras": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
    "las": (1, -1, 1),
}
SPATIAL_KINDS = ("domain", "space", "???", "none")
SKIPS = ("line skip", "lineskip", "byte skip", "byteskip")


def read_nrrd(path: str) -> list[Volume]:
    nrrd = import_extra("nrrd", "volumes", "reading NRRD")
    with open(path, "rb") as file:
        header = nrrd.read_header(file)
        first = file.tell()
    if "data file" in header or "datafile" in header:
        raise ImageError("its voxels are in another file: save it as one .nrrd")
    if any("color" in kind.lower() for kind in header.get("kinds", ())):
        raise ImageError("its voxels are colours: save one value for each")
    # The header lists the fastest axis first, and an array has it last.
    sizes, spatial = header["sizes"].tolist()[::-1], _spatial_axes(header)
    others = [axis for axis in range(len(sizes)) if axis not in spatial]
    in_array = [len(sizes) - 1 - axis for axis in (*others[::-1], *spatial[::-1])]
    shape = (1, 1, *(sizes[axis] for axis in in_array[len(others) :]))[-3:]
    count = math.prod(sizes[axis] for axis in in_array[: len(others)])
    if count > 1 and any(key.startswith("Segment0_") for key in header):
        raise ImageError(
            f"it is a 3D Slicer segmentation of {count} layers, as when segments overlap: export"
            " each segment as a label map of its own, and list it in a row of a manifest"
        )
    one_voxel = {"dimension": 1, "sizes": np.array([1]), "encoding": "raw"}
    types = {key: header[key] for key in ("type", "endian") if key in header}
    dtype = nrrd.read_data({"endian": "little"} | types | one_voxel, io.BytesIO(bytes(8))).dtype
    check_volume_size((count, *shape), dtype.itemsize)
    geometry = _geometry_of(header, spatial, shape)

    is_packed = header["encoding"] in ("gzip", "gz")
    is_plain = (is_packed or header["encoding"] == "raw") and not any(map(header.get, SKIPS))
    # pynrrd would hold three copies of the voxels, so it is left with the rarer encodings.
    if is_plain and ("endian" in header or dtype.itemsize == 1):
        data, digest = read_payload(path, first, math.prod(sizes) * dtype.itemsize, is_packed)
        data = data.view(dtype)
    else:
        data, digest = nrrd.read(path, index_order="C")[0], digest_of(path)
    volumes = data.reshape(sizes).transpose(in_array).reshape(count, *shape)
    return [Volume(voxels, geometry, digest=digest) for voxels in volumes]


def _spatial_axes(header: Header) -> list[int]:
    """As the header numbers them. Any other axis counts volumes."""
    kinds = header.get("kinds") or ["domain"] * header["dimension"]
    axes = [axis for axis, kind in enumerate(kinds) if kind.lower() in SPATIAL_KINDS]
    if (directions := header.get("space directions")) is not None:
        axes = [k for k, each in enumerate(directions) if np.any(np.nan_to_num(_point(each)))]
    if len(axes) < 2:
        raise ImageError("it has fewer than two axes in space")
    return axes[:3]


def _geometry_of(header: Header, spatial: list[int], shape: tuple[int, ...]) -> Geometry:
    if (directions := header.get("space directions")) is None:
        units = header.get("units") or [""] * header["dimension"]
        lengths = header.get("spacings", [math.nan] * header["dimension"])
        spacing = [abs(lengths[axis]) * _millimetres(units[axis]) for axis in spatial[::-1]]
        return Geometry(shape, as_spacing([1, *spacing][-3:]))
    units = [*map(_millimetres, header.get("space units", [])[:3]), 1, 1, 1][:3]
    space = header.get("space", "").lower().removesuffix("-time").removesuffix("t")
    to_lps = np.multiply(SPACES.get(space, (1, 1, 1)), units)
    steps = [_point(directions[axis]) * to_lps for axis in spatial]
    if len(steps) == 2:
        normal = np.cross(steps[0], steps[1])
        steps.append(normal / (np.linalg.norm(normal) or 1))
    origin = _point(header.get("space origin")) * to_lps
    return placed_geometry(shape, np.array(steps[::-1]), origin)


def _point(coordinates: Array | None) -> Array:
    """Three coordinates, also from a space of two or of four."""
    return np.array([*(() if coordinates is None else coordinates), 0, 0, 0][:3], float)


def _millimetres(unit: str) -> float:
    name = unit.strip('"').lower() or "mm"
    if name not in MILLIMETRES:
        raise ImageError(f"its lengths are in {unit!r}, which is not known: save it in mm")
    return MILLIMETRES[name]
