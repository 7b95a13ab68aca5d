"""Reading zip files whose members can claim anything."""

import io
import math
import zipfile

import numpy as np

from ...array_type import Array

MAX_BYTES = 8 << 30


def check_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"the model unpacks to more than {MAX_BYTES >> 30} GB")


def read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """`np.load` would set aside whatever memory the header asks for, before it finds no data."""
    content = archive.read(name)
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise ValueError(f"{name} is not as long as it says")
    array: Array = np.load(io.BytesIO(content), allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
