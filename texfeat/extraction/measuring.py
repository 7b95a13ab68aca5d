"""Measuring a group of sources in one thread's turn: call the kernels, and make rows."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from .. import _core
from ..array_type import Array
from ..errors import ImageError, storable
from ..images.arrays import as_batch, kernel_pixels
from ..images.picture import check_size
from ..images.prepare.crops import Crop
from ..images.prepare.planes import Plane, ValueRange
from ..images.regions import are_plain_masks
from ..images.sources.source import Source
from ..tables.rows import Row, carried
from .jobs import Job, jobs_of, map_position, type_name
from .jobs import OnPicture as OnPicture
from .settings import Settings
from .summary import RowBatch, Tally

# Pixels per thread in one native call: long enough to hide its cost, and short enough for Ctrl-C.
BATCH_PIXELS = 8 << 20


OnCrop: TypeAlias = Callable[[Row, Crop], None]


class Executor(Protocol):
    """A `concurrent.futures.Executor`, or a Dask client."""

    def submit(self, task: Callable[[], RowBatch], /) -> Any: ...


class Run(NamedTuple):
    """How an extraction is carried out. None of this changes its numbers."""

    threads: int
    keep_going: bool
    progress: bool = False
    executor: Executor | None = None
    on_crop: OnCrop | None = None
    """Called, on any thread, with each row and the pixels that its networks were given."""
    on_picture: OnPicture | None = None
    """Called, on any thread, with each source's name and each of its pages as decoded."""


def measure_sources(
    sources: Iterable[Source],
    settings: Settings,
    run: Run,
    threads: Callable[[], int],
    folder: str = "",
) -> RowBatch:
    """`threads` says how many the kernels may use just now. Relative paths start at `folder`."""
    batch = RowBatch()
    waiting: list[Job] = []
    waiting_pixels = 0

    def flush() -> None:
        nonlocal waiting_pixels
        if waiting:
            _measure_jobs(waiting, settings, run, threads(), batch)
        waiting.clear()
        waiting_pixels = 0

    for source in sources:
        batch.tallies.append(tally := Tally(sources=1))
        head = {"source": source.name}
        if source.metadata:
            head |= carried(source.metadata, settings.names)
        try:
            if settings.processing.is_needed:
                from .by_region import measure_by_region

                measure_by_region(
                    source,
                    settings,
                    batch,
                    head=head,
                    folder=folder,
                    threads=threads,
                    on_picture=run.on_picture,
                )
                continue
            for job in jobs_of(
                source,
                settings,
                head=head,
                tally=tally,
                folder=folder,
                threads=threads,
                on_picture=run.on_picture,
            ):
                waiting.append(job)
                waiting_pixels += job.size
                if waiting_pixels >= BATCH_PIXELS * threads():
                    flush()
        except ImageError as error:
            if not run.keep_going:
                raise failure_of(source, error) from error.__cause__
            flush()
            reason = storable(str(error))
            batch.pieces.append(np.full((1, len(settings.names)), np.nan))
            batch.rows.append(head | {"note": reason})
            tally.rows += 1
            tally.failures.append({"source": source.name, "reason": reason})
    flush()
    return batch


def failure_of(source: Source, error: ImageError) -> ImageError:
    name = source.name if isinstance(source.name, str) else f"image {source.name}"
    return ImageError(f"{name}: {error}")


class Stack(NamedTuple):
    """Arrays along a first axis, which preparation would leave just as they are."""

    images: Array
    masks: Array | None


def as_stack(images: object, masks: object, settings: Settings) -> Stack | None:
    """If the images need nothing done to each, and give one row each."""
    if type(images) is not np.ndarray or images.dtype.kind not in "buif":
        return None
    if settings.processing.is_needed or isinstance(masks, str | os.PathLike):
        return None
    stack, _ = as_batch(images, settings.channel_axis)
    check_size(stack.shape[1:])
    if not len(stack) or settings.tile or settings.colour_families:
        return None
    preparation = settings.preparation
    if preparation.has_several_ranges or not preparation.leaves_untouched(stack.shape[3:]):
        return None
    if masks is None:
        return Stack(stack, None)
    if type(masks) is not np.ndarray or masks.shape not in (stack.shape[:3], stack.shape[1:3]):
        return None
    is_plain = are_plain_masks(masks if masks.ndim == 3 else masks[np.newaxis])
    return Stack(stack, np.broadcast_to(masks, stack.shape[:3])) if is_plain else None


