"""Cutting the sources into groups, and measuring the groups in order: here, or on a cluster."""

import functools
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ..images.budget import BUDGET_BYTES, Budget
from ..images.picture import Picture
from ..images.sources.source import Source
from ..version import __version__
from .measuring import BATCH_PIXELS, Run, Stack, measure_sources, measure_stack
from .settings import Settings
from .summary import RowBatch


class GroupSize(NamedTuple):
    """A group closes when it reaches any of these."""

    pixels: int
    file_bytes: int
    files: int


# A few milliseconds of work, which keeps every thread busy to the end.
THREAD_GROUP = GroupSize(1 << 20, 256 << 10, 16)
# A cluster spends a few milliseconds on each task, so its tasks are longer.
CLUSTER_GROUP = GroupSize(8 << 20, 4 << 20, 128)
CLUSTER_GROUPS_AHEAD = 512
# A network wants whole batches.
NETWORK_GROUP = GroupSize(8 << 20, 4 << 20, 64)
MAX_BATCH_IMAGES = 4096


def measure_in_order(sources: Iterable[Source], settings: Settings, run: Run) -> Iterator[RowBatch]:
    """Arrays go to the kernels' own threads. Decoding and resizing need threads in Python."""
    if run.executor is not None:
        task = functools.partial(_on_a_worker, __version__, os.getcwd(), settings, run.keep_going)
        groups = _groups(sources, CLUSTER_GROUP)
        yield from _in_order(run.executor.submit, task, groups, CLUSTER_GROUPS_AHEAD)
        return
    stream = iter(sources)
    ahead = list(itertools.islice(stream, 2))
    stream = itertools.chain(ahead, stream)
    has_files = any(isinstance(p, str) for s in ahead for p in (*s.files, s.mask, s.objects))
    is_prepared = settings.preparation.reshapes or settings.processing.is_needed
    in_python = has_files or is_prepared or settings.colour_families
    size = NETWORK_GROUP if settings.colour_families else THREAD_GROUP
    if len(ahead) == 2 and run.threads > 1 and in_python:
        yield from _on_threads(_groups(stream, size), settings, run)
    else:
        pixels = min(BATCH_PIXELS * run.threads, BUDGET_BYTES // 8)
        for group in _groups(stream, size._replace(pixels=pixels)):
            yield measure_sources(group, settings, run, lambda: run.threads)


def measure_stack_in_order(stack: Stack, settings: Settings, threads: int) -> Iterator[RowBatch]:
    count = len(stack.images)
    step = min(MAX_BATCH_IMAGES * threads, BATCH_PIXELS * threads * count // stack.images.size + 1)
    for first in range(0, count, step):
        yield measure_stack(stack, slice(first, first + step), settings, threads)


def with_progress(
    batches: Iterator[RowBatch], total: int | None, done: int = 0
) -> Iterator[RowBatch]:
    from tqdm import tqdm

    with tqdm(total=total, initial=done, unit=" images", leave=False) as bar:
        for batch in batches:
            bar.update(sum(tally.sources for tally in batch.tallies))
            yield batch


def _on_threads(groups: Iterator[list[Source]], settings: Settings, run: Run) -> Iterator[RowBatch]:
    from concurrent.futures import ThreadPoolExecutor

    first = list(itertools.islice(_while_light(groups), run.threads))
    budget = Budget()

    def task(group: list[Source]) -> RowBatch:
        with budget.share() as share:
            # Threads that have no group, or no room for one, help with the others' images.
            def threads() -> int:
                return max(run.threads // len(first), int(run.threads * share.fraction))

            return measure_sources(group, settings, run, threads)

    pool = ThreadPoolExecutor(run.threads, "texfeat")
    finished = False
    try:
        yield from _in_order(pool.submit, task, itertools.chain(first, groups), 4 * run.threads)
        finished = True
    finally:
        # After Ctrl-C or an error, the groups under way are left to finish unseen.
        pool.shutdown(wait=finished)


def _on_a_worker(
    version: str, folder: str, settings: Settings, keep_going: bool, group: list[Source]
) -> RowBatch:
    if version != __version__:
        raise ValueError(f"a worker has texfeat {__version__}, and this is {version}: match them")
    return measure_sources(group, settings, Run(1, keep_going), lambda: 1, folder)


def _in_order(
    submit: Callable[..., Any],
    task: Callable[[list[Source]], RowBatch],
    groups: Iterator[list[Source]],
    most_ahead: int,
) -> Iterator[RowBatch]:
    pending: deque[tuple[Any, int]] = deque()
    held = 0
    try:
        for group in groups:
            # As one callable, the arguments are not searched through and rebuilt by Dask.
            pending.append((submit(_Call(task, group)), _bytes_held(group)))
            held += pending[-1][1]
            while len(pending) >= most_ahead or held > BUDGET_BYTES:
                yield pending[0][0].result()
                held -= pending.popleft()[1]
        while pending:
            yield pending[0][0].result()
            pending.popleft()
    finally:
        for future, _ in pending:
            future.cancel()


class _Call:
    def __init__(self, task: Callable[[list[Source]], RowBatch], group: list[Source]) -> None:
        self.task, self.group = task, group

    def __call__(self) -> RowBatch:
        return self.task(self.group)

    def __dask_tokenize__(self) -> str:
        return os.urandom(16).hex()  # Files can change, so Dask must never reuse a result.


def _while_light(groups: Iterator[list[Source]]) -> Iterator[list[Source]]:
    held = 0
    while held <= BUDGET_BYTES and (group := next(groups, None)):
        held += _bytes_held(group)
        yield group


def _bytes_held(group: list[Source]) -> int:
    return sum(source.image.pixels.nbytes for source in group if isinstance(source.image, Picture))


def _groups(sources: Iterable[Source], size: GroupSize) -> Iterator[list[Source]]:
    group: list[Source] = []
    fullness = 0.0
    for source in sources:
        group.append(source)
        if source.is_volume:
            fullness = 1
        elif isinstance(source.image, Picture):
            fullness += max(source.image.pixels.size / size.pixels, 1 / MAX_BATCH_IMAGES)
        else:
            fullness += max(_file_bytes(source) / size.file_bytes, 1 / size.files)
        if fullness >= 1:
            yield group
            group, fullness = [], 0
    if group:
        yield group


def _file_bytes(source: Source) -> int:
    try:
        return sum(map(os.path.getsize, source.files))
    except OSError:
        return 0  # Reading it will say what is wrong.
