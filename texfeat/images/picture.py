"""A decoded image, in the form that every reader gives."""

import enum
import math
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, Literal, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from ..array_type import Array
from ..errors import ImageError
from .budget import claim
from .places import Numbers, Place

# All the bands of an image together may be as large as the largest colour image.
MAX_SAMPLES = 4 * _core.MAX_PIXELS


Role: TypeAlias = Literal["image", "mask", "label image"]


class Reading(NamedTuple):
    """What a file is read for, which settles what its own tags leave open."""

    role: Role = "image"
    channel_axis: int | None = None
    by_channel: bool = False
    """Whether channels were asked for, and not the grey image."""
    applies_scale: bool = True
    """Whether a raster's scale and offset count. Stored models can ask for its bare numbers."""
    channel_names: tuple[str, ...] = ()
    """Where each channel has a file, those to read. By default, all."""


class OpenFile(NamedTuple):
    """What every reader takes."""

    path: str
    stream: BinaryIO
    reading: Reading


class Loss(enum.Enum):
    """Whether compression has changed the pixels."""

    NONE = enum.auto()
    POSSIBLE = enum.auto()
    """The codec has a lossless mode too, and files do not say reliably which was used."""
    CERTAIN = enum.auto()


class Picture(NamedTuple):
    pixels: Array
    """Rows × columns, or rows × columns × channels, as a viewer shows them."""
    valid: Array | None = None
    """False where a pixel is transparent or holds no data. It may have the channel axis too."""
    page: int | None = None
    """Its place in a file of several, from 0."""
    loss: Loss = Loss.NONE
    is_rgb: bool = True
    """Whether three channels are red, green and blue, and not stains or bands."""
    has_alpha: bool = False
    """Whether `valid` is transparency."""
    numbers: Array | None = None
    """What the file stores, if that is not what it shows: a palette's indices, for one."""
    place: Place | None = None
    is_scaled: bool = False
    """Whether a raster's scale or offset has changed its pixels."""
    spacing: Numbers = ()
    """Millimetres between its rows and between its columns, if the file says."""
    channel_names: tuple[str, ...] = ()
    """One for each channel, or none."""
    channel_types: "tuple[np.dtype[np.generic], ...]" = ()
    """Those that the channels were stored in, if they differ. That of `pixels` holds them all."""

    @property
    def channel_count(self) -> int:
        return 1 if self.pixels.ndim == 2 else int(self.pixels.shape[2])


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse an image that is empty or past the limit, and wait until there is room for it."""
    if 0 in shape:
        raise ImageError(f"the image is empty: its shape is {shape}")
    if shape[0] * shape[1] > _core.MAX_PIXELS or math.prod(shape) > MAX_SAMPLES:
        raise ImageError(
            f"the image is {describe_shape(shape)}, past the limit of {_core.MAX_PIXELS:,} pixels"
            f" ({MAX_SAMPLES:,} values over all channels): split it into parts"
        )
    claim(math.prod(shape))


def describe_shape(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def split_alpha(pixels: Array, index: int = -1, premultiplied: bool = False) -> Picture:
    """Take the alpha channel out, leaving the fully transparent pixels invalid."""
    alpha = pixels[..., index]
    visible = alpha != 0
    colours = pixels[..., :-1] if index == -1 else np.delete(pixels, index, axis=-1)
    if premultiplied:
        colours = _without_alpha_weight(colours, np.where(visible, alpha, 1))
    colours = colours[..., 0] if colours.shape[2] == 1 else colours
    return Picture(colours) if visible.all() else Picture(colours, visible, has_alpha=True)


def with_any_alpha(pixels: Array) -> Picture:
    """For the formats in which a second channel after grey, or a fourth after RGB, is alpha."""
    has_alpha = pixels.ndim == 3 and pixels.shape[2] in (2, 4)
    return split_alpha(pixels) if has_alpha else Picture(pixels)


def through_palette(picture: Picture, palette: Array) -> Picture:
    """`palette` has a row of red, green and blue for each index. A grey one gives one channel."""
    is_grey = (palette == palette[:, :1]).all()
    shown = (palette[:, 0] if is_grey else palette).take(picture.pixels, axis=0)
    return picture._replace(pixels=shown, numbers=picture.pixels, is_rgb=True)


def as_shown(picture: Picture, bits: int, white_is_zero: bool) -> Picture:
    """Unsigned pixels with white highest, and on the scale of 8 bits if they have fewer."""
    stored = shown = picture.pixels
    top = 2**bits - 1
    if white_is_zero:
        shown = ~shown if shown.dtype == np.bool_ else top - shown
    if bits < 8 and shown.dtype != np.bool_:
        shown = np.rint(shown * (255 / top)).astype(np.uint8)
    return picture if shown is stored else picture._replace(pixels=shown, numbers=stored)


def upright(picture: Picture, orientation: object) -> Picture:
    """Undo an EXIF or TIFF orientation."""
    if orientation not in (2, 3, 4, 5, 6, 7, 8):
        return picture

    def turn(array: Array) -> Array:
        if orientation in (5, 6, 7, 8):
            array = array.swapaxes(0, 1)
        down = -1 if orientation in (3, 4, 7, 8) else 1
        across = -1 if orientation in (2, 3, 6, 7) else 1
        return array[::down, ::across]

    return each_array(picture, turn)


def each_array(picture: Picture, change: Callable[[Array], Array]) -> Picture:
    """Cut or turn the pixels, together with all that is known of each."""
    return picture._replace(
        pixels=change(picture.pixels),
        valid=None if picture.valid is None else change(picture.valid),
        numbers=None if picture.numbers is None else change(picture.numbers),
    )


def as_pages(pictures: Iterable[Picture], count: int) -> Iterator[Picture]:
    """Number the pictures of one file, if it has several."""
    for page, picture in enumerate(pictures):
        yield picture._replace(page=page) if count > 1 else picture


def _without_alpha_weight(colours: Array, alpha: Array) -> Array:
    if colours.dtype.kind == "f":
        return np.asarray(colours / alpha[..., np.newaxis])
    opaque = np.iinfo(colours.dtype).max
    restored = np.rint(colours * (opaque / alpha[..., np.newaxis]))
    return np.asarray(restored.clip(max=opaque), colours.dtype)
