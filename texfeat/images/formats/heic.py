"""HEIC files."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ...errors import import_extra
from ..picture import Loss, OpenFile, Picture, as_pages, check_size, split_alpha

if TYPE_CHECKING:
    from pillow_heif import HeifImage


def read_heic(file: OpenFile) -> Iterator[Picture]:
    """Each image, which the decoder turns upright."""
    heif = import_extra("pillow_heif", "heic", "reading HEIC")
    images = heif.open_heif(file.stream, convert_hdr_to_8bit=False)
    return as_pages(map(_decoded, images), len(images))


def _decoded(image: "HeifImage") -> Picture:
    check_size(image.size[::-1])
    pixels = np.array(image)
    picture = Picture(pixels)
    if image.has_alpha:
        picture = split_alpha(pixels, premultiplied=image.premultiplied_alpha)
    return picture._replace(loss=Loss.CERTAIN)
