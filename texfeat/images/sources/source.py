"""A source: one image or image file, with its mask, labels and metadata."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ...errors import ImageError
from ..arrays import from_array, one_volume
from ..formats.opening import read_pictures
from ..picture import Picture, Reading, each_array

if TYPE_CHECKING:
    from PIL.Image import Image

# One image, a batch, a folder or a manifest, or any iterable of those.
ImageSource: TypeAlias = "ArrayLike | Image | str | os.PathLike[str] | Iterable[ImageSource | None]"


class Source(NamedTuple):
    """One image or image file. It is checked and decoded only when it is measured."""

    name: str | int
    """A path, or the position of an image that is in memory."""
    image: str | Picture | ImageError
    mask: str | Picture | None = None
    objects: str | Picture | None = None
    metadata: Mapping[str, str] | None = None
    label: int | None = None
    """For a volume, the one label of its mask that is the region."""
    pairing_name: str | None = None
    """Its path within the folder that was searched."""
    may_have_sidecars: bool = True
    """A folder search has seen the listing, and so can spare each file the look for them."""
    is_volume: bool = False
    """All the sources of one run are volumes, or none is. A Picture's first axis is then z."""
    slices: tuple[str, ...] = ()
    """The files of a DICOM series that a search found."""


def pictures_of(
    source: Source, reading: Reading, folder: str = ""
) -> Iterable[tuple[Picture, str | None]]:
    """The pages, each with a hash if they come from a file. Relative paths start at `folder`."""
    if isinstance(source.image, ImageError):
        raise source.image
    if isinstance(source.image, str):
        return read_pictures(
            os.path.join(folder, source.image) if folder else source.image,
            reading,
            source.may_have_sidecars,
        )
    return [(source.image, None)]


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_data_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "notna")


def picture_in_memory(
    item: Any, channel_axis: int | None, keep: bool, is_volume: bool = False
) -> Picture | ImageError:
    """With `keep` the pixels are copied, since a generator may fill the same buffer again."""
    try:
        if type(item) is np.ndarray or is_volume or not is_pillow(item):
            if not (hasattr(item, "__array__") or isinstance(item, list | tuple)):
                raise ImageError(f"this is not an array, an image or a path: {type(item).__name__}")
            picture = (one_volume if is_volume else from_array)(item, channel_axis)
            return each_array(picture, np.copy) if keep else picture
        from ..formats.pillow import from_pillow

        return from_pillow(item)
    except (ValueError, OSError) as error:
        return ImageError(str(error))


def is_pillow(value: object) -> bool:
    return hasattr(value, "getbands")  # Spares array users the import.
