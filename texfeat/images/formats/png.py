"""PNG files."""

from collections.abc import Iterator

import numpy as np
from PIL import PngImagePlugin

from ..picture import OpenFile, Picture, check_size, upright, with_any_alpha
from .pillow import frames, orientation_of

METADATA = {"Raw profile type exif", "XML:com.adobe.xmp"}
BIT_DEPTH_BYTE = 24


def read_png(file: OpenFile) -> Iterator[Picture]:
    header = PngImagePlugin.PngImageFile(file.stream)
    if header.is_animated or header.mode == "P":
        yield from frames(header, file.reading)
        return
    check_size((header.height, header.width))
    import imagecodecs  # Pillow would cut 16-bit colour to 8 bits.

    file.stream.seek(0)
    data = file.stream.read()
    picture = with_any_alpha(imagecodecs.png_decode(data))
    if (bits := data[BIT_DEPTH_BYTE]) in (2, 4):  # The decoder has spread these over 0 to 255.
        picture = picture._replace(numbers=picture.pixels // np.uint8(255 // (2**bits - 1)))
    # Pillow decodes the whole file to look for EXIF data, so it is only asked when there is some.
    has_exif = b"eXIf" in data or bool(METADATA & header.info.keys())
    yield upright(picture, orientation_of(header) if has_exif else 1)
