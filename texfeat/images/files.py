"""Opening an image file. Its content decides the reader, whatever its name says."""

import contextlib
import functools
import hashlib
import importlib
import io
import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import BinaryIO, cast

import numpy as np
import xxhash

from ..errors import ImageError
from .arrays import as_batch, from_array
from .picture import Picture

Reader = Callable[[BinaryIO, bool], Iterator[Picture]]

# The suffixes that a folder search takes for images. It cannot read those of the last line, and
# reports them rather than leave them out unseen.
SUFFIXES = frozenset({
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".btf", ".bmp", ".webp", ".gif",
    ".npy", ".heic", ".heif", ".dcm", ".dicom", ".lsm", ".stk", ".svs",
    ".pgm", ".ppm", ".jp2", ".jxl", ".avif", ".czi", ".nd2", ".lif", ".nii", ".nrrd", ".mha",
})  # fmt: skip

# How a file starts, and the module and function that read it. Modules load on first use. DICOM is
# first because its preamble may look like a TIFF.
READERS = [
    (re.compile(start, re.DOTALL), module, function)
    for start, module, function in [
        (rb".{128}DICM", "dicom", "read_dicom"),
        (rb"\xff\xd8\xff", "photos", "read_jpeg"),
        (rb"\x89PNG", "photos", "read_png"),
        (rb"II[*+]\0|MM\0[*+]", "tiff", "read_tiff"),
        (rb"BM", "photos", "read_bmp"),
        (rb"GIF8", "photos", "read_gif"),
        (rb"RIFF....WEBP", "photos", "read_webp"),
        (rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)", "photos", "read_heic"),
    ]
]
NPY_START = b"\x93NUMPY"
# Smaller files are read in one call. Larger ones are not read before their header is checked.
SMALL_FILE_BYTES = 4 << 20


def has_image_suffix(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in SUFFIXES


def read_pictures(
    path: str, channel_axis: int | None = None, indices: bool = False
) -> Iterator[tuple[Picture, str]]:
    """Each page of a file, with a hash of the file's content.

    With `indices`, the file is a mask or a label image, whose stored numbers are what counts.
    """
    with reporting_damage():
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise ImageError("this is not a regular file")
        if status.st_size == 0:
            raise ImageError("the file is empty")
        is_small = status.st_size <= SMALL_FILE_BYTES
        with open(path, "rb", buffering=0 if is_small else -1) as opened:
            small = opened.read() if is_small else None
            file: BinaryIO = opened if small is None else io.BytesIO(small)
            digest = None
            for picture in _decode(path, file, channel_axis, indices):
                digest = digest or _digest(path, small)
                yield picture, digest


@contextlib.contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except (ImportError, NotImplementedError) as error:
        raise ImageError(str(error)) from error
    except MemoryError as error:
        raise ImageError("there is not enough memory to decode it") from error
    except Exception as error:  # Decoders report a damaged file with every kind of exception.
        reason = getattr(error, "strerror", None) or f"the file is damaged or truncated ({error})"
        if type(error).__name__ == "DecompressionBombError":
            reason = "it is too large for Pillow, which decodes its kind: save it as an RGB TIFF"
        raise ImageError(reason) from error


def shorter_side(image: str | Picture | ImageError, channel_axis: int | None) -> int | None:
    """From the header where that is enough, and None for an image that cannot be read."""
    if not isinstance(image, str):
        return min(image.pixels.shape[:2]) if isinstance(image, Picture) else None
    from .photos import header_size

    with contextlib.suppress(Exception):  # Reading it in earnest will say what is wrong.
        size = header_size(image) if os.path.isfile(image) else None
        return int(min(size or next(read_pictures(image, channel_axis))[0].pixels.shape[:2]))
    return None


def _decode(
    path: str, file: BinaryIO, channel_axis: int | None, indices: bool
) -> Iterator[Picture]:
    start = file.read(132)
    file.seek(0)
    if start.startswith(NPY_START):
        return _read_npy(path, channel_axis)
    for pattern, module, function in READERS:
        if pattern.match(start):
            return _reader(module, function)(file, indices)
    raise ImageError("this is not a JPEG, PNG, TIFF, BMP, WebP, GIF, .npy, HEIC or DICOM file")


@functools.cache
def _reader(module: str, function: str) -> Reader:
    return cast(Reader, getattr(importlib.import_module(f"{__package__}.{module}"), function))


def _read_npy(path: str, channel_axis: int | None) -> Iterator[Picture]:
    array = np.asarray(np.load(path, mmap_mode="r"))
    batch, single = as_batch(array, None if array.ndim == 2 else channel_axis)
    if not len(batch):
        raise ImageError("the array holds no images")
    for page, image in enumerate(batch):
        yield from_array(image)._replace(page=None if single else page)


def _digest(path: str, content: bytes | None) -> str:
    if content is not None:
        return xxhash.xxh3_64_hexdigest(content)
    with open(path, "rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
