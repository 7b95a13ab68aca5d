"""From images to rows of features that can be compared: at one scale, and free of their size."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ...extraction.in_memory import extract_sources
from ...extraction.measuring import OnCrop, OnPicture, Run
from ...extraction.settings import check_settings
from ...families import DEEP, DEFAULT_FEATURES
from ...hardware import thread_count
from ...images.formats.opening import shorter_side
from ...images.picture import Picture
from ...images.sources.collecting import collect_sources
from ...images.sources.source import Source, is_path
from ...tables.rows import carried, row_columns
from ...tables.table import FeatureTable
from .image_sizes import USUAL_SIDE, Sizing, are_alike, sizing_for
from .inputs import Inputs
from .per_pixel import without_area
from .pixel_types import PIXEL_TYPES, TypeGuard

Item = TypeVar("Item")


def extract_images(
    images: Any,
    options: dict[str, Any],
    n_jobs: int | None,
    progress: bool,
    on_crop: OnCrop | None,
    limit: int | None = None,
    on_picture: OnPicture | None = None,
    *,
    normalised: bool = True,
) -> Inputs:
    """The table's settings gain the usual side and the pixel types that were found.

    Where `options` have those from an earlier study, they are applied and not found anew.
    """
    options = {name: value for name, value in options.items() if value is not None}
    masks, objects = options.pop("masks", None), options.pop("objects", None)
    options.setdefault("features", DEFAULT_FEATURES)
    usual_side, size = options.pop(USUAL_SIDE, None), options.pop("size", None)
    guard = TypeGuard(options.pop(PIXEL_TYPES, ()), options.get("value_range"))
    settings = check_settings(size=size, **options)
    found = list(collect_sources(images, masks, objects, settings.channel_axis))
    sources = evenly(found, limit or len(found))

    sizing, notes = Sizing(settings.preparation.size, usual_side), []
    # Objects and tiles are measured in pixels, whose scale a larger image does not change.
    in_parts = settings.tile or any(source.objects for source in sources)
    is_undecided = size is None and not usual_side and settings.texture_families and not in_parts
    sides: list[int | None] = [None] * len(sources)
    if is_undecided or usual_side:
        sides = [shorter_side(source.image, settings.channel_axis) for source in sources]
    if is_undecided:
        sizing = sizing_for([side for side in sides if side])
        if sizing.size:
            notes.append(
                f"the images differ in size, so their shorter sides were scaled to {sizing.size}"
            )

    def look_at(name: str | int, picture: Picture) -> None:
        guard.check(picture)
        if on_picture:
            on_picture(name, picture)

    run = Run(thread_count(n_jobs), True, progress, on_crop=on_crop, on_picture=look_at)
    table = _extract_at_sizes(sources, sides, sizing, options, run)
    if guard.refusals and len(table.failures) == len(sources):
        raise ValueError(guard.refusals[0])
    table.notes += notes
    table.settings |= {USUAL_SIDE: sizing.usual_side, PIXEL_TYPES: table.pixel_types}

    by_name = {source.name: source for source in sources}
    for row in table.rows:  # Files have their size in the row already.
        if isinstance(image := by_name[row["source"]].image, Picture):
            row["height"], row["width"] = image.pixels.shape[:2]
    # Rows leave out blank cells, which would reorder a manifest's columns or lose one.
    listed = dict.fromkeys(name for source in sources for name in source.metadata or ())
    about = row_columns(table.rows)
    for name in carried(dict.fromkeys(listed, "filled"), table.names):
        about[name] = about.pop(name, [None] * len(table))
    inputs = Inputs(about, table, by_name, len(found) - len(sources))
    if is_path(images) and os.path.isdir(images):
        inputs.folder = os.path.basename(os.path.abspath(images))
    return without_area(inputs) if normalised else inputs


def comparable_table(inputs: Inputs) -> Inputs:
    """A table of features, as `extract_images` would have left it."""
    if (table := inputs.table) is not None and table.settings:
        settings = table.settings | {USUAL_SIDE: _usual_side(table), PIXEL_TYPES: table.pixel_types}
        inputs = replace(inputs, table=replace(table, settings=settings))
    return without_area(inputs)


def evenly(items: list[Item], most: int) -> list[Item]:
    """All of them, or else `most` at even steps, which reaches every class of a sorted folder."""
    return items if len(items) <= most else [items[k * len(items) // most] for k in range(most)]


def _usual_side(table: FeatureTable) -> int | None:
    """If its images, which were measured at whatever size they had, were all about one."""
    settings = table.settings
    has_textures = any(options["family"] != DEEP for options in settings["features"])
    if settings["size"] or settings["tile"] or settings["objects"] or not has_textures:
        return None
    sides = [min(row["height"], row["width"]) for row in table.rows if "height" in row]
    return sizing_for(sides).usual_side if sides and are_alike(min(sides), max(sides)) else None


def _extract_at_sizes(
    sources: list[Source],
    sides: list[int | None],
    sizing: Sizing,
    options: dict[str, Any],
    run: Run,
) -> FeatureTable:
    is_stray = [sizing.is_stray(side) for side in sides]
    strays = [source for source, stray in zip(sources, is_stray, strict=True) if stray]
    usual = [source for source, stray in zip(sources, is_stray, strict=True) if not stray]
    tables = []
    if usual or not strays:
        tables.append(extract_sources(usual, check_settings(size=sizing.size, **options), run))
        options = options | {"channels": tables[0].settings["channels"]}
    if not strays:
        return tables[0]
    scaled = extract_sources(strays, check_settings(size=sizing.usual_side, **options), run)
    for row in scaled.rows:
        row.setdefault("note", f"its shorter side was scaled to {sizing.usual_side}")
    scaled.notes.append(
        f"images far from the usual size were scaled to a shorter side of {sizing.usual_side}"
        f" ({len(strays):,} of {len(sources):,})"
    )
    scaled.settings["size"] = None
    return _in_order_of(sources, [*tables, scaled])


def _in_order_of(sources: Sequence[Source], tables: Sequence[FeatureTable]) -> FeatureTable:
    rows = [row for table in tables for row in table.rows]
    places = defaultdict(list)
    for k, row in enumerate(rows):
        places[row["source"]].append(k)
    # A manifest can list a file more than once, and each listing has its share of the file's rows.
    listings = Counter(source.name for source in sources)
    shares = {name: iter(np.array_split(places[name], count)) for name, count in listings.items()}
    order = [k for source in sources for k in next(shares[source.name])]
    return replace(
        tables[0],
        values=np.vstack([table.values for table in tables])[order],
        rows=[rows[k] for k in order],
        failures=[failure for table in tables for failure in table.failures],
        pixel_types=sorted({name for table in tables for name in table.pixel_types}),
        notes=list(dict.fromkeys(note for table in tables for note in table.notes)),
    )
