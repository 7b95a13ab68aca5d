"""Measuring textures in a central window, so that images of all sizes give as many pixels.

Even a feature whose mean is free of size is noisier in a smaller image, and a classifier can read
that noise.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, fields

from ...array_type import Array
from ...extraction.settings import Settings
from ...images.picture import Picture, each_array
from ...images.prepare.planes import Plane, Preparation


def in_window(settings: Settings, window: tuple[int, int]) -> Settings:
    """For images without masks, objects or tiles. An image that is smaller is taken as it is."""
    given = {field.name: getattr(settings, field.name) for field in fields(Settings)}
    return _WindowedSettings(**given, window=window)


@dataclass(frozen=True, kw_only=True)
class _WindowedSettings(Settings):
    window: tuple[int, int]

    @functools.cached_property
    def preparation(self) -> Preparation:
        whole = super().preparation
        return _WindowedPreparation(**vars(whole), whole=whole, window=self.window)


@dataclass(frozen=True, kw_only=True)
class _WindowedPreparation(Preparation):
    whole: Preparation
    window: tuple[int, int]

    def shape_of(self, array: Array) -> tuple[int, int]:
        rows, cols = self.whole.shape_of(array)
        return min(rows, self.window[0]), min(cols, self.window[1])

    def planes(
        self, picture: Picture, mask: Array | None, threads: int = 1
    ) -> Iterator[tuple[str, Plane]]:
        if self.size is None:  # Cut first, since preprocessing depends on the size too.
            return self.whole.planes(each_array(picture, self._centre), mask, threads)
        return (
            (suffix, Plane._make(None if each is None else self._centre(each) for each in plane))
            for suffix, plane in self.whole.planes(picture, mask, threads)
        )

    def _centre(self, array: Array) -> Array:
        rows, cols = self.window
        top, left = max(array.shape[0] - rows, 0) // 2, max(array.shape[1] - cols, 0) // 2
        return array[top : top + rows, left : left + cols]
