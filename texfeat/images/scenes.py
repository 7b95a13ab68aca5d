"""One image that may be too large to hold, read a range of rows at a time."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..errors import ImageError
from .files import reporting_damage
from .picture import Picture
from .sources import Source, pictures_of


class Scene(NamedTuple):
    shape: tuple[int, int]
    read: Callable[[int, int], Picture]
    """Rows `first` up to `end`. Reading from the top down decodes each row once."""


def in_memory(picture: Picture) -> Scene:
    def read(first: int, end: int) -> Picture:
        valid = None if picture.valid is None else picture.valid[first:end]
        return picture._replace(pixels=picture.pixels[first:end], valid=valid)

    return Scene((picture.pixels.shape[0], picture.pixels.shape[1]), read)


@contextlib.contextmanager
def open_scene(image: Any, channel_axis: int | None, indices: bool = False) -> Iterator[Scene]:
    """Only TIFF and .npy files can be read in part. Others are decoded whole."""
    with contextlib.ExitStack() as stack:
        if isinstance(image, str) and (scene := _open_tiff(image, indices, stack)):
            yield scene
            return
        picture, _ = next(iter(pictures_of(Source(0, image), channel_axis, indices=indices)))
        if picture.page is not None:
            raise ImageError("it has several pages, and a map is of one: save that page by itself")
        yield in_memory(picture)


def _open_tiff(path: str, indices: bool, stack: contextlib.ExitStack) -> Scene | None:
    import tifffile

    from .tiff_rows import RowReader, can_read_rows

    with reporting_damage():
        try:
            tiff = stack.enter_context(tifffile.TiffFile(path))
        except tifffile.TiffFileError:
            return None
        if not can_read_rows(tiff):
            return None
        reader = RowReader(tiff.pages.first, indices)

    def read(first: int, end: int) -> Picture:
        with reporting_damage():
            return reader.read(first, end)

    return Scene(reader.shape, read)
