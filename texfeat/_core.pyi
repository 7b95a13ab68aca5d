import enum
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Range: TypeAlias = tuple[float, float] | Literal["image"] | None

MAX_PIXELS: int
MAX_LEVELS: int
MAX_POINTS: int
MAX_RADIUS: int
MAX_WINDOW: int

def supported_targets() -> list[str]: ...
def current_target() -> str: ...
def use_target(name: str) -> None: ...

class LbpRing(enum.Enum):
    CIRCLE_3X3 = 0
    SQUARE_3X3 = 1
    SAMPLED = 2

class GlcmSettings:
    def __init__(self, levels: int, distance: int, symmetric: bool, /) -> None: ...

class GlrlmSettings:
    def __init__(self, levels: int, relative: bool, /) -> None: ...

class LbpSettings:
    def __init__(
        self, ring: LbpRing, border: int, samples: Sequence[Sequence[tuple[int, int, int]]], /
    ) -> None: ...

class Plan:
    def add_glcm(
        self, settings: GlcmSettings, direction_sets: Sequence[int], statistics: Sequence[int], /
    ) -> None: ...
    def add_glrlm(
        self, settings: GlrlmSettings, direction_sets: Sequence[int], statistics: Sequence[int], /
    ) -> None: ...
    def add_lbp(self, settings: LbpSettings, bins: Sequence[int], /) -> None: ...
    def add_focus(self, measures: Sequence[int], /) -> None: ...

class RangeFinder:
    def __init__(self, max_pixels: int, /) -> None: ...
    def add(self, image: _Array, mask: _Array | None, /) -> None: ...
    def extremes(self) -> tuple[float, float]: ...
    def trimmed(self) -> tuple[float, float]: ...

def texture_map(
    plan: Plan,
    image: _Array,
    mask: _Array | None,
    value_range: tuple[float, float],
    levels_only: bool,
    window: int,
    step: int,
    first_row: int,
    rows: int,
    threads: int,
    /,
) -> NDArray[np.float32]: ...

# For each row of the first array, the second has the image, the label, a tile's top and left, the
# pixels, the gap bits, the clipped pixels, and the bounding box's top, left, rows and columns.
def measure(
    plan: Plan,
    images: Sequence[_Array],
    masks: Sequence[_Array | None],
    labels: Sequence[_Array | None],
    value_range: _Range,
    tile: tuple[int, int] | None,
    threads: int,
    /,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...
def glcm_matrix(
    image: _Array, mask: _Array | None, value_range: _Range, settings: GlcmSettings, way: int, /
) -> NDArray[np.int64]: ...
def glrlm_matrix(
    image: _Array, mask: _Array | None, value_range: _Range, settings: GlrlmSettings, way: int, /
) -> NDArray[np.int64]: ...
def lbp_codes(
    image: _Array, value_range: _Range, settings: LbpSettings, /
) -> NDArray[np.uint32]: ...
def level_range(
    image: _Array, mask: _Array | None, value_range: _Range, /
) -> tuple[float, float]: ...
def grey(image: _Array, /) -> _Array: ...
def filled(image: _Array, mask: _Array, /) -> _Array: ...
