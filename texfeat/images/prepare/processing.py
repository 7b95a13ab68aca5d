"""How a volume is processed, or an image as one slice. `processed_volume` does the work."""

import functools
from dataclasses import dataclass

from ..places import Numbers


@dataclass(frozen=True)
class Processing:
    """The options of these names. Lengths are listed for (z, y, x) or (y, x), or once for all."""

    volumes: bool = False
    spacing: Numbers | None = None
    resample: tuple[float | None, ...] | None = None
    interpolation: str = "linear"
    normalize: float | None = None
    include: tuple[float | None, float | None] | None = None
    include_sigma: float | None = None

    @property
    def needs_lengths(self) -> bool:
        """Otherwise an image is measured in pixels, whatever its file says."""
        return bool(self.volumes or self.spacing or self.resample)

    @functools.cached_property
    def is_needed(self) -> bool:
        return bool(self.needs_lengths or self.normalize or self.include or self.include_sigma)

    def for_each_axis(self, lengths: tuple[float | None, ...]) -> tuple[float | None, ...]:
        """An image is one slice, whose thickness is None."""
        if len(lengths) == 1:
            lengths *= 3 if self.volumes else 2
        return (None, *lengths)[-3:]
