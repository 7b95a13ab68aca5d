"""Which reader takes which volume. Its content decides."""

import os
from collections.abc import Sequence

from ...errors import ImageError
from ...files.sidecars import first_bytes
from ..formats.opening import checked_size, reporting_damage
from ..formats.table import DICOM, NIFTI, NPY, NRRD, START_BYTES, TIFF, format_of
from ..picture import Picture, Reading
from .nifti import read_nifti
from .nrrd import read_nrrd
from .payload import GZIP_START
from .series import files_in, read_series
from .stacks import as_volume, read_npy, read_pages
from .volume import Volume


def read_volumes(
    source: str | Picture | ImageError,
    reading: Reading,
    folder: str = "",
    slices: Sequence[str] = (),
) -> list[Volume]:
    """From an array, a file, a DICOM series' folder, or those `slices` in it that make a series.

    Relative paths start at `folder`.
    """
    if isinstance(source, ImageError):
        raise source
    if isinstance(source, Picture):
        return [as_volume(source)]
    path = os.path.join(folder, source)
    with reporting_damage():
        if slices or os.path.isdir(path):
            return read_series([os.path.join(folder, s) for s in slices] or files_in(path), reading)
        checked_size(path)
        start = first_bytes(path, START_BYTES)
        kind = format_of(start)
        if kind is NIFTI or start.startswith(GZIP_START):
            return read_nifti(path)
        if kind is NRRD:
            return read_nrrd(path)
        if kind is DICOM:
            return read_series([path], reading)
        return read_npy(path, reading) if kind is NPY else read_pages(path, reading, kind is TIFF)
