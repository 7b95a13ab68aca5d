"""`extract`: images in, a table of features out."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Literal

import numpy as np

from ..array_type import Array
from ..errors import ImageError, one_of
from ..families import DEFAULT_FEATURES, Features
from ..hardware import thread_count
from ..images.arrays import as_batch
from ..images.picture import admit
from ..images.regions import has_faint_specks
from ..images.sources.collecting import collect_sources
from ..images.sources.search import describe_passed_over
from ..images.sources.source import Source, pictures_of
from ..tables.table import FeatureTable
from .measuring import Run, Stack, failure_of
from .settings import Settings, check_settings
from .summary import Block, Tally
from .workers import measure_in_order, measure_stack_in_order, with_progress


def extract(
    images: Any,
    features: Features = DEFAULT_FEATURES,
    *,
    masks: Any = None,
    objects: Any = None,
    tile: int | tuple[int, int] | None = None,
    channels: str | int | Sequence[int] = "gray",
    channel_axis: int | None = None,
    value_range: tuple[float, float] | Literal["image"] | None = None,
    size: int | tuple[int, int] | None = None,
    preprocess: str | Sequence[str] | None = None,
    n_jobs: int | None = -1,
    executor: Any = None,
    on_error: Literal["raise", "nan"] = "raise",
    progress: bool = False,
) -> FeatureTable:
    """Compute texture features: one row per image, page, object or tile.

    Parameters
    ----------
    images : array, Pillow image, path, or iterable of them
        A 2-D array is one image, a last axis of 3 is colour, and a further leading axis is the
        batch. A path is an image file, a folder (searched at any depth) or a manifest.
    features : str, family, or sequence of them
        Family names (``"glcm"``, ``"glrlm"``, ``"lbp"``, ``"focus"``), column names such as
        ``"focus_lapv"``, or `GLCM`, `GLRLM`, `LBP` and `Focus` objects. By default all 116. With
        the ``deep`` extra, also a network: ``"deep:resnet50"``, or a `texfeat.deep.Deep`.
    masks : array, image, path, folder, or iterable of them, optional
        Only pixels where the mask is not black count. Give one per image, one for all, or a folder
        whose files are named like the images.
    objects : like `masks`, optional
        Label images. Each label but 0 gives a row, as does each piece of a black-and-white image.
    tile : int or (rows, columns), optional
        Each tile gives a row. Those at the right and bottom edges may be smaller.
    channels : "gray", "each", or channel numbers
        Measure the grey image, or give channels their own columns.
    channel_axis : int, optional
        The axis of an array that holds its channels.
    value_range : (low, high) or "image", optional
        The values that stand for black and white. Others are clipped. By default it is 0 to 255
        for uint8. Other types stay in their own units, with grey levels from each image's range.
    size : int or (rows, columns), optional
        Resize first: the shorter side to this length, or to exactly this shape.
    preprocess : "paper" or sequence of steps, optional
        From ``"gaussian"``, ``"median"``, ``"clahe"`` and ``"minmax"``. ``"paper"`` is all four.
    n_jobs : int
        Threads, as in scikit-learn: -1 is every core that the process may use.
    executor : concurrent.futures.Executor or Dask client, optional
        Measure there instead. Its workers read the files themselves, and return only features.
    on_error : {"raise", "nan"}
        With ``"nan"``, an image that cannot be read keeps a row of NaN and is listed in
        ``failures``.
    progress : bool
        Show a progress bar on standard error.

    Returns
    -------
    FeatureTable
        A feature with nothing to count is NaN, and its row has a ``note`` that says why.

    Raises
    ------
    ImageError
        If an image or its mask cannot be read or measured.

    Examples
    --------
    Each row of this image steps through the four levels, so every pair along it differs by one.

    >>> from texfeat import GLCM
    >>> ramp = np.tile(np.uint8([0, 64, 128, 192]), (4, 1))
    >>> extract(ramp).values.shape
    (1, 116)
    >>> extract(ramp, GLCM(levels=4, angles=[0, 90], per_angle=True, statistics="contrast")).values
    array([[1., 0.]])
    """
    settings = check_settings(
        features,
        tile=tile,
        channels=channels,
        channel_axis=channel_axis,
        value_range=value_range,
        size=size,
        preprocess=preprocess,
    )
    threads = thread_count(n_jobs)
    keep_going = one_of("on_error", on_error, ("raise", "nan")) == "nan"
    settings.check_objects(objects)

    stack = _plain_stack(images, masks, settings) if objects is None and executor is None else None
    if stack is not None:
        blocks = measure_stack_in_order(stack, settings, threads)
        return _assemble(blocks, settings, len(stack.images), progress)
    passed_over = Counter[str]()
    sources = collect_sources(images, masks, objects, settings.channel_axis, passed_over)
    for source in sources if isinstance(sources, list) and not keep_going else ():
        if isinstance(source.image, ImageError):  # Known already, so there is no need to wait.
            raise failure_of(source, source.image)
    table = extract_sources(sources, settings, Run(threads, keep_going, progress, executor))
    table.notes += describe_passed_over(passed_over)
    return table


def extract_sources(sources: Iterable[Source], settings: Settings, run: Run) -> FeatureTable:
    """`extract` for callers that look at the sources first."""
    total = len(sources) if isinstance(sources, Sized) else None
    sources, settings = with_channel_count(sources, settings)
    return _assemble(measure_in_order(sources, settings, run), settings, total, run.progress)


def _plain_stack(images: Any, masks: Any, settings: Settings) -> Stack | None:
    preparation = settings.preparation
    if type(images) is not np.ndarray or images.dtype.kind not in "buif" or settings.tile:
        return None
    if preparation.reshapes or preparation.channels or settings.each_channel:
        return None
    if settings.colour_families:
        return None
    stack, _ = as_batch(images, settings.channel_axis)
    admit(stack.shape[1:])
    if not len(stack) or stack.shape[3:] not in ((), (3,)):
        return None
    if masks is None:
        return Stack(stack, None)
    fits = type(masks) is np.ndarray and masks.shape in (stack.shape[:3], stack.shape[1:3])
    if fits and (masks.dtype == np.bool_ or (masks.dtype == np.uint8 and _are_clear(masks))):
        return Stack(stack, np.broadcast_to(masks, stack.shape[:3]))
    return None


def _are_clear(masks: Array) -> bool:
    """Whether each has some black or is all of one value, so that it is taken just as it is."""
    darkest = masks.min((-2, -1))
    is_clear = not darkest.any() or ((darkest == 0) | (darkest == masks.max((-2, -1)))).all()
    return bool(is_clear) and not any(map(has_faint_specks, masks.reshape(-1, *masks.shape[-2:])))


def with_channel_count(
    sources: Iterable[Source], settings: Settings
) -> tuple[Iterable[Source], Settings]:
    """For channels="each", take their number from the first image that can be read."""
    if not settings.each_channel:
        return sources, settings
    stream, seen, count = iter(sources), [], 1
    for source in stream:
        seen.append(source)
        try:
            count = next(iter(pictures_of(source, settings.reading)))[0].channel_count
            break
        except ImageError:
            continue
    return itertools.chain(seen, stream), settings.with_channel_count(count)


def _assemble(
    blocks: Iterator[Block], settings: Settings, total: int | None, progress: bool
) -> FeatureTable:
    whole, tally = Block(), Tally()
    for block in with_progress(blocks, total) if progress else blocks:
        whole.pieces += block.pieces
        whole.rows += block.rows
        for each in block.tallies:
            tally.add(each)
    if not tally.sources:
        raise ValueError("there are no images: the batch or iterable is empty")
    values = whole.values(len(settings.names))
    return FeatureTable(values, rows=whole.rows, **tally.describe(settings))
