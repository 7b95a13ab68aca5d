"""Reading some rows of a TIFF file, by decoding only the tiles or strips that hold them."""

import numpy as np
import tifffile

from ...array_type import Array
from ...errors import ImageError
from ..channels import usable_names
from ..picture import Picture, Reading, check_size
from .tiff import check_stack_whole, has_pages_for_samples, ome_channel_names
from .tiff_samples import interpret, needs_pillow

# Uncompressed rows can be read from anywhere, so their strips are of no account.
PLAIN_ROWS_AT_ONCE = 64


def can_read_rows(tiff: tifffile.TiffFile, reading: Reading) -> bool:
    """Whether the file is one upright image, with nothing else in it but overviews."""
    check_stack_whole(tiff)
    page = tiff.pages.first
    others = (other.aspage() for other in tiff.pages[1:])
    return (
        all(other.is_reduced for other in others)
        and not (page.is_reduced or page.imagedepth > 1 or needs_pillow(page))
        and page.tags.valueof("Orientation", 1) == 1
        and tiff.series[0].size == page.size
        and not has_pages_for_samples(tiff.series[0], reading)
    )


class RowReader:
    def __init__(self, page: tifffile.TiffPage, reading: Reading) -> None:
        check_size((page.imagelength, page.imagewidth, page.samplesperpixel))
        self.shape: tuple[int, int] = page.imagelength, page.imagewidth
        self._page, self._reading = page, reading
        self._plain = page.is_final
        strip = page.tilelength if page.is_tiled else page.rowsperstrip
        self._height = PLAIN_ROWS_AT_ONCE if self._plain else min(strip, page.imagelength)
        self._slabs: dict[int, Array] = {}
        self._names = next(iter(ome_channel_names(page.parent)), []) if reading.by_channel else []

    def read(self, first: int, end: int) -> Picture:
        numbers = range(first // self._height, (end - 1) // self._height + 1)
        self._slabs = {k: slab for k, slab in self._slabs.items() if k in numbers}
        parts = []
        for k in numbers:
            if k not in self._slabs:
                self._slabs[k] = self._decode(k)
            parts.append(
                self._slabs[k][:, max(0, first - k * self._height) : end - k * self._height]
            )
        # Planes × rows × columns × samples, of which the first or the last has length 1.
        rows = np.concatenate(parts, axis=1).transpose(1, 2, 0, 3)
        pixels = rows.reshape(*rows.shape[:2], -1)
        picture = interpret(
            pixels[..., 0] if pixels.shape[2] == 1 else pixels, self._page, self._reading
        )
        return picture._replace(channel_names=usable_names(self._names, picture.channel_count))

    def _decode(self, number: int) -> Array:
        """The full-width rows of one strip, or of one row of tiles."""
        page, file = self._page, self._page.parent.filehandle
        planes, _, length, width, samples = page.shaped
        top = number * self._height
        slab = np.zeros((planes, min(self._height, length - top), width, samples), page.dtype)
        per_slab = page.chunked[-2 if page.axes[-1] == "S" else -1] if page.is_tiled else 1
        for plane, target in enumerate(slab):
            if self._plain:
                file.seek(page.dataoffsets[0] + (plane * length + top) * target[0].nbytes)
                stored = file.read_array(page.parent.byteorder + slab.dtype.char, target.size)
                target[...] = stored.reshape(target.shape)
                continue
            start = plane * len(page.dataoffsets) // planes + number * per_slab
            for index in range(start, start + per_slab):
                file.seek(page.dataoffsets[index])
                data = file.read(page.databytecounts[index])
                if len(data) < page.databytecounts[index]:
                    raise ImageError("the TIFF file is truncated")
                tile, place, shape = page.decode(data or None, index, jpegtables=page.jpegtables)
                window = target[:, place[3] : place[3] + shape[2]]
                # A sparse file leaves out the tiles that are all zero.
                window[...] = 0 if tile is None else tile[0, : len(window), : window.shape[1]]
        return slab
