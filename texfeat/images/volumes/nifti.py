"""NIfTI-1 and NIfTI-2 files, plain or gzipped."""

import gzip
import math
from typing import Any

import numpy as np

from ...errors import ImageError, import_extra
from .geometry import MILLIMETRES, Geometry, as_spacing, placed_geometry
from .payload import GZIP_START, read_payload
from .volume import Volume, check_volume_size

LONGEST_HEADER = 540
RAS_TO_LPS = np.array([-1, -1, 1])
# By the last three bits of xyzt_units. Files that name no unit are in millimetres.
UNITS = {1: "m", 2: "mm", 3: "um"}


def read_nifti(path: str) -> list[Volume]:
    with open(path, "rb") as file:
        is_packed = file.read(len(GZIP_START)) == GZIP_START
    with gzip.open(path) if is_packed else open(path, "rb") as stream:
        header = _header_in(stream.read(LONGEST_HEADER))
    dtype = header.get_data_dtype()
    if dtype.kind not in "uif":
        raise ImageError("its voxels are colours or complex numbers: save one value for each")
    sizes = [*map(int, header.get_data_shape()), 1, 1, 1]
    shape = math.prod(sizes[3:]), *sizes[2::-1]
    check_volume_size((min(sizes), 1, 1) if min(sizes) < 1 else shape, dtype.itemsize)
    geometry = _geometry_of(header, shape[1:])

    first = max(int(header.get_data_offset()), int(header.single_vox_offset))
    end = first + math.prod(shape) * dtype.itemsize
    data, digest = read_payload(path, 0, end, is_packed)
    slope, intercept = header.get_slope_inter()
    scale = None if slope is None or (slope, intercept) == (1, 0) else (slope, intercept)
    volumes = data[first:].view(dtype).reshape(shape)
    return [Volume(voxels, geometry, scale=scale, digest=digest) for voxels in volumes]


def _header_in(start: bytes) -> Any:
    nibabel = import_extra("nibabel", "volumes", "reading NIfTI")
    for kind in (nibabel.Nifti2Header, nibabel.Nifti1Header):
        if kind.may_contain_header(start):
            # Its check would put ones in place of a spacing that is missing.
            header = kind(start[: kind.sizeof_hdr], check=False)
            if header["magic"] == kind.single_magic:
                return header
    raise ImageError(
        "it is damaged, or is not a NIfTI file: a pair of .hdr and .img must be saved as one .nii"
    )


def _geometry_of(header: Any, shape: tuple[int, ...]) -> Geometry:
    unit = MILLIMETRES[UNITS.get(int(header["xyzt_units"]) & 7, "mm")]
    lengths = header["pixdim"]
    lengths[0] = -1 if lengths[0] < 0 else 1  # The qform's handedness, which many leave at 0.
    lengths[1:4] = np.abs(lengths[1:4])
    if header["dim"][0] < 3:
        lengths[3] = lengths[3] or 1
    stated = lengths[3:0:-1].astype(float) * unit
    if header["sform_code"] <= 0 and header["qform_code"] <= 0:
        return Geometry(shape, as_spacing(stated))
    affine = header.get_sform() if header["sform_code"] > 0 else header.get_qform()
    columns = affine[:3].T * RAS_TO_LPS * unit
    return placed_geometry(shape, columns[2::-1], columns[3], stated)
