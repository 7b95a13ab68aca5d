"""Computing a map in blocks of rows, so that neither the scene nor the map is ever held whole."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _core
from ..array_type import Array
from ..errors import ImageError, whole_number
from ..images.collecting import collect_sources
from ..images.partners import as_mask
from ..images.picture import describe_shape
from ..images.prepare import Plane
from ..images.scenes import Scene, open_scene
from ..images.sources import is_path
from ..settings import Settings

BLOCK_BYTES = 48 << 20
BLOCK_PIXELS = 8 << 20


class MapJob:
    def __init__(
        self, scene: Scene, mask: Scene | None, settings: Settings, window: int, step: int
    ) -> None:
        if mask and mask.shape != scene.shape:
            raise ImageError(
                f"the image is {describe_shape(scene.shape)} (rows × columns), but the mask is"
                f" {describe_shape(mask.shape)}"
            )
        if settings.each_channel:
            settings = settings.with_channel_count(scene.read(0, 1).channel_count)
        self.scene, self.mask, self.settings = scene, mask, settings
        self.window, self.step = window, step

    @property
    def shape(self) -> tuple[int, int]:
        return -(-self.scene.shape[0] // self.step), -(-self.scene.shape[1] // self.step)

    def blocks(self, threads: int, progress: bool) -> Iterator[tuple[int, Array]]:
        """Each block's first row in the map, and its features × rows × columns."""
        from tqdm import tqdm

        (rows, cols), (height, width), half = self.shape, self.scene.shape, self.window // 2
        ranges, levels_only = self._ranges(), self.settings.preparation.value_range is None
        fitting = BLOCK_BYTES // (4 * cols * len(self.settings.names))
        per_block = max(1, min(fitting, BLOCK_PIXELS // (width * self.step)))
        with tqdm(total=rows, unit=" rows", leave=False, disable=not progress) as bar:
            for first in range(0, rows, per_block):
                count, centre = min(per_block, rows - first), first * self.step
                top = max(0, centre - half)
                end = min(height, centre + (count - 1) * self.step + half + 1)
                grid = self.window, self.step, centre - top, count
                by_channel = [
                    _core.texture_map(self.settings.plan, *plane, span, levels_only, *grid, threads)
                    for plane, span in zip(self._planes(top, end), ranges, strict=True)
                ]
                yield first, by_channel[0] if len(by_channel) == 1 else np.vstack(by_channel)
                bar.update(count)

    def _planes(self, first: int, end: int) -> list[Plane]:
        inside = as_mask(self.mask.read(first, end)) if self.mask else None
        return self.settings.preparation.planes(self.scene.read(first, end), inside)

    def _ranges(self) -> list[tuple[float, float]]:
        """Each channel's range, which takes a pass over the scene if it must come from there."""
        planes, given = self._planes(0, 1), self.settings.preparation.value_range
        if isinstance(given, tuple) or (given is None and planes[0].pixels.dtype == np.uint8):
            return [given or (0, 255)] * len(planes)
        height, width = self.scene.shape
        finders = [_core.RangeFinder(height * width) for _ in planes]
        for first in range(0, height, step := max(1, BLOCK_PIXELS // width)):
            for finder, plane in zip(
                finders, self._planes(first, min(height, first + step)), strict=True
            ):
                finder.add(*plane)
        return [finder.extremes() if given else finder.trimmed() for finder in finders]


def check_window(window: Any, step: Any) -> tuple[int, int]:
    window = whole_number("window", window, 3, _core.MAX_WINDOW)
    if window % 2 == 0:
        raise ValueError(f"window must be odd, so as to have a centre: try {window + 1}")
    return window, whole_number("step", step, 1, _core.MAX_PIXELS)


@contextlib.contextmanager
def open_map(image: Any, mask: Any, settings: Settings, window: Any, step: Any) -> Iterator[MapJob]:
    window, step = check_window(window, step)
    if settings.colour_families:
        raise ValueError("a map takes texture features only: for a network, extract with tiles")
    if mask is None and is_path(image) and os.path.isfile(external := f"{os.fspath(image)}.msk"):
        mask = external  # Where GDAL keeps a mask that is not inside the file.
    sources = list(collect_sources(image, mask, None, settings.channel_axis))
    if len(sources) != 1:
        raise ValueError(f"a map is of one image, and this is {len(sources)}")
    with contextlib.ExitStack() as stack:
        source = sources[0]
        try:
            scene = stack.enter_context(open_scene(source.image, settings.channel_axis))
            inside = source.mask and stack.enter_context(open_scene(source.mask, None, True))
            yield MapJob(scene, inside or None, settings, window, step)
        except ImageError as error:
            if isinstance(source.name, int):
                raise
            raise ImageError(f"{source.name}: {error}") from error.__cause__
