"""Taking a known number of bytes out of gzip data."""

import contextlib
import gzip
import io

import imagecodecs
import numpy as np

from ...array_type import Array
from ...errors import ImageError

GZIP_START = b"\x1f\x8b"
CHUNK_BYTES = 1 << 20


def inflate(packed: bytes, size: int) -> Array:
    unpacked = np.empty(size, np.uint8)
    # This is over twice as fast as the gzip module, but it stops quietly after the first member.
    with contextlib.suppress(imagecodecs.GzipError, ValueError):
        if len(imagecodecs.gzip_decode(packed, out=unpacked.data)) == size:
            return unpacked
    with gzip.open(io.BytesIO(packed)) as stream:
        parts = (unpacked[first : first + CHUNK_BYTES] for first in range(0, size, CHUNK_BYTES))
        check_length(sum(stream.readinto(part.data) for part in parts), size)
        stream.read(CHUNK_BYTES)  # Reaching the end checks the last member's sum.
    return unpacked


def check_length(found: int, promised: int) -> None:
    if found < promised:
        raise ImageError(
            f"the file is truncated: it holds {found:,} of the {promised:,} bytes that its header"
            " promises"
        )
