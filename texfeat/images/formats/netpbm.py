"""PBM, PGM, PPM, PAM and PFM files."""

import re
from collections.abc import Iterator

import numpy as np
from PIL import PpmImagePlugin

from ...errors import ImageError
from ..picture import OpenFile, Picture, check_size, with_any_alpha
from .pillow import from_pillow

HEADER_BYTES = 1 << 16


def read_netpbm(file: OpenFile) -> Iterator[Picture]:
    """Pillow stretches 12 bits to 16 and cuts deep colour to 8, so OpenCV reads what is deep."""
    header = re.sub(rb"#[^\n]*", b"", file.stream.read(HEADER_BYTES))
    file.stream.seek(0)
    kind = header[:2]
    numbers = [int(each) for each in re.findall(rb"(?<=\s)\d+(?=\s)", header)[:3]]
    check_size((numbers[1], numbers[0]))
    if kind in (b"P1", b"P4"):
        yield from_pillow(PpmImagePlugin.PpmImageFile(file.stream))
    elif kind in (b"P2", b"P3", b"P5", b"P6") and (white := numbers[2]) <= 255:
        picture = from_pillow(PpmImagePlugin.PpmImageFile(file.stream))
        stored = np.rint(picture.pixels * (white / 255)).astype(np.uint8) if white < 255 else None
        yield picture._replace(numbers=stored)
    else:
        yield _read_with_opencv(file.stream.read(), reverses_colours=kind != b"P7")


def _read_with_opencv(data: bytes, reverses_colours: bool) -> Picture:
    import cv2

    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ImageError("the file is damaged or truncated")
    return with_any_alpha(pixels[..., ::-1] if pixels.ndim == 3 and reverses_colours else pixels)
