"""Measuring a group of sources in one thread's turn: decode, prepare, call the kernels."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from ..array_type import Array
from ..errors import ImageError, storable
from ..images.arrays import kernel_pixels
from ..images.picture import Picture
from ..images.prepare.crops import Crop, colour_pixels
from ..images.prepare.masks import MaskReader
from ..images.prepare.planes import Plane, ValueRange, both
from ..images.sources.source import Source, pictures_of
from ..tables.rows import CLIPPED_SHARE, Row, carried, clipping_note, note_for
from .settings import Settings
from .summary import Block, Tally

# Pixels per thread in one native call: long enough to hide its cost, and short enough for Ctrl-C.
BATCH_PIXELS = 8 << 20
MAX_TILES = 10_000_000


OnCrop: TypeAlias = Callable[[Row, Crop], None]
OnPicture: TypeAlias = Callable[[str | int, Picture], None]


class Run(NamedTuple):
    """How an extraction is carried out. None of this changes its numbers."""

    threads: int
    keep_going: bool
    progress: bool = False
    executor: Any = None
    on_crop: OnCrop | None = None
    """Called, on any thread, with each row and the pixels that its networks were given."""
    on_picture: OnPicture | None = None
    """Called, on any thread, with each source's name and each of its pages as decoded."""


class Job(NamedTuple):
    """One page, ready for the kernels."""

    tally: Tally
    head: Row
    planes: list[Plane]
    labels: Array | None = None
    lost_labels: tuple[int, ...] = ()
    """Objects too small to survive resizing."""
    colour: Crop | None = None
    """The whole picture, if a family takes it."""

    @property
    def size(self) -> int:
        held = 0 if self.colour is None else self.colour.pixels.size
        return self.planes[0].pixels.size * len(self.planes) + held


def measure_sources(
    sources: Iterable[Source],
    settings: Settings,
    run: Run,
    threads: Callable[[], int],
    folder: str = "",
) -> Block:
    """`threads` says how many the kernels may use just now. Relative paths start at `folder`."""
    block = Block()
    waiting: list[Job] = []
    waiting_pixels = 0

    def flush() -> None:
        nonlocal waiting_pixels
        if waiting:
            _measure_jobs(waiting, settings, run, threads(), block)
        waiting.clear()
        waiting_pixels = 0

    for source in sources:
        block.tallies.append(tally := Tally(sources=1))
        head = {"source": source.name}
        if source.metadata:
            head |= carried(source.metadata, settings.names)
        try:
            for job in _jobs(source, head, settings, run, tally, folder, threads):
                waiting.append(job)
                waiting_pixels += job.size
                if waiting_pixels >= BATCH_PIXELS * threads():
                    flush()
        except ImageError as error:
            if not run.keep_going:
                raise failure_of(source, error) from error.__cause__
            flush()
            reason = storable(str(error))
            block.pieces.append(np.full((1, len(settings.names)), np.nan))
            block.rows.append(head | {"note": reason})
            tally.rows += 1
            tally.failures.append({"source": source.name, "reason": reason})
    flush()
    return block


def failure_of(source: Source, error: ImageError) -> ImageError:
    name = source.name if isinstance(source.name, str) else f"image {source.name}"
    return ImageError(f"{name}: {error}")


class Stack(NamedTuple):
    """Grey or RGB arrays along a first axis, which the kernels can take just as they are."""

    images: Array
    masks: Array | None


def measure_stack(stack: Stack, part: slice, settings: Settings, threads: int) -> Block:
    """The short way, with no work in Python for each image but its row."""
    value_range, first = settings.preparation.value_range, part.start
    images = list(kernel_pixels(stack.images[part], has_range=value_range is not None))
    none = [None] * len(images)
    masks = none if stack.masks is None else list(stack.masks[part])
    values, info = _core.measure(settings.plan, images, masks, none, value_range, None, threads)
    regions = [] if stack.masks is None else ["masks"]
    tally = Tally(len(images), pixel_types=[_type_name(stack.images)], regions=regions)
    rows: list[Row] = [{"source": image} for image in range(first, first + len(images))]
    _complete(rows, info, [tally] * len(rows))
    return Block([settings.in_order(values)], rows, [tally])


