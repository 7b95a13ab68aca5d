"""From images to rows of features, measured at one scale."""

from typing import Any, TypeVar

import numpy as np

from ..extraction import extract_sources
from ..families import DEFAULT_FEATURES
from ..hardware import thread_count
from ..images.collecting import collect_sources
from ..images.files import shorter_side
from ..images.picture import Picture
from ..measuring import OnCrop, OnPicture, Run
from ..rows import carried, row_columns
from ..settings import check_settings
from .inputs import Inputs

Item = TypeVar("Item")

SIZE_PERCENTILE = 10


def extract_images(
    images: Any,
    options: dict[str, Any],
    n_jobs: int | None,
    progress: bool,
    on_crop: OnCrop | None,
    limit: int | None = None,
    on_picture: OnPicture | None = None,
) -> Inputs:
    options = {name: value for name, value in options.items() if value is not None}
    masks, objects = options.pop("masks", None), options.pop("objects", None)
    features, size = options.pop("features", DEFAULT_FEATURES), options.pop("size", None)
    settings = check_settings(features, size=size, **options)
    found = list(collect_sources(images, masks, objects, settings.channel_axis))
    sources = evenly(found, limit or len(found))
    notes = []
    # Objects and tiles are measured in pixels, whose scale a larger image does not change.
    in_parts = settings.tile or any(source.objects for source in sources)
    if size is None and settings.texture_families and not in_parts:
        sides = [side for s in sources if (side := shorter_side(s.image, settings.channel_axis))]
        if len(set(sides)) > 1:
            size = int(np.percentile(sides, SIZE_PERCENTILE, method="lower"))
            settings = check_settings(features, size=size, **options)
            notes.append(f"the images differ in size, so their shorter sides were scaled to {size}")
    run = Run(thread_count(n_jobs), True, progress, on_crop=on_crop, on_picture=on_picture)
    table = extract_sources(sources, settings, run)
    table.notes += notes
    by_name = {source.name: source for source in sources}
    for row in table.rows:  # Files have their size in the row already.
        if isinstance(image := by_name[row["source"]].image, Picture):
            row["height"], row["width"] = image.pixels.shape[:2]
    # Rows leave out blank cells, which would reorder a manifest's columns or lose one.
    listed = dict.fromkeys(name for source in sources for name in source.metadata or ())
    about = row_columns(table.rows)
    for name in carried(dict.fromkeys(listed, "filled"), table.names):
        about[name] = about.pop(name, [None] * len(table))
    return Inputs(about, table, by_name, len(found) - len(sources))


def evenly(items: list[Item], most: int) -> list[Item]:
    """All of them, or else `most` at even steps, which reaches every class of a sorted folder."""
    return items if len(items) <= most else [items[k * len(items) // most] for k in range(most)]
