"""The formats that imagecodecs reads at their full depth: JPEG 2000, XL and XR, AVIF, Radiance."""

import re
import struct
from collections.abc import Iterator

import imagecodecs
from PIL import AvifImagePlugin

from ...array_type import Array
from ...errors import ImageError
from ..picture import Loss, OpenFile, Picture, as_pages, check_size, upright, with_any_alpha
from .pillow import orientation_of

CODESTREAM_START = b"\xff\x4f\xff\x51"
# The box of a JP2 file that names its colour space, when that is grey.
GREY_COLOUR_SPACE = b"colr\x01\0\0\0\0\0\x11"
CHANNEL_DEFINITIONS = b"cdef"
XR_WIDTH, XR_HEIGHT, XR_OFFSET, XR_BYTES = 0xBC80, 0xBC81, 0xBCC0, 0xBCC1
# A JPEG XL codestream, bare or in its box, and then the bytes that hold its size.
XL_HEADER = re.compile(rb"(?:\A|jxlc(?:.{8})??|jxlp(?:.{8})??.{4})\xff\x0a(.{1,9})", re.DOTALL)
XL_SIDE_BITS = (9, 13, 18, 30)
XL_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
RADIANCE_SIZE = re.compile(rb"\n[-+][XY]\s*(\d+)\s*[-+][XY]\s*(\d+)")


def read_jpeg_2000(file: OpenFile) -> Iterator[Picture]:
    data = file.stream.read()
    start = data.index(CODESTREAM_START)
    right, bottom, left, top = struct.unpack_from(">4I", data, start + 8)
    check_size((bottom - top, right - left))
    pixels, boxes = imagecodecs.jpeg2k_decode(data), data[:start]
    # Without definitions, further components are bands.
    picture = with_any_alpha(pixels) if CHANNEL_DEFINITIONS in boxes else Picture(pixels)
    yield picture._replace(loss=Loss.POSSIBLE, is_rgb=GREY_COLOUR_SPACE not in boxes)


def read_avif(file: OpenFile) -> Iterator[Picture]:
    header = AvifImagePlugin.AvifImageFile(file.stream)
    check_size((header.height, header.width, header.n_frames))
    file.stream.seek(0)
    pixels = imagecodecs.avif_decode(file.stream.read())
    for picture in _frames(pixels if header.n_frames > 1 else pixels[None], Loss.CERTAIN):
        yield upright(picture, orientation_of(header))


def read_jpeg_xl(file: OpenFile) -> Iterator[Picture]:
    data = file.stream.read()
    check_size(_jpeg_xl_shape(data))
    pixels = imagecodecs.jpegxl_decode(data)
    could_be_frames = pixels.ndim == 4 or (pixels.ndim == 3 and pixels.shape[2] > 4)
    if not could_be_frames:
        return _frames(pixels[None], Loss.POSSIBLE)
    if imagecodecs.jpegxl_decode(data, index=0).ndim < pixels.ndim:
        return _frames(pixels, Loss.POSSIBLE)
    # Channels that are not colours come first.
    return iter([Picture(pixels.transpose(1, 2, 0), loss=Loss.POSSIBLE, is_rgb=False)])


def read_jpeg_xr(file: OpenFile) -> Iterator[Picture]:
    data = file.stream.read()
    # Its header is a TIFF's directory. The decoder would make up what a cut file lacks.
    (start,) = struct.unpack_from("<I", data, 4)
    (count,) = struct.unpack_from("<H", data, start)
    tags = dict(struct.iter_unpack("<H6xI", data[start + 2 : start + 2 + 12 * count]))
    check_size((tags[XR_HEIGHT], tags[XR_WIDTH]))
    if tags[XR_OFFSET] + tags[XR_BYTES] > len(data):
        raise ImageError("the JPEG XR file is truncated")
    return _frames(imagecodecs.jpegxr_decode(data)[None], Loss.POSSIBLE)


def read_radiance(file: OpenFile) -> Iterator[Picture]:
    data = file.stream.read()
    if not (size := RADIANCE_SIZE.search(data)):
        raise ImageError("the Radiance file does not say its size")
    check_size((int(size[1]), int(size[2]), 3))
    return _frames(imagecodecs.rgbe_decode(data)[None], Loss.NONE)


def _jpeg_xl_shape(data: bytes) -> tuple[int, int]:
    """From the codestream's SizeHeader, which imagecodecs cannot read by itself."""
    if not (header := XL_HEADER.search(data)):
        raise ImageError("the JPEG XL file is truncated")
    bits = int.from_bytes(header[1], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take(XL_SIDE_BITS[take(2)]) + 1

    is_small = take(1)
    height = side()
    ratio = XL_RATIOS[take(3)]
    return height, height * ratio[0] // ratio[1] if ratio else side()


def _frames(stack: Array, loss: Loss) -> Iterator[Picture]:
    check_size(stack.shape[1:])
    return as_pages((with_any_alpha(frame)._replace(loss=loss) for frame in stack), len(stack))