def _jobs(
    source: Source,
    head: Row,
    settings: Settings,
    run: Run,
    tally: Tally,
    folder: str,
    threads: Callable[[], int],
) -> Iterator[Job]:
    preparation = settings.preparation
    masks = None if source.mask is None else MaskReader(source.mask, "mask", folder)
    objects = None if source.objects is None else MaskReader(source.objects, "label image", folder)
    tally.regions = ["masks"] * bool(masks) + ["objects"] * bool(objects)
    settings.check_objects(objects)
    for picture, digest in pictures_of(source, settings.reading, folder):
        if settings.each_channel and picture.channel_count != len(preparation.channels or ()):
            raise ImageError(
                f"it has {picture.channel_count} channels, and the first image has"
                f" {len(preparation.channels or ())}: measure them apart, or choose channel numbers"
            )
        mask = masks.next_for(picture) if masks else None
        labels = objects.next_for(picture) if objects else None
        in_objects = None
        if labels is not None and preparation.takes_range_from_objects(picture):
            in_objects = labels != 0
        try:
            planes = preparation.planes(picture, both(mask, in_objects), threads())
        except MemoryError:
            raise ImageError("there is not enough memory to prepare it") from None
        if settings.tile:
            _check_tile_count(planes[0].pixels.shape, settings.tile)
        about = head if picture.page is None else head | {"page": picture.page}
        if digest:
            height, width = picture.pixels.shape[:2]
            about = about | {"height": height, "width": width, "hash": digest}
        job = Job(tally, about, planes, labels)
        if job.labels is not None and preparation.size:
            resized = preparation.resize_nearest(job.labels)
            lost = np.setdiff1d(job.labels, resized)
            job = job._replace(labels=resized, lost_labels=tuple(lost[lost != 0].tolist()))
        if settings.colour_families:
            is_region = bool(masks or objects or settings.tile)
            job = job._replace(
                colour=Crop(colour_pixels(picture, preparation, in_objects), is_region)
            )
        if picture.page is None:
            _check_used_up(masks, objects)
        if _type_name(picture.pixels) not in tally.pixel_types:
            tally.pixel_types.append(_type_name(picture.pixels))
        if run.on_picture:
            run.on_picture(source.name, picture)
        yield job
    _check_used_up(masks, objects)


def _check_used_up(*readers: MaskReader | None) -> None:
    for reader in readers:
        if reader:
            reader.check_used_up()


def _check_tile_count(shape: tuple[int, ...], tile: tuple[int, int]) -> None:
    count = -(-shape[0] // tile[0]) * -(-shape[1] // tile[1])
    if count > MAX_TILES:
        raise ImageError(f"it would give {count:,} tiles, past {MAX_TILES:,}: use larger tiles")


def _measure_jobs(
    jobs: list[Job], settings: Settings, run: Run, threads: int, block: Block
) -> None:
    by_channel = [
        _measure_planes([job.planes[channel] for job in jobs], jobs, settings, threads)
        for channel in range(len(jobs[0].planes))
    ]
    values, info = by_channel[0]
    if len(by_channel) > 1:
        values = np.hstack([each for each, _ in by_channel])
        for _, other in by_channel[1:]:  # Channels can differ in which pixels hold data.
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
    for row, label, top, left in zip(
        rows, *_fields(info, "label", "tile_top", "tile_left"), strict=True
    ):
        if label:
            row["object"] = label
        elif settings.tile:
            row["tile_row"], row["tile_col"] = top, left
    _complete(rows, info, [jobs[image].tally for image in images])
    for image in set(range(len(jobs))) - set(images):
        jobs[image].tally.without_objects += 1
    block.rows += rows
    if settings.colour_families:
        colour = _measure_colour(jobs, info, rows, settings, run)
        values = np.hstack([values, *colour])
    block.pieces.append(settings.in_order(values))


def _measure_planes(
    planes: list[Plane], jobs: list[Job], settings: Settings, threads: int
) -> tuple[Array, Array]:
    masks, labels = [plane.mask for plane in planes], [job.labels for job in jobs]

    def measure(plan: _core.Plan, pixels: list[Array], span: ValueRange) -> tuple[Array, Array]:
        return _core.measure(plan, pixels, masks, labels, span, settings.tile, threads)

    preparation = settings.preparation
    values, info = measure(settings.plan, [p.pixels for p in planes], preparation.kernel_range)
    if unclipped := [plane.unclipped for plane in planes if plane.unclipped is not None]:
        info["clipped"] = measure(_core.Plan(), unclipped, preparation.value_range)[1]["clipped"]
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
            crops[k] = colour.part(box, jobs[image].planes[0].pixels.shape)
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
    facts = _fields(info, "pixels", "nan_reasons", "clipped")
    for row, tally, pixels, reasons, clipped in zip(rows, tallies, *facts, strict=True):
        row["pixels"] = pixels
        tally.rows += 1
        tally.measured_rows += pixels > 0
        if reasons:
            row["note"] = note_for(reasons)
            tally.rows_with_nan += 1
        if clipped > CLIPPED_SHARE * pixels:
            share = clipped / pixels
            row["note"] = "; ".join(filter(None, [row.get("note"), clipping_note(share)]))
            tally.clipped_rows += 1
            tally.most_clipped = max(tally.most_clipped, share)


def _fields(info: Array, *names: str) -> list[list[Any]]:
    return [info[name].tolist() for name in names]


def _type_name(pixels: Array) -> str:
    name: str = pixels.dtype.type.__name__  # A tenth of the cost of dtype.name.
    return name
