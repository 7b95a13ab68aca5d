"""An image's channels as floats, read a range of rows at a time."""

import contextlib
from collections.abc import Iterator

import numpy as np

from ... import _core
from ...array_type import Array
from ...extraction.settings import Settings
from ...images.prepare.scenes import Scene, open_scene
from ...images.sources.source import Source


class Bands:
    """The planes that the settings choose, whatever their types and their values for no data."""

    def __init__(self, scene: Scene, settings: Settings) -> None:
        top = scene.read(0, 1)
        if settings.each_channel:
            settings = settings.with_channel_count(top.channel_count)
        self.scene, self.settings = scene, settings
        self.pixel_type = "float" if top.pixels.dtype.kind == "f" else top.pixels.dtype.name
        self.channel_count = top.channel_count
        """In the file, chosen or not."""
        self.names: list[str] = []
        """Of the chosen channels, if the file names them."""

    def __len__(self) -> int:
        return len(self.settings.preparation.suffixes)

    def read(self, first: int, end: int) -> Array:
        """Bands × rows × columns of float32, with NaN for no data."""
        values = np.empty((len(self), end - first, self.scene.shape[1]), np.float32)
        planes = self.settings.preparation.planes(self.scene.read(first, end), None)
        for band, (_, plane) in zip(values, planes, strict=True):
            with np.errstate(over="ignore"):
                band[:] = _core.grey(plane.pixels)
            band[np.isinf(band)] = np.nan
            if plane.mask is not None:
                band[plane.mask == 0] = np.nan
        return values

    def row_ranges(self, cells: int, extra_bands: int = 0) -> Iterator[tuple[int, int]]:
        """Parts of about this many values, counting `extra_bands` that the caller will hold."""
        height, width = self.scene.shape
        step = max(1, cells // (width * (max(len(self), self.channel_count) + extra_bands)))
        return ((first, min(height, first + step)) for first in range(0, height, step))


@contextlib.contextmanager
def open_bands(source: Source, settings: Settings) -> Iterator[Bands]:
    with open_scene(source.image, settings.reading) as scene:
        yield Bands(scene, settings)
