"""What comes before any image is measured: checking the run, and finding the sources."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

from ..errors import ImageError, checking_options, one_of
from ..hardware import thread_count
from ..images.sources.collecting import collect_sources
from ..images.sources.source import ImageSource, Source, pictures_of
from .measuring import Executor, Run, failure_of
from .settings import Settings

OnError: TypeAlias = Literal["raise", "nan"]


def check_run(n_jobs: int | None, executor: Executor | None, on_error: str, progress: bool) -> Run:
    with checking_options():
        keep_going = one_of("on_error", on_error, ("raise", "nan")) == "nan"
        return Run(thread_count(n_jobs), keep_going, progress, executor)


def find_sources(
    images: ImageSource,
    masks: "ImageSource | None",
    objects: "ImageSource | None",
    settings: Settings,
    run: Run,
) -> tuple[list[Source] | Iterator[Source], Counter[str]]:
    """With a count of the other files in any folders, which is whole once they are all read."""
    passed_over = Counter[str]()
    volumes = settings.processing.volumes
    sources = collect_sources(images, masks, objects, settings.channel_axis, passed_over, volumes)
    for source in sources if isinstance(sources, list) and not run.keep_going else ():
        if isinstance(source.image, ImageError):  # Known already, so there is no need to wait.
            raise failure_of(source, source.image)
    return sources, passed_over


def fit_to_sources(
    sources: Iterable[Source], settings: Settings
) -> tuple[Iterable[Source], Settings]:
    """Settle what depends on them. For channels="each", that is the first that can be read."""
    if isinstance(sources, list):
        settings = settings.for_sources(sources)
    else:
        sources = iter(sources)
        first = list(itertools.islice(sources, 1))
        sources, settings = itertools.chain(first, sources), settings.for_sources(first)
    if not settings.each_channel:
        return sources, settings
    stream, seen, count = iter(sources), [], 1
    for source in stream:
        seen.append(source)
        try:
            count = _channel_count(source, settings)
            break
        except ImageError:
            continue
    return itertools.chain(seen, stream), settings.with_channel_count(count)


def _channel_count(source: Source, settings: Settings) -> int:
    if not source.is_volume:
        return next(iter(pictures_of(source, settings.reading)))[0].channel_count
    from ..images.volumes.opening import read_volumes

    return read_volumes(source.image, settings.reading, slices=source.slices)[0].channel_count
