"""A contact sheet: the image, and each feature's map with a colour bar."""

import copy
import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..array_type import Array
from ..images.picture import each_array
from ..images.prepare.thumbnails import for_display
from .job import MapJob

MAX_CELLS = 600  # Along a panel's longer side. More would not show.
MAX_PANELS = 120
PANEL_INCHES = 3


def draw_sheet(job: MapJob, path: Path, threads: int, progress: bool) -> None:
    names = job.settings.names
    if len(names) > MAX_PANELS:
        raise ValueError(f"a sheet shows up to {MAX_PANELS} features: choose fewer, or save a .tif")
    step = job.step * math.ceil(max(job.shape) / MAX_CELLS)
    job = copy.copy(job)
    job.step = step
    planes = np.hstack([block for _, block in job.blocks(threads, progress)])
    height, width = job.scene.shape
    preview = np.vstack([_preview_row(job, r) for r in range(0, height, step)])

    across = len(names) + 1 if len(names) < 4 else math.ceil(math.sqrt(1.3 * (len(names) + 1)))
    down = math.ceil((len(names) + 1) / across)
    aspect = min(max(height / width, 0.3), 2)
    size = across * PANEL_INCHES, down * (0.76 * PANEL_INCHES * aspect + 0.35)
    figure = Figure(figsize=size, dpi=max(100, 500 // across), layout="constrained")
    panels = list(figure.subplots(down, across, squeeze=False).flat)
    for panel in panels:
        panel.set_axis_off()
    panels[0].imshow(for_display(preview), cmap="gray", vmin=0, vmax=255)
    panels[0].set_title(f"image, window {job.window}", fontsize=9)
    for panel, name, plane in zip(panels[1:], names, planes, strict=False):
        low, high = _display_range(plane)
        shown = panel.imshow(plane, vmin=low, vmax=high)
        panel.set_title(name, fontsize=9 if len(name) < 32 else 7.5)
        bar = figure.colorbar(shown, cax=panel.inset_axes((1.03, 0, 0.05, 1)))
        bar.ax.tick_params(labelsize=7)
        bar.ax.yaxis.get_offset_text().set_fontsize(7)
    figure.savefig(path, format="png")


def _preview_row(job: MapJob, row: int) -> Array:
    picture = job.scene.read(row, row + 1)
    pixels = np.atleast_3d(picture.pixels[:, :: job.step])
    if pixels.shape[2] > 1 and not (picture.is_rgb and pixels.shape[2] == 3):
        # Bands are not colours, so the first that is measured stands for them all.
        shown = (job.settings.preparation.positions_in(picture) or [0])[0]
        picture = each_array(picture, lambda a: a[..., shown : shown + 1] if a.ndim == 3 else a)
        pixels = picture.pixels[:, :: job.step]
    if picture.valid is None or pixels.dtype == np.uint8:
        return pixels.copy()  # A view would keep the whole row alive.
    return np.where(np.atleast_3d(picture.valid[:, :: job.step]), pixels, np.nan)


def _display_range(plane: Array) -> tuple[float, float]:
    """A few extreme windows would otherwise take all the colours."""
    values = plane[np.isfinite(plane)]
    if not values.size:
        return 0, 1
    low, high = np.percentile(values, [1, 99])
    return (low, high) if low < high else (values.min(), values.max())
