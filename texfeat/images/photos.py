"""JPEG, PNG, BMP, GIF, WebP and HEIC files, and Pillow images.

Pillow's format classes are used directly. ``Image.open`` would apply a process-wide size limit that
real scenes exceed, and would try formats that texfeat does not read.
"""

import contextlib
import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import simplejpeg
from PIL import (
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    Image,
    ImageFile,
    JpegImagePlugin,
    PngImagePlugin,
)

from ..errors import ImageError, import_extra
from .picture import Picture, admit, split_alpha, upright

PLAIN_MODES = {"1", "L", "I", "F", "RGB", "I;16", "I;16L", "I;16B", "I;16N"}
PNG_METADATA = {"Raw profile type exif", "XML:com.adobe.xmp"}
JPEG_COLOURS = {"Gray": "GRAY", "CMYK": "CMYK", "YCCK": "CMYK"}
JPEG_HEADER_BYTES = 16 << 20
# The decoder's complaints that mean it would have to make pixels up.
JPEG_DAMAGE = re.compile("premature end|bad huffman|bad arithmetic|instead of RST", re.IGNORECASE)


def from_pillow(image: Image.Image, indices: bool = False) -> Picture:
    """The current frame, upright. With `indices`, a palette is not looked up."""
    admit((image.height, image.width))
    if indices and image.mode == "P":
        picture = Picture(np.asarray(image))
    elif image.has_transparency_data and not image.mode.startswith("I"):
        grey = image.mode in ("1", "L", "LA", "La")
        picture = split_alpha(np.asarray(image.convert("LA" if grey else "RGBA")))
    else:
        picture = Picture(np.asarray(image if image.mode in PLAIN_MODES else image.convert("RGB")))
    return upright(picture._replace(lossy=image.format in ("JPEG", "MPO")), _orientation(image))


def read_jpeg(file: BinaryIO, indices: bool) -> Iterator[Picture]:
    """simplejpeg gives Pillow's pixels in less time, and does not fill damage in with grey."""
    start = file.read(JPEG_HEADER_BYTES)
    file.seek(0)
    pixels, colours = None, None
    try:
        rows, cols, colours, _ = simplejpeg.decode_jpeg_header(start)
        admit((rows, cols))
        pixels = simplejpeg.decode_jpeg(file.read(), JPEG_COLOURS.get(colours, "RGB"))
    except ImageError:
        raise
    except ValueError as error:
        if colours and JPEG_DAMAGE.search(str(error)):
            raise
    file.seek(0)
    if pixels is None or pixels.shape[2] == 4:
        # Inks, a rare layout, or a harmless quirk such as many cameras leave.
        yield from_pillow(JpegImagePlugin.JpegImageFile(file))
        return
    # Pillow reads the header in Python, so it is only asked when there may be an orientation.
    has_metadata = b"Exif\0" in start or b"tiff:Orientation" in start
    orientation = _orientation(JpegImagePlugin.JpegImageFile(file)) if has_metadata else 1
    yield upright(Picture(pixels[..., 0] if colours == "Gray" else pixels, lossy=True), orientation)


def read_png(file: BinaryIO, indices: bool) -> Iterator[Picture]:
    header = PngImagePlugin.PngImageFile(file)
    if header.is_animated or (indices and header.mode == "P"):
        yield from _frames(header, indices)
        return
    admit((header.height, header.width))
    import imagecodecs  # Pillow would cut 16-bit colour to 8 bits.

    file.seek(0)
    data = file.read()
    pixels = imagecodecs.png_decode(data)
    has_alpha = pixels.ndim == 3 and pixels.shape[2] in (2, 4)
    picture = split_alpha(pixels) if has_alpha else Picture(pixels)
    # Pillow decodes the whole file to look for EXIF data, so it is only asked when there is some.
    has_exif = b"eXIf" in data or bool(PNG_METADATA & header.info.keys())
    yield upright(picture, _orientation(header) if has_exif else 1)


def read_bmp(file: BinaryIO, indices: bool) -> Iterator[Picture]:
    return _frames(BmpImagePlugin.BmpImageFile(file), indices)


def read_gif(file: BinaryIO, indices: bool) -> Iterator[Picture]:
    return _frames(GifImagePlugin.GifImageFile(file), indices)


def read_webp(file: BinaryIO, indices: bool) -> Iterator[Picture]:
    from PIL import WebPImagePlugin

    lossy = b"VP8 " in file.read(4096)
    file.seek(0)
    for picture in _frames(WebPImagePlugin.WebPImageFile(file), indices):
        yield picture._replace(lossy=lossy)


def read_heic(file: BinaryIO, indices: bool) -> Iterator[Picture]:
    """The primary image, which the decoder turns upright."""
    heif = import_extra("pillow_heif", "heic", "reading HEIC")
    image = heif.open_heif(file, convert_hdr_to_8bit=False)
    admit(image.size[::-1])
    pixels = np.array(image)
    yield (split_alpha(pixels) if image.has_alpha else Picture(pixels))._replace(lossy=True)


def header_size(path: str) -> tuple[int, int] | None:
    """The columns and rows of a JPEG or PNG file."""
    for kind in (JpegImagePlugin.JpegImageFile, PngImagePlugin.PngImageFile):
        with contextlib.suppress(SyntaxError), kind(path) as header:
            return header.size
    return None


def _frames(image: ImageFile.ImageFile, indices: bool) -> Iterator[Picture]:
    admit((image.height, image.width))
    count = getattr(image, "n_frames", 1)
    indexed = indices and image.mode == "P"
    for page in range(count):
        image.seek(page)
        if indexed and image.mode != "P":
            raise ImageError("only its first frame keeps its palette indices: save it as a TIFF")
        yield from_pillow(image, indices)._replace(page=page if count > 1 else None)


def _orientation(image: Image.Image) -> object:
    return image.getexif().get(ExifTags.Base.Orientation)
