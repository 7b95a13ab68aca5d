"""Whether new images have their values on the scale of a model's training images."""

from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import ArrayLike

from ...errors import ImageError
from ...extraction.option_checks import check_ranges
from ...images.picture import Picture
from ...images.prepare.planes import ValueRanges

# The key of a study's settings that lists its images' types.
PIXEL_TYPES = "pixel_types"
BYTE_RANGE = (0.0, 255.0)
# A range is taken to fit another type if it holds this share of an image's values.
SHARE_IN_RANGE = 0.9
SAMPLE_SIDE = 256


def scales_of(types: Iterable[str]) -> set[str]:
    """Floats differ only in precision, and black-and-white images are measured as 0 and 255."""
    return {"float" if "float" in name else name.replace("bool", "uint8") for name in types}


def fixed_range(value_range: ValueRanges, types: Collection[str]) -> ValueRanges:
    """The values that stood for black and white in all these images, if any did."""
    checked = check_ranges(value_range)
    if checked is None and scales_of(types) == {"uint8"}:
        return BYTE_RANGE
    return checked if isinstance(checked, tuple) else None


def refusal(found: Iterable[str], trained: Collection[str], value_range: ValueRanges) -> str:
    advice = (
        "say which of their values are black and white (--range, value_range=)"
        if fixed_range(value_range, trained)
        else "convert them, or train with a value range (--range, value_range=)"
    )
    return (
        f"the model was trained on {' and '.join(trained)} pixels, and these are"
        f" {' and '.join(found)}, which may be on another scale: {advice}"
    )


class TypeGuard:
    """Call `check` with each picture, to make those of another scale fail."""

    def __init__(self, trained: Collection[str], value_range: ValueRanges) -> None:
        self._trained, self._range = trained, check_ranges(value_range)
        self.refusals: list[str] = []

    def check(self, picture: Picture) -> None:
        names = sorted({each.name for each in picture.channel_types or [picture.pixels.dtype]})
        if not self._trained or self._range == "image":
            return
        if scales_of(names) <= scales_of(self._trained):
            return
        if not (isinstance(self._range, tuple) and _fits(picture, *_span_of(self._range))):
            self.refusals.append(reason := refusal(names, self._trained, self._range))
            raise ImageError(reason)


def _span_of(ranges: ArrayLike) -> tuple[float, float]:
    return float(np.min(ranges)), float(np.max(ranges))


def _fits(picture: Picture, low: float, high: float) -> bool:
    """The type must reach over the range, and the values lie in it, over more than one grey."""
    pixels = picture.pixels
    if pixels.dtype.kind in "iu" and np.iinfo(pixels.dtype).max < high - 1:
        return False
    sampled = tuple(slice(None, None, side // SAMPLE_SIDE + 1) for side in pixels.shape[:2])
    values = pixels[sampled] if picture.valid is None else pixels[sampled][picture.valid[sampled]]
    values = values[np.isfinite(values)].astype(np.float64)
    inside = values[(low <= values) & (values <= high)]
    is_inside = len(inside) >= max(SHARE_IN_RANGE * len(values), 1)
    return bool(is_inside and np.ptp(inside) > (high - low) / BYTE_RANGE[1])
