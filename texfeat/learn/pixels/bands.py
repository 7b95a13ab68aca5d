"""An image's channels as floats, read a range of rows at a time."""

import contextlib
from collections.abc import Iterator

import numpy as np

from ... import _core
from ...array_type import Array
from ...extraction.settings import Settings
from ...images.prepare.scenes import Scene, open_scene
from ...images.sources.collecting import collect_sources
from ...images.sources.source import ImageSource, Source

# A reader makes several copies of what it reads, in as much as 8 bytes a value.
BYTES_READ_AT_ONCE = 24 << 20
# The extremes of float32 are the usual no-data of a file that declares none.
LARGEST = 1e38
ROWS_PROBED, OPAQUE_SHARE = 16, 0.9


class Bands:
    """The planes that the settings choose, whatever their types and their values for no data."""

    def __init__(self, scene: Scene, settings: Settings) -> None:
        top = scene.read(0, 1)
        self.scene, self.settings = scene, settings.with_channels_of(top)
        self.pixel_type = "float" if top.pixels.dtype.kind == "f" else top.pixels.dtype.name
        self.channel_count = top.channel_count
        """In the file, chosen or not."""
        self._top = top

    @property
    def names(self) -> list[str]:
        """Of the chosen channels, if the file names them."""
        if not (self.chosen and (names := self._top.channel_names)):
            return []
        return [names[k] for k in self.settings.preparation.positions_in(self._top)]

    @property
    def chosen(self) -> tuple[int | str, ...]:
        """Positions or names. Grey and a colour space have none."""
        return self.settings.preparation.chosen_channels

    def __len__(self) -> int:
        return len(self.settings.preparation.suffixes)

    def read(self, first: int, end: int) -> Array:
        """Bands × rows × columns of float32, with NaN for no data."""
        values = np.empty((len(self), end - first, self.scene.shape[1]), np.float32)
        step = max(1, BYTES_READ_AT_ONCE // self._top.pixels.nbytes)
        for top in range(first, end, step):
            self._read_into(values[:, top - first :][:, :step], top)
        return values

    def _read_into(self, values: Array, first: int) -> None:
        picture = self.scene.read(first, first + values.shape[1])
        if picture.valid is not None and picture.is_rgb and picture.pixels.dtype == np.uint8:
            # In an 8-bit photo the no-data value is a colour, and pure red is no hole in green.
            picture = picture._replace(valid=np.asarray(np.atleast_3d(picture.valid).any(2)))
        planes = self.settings.preparation.planes(picture, None)
        for band, (_, plane) in zip(values, planes, strict=True):
            with np.errstate(over="ignore"):
                band[:] = _core.grey(plane.pixels)
            band[np.abs(band) > LARGEST] = np.nan
            if plane.mask is not None:
                band[plane.mask == 0] = np.nan

    def row_ranges(self, cells: int, extra_bands: int = 0) -> Iterator[tuple[int, int]]:
        """Parts of about this many values, counting `extra_bands` that the caller will hold."""
        height, width = self.scene.shape
        step = max(1, cells // (width * (max(len(self), self.channel_count) + extra_bands)))
        return ((first, min(height, first + step)) for first in range(0, height, step))


def sources_of(
    images: ImageSource, labels: "ImageSource | None", settings: Settings
) -> list[Source]:
    axis, pattern = settings.channel_axis, settings.pattern
    return list(collect_sources(images, None, labels, axis, pattern=pattern))


@contextlib.contextmanager
def open_bands(source: Source, settings: Settings) -> Iterator[Bands]:
    reading = settings.reading
    with contextlib.ExitStack() as stack:
        scene = stack.enter_context(open_scene(source.image, reading))
        if scene.raster and reading.by_channel and isinstance(source.image, str):
            shown = stack.enter_context(
                open_scene(source.image, reading._replace(by_channel=False))
            )
            scene = shown if _ends_in_transparency(scene, shown) else scene
        yield Bands(scene, settings)


def _ends_in_transparency(by_channel: Scene, shown: Scene) -> bool:
    """GDAL calls infrared alpha too. True alpha, as of an orthomosaic, is nearly all or nothing."""
    if by_channel.read(0, 1).channel_count == shown.read(0, 1).channel_count:
        return False
    rows = np.unique(np.linspace(0, shown.shape[0] - 1, ROWS_PROBED, dtype=int)).tolist()
    alpha = np.hstack([by_channel.read(row, row + 1).pixels[0, :, -1] for row in rows])
    return bool(np.count_nonzero(alpha == alpha.max()) > OPAQUE_SHARE * np.count_nonzero(alpha))
