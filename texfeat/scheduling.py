"""Cutting the sources into groups, and measuring the groups in order on all threads."""

import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator

from .images.picture import Picture
from .images.sources import Source
from .measuring import BATCH_PIXELS, Block, Stack, measure_sources, measure_stack
from .settings import Settings

# A group of files is a few milliseconds of work, which keeps every thread busy to the end.
GROUP_FILE_BYTES = 256 << 10
GROUP_PIXELS = 1 << 20
MAX_BATCH_IMAGES = 4096


def measure_in_order(
    sources: Iterable[Source], settings: Settings, threads: int, keep_going: bool
) -> Iterator[Block]:
    """Arrays go to the kernels' own threads. Decoding and resizing need threads in Python."""
    stream = iter(sources)
    ahead = list(itertools.islice(stream, 2))
    stream = itertools.chain(ahead, stream)
    has_files = any(isinstance(part, str) for s in ahead for part in (s.image, s.mask, s.objects))
    if len(ahead) < 2 or not (has_files or settings.preparation.reshapes):
        for group in _groups(stream, BATCH_PIXELS * threads):
            yield measure_sources(group, settings, threads, keep_going)
    elif threads == 1:
        for group in _groups(stream, GROUP_PIXELS):
            yield measure_sources(group, settings, 1, keep_going)
    else:
        yield from _measure_in_pool(_groups(stream, GROUP_PIXELS), settings, threads, keep_going)


def measure_stack_in_order(stack: Stack, settings: Settings, threads: int) -> Iterator[Block]:
    count = len(stack.images)
    step = threads * min(MAX_BATCH_IMAGES, max(1, BATCH_PIXELS * count // stack.images.size))
    for first in range(0, count, step):
        yield measure_stack(stack, slice(first, first + step), settings, threads)


def _measure_in_pool(
    groups: Iterator[list[Source]], settings: Settings, threads: int, keep_going: bool
) -> Iterator[Block]:
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, "texfeat")
    pending: deque[Future[Block]] = deque()
    try:
        for group in groups:
            pending.append(pool.submit(measure_sources, group, settings, 1, keep_going))
            if len(pending) >= 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # After Ctrl-C or an error, the groups under way are left to finish unseen.
        pool.shutdown(wait=not pending, cancel_futures=True)


def _groups(sources: Iterable[Source], pixels_per_group: int) -> Iterator[list[Source]]:
    group: list[Source] = []
    fullness = 0.0
    for source in sources:
        group.append(source)
        if isinstance(source.image, Picture):
            # Every thread gets an image, however large they are.
            share = min(source.image.pixels.size, BATCH_PIXELS) / pixels_per_group
            fullness += max(share, 1 / MAX_BATCH_IMAGES)
        else:
            fullness += max(_file_bytes(source) / GROUP_FILE_BYTES, 1 / 16)
        if fullness >= 1:
            yield group
            group, fullness = [], 0
    if group:
        yield group


def _file_bytes(source: Source) -> int:
    try:
        return os.path.getsize(source.image) if isinstance(source.image, str) else 0
    except OSError:
        return 0  # Reading it will say what is wrong.