def measure_stack(stack: Stack, part: slice, settings: Settings, threads: int) -> RowBatch:
    """With no work in Python for each image but its row."""
    value_range, first = settings.preparation.ranges[0], part.start
    images = list(kernel_pixels(stack.images[part], has_range=value_range is not None))
    none = [None] * len(images)
    masks = none if stack.masks is None else list(stack.masks[part])
    values, info = _core.measure(settings.plan, images, masks, none, value_range, None, threads)
    tally = Tally(
        len(images), pixel_types=[type_name(stack.images)], has_masks=stack.masks is not None
    )
    rows: list[Row] = [{"source": image} for image in range(first, first + len(images))]
    _complete(rows, info, [tally] * len(rows))
    return RowBatch([settings.in_order(values)], rows, [tally])


def _measure_jobs(
    jobs: list[Job], settings: Settings, run: Run, threads: int, batch: RowBatch
) -> None:
    by_plane = [
        _measure_planes([plane for _, plane in alike], number, jobs, settings, threads)
        for number, alike in enumerate(zip(*(job.planes for job in jobs), strict=True))
    ]
    values, info = by_plane[0]
    if len(by_plane) > 1:
        values = np.hstack([each for each, _ in by_plane])
        for _, other in by_plane[1:]:  # Channels can differ in which pixels hold data.
            other["nan_reasons"] = info["nan_reasons"] = info["nan_reasons"] | other["nan_reasons"]
            other["clipped"] = info["clipped"] = np.maximum(info["clipped"], other["clipped"])
            info = np.where(other["pixels"] > info["pixels"], other, info)
    if lost := [(k, label) for k, job in enumerate(jobs) for label in job.lost_labels]:
        empty = np.zeros(len(lost), info.dtype)
        empty["image"], empty["label"] = np.transpose(lost)
        empty["nan_reasons"] = _core.NO_PIXELS
        info = np.concatenate([info, empty])
        values = np.vstack([values, np.full((len(lost), values.shape[1]), np.nan)])
        order = np.lexsort((info["label"], info["image"]))
        values, info = values[order], info[order]

    images = info["image"].tolist()
    rows = [jobs[image].head.copy() for image in images]
    for row, image, label, top, left in zip(
        rows, images, *_fields(info, "label", "tile_top", "tile_left"), strict=True
    ):
        if label:
            row["object"] = label
        elif settings.tile:
            row["tile_row"], row["tile_col"] = top, left
            if ground := jobs[image].ground:
                row |= map_position(ground, jobs[image].shape, (top, left), settings.tile)
    _complete(rows, info, [jobs[image].tally for image in images])
    for image in set(range(len(jobs))) - set(images):
        jobs[image].tally.without_objects += 1
    batch.rows += rows
    if settings.colour_families:
        colour = _measure_colour(jobs, info, rows, settings, run)
        values = np.hstack([values, *colour])
    batch.pieces.append(settings.in_order(values))


def _measure_planes(
    planes: list[Plane], number: int, jobs: list[Job], settings: Settings, threads: int
) -> tuple[Array, Array]:
    """The plane of this `number` from each job."""
    masks, labels = [plane.mask for plane in planes], [job.labels for job in jobs]
    colours = [plane.colour for plane in planes]

    def measure(plan: _core.Plan, pixels: list[Array], span: ValueRange) -> tuple[Array, Array]:
        return _core.measure(plan, pixels, masks, labels, span, settings.tile, threads, colours)

    given, left = settings.preparation.ranges[number], settings.preparation.kernel_ranges[number]
    values, info = measure(settings.plan, [p.pixels for p in planes], left)
    if unclipped := [plane.unclipped for plane in planes if plane.unclipped is not None]:
        info["clipped"] = measure(_core.Plan(), unclipped, given)[1]["clipped"]
    return values, info


def _measure_colour(
    jobs: list[Job], info: Array, rows: list[Row], settings: Settings, run: Run
) -> Iterator[Array]:
    """Each colour family's columns, for the regions that the kernels found."""
    crops = {}
    for k, (image, pixels, box) in enumerate(
        zip(*_fields(info, "image", "pixels", "bounds"), strict=True)
    ):
        if pixels and (colour := jobs[image].colour):
            crops[k] = colour.part(box, jobs[image].shape)
            # A network's rounding depends on the batch, so its features cannot tell copies.
            rows[k]["pixel_hash"] = crops[k].digest()
            if run.on_crop:
                run.on_crop(rows[k], crops[k])
    for family in settings.colour_families:
        found = family.measure(list(crops.values()), run.threads)
        values = np.full((len(rows), found.shape[1]), np.nan)
        values[list(crops)] = found
        yield values


def _complete(rows: list[Row], info: Array, tallies: list[Tally]) -> None:
    """Add what the kernels say of each row, and count it."""
    facts = _fields(info, "pixels", "nan_reasons", "clipped", "is_scaled")
    for row, tally, pixels, reasons, clipped, is_scaled in zip(rows, tallies, *facts, strict=True):
        tally.add_row(row, pixels, reasons, clipped)
        tally.scaled_rows += is_scaled


def _fields(info: Array, *names: str) -> list[list[Any]]:
    return [info[name].tolist() for name in names]
