"""What a picture means as a mask, and as a label image."""

from collections.abc import Iterable

import numpy as np

from ..array_type import Array
from ..errors import ImageError
from .arrays import kernel_pixels
from .picture import Loss, Picture

# After lossy compression, what was black stays under this share of the brightest value on average.
FAINT = 1 / 8
# The share of a mask's coloured pixels that have the same colour to their right. In photos it is
# under a half.
SOLID_SHARE = 0.75
FEW_VALUES = 8
PART_PIXELS = 1 << 18  # These stay in the cache from one test to the next.
# Under this, a mask's values are the numbers of classes and not shades.
LEAST_BRIGHT = 32
PAINT_IT = "make the outside black, or pass an array that is True inside"


def as_mask(picture: Picture) -> Array:
    """One byte per pixel, not zero inside. Black is outside, and so is what has no value."""
    is_bare = picture.valid is None and picture.loss is Loss.NONE and picture.pixels.ndim == 2
    if is_bare and picture.numbers is None and are_plain_masks(picture.pixels[np.newaxis]):
        return picture.pixels
    if picture.pixels.dtype.kind not in "buif":
        raise ImageError(f"it must hold numbers, not {picture.pixels.dtype}")
    if _is_damaged(picture):
        picture = _cut_at_half(picture)
    if _has_fractions(picture) or _has_faint_specks(picture.pixels):
        raise ImageError(
            "it holds fractions or faint noise, as probabilities do, so it has no clear outside:"
            " cut it at a threshold, as in mask > 0.5"
        )
    inside = not_black(picture)
    if picture.has_alpha and picture.valid is not None and not inside.any():
        return picture.valid  # A shape painted in black on a transparent ground is still a shape.
    if not inside.all():
        return inside
    is_one_grey = picture.pixels.min() == picture.pixels.max()
    if is_one_grey:
        return inside
    if picture.numbers is None or (picture.numbers.all() and not _is_uniform(picture.numbers)):
        raise ImageError(f"none of it is black, so it has no clear outside: {PAINT_IT}")
    inside = np.asarray(picture.numbers != 0)
    if not (inside.all() or _looks_like_ground(picture, ~inside)):
        raise ImageError(
            "none of it is black, and its palette's first colour is not a dark ground, so that may"
            f" be the inside: {PAINT_IT}"
        )
    return inside


def as_labels(picture: Picture) -> Array:
    """One integer per pixel. In a colour image, each colour 0xRRGGBB is a label."""
    if _is_damaged(picture):
        raise ImageError("lossy compression has changed its labels: save it as PNG or TIFF")
    is_drawn_in_black = picture.has_alpha and not not_black(picture).any()
    if is_drawn_in_black or _is_black_and_white(picture.pixels):
        from scipy import ndimage

        return np.asarray(
            ndimage.label(picture.valid if is_drawn_in_black else not_black(picture))[0]
        )
    if picture.numbers is not None and _has_ground_at_another_index(picture, picture.numbers):
        raise ImageError(
            "its palette's first colour is neither black nor its ground, so its indices may not be"
            " labels: save it with 0 for the ground, or as RGB with a black one"
        )
    stored = picture.pixels if picture.numbers is None else picture.numbers
    labels = kernel_pixels(stored, has_range=True)
    if picture.valid is not None:
        labels = np.where(np.atleast_3d(picture.valid), np.atleast_3d(labels), 0)
    if labels.dtype.kind == "f":
        labels = np.nan_to_num(labels)
        if (labels != np.rint(labels)).any() or np.abs(labels).max() > 2**53:
            raise ImageError("labels must be whole numbers")
        labels = labels.astype(np.int64)
    if labels.ndim == 2:
        return labels
    if (labels == labels[..., :1]).all():
        return labels[..., 0]
    if labels.shape[2] != 3 or labels.dtype != np.uint8:
        raise ImageError("it must have one channel, or be 8-bit colour")
    packed: Array = labels @ np.array([1 << 16, 1 << 8, 1], np.int32)
    return packed


def not_black(picture: Picture) -> Array:
    values = picture.pixels
    if values.dtype.kind == "f":
        values = np.abs(values) > 0  # NaN is outside.
    elif values.dtype not in (np.uint8, np.bool_):
        values = values != 0
    if picture.valid is not None:
        values = np.logical_and(np.atleast_3d(values), np.atleast_3d(picture.valid))
    return values if values.ndim == 2 else np.asarray(values.any(axis=2))


def is_plain_mask(parts: Iterable[Picture]) -> bool:
    """Whether `not_black` of each part of a picture gives what `as_mask` gives of the whole."""
    has_outside = False
    for part in parts:
        if part.loss is not Loss.NONE or part.has_alpha or _has_fractions(part):
            return False
        if _has_faint_specks(part.pixels):
            return False
        has_outside = has_outside or not not_black(part).all()
    return has_outside


