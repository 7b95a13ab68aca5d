"""texfeat extract"""

import contextlib
import itertools
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from ..errors import import_extra
from ..extraction.settings import check_settings
from ..extraction.summary import Tally
from ..hardware import simd_target, thread_count
from .messages import count, report_failures, say
from .options import (
    EXISTING,
    ListCommand,
    extraction_from,
    family_options,
    image_options,
    jobs_option,
    overwrite_option,
    refuse_overwriting,
    region_options,
    tile_option,
    wrong_usage,
)

CLUSTER_WAIT_SECONDS = 15


@click.command(cls=ListCommand)
@click.argument("paths", metavar="SOURCE...", nargs=-1, required=True, type=EXISTING)
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="A .npy, .csv or .parquet file."
)
@family_options("all 116")
@region_options
@tile_option
@image_options
@jobs_option
@overwrite_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
def extract(
    paths: Sequence[str],
    output: str,
    masks: str | None,
    objects: str | None,
    n_jobs: int,
    scheduler: str | None,
    overwrite: bool,
    **options: Any,
) -> None:
    """Compute features for images, and save them as a table.

    A SOURCE is an image, a folder (searched at any depth) or a manifest: a CSV or Excel table of
    paths. A file that cannot be read keeps a row of NaN, and makes the exit status 1. A run that
    was stopped continues when the same command is given again.
    """
    from ..extraction.measuring import Run
    from ..extraction.to_file import extract_to_file
    from ..files.atomic import check_writable
    from ..files.spreadsheets import is_spreadsheet
    from ..images.sources.collecting import collect_sources
    from ..images.sources.search import describe_passed_over
    from ..tables.saving import output_files

    started = time.perf_counter()
    settings = check_settings(**extraction_from(**options))
    with wrong_usage():
        threads = thread_count(n_jobs)
        outputs = output_files(output)
        settings.check_objects(objects)
    for file in outputs:
        check_writable(file)
    passed_over = Counter[str]()
    sources = list(collect_sources(paths, masks, objects, passed_over=passed_over))
    notes = describe_passed_over(passed_over)
    if not sources:
        raise ValueError("; ".join(["there are no images among the sources", *notes]))
    files = (p for s in sources for p in (s.image, s.mask, s.objects) if isinstance(p, str))
    refuse_overwriting(outputs, itertools.chain(filter(is_spreadsheet, paths), files), overwrite)

    with _cluster(scheduler) as client:
        run = Run(threads, keep_going=True, progress=sys.stderr.isatty(), executor=client)
        outcome = extract_to_file(sources, settings, run, Path(output), notes)
    tally, settings, resumed = outcome.tally, outcome.settings, outcome.resumed

    report_failures(tally.failures, str(outputs[-1]) if outcome.is_written else None)
    for note in outcome.notes:
        say(f"Note: {note}.")
    if not outcome.is_written:
        raise ValueError(f"nothing was measured, so {output} is left as it was")
    if resumed:
        say(f"Continued an earlier run, which had finished {count(resumed, 'file')}.")
    means = "on the cluster" if scheduler else f"{simd_target()}, {count(threads, 'thread')}"
    say(
        f"Wrote {output}: {count(tally.rows, 'row')} × {count(len(settings.names), 'feature')}"
        f" from {count(len(sources), 'file')} in {time.perf_counter() - started:.1f} s"
        f" ({means}){_gaps(tally)}."
    )
    if tally.failures:
        sys.exit(1)


@contextlib.contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    distributed = import_extra("distributed", "dask", "--scheduler")
    with distributed.Client(address, timeout=CLUSTER_WAIT_SECONDS, set_as_default=False) as client:
        if not client.nthreads():
            say(f"Waiting for a worker: start one with  dask worker {address}")
        try:
            yield client
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise OSError(
                f"the cluster could not finish ({type(error).__name__}): check its scheduler and"
                " workers, and give the same command to continue"
            ) from error


def _gaps(tally: Tally) -> str:
    failed, partial = len(tally.failures), tally.rows_with_nan
    return (f"; {count(failed, 'file')} failed" if failed else "") + (
        f"; NaN in {count(partial, 'row')}, whose note says why" if partial else ""
    )
