"""Bands that lie one after another in a file, filled a block of rows at a time."""

import contextlib
import errno
import math
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..array_type import Array

# A TIFF is made from a plain copy. With its overviews, it can be a third larger than that.
COPIES_FOR_A_TIFF = 1 + 4 / 3


class BandFile(NamedTuple):
    """Not a memory map, where a full disk would end the process without a word."""

    file: IO[bytes]
    shape: tuple[int, int, int]
    """Bands × rows × columns."""
    dtype: np.dtype[np.generic]
    start: int = 0

    def put(self, first: int, block: Array) -> None:
        """`block` has the same rows of every band."""
        for band, rows in enumerate(block):
            self._seek(band, first)
            self.file.write(np.ascontiguousarray(rows, self.dtype).data)

    def take(self, band: int, rows: Array, columns: Array | slice) -> Array:
        return np.array([self._row(band, row)[columns] for row in rows.tolist()])

    def _row(self, band: int, row: int) -> Array:
        self._seek(band, row)
        return np.frombuffer(self.file.read(self.dtype.itemsize * self.shape[2]), self.dtype)

    def _seek(self, band: int, row: int) -> None:
        _, height, width = self.shape
        self.file.seek(self.start + self.dtype.itemsize * width * (band * height + row))


@contextlib.contextmanager
def temporary_bands(
    folder: Path, shape: tuple[int, int, int], dtype: DTypeLike
) -> Iterator[BandFile]:
    """For a TIFF in `folder`. Its tiles come a band at a time, and blocks have all the bands."""
    check_room(folder, COPIES_FOR_A_TIFF * math.prod(shape) * np.dtype(dtype).itemsize)
    with tempfile.TemporaryFile(dir=folder) as file:
        yield BandFile(file, shape, np.dtype(dtype))


@contextlib.contextmanager
def npy_bands(path: Path, shape: tuple[int, int, int], dtype: DTypeLike) -> Iterator[BandFile]:
    check_room(path.parent, math.prod(shape) * np.dtype(dtype).itemsize)
    start = np.lib.format.open_memmap(path, "w+", dtype, shape).offset
    with path.open("r+b") as file:
        yield BandFile(file, shape, np.dtype(dtype), start)


def check_room(folder: Path, needed: float) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise OSError(
            errno.ENOSPC,
            f"the map needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free: choose another"
            " disk, fewer bands or a larger step",
        )


def spaced(length: int, step: int) -> Array:
    """The middle one of every `step` positions."""
    return np.minimum(np.arange(0, length, step) + step // 2, length - 1)