def are_plain_masks(masks: Array) -> bool:
    """A quick test that a stack of masks can be taken as they are, as nearly all can."""
    if masks.dtype != np.uint8:
        return bool(masks.dtype == np.bool_)
    step = max(1, PART_PIXELS // masks[0].size)
    for part in (masks[first : first + step] for first in range(0, len(masks), step)):
        # Most have black in a corner, which spares looking further for some.
        if part[:, 0, 0].any() and ((part.min((1, 2)) != 0) & (np.ptp(part, (1, 2)) != 0)).any():
            return False
        # Taking 1 away turns black into 255, which leaves the faintest other value the least.
        if int((part - np.uint8(1)).min()) + 1 < LEAST_BRIGHT <= part.max():
            return False
    return True


def _looks_like_ground(picture: Picture, area: Array) -> bool:
    """A quantiser can put any colour at index 0. A ground is dark, and lies round the rest."""
    greys = np.atleast_3d(picture.pixels).mean(2)
    white = np.iinfo(picture.pixels.dtype).max if picture.pixels.dtype.kind == "u" else np.inf
    is_dark = greys[area].max() < greys[~area].min(initial=white / 2)
    return bool(is_dark and _border_of(area).mean() > 0.5)


def _has_ground_at_another_index(picture: Picture, numbers: Array) -> bool:
    is_first = numbers == 0
    if numbers.ndim != 2 or not not_black(picture)[is_first].any():
        return False
    border = _border_of(numbers)
    counts = np.unique(border[border != 0], return_counts=True)[1]
    return bool(2 * counts.max(initial=0) > len(border))


def _border_of(values: Array) -> Array:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _has_faint_specks(values: Array) -> bool:
    """Whether much of what is not black is faint noise, as in probabilities saved in 8 bits."""
    if values.dtype.kind != "u" or (brightest := int(values.max())) < LEAST_BRIGHT:
        return False
    faint = int(brightest * FAINT)
    bright_count = np.count_nonzero(values > faint)
    if np.count_nonzero(values) - bright_count <= bright_count / 3:
        return False
    is_faint = (values[:, 1:] > 0) & (values[:, 1:] <= faint)
    return bool(is_faint.any() and (values[:, 1:] != values[:, :-1])[is_faint].mean() > 0.5)


def is_flat_areas(picture: Picture) -> bool:
    """Whether it is exactly what masks and label images are, and photos are not."""
    shades = _shades(picture)
    values = len(np.unique(shades))
    if picture.loss is Loss.CERTAIN or values <= 2:
        return picture.loss is not Loss.CERTAIN
    coloured = shades[:, 1:] != 0
    has_ground = values <= FEW_VALUES or not coloured.all()
    is_solid = (shades[:, 1:] == shades[:, :-1])[coloured]
    return bool(has_ground and is_solid.size and is_solid.mean() > SOLID_SHARE)


def is_shapes_on_black(picture: Picture) -> bool:
    """Whether it is a mask whose edges resizing or compression may have softened."""
    from scipy import ndimage

    shades = np.nan_to_num(_shades(picture).astype(float))
    shades /= shades.max() or 1
    is_dark = shades <= FAINT
    if not is_dark.any() or shades[is_dark].mean() > FAINT / 8:
        return False
    within = shades[ndimage.binary_erosion(ndimage.binary_closing(~is_dark), iterations=2)]
    counts = np.sort(np.histogram(within, 4 * FEW_VALUES, (0, 1))[0])
    return bool(counts[-FEW_VALUES // 2 :].sum() >= 0.9 * len(within))


def _shades(picture: Picture) -> Array:
    """Each pixel's brightest channel."""
    return picture.pixels if picture.pixels.ndim == 2 else np.asarray(picture.pixels.max(axis=2))


def _is_damaged(picture: Picture) -> bool:
    """Lossy compression leaves specks round a shape: values that fill no solid patch anywhere."""
    if picture.loss is not Loss.POSSIBLE:
        return picture.loss is Loss.CERTAIN
    shades = _shades(picture)
    brightest = np.nanmax(shades)
    if min(shades.shape) < 3 or brightest < LEAST_BRIGHT:
        return False
    # Thin objects fill no patch either, but their numbers do not crowd at the top.
    is_dense = len(np.unique(shades)) > 0.9 * brightest
    if is_dense and (shades[shades > brightest / 2] > brightest * (1 - FAINT)).mean() < 0.5:
        return False
    across = (shades[:, :-2] == shades[:, 1:-1]) & (shades[:, 2:] == shades[:, 1:-1])
    centres = shades[1:-1, 1:-1]
    down = (shades[:-2, 1:-1] == centres) & (shades[2:, 1:-1] == centres)
    is_solid = across[:-2] & across[1:-1] & across[2:] & down
    values = len(np.unique(shades))
    specks = values - len(np.unique(centres[is_solid]))
    return values > 2 and specks >= max(2, values / 4)


def _cut_at_half(picture: Picture) -> Picture:
    shades = _shades(picture)
    brightest = float(np.nanmax(shades))
    if 1 < brightest < LEAST_BRIGHT:
        raise ImageError("lossy compression has blurred its faint values: save it as PNG or TIFF")
    inside = shades > brightest / 2
    if inside.all():
        has_outside_of_another_colour = picture.pixels.min() < brightest * (1 - FAINT)
    else:
        has_outside_of_another_colour = np.nanmean(shades[~inside]) > brightest * FAINT
    if has_outside_of_another_colour and picture.valid is None:
        raise ImageError(f"none of it is black, so it has no clear outside: {PAINT_IT}")
    return picture._replace(pixels=inside, numbers=None)


def _has_fractions(picture: Picture) -> bool:
    """One value on a ground of zeros is a mask, whatever the value."""
    if picture.pixels.dtype.kind != "f":
        return False
    sizes = np.abs(picture.pixels[not_black(picture)])
    sizes = sizes[sizes > 0]
    if not sizes.size or sizes.min() >= 1:
        return False
    return not _is_uniform(sizes) or sizes.size == picture.pixels.size


def _is_black_and_white(pixels: Array) -> bool:
    if pixels.dtype == np.bool_:
        return True
    white = np.nanmax(pixels) if pixels.dtype.kind in "uif" else None
    if white != 255 and not (white == 65535 and pixels.dtype.type is np.uint16):
        return False
    is_white = np.atleast_3d(pixels == white)
    is_grey = (is_white == is_white[..., :1]).all()
    return bool(is_grey and np.count_nonzero(np.nan_to_num(pixels)) == np.count_nonzero(is_white))


def _is_uniform(values: Array) -> bool:
    return bool(values.min() == values.max())
