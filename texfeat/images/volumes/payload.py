"""Reading the bytes of a file's voxels, plain or gzipped, with no second copy in memory."""

import contextlib
import gzip
import os
from typing import Any, BinaryIO, NamedTuple

import imagecodecs
import numpy as np
import xxhash

from ...array_type import Array
from ...errors import ImageError

GZIP_START = b"\x1f\x8b"
CHUNK_BYTES = 1 << 20
# How far the reading of gzip data stays ahead of the writing, at least, as it is inflated in place.
LEAD_BYTES = 1 << 20


class Payload(NamedTuple):
    data: Array
    digest: str
    """Of the whole file."""


def read_payload(path: str, first: int, size: int, is_packed: bool) -> Payload:
    """`size` bytes, which are stored from the file's byte `first` on."""
    with open(path, "rb") as file:
        digest = xxhash.xxh3_64(file.read(first))
        length = os.path.getsize(path) - first
        # The file's bytes go at the end of the room for the voxels, which overwrite them as they
        # are used up. If the voxels ever caught up, the checksum would fail.
        buffer = np.empty(max(size, length) + LEAD_BYTES if is_packed else length, np.uint8)
        stored: Any = buffer[len(buffer) - length :].data
        found = file.readinto(stored)
        digest.update(stored)
        if is_packed and (found := _inflate_at_once(stored, buffer[:size])) < size:
            file.seek(first)
            found = _inflate_in_parts(file, buffer[:size])
    if found < size:
        raise ImageError(
            f"the file is truncated: it holds {found:,} of the {size:,} bytes that its header"
            " promises"
        )
    return Payload(buffer[:size], digest.hexdigest())


def _inflate_at_once(packed: bytes, into: Array) -> int:
    """This is twice as fast as the gzip module, but it stops quietly after the first member."""
    with contextlib.suppress(imagecodecs.GzipError, ValueError):
        return len(imagecodecs.gzip_decode(packed, out=into.data))
    return 0


def _inflate_in_parts(file: BinaryIO, into: Array) -> int:
    with gzip.open(file) as stream:
        parts = (into[first : first + CHUNK_BYTES] for first in range(0, len(into), CHUNK_BYTES))
        found = sum(stream.readinto(part.data) for part in parts)
        stream.read(CHUNK_BYTES)  # Reaching the end checks the last member's sum.
    return found
